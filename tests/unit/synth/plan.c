#include "unit.h"

#include "base/array.h"
#include "synth/plan.h"

static DatasetShape shape_of(uint64_t records)
{
    DatasetShape shape = {0};
    option_group_reset(&shape_options, &shape);
    shape.records = records;
    return shape;
}

static DatasetPlan plan_of(const DatasetShape *shape, uint64_t seed)
{
    DatasetPlan plan;
    Error error = {0};
    plan_make(shape, NULL, seed, &plan, &error);
    assert_string_equal(error.message, "");
    return plan;
}

static double content_moment(const DatasetPlan *plan, double center, double power)
{
    double sum = 0;
    for (uint64_t record = 0; record < plan->shape.records; record++) {
        RecordFacts facts;
        plan_record(plan, record, &facts);
        sum += pow((double)facts.content_bytes - center, power);
    }
    return sum / (double)plan->shape.records;
}

TEST(the_mean_size_holds_at_any_count)
{
    const uint64_t counts[] = {1, 2, 7, 100, 3001};
    const uint64_t sizes[] = {1000, 5000, 113044, 900000};
    for (size_t c = 0; c < COUNT_OF(counts); c++) {
        for (size_t s = 0; s < COUNT_OF(sizes); s++) {
            DatasetShape shape = shape_of(counts[c]);
            shape.record_bytes = sizes[s];
            DatasetPlan plan = plan_of(&shape, c + s);
            assert_near(content_moment(&plan, 0, 1), (double)sizes[s], 1);
            plan_free(&plan);
        }
    }
}

TEST(random_records_have_the_mean_and_deviation)
{
    DatasetShape shape = shape_of(4001);
    shape.content = CONTENT_RANDOM;
    shape.record_bytes = 146600628;
    shape.record_deviation_bytes = 68341808;
    DatasetPlan plan = plan_of(&shape, 1);
    assert_near(content_moment(&plan, 0, 1), 146600628, 1e-3);
    assert_near(sqrt(content_moment(&plan, 146600628, 2)) / 68341808, 1, 0.06);
    plan_free(&plan);
}

TEST(the_default_pictures_follow_imagenet)
{
    DatasetShape shape = shape_of(100000);
    DatasetPlan plan = plan_of(&shape, 3);
    double share = 1 / (double)plan.pictures.count;
    struct {
        double full_chroma, quality_96, side_500, commonest, pixels, below_median;
    } found = {0};
    for (size_t i = 0; i < plan.pictures.count; i++) {
        const Picture *picture = &plan.pictures.items[i];
        found.full_chroma += share * (picture->sampling == SAMPLING_444);
        found.quality_96 += share * (picture->quality == 96);
        found.side_500 += share * (MAX(picture->width, picture->height) == 500);
        found.commonest += share * (picture->width == 500 && picture->height == 375);
        found.pixels += share * picture->width * picture->height;
        found.below_median += share * (picture->bytes < 110000);
    }
    assert_near(found.full_chroma, 0.76, 0.02);
    assert_near(found.quality_96, 0.67, 0.03);
    assert_near(found.side_500, 0.70, 0.06);
    assert_near(found.commonest, 0.21, 0.04);
    assert_near(found.pixels / 201729, 1, 0.08);
    assert_near(found.below_median, 0.5, 0.05);
    plan_free(&plan);
}

TEST(given_dimensions_and_coding_are_kept)
{
    DatasetShape shape = shape_of(1000);
    shape.record_bytes = 300000;
    shape.pictures =
        (PictureShape){.long_sides = {256, 274, 346, 704, 1152, 1600, 1958, 2030, 2048},
                       .qualities = {70, 70, 70, 70, 70, 70, 70, 70, 70},
                       .chroma_shares[SHAPE_CHROMA_420] = 1,
                       .least_side = 256};
    DatasetPlan plan = plan_of(&shape, 1);
    double below_median = 0;
    for (size_t i = 0; i < plan.pictures.count; i++) {
        const Picture *picture = &plan.pictures.items[i];
        assert_in_range(picture->width, 256, 2048);
        assert_in_range(picture->height, 256, 2048);
        assert_int_equal(picture->quality, 70);
        assert_int_equal(picture->sampling, SAMPLING_420);
        below_median += MAX(picture->width, picture->height) < 1152;
    }
    assert_near(below_median / (double)plan.pictures.count, 0.5, 0.03);
    plan_free(&plan);
}

TEST(labels_are_balanced_and_their_sum_is_known)
{
    DatasetShape shape = shape_of(103);
    shape.classes = 10;
    DatasetPlan plan = plan_of(&shape, 5);
    uint64_t counts[10] = {0};
    uint64_t sum = 0;
    for (uint64_t record = 0; record < 103; record++) {
        RecordFacts facts;
        plan_record(&plan, record, &facts);
        assert_in_range(facts.label, 0, 9);
        counts[facts.label]++;
        sum += (uint64_t)facts.label + 1;
    }
    for (size_t label = 0; label < 10; label++)
        assert_in_range(counts[label], 10, 11);
    assert_int_equal(plan_label_sum(&plan), sum);
    plan_free(&plan);
}

TEST(the_study_is_planned_without_walking_its_records)
{
    DatasetShape shape = shape_of(0);
    shape.size_bytes = 1448000000000;
    DatasetPlan plan = plan_of(&shape, 0);
    assert_near((double)plan_bytes(&plan, 0, plan.files) / 1.448e12, 1, 0.01);
    assert_near(plan.stored_record_bytes / 113044, 1, 0.005);
    char name[PLAN_NAME_BYTES];
    plan_file_name(&plan, 1023, name);
    assert_string_equal(name, "train-01023-of-01024");
    plan_free(&plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_mean_size_holds_at_any_count),
        cmocka_unit_test(random_records_have_the_mean_and_deviation),
        cmocka_unit_test(the_default_pictures_follow_imagenet),
        cmocka_unit_test(given_dimensions_and_coding_are_kept),
        cmocka_unit_test(labels_are_balanced_and_their_sum_is_known),
        cmocka_unit_test(the_study_is_planned_without_walking_its_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
