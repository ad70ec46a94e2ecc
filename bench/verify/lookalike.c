#include "verify/lookalike.h"

#include "base/array.h"
#include "base/units.h"
#include "console/console.h"
#include "format/format.h"
#include "synth/plan.h"
#include "verify/describe.h"

#include <math.h>
#include <string.h>

#define NOTABLE_SHARE 0.05
#define CONTAINER_BYTES 4096.0 /* more than any container adds to a record */

/* Within what the workload's key takes. */
static double value_limit(const char *key, double value)
{
    size_t offset;
    const Option *option = workload_option(key, &offset);
    return round(fmin(fmax(value, option->least), option->greatest) * 1000) / 1000;
}

static void number_put(Json *workload, const char *key, double value)
{
    json_put_number(workload, key, value_limit(key, round(value)));
}

static void percentiles_put(Json *workload, const char *key, const Json *distribution)
{
    if (json_type(distribution) != JSON_OBJECT)
        return;
    Json *values = json_put_array(workload, key);
    for (size_t i = 0; i < SHAPE_PERCENTILES; i++)
        json_put_number(values, NULL,
                        value_limit(key, json_number(distribution, percentile_keys[i])));
}

/* A kind that `generate` does not write counts as the one with as many samples to decode. */
static void chroma_put(Json *workload, const Json *pictures)
{
    static const size_t nearest[CHROMA_COUNT] = {
        [CHROMA_444] = SHAPE_CHROMA_444,   [CHROMA_422] = SHAPE_CHROMA_422,
        [CHROMA_420] = SHAPE_CHROMA_420,   [CHROMA_OTHER] = SHAPE_CHROMA_422,
        [CHROMA_GREY] = SHAPE_CHROMA_GREY, [CHROMA_CMYK] = SHAPE_CHROMA_444,
        [CHROMA_PNG] = SHAPE_CHROMA_444,   [CHROMA_WEBP] = SHAPE_CHROMA_420,
    };
    double counts[SHAPE_CHROMAS] = {0};
    for (size_t i = 0; i < CHROMA_COUNT; i++)
        counts[nearest[i]] += json_number(json_get(pictures, "chroma"), chroma_keys[i]);
    Json *shares = json_put_array(workload, "chroma_shares");
    for (size_t i = 0; i < SHAPE_CHROMAS; i++)
        json_put_number(shares, NULL,
                        round(1e4 * counts[i] / json_number(pictures, "count")) / 1e4);
}

static Json *workload_begin(const Json *result)
{
    const Json *description = json_get(result, "description");
    Json *workload = json_new_object();
    json_put_string(workload, "name", "look-alike");
    json_put_string(
        workload, "description",
        "Synthetic data with the counts and sizes of a dataset, and none of its content");
    json_put_string(workload, "source", "Measured by `feedbench verify`");
    FormatKind kind = format_find(json_string(result, "dataset.format", ""));
    const FormatWriter *writer = format_writer(kind);
    const char *compression = json_string(result, "dataset.compression", "none");
    /* Of all that is read, `generate` writes gzip, and zlib for TFRecord. */
    if (strcmp(compression, "none") != 0 &&
        (strcmp(compression, "zlib") != 0 || !(writer->compressions & 1U << COMPRESSION_ZLIB)))
        compression = "gzip";
    json_put_string(workload, "format", json_string(result, "dataset.format", NULL));
    json_put_string(workload, "compression", compression);
    number_put(workload, "records", json_number(description, "records"));
    if (!format_named(json_string(result, "dataset.format", ""))->single_record)
        number_put(workload, "shards",
                   json_number(description, "shards.count") -
                       json_number(description, "shards.empty"));
    double classes = json_number(description, "classes.count");
    if (!isnan(classes) || json_type(json_get(description, "classes")) != JSON_OBJECT)
        number_put(workload, "classes", classes);
    number_put(workload, "record_size", json_number(description, "content_bytes.mean"));
    return workload;
}

static Json *workload_of_bytes(const Json *result)
{
    Json *workload = workload_begin(result);
    json_put_string(workload, "content", "random");
    if (format_named(json_string(result, "dataset.format", ""))->imageless) {
        double length = json_number(result, "workload.sequence_length");
        double token_bytes = json_number(result, "dataset.mean_record_bytes") / (length + 1);
        number_put(workload, "sequence_length", length);
        json_put_string(workload, "token_type",
                        token_bytes < 3   ? "uint16"
                        : token_bytes < 6 ? "int32"
                                          : "int64");
    }
    json_put_number(workload, "record_deviation",
                    json_number(result, "description.content_bytes.deviation"));
    json_put_string(workload, "until",
                    json_equals(result, "workload.until", "read") ? "read" : "parse");
    json_put_count(workload, "shuffle_buffer", 0); /* such records can be huge */
    if (format_named(json_string(result, "dataset.format", ""))->single_record)
        json_put_bool(workload, "loose_files", true);
    return workload;
}

/* NULL, with the cause, where `generate` would refuse it. */
static Json *workload_of_pictures(const Json *result, Error *cause)
{
    const Json *pictures = json_get(result, "description.pictures");
    Json *json = workload_begin(result);
    percentiles_put(json, "image_sizes", json_get(result, "description.content_bytes"));
    percentiles_put(json, "long_sides", json_get(pictures, "long_side"));
    number_put(json, "least_side", json_number(pictures, "short_side.min"));
    percentiles_put(json, "aspects", json_get(pictures, "aspect"));
    percentiles_put(json, "qualities", json_get(pictures, "quality"));
    chroma_put(json, pictures);

    Workload workload;
    DatasetPlan plan = {0};
    bool possible = workload_from_json(json, &workload, cause) &&
                    plan_make(&workload.shape, NULL, workload.run.seed, &plan, cause);
    plan_free(&plan);
    if (possible)
        return json;
    json_free(json);
    return NULL;
}

static void coding_warn(const Json *pictures)
{
    double unlike =
        fmax(json_number(pictures, "progressive"),
             json_number(pictures, "chroma.png") + json_number(pictures, "chroma.webp"));
    double share = unlike / json_number(pictures, "count");
    if (share > NOTABLE_SHARE)
        console_warn("at least %s of the images are PNG, WebP or progressive. The look-alike holds "
                     "baseline JPEGs, which cost less to decode",
                     units_percent(share).text);
}

static void remainder_warn(const Json *result)
{
    double stored = json_number(result, "dataset.bytes") / (json_number(result, "summary.images") +
                                                            json_number(result, "summary.skipped"));
    double content = json_number(result, "description.content_bytes.mean");
    if (stored > content * (1 + NOTABLE_SHARE) + CONTAINER_BYTES)
        console_warn("a record takes %s, of which the look-alike imitates only the image's %s; "
                     "raise its record_size to make up for the rest",
                     units_bytes(stored).text, units_bytes(content).text);
}

void lookalike_print(const Json *result, Text *text)
{
    const Json *pictures = json_get(result, "description.pictures");
    Json *workload = NULL;
    if (2 * json_number(pictures, "count") > json_number(result, "description.records")) {
        Error cause = {0};
        workload = workload_of_pictures(result, &cause);
        if (workload)
            coding_warn(pictures);
        else
            console_warn("the look-alike holds random bytes, since `generate` cannot make such "
                         "pictures: %s",
                         cause.message);
    }
    workload = workload ? workload : workload_of_bytes(result);
    remainder_warn(result);
    json_print(workload, true, text);
    text_append(text, "\n");
    text->failed |= !workload;
    json_free(workload);
}
