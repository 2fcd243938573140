/* The spherical hash, against closed forms, sums over every triangle, and the hierarchy. */
#include <stdlib.h>

#include "collision/spherical.h"
#include "palpa/opencl.h"
#include "support/deformed.h"
#include "support/winding.h"
#include "support/worlds.h"

enum {
    SPHERE,
    TORUS, /* whose centre is outside it */
    BOWL,  /* open, with a repeated triangle */
    SHAPES
};

static palpa_mesh make_torus(uint32_t cells)
{
    palpa_shape_def def = palpa_default_shape_def(PALPA_SHEET);
    def.cells[0] = def.cells[1] = cells;
    def.extent[0] = def.extent[1] = 1;
    palpa_mesh mesh = shape_mesh(def);
    for (double *p = mesh.vertices; p < mesh.vertices + 3 * mesh.vertex_count; p += 3) {
        /* The seams' vertices are twins. */
        const double a = 2 * M_PI * fmod(p[0] + 0.5, 1), b = 2 * M_PI * fmod(p[1] + 0.5, 1);
        dvec_put(p, 0, (dvec){(2 + cos(b)) * cos(a), (2 + cos(b)) * sin(a), sin(b)});
    }
    return mesh;
}

static palpa_mesh make_mesh(int shape, uint32_t cells)
{
    if (shape == TORUS)
        return make_torus(2 * cells);
    palpa_shape_def def = palpa_default_shape_def(PALPA_SPHERE);
    def.cells[0] = def.cells[1] = def.cells[2] = cells;
    palpa_mesh mesh = shape_mesh(def);
    if (shape == BOWL) {
        mesh.triangle_count -= mesh.triangle_count / 8;
        memcpy(mesh.triangles + 3 * mesh.triangle_count++, mesh.triangles, 3 * sizeof(uint32_t));
    }
    return mesh;
}

static size_t compare_round(hashed *h, size_t count, size_t every, uint64_t seed)
{
    float *points = points_round(h, count, every, seed);
    const size_t inside = compare_methods(h, points, count);
    free(points);
    return inside;
}

static void expect(const hashed *h, palpa_spherical_action action, palpa_spherical_cause cause)
{
    ck_assert_int_eq(report_of(h).action, action);
    ck_assert_int_eq(report_of(h).cause, cause);
}

