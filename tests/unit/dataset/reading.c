/* What finding a dataset learns by reading, and what that reading leaves behind. */
#include "dataset/peek.h"
#include "dataset/tree.h"

#include <fcntl.h>
#include <stdalign.h>
#include <sys/mman.h>

enum { PAGES = 8 };

static size_t pages_cached(const char *path)
{
    int descriptor = open(path, O_RDONLY);
    size_t size = (size_t)PAGES * PEEK_ALIGNMENT;
    void *map = mmap(NULL, size, PROT_READ, MAP_SHARED, descriptor, 0);
    unsigned char pages[PAGES] = {0};
    assert_int_equal(mincore(map, size, pages), 0);
    munmap(map, size);
    close(descriptor);
    size_t count = 0;
    for (size_t i = 0; i < PAGES; i++)
        count += pages[i] & 1;
    return count;
}

static void evict(const char *path)
{
    int descriptor = open(path, O_RDONLY);
    assert_int_equal(fdatasync(descriptor), 0);
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    close(descriptor);
    if (pages_cached(path) > 0) {
        print_message("skipped: the scratch folder's filesystem cannot evict pages\n");
        skip();
    }
}

TEST(finding_leaves_the_page_cache_as_it_was)
{
    tree_begin(__func__);
    samples_put(PLAIN, NAMES("d/cold", "d/warm"));
    evict("d/cold");
    size_t warm = pages_cached("d/warm");
    assert_int_equal(FIND("d"), 2);
    assert_int_equal(pages_cached("d/cold"), 0);
    assert_int_equal(pages_cached("d/warm"), warm);
}

TEST(a_buffered_peek_drops_only_what_it_fetched)
{
    tree_begin(__func__);
    samples_put(PLAIN, NAMES("cold", "warm"));
    evict("cold");
    for (const char *const *name = NAMES("cold", "warm"); *name; name++) {
        size_t before = pages_cached(*name);
        Peek peek;
        assert_int_equal(peek_open(&peek, *name), 0);
        assert_int_equal(fcntl(peek.file.descriptor, F_SETFL, 0), 0);
        peek.direct = false;
        alignas(PEEK_ALIGNMENT) uint8_t page[PEEK_ALIGNMENT];
        assert_int_equal(peek_read(&peek, page, sizeof page, 0), sizeof page);
        peek_close(&peek);
        assert_int_equal(pages_cached(*name), before);
    }
}

TEST(the_mean_record_size_is_that_of_the_uncompressed_stream)
{
    tree_begin(__func__);
    samples_put(PLAIN, NAMES("plain/s0", "plain/s2"));
    texts_put("", NAMES("plain/s1"));
    samples_put(GZIP, NAMES("gzip/s0"));
    assert_int_equal(FIND("plain"), 3);
    assert_int_equal(tree.dataset->mean_record_bytes, PLAIN_BYTES / 8);
    assert_int_equal(tree.dataset->record_count, 0);
    assert_int_equal(FIND("gzip"), 1);
    assert_int_equal(tree.dataset->mean_record_bytes, PLAIN_BYTES / 8);
}

TEST(a_tar_s_payload_is_learnt_from_its_first_samples)
{
    tree_begin(__func__);
    samples_put("webdataset/python-pax.tar.gz", NAMES("d/s0"));
    assert_int_equal(FIND("d"), 1);
    assert_int_equal(tree.dataset->format.payload_rank, MEMBER_IMAGE);
    assert_int_equal(tree.dataset->format.max_record_bytes, default_settings.max_record_bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finding_leaves_the_page_cache_as_it_was),
        cmocka_unit_test(a_buffered_peek_drops_only_what_it_fetched),
        cmocka_unit_test(the_mean_record_size_is_that_of_the_uncompressed_stream),
        cmocka_unit_test(a_tar_s_payload_is_learnt_from_its_first_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
