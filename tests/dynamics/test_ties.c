/* Ties, grasps, ignored pairs, and reading what passes between bodies. */
#include <stdlib.h>

#include "blocks.h"
#include "dynamics/ties/store.h"

#define G 9.81

static palpa_tie tie_box(palpa_body *body, palpa_body *other, dvec min, dvec max)
{
    palpa_tie_def def = palpa_default_tie_def();
    dvec_put(def.min, 0, min);
    dvec_put(def.max, 0, max);
    palpa_tie tie;
    OK(palpa_tie_bodies(body, other, &def, &tie));
    return tie;
}

static palpa_tie tie_above(palpa_body *body, palpa_body *other, double z)
{
    return tie_box(body, other, (dvec){-9, -9, z}, (dvec){9, 9, 9});
}

static dvec force_of(palpa_wrench wrench)
{
    return dvec_at(wrench.force, 0);
}

START_TEST(an_ignored_floor_lets_a_body_fall_and_holds_it_once_heeded)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *body = add_block(world, _i ? PALPA_RIGID : PALPA_SOFT, (dvec){0, 0, 0.01},
                                 (dvec){0.1, 0.1, 0.11}, 0.05, 0);
    palpa_body *upper = add_floor(world, 0.3);
    palpa_body *lower =
        add_block(world, PALPA_STATIC, (dvec){-1, -1, -1}, (dvec){1, 1, -0.25}, 0, 0);
    OK(palpa_ignore_pair(upper, body, true));
    OK(palpa_ignore_pair(body, upper, true));
    OK(palpa_ignore_pair(body, lower, true));
    run_for(world, 0.22, 0.01);
    ASSERT_NEAR(0.06 - centre_of(body).z, G * 0.22 * 0.22 / 2, 1e-4);
    OK(palpa_ignore_pair(lower, body, false));
    run_for(world, 0.05, 0.01);
    ck_assert_double_gt(state_of(body).min[2], -0.25);
    palpa_destroy_world(world);
}
END_TEST

/* With Poisson's ratio 0, it grows by rho g L^2 / (2 E). The ceiling cuts through its top. */
START_TEST(a_bar_hangs_from_its_tie_as_from_pins)
{
    static const palpa_body_type types[] = {PALPA_STATIC, PALPA_ANIMATED, PALPA_SOFT};
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *bar =
        add_block(world, PALPA_SOFT, (dvec){0, 0, -0.1}, (dvec){0.025, 0.025, 0}, 0.0125, 300);
    palpa_body *ceiling =
        add_block(world, types[_i], (dvec){-0.05, -0.05, -0.002}, (dvec){0.1, 0.1, 0.05}, 0.05, 0);
    if (types[_i] == PALPA_SOFT)
        pin_between(ceiling, (dvec){-1, -1, -1}, (dvec){1, 1, 1});
    palpa_tie_def def = palpa_default_tie_def();
    def.within = 0;
    palpa_tie tie;
    OK(palpa_tie_bodies(bar, ceiling, &def, &tie));
    run_for(world, 0.15, 0.01);
    const palpa_body_state state = state_of(bar);
    ASSERT_NEAR(-0.1 - state.min[2], 1000 * G * 0.01 / 2e5, 0.02);
    ck_assert_double_lt(fabs(state.max[2]), 1e-6);
    const dvec weight = {0, 0, state.mass * G};
    ASSERT_WITHIN(force_of(palpa_tie_wrench(bar, tie)), weight, 1e-3 * weight.z);
    ASSERT_WITHIN(force_of(palpa_body_wrench(bar)), weight, 1e-3 * weight.z);
    ASSERT_WITHIN(force_of(palpa_wrench_between(ceiling, bar)), dvec_scale(weight, -1),
                  1e-3 * weight.z);

    palpa_body_contacts list = {0};
    OK(palpa_read_contacts(world, ceiling, NULL, &list));
    ck_assert_uint_eq(list.count, 9);
    double *points = positions_of(bar), sum = 0;
    for (const palpa_body_contact *c = list.contacts; c < list.contacts + list.count; c++) {
        ck_assert(c->tie.number == tie.number && c->bodies[0] == bar && c->bodies[1] == ceiling);
        ASSERT_WITHIN(pal_get_floats(c->where.points[1], 1),
                      dvec_at(points, c->where.vertices[0][0]), 1e-6);
        sum += c->force[2];
    }
    ASSERT_NEAR(sum, weight.z, 0.01);
    free(points);
    palpa_free_body_contacts(&list);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_preloaded_body_keeps_its_shape_on_its_tie)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_soft_body_def def = material(1e5, 0.3, 100);
    def.preloaded = true;
    palpa_body *bar =
        add_soft(world, box_mesh((dvec){0, 0, 0.1}, (dvec){0.025, 0.025, 0.2}, 0.025), def);
    tie_above(bar, add_floor(world, 0), 0.2);
    double *start = positions_of(bar);
    run_for(world, 0.1, 0.01);
    ck_assert_double_lt(distance_from(bar, start), 2e-5); /* it would grow by 0.5 mm */
    free(start);
    palpa_destroy_world(world);
}
END_TEST

