/* Generating a dataset. It prints nothing. One process prepares, any number write a part each,
 * and the first finishes. A caller that wants to wind up after a signal, rather than end at
 * once, calls interrupt_defer first. Either can be resumed. */
#pragma once

#include "dataset/dataset.h"
#include "model/shape.h"

#define GENERATE_DEFAULT_BYTES UINT64_C(2000000000)

/* Called by the writing threads, one at a time, at most ten times a second. The bytes are those
 * that this call of generation_write has to write, before compression. */
typedef void GenerateProgress(void *context, uint64_t done_bytes, uint64_t total_bytes,
                              double seconds);

typedef struct {
    const char *folder; /* outlives the generation */
    DatasetShape shape;
    const Dataset *source; /* NULL, or the files to pack; it outlives the generation */
    uint64_t seed;
    unsigned cpus;
    /* 0, or no file is begun after this much writing. The files are then whole but too few, so
     * read them with allow_partial. */
    uint64_t budget_ns;
    GenerateProgress *progress; /* or NULL */
    void *progress_context;
} GenerateRequest;

typedef enum { FOUND_NOTHING, FOUND_UNFINISHED, FOUND_FINISHED } Found;

typedef struct {
    /* From generation_create on. */
    uint64_t records;
    uint64_t record_bytes; /* the mean, without the container */
    bool images;
    uint64_t files;
    uint64_t planned_bytes; /* before compression; a close estimate */

    /* From generation_prepare on: what the folder held of this dataset. */
    Found found;
    uint64_t found_files;

    /* From generation_finish on. With FOUND_FINISHED, generation_prepare sets the first two. */
    bool complete;  /* false when the budget ran out */
    uint64_t bytes; /* as stored, with the files that were found */
    uint64_t written_files;
    uint64_t written_bytes;
    double startup_seconds; /* encoding the templates, on the slowest part */
    double write_seconds;   /* after that, until the last byte was synced */
} GenerateReport;

/* What one part did: part_bytes of plain data, to be sent as they are. */
typedef struct {
    uint64_t part_bytes;
    uint64_t first_file;
    uint64_t file_count;
    uint64_t present_files;
    uint64_t present_bytes;
    uint64_t written_files;
    uint64_t written_bytes;
    uint64_t startup_ns;
    uint64_t write_ns;
    struct Receipt {
        uint64_t bytes; /* 0: there is no such file yet */
        uint64_t crc32c;
    } receipts[]; /* for each of its shards; none for FORMAT_FILES */
} GeneratePart;

typedef struct Generation Generation;

/* Plans the dataset and touches no file. Every process gives the same shape and seed. */
Generation *generation_create(const GenerateRequest *request, Error *error);
void generation_destroy(Generation *generation);

/* Lives as long as the generation, and fills as it goes on. */
const GenerateReport *generation_report(const Generation *generation);

/* Checks what the folder holds and that there is room, and claims it until generation_destroy.
 * With FOUND_FINISHED there is nothing more to do, though the other steps do no harm. */
bool generation_prepare(Generation *generation, Error *error);

/* Writes part INDEX of COUNT, once generation_prepare has returned. The caller frees the result. */
GeneratePart *generation_write(Generation *generation, unsigned index, unsigned count,
                               Error *error);

/* For the process that prepared, with every part, in any order. Completes the manifest. */
bool generation_finish(Generation *generation, const GeneratePart *const *parts, size_t count,
                       Error *error);

/* Removes the dataset, whole or not, with the files that were found, and the folder if this
 * generation made it. Anything else stays, as does a file that was changed. It works after a
 * signal, and does nothing where generation_prepare did not claim the folder. */
bool generation_remove(Generation *generation, Error *error);
