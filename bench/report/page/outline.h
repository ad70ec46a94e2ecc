/* What a report says, apart from its markup: an array of blocks, each an object with a `type`.
 * Every string in it is plain text, apart from `code` in sentences. A block that would be empty is
 * left out. */
#pragma once

#include "report/page/field.h"
#include "report/terminal/wording.h"

typedef enum {
    BLOCK_TITLE,     /* kind, text, detail, name: begins the part on one document */
    BLOCK_VERDICT,   /* tone, text, warnings[], lines[] */
    BLOCK_CAUTION,   /* text */
    BLOCK_FIGURES,   /* items[]: title, value, note */
    BLOCK_FINDING,   /* level, id, text, message, folded, items[]: title, value, code */
    BLOCK_HEADING,   /* text */
    BLOCK_PARAGRAPH, /* text */
    BLOCK_COMMAND,   /* text, lines[] */
    BLOCK_TABLE,     /* text, folded, columns[]: title and kind; rows[]: cells[], mark, tone */
    BLOCK_FACTS,     /* groups[]: title, wide, folded, items[]: title, value */
    BLOCK_CHART,     /* name, data: for the page's script of that name */
    BLOCK_TYPE_COUNT,
} BlockType;

const char *tone_name(Tone tone);

/* A headline figure, and a smaller one under it whose title follows its value. */
typedef struct {
    Field main;
    Field note;
} Headline;

BlockType block_type(const Json *block);

/* Adds a block that has only a text. */
Json *outline_text(Json *outline, BlockType type, const char *format, ...) PRINTF_LIKE(3, 4);

Json *outline_title(Json *outline, const char *kind, const char *text, const char *detail);

Json *outline_verdict(Json *outline, Tone tone, const char *format, ...) PRINTF_LIKE(3, 4);

/* TEXT, over the shell lines in the array that it returns. */
Json *outline_commands(Json *outline, const char *text);

/* A block of TYPE for the string at PATH of each of the first items of LIST. */
void outline_sentences(Json *outline, BlockType type, const Json *list, const char *path);

/* Those of FIGURES, ending with {0}, that SOURCE knows. They join any just before. */
void outline_figures(Json *outline, const Headline *figures, const Json *source);

/* A row for each of ITEMS, and a column for each field that any of them knows. An item's string
 * `mark` highlights its row, and `tone` colours it. Long tables are folded, and very long ones cut.
 */
void outline_table(Json *outline, const char *caption, const Field *fields, const Json *items);

/* A group of the fields that SOURCE knows. Groups that follow each other share a block. */
void outline_facts(Json *outline, const char *title, const Field *fields, const Json *source);

/* A group of all of an object's members, across the page. */
void outline_members(Json *outline, const char *title, const Json *object, bool folded);

/* Returns the chart's data, which starts with the PATHS of SOURCE, as members of those names.
 * PATHS ends with NULL. */
Json *outline_chart(Json *outline, const char *name, const Json *source, const char *const *paths);

#define CHART_PATHS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Sets the same members of DATA. */
void chart_data_copy(Json *data, const Json *source, const char *const *paths);

/* The length of the `code` that begins at AT, with its backticks, or 0. Code holds only characters
 * that are markup in no format. */
size_t code_length(const char *at);

/* Whether BLOCK is a heading under which there is nothing, or nothing but charts where the output
 * has none. */
bool block_is_idle_heading(const Json *block, bool with_charts);