/* A cube of side a that swings about an edge has I = 2/3 m a^2, and its centre a / sqrt(2) away. */
START_TEST(a_hinged_cube_swings_with_the_period_of_a_pendulum)
{
    const double tilt = 0.05, period = 2 * M_PI * sqrt(2.0 / 3 * 0.1 * sqrt(2) / G);
    palpa_world *world = world_under(G * sin(M_PI / 4 + tilt), 0, -G * cos(M_PI / 4 + tilt));
    palpa_body *cube = add_block(world, PALPA_RIGID, (dvec){0, 0, -0.1}, (dvec){0.1, 0.1, 0}, 0, 0);
    palpa_body *post = add_block(world, PALPA_STATIC, (dvec){0, 0, 1}, (dvec){0.1, 0.1, 1.1}, 0, 0);
    tie_box(cube, post, (dvec){0, -1, 0}, (dvec){0, 1, 0});
    for (int quarter = 1; quarter <= 21; quarter++) {
        OK(palpa_step_world(world, period / 4));
        const dvec centre = centre_of(cube);
        ck_assert_double_eq_tol(atan2(centre.x, -centre.z) - M_PI / 4,
                                tilt * (1 - cos(quarter * M_PI / 2)), 0.03 * tilt);
        ck_assert_double_eq_tol(hypot(centre.x, centre.z), 0.1 / sqrt(2), 2e-6);
    }
    palpa_destroy_world(world);
}
END_TEST

static const palpa_body_type couples[][2] = {{PALPA_SOFT, PALPA_SOFT},  {PALPA_SOFT, PALPA_RIGID},
                                             {PALPA_RIGID, PALPA_SOFT}, {PALPA_RIGID, PALPA_RIGID},
                                             {PALPA_CLOTH, PALPA_SOFT}, {PALPA_CLOTH, PALPA_CLOTH}};

START_TEST(tied_bodies_tumble_together_and_keep_their_momentum)
{
    palpa_world *world = world_under(0, 0, 0);
    palpa_body *a =
        add_block(world, couples[_i][0], (dvec){-0.11, 0, 0}, (dvec){-0.01, 0.1, 0.1}, 0.05, 0);
    palpa_body *b =
        add_block(world, couples[_i][1], (dvec){0, 0, 0}, (dvec){0.1, 0.1, 0.1}, 0.05, 0);
    tie_box(a, b, (dvec){-0.01, -1, -1}, (dvec){1, 1, 1});
    if (couples[_i][0] == PALPA_RIGID)
        OK(palpa_place_body(a, state_of(a).pose, (double[]){0.02, 0.3, 0}, NULL));
    else
        throw_body(a, (dvec){0.02, 0.3, 0}, (dvec){0, 0, 0}, 0);
    const momenta before = joint_momenta(a, b);
    run_for(world, 1, 0.02);
    const momenta after = joint_momenta(a, b);
    ASSERT_WITHIN(after.linear, before.linear, 1e-4 * dvec_length(before.linear));
    /* Angular momentum is an invariant of leapfrog, and not of BDF2. */
    ASSERT_WITHIN(after.angular, before.angular,
                  (is_implicit() ? 0.03 : 2e-3) * dvec_length(before.angular));
    ASSERT_NEAR(dvec_length(dvec_sub(centre_of(a), centre_of(b))),
                couples[_i][0] == couples[_i][1] || couples[_i][0] != PALPA_CLOTH ? 0.11 : 0.1208,
                _i == 3 ? 1e-4 : 0.03);
    palpa_body_contacts list = {0};
    OK(palpa_read_contacts(world, NULL, NULL, &list));
    ck_assert_uint_ge(list.count, 3);
    for (size_t i = 0; i < list.count; i++)
        ck_assert_double_lt(list.contacts[i].where.gap, 1e-5);
    palpa_free_body_contacts(&list);
    palpa_destroy_world(world);
}
END_TEST

