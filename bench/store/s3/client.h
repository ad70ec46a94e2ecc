/* Transfers in flight together on one thread, over connections that are kept, with retries. */
#pragma once

#include "store/s3/transfer.h"

typedef struct S3Client S3Client;

/* After s3_start. NULL when memory runs out. */
S3Client *client_create(unsigned connections);
void client_destroy(S3Client *client);

/* The client owns TRANSFER until client_work returns it. Then free its answer. */
void client_add(S3Client *client, Transfer *transfer);

/* Does what can be done without waiting, and returns the finished transfers as a list. */
Transfer *client_work(S3Client *client);

/* Until there is work, or any thread calls client_wake. */
void client_wait(S3Client *client);
void client_wake(S3Client *client);

/* One transfer from start to end, on any thread. Returns its failure. Free its answer. */
int transfer_perform(Transfer *transfer);
