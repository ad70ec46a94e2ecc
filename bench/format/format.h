/* Container formats: bytes in, records out, and no I/O of their own. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef enum {
    FORMAT_TFRECORD,
    FORMAT_WEBDATASET,
    FORMAT_FILES,
    FORMAT_PARQUET,
    FORMAT_LMDB,
    FORMAT_TOKENS,
    FORMAT_COUNT,
} FormatKind;

typedef enum {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZLIB,
    COMPRESSION_XZ, /* these are read, and never written */
    COMPRESSION_BZIP2,
    COMPRESSION_ZSTD,
    COMPRESSION_SNAPPY,
    COMPRESSION_COUNT,
} Compression;

/* Extents read front to back, or single samples in any order. */
typedef enum { ACCESS_AUTO, ACCESS_STREAM, ACCESS_RANDOM } Access;

enum { FORMAT_KEY_BYTES = 128, FORMAT_BOX_LIMIT = 256, FORMAT_DETECT_BYTES = 4096 };
enum { FORMAT_DETECT_MOST_BYTES = 1024 * 1024 };

/* How likely a member of a WebDataset sample is to be its payload, by its name. */
typedef enum {
    MEMBER_UNRANKED,
    MEMBER_METADATA,    /* json, txt */
    MEMBER_DATA,        /* npy, wav, and whatever else */
    MEMBER_NAMED_IMAGE, /* left.jpg, depth.png */
    MEMBER_IMAGE,       /* jpg, jpeg, png */
} MemberRank;

enum { SEQUENCE_LENGTH_DEFAULT = 2048 };

typedef enum { TOKEN_AUTO, TOKEN_UINT16, TOKEN_INT32, TOKEN_INT64 } TokenType; /* 2^N bytes */

/* What wraps the image in each value of a key-value database. */
typedef enum { VALUE_UNKNOWN, VALUE_BARE, VALUE_PICKLE, VALUE_MSGPACK, VALUE_DATUM } ValueCoding;

typedef struct {
    char image_key[FORMAT_KEY_BYTES]; /* "" tries the usual names */
    char label_key[FORMAT_KEY_BYTES];
    uint64_t max_record_bytes;
    uint64_t max_expansion;  /* of a compressed stream; 0 for the usual limit */
    MemberRank payload_rank; /* no option: dataset_find learns it from the first sample */
    char lesser_images[FORMAT_KEY_BYTES]; /* likewise: members, such as masks, to pass over */
    uint64_t sequence_length; /* 0 until the index of a token file gives it its default */
    TokenType token_type;
    unsigned token_bytes;     /* learnt by an index; 0 for data that is not tokens */
    ValueCoding value_coding; /* likewise */
} FormatSettings;

typedef struct {
    FormatKind kind;
    Compression compression;
} Container;

/* From a file's first FORMAT_DETECT_BYTES, or all of a shorter one. Recognises TFRecord and tar,
 * plain or compressed; false for anything else. Cheap for plain files. A codec that works in blocks
 * shows nothing until the first is whole, which can take FORMAT_DETECT_MOST_BYTES. */
bool format_detect(const uint8_t *head, size_t size, Container *container);

/* For a head that format_detect refused: recognises a plain shard whose first header is damaged. */
bool format_detect_damaged(const uint8_t *head, size_t size, Container *container);

/* The same for the formats that are no streams. */
bool format_recognize(const char *name, const uint8_t *head, size_t size, Container *container);

typedef enum {
    FRAME_MORE,    /* all the bytes were consumed */
    FRAME_PAYLOAD, /* the next payload_bytes of the stream are the caller's; the framer never
                      sees them. At most once in a record. */
    FRAME_RECORD,  /* a record is complete; without a FRAME_PAYLOAD before it, it has none */
    FRAME_DAMAGED, /* the error gives the cause; the rest of the stream cannot be trusted */
} FrameEvent;

/* Offsets count from the start of the uncompressed stream, or of the extent. */
typedef struct {
    uint64_t record_offset;  /* with every event but FRAME_MORE */
    uint64_t payload_bytes;  /* FRAME_PAYLOAD */
    int64_t label;           /* FRAME_RECORD: a label found outside the payload, or -1 */
    const char *fault;       /* FRAME_RECORD: NULL, or a constant saying why this one is unusable */
    const char *label_fault; /* the same, for a stage that needs the label or the image */
    const uint8_t *suspect;  /* FRAME_DAMAGED: the bytes that failed a checksum, or NULL */
    size_t suspect_bytes;
    uint64_t suspect_offset;
    const uint8_t *held; /* FRAME_RECORD: NULL, or payload_bytes that the framer decoded into its
                            own memory. They are the payload, and last until the next call. */
} Frame;

/* What is shuffled, dealt to loaders and read at a stretch: a shard, a row group or one sample. */
typedef struct {
    uint32_t shard;
    uint64_t offset;
    uint64_t bytes;
    uint64_t first_record; /* the number, in its shard, of the first record */
    uint64_t records;      /* 0 where only framing can tell */
    int64_t label;         /* its folder's class or what an index says, or -1 */
    const void *detail;    /* the format's own, from its index */
    const char *fault;     /* NULL, or why the rest of the shard is lost; then read nothing */
} Extent;

