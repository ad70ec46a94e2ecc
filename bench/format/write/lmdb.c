/* An LMDB file of Caffe's Datums under numbered keys. liblmdb can only write to a file of its own,
 * in place. With every size known, the same tree goes out front to back like any other shard: two
 * meta pages, then each leaf after the overflow pages of its large values, then the branches. */
#include "base/array.h"
#include "format/protobuf.h"
#include "format/write/writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE_BYTES = 4096,
    PAGE_HEADER_BYTES = 16,
    NODE_HEADER_BYTES = 8,
    NODE_MOST_BYTES = 2038, /* a larger node's value goes to overflow pages */
    POINTER_BYTES = 2,
    META_PAGES = 2,
    DATUM_HEAD_BYTES = 2 * VARINT_BYTES + 4,
    KEY_BYTES = 24,
};

enum { FLAG_BRANCH = 1, FLAG_LEAF = 2, FLAG_OVERFLOW = 4, FLAG_META = 8, NODE_OVERFLOWS = 1 };

typedef struct {
    uint64_t first_record;
    uint64_t page;
} ChildPage;

typedef struct {
    const ShardContent *content;
    const Sink *sink; /* NULL in the first pass, which only counts pages */
    size_t key_bytes;
    uint64_t next_page;
    uint64_t branch_pages;
    uint64_t leaf_pages;
    uint64_t overflow_pages;
    unsigned depth;
    ChildPage *children; /* the pages of the level in hand */
    size_t child_count;
    size_t child_capacity;
    size_t lower; /* the free part of the page in hand */
    size_t upper;
    uint8_t page[PAGE_BYTES];
} Tree;

/* All of the Datum but its content, which ends it. Returns the size. */
static size_t datum_head(const RecordFacts *facts, uint8_t head[DATUM_HEAD_BYTES])
{
    enum { DATA = 4, LABEL = 5, ENCODED = 7 };
    uint8_t *out = head;
    if (facts->label >= 0)
        out = varint_put(varint_put(out, WIRE_TAG(LABEL, WIRE_VARINT)), (uint64_t)facts->label);
    out = varint_put(varint_put(out, WIRE_TAG(ENCODED, WIRE_VARINT)), 1);
    out = varint_put(varint_put(out, WIRE_TAG(DATA, WIRE_BYTES)), facts->content_bytes);
    return (size_t)(out - head);
}

static uint64_t overflow_pages(uint64_t value_bytes)
{
    return divide_up(PAGE_HEADER_BYTES + value_bytes, PAGE_BYTES);
}

/* BOUNDS are the free part's, or the length of a run of overflow pages. */
static void header_put(uint8_t *out, uint64_t page, unsigned flags, uint64_t bounds)
{
    out = little_endian_put(out, page, 8);
    out = little_endian_put(out, (uint64_t)flags << 16, 4);
    little_endian_put(out, bounds, 4);
}

static void page_begin(Tree *tree)
{
    memset(tree->page, 0, PAGE_BYTES);
    tree->lower = PAGE_HEADER_BYTES;
    tree->upper = PAGE_BYTES;
}

static bool page_end(Tree *tree, unsigned flags, Error *error)
{
    header_put(tree->page, tree->next_page++, flags, tree->lower | tree->upper << 16);
    bool done = !tree->sink || sink_write(*tree->sink, tree->page, PAGE_BYTES, error);
    page_begin(tree);
    return done;
}

static size_t node_bytes(const Tree *tree, size_t data_bytes)
{
    return round_up(NODE_HEADER_BYTES + tree->key_bytes + data_bytes, 2);
}

/* WORD is a value's size and flags, or a child's page. Returns where the data goes. */
static uint8_t *node_add(Tree *tree, uint64_t record, uint64_t word, size_t data_bytes)
{
    char key[KEY_BYTES];
    snprintf(key, sizeof key, "%0*" PRIu64, (int)MIN(tree->key_bytes, 20), record);
    tree->upper -= node_bytes(tree, data_bytes);
    little_endian_put(tree->page + tree->lower, tree->upper, POINTER_BYTES);
    tree->lower += POINTER_BYTES;
    uint8_t *out = little_endian_put(tree->page + tree->upper, word, 6);
    return mempcpy(little_endian_put(out, tree->key_bytes, 2), key, tree->key_bytes);
}

static bool leaf_end(Tree *tree, uint64_t first_record, Error *error)
{
    if (!array_reserve(&tree->children, &tree->child_capacity, tree->child_count + 1,
                       sizeof(ChildPage)))
        return error_no_memory(error);
    tree->children[tree->child_count++] = (ChildPage){first_record, tree->next_page};
    tree->leaf_pages++;
    return page_end(tree, FLAG_LEAF, error);
}

static bool node_take(void *context, const uint8_t *data, size_t size, Error *error)
{
    (void)error;
    uint8_t **out = context;
    *out = mempcpy(*out, data, size);
    return true;
}

static bool value_write(const Tree *tree, uint64_t record, Bytes head, Sink sink, Error *error)
{
    return sink_write(sink, head.data, head.size, error) &&
           tree->content->emit(tree->content->context, record, sink, error);
}

static bool overflow_write(Tree *tree, uint64_t record, Bytes head, uint64_t bytes, Error *error)
{
    uint64_t pages = overflow_pages(bytes);
    uint8_t header[PAGE_HEADER_BYTES];
    header_put(header, tree->next_page, FLAG_OVERFLOW, pages);
    tree->next_page += pages;
    tree->overflow_pages += pages;
    return !tree->sink ||
           (sink_write(*tree->sink, header, sizeof header, error) &&
            value_write(tree, record, head, *tree->sink, error) &&
            sink_write_zeros(*tree->sink, pages * PAGE_BYTES - sizeof header - bytes, error));
}

