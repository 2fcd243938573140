#include <math.h>

#include "program.h"
#include "support/scenes.h"

static const char *write_triangle(void)
{
    return write_json("triangle.obj", "v 0 0 0\nv 4 0 0\nv 0 4 0\nf 1 2 3\n");
}

/* B is a quarter of the size and stands on end, so its lowest point is the corner from (0, 4, 0).
 */
START_TEST(the_second_mesh_is_scaled_turned_and_then_moved)
{
    const char *path = write_triangle();
    const outcome result =
        RUN_PALPA("distance", path, path, "--scale-b", "0.25", "--rotate-b", "1,0,0,-90",
                  "--move-b", "1,2,3", "--move-a", "0,0,0.5", "--repeat", "2", "--json");
    ASSERT_EXIT(result, 0);
    static const struct {
        const char *key;
        double value;
    } expected[] = {{"distance", 1.5}, {"point_a.0", 1}, {"point_a.1", 2}, {"point_a.2", 0.5},
                    {"point_b.0", 1},  {"point_b.1", 2}, {"point_b.2", 2}, {"triangle_b", 0}};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        ck_assert_double_eq_tol(number_at(result.json, expected[i].key), expected[i].value, 1e-6);
    ck_assert(number_at(result.json, "ms") > 0 && number_at(result.json, "build_ms") > 0);
    ck_assert(isfinite(number_at(result.json, "prepare_ms")));
}
END_TEST

START_TEST(touching_is_said_in_words)
{
    const char *path = write_triangle();
    const outcome result = RUN_PALPA("distance", path, path, "--move-b", "4,0,0");
    ASSERT_EXIT(result, 0);
    ASSERT_CONTAINS(result.out, "0 units: they touch or cross");
    ASSERT_CONTAINS(result.out, "point B    4, 0, 0,");
}
END_TEST

START_TEST(bad_input_is_named)
{
    const char *path = write_triangle(), *points = write_json("points.obj", "v 0 0 0\n");
    outcome result = RUN_PALPA("distance", path, points);
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, "points.obj");
    result = RUN_PALPA("distance", path, path, "--move-b", "2e9,0,0");
    ASSERT_EXIT(result, 1);
    ASSERT_CONTAINS(result.err, "triangle.obj: vertices");
    result = RUN_PALPA("distance", path, path, "--scale-b", "-1");
    ASSERT_EXIT(result, 2);
    ASSERT_CONTAINS(result.err, "--scale-b");
    result = RUN_PALPA("distance", path);
    ASSERT_EXIT(result, 2);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "distance");
    tcase_add_test(group, the_second_mesh_is_scaled_turned_and_then_moved);
    tcase_add_test(group, touching_is_said_in_words);
    tcase_add_test(group, bad_input_is_named);
}