/* A coarse body hangs from a fine one, which is held at its far end. They overlap by 30 mm. */
typedef struct hanging {
    palpa_world *world;
    palpa_body *bodies[2];
} hanging;

static hanging hang(const palpa_body_type types[2])
{
    hanging h = {.world = world_under(0, 0, -G)};
    h.bodies[0] = add_block(h.world, types[0], (dvec){0, 0, 0}, (dvec){0.1, 0.06, 0.03}, 0.01, 5);
    h.bodies[1] = add_block(h.world, types[1], (dvec){0.07, 0.003, 0.004},
                            (dvec){0.15, 0.057, 0.026}, 0.02, 5);
    pin_between(h.bodies[0], (dvec){-1, -1, -1}, (dvec){0.001, 1, 1});
    return h;
}

static palpa_tie tie_near(hanging h, size_t side)
{
    palpa_tie_def def = palpa_default_tie_def();
    def.within = 0.005;
    palpa_tie tie;
    OK(palpa_tie_bodies(h.bodies[side], h.bodies[1 - side], &def, &tie));
    return tie;
}

static const palpa_body_type hangers[][2] = {
    {PALPA_SOFT, PALPA_SOFT}, {PALPA_SOFT, PALPA_RIGID}, {PALPA_CLOTH, PALPA_CLOTH}};

/* The coarse one is tied first, then the fine one, and that again. */
START_TEST(ties_that_repeat_each_other_hold_as_the_finest_would_alone)
{
    const hanging once = hang(hangers[_i]), thrice = hang(hangers[_i]);
    tie_near(once, 0);
    const palpa_tie back = tie_near(thrice, 1), forth = tie_near(thrice, 0);
    const palpa_tie again = tie_near(thrice, 0);
    palpa_body *load = thrice.bodies[1];
    const double start = centre_of(load).z;
    for (int i = 0; i < 20; i++) {
        OK(palpa_step_world(once.world, 0.01));
        OK(palpa_step_world(thrice.world, 0.01));
        ck_assert_double_lt(centre_of(load).z, start);
    }
    const double fall = start - centre_of(once.bodies[1]).z;
    ASSERT_WITHIN(centre_of(load), centre_of(once.bodies[1]), 0.01 * fall);
    ck_assert_double_eq(palpa_tie_wrench(load, again).force[2], 0);

    /* Each takes over from the one before. */
    for (int i = 0; i < 2; i++) {
        OK(palpa_untie(thrice.world, i ? again : forth));
        run_for(thrice.world, 0.1, 0.01);
        const dvec force = force_of(palpa_tie_wrench(load, i ? back : again));
        ck_assert_double_gt(dvec_length(force), 0.1 * state_of(load).mass * G);
        ck_assert_double_gt(centre_of(load).z, -0.15);
    }
    palpa_destroy_world(once.world);
    palpa_destroy_world(thrice.world);
}
END_TEST

/* Made at different times, they keep different offsets. */
START_TEST(ties_may_be_made_again_while_the_bodies_move)
{
    const hanging h = hang(hangers[_i]);
    const double start = centre_of(h.bodies[1]).z;
    for (size_t i = 0; i < 6; i++) {
        tie_near(h, i % 2);
        run_for(h.world, 0.03, 0.01);
        ck_assert_double_lt(centre_of(h.bodies[1]).z, start);
    }
    palpa_body_contacts list = {0};
    OK(palpa_read_contacts(h.world, h.bodies[0], h.bodies[1], &list));
    for (const palpa_body_contact *c = list.contacts; c < list.contacts + list.count; c++) {
        /* Swinging takes a few times the weight, and ties that fight take far more. */
        ck_assert(c->tie.number == 0 || c->where.gap < 1e-4);
        ck_assert_double_lt(fabs(c->force[2]), 6 * state_of(h.bodies[1]).mass * G);
    }
    palpa_free_body_contacts(&list);
    palpa_destroy_world(h.world);
}
END_TEST

