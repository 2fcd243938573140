/* Catheters against closed forms, in a branching artery, and for each reason to have no path. */
#include <stdlib.h>
#include <string.h>

#include "geometry/angle.h"
#include "palpa/course.h"
#include "planning/catheter_rod.h"
#include "support/catheters.h"

#define ASSERT_NEAR(value, expected, share)                                                        \
    ck_assert_double_eq_tol(value, expected, (share)*fabs(expected))

/* m: a ring's axis is a circle about the origin, and its lumen a square with sides of 2 HALF. */
#define RING 0.05
#define HALF 0.012
#define TURN (1.85 * PAL_PI)

enum {
    SLICES = 360
};

static dvec on_ring(double angle, double radius)
{
    return (dvec){radius * sin(angle), -radius * cos(angle), 0};
}

/* Open at both ends. Half way, its lumen narrows to `neck` of itself. */
static palpa_mesh make_ring(double half, double neck)
{
    palpa_mesh ring = {.vertex_count = 4 * (SLICES + 1), .triangle_count = 8 * SLICES};
    ring.vertices = malloc(3 * ring.vertex_count * sizeof *ring.vertices);
    ring.triangles = malloc(3 * ring.triangle_count * sizeof *ring.triangles);
    for (uint32_t v = 0; v < ring.vertex_count; v++) {
        const uint32_t slice = v / 4, corner = v % 4, next = 4 * slice + (corner + 1) % 4;
        const double size = slice == SLICES / 2 ? neck * half : half;
        dvec point = on_ring(TURN * slice / SLICES, RING + (corner < 2 ? size : -size));
        point.z = corner % 3 ? size : -size;
        dvec_put(ring.vertices, v, point);
        if (slice < SLICES)
            memcpy(ring.triangles + 6 * (size_t)v,
                   (uint32_t[]){v, v + 4, next, next, v + 4, next + 4}, 6 * sizeof(uint32_t));
    }
    return ring;
}

static palpa_catheter_def def_for_ring(const palpa_mesh *ring, double angle)
{
    return catheter_def_for(ring, on_ring(0, RING), (dvec){1, 0, 0}, on_ring(angle, RING));
}

static palpa_course make_artery(uint64_t seed)
{
    palpa_course_def def = palpa_default_course_def(PALPA_ARTERY);
    def.count = 2;
    def.triangle_count = 10000;
    def.seed = seed;
    palpa_course artery;
    ck_assert_int_eq(palpa_make_course(&def, &artery, NULL), PALPA_OK);
    return artery;
}

static palpa_catheter_def def_for_artery(const palpa_course *artery)
{
    return catheter_def_for(&artery->mesh, dvec_at(artery->start, 0), (dvec){1, 0, 0},
                            dvec_at(artery->goal, 0));
}

/* F L^2 / EI, and the tip's sag and retreat in lengths. The first is F L^3 / (3 EI) and 3/5 of its
 * square, and the rest are the elastica's elliptic integrals. */
START_TEST(it_bends_as_a_cantilever)
{
    static const double cases[][3] = {{0.03, 0.01, 6e-5},
                                      {1, 0.30172, 0.05643},
                                      {2, 0.49346, 0.16064},
                                      {5, 0.71379, 0.38763},
                                      {10, 0.81061, 0.55500}};
    static const struct {
        double length, stiffness;
        size_t joints, active;
    } rods[] = {{0.1, 1e-4, 0, 0}, {1, 3e-3, 2500, 250}, {0.05, 1e-6, 200, 20}};
    for (size_t i = 0; i < 5; i++) {
        palpa_catheter_def def =
            catheter_def_for(&(palpa_mesh){0}, (dvec){1, 2, 3}, (dvec){0, 3, 4}, (dvec){0, 0, 0});
        def.length = rods[_i].length, def.bending_stiffness = rods[_i].stiffness;
        def.joints = rods[_i].joints, def.active = rods[_i].active;
        const double force = cases[i][0] * def.bending_stiffness / (def.length * def.length);
        double tip[3];
        palpa_error error;
        ck_assert_msg(palpa_bend_catheter(&def, (double[]){force, 0, 0}, tip, &error) == PALPA_OK,
                      "%s", error.message);
        ASSERT_NEAR(tip[0] - 1, cases[i][1] * def.length, 0.01);
        ASSERT_NEAR(def.length - 0.6 * (tip[1] - 2) - 0.8 * (tip[2] - 3), cases[i][2] * def.length,
                    0.02);
    }
}
END_TEST

