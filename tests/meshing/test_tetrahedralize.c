/* Filling generated surfaces, whose volumes have closed forms. */
#include <stdlib.h>
#include <string.h>

#include "support/fillings.h"
#include "support/jobs.h"

static palpa_mesh ball(double radius, dvec centre)
{
    palpa_shape_def def = palpa_default_shape_def(PALPA_SPHERE);
    def.radius = radius;
    palpa_mesh mesh = shape_mesh(def);
    palpa_place_mesh(&mesh, 1, palpa_pose_at(centre.x, centre.y, centre.z), NULL);
    return mesh;
}

static palpa_mesh block(dvec min, dvec max)
{
    return box_mesh(min, max, 0);
}

/* Frees `b`. */
static palpa_mesh join(palpa_mesh a, palpa_mesh b)
{
    double *vertices = realloc(a.vertices, 3 * (a.vertex_count + b.vertex_count) * sizeof(double));
    uint32_t *triangles =
        realloc(a.triangles, 3 * (a.triangle_count + b.triangle_count) * sizeof(uint32_t));
    ck_assert(vertices && triangles);
    memcpy(vertices + 3 * a.vertex_count, b.vertices, 3 * b.vertex_count * sizeof(double));
    for (size_t i = 0; i < 3 * b.triangle_count; i++)
        triangles[3 * a.triangle_count + i] = b.triangles[i] + (uint32_t)a.vertex_count;
    const palpa_mesh both = {vertices,
                             triangles,
                             NULL,
                             a.vertex_count + b.vertex_count,
                             a.triangle_count + b.triangle_count,
                             0};
    palpa_free_mesh(&b);
    return both;
}

static palpa_mesh turn_every(palpa_mesh mesh, size_t step)
{
    for (size_t t = 0; t < mesh.triangle_count; t += step) {
        const uint32_t held = mesh.triangles[3 * t];
        mesh.triangles[3 * t] = mesh.triangles[3 * t + 1];
        mesh.triangles[3 * t + 1] = held;
    }
    return mesh;
}

static palpa_pose random_turn(uint64_t *seed)
{
    palpa_pose pose = palpa_pose_at(0, 0, 0);
    for (size_t k = 0; k < 4; k++)
        pose.rotation[k] = random_between(seed, -1, 1);
    return pose;
}

static void free_both(palpa_mesh *surface, filling *filled)
{
    palpa_free_mesh(surface);
    palpa_free_mesh(&filled->mesh);
}

START_TEST(a_box_comes_out_as_that_box_however_it_is_turned)
{
    static const dvec sides[] = {{1, 1, 1}, {1, 0.37, 0.61}, {1, 0.1, 0.13}, {1, 0.8, 0.06}};
    uint64_t seed = _i + 1;
    palpa_mesh surface = block((dvec){0}, sides[_i % 4]);
    if (_i >= 4)
        palpa_place_mesh(&surface, 1, random_turn(&seed), NULL);
    filling filled = fill_surface(&surface, 0);
    ASSERT_NEAR(filled.report.volume, sides[_i % 4].y * sides[_i % 4].z, 1e-5);
    ck_assert_double_lt(farthest_from(&surface, &filled.mesh), 1e-5);
    ck_assert_double_lt(farthest_from(&filled.mesh, &surface), 1e-5);
    ck_assert_uint_lt(filled.mesh.tet_count, 4000);
    free_both(&surface, &filled);
}
END_TEST

START_TEST(lumpy_shapes_are_followed_and_no_finer_than_they_need)
{
    uint64_t seed = _i + 1;
    palpa_mesh surface = ball(1, (dvec){0});
    const double waves = random_between(&seed, 2, 5), squash = random_between(&seed, 0.3, 1);
    for (size_t v = 0; v < surface.vertex_count; v++) {
        dvec p = dvec_at(surface.vertices, v);
        p = dvec_scale(p, 1 + 0.4 * sin(waves * p.x) * cos(waves * p.y));
        dvec_put(surface.vertices, v, (dvec){p.x, p.y, squash * p.z + 0.3 * p.x * p.x});
    }
    palpa_place_mesh(&surface, 1, random_turn(&seed), NULL);
    filling filled = fill_surface(&surface, 0);
    check_follows(&filled, &surface);
    ck_assert_uint_lt(filled.mesh.tet_count, 4000);
    ck_assert_double_gt(filled.report.shortest_edge, 0.25 * filled.report.tet_size);
    ck_assert_double_gt(filled.report.min_dihedral_degrees, 18);
    free_both(&surface, &filled);
}
END_TEST

