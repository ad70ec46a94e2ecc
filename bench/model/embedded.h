/* Files compiled into the program. `embed.py SYMBOL OUT.c FILE...` defines
 * `const EmbeddedFile SYMBOL[]`, in the order given and ending with {0}. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name;  /* without folder and extension */
    const char *bytes; /* followed by a NUL */
    size_t size;
} EmbeddedFile;
