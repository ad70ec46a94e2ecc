/* One request to an object store: how it is sent, and what its answer means. */
#pragma once

#include "store/s3/settings.h"
#include "store/s3/xml.h"

#include <curl/curl.h>

enum { S3_BUCKET_BYTES = 256, S3_KEY_BYTES = 1025, S3_ETAG_BYTES = 256 };

typedef struct {
    char bucket[S3_BUCKET_BYTES];
    char key[S3_KEY_BYTES]; /* no slash at its start, and none doubled */
} ObjectName;

/* What one attempt has seen. */
typedef struct {
    long status;
    bool has_range;
    uint64_t range_first;
    uint64_t range_last;
    uint64_t object_bytes; /* UINT64_MAX unless it was told */
    char etag[S3_ETAG_BYTES];
    char region[S3_REGION_BYTES]; /* the bucket's, where the server names it */
    uint64_t first_byte_ns;
    size_t received; /* into the buffer */
    bool overflowed; /* more came than there was room for, so it was broken off */
    bool throttled;
    Text body; /* what is not an object's bytes */
    Xml xml;   /* of that */
} Answer;

typedef struct Transfer {
    const char *method;
    ObjectName name;
    const char *query; /* as in SignedRequest, or NULL */
    const char *root;  /* NULL, or the XML element that a sound answer is */
    const void *data;  /* to send */
    void *buffer;      /* or to fill, with a range */
    size_t size;
    uint64_t offset;
    uint64_t identity; /* as in StoreFile */
    bool only_new;     /* fails with EEXIST where there is such an object */
    bool dispensable;  /* it is broken off at a signal or a stall */
    void *context;

    int failure;
    Answer answer;

    /* The client's. */
    CURL *handle;
    struct curl_slist *headers;
    char region[S3_REGION_BYTES]; /* that it was signed for */
    unsigned attempts;
    uint64_t due_ns;
    uint64_t started_ns;
    struct Transfer *next;
} Transfer;

/* Loads the settings, once. Returns 0 or a failure. */
int s3_start(void);
const S3Settings *s3_settings(void);
void s3_region(char region[S3_REGION_BYTES]);

/* PATH is s3://BUCKET/KEY. Returns 0 or a failure. */
int object_name_parse(const char *path, ObjectName *name);

/* Not 0, and different for each key. It is odd where it also stands for ETAG, which may be "". */
uint64_t object_identity(const char *key, const char *etag);

/* The failure of a request that these keys, or none, may not make. */
int s3_denial(void);

/* Sets up the handle for one more attempt. Returns 0 or a failure. */
int transfer_prepare(Transfer *transfer);

/* 0, or why the attempt failed. A transient cause is worth another. */
int transfer_judge(Transfer *transfer, CURLcode code);

void answer_free(Answer *answer);
