#include "dataset/words.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { WORD_BYTES_MOST = 32 };

static bool is_letter(char character)
{
    return isalpha((unsigned char)character) || (unsigned char)character >= 0x80;
}

/* As in trainA and JPEGImages. AT is not the first letter. */
static bool capital_begins_word(const char *at, const char *end)
{
    return isupper((unsigned char)at[0]) &&
           (islower((unsigned char)at[-1]) || (at + 1 < end && islower((unsigned char)at[1])));
}

bool word_next(Span *rest, Span *word)
{
    const char *at = rest->text;
    const char *end = at + rest->length;
    while (at < end && !is_letter(*at))
        at++;
    const char *start = at;
    while (at < end && is_letter(*at) && (at == start || !capital_begins_word(at, end)))
        at++;
    *word = (Span){start, (size_t)(at - start)};
    *rest = (Span){at, (size_t)(end - at)};
    return word->length > 0;
}

bool span_equals(Span span, Span other)
{
    return span.length == other.length && strncasecmp(span.text, other.text, span.length) == 0;
}

bool word_among(Span word, const char *words)
{
    char lower[WORD_BYTES_MOST + 2];
    if (word.length > WORD_BYTES_MOST || memchr(word.text, ' ', word.length))
        return false;
    for (size_t i = 0; i < word.length; i++)
        lower[i] = (char)tolower((unsigned char)word.text[i]);
    memcpy(lower + word.length, " ", sizeof " ");
    for (const char *at = words; (at = strstr(at, lower)); at++)
        if (at == words || at[-1] == ' ')
            return true;
    return false;
}

bool span_has_word(Span name, const char *words)
{
    for (Span word; word_next(&name, &word);)
        if (word_among(word, words))
            return true;
    return false;
}

static Split word_split(Span word)
{
    static const char *const words[] = {
        [SPLIT_TRAIN] = "train training trainset traindata ",
        [SPLIT_TRAINVAL] = "trainval ",
        [SPLIT_VALIDATION] = "val valid validation validate valset valdata eval evaluation dev ",
        [SPLIT_TEST] = "test testing testset testdata holdout ",
    };
    for (Split split = SPLIT_TRAIN; split <= SPLIT_TEST; split++)
        if (word_among(word, words[split]))
            return split;
    return SPLIT_NONE;
}

static bool custom_find(Span name, const char *custom, Span *word)
{
    size_t length = strlen(custom);
    for (size_t at = 0; at + length <= name.length; at++) {
        *word = (Span){name.text + at, length};
        if ((at == 0 || !is_letter(name.text[at - 1])) &&
            span_equals(*word, (Span){custom, length}) &&
            (at + length == name.length || !is_letter(name.text[at + length])))
            return true;
    }
    return false;
}

Split span_split(Span name, const char *custom, Span *word)
{
    if (custom && custom_find(name, custom, word))
        return SPLIT_CUSTOM;
    Split split = SPLIT_NONE;
    *word = (Span){name.text, 0};
    for (Span next; word_next(&name, &next);) {
        Split own = word_split(next);
        bool joined = split == SPLIT_TRAIN && own == SPLIT_VALIDATION &&
                      next.text <= word->text + word->length + 1;
        if (joined) /* train_val */
            word->length = (size_t)(next.text - word->text) + next.length;
        else if (own != SPLIT_NONE)
            *word = next;
        if (own != SPLIT_NONE)
            split = joined ? SPLIT_TRAINVAL : own;
    }
    return split;
}