/* Its tied vertices are up to 30 mm to either side of a light sheet, which hangs from pins. */
START_TEST(a_solid_hangs_calmly_from_a_cloth_that_runs_through_it)
{
    palpa_world *world = world_under(G, 0, 0);
    palpa_body *sheet =
        add_block(world, PALPA_CLOTH, (dvec){0, 0, 0}, (dvec){0.1, 0.06, 0}, 0.01, 60);
    palpa_body *load = add_block(world, _i ? PALPA_RIGID : PALPA_SOFT, (dvec){0.081, 0.005, -0.03},
                                 (dvec){0.111, 0.055, 0.03}, 0.015, 60);
    pin_between(sheet, (dvec){-1, -1, -1}, (dvec){0.001, 1, 1});
    const dvec start = centre_of(load);
    palpa_tie tie;
    OK(palpa_tie_bodies(load, sheet, NULL, &tie));
    double pull = 0;
    for (int i = 0; i < 100; i++) {
        OK(palpa_step_world(world, 0.01));
        pull += i < 50 ? 0 : palpa_tie_wrench(sheet, tie).force[0] / 50;
    }
    const double weight = state_of(load).mass * G;
    ASSERT_NEAR(pull, weight, 0.05);
    /* The free 80 mm of the sheet stretch by F L / (E A). */
    ASSERT_NEAR(centre_of(load).x - start.x, weight * 0.08 / (1e5 * 0.06 * 0.002), 0.2);
    ck_assert_double_lt(fabs(centre_of(load).z), 1e-3);
    palpa_destroy_world(world);
}
END_TEST

/* The first weld is still drawing the beam back when the second is made. */
START_TEST(a_second_weld_does_not_fight_the_first)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *beam = add_block(world, PALPA_RIGID, (dvec){0, 0, 0}, (dvec){0.4, 0.1, 0.1}, 0, 0);
    palpa_body *wall = add_block(world, PALPA_STATIC, (dvec){-1, -1, -1}, (dvec){-0.1, 1, 1}, 0, 0);
    palpa_tie first;
    OK(palpa_tie_bodies(beam, wall, NULL, &first));
    OK(palpa_place_body(beam, palpa_pose_at(0.005, 0, 0), NULL, NULL));
    OK(palpa_tie_bodies(wall, beam, NULL, NULL));
    run_for(world, 0.3, 0.01);
    ASSERT_WITHIN(centre_of(beam), ((dvec){0.2, 0.05, 0.05}), 1e-5);
    OK(palpa_untie(world, first));
    run_for(world, 0.3, 0.01);
    ASSERT_WITHIN(centre_of(beam), ((dvec){0.205, 0.05, 0.05}), 1e-5);
    palpa_destroy_world(world);
}
END_TEST

/* The whole body is tied, inner vertices too, 0.2 m from its carrier, which makes a quarter turn.
 */
