/* The command `sdf`, on boxes, whose distances have a closed form. */
#include <math.h>
#include <png.h>
#include <stdio.h>

#include "palpa/array_file.h"
#include "palpa/mesh_file.h"
#include "program.h"
#include "support/scenes.h"

static const double sides[3] = {1, 2, 0.5}, nowhere[3] = {0};

/* Centred on the origin. One vertex in the middle of its top may be pushed in. */
static const char *write_box(const char *name, double dent)
{
    palpa_shape_def def = palpa_default_shape_def(PALPA_BOX);
    memcpy(def.extent, sides, sizeof sides);
    def.cells[0] = def.cells[1] = def.cells[2] = 8;
    palpa_mesh mesh;
    ck_assert_int_eq(palpa_make_shape(&def, &mesh, NULL), PALPA_OK);
    for (double *v = mesh.vertices; v < mesh.vertices + 3 * mesh.vertex_count; v += 3)
        v[2] -= v[0] == 0 && v[1] == 0 && v[2] > 0 ? dent : 0;
    ck_assert_int_eq(palpa_write_mesh(scratch_path(name), &mesh, NULL), PALPA_OK);
    palpa_free_mesh(&mesh);
    return scratch_path(name);
}

static palpa_shaped_array read_grid(outcome result, const char *name, palpa_type type)
{
    ASSERT_EXIT(result, 0);
    palpa_shaped_array grid;
    ck_assert_int_eq(palpa_read_array(scratch_path(name), &grid, NULL), PALPA_OK);
    ck_assert(grid.type == type && grid.dimensions == 3);
    ck_assert(number_at(result.json, "shape.0") == (double)grid.shape[0] &&
              number_at(result.json, "shape.1") == (double)grid.shape[1] &&
              number_at(result.json, "shape.2") == (double)grid.shape[2]);
    return grid;
}

static size_t count_of(const palpa_shaped_array *grid)
{
    return grid->shape[0] * grid->shape[1] * grid->shape[2];
}

/* In cells, of out.npy against the box at `centre`, with its values cut off at `band` cells. */
static double worst_error(outcome result, const double centre[3], double band, bool signs)
{
    palpa_shaped_array grid = read_grid(result, "out.npy", PALPA_FLOAT32);
    const double spacing = number_at(result.json, "spacing");
    const double origin[3] = {number_at(result.json, "origin.0"),
                              number_at(result.json, "origin.1"),
                              number_at(result.json, "origin.2")};
    double worst = 0;
    for (size_t i = 0; i < count_of(&grid); i++) {
        double squared = 0, deepest = -INFINITY;
        size_t rest = i;
        for (int axis = 2; axis >= 0; rest /= grid.shape[axis--]) {
            const double p =
                origin[axis] - centre[axis] + spacing * (double)(rest % grid.shape[axis]);
            const double beyond = fabs(p) - sides[axis] / 2;
            squared += beyond > 0 ? beyond * beyond : 0;
            deepest = fmax(deepest, beyond);
        }
        const double exact = (sqrt(squared) + fmin(deepest, 0)) / spacing;
        const double wanted = copysign(fmin(fabs(exact), band), signs ? exact : 1);
        const double error = fabs(((const float *)grid.data)[i] / spacing - wanted);
        worst = error <= worst ? worst : error;
    }
    palpa_free_shaped_array(&grid);
    return worst;
}

#define RUN_SDF(resolution, ...)                                                                   \
    RUN_PALPA("sdf", write_box("box.ply", 0), "--resolution", resolution, "--json", "--out",       \
              scratch_path("out.npy"), __VA_ARGS__)

static const char *text_at(outcome result, const char *key)
{
    ASSERT_EXIT(result, 0);
    return json_string_value(json_object_get(result.json, key));
}

START_TEST(a_box_gets_its_grid_and_its_distances)
{
    const outcome result = RUN_SDF("22", _i ? "--unsigned" : NULL);
    ck_assert_double_lt(worst_error(result, nowhere, INFINITY, !_i), 1e-4);
    ck_assert_double_eq_tol(number_at(result.json, "spacing"), 0.1, 1e-15);
    ck_assert_double_eq_tol(number_at(result.json, "origin.0"), -0.55, 1e-15);
    ck_assert(number_at(result.json, "shape.0") == 12 && number_at(result.json, "shape.1") == 22 &&
              number_at(result.json, "shape.2") == 7);
    ck_assert_double_ge(number_at(result.json, "bytes"), 4 * 12 * 22 * 7);
    ck_assert_double_gt(number_at(result.json, "ms"), 0);
    ck_assert_ptr_null(json_object_get(result.json, "update_ms"));
    ck_assert_str_eq(result.err, "");
}
END_TEST

START_TEST(a_mesh_at_map_coordinates_keeps_its_precision)
{
    const double far[3] = {5000000.1, -300000000.2, 0};
    const outcome result = RUN_SDF("22", "--move-a", "5000000.1,-300000000.2,0");
    ck_assert_double_lt(worst_error(result, far, INFINITY, true), 1e-4);
}
END_TEST

