/* DFTracer's .pfw: one JSON object a line. It is scanned here, because a JSON library would round
 * the 64-bit hashes and could not keep up with 100 MB/s. */
#include "trace/reader.h"

#include "trace/scan.h"
#include "json/json.h"

#include <stdio.h>
#include <stdlib.h>

/* A value as written, without its quotes: the 2023 dialect quotes numbers too. */
typedef struct {
    const char *text;
    size_t length;
} Token;

typedef struct {
    Token name, category, phase, pid, thread, start, duration;
    Token label, value, result, offset, file_hash, file_name, host_hash, host_name; /* in args */
} Event;

typedef struct {
    TracedJob *job;
    uint64_t forks;
    uint64_t unnamed_reads;
    uint64_t folded_calls;   /* records that stand for several */
    double ticks_per_second; /* 0 until the first event */
    bool started, ended;
} Tracer;

#define TOKEN_IS(token, word)                                                                      \
    ((token).length == sizeof(word) - 1 && memcmp((token).text, word, sizeof(word) - 1) == 0)

static Token *outer_field(Event *event, Token key)
{
    return TOKEN_IS(key, "name")  ? &event->name
           : TOKEN_IS(key, "cat") ? &event->category
           : TOKEN_IS(key, "ph")  ? &event->phase
           : TOKEN_IS(key, "pid") ? &event->pid
           : TOKEN_IS(key, "tid") ? &event->thread
           : TOKEN_IS(key, "ts")  ? &event->start
           : TOKEN_IS(key, "dur") ? &event->duration
                                  : NULL;
}

static Token *inner_field(Event *event, Token key)
{
    return TOKEN_IS(key, "name")       ? &event->label
           : TOKEN_IS(key, "value")    ? &event->value
           : TOKEN_IS(key, "ret")      ? &event->result
           : TOKEN_IS(key, "offset")   ? &event->offset
           : TOKEN_IS(key, "fhash")    ? &event->file_hash
           : TOKEN_IS(key, "fname")    ? &event->file_name
           : TOKEN_IS(key, "hhash")    ? &event->host_hash
           : TOKEN_IS(key, "hostname") ? &event->host_name
                                       : NULL;
}

/* Returns what follows the token, or NULL when a string does not end. */
static const char *token_scan(const char *at, Token *token)
{
    bool quoted = *at == '"';
    token->text = at += quoted;
    if (quoted) {
        for (; *at && *at != '"'; at++)
            at += *at == '\\' && at[1];
    } else {
        while (*at && *at != ',' && *at != '}' && *at != ']' && *at != ' ')
            at++;
    }
    token->length = (size_t)(at - token->text);
    return quoted && !*at ? NULL : at + quoted;
}

static bool event_scan(const char *at, Event *event)
{
    Token *field = NULL;
    size_t depth = 0;
    do {
        Token token;
        if (*at == '{' || *at == '[' || *at == '}' || *at == ']') {
            depth += *at == '{' || *at == '[' ? 1 : SIZE_MAX;
            field = NULL;
            at++;
        } else if (*at == ',' || *at == ' ') {
            at++;
        } else if (!*at || !(at = token_scan(at, &token))) {
            return false;
        } else if (*at == ':') {
            field = depth == 1 ? outer_field(event, token) : NULL;
            field = depth == 2 ? inner_field(event, token) : field;
            at++;
        } else if (field) {
            *field = token;
            field = NULL;
        }
    } while (depth);
    return !at[strspn(at, ", ]")] && event->name.text;
}

bool dftracer_detect(const char *head)
{
    head += strspn(head, "[ \r\n");
    size_t length = strcspn(head, "\n");
    return *head == '{' && memmem(head, length, "\"ph\"", 4) && memmem(head, length, "\"cat\"", 5);
}

static int64_t token_integer(Token token, int64_t missing)
{
    int64_t value;
    return token.text && scan_integer(&token.text, &value) ? value : missing;
}

/* Nanoseconds have a digit more than scan_integer takes. Negative for what is no number. */
static double token_ticks(Token token)
{
    uint64_t ticks = 0;
    size_t digits = 0;
    while (digits < MIN(token.length, 19) && is_digit(token.text[digits]))
        ticks = ticks * 10 + (uint64_t)(token.text[digits++] - '0');
    return digits && (digits == token.length || token.text[digits] == '.') ? (double)ticks : -1;
}

/* DFTRACER_TIME_METRIC chooses the unit, and some versions name it only in their last event. The
 * first is a date, whose size tells. */
static double ticks_per_second_of(double date)
{
    static const double units[] = {1, 1e3, 1e9};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (date / units[i] > 1.5e9 && date / units[i] < 4e9)
            return units[i];
    }
    return 1e6;
}

static uint32_t token_name(TracedJob *job, Token token)
{
    if (!memchr(token.text, '\\', token.length))
        return job_name(job, token.text, token.length);
    Json *string = json_parse(token.text - 1, token.length + 2, ERROR_DATA, &(Error){0});
    const char *text = json_string(string, "", NULL);
    uint32_t name =
        text ? job_name(job, text, strlen(text)) : job_name(job, token.text, token.length);
    json_free(string);
    return name;
}

/* A forked worker uses hashes that only its parent's trace explains, so a hash is a name of its
 * own until its meaning turns up. */
static uint32_t hash_name(TracedJob *job, Token hash)
{
    char text[64] = "hash ";
    size_t length = MIN(hash.length, sizeof text - 6);
    memcpy(text + 5, hash.text, length);
    return job_name(job, text, 5 + length);
}

static uint32_t name_find(TracedJob *job, Token name, Token hash)
{
    if (name.length)
        return token_name(job, name);
    uint32_t index = hash.length && !TOKEN_IS(hash, "0") ? hash_name(job, hash) : NO_INDEX;
    return index == NO_INDEX ? NO_INDEX : job->names[index].meaning;
}