START_TEST(a_point_in_a_box_leaves_by_the_nearest_face)
{
    palpa_mesh mesh = box_mesh((dvec){0, 0, 0}, (dvec){1, 2, 4}, 0);
    hashed h = hash_mesh(test_context(), &mesh, 2);
    if (_i)
        OK(pal_move_hash(h.hash));
    for (size_t v = 0; v < mesh.vertex_count; v++)
        h.vertices[3 * v] += 8;
    update_both(&h);
    const float points[][3] = {
        {0.5F, 1, 2}, {8.875F, 0.5F, 3}, {8.5F, 1, 4.25F}, {8.5F, 1.25F, 0.25F}};
    palpa_contacts found = {0}, again = {0};
    OK(palpa_find_spherical_contacts(h.hash, palpa_floats(points[0], 4), &found));
    expect(&h, PALPA_KEPT, PALPA_NO_CAUSE);
    ck_assert_uint_eq(report_of(&h).handed_over, 0);
    ck_assert_uint_eq(found.count, 2);
    const float places[2][3] = {{9, 0.5F, 3}, {8.5F, 1.25F, 0}}, normals[2][3] = {{1}, {0, 0, -1}};
    for (size_t i = 0; i < 2; i++) {
        const palpa_contact *c = found.contacts + i;
        ck_assert_uint_eq(c->vertices[0][0], 2 * i + 1);
        ck_assert_float_eq(c->weights[0][0], 1);
        ck_assert_float_eq_tol(c->gap, i ? -0.25F : -0.125F, 1e-6F);
        ck_assert_mem_eq(c->vertices[1], mesh.triangles + 3 * c->triangle, 3 * sizeof(uint32_t));
        for (size_t k = 0; k < 3; k++) {
            float blend = 0;
            for (size_t j = 0; j < 3; j++)
                blend += c->weights[1][j] * h.vertices[3 * c->vertices[1][j] + k];
            ck_assert_float_eq_tol(blend, places[i][k], 1e-5F);
            ck_assert_float_eq_tol(c->points[1][k], places[i][k], 1e-5F);
            ck_assert_float_eq_tol(c->normal[k], normals[i][k], 1e-5F);
            ck_assert_float_eq(c->points[0][k], points[2 * i + 1][k]);
        }
    }
    h.vertices[2] -= 0.01F;
    update_both(&h);
    OK(palpa_find_inside_contacts(h.reference, palpa_floats(points[0], 4), &again));
    ck_assert(again.contacts[0].key == found.contacts[0].key);
    ck_assert(again.contacts[1].key != found.contacts[0].key);
    palpa_free_contacts(&found);
    palpa_free_contacts(&again);
    free_hashed(&h);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(device_arrays_serve_as_host_ones_do)
{
    palpa_mesh mesh = make_mesh(BOWL, 2);
    hashed h = hash_mesh(test_context(), &mesh, 2);
    deform(&h, DENT, 1);
    OK(palpa_refit_hierarchy(h.reference, palpa_floats(h.vertices, mesh.vertex_count)));
    OK(palpa_update_spherical_hash(
        h.hash,
        palpa_device_array(h.reference->vertices.memory, PALPA_FLOAT32, 0, mesh.vertex_count, 0)));
    ck_assert_uint_gt(compare_round(&h, 9, 8, 1), 0);

    const float points[] = {7, 0.1F, 0, -0.1F, 7, 2, 0, 0};
    uint32_t words[] = {5, 5, 5, 5};
    pal_buffer in = {0}, out = {0};
    OK(pal_upload(h.context, &in, sizeof points, points));
    OK(pal_upload(h.context, &out, sizeof words, words));
    OK(palpa_find_spherical_inside(h.hash, palpa_device_array(in.memory, PALPA_FLOAT32, 4, 2, 16),
                                   palpa_device_array(out.memory, PALPA_UINT32, 4, 2, 8)));
    OK(pal_read(h.context, out, 0, sizeof words, words));
    ck_assert(words[0] == 5 && words[1] == 1 && words[2] == 5 && words[3] == 0);
    expect(&h, PALPA_KEPT, PALPA_NO_CAUSE);
    pal_release(h.context, &in);
    pal_release(h.context, &out);
    free_hashed(&h);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(nothing_is_inside_an_empty_mesh)
{
    const palpa_mesh mesh = {0};
    hashed h = hash_mesh(test_context(), &mesh, 0);
    update_both(&h);
    ck_assert_uint_eq(compare_methods(&h, (float[]){0, 0, 0}, 1), 0);
    ck_assert_uint_eq(compare_methods(&h, NULL, 0), 0);
    free_hashed(&h);
}
END_TEST

START_TEST(every_deformation_gives_the_hierarchys_bits)
{
    static const uint32_t bins[] = {0, 1, 2, 5, 16, 64};
    palpa_mesh mesh = make_mesh(_i % SHAPES, 8);
    hashed h = hash_mesh(test_context(), &mesh, bins[_i / SHAPES % 6]);
    if (_i >= 6 * SHAPES)
        OK(pal_move_hash(h.hash));
    size_t inside = 0, handed = 0;
    for (int frame = 0; frame < 2 * DEFORMATIONS; frame++) {
        const uint64_t seed = 100 * (uint64_t)_i + (uint64_t)frame;
        deform(&h, frame % DEFORMATIONS, seed);
        update_both(&h);
        inside += compare_round(&h, 200, frame % 2 ? 10 : 0, seed);
        handed += report_of(&h).handed_over;
    }
    /* Or else the hierarchy would be compared with itself. */
    ck_assert_uint_gt(inside, 500);
    ck_assert_uint_le(report_of(&h).fallbacks, 9);
    ck_assert_uint_lt(handed, _i / SHAPES % 6 < 4 ? 600 : 1500);
    free_hashed(&h);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(flags_follow_the_sum_over_every_triangle)
{
    palpa_mesh mesh = make_mesh(_i, 6);
    mesh.triangle_count -= _i == BOWL;
    hashed h = hash_mesh(test_context(), &mesh, 0);
    deform(&h, FOLD, 7);
    update_both(&h);
    float *points = points_round(&h, 500, 0, 1);
    uint32_t flags[500] = {0};
    OK(palpa_find_spherical_inside(h.hash, palpa_floats(points, 500), palpa_indices(flags, 500)));
    for (size_t i = 0; i < 500; i++)
        ck_assert_uint_eq(flags[i], fabs(true_winding(h.vertices, mesh.triangles,
                                                      mesh.triangle_count, points + 3 * i)) > 0.5);
    expect(&h, PALPA_KEPT, PALPA_NO_CAUSE);
    ck_assert_uint_lt(report_of(&h).handed_over, 5);
    free(points);
    free_hashed(&h);
    palpa_free_mesh(&mesh);
}
END_TEST

/* Each point is asked alone, so that no other's marks bring in the triangles that it needs. */
START_TEST(a_lone_point_finds_triangles_that_have_strayed)
{
    palpa_mesh mesh = make_mesh(_i % SHAPES, 12);
    hashed h = hash_mesh(test_context(), &mesh, 12);
    deform(&h, (deformation[]){DENT, TWIST, CRUMPLE}[_i / SHAPES], (uint64_t)_i);
    update_both(&h);
    float *points = points_round(&h, 100, 0, 2);
    for (size_t i = 0; i < 100; i++)
        compare_methods(&h, points + 3 * i, 1);
    expect(&h, PALPA_KEPT, PALPA_NO_CAUSE);
    ck_assert_uint_gt(report_of(&h).strays, 0);
    free(points);
    free_hashed(&h);
    palpa_free_mesh(&mesh);
}
END_TEST

/* On a lattice in the hash's own axes, which has the poles, the seam and the centre. */
START_TEST(poles_seam_and_centre_are_like_anywhere_else)
{
    palpa_mesh mesh = make_mesh(SPHERE, 10);
    hashed h = hash_mesh(test_context(), &mesh, (uint32_t[]){1, 3, 32}[_i]);
    const pal_bin_frame *frame = &h.hash->bins.frame;
    dvec rows[3];
    for (size_t k = 0; k < 3; k++)
        rows[k] =
            (dvec){frame->to_local[3 * k], frame->to_local[3 * k + 1], frame->to_local[3 * k + 2]};
    const double volume = dvec_dot(rows[0], dvec_cross(rows[1], rows[2]));
    const double steps[] = {-2.5, -1.2, -1e-6, 0, 1e-6, 1.2, 2.5};
    for (int i = 0; i < 343; i++) {
        const double u[3] = {steps[i % 7], steps[i / 7 % 7], steps[i / 49]};
        dvec p = {frame->centre[0], frame->centre[1], frame->centre[2]};
        for (size_t k = 0; k < 3; k++)
            p = dvec_add(
                p, dvec_scale(dvec_cross(rows[(k + 1) % 3], rows[(k + 2) % 3]), u[k] / volume));
        const size_t inside = compare_methods(&h, (float[]){(float)p.x, (float)p.y, (float)p.z}, 1);
        if (fabs(dvec_length(p) - 0.5) > 0.02)
            ck_assert_uint_eq(inside, dvec_length(p) < 0.5);
    }
    expect(&h, PALPA_KEPT, PALPA_NO_CAUSE);
    free_hashed(&h);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(points_within_rounding_of_the_surface_are_handed_over)
{
    palpa_mesh mesh = make_mesh(_i % SHAPES, 8);
    ck_assert_int_eq(palpa_place_mesh(&mesh, _i < SHAPES ? 0x1p-12 : 1,
                                      palpa_pose_at(_i < SHAPES ? 0 : 30, 0, 0), NULL),
                     PALPA_OK);
    hashed h = hash_mesh(test_context(), &mesh, 0);
    compare_methods(&h, h.vertices, mesh.vertex_count);
    ck_assert_uint_ge(report_of(&h).handed_over, mesh.vertex_count);
    uint64_t seed = 3;
    float *points = points_round(&h, 3000, 1, seed);
    for (size_t i = 0; i < 9000; i++)
        points[i] += (float)ldexp(random_between(&seed, -h.size, h.size), -14 - (int)(i / 3 % 15));
    ck_assert_uint_gt(compare_methods(&h, points, 3000), 500);
    expect(&h, PALPA_KEPT, PALPA_NO_CAUSE);
    free(points);
    free_hashed(&h);
    palpa_free_mesh(&mesh);
}
END_TEST

static void take_frame(hashed *h, deformation kind, size_t points)
{
    deform(h, kind, 5);
    update_both(h);
    compare_round(h, points, 0, 5);
}

START_TEST(the_report_says_what_happened)
{
    palpa_mesh mesh = make_mesh(SPHERE, 30);
    hashed h = hash_mesh(test_context(), &mesh, 0);
    for (int i = 0; i < 2; i++) {
        take_frame(&h, i ? SQUEEZE : TUMBLE, 20);
        expect(&h, PALPA_KEPT, PALPA_NO_CAUSE);
        ck_assert_uint_eq(report_of(&h).strays, 0);
    }
    take_frame(&h, CRUSH, 20);
    expect(&h, PALPA_FELL_BACK, PALPA_CRUSHED_AXES);
    take_frame(&h, MIRROR, 20);
    expect(&h, PALPA_FELL_BACK, PALPA_FLIPPED_AXES);
    take_frame(&h, MIRROR, 20);
    expect(&h, PALPA_REBINNED, PALPA_FLIPPED_AXES);
    take_frame(&h, MIRROR, 20);
    expect(&h, PALPA_KEPT, PALPA_NO_CAUSE);
    const palpa_spherical_report report = report_of(&h);
    ck_assert(report.frames == 6 && report.rebins == 1 && report.fallbacks == 2);

    free_hashed(&h);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(by_default_it_yields_to_spread_points_and_deep_dents)
{
    palpa_mesh mesh = make_mesh(SPHERE, 30);
    hashed h = hash_mesh(test_context(), &mesh, 0);
    palpa_destroy_spherical_hash(h.hash);
    OK(palpa_create_spherical_hash(h.tree, NULL, &h.hash));
    take_frame(&h, TUMBLE, 3);
    expect(&h, PALPA_KEPT, PALPA_NO_CAUSE);
    take_frame(&h, TUMBLE, 1000);
    expect(&h, PALPA_FELL_BACK, PALPA_SPREAD_POINTS);

    OK(palpa_rebuild_spherical_hash(h.hash, palpa_doubles(mesh.vertices, mesh.vertex_count)));
    for (int frame = 1; frame <= 6; frame++) {
        take_frame(&h, TWIST, frame < 5 ? 100 : 3);
        expect(&h,
               frame < 5    ? PALPA_FELL_BACK
               : frame == 5 ? PALPA_REBINNED
                            : PALPA_KEPT,
               frame < 6 ? PALPA_DENT : PALPA_NO_CAUSE);
    }
    free_hashed(&h);
    palpa_free_mesh(&mesh);
}
END_TEST

/* A ray from the middle of nested boxes is tested against the triangles of them all. */
START_TEST(by_default_it_yields_to_many_points_in_crowded_bins)
{
    palpa_mesh box = box_mesh((dvec){-1, -1, -1}, (dvec){1, 1, 1}, 0);
    enum {
        BOXES = 20
    };
    double vertices[BOXES][24];
    uint32_t triangles[BOXES][36];
    ck_assert(box.vertex_count == 8 && box.triangle_count == 12);
    for (uint32_t i = 0; i < BOXES; i++) {
        for (size_t k = 0; k < 24; k++)
            vertices[i][k] = box.vertices[k] * (1 + i / 64.0);
        for (size_t k = 0; k < 36; k++)
            triangles[i][k] = box.triangles[k] + 8 * i;
    }
    const palpa_mesh mesh = {.vertices = vertices[0],
                             .vertex_count = (size_t)8 * BOXES,
                             .triangles = triangles[0],
                             .triangle_count = (size_t)12 * BOXES};
    hashed h = hash_mesh(test_context(), &mesh, 0);
    ck_assert_uint_gt(compare_round(&h, 1000, 0, 1), 0);
    expect(&h, PALPA_KEPT, PALPA_NO_CAUSE);

    palpa_destroy_spherical_hash(h.hash);
    OK(palpa_create_spherical_hash(h.tree, NULL, &h.hash));
    compare_round(&h, 2, 0, 1);
    expect(&h, PALPA_KEPT, PALPA_NO_CAUSE);
    compare_round(&h, 1000, 0, 1);
    expect(&h, PALPA_FELL_BACK, PALPA_CROWDED_BINS);
    free_hashed(&h);
    palpa_free_mesh(&box);
}
END_TEST

START_TEST(tears_soups_and_outliers_fall_back)
{
    palpa_mesh mesh = make_mesh(TORUS, 20);
    uint64_t seed = 1;
    if (_i == 1 || _i == 2) /* joins vertices at random, with or without changing the rim */
        for (size_t i = 0; i < 3 * mesh.triangle_count; i++) {
            if (_i == 1)
                mesh.triangles[i] = random_bits(&seed) % (uint32_t)mesh.vertex_count;
            else if (i < 3 * mesh.vertex_count)
                mesh.vertices[i] = random_between(&seed, -1, 1);
        }
    hashed h = hash_mesh(test_context(), &mesh, 8);
    h.vertices[_i ? 300 : 0] += _i == 3 ? 1e8F : 0.3F;
    update_both(&h);
    compare_round(&h, 1000, 0, 1);
    expect(&h, PALPA_FELL_BACK,
           (palpa_spherical_cause[]){PALPA_TORN, PALPA_MANY_HOLES, PALPA_CROWDED_BINS,
                                     PALPA_DENT}[_i]);
    update_both(&h);
    compare_round(&h, 50, 0, 2);
    if (_i == 0)
        expect(&h, PALPA_KEPT, PALPA_NO_CAUSE);
    free_hashed(&h);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(the_callers_refits_do_not_reach_the_hash)
{
    palpa_mesh mesh = make_mesh(SPHERE, 4);
    hashed h = hash_mesh(test_context(), &mesh, 0);
    take_frame(&h, CRUSH, 20);
    OK(palpa_refit_hierarchy(h.tree, palpa_doubles(mesh.vertices, mesh.vertex_count)));
    ck_assert_uint_eq(compare_methods(&h, (float[]){0.1F, 0.2F, 0.05F}, 1), 0);
    free_hashed(&h);
    palpa_free_mesh(&mesh);
}
END_TEST

START_TEST(bad_arguments_are_refused_and_change_nothing)
{
    const size_t memory = palpa_context_memory(test_context());
    palpa_mesh mesh = make_mesh(SPHERE, 4);
    hashed h = hash_mesh(test_context(), &mesh, 0);
    OK(pal_move_hash(h.hash));
    palpa_spherical_def def = palpa_default_spherical_def();
    palpa_spherical_hash *other = h.hash;
    def.bins = PALPA_MAX_BINS + 1;
    ASSERT_REFUSED(palpa_create_spherical_hash(h.tree, &def, &other), PALPA_INVALID_ARGUMENT,
                   "bins is 257");
    ck_assert_ptr_null(other);
    ASSERT_REFUSED(palpa_update_spherical_hash(h.hash, palpa_floats(h.vertices, 2)),
                   PALPA_INVALID_ARGUMENT, "the array has 2");
    mesh.vertices[4] = NAN;
    const palpa_array bad = palpa_doubles(mesh.vertices, mesh.vertex_count);
    ASSERT_REFUSED(palpa_update_spherical_hash(h.hash, bad), PALPA_INVALID_ARGUMENT,
                   "item 1 is NaN");
    palpa_contacts found = {0};
    ASSERT_REFUSED(palpa_find_spherical_contacts(h.hash, bad, &found), PALPA_INVALID_ARGUMENT,
                   "points: item 1");
    ASSERT_REFUSED(palpa_find_inside_contacts(h.tree, bad, NULL), PALPA_INVALID_ARGUMENT, "NULL");
    ASSERT_REFUSED(palpa_find_spherical_inside(h.hash, bad, (palpa_array){0}),
                   PALPA_INVALID_ARGUMENT, "inside: the array has 0");
    ck_assert_uint_eq(report_of(&h).frames, 0);
    ck_assert_uint_gt(compare_round(&h, 50, 0, 1), 0);
    free_hashed(&h);
    palpa_free_mesh(&mesh);
    ck_assert_uint_eq(palpa_context_memory(test_context()), memory);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *small = add_group(suite, "small");
    tcase_add_loop_test(small, a_point_in_a_box_leaves_by_the_nearest_face, 0, 2);
    tcase_add_test(small, device_arrays_serve_as_host_ones_do);
    tcase_add_test(small, nothing_is_inside_an_empty_mesh);

    TCase *cases = add_group(suite, "cases");
    tcase_add_loop_test(cases, every_deformation_gives_the_hierarchys_bits, 0, 12 * SHAPES);
    tcase_add_loop_test(cases, flags_follow_the_sum_over_every_triangle, 0, SHAPES);
    tcase_add_loop_test(cases, a_lone_point_finds_triangles_that_have_strayed, 0, 3 * SHAPES);
    tcase_add_loop_test(cases, poles_seam_and_centre_are_like_anywhere_else, 0, 3);
    tcase_add_loop_test(cases, points_within_rounding_of_the_surface_are_handed_over, 0,
                        2 * SHAPES);
    tcase_add_test(cases, the_report_says_what_happened);
    tcase_add_test(cases, by_default_it_yields_to_spread_points_and_deep_dents);
    tcase_add_test(cases, by_default_it_yields_to_many_points_in_crowded_bins);
    tcase_add_loop_test(cases, tears_soups_and_outliers_fall_back, 0, 4);
    tcase_add_test(cases, the_callers_refits_do_not_reach_the_hash);
    tcase_add_test(cases, bad_arguments_are_refused_and_change_nothing);
}
