#include "report/terminal/wording.h"

#include "advice/advice.h"
#include "base/array.h"
#include "base/units.h"
#include "format/format.h"
#include "job/estimate.h"
#include "measure/predict.h"
#include "measure/soundness.h"
#include "model/result.h"

#include <math.h>
#include <string.h>

#define PARTLY_CACHED_RATIO 0.2
#define MOSTLY_CACHED_RATIO 0.8

void wording_cache(const Json *summary, Json *sentences)
{
    double hit_ratio = json_number(json_probe(summary, "cache_hit_ratio"), "");
    if (hit_ratio >= PARTLY_CACHED_RATIO)
        json_put_format(
            sentences, NULL,
            "The page cache served %s of the bytes, so these are %s the storage's figures.",
            units_percent(hit_ratio).text,
            hit_ratio >= MOSTLY_CACHED_RATIO ? "not" : "only in part");
}

bool wording_is_of_images(const Json *result)
{
    return strcmp(result_noun(result), "image") == 0;
}

const char *wording_title(const char *title, bool of_images)
{
    static const char *const titles[][3] = {
        /* as given, of images, of other samples */
        {"Images/s", "Images/s", "Samples/s"},
        {"CPU/image", "CPU/image", "CPU/sample"},
        {"CPU per image", "CPU per image", "CPU per sample"},
        {"Cost per 1,000 images", "Cost per 1,000 images", "Cost per 1,000 samples"},
        {"Best point", "Best setting", "Best setting"},
        {"Accelerator utilization", "GPUs busy", "GPUs busy"},
        {"not settled", "still changing", "still changing"},
    };
    for (size_t i = 0; i < COUNT_OF(titles); i++) {
        if (strcmp(titles[i][0], title) == 0)
            return titles[i][of_images ? 1 : 2];
    }
    return title;
}

double wording_stall_share(const Json *run)
{
    double stalled = json_number(run, "accelerators.stall_seconds") +
                     fmax(json_number(run, "accelerators.meeting_seconds"), 0);
    return stalled / (stalled + json_number(run, "accelerators.compute_seconds") +
                      fmax(json_number(run, "accelerators.checkpoint_seconds"), 0));
}

double wording_unsupported_count(const Json *verification)
{
    return fmax(json_number(verification, "unsupported"), 0);
}

double wording_damaged_count(const Json *verification)
{
    return (double)json_length(json_get(verification, "damage")) +
           json_number(verification, "unlisted_damage") - wording_unsupported_count(verification);
}

void wording_calls(const Json *job, Text *text)
{
    double reads = json_number(job, "time.read_seconds");
    double others = json_number(job, "time.metadata_seconds");
    double opens = json_number(job, "time.open_seconds");
    double at_once = reads / json_number(job, "time.reading_seconds");
    if (reads + others > 0)
        text_format(text, "%s in reads and %s in open, stat, seek and close",
                    units_percent(reads / (reads + others)).text,
                    units_percent(others / (reads + others)).text);
    if (reads + others > 0 && opens >= 0)
        text_format(text, " (%s in opens)", units_percent(opens / (reads + others)).text);
    if (isfinite(at_once))
        text_format(text, "%s%s reads in flight on average", reads + others > 0 ? "; " : "",
                    units_number(at_once).text);
}

double wording_process_share(const Json *job, const Json *process, const char *key)
{
    return json_number(process, key) / json_number(json_get(job, "time"), key);
}

Tone signoff_tone(const Json *judged)
{
    if (json_equals(judged, "verdict", "pass"))
        return TONE_GOOD;
    return json_equals(judged, "verdict", "fail") ? TONE_BAD : TONE_UNSURE;
}

void wording_prediction(const Json *summary, Text *text)
{
    static const char *const loaders[][2] = {{"tensorflow", "tf.data"}, {"pytorch", "PyTorch"}};
    for (size_t i = 0; i < COUNT_OF(loaders); i++) {
        double ms = json_number(json_get(summary, "predicted_cpu_ms_per_image"), loaders[i][0]);
        const Json *basis = json_get(json_get(summary, "prediction_basis"), loaders[i][0]);
        if (!(ms > 0))
            continue;
        text_format(text, "%s%s ", text->length ? ", " : "", loaders[i][1]);
        if (json_equals(basis, "source", "user"))
            text_format(text, "%s ms (your figure)", units_number(ms).text);
        else
            text_format(text, "%s ms", prediction_range(ms).text);
    }
    if (text->length > 0)
        text_append(text, "; measure with --using");
}

bool pair_is_incomparable(const Json *pair)
{
    return pair && !json_is_true(pair, "comparable");
}