START_TEST(a_free_tip_keeps_its_curve)
{
    palpa_catheter_def def =
        catheter_def_for(&(palpa_mesh){0}, (dvec){0, 0, 0}, (dvec){1, 0, 0}, (dvec){0, 0, 0});
    def.length = 0.05, def.tip_length = 0.02, def.tip_angle = 1;
    double tip[3];
    ck_assert_int_eq(palpa_bend_catheter(&def, (double[3]){0}, tip, NULL), PALPA_OK);
    ASSERT_NEAR(tip[0], 0.03 + 0.02 * sin(1), 0.001);
    ASSERT_NEAR(hypot(tip[1], tip[2]), 0.02 * (1 - cos(1)), 0.01);
}
END_TEST

static palpa_catheter_state last_pushed(const palpa_catheter_plan *plan)
{
    ck_assert_msg(plan->arrives, "%s", plan->path.reason);
    return plan->states[plan->pushed_count - 1];
}

/* Without friction, each length that goes in is bent to the outer wall's radius R, which takes a
 * push of EI / (2 R^2). The wall gives the same thrust to the tip, which meets it at 24.1 degrees:
 * the angle of the elastica that leaves a circle smoothly and ends on it with no moment. */
START_TEST(a_ring_takes_the_forces_of_the_elastica)
{
    palpa_mesh ring = make_ring(HALF, 1);
    palpa_catheter_def def = def_for_ring(&ring, 0.97 * TURN);
    def.friction = 0;
    def.joints = 1000, def.active = _i ? 100 : 250;
    palpa_catheter_plan plan = plan_of_catheter(&def);
    const palpa_catheter_state end = last_pushed(&plan);
    const double radius = RING + HALF - 0.5 * def.diameter;
    const double push = def.bending_stiffness / (2 * radius * radius);
    ASSERT_NEAR(end.base_force, push, 0.05);
    ASSERT_NEAR(end.wall_force, push / sin(24.1 * PAL_PI / 180), 0.05);
    ck_assert_double_le(plan.peak_base_torque, 1e-9 * push * radius);
    check_catheter_plan(&ring, &def, &plan, 0);
    palpa_free_mesh(&ring);
}
END_TEST

/* Along the wall, a thrust P presses by P / R and so grows by e^(friction angle), as a rope's pull
 * does round a capstan. The base gives P, less EI / (2 R^2). */
START_TEST(friction_grows_as_on_a_capstan)
{
    palpa_mesh ring = make_ring(0.002, 1);
    palpa_catheter_def def = def_for_ring(&ring, 0.97 * TURN);
    def.friction = _i ? 0.2 : 0.1;
    palpa_catheter_plan plan = plan_of_catheter(&def);
    const palpa_catheter_state end = last_pushed(&plan);
    const double radius = RING + 0.002 - 0.5 * def.diameter;
    const double push = def.bending_stiffness / (2 * radius * radius);
    const palpa_catheter_state *early = plan.states;
    while (early->insertion < 3 * radius)
        early++;
    ASSERT_NEAR(log((end.base_force + push) / (early->base_force + push)),
                def.friction * (end.insertion - early->insertion) / radius, 0.05);
    check_catheter_plan(&ring, &def, &plan, 0);
    palpa_free_mesh(&ring);
}
END_TEST

static void drive_rod(pal_rod *rod, pal_rod_drive drive)
{
    double share;
    ck_assert_int_eq(pal_drive_rod(rod, &drive, &share, NULL), PALPA_OK);
    ck_assert_double_gt(share, 0);
}

/* A curve of angle A that is held in a bend of radius R, and rolled by B from where it fits best,
 * has EI A (1 - cos B) / R more energy. So turning it takes a torque of at most EI A / R, which
 * winds the shaft by L / GJ times that. The rod's units are the diameter and EI. */
