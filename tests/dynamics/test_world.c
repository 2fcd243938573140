/* The world's contract: refusals, cancelling, and the same bits whatever the circumstances. */
#include <fenv.h>
#include <stdlib.h>
#include <string.h>

#include "support/jobs.h"
#include "support/worlds.h"

static const double corners[] = {0, 0, 0, 0.1, 0, 0, 0, 0.1, 0, 0, 0, 0.1, 5, 5, 5};
static const uint32_t one_tet[] = {0, 1, 2, 3};

/* Its fifth vertex belongs to no tet. */
static palpa_soft_body_def tet_def(void)
{
    palpa_soft_body_def def = palpa_default_soft_body_def();
    def.name = "liver";
    def.model = PALPA_SPRINGS;
    def.vertices = palpa_doubles(corners, 5);
    def.tets = palpa_indices(one_tet, 1);
    return def;
}

static const char *spoil(palpa_soft_body_def *def, int way)
{
    static const uint32_t beyond[] = {0, 1, 2, 5}, twice[] = {0, 1, 2, 2};
    static const double flat[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0}, nan[12] = {[7] = NAN};
    switch (way) {
    case 0:
        def->size = 0;
        return "palpa_default_soft_body_def";
    case 1:
        def->poisson = 0.2;
        return "\"liver\": poisson is 0.2, but springs need at least 0.25";
    case 2:
        def->poisson = 0.5;
        return "below 0.5";
    case 3:
        def->young = NAN;
        return "young is";
    case 4:
        def->density = 0;
        return "density is 0";
    case 5:
        def->damping = -1;
        return "damping is -1";
    case 6:
        def->young = 1e26;
        return "min_substep";
    case 7:
        def->viscosity = 1e9;
        return "lower viscosity";
    case 8:
        def->tets.count = 0;
        return "needs tets";
    case 9:
        def->tets = palpa_indices(beyond, 1);
        return "uses index 5";
    case 10:
        def->tets = palpa_indices(twice, 1);
        return "vertex 2 twice";
    case 11:
        def->vertices = palpa_doubles(flat, 4);
        return "is flat";
    case 12:
        def->vertices = palpa_doubles(nan, 4);
        return "NaN";
    case 13:
        def->scale = -1;
        return "scale is -1";
    case 14:
        def->pose.rotation[0] = 0;
        return "rotation";
    case 15:
        def->contact_thickness = 1e-12;
        return "contact_thickness";
    default:
        def->velocity[1] = INFINITY;
        return "velocity";
    }
}

START_TEST(a_refused_body_names_the_cause_and_changes_nothing)
{
    uint64_t hashes[2];
    for (int tried = 0; tried < 2; tried++) {
        palpa_world *world = world_with_gravity(0, 0, -9.81);
        palpa_soft_body_def def = tet_def();
        def.poisson = 0.25;
        palpa_body *body = NULL;
        OK(palpa_add_soft_body(world, &def, &body));
        pin_between(body, (dvec){-1, -1, -1}, (dvec){0, 1, 1});
        for (int way = 0; tried && way <= 16; way++) {
            def = tet_def();
            const char *cause = spoil(&def, way);
            ASSERT_REFUSED(palpa_add_soft_body(world, &def, &body), PALPA_INVALID_ARGUMENT, cause);
            ck_assert_ptr_null(body);
        }
        def = tet_def();
        def.pose = palpa_pose_at(1, 0, 0);
        OK(palpa_add_soft_body(world, &def, NULL));
        run_for(world, 0.02, 0.01);
        ck_assert_uint_eq(stats_of(world).springs, 12);
        hashes[tried] = world_hash(world);
        palpa_destroy_world(world);
    }
    ck_assert_uint_eq(hashes[0], hashes[1]);
}
END_TEST

START_TEST(calls_on_bodies_refuse_what_does_not_fit)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    const palpa_soft_body_def def = tet_def();
    palpa_body *body = NULL, *floor = add_floor(world, 0);
    OK(palpa_add_soft_body(world, &def, &body));
    const uint64_t hash = world_hash(world);
    double room[15] = {0};
    const palpa_status refused = PALPA_INVALID_ARGUMENT;
    ASSERT_REFUSED(palpa_move_body(floor, palpa_pose_at(0, 0, 1)), refused,
                   "needs a kinematic body");
    ASSERT_REFUSED(palpa_pin_vertices(floor, palpa_indices(one_tet, 1)), refused,
                   "needs a soft body");
    ASSERT_REFUSED(palpa_pin_box(body, (double[]){1, 1, 1}, (double[]){9, 9, 9}), refused,
                   "reaches from (0, 0, 0) to (0.1, 0.1, 0.1)");
    ASSERT_REFUSED(palpa_read_positions(body, palpa_doubles(room, 4)), refused, "there are 5");
    ASSERT_REFUSED(palpa_set_forces(body, palpa_indices(one_tet, 2), palpa_doubles(room, 1)),
                   refused, "2 indices but 1");
    room[4] = 1e3;
    ASSERT_REFUSED(palpa_set_positions(body, palpa_doubles(room, 5)), refused, "check the units");
    room[4] = NAN;
    ASSERT_REFUSED(palpa_set_positions(body, palpa_doubles(room, 5)), refused, "NaN");
    ASSERT_REFUSED(palpa_step_world(world, 0), refused, "the step is 0");
    ASSERT_REFUSED(palpa_step_world(world, NAN), refused, "the step is");
    ck_assert_uint_eq(world_hash(world), hash);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(an_unused_vertex_has_no_mass_and_stays_put)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    const palpa_soft_body_def def = tet_def();
    palpa_body *body = NULL;
    OK(palpa_add_soft_body(world, &def, &body));
    run_for(world, 0.004, 0.004);
    struct {
        float position[3], mass;
    } vertices[5] = {0};
    OK(palpa_read_positions(
        body, palpa_host_array(vertices[0].position, PALPA_FLOAT32, 5, sizeof vertices[0])));
    OK(palpa_read_masses(
        body, palpa_host_array(&vertices[0].mass, PALPA_FLOAT32, 5, sizeof vertices[0])));
    ck_assert(vertices[4].position[2] == 5 && vertices[4].mass == 0);
    ASSERT_NEAR(vertices[0].position[2], -9.81 * 0.004 * 0.004 / 2, 1e-5);
    ASSERT_NEAR(vertices[0].mass, 1.0 / 24, 1e-6);
    ck_assert_double_lt(state_of(body).max[2], 0.1);
    palpa_destroy_world(world);
}
END_TEST

