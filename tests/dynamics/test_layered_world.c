/* What a world promises, for layered bodies: calls, bits, batches, snapshots, failures, removal. */
#include <stdlib.h>

#include "layers.h"
#include "support/crossings.h"

#define STEP 0.005

enum {
    STEPS = 16
};

/* A snake bends on the floor. A box falls on a ball from so far that the shells sleep at first. */
typedef struct yard {
    palpa_world *world;
    palpa_body *floor, *ball, *snake, *box;
} yard;

static yard open_yard(palpa_progress progress)
{
    palpa_world_def def = palpa_default_world_def();
    def.integrator = is_implicit() ? PALPA_IMPLICIT : PALPA_EXPLICIT;
    def.progress = progress;
    yard y = {0};
    OK(palpa_create_world(test_context(), &def, &y.world));
    y.ball = add_layered(y.world, ball_at(0, 0, BALL_RADIUS));
    y.floor = add_floor(y.world, 0.5);
    y.snake = add_layered(y.world, snake_at(0.2, 0.3, 0.001));
    y.box =
        add_block(y.world, PALPA_RIGID, (dvec){-0.02, -0.02, 0}, (dvec){0.02, 0.02, 0.02}, 0, 0);
    OK(palpa_place_body(y.box, palpa_pose_at(0, 0, 0.26), (double[]){0, 0, -1}, NULL));
    return y;
}

