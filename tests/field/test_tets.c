/* Fields that tets carry: closed forms, brute force, updates, self-contact and refusals. */
#include <math.h>
#include <stdlib.h>

#include "runtime/array.h"
#include "support/jobs.h"
#include "support/solid_fields.h"

enum {
    COUNT = 600
};

static void scatter(float (*points)[3], uint64_t seed, double reach)
{
    for (int i = 0; i < COUNT; i++)
        for (int k = 0; k < 3; k++)
            points[i][k] = (float)random_between(&seed, -reach, reach);
}

static palpa_contacts contacts_of(palpa_tet_field *field, const float *points, size_t count)
{
    palpa_contacts found = {0};
    ASSERT_OK(test_context(), palpa_find_tet_contacts(field, palpa_floats(points, count), &found));
    return found;
}

static uint32_t tet_at(palpa_tet_field *field, float x, float y, float z)
{
    uint32_t tet = 0;
    ASSERT_OK(test_context(),
              palpa_find_tets(field, palpa_floats((float[]){x, y, z}, 1), palpa_indices(&tet, 1)));
    return tet;
}

/* A tet that repeats a vertex, and uses one that no other has; then two on one face, the second
 * mirrored. */
static const float pair_vertices[6][3] = {{0, 0, 0}, {1, 0, 0},  {0, 1, 0},
                                          {0, 0, 1}, {0, 0, -1}, {9, 9, 9}};
static const uint32_t pair_tets[3][4] = {{0, 0, 1, 5}, {0, 1, 2, 3}, {0, 1, 2, 4}};

START_TEST(a_tet_with_no_inner_node_gives_the_nearest_face)
{
    palpa_tet_field *field = field_of_arrays(*pair_vertices, 6, *pair_tets, 3);
    ck_assert_uint_eq(palpa_describe_tet_field(field)->inner_count, 0);
    ck_assert_uint_eq(tet_at(field, 0.25F, 0.25F, 0), 1);
    ck_assert_uint_eq(tet_at(field, 0.25F, 0.25F, -0.25F), 2);
    ck_assert_uint_eq(tet_at(field, 2, 2, 2), PALPA_NO_TET);
    palpa_contacts found = contacts_of(field, (float[]){1, 1, 1, 0.125F, 0.25F, 0.0625F}, 2);
    ck_assert_uint_eq(found.count, 1);
    const palpa_contact *c = found.contacts;
    ck_assert(c->kind == PALPA_VERTEX_FACE && c->vertices[0][0] == 1);
    ck_assert_float_eq_tol(c->gap, -0.125, 1e-6);
    ck_assert_float_eq_tol(c->normal[0], -1, 1e-6);
    ASSERT_OK(test_context(), palpa_find_tet_contacts(field, (palpa_array){0}, &found));
    ck_assert_uint_eq(found.count, 0);
    palpa_free_contacts(&found);
    palpa_destroy_tet_field(field);
}
END_TEST

START_TEST(an_inverted_tet_yields_to_an_upright_one)
{
    palpa_tet_field *field = field_of_arrays(*pair_vertices, 6, *pair_tets, 3);
    float moved[6][3];
    memcpy(moved, pair_vertices, sizeof moved);
    moved[3][2] = -2;
    ASSERT_OK(test_context(), palpa_update_tet_field(field, palpa_floats(*moved, 6)));
    ck_assert_uint_eq(tet_at(field, 0.125F, 0.125F, -0.5F), 2);
    ck_assert_uint_eq(tet_at(field, 0.125F, 0.125F, -1), 1);
    moved[3][2] = 0;
    ASSERT_OK(test_context(), palpa_update_tet_field(field, palpa_floats(*moved, 6)));
    ck_assert_uint_eq(tet_at(field, 0.125F, 0.125F, 0), 2);
    ck_assert_uint_eq(tet_at(field, 0.875F, 0.875F, 0), PALPA_NO_TET);
    palpa_destroy_tet_field(field);
}
END_TEST

