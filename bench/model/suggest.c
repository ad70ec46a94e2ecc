#include "model/suggest.h"

#include "base/array.h"

#include <ctype.h>
#include <string.h>

enum { NAME_LIMIT = 48, PART_LEAST = 3, PART_DISTANCE = 3 };

static bool name_fold(const char *name, char folded[NAME_LIMIT])
{
    size_t length = strlen(name);
    if (length >= NAME_LIMIT)
        return false;
    for (size_t i = 0; i <= length; i++)
        folded[i] = (char)(name[i] == '_' ? '-' : tolower((unsigned char)name[i]));
    return true;
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t cost[NAME_LIMIT][NAME_LIMIT] = {{0}};
    size_t rows = strlen(a);
    size_t columns = strlen(b);
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t least = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            least = MIN(least, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = least;
        }
    }
    return cost[rows][columns];
}

void suggestion_offer(Suggestion *suggestion, const char *name)
{
    char typed[NAME_LIMIT];
    char known[NAME_LIMIT];
    if (!name_fold(suggestion->typed, typed) || !name_fold(name, known))
        return;
    size_t distance = edit_distance(typed, known);
    if (distance > MIN((strlen(typed) + 1) / 3, PART_DISTANCE)) {
        if (strlen(typed) < PART_LEAST || !(strstr(known, typed) || strstr(typed, known)))
            return;
        /* A part of a name ranks after any misspelling, and its start before its middle. */
        distance += strstr(known, typed) == known ? PART_DISTANCE : NAME_LIMIT;
    }
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}
