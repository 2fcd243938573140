/* Intersections of seeded meshes and crowds of them, against testing every two triangles. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "crowd_scenes.h"
#include "runtime/error.h"

static soup tangle(tangle_kind kind, size_t count, uint64_t seed)
{
    return make_tangle(kind, count, PALPA_MAX_COORDINATE, seed);
}

/* Two meshes on one lattice: the triangles of a larger tangle, dealt out in turn. */
static soup half_tangle(tangle_kind kind, size_t count, uint64_t seed, int half)
{
    soup mesh = tangle(kind, 2 * count, seed);
    for (size_t i = 0; i < 3 * count; i++)
        mesh.triangles[i] = mesh.triangles[i / 3 * 6 + 3 * (size_t)half + i % 3];
    mesh.triangle_count = count;
    return mesh;
}

static size_t check_alone(const model *m, judge by)
{
    crowd c = {0};
    join(&c, m)->self = true;
    return check_crowd(&c, by);
}

static void check_tangles(tangle_kind kind, size_t count, uint64_t seed, judge by)
{
    model first = make_model(half_tangle(kind, count, seed, 0));
    model second = make_model(half_tangle(kind, count + seed % 5, seed, 1));
    crowd c = {0};
    join(&c, &first)->self = true;
    join(&c, &second);
    ck_assert_uint_gt(check_crowd(&c, by), count);
    free_model(&first);
    free_model(&second);
}

START_TEST(tangles_meet_where_clipping_says)
{
    check_tangles(_i, _i == MIXED_SIZES ? 16 : 30, 1, BY_CLIPPING);
}
END_TEST

/* Most kinds are full of pairs within a few ulps of touching, which no rounding may decide. */
START_TEST(the_filter_decides_no_pair_wrongly)
{
    for (uint64_t seed = 2; seed < 6; seed++)
        check_tangles(_i, _i == MIXED_SIZES ? 60 : 130, seed, BY_SIGNS);
}
END_TEST

/* The twelve turns of a tetrahedron are exact in float32, and so are these moves. */
static palpa_pose exact_pose(uint64_t *seed, uint32_t spread)
{
    palpa_pose pose = {{0}, {0}};
    for (int k = 0; k < 3; k++)
        pose.position[k] = (double)(random_bits(seed) % (2 * spread)) / 2;
    const uint32_t turn = random_bits(seed) % 12;
    for (uint32_t k = 0; k < 4; k++)
        pose.rotation[k] = turn >= 8 ? k == turn - 8 : turn >> k & 1 ? -0.5 : 0.5;
    return pose;
}

static void check_lattice_crowd(size_t count, size_t triangles, uint32_t spread)
{
    uint64_t seed = count;
    model models[] = {make_model(tangle(LATTICE, triangles, 1)),
                      make_model(tangle(FLAT_LATTICE, triangles / 2, 2)),
                      make_model(tangle(LATTICE, 1, 3)), make_model(make_cube(1)),
                      make_model(tangle(LATTICE, 0, 4))};
    crowd c = {0};
    for (size_t i = 0; i < count; i++) {
        const model *m = &models[i % PAL_LENGTH(models)];
        palpa_object *object = i % 7 == 1 ? join(&c, m) : join_at(&c, m, exact_pose(&seed, spread));
        object->self = i % 3 == 0;
        object->groups = i < 2 ? 0 : 1U << (random_bits(&seed) % 4 * 10 + 1);
        object->ignores = random_bits(&seed) % 2 ? random_bits(&seed) : 0;
    }
    ck_assert_uint_gt(check_crowd(&c, BY_SIGNS), 0);
    for (size_t i = 0; i < PAL_LENGTH(models); i++)
        free_model(&models[i]);
}

START_TEST(a_few_small_objects_meet_where_brute_force_says)
{
    check_lattice_crowd(4, 10, 1);
}
END_TEST

static const size_t crowd_sizes[] = {1, 2, 3, 9, 33, 64, 65, MAX_CROWD};

START_TEST(objects_with_poses_and_groups_share_their_meshes)
{
    check_lattice_crowd(crowd_sizes[_i], 20, 1 + (uint32_t)crowd_sizes[_i] / 12);
}
END_TEST

