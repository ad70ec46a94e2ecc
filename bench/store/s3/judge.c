/* What an answer means, in words that say what to do. The region is here too, since an answer may
 * correct it. */
#include "store/s3/transfer.h"

#include "base/array.h"
#include "base/cause.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

static S3Settings settings;
static int start_failure;
static pthread_mutex_t region_mutex = PTHREAD_MUTEX_INITIALIZER;
static char told_region[S3_REGION_BYTES]; /* by the server, where the user gave none */

static void start_once(void)
{
    Error error = {0};
    if (!s3_settings_load(&settings, &error))
        start_failure = cause_name(false, "%s", error.message);
    else if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        start_failure = cause_name(false, "libcurl cannot start");
}

int s3_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    return start_failure;
}

const S3Settings *s3_settings(void)
{
    return &settings;
}

void s3_region(char region[S3_REGION_BYTES])
{
    pthread_mutex_lock(&region_mutex);
    const char *known = *settings.region ? settings.region : told_region;
    snprintf(region, S3_REGION_BYTES, "%s", *known ? known : "us-east-1");
    pthread_mutex_unlock(&region_mutex);
}

static int region_correct(const Transfer *transfer, const char *region)
{
    pthread_mutex_lock(&region_mutex);
    if (!*settings.region && !*told_region)
        snprintf(told_region, sizeof told_region, "%s", region);
    bool adopted = strcmp(told_region, region) == 0;
    pthread_mutex_unlock(&region_mutex);
    return cause_name(adopted, "the bucket is in the region %s, not %s; set AWS_REGION=%s", region,
                      transfer->region, region);
}

int s3_denial(void)
{
    return cause_name(
        false, "%s",
        *settings.access_key
            ? "access is denied to these keys (AccessDenied); check the bucket's policy"
            : "anonymous access is denied (AccessDenied), and no keys were found; set "
              "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE");
}

static int connection_judge(const Transfer *transfer, CURLcode code)
{
    S3Address address;
    s3_address_find(&settings, transfer->region, transfer->name.bucket, &address);
    const char *reason = curl_easy_strerror(code);
    switch (code) {
    case CURLE_OUT_OF_MEMORY:
        return ENOMEM;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return cause_name(false,
                          "the certificate of %s cannot be verified (%s); AWS_CA_BUNDLE names the "
                          "file of authorities to trust, and the certificate must name this host",
                          address.origin, reason);
    case CURLE_PARTIAL_FILE:
        return cause_name(true, "the answer from %s was cut short", address.origin);
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SSL_CONNECT_ERROR:
        return cause_name(true, "cannot reach %s (%s); check AWS_ENDPOINT_URL", address.origin,
                          reason);
    default:
        return cause_name(true, "the connection to %s failed (%s)", address.origin, reason);
    }
}

/* A server may echo what it was sent. */
static const char *words_shown(const char *words)
{
    const char *const secrets[] = {settings.access_key, settings.secret_key,
                                   settings.session_token};
    for (size_t i = 0; i < COUNT_OF(secrets); i++) {
        char start[17];
        snprintf(start, sizeof start, "%.16s", secrets[i]);
        if (*start && strstr(words, start))
            return "(words that hold a key)";
    }
    return words;
}

