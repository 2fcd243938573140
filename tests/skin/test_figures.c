/* The generated skins, and textures over their atlases. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "geometry/vector.h"
#include "runtime/buffer.h"
#include "support/skins.h"

static palpa_skin *make_skin(palpa_skin_shape shape, size_t nodes, uint32_t resolution,
                             palpa_robot **skeleton)
{
    palpa_skin_shape_def def = palpa_default_skin_shape_def(shape);
    def.node_count = nodes ? nodes : def.node_count;
    def.resolution = resolution;
    palpa_skin *skin = NULL;
    palpa_error error;
    ck_assert_msg(palpa_make_skin(&def, &skin, skeleton, &error) == PALPA_OK, "%s", error.message);
    return skin;
}

static void check_skeleton(const palpa_skin_info *info, const palpa_robot *skeleton)
{
    const palpa_robot_info *robot = palpa_describe_robot(skeleton);
    double q[64];
    palpa_pose poses[64];
    ck_assert_uint_eq(robot->def.link_count, info->bone_count);
    palpa_neutral_coordinates(skeleton, q);
    ck_assert_int_eq(palpa_find_link_poses(skeleton, q, poses, NULL), PALPA_OK);
    for (size_t b = 0; b < info->bone_count; b++) {
        double centre[3];
        palpa_place_point(poses[b], robot->def.links[b].center, centre);
        ck_assert_double_gt(robot->def.links[b].mass, 0);
        for (size_t k = 0; k < 3; k++) {
            ck_assert_double_eq_tol(poses[b].position[k], info->rest_poses[b].position[k], 1e-12);
            ck_assert_double_eq_tol(centre[k], info->shares[b].center[k], 1e-12);
        }
    }
}

START_TEST(each_figure_is_sound_at_its_published_size_and_at_a_small_one)
{
    static const size_t nodes[] = {2562, 27000, 40002, 3102, 2755}, bones[] = {1, 1, 1, 16, 34};
    static const size_t tets[] = {15360, 162000, 240000, 18600, 16518};
    const palpa_skin_shape shape = _i / 2;
    palpa_robot *skeleton = NULL;
    palpa_skin *skin = make_skin(shape, _i % 2 ? 1000 : 0, 0, &skeleton);
    const palpa_skin_info *info = palpa_describe_skin(skin);
    if (_i % 2)
        ck_assert(info->node_count > 950 && info->node_count < 1050);
    else
        ck_assert(info->node_count == nodes[shape] && info->layer.tet_count == tets[shape]);
    ck_assert(info->bone_count == bones[shape] && (skeleton != NULL) == (bones[shape] > 1));
    const seam_errors e = measure_seams(skin);
    /* A texture rounds off creases, by a part of a texel. It does no more at a seam. */
    ck_assert_uint_gt(e.seam_count, 0);
    ck_assert_double_lt(e.across, shape == PALPA_BALL_SKIN ? 0.15 : 0.8);
    ck_assert_double_lt(e.on_seams, 1.25 * e.elsewhere);
    ck_assert_uint_eq(info->mended_count, 0);
    ck_assert_uint_eq(count_self_crossings(&info->layer), 0);
    check_skin(skin);
    check_atlas(skin);
    palpa_mesh_measures box;
    ck_assert_int_eq(palpa_measure_mesh(&info->surface, &box, NULL), PALPA_OK);
    const double length = palpa_default_skin_shape_def(shape).length;
    ck_assert_double_eq_tol(dvec_largest(dvec_sub(dvec_at(box.max, 0), dvec_at(box.min, 0))),
                            length, 0.02 * length);
    if (skeleton) {
        ck_assert_double_eq_tol(box.min[2], 0, 1e-12);
        check_skeleton(info, skeleton);
    }
    palpa_destroy_skin(skin);
    palpa_destroy_robot(skeleton);
}
END_TEST

START_TEST(no_leg_of_the_runner_pulls_on_another)
{
    palpa_robot *skeleton = NULL;
    palpa_skin *skin = make_skin(PALPA_RUNNER_SKIN, 0, 0, &skeleton);
    const palpa_skin_info *info = palpa_describe_skin(skin);
    size_t count = 0;
    for (size_t i = 0; i < PALPA_NODE_BONES * info->node_count; i++) {
        const dvec p = dvec_at(info->surface.vertices, i / PALPA_NODE_BONES);
        char leg[32];
        snprintf(leg, sizeof leg, "%s_%s_", p.y > 0 ? "left" : "right", p.x > 0 ? "front" : "hind");
        if (p.z < 0.4 && ++count)
            ASSERT_CONTAINS(palpa_describe_robot(skeleton)->def.links[info->bones[i]].name, leg);
    }
    ck_assert_uint_gt(count, 2000);
    palpa_destroy_skin(skin);
    palpa_destroy_robot(skeleton);
}
END_TEST