/* Each triangle gets vertices of its own, drawn a little towards its middle. */
static palpa_mesh crack(palpa_mesh mesh, double share)
{
    double *vertices = calloc(9 * mesh.triangle_count, sizeof *vertices);
    for (size_t i = 0; i < 9 * mesh.triangle_count; i++)
        for (size_t k = 0; k < 3; k++)
            vertices[i] += (share / 3 + (k == i / 3 % 3) * (1 - share)) *
                           mesh.vertices[3 * (size_t)mesh.triangles[i / 9 * 3 + k] + i % 3];
    for (uint32_t i = 0; i < 3 * mesh.triangle_count; i++)
        mesh.triangles[i] = i;
    free(mesh.vertices);
    mesh.vertices = vertices;
    mesh.vertex_count = 3 * mesh.triangle_count;
    return mesh;
}

static palpa_mesh flawed_surface(int which, double *volume, size_t *pieces)
{
    palpa_mesh whole = ball(1, (dvec){0});
    *volume = measures_of(&whole).volume;
    *pieces = 1;
    switch (which) {
    case 0:
        return turn_every(whole, 1);
    case 1:
        return turn_every(crack(whole, 0), 2);
    case 2:
        return crack(whole, 0.002);
    case 3:
        return join(whole, ball(1, (dvec){0}));
    case 4: /* less their lens */
        *volume *= 2 - 5.0 / 16;
        return join(whole, ball(1, (dvec){1, 0, 0}));
    case 5: /* a cavity */
        *volume *= 1 - 0.125;
        return join(whole, turn_every(ball(0.5, (dvec){0}), 1));
    case 6:
        *volume *= 1.125;
        *pieces = 2;
        return join(whole, turn_every(ball(0.5, (dvec){40, 30, 20}), 1));
    default: /* a hole */
        whole.triangle_count -= whole.triangle_count / 50;
        return whole;
    }
}

START_TEST(flaws_do_not_change_the_solid)
{
    double volume = 0;
    size_t pieces = 0;
    palpa_mesh surface = flawed_surface(_i, &volume, &pieces);
    filling filled = fill_surface(&surface, 0);
    ck_assert_msg(filled.report.follows, "%s", filled.report.shortfall);
    ASSERT_NEAR(filled.report.solid_volume, volume, 0.01);
    ASSERT_NEAR(filled.report.volume, volume, 0.02);
    ck_assert_uint_eq(filled.report.pieces, pieces);
    ck_assert_uint_lt(filled.mesh.tet_count, 6000);
    free_both(&surface, &filled);
}
END_TEST

START_TEST(a_thin_part_is_refined_for_or_reported)
{
    palpa_mesh surface =
        join(ball(1, (dvec){0}), block((dvec){0.5, 0.1, 0.1}, (dvec){2.5, 0.2, 0.2}));
    filling filled = fill_surface(&surface, 0);
    ck_assert_msg(filled.report.follows, "%s", filled.report.shortfall);
    ck_assert_uint_eq(filled.report.pieces, 1);
    ck_assert_double_gt(measures_of(&filled.mesh).max[0], 2.5 - filled.report.tet_size / 2);
    palpa_free_mesh(&filled.mesh);

    surface = join(surface, block((dvec){-2.5, 0.11, 0.037}, (dvec){-0.5, 0.112, 0.039}));
    palpa_meshing_def def = palpa_default_meshing_def();
    def.max_tets = 5000;
    OK(try_filling(&surface, def, &filled));
    ck_assert(!filled.report.follows);
    ck_assert_uint_le(filled.mesh.tet_count, 5000);
    ck_assert_uint_gt(filled.mesh.tet_count, 3500);
    ck_assert_double_gt(filled.report.distance, 0.8);
    ck_assert_double_eq_tol(filled.report.distance, 2.5 + measures_of(&filled.mesh).min[0], 0.05);
    ck_assert_double_eq_tol(filled.report.farthest[0], -2.5, 0.05);
    ASSERT_CONTAINS(filled.report.shortfall, "too thin");
    free_both(&surface, &filled);
}
END_TEST

