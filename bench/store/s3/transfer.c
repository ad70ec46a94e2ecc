/* Names, settings and the sending of a request. judge.c reads the answer. */
#include "store/s3/transfer.h"

#include "base/affix.h"
#include "base/array.h"
#include "base/cause.h"
#include "base/clock.h"
#include "base/random.h"
#include "base/units.h"
#include "store/s3/sign.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define BODY_BYTES_MOST (16 * MIB)
#define UNSIGNED_PAYLOAD "UNSIGNED-PAYLOAD"

/* With libcurl's default of 16 KiB, a gigabyte costs nearly twice the CPU. */
enum { RECEIVE_BUFFER_BYTES = 512 << 10, CONNECT_SECONDS = 10 };

int object_name_parse(const char *path, ObjectName *name)
{
    const char *bucket = path + strlen("s3://");
    size_t length = strcspn(bucket, "/");
    if (length >= sizeof name->bucket || !s3_name_is_plain(bucket, length))
        return cause_name(false, "not of the form s3://BUCKET/PREFIX, where a bucket's name has "
                                 "letters, digits, dots and dashes");
    memcpy(name->bucket, bucket, length);
    name->bucket[length] = '\0';
    size_t used = 0;
    for (const char *next = bucket + length; *next; next++) {
        if (*next == '/' && (used == 0 || next[-1] == '/'))
            continue;
        if (used == sizeof name->key - 1)
            return ENAMETOOLONG;
        name->key[used++] = *next;
    }
    name->key[used] = '\0';
    return 0;
}

uint64_t object_identity(const char *key, const char *etag)
{
    uint64_t digest = 0;
    for (; *key; key++)
        digest = random_derive(digest, (unsigned char)*key);
    bool versioned = false;
    for (etag += starts_with(etag, "W/") ? 2 : 0; *etag; etag++) {
        if (*etag != '"') {
            digest = random_derive(digest, 256U + (unsigned char)*etag);
            versioned = true;
        }
    }
    return digest << 2 | 2 | versioned;
}

void answer_free(Answer *answer)
{
    text_free(&answer->body);
    text_free(&answer->xml.elements);
}

/* Copies the value where LINE is the header NAME. */
static bool header_copy(const char *line, size_t length, const char *name, char *value,
                        size_t capacity)
{
    size_t at = strlen(name);
    if (length <= at || strncasecmp(line, name, at) != 0 || line[at] != ':')
        return false;
    for (at++; at < length && line[at] == ' ';)
        at++;
    while (length > at && strchr(" \r\n", line[length - 1]))
        length--;
    snprintf(value, capacity, "%.*s", (int)(length - at), line + at);
    return true;
}

/* "bytes FIRST-LAST/ALL", where ALL may be a star. */
static void range_parse(const char *value, Answer *answer)
{
    if (!starts_with(value, "bytes "))
        return;
    char *end;
    answer->range_first = strtoull(value + strlen("bytes "), &end, 10);
    if (*end == '-')
        answer->range_last = strtoull(end + 1, &end, 10);
    answer->has_range = *end == '/' && answer->range_last >= answer->range_first;
    if (answer->has_range && end[1] != '*')
        answer->object_bytes = strtoull(end + 1, NULL, 10);
}

static size_t header_take(char *line, size_t one, size_t length, void *context)
{
    (void)one;
    Transfer *transfer = context;
    Answer *answer = &transfer->answer;
    char range[80];
    if (!answer->first_byte_ns)
        answer->first_byte_ns = clock_now_ns();
    curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &answer->status);
    header_copy(line, length, "etag", answer->etag, sizeof answer->etag);
    header_copy(line, length, "x-amz-bucket-region", answer->region, sizeof answer->region);
    if (header_copy(line, length, "content-range", range, sizeof range))
        range_parse(range, answer);
    return length;
}

static size_t body_take(char *bytes, size_t one, size_t size, void *context)
{
    (void)one;
    Transfer *transfer = context;
    Answer *answer = &transfer->answer;
    if (!transfer->buffer || answer->status / 100 != 2) {
        text_append_bytes(&answer->body, bytes, size);
        answer->overflowed = answer->body.length > BODY_BYTES_MOST;
    } else {
        answer->overflowed = size > transfer->size - answer->received;
        if (!answer->overflowed) {
            memcpy((char *)transfer->buffer + answer->received, bytes, size);
            answer->received += size;
        }
    }
    return answer->overflowed ? 0 : size;
}

