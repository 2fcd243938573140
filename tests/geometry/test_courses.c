/* The generated courses: their surfaces, and the ways through them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "collision/rim.h"
#include "meshing/facets.h"
#include "support/routes.h"

enum {
    KINDS = PALPA_ARTERY + 1
};

static palpa_course made(const palpa_course_def *def)
{
    palpa_course course;
    palpa_error error = {{0}};
    ck_assert_msg(palpa_make_course(def, &course, &error) == PALPA_OK, "%s", error.message);
    return course;
}

static size_t count_open_ends(const palpa_mesh *mesh)
{
    pal_rim rim;
    ck_assert_int_eq(
        pal_find_rim(mesh->triangles, mesh->triangle_count, mesh->vertex_count, &rim, NULL), 0);
    size_t ends = 0;
    for (size_t first = 0, i = 1; i < rim.length; i++)
        if (rim.loops[i] == rim.loops[first]) {
            ends++;
            first = ++i;
        }
    pal_free_rim(&rim);
    return ends;
}

static size_t count_crossings(const palpa_mesh *mesh)
{
    palpa_context *context = test_context();
    palpa_hierarchy *tree = NULL;
    palpa_pairs pairs = {0};
    ASSERT_OK(context,
              palpa_create_hierarchy(context, palpa_doubles(mesh->vertices, mesh->vertex_count),
                                     palpa_indices(mesh->triangles, mesh->triangle_count), &tree));
    ASSERT_OK(context, palpa_find_self_pairs(tree, 0, &pairs));
    const size_t count = pairs.count;
    palpa_free_pairs(&pairs);
    palpa_destroy_hierarchy(tree);
    return count;
}

START_TEST(each_has_a_way_as_wide_as_its_opening)
{
    palpa_course_def def = palpa_default_course_def(_i % KINDS);
    def.seed = (uint64_t)_i / KINDS;
    def.opening *= def.seed ? 1000 : 1;
    palpa_course c = made(&def);
    ck_assert_double_eq_tol((double)c.mesh.triangle_count / (double)def.triangle_count, 1, 0.15);
    palpa_guide_def guide = guide_def_for_course(&c, 0.45 * def.opening);
    guide.stays_inside = def.kind == PALPA_ARTERY;
    palpa_path route = route_between(&guide, c.start, c.goal);
    check_route(&c.mesh, guide.clearance, &route, c.start, c.goal, 0);
    if (def.kind == PALPA_ARTERY)
        ck_assert_double_eq_tol(route.length / def.opening, 225, 5);
    palpa_free_path(&route);

    const double line[3] = {c.start[0] - 10 * def.opening, c.start[1], c.start[2]};
    guide = guide_def_for(&c.mesh, 0.45 * def.opening);
    guide.comfort = guide.clearance;
    route = route_between(&guide, line, c.start);
    ck_assert_double_eq_tol(route.length / def.opening, 10, 0.01);
    palpa_free_path(&route);

    guide = guide_def_for_course(&c, (def.kind == PALPA_DEBRIS ? 1 : 0.6) * def.opening);
    guide.stays_inside = def.kind == PALPA_ARTERY;
    route = route_between(&guide, c.start, c.goal);
    ck_assert_int_ne(route.outcome, PALPA_PATH_FOUND);
    palpa_free_mesh(&c.mesh);
}
END_TEST

/* A tree of tubes is a sphere with holes, so Euler's formula finds any inner wall or any branches
 * that have grown together. */
START_TEST(tubes_are_one_surface_with_open_ends)
{
    palpa_course_def def = palpa_default_course_def(_i % 2 ? PALPA_ARTERY : PALPA_PIPES);
    def.seed = (uint64_t)_i;
    def.count = _i < 2 ? def.count : 1 + (size_t)_i / 2 % 5;
    def.triangle_count = _i < 2 ? def.triangle_count : 0;
    palpa_course c = made(&def);
    const size_t ends = def.kind == PALPA_ARTERY ? 1 + (1U << def.count) : 1;
    size_t tunnels = 0, parts = 0;
    ck_assert_uint_eq(count_open_ends(&c.mesh), ends);
    ck_assert_int_eq(pal_count_tunnels(&c.mesh, &tunnels, &parts, NULL), PALPA_OK);
    ck_assert_uint_eq(parts, 1);
    ck_assert_uint_eq(tunnels, ends / 2);
    ck_assert_uint_eq(count_crossings(&c.mesh), 0);
    palpa_free_mesh(&c.mesh);
}
END_TEST

