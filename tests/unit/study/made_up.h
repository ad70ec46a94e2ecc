/* Made-up measurements with known answers. */
#pragma once

#include "unit.h"

#include "base/random.h"
#include "json/json.h"

static inline Json *document_parse(const char *text)
{
    Error error = {0};
    Json *json = json_parse(text, strlen(text), ERROR_DATA, &error);
    assert_string_equal(error.message, "");
    return json;
}

/* VALUE with normal noise, whose deviation is SHARE of it. */
static inline double noise_add(Random *random, double value, double share)
{
    return value * (1 + share * random_normal(random));
}
