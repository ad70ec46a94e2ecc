/* What the tests of traces share. */
#pragma once

#include "unit.h"

#include "base/file.h"
#include "trace/trace.h"

#define SAMPLES "tests/data/traces/"

#define ANALYZE(...)                                                                               \
    paths_analyze((const char *const[]){__VA_ARGS__},                                              \
                  sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))

#define assert_number(document, path, expected)                                                    \
    assert_near(json_number(document, path), expected, 1e-5)
#define assert_unknown(document, path)                                                             \
    assert_int_equal(json_type(json_get(document, path)), JSON_NULL)
#define assert_text(document, path, expected)                                                      \
    assert_string_equal(json_string(document, path, "(none)"), expected)

#define assert_summary(document, processes, files, opens, reads, bytes)                            \
    do {                                                                                           \
        assert_number(document, "summary.processes", processes);                                   \
        assert_number(document, "summary.files", files);                                           \
        assert_number(document, "summary.opens", opens);                                           \
        assert_number(document, "summary.reads", reads);                                           \
        assert_number(document, "summary.bytes", bytes);                                           \
    } while (0)

static inline Json *paths_analyze(const char *const *paths, size_t count)
{
    Error error = {0};
    Json *document = trace_analyze(paths, count, &(TraceSettings){0}, &error);
    assert_string_equal(error.message, "");
    return document;
}

static inline Json *string_analyze(const char *trace)
{
    Error error = {0};
    Json *document = trace_analyze_memory("log", trace, strlen(trace), &(TraceSettings){0}, &error);
    assert_string_equal(error.message, "");
    return document;
}

/* Frees TRACE. */
static inline Json *text_analyze(Text *trace)
{
    Json *document = string_analyze(text_string(trace));
    text_free(trace);
    return document;
}

static inline void assert_refused(const void *data, size_t size, const char *cause)
{
    Error error = {0};
    assert_null(trace_analyze_memory("log", data, size, &(TraceSettings){0}, &error));
    assert_contains(error.message, "log: ");
    assert_contains(error.message, cause);
}

static inline bool has_warning(const Json *document, const char *id)
{
    JSON_FOR_EACH (warning, json_get(document, "job.warnings")) {
        if (json_equals(warning, "id", id))
            return true;
    }
    return false;
}

static inline Text sample_read(const char *path)
{
    Text text = {0};
    assert_true(file_read(path, 1 << 20, &text, &(Error){0}));
    return text;
}
