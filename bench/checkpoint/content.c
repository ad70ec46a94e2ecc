#include "checkpoint/content.h"

#include "base/array.h"
#include "base/random.h"

#include <assert.h>
#include <string.h>

enum { PAGE_WORDS = CONTENT_PAGE_BYTES / sizeof(uint64_t) };
enum { STREAM_PATTERN, STREAM_KEYS, STREAM_STAMPS };

/* A page is the file's one pattern under a key of its own, which is made at the speed of memory. */
typedef struct {
    uint64_t words[PAGE_WORDS];
} Page;

static void pattern_draw(FileContent content, Page *pattern)
{
    Random random = {random_derive(content.seed, STREAM_PATTERN)};
    for (size_t i = 0; i < PAGE_WORDS; i++)
        pattern->words[i] = random_next(&random);
}

static void page_make(FileContent content, const Page *restrict pattern, uint64_t offset,
                      Page *restrict page)
{
    uint64_t key =
        random_derive(random_derive(content.seed, STREAM_KEYS), offset % content.block_bytes);
    for (size_t i = 0; i < PAGE_WORDS; i++)
        page->words[i] = pattern->words[i] ^ key;
}

static uint64_t stamp_at(uint64_t stamps_seed, uint64_t offset)
{
    return random_next(&(Random){stamps_seed + offset});
}

void content_fill(FileContent content, void *block)
{
    assert(content.block_bytes > 0 && content.block_bytes % CONTENT_PAGE_BYTES == 0);
    Page pattern;
    pattern_draw(content, &pattern);
    Page *pages = block;
    for (size_t i = 0; i < content.block_bytes / CONTENT_PAGE_BYTES; i++)
        page_make(content, &pattern, i * CONTENT_PAGE_BYTES, &pages[i]);
}

void content_stamp(FileContent content, void *block, uint64_t offset)
{
    assert(offset % content.block_bytes == 0);
    uint64_t seed = random_derive(content.seed, STREAM_STAMPS);
    Page *pages = block;
    for (size_t i = 0; i < content.block_bytes / CONTENT_PAGE_BYTES; i++)
        pages[i].words[0] = stamp_at(seed, offset + i * CONTENT_PAGE_BYTES);
}

size_t content_check(FileContent content, const void *data, size_t size, uint64_t offset)
{
    assert(offset % CONTENT_PAGE_BYTES == 0);
    uint64_t seed = random_derive(content.seed, STREAM_STAMPS);
    Page pattern;
    pattern_draw(content, &pattern);
    const uint8_t *seen = data;
    for (size_t at = 0; at < size; at += CONTENT_PAGE_BYTES) {
        Page page;
        page_make(content, &pattern, offset + at, &page);
        page.words[0] = stamp_at(seed, offset + at);
        if (memcmp(seen + at, &page, MIN(size - at, sizeof page)) == 0)
            continue;
        for (const uint8_t *right = (const uint8_t *)&page; seen[at] == *right; right++)
            at++;
        return at;
    }
    return size;
}
