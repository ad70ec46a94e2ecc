#include "study/shelf.h"

#include <stdlib.h>

typedef struct {
    uint64_t key;
    uint64_t bytes;
} Heading;

void shelf_put(Shelf *shelf, uint64_t key, const Json *json)
{
    if (!shelf->file)
        shelf->file = tmpfile();
    Text text = {0};
    json_print(json, false, &text);
    if (shelf->file && !text.failed && fseek(shelf->file, 0, SEEK_END) == 0) {
        fwrite(&(Heading){key, text.length}, sizeof(Heading), 1, shelf->file);
        fwrite(text_string(&text), 1, text.length, shelf->file);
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

Json *shelf_get(Shelf *shelf, uint64_t key)
{
    if (!shelf->file || fflush(shelf->file) != 0 || ferror(shelf->file) ||
        fseek(shelf->file, 0, SEEK_SET) != 0)
        return NULL;
    for (Heading heading; fread(&heading, sizeof heading, 1, shelf->file) == 1;) {
        if (heading.key == key)
            return document_read(shelf->file, heading.bytes);
        if (fseek(shelf->file, (long)heading.bytes, SEEK_CUR) != 0)
            break;
    }
    return NULL;
}

void shelf_close(Shelf *shelf)
{
    if (shelf->file)
        fclose(shelf->file);
}
