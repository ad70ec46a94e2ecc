/* Streaming decompression, in bounded memory. */
#pragma once

#include "format/format.h"

/* Deflate reaches 1,032 to 1 on one repeated byte; images give 1 and sparse tensors some tens. */
enum { INFLATE_EXPANSION_LIMIT = 500 };

typedef struct Inflater Inflater;

Inflater *inflater_create(Error *error);
void inflater_destroy(Inflater *inflater);

/* For the streams that follow, in place of INFLATE_EXPANSION_LIMIT. It is --max-expansion, and 0
 * changes nothing. */
void inflater_limit(Inflater *inflater, uint64_t expansion);

/* Begins a stream. One member may follow another, as in concatenated gzip files. */
void inflater_begin(Inflater *inflater, Compression compression);

/* Fills OUT from IN as far as either goes; IN_SIZE may be 0 while output is still pending. Fails
 * on damage, and on expansion past the limit. What *PRODUCED counts is sound even then. */
bool inflater_run(Inflater *inflater, const uint8_t *in, size_t in_size, size_t *consumed,
                  uint8_t *out, size_t out_size, size_t *produced, Error *error);

/* At the end of the input: fails if the stream was cut short. */
bool inflater_finish(const Inflater *inflater, Error *error);

/* By the magic number alone, which other data can have by chance. */
Compression compression_detect(const uint8_t *head, size_t size);