START_TEST(rolling_a_curved_tip_in_a_bend_takes_its_torque)
{
    const double size = 1.35e-3, angle = 0.3, torque = angle * size / RING;
    palpa_mesh ring = make_ring(0.58 * size, 1);
    pal_vessel vessel = {.entry = on_ring(0, RING), .diameter = size};
    ASSERT_OK(test_context(),
              pal_plant_wall_tree(test_context(), def_for_ring(&ring, 0).vessel, &vessel.walls));
    const pal_rod_def def = {{1, 0, 0},          .length = 200, .torsion = 0.8, .tip_length = 120,
                             .tip_angle = angle, .joints = 100, .active = 100,  .vessel = &vessel};
    pal_rod rod;
    ck_assert_int_eq(pal_make_rod(&def, &rod, NULL), PALPA_OK);
    while (rod.state.base.insertion < 160)
        drive_rod(&rod, (pal_rod_drive){.push = PAL_ROD_STRIDE});
    double most = 0, winding = 0;
    while (rod.state.base.twist < 2 * PAL_PI) {
        drive_rod(&rod, (pal_rod_drive){.twist = 0.05});
        most = fmax(most, rod.state.base.base_torque);
        winding = fmax(winding, rod.state.base.twist - rod.state.roll);
    }
    ASSERT_NEAR(most, torque, 0.05);
    ASSERT_NEAR(winding, torque * def.length / def.torsion, 0.05);
    pal_free_rod(&rod);
    pal_free_vessel(&vessel);
    palpa_free_mesh(&ring);
}
END_TEST

START_TEST(the_artery_is_steered_through)
{
    palpa_course artery = make_artery(1);
    palpa_catheter_def def = def_for_artery(&artery);
    def.length = 1, def.joints = 2500, def.active = 250;
    palpa_catheter_plan plan = plan_of_catheter(&def);
    ck_assert_msg(plan.arrives, "%s", plan.path.reason);
    ck_assert_uint_eq(plan.path.width, 3 * (def.joints + 1));
    ASSERT_NEAR(plan.insertion_length, 0.9, 0.03);
    check_catheter_plan(&artery.mesh, &def, &plan, 0);
    palpa_free_mesh(&artery.mesh);
}
END_TEST

/* A stiffer catheter of the same make takes the same shapes, with forces in proportion. */
START_TEST(a_seed_gives_one_path_and_forces_scale_with_stiffness)
{
    palpa_course artery = make_artery(1);
    palpa_catheter_def def = def_for_artery(&artery);
    def.search.seed = 7;
    def.tip_length = 0.012, def.tip_angle = 0.8;
    palpa_catheter_plan soft = plan_of_catheter(&def);
    def.bending_stiffness *= 3;
    palpa_catheter_plan stiff = plan_of_catheter(&def);
    ck_assert_uint_eq(soft.path.count, stiff.path.count);
    ck_assert(memcmp(soft.path.waypoints, stiff.path.waypoints,
                     soft.path.count * soft.path.width * sizeof(double)) == 0);
    ck_assert_double_le(soft.min_bend_radius, 1.02 * def.tip_length / def.tip_angle);
    ASSERT_NEAR(stiff.peak_wall_force, 3 * soft.peak_wall_force, 1e-12);
    ASSERT_NEAR(stiff.peak_base_force, 3 * soft.peak_base_force, 1e-12);
    ASSERT_NEAR(stiff.peak_base_torque, 3 * soft.peak_base_torque, 1e-12);
    palpa_free_catheter_plan(&soft);
    check_catheter_plan(&artery.mesh, &def, &stiff, 0);
    palpa_free_mesh(&artery.mesh);
}
END_TEST

START_TEST(a_straight_tip_that_misses_a_fork_is_led_and_says_so)
{
    palpa_course artery = make_artery(1);
    palpa_catheter_def def = def_for_artery(&artery);
    def.tip_length = 0.01;
    palpa_catheter_plan plan = plan_of_catheter(&def);
    ck_assert(!plan.arrives && plan.miss > 0.1 && plan.pushed_count < plan.path.count);
    ASSERT_CONTAINS(plan.path.reason, "beyond it the tip is led");
    ck_assert_double_eq(plan.states[plan.pushed_count].base_force, 0);
    check_catheter_plan(&artery.mesh, &def, &plan, 0);
    palpa_free_mesh(&artery.mesh);
}
END_TEST

/* The neck is at 2.9 rad. A straight tip runs along the outer wall, and so meets its shoulder. */
static palpa_catheter_def def_for_neck(const palpa_mesh *ring, double angle)
{
    return catheter_def_for(ring, on_ring(2, RING), (dvec){cos(2), sin(2), 0},
                            on_ring(angle, RING));
}

