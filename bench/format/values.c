#include "format/values.h"

#include "base/array.h"
#include "format/container.h"
#include "format/protobuf.h"

#include <strings.h>

/* What a scan has met. The image is the longest string of bytes. The label is the integer after
 * the word "label", or else the only one. */
typedef struct {
    const FormatSettings *settings;
    Bytes image;
    bool image_named;
    Bytes word; /* what came last, if that was a string */
    size_t integers;
    int64_t integer;
    bool label_named;
    int64_t label;
} Findings;

static bool word_is(Bytes word, const char *text)
{
    return word.size > 0 && word.size == strlen(text) &&
           strncasecmp((const char *)word.data, text, word.size) == 0;
}

static void bytes_meet(Findings *findings, Bytes bytes)
{
    bool named = word_is(findings->word, findings->settings->image_key);
    if (named || (!findings->image_named && bytes.size > findings->image.size))
        findings->image = bytes;
    findings->image_named |= named;
    findings->word = bytes;
}

static void integer_meet(Findings *findings, int64_t integer)
{
    const char *key = findings->settings->label_key;
    if (word_is(findings->word, key[0] ? key : "label")) {
        findings->label_named = true;
        findings->label = integer;
    }
    findings->integers++;
    findings->integer = integer;
    findings->word = (Bytes){0};
}

/* At most 8 bytes. */
static uint64_t number_load(Bytes bytes, bool big_endian, bool is_signed)
{
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.size; i++)
        number = number << 8 | bytes.data[big_endian ? i : bytes.size - 1 - i];
    uint64_t sign = is_signed && bytes.size > 0 ? UINT64_C(1) << (8 * bytes.size - 1) : 0;
    return (number ^ sign) - sign;
}

/* Takes a length of WIDTH bytes, and then that many. */
static bool counted_take(Bytes *input, unsigned width, bool big_endian, Bytes *taken)
{
    return wire_take(input, width, taken) &&
           wire_take(input, number_load(*taken, big_endian, false), taken);
}

/* Caffe's Datum. Its pixels may be raw. */
static bool datum_scan(Bytes input, Findings *findings)
{
    enum { DATA = 4, LABEL = 5, LAST = 7 };
    for (WireField field; input.size > 0;) {
        if (!wire_field(&input, &field) || field.tag >> WIRE_TYPE_BITS > LAST)
            return false;
        uint64_t label;
        if (field.tag == WIRE_TAG(DATA, WIRE_BYTES))
            findings->image = field.value;
        if (field.tag == WIRE_TAG(LABEL, WIRE_VARINT) && wire_varint(&field.value, &label)) {
            findings->label_named = true;
            findings->label = (int64_t)label;
        }
    }
    return true;
}

/* One item, without what it contains: *INSIDE is how many items that is. */
static bool msgpack_item(Bytes *input, Findings *findings, uint64_t *inside)
{
    Bytes part;
    if (!wire_take(input, 1, &part))
        return false;
    unsigned code = part.data[0];
    *inside = 0;
    if (code < 0x80 || code >= 0xE0) {
        integer_meet(findings, (int64_t)number_load(part, true, true));
    } else if (code < 0xA0) { /* a short map or array */
        *inside = (uint64_t)(code & 15) * (code < 0x90 ? 2 : 1);
    } else if (code < 0xC0) { /* a short string */
        return wire_take(input, code & 31, &findings->word);
    } else if ((code >= 0xC4 && code <= 0xC6) || (code >= 0xD9 && code <= 0xDB)) {
        /* Bytes, or a string, as which old versions wrote bytes. */
        if (!counted_take(input, 1U << (code - (code <= 0xC6 ? 0xC4 : 0xD9)), true, &part))
            return false;
        bytes_meet(findings, part);
    } else if (code >= 0xC7 && code <= 0xC9) { /* an extension */
        return counted_take(input, 1U << (code - 0xC7), true, &part) && wire_take(input, 1, &part);
    } else if (code == 0xCA || code == 0xCB) { /* a float */
        return wire_take(input, 4U << (code - 0xCA), &part);
    } else if (code >= 0xCC && code <= 0xD3) {
        if (!wire_take(input, 1U << (code & 3), &part))
            return false;
        integer_meet(findings, (int64_t)number_load(part, true, code >= 0xD0));
    } else if (code >= 0xD4 && code <= 0xD8) { /* an extension of fixed size */
        return wire_take(input, 1 + (1U << (code - 0xD4)), &part);
    } else if (code >= 0xDC) { /* a long array or map */
        if (!wire_take(input, code & 1 ? 4 : 2, &part))
            return false;
        *inside = number_load(part, true, false) * (code >= 0xDE ? 2 : 1);
    }
    return code != 0xC1;
}