const char *wording_outcome(const Json *compared)
{
    Ratio ratio = {json_number(compared, "ratio"), json_number(compared, "low"),
                   json_number(compared, "high")};
    const Json *said = json_get(compared, "conclusive");
    bool conclusive = said ? json_is_true(said, "") : ratio_is_conclusive(ratio);
    return json_equals(compared, "verdict", "same") && !conclusive
               ? "cannot tell"
               : json_string(compared, "verdict", NULL);
}

const char *pair_outcome(const Json *pair)
{
    return pair_is_incomparable(pair) ? "not comparable" : wording_outcome(pair);
}

Tone pair_tone(const Json *pair)
{
    const char *outcome = pair_outcome(pair);
    if (!outcome || strcmp(outcome, "same") == 0)
        return TONE_PLAIN;
    if (strcmp(outcome, "faster") == 0)
        return TONE_GOOD;
    return strcmp(outcome, "slower") == 0 ? TONE_BAD : TONE_UNSURE;
}

void wording_metric(const Json *metric, const char *key, bool of_images, Text *text)
{
    const struct {
        const char *name;
        Quantity (*format)(double value);
        const char *ending;
    } units[] = {
        {"", units_number, ""},
        {"images/s", units_number, of_images ? " images/s" : " samples/s"},
        {"operations/s", units_number, " ops/s"},
        {"ms", units_number, " ms"},
        {"bytes/s", units_bandwidth, ""},
        {"bytes", units_bytes, ""},
        {"share", units_percent, ""},
        {"count", units_count, ""},
    };
    size_t unit = COUNT_OF(units) - 1;
    while (unit > 0 && !json_equals(metric, "unit", units[unit].name))
        unit--;
    const Json *qualifier =
        json_get(metric, strcmp(key, "first") == 0 ? "first_qualifier" : "other_qualifier");
    bool is_bound = json_equals(qualifier, "", "at least");
    text_format(text, "%s%s%s", is_bound ? "at least " : "",
                units[unit].format(json_number(metric, key)).text, units[unit].ending);
    if (!is_bound && json_string(qualifier, "", NULL))
        text_format(text, " (%s)", wording_title(json_string(qualifier, "", ""), of_images));
}

static void sentences_append(Json *sentences, const Json *first)
{
    for (const Json *sentence = first; sentence; sentence = json_next(sentence))
        json_put_string(sentences, NULL, json_string(sentence, "", NULL));
}

/* What a run's rate would be misread without. */
static void run_qualify(const Json *run, Text *text)
{
    double hit_ratio = json_number(run, "summary.cache_hit_ratio");
    if (hit_ratio >= PARTLY_CACHED_RATIO)
        text_format(text, ", %s from the page cache",
                    hit_ratio >= MOSTLY_CACHED_RATIO ? "mostly" : "partly");
    if (!wording_is_of_images(run) && json_string(run, "workload.until", NULL) &&
        !format_named(json_string(run, "dataset.format", ""))->imageless)
        text_append(text, ", without decoding");
    if (json_is_true(run, "partial"))
        text_append(text, ", until it ended early");
}

static const char *run_limit(const Json *run)
{
    static const char *const limits[][2] = {
        {"storage", "storage"},
        {"cpu", "the CPUs"},
        {"loader-main", "the loader's main process"},
        {"harness", "feedbench's own reader threads"},
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        if (json_equals(run, "summary.bottleneck", limits[i][0]))
            return limits[i][1];
    }
    return NULL;
}

static void run_open(const Json *run, Opening *opening)
{
    Text *text = &opening->answer;
    double rate = json_number(run, "summary.images_per_second");
    if (!(rate > 0)) {
        text_format(text, "This run delivered no %s, so it has no rate.", result_noun(run));
        return;
    }
    bool sound = result_is_sound(run);
    double gpus = json_number(run, "accelerators.count");
    double goal = json_number(run, "workload.least_utilization");
    goal = goal > 0 ? goal : UTILIZATION_GOAL;
    Feeding feeding = sound && gpus > 0 ? soundness_feeding(run, goal) : FEEDING_UNKNOWN;
    if (feeding == FEEDING_UNKNOWN) {
        text_append(text, "This run delivered");
    } else {
        Contrast busy =
            units_contrast_percents(json_number(run, "summary.accelerator_utilization"), goal);
        text_format(text, "%s emulated GPU%s %s fed: %s busy (%s needed), at",
                    units_count(gpus).text, gpus == 1 ? " was" : "s were",
                    feeding == FEEDING_FED ? "kept" : "not kept", busy.value.text, busy.limit.text);
        opening->tone = feeding == FEEDING_FED ? TONE_GOOD : TONE_BAD;
    }
    text_format(text, " %s %ss/s", units_number(rate).text, result_noun(run));
    run_qualify(run, text);
    if (sound && feeding != FEEDING_FED && run_limit(run))
        text_format(text, ", limited by %s", run_limit(run));
    text_append(text, ".");
}

