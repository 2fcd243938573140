/* Hierarchies with levels: their bounds, their colours, and that they answer as ordinary ones do.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "collision/collider.h"
#include "support/vectors.h"

typedef struct cloth {
    palpa_hierarchy *trees[2]; /* with levels, and ordinary */
    uint32_t finest, *triangles;
    size_t count, triangle_count;
    float *flat, *start, *end;
    double cell;
} cloth;

static palpa_collider *colliders[2];

static void open_colliders(void)
{
    for (int k = 0; k < 2; k++)
        ASSERT_OK(test_context(), palpa_create_collider(test_context(), &colliders[k]));
}

static void close_colliders(void)
{
    palpa_destroy_collider(colliders[0]);
    palpa_destroy_collider(colliders[1]);
}

static cloth subdivide(const palpa_mesh *mesh, uint32_t finest, double coarse_cell)
{
    palpa_context *context = test_context();
    cloth c = {.finest = finest, .cell = coarse_cell / (1 << finest)};
    ASSERT_OK(context,
              palpa_create_levels(context, palpa_doubles(mesh->vertices, mesh->vertex_count),
                                  palpa_indices(mesh->triangles, mesh->triangle_count), finest,
                                  &c.trees[0]));
    c.count = palpa_describe_level(c.trees[0], finest)->vertex_count;
    c.triangle_count = palpa_describe_level(c.trees[0], finest)->triangle_count;
    c.flat = calloc(9 * c.count, sizeof *c.flat);
    c.start = c.flat + 3 * c.count, c.end = c.start + 3 * c.count;
    c.triangles = calloc(3 * c.triangle_count, sizeof *c.triangles);
    const palpa_array flat = palpa_floats(c.flat, c.count);
    const palpa_array triangles = palpa_indices(c.triangles, c.triangle_count);
    ASSERT_OK(context, palpa_read_level(c.trees[0], finest, flat, triangles));
    ASSERT_OK(context, palpa_create_hierarchy(context, flat, triangles, &c.trees[1]));
    return c;
}

/* Of unit cells, whose corners are moved by up to `jitter`. */
static cloth make_cloth(uint32_t across, uint32_t along, uint32_t finest, double jitter,
                        uint64_t *seed)
{
    palpa_shape_def def = palpa_default_shape_def(PALPA_SHEET);
    def.extent[0] = def.cells[0] = across, def.extent[1] = def.cells[1] = along;
    palpa_mesh mesh;
    ck_assert_int_eq(palpa_make_shape(&def, &mesh, NULL), PALPA_OK);
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        mesh.vertices[i] += i % 3 < 2 ? random_between(seed, -jitter, jitter) : 0;
    const cloth c = subdivide(&mesh, finest, 1);
    palpa_free_mesh(&mesh);
    return c;
}

static void free_cloth(cloth *c)
{
    palpa_destroy_hierarchy(c->trees[0]);
    palpa_destroy_hierarchy(c->trees[1]);
    free(c->flat);
    free(c->triangles);
}

static dvec point_at(const float *points, size_t v)
{
    return (dvec){points[3 * v], points[3 * v + 1], points[3 * v + 2]};
}

static void put_point(float *points, size_t v, dvec p)
{
    points[3 * v] = (float)p.x, points[3 * v + 1] = (float)p.y, points[3 * v + 2] = (float)p.z;
}

enum {
    SMOOTH,    /* one long wave */
    PRICKED,   /* a few vertices are pushed about as far as their neighbours */
    FOLDED,    /* back onto itself, along a line that may be an edge of the coarse mesh */
    ROLLED,    /* in layers that nearly touch */
    CRUMPLED,  /* short waves */
    SCATTERED, /* a few vertices go anywhere */
    SHAPES
};

