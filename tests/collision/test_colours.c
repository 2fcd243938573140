/* The colouring of palpa/chromatic.h. */
#include <stdlib.h>
#include <string.h>

#include "geometry/colouring.h"
#include "support/colours.h"
#include "tangles.h"

/* Each vertex has a place of its own. */
static soup allocate(size_t vertex_count, size_t triangle_count)
{
    soup mesh = {calloc(3 * vertex_count, sizeof(float)),
                 calloc(3 * triangle_count, sizeof(uint32_t)), vertex_count, 0};
    for (size_t v = 0; v < vertex_count; v++)
        mesh.vertices[3 * v] = (float)(v % 1024), mesh.vertices[3 * v + 1] = (float)(v >> 10);
    return mesh;
}

static void add(soup *mesh, uint32_t a, uint32_t b, uint32_t c)
{
    memcpy(mesh->triangles + 3 * mesh->triangle_count++, (uint32_t[]){a, b, c}, 3 * sizeof a);
}

static soup make_grid(uint32_t across, uint32_t along)
{
    soup mesh = allocate((across + 1) * (along + 1), 2 * across * along);
    for (uint32_t y = 0; y < along; y++)
        for (uint32_t v = y * (across + 1); v < y * (across + 1) + across; v++) {
            add(&mesh, v, v + 1, v + across + 2);
            add(&mesh, v, v + across + 2, v + across + 1);
        }
    return mesh;
}

static void shuffle_items(uint32_t *items, size_t count, size_t width, uint64_t *seed)
{
    for (size_t i = 1; i < count; i++)
        for (size_t j = random_bits(seed) % (i + 1), k = 0; k < width; k++) {
            const uint32_t kept = items[width * i + k];
            items[width * i + k] = items[width * j + k], items[width * j + k] = kept;
        }
}

static void shuffle(soup *mesh, uint64_t seed)
{
    uint32_t *names = calloc(mesh->vertex_count, sizeof *names);
    for (uint32_t v = 0; v < mesh->vertex_count; v++)
        names[v] = v;
    shuffle_items(names, mesh->vertex_count, 1, &seed);
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
        mesh->triangles[i] = names[mesh->triangles[i]];
    shuffle_items(mesh->triangles, mesh->triangle_count, 3, &seed);
    free(names);
}

/* Frees the mesh. */
static size_t colours_of(soup mesh)
{
    const size_t count =
        check_colours(mesh.vertices, mesh.vertex_count, mesh.triangles, mesh.triangle_count);
    free_soup(&mesh);
    return count;
}

/* A triangle and its 12 neighbours need 13 colours. */
START_TEST(a_grid_takes_13_to_20_colours)
{
    uint64_t seed = (uint64_t)_i;
    const uint32_t across = _i < 2 ? 300 : _i < 4 ? 3000 : 3 + random_bits(&seed) % 60;
    soup mesh = make_grid(across, _i < 2 ? 300 : 3 + random_bits(&seed) % (_i < 4 ? 8 : 60));
    if (_i % 2)
        shuffle(&mesh, seed);
    const size_t count = colours_of(mesh);
    ck_assert_uint_ge(count, 13);
    ck_assert_uint_le(count, 20);
}
END_TEST

START_TEST(twins_count_as_one_vertex)
{
    soup grid = make_grid(4, 4), loose = allocate(3 * grid.triangle_count, grid.triangle_count);
    for (uint32_t t = 0; t < grid.triangle_count; t++)
        add(&loose, 3 * t, 3 * t + 1, 3 * t + 2);
    ck_assert_uint_eq(check_colours(loose.vertices, loose.vertex_count, loose.triangles, 32), 1);
    for (size_t i = 0; i < loose.vertex_count; i++)
        memcpy(loose.vertices + 3 * i, grid.vertices + 3 * grid.triangles[i], 3 * sizeof(float));
    ck_assert_uint_ge(colours_of(loose), 13);
    free_soup(&grid);
}
END_TEST

START_TEST(soups_keep_the_rule)
{
    ck_assert_uint_ge(colours_of(make_soup((soup_kind)_i, 700, 5)), 1);
}
END_TEST

START_TEST(tangles_keep_the_rule)
{
    ck_assert_uint_ge(colours_of(make_tangle((tangle_kind)_i, 300, 1e9F, 6)), 1);
}
END_TEST

/* Corners are drawn from a window that slides along the vertices: from repeats and copies in one
 * knot, through edges with many triangles, to triangles that hardly meet. */
START_TEST(random_connections_keep_the_rule)
{
    uint64_t seed = 40 + (uint64_t)_i;
    const uint32_t count = 1500, vertices = 2U << (_i % 12), window = _i < 12 ? vertices : 9;
    soup mesh = allocate(vertices + window, count);
    for (uint32_t t = 0; t < count; t++) {
        uint32_t corners[3];
        for (int k = 0; k < 3; k++)
            corners[k] = (_i < 12 ? 0 : t * vertices / count) + random_bits(&seed) % window;
        add(&mesh, corners[0], corners[1], corners[2]);
    }
    ck_assert_uint_ge(colours_of(mesh), 3);
}
END_TEST