START_TEST(a_band_is_cut_off_and_has_triangles_only_within_it)
{
    const outcome result = RUN_SDF("44", "--band", "2.25", "--triangles", scratch_path("near.npy"));
    ck_assert_double_lt(worst_error(result, nowhere, 2.25, true), 1e-4);
    palpa_shaped_array values = read_grid(result, "out.npy", PALPA_FLOAT32);
    palpa_shaped_array nearest = read_grid(result, "near.npy", PALPA_INT32);
    size_t wrong = 0;
    for (size_t i = 0; i < count_of(&values); i++)
        wrong += (fabsf(((float *)values.data)[i]) > 0.11249f) != (((int *)nearest.data)[i] == -1);
    ck_assert_uint_eq(wrong, 0);
    palpa_free_shaped_array(&values);
    palpa_free_shaped_array(&nearest);
}
END_TEST

START_TEST(an_adaptive_field_is_small_and_within_its_tolerance)
{
    const outcome result = RUN_SDF("110", "--adaptive", "0.01");
    ck_assert_double_le(worst_error(result, nowhere, INFINITY, true) * 0.02, 0.01);
    ck_assert(number_at(result.json, "shape.1") == 110 && number_at(result.json, "jumps") == 0);
    ck_assert_double_lt(number_at(result.json, "bytes"), 60 * 110 * 35 * sizeof(float) / 10.0);
    /* Cells of 0.02 cannot be sure of it between their corners. */
    ck_assert_double_gt(number_at(result.json, "error_bound"), 0.01);
    ASSERT_CONTAINS(result.err, "leave out --resolution");
}
END_TEST

START_TEST(an_adaptive_field_chooses_its_grid_and_follows_an_update)
{
    const outcome result = RUN_PALPA("sdf", write_box("dented.ply", 0.1), "--adaptive", "0.02",
                                     "--update", write_box("box.ply", 0), "--json", "--out",
                                     scratch_path("out.npy"), "--png", scratch_path("slice.png"));
    const double spacing = number_at(result.json, "spacing");
    ck_assert_double_le(worst_error(result, nowhere, INFINITY, true) * spacing, 0.02);
    ck_assert_double_gt(number_at(result.json, "shape.1"), 128);
    ck_assert_double_le(number_at(result.json, "error_bound"), 0.02);
    ck_assert_str_eq(text_at(result, "update"), "rebuilt");
}
END_TEST

START_TEST(marching_is_near_but_not_exact)
{
    const outcome result = RUN_SDF("88", "--method", "marching");
    ck_assert_str_eq(text_at(result, "method"), "marching");
    const double error = worst_error(result, nowhere, INFINITY, true);
    ck_assert(error > 1e-3 && error < 1);
    const outcome updated = RUN_SDF("88", "--method", "marching", "--blend", "2", "--update",
                                    write_box("dented.ply", 0.05));
    ck_assert_double_gt(worst_error(updated, nowhere, INFINITY, true), 1);
}
END_TEST

START_TEST(every_repeated_update_starts_from_the_first_mesh)
{
    const char *dented = write_box("dented.ply", 0.05);
    outcome result = RUN_SDF("66", "--update", dented, "--repeat", "2");
    ck_assert_str_eq(text_at(result, "update"), "patched");
    ck_assert_double_gt(number_at(result.json, "recomputed"), 0);
    ck_assert_double_gt(number_at(result.json, "update_ms"), 0);
    ck_assert(json_is_false(json_object_get(result.json, "leaves_grid")));
    palpa_shaped_array updated = read_grid(result, "out.npy", PALPA_FLOAT32);

    result = RUN_PALPA("sdf", scratch_path("dented.ply"), "--resolution", "66", "--json", "--out",
                       scratch_path("out.npy"));
    palpa_shaped_array fresh = read_grid(result, "out.npy", PALPA_FLOAT32);
    ck_assert_int_eq(memcmp(updated.data, fresh.data, count_of(&fresh) * sizeof(float)), 0);
    palpa_free_shaped_array(&updated);
    palpa_free_shaped_array(&fresh);
    ck_assert_str_eq(text_at(RUN_SDF("22", "--update", scratch_path("box.ply")), "update"),
                     "unchanged");
}
END_TEST

START_TEST(a_mesh_that_leaves_the_grid_is_reported)
{
    const outcome result =
        RUN_SDF("22", "--update", write_box("box.stl", 0), "--move-b", "0.25,0,0");
    ck_assert_double_lt(worst_error(result, (double[]){0.25, 0, 0}, INFINITY, true), 1e-4);
    ck_assert(json_is_true(json_object_get(result.json, "leaves_grid")));
    ASSERT_CONTAINS(result.err, "box.stl lies outside the grid");
}
END_TEST

