/* The terminal. Whatever is printed through here stays text: control characters are escaped, so
 * a format holds no newline either. Progress and diagnostics go to standard error. */
#pragma once

#include "base/text.h"

#include <stdio.h>

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_GOOD, STYLE_WARN, STYLE_BAD } Style;

/* Colour needs a terminal, and NO_COLOR unset. console_line ends the line. */
void console_print(FILE *stream, Style style, const char *format, ...) PRINTF_LIKE(3, 4);
void console_line(FILE *stream, Style style, const char *format, ...) PRINTF_LIKE(3, 4);
void console_blank(FILE *stream);

/* Prints a line, folded between words to the terminal's width. The cursor is at column INDENT,
 * where further lines begin too. */
void console_wrap(FILE *stream, Style style, unsigned indent, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* One line of a summary: an indented label, then its value in an aligned column. */
void console_field(FILE *stream, const char *label, const char *format, ...) PRINTF_LIKE(3, 4);

/* The terminal's columns, or a width beyond any line where STREAM is no terminal. */
unsigned console_width(FILE *stream);

/* Any thread may call these. */
void console_note(const char *format, ...) PRINTF_LIKE(1, 2);
void console_warn(const char *format, ...) PRINTF_LIKE(1, 2);
void console_error(const Error *error);

/* Redraws one line on a terminal, at most ten times a second; in a log, prints a line every half
 * minute. Any other output clears it first. */
void console_progress(const char *format, ...) PRINTF_LIKE(1, 2);
void console_progress_clear(void);

/* Silences notes and progress, but not warnings and errors. */
void console_set_quiet(bool quiet);

/* For a process that another speaks for. Silences all but errors, standard output included. */
void console_mute(void);
