/* Starting another program. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

typedef enum { CHILD_OUR_GROUP, CHILD_OWN_GROUP, CHILD_OWN_SESSION } ChildGroup;

typedef struct {
    const char *const *arguments; /* ends with NULL; the first is looked for on the PATH */
    ChildGroup group;
    const int *descriptors; /* become its 3, 4 and so on */
    size_t descriptor_count;
} Child;

/* Returns 0 or an errno value. It has no input, its output goes to our standard error, and it
 * inherits none of the signals that we block or ignore. The caller waits for it. */
int child_spawn(const Child *child, pid_t *process);
