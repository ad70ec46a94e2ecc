#include "store/leftovers.h"

#include "base/affix.h"
#include "base/units.h"
#include "console/console.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *folder; /* at hand */
    const char *prefix; /* NULL below the top, where all counts */
    uint64_t bytes;
    bool uncertain;
} LeftoverSum;

static void leftover_warn(const char *path, StoreKind kind, const LeftoverSum *tally)
{
    Text command = {0};
    if (store_abilities(path)->folders)
        text_append(&command, kind == STORE_FOLDER ? "rm -r -- " : "rm -- ");
    else
        text_append(&command, kind == STORE_FOLDER ? "aws s3 rm --recursive " : "aws s3 rm ");
    text_append_shell_word(&command, path);
    console_warn("%s holds %s%s that a feedbench left behind. Unless that one still runs, remove "
                 "it with: %s",
                 path, tally->uncertain ? "at least " : "", units_bytes((double)tally->bytes).text,
                 text_string(&command));
    text_free(&command);
}

static bool entry_tally(void *context, const char *name, const StoreStatus *told)
{
    LeftoverSum *tally = context;
    if (tally->prefix && !starts_with(name, tally->prefix))
        return true;
    bool slashed = ends_with(tally->folder, strlen(tally->folder), "/");
    char *path = string_format("%s%s%s", tally->folder, slashed ? "" : "/", name);
    if (!path)
        return false;
    StoreStatus status = told ? *told : (StoreStatus){0};
    LeftoverSum own = {.folder = path, .uncertain = !told && store_stat_link(path, &status) != 0};
    if (status.kind == STORE_FOLDER)
        own.uncertain |= store_list(path, entry_tally, &own) != 0;
    else
        own.bytes = status.bytes;
    if (tally->prefix)
        leftover_warn(path, status.kind, &own);
    tally->bytes += own.bytes;
    tally->uncertain |= own.uncertain;
    free(path);
    return true;
}

void leftovers_warn(const char *folder, const char *prefix)
{
    store_list(folder, entry_tally, &(LeftoverSum){.folder = folder, .prefix = prefix});
}