/* Under the middle of a face the depth is linear, so interpolation is exact. */
START_TEST(a_box_has_its_closed_form)
{
    const double scale = (const double[]){1, 0x1p-20, 0x1p28}[_i];
    palpa_mesh mesh = make_tets(PALPA_BOX, 1, 8, 8);
    ck_assert(!palpa_place_mesh(&mesh, scale, palpa_pose_at(0, 0, 0), NULL));
    palpa_tet_field *field = field_of(&mesh);
    float *depths = depths_of(field), points[COUNT][3];
    for (size_t v = 0; v < mesh.vertex_count; v++) {
        const double *p = mesh.vertices + 3 * v;
        ck_assert_double_eq_tol(
            depths[v], scale / 2 - fmax(fmax(fabs(p[0]), fabs(p[1])), fabs(p[2])), 1e-6 * scale);
    }
    scatter(points, 1, 0.124 * scale);
    for (int i = 0; i < COUNT; i++)
        points[i][i % 3] += (float)((i % 2 ? 0.375 : -0.375) * scale);
    palpa_contacts found = contacts_of(field, *points, COUNT);
    ck_assert_uint_eq(found.count, COUNT);
    for (int i = 0; i < COUNT; i++) {
        const palpa_contact *c = found.contacts + i;
        ck_assert_uint_eq(c->kind, PALPA_VERTEX_TET);
        ck_assert_double_eq_tol(c->gap / scale, fabsf(points[i][i % 3]) / scale - 0.5, 1e-6);
        ck_assert_double_eq_tol(c->normal[i % 3], i % 2 ? 1 : -1, 1e-6);
    }
    palpa_free_contacts(&found);
    free(depths);
    palpa_destroy_tet_field(field);
    palpa_free_mesh(&mesh);
}
END_TEST

/* The mean errors of the depth and of the normal. */
static void measure_ball(uint32_t cells, double errors[2])
{
    palpa_mesh mesh = make_tets(PALPA_SPHERE, 1, cells, cells);
    palpa_tet_field *field = field_of(&mesh);
    float points[COUNT][3];
    scatter(points, 2, 0.5);
    palpa_contacts found = contacts_of(field, *points, COUNT);
    ck_assert_uint_gt(found.count, COUNT * 4 / 10);
    errors[0] = errors[1] = 0;
    for (const palpa_contact *c = found.contacts; c < found.contacts + found.count; c++) {
        const float *p = c->points[0], *n = c->normal;
        const double r = hypotf(hypotf(p[0], p[1]), p[2]);
        errors[0] += fabs(c->gap - (r - 0.5)) / (double)found.count;
        errors[1] +=
            hypot(hypot(n[0] - p[0] / r, n[1] - p[1] / r), n[2] - p[2] / r) / (double)found.count;
    }
    palpa_free_contacts(&found);
    palpa_destroy_tet_field(field);
    palpa_free_mesh(&mesh);
}

/* Linear elements are of second order in the value, and of first order in the slope. */
START_TEST(a_ball_converges_to_its_closed_form)
{
    double coarse[2], fine[2];
    measure_ball(8, coarse);
    measure_ball(16, fine);
    ck_assert_double_lt(fine[0], fmin(0.003, coarse[0] / 3));
    ck_assert_double_lt(fine[1], fmin(0.1, coarse[1] / 1.6));
}
END_TEST

static void shuffle_corners(palpa_mesh *mesh, uint64_t seed)
{
    for (uint32_t *v = mesh->tets; v < mesh->tets + 4 * mesh->tet_count; v += 4) {
        const uint32_t k = random_bits(&seed) % 4, first = v[0];
        v[0] = v[k];
        v[k] = first;
    }
    ck_assert(!palpa_find_boundary(mesh, NULL));
}

/* The larger moves invert many tets. */
START_TEST(answers_are_those_of_trying_every_tet)
{
    palpa_mesh mesh = make_tets(PALPA_SPHERE, 1, 5, 5);
    shuffle_corners(&mesh, 3);
    palpa_tet_field *field = field_of(&mesh);
    uint64_t seed = 4;
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        mesh.vertices[i] += 0.03 * _i * random_between(&seed, -1, 1);
    check_update(field, &mesh);
    float points[COUNT][3];
    scatter(points, 5, 0.5);
    ck_assert_uint_gt(check_against_every_tet(field, &mesh, *points, COUNT), COUNT / 10);
    palpa_destroy_tet_field(field);
    palpa_free_mesh(&mesh);
}
END_TEST

