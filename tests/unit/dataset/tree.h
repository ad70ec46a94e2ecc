/* Lays out files under a scratch folder, which becomes the working folder, and finds them. */
#pragma once

#include "format/samples.h"

#include "dataset/dataset.h"

#include <stdio.h>
#include <unistd.h>

#define PLAIN "tfrecord/plain-00000-of-00001"
#define GZIP "tfrecord/gzip-00000-of-00001"
#define TAR "webdataset/webdataset.tar"
#define PLAIN_BYTES 47402

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    const char *name;
    Dataset *dataset;
    Json *description;
    Text notes;
    Error error;
    DatasetQuery query;
    char project[PATH_MAX];
} Tree;

/* One for each test program, so that a test reads as a list of files and what is found of them. */
static Tree tree;

static inline void tree_forget(void)
{
    dataset_free(tree.dataset);
    json_free(tree.description);
    text_free(&tree.notes);
    tree.notes = (Text){0};
    tree.error = (Error){0};
}

/* Each test begins with this, and its own name. */
static inline void tree_begin(const char *name)
{
    if (!tree.project[0])
        assert_non_null(getcwd(tree.project, sizeof tree.project));
    const char *folder = scratch_path(name);
    assert_true(folder_create(folder, &(Error){0}));
    assert_int_equal(chdir(folder), 0);
    tree.name = name;
    tree.query = (DatasetQuery){.split = "", .format = &default_settings};
}

static inline void bytes_put(const char *name, const void *data, size_t size)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", tree.name, name);
    scratch_write(path, data, size);
}

static inline void texts_put(const char *text, const char *const *names)
{
    for (; *names; names++)
        bytes_put(*names, text, strlen(text));
}

static inline void images_put(const char *const *names)
{
    texts_put("\xFF\xD8\xFF\xE0 picture", names);
}

static inline Text tree_sample(const char *sample)
{
    char *path = string_format("%s/tests/data/%s", tree.project, sample);
    Text bytes = {0};
    assert_true(file_read(path, MIB, &bytes, &(Error){0}));
    free(path);
    return bytes;
}

static inline void samples_put(const char *sample, const char *const *names)
{
    Text bytes = tree_sample(sample);
    for (; *names; names++)
        bytes_put(*names, bytes.data, bytes.length);
    text_free(&bytes);
}

/* The number of shards, or 0 with tree.error set. */
static inline uint32_t tree_find(const char *const *paths)
{
    tree_forget();
    size_t count = 0;
    while (paths[count])
        count++;
    tree.dataset = dataset_find(paths, count, &tree.query, &tree.error);
    tree.description = tree.dataset ? dataset_describe(tree.dataset) : NULL;
    JSON_FOR_EACH (note, json_get(tree.description, "notes"))
        text_format(&tree.notes, "%s\n", json_string(note, "", ""));
    return tree.dataset ? tree.dataset->shard_count : 0;
}

#define FIND(...) tree_find(NAMES(__VA_ARGS__))
#define assert_noted(part) assert_contains(text_string(&tree.notes), part)
#define assert_refused(found, part)                                                                \
    (assert_int_equal(found, 0), assert_int_equal(tree.error.kind, ERROR_DATA),                    \
     assert_contains(tree.error.message, part))

static inline void assert_shard(uint32_t shard, const char *expected)
{
    char path[PATH_MAX];
    dataset_shard_path(tree.dataset, shard, path);
    assert_string_equal(path, expected);
}