/* `amount`, from 0 to 1, takes each from harmless to well past touching. */
static void shape_cloth(const cloth *c, int shape, double amount, uint64_t seed, float *to)
{
    const dvec wave = random_vector(&seed, shape == CRUMPLED ? 1 / c->cell : 2);
    const dvec lift = random_vector(&seed, shape == CRUMPLED ? 2 * c->cell : 0.5);
    const double skew = random_bits(&seed) % 2 ? 0 : random_between(&seed, -1, 1);
    for (size_t v = 0; v < c->count; v++) {
        dvec p = point_at(c->flat, v);
        const double x = p.x + skew * p.y, angle = 3.1416 * (0.8 + 0.25 * amount);
        if (shape == FOLDED && x > 0)
            p = (dvec){p.x - x + x * cos(angle), p.y, x * sin(angle) + 0.05 * x * p.y};
        if (shape == ROLLED) {
            const double radius = 0.2 + 0.3 * c->cell * (1 - amount) * x;
            p = (dvec){radius * cos(5 * x), p.y, radius * sin(5 * x)};
        }
        if (shape != FOLDED)
            p = dvec_add(p, dvec_scale(lift, amount * sin(dvec_dot(wave, p))));
        if (shape == CRUMPLED)
            p = dvec_add(p, dvec_scale((dvec){lift.z, lift.x, lift.y},
                                       amount * cos(wave.y * p.x + wave.z * p.y + wave.x * p.z)));
        const dvec push = random_vector(&seed, shape == PRICKED ? 1.5 * c->cell : 2);
        if ((shape == PRICKED || shape == SCATTERED) && random_bits(&seed) % c->count < 6)
            p = dvec_add(p, dvec_scale((dvec){push.x, push.y, push.z / 16}, amount));
        put_point(to, v, p);
    }
}

static void assert_same(const char *what, const void *found, size_t count, const void *expected,
                        size_t expected_count, size_t size)
{
    if (count != expected_count || (count && memcmp(found, expected, count * size) != 0))
        ck_abort_msg("the %zu %s by levels are not the %zu of the finest mesh", count, what,
                     expected_count);
}

typedef struct tally {
    size_t pairs, contacts, hits, empty;
} tally;

/* objects[0] have the levels, and objects[1] are ordinary. */
static void compare(palpa_object objects[2][3], size_t count, double distance, palpa_query_def def,
                    tally *sum)
{
    palpa_context *context = test_context();
    palpa_intersections pairs[2] = {{0}};
    palpa_contacts contacts[2] = {{0}};
    palpa_impacts impacts[2] = {{0}};
    palpa_impact firsts[2];
    for (int k = 0; k < 2; k++) {
        ASSERT_OK(context, palpa_find_impacts(colliders[k], objects[k], count, &def, &impacts[k]));
        ASSERT_OK(context,
                  palpa_find_first_impact(colliders[k], objects[k], count, &def, &firsts[k]));
        ASSERT_OK(context,
                  palpa_find_intersections(colliders[k], objects[k], count, &def, &pairs[k]));
        ASSERT_OK(context, palpa_find_contacts(colliders[k], objects[k], count, distance, &def,
                                               &contacts[k]));
    }
    assert_same("pairs", pairs[0].pairs, pairs[0].count, pairs[1].pairs, pairs[1].count,
                sizeof(palpa_intersection));
    assert_same("contacts", contacts[0].contacts, contacts[0].count, contacts[1].contacts,
                contacts[1].count, sizeof(palpa_contact));
    assert_same("hits", impacts[0].hits, impacts[0].hit_count, impacts[1].hits,
                impacts[1].hit_count, sizeof(palpa_impact));
    assert_same("resting pairs", impacts[0].resting, impacts[0].resting_count, impacts[1].resting,
                impacts[1].resting_count, sizeof(palpa_impact));
    assert_same("first hits", firsts, 1, firsts + 1, 1, sizeof *firsts);
    sum->pairs += pairs[0].count, sum->contacts += contacts[0].count;
    sum->hits += impacts[0].hit_count, sum->empty += contacts[0].count == 0;
    for (int k = 0; k < 2; k++) {
        palpa_free_intersections(&pairs[k]);
        palpa_free_contacts(&contacts[k]);
        palpa_free_impacts(&impacts[k]);
    }
}

static palpa_object moving(const cloth *c, int k)
{
    return (palpa_object){.mesh = c->trees[k],
                          .self = true,
                          .start = palpa_floats(c->start, c->count),
                          .end = palpa_floats(c->end, c->count)};
}

