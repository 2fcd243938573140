/* How layered bodies move, on the engine alone. */
#include <stdlib.h>
#include <string.h>

#include "geometry/quaternion.h"
#include "troupe.h"

#define G 9.81

static const dvec none = {0, 0, 0};

static dvec velocity_of(const pal_layer *layer)
{
    return dvec_scale(dvec_at(pal_measure_layer(layer).linear, 0),
                      1 / pal_describe_layer(layer)->mass);
}

static dvec centre_of(const pal_layer *layer)
{
    return dvec_at(pal_measure_layer(layer).centre, 0);
}

static palpa_skin_shape_def snake_shape(size_t node_count, size_t bone_count)
{
    palpa_skin_shape_def shape = shape_of(PALPA_SNAKE_SKIN, node_count, 0);
    shape.bone_count = bone_count;
    return shape;
}

/* Over all layers; the angular one is about the origin. */
static momenta sum_momenta(const troupe *t)
{
    momenta sum = {none, none, 0};
    for (size_t i = 0; i < t->count; i++) {
        const pal_layer_momentum m = pal_measure_layer(t->layers[i]);
        sum.linear = dvec_add(sum.linear, dvec_at(m.linear, 0));
        sum.angular =
            dvec_add(sum.angular, dvec_add(dvec_at(m.angular, 0),
                                           dvec_cross(dvec_at(m.centre, 0), dvec_at(m.linear, 0))));
    }
    return sum;
}

static double largest_displacement(const pal_layer *layer)
{
    const size_t count = pal_describe_layer(layer)->node_count;
    double *displacements = calloc(count, 3 * sizeof *displacements), most = 0;
    ck_assert(displacements);
    pal_read_layer(layer, NULL, NULL, displacements);
    for (size_t i = 0; i < count; i++)
        most = fmax(most, dvec_length(dvec_at(displacements, i)));
    free(displacements);
    return most;
}

static void wave_motors(const troupe *t, double time)
{
    for (uint32_t link = 1; link < palpa_describe_robot(t->skeleton)->def.link_count; link++) {
        const palpa_motor motor = {PALPA_MOTOR_POSITION,
                                   .target = {0.4 * fmin(4 * time, 1) * sin(6 * time - link)}};
        ck_assert(palpa_set_motor(pal_layer_linkage(t->layers[0]), link, &motor, NULL) == PALPA_OK);
    }
}

/* A tyre, a limp snake and a writhing one tumble, with soft skins that have just been struck. */
START_TEST(free_flight_keeps_both_momenta)
{
    troupe t = cast_troupe(_i ? snake_shape(300, 5) : shape_of(PALPA_TYRE_SKIN, 400, 0));
    t.def.young = 300;
    t.advance.gravity[2] = 0;
    t.advance.dt = 0.004;
    pal_layer *layer = add_player(&t, (dvec){0.2, 0, 0.1}, (dvec){1, -0.5, 0.3}, (dvec){2, 1, -3});
    open_stage(&t, 0);
    uint64_t seed = 3;
    pal_node_force blows[40];
    for (uint32_t i = 0; i < 40; i++) {
        blows[i].node = 5 * i;
        for (int k = 0; k < 3; k++)
            blows[i].force[k] =
                random_between(&seed, -60, 60) * pal_describe_layer(layer)->masses[5 * i];
    }
    t.inputs[0] = (pal_layer_input){blows, .force_count = 40};
    run_frames(&t, 1);
    t.inputs[0].force_count = 0;
    const momenta before = sum_momenta(&t);
    const pal_layer_momentum own = pal_measure_layer(layer);
    for (int step = 1; step <= 250; step++) {
        if (_i == 2)
            wave_motors(&t, step * t.advance.dt);
        run_frames(&t, 1);
        ck_assert(step != 3 || largest_displacement(layer) > 5e-4);
    }
    const momenta after = sum_momenta(&t);
    ASSERT_CLOSE(after.linear, before.linear, 1e-4 * dvec_length(before.linear));
    ASSERT_CLOSE(after.angular, before.angular, 1e-3 * dvec_length(before.angular));
    ASSERT_CLOSE(dvec_at(pal_measure_layer(layer).angular, 0), dvec_at(own.angular, 0),
                 1e-3 * dvec_length(dvec_at(own.angular, 0)));
    free_troupe(&t);
}
END_TEST