/* Scene k plays the variant `first` + k. */
static void play(const yard *y, int first, int from, int to)
{
    for (int step = from; step < to; step++) {
        for (size_t k = 0; k < palpa_batch_size(y->world); k++) {
            const double variant = 1 + first + (int)k;
            OK(palpa_set_layered_motor(
                palpa_batch_body(y->snake, k), 2,
                &(palpa_motor){.mode = PALPA_MOTOR_POSITION, .target = {0.005 * variant * step}}));
            if (step == 0)
                OK(palpa_set_forces(palpa_batch_body(y->ball, k), palpa_indices((uint32_t[]){7}, 1),
                                    palpa_doubles((double[]){variant, 0, 0}, 1)));
        }
        OK(palpa_step_world(y->world, STEP));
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
    const yard y = open_yard((palpa_progress){0});
    play(&y, variant, 0, STEPS);
    ck_assert_double_gt(state_of(y.box).velocity[2], -1); /* it has struck */
    const uint64_t hash = world_hash(y.world);
    palpa_destroy_world(y.world);
    return hash;
}

START_TEST(a_scene_has_the_same_bits_alone_and_in_a_batch)
{
    const yard y = open_yard((palpa_progress){0});
    OK(palpa_grow_batch(y.world, 0, 2));
    OK(palpa_remove_body(palpa_batch_body(y.box, 1))); /* whose shells then never wake */
    play(&y, 0, 0, STEPS);
    ck_assert_uint_eq(hash_of(y.world, 0), hash_alone(0));
    ck_assert_uint_eq(hash_of(y.world, 2), hash_alone(2));
    ck_assert_uint_ne(hash_of(y.world, 0), hash_of(y.world, 2));
    palpa_destroy_world(y.world);
}
END_TEST

/* From while the shells sleep, and from while the box presses the ball. */
START_TEST(copies_and_snapshots_go_on_to_the_same_bits)
{
    const int middle = _i ? 11 : 2;
    const yard y = open_yard((palpa_progress){0}), other = open_yard((palpa_progress){0});
    palpa_snapshot snapshot = {0};
    play(&y, 0, 0, middle);
    ck_assert((palpa_wrench_between(y.box, y.ball).force[2] > 0) == _i);
    OK(palpa_save_world(y.world, NULL, &snapshot));
    play(&y, 0, middle, STEPS);
    const uint64_t hash = world_hash(y.world);
    for (size_t k = 0; k < 2; k++) {
        const yard *again = k ? &other : &y;
        OK(palpa_restore_world(again->world, snapshot.bytes, snapshot.size, NULL));
        if (k == 1)
            OK(palpa_grow_batch(again->world, 0, 1));
        play(again, -(int)k, middle, STEPS);
        ck_assert_uint_eq(hash_of(again->world, (uint32_t)k), hash);
        palpa_destroy_world(again->world);
    }
    palpa_free_snapshot(&snapshot);
}
END_TEST

static bool report(void *user, double share)
{
    return share < *(double *)user;
}

START_TEST(a_cancelled_step_leaves_all_as_it_was)
{
    double allowed = 2;
    const yard y = open_yard((palpa_progress){report, &allowed});
    play(&y, 0, 0, _i ? 11 : 2);
    const uint64_t before = world_hash(y.world);
    allowed = 0.8;
    ASSERT_REFUSED(palpa_step_world(y.world, 0.06), PALPA_CANCELLED, "cancelled");
    ck_assert_uint_eq(world_hash(y.world), before);
    allowed = 2;
    run_uncrossed(y.world, (palpa_body *[]){y.floor, y.ball, y.snake, y.box}, 4, 12, STEP);
    ck_assert_double_gt(state_of(y.box).velocity[2], -1);
    palpa_destroy_world(y.world);
}
END_TEST

START_TEST(a_step_that_fails_leaves_all_as_it_was)
{
    const yard y = open_yard((palpa_progress){0});
    palpa_body *lid =
        add_block(y.world, PALPA_KINEMATIC, (dvec){0.3, -0.1, 0.05}, (dvec){0.45, 0.1, 0.06}, 0, 0);
    add_block(y.world, PALPA_RIGID, (dvec){0.35, 0, 0.001}, (dvec){0.39, 0.04, 0.04}, 0, 0);
    play(&y, 0, 0, 11);
    const uint64_t before = world_hash(y.world);
    OK(palpa_move_body(lid, palpa_pose_at(0, 0, -0.1)));
    ck_assert_int_eq(palpa_step_world(y.world, 0.01), PALPA_STEP_FAILED);
    ck_assert_uint_eq(world_hash(y.world), before);
    palpa_destroy_world(y.world);
}
END_TEST

START_TEST(a_far_body_has_the_bits_that_it_has_alone)
{
    double *positions = NULL;
    for (int with_ball = 0; with_ball < 2; with_ball++) {
        palpa_world *world = world_under(0, 0, -G);
        palpa_body *block =
            add_block(world, PALPA_SOFT, (dvec){0.35, 0, 0.002}, (dvec){0.39, 0.04, 0.04}, 0.02, 5);
        add_floor(world, 0.5);
        palpa_body *ball = with_ball ? add_layered(world, ball_at(0, 0, BALL_RADIUS)) : NULL;
        run_for(world, 0.05, STEP);
        if (ball)
            OK(palpa_remove_body(ball));
        run_for(world, 0.02, STEP);
        if (with_ball)
            ck_assert_double_eq(distance_from(block, positions), 0);
        else
            positions = positions_of(block);
        palpa_destroy_world(world);
    }
    free(positions);
}
END_TEST

START_TEST(a_copy_in_another_scene_goes_its_own_way)
{
    const yard y = open_yard((palpa_progress){0});
    OK(palpa_grow_batch(y.world, 0, 1));
    OK(palpa_remove_body(palpa_batch_body(y.ball, 1)));
    OK(palpa_remove_body(palpa_batch_body(y.box, 1)));
    run_for(y.world, 11 * STEP, STEP);
    OK(palpa_copy_to_batch(y.ball, NULL));
    palpa_body *copy = palpa_batch_body(y.ball, 1);
    double *points = positions_of(y.ball);
    ck_assert_double_eq(distance_from(copy, points), 0);
    OK(palpa_place_body(y.ball, palpa_pose_at(0, -0.3, 1), NULL, NULL));
    run_for(y.world, 4 * STEP, STEP);
    ck_assert_double_lt(distance_from(copy, points), 0.01);
    ck_assert_double_gt(state_of(y.ball).min[2], 0.8);
    free(points);
    palpa_destroy_world(y.world);
}
END_TEST

START_TEST(ignored_pairs_pass_through_each_other)
{
    const yard y = open_yard((palpa_progress){0});
    OK(palpa_ignore_pair(y.ball, y.box, true));
    OK(palpa_ignore_pair(y.floor, y.snake, true));
    run_for(y.world, 0.1, STEP);
    ASSERT_NEAR(state_of(y.box).velocity[2], -1 - 0.1 * G, 0.01);
    ASSERT_NEAR(state_of(y.snake).velocity[2], -0.1 * G, 0.01);
    ck_assert_double_gt(state_of(y.ball).min[2], 0);
    palpa_destroy_world(y.world);
}
END_TEST

/* Nothing foretells that a plunger will go several times its size in a step. Far from it, a soft
 * block slides on a shelf, and its contacts carry over from step to step. Scene k is struck if bit
 * k of `struck` is set. */
static void plunge(size_t count, unsigned struck, uint64_t *hashes)
{
    palpa_world *world = world_under(0, 0, -0.1);
    palpa_body *ball = add_layered(world, ball_at(0, 0, 0));
    palpa_jointed_body *press = add_robot(world, plunger(0), palpa_pose_at(0, 0, 0.4), NULL, 1);
    add_block(world, PALPA_STATIC, (dvec){0.9, -0.1, -0.01}, (dvec){1.1, 0.1, 0}, 0, 0);
    throw_body(add_block(world, PALPA_SOFT, (dvec){1, 0, 0}, (dvec){1.02, 0.02, 0.02}, 0.02, 5),
               (dvec){0.01, 0, 0}, (dvec){0}, 0);
    aim_motor(press, 1, PALPA_MOTOR_POSITION, 0);
    OK(palpa_grow_batch(world, 0, count - 1));
    run_for(world, 4 * STEP, STEP);
    for (size_t k = 0; k < count; k++)
        if (struck >> k & 1)
            aim_motor(palpa_batch_jointed_body(press, k), 1, PALPA_MOTOR_POSITION, -0.35);
    run_uncrossed(world, (palpa_body *[]){ball, palpa_link_body(press, 1)}, 2, 1, 0.2);
    ASSERT_NEAR(stats_of(world).time, 0.2 + 4 * STEP, 1e-9);
    for (uint32_t k = 0; k < count; k++) {
        ck_assert_int_eq(state_of(palpa_batch_body(ball, k)).velocity[2] < -0.5, struck >> k & 1);
        hashes[k] = hash_of(world, k);
    }
    palpa_destroy_world(world);
}

START_TEST(a_blow_that_cannot_be_foreseen_lands_and_disturbs_no_other_scene)
{
    uint64_t alone[2], together[2];
    plunge(1, 1, alone);
    plunge(1, 0, alone + 1);
    plunge(2, 1, together);
    ck_assert_uint_eq(together[0], alone[0]);
    ck_assert_uint_eq(together[1], alone[1]);
}
END_TEST

static void add_cases(TCase *group)
{
    tcase_add_test(group, a_scene_has_the_same_bits_alone_and_in_a_batch);
    tcase_add_loop_test(group, copies_and_snapshots_go_on_to_the_same_bits, 0, 2);
    tcase_add_loop_test(group, a_cancelled_step_leaves_all_as_it_was, 0, 2);
    tcase_add_test(group, a_step_that_fails_leaves_all_as_it_was);
    tcase_add_test(group, a_far_body_has_the_bits_that_it_has_alone);
    tcase_add_test(group, a_copy_in_another_scene_goes_its_own_way);
    tcase_add_test(group, ignored_pairs_pass_through_each_other);
    tcase_add_test(group, a_blow_that_cannot_be_foreseen_lands_and_disturbs_no_other_scene);
}

START_TEST(contacts_add_up_to_the_wrench_without_a_search)
{
    palpa_world *world = world_under(0, 0, -G);
    palpa_layered_def def = ball_at(0.2, 0, BALL_RADIUS);
    def.damping = 20;
    palpa_body *floor = add_floor(world, 1), *ball = add_layered(world, def);
    run_for(world, 0.5, STEP);
    const palpa_body_state state = state_of(ball);
    const double weight = G * state.mass;
    double *points = positions_of(ball);
    palpa_body_contacts found = {0};
    OK(palpa_read_contacts(world, floor, ball, &found));
    double sum = 0;
    for (const palpa_body_contact *c = found.contacts; c < found.contacts + found.count; c++) {
        const size_t side = c->bodies[1] == ball;
        dvec point = {0};
        for (size_t k = 0; k < 4 && c->where.vertices[side][k] != PALPA_NO_VERTEX; k++)
            point = dvec_add(point, dvec_scale(dvec_at(points, c->where.vertices[side][k]),
                                               c->where.weights[side][k]));
        const float *given = c->where.points[side];
        ASSERT_WITHIN(point, ((dvec){given[0], given[1], given[2]}), 1e-4);
        ck_assert_uint_eq(c->where.objects[side], 1);
        sum += side ? -c->force[2] : c->force[2];
    }
    ASSERT_NEAR(sum, weight, 0.02);
    ASSERT_NEAR(palpa_body_wrench(ball).force[2], weight, 0.02);
    ASSERT_NEAR(palpa_body_wrench(floor).torque[1], weight * state.center[0], 0.03);
    ck_assert_double_lt(fabs(palpa_body_wrench(ball).torque[1]), 0.03 * weight * 0.2);
    ck_assert_uint_eq(stats_of(world).searches, 0);
    ck_assert_uint_ge(stats_of(world).substeps, 100);
    palpa_free_body_contacts(&found);
    free(points);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(a_thrown_ball_reports_its_motion)
{
    palpa_world *world = world_under(0, 0, 0);
    palpa_layered_def def = ball_at(0, 0, 0);
    def.core_density = 3000;
    palpa_body *ball = add_layered(world, def);
    OK(palpa_place_body(ball, palpa_pose_at(1, 2, 3), (double[]){1, 0, 0}, (double[]){0, 0, 2}));
    OK(palpa_set_forces(ball, palpa_indices((uint32_t[]){3, 3}, 2),
                        palpa_doubles((double[]){0, 0.1, 0, 0, 0.2, 0}, 2)));
    run_for(world, 0.1, STEP);
    const palpa_body_state state = state_of(ball);
    const double core = 0.8 * 0.8 * 0.8;
    ck_assert_int_eq(state.type, PALPA_LAYERED);
    ck_assert_uint_eq(state.tet_count, 3 * state.triangle_count);
    ASSERT_NEAR(state.volume, 4 * M_PI / 3 * 1e-3, 0.05);
    ASSERT_NEAR(state.mass, state.volume * (3000 * core + 1000 * (1 - core)), 0.02);
    ASSERT_WITHIN(dvec_at(state.center, 0), ((dvec){1.1, 2, 3}), 1e-3);
    ASSERT_WITHIN(dvec_at(state.pose.position, 0), ((dvec){1.1, 2, 3}), 1e-3);
    ASSERT_NEAR(state.velocity[1], 0.03 / state.mass, 1e-3);
    ASSERT_NEAR(state.spin[2], 2, 0.1);
    ASSERT_NEAR(momenta_about_origin(ball).angular.y, 3 * state.mass, 1e-3);
    ck_assert_ptr_eq(palpa_body_skin(ball), def.skin);
    palpa_destroy_world(world);
}
END_TEST

/* The lower half of the ball is a hundred times as stiff, by triangles or by a texture. */
static palpa_body *add_uneven_ball(palpa_world *world, bool by_texture)
{
    palpa_layered_def def = ball_at(0, 0, 0);
    const palpa_skin_info *skin = palpa_describe_skin(def.skin);
    const size_t count =
        by_texture ? (size_t)skin->resolution * skin->resolution : skin->triangle_count;
    double *youngs = calloc(count, sizeof *youngs), *at = calloc(skin->node_count, sizeof *at);
    for (size_t v = 0; v < skin->node_count; v++)
        at[v] = skin->surface.vertices[3 * v + 2] < 0 ? 1e7 : 1e5;
    palpa_baker *baker = NULL;
    OK(palpa_create_baker(test_context(), def.skin, &baker));
    if (by_texture)
        OK(palpa_bake_texture(baker, palpa_doubles(at, skin->node_count), 1,
                              palpa_doubles(youngs, count)));
    for (size_t t = 0; t < count && !by_texture; t++)
        youngs[t] = at[skin->surface.triangles[3 * t]];
    *(by_texture ? &def.young_texture : &def.youngs) = palpa_doubles(youngs, count);
    def.young_columns = skin->resolution;
    def.is_driven = true;
    def.pose.rotation[0] = def.pose.rotation[1] = M_SQRT1_2;
    palpa_body *ball = add_layered(world, def);
    palpa_destroy_baker(baker);
    free(youngs);
    free(at);
    return ball;
}

START_TEST(displacements_follow_the_stiffness_and_fill_the_texture)
{
    palpa_world *world = world_under(0, 0, 0);
    palpa_body *ball = add_uneven_ball(world, _i);
    const palpa_skin_info *skin = palpa_describe_skin(palpa_body_skin(ball));
    const size_t count = skin->node_count, texels = (size_t)skin->resolution * skin->resolution;
    ck_assert_uint_gt(count, 0);
    uint32_t poles[2] = {0, 0};
    for (uint32_t v = 0; v < count; v++) {
        const double *z = skin->surface.vertices + 2;
        poles[0] = z[3 * (size_t)v] > z[3 * (size_t)poles[0]] ? v : poles[0];
        poles[1] = z[3 * (size_t)v] < z[3 * (size_t)poles[1]] ? v : poles[1];
    }
    /* The pose turns z to -y. */
    OK(palpa_set_forces(ball, palpa_indices(poles, 2),
                        palpa_doubles((double[]){0, 5, 0, 0, -5, 0}, 2)));
    run_for(world, 0.1, STEP);
    double *moved = calloc(count, sizeof(double[3])), *texture = calloc(texels, sizeof(double[3])),
           *points = positions_of(ball), deepest = 0;
    OK(palpa_read_skin_displacements(ball, palpa_doubles(moved, count)));
    OK(palpa_read_displacement_texture(ball, palpa_doubles(texture, texels)));
    ASSERT_NEAR(dvec_at(moved, poles[0]).z, -100 * dvec_at(moved, poles[1]).z, 0.05);
    palpa_link_motion core;
    OK(palpa_read_bone_motion(ball, 0, &core));
    for (size_t v = 0; v < count; v++) {
        double point[3];
        dvec_put(point, 0, dvec_add(dvec_at(skin->surface.vertices, v), dvec_at(moved, v)));
        palpa_place_point(core.pose, point, point);
        ASSERT_WITHIN(dvec_at(point, 0), dvec_at(points, v), 1e-7);
    }
    for (size_t i = 0; i < texels; i++)
        deepest = fmin(deepest, dvec_at(texture, i).z);
    ASSERT_NEAR(deepest, dvec_at(moved, poles[0]).z, 0.5);
    free(moved);
    free(texture);
    free(points);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(motors_reach_their_targets_and_joints_are_set_at_once)
{
    palpa_world *world = world_under(0, 0, 0);
    palpa_body *snake = add_layered(world, snake_at(0, 0, 0));
    double q[10], v[9];
    OK(palpa_set_layered_motor(snake, 2,
                               &(palpa_motor){.mode = PALPA_MOTOR_POSITION, .target = {0.05}}));
    OK(palpa_step_world(world, 0.05));
    OK(palpa_read_layered_joints(snake, q, v));
    ASSERT_NEAR(q[8], 0.05, 0.02);
    ASSERT_NEAR(v[7], 1, 0.05);
    q[8] = -0.3;
    OK(palpa_set_layered_joints(snake, q, (double[9]){0}));
    run_for(world, 0.02, STEP);
    palpa_link_motion bones[4];
    OK(palpa_read_bone_motion(snake, PALPA_NO_LINK, bones));
    const double turns[2] = {2 * atan2(bones[1].pose.rotation[3], bones[1].pose.rotation[0]),
                             2 * atan2(bones[2].pose.rotation[3], bones[2].pose.rotation[0])};
    ASSERT_NEAR(turns[1] - turns[0], -0.3, 0.02);
    palpa_destroy_world(world);
}
END_TEST

#define ASSERT_INVALID(call, part) ASSERT_REFUSED(call, PALPA_INVALID_ARGUMENT, part)

#define ASSERT_BAD_DEF(change, part)                                                               \
    do {                                                                                           \
        palpa_layered_def def = ball_at(0.3, -0.3, 0.2);                                           \
        palpa_body *body = y.ball;                                                                 \
        change;                                                                                    \
        ASSERT_INVALID(palpa_add_layered_body(y.world, &def, &body), part);                        \
        ck_assert_ptr_null(body);                                                                  \
    } while (0)

START_TEST(bad_calls_are_refused_with_their_cause)
{
    const yard y = open_yard((palpa_progress){0});
    double numbers[10] = {1e5, 1e5};
    ASSERT_INVALID(palpa_add_layered_body(y.world, NULL, NULL), "palpa_default_layered_def");
    ASSERT_BAD_DEF(def.skin = NULL, "skin is NULL");
    ASSERT_BAD_DEF(def.skin = snake_at(0, 0, 0).skin, "bones");
    ASSERT_BAD_DEF(def.young = NAN, "young");
    ASSERT_BAD_DEF(def.poisson = 0.5, "poisson");
    ASSERT_BAD_DEF(def.friction = -1, "friction");
    ASSERT_BAD_DEF(def.q = numbers, "no skeleton");
    ASSERT_BAD_DEF(def.youngs = palpa_doubles(numbers, 2), "triangles");
    ASSERT_BAD_DEF(def.young_texture = palpa_doubles(numbers, 2), "whole rows");
    ASSERT_BAD_DEF(def.velocity[0] = INFINITY, "velocity");
    ASSERT_BAD_DEF(def.pose.rotation[0] = 0, "rotation");
    ASSERT_INVALID(palpa_pin_vertices(y.ball, palpa_indices((uint32_t[]){0}, 1)), "layered");
    ASSERT_INVALID(palpa_set_positions(y.ball, palpa_doubles(numbers, 1)), "layered");
    ASSERT_INVALID(palpa_read_material(y.ball, &(palpa_material){.size = sizeof(palpa_material)}),
                   "layered");
    ASSERT_INVALID(palpa_move_body(y.ball, palpa_pose_at(0, 0, 1)), "is_driven");
    ASSERT_INVALID(palpa_read_layered_joints(y.ball, numbers, NULL), "skeleton");
    ASSERT_INVALID(palpa_set_layered_motor(y.snake, 9, &(palpa_motor){0}), "9");
    ASSERT_INVALID(palpa_set_layered_joints(y.snake, (double[10]){NAN}, NULL), "body 2");
    ASSERT_INVALID(palpa_read_bone_motion(y.snake, 4, &(palpa_link_motion){0}), "no bone 4");
    ASSERT_INVALID(palpa_read_layered_momentum(y.box, numbers, NULL), "a layered body");
    ASSERT_INVALID(palpa_read_skin_displacements(y.ball, palpa_doubles(numbers, 1)), "body 0");
    ASSERT_INVALID(palpa_read_tets(y.ball, palpa_doubles(numbers, 1)), "palpa_describe_skin");
    ASSERT_INVALID(palpa_settle_world(y.world), "settled");
    ck_assert_ptr_null(palpa_body_skin(y.box));
    play(&y, 0, 0, STEPS);
    ck_assert_uint_eq(world_hash(y.world), hash_alone(0));
    palpa_destroy_world(y.world);
}
END_TEST

START_TEST(a_snapshot_of_another_material_is_refused)
{
    palpa_snapshot snapshot = {0};
    for (int k = 0; k < 2; k++) {
        palpa_world *world = world_under(0, 0, 0);
        palpa_layered_def def = ball_at(0, 0, 0);
        def.young *= 1 + k;
        add_layered(world, def);
        if (k == 0)
            OK(palpa_save_world(world, NULL, &snapshot));
        else
            ASSERT_INVALID(palpa_restore_world(world, snapshot.bytes, snapshot.size, NULL),
                           "material");
        palpa_destroy_world(world);
    }
    palpa_free_snapshot(&snapshot);
}
END_TEST

/* Nothing in its state foretells that a motor will curl the snake into the box. */
START_TEST(a_motor_strikes_a_box_from_afar)
{
    palpa_world *world = world_under(0, 0, 0);
    palpa_body *const bodies[2] = {add_layered(world, snake_at(0, 0, 0)),
                                   add_block(world, PALPA_RIGID, (dvec){-0.1, -0.065, -0.01},
                                             (dvec){-0.02, -0.055, 0.03}, 0, 0)};
    for (uint32_t link = 1; link < 4; link++)
        OK(palpa_set_layered_motor(bodies[0], link,
                                   &(palpa_motor){.mode = PALPA_MOTOR_POSITION, .target = {0.7}}));
    run_uncrossed(world, bodies, 2, 1, 0.1);
    ck_assert_double_gt(state_of(bodies[1]).max_speed, 0);
    palpa_destroy_world(world);
}
END_TEST

/* A force drags a node along the surface, and into the skin, far past its neighbours. */
START_TEST(the_skin_of_a_rigid_core_does_not_cross_itself_while_its_shell_sleeps)
{
    palpa_world *world = world_under(0, 0, 0);
    palpa_layered_def def = ball_at(0, 0, 0);
    def.is_driven = true;
    def.self_contact = _i;
    palpa_body *ball = add_layered(world, def);
    const palpa_mesh *surface = &palpa_describe_skin(def.skin)->surface;
    const dvec from = dvec_at(surface->vertices, surface->triangles[0]),
               way = dvec_sub(dvec_at(surface->vertices, surface->triangles[1]), from);
    size_t crossings = 0;
    for (int step = 1; step <= 40; step++) {
        double force[3];
        dvec_put(force, 0, dvec_scale(way, 400.0 * step));
        OK(palpa_set_forces(ball, palpa_indices(surface->triangles, 1), palpa_doubles(force, 1)));
        OK(palpa_step_world(world, STEP));
        crossings += count_crossings(&ball, 1);
    }
    ck_assert_int_eq(crossings == 0, def.self_contact);
    ck_assert_uint_eq(stats_of(world).searches, 0);
    palpa_destroy_world(world);
}
END_TEST

/* Half way into the floor, into another ball, and on a pin that pierces just one triangle. */
START_TEST(a_deep_start_fails_with_its_cause)
{
    palpa_world *world = world_under(0, 0, 0);
    palpa_body *ball = add_layered(world, ball_at(0, 0, 0.007));
    palpa_body *other = _i == 0   ? add_floor(world, 0)
                        : _i == 1 ? add_layered(world, ball_at(0.03, 0.1, 0))
                                  : add_block(world, PALPA_STATIC, (dvec){0.011, 0.007, -1},
                                              (dvec){0.0111, 0.0071, 0}, 0, 0);
    ck_assert_uint_gt(count_crossings((palpa_body *[]){ball, other}, 2), 0);
    OK(palpa_prepare_world(world));
    const uint64_t before = world_hash(world);
    for (int attempt = 0; attempt < 2; attempt++)
        ASSERT_REFUSED(palpa_step_world(world, STEP), PALPA_STEP_FAILED, "by more than half");
    ck_assert_uint_eq(world_hash(world), before);
    OK(palpa_place_body(ball, palpa_pose_at(0, 0, 0.3), NULL, NULL));
    run_uncrossed(world, (palpa_body *[]){ball, other}, 2, 2, STEP);
    palpa_destroy_world(world);
}
END_TEST

void add_tests(Suite *suite)
{
    add_for_both_integrators(suite, add_cases);
    TCase *group = add_group(suite, "calls");
    tcase_add_test(group, contacts_add_up_to_the_wrench_without_a_search);
    tcase_add_test(group, a_thrown_ball_reports_its_motion);
    tcase_add_loop_test(group, displacements_follow_the_stiffness_and_fill_the_texture, 0, 2);
    tcase_add_test(group, motors_reach_their_targets_and_joints_are_set_at_once);
    tcase_add_test(group, a_motor_strikes_a_box_from_afar);
    tcase_add_loop_test(
        group, the_skin_of_a_rigid_core_does_not_cross_itself_while_its_shell_sleeps, 0, 2);
    tcase_add_loop_test(group, a_deep_start_fails_with_its_cause, 0, 3);
    tcase_add_test(group, bad_calls_are_refused_with_their_cause);
    tcase_add_test(group, a_snapshot_of_another_material_is_refused);
}