/* Every coordinate is a multiple of 1/16, so the oracle's signs are exact. */
START_TEST(ties_go_to_the_lowest_tet)
{
    palpa_mesh mesh = make_tets(PALPA_BOX, 1, 4, 4);
    shuffle_corners(&mesh, 6);
    palpa_tet_field *field = field_of(&mesh);
    float points[COUNT][3];
    uint32_t tets[COUNT];
    scatter(points, 7, 0.55);
    for (int i = 0; i < 3 * COUNT; i++)
        points[i / 3][i % 3] = roundf(points[i / 3][i % 3] * 16) / 16;
    ASSERT_OK(test_context(),
              palpa_find_tets(field, palpa_floats(*points, COUNT), palpa_indices(tets, COUNT)));
    for (int i = 0; i < COUNT; i++) {
        uint32_t lowest = 0;
        while (lowest < mesh.tet_count && least_weight(&mesh, lowest, points[i]) < 0)
            lowest++;
        ck_assert_uint_eq(tets[i], lowest < mesh.tet_count ? lowest : PALPA_NO_TET);
    }
    palpa_destroy_tet_field(field);
    palpa_free_mesh(&mesh);
}
END_TEST

/* In so coarse a mesh, the tests round more than the points do. */
START_TEST(no_point_is_lost_between_tets)
{
    palpa_mesh mesh = make_tets(PALPA_SPHERE, 1, 2, 2);
    shuffle_corners(&mesh, 11);
    ck_assert(!palpa_place_mesh(&mesh, 1, palpa_pose_turned((double[]){1, 2, 3}, 1), NULL));
    palpa_tet_field *field = field_of(&mesh);
    const size_t tries = 200000;
    float(*points)[3] = calloc(tries, sizeof *points);
    uint64_t seed = 8;
    size_t count = 0;
    /* On corners, edges and faces in turn, and away from the boundary. */
    for (size_t t = 0; t < tries; t++) {
        const double s = t % 3 > 0 ? random_between(&seed, 0, 0.5) : 0;
        const double u = t % 3 > 1 ? random_between(&seed, 0, 0.5) : 0;
        const uint32_t *v = mesh.tets + 4 * (random_bits(&seed) % mesh.tet_count);
        float *p = points[count];
        for (size_t k = 0; k < 3; k++)
            p[k] = (float)((1 - s - u) * mesh.vertices[3 * v[0] + k] +
                           s * mesh.vertices[3 * v[1] + k] + u * mesh.vertices[3 * v[3] + k]);
        count += hypotf(hypotf(p[0], p[1]), p[2]) < 0.3F;
    }
    palpa_contacts found = contacts_of(field, *points, count);
    ck_assert_uint_gt(count, tries / 20);
    ck_assert_uint_eq(found.count, count);
    palpa_free_contacts(&found);
    free(points);
    palpa_destroy_tet_field(field);
    palpa_free_mesh(&mesh);
}
END_TEST

