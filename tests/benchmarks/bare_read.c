/* bare_read SIZE SECONDS FILE...: reads the files front to back into one buffer of SIZE bytes and
 * checksums it, for whole passes until the time is up. It prints bytes a second. */
#include "base/clock.h"
#include "format/format.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int count, char **words)
{
    size_t size = count > 3 ? strtoul(words[1], NULL, 10) : 0;
    void *buffer = size ? aligned_alloc(4096, size) : NULL;
    if (!buffer) {
        fputs("usage: bare_read SIZE SECONDS FILE...\n", stderr);
        return 2;
    }
    uint64_t start_ns = clock_now_ns();
    uint32_t crc = 0;
    double bytes = 0;
    double seconds;
    do {
        for (int i = 3; i < count; i++) {
            int file = open(words[i], O_RDONLY | O_CLOEXEC);
            for (ssize_t got; (got = read(file, buffer, size)) > 0;) {
                crc = crc32c_update(crc, buffer, (size_t)got);
                bytes += (double)got;
            }
            close(file);
        }
        seconds = clock_seconds(clock_now_ns() - start_ns);
    } while (seconds < strtod(words[2], NULL));
    printf("{\"bytes_per_second\": %.0f, \"crc\": %u}\n", bytes / seconds, crc);
    free(buffer);
    return bytes > 0 ? 0 : 1;
}