static bool leaves_write(Tree *tree, Error *error)
{
    uint64_t first = 0;
    for (uint64_t record = 0; record < tree->content->count; record++) {
        RecordFacts facts;
        uint8_t datum[DATUM_HEAD_BYTES];
        tree->content->describe(tree->content->context, record, &facts);
        Bytes head = {datum, datum_head(&facts, datum)};
        uint64_t bytes = head.size + facts.content_bytes;
        if (bytes > UINT32_MAX)
            return error_set(error, ERROR_DATA, "a value of LMDB must be under 4 GiB");
        bool large = node_bytes(tree, bytes) > NODE_MOST_BYTES;
        size_t data_bytes = large ? sizeof tree->next_page : bytes;
        if (tree->upper - tree->lower < POINTER_BYTES + node_bytes(tree, data_bytes)) {
            if (!leaf_end(tree, first, error))
                return false;
            first = record;
        }
        uint64_t flags = large ? NODE_OVERFLOWS : 0;
        uint8_t *data = node_add(tree, record, bytes | flags << 32, data_bytes);
        if (large)
            little_endian_put(data, tree->next_page, data_bytes);
        if (large ? !overflow_write(tree, record, head, bytes, error)
                  : tree->sink && !value_write(tree, record, head, (Sink){node_take, &data}, error))
            return false;
    }
    return leaf_end(tree, first, error);
}

/* Children are dealt evenly, since a branch must have two. */
static bool branches_write(Tree *tree, Error *error)
{
    size_t most = (PAGE_BYTES - PAGE_HEADER_BYTES) / (POINTER_BYTES + node_bytes(tree, 0));
    for (tree->depth = 1; tree->child_count > 1; tree->depth++) {
        size_t count = divide_up(tree->child_count, most);
        for (size_t branch = 0, child = 0; branch < count; branch++) {
            ChildPage made = {tree->children[child].first_record, tree->next_page};
            for (; child < share_start(tree->child_count, branch + 1, count); child++)
                node_add(tree, tree->children[child].first_record, tree->children[child].page, 0);
            tree->children[branch] = made;
            if (!page_end(tree, FLAG_BRANCH, error))
                return false;
        }
        tree->child_count = count;
        tree->branch_pages += count;
    }
    return true;
}

static bool metas_write(const Tree *tree, Sink sink, Error *error)
{
    enum { INTEGER_KEYS = 8, VERSION = 1 };
    for (uint64_t number = 0; number < META_PAGES; number++) {
        const uint64_t words[] = {UINT64_C(0xBEEFC0DE) | (uint64_t)VERSION << 32,
                                  0,                            /* a fixed address */
                                  tree->next_page * PAGE_BYTES, /* the map's size */
                                  /* The tree of free pages, which is empty. */
                                  PAGE_BYTES | (uint64_t)INTEGER_KEYS << 32, 0, 0, 0, 0, UINT64_MAX,
                                  /* The main tree, whose root is the last page. */
                                  (uint64_t)tree->depth << 48, tree->branch_pages, tree->leaf_pages,
                                  tree->overflow_pages, tree->content->count, tree->next_page - 1,
                                  /* The last page, and the transaction. */
                                  tree->next_page - 1, number};
        uint8_t page[PAGE_BYTES] = {0};
        header_put(page, number, FLAG_META, 0);
        for (size_t i = 0; i < COUNT_OF(words); i++)
            little_endian_put(page + PAGE_HEADER_BYTES + 8 * i, words[i], 8);
        if (!sink_write(sink, page, sizeof page, error))
            return false;
    }
    return true;
}

static bool tree_write(Tree *tree, const ShardContent *content, const Sink *sink, Error *error)
{
    size_t digits = (size_t)snprintf(NULL, 0, "%" PRIu64, content->count - 1);
    *tree = (Tree){content, sink, .key_bytes = MAX(digits, 8), .next_page = META_PAGES};
    page_begin(tree);
    bool done = leaves_write(tree, error) && branches_write(tree, error);
    free(tree->children);
    return done;
}

static bool lmdb_write(const ShardContent *content, Sink sink, Error *error)
{
    Tree tree;
    return tree_write(&tree, content, NULL, error) && metas_write(&tree, sink, error) &&
           tree_write(&tree, content, &sink, error);
}

static uint64_t lmdb_added_bytes(const RecordFacts *facts)
{
    enum { NODE_BYTES = POINTER_BYTES + NODE_HEADER_BYTES + 8 };
    uint8_t datum[DATUM_HEAD_BYTES];
    uint64_t bytes = datum_head(facts, datum) + facts->content_bytes;
    uint64_t stored = NODE_BYTES + bytes - POINTER_BYTES > NODE_MOST_BYTES
                          ? NODE_BYTES + 8 + overflow_pages(bytes) * PAGE_BYTES
                          : PAGE_BYTES / ((PAGE_BYTES - PAGE_HEADER_BYTES) / (NODE_BYTES + bytes));
    return stored - facts->content_bytes;
}

static void lmdb_name(uint64_t shard, uint64_t shards, Compression compression,
                      char name[SHARD_NAME_BYTES])
{
    (void)shard, (void)shards, (void)compression;
    snprintf(name, SHARD_NAME_BYTES, "data.mdb");
}

const FormatWriter lmdb_writer = {
    .write = lmdb_write,
    .name = lmdb_name,
    .added_bytes = lmdb_added_bytes,
    .file_bytes = (uint64_t)META_PAGES * PAGE_BYTES,
    .one_file = true,
};
