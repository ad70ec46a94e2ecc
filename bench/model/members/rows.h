/* How rows are written: TYPE(name, meaning), and then any further field, such as REQUIRED. */
#pragma once

#include "base/array.h"
#include "model/members.h"

#define ROW(kind, path, ...)                                                                       \
    {                                                                                              \
        .name = path, .type = MEMBER_##kind, .meaning = __VA_ARGS__                                \
    }

#define FLAG(...) ROW(FLAG, __VA_ARGS__)
#define TEXT(...) ROW(TEXT, __VA_ARGS__)
#define CHOICE(...) ROW(CHOICE, __VA_ARGS__)
#define COUNT(...) ROW(COUNT, __VA_ARGS__)
#define INTEGER(...) ROW(INTEGER, __VA_ARGS__)
#define SIZE(...) ROW(SIZE, __VA_ARGS__)
#define BYTES(...) ROW(BYTES, __VA_ARGS__)
#define SECONDS(...) ROW(SECONDS, __VA_ARGS__)
#define MILLISECONDS(...) ROW(MILLISECONDS, __VA_ARGS__)
#define SHARE(...) ROW(SHARE, __VA_ARGS__)
#define RATE(...) ROW(RATE, __VA_ARGS__)
#define BANDWIDTH(...) ROW(BANDWIDTH, __VA_ARGS__)
#define NUMBER(...) ROW(NUMBER, __VA_ARGS__)
#define OBJECT(...) ROW(OBJECT, __VA_ARGS__)
#define SETTINGS(...) ROW(SETTINGS, __VA_ARGS__)
#define FREE(...) ROW(FREE, __VA_ARGS__)
#define ANY(...) ROW(ANY, __VA_ARGS__)
#define SHAPE(path, of, ...) ROW(SHAPE, path, __VA_ARGS__, .shape = &of##_members)
/* The rows of another shape, which are required here only with ALL_OF. */
#define ALL_OF(of) ROW(INCLUDED, "", "", REQUIRED, .shape = &of##_members)
#define SOME_OF(of) ROW(INCLUDED, "", "", .shape = &of##_members)

#define REQUIRED .presence = MEMBER_REQUIRED
#define NEVER_NULL .presence = MEMBER_NEVER_NULL
#define WORDS(...) .words = ((const char *const[]){__VA_ARGS__, NULL})
#define BOTTLENECKS WORDS("storage", "cpu", "accelerator", "harness", "loader-main", "inconclusive")

/* Defines NAME_members from the array NAME_rows. */
#define MEMBERS(name, title, about)                                                                \
    const MemberShape name##_members = {#name, title, about, name##_rows, COUNT_OF(name##_rows)}

/* The shapes that more than one file uses. */
extern const MemberShape advice_members, checkpoint_members, compare_members, qualify_members,
    run_members, sweep_members, verify_members;
extern const MemberShape cluster_members, damage_members, dataset_members, doubt_members,
    estimate_members, finding_members, framework_members, host_members, loader_members,
    measured_members, paced_members, point_members, storage_members, summary_members, test_members,
    timeline_members, transfers_members;