typedef struct IndexSource IndexSource; /* these two are in index.h */
typedef struct ShardIndex ShardIndex;

/* Views into a payload, valid while it is. */
typedef struct {
    const uint8_t *image; /* NULL when the record has none */
    size_t image_bytes;
    int64_t label;    /* the caller presets the frame's label; parse replaces it if it finds one */
    bool more_frames; /* the image is the first of several; the caller presets false */
    size_t box_count;
    float boxes[FORMAT_BOX_LIMIT][4]; /* ymin, xmin, ymax, xmax */
} Sample;

/* Where a sound dataset is read otherwise than its user may expect. Each kind is said once. */
typedef enum {
    REMARK_SEVERAL_IMAGES,
    REMARK_FOLDED_NAMES,
    REMARK_NO_PAYLOAD,
    REMARK_JOINED,
    REMARK_SPLITS_INSIDE,
    REMARK_FRAMES,
    REMARK_COUNT,
} RemarkKind;

/* The sizes in which a format's usual Python loader asks for a file, as strace shows them. */
typedef struct {
    uint32_t step_bytes; /* 0 where it has none. Its requests end at multiples of this, plus... */
    uint32_t origin;
    bool find_end; /* it reads until a read brings nothing */
} LoaderReads;

/* Errors give the cause alone: the caller knows the file, the index and the offset. */
typedef struct {
    const char *name;       /* in flags and results */
    const char *title;      /* as in "a tar file" */
    const char *extensions; /* usual for its files, each with a space after it */
    const char *noun;       /* for one record */
    Access usual_access;
    LoaderReads loader_reads;
    bool guessed;   /* no magic number marks its files, so any other format beside them prevails */
    bool imageless; /* there is nothing to decode, and no label */
    bool mapped;    /* its loaders read it through a mapping, with no read-ahead */
    bool single_record; /* a file is one record, and its folder is its class */
    bool checksummed;   /* `check` can fail */
    bool stream;        /* its files may be compressed whole, and mixed with other streams */
    bool choosy;        /* a framer must see a whole record before `learn` can tell anything */

    /* For a format that is no stream, and is always indexed: by a file's name and its head. */
    bool (*recognize)(const char *name, const uint8_t *head, size_t size);

    /* Finds one shard's extents. SETTINGS may learn from it, and later shards must then agree. */
    bool (*index)(const IndexSource *source, FormatSettings *settings, ShardIndex *index,
                  Error *error);
    Extent (*locate)(const ShardIndex *index, uint64_t number);

    /* STATE is from format_state_create, and SETTINGS outlive it. LABEL is the file's own (its
     * folder's class), or -1. */
    void (*begin)(void *state, const FormatSettings *settings, uint64_t file_bytes, int64_t label);

    /* In place of `begin`, for an extent of an indexed dataset. The stream is then its bytes. */
    void (*begin_extent)(void *state, const FormatSettings *settings, const Extent *extent);

    /* Consumes bytes up to the next event. SIZE may be 0: call until FRAME_MORE, and again after
     * taking a payload. Any split of the stream gives the same events. */
    FrameEvent (*next)(void *state, const uint8_t *data, size_t size, size_t *consumed,
                       Frame *frame, Error *error);

    /* At the end of the stream, outside a payload: FRAME_RECORD for a last record (then call
     * again), FRAME_DAMAGED for a cut, FRAME_MORE for a clean end. */
    FrameEvent (*finish)(void *state, Frame *frame, Error *error);

    /* Optional: improves SETTINGS by what a framer has seen of the first records. */
    void (*learn)(const void *state, FormatSettings *settings);

    /* Optional: what a framer has to say of the stream so far, or NULL. */
    const char *(*remark)(const void *state, RemarkKind kind);

    /* These two keep no state, and run on any thread. check verifies the payload's checksum. */
    bool (*check)(const uint8_t *payload, size_t size, Error *error);
    bool (*parse)(const FormatSettings *settings, const uint8_t *payload, size_t size,
                  Sample *sample, Error *error);
} Format;

const Format *format_get(FormatKind kind);

/* By its name in flags and results. FORMAT_COUNT for none. */
FormatKind format_find(const char *name);

/* The same, as its table. A name from a newer feedbench gives a table that claims nothing. */
const Format *format_named(const char *name);

/* A state serves any format, and any number of streams in turn. NULL when memory runs out. */
void *format_state_create(void);
void format_state_destroy(void *state);
size_t format_state_bytes(void);

const char *compression_name(Compression compression); /* such as "none" or "gzip" */

/* The standard CRC-32C of SIZE bytes, continued from CRC (0 to begin). */
uint32_t crc32c_update(uint32_t crc, const void *data, size_t size);

const char *format_crc_version(void);
const char *format_zlib_version(void);