/* In any unit, and some way from the origin. */
static double shape_motion(cloth *c, int shape, uint64_t *seed)
{
    const uint64_t own = random_bits(seed);
    const double amount = random_between(seed, 0, 1);
    shape_cloth(c, shape, amount, own, c->start);
    shape_cloth(c, shape, amount + random_between(seed, -0.3, 0.3),
                own + (random_bits(seed) % 8 == 0), c->end);
    const double unit = random_bits(seed) % 4 ? 1 : pow(10, random_between(seed, -6, 4));
    const dvec origin = random_vector(seed, random_bits(seed) % 4 ? 0 : 300);
    for (size_t v = 0; v < 2 * c->count; v++)
        put_point(c->start, v, dvec_scale(dvec_add(point_at(c->start, v), origin), unit));
    return unit * c->cell;
}

START_TEST(a_cloth_against_itself_gets_the_finest_answer)
{
    uint64_t seed = 100 + (uint64_t)_i;
    tally sum = {0};
    for (uint32_t sheet = 0; sheet < 6; sheet++) {
        const uint32_t finest = sheet == 5 ? 5 : 2 + sheet % 3;
        cloth c = make_cloth(finest > 3 ? 2 - finest / 5 : 4, finest > 3 ? 1 : 2, finest,
                             sheet < 3 ? 0 : 0.3, &seed);
        for (int trial = 0; trial < (finest < 5 ? 12 : 4); trial++) {
            const double cell = shape_motion(&c, _i, &seed), part = random_between(&seed, 0, 1);
            palpa_query_def def = palpa_default_query_def();
            def.thickness = trial % 2 ? 0.2 * part * cell : 0;
            def.rounded = trial % 5 == 0;
            compare((palpa_object[2][3]){{moving(&c, 0)}, {moving(&c, 1)}}, 1,
                    0.7 * part * part * cell, def, &sum);
        }
        free_cloth(&c);
    }
    ck_assert(sum.contacts > 0 && sum.empty > 0);
    ck_assert(_i == SMOOTH || (sum.pairs > 0 && sum.hits > 0));
}
END_TEST

/* Two cloths of different depths, and an ordinary ball; posed, sliding and turning. */
START_TEST(cloths_among_other_meshes_get_the_finest_answer)
{
    uint64_t seed = 7;
    cloth cloths[2] = {make_cloth(2, 1, 3, 0.2, &seed), make_cloth(1, 1, 4, 0, &seed)};
    palpa_shape_def def = palpa_default_shape_def(PALPA_SPHERE);
    def.cells[0] = def.cells[1] = def.cells[2] = 2;
    palpa_mesh mesh;
    ck_assert_int_eq(palpa_make_shape(&def, &mesh, NULL), PALPA_OK);
    cloth ball = subdivide(&mesh, 1, 1);
    tally sum = {0};
    for (int trial = 0; trial < 36; trial++) {
        palpa_object objects[2][3];
        palpa_pose poses[2][2];
        for (int i = 0; i < 2; i++) {
            shape_cloth(cloths + i, trial % SHAPES, 0.2, (uint64_t)trial + i, cloths[i].start);
            shape_cloth(cloths + i, trial % SHAPES, 0.3, (uint64_t)trial + i, cloths[i].end);
            for (int when = 0; when < 2; when++) {
                const double axis[3] = {1, i, 0.5}, turn = trial % 3 == 2 ? 0.1 * when : 0;
                poses[i][when] = palpa_pose_turned(axis, 0.04 * trial + turn);
                dvec_put(poses[i][when].position, 0, random_vector(&seed, 0.1));
            }
            for (int k = 0; k < 2; k++) {
                objects[k][i] = moving(cloths + i, k);
                objects[k][i].pose = trial % 3 ? &poses[i][0] : NULL;
                objects[k][i].end_pose = trial % 3 ? &poses[i][1] : NULL;
                if (trial % 4 == 3)
                    objects[k][i].end = (palpa_array){0};
                objects[k][2] = (palpa_object){.mesh = ball.trees[1]};
            }
        }
        palpa_query_def query = palpa_default_query_def();
        query.thickness = trial % 2 ? 0.004 : 0;
        compare(objects, 3, 0.01, query, &sum);
    }
    ck_assert(sum.pairs > 0 && sum.contacts > 0 && sum.hits > 0);
    free_cloth(cloths), free_cloth(cloths + 1), free_cloth(&ball);
    palpa_free_mesh(&mesh);
}
END_TEST

