#include "meter/progress.h"

#include "base/clock.h"
#include "base/units.h"
#include "console/console.h"
#include "measure/bottleneck.h"

#include <math.h>

#define RECENT_SECONDS 2.0
#define RECENT_BYTES_LEAST 100e6 /* fewer may all have been read ahead, and would look cached */

/* By whichever limit is nearer. */
static double share_done(const RunContext *run, const Snapshot *now)
{
    double all_bytes = run->share.bytes * (double)request_epochs(&run->request);
    double waiting = now->of[LEVEL_SHUFFLED_RECORDS];
    double delivered = now->of[COUNTER_IMAGES] / fmax(now->of[COUNTER_IMAGES] + waiting, 1);
    double share = fmax(now->of[COUNTER_BYTES] / all_bytes * delivered, 0);
    if (run->workload.run.duration_ns > 0)
        share =
            fmax(share, now->of[COUNTER_SECONDS] / clock_seconds(run->workload.run.duration_ns));
    return fmin(share, 1);
}

void progress_show(const RunContext *run, const Timeline *timeline, const Snapshot *now,
                   double cpus)
{
    Snapshot before = timeline_at(timeline, now->of[COUNTER_SECONDS] - RECENT_SECONDS);
    Snapshot recent = snapshot_between(&before, now);
    Quantity byte_rate = units_byte_rate(snapshot_ratio(&recent, COUNTER_BYTES, COUNTER_SECONDS));
    Text line = {0};
    text_format(&line, "%s %3.0f%%  %s  ", run->request.label, floor(100 * share_done(run, now)),
                units_seconds(round(now->of[COUNTER_SECONDS] * 10) / 10).text);
    if (now->of[COUNTER_IMAGES] == 0 && now->of[LEVEL_SHUFFLE_CAPACITY] > 0) {
        text_format(&line, "filling the shuffle buffer: %s records  %s",
                    units_count(now->of[LEVEL_SHUFFLED_RECORDS]).text, byte_rate.text);
    } else {
        text_format(
            &line, "%s %ss/s  %s",
            units_count(snapshot_ratio(&recent, COUNTER_DELIVERED_IMAGES, COUNTER_SECONDS)).text,
            run->workload.run.until == UNTIL_DECODE ? "image" : "sample", byte_rate.text);
        double hit_ratio =
            snapshot_hit_ratio(recent.of[COUNTER_BYTES] < RECENT_BYTES_LEAST ? now : &recent);
        if (!isnan(hit_ratio))
            text_format(&line, "  %s cached", units_percent(hit_ratio).text);
        Bottleneck bottleneck = bottleneck_judge(&recent, cpus, true).bottleneck;
        if (bottleneck != BOTTLENECK_INCONCLUSIVE)
            text_format(&line, "  bottleneck: %s", bottleneck_title(bottleneck_name(bottleneck)));
    }
    console_progress("%s", text_string(&line));
    text_free(&line);
}