/* Its wall is this share of its radius. */
static palpa_mesh hollow_ball(double wall)
{
    return join(ball(1, (dvec){0}), turn_every(ball(1 - wall, (dvec){0}), 1));
}

START_TEST(a_thin_wall_comes_out_whole_or_is_refused)
{
    palpa_mesh surface = hollow_ball(0.2);
    filling filled = fill_surface(&surface, 0);
    check_follows(&filled, &surface);
    /* Two closed surfaces with no tunnel have V - E + F = 4, and E = 3 F / 2. */
    bool *is_outer = calloc(filled.mesh.vertex_count, sizeof *is_outer);
    size_t outer = 0;
    for (size_t i = 0; i < 3 * filled.mesh.triangle_count; i++) {
        outer += !is_outer[filled.mesh.triangles[i]];
        is_outer[filled.mesh.triangles[i]] = true;
    }
    ck_assert_uint_eq(outer, 4 + filled.mesh.triangle_count / 2);
    free(is_outer);
    free_both(&surface, &filled);

    surface = hollow_ball(0.1);
    palpa_meshing_def def = palpa_default_meshing_def();
    def.max_tets = 2500;
    ASSERT_REFUSED(try_filling(&surface, def, &filled), PALPA_INVALID_ARGUMENT,
                   "walls or necks too thin");
    const char *advice = strstr(palpa_context_message(test_context()), "thickness, ");
    ck_assert_ptr_nonnull(advice);
    ASSERT_NEAR(strtod(advice + strlen("thickness, "), NULL), 0.09, 0.15);
    filled = fill_surface(&surface, 0.3);
    ck_assert(!filled.report.follows && filled.report.holes > 8);
    ASSERT_CONTAINS(filled.report.shortfall, "holes");
    free_both(&surface, &filled);
}
END_TEST

START_TEST(a_sheet_is_reported_and_not_refined_for)
{
    palpa_mesh sheet = shape_mesh(palpa_default_shape_def(PALPA_SHEET));
    palpa_place_mesh(&sheet, 1, palpa_pose_at(3, 0, 0), NULL);
    palpa_mesh surface = join(ball(1, (dvec){0}), sheet);
    filling filled = fill_surface(&surface, 0);
    ck_assert(!filled.report.follows);
    ASSERT_CONTAINS(filled.report.shortfall, "sheet");
    ck_assert_uint_lt(filled.mesh.tet_count, 10000);
    free_both(&surface, &filled);
}
END_TEST

/* fill_surface() checks that nothing is pinched or crossed. */
START_TEST(heaps_of_parts_that_nearly_touch_give_sound_tets)
{
    uint64_t seed = _i + 1;
    palpa_mesh surface = ball(0.3, (dvec){0});
    for (int i = 0; i < 8; i++) {
        const dvec at = {random_between(&seed, -0.5, 0.5), random_between(&seed, -0.5, 0.5),
                         random_between(&seed, -0.5, 0.5)};
        palpa_mesh part =
            block(at, dvec_add(at, (dvec){0.7, 0.4, random_between(&seed, 0.02, 0.3)}));
        palpa_place_mesh(&part, 1, random_turn(&seed), NULL);
        surface = join(surface, part);
    }
    filling filled = fill_surface(&surface, random_between(&seed, 0.12, 0.3));
    free_both(&surface, &filled);
}
END_TEST

