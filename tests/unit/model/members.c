#include "unit.h"

#include "model/members.h"
#include "model/result.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(the_table_knows_paths_through_arrays_shapes_and_workloads)
{
    assert_true(members_include("summary.steady"));
    assert_true(members_include("run.hosts.3.mounts.0.nfs.rsize"));
    assert_true(members_include("access.progress_seconds.4.17"));
    assert_true(members_include("workload.read_size"));
    assert_true(members_include("findings.0.evidence.anything"));
    assert_false(members_include("summary.stead"));
    assert_false(members_include("summary.images.count"));
    assert_false(members_include("hosts.name"));
    assert_false(members_include("workload.read-size"));
    assert_false(members_include("run.workload.wrokers"));
    assert_true(members_include("points.0.settings.any_name_given_to_set"));
}

static bool lookup_aborts(const Json *json, const char *path)
{
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(SIGABRT, SIG_DFL);
        close(STDERR_FILENO);
        json_get(json, path);
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
}

TEST(a_misspelt_path_aborts_in_a_result_and_in_its_parts)
{
    Json *loaded = result_load("tests/data/stored/results-1/run.json", &(Error){0});
    assert_true(lookup_aborts(loaded, "summary.imagse"));
    assert_true(lookup_aborts(json_get(loaded, "checkpoints"), "cuont"));
    assert_false(lookup_aborts(loaded, "checkpoints.count"));
    assert_false(lookup_aborts(loaded, "points.0.rate"));

    Json *host = json_copy(json_first(json_get(loaded, "hosts")));
    json_free(loaded);
    assert_true(lookup_aborts(host, "cpu.modle"));
    assert_false(lookup_aborts(host, "mounts.7.path"));
    json_free(host);

    Json *built = result_start("run", "");
    Json *summary = json_new_object();
    json_put_object(summary, "steady");
    assert_false(lookup_aborts(summary, "anything"));
    json_put(built, "summary", summary);
    assert_true(lookup_aborts(json_get(summary, "steady"), "setled"));
    assert_false(lookup_aborts(json_get(summary, "steady"), "settled"));
    json_free(built);
}

TEST(other_documents_are_left_alone)
{
    Json *manifest = json_load("tests/data/stored/dataset-1/feedbench-manifest.json", MIB,
                               ERROR_DATA, &(Error){0});
    assert_non_null(manifest);
    assert_false(lookup_aborts(manifest, "recipe.anything"));
    json_free(manifest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_knows_paths_through_arrays_shapes_and_workloads),
        cmocka_unit_test(a_misspelt_path_aborts_in_a_result_and_in_its_parts),
        cmocka_unit_test(other_documents_are_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
