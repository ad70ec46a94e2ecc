/* What only several measurements can show. */
#include "advice/rules.h"

#include "base/affix.h"

#include <string.h>

bool study_varies_workers(const Json *sweep)
{
    JSON_FOR_EACH (axis, json_get(sweep, "axes")) {
        if (json_equals(axis, "key", "workers"))
            return true;
    }
    return false;
}

static bool values_are_equal(const Json *one, const Json *other)
{
    Text texts[2] = {0};
    json_print(one, false, &texts[0]);
    json_print(other, false, &texts[1]);
    bool equal = strcmp(text_string(&texts[0]), text_string(&texts[1])) == 0;
    text_free(&texts[0]);
    text_free(&texts[1]);
    return equal;
}

static bool differs_only_in_workers(const Json *point, const Json *chosen)
{
    const Json *settings = json_get(chosen, "settings");
    JSON_FOR_EACH (setting, json_get(point, "settings")) {
        if (strcmp(json_key(setting), "workers") != 0 &&
            !values_are_equal(setting, json_get(settings, json_key(setting))))
            return false;
    }
    return true;
}

static const Json *point_recommended(const Json *sweep)
{
    double left = json_number(sweep, "recommendation.point");
    JSON_FOR_EACH (point, json_get(sweep, "points")) {
        if (left-- == 0)
            return point;
    }
    return NULL;
}

/* The point like CHOSEN with the most workers under LIMIT. */
static const Json *point_with_most_workers(const Json *sweep, const Json *chosen, double limit)
{
    const Json *found = NULL;
    double most = 0;
    JSON_FOR_EACH (point, json_get(sweep, "points")) {
        double workers = json_number(point, "settings.workers");
        if (workers > most && workers < limit && differs_only_in_workers(point, chosen)) {
            found = point;
            most = workers;
        }
    }
    return found;
}

bool study_workers_level_off(const Json *sweep, const Json *like)
{
    const Json *point = point_with_most_workers(sweep, like, INFINITY);
    double most = json_number(point, "settings.workers");
    double rate = json_number(point, "rate.mean");
    for (point = json_first(json_get(sweep, "points")); point; point = json_next(point)) {
        if ((1 + WORKERS_STEP_SHARE) * json_number(point, "settings.workers") <= most &&
            rate < (1 + WORKERS_GAIN_SHARE) * json_number(point, "rate.mean") &&
            differs_only_in_workers(point, like))
            return true;
    }
    return false;
}

static bool workers_wait(const Json *run)
{
    return run_blocks(run) || run_has_real_loader(run);
}

void study_overrule_workers(const Json *sweep, Json *finding)
{
    const char *flags = json_string(finding, "try", "");
    bool asks_for_more = starts_with(flags, "--workers ") && !strstr(flags, "cpus");
    if (asks_for_more)
        json_put(finding, "try", NULL);
    if (!study_workers_level_off(sweep, point_recommended(sweep)))
        return;
    if (json_equals(finding, "id", "storage-bound") && workers_wait(json_get(sweep, "run")))
        finding_remedy(
            finding,
            &(Remedy){.advice = "The sweep shows where more workers stop helping. Past that, use "
                                "faster or local storage, or store fewer bytes for each sample."});
    else if (json_equals(finding, "id", "cpu-bound") && asks_for_more)
        finding_remedy(
            finding,
            &(Remedy){.advice = "The sweep shows where more workers stop helping. Past that, make "
                                "preprocessing cheaper, or move it to the GPU."});
}

/* Sets the evidence that both rules give, and returns POINT's rate over CHOSEN's. */
static double points_contrast(const Json *point, const Json *chosen, Json *finding)
{
    finding_evidence(finding, {"workers", json_number(chosen, "settings.workers")},
                     {"images_per_second", json_number(chosen, "rate.mean")},
                     {"other_workers", json_number(point, "settings.workers")},
                     {"other_images_per_second", json_number(point, "rate.mean")});
    return json_number(point, "rate.mean") / json_number(chosen, "rate.mean");
}

static bool measures_real_loader(const Json *study)
{
    return run_has_real_loader(json_get(study, "run"));
}

static const char *workers_owner(const Json *study)
{
    return measures_real_loader(study) ? "your loader's" : "feedbench's";
}