static void verification_open(const Json *result, Opening *opening)
{
    Text *text = &opening->answer;
    double damaged = wording_damaged_count(result);
    double differences = json_number(result, "manifest.difference_count");
    if (json_is_true(result, "partial")) {
        opening->tone = TONE_UNSURE;
        text_append(text, "The dataset was not checked to its end");
    } else if (json_is_true(result, "intact")) {
        opening->tone = TONE_GOOD;
        text_append(text, "The dataset is intact");
        if (!wording_is_of_images(result) &&
            !format_named(json_string(result, "dataset.format", ""))->imageless)
            text_append(text, ", as far as can be told without decoding");
    } else if (wording_unsupported_count(result) > 0 && damaged == 0 && !(differences > 0)) {
        opening->tone = TONE_UNSURE;
        text_append(text, "No damage was found, but not all could be checked");
    } else {
        opening->tone = TONE_BAD;
        text_append(text, "The dataset is not intact");
    }
    if (damaged > 0)
        text_format(text, ": %s damaged record%s", units_count(damaged).text,
                    units_plural(damaged));
    if (differences > 0)
        text_format(text, "%s %s difference%s from its manifest", damaged > 0 ? " and" : ":",
                    units_count(differences).text, units_plural(differences));
    text_append(text, ".");
}

/* Of a trace, or of saved advice. */
static void findings_open(const Json *document, Opening *opening)
{
    Text *text = &opening->answer;
    Text others = {0};
    JSON_FOR_EACH (finding, json_get(document, "findings")) {
        const char *title = json_string(finding, "title", "A problem");
        if (finding_is_alarm(finding) && opening->tone == TONE_BAD) {
            text_format(&others, "%s%s.", others.length ? " " : "Also: ", title);
        } else if (finding_is_alarm(finding)) {
            text_format(text, "The first thing to fix: %s.", title);
            opening->tone = TONE_BAD;
        }
    }
    if (opening->tone == TONE_BAD) {
        if (others.length > 0)
            json_put_string(opening->lines, NULL, text_string(&others));
    } else if (json_type(json_get(document, "job")) != JSON_OBJECT) {
        text_append(text, "The findings hold nothing to act on.");
    } else if (!(json_number(document, "summary.bytes") > 0)) {
        text_append(text, "The trace shows no reading of a dataset.");
    } else if (json_is_true(document, "job.incomplete")) {
        text_append(text, "The trace shows no problem, but it is incomplete.");
    } else {
        text_append(text, "The trace shows no problem in how this job reads.");
        opening->tone = TONE_GOOD;
    }
    text_free(&others);
}

/* As in "Against a.json: 1 slower, 2 same." The tone is the worst of any pair. */
static void tally_open(const Json *pairs, const char *first, Opening *opening)
{
    static const char *const outcomes[] = {"slower", "faster", "same", "cannot tell",
                                           "not comparable"};
    const char *separator = "";
    text_format(&opening->answer, "Against %s:", first);
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        size_t count = 0;
        JSON_FOR_EACH (pair, pairs)
            count += pair_outcome(pair) && strcmp(pair_outcome(pair), outcomes[i]) == 0;
        if (count > 0)
            text_format(&opening->answer, "%s %zu %s", separator, count, outcomes[i]);
        separator = count > 0 ? "," : separator;
    }
    text_append(&opening->answer, ".");
    JSON_FOR_EACH (pair, pairs) {
        opening->tone = MAX(opening->tone, pair_tone(pair));
        if (pair_is_incomparable(pair))
            json_put_format(opening->warnings, NULL, "%s and %s are not comparable.", first,
                            json_string(pair, "path", "another"));
    }
}

/* Of a result that holds its answer. */
static void study_open(const Json *study, Opening *opening)
{
    bool is_sign_off = json_get(study, "checks.0") != NULL;
    text_append(&opening->answer, json_string(study, "answer.0", "This result has no answer."));
    sentences_append(is_sign_off ? opening->warnings : opening->lines, json_get(study, "answer.1"));
    if (is_sign_off)
        opening->tone = signoff_tone(study);
    else if (json_number(study, "recommendation.target") > 0 &&
             !json_is_true(study, "recommendation.met"))
        opening->tone = TONE_BAD;
}

