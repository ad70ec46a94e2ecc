#include "store/s3/upload.h"

#include "base/array.h"
#include "base/cause.h"
#include "base/units.h"
#include "console/console.h"
#include "store/s3/client.h"
#include "store/s3/sign.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct Upload {
    ObjectName name;
    bool only_new;
    int failure;
    uint64_t bytes;
    uint8_t *part;
    size_t filled;
    size_t capacity;
    unsigned parts_sent;
    Text id;    /* encoded; empty until the upload in parts has begun */
    Text parts; /* their list, as the completing request wants it */
};

Upload *upload_create(const ObjectName *name, bool only_new)
{
    Upload *upload = malloc(sizeof *upload);
    if (upload)
        *upload = (Upload){.name = *name, .only_new = only_new};
    return upload;
}

/* An object has 10,000 parts at most, and its size is not known beforehand. */
static size_t part_bytes(const Upload *upload)
{
    return (16 * MIB) << MIN(upload->parts_sent / 1000, 6);
}

static int parts_begin(Upload *upload)
{
    Transfer transfer = {.method = "POST",
                         .name = upload->name,
                         .query = "uploads=",
                         .root = "InitiateMultipartUploadResult",
                         .data = ""};
    int failure = transfer_perform(&transfer);
    if (!failure)
        s3_encode(&upload->id, xml_find(&transfer.answer.xml, "UploadId"), false);
    answer_free(&transfer.answer);
    text_append(&upload->parts, "<CompleteMultipartUpload>");
    if (failure || upload->id.failed)
        return failure ? failure : ENOMEM;
    return upload->id.length ? 0 : cause_name(false, "the server gave the upload no UploadId");
}

static int part_send(Upload *upload)
{
    int failure = upload->id.length ? 0 : parts_begin(upload);
    if (failure)
        return failure;
    char *query = string_format("partNumber=%u&uploadId=%s", ++upload->parts_sent, upload->id.data);
    Transfer transfer = {.method = "PUT",
                         .name = upload->name,
                         .query = query,
                         .data = upload->part,
                         .size = upload->filled,
                         .dispensable = true};
    failure = query ? transfer_perform(&transfer) : ENOMEM;
    text_format(&upload->parts, "<Part><PartNumber>%u</PartNumber><ETag>", upload->parts_sent);
    xml_append_escaped(&upload->parts, transfer.answer.etag);
    text_append(&upload->parts, "</ETag></Part>");
    answer_free(&transfer.answer);
    free(query);
    upload->filled = 0;
    return failure;
}

int upload_write(Upload *upload, const void *data, size_t size, uint64_t offset)
{
    if (!upload->failure && offset != upload->bytes)
        upload->failure = cause_name(false, "an object can only be written from front to back");
    for (size_t done = 0; done < size && !upload->failure;) {
        size_t piece = MIN(size - done, part_bytes(upload) - upload->filled);
        if (!array_reserve(&upload->part, &upload->capacity, upload->filled + piece, 1))
            return upload->failure = ENOMEM;
        memcpy(upload->part + upload->filled, (const uint8_t *)data + done, piece);
        upload->filled += piece;
        done += piece;
        if (upload->filled == part_bytes(upload))
            upload->failure = part_send(upload);
    }
    upload->bytes += size;
    return upload->failure;
}

static int upload_request(const Upload *upload, Transfer transfer)
{
    char *query = upload->id.length ? string_format("uploadId=%s", upload->id.data) : NULL;
    transfer.name = upload->name;
    transfer.query = query;
    int failure = query || !upload->id.length ? transfer_perform(&transfer) : ENOMEM;
    answer_free(&transfer.answer);
    free(query);
    return failure;
}

static int upload_complete(Upload *upload)
{
    if (!upload->id.length)
        return upload_request(upload,
                              (Transfer){.method = "PUT",
                                         .data = upload->part ? upload->part : (const void *)"",
                                         .size = upload->filled,
                                         .only_new = upload->only_new});
    int failure = upload->filled ? part_send(upload) : 0;
    text_append(&upload->parts, "</CompleteMultipartUpload>");
    if (failure || upload->parts.failed)
        return failure ? failure : ENOMEM;
    return upload_request(upload, (Transfer){.method = "POST",
                                             .root = "CompleteMultipartUploadResult",
                                             .data = upload->parts.data,
                                             .size = upload->parts.length,
                                             .only_new = upload->only_new});
}

int upload_end(Upload *upload, bool keep)
{
    int failure = !keep ? 0 : upload->failure ? upload->failure : upload_complete(upload);
    if ((!keep || failure) && upload->id.length &&
        upload_request(upload, (Transfer){.method = "DELETE"}) != 0)
        console_warn("the upload of s3://%s/%s could not be aborted, and its parts may take up "
                     "room; `aws s3api list-multipart-uploads --bucket %s` shows it",
                     upload->name.bucket, upload->name.key, upload->name.bucket);
    text_free(&upload->id);
    text_free(&upload->parts);
    free(upload->part);
    free(upload);
    return failure;
}