static bool msgpack_scan(Bytes input, Findings *findings)
{
    for (uint64_t left = 1, inside; left > 0; left += inside - 1)
        if (left > input.size || !msgpack_item(&input, findings, &inside))
            return false;
    return input.size == 0;
}

typedef enum {
    OPCODE_UNKNOWN,
    OPCODE_OTHER,    /* with an argument of `width` bytes */
    OPCODE_UNSIGNED, /* likewise */
    OPCODE_SIGNED,
    OPCODE_LONG, /* these three have a length of `width` bytes, and then that many */
    OPCODE_BYTES,
    OPCODE_TEXT,
    OPCODE_NAME,       /* of a class or a function, on the stack */
    OPCODE_NAME_LINES, /* or in two lines of text */
    OPCODE_CALL,
    OPCODE_STOP,
} OpcodeKind;

/* The binary protocols, 2 to 5. */
static const struct {
    uint8_t kind;
    uint8_t width;
} opcodes[UINT8_MAX + 1] = {
    ['('] = {OPCODE_OTHER, 0},    [')'] = {OPCODE_OTHER, 0},      [']'] = {OPCODE_OTHER, 0},
    ['}'] = {OPCODE_OTHER, 0},    ['0'] = {OPCODE_OTHER, 0},      ['1'] = {OPCODE_OTHER, 0},
    ['2'] = {OPCODE_OTHER, 0},    ['N'] = {OPCODE_OTHER, 0},      ['a'] = {OPCODE_OTHER, 0},
    ['e'] = {OPCODE_OTHER, 0},    ['s'] = {OPCODE_OTHER, 0},      ['u'] = {OPCODE_OTHER, 0},
    ['t'] = {OPCODE_OTHER, 0},    ['l'] = {OPCODE_OTHER, 0},      ['d'] = {OPCODE_OTHER, 0},
    [0x85] = {OPCODE_OTHER, 0},   [0x86] = {OPCODE_OTHER, 0},     [0x87] = {OPCODE_OTHER, 0},
    [0x88] = {OPCODE_OTHER, 0},   [0x89] = {OPCODE_OTHER, 0},     [0x8F] = {OPCODE_OTHER, 0},
    [0x90] = {OPCODE_OTHER, 0},   [0x91] = {OPCODE_OTHER, 0},     [0x94] = {OPCODE_OTHER, 0},
    [0x98] = {OPCODE_OTHER, 0},   [0x80] = {OPCODE_OTHER, 1},     ['q'] = {OPCODE_OTHER, 1},
    ['h'] = {OPCODE_OTHER, 1},    ['r'] = {OPCODE_OTHER, 4},      ['j'] = {OPCODE_OTHER, 4},
    ['G'] = {OPCODE_OTHER, 8},    [0x95] = {OPCODE_OTHER, 8},     ['K'] = {OPCODE_UNSIGNED, 1},
    ['M'] = {OPCODE_UNSIGNED, 2}, ['J'] = {OPCODE_SIGNED, 4},     [0x8A] = {OPCODE_LONG, 1},
    [0x8B] = {OPCODE_LONG, 4},    ['C'] = {OPCODE_BYTES, 1},      ['U'] = {OPCODE_BYTES, 1},
    ['B'] = {OPCODE_BYTES, 4},    ['T'] = {OPCODE_BYTES, 4},      [0x8E] = {OPCODE_BYTES, 8},
    [0x96] = {OPCODE_BYTES, 8},   [0x8C] = {OPCODE_TEXT, 1},      ['X'] = {OPCODE_TEXT, 4},
    [0x8D] = {OPCODE_TEXT, 8},    ['c'] = {OPCODE_NAME_LINES, 0}, [0x93] = {OPCODE_NAME, 0},
    ['R'] = {OPCODE_CALL, 0},     ['b'] = {OPCODE_CALL, 0},       [0x81] = {OPCODE_CALL, 0},
    [0x92] = {OPCODE_CALL, 0},    ['.'] = {OPCODE_STOP, 0},
};

/* The integers among a call's arguments are shapes and versions, not labels. NumPy's own integers
 * are a few bytes among those arguments. */
typedef struct {
    Findings *findings;
    bool in_object;
    size_t integers; /* those outside any call */
    int64_t integer;
    Bytes raw;
    bool raw_is_integer; /* by the last NumPy type named */
} PickleScan;

static bool line_skip(Bytes *input)
{
    const uint8_t *end = memchr(input->data, '\n', input->size);
    Bytes line;
    return end && wire_take(input, (size_t)(end - input->data) + 1, &line);
}

