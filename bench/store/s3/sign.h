/* AWS Signature Version 4. libcurl's own signer is wrong in the versions that many systems ship. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *name; /* in lower case */
    const char *value;
} SignedHeader;

typedef struct {
    const char *method;
    const char *path;            /* encoded */
    const char *query;           /* encoded and sorted, each name with its "=" */
    const SignedHeader *headers; /* sorted by name */
    size_t header_count;
    const char *payload_hash;
    const char *time; /* as 20130524T000000Z */
    const char *region;
    const char *access_key;
    const char *secret_key;
} SignedRequest;

/* Appends the value of the Authorization header. */
void s3_sign(const SignedRequest *request, Text *authorization);

/* Appends STRING, percent-encoded as signatures want it. */
void s3_encode(Text *text, const char *string, bool keep_slashes);