START_TEST(the_offset_turns_with_the_other_body)
{
    static const palpa_body_type types[] = {PALPA_KINEMATIC, PALPA_ANIMATED, PALPA_SOFT};
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *body =
        add_block(world, PALPA_SOFT, (dvec){0.2, 0, 0}, (dvec){0.28, 0.08, 0.08}, 0.02, 0);
    palpa_body *carrier =
        add_block(world, types[_i], (dvec){-0.1, -0.1, -0.1}, (dvec){0, 0.1, 0.1}, 0.025, 0);
    const size_t count = state_of(carrier).vertex_count;
    double *start = positions_of(carrier), *moved = positions_of(carrier);
    double *expected = positions_of(body);
    uint32_t *all = calloc(count, sizeof *all);
    for (uint32_t v = 0; v < count; v++)
        all[v] = v;
    if (types[_i] == PALPA_SOFT)
        OK(palpa_pin_vertices(carrier, palpa_indices(all, count)));
    OK(palpa_tie_bodies(body, carrier, NULL, NULL));
    palpa_pose pose;
    for (int i = 1; i <= 25; i++) {
        pose = palpa_pose_turned((double[]){0, 1, 1}, M_PI / 2 * i / 25);
        for (size_t v = 0; v < count; v++)
            palpa_place_point(pose, start + 3 * v, moved + 3 * v);
        OK(_i == 0 ? palpa_move_body(carrier, pose)
           : _i == 1
               ? palpa_move_vertices(carrier, palpa_doubles(moved, count))
               : palpa_move_pins(carrier, palpa_indices(all, count), palpa_doubles(moved, count)));
        OK(palpa_step_world(world, 0.01));
    }
    for (size_t v = state_of(body).vertex_count; v-- > 0;)
        palpa_place_point(pose, expected + 3 * v, expected + 3 * v);
    ck_assert_double_lt(distance_from(body, expected), 1e-5);
    free(start), free(moved), free(expected), free(all);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_weld_bears_the_moment_of_a_cantilever_until_it_is_untied)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *beam =
        add_block(world, PALPA_RIGID, (dvec){0, 0, 0}, (dvec){0.4, 0.05, 0.05}, 0, 0);
    palpa_body *wall =
        add_block(world, PALPA_STATIC, (dvec){-0.2, -1, -1}, (dvec){-0.01, 1, 1}, 0, 0);
    palpa_tie tie;
    OK(palpa_tie_bodies(beam, wall, NULL, &tie));
    run_for(world, 2, 0.1);
    ASSERT_WITHIN(centre_of(beam), ((dvec){0.2, 0.025, 0.025}), 2e-6);
    ASSERT_NEAR(palpa_tie_wrench(wall, tie).force[2], -G, 1e-3);
    ASSERT_NEAR(palpa_tie_wrench(wall, tie).torque[1], 0.2 * G, 1e-3);
    OK(palpa_untie(world, tie));
    run_for(world, 0.1, 0.1);
    ASSERT_NEAR(0.025 - centre_of(beam).z, G * 0.01 / 2, 0.02);
    ck_assert_double_eq(palpa_tie_wrench(wall, tie).force[2], 0);
    ASSERT_REFUSED(palpa_untie(world, tie), PALPA_INVALID_ARGUMENT, "no tie 1");
    palpa_destroy_world(world);
}
END_TEST

/* The tied end of a sheet is in the table. The rest falls on it, and must not cross. */
START_TEST(contact_goes_on_beside_the_tied_region)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *sheet =
        add_block(world, PALPA_CLOTH, (dvec){0, 0, 0.01}, (dvec){0.1, 0.06, 0}, 0.01, 20);
    palpa_body *floor = add_floor(world, 0.3);
    const palpa_tie tie = tie_box(sheet, floor, (dvec){-1, -1, -1}, (dvec){0, 1, 1});
    run_for(world, 0.4, 0.01);
    const palpa_body_state state = state_of(sheet);
    ck_assert(!surfaces_meet(sheet, floor) && state.min[2] < 2 * state.contact_thickness);
    ASSERT_NEAR(palpa_wrench_between(sheet, floor).force[2], state.mass * G, 0.02);
    ck_assert_double_lt(palpa_tie_wrench(sheet, tie).force[2], 0.7 * state.mass * G);
    palpa_destroy_world(world);
}
END_TEST