/* With skins that are soft, and so stiff that the cores must be solved together. */
START_TEST(a_glancing_blow_keeps_both_momenta)
{
    troupe t = cast_troupe(shape_of(PALPA_BALL_SKIN, 162, 0));
    t.def.young = _i ? 1e8 : 1e4;
    t.advance.gravity[2] = 0;
    add_player(&t, none, (dvec){1, 0, 0}, (dvec){0, 0, 5});
    t.def.core_density = 5000;
    const pal_layer *struck = add_player(&t, (dvec){0.25, 0.08, 0.02}, none, none);
    open_stage(&t, 0);
    const momenta before = sum_momenta(&t);
    run_frames(&t, 20);
    const momenta after = sum_momenta(&t);
    ck_assert_double_gt(velocity_of(struck).x, 0.15);
    ASSERT_CLOSE(after.linear, before.linear, 1e-4 * dvec_length(before.linear));
    ASSERT_CLOSE(after.angular, before.angular, 2e-3 * dvec_length(before.angular));
    free_troupe(&t);
}
END_TEST

/* The mean speed along the floor of the nodes that it bears, by their loads. */
static double slip_of(const troupe *t)
{
    const pal_stage_report *report = pal_report_stage(t->stage);
    double *velocities = calloc(pal_describe_layer(t->layers[0])->node_count, 3 * sizeof(double));
    ck_assert(velocities);
    pal_read_layer(t->layers[0], NULL, velocities, NULL);
    double sum = 0, load = 0;
    for (size_t i = 0; i < report->contact_count; i++) {
        const pal_stage_contact *c = report->contacts + i;
        const dvec velocity = dvec_at(velocities, c->touch.vertices[0]);
        ck_assert_uint_eq(c->touch.surfaces[0], 0);
        sum += c->force[2] * hypot(velocity.x, velocity.y);
        load += c->force[2];
    }
    free(velocities);
    return sum / load;
}

/* It is set down without spin. Friction keeps its angular momentum about the floor, which gives
 * the speed at which it rolls. */
START_TEST(a_tyre_slides_and_then_rolls_without_slipping)
{
    troupe t = cast_troupe(shape_of(PALPA_TYRE_SKIN, 3000, 0));
    t.def.young = 3e5;
    pal_layer *tyre = add_player(&t, none, none, (dvec){0, 1, 0});
    const double mass = pal_describe_layer(tyre)->mass;
    const double inertia = pal_measure_layer(tyre).angular[1];
    OK(pal_place_layer(tyre, palpa_pose_at(0, 0, 0.299), NULL, NULL, (const double[]){2, 0, 0},
                       NULL));
    open_stage(&t, 20);
    run_frames(&t, 6);
    ASSERT_NEAR(2 - velocity_of(tyre).x, 0.5 * G * 6 * FRAME, 0.1);
    ck_assert_double_gt(slip_of(&t), 0.5);
    run_frames(&t, 14);
    const palpa_link_motion from = root_of(tyre);
    double turned = 0;
    for (int frame = 0; frame < 30; frame++) {
        run_frames(&t, 1);
        turned += root_of(tyre).spin[1] * FRAME;
        ck_assert_double_lt(slip_of(&t), 0.02 * velocity_of(tyre).x);
    }
    const double way = root_of(tyre).pose.position[0] - from.pose.position[0];
    /* Rubber that is pressed spreads, and so rolls a little further than its radius says. */
    ASSERT_NEAR(way, 0.3 * turned, 0.025);
    ASSERT_NEAR(way / (30 * FRAME), 2 / (1 + inertia / (mass * 0.3 * 0.3)), 0.03);
    free_troupe(&t);
}
END_TEST