START_TEST(it_writes_an_image_and_draws_the_slice_that_was_asked_for)
{
    static const char *const slices[] = {"y", "Z=100.3"};
    const outcome result = RUN_PALPA("sdf", write_box("box.ply", 0), "--resolution", "22",
                                     "--move-a", "0,0,100", "--out", scratch_path("out.VTI"),
                                     "--png", scratch_path("slice.png"), "--slice", slices[_i]);
    ASSERT_EXIT(result, 0);
    ASSERT_CONTAINS(result.out, "12 x 22 x 7 points, 0.1 apart\n  origin     -0.55 -1.05 99.7\n");
    ASSERT_CONTAINS(text_of("out.VTI"), "WholeExtent=\"0 11 0 21 0 6\" Origin=\"-0.55");

    static uint8_t pixels[900][1200][3];
    png_image image = {.version = PNG_IMAGE_VERSION};
    ck_assert(png_image_begin_read_from_file(&image, scratch_path("slice.png")));
    ck_assert(image.width == 1200 && image.height == 900);
    ck_assert(png_image_finish_read(&image, NULL, pixels, 0, NULL));
    const bool blue = pixels[440][570][2] > pixels[440][570][0];
    ck_assert(blue == (_i == 0));
}
END_TEST

static void check_failure(outcome result, int code, const char *message)
{
    ASSERT_EXIT(result, code);
    ASSERT_CONTAINS(result.err, message);
    ck_assert_str_eq(result.out, "");
}

START_TEST(too_large_a_grid_is_refused_with_its_bytes)
{
    /* 8937 x 16384 x 5214 floats. */
    const outcome result = _i ? RUN_SDF("16384", _i == 2 ? "--band=3" : NULL)
                              : RUN_PALPA("sdf", write_box("box.ply", 0), "--resolution", "16384");
    check_failure(result, 1, "needs 3053814939648 bytes");
    ASSERT_CONTAINS(result.err, "--band 3");
}
END_TEST

START_TEST(bad_meshes_are_named)
{
    const char *cloud = write_json("cloud.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\n");
    const outcome result = RUN_PALPA("sdf", cloud);
    check_failure(result, 1, "cloud.obj");
    ASSERT_CONTAINS(result.err, "no faces");
    check_failure(RUN_PALPA("sdf", scratch_path("absent.obj")), 1, "absent.obj: cannot read");
    const char *point = write_json("point.obj", "v 1 1 1\nv 1 1 1\nv 1 1 1\nf 1 2 3\n");
    check_failure(RUN_PALPA("sdf", point), 1, "point.obj: the mesh is one point");
    check_failure(RUN_SDF("22", "--update", scratch_path("point.obj")), 1, "must be of one mesh");
    check_failure(RUN_SDF("22", "--update", scratch_path("out.npy")), 1, "one of the inputs");
    check_failure(RUN_SDF("22", "--png", scratch_path("a.png"), "--slice", "x=1"), 1,
                  "the grid runs from -0.55 to 0.55");
}
END_TEST

START_TEST(bad_usage_is_named)
{
    static const char *const cases[][3] = {
        {"--resolution=1", NULL, "whole number of cells from 2 to 16384"},
        {"--resolution=64.5", NULL, "whole number"},
        {"--band=1", NULL, "--band is \"1\""},
        {"--method=fast", NULL, "exact or marching"},
        {"--method=marching", "--band=3", "--band needs --method exact"},
        {"--method=marching", "--blend=3", "--blend needs"},
        {"--adaptive=0", NULL, "a length above 0"},
        {"--adaptive=0.1", "--band=3", "cannot go with --band"},
        {"--adaptive=0.1", "--method=marching", "cannot go with --method marching"},
        {"--slice=z", NULL, "--slice needs --png"},
        {"--png=a.png", "--slice=z0", "as in z=0.5"},
        {"--png=a.png", "--slice=", "as in z=0.5"},
        {"--out=a.vtu", NULL, "end the name in .npy or .vti"},
        {"--triangles=a.vti", NULL, "end the name in .npy"},
        {"--move-b=1,0,0", NULL, "only one is given"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        check_failure(RUN_PALPA("sdf", "box.ply", cases[i][0], cases[i][1]), 2, cases[i][2]);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "sdf");
    tcase_add_loop_test(group, a_box_gets_its_grid_and_its_distances, 0, 2);
    tcase_add_test(group, a_mesh_at_map_coordinates_keeps_its_precision);
    tcase_add_test(group, a_band_is_cut_off_and_has_triangles_only_within_it);
    tcase_add_test(group, an_adaptive_field_is_small_and_within_its_tolerance);
    tcase_add_test(group, an_adaptive_field_chooses_its_grid_and_follows_an_update);
    tcase_add_test(group, marching_is_near_but_not_exact);
    tcase_add_test(group, every_repeated_update_starts_from_the_first_mesh);
    tcase_add_test(group, a_mesh_that_leaves_the_grid_is_reported);
    tcase_add_loop_test(group, it_writes_an_image_and_draws_the_slice_that_was_asked_for, 0, 2);
    tcase_add_loop_test(group, too_large_a_grid_is_refused_with_its_bytes, 0, 3);
    tcase_add_test(group, bad_meshes_are_named);
    tcase_add_test(group, bad_usage_is_named);
}
