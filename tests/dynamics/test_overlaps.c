/* Bodies that overlap are eased apart: by the shortest way, gently, and without lasting speed. */
#include "blocks.h"
#include "palpa/batch.h"
#include "palpa/snapshot.h"
#include "runtime/error.h"

#define G 9.81

/* A fifth of the diagonal of a cube of 0.1 m, each second. */
#define SPEED (0.2 * 0.1 * 1.7320508)

static palpa_body *add_cube(palpa_world *world, palpa_body_type type, dvec min, double damping)
{
    return add_block(world, type, min, dvec_add(min, (dvec){0.1, 0.1, 0.1}), 0.05, damping);
}

/* Returns the greatest speed of the first body's centre. */
static double ease_for(palpa_world *world, palpa_body *a, palpa_body *b, double seconds)
{
    double fastest = 0;
    for (long left = lround(seconds / 0.02); left > 0; left--) {
        const dvec before = centre_of(a);
        OK(palpa_step_world(world, 0.02));
        fastest = fmax(fastest, dvec_length(dvec_sub(centre_of(a), before)) / 0.02);
    }
    ck_assert(!surfaces_meet(a, b));
    return fastest;
}

static double speed_over(palpa_world *world, palpa_body *body, double seconds)
{
    const dvec before = centre_of(body);
    run_for(world, seconds, 0.02);
    return dvec_length(dvec_sub(centre_of(body), before)) / seconds;
}

static const palpa_body_type kinds[][2] = {
    {PALPA_SOFT, PALPA_SOFT}, {PALPA_SOFT, PALPA_RIGID}, {PALPA_RIGID, PALPA_RIGID}};

/* Their sides are flush; or they are bars that cross, with no vertex of either in the other. */
START_TEST(two_equal_bodies_each_go_half_the_way_and_stop)
{
    palpa_world *world = world_under(0, 0, 0);
    const double reach = _i < 3 ? 0.05 : 0.15;
    palpa_body *a = add_block(world, kinds[_i % 3][0], (dvec){-reach, -0.05, -0.01},
                              (dvec){reach, 0.05, 0.09}, 0.3, 0);
    palpa_body *b = add_block(world, kinds[_i % 3][1], (dvec){-0.05, -reach, -0.09},
                              (dvec){0.05, reach, 0.01}, 0.3, 0);
    const double speed = 0.2 * hypot(2 * reach, hypot(0.1, 0.1));
    ck_assert_double_lt(ease_for(world, a, b, 0.8), speed);
    ASSERT_WITHIN(centre_of(a), ((dvec){0, 0, 0.0505}), 0.0015);
    ASSERT_WITHIN(centre_of(a), dvec_scale(centre_of(b), -1), 1e-6);
    ck_assert_double_lt(speed_over(world, a, 0.2), 0.03 * speed);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_sunken_cube_rises_onto_its_floor_and_rests)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *cube = add_cube(world, _i % 2 ? PALPA_RIGID : PALPA_SOFT, (dvec){0, 0, -0.02}, 30);
    palpa_body *floor = _i < 2 ? add_floor(world, 0.3)
                               : add_rigid(world, shape_mesh(palpa_default_shape_def(PALPA_SHEET)),
                                           PALPA_STATIC, palpa_pose_at(0, 0, 0), 0.3);
    run_for(world, 0.3, 0.02);
    ck_assert_double_eq_tol(state_of(cube).min[2], -0.02 + 0.3 * SPEED, 0.001);
    ck_assert_double_lt(ease_for(world, cube, floor, 0.7), 1.2 * SPEED);
    ASSERT_WITHIN(centre_of(cube), ((dvec){0.05, 0.05, 0.05}), 0.001);
    ASSERT_NEAR(palpa_wrench_between(cube, floor).force[2], G, 0.01);
    palpa_body_contacts list = {0};
    OK(palpa_read_contacts(world, cube, floor, &list));
    ck_assert(list.count > 0 && list.contacts->where.kind != PALPA_POINTS);
    palpa_free_body_contacts(&list);
    palpa_destroy_world(world);
}
END_TEST