START_TEST(a_tip_that_butts_is_steered_round_or_else_marked_as_forced)
{
    palpa_mesh ring = make_ring(0.004, 0.5);
    palpa_catheter_def def = def_for_neck(&ring, 4);
    palpa_catheter_plan steered = plan_of_catheter(&def);
    ck_assert(steered.arrives && !steered.is_forced && steered.tip_angle > 0);
    ck_assert_str_eq(steered.path.reason, "");
    def.tip_length = 0.005;
    palpa_catheter_plan forced = plan_of_catheter(&def);
    ck_assert(forced.arrives && forced.is_forced);
    ASSERT_CONTAINS(forced.path.reason, "is forced on");
    ck_assert_double_lt(steered.peak_wall_force, 0.7 * forced.peak_wall_force);
    check_catheter_plan(&ring, &def, &steered, 0);
    check_catheter_plan(&ring, &def, &forced, 0);
    palpa_free_mesh(&ring);
}
END_TEST

/* The target is just behind the neck, and a curved tip comes to rest on the shoulder beside it. */
START_TEST(a_tip_that_snags_is_led_straight_from_the_entry)
{
    palpa_mesh ring = make_ring(0.008, 0.25);
    palpa_catheter_def def = def_for_neck(&ring, 2.95);
    palpa_catheter_plan plan = plan_of_catheter(&def);
    ASSERT_CONTAINS(plan.path.reason, "led all the way");
    ck_assert(!plan.arrives && plan.pushed_count == 1 && plan.tip_angle == 0);
    check_catheter_plan(&ring, &def, &plan, 0);
    palpa_free_mesh(&ring);
}
END_TEST

START_TEST(each_reason_to_have_no_path_is_given)
{
    palpa_mesh ring = make_ring(0.004, 0.1);
    const palpa_catheter_def good = def_for_ring(&ring, 2);
    palpa_catheter_def def = good;
    dvec_put(def.entry, 0, on_ring(1, 0.5 * RING));
    check_no_catheter_plan(&def, PALPA_START_BLOCKED, "outside the vessel");
    def = good;
    dvec_put(def.target, 0, on_ring(2, 0.5 * RING));
    check_no_catheter_plan(&def, PALPA_GOAL_BLOCKED, "outside the vessel");
    def = good;
    def.direction[0] = -1;
    check_no_catheter_plan(&def, PALPA_START_BLOCKED, "points away");
    def = good;
    def.diameter = 0.009;
    check_no_catheter_plan(&def, PALPA_START_BLOCKED, "diameter 0.009");
    def = good;
    def.length = 0.05;
    check_no_catheter_plan(&def, PALPA_NO_ROUTE, "is 0.05 long");
    def.length = 0.09;
    check_no_catheter_plan(&def, PALPA_NO_ROUTE, "too short");
    def = good;
    def.joints = 2;
    check_no_catheter_plan(&def, PALPA_NO_ROUTE, "more active joints");
    def = def_for_ring(&ring, 4);
    check_no_catheter_plan(&def, PALPA_NO_ROUTE, "diameter 0.00135");
    def = good;
    def.search.time_limit = 1e-6;
    check_no_catheter_plan(&def, PALPA_OUT_OF_TIME, "time limit of 1e-06 s");
    palpa_free_mesh(&ring);
}
END_TEST

typedef struct watcher {
    double fraction;
    size_t calls, most;
} watcher;

static bool watch(void *user, double fraction)
{
    watcher *w = user;
    ck_assert(fraction >= w->fraction && fraction <= 1);
    w->fraction = fraction;
    return ++w->calls < w->most;
}

START_TEST(progress_rises_and_can_cancel_at_any_stage)
{
    palpa_mesh ring = make_ring(0.004, 1);
    palpa_catheter_def def = def_for_ring(&ring, 2);
    watcher w = {.most = SIZE_MAX};
    def.search.progress = (palpa_progress){watch, &w};
    palpa_catheter_plan plan = plan_of_catheter(&def);
    ck_assert(w.fraction == 1 && w.calls > 100);
    palpa_free_catheter_plan(&plan);
    const size_t stops[] = {1, w.calls - 100, w.calls - 2, w.calls};
    for (size_t i = 0; i < 4; i++) {
        w = (watcher){.most = stops[i]};
        ck_assert_int_eq(palpa_plan_catheter(test_context(), &def, &plan), PALPA_CANCELLED);
        ck_assert(w.calls == w.most && !plan.path.waypoints && !plan.states);
    }
    palpa_free_mesh(&ring);
}
END_TEST