static bool stop_half_way(void *user, double fraction)
{
    *(double *)user = fraction;
    return fraction < 0.5;
}

START_TEST(a_cancelled_step_leaves_the_world_as_it_was)
{
    double reached = 0;
    palpa_world_def def = palpa_default_world_def();
    def.progress = (palpa_progress){stop_half_way, &reached};
    palpa_world *world = NULL;
    OK(palpa_create_world(test_context(), &def, &world));
    palpa_body *body =
        add_soft(world, box_mesh((dvec){0}, (dvec){0.1, 0.1, 0.1}, 0.05), material(1e4, 0.4, 0));
    const uint64_t hash = world_hash(world);
    ASSERT_REFUSED(palpa_step_world(world, 2), PALPA_CANCELLED, "cancelled");
    ck_assert(reached >= 0.5 && reached < 0.7 && stats_of(world).time == 0);
    ck_assert_uint_eq(world_hash(world), hash);
    OK(palpa_step_world(world, 0.1));
    ASSERT_NEAR(state_of(body).max_speed, 0.981, 1e-5);
    palpa_destroy_world(world);
}
END_TEST

/* Strong drag takes every velocity down through the range where floats turn denormal. */
static uint64_t hash_at_rest(palpa_context *context, bool look)
{
    palpa_world_def weightless = palpa_default_world_def();
    weightless.gravity[2] = 0;
    palpa_world *world = NULL;
    ASSERT_OK(context, palpa_create_world(context, &weightless, &world));
    palpa_soft_body_def def = tet_def();
    def.young = 3e5;
    def.damping = 600;
    def.velocity[2] = 1;
    palpa_body *body = NULL;
    ASSERT_OK(context, palpa_add_soft_body(world, &def, &body));
    pin_between(body, (dvec){-1, -1, -1}, (dvec){1, 1, 0});
    for (int i = 0; i < 4; i++) {
        ASSERT_OK(context, palpa_step_world(world, 0.1));
        if (look)
            state_of(body);
    }
    ck_assert_double_lt(state_of(body).max_speed, 1e-9);
    const uint64_t hash = world_hash(world);
    palpa_destroy_world(world);
    return hash;
}

START_TEST(neither_looking_nor_the_callers_rounding_changes_a_bit)
{
    const uint64_t hash = hash_at_rest(test_context(), false);
    ck_assert_uint_eq(hash_at_rest(test_context(), true), hash);
    fesetround(FE_UPWARD);
    const uint64_t rounded_up = hash_at_rest(test_context(), false);
    const int mode = fegetround();
    fesetround(FE_TONEAREST);
    ck_assert_uint_eq(rounded_up, hash);
    ck_assert_int_eq(mode, FE_UPWARD);
}
END_TEST

START_TEST(no_tuning_changes_a_bit)
{
    const dvec end = {0.1, 0.1, 0.1};
    palpa_context *context = tuned_context(_i);
    ck_assert_uint_eq(check_rod_in_cube(context, box_mesh((dvec){0}, end, 0.05)),
                      check_rod_in_cube(test_context(), box_mesh((dvec){0}, end, 0.05)));
    ck_assert_uint_eq(hash_at_rest(context, false), hash_at_rest(test_context(), false));
    palpa_destroy_context(context);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *small = add_group(suite, "small"), *group = add_group(suite, "world");
    tcase_add_test(small, an_unused_vertex_has_no_mass_and_stays_put);
    tcase_add_test(small, calls_on_bodies_refuse_what_does_not_fit);
    tcase_add_test(group, a_refused_body_names_the_cause_and_changes_nothing);
    tcase_add_test(group, a_cancelled_step_leaves_the_world_as_it_was);
    tcase_add_test(group, neither_looking_nor_the_callers_rounding_changes_a_bit);
    tcase_add_loop_test(group, no_tuning_changes_a_bit, 1, TEST_TUNINGS);
}
