/* The store of s3:// paths. A folder is a prefix that ends in a slash. */
#include "store/backend.h"

#include "base/affix.h"
#include "base/cause.h"
#include "console/console.h"
#include "store/engine.h"
#include "store/s3/client.h"
#include "store/s3/sign.h"
#include "store/s3/upload.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ObjectName folder; /* its key ends in a slash, or is empty */
    unsigned page_keys;
    StoreVisit *visit; /* NULL only asks whether there is anything */
    void *context;
    Text token; /* encoded, of the next page */
    bool found;
    bool ended;
} Listing;

/* In place, as for encoding-type=url. False where it holds a NUL. */
static bool key_decode(char *key)
{
    for (const char *next = key; *next; next++, key++) {
        if (*next == '%' && isxdigit((unsigned char)next[1]) && isxdigit((unsigned char)next[2])) {
            *key = (char)strtol((char[]){next[1], next[2], '\0'}, NULL, 16);
            next += 2;
            if (!*key)
                return false;
        } else {
            *key = (char)(*next == '+' ? ' ' : *next);
        }
    }
    *key = '\0';
    return true;
}

static int entry_visit(Listing *listing, char *key, bool encoded, StoreStatus status,
                       const char *etag)
{
    const char *prefix = listing->folder.key;
    bool usable = !encoded || key_decode(key);
    if (usable && !starts_with(key, prefix))
        return cause_name(false, "the server listed a key outside the prefix that was asked for");
    listing->found = true;
    listing->ended = !listing->visit;
    if (listing->ended || (usable && strcmp(key, prefix) == 0)) /* that only marks the folder */
        return 0;
    status.identity = object_identity(key, etag);
    char *name = key + (usable ? strlen(prefix) : 0);
    size_t length = strcspn(name, "/");
    if (!usable || length == 0) {
        console_warn("s3://%s/%s is left out, since its key has two slashes in a row or a NUL",
                     listing->folder.bucket, key);
        return 0;
    }
    if (name[length] && (status.kind != STORE_FOLDER || name[length + 1]))
        return cause_name(false, "the server ignored the delimiter of a listing");
    name[length] = '\0';
    listing->ended = !listing->visit(listing->context, name, &status);
    return 0;
}

static int page_visit(Listing *listing, const Xml *page)
{
    bool encoded = strcmp(xml_find(page, "EncodingType"), "url") == 0;
    char *key = NULL;
    const char *size = "";
    const char *etag = "";
    int failure = 0;
    for (XmlElement element = {0}; !failure && !listing->ended && xml_next(page, &element);) {
        if (strcmp(element.path, "Contents/Key") == 0) {
            key = element.text;
        } else if (strcmp(element.path, "Contents/Size") == 0) {
            size = element.text;
        } else if (strcmp(element.path, "Contents/ETag") == 0) {
            etag = element.text;
        } else if (strcmp(element.path, "CommonPrefixes/Prefix") == 0) {
            failure = entry_visit(listing, element.text, encoded,
                                  (StoreStatus){.kind = STORE_FOLDER}, "");
        } else if (strcmp(element.path, "Contents") == 0) {
            size_t digits = strspn(size, "0123456789");
            failure =
                key && digits > 0 && digits < 19 && !size[digits]
                    ? entry_visit(listing, key, encoded,
                                  (StoreStatus){.bytes = strtoull(size, NULL, 10)}, etag)
                    : cause_name(false, "the server listed an object without its key or size");
            key = NULL;
            size = etag = "";
        }
    }
    return failure;
}

static int page_list(Listing *listing)
{
    Text query = {0};
    if (listing->token.length)
        text_format(&query, "continuation-token=%s&", listing->token.data);
    text_format(&query, "delimiter=%%2F&encoding-type=url&list-type=2&max-keys=%u&prefix=",
                listing->page_keys);
    s3_encode(&query, listing->folder.key, false);
    Transfer transfer = {
        .method = "GET", .name = listing->folder, .query = query.data, .root = "ListBucketResult"};
    transfer.name.key[0] = '\0';
    int failure = query.failed ? ENOMEM : transfer_perform(&transfer);
    const Xml *page = &transfer.answer.xml;
    bool more = strcmp(xml_find(page, "IsTruncated"), "true") == 0;
    Text token = {0};
    s3_encode(&token, xml_find(page, "NextContinuationToken"), false);
    if (!failure)
        failure = token.failed ? ENOMEM : page_visit(listing, page);
    listing->ended |= !more;
    if (!failure && !listing->ended &&
        (!token.length || strcmp(token.data, text_string(&listing->token)) == 0))
        failure = cause_name(false, "the server cut the listing short, and gave no way to go on");
    text_free(&listing->token);
    listing->token = token;
    answer_free(&transfer.answer);
    text_free(&query);
    return failure;
}

static int prefix_list(Listing *listing)
{
    char *key = listing->folder.key;
    size_t length = strlen(key);
    if (length > 0 && key[length - 1] != '/') {
        if (length + 2 > sizeof listing->folder.key)
            return ENOENT;
        memcpy(key + length, "/", 2);
    }
    int failure = 0;
    while (!failure && !listing->ended)
        failure = page_list(listing);
    text_free(&listing->token);
    return failure || listing->found || length == 0 ? failure : ENOENT;
}

