#include "verify/census.h"

#include "base/affix.h"
#include "base/array.h"
#include "cluster/cluster.h"

#include <math.h>
#include <stdlib.h>

/* The list is sorted and cut when it has grown to this, so that it keeps the first ones. */
enum { DAMAGE_ROOM = 1 << 17 };

Census *census_create(bool sharded, Error *error)
{
    Census *census = calloc(1, sizeof *census);
    if (!census) {
        (void)error_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&census->mutex, NULL);
    census->sharded = sharded;
    return census;
}

void census_destroy(Census *census)
{
    for (size_t i = 0; i < COUNTED_COUNT; i++)
        counts_free(&census->counts[i]);
    pthread_mutex_destroy(&census->mutex);
    free(census->damage);
    free(census);
}

static void count(Census *census, Counted counted, size_t value)
{
    census->out_of_memory |= !counts_add(&census->counts[counted], value, 1);
}

static void picture_count(Census *census, const ImageFacts *facts)
{
    uint32_t width = MIN(facts->width, CENSUS_VALUE_LIMIT);
    uint32_t height = MIN(facts->height, CENSUS_VALUE_LIMIT);
    double aspect = round(CENSUS_ASPECT_SCALE * (double)width / height);
    count(census, COUNTED_WIDTH, width);
    count(census, COUNTED_HEIGHT, height);
    count(census, COUNTED_LONG_SIDE, MAX(width, height));
    count(census, COUNTED_SHORT_SIDE, MIN(width, height));
    count(census, COUNTED_ASPECT, (size_t)fmin(fmax(aspect, 1), CENSUS_VALUE_LIMIT));
    count(census, COUNTED_CHROMA, facts->chroma);
    if (facts->quality > 0)
        count(census, COUNTED_QUALITY, (size_t)facts->quality);
    census->sums.progressive += facts->progressive;
}

static void label_count(Census *census, int64_t label)
{
    if (label == -1) {
        census->sums.unlabelled++;
        return;
    }
    census->sums.label_sum += (uint64_t)label;
    if (label < 0 || label > CENSUS_VALUE_LIMIT)
        census->sums.odd_labels++;
    else
        count(census, COUNTED_LABEL, (size_t)label);
}

void census_add_record(void *context, const RecordView *record)
{
    Census *census = context;
    ImageFacts facts;
    bool is_picture = record->image && image_recognize(record->image, record->image_bytes) &&
                      image_inspect(record->image, record->image_bytes, &facts, &(Error){0});
    uint64_t content_bytes = record->image ? record->image_bytes : record->payload_bytes;

    pthread_mutex_lock(&census->mutex);
    histogram_add(&census->sums.record_bytes, record->payload_bytes, 1);
    histogram_add(&census->sums.content_bytes, content_bytes, 1);
    census->sums.content_squares += (double)content_bytes * (double)content_bytes;
    label_count(census, record->label);
    if (census->sharded)
        count(census, COUNTED_SHARD, record->shard);
    if (is_picture)
        picture_count(census, &facts);
    pthread_mutex_unlock(&census->mutex);
}

static int damage_compare(const void *left, const void *right)
{
    const Damage *a = left;
    const Damage *b = right;
    if (a->shard != b->shard)
        return a->shard < b->shard ? -1 : 1;
    return (a->record > b->record) - (a->record < b->record);
}

static void damage_keep_first(Census *census, size_t limit)
{
    if (census->damage)
        qsort(census->damage, census->damage_count, sizeof *census->damage, damage_compare);
    census->damage_count = MIN(census->damage_count, limit);
}

static void damage_list(Census *census, const Damage *damage)
{
    if (census->damage_count == DAMAGE_ROOM)
        damage_keep_first(census, CENSUS_DAMAGE_LIMIT);
    if (array_reserve(&census->damage, &census->damage_capacity, census->damage_count + 1,
                      sizeof *damage))
        census->damage[census->damage_count++] = *damage;
    else
        census->out_of_memory = true;
}

bool damage_is_unsupported(const Damage *damage)
{
    return starts_with(damage->cause, CAUSE_UNSUPPORTED) ||
           starts_with(damage->cause, CAUSE_OVER_LIMIT);
}

void census_add_damage(void *context, const Damage *damage)
{
    Census *census = context;
    pthread_mutex_lock(&census->mutex);
    census->sums.damaged++;
    census->sums.unsupported += damage_is_unsupported(damage);
    if (census->sharded)
        count(census, COUNTED_DAMAGED_SHARD, damage->shard);
    damage_list(census, damage);
    pthread_mutex_unlock(&census->mutex);
}

static void sums_merge(CensusSums *into, const CensusSums *from)
{
    histogram_merge(&into->record_bytes, &from->record_bytes);
    histogram_merge(&into->content_bytes, &from->content_bytes);
    into->content_squares += from->content_squares;
    into->progressive += from->progressive;
    into->unlabelled += from->unlabelled;
    into->odd_labels += from->odd_labels;
    into->label_sum += from->label_sum;
    into->damaged += from->damaged;
    into->unsupported += from->unsupported;
}

static bool sums_share(CensusSums *sums, Error *error)
{
    ClusterPart *parts = cluster_gather(sums, sizeof *sums, error);
    if (!parts)
        return false;
    *sums = (CensusSums){0};
    for (unsigned rank = 0; rank < cluster_size(); rank++)
        sums_merge(sums, parts[rank].bytes);
    free(parts);
    return true;
}

/* Past the limit each rank sends its share of it, so that memory does not grow with the ranks. */
static bool damage_share(Census *census, uint64_t own, Error *error)
{
    double share = (double)own / fmax((double)census->sums.damaged, CENSUS_DAMAGE_LIMIT);
    damage_keep_first(census, (size_t)ceil(share * CENSUS_DAMAGE_LIMIT));
    ClusterPart *parts = cluster_gather(census->damage ? (const void *)census->damage : "",
                                        census->damage_count * sizeof *census->damage, error);
    if (!parts)
        return false;
    census->damage_count = 0;
    for (unsigned rank = 0; rank < cluster_size(); rank++) {
        const Damage *theirs = parts[rank].bytes;
        for (size_t i = 0; i < parts[rank].size / sizeof *theirs; i++)
            damage_list(census, &theirs[i]);
    }
    free(parts);
    damage_keep_first(census, CENSUS_DAMAGE_LIMIT);
    return true;
}

bool census_finish(Census *census, Error *error)
{
    pthread_mutex_lock(&census->mutex); /* a thread that hung on storage may yet wake up */
    uint64_t own_damage = census->sums.damaged;
    bool done = sums_share(&census->sums, error) && damage_share(census, own_damage, error);
    for (size_t i = 0; done && i < COUNTED_COUNT; i++)
        done = counts_share(&census->counts[i], error);
    done = done && (!census->out_of_memory || error_no_memory(error));
    pthread_mutex_unlock(&census->mutex);
    return done;
}
