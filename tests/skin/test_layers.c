/* The layer of a skin, its weights, and its bones' shares of the core. */
#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "geometry/angle.h"
#include "geometry/vector.h"
#include "support/skins.h"

static palpa_mesh make_shape(palpa_shape shape, dvec extent, uint32_t x, uint32_t y, uint32_t z)
{
    palpa_shape_def def = palpa_default_shape_def(shape);
    dvec_put(def.extent, 0, extent);
    def.cells[0] = x, def.cells[1] = y, def.cells[2] = z;
    palpa_mesh mesh;
    ck_assert_int_eq(palpa_make_shape(&def, &mesh, NULL), PALPA_OK);
    return mesh;
}

/* Of radius 0.5. */
static palpa_mesh make_ball(uint32_t cells)
{
    return make_shape(PALPA_SPHERE, (dvec){1, 1, 1}, cells, cells, cells);
}

static void assert_refused(const palpa_skin_def *def, const char *cause)
{
    palpa_skin *skin = (palpa_skin *)def;
    palpa_error error;
    ck_assert_int_eq(palpa_create_skin(def, &skin, &error), PALPA_INVALID_ARGUMENT);
    ck_assert_ptr_null(skin);
    ASSERT_CONTAINS(error.message, cause);
}

START_TEST(a_ball_has_a_round_core_at_each_depth)
{
    palpa_mesh mesh = make_ball(12);
    palpa_skin_def def = skin_def_of(&mesh);
    double *depths = calloc(mesh.vertex_count, sizeof *depths);
    for (size_t v = 0; v < mesh.vertex_count; v++)
        depths[v] = 0.1 + 0.1 * _i * mesh.vertices[3 * v];
    def.thickness = 0.1;
    def.thicknesses = palpa_doubles(depths, _i * mesh.vertex_count);
    palpa_skin *skin = create_skin(&def);
    const palpa_skin_info *info = palpa_describe_skin(skin);
    check_skin(skin);
    ck_assert(info->thinned_count == 0 && info->mended_count == 0 && info->bone_count == 1);
    ck_assert_mem_eq(info->surface.vertices, mesh.vertices, 3 * mesh.vertex_count * sizeof(double));
    ck_assert_mem_eq(info->surface.triangles, mesh.triangles,
                     3 * mesh.triangle_count * sizeof(uint32_t));
    for (size_t v = 0; v < mesh.vertex_count; v++)
        ck_assert_double_eq_tol(dvec_length(dvec_at(info->core.vertices, v)), 0.5 - depths[v],
                                1e-6);
    const double volume = 4 * PAL_PI / 3 * 0.064; /* the facets leave out under 2% */
    ck_assert_double_eq_tol(info->shares->volume, volume, 0.02 * volume);
    ck_assert_double_eq_tol(info->shares->inertia[2], 0.4 * volume * 0.16,
                            0.03 * 0.4 * volume * 0.16);
    palpa_destroy_skin(skin);
    palpa_free_mesh(&mesh);
    free(depths);
}
END_TEST