#define ASSERT_REFUSED(change, words)                                                              \
    do {                                                                                           \
        palpa_catheter_def def = good;                                                             \
        change;                                                                                    \
        check_refusal(&def, words);                                                                \
    } while (0)

static void check_refusal(const palpa_catheter_def *def, const char *words)
{
    palpa_catheter_plan plan;
    ck_assert_int_eq(palpa_plan_catheter(test_context(), def, &plan), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(test_context()), words);
    ck_assert(!plan.path.waypoints && !plan.states);
}

START_TEST(bad_input_is_refused)
{
    palpa_mesh ring = make_ring(0.004, 1);
    const palpa_catheter_def good = def_for_ring(&ring, 2);
    check_refusal(NULL, "palpa_default_catheter_def");
    ASSERT_REFUSED(def.size = 0, "palpa_default_catheter_def");
    ASSERT_REFUSED(def.diameter = 0, "diameter is 0");
    ASSERT_REFUSED(def.bending_stiffness = NAN, "bending_stiffness is nan");
    ASSERT_REFUSED(def.torsional_stiffness = -1, "torsional_stiffness is -1");
    ASSERT_REFUSED(def.friction = 2, "friction is 2");
    ASSERT_REFUSED(def.length = INFINITY, "length is inf");
    ASSERT_REFUSED(def.joints = PALPA_MAX_CATHETER_JOINTS + 1, "joints is 10001");
    ASSERT_REFUSED(def.active = 1, "active is 1");
    ASSERT_REFUSED(def.tip_angle = 1, "needs a tip_length");
    ASSERT_REFUSED(def.entry[1] = NAN, "the entry");
    ASSERT_REFUSED(def.target[2] = INFINITY, "the target");
    ASSERT_REFUSED(def.direction[0] = 0, "the direction is 0");
    ASSERT_REFUSED(def.vessel.triangles.count = 0, "no triangles");
    ASSERT_REFUSED(def.vessel.vertices.count = 5, "triangle");
    ASSERT_REFUSED(def.search.time_limit = 0, "time_limit");
    ASSERT_REFUSED(def.diameter = 1e-6, "one unit");
    ASSERT_REFUSED(memcpy(def.target, def.entry, sizeof def.entry), "at the entry");
    ck_assert_int_eq(palpa_plan_catheter(test_context(), &good, NULL), PALPA_INVALID_ARGUMENT);
    ck_assert_int_eq(palpa_plan_catheter(NULL, &good, NULL), PALPA_INVALID_ARGUMENT);
    palpa_free_catheter_plan(NULL);
    double tip[3] = {0};
    palpa_error error;
    ck_assert_int_eq(palpa_bend_catheter(&good, tip, tip, &error), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, "length is 0");
    ck_assert_int_eq(palpa_bend_catheter(&good, NULL, tip, NULL), PALPA_INVALID_ARGUMENT);
    ck_assert_int_eq(palpa_bend_catheter(&good, tip, NULL, NULL), PALPA_INVALID_ARGUMENT);
    palpa_free_mesh(&ring);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *mechanics = add_group(suite, "mechanics");
    tcase_add_loop_test(mechanics, it_bends_as_a_cantilever, 0, 3);
    tcase_add_test(mechanics, a_free_tip_keeps_its_curve);
    tcase_add_loop_test(mechanics, a_ring_takes_the_forces_of_the_elastica, 0, 2);
    tcase_add_loop_test(mechanics, friction_grows_as_on_a_capstan, 0, 2);
    tcase_add_test(mechanics, rolling_a_curved_tip_in_a_bend_takes_its_torque);
    TCase *arteries = add_group(suite, "arteries");
    tcase_add_test(arteries, the_artery_is_steered_through);
    tcase_add_test(arteries, a_seed_gives_one_path_and_forces_scale_with_stiffness);
    tcase_add_test(arteries, a_straight_tip_that_misses_a_fork_is_led_and_says_so);
    TCase *answers = add_group(suite, "answers");
    tcase_add_test(answers, a_tip_that_butts_is_steered_round_or_else_marked_as_forced);
    tcase_add_test(answers, a_tip_that_snags_is_led_straight_from_the_entry);
    tcase_add_test(answers, each_reason_to_have_no_path_is_given);
    tcase_add_test(answers, progress_rises_and_can_cancel_at_any_stage);
    tcase_add_test(answers, bad_input_is_refused);
}