Grade check_too_many_workers_study(const Json *sweep, const AdviceSettings *limits, Json *finding)
{
    const Json *chosen = point_recommended(sweep);
    const Json *point = point_with_most_workers(sweep, chosen, INFINITY);
    double enough = json_number(chosen, "settings.workers");
    double most = json_number(point, "settings.workers");
    double ratio = points_contrast(point, chosen, finding);
    if (!(most > enough && ratio < 1 + limits->lost_share) ||
        !study_workers_level_off(sweep, chosen))
        return GRADE_SILENT;
    finding_message(finding, "%s of %s workers made %s %ss/s, and %s already made %s.",
                    units_count(most).text, workers_owner(sweep),
                    units_number(json_number(point, "rate.mean")).text, result_noun(sweep),
                    units_count(enough).text, units_number(json_number(chosen, "rate.mean")).text);
    finding_remedy(finding, measures_real_loader(sweep) ? &fewer_workers_remedy
                                                        : &(Remedy){.advice = own_workers_advice});
    finding_try(finding, "--workers %.0f", enough);
    bool harms = ratio < 1 - limits->lost_share &&
                 json_number(point, "rate.high") < json_number(chosen, "rate.low");
    return harms ? GRADE_WARN : GRADE_INFO;
}

Grade check_too_few_workers_study(const Json *sweep, const AdviceSettings *limits, Json *finding)
{
    (void)limits;
    const Json *chosen = point_recommended(sweep);
    double most = json_number(chosen, "settings.workers");
    const Json *point = point_with_most_workers(sweep, chosen, most);
    bool waiting = json_equals(chosen, "summary.bottleneck", "storage") &&
                   workers_wait(json_get(sweep, "run")) && !study_workers_level_off(sweep, chosen);
    if (point_with_most_workers(sweep, chosen, INFINITY) != chosen ||
        !(waiting || json_equals(chosen, "summary.bottleneck", "cpu")) ||
        !(json_number(chosen, "rate.low") > json_number(point, "rate.high")))
        return GRADE_SILENT;
    finding_message(finding,
                    "The rate was still rising at %s of %s workers, the most that were "
                    "tried: it was %s times that of %s.",
                    units_count(most).text, workers_owner(sweep),
                    units_number(1 / points_contrast(point, chosen, finding)).text,
                    units_count(json_number(point, "settings.workers")).text);
    finding_remedy(finding, &more_workers_remedy);
    double cpus = floor(json_number(sweep, "run.pipeline.cpus"));
    if (waiting) {
        finding_remedy(finding, &deeper_queue_remedy);
        finding_try(finding, "--workers %.0f", fmin(2 * most, 4096));
    } else if (cpus > most) {
        finding_try(finding, "--workers %.0f", cpus);
        finding_gain(finding, cpus / most,
                     "if the idle CPUs are whole cores and the storage keeps up");
    } else {
        json_put_string(finding, "advice",
                        "Every CPU has a worker, so only more cores would help.");
    }
    bool missed = json_type(json_get(sweep, "recommendation.met")) == JSON_BOOL &&
                  !json_is_true(sweep, "recommendation.met");
    return missed ? GRADE_WARN : GRADE_INFO;
}

static const Json *cell_find(const Json *qualification, double read_bytes, double depth)
{
    JSON_FOR_EACH (cell, json_get(qualification, "read_grid")) {
        if (json_number(cell, "settings.read_size") == read_bytes &&
            json_number(cell, "settings.queue_depth") == depth)
            return cell;
    }
    return NULL;
}

Grade check_read_tuning_study(const Json *qualification, const AdviceSettings *limits,
                              Json *finding)
{
    double size = json_number(qualification, "best_read.read_size");
    double depth = json_number(qualification, "best_read.queue_depth");
    const Json *best = cell_find(qualification, size, depth);
    const Json *cell = cell_find(qualification, json_number(qualification, "workload.read_size"),
                                 json_number(qualification, "workload.queue_depth"));
    double ratio = json_number(best, "rate.mean") / json_number(cell, "rate.mean");
    if (!(ratio >= 1 + 2 * limits->lost_share &&
          json_number(best, "rate.low") > json_number(cell, "rate.high")))
        return GRADE_SILENT;
    finding_message(finding,
                    "Reads of %s, with %s in flight for each file, were %s times as fast as the "
                    "workload's own settings.",
                    units_bytes_binary(size).text, units_count(depth).text,
                    units_number(ratio).text);
    finding_evidence(finding, {"read_bytes", size}, {"queue_depth", depth}, {"ratio", ratio});
    finding_remedy(finding, &deeper_queue_remedy);
    json_put_string(finding, "advice", "Keep that much data in flight in the real job too.");
    finding_try(finding, "--read-size %.0f --queue-depth %.0f", size, depth);
    finding_gain(finding, ratio, "as measured, without decoding");
    return json_equals(qualification, "summary.bottleneck", "storage") ? GRADE_WARN : GRADE_INFO;
}