START_TEST(a_texture_comes_back_as_each_triangles_mean)
{
    palpa_context *context = test_context();
    palpa_skin *skin = make_skin(PALPA_BALL_SKIN, 600, 256, NULL);
    const palpa_skin_info *info = palpa_describe_skin(skin);
    const size_t count = (size_t)256 * 256;
    double *texels = calloc(count, sizeof *texels),
           *means = calloc(info->triangle_count, sizeof *means);
    const double *heights = info->surface.vertices + 2;
    palpa_baker *baker = NULL;
    ASSERT_OK(context, palpa_create_baker(context, skin, &baker));
    ASSERT_OK(context, palpa_bake_texture(
                           baker, palpa_host_array(heights, PALPA_FLOAT64, info->node_count, 24), 1,
                           palpa_doubles(texels, count)));
    ck_assert_int_eq(
        palpa_sample_skin_texture(skin, palpa_doubles(texels, count), 256, means, NULL), PALPA_OK);
    for (size_t t = 0; t < info->triangle_count; t++) {
        const uint32_t *c = info->surface.triangles + 3 * t;
        ck_assert_double_eq_tol(
            means[t], (heights[3 * c[0]] + heights[3 * c[1]] + heights[3 * c[2]]) / 3, 2e-5);
    }
    /* Of another size, and rising with v. */
    for (size_t row = 0; row < 1000; row++)
        texels[2 * row] = texels[2 * row + 1] = ((double)row + 0.5) / 1000;
    ck_assert_int_eq(palpa_sample_skin_texture(skin, palpa_doubles(texels, 2000), 2, means, NULL),
                     PALPA_OK);
    for (size_t t = 0; t < info->triangle_count; t++)
        ck_assert_double_eq_tol(
            means[t], (info->uvs[6 * t + 1] + info->uvs[6 * t + 3] + info->uvs[6 * t + 5]) / 3,
            1e-6);
    palpa_destroy_baker(baker);
    palpa_destroy_skin(skin);
    free(texels);
    free(means);
}
END_TEST

START_TEST(device_buffers_get_what_host_arrays_do)
{
    palpa_context *context = test_context();
    palpa_skin *skin = make_skin(PALPA_BALL_SKIN, 26, 32, NULL);
    float values[26][2], on_host[1024][2], fetched[1024][3];
    uint64_t seed = 1;
    for (size_t i = 0; i < 52; i++)
        values[i / 2][i % 2] = (float)random_between(&seed, 1, 2);
    palpa_baker *baker = NULL;
    pal_buffer in = {0}, out = {0};
    ASSERT_OK(context, palpa_create_baker(context, skin, &baker));
    ASSERT_OK(context, palpa_bake_texture(baker, palpa_floats(*values, 26), 2,
                                          palpa_floats(*on_host, 1024)));
    ASSERT_OK(context, pal_upload(context, &in, sizeof values, values));
    ASSERT_OK(context, pal_reserve(context, &out, sizeof fetched));
    ASSERT_OK(context, pal_fill(context, out, 0, sizeof fetched, 0));
    ASSERT_OK(context,
              palpa_bake_texture(baker, (palpa_array){NULL, in.memory, 0, 26, 0, PALPA_FLOAT32}, 2,
                                 (palpa_array){NULL, out.memory, 4, 1024, 12, PALPA_FLOAT32}));
    ASSERT_OK(context, pal_read(context, out, 0, sizeof fetched, fetched));
    size_t filled = 0;
    for (size_t i = 0; i < 1024; i++) {
        ck_assert(fetched[i][0] == 0 && fetched[i][1] == on_host[i][0] &&
                  fetched[i][2] == on_host[i][1]);
        ck_assert(on_host[i][0] == 0 || (on_host[i][0] >= 1 && on_host[i][0] <= 2));
        filled += on_host[i][0] != 0;
    }
    ck_assert_uint_gt(filled, 300);
    pal_release(context, &in);
    pal_release(context, &out);
    palpa_destroy_baker(baker);
    palpa_destroy_skin(skin);
}
END_TEST

START_TEST(bad_input_is_refused)
{
    palpa_context *context = test_context();
    palpa_skin *skin = make_skin(PALPA_BALL_SKIN, 26, 32, NULL), *none = NULL;
    static double numbers[1024];
    palpa_baker *baker = NULL;
    palpa_error error;
    const palpa_array values = palpa_doubles(numbers, 26), texels = palpa_doubles(numbers, 1024);
    ASSERT_OK(context, palpa_create_baker(context, skin, &baker));
    ck_assert(palpa_bake_texture(baker, values, 5, texels) &&
              strstr(palpa_context_message(context), "1 to 4"));
    ck_assert(palpa_bake_texture(baker, texels, 1, texels) &&
              strstr(palpa_context_message(context), "26 nodes"));
    ck_assert(palpa_bake_texture(baker, values, 1, values) &&
              strstr(palpa_context_message(context), "1024 texels"));
    numbers[3] = NAN;
    ck_assert(palpa_bake_texture(baker, values, 1, texels) &&
              strstr(palpa_context_message(context), "item 3"));
    ck_assert(palpa_sample_skin_texture(skin, texels, 1000, numbers, &error) &&
              strstr(error.message, "whole rows"));
    ck_assert(palpa_find_skin_uv(skin, 48, (double[]){1, 0, 0}, numbers, &error) &&
              strstr(error.message, "no triangle 48"));
    ck_assert(palpa_find_skin_uv(skin, 0, (double[]){1, 1, 0}, numbers, &error) &&
              strstr(error.message, "sum to 1"));
    palpa_skin_shape_def def = palpa_default_skin_shape_def(PALPA_SNAKE_SKIN);
    def.resolution = 16;
    ck_assert(palpa_make_skin(&def, &none, NULL, &error) && strstr(error.message, "do not fit"));
    def.bone_count = 1000;
    ck_assert(palpa_make_skin(&def, &none, NULL, &error) && strstr(error.message, "bone count"));
    def.node_count = 5;
    ck_assert(palpa_make_skin(&def, &none, NULL, &error) && strstr(error.message, "node count") &&
              !none);
    palpa_destroy_baker(baker);
    palpa_destroy_skin(skin);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "figures");
    tcase_add_loop_test(group, each_figure_is_sound_at_its_published_size_and_at_a_small_one, 0,
                        10);
    tcase_add_test(group, no_leg_of_the_runner_pulls_on_another);
    tcase_add_test(group, a_texture_comes_back_as_each_triangles_mean);
    tcase_add_test(group, bad_input_is_refused);
    tcase_add_test(add_group(suite, "small"), device_buffers_get_what_host_arrays_do);
}
