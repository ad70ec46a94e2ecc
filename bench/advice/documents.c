#include "advice/documents.h"

#include "base/affix.h"
#include "base/array.h"
#include "console/console.h"
#include "model/result.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { HEAD_BYTES = 4096 };

typedef struct {
    Json *documents;
    Json *traces;     /* the paths of all that is no result */
    bool trace_named; /* one of them was given, and not just found beside results */
    Error bad_result; /* why the first JSON file that was named is no result */
} Sorter;

/* JSON, but not DFTracer's events. A pipe cannot be read twice, so it is taken for a trace. */
static bool holds_document(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    char head[HEAD_BYTES];
    Text text = {0};
    json_decode(head, fread(head, 1, sizeof head, file), &text);
    fclose(file);
    const char *start = text_string(&text) + strspn(text_string(&text), " \t\r\n");
    bool holds = *start == '{' && (strstr(start, "\"schema\"") || !strstr(start, "\"ph\""));
    text_free(&text);
    return holds;
}

static bool result_add(Sorter *sorter, const char *path, Error *error)
{
    Json *result = result_load(path, error);
    if (!result)
        return false;
    json_put_string(result, "path", path);
    return json_put(sorter->documents, NULL, result) || error_no_memory(error);
}

static int entry_is_listed(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* Takes the results that lie directly in FOLDER. The rest goes to the trace readers: as the folder
 * itself if that is all, and else entry by entry. */
static void folder_sort(Sorter *sorter, const char *folder, struct dirent **entries, size_t count)
{
    Json *others = json_new_array();
    for (size_t i = 0; i < count; i++) {
        const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
        char *path = string_format("%s%s%s", folder, slash, entries[i]->d_name);
        struct stat status;
        Error problem = {0};
        bool special = path && stat(path, &status) == 0 && !S_ISREG(status.st_mode) &&
                       !S_ISDIR(status.st_mode);
        if (path && !special && !(holds_document(path) && result_add(sorter, path, &problem)))
            json_put_string(others, NULL, path);
        free(path);
    }
    if (json_length(others) == count) {
        sorter->trace_named = true;
        json_put_string(sorter->traces, NULL, folder);
    } else {
        JSON_FOR_EACH (other, others) {
            const char *path = json_string(other, "", "");
            if (!ends_with(path, strlen(path), ".html")) /* as a study leaves beside its result */
                json_put(sorter->traces, NULL, json_copy(other));
        }
    }
    json_free(others);
}

static void path_sort(Sorter *sorter, const char *path)
{
    if (holds_document(path) && result_add(sorter, path, &sorter->bad_result))
        return;
    struct dirent **entries;
    int count = scandir(path, &entries, entry_is_listed, versionsort);
    if (count < 0) {
        sorter->trace_named = true;
        json_put_string(sorter->traces, NULL, path);
        return;
    }
    folder_sort(sorter, path, entries, (size_t)count);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
}

static bool traces_add(Sorter *sorter, const TraceSettings *settings, const char *command_line,
                       Error *error)
{
    size_t count = 0;
    const char **paths = calloc(json_length(sorter->traces), sizeof *paths);
    if (!paths)
        return error_no_memory(error);
    JSON_FOR_EACH (path, sorter->traces)
        paths[count++] = json_string(path, "", "");
    Json *analysis = trace_analyze(paths, count, settings, error);
    free(paths);
    if (!analysis)
        return false;
    Json *document = json_put(sorter->documents, NULL, result_start("advice", command_line));
    json_put(document, "summary", json_take(analysis, "summary"));
    json_put(document, "path", NULL);
    json_put_array(document, "findings");
    json_put(document, "job", json_take(analysis, "job"));
    json_free(analysis);
    return document || error_no_memory(error);
}

/* After no trace could be read. Pages and tables beside results are no reason to stop. */
static bool problem_settle(const Sorter *sorter, const Error *problem, Error *error)
{
    if (problem->kind == ERROR_DATA && !sorter->trace_named) {
        console_warn("passed over %s", problem->message);
        return true;
    }
    if (problem->kind == ERROR_DATA && sorter->bad_result.kind)
        problem = &sorter->bad_result;
    return error_set(error, problem->kind, "%s", problem->message);
}

Json *advice_load(const char *const *paths, size_t count, const TraceSettings *traces,
                  const AdviceSettings *settings, const char *command_line, Error *error)
{
    Sorter sorter = {.documents = json_new_array(), .traces = json_new_array()};
    bool done = (sorter.documents && sorter.traces) || error_no_memory(error);
    for (size_t i = 0; done && i < count; i++)
        path_sort(&sorter, paths[i]);
    Error problem = {0};
    if (json_first(sorter.traces) && !traces_add(&sorter, traces, command_line, &problem))
        done = problem_settle(&sorter, &problem, error);
    json_free(sorter.traces);
    if (!done) {
        json_free(sorter.documents);
        return NULL;
    }
    JSON_FOR_EACH (document, sorter.documents)
        advice_apply(document, settings);
    return sorter.documents;
}