START_TEST(a_box_keeps_its_depth_at_corners_and_a_thin_plate_keeps_a_core)
{
    palpa_mesh mesh = make_shape(PALPA_BOX, (dvec){1, 1, _i ? 0.02 : 1}, 1 + 9 * _i, 1 + 9 * _i, 1);
    palpa_skin_def def = skin_def_of(&mesh);
    def.thickness = 0.1;
    palpa_skin *skin = create_skin(&def);
    const palpa_skin_info *info = palpa_describe_skin(skin);
    check_skin(skin);
    ck_assert_uint_eq(info->thinned_count, _i ? mesh.vertex_count : 0);
    ck_assert_uint_eq(count_self_crossings(&info->core), 0);
    for (size_t v = 0; v < mesh.vertex_count; v++) {
        const double height = info->core.vertices[3 * v + 2] / mesh.vertices[3 * v + 2];
        ck_assert(_i ? height >= 0.299 && height < 1 : fabs(height - 0.8) < 0.01);
    }
    palpa_destroy_skin(skin);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(rough_balls_get_sound_skins_at_any_thickness_and_scale)
{
    uint64_t seed = (uint64_t)_i;
    palpa_mesh mesh = make_ball(2 + _i % 9);
    const double unit = pow(10, random_between(&seed, -6, 6)),
                 rough = random_between(&seed, 0, 0.2);
    for (size_t v = 0; v < mesh.vertex_count; v++) {
        const dvec p = dvec_scale(dvec_at(mesh.vertices, v),
                                  unit * (1 + random_between(&seed, -rough, rough)));
        dvec_put(mesh.vertices, v, (dvec){p.x + 50 * unit, p.y * (1 + _i % 3), p.z / (1 + _i % 4)});
    }
    const double segments[] = {49.7 * unit, 0, 0, 50 * unit, 0,    0,
                               50 * unit,   0, 0, 50 * unit, unit, 0};
    palpa_skin_def def = skin_def_of(&mesh);
    def.thickness = unit * pow(10, random_between(&seed, -4, 1));
    def.segments = palpa_doubles(segments, 2);
    palpa_skin *skin = create_skin(&def);
    check_skin(skin);
    check_atlas(skin);
    palpa_destroy_skin(skin);
    palpa_free_mesh(&mesh);
}
END_TEST

/* As an STL file has it, with triangles that face either way, one that is a line, and an unused
 * vertex first. */
START_TEST(a_soup_is_welded_and_turned_out)
{
    palpa_mesh ball = make_ball(3);
    const size_t corners = 3 * ball.triangle_count;
    palpa_mesh soup = {calloc(3 * corners + 3, sizeof(double)),
                       calloc(corners + 3, sizeof(uint32_t)),
                       NULL,
                       corners + 1,
                       ball.triangle_count + 1,
                       0};
    float *uvs = calloc(2 * corners + 6, sizeof *uvs);
    soup.triangles[0] = soup.triangles[1] = 1, soup.triangles[2] = 2;
    for (size_t i = 0; i < corners; i++) {
        const dvec p = dvec_at(ball.vertices, ball.triangles[i / 3 % 5 ? i + 2 - 2 * (i % 3) : i]);
        dvec_put(soup.vertices, i + 1, p);
        soup.triangles[i + 3] = (uint32_t)i + 1;
        uvs[2 * i + 6] = (float)(p.x + 0.5), uvs[2 * i + 7] = (float)(p.y + 0.5);
    }
    palpa_skin_def def = skin_def_of(&soup);
    def.uvs = palpa_floats(uvs, soup.triangle_count);
    palpa_skin *skin = create_skin(&def);
    const palpa_skin_info *info = palpa_describe_skin(skin);
    check_skin(skin);
    ck_assert(info->node_count == ball.vertex_count && info->triangle_count == ball.triangle_count);
    ck_assert(info->nodes[0] == PALPA_NO_NODE && info->chart_count == 1);
    for (size_t i = 0, next = 0; i < corners; i++) {
        ck_assert(info->sources[i / 3] == i / 3 + 1 && info->nodes[i + 1] <= next);
        next += info->nodes[i + 1] == next;
        ck_assert_mem_eq(info->surface.vertices + 3 * (size_t)info->nodes[i + 1],
                         soup.vertices + 3 * (i + 1), 3 * sizeof(double));
        ck_assert(info->uvs[2 * i] ==
                  (float)(dvec_at(info->surface.vertices, info->surface.triangles[i]).x + 0.5));
    }
    palpa_destroy_skin(skin);
    palpa_free_mesh(&ball);
    palpa_free_mesh(&soup);
    free(uvs);
}
END_TEST

/* The ball, and a copy of half its size. */
static palpa_mesh two_balls(double apart)
{
    palpa_mesh large = make_ball(8);
    palpa_mesh small = make_ball(8);
    ck_assert_int_eq(palpa_place_mesh(&small, 0.5, palpa_pose_at(0, 0, 0), NULL), PALPA_OK);
    const palpa_mesh both = join_meshes(&large, &small, (dvec){apart, 0, 0});
    palpa_free_mesh(&large);
    palpa_free_mesh(&small);
    return both;
}

START_TEST(a_piece_within_another_is_a_cavity)
{
    palpa_mesh mesh = two_balls(_i);
    palpa_skin_def def = skin_def_of(&mesh);
    def.thickness = 0.05;
    palpa_skin *skin = create_skin(&def);
    check_skin(skin);
    const dvec last = dvec_at(palpa_describe_skin(skin)->core.vertices, mesh.vertex_count - 1);
    ck_assert_double_eq_tol(dvec_length(dvec_sub(last, (dvec){_i, 0, 0})), _i ? 0.2 : 0.3, 1e-3);
    palpa_destroy_skin(skin);
    palpa_free_mesh(&mesh);
}
END_TEST

/* From either side, since the largest triangle may lie on either. */
START_TEST(a_piece_that_overlaps_another_is_solid)
{
    const double apart = (_i % 2 ? -1 : 1) * (_i < 2 ? 0.35 : 0.55);
    palpa_mesh mesh = two_balls(apart);
    palpa_skin_def def = skin_def_of(&mesh);
    def.thickness = 0.05;
    palpa_skin *skin = create_skin(&def);
    const palpa_skin_info *info = palpa_describe_skin(skin);
    for (size_t v = 0; v < mesh.vertex_count; v++) {
        const bool is_small = 2 * v >= mesh.vertex_count;
        const dvec from_centre =
            dvec_sub(dvec_at(info->core.vertices, v), (dvec){is_small ? apart : 0, 0, 0});
        const dvec from_other =
            dvec_sub(dvec_at(mesh.vertices, v), (dvec){is_small ? 0 : apart, 0, 0});
        const bool is_buried = dvec_length(from_other) < (is_small ? 0.5 : 0.25);
        const double depth = (is_small ? 0.25 : 0.5) - dvec_length(from_centre);
        ck_assert_double_gt(depth, is_buried ? 0 : 0.02);
    }
    palpa_destroy_skin(skin);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(a_triangle_without_area_is_mended_or_refused)
{
    palpa_mesh mesh = make_shape(PALPA_BOX, (dvec){1, 1, 1}, 4, 4, 4);
    const uint32_t *c = mesh.triangles + 30;
    dvec_put(mesh.vertices, c[0],
             dvec_scale(dvec_add(dvec_at(mesh.vertices, c[1]), dvec_at(mesh.vertices, c[2])), 0.5));
    palpa_skin_def def = skin_def_of(&mesh);
    palpa_skin *skin = create_skin(&def);
    const palpa_skin_info *info = palpa_describe_skin(skin);
    check_skin(skin);
    ck_assert(info->mended_count > 0 && info->largest_mend > 0 && info->largest_mend < 0.25);
    def.mends = false;
    assert_refused(&def, "set `mends`");
    palpa_destroy_skin(skin);
    palpa_free_mesh(&mesh);
}
END_TEST

/* The bone of the small ball is nearer to one side of the large ball than its own is. */
START_TEST(no_weight_crosses_a_gap)
{
    palpa_mesh mesh = two_balls(0.76);
    const double segments[] = {-0.1, 0, 0, 0, 0, 0, 0.6, 0, 0, 0.8, 0, 0};
    palpa_skin_def def = skin_def_of(&mesh);
    def.segments = palpa_doubles(segments, 2);
    palpa_skin *skin = create_skin(&def);
    const palpa_skin_info *info = palpa_describe_skin(skin);
    check_skin(skin);
    for (size_t v = 0; v < mesh.vertex_count; v++)
        ck_assert(info->bones[4 * v] == (2 * v >= mesh.vertex_count) && info->weights[4 * v] == 1);
    ck_assert_double_eq_tol(info->shares[1].center[0], 0.76, 1e-6);
    palpa_destroy_skin(skin);
    palpa_free_mesh(&mesh);
}
END_TEST

/* A bar along z, with a chain of four links that hangs through it. */
START_TEST(the_links_of_a_robot_share_a_bar_evenly)
{
    palpa_mesh mesh = make_shape(PALPA_BOX, (dvec){0.04, 0.04, 0.4}, 4, 4, 80);
    palpa_robot_shape_def chain = palpa_default_robot_shape_def(PALPA_CHAIN);
    chain.count = 4, chain.floats = true;
    palpa_robot *robot = NULL;
    ck_assert_int_eq(palpa_make_robot(&chain, &robot, NULL), PALPA_OK);
    double q[10];
    palpa_pose poses[4];
    palpa_neutral_coordinates(robot, q);
    ck_assert_int_eq(palpa_find_link_poses(robot, q, poses, NULL), PALPA_OK);
    q[2] += 0.2 - poses[0].position[2];
    palpa_skin_def def = skin_def_of(&mesh);
    def.skeleton = robot, def.coordinates = q, def.thickness = 0.001;
    palpa_skin *skin = create_skin(&def);
    const palpa_skin_info *info = palpa_describe_skin(skin);
    check_skin(skin);
    ck_assert_uint_eq(info->bone_count, 4);
    for (size_t b = 0; b < 4; b++) {
        const double volume = 0.038 * 0.038 * 0.1, middle = 0.15 - 0.1 * (double)b;
        ck_assert_double_eq_tol(info->rest_poses[b].position[2], middle + 0.05, 1e-12);
        ck_assert_double_eq_tol(info->shares[b].volume, volume, 0.1 * volume);
        ck_assert_double_eq_tol(info->shares[b].center[2], middle, 0.01);
    }
    for (size_t v = 0; v < mesh.vertex_count; v++) {
        const double along = 2 - 10 * mesh.vertices[3 * v + 2], part = along - floor(along);
        if (fabs(part - 0.5) < 0.1)
            ck_assert(info->bones[4 * v] == (uint32_t)along && info->weights[4 * v] == 1);
        if (fabs(along - 2) < 1e-9)
            ck_assert_double_lt(info->weights[4 * v], 0.6);
    }
    palpa_destroy_skin(skin);
    palpa_destroy_robot(robot);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(given_weights_are_merged_sorted_and_checked)
{
    palpa_mesh mesh = make_shape(PALPA_BOX, (dvec){1, 1, 1}, 1, 1, 1);
    const double segments[18] = {0};
    uint32_t bones[32];
    double weights[32];
    for (size_t i = 0; i < 32; i++)
        bones[i] = (uint32_t[]){0, 2, 1, 2}[i % 4], weights[i] = (double[]){2, 1, 0, 5}[i % 4];
    palpa_skin_def def = skin_def_of(&mesh);
    def.segments = palpa_doubles(segments, 3);
    def.bones = palpa_indices(bones, 8), def.weights = palpa_doubles(weights, 8);
    palpa_skin *skin = create_skin(&def);
    const palpa_skin_info *info = palpa_describe_skin(skin);
    check_skin(skin);
    ck_assert_mem_eq(info->bones + 28, ((uint32_t[]){2, 0, 2, 2}), 4 * sizeof(uint32_t));
    ck_assert_mem_eq(info->weights + 28, ((double[]){0.75, 0.25, 0, 0}), 4 * sizeof(double));
    ck_assert_double_eq_tol(info->shares[2].volume, 3 * info->shares[0].volume, 1e-12);
    ck_assert_double_eq(info->shares[1].volume, 0);
    weights[4] = -1;
    assert_refused(&def, "a weight of vertex 1 is -1");
    weights[4] = weights[5] = weights[7] = 0;
    assert_refused(&def, "weights of vertex 1 are all 0");
    bones[0] = 3;
    assert_refused(&def, "bones");
    def.bones.count = 0;
    assert_refused(&def, "one for each of 8 vertices");
    palpa_destroy_skin(skin);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(bad_definitions_are_refused)
{
    palpa_mesh mesh = make_ball(3);
    const palpa_skin_def good = skin_def_of(&mesh);
    palpa_skin_def def = good;
    def.size = 0;
    assert_refused(&def, "palpa_default_skin_def");
    def = good, def.triangles.count--;
    assert_refused(&def, "the surface is open");
    def = good, def.triangles.count = 0;
    assert_refused(&def, "needs 4 triangles");
    def = good, def.vertices.count--;
    assert_refused(&def, "skin's triangles");
    def = good, def.thickness = NAN;
    assert_refused(&def, "the thickness is");
    def = good, def.thickness = 1e-20;
    assert_refused(&def, "a billionth");
    def = good, def.resolution = 8;
    assert_refused(&def, "from 16 to 8192");
    def = good, def.coordinates = mesh.vertices;
    assert_refused(&def, "no skeleton");
    def = good, def.uvs = palpa_doubles(mesh.vertices, 2);
    assert_refused(&def, "uvs for 2 triangles");
    /* The projective plane, in six vertices. */
    const uint32_t one_sided[] = {0, 1, 2, 0, 2, 3, 0, 3, 4, 0, 4, 5, 0, 5, 1,
                                  1, 2, 4, 2, 3, 5, 3, 4, 1, 4, 5, 2, 5, 1, 3};
    def = good, def.triangles = palpa_indices(one_sided, 10);
    assert_refused(&def, "only one side");
    for (size_t v = 0; v < mesh.vertex_count; v++)
        mesh.vertices[3 * v] += 0.013 * mesh.vertices[3 * v + 2], mesh.vertices[3 * v + 2] = 0;
    assert_refused(&good, "encloses no volume");
    mesh.vertices[0] = INFINITY;
    assert_refused(&good, "skin's vertices");
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(the_rounding_mode_changes_nothing)
{
    palpa_skin_shape_def def = palpa_default_skin_shape_def(PALPA_SNAKE_SKIN);
    def.node_count = 500;
    palpa_skin *skins[2];
    for (int k = 0; k < 2; k++) {
        fesetround(k ? FE_TONEAREST : FE_UPWARD);
        const palpa_status status = palpa_make_skin(&def, &skins[k], NULL, NULL);
        fesetround(FE_TONEAREST);
        ck_assert_int_eq(status, PALPA_OK);
    }
    const palpa_skin_info *a = palpa_describe_skin(skins[0]), *b = palpa_describe_skin(skins[1]);
    ck_assert_mem_eq(a->layer.vertices, b->layer.vertices, 6 * a->node_count * sizeof(double));
    ck_assert_mem_eq(a->weights, b->weights, 4 * a->node_count * sizeof(double));
    ck_assert_mem_eq(a->uvs, b->uvs, 6 * a->triangle_count * sizeof(float));
    palpa_destroy_skin(skins[0]);
    palpa_destroy_skin(skins[1]);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "layers");
    tcase_add_loop_test(group, a_ball_has_a_round_core_at_each_depth, 0, 2);
    tcase_add_loop_test(group, a_box_keeps_its_depth_at_corners_and_a_thin_plate_keeps_a_core, 0,
                        2);
    tcase_add_loop_test(group, rough_balls_get_sound_skins_at_any_thickness_and_scale, 0, 60);
    tcase_add_test(group, a_soup_is_welded_and_turned_out);
    tcase_add_loop_test(group, a_piece_within_another_is_a_cavity, 0, 2);
    tcase_add_loop_test(group, a_piece_that_overlaps_another_is_solid, 0, 4);
    tcase_add_test(group, a_triangle_without_area_is_mended_or_refused);
    tcase_add_test(group, no_weight_crosses_a_gap);
    tcase_add_test(group, the_links_of_a_robot_share_a_bar_evenly);
    tcase_add_test(group, given_weights_are_merged_sorted_and_checked);
    tcase_add_test(group, bad_definitions_are_refused);
    tcase_add_test(group, the_rounding_mode_changes_nothing);
}
