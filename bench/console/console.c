#include "console/console.h"

#include "base/array.h"
#include "base/clock.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { FIELD_COLUMN = 18, WRAP_LEAST = 40, WRAP_MOST = 110 };

#define REDRAW_NS (100 * NS_PER_MS)
#define LOG_PROGRESS_NS (30 * NS_PER_SECOND)

/* There is one terminal. The lock of stderr guards these two. */
static _Atomic bool progress_shown;
static _Atomic uint64_t progress_due_ns;
static atomic_bool is_quiet;
static atomic_bool is_muted;

#define PRINTABLE_FORMAT(text, format)                                                             \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        printable_format(text, format, arguments);                                                 \
        va_end(arguments);                                                                         \
    } while (0)

PRINTF_LIKE(2, 0) static void printable_format(Text *text, const char *format, va_list arguments)
{
    char *raw;
    if (vasprintf(&raw, format, arguments) < 0)
        return;
    text_append_printable(text, raw);
    free(raw);
}

static bool is_terminal(FILE *stream)
{
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

unsigned console_width(FILE *stream)
{
    struct winsize size;
    if (!isatty(fileno(stream)))
        return INT_MAX;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

static void styled_write(FILE *stream, Style style, const char *string, size_t length)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1",  [STYLE_DIM] = "2",    [STYLE_GOOD] = "32",
        [STYLE_WARN] = "33", [STYLE_BAD] = "1;31",
    };
    const char *no_color = getenv("NO_COLOR");
    console_progress_clear();
    if (style != STYLE_PLAIN && !(no_color && *no_color) && is_terminal(stream))
        fprintf(stream, "\033[%sm%.*s\033[0m", codes[style], (int)length, string);
    else
        fwrite(string, 1, length, stream);
}

/* The bytes that the first COLUMNS characters take. */
static size_t columns_span(const char *string, size_t columns)
{
    size_t length = 0;
    while (string[length] && ((string[length] & 0xC0) == 0x80 || columns-- > 0))
        length++;
    return length;
}

static void wrapped_write(FILE *stream, Style style, unsigned indent, const char *string)
{
    size_t width = console_width(stream);
    if (width != INT_MAX)
        width = MAX(MIN(width, WRAP_MOST), indent + WRAP_LEAST) - indent - 1;
    for (;;) {
        size_t length = columns_span(string, width);
        if (string[length]) {
            const char *space = memrchr(string, ' ', length + 1);
            length = space && space > string ? (size_t)(space - string)
                                             : length + strcspn(string + length, " ");
        }
        styled_write(stream, style, string, length);
        fputc('\n', stream);
        string += length + strspn(string + length, " ");
        if (!*string)
            return;
        fprintf(stream, "%*s", (int)indent, "");
    }
}

void console_print(FILE *stream, Style style, const char *format, ...)
{
    if (is_muted)
        return;
    Text text = {0};
    PRINTABLE_FORMAT(&text, format);
    styled_write(stream, style, text_string(&text), text.length);
    text_free(&text);
}

void console_line(FILE *stream, Style style, const char *format, ...)
{
    if (is_muted)
        return;
    Text text = {0};
    PRINTABLE_FORMAT(&text, format);
    styled_write(stream, style, text_string(&text), text.length);
    fputc('\n', stream);
    text_free(&text);
}

void console_blank(FILE *stream)
{
    if (is_muted)
        return;
    styled_write(stream, STYLE_PLAIN, "\n", 1);
}

void console_wrap(FILE *stream, Style style, unsigned indent, const char *format, ...)
{
    if (is_muted)
        return;
    Text text = {0};
    PRINTABLE_FORMAT(&text, format);
    wrapped_write(stream, style, indent, text_string(&text));
    text_free(&text);
}

/* printf would pad by bytes, and before escaping. */
static void label_write(FILE *stream, const char *label)
{
    Text text = {0};
    text_append(&text, "  ");
    text_append_printable(&text, label);
    size_t unpadded = text.length;
    text_format(&text, "%*s", FIELD_COLUMN, "");
    size_t length = MAX(columns_span(text_string(&text), FIELD_COLUMN), unpadded + 1);
    styled_write(stream, STYLE_DIM, text_string(&text), MIN(length, text.length));
    text_free(&text);
}

void console_field(FILE *stream, const char *label, const char *format, ...)
{
    if (is_muted)
        return;
    Text text = {0};
    PRINTABLE_FORMAT(&text, format);
    label_write(stream, label);
    wrapped_write(stream, STYLE_PLAIN, FIELD_COLUMN, text_string(&text));
    text_free(&text);
}

/* Frees TEXT. */
static void diagnostic_write(Style style, const char *prefix, Text *text)
{
    fflush(stdout);
    flockfile(stderr);
    styled_write(stderr, style, prefix, strlen(prefix));
    wrapped_write(stderr, STYLE_PLAIN, (unsigned)strlen(prefix), text_string(text));
    funlockfile(stderr);
    text_free(text);
}

void console_note(const char *format, ...)
{
    if (is_quiet || is_muted)
        return;
    Text text = {0};
    PRINTABLE_FORMAT(&text, format);
    diagnostic_write(STYLE_PLAIN, "", &text);
}

void console_warn(const char *format, ...)
{
    if (is_muted)
        return;
    Text text = {0};
    PRINTABLE_FORMAT(&text, format);
    diagnostic_write(STYLE_WARN, "warning: ", &text);
}

void console_error(const Error *error)
{
    Text text = {0};
    text_append_printable(&text, error->message);
    diagnostic_write(STYLE_BAD, "feedbench: ", &text);
}

static void progress_write(const char *line, uint64_t now_ns)
{
    if (is_terminal(stderr)) {
        fprintf(stderr, "\r%.*s\033[K", (int)columns_span(line, console_width(stderr) - 1), line);
        progress_shown = true;
        progress_due_ns = now_ns + REDRAW_NS;
        return;
    }
    if (progress_due_ns != 0)
        fprintf(stderr, "%s\n", line);
    progress_due_ns = now_ns + LOG_PROGRESS_NS;
}

void console_progress(const char *format, ...)
{
    uint64_t now_ns = clock_now_ns();
    flockfile(stderr);
    if (!is_quiet && !is_muted && now_ns >= progress_due_ns) {
        Text text = {0};
        PRINTABLE_FORMAT(&text, format);
        progress_write(text_string(&text), now_ns);
        text_free(&text);
    }
    funlockfile(stderr);
}

void console_progress_clear(void)
{
    flockfile(stderr);
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
    funlockfile(stderr);
}

void console_set_quiet(bool quiet)
{
    is_quiet = quiet;
}

void console_mute(void)
{
    is_muted = true;
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere < 0)
        return;
    dup2(nowhere, STDOUT_FILENO);
    close(nowhere);
}