static void meaning_take(TracedJob *job, const Event *event)
{
    if (!event->label.length || !event->value.length)
        return;
    Source *source = job_source(job);
    if (TOKEN_IS(event->name, "FH") || TOKEN_IS(event->name, "HH")) {
        uint32_t hash = hash_name(job, event->value);
        uint32_t meaning = token_name(job, event->label);
        if (hash != NO_INDEX && meaning != NO_INDEX)
            job->names[hash].meaning = meaning;
    } else if (TOKEN_IS(event->name, "SH") && !*source->command) {
        snprintf(source->command, sizeof source->command, "%.*s", (int)event->label.length,
                 event->label.text);
        for (char *at = source->command; (at = strchr(at, ';'));)
            *at = ' ';
    }
}

static bool token_has(Token token, const char *part)
{
    return memmem(token.text, token.length, part, strlen(part)) != NULL;
}

static void transfer_take(TracedJob *job, Use *use, const Event *event, TracedTransfer transfer,
                          bool write)
{
    int64_t bytes = token_integer(event->result, -1);
    int64_t offset = event->name.text[0] == 'p' ? token_integer(event->offset, -1) : -1;
    if (bytes < 0 || bytes > JOB_VALUE_LIMIT)
        return;
    transfer.bytes = (uint64_t)bytes;
    transfer.offset = (offset < 0 ? use->position : (uint64_t)offset) % JOB_VALUE_LIMIT;
    if (offset < 0)
        use->position += transfer.bytes;
    (write ? use_write : use_read)(job, use, &transfer);
}

static void call_take(Tracer *tracer, uint32_t process, const Event *event, TracedTransfer transfer)
{
    TracedJob *job = tracer->job;
    Token name = event->name;
    int64_t result = token_integer(event->result, 0);
    tracer->forks += TOKEN_IS(name, "fork") && result > 0;
    bool folder = token_has(name, "dir");
    bool read = token_has(name, "read") && !folder && !token_has(name, "link");
    Use *use = job_use(job, process, name_find(job, event->file_name, event->file_hash));
    tracer->unnamed_reads += read && (!use || !event->result.text);
    double seconds = token_ticks(event->duration) / tracer->ticks_per_second;
    if (!use || result < 0)
        return;
    if (read || token_has(name, "write")) {
        transfer_take(job, use, event, transfer, !read);
    } else if ((token_has(name, "open") && !folder) || token_has(name, "creat")) {
        use_open(use, seconds);
    } else if (token_has(name, "sync")) {
        use_write_wait(job, use, &transfer);
    } else {
        use->totals.metadata_seconds += seconds;
        use->totals.stats += token_has(name, "stat");
        use->totals.maps += token_has(name, "mmap");
        if (token_has(name, "seek"))
            use->position = (uint64_t)result;
    }
}

static bool event_take(Tracer *tracer, const Event *event)
{
    TracedJob *job = tracer->job;
    bool posix = TOKEN_IS(event->category, "POSIX");
    if (TOKEN_IS(event->phase, "M") || TOKEN_IS(event->phase, "4")) {
        meaning_take(job, event);
        return true;
    }
    if (!TOKEN_IS(event->phase, "X") && !TOKEN_IS(event->phase, "1")) {
        tracer->folded_calls += posix;
        return true;
    }
    int64_t pid = token_integer(event->pid, -1);
    double start = token_ticks(event->start);
    double duration = token_ticks(event->duration);
    if (pid < 0 || start < 0 || duration < 0)
        return false;
    if (tracer->ticks_per_second == 0)
        tracer->ticks_per_second = ticks_per_second_of(start);
    uint32_t host = name_find(job, event->host_name, event->host_hash);
    uint32_t process = job_process(job, key_pair(host, (uint32_t)pid), pid, RANK_NONE);
    if (process == NO_INDEX)
        return true;
    TracedTransfer transfer = {.start = start / tracer->ticks_per_second,
                               .end = (start + duration) / tracer->ticks_per_second,
                               .thread = token_integer(event->thread, -1)};
    job->processes[process].host = host;
    job_process_alive(job, process, transfer.start, transfer.end);
    if (posix) {
        call_take(tracer, process, event, transfer);
    } else if (TOKEN_IS(event->category, "dftracer")) {
        tracer->started |= TOKEN_IS(event->name, "start");
        tracer->ended |= TOKEN_IS(event->name, "end");
    } else if (starts_with(event->name.text, "Torch")) {
        job_source(job)->framework = "pytorch";
    } else if (starts_with(event->name.text, "TF")) {
        job_source(job)->framework = "tensorflow";
    }
    return true;
}

bool dftracer_read(TracedJob *job, Input *input, Error *error)
{
    Tracer tracer = {.job = job};
    size_t length;
    for (const char *line; !job->failure && (line = input_line(input, &length, error));) {
        Event event = {0};
        line += strspn(line, "[], \t");
        if (*line && (*line != '{' || !event_scan(line, &event) || !event_take(&tracer, &event))) {
            input_fail(input, "not a whole DFTracer event; the file is cut short or damaged",
                       error);
            break;
        }
    }
    Source *source = job_source(job);
    source->format = SOURCE_DFTRACER;
    source->forks = tracer.forks;
    source->gaps |= (unsigned)(tracer.started && !tracer.ended) << GAP_NO_END;
    source->gaps |= (unsigned)(tracer.unnamed_reads > 0) << GAP_DESCRIPTORS;
    source->gaps |= (unsigned)(tracer.folded_calls > 0) << GAP_AGGREGATED;
    return !error->kind;
}