/* No pair of these is within rounding of touching, so brute force may place them in its own way. */
START_TEST(any_turn_places_an_object)
{
    uint64_t seed = 5;
    model m = make_model(make_soup(SCATTERED, 1500, 6));
    crowd posed = {0}, plain = {0};
    model copies[3];
    for (size_t i = 0; i < PAL_LENGTH(copies); i++) {
        palpa_pose pose = palpa_pose_at(0.1, 0.2 * (double)i, 0);
        for (int k = 0; k < 4; k++)
            pose.rotation[k] = random_between(&seed, -1, 1) + 3 * (k == 0);
        soup moved = make_soup(SCATTERED, 1500, 6);
        for (float *p = moved.vertices; p < moved.vertices + 3 * moved.vertex_count; p += 3) {
            double x[3] = {p[0], p[1], p[2]};
            palpa_place_point(pose, x, x);
            for (int k = 0; k < 3; k++)
                p[k] = (float)x[k];
        }
        copies[i] = make_model(moved);
        join_at(&posed, &m, pose)->self = i == 1;
        join(&plain, &copies[i])->self = i == 1;
    }
    ck_assert_uint_gt(check_crowd(&plain, BY_SIGNS), 300);
    palpa_intersections found = find_intersections(&posed), expected = find_intersections(&plain);
    assert_same_pairs(&found, &expected);
    palpa_free_intersections(&found);
    palpa_free_intersections(&expected);
    for (size_t i = 0; i < PAL_LENGTH(copies); i++)
        free_model(&copies[i]);
    free_model(&m);
}
END_TEST

/* Turning rounds the vertices, but those of two copies in one pose must round alike. */
START_TEST(copies_in_one_pose_touch_all_over)
{
    model m = make_model(make_soup(DEGENERATE, 500, 7));
    palpa_pose pose = palpa_pose_turned((double[]){1, 2, 3}, 0.7);
    pose.position[0] = 1000.1 * _i;
    crowd c = {0};
    join_at(&c, &m, pose);
    join_at(&c, &m, pose);
    palpa_intersections found = find_intersections(&c);
    size_t own = 0;
    for (size_t i = 0; i < found.count; i++)
        own += found.pairs[i].triangles[0] == found.pairs[i].triangles[1];
    ck_assert_uint_eq(own, 500);
    palpa_free_intersections(&found);
    free_model(&m);
}
END_TEST

static void check_masks_and_exclusions(size_t count)
{
    uint64_t seed = 8;
    model m = make_model(tangle(LATTICE, count, 9));
    uint32_t *masks = calloc(m.mesh.vertex_count, 2 * sizeof *masks);
    uint32_t *excluded = calloc(8 * count, 2 * sizeof *excluded);
    for (size_t i = 0; i < 2 * m.mesh.vertex_count; i++)
        masks[i] = random_bits(&seed) % 2 ? 0x80000001 : random_bits(&seed) & 0x80000001;
    for (size_t i = 0; i < 16 * count; i++)
        excluded[i] = random_bits(&seed) % (uint32_t)count;

    /* One mesh serves four objects, and what each leaves out is its own affair. */
    crowd c = {0};
    size_t counts[5] = {0};
    for (uint32_t i = 0; i < 4; i++) {
        palpa_object *object = join_at(&c, &m, palpa_pose_at(i < 3 ? 10 * i : 0.5, 0, 0));
        object->self = true;
        if (i & 1)
            object->masks = palpa_indices(masks, m.mesh.vertex_count);
        if (i & 2)
            object->excluded = palpa_indices(excluded, 8 * count);
        counts[i + 1] = count_intersections(&c);
    }
    ck_assert_uint_lt(counts[2] - counts[1], counts[1]);
    ck_assert_uint_lt(counts[3] - counts[2], counts[1]);
    check_crowd(&c, BY_SIGNS);

    /* The same arrays, with other contents. */
    memset(masks, 0, count * sizeof *masks);
    memset(excluded, 0, 8 * count * sizeof *excluded);
    ck_assert_uint_gt(check_crowd(&c, BY_SIGNS), counts[4]);
    free(masks);
    free(excluded);
    free_model(&m);
}

START_TEST(masks_and_excluded_pairs_leave_out_just_those)
{
    check_masks_and_exclusions((size_t)_i);
}
END_TEST

