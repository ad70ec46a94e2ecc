#include "store/s3/settings.h"

#include "base/affix.h"
#include "base/array.h"
#include "base/file.h"
#include "base/units.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

typedef struct {
    const char *text;
    size_t length;
} Slice;

typedef struct {
    const char *name;
    Text credentials;
    Text config;
} Profile;

static Slice slice_trim(const char *text, size_t length)
{
    while (length > 0 && isspace((unsigned char)*text))
        text++, length--;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return (Slice){text, length};
}

static bool slice_is(Slice slice, const char *text)
{
    return slice.length == strlen(text) && memcmp(slice.text, text, slice.length) == 0;
}

static Slice variable(const char *name)
{
    const char *value = getenv(name);
    return value ? slice_trim(value, strlen(value)) : (Slice){"", 0};
}

/* The value of KEY under [PREFIX NAME], or with a NULL key, that heading. Indented keys count too,
 * which reads `s3 =` blocks. */
static Slice ini_find(const Text *file, const char *prefix, Slice name, const char *key)
{
    bool inside = false;
    const char *next = text_string(file);
    for (next += starts_with(next, "\xEF\xBB\xBF") ? 3 : 0; *next; next += strspn(next, "\r\n")) {
        Slice line = slice_trim(next, strcspn(next, "\r\n"));
        next += strcspn(next, "\r\n");
        const char *mark = memchr(line.text, *line.text == '[' ? ']' : '=', line.length);
        if (!mark || *line.text == '#' || *line.text == ';')
            continue;
        size_t before = (size_t)(mark - line.text);
        if (*line.text == '[') {
            Slice title = slice_trim(line.text + 1, before - 1);
            size_t skipped = starts_with(title.text, prefix) ? strlen(prefix) : title.length;
            Slice rest =
                slice_trim(title.text + skipped, title.length - MIN(skipped, title.length));
            inside = rest.length == name.length && memcmp(rest.text, name.text, name.length) == 0;
            if (inside && !key)
                return line;
        } else if (inside && key) {
            Slice found = slice_trim(line.text, before);
            Slice value = slice_trim(mark + 1, line.length - before - 1);
            if (found.length == strlen(key) && strncasecmp(found.text, key, found.length) == 0)
                return value;
        }
    }
    return (Slice){"", 0};
}

static Slice either(Slice first, Slice second)
{
    return first.length ? first : second;
}

static Slice profile_find(const Profile *profile, const char *key)
{
    Slice name = {profile->name, strlen(profile->name)};
    Slice found = either(ini_find(&profile->credentials, "", name, key),
                         ini_find(&profile->config, "profile ", name, key));
    return slice_is(name, "default") ? either(found, ini_find(&profile->config, "", name, key))
                                     : found;
}

static bool file_take(const char *variable_name, const char *usual, Text *text, Error *error)
{
    const char *given = getenv(variable_name);
    const char *home = getenv("HOME");
    bool in_home = !given || !*given || starts_with(given, "~/");
    if (in_home && !home)
        return true;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", in_home ? home : "",
             given && *given ? given + in_home : usual);
    if (access(path, F_OK) != 0)
        return true;
    return file_read(path, MIB, text, error) &&
           (strlen(text_string(text)) == text->length ||
            error_set(error, ERROR_USAGE, "%s: holds NUL bytes; save it as UTF-8", path));
}

static bool value_keep(Slice value, char *into, size_t capacity, const char *what, Error *error)
{
    for (size_t i = 0; i < value.length; i++)
        if (iscntrl((unsigned char)value.text[i]))
            return error_set(error, ERROR_USAGE, "%s holds a control character", what);
    if (value.length >= capacity)
        return error_set(error, ERROR_USAGE, "%s is longer than %zu bytes", what, capacity - 1);
    memcpy(into, value.text, value.length);
    into[value.length] = '\0';
    return true;
}

#define KEEP(value, member, what)                                                                  \
    value_keep(value, settings->member, sizeof settings->member, what, error)

/* The three belong together, so they all come from one place. */
static bool keys_take(const Profile *profile, S3Settings *settings, Error *error)
{
    Slice access_key = variable("AWS_ACCESS_KEY_ID");
    Slice secret_key = variable("AWS_SECRET_ACCESS_KEY");
    Slice token = variable("AWS_SESSION_TOKEN");
    if (!access_key.length && !secret_key.length) {
        access_key = profile_find(profile, "aws_access_key_id");
        secret_key = profile_find(profile, "aws_secret_access_key");
        token = profile_find(profile, "aws_session_token");
    }
    if (!access_key.length != !secret_key.length)
        return error_set(error, ERROR_USAGE,
                         "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set, in the "
                         "environment or the profile; set both, or neither for anonymous access");
    static const char *const indirect[] = {"credential_process", "role_arn", "sso_session",
                                           "sso_start_url"};
    for (size_t i = 0; !access_key.length && i < COUNT_OF(indirect); i++)
        if (profile_find(profile, indirect[i]).length)
            return error_set(error, ERROR_USAGE,
                             "the AWS profile '%s' gets its keys through %s, which feedbench does "
                             "not follow; first run: eval \"$(aws configure export-credentials "
                             "--format env)\"",
                             profile->name, indirect[i]);
    return KEEP(access_key, access_key, "the access key") &&
           KEEP(secret_key, secret_key, "the secret key") &&
           KEEP(token, session_token, "the session token");
}

