#include "unit.h"

#include "base/clock.h"
#include "pipeline/work/new_memory.h"

#include <sys/resource.h>
#include <unistd.h>

static long page_faults(void)
{
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_minflt;
}

TEST(it_times_real_page_faults)
{
    long faults_before = page_faults();
    uint64_t start_ns = clock_thread_cpu_ns();
    NewMemoryCosts costs = new_memory_measure();
    double spent_ns = (double)(clock_thread_cpu_ns() - start_ns);

    /* Some kernels fault several small pages at once, but no more than 16. */
    assert_true(page_faults() - faults_before >= (6 << 20) / sysconf(_SC_PAGESIZE) / 16);
    assert_true(costs.heap > 0 && costs.block > 0 && costs.shared > 0);
    /* Two of three tries take at least their median. */
    assert_true(2 * (1 << 20) * (costs.heap + 2 * costs.block + costs.shared) <= spent_ns);
}

TEST(a_mean_weighs_the_second_by_its_share)
{
    NewMemoryCosts mean =
        new_memory_mean((NewMemoryCosts){1, 2, NAN}, (NewMemoryCosts){5, 10, 3}, 0.25);
    assert_near(mean.heap, 2, 0);
    assert_near(mean.block, 4, 0);
    assert_true(isnan(mean.shared));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_times_real_page_faults),
        cmocka_unit_test(a_mean_weighs_the_second_by_its_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