/* Crumpled, flat, folded flat, gathered on a coarse lattice, crushed to a line, and as it was. */
static void deform_sheet(const model *m, const soup *rest, int step)
{
    uint64_t seed = 10;
    for (size_t v = 0; v < rest->vertex_count; v++) {
        const float *from = rest->vertices + 3 * v;
        float *to = m->mesh.vertices + 3 * v;
        for (int k = 0; k < 3; k++) {
            const float shapes[] = {from[k] + (float)random_between(&seed, -0.04, 0.04),
                                    k == 2 ? from[0] : from[k],
                                    k == 2 ? 0 : fabsf(from[k] - 0.5F),
                                    roundf(16 * from[k]),
                                    from[0] + 64 * from[1],
                                    from[k]};
            to[k] = shapes[step];
        }
    }
    refit_model(m);
}

START_TEST(each_refit_gives_the_new_shapes_pairs)
{
    soup rest = make_soup(WAVY_SHEET, 1500, 0);
    model m = make_model(make_soup(WAVY_SHEET, 1500, 0));
    ck_assert_uint_eq(check_alone(&m, BY_SIGNS), 0);
    for (int step = 0; step < 6; step++) {
        deform_sheet(&m, &rest, step);
        ck_assert((check_alone(&m, BY_SIGNS) == 0) == (step == 1 || step == 5));
    }
    ASSERT_OK(test_context(),
              palpa_rebuild_hierarchy(m.tree, palpa_floats(rest.vertices, rest.vertex_count)));
    ck_assert_uint_eq(check_alone(&m, BY_SIGNS), 0);
    free_soup(&rest);
    free_model(&m);
}
END_TEST

/* Some twins part, and other vertices come together without becoming twins. */
START_TEST(the_rest_shape_alone_decides_which_vertices_are_shared)
{
    uint64_t seed = 11;
    model m = make_model(tangle(_i, 120, 12));
    float *before = malloc(3 * m.mesh.vertex_count * sizeof *before);
    memcpy(before, m.mesh.vertices, 3 * m.mesh.vertex_count * sizeof *before);
    for (size_t v = 0; v < m.mesh.vertex_count; v++)
        if (random_bits(&seed) % 3 == 0)
            memcpy(m.mesh.vertices + 3 * v, before + 3 * (random_bits(&seed) % m.mesh.vertex_count),
                   3 * sizeof *before);
    refit_model(&m); /* before any query has seen the rest shape */
    ck_assert_uint_gt(check_alone(&m, BY_SIGNS), 0);
    ASSERT_OK(test_context(),
              palpa_rebuild_hierarchy(m.tree, palpa_floats(m.mesh.vertices, m.mesh.vertex_count)));
    ck_assert_uint_gt(check_alone(&m, BY_SIGNS), 0);
    free(before);
    free_model(&m);
}
END_TEST

START_TEST(trees_of_every_shape_lose_no_pair)
{
    model first = make_model(make_soup(_i, _i == IDENTICAL ? 200 : 1700, 13));
    model second = make_model(make_soup(_i, 150, 13));
    crowd c = {0};
    join(&c, &first)->self = true;
    join(&c, &second);
    ck_assert_uint_gt(check_crowd(&c, BY_SIGNS), 0);
    free_model(&first);
    free_model(&second);
}
END_TEST

/* Preparing puts the triangles in another order, under all that was derived from the first. */
START_TEST(a_prepared_tree_gives_the_same_answers)
{
    model m = make_model(make_soup(_i, _i == IDENTICAL ? 75 : 1003, 17));
    crowd c = {0};
    join(&c, &m)->self = true;
    join_at(&c, &m, palpa_pose_at(0x1p-6, 0, 0x1p-7));
    palpa_intersections before = find_intersections(&c);
    const uint64_t closest = check_closest(m.tree, &m.mesh, 300), order = m.tree->order_stamp;
    ASSERT_OK(test_context(),
              palpa_prepare_collider(collider, c.objects, c.count, PALPA_INTERSECTIONS));
    ck_assert_uint_ne(m.tree->order_stamp, order);
    refit_model(&m);
    ck_assert_uint_eq(palpa_describe_hierarchy(m.tree)->builds, 1);
    palpa_intersections after = find_intersections(&c);
    assert_same_pairs(&after, &before);
    ck_assert_uint_eq(check_closest(m.tree, &m.mesh, 300), closest);
    palpa_free_intersections(&before);
    palpa_free_intersections(&after);
    free_model(&m);
}
END_TEST