static int objects_list(const char *folder, StoreVisit *visit, void *context)
{
    Listing listing = {.page_keys = 1000, .visit = visit, .context = context};
    int failure = object_name_parse(folder, &listing.folder);
    return failure ? failure : prefix_list(&listing);
}

/* It asks for a byte, since the answer to a HEAD has no body to say what is wrong. */
static int object_stat(const ObjectName *name, StoreStatus *status)
{
    char byte;
    Transfer transfer = {.method = "GET", .name = *name, .buffer = &byte, .size = 1};
    int failure = transfer_perform(&transfer);
    if (!failure && transfer.answer.object_bytes == UINT64_MAX)
        failure = cause_name(false, "the server does not tell the object's size");
    *status = (StoreStatus){.bytes = transfer.answer.object_bytes,
                            .identity = object_identity(name->key, transfer.answer.etag)};
    answer_free(&transfer.answer);
    return failure;
}

static int objects_stat(const StoreFile *folder, const char *path, bool follow, StoreStatus *status)
{
    (void)follow;
    char *joined = string_format("%s%s", folder ? folder->path : "", path);
    Listing listing = {.page_keys = 1};
    int failure = joined ? object_name_parse(joined, &listing.folder) : ENOMEM;
    free(joined);
    if (failure)
        return failure;
    const char *key = listing.folder.key;
    failure =
        !*key || ends_with(key, strlen(key), "/") ? ENOENT : object_stat(&listing.folder, status);
    if (failure != ENOENT && failure != s3_denial())
        return failure;
    /* A policy may allow all under a prefix, and deny the prefix as a key. */
    int unlisted = prefix_list(&listing);
    *status = (StoreStatus){.kind = STORE_FOLDER,
                            .identity = object_identity(key, "") ^
                                        object_identity(listing.folder.bucket, "") << 2};
    return unlisted == ENOENT ? failure : unlisted;
}

static int objects_open(StoreFile *file, int flags)
{
    if (flags & O_DIRECTORY)
        return 0;
    ObjectName name;
    int failure = object_name_parse(file->path, &name);
    if (failure || (flags & O_ACCMODE) == O_RDONLY)
        return failure;
    if (!(flags & O_CREAT) || !(flags & (O_EXCL | O_TRUNC)))
        return EOPNOTSUPP;
    file->state = upload_create(&name, flags & O_EXCL);
    return file->state ? 0 : ENOMEM;
}

static int64_t objects_read(const StoreFile *file, void *buffer, size_t size, uint64_t offset)
{
    Transfer transfer = {.method = "GET",
                         .buffer = buffer,
                         .size = size,
                         .offset = offset,
                         .identity = file->identity};
    int failure = object_name_parse(file->path, &transfer.name);
    if (!failure && size > 0)
        failure = transfer_perform(&transfer);
    answer_free(&transfer.answer);
    return failure ? -failure : (int64_t)transfer.answer.received;
}

static int objects_write(const StoreFile *file, const void *data, size_t size, uint64_t offset)
{
    return file->state ? upload_write(file->state, data, size, offset) : EBADF;
}

static int objects_sync(const StoreFile *file)
{
    (void)file;
    return 0;
}

static int objects_close(const StoreFile *file, bool keep)
{
    return file->state ? upload_end(file->state, keep) : 0;
}

static int objects_rename(const char *from, const char *to, bool replace)
{
    (void)from, (void)to, (void)replace;
    return EOPNOTSUPP;
}

static int objects_remove(const char *path, bool folder)
{
    Transfer transfer = {.method = "DELETE"};
    int failure = object_name_parse(path, &transfer.name);
    if (failure || folder)
        return failure;
    /* Without a key, the request would be for the bucket. */
    failure = *transfer.name.key ? transfer_perform(&transfer) : EISDIR;
    answer_free(&transfer.answer);
    return failure;
}

/* Any prefix of a bucket will do; only a write shows whether it is allowed. */
static int objects_check_folder(const char *path)
{
    Listing listing = {.page_keys = 1};
    int failure = object_name_parse(path, &listing.folder);
    failure = failure ? failure : prefix_list(&listing);
    return failure == ENOENT ? 0 : failure;
}

static int objects_make_folder(const char *path)
{
    (void)path;
    return 0;
}

static int objects_space(const char *path, StoreSpace *space)
{
    (void)path;
    *space = (StoreSpace){UINT64_MAX, UINT64_MAX, 1};
    return 0;
}

static int objects_control(const StoreFile *file, StoreControl control, uint64_t offset,
                           uint64_t size)
{
    (void)file, (void)control, (void)offset, (void)size;
    return EOPNOTSUPP;
}

static void objects_describe(const char *path, Text *server)
{
    ObjectName name;
    if (s3_start() != 0 || object_name_parse(path, &name) != 0)
        return;
    char region[S3_REGION_BYTES];
    S3Address address;
    s3_region(region);
    s3_address_find(s3_settings(), region, name.bucket, &address);
    text_format(server, "%s%s", address.origin, address.root);
}

const Store store_objects = {
    .engine = &io_engine_s3,
    .denial = s3_denial,
    .describe = objects_describe,
    .list = objects_list,
    .stat = objects_stat,
    .open = objects_open,
    .read = objects_read,
    .write = objects_write,
    .sync = objects_sync,
    .close = objects_close,
    .rename = objects_rename,
    .remove = objects_remove,
    .make_folder = objects_make_folder,
    .check_writable = objects_check_folder,
    .space = objects_space,
    .control = objects_control,
};