/* Frictionless jaws, 1 mm from a plate. The last are too small to have a vertex between them. */
START_TEST(a_grasp_lifts_its_load_and_lets_go_calmly)
{
    const palpa_body_type type = _i == 1 ? PALPA_RIGID : PALPA_SOFT;
    const double half = _i == 2 ? 0.003 : 0.025, z = _i == 2 ? 0.087 : 0.09;
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *load =
        add_block(world, type, (dvec){-0.01, -0.02, 0}, (dvec){0.01, 0.02, 0.1}, 0.02, 30);
    palpa_body *aside = add_block(world, type, (dvec){0.1, 0, 0}, (dvec){0.2, 0.1, 0.1}, 0.1, 0);
    palpa_body *jaws[2];
    for (int j = 0; j < 2; j++)
        jaws[j] = add_rigid(
            world, box_mesh((dvec){-0.002, -half, -half}, (dvec){0.002, half, half}, 0),
            PALPA_KINEMATIC, palpa_pose_at(j ? 0.013 : -0.013, _i == 2 ? 0.005 : 0, z), 0);
    palpa_tie grasp;
    OK(palpa_grasp(jaws[0], jaws[1], &grasp));
    ck_assert_uint_eq(grasp.number, 1);
    for (int i = 1; i <= 80; i++) {
        for (int j = 0; j < 2; j++) {
            palpa_pose pose = state_of(jaws[j]).pose;
            pose.position[2] = z + 0.002 * fmin(i, 20);
            OK(palpa_move_body(jaws[j], pose));
        }
        OK(palpa_step_world(world, 0.01));
        ck_assert(!surfaces_meet(load, jaws[0]) && !surfaces_meet(load, jaws[1]));
    }
    ck_assert_double_eq_tol(centre_of(load).z, 0.09, 0.002);
    ck_assert_double_lt(centre_of(aside).z, -1);
    ASSERT_NEAR(palpa_tie_wrench(load, grasp).force[2], 0.08 * G, 0.01);

    OK(palpa_untie(world, grasp));
    const dvec held = centre_of(load);
    run_for(world, 0.01, 0.01);
    const double drag = type == PALPA_SOFT ? 30 : 1e-3;
    const double fall = G / drag * (0.01 + expm1(-0.01 * drag) / drag);
    ASSERT_WITHIN(centre_of(load), ((dvec){held.x, held.y, held.z - fall}), 0.12 * fall);
    run_for(world, 0.6, 0.02);
    OK(palpa_grasp(jaws[0], jaws[1], &grasp));
    ck_assert_uint_eq(grasp.number, 0);
    OK(palpa_untie(world, grasp));
    palpa_destroy_world(world);
}
END_TEST

/* Frictionless jaws pinch one end of a strip that is pinned at the other, and stretch it by 1%.
 * With Poisson's ratio 0 that takes E A / 100. A cloth's ratio, held at both ends, adds a little.
 */
START_TEST(closed_jaws_hold_against_a_pull)
{
    palpa_world *world = world_under(0, 0, 0);
    const double depth = _i ? 0.002 : 0.01, top = _i ? 0.001 : 0.01, bottom = _i ? -0.001 : 0;
    palpa_body *strip = add_block(world, _i ? PALPA_CLOTH : PALPA_SOFT, (dvec){0, 0, 0},
                                  (dvec){0.12, 0.02, 0.01}, 0.01, 200);
    pin_between(strip, (dvec){-1, -1, -1}, (dvec){0, 1, 1});
    palpa_body *jaws[2];
    for (int j = 0; j < 2; j++) {
        const double z = j ? top + 0.001 : bottom - 0.006;
        jaws[j] =
            add_rigid(world, box_mesh((dvec){0.099, -0.01, z}, (dvec){0.13, 0.03, z + 0.005}, 0),
                      PALPA_KINEMATIC, palpa_pose_at(0, 0, 0), 0);
    }
    const double closing = 0.001 + (_i ? 0.001 : 0) - state_of(strip).contact_thickness - 5e-6;
    palpa_tie grasp = {0};
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 2; j++)
            OK(palpa_move_body(jaws[j], palpa_pose_at(0.001 * i, 0, j ? -closing : closing)));
        run_for(world, 0.3 * i + 0.02, 0.02);
        if (i == 0)
            OK(palpa_grasp(jaws[0], jaws[1], &grasp));
    }
    ck_assert(!surfaces_meet(strip, jaws[0]) && !surfaces_meet(strip, jaws[1]));
    ASSERT_NEAR(palpa_tie_wrench(strip, grasp).force[0], 1e5 * 0.02 * depth / 100, 0.05);
    OK(palpa_untie(world, grasp));
    run_for(world, 0.6, 0.02);
    ck_assert_double_eq_tol(state_of(strip).max[0], 0.12, 5e-5);
    palpa_destroy_world(world);
}
END_TEST

static void check_side(const palpa_body_contact *c, size_t side)
{
    palpa_body *body = c->bodies[side];
    double *points = positions_of(body);
    dvec point = {0};
    size_t count = 0;
    for (; count < 4 && c->where.vertices[side][count] != PALPA_NO_VERTEX; count++)
        point = dvec_add(point, dvec_scale(dvec_at(points, c->where.vertices[side][count]),
                                           c->where.weights[side][count]));
    ck_assert_uint_eq(count, c->where.kind == PALPA_EDGE_EDGE ? 2 : side ? 3 : 1);
    ASSERT_WITHIN(point, pal_get_floats(c->where.points[side], 1), 1e-6);
    for (size_t k = 0; k < 3 && count == 3; k++)
        ck_assert_uint_eq(body->triangles[3 * (size_t)c->where.triangle + k],
                          c->where.vertices[side][k]);
    free(points);
}

