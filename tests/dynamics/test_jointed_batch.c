/* What a world promises, for jointed bodies: bits, batches, snapshots, failures and removal. */
#include "palpa/batch.h"
#include "palpa/snapshot.h"
#include "robots.h"

#define STEP 0.005

enum {
    STEPS = 24
};

/* A plunger presses a soft block, and a chain falls across that and on to the floor. */
typedef struct shop {
    palpa_world *world;
    palpa_body *floor, *block;
    palpa_jointed_body *press, *chain;
} shop;

static shop open_shop(bool has_robots)
{
    shop s = {.world = world_under(0, 0, -G)};
    s.block =
        add_block(s.world, PALPA_SOFT, (dvec){-0.03, -0.05, 0}, (dvec){0.03, 0.05, 0.02}, 0.025, 5);
    s.floor = add_floor(s.world, 0.5);
    if (!has_robots)
        return s;
    s.press = add_robot(s.world, plunger(3), palpa_pose_at(0, -0.02, 0.021), NULL, 0.5);
    palpa_jointed_def def = palpa_default_jointed_def();
    def.pose = lying_at(-0.02, 0.03, 0.028);
    def.friction = 0.5;
    def.active = 1;
    OK(palpa_add_jointed_body(s.world, cable(3, true), &def, &s.chain));
    return s;
}

/* Scene k plays the variant `first` + k. */
static void play(const shop *s, int first, int from, int to)
{
    const size_t count = palpa_batch_size(s->world);
    for (int step = from; step < to; step++) {
        double targets[4];
        for (size_t k = 0; k < count; k++)
            targets[k] = -1e-4 * (1 + first + (int)k) * step;
        OK(palpa_set_batch_motors(s->press, NULL, palpa_indices((uint32_t[]){1}, 1),
                                  &(palpa_motor){.mode = PALPA_MOTOR_POSITION},
                                  palpa_doubles(targets, count)));
        OK(palpa_step_world(s->world, STEP));
    }
}

static uint64_t hash_of(palpa_world *world, uint32_t scene)
{
    uint64_t hash = 0;
    const palpa_array list = palpa_indices(&scene, 1);
    OK(palpa_hash_batch(world, &list, &hash, 1));
    return hash;
}

static uint64_t hash_alone(int variant)
{
    const shop s = open_shop(true);
    play(&s, variant, 0, STEPS);
    const uint64_t hash = world_hash(s.world);
    palpa_destroy_world(s.world);
    return hash;
}

START_TEST(a_scene_has_the_same_bits_alone_and_in_a_batch)
{
    const shop s = open_shop(true);
    OK(palpa_grow_batch(s.world, 0, 2));
    play(&s, 0, 0, STEPS);
    for (uint32_t k = 0; k < 3; k++)
        ck_assert_uint_eq(hash_of(s.world, k), hash_alone((int)k));
    ck_assert_uint_ne(hash_of(s.world, 0), hash_of(s.world, 1));
    double q[3] = {0}, own = 0;
    OK(palpa_read_batch_joints(s.press, NULL, palpa_doubles(q, 3), (palpa_array){0}));
    OK(palpa_read_jointed_state(palpa_batch_jointed_body(s.press, 2), &own, NULL));
    ck_assert_double_eq(q[2], own);
    palpa_destroy_world(s.world);
}
END_TEST

START_TEST(copies_and_snapshots_go_on_to_the_same_bits)
{
    const shop s = open_shop(true), other = open_shop(true);
    palpa_snapshot snapshot = {0};
    play(&s, 1, 0, STEPS - 6);
    OK(palpa_save_world(s.world, NULL, &snapshot));
    OK(palpa_restore_world(other.world, snapshot.bytes, snapshot.size, NULL));
    ck_assert_uint_eq(world_hash(other.world), world_hash(s.world));
    play(&other, 1, STEPS - 6, STEPS);
    OK(palpa_grow_batch(s.world, 0, 1));
    play(&s, 0, STEPS - 6, STEPS);
    const uint64_t expected = hash_alone(1);
    ck_assert_uint_eq(world_hash(other.world), expected);
    ck_assert_uint_eq(hash_of(s.world, 1), expected);

    shop weaker = open_shop(false);
    add_robot(weaker.world, plunger(2), palpa_pose_at(0, -0.02, 0.021), NULL, 0.5);
    add_robot(weaker.world, cable(3, true), lying_at(-0.02, 0.03, 0.028), NULL, 0.5);
    const uint64_t before = world_hash(weaker.world);
    ASSERT_REFUSED(palpa_restore_world(weaker.world, snapshot.bytes, snapshot.size, NULL),
                   PALPA_INVALID_ARGUMENT, "other joints");
    ck_assert_uint_eq(world_hash(weaker.world), before);
    palpa_free_snapshot(&snapshot);
    palpa_destroy_world(s.world);
    palpa_destroy_world(other.world);
    palpa_destroy_world(weaker.world);
}
END_TEST

START_TEST(a_scene_without_robots_keeps_its_bits_beside_one_with_them)
{
    const shop alone = open_shop(false), s = open_shop(false);
    OK(palpa_grow_batch(s.world, 0, 1));
    palpa_jointed_body *chain =
        add_robot(s.world, cable(3, true), lying_at(-0.02, 0.03, 0.028), NULL, 0.5);
    ck_assert_ptr_null(palpa_batch_jointed_body(chain, 1));
    run_for(alone.world, 0.05, STEP);
    run_for(s.world, 0.05, STEP);
    ck_assert_uint_eq(hash_of(s.world, 1), world_hash(alone.world));
    OK(palpa_remove_jointed_body(chain));
    run_for(s.world, 0.02, STEP);
    ck_assert_double_gt(palpa_body_wrench(s.block).force[2], 0);
    OK(palpa_settle_world(s.world));
    palpa_destroy_world(alone.world);
    palpa_destroy_world(s.world);
}
END_TEST

