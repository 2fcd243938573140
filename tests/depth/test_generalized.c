/* Generalized depth, and the nearest points on which it rests. */
#include "depth/nearest.h"
#include "support/partings.h"
#include "surfaces.h"

static parting part_blocks(dvec first, dvec second)
{
    surface a = block(dvec_scale(first, -0.5), dvec_scale(first, 0.5), 2),
            b = block(dvec_scale(second, -0.5), dvec_scale(second, 0.5), 1);
    const parting p =
        start_parting(tree_of_surface(test_context(), &a), tree_of_surface(test_context(), &b));
    free_surface(&a);
    free_surface(&b);
    return p;
}

/* Two Gauss points along each side are exact for a square. A side of 0 makes it a plate. */
static double displacement_of_block(dvec sides, palpa_pose from, palpa_pose to)
{
    double sum = 0;
    for (int k = 0; k < 8; k++) {
        const double g = 0.5 / sqrt(3),
                     point[3] = {sides.x * (k & 1 ? g : -g), sides.y * (k & 2 ? g : -g),
                                 sides.z * (k & 4 ? g : -g)};
        double before[3], after[3];
        palpa_place_point(from, point, before);
        palpa_place_point(to, point, after);
        sum += pow(apart(dvec_at(before, 0), dvec_at(after, 0)), 2);
    }
    return sqrt(sum / 8);
}

START_TEST(a_rod_with_its_tip_in_a_slab_turns_out_of_it)
{
    const double angle = (double[]){0.1, 0.4, 0.8, 1.2, 1.45}[_i % 5], tip = _i < 5 ? 0.002 : 0.01,
                 width = 0.002;
    parting p = part_blocks((dvec){4, 4, 1}, (dvec){1, width, width});
    palpa_pose pose = palpa_pose_turned((double[]){0, 1, 0}, angle);
    pose.position[2] = 0.5 + (sin(angle) + width * cos(angle)) / 2 - tip;
    ASSERT_NEAR(cold_depth(&p, pose, PALPA_TRANSLATIONAL).depth, tip, 1e-3);
    ASSERT_NEAR(cold_depth(&p, pose, PALPA_GENERALIZED).depth,
                tip / sqrt(1 + 3 * pow(cos(angle), 2)), 0.03);
    end_parting(&p);
}
END_TEST

START_TEST(the_depth_is_the_motions_mean_displacement_and_at_most_the_translational_one)
{
    const dvec sides = {0.9, 0.3, 0.2};
    parting p = part_blocks((dvec){1, 0.8, 0.5}, sides);
    uint64_t seed = 5;
    p.first_pose = random_pose(&seed, 0.1);
    int gains = 0;
    for (int i = 0; i < 30; i++) {
        const palpa_pose pose = touching_pose(&p, &seed, 0.6);
        const double shift = cold_depth(&p, pose, PALPA_TRANSLATIONAL).depth;
        const palpa_depth found = cold_depth(&p, pose, PALPA_GENERALIZED);
        ck_assert_double_le(found.depth, shift);
        ck_assert_double_eq_tol(displacement_of_block(sides, pose, found.freed), found.depth, 2e-5);
        ck_assert_double_le(apart(dvec_at(found.center, 0), dvec_at(pose.position, 0)), 1e-6);
        palpa_local_depths touches = {0};
        OK(palpa_find_local_depths(p.finder, 0, &touches));
        ck_assert_uint_gt(touches.count, 0);
        palpa_free_local_depths(&touches);
        gains += found.depth < 0.95 * shift;
    }
    ck_assert_int_gt(gains, 15);
    end_parting(&p);
}
END_TEST

/* Any translation would have to lift it clear of the walls. */
START_TEST(a_blade_that_is_tilted_in_a_slot_is_turned_upright)
{
    const dvec sides = {0.1, 1, 2};
    surface walls = block((dvec){-2, -2, -0.5}, (dvec){-0.051, 2, 0.5}, 1),
            blade = block(dvec_scale(sides, -0.5), dvec_scale(sides, 0.5), 1);
    add_block(&walls, (dvec){0.051, -2, -0.5}, (dvec){2, 2, 0.5}, 1);
    parting p = start_parting(tree_of_surface(test_context(), &walls),
                              tree_of_surface(test_context(), &blade));
    const double tilt = 0.05, radius = sqrt((4 + 0.01) / 12);
    for (int i = _i ? 0 : 10; i <= 10; i++) {
        const double depth =
            tracked_depth(&p, palpa_pose_turned((double[]){0, 1, 0}, tilt * i / 10),
                          PALPA_GENERALIZED)
                .depth;
        /* The play lets it keep 0.002 of its tilt. */
        ck_assert_double_eq_tol(depth, fmax(tilt * i / 10 - 0.002, 0) * radius, 5e-5);
    }
    free_surface(&walls);
    free_surface(&blade);
    end_parting(&p);
}
END_TEST