/* Three triangles on one edge, and one that hangs by a corner. Then also a repeated one, one of no
 * area, one with a vertex twice, and a seam of twins that parts. */
START_TEST(any_coarse_mesh_gets_the_finest_answer)
{
    double vertices[] = {0,   0, 0, 1, 0, 0, 0, 1, 0, 0.5, -1, 0,
                         0.5, 0, 1, 2, 0, 0, 1, 1, 0, 0,   1,  0};
    uint32_t triangles[] = {0, 1, 2, 1, 0, 3, 0, 1, 4, 1, 5, 6, 3, 0, 1, 0, 1, 5, 4, 4, 5, 1, 6, 7};
    uint64_t seed = 11;
    tally sum = {0};
    for (size_t count = 4; count <= 8; count += 4) {
        cloth c = subdivide(&(palpa_mesh){vertices, triangles, NULL, 8, count, 0}, 3, 1);
        for (int trial = 0; trial < SHAPES; trial++) {
            const double cell = shape_motion(&c, trial, &seed);
            compare((palpa_object[2][3]){{moving(&c, 0)}, {moving(&c, 1)}}, 1, 0.05 * cell,
                    palpa_default_query_def(), &sum);
        }
        free_cloth(&c);
    }
    ck_assert(sum.pairs > 0 && sum.hits > 0);
}
END_TEST

/* Every coarse triangle has its own vertices. The seams hold, or part where a vertex is pushed. */
START_TEST(an_unwelded_cloth_gets_the_finest_answer)
{
    static const double corners[] = {0, 0, 1, 0, 1, 1, 0, 0, 1, 1, 0, 1};
    double vertices[3 * 24] = {0};
    uint32_t triangles[24];
    for (uint32_t v = 0; v < 24; v++) {
        const int column = (int)v / 6 % 2 - 1, row = (int)v / 12 - 1;
        const double *corner = corners + 2 * (size_t)(v % 6);
        dvec_put(vertices, v, (dvec){corner[0] + column, corner[1] + row, 0});
        triangles[v] = v;
    }
    cloth c = subdivide(&(palpa_mesh){vertices, triangles, NULL, 24, 8, 0}, 3, 1);
    uint64_t seed = 12;
    tally sum = {0};
    for (int trial = 0; trial < 4 * SHAPES; trial++) {
        const double cell = shape_motion(&c, trial % SHAPES, &seed);
        palpa_query_def def = palpa_default_query_def();
        def.thickness = trial < 2 * SHAPES ? 0.1 * cell : 0;
        compare((palpa_object[2][3]){{moving(&c, 0)}, {moving(&c, 1)}}, 1, 0.05 * cell, def, &sum);
    }
    ck_assert(sum.pairs > 0 && sum.contacts > 0 && sum.hits > 0 && sum.empty > 0);
    free_cloth(&c);
}
END_TEST

START_TEST(a_tiny_cloth_gets_the_finest_answer)
{
    uint64_t seed = 3;
    cloth c = make_cloth(1, 1, 2, 0, &seed);
    shape_cloth(&c, FOLDED, 0.7, 1, c.start);
    shape_cloth(&c, FOLDED, 0.9, 1, c.end);
    tally sum = {0};
    compare((palpa_object[2][3]){{moving(&c, 0)}, {moving(&c, 1)}}, 1, 0.02,
            palpa_default_query_def(), &sum);
    ck_assert(sum.contacts > 0 && sum.hits > 0);
    free_cloth(&c);
}
END_TEST