static int refusal_judge(Transfer *transfer)
{
    static const struct {
        const char *code;
        const char *meaning;
    } known[] = {
        {"NoSuchBucket", "there is no such bucket at this endpoint, and feedbench makes none"},
        {"InvalidAccessKeyId",
         "the server does not know the access key; check AWS_ACCESS_KEY_ID and the endpoint"},
        {"SignatureDoesNotMatch", "the secret key is wrong; check AWS_SECRET_ACCESS_KEY"},
        {"ExpiredToken", "the session token has expired; get a new AWS_SESSION_TOKEN"},
        {"InvalidToken", "the session token is wrong; check AWS_SESSION_TOKEN"},
        {"RequestTimeTooSkewed",
         "this host's clock and the server's differ by over 15 minutes; set the clock"},
    };
    Answer *answer = &transfer->answer;
    long status = answer->status;
    const char *code = words_shown(xml_find(&answer->xml, "Code"));
    const char *region = *answer->region ? answer->region : xml_find(&answer->xml, "Region");
    bool misdirected = status / 100 == 3 || strcmp(code, "AuthorizationHeaderMalformed") == 0 ||
                       strcmp(code, "IllegalLocationConstraintException") == 0;
    if (misdirected && strlen(region) < S3_REGION_BYTES &&
        s3_name_is_plain(region, strlen(region)) && strcmp(region, transfer->region) != 0)
        return region_correct(transfer, words_shown(region));
    if (status / 100 == 3)
        return cause_name(false,
                          "the server redirects to another address (%ld), where feedbench will "
                          "not send its keys; set AWS_ENDPOINT_URL and AWS_REGION to the bucket's",
                          status);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(code, known[i].code) == 0)
            return cause_name(false, "%s (%s)", known[i].meaning, code);
    if (strcmp(code, "AccessDenied") == 0)
        return s3_denial();
    if (strcmp(code, "NoSuchKey") == 0)
        return ENOENT;
    if (status == 412 && transfer->only_new)
        return EEXIST;
    answer->throttled = status == 503 || status == 429 || strcmp(code, "SlowDown") == 0;
    if (answer->throttled)
        return cause_name(true,
                          "the server keeps asking to slow down (%ld %.60s); use fewer "
                          "connections or larger reads",
                          status, code);
    bool transient = status == 500 || status == 502 || status == 504 || status == 408 ||
                     strcmp(code, "RequestTimeout") == 0 || strcmp(code, "InternalError") == 0;
    if (!*code)
        return cause_name(transient,
                          "the server answered %ld, and not as S3 does; check "
                          "AWS_ENDPOINT_URL",
                          status);
    return cause_name(transient, "the server answered %ld with the error %.60s: %.300s", status,
                      code, words_shown(xml_find(&answer->xml, "Message")));
}

/* Whatever became of the connection, these show in the headers. */
static int range_judge(const Transfer *transfer)
{
    const Answer *answer = &transfer->answer;
    if (transfer->identity % 2 == 1 && *answer->etag &&
        object_identity(transfer->name.key, answer->etag) != transfer->identity)
        return cause_name(false,
                          "the object was replaced after it was listed: its ETag has changed");
    bool as_asked = answer->status == 206
                        ? answer->has_range && answer->range_first == transfer->offset &&
                              answer->range_last - answer->range_first < transfer->size
                        : transfer->offset == 0;
    return as_asked && !answer->overflowed
               ? 0
               : cause_name(false, "the server ignored the range that was asked for, and sent "
                                   "other bytes; a proxy may be dropping the Range header");
}

int transfer_judge(Transfer *transfer, CURLcode code)
{
    Answer *answer = &transfer->answer;
    bool accepted = answer->status / 100 == 2;
    int failure = accepted && transfer->buffer ? range_judge(transfer) : 0;
    if (failure)
        return failure;
    if (answer->overflowed)
        return cause_name(false,
                          "the server's answer is far too long for S3; check AWS_ENDPOINT_URL");
    /* A server may refuse an upload and hang up while it is still being sent. */
    if (code != CURLE_OK && (answer->status < 300 || answer->body.length == 0))
        return connection_judge(transfer, code);
    if (accepted && transfer->buffer) {
        if (answer->status != 206)
            answer->object_bytes = answer->received;
        bool whole = answer->status != 206 ||
                     answer->received == answer->range_last - answer->range_first + 1;
        return whole ? 0 : connection_judge(transfer, CURLE_PARTIAL_FILE);
    }
    if (answer->status == 416 && transfer->buffer) { /* at or past the end */
        answer->object_bytes = 0;
        return 0;
    }
    xml_parse(&answer->body, &answer->xml);
    if (answer->xml.elements.failed)
        return ENOMEM;
    bool sound = accepted && (transfer->root ? strcmp(answer->xml.root, transfer->root) == 0
                                             : strcmp(answer->xml.root, "Error") != 0);
    return sound ? 0 : refusal_judge(transfer);
}