/* Its tets are 4,000 times as wide as they are thick, and lie askew. */
START_TEST(a_foil_holds_the_points_of_its_middle_plane_and_no_others)
{
    const palpa_pose pose = palpa_pose_turned((double[]){1, 2, 3}, 1);
    palpa_mesh mesh = make_tets(PALPA_BOX, 0x1p-13, 1, 4);
    ck_assert(!palpa_place_mesh(&mesh, 1, pose, NULL));
    palpa_tet_field *field = field_of(&mesh);
    float points[COUNT][3];
    scatter(points, 10, 0.49);
    for (int i = 0; i < COUNT; i++) {
        double placed[3];
        palpa_place_point(pose, (double[]){i % 2 ? 0x1p-13 : 0, points[i][1], points[i][2]},
                          placed);
        for (int k = 0; k < 3; k++)
            points[i][k] = (float)placed[k];
    }
    palpa_contacts found = contacts_of(field, *points, COUNT);
    ck_assert_uint_eq(found.count, COUNT / 2);
    for (size_t i = 0; i < found.count; i++) {
        ck_assert_uint_eq(found.contacts[i].vertices[0][0], 2 * i);
        ck_assert_double_eq_tol(found.contacts[i].gap, -0x1p-14, 1e-6);
    }
    palpa_free_contacts(&found);
    palpa_destroy_tet_field(field);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(updates_give_the_bits_of_measuring_afresh)
{
    palpa_mesh mesh = make_tets(PALPA_BOX, 1, 10, 10);
    palpa_tet_field *field = field_of(&mesh);
    const palpa_tet_field_info *info = palpa_describe_tet_field(field);
    ck_assert_uint_eq(info->inner_count, 9 * 9 * 9 + 10 * 10 * 10);
    ck_assert_uint_eq(check_update(field, &mesh), 0);
    /* The whole top leaves the nodes that were nearest to it. */
    for (size_t v = 0; v < mesh.vertex_count; v++)
        mesh.vertices[3 * v + 2] += mesh.vertices[3 * v + 2] == 0.5 ? 0.0625 : 0;
    ck_assert_uint_lt(check_update(field, &mesh), info->inner_count / 2);
    uint64_t seed = 9;
    size_t recomputed = 0;
    /* Single vertices go in, which brings the boundary to new nodes, or out, which takes it away.
     */
    for (int turn = 0; turn < 30; turn++) {
        for (int moved = 0; moved < 2; moved++) {
            const uint32_t bits = random_bits(&seed);
            const size_t v = turn % 3 ? mesh.triangles[bits % (3 * mesh.triangle_count)]
                                      : bits % mesh.vertex_count;
            const double factor = random_between(&seed, 0.6, 1.2);
            for (size_t k = 0; k < 3; k++)
                mesh.vertices[3 * v + k] *= factor;
        }
        recomputed += check_update(field, &mesh);
    }
    ck_assert_uint_gt(recomputed, 0);
    ck_assert_uint_lt(recomputed, 30 * info->inner_count / 5);
    ASSERT_OK(test_context(),
              palpa_rebuild_tet_field(field, palpa_doubles(mesh.vertices, mesh.vertex_count)));
    ck_assert_uint_eq(info->recomputed, info->inner_count);
    /* This spoils the trees, which are built again. */
    for (size_t i = 0; i < 3 * mesh.vertex_count; i += 9)
        mesh.vertices[i] = random_between(&seed, -2, 2);
    check_update(field, &mesh);
    palpa_destroy_tet_field(field);
    palpa_free_mesh(&mesh);
}
END_TEST

static palpa_array upload(palpa_context *context, pal_buffer *buffer, const float *spaced,
                          size_t count)
{
    ASSERT_OK(context, pal_upload(context, buffer, (4 * count + 1) * sizeof *spaced, spaced));
    return (palpa_array){
        .buffer = buffer->memory, .offset = 4, .count = count, .stride = 16, .type = PALPA_FLOAT32};
}

START_TEST(device_arrays_give_what_host_arrays_do)
{
    palpa_context *context = test_context();
    palpa_mesh mesh = make_tets(PALPA_BOX, 1, 1, 1);
    palpa_tet_field *fields[2] = {field_of(&mesh), field_of(&mesh)};
    float vertices[1 + 4 * 9] = {0};
    ck_assert_uint_eq(mesh.vertex_count, 9);
    for (size_t i = 0; i < 27; i++)
        vertices[1 + i + i / 3] = (float)mesh.vertices[i] * (i % 3 ? 1.25F : 1);
    const float points[1 + 4 * 3] = {0, 0.1F, 0.5F, 0, 0, 2, 0, 0, 0, -0.4F, 0, 0.1F};
    pal_buffer buffers[2] = {{0}};
    const palpa_array arrays[2][2] = {
        {palpa_host_array(vertices + 1, PALPA_FLOAT32, 9, 16),
         palpa_host_array(points + 1, PALPA_FLOAT32, 3, 16)},
        {upload(context, &buffers[0], vertices, 9), upload(context, &buffers[1], points, 3)}};
    palpa_contacts found[2] = {{0}};
    for (int k = 0; k < 2; k++) {
        ASSERT_OK(context, palpa_update_tet_field(fields[k], arrays[k][0]));
        ck_assert_uint_eq(palpa_describe_tet_field(fields[k])->recomputed, 1);
        ASSERT_OK(context, palpa_find_tet_contacts(fields[k], arrays[k][1], &found[k]));
        ck_assert_uint_eq(found[k].count, 2);
    }
    ck_assert_mem_eq(found[0].contacts, found[1].contacts, 2 * sizeof(palpa_contact));
    for (int k = 0; k < 2; k++) {
        palpa_free_contacts(&found[k]);
        palpa_destroy_tet_field(fields[k]);
        pal_release(context, &buffers[k]);
    }
    palpa_free_mesh(&mesh);
}
END_TEST

#define ASSERT_REFUSED(call, part)                                                                 \
    do {                                                                                           \
        ck_assert_int_eq(call, PALPA_INVALID_ARGUMENT);                                            \
        ASSERT_CONTAINS(palpa_context_message(test_context()), part);                              \
    } while (0)

START_TEST(bad_meshes_are_refused)
{
    palpa_context *context = test_context();
    const uint64_t memory = palpa_context_memory(context);
    const palpa_array vertices = palpa_floats(*pair_vertices, 6), none = {0};
    const palpa_array tets = palpa_indices(*pair_tets, 3);
    palpa_tet_field *field = NULL;
    ASSERT_REFUSED(palpa_create_tet_field(context, vertices, tets, NULL), "NULL");
    ASSERT_REFUSED(palpa_create_tet_field(context, vertices, none, &field), "there are 0");
    ASSERT_REFUSED(palpa_create_tet_field(context, vertices,
                                          palpa_indices(*pair_tets, PALPA_MAX_TETS + 1), &field),
                   "must be from 1");
    ASSERT_REFUSED(palpa_create_tet_field(context, palpa_floats(*pair_vertices, 5), tets, &field),
                   "tets");
    ASSERT_REFUSED(palpa_create_tet_field(context, vertices, palpa_indices(*pair_tets, 1), &field),
                   "no boundary");
    float bad[6][3];
    memcpy(bad, pair_vertices, sizeof bad);
    for (int k = 0; k < 2; k++) {
        bad[4][0] = k ? NAN : 2e9F;
        ASSERT_REFUSED(palpa_create_tet_field(context, palpa_floats(*bad, 6), tets, &field),
                       "item 4");
    }
    ck_assert_ptr_null(field);
    ck_assert_uint_eq(palpa_context_memory(context), memory);
}
END_TEST

START_TEST(a_refused_call_changes_nothing)
{
    palpa_tet_field *field = field_of_arrays(*pair_vertices, 6, *pair_tets, 3);
    float bad[6][3] = {[4] = {NAN}}, depth = 0;
    const palpa_array points = palpa_floats(*bad, 6);
    palpa_contacts found = contacts_of(field, *bad, 4);
    ASSERT_REFUSED(palpa_update_tet_field(field, points), "item 4");
    ASSERT_REFUSED(palpa_rebuild_tet_field(field, palpa_floats(*bad, 4)), "the field has 6");
    ASSERT_REFUSED(palpa_find_tet_contacts(field, points, &found), "item 4");
    ASSERT_REFUSED(palpa_find_tet_self_contacts(field, NULL), "NULL");
    ASSERT_REFUSED(palpa_find_tets(field, points, (palpa_array){0}), "tets");
    ASSERT_REFUSED(palpa_read_tet_field(field, palpa_floats(&depth, 1)), "depths");
    ck_assert_uint_eq(found.count, 4);
    ck_assert_uint_eq(tet_at(field, 0.25F, 0.25F, -0.25F), 2);
    ck_assert_int_eq(palpa_update_tet_field(NULL, points), PALPA_INVALID_ARGUMENT);
    palpa_free_contacts(&found);
    palpa_destroy_tet_field(field);
}
END_TEST

START_TEST(every_tuning_gives_the_same_bits)
{
    palpa_context *context = tuned_context(_i);
    ck_assert(hash_of(context, &pal_tet_field_workload, PAL_FULL) ==
              hash_of(test_context(), &pal_tet_field_workload, PAL_FULL));
    palpa_destroy_context(context);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *small = add_group(suite, "small"), *fields = add_group(suite, "fields");
    tcase_add_test(small, device_arrays_give_what_host_arrays_do);
    tcase_add_test(fields, a_tet_with_no_inner_node_gives_the_nearest_face);
    tcase_add_test(fields, an_inverted_tet_yields_to_an_upright_one);
    tcase_add_loop_test(fields, a_box_has_its_closed_form, 0, 3);
    tcase_add_test(fields, a_ball_converges_to_its_closed_form);
    tcase_add_loop_test(fields, answers_are_those_of_trying_every_tet, 0, 4);
    tcase_add_test(fields, ties_go_to_the_lowest_tet);
    tcase_add_test(fields, no_point_is_lost_between_tets);
    tcase_add_test(fields, a_foil_holds_the_points_of_its_middle_plane_and_no_others);
    tcase_add_test(fields, updates_give_the_bits_of_measuring_afresh);
    tcase_add_test(fields, bad_meshes_are_refused);
    tcase_add_test(fields, a_refused_call_changes_nothing);
    tcase_add_loop_test(add_group(suite, "tunings"), every_tuning_gives_the_same_bits, 0,
                        TEST_TUNINGS);
}