/* The head is fixed, and the joints are springs. Each takes the force's moment about it. */
START_TEST(pushing_on_the_skin_bends_the_skeleton)
{
    palpa_skin_shape_def shape = snake_shape(300, 4);
    shape.floats = false;
    troupe t = cast_troupe(shape);
    t.advance.gravity[2] = 0;
    t.def.damping = 10;
    pal_layer *snake = add_player(&t, none, none, none);
    open_stage(&t, 0);
    const palpa_skin_info *skin = palpa_describe_skin(t.skin);
    pal_node_force push = {0, {0, 1, 0}};
    while (skin->bones[4 * push.node] != 3 || skin->weights[4 * push.node] < 1)
        ck_assert_uint_lt(++push.node, skin->node_count);
    t.inputs[0] = (pal_layer_input){&push, .force_count = 1};
    for (uint32_t link = 1; link < 4; link++)
        ck_assert(palpa_set_motor(pal_layer_linkage(snake), link,
                                  &(palpa_motor){PALPA_MOTOR_POSITION, .stiffness = 50},
                                  NULL) == PALPA_OK);
    run_frames(&t, 120);
    double q[3];
    palpa_read_linkage_state(pal_layer_linkage(snake), q, NULL);
    for (int j = 0; j < 3; j++)
        ASSERT_NEAR(
            q[j], (skin->layer.vertices[3 * push.node] - skin->rest_poses[j + 1].position[0]) / 50,
            0.01);
    ck_assert_double_gt(largest_displacement(snake), 1e-5);
    free_troupe(&t);
}
END_TEST

/* An upright plate comes at the side of a limp snake whose head is fixed. */
START_TEST(an_obstacle_bends_the_skeleton_through_the_skin)
{
    palpa_skin_shape_def shape = snake_shape(400, 4);
    shape.floats = false;
    troupe t = cast_troupe(shape);
    t.advance.gravity[2] = 0;
    t.def.friction = 0;
    pal_layer *snake = add_player(&t, none, none, none);
    open_stage(&t, 0.2);
    t.floor.poses[0] = t.floor.poses[1] = (palpa_pose){{-1, -0.06, 0}, {1, 1, 0, 0}};
    for (int frame = 0; frame < 30; frame++) {
        t.floor.poses[1].position[1] += 0.005;
        run_frames(&t, 1);
    }
    palpa_link_motion bones[4];
    pal_read_layer_bones(snake, bones);
    ck_assert_double_eq(bones[0].pose.position[1], 0);
    ck_assert_double_gt(fmax(bones[2].pose.position[1], bones[3].pose.position[1]), 0.09);
    free_troupe(&t);
}
END_TEST

/* A tyre on its side, or a snake. */
static troupe lay_down(bool has_skeleton, double young)
{
    troupe t = cast_troupe(has_skeleton ? snake_shape(400, 5) : shape_of(PALPA_TYRE_SKIN, 400, 0));
    t.def.young = young;
    t.def.viscosity = young < 1e3 ? 0.05 : 0;
    pal_layer *layer = add_player(&t, none, none, none);
    palpa_pose pose = {.rotation = {1, !has_skeleton, 0, 0}};
    OK(pal_place_layer(layer, pose, NULL, NULL, NULL, NULL));
    pose.position[2] = pal_describe_layer(layer)->thickness - lowest_point(layer);
    OK(pal_place_layer(layer, pose, NULL, NULL, NULL, NULL));
    open_stage(&t, 20);
    return t;
}

static const double slope_youngs[] = {1e5, 1e8, 2e2};

