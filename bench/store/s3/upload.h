/* Writing an object: in one request if it is small, and otherwise in parts. */
#pragma once

#include "store/s3/transfer.h"

typedef struct Upload Upload;

/* It asks nothing yet. NULL when memory runs out. */
Upload *upload_create(const ObjectName *name, bool only_new);

/* These return 0 or a failure. After one, the upload can only be aborted. */
int upload_write(Upload *upload, const void *data, size_t size, uint64_t offset);

/* Completes the object or, without KEEP or where that fails, aborts it. Frees the upload. */
int upload_end(Upload *upload, bool keep);