static bool header_add(Transfer *transfer, const char *name, const char *value)
{
    char *line = string_format("%s:%s%s", name, *value ? " " : "", value);
    struct curl_slist *list = line ? curl_slist_append(transfer->headers, line) : NULL;
    free(line);
    if (list)
        transfer->headers = list;
    return list != NULL;
}

static bool headers_make(Transfer *transfer, const char *host, const char *path)
{
    const S3Settings *settings = s3_settings();
    char stamp[20];
    time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &(struct tm){0}));
    char range[64] = "";
    if (transfer->buffer)
        snprintf(range, sizeof range, "bytes=%" PRIu64 "-%" PRIu64, transfer->offset,
                 transfer->offset + transfer->size - 1);
    bool signs = *settings->access_key;
    const SignedHeader possible[] = {
        {"host", host},
        {"if-none-match", transfer->only_new ? "*" : ""},
        {"range", range},
        {"x-amz-content-sha256", signs ? UNSIGNED_PAYLOAD : ""},
        {"x-amz-date", signs ? stamp : ""},
        {"x-amz-security-token", signs ? settings->session_token : ""},
    };
    SignedHeader headers[COUNT_OF(possible)];
    size_t count = 0;
    /* Without a value, these keep libcurl from sending its own. */
    bool done = header_add(transfer, "Expect", "") && header_add(transfer, "Content-Type", "");
    for (size_t i = 0; done && i < COUNT_OF(possible); i++) {
        if (*possible[i].value) {
            headers[count++] = possible[i];
            done = header_add(transfer, possible[i].name, possible[i].value);
        }
    }
    if (!done || !signs)
        return done;
    Text authorization = {0};
    s3_sign(&(SignedRequest){transfer->method, path, transfer->query ? transfer->query : "",
                             headers, count, UNSIGNED_PAYLOAD, stamp, transfer->region,
                             settings->access_key, settings->secret_key},
            &authorization);
    done = !authorization.failed && header_add(transfer, "Authorization", authorization.data);
    text_free(&authorization);
    return done;
}

/* Redirects are never followed, so no key or token goes to another host. */
static void handle_configure(Transfer *transfer)
{
    CURL *handle = transfer->handle;
    curl_easy_setopt(handle, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "feedbench");
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER_BYTES);
    curl_easy_setopt(handle, CURLOPT_UPLOAD_BUFFERSIZE, (long)RECEIVE_BUFFER_BYTES);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    /* Each new connection looks the name up, and takes any of its addresses. */
    curl_easy_setopt(handle, CURLOPT_DNS_CACHE_TIMEOUT, 0L);
    curl_easy_setopt(handle, CURLOPT_DNS_SHUFFLE_ADDRESSES, 1L);
    if (*s3_settings()->ca_bundle)
        curl_easy_setopt(handle, CURLOPT_CAINFO, s3_settings()->ca_bundle);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, header_take);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, body_take);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, transfer->headers);
    if (transfer->data) {
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)transfer->size);
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, transfer->data);
    } else {
        curl_easy_setopt(handle, CURLOPT_HTTPGET, 1L);
    }
}

int transfer_prepare(Transfer *transfer)
{
    answer_free(&transfer->answer);
    transfer->answer = (Answer){.object_bytes = UINT64_MAX};
    s3_region(transfer->region);
    S3Address address;
    s3_address_find(s3_settings(), transfer->region, transfer->name.bucket, &address);
    Text url = {0};
    text_format(&url, "%s%s%s", address.origin, address.root,
                *transfer->name.key || !*address.root ? "/" : "");
    s3_encode(&url, transfer->name.key, true);
    bool done =
        !url.failed && headers_make(transfer, address.host, url.data + strlen(address.origin));
    if (transfer->query)
        text_format(&url, "?%s", transfer->query);
    handle_configure(transfer);
    done = done && !url.failed &&
           curl_easy_setopt(transfer->handle, CURLOPT_URL, url.data) == CURLE_OK &&
           curl_easy_setopt(transfer->handle, CURLOPT_CUSTOMREQUEST, transfer->method) == CURLE_OK;
    text_free(&url);
    return done ? 0 : ENOMEM;
}