START_TEST(the_contacts_of_a_stack_add_up_to_its_weights)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *bodies[3] = {add_floor(world, 0.3)};
    bodies[1] =
        add_block(world, PALPA_SOFT, (dvec){0, 0, 0.001}, (dvec){0.1, 0.1, 0.101}, 0.05, 100);
    bodies[2] = add_block(world, _i ? PALPA_RIGID : PALPA_SOFT, (dvec){0.02, 0.03, 0.102},
                          (dvec){0.07, 0.08, 0.152}, 0.05, 100);
    run_for(world, 0.5, 0.01);
    palpa_body_contacts list = {0};
    for (size_t i = 0; i < 2; i++) {
        const double weight = (i ? 0.125 : 1.125) * G;
        const palpa_wrench wrench = palpa_wrench_between(bodies[i + 1], bodies[i]);
        ASSERT_WITHIN(force_of(wrench), ((dvec){0, 0, weight}), 0.01 * weight);
        OK(palpa_read_contacts(world, bodies[i], bodies[i + 1], &list));
        double sum = 0;
        for (const palpa_body_contact *c = list.contacts; c < list.contacts + list.count; c++) {
            const palpa_contact *w = &c->where;
            ck_assert(c->bodies[0] == bodies[w->objects[0]] &&
                      c->bodies[1] == bodies[w->objects[1]]);
            check_side(c, 0);
            check_side(c, 1);
            ASSERT_WITHIN(
                dvec_sub(pal_get_floats(w->points[0], 1), pal_get_floats(w->points[1], 1)),
                dvec_scale(pal_get_floats(w->normal, 1), w->gap), 2e-6);
            ck_assert_double_gt(dvec_dot(dvec_at(c->force, 0), pal_get_floats(w->normal, 1)), 0);
            ck_assert(c->tie.number == 0 && (c == list.contacts || w->key != c[-1].where.key));
            sum += c->bodies[0] == bodies[i] ? -c->force[2] : c->force[2];
        }
        ASSERT_NEAR(sum, weight, 0.02);
    }
    OK(palpa_read_contacts(world, bodies[0], bodies[2], &list));
    ck_assert_uint_eq(list.count, 0);
    ck_assert_double_eq(palpa_wrench_between(bodies[0], bodies[2]).force[2], 0);
    palpa_free_body_contacts(&list);
    palpa_destroy_world(world);
}
END_TEST

/* Run 1 searches anew at every step, and passes its ties through bytes and refused calls. */
static uint64_t swing(int run)
{
    palpa_world *world = world_under(1, 0, -G);
    palpa_body *a =
        add_block(world, PALPA_SOFT, (dvec){0, 0, 0.001}, (dvec){0.1, 0.1, 0.1}, 0.1, 0);
    palpa_body *b = add_block(world, PALPA_RIGID, (dvec){0, 0, 0.11}, (dvec){0.1, 0.1, 0.2}, 0, 0);
    palpa_body *floor = add_floor(world, 0.3);
    tie_above(a, b, 0.09);
    for (int i = 0; i < 3; i++) {
        OK(palpa_step_world(world, 0.004));
        if (run == 0)
            continue;
        palpa_tie_def def = palpa_default_tie_def();
        def.within = 0.01;
        ASSERT_REFUSED(palpa_tie_bodies(b, floor, &def, NULL), PALPA_INVALID_ARGUMENT, "nearest");
        OK(pal_copy_bonds(world, world->scenes, world->scenes));
    }
    const uint64_t hash = world_hash(world);
    palpa_destroy_world(world);
    return hash;
}

START_TEST(searches_copies_and_refusals_change_no_bit)
{
    ck_assert_uint_eq(swing(0), swing(1));
}
END_TEST