START_TEST(an_open_mesh_is_weighed_by_its_area)
{
    surface slab = block((dvec){-2, -2, -1}, (dvec){2, 2, 0}, 1), plate = {0};
    add_face(&plate, (dvec){-0.5, -0.2, 0}, (dvec){0.5, -0.2, 0}, (dvec){0.5, 0.2, 0});
    add_face(&plate, (dvec){-0.5, -0.2, 0}, (dvec){0.5, 0.2, 0}, (dvec){-0.5, 0.2, 0});
    parting p = start_parting(tree_of_surface(test_context(), &slab),
                              tree_of_surface(test_context(), &plate));
    palpa_pose pose = palpa_pose_turned((double[]){0, 1, 0}, 0.5);
    pose.position[2] = sin(0.5) / 2 - 0.005;
    const palpa_depth found = cold_depth(&p, pose, PALPA_GENERALIZED);
    ASSERT_NEAR(found.depth, 0.005 / sqrt(1 + 3 * pow(cos(0.5), 2)), 0.01);
    ck_assert_double_eq_tol(displacement_of_block((dvec){1, 0.4, 0}, pose, found.freed),
                            found.depth, 5e-5);
    free_surface(&slab);
    free_surface(&plate);
    end_parting(&p);
}
END_TEST

START_TEST(tracking_keeps_up_with_a_cold_search)
{
    parting p = part_blocks((dvec){1, 0.8, 0.5}, (dvec){0.9, 0.3, 0.2}),
            cold = part_blocks((dvec){1, 0.8, 0.5}, (dvec){0.9, 0.3, 0.2});
    uint64_t seed = 7;
    const palpa_pose from = random_pose(&seed, 0.7), to = random_pose(&seed, 0.3);
    double sums[2] = {0};
    for (int i = 0; i <= 100; i++) {
        const palpa_pose pose = palpa_blend_poses(from, to, i / 100.0);
        const palpa_depth found = tracked_depth(&p, pose, PALPA_GENERALIZED);
        ck_assert(found.was_tracked == (i > 0));
        ck_assert_double_le(found.depth, cold_depth(&cold, pose, PALPA_TRANSLATIONAL).depth + 1e-6);
        sums[0] += found.depth, sums[1] += cold_depth(&cold, pose, PALPA_GENERALIZED).depth;
    }
    ASSERT_NEAR(sums[0], sums[1], 0.01);
    end_parting(&p);
    end_parting(&cold);
}
END_TEST

/* Hildreth's iteration is slow, and shares nothing with the solver. Some rows are repeats. */
START_TEST(the_nearest_point_is_that_of_a_slow_method_in_any_dimension)
{
    enum {
        ROWS = 24,
        MOST = 12
    };
    uint64_t seed = (uint64_t)_i;
    const size_t size = 1 + (size_t)_i % MOST;
    double rows[ROWS * (MOST + 1)], within[MOST], x[MOST] = {0}, slow[MOST] = {0},
                                                  pushes[ROWS] = {0};
    for (size_t k = 0; k < size; k++)
        within[k] = random_between(&seed, -3, 3);
    for (double *row = rows; row < rows + ROWS * (size + 1); row += size + 1) {
        const bool repeats = row > rows && random_bits(&seed) % 4 == 0;
        for (size_t k = 0; k < size; k++)
            row[k] = repeats ? (row - size - 1)[k] : random_between(&seed, -1, 1);
        row[size] = pal_dot(row, within, size) - random_between(&seed, 0.1, 1);
    }
    for (size_t turn = 0; turn < 200000; turn++) {
        const double *row = rows + turn % ROWS * (size + 1);
        const double push = fmax((row[size] - pal_dot(row, slow, size)) / pal_dot(row, row, size),
                                 -pushes[turn % ROWS]);
        pushes[turn % ROWS] += push;
        for (size_t k = 0; k < size; k++)
            slow[k] += push * row[k];
    }
    pal_binding binding;
    double room[PAL_NEAREST_ROOM(MOST)];
    ck_assert(pal_move_to_nearest(&(pal_inequalities){size, ROWS, rows}, 1e-12, x, &binding, room));
    for (size_t k = 0; k < size; k++)
        ck_assert_double_eq_tol(x[k], slow[k], 1e-6);
    /* The second row now says the opposite of the first. */
    for (size_t k = 0; k <= size; k++)
        rows[size + 1 + k] = (k == size) - rows[k];
    ck_assert(
        !pal_move_to_nearest(&(pal_inequalities){size, ROWS, rows}, 1e-12, x, &binding, room));
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "generalized");
    tcase_add_loop_test(group, a_rod_with_its_tip_in_a_slab_turns_out_of_it, 0, 10);
    tcase_add_test(group,
                   the_depth_is_the_motions_mean_displacement_and_at_most_the_translational_one);
    tcase_add_loop_test(group, a_blade_that_is_tilted_in_a_slot_is_turned_upright, 0, 2);
    tcase_add_test(group, an_open_mesh_is_weighed_by_its_area);
    tcase_add_test(group, tracking_keeps_up_with_a_cold_search);
    tcase_add_loop_test(group, the_nearest_point_is_that_of_a_slow_method_in_any_dimension, 0, 36);
}
