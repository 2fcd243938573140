/* Meshes between levels, on a distorted sphere that has a fin on one edge. */
#include <stdlib.h>

#include "geometry/bisection.h"
#include "support/worlds.h"

typedef struct sample {
    pal_levels levels;
    size_t vertex_count, count;
    double *points;
    bool *active;
    pal_patch *patches;
} sample;

static sample make_sample(uint64_t seed)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.cells[0] = shape.cells[1] = shape.cells[2] = 2;
    palpa_mesh mesh = shape_mesh(shape);
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        mesh.vertices[i] += random_between(&seed, -0.1, 0.1);
    uint32_t *last = mesh.triangles + 3 * (mesh.triangle_count - 1);
    last[0] = mesh.triangles[0], last[1] = mesh.triangles[1];
    sample s = {.count = 0};
    ck_assert_int_eq(pal_make_levels(mesh.vertices, mesh.vertex_count, mesh.triangles,
                                     mesh.triangle_count, 3, &s.levels, NULL),
                     PALPA_OK);
    s.vertex_count = pal_finest_level(&s.levels)->vertex_count;
    s.points = realloc(mesh.vertices, s.vertex_count * sizeof(double[3]));
    free(mesh.triangles);
    pal_spread_over_levels(&s.levels, 0, s.points, 3);
    s.active = calloc(s.vertex_count, sizeof *s.active);
    for (int i = 0; i < 40; i++)
        s.active[random_bits(&seed) % s.vertex_count] = true;
    pal_close_selection(&s.levels, s.active);
    s.patches = calloc(pal_finest_level(&s.levels)->triangle_count, sizeof *s.patches);
    s.count = pal_list_patches(&s.levels, s.active, s.patches);
    return s;
}

static void free_sample(sample s)
{
    pal_free_levels(&s.levels);
    free(s.points);
    free(s.active);
    free(s.patches);
}

static dvec area_of(const double *points, const uint32_t *corners)
{
    const dvec a = dvec_at(points, corners[0]);
    return dvec_cross(dvec_sub(dvec_at(points, corners[1]), a),
                      dvec_sub(dvec_at(points, corners[2]), a));
}

static dvec point_of(const double *points, pal_patch patch, const double weights[3])
{
    dvec sum = {0};
    for (size_t k = 0; k < 3; k++)
        sum = dvec_add(sum, dvec_scale(dvec_at(points, patch.corners[k]), weights[k]));
    return sum;
}

/* A crack is a vertex in the middle of an edge. */
START_TEST(any_closed_selection_has_no_cracks)
{
    const sample s = make_sample((uint64_t)_i);
    ck_assert_uint_lt(s.count, pal_finest_level(&s.levels)->triangle_count / 2);
    bool *is_used = calloc(s.vertex_count, sizeof *is_used);
    for (size_t i = 0; i < 3 * s.count; i++)
        is_used[s.patches[i / 3].corners[i % 3]] = true;
    ck_assert_mem_eq(is_used, s.active, s.vertex_count);
    double nearest = INFINITY;
    for (size_t i = 0; i < 3 * s.count; i++) {
        double weights[3] = {0.5, 0.5, 0.5};
        weights[i % 3] = 0;
        const dvec middle = point_of(s.points, s.patches[i / 3], weights);
        for (size_t v = 0; v < s.vertex_count; v++)
            if (is_used[v])
                nearest = fmin(nearest, dvec_length(dvec_sub(dvec_at(s.points, v), middle)));
    }
    ck_assert_double_gt(nearest, 1e-9);
    free(is_used);
    free_sample(s);
}
END_TEST

START_TEST(the_finest_triangles_tile_the_active_ones_however_those_move)
{
    uint64_t seed = 100 + (uint64_t)_i;
    const sample s = make_sample(seed);
    const pal_level *finest = pal_finest_level(&s.levels);
    for (size_t i = 0; i < 3 * s.vertex_count; i++)
        s.points[i] += random_between(&seed, -1, 1);
    pal_spread_from_active(&s.levels, s.active, s.points);
    size_t t = 0;
    for (const pal_patch *patch = s.patches; patch < s.patches + s.count; patch++) {
        const size_t parts = (size_t)64 >> patch->depth, first = t;
        ck_assert_uint_eq(pal_first_finest(&s.levels, *patch), first);
        const dvec part = dvec_scale(area_of(s.points, patch->corners), 1 / (double)parts);
        for (; t < first + parts; t++)
            ck_assert(dvec_length(dvec_sub(area_of(s.points, finest->triangles + 3 * t), part)) <
                      1e-12);

        size_t off = random_bits(&seed) % 4;
        double weights[4];
        for (size_t k = 0; k < 4; k++)
            weights[k] = k == off ? 0 : random_between(&seed, 0, 1);
        const dvec point = point_of(s.points, *patch, weights);
        const pal_patch found = pal_find_finest(&s.levels, *patch, weights, &off);
        ck_assert(found.index >= first && found.index < t);
        ck_assert_mem_eq(found.corners, finest->triangles + 3 * (size_t)found.index, 12);
        ck_assert(dvec_length(dvec_sub(point_of(s.points, found, weights), point)) < 1e-12);
        ck_assert(fmin(fmin(weights[0], weights[1]), weights[2]) >= 0);
        ck_assert(off == 3 || weights[off] == 0);
    }
    ck_assert_uint_eq(t, finest->triangle_count);
    free_sample(s);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "bisection");
    tcase_add_loop_test(group, any_closed_selection_has_no_cracks, 0, 8);
    tcase_add_loop_test(group, the_finest_triangles_tile_the_active_ones_however_those_move, 0, 8);
}