START_TEST(it_rests_quietly_on_a_slope_below_the_angle_of_friction)
{
    troupe t = lay_down(_i % 2, slope_youngs[_i / 2]);
    run_frames(&t, 30);
    t.advance.gravity[0] = 0.35 * G;
    run_frames(&t, 120);
    const dvec before = centre_of(t.layers[0]);
    run_frames(&t, 30);
    const double weight = G * pal_describe_layer(t.layers[0])->mass;
    ASSERT_CLOSE(centre_of(t.layers[0]), before, 2e-5);
    ASSERT_CLOSE(first_force(&t), ((dvec){-0.35 * weight, 0, weight}), 2e-3 * weight);
    ASSERT_NEAR(lowest_point(t.layers[0]), pal_describe_layer(t.layers[0])->thickness, 0.05);
    free_troupe(&t);
}
END_TEST

START_TEST(it_slides_by_coulomb_s_law_above_that_angle)
{
    troupe t = lay_down(_i % 2, slope_youngs[_i / 2]);
    run_frames(&t, 30);
    t.advance.gravity[0] = 0.65 * G;
    run_frames(&t, 30);
    const double before = velocity_of(t.layers[0]).x;
    run_frames(&t, 30);
    ASSERT_NEAR(velocity_of(t.layers[0]).x - before, 0.15 * G * 30 * FRAME, 0.1);
    free_troupe(&t);
}
END_TEST

/* Where a thrown ball is after a bounce, in its own sizes. Times stay the same. */
static dvec throw_ball(double scale, dvec from)
{
    troupe t = cast_troupe(shape_of(PALPA_BALL_SKIN, 162, 0.2 * scale));
    t.def.young *= scale * scale;
    t.advance.gravity[2] *= scale;
    const pal_layer *ball = add_player(&t, dvec_add(from, (dvec){0, 0, 0.13 * scale}),
                                       (dvec){scale, 0, 0}, (dvec){3, 0, 0});
    open_stage(&t, 8 * scale);
    t.floor.poses[0] = t.floor.poses[1] = palpa_pose_at(from.x, from.y, from.z);
    run_frames(&t, 15);
    const dvec end = dvec_scale(dvec_sub(centre_of(ball), from), 1 / scale);
    free_troupe(&t);
    return end;
}

START_TEST(it_behaves_alike_in_any_unit_and_far_from_the_origin)
{
    const dvec usual = throw_ball(1, none);
    ck_assert_double_lt(usual.x, 0.24);
    ASSERT_CLOSE(throw_ball(1e-5, none), usual, 1e-4);
    ASSERT_CLOSE(throw_ball(3e4, none), usual, 1e-4);
    ASSERT_CLOSE(throw_ball(1, (dvec){3e6, -1e6, 2e5}), usual, 1e-4);
}
END_TEST

static double lowest_of_core(const troupe *t)
{
    const palpa_skin_info *skin = palpa_describe_skin(t->skin);
    const palpa_pose pose = root_of(t->layers[0]).pose;
    double lowest = INFINITY;
    for (size_t i = skin->node_count; i < 2 * skin->node_count; i++)
        lowest = fmin(lowest, dquat_apply(dquat_of(pose), dvec_at(skin->layer.vertices, i)).z);
    return pose.position[2] + lowest;
}

/* Heavy cores under skins like jelly are thrown down, at up to 20 m/s. None may rise to where its
 * first energy could not take it. */
START_TEST(a_flattened_skin_does_not_let_its_core_through)
{
    uint64_t seed = 11 + (uint64_t)_i;
    troupe t = cast_troupe(shape_of(_i % 2 ? PALPA_HEAD_SKIN : PALPA_BALL_SKIN, 300, 0));
    t.def.young = random_between(&seed, 1e2, 3e3);
    t.def.core_density = 8000;
    const dvec velocity = {random_between(&seed, -1, 1), 0, -random_between(&seed, 1, 20)};
    const pal_layer *layer =
        add_player(&t, (dvec){0, 0, 0.2}, velocity, (dvec){random_between(&seed, -9, 9), 0, 0});
    open_stage(&t, 20);
    double least = INFINITY;
    for (int frame = 0; frame < 40; frame++) {
        run_frames(&t, 1);
        least = fmin(least, lowest_of_core(&t));
        ck_assert_double_gt(lowest_point(layer), 0);
        ck_assert_double_lt(centre_of(layer).z, 0.2 + 0.25 * dvec_dot(velocity, velocity) / G);
    }
    ck_assert_double_gt(least, 0);
    ck_assert_double_lt(least, 0.008);
    free_troupe(&t);
}
END_TEST