/* The yield of a stage is what it wrote for each pair that it read. */
START_TEST(a_smooth_cloth_is_cleared_above_its_leaves)
{
    uint64_t seed = 5;
    cloth c = make_cloth(4, 4, 4, 0, &seed);
    shape_cloth(&c, SMOOTH, 0.2, 1, c.start);
    shape_cloth(&c, SMOOTH, 0.25, 1, c.end);
    tally sum = {0};
    compare((palpa_object[2][3]){{moving(&c, 0)}, {moving(&c, 1)}}, 1, 0.05 * c.cell,
            palpa_default_query_def(), &sum);
    ck_assert_double_eq(colliders[0]->lists[PAL_LEAF_STAGE - 1].yield, 0);
    ck_assert_double_gt(colliders[1]->lists[PAL_LEAF_STAGE - 1].yield, PAL_PAIR_WORDS);
    free_cloth(&c);
}
END_TEST

/* By the weights that a fine vertex had in the flat sheet. */
static double stray_of(const cloth *c, const float *points, const uint32_t *coarse, uint32_t v)
{
    const dvec a = point_at(c->flat, coarse[0]), to = dvec_sub(point_at(c->flat, v), a);
    const dvec b = dvec_sub(point_at(c->flat, coarse[1]), a);
    const dvec d = dvec_sub(point_at(c->flat, coarse[2]), a);
    const double s = dvec_cross(to, d).z / dvec_cross(b, d).z,
                 t = dvec_cross(b, to).z / dvec_cross(b, d).z;
    const dvec place = dvec_add(dvec_scale(point_at(points, coarse[0]), 1 - s - t),
                                dvec_add(dvec_scale(point_at(points, coarse[1]), s),
                                         dvec_scale(point_at(points, coarse[2]), t)));
    return dvec_length(dvec_sub(point_at(points, v), place));
}

START_TEST(each_level_bounds_the_finest_surface_closely)
{
    uint64_t seed = 9;
    cloth c = make_cloth(3, 1, 5, 0, &seed);
    shape_cloth(&c, _i, 0.5, 2, c.start);
    shape_cloth(&c, _i, 0.8, 3, c.end);
    ASSERT_OK(test_context(), palpa_refit_hierarchy(c.trees[0], palpa_floats(c.start, c.count)));
    uint32_t *coarse = calloc(3 * c.triangle_count, sizeof *coarse);
    double *bounds = calloc(c.triangle_count, sizeof *bounds);
    for (uint32_t turn = 0; turn < 2 * (c.finest + 1); turn++) {
        const uint32_t level = turn / 2, moves = turn % 2;
        const size_t count = palpa_describe_level(c.trees[0], level)->triangle_count;
        const size_t each = 3 * c.triangle_count / count;
        ASSERT_OK(test_context(), palpa_read_level(c.trees[0], level, (palpa_array){0},
                                                   palpa_indices(coarse, count)));
        ASSERT_OK(test_context(),
                  palpa_bound_level(c.trees[0], level, palpa_floats(c.end, moves * c.count),
                                    palpa_doubles(bounds, count)));
        for (size_t t = 0; t < count; t++) {
            double most = 0;
            for (size_t i = each * t; i < each * (t + 1); i++)
                most = fmax(fmax(most, stray_of(&c, c.start, coarse + 3 * t, c.triangles[i])),
                            moves * stray_of(&c, c.end, coarse + 3 * t, c.triangles[i]));
            /* It is a sum over tiers, each of which may see twice the true distance. */
            if (!(bounds[t] >= most && bounds[t] <= 8 * most + 1e-5))
                ck_abort_msg("level %u, triangle %zu: %g bounds %g", level, t, bounds[t], most);
        }
    }
    free(coarse);
    free(bounds);
    free_cloth(&c);
}
END_TEST