/* It sticks out of both sides, where the nearest ways out are opposite. */
START_TEST(a_rod_through_a_wall_leaves_by_its_shorter_end)
{
    palpa_world *world = world_under(0, 0, 0);
    palpa_body *rod = add_block(world, _i ? PALPA_RIGID : PALPA_SOFT, (dvec){-0.17, 0, 0},
                                (dvec){0.03, 0.04, 0.04}, 0.04, 0);
    palpa_body *wall = add_block(world, PALPA_STATIC, (dvec){0, -1, -1}, (dvec){0.01, 1, 1}, 0, 0);
    ease_for(world, rod, wall, 1);
    ASSERT_WITHIN(centre_of(rod), ((dvec){-0.1, 0.02, 0.02}), 0.002);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(cloth_comes_out_of_a_ball)
{
    palpa_world *world = world_under(0, 0, 0);
    palpa_body *cloth = add_block(world, PALPA_CLOTH, (dvec){-0.08, -0.08, 0.04},
                                  (dvec){0.08, 0.08, 0}, _i ? 0.16 : 0.02, 20);
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.radius = 0.05;
    palpa_body *ball =
        add_rigid(world, shape_mesh(shape), PALPA_STATIC, palpa_pose_at(0.01, 0, 0), 0.3);
    ck_assert(surfaces_meet(cloth, ball));
    ck_assert_double_lt(ease_for(world, cloth, ball, 0.6), 2 * SPEED);
    ck_assert_double_gt(state_of(cloth).max[2], 0.05);
    palpa_destroy_world(world);
}
END_TEST

/* No shift frees a sleeve that is too tight: each point must take its own way. */
START_TEST(a_tight_sleeve_widens_round_its_post)
{
    enum {
        ROUND = 16
    };
    double points[2 * ROUND][3];
    uint32_t triangles[2 * ROUND][3];
    for (uint32_t i = 0; i < 2 * ROUND; i++) {
        const double angle = M_PI * i / ROUND;
        dvec_put(points[i], 0,
                 (dvec){0.046 * cos(angle), 0.046 * sin(angle), 0.1 + 0.02 * (i % 2)});
        for (uint32_t k = 0; k < 3; k++)
            triangles[i][k] = (i + k) % (2 * ROUND);
    }
    palpa_world *world = world_under(0, 0, 0);
    palpa_cloth_def def = palpa_default_cloth_def();
    def.vertices = palpa_doubles(*points, PAL_LENGTH(points));
    def.triangles = palpa_indices(*triangles, PAL_LENGTH(triangles));
    def.young = 1e4, def.damping = 50;
    palpa_body *sleeve = NULL;
    OK(palpa_add_cloth(world, &def, &sleeve));
    palpa_shape_def shape = palpa_default_shape_def(PALPA_TOOL);
    shape.radius = 0.05, shape.length = 0.25;
    palpa_body *post =
        add_rigid(world, shape_mesh(shape), PALPA_STATIC, palpa_pose_at(0, 0, 0), 0.3);
    /* Its top edge is bent out, or it would be wholly inside, as in a container. */
    points[1][0] += 0.006;
    OK(palpa_set_positions(sleeve, def.vertices));
    ease_for(world, sleeve, post, 0.6);
    ASSERT_WITHIN(centre_of(sleeve), ((dvec){0, 0, 0.11}), 0.003);
    ck_assert_double_lt(state_of(sleeve).min[0], -0.05);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(what_can_move_is_solid_and_what_cannot_is_a_container)
{
    static const palpa_body_type outers[] = {PALPA_SOFT, PALPA_RIGID, PALPA_STATIC};
    palpa_world *world = world_under(0, 0, 0);
    palpa_body *outer =
        add_block(world, outers[_i], (dvec){-0.1, -0.1, -0.1}, (dvec){0.2, 0.2, 0.11}, 0.3, 0);
    palpa_body *inner = add_cube(world, PALPA_RIGID, (dvec){0, 0, 0}, 0);
    run_for(world, 3.5, 0.1);
    const dvec apart = dvec_sub(centre_of(inner), centre_of(outer));
    if (outers[_i] == PALPA_STATIC)
        ASSERT_WITHIN(centre_of(inner), ((dvec){0.05, 0.05, 0.05}), 1e-9);
    else
        ASSERT_WITHIN(apart, ((dvec){0, 0, 0.156}), 0.003);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(untying_or_heeding_hands_an_overlap_back_gently)
{
    palpa_world *world = world_under(0, 0, 0);
    palpa_body *cube = add_cube(world, PALPA_SOFT, (dvec){0, 0, -0.01}, 0);
    palpa_body *floor = add_floor(world, 0.3);
    palpa_tie_def def = palpa_default_tie_def();
    def.within = 0;
    palpa_tie tie = {0};
    OK(_i ? palpa_ignore_pair(cube, floor, true) : palpa_tie_bodies(cube, floor, &def, &tie));
    ck_assert_double_lt(speed_over(world, cube, 0.1), 1e-5);
    OK(_i ? palpa_ignore_pair(cube, floor, false) : palpa_untie(world, tie));
    ck_assert_double_lt(ease_for(world, cube, floor, 0.5), 2 * SPEED);
    ck_assert_double_lt(speed_over(world, cube, 0.2), 0.1 * SPEED);
    palpa_destroy_world(world);
}
END_TEST

/* It is welded to a third body; or is squeezed between two. */
START_TEST(what_cannot_be_freed_says_so_and_stays_as_it_was)
{
    palpa_world *world = world_under(0, 0, 0);
    palpa_body *cube = add_cube(world, PALPA_RIGID, (dvec){0, 0, -0.01}, 0);
    palpa_body *floor = add_floor(world, 0.3);
    palpa_body *lid =
        add_block(world, PALPA_STATIC, (dvec){-1, -1, _i ? 0.08 : 0.5}, (dvec){1, 1, 1}, 0, 0);
    if (_i == 0)
        OK(palpa_tie_bodies(cube, lid, NULL, NULL));
    uint64_t hash = 0;
    for (int i = 0; i == 0 || palpa_step_world(world, 0.1) == PALPA_OK; i++) {
        ck_assert_int_lt(i, 5);
        hash = world_hash(world);
    }
    ASSERT_CONTAINS(palpa_context_message(test_context()), "overlap, and");
    ck_assert_uint_eq(world_hash(world), hash);
    ASSERT_WITHIN(centre_of(cube), ((dvec){0.05, 0.05, 0.04}), 0.005);
    OK(palpa_ignore_pair(cube, floor, true));
    OK(palpa_ignore_pair(cube, lid, true));
    run_for(world, 0.1, 0.1);
    palpa_destroy_world(world);
}
END_TEST

static palpa_body *add_at_random(palpa_world *world, palpa_body_type type, uint64_t *seed)
{
    double axis[3], half[3];
    for (size_t k = 0; k < 3; k++)
        axis[k] = random_between(seed, -1, 1), half[k] = random_between(seed, 0.02, 0.06);
    palpa_soft_body_def def = material(3e4, 0.3, 5);
    def.pose = palpa_pose_turned(axis, random_between(seed, 0, 3));
    for (size_t k = 0; k < 3; k++)
        def.pose.position[k] = 10 + random_between(seed, -0.03, 0.03);
    const dvec max = dvec_at(half, 0), min = dvec_scale(max, -1);
    if (type == PALPA_CLOTH)
        return add_block(world, type, (dvec){9.94, 9.94, 10}, (dvec){10.06, 10.06, 10}, 0.02, 5);
    return type == PALPA_SOFT ? add_soft(world, box_mesh(min, max, 0.04), def)
                              : add_rigid(world, box_mesh(min, max, 0), type, def.pose, 0.3);
}

START_TEST(random_couples_far_from_the_origin_come_free)
{
    static const palpa_body_type types[] = {PALPA_SOFT, PALPA_RIGID, PALPA_CLOTH, PALPA_STATIC};
    uint64_t seed = 100 + (uint64_t)_i;
    palpa_world *world = world_under(0, 0, 0);
    palpa_body *a = add_at_random(world, types[_i % 2], &seed);
    palpa_body *b = add_at_random(world, types[_i / 2 % 4], &seed);
    for (int i = 0; i == 0 || surfaces_meet(a, b); i++) {
        ck_assert_int_lt(i, 100);
        ck_assert_double_lt(speed_over(world, a, 0.06), 3 * SPEED);
    }
    ease_for(world, a, b, 0.3);
    ck_assert_double_lt(speed_over(world, a, 0.1), 0.3 * SPEED);
    palpa_destroy_world(world);
}
END_TEST

/* A cube is sunk in the floor, with a brick tied to it. Run 1 has another scene with an overlap of
 * its own, and run 2 goes back to a snapshot. */
static uint64_t hash_easing(int run)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *cube = add_cube(world, PALPA_SOFT, (dvec){0, 0, -0.003}, 5);
    palpa_body *brick = add_cube(world, PALPA_RIGID, (dvec){0.11, 0, 0.01}, 0);
    palpa_body *floor = add_floor(world, 0.3);
    palpa_tie_def def = palpa_default_tie_def();
    def.within = 0.011;
    OK(palpa_tie_bodies(cube, brick, &def, NULL));
    run_for(world, 0.04, 0.02);
    if (run == 1) {
        OK(palpa_grow_batch(world, 0, 1));
        OK(palpa_place_body(floor, palpa_pose_at(0, 0, 0.02), NULL, NULL));
    }
    if (run == 2) {
        palpa_snapshot saved = {0};
        OK(palpa_save_world(world, NULL, &saved));
        run_for(world, 0.3, 0.02);
        OK(palpa_restore_world(world, saved.bytes, saved.size, NULL));
        palpa_free_snapshot(&saved);
    }
    run_for(world, 0.3, 0.02);
    uint64_t hashes[2];
    OK(palpa_hash_batch(world, NULL, hashes, palpa_batch_size(world)));
    palpa_destroy_world(world);
    return hashes[run == 1];
}

START_TEST(an_easing_has_the_same_bits_in_a_batch_and_after_a_restore)
{
    const uint64_t alone = hash_easing(0);
    ck_assert_uint_eq(hash_easing(1), alone);
    ck_assert_uint_eq(hash_easing(2), alone);
}
END_TEST

START_TEST(settling_lifts_a_sunken_cube_and_reports_its_weight)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *cube = add_cube(world, PALPA_SOFT, (dvec){0, 0, -0.02}, 0);
    palpa_body *floor = add_floor(world, 0.3);
    OK(palpa_settle_world(world));
    ck_assert(!surfaces_meet(cube, floor));
    ASSERT_WITHIN(centre_of(cube), ((dvec){0.05, 0.05, 0.05}), 0.001);
    ASSERT_NEAR(palpa_wrench_between(cube, floor).force[2], G, 0.01);
    palpa_destroy_world(world);
}
END_TEST

/* Few steps, for slow devices. */
START_TEST(a_slight_overlap_is_gone_within_a_few_steps)
{
    palpa_world *world = world_under(0, 0, 0);
    palpa_body *soft = add_block(world, PALPA_SOFT, (dvec){0, 0, 0}, (dvec){1, 1, 1}, 1, 0);
    palpa_body *rigid =
        add_block(world, PALPA_RIGID, (dvec){0.3, 0.2, 0.999}, (dvec){1.3, 1.2, 2}, 0, 0);
    ck_assert(surfaces_meet(soft, rigid));
    run_for(world, 0.06, 0.02);
    ck_assert(!surfaces_meet(soft, rigid));
    ck_assert_double_gt(centre_of(rigid).z, 1.4995);
    ck_assert_double_lt(centre_of(soft).z, 0.5);
    palpa_destroy_world(world);
}
END_TEST

static void add_cases(TCase *group)
{
    tcase_add_loop_test(group, two_equal_bodies_each_go_half_the_way_and_stop, 0, 6);
    tcase_add_loop_test(group, a_sunken_cube_rises_onto_its_floor_and_rests, 0, 4);
    tcase_add_loop_test(group, a_rod_through_a_wall_leaves_by_its_shorter_end, 0, 2);
    tcase_add_loop_test(group, cloth_comes_out_of_a_ball, 0, 2);
    tcase_add_loop_test(group, random_couples_far_from_the_origin_come_free, 0, 8);
    tcase_add_test(group, an_easing_has_the_same_bits_in_a_batch_and_after_a_restore);
    tcase_add_test(group, a_tight_sleeve_widens_round_its_post);
    tcase_add_loop_test(group, what_can_move_is_solid_and_what_cannot_is_a_container, 0, 3);
    tcase_add_loop_test(group, untying_or_heeding_hands_an_overlap_back_gently, 0, 2);
    tcase_add_loop_test(group, what_cannot_be_freed_says_so_and_stays_as_it_was, 0, 2);
}

void add_tests(Suite *suite)
{
    add_for_both_integrators(suite, add_cases);
    tcase_add_test(add_group(suite, "small"), a_slight_overlap_is_gone_within_a_few_steps);
    tcase_add_test(add_group(suite, "rest"), settling_lifts_a_sunken_cube_and_reports_its_weight);
}
