/* Where the object store is and who we are, from the usual AWS_* variables and files. Nothing here
 * connects to anything, or runs a program. */
#pragma once

#include "base/text.h"

#include <limits.h>

enum { S3_REGION_BYTES = 64, S3_HOST_BYTES = 512 };

/* An empty string is a setting that was not given. Without keys, requests are anonymous. */
typedef struct {
    char access_key[256];
    char secret_key[256];
    char session_token[8192];
    char region[S3_REGION_BYTES];
    char ca_bundle[PATH_MAX];
    char endpoint[S3_HOST_BYTES]; /* http[s]://HOST[:PORT][/PATH], with no slash at the end */
    unsigned most_attempts;       /* or 0 */
} S3Settings;

/* No message holds a secret. */
bool s3_settings_load(S3Settings *settings, Error *error);

/* Letters, digits, '.', '-' and '_' alone, so that it can be part of a host's name. */
bool s3_name_is_plain(const char *name, size_t length);

typedef struct {
    char origin[S3_HOST_BYTES]; /* the scheme and the host */
    const char *host;           /* within it */
    char root[S3_HOST_BYTES];   /* the bucket's path: empty, or from a slash on */
} S3Address;

/* Without an endpoint, it is AWS's own for REGION. */
void s3_address_find(const S3Settings *settings, const char *region, const char *bucket,
                     S3Address *address);
