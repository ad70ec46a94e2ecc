#include "model/members/rows.h"

static const Member dataset_rows[] = {
    TEXT("paths[]", "As given"),
    TEXT("format", "The container"),
    TEXT("compression", "Of the container"),
    CHOICE("access", "Front to back, or samples in a random order", WORDS("stream", "random")),
    COUNT("shards", "Files"),
    SIZE("bytes", "Their size as stored"),
    COUNT("records", "Where known without reading them all"),
    BYTES("mean_record_bytes", "From the count, or else from a sample"),
    SECONDS("listing_seconds", "The time that finding the files took"),
    TEXT("fingerprint", "A hash of the files' names and sizes"),
    TEXT("split", "The splits taken, such as `train`"),
    FLAG("generated", "Whether `generate` made it"),
    OBJECT("ignored[]", "Files that were passed over, by reason"),
    TEXT("ignored[].reason", "Such as `other-format`"),
    COUNT("ignored[].count", "How many"),
    SIZE("ignored[].bytes", "Their size"),
    TEXT("ignored[].examples[]", "A few paths"),
    TEXT("notes[]", "Sentences on what was found"),
};
MEMBERS(dataset, "A dataset", NULL);

static const Member damage_rows[] = {
    TEXT("file", "Its path", REQUIRED),
    COUNT("record", "Its place in the file; `null` for a file that cannot be opened", REQUIRED),
    SIZE("offset", "Where it begins", REQUIRED),
    FLAG("compressed", "Whether the offset is into the decompressed stream"),
    FLAG("unsupported", "True where it may be sound, but feedbench cannot take it"),
    TEXT("cause", "What is wrong", REQUIRED),
    TEXT("message", "All of this as a sentence", REQUIRED),
};
MEMBERS(damage, "A damaged record", NULL);
