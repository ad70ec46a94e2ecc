/* listing PATH...: the time and memory that finding a dataset takes, and what it found. */
#include "console/console.h"
#include "dataset/dataset.h"

#include <sys/resource.h>

static double peak_bytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss * 1024;
}

int main(int count, char **arguments)
{
    double before = peak_bytes();
    Error error = {0};
    Dataset *dataset = dataset_find((const char *const *)arguments + 1, (size_t)count - 1,
                                    &(DatasetQuery){.split = ""}, &error);
    if (!dataset) {
        console_error(&error);
        return (int)error.kind;
    }
    double grown = peak_bytes() - before;
    Json *result = dataset_describe(dataset);
    json_put_rounded(result, "peak_bytes_per_file", grown / dataset->shard_count);
    Text text = {0};
    json_print(result, true, &text);
    puts(text_string(&text));
    text_free(&text);
    json_free(result);
    dataset_free(dataset);
    return 0;
}
