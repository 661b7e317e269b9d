#include "unit.h"

#include "base/map.h"
#include "base/spelling.h"
#include "os/path.h"
#include "os/thread.h"

TEST(splits_lines_of_every_system) {
    assert_string_equal(strings_join(arena, text_lines(arena, "a\r\n b\n\nc\rd"), "|"),
                        "a| b||c|d");
}

TEST(orders_drivers_as_numbers) {
    assert_true(dotted_compare("570.124.06", "570.26") > 0);
    assert_true(dotted_compare("450.36.06", "450.80.02") < 0);
    assert_int_equal(dotted_compare("580", "580.0"), 0);
}

TEST(map_keeps_every_key) {
    Map map = {0};
    for (int i = 0; i < 5000; i++)
        assert_true(map_add(arena, &map, text_format(arena, "key%d", i)));
    for (int i = 0; i < 10000; i++)
        assert_int_equal(map_get(&map, text_format(arena, "key%d", i)) != NULL, i < 5000);
}

TEST(suggests_the_nearest_spelling) {
    Strings known = STRINGS(arena, "install", "plan", "probe");
    assert_string_equal(strings_join(arena, spelling_nearest(arena, "isntall", known, 2), ","),
                        "install");
    assert_int_equal(spelling_distance("PLNA", "plan"), 1);
}

TEST(tidies_paths) {
    static const char *const cases[][2] = {
        {"/a/./b//c/../d/", "/a/b/d"}, {"/../a", "/a"}, {"a/../../b", "../b"},
        {"../../a/..", "../.."},       {"a/..", ""},    {"/", "/"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(path_tidy(arena, cases[i][0]), cases[i][1]);
    assert_null(path_below("/env2/bin", "/env"));
}

static const char *random_path(void) {
    const char *path = "/r";
    for (uint32_t parts = random_below(5); parts > 0; parts--)
        path = path_join(arena, path, text_format(arena, "%.*s", (int)random_below(2) + 1, "aa"));
    return path;
}

TEST(a_relative_path_leads_back) {
    for (int i = 0; i < 500; i++) {
        const char *path = path_join(arena, random_path(), "file"), *folder = random_path();
        assert_string_equal(
            path_tidy(arena, path_join(arena, folder, path_relative(arena, path, folder))), path);
    }
}

static bool fail_at_seven(void *context, size_t index, Arena *own, Error *error) {
    ((const char **)context)[index] = text_format(own, "job %d", (int)index);
    return index != 7 || FAIL(error, STATUS_WRITE, "seven");
}

TEST(parallel_jobs_keep_results_and_the_first_error) {
    const char *results[50] = {0};
    Error error;
    assert_false(parallel_run(arena, COUNT_OF(results), 4, fail_at_seven, results, &error));
    assert_string_equal(error.message, "seven");
    assert_string_equal(results[6], "job 6");
}

int run_base_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_lines_of_every_system),
        cmocka_unit_test(orders_drivers_as_numbers),
        cmocka_unit_test(map_keeps_every_key),
        cmocka_unit_test(suggests_the_nearest_spelling),
        cmocka_unit_test(tidies_paths),
        cmocka_unit_test(a_relative_path_leads_back),
        cmocka_unit_test(parallel_jobs_keep_results_and_the_first_error),
    };
    return cmocka_run_group_tests_name("base", tests, NULL, NULL);
}
