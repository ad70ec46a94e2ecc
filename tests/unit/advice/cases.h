/* Made-up documents: a healthy one, and changes to it. Their JSON is written with ' for ". */
#pragma once

#include "unit.h"

#include "advice/advice.h"
#include "base/array.h"
#include "model/workload.h"

#include <stdlib.h>

typedef struct {
    const char *id;
    const char *level;   /* NULL where the rule must stay silent */
    const char *changes; /* path=value, joined by spaces */
    const char *says;    /* a part of the finding's JSON, or NULL */
} Case;

static inline Json *loose_parse(const char *text)
{
    char *strict = strdup(text);
    assert_non_null(strict);
    for (char *quote = strict; (quote = strchr(quote, '\''));)
        *quote = '"';
    Error error = {0};
    Json *json = json_parse(strict, strlen(strict), ERROR_DATA, &error);
    free(strict);
    assert_string_equal(error.message, "");
    return json;
}

static inline Json *document_make(const char *healthy, const char *changes)
{
    Json *document = loose_parse(healthy);
    char *copy = strdup(changes);
    char *rest;
    for (char *path = strtok_r(copy, " ", &rest); path; path = strtok_r(NULL, " ", &rest)) {
        char *value = strchr(path, '=');
        assert_non_null(value);
        *value++ = '\0';
        char *dot = strrchr(path, '.');
        if (dot)
            *dot = '\0';
        assert_non_null(json_put(json_get(document, dot ? path : ""), dot ? dot + 1 : path,
                                 loose_parse(value)));
    }
    free(copy);
    return document;
}

static inline const Json *finding_find(const Json *document, const char *id)
{
    JSON_FOR_EACH (finding, json_get(document, "findings")) {
        if (json_equals(finding, "id", id))
            return finding;
    }
    return NULL;
}

/* Every flag is one of `run`, with a value that it takes. */
static inline void assert_flags_exist(const char *flags)
{
    Workload workload;
    workload_reset(&workload);
    char *copy = strdup(flags);
    char *rest;
    for (char *flag = strtok_r(copy, " ", &rest); flag; flag = strtok_r(NULL, " ", &rest)) {
        size_t offset;
        const char *name = flag + (strncmp(flag, "--no-", 5) == 0 ? 5 : 2);
        const Option *option = workload_option(name, &offset);
        assert_non_null(option);
        Error error = {0};
        if (option->type != OPTION_SWITCH)
            option_parse(option, strtok_r(NULL, " ", &rest), (char *)&workload + offset, &error);
        assert_string_equal(error.message, "");
    }
    free(copy);
}

static inline void assert_well_formed(const Json *document)
{
    JSON_FOR_EACH (finding, json_get(document, "findings")) {
        assert_true(strlen(json_string(finding, "message", "")) > 0);
        assert_true(strlen(json_string(finding, "advice", "")) > 0);
        assert_true(json_length(json_get(finding, "evidence")) > 0);
        JSON_FOR_EACH (figure, json_get(finding, "evidence"))
            assert_int_equal(json_type(figure), JSON_NUMBER);
        assert_flags_exist(json_string(finding, "try", ""));
    }
}

static inline void case_check(const char *healthy, const Case *test)
{
    Json *document = document_make(healthy, test->changes);
    advice_apply(document, NULL);
    const Json *finding = finding_find(document, test->id);
    const char *level = json_string(finding, "level", "silent");
    if (strcmp(level, test->level ? test->level : "silent") != 0)
        fail_msg("%s is %s after %s", test->id, level, test->changes);
    assert_well_formed(document);
    if (test->says) {
        Text text = {0};
        json_print(finding, false, &text);
        assert_contains(text_string(&text), test->says);
        text_free(&text);
    }
    json_free(document);
}

static inline void cases_check(const char *healthy, const Case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        case_check(healthy, &cases[i]);
}

/* Makes each member below NODE unknown in turn. No rule may then fire that did not in BEFORE. */
static inline void unknowns_try(Json *document, Json *node, const Json *before)
{
    Json *members = json_copy(node);
    Json *element = json_first(node);
    JSON_FOR_EACH (member, members) {
        const char *key = json_key(member);
        if (json_type(node) == JSON_ARRAY) {
            unknowns_try(document, element, before);
            element = json_next(element);
        } else if (strcmp(key, "findings") != 0) {
            json_put(node, key, NULL);
            json_free(json_take(document, "findings"));
            advice_apply(document, NULL);
            JSON_FOR_EACH (finding, json_get(document, "findings")) {
                if (!finding_find(before, json_string(finding, "id", "")))
                    fail_msg("an unknown %s fired %s", key, json_string(finding, "id", ""));
            }
            unknowns_try(document, json_put(node, key, json_copy(member)), before);
        }
    }
    json_free(members);
}

static inline void assert_unknowns_fire_nothing(const char *healthy)
{
    Json *before = document_make(healthy, "");
    Json *document = json_copy(before);
    advice_apply(before, NULL);
    unknowns_try(document, document, before);
    json_free(before);
    json_free(document);
}

/* IDS are joined by spaces. */
static inline void assert_findings(const char *healthy, const char *changes, const char *ids)
{
    Json *document = document_make(healthy, changes);
    advice_apply(document, NULL);
    Text found = {0};
    JSON_FOR_EACH (finding, json_get(document, "findings"))
        text_format(&found, "%s%s:%s", found.length ? " " : "", json_string(finding, "level", ""),
                    json_string(finding, "id", ""));
    assert_string_equal(text_string(&found), ids);
    text_free(&found);
    json_free(document);
}
