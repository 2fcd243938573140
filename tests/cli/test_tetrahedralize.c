/* The command `tetrahedralize`, on a wedge of volume 1/2. */
#include "palpa/mesh_file.h"
#include "program.h"
#include "support/scenes.h"

static const char *write_wedge(void)
{
    return write_json("wedge.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 0 1 1\nf 1 3 2\n"
                                   "f 4 5 6\nf 1 2 5 4\nf 2 3 6 5\nf 3 1 4 6\n");
}

START_TEST(the_file_holds_the_tets_that_are_reported)
{
    const char *out = scratch_path("wedge.vtu");
    const outcome result = RUN_PALPA("tetrahedralize", write_wedge(), "--out", out, "--size", "0.4",
                                     "--scale-a", "2", "--json");
    ASSERT_EXIT(result, 0);
    palpa_mesh mesh;
    palpa_mesh_measures measures;
    ck_assert_int_eq(palpa_read_mesh(out, &mesh, NULL), PALPA_OK);
    ck_assert_int_eq(palpa_measure_mesh(&mesh, &measures, NULL), PALPA_OK);
    ck_assert_double_eq_tol(measures.volume, 4, 0.08);
    ck_assert_double_eq_tol(number_at(result.json, "volume"), measures.volume, 1e-9);
    ck_assert_double_eq(number_at(result.json, "tets"), mesh.tet_count);
    ck_assert_double_eq(number_at(result.json, "vertices"), mesh.vertex_count);
    ck_assert_double_eq(number_at(result.json, "size"), 0.4);
    ck_assert_double_ge(number_at(result.json, "min_dihedral_degrees"), 8);
    ck_assert(json_is_true(json_object_get(result.json, "follows")));
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(a_lost_part_is_a_warning)
{
    const char *path =
        write_json("two.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nv 3 .1 .1\nv 3.001 .1 .1\n"
                              "v 3 .101 .1\nv 3 .1 .101\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n"
                              "f 5 7 6\nf 5 6 8\nf 6 7 8\nf 7 5 8\n");
    const outcome result = RUN_PALPA("tetrahedralize", path, "--max-tets", "2000");
    ASSERT_EXIT(result, 0);
    ASSERT_CONTAINS(result.err, "warning");
    ASSERT_CONTAINS(result.err, "too thin");
}
END_TEST

START_TEST(bad_options_are_named)
{
    static const struct {
        const char *option, *value, *message;
        int code;
    } cases[] = {{"--size", "0.001", "about 6.01e+09 tets", 1},
                 {"--size", "0", "--size", 2},
                 {"--size", "fine", "--size", 2},
                 {"--max-tets", "1.5", "--max-tets", 2},
                 {"--out", "wedge.stl", "end the name in .vtu", 2}};
    const outcome result =
        RUN_PALPA("tetrahedralize", write_wedge(), cases[_i].option, cases[_i].value);
    ASSERT_EXIT(result, cases[_i].code);
    ASSERT_CONTAINS(result.err, cases[_i].message);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "tetrahedralize");
    tcase_add_test(group, the_file_holds_the_tets_that_are_reported);
    tcase_add_test(group, a_lost_part_is_a_warning);
    tcase_add_loop_test(group, bad_options_are_named, 0, 5);
}