/* A tube of that many rings, closed at each end by a fan. */
static soup make_can(uint32_t valence, uint32_t rings)
{
    const uint32_t hub = valence * rings, last = hub - valence;
    soup mesh = allocate(hub + 2, 2 * hub);
    for (uint32_t i = 0; i < valence; i++) {
        const uint32_t next = (i + 1) % valence;
        add(&mesh, hub, next, i);
        add(&mesh, hub + 1, last + i, last + next);
        for (uint32_t ring = 0; ring < last; ring += valence) {
            add(&mesh, ring + i, ring + next, ring + valence + next);
            add(&mesh, ring + i, ring + valence + next, ring + valence + i);
        }
    }
    return mesh;
}

/* The two fans can share their colours, and the tube needs few more. */
START_TEST(a_fan_costs_little_more_than_its_valence)
{
    const uint32_t valence = (uint32_t[]){30, 57, 63, 64, 65, 128, 500, 1024, 1025, 2500}[_i / 2];
    soup mesh = make_can(valence, 4);
    if (_i % 2)
        shuffle(&mesh, 3);
    const size_t count = colours_of(mesh);
    ck_assert_uint_ge(count, valence);
    ck_assert_uint_le(count, valence + 30);
}
END_TEST

/* All triangles conflict in each of these, so that a list of conflicts would take 40 GB: a fan, the
 * pages of a book, copies of one triangle, copies of one point, and a knot of 60 vertices. */
START_TEST(a_huge_clique_gets_a_colour_for_each)
{
    const uint32_t count = 100000;
    uint64_t seed = 9;
    soup mesh = allocate(count + 2, count);
    for (uint32_t t = 0; t < count; t++) {
        const uint32_t knot[] = {t % 60, t / 60 % 60, random_bits(&seed) % 60};
        const uint32_t kinds[][3] = {
            {0, t + 1, t + 2}, {0, 1, t + 2}, {0, 1, 2}, {5, 5, 5}, {knot[0], knot[1], knot[2]}};
        add(&mesh, kinds[_i][0], kinds[_i][1], kinds[_i][2]);
    }
    uint32_t *colours = calloc(2 * count, sizeof *colours), *uses = colours + count, found = 0;
    ck_assert(!pal_colour_far_apart(mesh.triangles, count, count + 2, colours, &found, NULL));
    ck_assert_uint_eq(found, count);
    for (uint32_t t = 0; t < count; t++)
        if (colours[t] >= count || uses[colours[t]]++)
            ck_abort_msg("triangle %u has colour %u", t, colours[t]);
    free(colours);
    free_soup(&mesh);
}
END_TEST

START_TEST(colours_outlast_a_change_of_shape)
{
    palpa_context *context = test_context();
    soup mesh = make_grid(5, 3);
    palpa_hierarchy *first = make_tree(&mesh), *second = make_tree(&mesh);
    uint32_t before[30] = {0};
    int64_t after[30][2] = {{0}};
    size_t count = 0;
    ASSERT_OK(context, palpa_color_triangles(first, palpa_indices(before, 30), NULL));
    for (size_t v = 0; v < mesh.vertex_count; v++)
        mesh.vertices[3 * v] = (float)(v % 2);
    ASSERT_OK(context,
              palpa_rebuild_hierarchy(second, palpa_floats(mesh.vertices, mesh.vertex_count)));
    ASSERT_OK(context, palpa_color_triangles(second, (palpa_array){0}, &count));
    ASSERT_OK(context, palpa_color_triangles(
                           second, palpa_host_array(after, PALPA_INT64, 30, sizeof *after), NULL));
    for (size_t t = 0; t < 30; t++)
        ck_assert(after[t][0] == before[t] && after[t][1] == 0 && before[t] < count);
    palpa_destroy_hierarchy(first);
    palpa_destroy_hierarchy(second);
    free_soup(&mesh);
}
END_TEST

START_TEST(a_wrong_array_is_refused)
{
    soup mesh = make_grid(2, 2);
    palpa_hierarchy *tree = make_tree(&mesh);
    uint32_t colours[8];
    float reals[8];
    size_t count = 77;
    ck_assert_int_eq(palpa_color_triangles(NULL, (palpa_array){0}, &count), PALPA_INVALID_ARGUMENT);
    ck_assert_int_eq(palpa_color_triangles(tree, palpa_indices(colours, 7), &count),
                     PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(test_context()), "8 triangles");
    ck_assert_int_eq(palpa_color_triangles(tree, palpa_floats(reals, 8), &count),
                     PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(test_context()), "integer");
    ck_assert_uint_eq(count, 77);
    ck_assert_uint_eq(check_colours(mesh.vertices, mesh.vertex_count, mesh.triangles, 0), 0);
    palpa_destroy_hierarchy(tree);
    free_soup(&mesh);
}
END_TEST

void add_tests(Suite *suite)
{
    tcase_add_test(add_group(suite, "small"), twins_count_as_one_vertex);
    TCase *group = add_group(suite, "colours");
    tcase_add_loop_test(group, a_grid_takes_13_to_20_colours, 0, 60);
    tcase_add_loop_test(group, soups_keep_the_rule, 0, SOUP_KINDS);
    tcase_add_loop_test(group, tangles_keep_the_rule, 0, TANGLE_KINDS);
    tcase_add_loop_test(group, random_connections_keep_the_rule, 0, 24);
    tcase_add_loop_test(group, a_fan_costs_little_more_than_its_valence, 0, 20);
    tcase_add_loop_test(group, a_huge_clique_gets_a_colour_for_each, 0, 5);
    tcase_add_test(group, colours_outlast_a_change_of_shape);
    tcase_add_test(group, a_wrong_array_is_refused);
}