START_TEST(a_step_that_fails_leaves_the_robot_as_it_was)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_jointed_body *press = add_robot(world, plunger(0), palpa_pose_at(0, 0, 0), NULL, 0.3);
    palpa_body *ram =
        add_rigid(world, box_mesh((dvec){-0.05, -0.3, -0.3}, (dvec){-0.03, 0.3, 0.3}, 0),
                  PALPA_KINEMATIC, palpa_pose_at(0, 0, 0), 0);
    aim_motor(press, 1, PALPA_MOTOR_VELOCITY, -0.1);
    OK(palpa_step_world(world, 0.01));
    const uint64_t before = world_hash(world);
    OK(palpa_move_body(ram, palpa_pose_at(0.2, 0, 0)));
    ASSERT_REFUSED(palpa_step_world(world, 0.1), PALPA_STEP_FAILED, "cannot give way");
    ck_assert_uint_eq(world_hash(world), before);
    OK(palpa_move_body(ram, palpa_pose_at(0, 0, 0)));
    OK(palpa_step_world(world, 0.01));
    ASSERT_NEAR(whole_state(press).center[2], 0.018, 1e-4);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(joints_are_set_at_once_and_held_there)
{
    const shop s = open_shop(true);
    OK(palpa_grow_batch(s.world, 0, 1));
    play(&s, 0, 0, 3);
    const uint64_t before = hash_of(s.world, 0);
    double q[2] = {0.05, NAN};
    ASSERT_REFUSED(palpa_set_batch_joints(s.press, NULL, palpa_doubles(q, 2), (palpa_array){0}),
                   PALPA_INVALID_ARGUMENT, "q");
    ck_assert_uint_eq(hash_of(s.world, 0), before);
    q[1] = 0.07;
    OK(palpa_set_batch_joints(s.press, NULL, palpa_doubles(q, 2),
                              palpa_doubles((double[2]){0}, 2)));
    for (int i = 0; i < 2; i++) {
        const palpa_body_state state = whole_state(palpa_batch_jointed_body(s.press, 1));
        ck_assert_double_eq_tol(state.min[2], 0.091, 1e-6);
        OK(palpa_step_world(s.world, STEP));
    }
    palpa_destroy_world(s.world);
}
END_TEST

START_TEST(bad_calls_are_refused_with_their_cause)
{
    const shop s = open_shop(true);
    const uint64_t before = world_hash(s.world);
    palpa_body *link = palpa_link_body(s.press, 1);
    ck_assert_ptr_null(palpa_link_body(s.press, 0));
    ck_assert_ptr_null(palpa_link_body(s.press, 2));
    ASSERT_REFUSED(palpa_remove_body(link), PALPA_INVALID_ARGUMENT, "it is a link");
    ASSERT_REFUSED(palpa_place_body(link, palpa_pose_at(0, 0, 1), NULL, NULL),
                   PALPA_INVALID_ARGUMENT, "it is a link");
    ASSERT_REFUSED(palpa_settle_world(s.world), PALPA_INVALID_ARGUMENT, "cannot be settled");
    const palpa_motor wild = {.mode = PALPA_MOTOR_TORQUE, .target = {NAN}};
    ASSERT_REFUSED(palpa_set_jointed_motor(s.press, 1, &wild), PALPA_INVALID_ARGUMENT, "robot");
    ASSERT_REFUSED(palpa_set_jointed_motor(s.press, 9, &(palpa_motor){0}), PALPA_INVALID_ARGUMENT,
                   "9");
    palpa_jointed_def def = palpa_default_jointed_def();
    def.friction = -1;
    palpa_jointed_body *refused = s.press;
    ASSERT_REFUSED(palpa_add_jointed_body(s.world, cable(2, false), &def, &refused),
                   PALPA_INVALID_ARGUMENT, "friction");
    ck_assert_ptr_null(refused);
    ASSERT_REFUSED(palpa_add_jointed_body(s.world, NULL, NULL, NULL), PALPA_INVALID_ARGUMENT,
                   "NULL");
    /* Its second link is too small for the world. */
    const box_link links[] = {{.type = PALPA_FLOATING_JOINT, .max = {0.1, 0.1, 0.1}},
                              {.type = PALPA_REVOLUTE_JOINT, .max = {1e-5, 1e-5, 1e-5}}};
    ASSERT_REFUSED(palpa_add_jointed_body(s.world, robot_of_boxes(links, 2), NULL, NULL),
                   PALPA_INVALID_ARGUMENT, "across");
    ck_assert_uint_eq(world_hash(s.world), before);
    play(&s, 0, 0, STEPS);
    ck_assert_uint_eq(world_hash(s.world), hash_alone(0));
    palpa_destroy_world(s.world);
}
END_TEST

static void add_cases(TCase *group)
{
    tcase_add_test(group, a_scene_has_the_same_bits_alone_and_in_a_batch);
    tcase_add_test(group, copies_and_snapshots_go_on_to_the_same_bits);
    tcase_add_test(group, a_scene_without_robots_keeps_its_bits_beside_one_with_them);
    tcase_add_test(group, a_step_that_fails_leaves_the_robot_as_it_was);
    tcase_add_test(group, joints_are_set_at_once_and_held_there);
}

void add_tests(Suite *suite)
{
    add_for_both_integrators(suite, add_cases);
    tcase_add_test(add_group(suite, "refusals"), bad_calls_are_refused_with_their_cause);
}