START_TEST(walls_are_solids_with_round_holes)
{
    palpa_course_def def = palpa_default_course_def(PALPA_SERIAL_WALLS);
    def.opening = 1, def.count = 4, def.triangle_count = 40000;
    palpa_course c = made(&def);
    palpa_mesh_measures measures;
    ck_assert_int_eq(palpa_measure_mesh(&c.mesh, &measures, NULL), PALPA_OK);
    /* A plate less a cylinder, and half of a torus by Pappus's theorem. */
    const double pi = acos(-1), lip = 0.15, outer = 0.5 + lip;
    const double each = 2 * lip * (5.5 * 5.5 - pi * outer * outer) +
                        pi * pi * lip * lip * (outer - 4 * lip / 3 / pi);
    ck_assert(measures.closed);
    ck_assert_double_eq_tol(measures.volume, 4 * each, 0.002 * each);
    ck_assert_uint_eq(count_crossings(&c.mesh), 0);
    palpa_free_mesh(&c.mesh);
}
END_TEST

START_TEST(the_seed_decides_the_course)
{
    palpa_course_def def = palpa_default_course_def(_i);
    def.triangle_count = 0;
    palpa_course a = made(&def), b = made(&def);
    ck_assert_uint_eq(a.mesh.vertex_count, b.mesh.vertex_count);
    const size_t bytes = 3 * a.mesh.vertex_count * sizeof(double);
    ck_assert_mem_eq(a.mesh.vertices, b.mesh.vertices, bytes);
    bool differs = false;
    while (!differs && ++def.seed < 8) {
        palpa_free_mesh(&b.mesh);
        b = made(&def);
        differs = a.mesh.vertex_count != b.mesh.vertex_count ||
                  memcmp(a.mesh.vertices, b.mesh.vertices, bytes) != 0;
    }
    ck_assert(differs);
    palpa_free_mesh(&a.mesh);
    palpa_free_mesh(&b.mesh);
}
END_TEST

START_TEST(bad_definitions_are_refused)
{
    const palpa_course_def good = palpa_default_course_def(PALPA_ARTERY);
    palpa_course_def bad[6] = {good, good, good, good, good, good};
    const char *const causes[6] = {"size", "kind", "opening", "count", "to 5", "triangle_count"};
    bad[0].size = 0, bad[1].kind = PALPA_ARTERY + 1, bad[2].opening = NAN;
    bad[3].count = 0, bad[4].count = 6, bad[5].triangle_count = SIZE_MAX;
    palpa_course course;
    palpa_error error;
    for (int i = 0; i < 6; i++) {
        ck_assert_int_eq(palpa_make_course(bad + i, &course, &error), PALPA_INVALID_ARGUMENT);
        ASSERT_CONTAINS(error.message, causes[i]);
        ck_assert_ptr_null(course.mesh.vertices);
    }
    ck_assert_int_eq(palpa_make_course(NULL, &course, NULL), PALPA_INVALID_ARGUMENT);
    ck_assert_int_eq(palpa_make_course(&good, NULL, NULL), PALPA_INVALID_ARGUMENT);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "courses");
    tcase_add_loop_test(group, each_has_a_way_as_wide_as_its_opening, 0, 2 * KINDS);
    tcase_add_loop_test(group, tubes_are_one_surface_with_open_ends, 0, 12);
    tcase_add_test(group, walls_are_solids_with_round_holes);
    tcase_add_loop_test(group, the_seed_decides_the_course, 0, KINDS);
    tcase_add_test(group, bad_definitions_are_refused);
}
