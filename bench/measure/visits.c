#include "measure/visits.h"

#include <math.h>

void visit_count_read(Visit *visit, double seconds)
{
    visit->reads++;
    visit->read_seconds += seconds;
    visit->longest_read_seconds = fmax(visit->longest_read_seconds, seconds);
}

/* The mean latency of its requests, which unlike its duration does not depend on its size or on
 * how fast the records were wanted. */
static double visit_slowness(const Visit *visit)
{
    return (visit->open_seconds + visit->read_seconds) / (1 + visit->reads);
}

static void visit_log_keep(VisitLog *log, const Visit *visit)
{
    if (log->seen++ % (UINT64_C(1) << log->halvings) != 0)
        return;
    if (log->kept_count == VISIT_CAPACITY) {
        log->kept_count /= 2;
        log->halvings++;
        for (size_t i = 1; i < log->kept_count; i++)
            log->kept[i] = log->kept[2 * i];
    }
    log->kept[log->kept_count++] = *visit;
}

void visit_log_rank(VisitLog *log, const Visit *visit)
{
    size_t place = 0;
    while (place < log->slow_count && log->slow[place].shard != visit->shard)
        place++;
    if (place == SLOW_VISIT_CAPACITY)
        place--;
    if (place == log->slow_count)
        log->slow_count++;
    else if (visit_slowness(&log->slow[place]) >= visit_slowness(visit))
        return;
    for (; place > 0 && visit_slowness(&log->slow[place - 1]) < visit_slowness(visit); place--)
        log->slow[place] = log->slow[place - 1];
    log->slow[place] = *visit;
}

void visit_log_add(VisitLog *log, const Visit *visit)
{
    visit_log_keep(log, visit);
    visit_log_rank(log, visit);
}
