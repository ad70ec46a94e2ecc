#include "store/s3/sign.h"

#include <ctype.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <string.h>

typedef struct {
    unsigned char bytes[SHA256_DIGEST_LENGTH];
} Digest;

static void digest_append(Text *text, const Digest *digest)
{
    for (size_t i = 0; i < sizeof digest->bytes; i++) {
        static const char digits[] = "0123456789abcdef";
        char pair[] = {digits[digest->bytes[i] >> 4], digits[digest->bytes[i] & 15]};
        text_append_bytes(text, pair, sizeof pair);
    }
}

static Digest hmac(const void *key, size_t key_bytes, const char *message, size_t message_bytes)
{
    Digest digest = {0};
    HMAC(EVP_sha256(), key, (int)key_bytes, (const unsigned char *)message, message_bytes,
         digest.bytes, NULL);
    return digest;
}

static void names_append(Text *text, const SignedRequest *request)
{
    for (size_t i = 0; i < request->header_count; i++)
        text_format(text, "%s%s", i ? ";" : "", request->headers[i].name);
}

static void canonical_hash_append(Text *text, const SignedRequest *request)
{
    Text canonical = {0};
    text_format(&canonical, "%s\n%s\n%s\n", request->method, request->path, request->query);
    for (size_t i = 0; i < request->header_count; i++)
        text_format(&canonical, "%s:%s\n", request->headers[i].name, request->headers[i].value);
    text_append(&canonical, "\n");
    names_append(&canonical, request);
    text_format(&canonical, "\n%s", request->payload_hash);
    Digest digest;
    SHA256((const unsigned char *)text_string(&canonical), canonical.length, digest.bytes);
    digest_append(text, &digest);
    text->failed |= canonical.failed;
    text_free(&canonical);
}

void s3_sign(const SignedRequest *request, Text *authorization)
{
    Text secret = {0};
    Text scope = {0};
    Text message = {0};
    text_format(&secret, "AWS4%s", request->secret_key);
    text_format(&scope, "%.8s/%s/s3/aws4_request", request->time, request->region);
    text_format(&message, "AWS4-HMAC-SHA256\n%s\n%s\n", request->time, text_string(&scope));
    canonical_hash_append(&message, request);

    Digest key = hmac(text_string(&secret), secret.length, request->time, 8);
    const char *const steps[] = {request->region, "s3", "aws4_request", text_string(&message)};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        key = hmac(key.bytes, sizeof key.bytes, steps[i], strlen(steps[i]));

    text_format(authorization,
                "AWS4-HMAC-SHA256 Credential=%s/%s,SignedHeaders=", request->access_key,
                text_string(&scope));
    names_append(authorization, request);
    text_append(authorization, ",Signature=");
    digest_append(authorization, &key);
    authorization->failed |= secret.failed || scope.failed || message.failed;
    text_free(&secret);
    text_free(&scope);
    text_free(&message);
}

void s3_encode(Text *text, const char *string, bool keep_slashes)
{
    for (; *string; string++) {
        unsigned char byte = (unsigned char)*string;
        if ((byte < 128 && isalnum(byte)) || strchr("-._~", byte) || (byte == '/' && keep_slashes))
            text_append_bytes(text, string, 1);
        else
            text_format(text, "%%%02X", byte);
    }
}