static void *save(const pal_layer *layer)
{
    void *bytes = malloc(pal_layer_state_size(layer));
    ck_assert(bytes);
    pal_save_layer(layer, bytes);
    return bytes;
}

static void assert_state(const pal_layer *layer, void *expected)
{
    void *bytes = save(layer);
    ck_assert(memcmp(bytes, expected, pal_layer_state_size(layer)) == 0);
    free(bytes);
}

START_TEST(a_core_that_is_driven_through_its_skin_fails_and_stays)
{
    troupe t = cast_troupe(shape_of(PALPA_BALL_SKIN, 42, 0));
    t.def.is_driven = true;
    pal_layer *ball = add_player(&t, (dvec){0, 0, 0.11}, none, none);
    open_stage(&t, 2);
    OK(pal_drive_layer(ball, palpa_pose_at(0, 0, 0.095)));
    run_frames(&t, 1);
    ck_assert_double_eq_tol(root_of(ball).pose.position[2], 0.095, 1e-12);
    OK(pal_drive_layer(ball, palpa_pose_at(0, 0, 0.06)));
    void *before = save(ball);
    ASSERT_REFUSED(try_frame(&t), PALPA_STEP_FAILED, "pressed flat");
    assert_state(ball, before);
    free(before);
    free_troupe(&t);
}
END_TEST

START_TEST(a_saved_state_goes_on_to_the_same_bits_on_another_stage)
{
    troupe t = cast_troupe(snake_shape(200, 4));
    pal_layer *snake = add_player(&t, none, (dvec){0, 0.3, 0}, none);
    open_stage(&t, 20);
    wave_motors(&t, 0.02);
    run_frames(&t, 4);
    char *middle = save(snake);
    run_frames(&t, 4);
    void *end = save(snake);
    OK(pal_restore_layer(snake, middle));
    open_stage(&t, 20);
    run_frames(&t, 4);
    assert_state(snake, end);
    memset(middle + pal_layer_state_size(snake) - 4, 0xff, 4);
    ASSERT_REFUSED(pal_restore_layer(snake, middle), PALPA_INVALID_ARGUMENT, "damaged");
    assert_state(snake, end);
    free(middle), free(end);
    free_troupe(&t);
}
END_TEST

/* Just touching, a hair within, and within by a quarter of its skin. */
START_TEST(a_skin_that_starts_in_the_floor_is_pressed_clear)
{
    troupe t = cast_troupe(shape_of(PALPA_BALL_SKIN, 162, 0));
    pal_layer *ball = add_player(&t, none, none, none);
    const double height = -lowest_point(ball), depths[] = {0, 1e-6, 0.005};
    OK(pal_place_layer(ball, palpa_pose_at(0, 0, height - depths[_i]), NULL, NULL, NULL, NULL));
    open_stage(&t, 2);
    for (int frame = 0; frame < 10; frame++) {
        run_frames(&t, 1);
        ck_assert_double_gt(lowest_point(ball), 0);
        ck_assert_double_eq_tol(centre_of(ball).z, height, 0.008);
    }
    free_troupe(&t);
}
END_TEST

