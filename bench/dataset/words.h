/* The words in the names of files and folders, and the splits that they tell. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* In the order of preference, where the wanted one is missing. */
typedef enum {
    SPLIT_NONE,
    SPLIT_TRAIN,
    SPLIT_TRAINVAL,
    SPLIT_VALIDATION,
    SPLIT_TEST,
    SPLIT_CUSTOM, /* the wanted one, where it goes by none of the usual words */
    SPLIT_OTHER,  /* by any other name, in the place where the training split has its own */
} Split;

#define SPLIT_BIT(split) (1U << (split))

/* In the names of folders and archives that hold a dataset's pictures, and what describes them. */
#define IMAGE_WORDS "image images img imgs rgb photo photos frames input inputs "
#define MASK_WORDS                                                                                 \
    "mask masks annotation annotations label labels gt groundtruth truth seg segmentation "        \
    "segmentations segmaps trimaps panoptic depth disparity semantic instance instances "

/* A part of a string. */
typedef struct {
    const char *text;
    size_t length;
} Span;

/* Takes the next word from REST: letters, as far as a capital that begins another. */
bool word_next(Span *rest, Span *word);

/* WORDS are in lower case, with a space after each. The word's own case does not matter. */
bool word_among(Span word, const char *words);
bool span_equals(Span span, Span other);

/* Whether any word of NAME is among WORDS. */
bool span_has_word(Span name, const char *words);

/* By the last WORD that names a split, as in imagenet2012-train.tfrecord and val2017. CUSTOM may be
 * NULL. */
Split span_split(Span name, const char *custom, Span *word);