static void comparison_open(const Json *comparison, Opening *opening)
{
    const Json *pairs = json_get(comparison, "comparisons");
    const Json *pair = json_first(pairs);
    const char *first = json_string(comparison, "inputs.0.path", "the first");
    if (json_next(pair)) {
        tally_open(pairs, first, opening);
        sentences_append(opening->lines, json_get(comparison, "answer.0"));
        return;
    }
    opening->tone = pair_tone(pair);
    if (!pair_is_incomparable(pair)) {
        study_open(comparison, opening);
        return;
    }
    text_format(&opening->answer, "%s and %s are not comparable.", first,
                json_string(pair, "path", "the other"));
    sentences_append(opening->warnings, json_get(pair, "warnings.0"));
    sentences_append(opening->lines, json_get(comparison, "answer.0"));
}

/* Appends those thresholds that were MET, or else those that were not. */
static void thresholds_describe(const Json *result, bool met, Text *text)
{
    JSON_FOR_EACH (threshold, json_get(result, "thresholds")) {
        if (json_is_true(threshold, "met") != met)
            continue;
        text_append(text, text->length ? "; " : "");
        result_describe_threshold(threshold, text);
    }
}

static bool trace_is_of_several_jobs(const Json *result)
{
    JSON_FOR_EACH (warning, json_get(result, "job.warnings")) {
        if (json_equals(warning, "id", "several-jobs"))
            return true;
    }
    return false;
}

/* A result that was asked for a threshold answers that first; else an unsound one says so. A
 * sign-off has weighed its doubts itself, and only a missed threshold overrules it. */
static void overruling_open(const Json *result, bool doubted, Opening *opening)
{
    Text texts[2] = {0};
    thresholds_describe(result, false, &texts[0]);
    thresholds_describe(result, true, &texts[1]);
    const char *asked = text_string(&texts[texts[0].length == 0]);
    bool is_sign_off = json_get(result, "checks.0") != NULL;
    opening->tone = TONE_UNSURE;
    if (*asked && doubted) {
        text_format(&opening->answer, "NOT PROVEN: %s.", asked);
    } else if (texts[0].length > 0) {
        text_format(&opening->answer, "FAIL: %s.", asked);
        opening->tone = TONE_BAD;
    } else if (*asked && !is_sign_off) {
        text_format(&opening->answer, "PASS: %s.", asked);
        opening->tone = TONE_GOOD;
    } else if (doubted && !is_sign_off) {
        text_append(&opening->answer, "Do not judge by this result.");
    } else if (trace_is_of_several_jobs(result)) {
        text_append(&opening->answer, "These traces seem to be of several jobs.");
    }
    text_free(&texts[0]);
    text_free(&texts[1]);
}

/* Gives whether there is any, beside the DOUBTS. */
static bool cautions_append(const Json *result, const Json *doubts, Json *sentences)
{
    bool cache_is_told = json_equals(result, "kind", "verify"); /* it measures no speed */
    JSON_FOR_EACH (doubt, doubts) {
        json_put_string(sentences, NULL, json_string(doubt, "reason", ""));
        cache_is_told |= json_equals(doubt, "id", "cached");
    }
    size_t count = json_length(sentences);
    if (json_is_true(result, "partial"))
        json_put_format(sentences, NULL, "Partial result (%s): the figures cover only what ran.",
                        json_string(result, "status", "ended early"));
    JSON_FOR_EACH (rank, json_get(result, "cluster.lost_ranks"))
        json_put_format(sentences, NULL, "Rank %g sent no figures.", json_number(rank, ""));
    if (!cache_is_told)
        wording_cache(json_get(result, "summary"), sentences);
    return json_length(sentences) > count;
}

static Opening opening_start(void)
{
    return (Opening){.warnings = json_new_array(), .lines = json_new_array()};
}

Opening wording_opening(const Json *result)
{
    Opening own = opening_start();
    if (json_type(json_get(result, "job")) == JSON_OBJECT || json_equals(result, "kind", "advice"))
        findings_open(result, &own);
    else if (json_equals(result, "kind", "run"))
        run_open(result, &own);
    else if (json_equals(result, "kind", "verify"))
        verification_open(result, &own);
    else if (json_equals(result, "kind", "compare"))
        comparison_open(result, &own);
    else
        study_open(result, &own);

    Opening opening = opening_start();
    Json *doubts = soundness_doubts(result);
    bool qualified = cautions_append(result, doubts, opening.warnings);
    overruling_open(result, json_first(doubts) != NULL, &opening);
    if (opening.answer.length > 0) {
        json_put_string(opening.lines, NULL, text_string(&own.answer));
    } else {
        text_append(&opening.answer, text_string(&own.answer));
        opening.tone = own.tone == TONE_GOOD && qualified ? TONE_UNSURE : own.tone;
    }
    sentences_append(opening.warnings, json_first(own.warnings));
    sentences_append(opening.lines, json_first(own.lines));
    json_free(doubts);
    opening_free(&own);
    return opening;
}

void opening_free(Opening *opening)
{
    text_free(&opening->answer);
    json_free(opening->warnings);
    json_free(opening->lines);
}
