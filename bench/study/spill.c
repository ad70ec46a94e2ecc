#include "study/spill.h"

#include <stdlib.h>

typedef struct {
    uint64_t key;
    uint64_t bytes;
} Heading;

void spill_put(SpillFile *spill, uint64_t key, const Json *json)
{
    if (!spill->file)
        spill->file = tmpfile();
    Text text = {0};
    json_print(json, false, &text);
    if (spill->file && !text.failed && fseek(spill->file, 0, SEEK_END) == 0) {
        fwrite(&(Heading){key, text.length}, sizeof(Heading), 1, spill->file);
        fwrite(text_string(&text), 1, text.length, spill->file);
    }
    text_free(&text);
}

static Json *document_read(FILE *file, size_t size)
{
    char *bytes = malloc(size + 1);
    Json *json = bytes && fread(bytes, 1, size, file) == size
                     ? json_parse(bytes, size, ERROR_DATA, &(Error){0})
                     : NULL;
    free(bytes);
    return json;
}

Json *spill_get(SpillFile *spill, uint64_t key)
{
    if (!spill->file || fflush(spill->file) != 0 || ferror(spill->file) ||
        fseek(spill->file, 0, SEEK_SET) != 0)
        return NULL;
    for (Heading heading; fread(&heading, sizeof heading, 1, spill->file) == 1;) {
        if (heading.key == key)
            return document_read(spill->file, heading.bytes);
        if (fseek(spill->file, (long)heading.bytes, SEEK_CUR) != 0)
            break;
    }
    return NULL;
}

void spill_close(SpillFile *spill)
{
    if (spill->file)
        fclose(spill->file);
}