static void pickle_object_meet(PickleScan *scan, OpcodeKind kind)
{
    Findings *findings = scan->findings;
    if (kind == OPCODE_CALL) {
        findings->integers = scan->integers;
        findings->integer = scan->integer;
        if (scan->raw.size > 0 && scan->raw_is_integer) {
            integer_meet(findings, (int64_t)number_load(scan->raw, false, true));
            scan->raw = (Bytes){0};
            scan->in_object = false;
        }
    }
    if (!scan->in_object) {
        scan->integers = findings->integers;
        scan->integer = findings->integer;
    }
    scan->in_object = true;
}

static void pickle_argument_meet(PickleScan *scan, OpcodeKind kind, Bytes argument)
{
    if (kind == OPCODE_BYTES) {
        if (scan->in_object && (argument.size == 2 || argument.size == 4 || argument.size == 8))
            scan->raw = argument;
        bytes_meet(scan->findings, argument);
    } else if (kind == OPCODE_TEXT) {
        if (argument.size == 2 && argument.data[1] >= '1' && argument.data[1] <= '8')
            scan->raw_is_integer = argument.data[0] != 'f' && argument.data[1] != '1';
        scan->findings->word = argument;
    } else if (kind != OPCODE_OTHER && argument.size <= 8) {
        integer_meet(scan->findings,
                     (int64_t)number_load(argument, false, kind != OPCODE_UNSIGNED));
    }
}

static bool pickle_scan(Bytes input, Findings *findings)
{
    PickleScan scan = {.findings = findings};
    for (Bytes code, argument; wire_take(&input, 1, &code);) {
        OpcodeKind kind = opcodes[code.data[0]].kind;
        unsigned width = opcodes[code.data[0]].width;
        if (kind == OPCODE_UNKNOWN || kind == OPCODE_STOP)
            return kind == OPCODE_STOP && input.size == 0;
        for (int line = 0; kind == OPCODE_NAME_LINES && line < 2; line++)
            if (!line_skip(&input))
                return false;
        if (kind >= OPCODE_NAME)
            pickle_object_meet(&scan, kind);
        else if (kind >= OPCODE_LONG ? counted_take(&input, width, false, &argument)
                                     : wire_take(&input, width, &argument))
            pickle_argument_meet(&scan, kind, argument);
        else
            return false;
    }
    return false;
}

static const struct {
    const char *title;
    const char *one;
    bool (*scan)(Bytes input, Findings *findings);
} codings[] = {
    [VALUE_BARE] = {"bare images", NULL, NULL},
    [VALUE_PICKLE] = {"pickles, which are scanned and never run", "pickle", pickle_scan},
    [VALUE_MSGPACK] = {"msgpack", "msgpack", msgpack_scan},
    [VALUE_DATUM] = {"Caffe's Datum", "Datum", datum_scan},
};

ValueCoding value_coding_find(const uint8_t *value, size_t size)
{
    static const FormatSettings settings;
    if (size > 2 && value[0] == 0x80 && value[1] >= 2 && value[1] <= 5 && value[size - 1] == '.')
        return VALUE_PICKLE;
    for (ValueCoding coding = VALUE_MSGPACK; coding <= VALUE_DATUM; coding++) {
        Findings findings = {.settings = &settings};
        if (codings[coding].scan((Bytes){value, size}, &findings) && findings.image.size > 0)
            return coding;
    }
    return VALUE_BARE;
}

const char *value_coding_title(ValueCoding coding)
{
    return codings[coding].title;
}

bool value_parse(const FormatSettings *settings, const uint8_t *value, size_t size, Sample *sample,
                 Error *error)
{
    ValueCoding coding = settings->value_coding;
    if (!codings[coding].scan)
        return bare_parse(settings, value, size, sample, error);
    Findings findings = {.settings = settings};
    if (!codings[coding].scan((Bytes){value, size}, &findings))
        return error_set(error, ERROR_DATA, "the value is no sound %s, as the first one is",
                         codings[coding].one);
    if (coding == VALUE_PICKLE && value[0] == 0x80 && value[1] == 2 &&
        memmem(value, MIN(size, 256), "c_codecs\nencode\n", 16))
        return error_set(error, ERROR_DATA,
                         "the pickle is of protocol 2, which stores bytes as text; write it with "
                         "protocol 3 or later, or use --until read");
    if (findings.label_named || (findings.integers == 1 && !settings->label_key[0]))
        sample->label = findings.label_named ? findings.label : findings.integer;
    if (settings->image_key[0] && !findings.image_named)
        findings.image.size = 0;
    return bare_parse(settings, findings.image.data, findings.image.size, sample, error);
}