/* Triangle i becomes count - 1 - i, with its corners the other way round. */
static model make_reversed(soup mesh, int exponent)
{
    for (size_t i = 0, j = 3 * mesh.triangle_count - 1; i < j; i++, j--) {
        const uint32_t corner = mesh.triangles[i];
        mesh.triangles[i] = mesh.triangles[j];
        mesh.triangles[j] = corner;
    }
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        mesh.vertices[i] = ldexpf(mesh.vertices[i], exponent);
    return make_model(mesh);
}

/* Down to where a product of two or of three lengths is denormal or zero in float32. */
static const int exponents[] = {0, 5, -10, -42, -48, -64, -72, -90};

START_TEST(swapping_reordering_and_scaling_change_nothing)
{
    const uint32_t count = 60;
    const tangle_kind kinds[] = {LATTICE, FLAT_SHEARED, ROUNDED, FLAT_ROUNDED, NUDGED, LOOSE};
    for (size_t k = 0; k < PAL_LENGTH(kinds); k++) {
        const int larger = _i == 1 && kinds[k] != FLAT_SHEARED && kinds[k] != NUDGED ? 22 : 0;
        crowd c = {0}, changed = {0};
        model models[4];
        for (int half = 0; half < 2; half++) {
            models[half] = make_model(half_tangle(kinds[k], count, 15, half));
            models[2 + half] =
                make_reversed(half_tangle(kinds[k], count, 15, 1 - half), exponents[_i] + larger);
            join(&c, &models[half])->self = true;
            join(&changed, &models[2 + half])->self = true;
        }
        palpa_intersections expected = find_intersections(&c), found = find_intersections(&changed);
        for (size_t i = 0; i < found.count; i++) {
            const palpa_intersection p = found.pairs[i];
            found.pairs[i] =
                (palpa_intersection){{1 - p.objects[1], 1 - p.objects[0]},
                                     {count - 1 - p.triangles[1], count - 1 - p.triangles[0]}};
        }
        sort_pairs(&found);
        ck_assert_uint_gt(found.count, count);
        assert_same_pairs(&found, &expected);
        palpa_free_intersections(&found);
        palpa_free_intersections(&expected);
        for (int i = 0; i < 4; i++)
            free_model(&models[i]);
    }
}
END_TEST

/* One pair at a time, so that a wrong yes or no cannot hide behind another pair. */
START_TEST(yes_or_no_is_exact_too)
{
    size_t touching = 0;
    for (uint64_t seed = 0; seed < 24; seed++) {
        model m = make_model(tangle(_i, 2, seed));
        touching += check_alone(&m, BY_SIGNS);
        free_model(&m);
    }
    ck_assert_uint_lt(touching, 24);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_collider_group(suite, "small");
    tcase_add_test(group, a_few_small_objects_meet_where_brute_force_says);
    tcase_add_loop_test(group, masks_and_excluded_pairs_leave_out_just_those, 12, 13);

    group = add_collider_group(suite, "brute_force");
    tcase_add_loop_test(group, tangles_meet_where_clipping_says, 0, TANGLE_KINDS);
    tcase_add_loop_test(group, the_filter_decides_no_pair_wrongly, 0, TANGLE_KINDS);
    tcase_add_loop_test(group, yes_or_no_is_exact_too, 0, TANGLE_KINDS);
    tcase_add_loop_test(group, trees_of_every_shape_lose_no_pair, 0, SOUP_KINDS);
    tcase_add_loop_test(group, a_prepared_tree_gives_the_same_answers, 0, SOUP_KINDS);
    tcase_add_loop_test(group, swapping_reordering_and_scaling_change_nothing, 0,
                        PAL_LENGTH(exponents));

    group = add_collider_group(suite, "objects");
    tcase_add_loop_test(group, objects_with_poses_and_groups_share_their_meshes, 0,
                        PAL_LENGTH(crowd_sizes));
    tcase_add_test(group, any_turn_places_an_object);
    tcase_add_loop_test(group, copies_in_one_pose_touch_all_over, 0, 2);
    tcase_add_loop_test(group, masks_and_excluded_pairs_leave_out_just_those, 100, 101);
    tcase_add_test(group, each_refit_gives_the_new_shapes_pairs);
    tcase_add_loop_test(group, the_rest_shape_alone_decides_which_vertices_are_shared, 0,
                        FLAT_ROUNDED + 1);
}