START_TEST(no_vertex_has_one_colour_twice_at_any_level)
{
    uint64_t seed = 1;
    cloth c = make_cloth(3, 2, 3, 0.2, &seed);
    uint32_t *coarse = calloc(4 * c.triangle_count, sizeof *coarse);
    uint32_t *colours = coarse + 3 * c.triangle_count;
    for (uint32_t level = 0; level <= c.finest; level++) {
        const size_t count = palpa_describe_level(c.trees[0], level)->triangle_count;
        uint64_t *seen = calloc(c.count, sizeof *seen);
        size_t colour_count = 0;
        ck_assert_uint_eq(count, (size_t)12 << 2 * level);
        ASSERT_OK(test_context(), palpa_read_level(c.trees[0], level, (palpa_array){0},
                                                   palpa_indices(coarse, count)));
        ASSERT_OK(test_context(), palpa_color_level(c.trees[0], level,
                                                    palpa_indices(colours, count), &colour_count));
        ck_assert_uint_le(colour_count, 64);
        for (size_t i = 0; i < 3 * count; i++) {
            ck_assert(colours[i / 3] < colour_count && !(seen[coarse[i]] >> colours[i / 3] & 1));
            seen[coarse[i]] |= (uint64_t)1 << colours[i / 3];
        }
        free(seen);
    }
    shape_cloth(&c, ROLLED, 0.9, 1, c.start);
    shape_cloth(&c, ROLLED, 1.1, 1, c.end);
    palpa_query_def def = palpa_default_query_def();
    def.culling = PALPA_CHROMATIC;
    tally sum = {0};
    compare((palpa_object[2][3]){{moving(&c, 0)}, {moving(&c, 1)}}, 1, 0.01, def, &sum);
    ck_assert(sum.hits > 0);
    free(coarse);
    free_cloth(&c);
}
END_TEST

static void assert_refused(palpa_status status, const char *cause)
{
    ck_assert_int_eq(status, PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(test_context()), cause);
}

START_TEST(bad_input_is_refused_and_an_empty_mesh_is_not)
{
    palpa_context *context = test_context();
    uint64_t seed = 1;
    cloth c = make_cloth(1, 1, 1, 0, &seed);
    const palpa_array none = {0}, two = palpa_floats(c.end, 2);
    const palpa_array triangles = palpa_indices(c.triangles, c.triangle_count);
    palpa_hierarchy *tree = NULL;
    assert_refused(
        palpa_create_levels(context, palpa_floats(c.flat, c.count), triangles, 11, &tree),
        "at most 10");
    assert_refused(palpa_create_levels(context, two, triangles, 1, &tree), "triangles");
    assert_refused(palpa_bound_level(c.trees[1], 0, none, two), "has no levels");
    assert_refused(palpa_bound_level(c.trees[0], 2, none, two), "the finest is 1");
    assert_refused(palpa_bound_level(c.trees[0], 1, none, two), "has 8 triangles");
    assert_refused(palpa_bound_level(c.trees[0], 0, two, two), "end");
    assert_refused(palpa_read_level(c.trees[0], 0, two, none), "has 4 vertices");
    ck_assert(!tree && !palpa_describe_level(c.trees[1], 0) &&
              !palpa_describe_level(c.trees[0], 2));
    ASSERT_OK(context, palpa_create_levels(context, none, none, 3, &tree));
    ASSERT_OK(context, palpa_bound_level(tree, 1, none, none));
    ASSERT_OK(context, palpa_rebuild_hierarchy(tree, none));
    bool touching = true;
    ASSERT_OK(context,
              palpa_any_intersection(colliders[0], &(palpa_object){.mesh = tree, .self = true}, 1,
                                     NULL, &touching));
    ck_assert(!touching);
    palpa_destroy_hierarchy(tree);
    free_cloth(&c);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *small = add_group(suite, "small"), *group = add_group(suite, "levels");
    tcase_add_checked_fixture(small, open_colliders, close_colliders);
    tcase_add_checked_fixture(group, open_colliders, close_colliders);
    tcase_add_test(small, a_tiny_cloth_gets_the_finest_answer);
    tcase_add_loop_test(group, a_cloth_against_itself_gets_the_finest_answer, 0, SHAPES);
    tcase_add_test(group, cloths_among_other_meshes_get_the_finest_answer);
    tcase_add_test(group, any_coarse_mesh_gets_the_finest_answer);
    tcase_add_test(group, an_unwelded_cloth_gets_the_finest_answer);
    tcase_add_test(group, a_smooth_cloth_is_cleared_above_its_leaves);
    tcase_add_loop_test(group, each_level_bounds_the_finest_surface_closely, 0, SHAPES);
    tcase_add_test(group, no_vertex_has_one_colour_twice_at_any_level);
    tcase_add_test(group, bad_input_is_refused_and_an_empty_mesh_is_not);
}