START_TEST(neither_unit_nor_place_nor_tuning_matters)
{
    palpa_mesh surface = join(ball(1, (dvec){0}), ball(0.7, (dvec){1, 0.3, 0.1}));
    filling first = fill_surface(&surface, 0.3), other;
    const palpa_mesh *a = &first.mesh, *b = &other.mesh;
    palpa_context *context = tuned_context(0);
    palpa_meshing_def def = palpa_default_meshing_def();
    def.tet_size = 0.3 * 1024;
    palpa_place_mesh(&surface, 1024, palpa_pose_at(0, 0, 0), NULL);
    ASSERT_OK(context,
              palpa_tetrahedralize(context, palpa_doubles(surface.vertices, surface.vertex_count),
                                   palpa_indices(surface.triangles, surface.triangle_count), &def,
                                   &other.mesh, NULL));
    palpa_destroy_context(context);
    palpa_place_mesh(&other.mesh, 1.0 / 1024, palpa_pose_at(0, 0, 0), NULL);
    ck_assert(a->tet_count == b->tet_count && a->vertex_count == b->vertex_count);
    ck_assert_mem_eq(a->tets, b->tets, 4 * a->tet_count * sizeof *a->tets);
    ck_assert_mem_eq(a->vertices, b->vertices, 3 * a->vertex_count * sizeof *a->vertices);
    palpa_free_mesh(&other.mesh);

    palpa_place_mesh(&surface, 1e-3 / 1024, palpa_pose_at(1e4, -2e4, 5e3), NULL);
    other = fill_surface(&surface, 0.3e-3);
    ASSERT_NEAR((double)b->tet_count, (double)a->tet_count, 0.02);
    ASSERT_NEAR(other.report.volume, first.report.volume * 1e-9, 0.005);
    palpa_free_mesh(&first.mesh);
    free_both(&surface, &other);
}
END_TEST

static bool count_down(void *user, double fraction)
{
    ck_assert(fraction >= 0 && fraction <= 1);
    return --*(int *)user > 0;
}

START_TEST(bad_input_is_named)
{
    palpa_mesh cube = block((dvec){0}, (dvec){1, 1, 1});
    palpa_mesh sheet = shape_mesh(palpa_default_shape_def(PALPA_SHEET));
    const palpa_meshing_def usual = palpa_default_meshing_def();
    palpa_meshing_def def = usual;
    filling filled;
    const struct {
        double size;
        size_t most;
        const char *message;
    } cases[] = {{0.001, 0, "about 1.2e+10 tets"}, {1e-300, 0, "limit is 4000000"},
                 {0.1, 5000, "limit is 5000"},     {-1, 0, "tet_size is -1"},
                 {NAN, 0, "tet_size is"},          {50, 0, "too large"},
                 {0, 5000000, "max_tets"},         {0, 3, "3 good tets"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        def.tet_size = cases[i].size;
        def.max_tets = cases[i].most;
        ASSERT_REFUSED(try_filling(&cube, def, &filled), PALPA_INVALID_ARGUMENT, cases[i].message);
        ck_assert(!filled.mesh.vertices && !filled.mesh.tet_count);
    }
    ASSERT_REFUSED(try_filling(&sheet, usual, &filled), PALPA_INVALID_ARGUMENT, "no volume");
    ASSERT_REFUSED(try_filling(&(palpa_mesh){0}, usual, &filled), PALPA_INVALID_ARGUMENT,
                   "no triangle");
    ASSERT_REFUSED(try_filling(&cube, (palpa_meshing_def){0}, &filled), PALPA_INVALID_ARGUMENT,
                   "palpa_default_meshing_def");
    int calls = 3;
    def = usual;
    def.progress = (palpa_progress){count_down, &calls};
    ASSERT_REFUSED(try_filling(&cube, def, &filled), PALPA_CANCELLED, "cancelled");
    cube.vertices[4] = NAN;
    ASSERT_REFUSED(try_filling(&cube, usual, &filled), PALPA_INVALID_ARGUMENT, "vertices");
    palpa_free_mesh(&cube);
    palpa_free_mesh(&sheet);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "tetrahedralize");
    tcase_add_loop_test(group, a_box_comes_out_as_that_box_however_it_is_turned, 0, 8);
    tcase_add_loop_test(group, lumpy_shapes_are_followed_and_no_finer_than_they_need, 0, 6);
    tcase_add_loop_test(group, flaws_do_not_change_the_solid, 0, 8);
    tcase_add_test(group, a_thin_part_is_refined_for_or_reported);
    tcase_add_test(group, a_thin_wall_comes_out_whole_or_is_refused);
    tcase_add_test(group, a_sheet_is_reported_and_not_refined_for);
    tcase_add_loop_test(group, heaps_of_parts_that_nearly_touch_give_sound_tets, 0, 4);
    tcase_add_test(group, neither_unit_nor_place_nor_tuning_matters);
    tcase_add_test(group, bad_input_is_named);
}
