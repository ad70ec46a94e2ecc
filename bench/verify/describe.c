#include "verify/describe.h"

#include "base/array.h"

#include <math.h>

const char *const percentile_keys[SHAPE_PERCENTILES] = {"min", "p1",  "p5",  "p25", "p50",
                                                        "p75", "p95", "p99", "max"};

const char *const chroma_keys[CHROMA_COUNT] = {
    [CHROMA_444] = "4:4:4",   [CHROMA_422] = "4:2:2", [CHROMA_420] = "4:2:0",
    [CHROMA_OTHER] = "other", [CHROMA_GREY] = "grey", [CHROMA_CMYK] = "cmyk",
    [CHROMA_PNG] = "png",     [CHROMA_WEBP] = "webp",
};

static Json *histogram_describe(const Histogram *histogram)
{
    if (histogram->count == 0)
        return NULL;
    Json *json = json_new_object();
    json_put_number(json, "mean", histogram_mean(histogram));
    for (size_t i = 0; i < SHAPE_PERCENTILES; i++)
        json_put_number(json, percentile_keys[i],
                        histogram_percentile(histogram, shape_percentiles[i] / 100));
    return json;
}

static Json *counts_describe(const Counts *counts, double scale)
{
    if (counts->total == 0)
        return NULL;
    Json *json = json_new_object();
    json_put_rounded(json, "mean", counts_mean(counts) / scale);
    for (size_t i = 0; i < SHAPE_PERCENTILES; i++)
        json_put_number(json, percentile_keys[i],
                        counts_percentile(counts, shape_percentiles[i] / 100) / scale);
    return json;
}

static Json *content_describe(const CensusSums *sums)
{
    Json *json = histogram_describe(&sums->content_bytes);
    double mean = histogram_mean(&sums->content_bytes);
    double variance = sums->content_squares / (double)sums->content_bytes.count - mean * mean;
    json_put_number(json, "deviation", round(sqrt(fmax(variance, 0))));
    return json;
}

static Json *pictures_describe(const Census *census)
{
    const Counts *counts = census->counts;
    if (counts[COUNTED_CHROMA].total == 0)
        return NULL;
    Json *json = json_new_object();
    json_put_count(json, "count", counts[COUNTED_CHROMA].total);
    json_put(json, "width", counts_describe(&counts[COUNTED_WIDTH], 1));
    json_put(json, "height", counts_describe(&counts[COUNTED_HEIGHT], 1));
    json_put(json, "long_side", counts_describe(&counts[COUNTED_LONG_SIDE], 1));
    json_put(json, "short_side", counts_describe(&counts[COUNTED_SHORT_SIDE], 1));
    json_put(json, "aspect", counts_describe(&counts[COUNTED_ASPECT], CENSUS_ASPECT_SCALE));
    json_put(json, "quality", counts_describe(&counts[COUNTED_QUALITY], 1));
    Json *chroma = json_put_object(json, "chroma");
    for (size_t i = 0; i < CHROMA_COUNT; i++)
        json_put_count(chroma, chroma_keys[i], counts_of(&counts[COUNTED_CHROMA], i));
    json_put_count(json, "progressive", census->sums.progressive);
    return json;
}

static Json *classes_describe(const Census *census)
{
    const Counts *labels = &census->counts[COUNTED_LABEL];
    Json *json = json_new_object();
    Histogram sizes = {0};
    for (size_t label = 0; label < labels->length; label++)
        histogram_add(&sizes, labels->of[label], labels->of[label] > 0);
    bool known = census->sums.odd_labels == 0;
    json_put_number(json, "count", known ? (double)sizes.count : NAN);
    json_put_number(json, "least_label", known ? counts_percentile(labels, 0) : NAN);
    json_put_number(json, "greatest_label", known ? counts_percentile(labels, 1) : NAN);
    json_put(json, "records", known ? histogram_describe(&sizes) : NULL);
    json_put_count(json, "unlabelled", census->sums.unlabelled);
    return json;
}

static Json *shards_describe(const Census *census, const Dataset *dataset)
{
    Histogram records = {0};
    Histogram bytes = {0};
    uint64_t empty = 0;
    for (uint32_t shard = 0; shard < dataset->shard_count; shard++) {
        uint64_t sound = counts_of(&census->counts[COUNTED_SHARD], shard);
        empty += sound + counts_of(&census->counts[COUNTED_DAMAGED_SHARD], shard) == 0 ||
                 dataset_shard_bytes(dataset, shard) == 0;
        histogram_add(&records, sound, 1);
        histogram_add(&bytes, dataset_shard_bytes(dataset, shard), 1);
    }
    Json *json = json_new_object();
    json_put_count(json, "count", dataset->shard_count);
    json_put_count(json, "empty", empty);
    json_put(json, "records", histogram_describe(&records));
    json_put(json, "bytes", histogram_describe(&bytes));
    json_put_rounded(json, "imbalance", (double)bytes.greatest / histogram_mean(&bytes));
    return json;
}

Json *census_describe(const Census *census, const Dataset *dataset, Until until)
{
    bool parsed = until != UNTIL_READ;
    Json *json = json_new_object();
    json_put_count(json, "records", census->sums.record_bytes.count);
    json_put(json, "record_bytes", histogram_describe(&census->sums.record_bytes));
    json_put(json, "content_bytes", content_describe(&census->sums));
    json_put(json, "pictures", pictures_describe(census));
    json_put(json, "classes", parsed ? classes_describe(census) : NULL);
    json_put(json, "shards", census->sharded ? shards_describe(census, dataset) : NULL);
    return json;
}
