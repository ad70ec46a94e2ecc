#include "trace/strace.h"

#include "trace/scan.h"

#include <math.h>
#include <stdlib.h>

static const char *name_end(const char *at)
{
    while ((*at >= 'a' && *at <= 'z') || *at == '_' || is_digit(*at))
        at++;
    return at;
}

static void time_scan(const char **at, StraceLine *line)
{
    const char *next = *at;
    int64_t minutes;
    double seconds;
    if (!scan_decimal(&next, &line->time))
        return;
    if (scan_word(&next, ":") && scan_integer(&next, &minutes) && scan_word(&next, ":") &&
        scan_decimal(&next, &seconds)) {
        line->time = line->time * 3600 + (double)minutes * 60 + seconds;
        line->clock = CLOCK_OF_DAY;
    } else if (line->time > 1e8) { /* -r prints small differences instead */
        line->clock = CLOCK_EXACT;
    }
    *at = next;
}

bool strace_line_parse(const char *text, size_t length, StraceLine *line)
{
    *line = (StraceLine){.clock = CLOCK_NONE};
    const char *at = text;
    const char *next = text;
    int64_t number;
    scan_word(&next, "[pid");
    if (scan_integer(&next, &number) && number > 0 && number < 1 << 23 &&
        (*next == ' ' || *next == ']' || *next == '<')) {
        line->thread = number;
        at = *next == '<' ? strchrnul(next, '>') : next; /* -Y adds the thread's name */
        at += strspn(at, ">]");
    }
    time_scan(&at, line);
    /* -r beside -t adds "(+ 0.000012)"; -n, -i and --secontext each add a column in brackets. */
    for (scan_blanks(&at); *at == '[' || starts_with(at, "(+"); scan_blanks(&at)) {
        at = strchrnul(at, *at == '[' ? ']' : ')');
        at += *at != '\0';
    }
    line->body = at;
    line->length = length - (size_t)(at - text);
    const char *end = name_end(at);
    return (end > at && *end == '(') || starts_with(at, "<... ") || starts_with(at, "+++ ") ||
           starts_with(at, "--- ");
}

static double duration_find(const char *text, size_t length)
{
    const char *at = length && text[length - 1] == '>' ? memrchr(text, '<', length) : NULL;
    double seconds;
    return at && scan_word(&at, "<") && scan_decimal(&at, &seconds) && *at == '>' && seconds >= 0
               ? seconds
               : NAN;
}

bool strace_call_parse(const char *text, size_t length, StraceCall *call)
{
    const char *open = name_end(text);
    if (*open != '(')
        return false;
    *call = (StraceCall){.name = text,
                         .name_length = (size_t)(open - text),
                         .arguments = open + 1,
                         .result = -1,
                         .seconds = duration_find(text, length)};
    /* From the end, since the arguments may quote anything. */
    for (const char *sign = text + length; (sign = memrchr(open, '=', (size_t)(sign - open)));) {
        const char *close = sign - 1;
        while (*close == ' ')
            close--;
        if (*close != ')' || close == sign - 1 || sign[1] != ' ')
            continue;
        call->arguments_end = close;
        call->after_result = sign + 1;
        scan_integer(&call->after_result, &call->result);
        return true;
    }
    return false;
}

static char escape_scan(const char **at)
{
    static const char letters[] = "tnvfr";
    char letter = *(*at)++;
    const char *control = strchr(letters, letter);
    if (control)
        return (char)('\t' + (control - letters));
    bool hexadecimal = letter == 'x';
    if (!hexadecimal && (letter < '0' || letter > '7'))
        return letter;
    *at -= !hexadecimal;
    char digits[4] = {0};
    memcpy(digits, *at, strnlen(*at, hexadecimal ? 2 : 3));
    char *end;
    unsigned long code = strtoul(digits, &end, hexadecimal ? 16 : 8);
    *at += end - digits;
    return (char)code;
}

void strace_unescape(const char *at, char closer, Text *text)
{
    const char stops[] = {'\\', closer, '\0'};
    for (;;) {
        size_t plain = strcspn(at, stops);
        text_append_bytes(text, at, plain);
        at += plain;
        if (*at++ != '\\' || !*at)
            return;
        char letter = escape_scan(&at);
        text_append_bytes(text, &letter, 1);
    }
}