static bool endpoint_take(const Profile *profile, S3Settings *settings, Error *error)
{
    Slice services = profile_find(profile, "services");
    Slice url = either(either(variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL")),
                       profile_find(profile, "endpoint_url"));
    /* Ignoring it would send the user's requests to AWS in place of their own server. */
    if (services.length && !variable("AWS_ENDPOINT_URL_S3").length &&
        !variable("AWS_ENDPOINT_URL").length)
        return error_set(error, ERROR_USAGE,
                         "the AWS profile '%s' names its endpoint under `services`, which "
                         "feedbench does not read; set AWS_ENDPOINT_URL_S3",
                         profile->name);
    while (url.length > 0 && url.text[url.length - 1] == '/')
        url.length--;
    if (!KEEP(url, endpoint, "the S3 endpoint"))
        return false;
    const char *endpoint = settings->endpoint;
    return !*endpoint ||
           ((starts_with(endpoint, "http://") || starts_with(endpoint, "https://")) &&
            !strpbrk(endpoint, "@?# \"'") && strlen(endpoint) < S3_HOST_BYTES / 2) ||
           error_set(error, ERROR_USAGE,
                     "the S3 endpoint (AWS_ENDPOINT_URL) must be like https://HOST or "
                     "http://HOST:PORT, with no user name or password");
}

static bool settings_take(const Profile *profile, S3Settings *settings, Error *error)
{
    if (strcmp(profile->name, "default") != 0 && !profile_find(profile, NULL).length)
        return error_set(error, ERROR_USAGE,
                         "AWS_PROFILE names '%s', which is in neither the credentials file nor "
                         "the config file",
                         profile->name);
    Slice region = either(either(variable("AWS_REGION"), variable("AWS_DEFAULT_REGION")),
                          profile_find(profile, "region"));
    if (region.length && !s3_name_is_plain(region.text, region.length))
        return error_set(error, ERROR_USAGE, "'%.*s' is not the name of a region (AWS_REGION)",
                         (int)MIN(region.length, 80), region.text);
    Slice attempts = either(variable("AWS_MAX_ATTEMPTS"), profile_find(profile, "max_attempts"));
    char *end = NULL;
    unsigned long count = attempts.length ? strtoul(attempts.text, &end, 10) : 0;
    if (attempts.length && (end != attempts.text + attempts.length || count < 1 || count > 1000))
        return error_set(error, ERROR_USAGE, "AWS_MAX_ATTEMPTS must be from 1 to 1000");
    settings->most_attempts = (unsigned)count;
    return keys_take(profile, settings, error) && endpoint_take(profile, settings, error) &&
           KEEP(region, region, "the region") &&
           KEEP(either(variable("AWS_CA_BUNDLE"), profile_find(profile, "ca_bundle")), ca_bundle,
                "AWS_CA_BUNDLE");
}

bool s3_settings_load(S3Settings *settings, Error *error)
{
    char name[256];
    Profile profile = {.name = name};
    bool done = value_keep(either(variable("AWS_PROFILE"), (Slice){"default", strlen("default")}),
                           name, sizeof name, "AWS_PROFILE", error) &&
                file_take("AWS_SHARED_CREDENTIALS_FILE", "/.aws/credentials", &profile.credentials,
                          error) &&
                file_take("AWS_CONFIG_FILE", "/.aws/config", &profile.config, error) &&
                settings_take(&profile, settings, error);
    text_free(&profile.credentials);
    text_free(&profile.config);
    return done;
}

bool s3_name_is_plain(const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (!isalnum((unsigned char)name[i]) && !strchr(".-_", name[i]))
            return false;
    return length > 0;
}

void s3_address_find(const S3Settings *settings, const char *region, const char *bucket,
                     S3Address *address)
{
    if (*settings->endpoint) {
        const char *host = strstr(settings->endpoint, "//") + 2;
        const char *base = host + strcspn(host, "/");
        snprintf(address->origin, sizeof address->origin, "%.*s", (int)(base - settings->endpoint),
                 settings->endpoint);
        snprintf(address->root, sizeof address->root, "%.255s/%.255s", base, bucket);
    } else {
        /* AWS's certificates do not cover a bucket's name that has a dot. */
        bool in_host = !strpbrk(bucket, "._ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        snprintf(address->origin, sizeof address->origin,
                 "https://%.255s%ss3.%.63s.amazonaws.com%s", in_host ? bucket : "",
                 in_host ? "." : "", region, starts_with(region, "cn-") ? ".cn" : "");
        snprintf(address->root, sizeof address->root, "%s%.255s", in_host ? "" : "/",
                 in_host ? "" : bucket);
    }
    address->host = strstr(address->origin, "//") + 2;
}