START_TEST(a_deforming_floor_carries_it_along)
{
    troupe t = lay_down(false, 1e5);
    double corners[2][9] = {{-3, -3, 0, 3, -3, 0, 0, 3, 0}};
    const pal_obstacle floor = {corners[0], (const uint32_t[]){0, 1, 2}, 3, 1, true, 0.5, 1e-5};
    pal_destroy_stage(t.stage);
    OK(pal_create_stage(test_context(), t.layers, 1, &floor, 1, &t.stage));
    t.floor = (pal_obstacle_move){.vertices = {corners[0], corners[1]}};
    const dvec velocity = {0.2, -0.1, 0.05};
    for (int frame = 0; frame < 60; frame++) {
        for (size_t i = 0; i < 3; i++)
            dvec_put(corners[1], i, dvec_add(dvec_at(corners[0], i), dvec_scale(velocity, FRAME)));
        run_frames(&t, 1);
        memcpy(corners[0], corners[1], sizeof corners[0]);
    }
    ASSERT_CLOSE(velocity_of(t.layers[0]), velocity, 1e-3);
    free_troupe(&t);
}
END_TEST

/* A node is dragged along the surface, far past its neighbour. */
START_TEST(a_skin_on_one_bone_meets_itself)
{
    troupe t = cast_troupe(shape_of(PALPA_BALL_SKIN, 162, 0));
    t.def.is_driven = true;
    t.def.self_contact = _i;
    const pal_layer *ball = add_player(&t, none, none, none);
    open_stage(&t, 0);
    const palpa_mesh *surface = &palpa_describe_skin(t.skin)->surface;
    pal_node_tie tie = {surface->triangles[0], .stiffness = 1e6};
    const dvec from = dvec_at(surface->vertices, tie.node);
    const dvec way = dvec_sub(dvec_at(surface->vertices, surface->triangles[1]), from);
    t.inputs[0] = (pal_layer_input){.ties = &tie, .tie_count = 1};
    size_t contact_count = 0;
    for (int frame = 1; frame <= 20; frame++) {
        dvec_put(tie.anchor, 0, dvec_add(from, dvec_scale(way, 0.125 * frame)));
        run_frames(&t, 1);
        contact_count += pal_report_stage(t.stage)->contact_count;
    }
    ck_assert_double_gt(largest_displacement(ball), 2 * dvec_length(way));
    ck_assert_int_eq(contact_count > 0, _i);
    free_troupe(&t);
}
END_TEST

START_TEST(drag_slows_it_as_a_soft_body)
{
    troupe t = cast_troupe(shape_of(PALPA_BALL_SKIN, 42, 0));
    t.def.damping = 20;
    t.advance.gravity[2] = 0;
    const pal_layer *ball = add_player(&t, none, (dvec){1, 0, 0}, none);
    open_stage(&t, 0);
    run_frames(&t, 2);
    ASSERT_NEAR(velocity_of(ball).x, exp(-40 * FRAME), 2e-3);
    free_troupe(&t);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "motion");
    tcase_add_loop_test(group, free_flight_keeps_both_momenta, 0, 3);
    tcase_add_loop_test(group, a_glancing_blow_keeps_both_momenta, 0, 2);
    tcase_add_test(group, a_tyre_slides_and_then_rolls_without_slipping);
    tcase_add_test(group, pushing_on_the_skin_bends_the_skeleton);
    tcase_add_test(group, an_obstacle_bends_the_skeleton_through_the_skin);
    tcase_add_loop_test(group, it_rests_quietly_on_a_slope_below_the_angle_of_friction, 0, 6);
    tcase_add_loop_test(group, it_slides_by_coulomb_s_law_above_that_angle, 0, 6);
    tcase_add_test(group, it_behaves_alike_in_any_unit_and_far_from_the_origin);
    tcase_add_loop_test(group, a_flattened_skin_does_not_let_its_core_through, 0, 8);
    tcase_add_test(group, a_core_that_is_driven_through_its_skin_fails_and_stays);
    tcase_add_test(group, a_saved_state_goes_on_to_the_same_bits_on_another_stage);
    tcase_add_loop_test(group, a_skin_that_starts_in_the_floor_is_pressed_clear, 0, 3);
    tcase_add_loop_test(group, a_skin_on_one_bone_meets_itself, 0, 2);
    tcase_add_test(group, a_deforming_floor_carries_it_along);
    tcase_add_test(add_group(suite, "small"), drag_slows_it_as_a_soft_body);
}