START_TEST(bad_ties_are_refused_with_their_cause)
{
    palpa_world *world = world_under(0, 0, 0), *elsewhere = world_under(0, 0, 0);
    palpa_body *a = add_block(world, PALPA_SOFT, (dvec){0, 0, 0.1}, (dvec){0.1, 0.1, 0.2}, 0.1, 0);
    palpa_body *floor = add_floor(world, 0.3);
    palpa_tie_def def = palpa_default_tie_def();
#define REFUSED(call, part) ASSERT_REFUSED(call, PALPA_INVALID_ARGUMENT, part)
    REFUSED(palpa_tie_bodies(a, a, NULL, NULL), "twice");
    REFUSED(palpa_ignore_pair(a, NULL, true), "NULL");
    REFUSED(palpa_tie_bodies(a, add_floor(elsewhere, 0), NULL, NULL), "another world");
    REFUSED(palpa_tie_bodies(floor, add_floor(world, 0), NULL, NULL), "neither");
    def.max[2] = 0;
    REFUSED(palpa_tie_bodies(a, floor, &def, NULL), "to (0.1, 0.1, 0.2)");
    def.min[2] = NAN;
    REFUSED(palpa_tie_bodies(a, floor, &def, NULL), "in z");
    def = palpa_default_tie_def();
    def.vertices = palpa_indices((uint32_t[]){99}, 1);
    REFUSED(palpa_tie_bodies(a, floor, &def, NULL), "99");
    REFUSED(palpa_untie(world, (palpa_tie){7, 1}), "scene 7");
    def.vertices = palpa_indices((uint32_t[]){2, 2}, 2);
    palpa_tie tie;
    OK(palpa_tie_bodies(a, floor, &def, &tie));
    ck_assert(tie.number == 1 && world->scenes->bonds.anchors.count == 1);

    pal_codec writer = {0};
    pal_code_bonds(&writer, world->scenes, &world->scenes->bonds);
    void *bytes = writer.bytes;
    for (size_t cut = 0; cut < 2; cut++) {
        pal_codec reader = {.bytes = bytes, .size = writer.at - cut, .reads = true};
        pal_bonds bonds = {0};
        pal_code_bonds(&reader, cut ? world->scenes : elsewhere->scenes, &bonds);
        ck_assert_ptr_nonnull(reader.flaw);
        pal_free_bonds(&bonds);
    }
    free(bytes);
    pal_drop_bonds_of(floor);
    REFUSED(palpa_untie(world, tie), "no tie 1");
    palpa_destroy_world(world);
    palpa_destroy_world(elsewhere);
}
END_TEST

static void add_cases(TCase *group)
{
    tcase_add_loop_test(group, an_ignored_floor_lets_a_body_fall_and_holds_it_once_heeded, 0, 2);
    tcase_add_loop_test(group, a_bar_hangs_from_its_tie_as_from_pins, 0, 3);
    tcase_add_test(group, a_preloaded_body_keeps_its_shape_on_its_tie);
    tcase_add_test(group, a_hinged_cube_swings_with_the_period_of_a_pendulum);
    tcase_add_loop_test(group, tied_bodies_tumble_together_and_keep_their_momentum, 0, 6);
    tcase_add_loop_test(group, ties_that_repeat_each_other_hold_as_the_finest_would_alone, 0, 3);
    tcase_add_loop_test(group, ties_may_be_made_again_while_the_bodies_move, 0, 3);
    tcase_add_loop_test(group, a_solid_hangs_calmly_from_a_cloth_that_runs_through_it, 0, 2);
    tcase_add_test(group, a_second_weld_does_not_fight_the_first);
    tcase_add_loop_test(group, the_offset_turns_with_the_other_body, 0, 3);
    tcase_add_test(group, a_weld_bears_the_moment_of_a_cantilever_until_it_is_untied);
    tcase_add_test(group, contact_goes_on_beside_the_tied_region);
    tcase_add_loop_test(group, a_grasp_lifts_its_load_and_lets_go_calmly, 0, 3);
    tcase_add_loop_test(group, the_contacts_of_a_stack_add_up_to_its_weights, 0, 2);
    tcase_add_loop_test(group, closed_jaws_hold_against_a_pull, 0, 2);
    tcase_add_test(group, bad_ties_are_refused_with_their_cause);
    tcase_add_test(group, searches_copies_and_refusals_change_no_bit);
}

void add_tests(Suite *suite)
{
    add_for_both_integrators(suite, add_cases);
    tcase_add_test(add_group(suite, "small"), searches_copies_and_refusals_change_no_bit);
}
