/* Many scenes in one world, and bodies that come and go. */
#include <stdlib.h>
#include <string.h>

#include "dynamics/chunks.h"
#include "dynamics/parts.h"
#include "palpa/display.h"
#include "support/batches.h"
#include "support/jobs.h"

enum {
    SCENES = 6,
    STEPS = 12
};

static double force_on(palpa_body *body, size_t scene)
{
    return dvec_length(dvec_at(palpa_body_wrench(palpa_batch_body(body, scene)).force, 0));
}

START_TEST(a_scene_has_the_same_bits_alone_and_in_a_batch)
{
    const playground p = make_batch(test_context(), _i, SCENES);
    play(&p, 0, 0, STEPS);
    uint64_t hashes[SCENES];
    OK(palpa_hash_batch(p.world, NULL, hashes, SCENES));
    for (int k = 0; k < SCENES; k++) {
        ck_assert_uint_eq(hashes[k], lone_hash(_i, k, STEPS));
        ck_assert(k == 0 || hashes[k] != hashes[k - 1]);
        ck_assert_double_gt(force_on(p.tool, k) * force_on(p.slab, k), 0);
    }
    palpa_destroy_world(p.world);
}
END_TEST

START_TEST(a_batch_has_the_same_bits_under_other_tunings)
{
    palpa_context *context = tuned_context(_i / INTEGRATORS ? 1 : 2);
    const playground p = make_batch(context, _i % INTEGRATORS, 3);
    play(&p, 0, 0, 6);
    for (int k = 0; k < 3; k++)
        ck_assert_uint_eq(scene_hash(&p, k), lone_hash(_i % INTEGRATORS, k, 6));
    palpa_destroy_world(p.world);
    palpa_destroy_context(context);
}
END_TEST

/* The odd variants' blocks are stiff from the start, and all change over after a step. */
static void play_with_both_integrators(const playground *p, int first_variant)
{
    for (int half = 0; half < 2; half++) {
        for (size_t k = 0; k < palpa_batch_size(p->world); k++) {
            palpa_body *block = palpa_batch_body(p->block, k);
            palpa_material stuff = {.size = sizeof stuff};
            OK(palpa_read_material(block, &stuff));
            stuff.young = (first_variant + k + half) % 2 ? 2e8 : 1e5;
            OK(palpa_set_material(block, &stuff));
        }
        play(p, first_variant, half, half ? 7 : 1);
    }
}

START_TEST(scenes_keep_their_bits_beside_those_of_the_other_integrator)
{
    playground p = make_batch(test_context(), EITHER, 4);
    play_with_both_integrators(&p, 0);
    for (int k = 0; k < 4; k++) {
        ck_assert_int_eq(p.world->scenes[k].is_implicit, k % 2 == 0);
        const playground alone = make_playground(test_context(), EITHER);
        vary_scene(&alone, 0, k);
        play_with_both_integrators(&alone, k);
        ck_assert_uint_eq(scene_hash(&p, k), world_hash(alone.world));
        palpa_destroy_world(alone.world);
    }
    palpa_destroy_world(p.world);
}
END_TEST

START_TEST(a_copy_made_in_contact_goes_on_as_its_original_does)
{
    const playground p = make_playground(test_context(), _i);
    vary_scene(&p, 0, 1);
    play(&p, 1, 0, 7);
    OK(palpa_grow_batch(p.world, 0, 1));
    OK(palpa_grow_batch(p.world, 1, 1));
    for (int step = 7; step < STEPS; step++) {
        for (size_t k = 0; k < 3; k++)
            drive_scene(&p, k, 1, step);
        OK(palpa_step_world(p.world, PLAY_STEP));
    }
    const uint64_t expected = lone_hash(_i, 1, STEPS);
    for (size_t k = 0; k < 3; k++)
        ck_assert_uint_eq(scene_hash(&p, k), expected);
    palpa_destroy_world(p.world);
}
END_TEST

/* Scene 1 starts with pins in its floor, and from step 4 scene 3's tool goes through the
 * floor with the block beneath it. */
START_TEST(scenes_that_fail_stay_as_they_were_and_leave_the_others_alone)
{
    const playground p = make_batch(test_context(), _i, 5);
    pin_between(palpa_batch_body(p.block, 1), (dvec){-1, -1, -1}, (dvec){1, 1, 0.01});
    OK(palpa_place_body(palpa_batch_body(p.floor, 1), palpa_pose_at(0, 0, -0.035), NULL, NULL));
    const uint64_t stuck = scene_hash(&p, 1);
    uint64_t crushed = 0;
    for (int step = 0; step < 6; step++) {
        for (int k = 0; k < 5; k++)
            drive_scene(&p, k, k, step);
        if (step == 4) {
            OK(palpa_place_body(palpa_batch_body(p.tool, 3), palpa_pose_at(0.05, 0.3, 0.02), NULL,
                                NULL));
            crushed = scene_hash(&p, 3);
        }
        if (step >= 4)
            OK(palpa_move_body(palpa_batch_body(p.tool, 3), palpa_pose_at(0.05, 0.3, -0.02)));
        ASSERT_REFUSED(palpa_step_world(p.world, PLAY_STEP), PALPA_INVALID_ARGUMENT,
                       step < 4 ? "1 of 5 scenes failed; in scene 1" : "2 of 5");
    }
    int32_t statuses[5] = {0};
    double times[5] = {0};
    OK(palpa_read_batch_statuses(p.world, NULL, palpa_host_array(statuses, PALPA_INT32, 5, 0)));
    OK(palpa_read_batch_times(p.world, NULL, palpa_doubles(times, 5)));
    for (int k = 0; k < 5; k += 2) {
        ck_assert_int_eq(statuses[k], PALPA_OK);
        ck_assert_str_eq(palpa_batch_message(p.world, k), "");
        ck_assert_uint_eq(scene_hash(&p, k), lone_hash(_i, k, 6));
        ASSERT_NEAR(times[k], 6 * PLAY_STEP, 1e-12);
    }
    ck_assert_int_eq(statuses[1], PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_batch_message(p.world, 1), "overlap");
    ck_assert_uint_eq(scene_hash(&p, 1), stuck);
    ck_assert_int_eq(statuses[3], PALPA_STEP_FAILED);
    ASSERT_CONTAINS(palpa_batch_message(p.world, 3), "\"cloth\"");
    ck_assert_uint_eq(scene_hash(&p, 3), crushed);
    ASSERT_NEAR(times[3], 4 * PLAY_STEP, 1e-12);
    palpa_destroy_world(p.world);
}
END_TEST

/* After 2 steps the box is put down: for variant 1, sunk in the floor, from which it gets free. */
static void play_with_an_overlap(const playground *p, int first_variant)
{
    play(p, first_variant, 0, 2);
    for (size_t k = 0; k < palpa_batch_size(p->world); k++)
        OK(palpa_place_body(palpa_batch_body(p->box, k),
                            first_variant + k == 1 ? palpa_pose_at(-0.2, 0, 0.009)
                                                   : palpa_pose_at(-0.2, 0, 0.012),
                            NULL, NULL));
    play(p, first_variant, 2, 4);
    for (int step = 0; step < 20; step++)
        OK(palpa_step_world(p->world, 0.02));
}

START_TEST(an_overlap_runs_its_course_as_it_does_alone_and_disturbs_no_other_scene)
{
    const playground p = make_batch(test_context(), _i, 3);
    play_with_an_overlap(&p, 0);
    ck_assert_uint_eq(p.world->scenes[1].bonds.overlaps.count, 0);
    for (int k = 0; k < 2; k++) {
        const playground alone = make_playground(test_context(), _i);
        vary_scene(&alone, 0, k);
        play_with_an_overlap(&alone, k);
        ck_assert_msg(scene_hash(&p, k) == world_hash(alone.world), "scene %d differs", k);
        palpa_destroy_world(alone.world);
    }
    palpa_destroy_world(p.world);
}
END_TEST

static void check_vertex_arrays(palpa_body *body, const palpa_array *scenes)
{
    const size_t count = state_of(body).vertex_count, size = 3 * count * sizeof(double);
    double *positions = calloc(scenes->count, size), *velocities = calloc(scenes->count, size);
    OK(palpa_read_batch_positions(body, scenes, palpa_doubles(positions, scenes->count * count)));
    OK(palpa_read_batch_velocities(body, scenes, palpa_doubles(velocities, scenes->count * count)));
    for (size_t i = 0; i < scenes->count; i++) {
        palpa_body *own = palpa_batch_body(body, ((const uint32_t *)scenes->data)[i]);
        double *expected[2] = {positions_of(own), velocities_of(own)};
        ck_assert_mem_eq(positions + 3 * i * count, expected[0], size);
        ck_assert_mem_eq(velocities + 3 * i * count, expected[1], size);
        free(expected[0]);
        free(expected[1]);
    }
    free(positions);
    free(velocities);
}

START_TEST(arrays_hold_what_each_scene_gives_singly)
{
    const playground p = make_batch(test_context(), EXPLICIT, SCENES);
    play(&p, 0, 0, 8);
    const uint32_t numbers[4] = {4, 1, 5, 1};
    const palpa_array scenes = palpa_indices(numbers, 4);
    check_vertex_arrays(p.block, &scenes);
    check_vertex_arrays(p.cloth, &scenes);
    check_vertex_arrays(p.box, &scenes);
    check_vertex_arrays(p.tool, &scenes);
    double poses[4][7] = {{0}}, motions[4][6] = {{0}}, wrenches[4][6] = {{0}};
    OK(palpa_read_batch_poses(p.box, &scenes, palpa_doubles(*poses, 4)));
    OK(palpa_read_batch_motions(p.box, &scenes, palpa_doubles(*motions, 4)));
    OK(palpa_read_batch_wrenches(p.tool, &scenes, palpa_doubles(*wrenches, 4)));
    for (size_t i = 0; i < 4; i++) {
        const palpa_body_state state = state_of(palpa_batch_body(p.box, numbers[i]));
        const palpa_wrench wrench = palpa_body_wrench(palpa_batch_body(p.tool, numbers[i]));
        ck_assert_mem_eq(poses[i], &state.pose, sizeof poses[i]);
        ck_assert_mem_eq(motions[i], state.velocity, sizeof state.velocity);
        ck_assert_mem_eq(motions[i] + 3, state.spin, sizeof state.spin);
        ck_assert_mem_eq(wrenches[i], &wrench, sizeof wrench);
    }
    /* Reading has left no trace. */
    play(&p, 0, 8, STEPS);
    ck_assert_uint_eq(scene_hash(&p, 4), lone_hash(EXPLICIT, 4, STEPS));
    palpa_destroy_world(p.world);
}
END_TEST

/* Lifts the block, throws the box and aims the tool in scenes 5, 0 and 2: at once, or singly. */
static void edit(const playground *p, bool at_once)
{
    const uint32_t numbers[3] = {5, 0, 2};
    const palpa_array scenes = palpa_indices(numbers, 3);
    const size_t count = state_of(p->block).vertex_count;
    double *x = calloc(3 * count, sizeof(double[3])), *v = calloc(3 * count, sizeof(double[3]));
    OK(palpa_read_batch_positions(p->block, &scenes, palpa_doubles(x, 3 * count)));
    for (size_t i = 0; i < 3 * count; i++) {
        x[3 * i + 1] -= 0.2;
        x[3 * i + 2] += 0.001;
        v[3 * i + 2] = -1e-3 * (double)i;
    }
    palpa_pose poses[3], targets[3];
    double motions[3][6];
    for (size_t i = 0; i < 3; i++) {
        poses[i] = palpa_pose_at(-0.2, 0.01 * (double)i, 0.012);
        targets[i] = palpa_pose_at(-0.011, 0.04, 0.061 + 0.001 * (double)i);
        memcpy(motions[i], (double[6]){0.1, 0, -1, 0, 0, (double)i}, sizeof motions[i]);
    }
    if (at_once) {
        OK(palpa_set_batch_positions(p->block, &scenes, palpa_doubles(x, 3 * count)));
        OK(palpa_set_batch_velocities(p->block, &scenes, palpa_doubles(v, 3 * count)));
        OK(palpa_place_batch(p->box, &scenes, palpa_doubles(poses->position, 3),
                             palpa_doubles(*motions, 3)));
        OK(palpa_move_batch(p->tool, &scenes, palpa_doubles(targets->position, 3)));
    }
    for (size_t i = 0; i < 3 && !at_once; i++) {
        palpa_body *block = palpa_batch_body(p->block, numbers[i]);
        OK(palpa_set_positions(block, palpa_doubles(x + 3 * i * count, count)));
        OK(palpa_set_velocities(block, palpa_doubles(v + 3 * i * count, count)));
        OK(palpa_place_body(palpa_batch_body(p->box, numbers[i]), poses[i], motions[i],
                            motions[i] + 3));
        OK(palpa_move_body(palpa_batch_body(p->tool, numbers[i]), targets[i]));
    }
    free(x);
    free(v);
}

START_TEST(edits_by_array_are_those_of_each_scene_and_touch_no_other)
{
    uint64_t hashes[2][SCENES];
    for (int at_once = 0; at_once < 2; at_once++) {
        const playground p = make_batch(test_context(), EXPLICIT, SCENES);
        play(&p, 0, 0, 6);
        for (int k = 0; k < SCENES; k++)
            drive_scene(&p, k, k, 6);
        edit(&p, at_once);
        OK(palpa_step_world(p.world, PLAY_STEP));
        OK(palpa_hash_batch(p.world, NULL, hashes[at_once], SCENES));
        palpa_destroy_world(p.world);
    }
    ck_assert_mem_eq(hashes[0], hashes[1], sizeof hashes[0]);
    for (int k = 0; k < SCENES; k++)
        ck_assert_int_eq(hashes[1][k] == lone_hash(EXPLICIT, k, 7), k == 1 || k == 3 || k == 4);
}
END_TEST

START_TEST(a_refused_call_names_its_scene_and_changes_none)
{
    const playground p = make_batch(test_context(), EXPLICIT, 3);
    const uint64_t before = world_hash(p.world);
    const size_t count = state_of(p.block).vertex_count;
    double *x = calloc(3 * count, sizeof(double[3]));
    OK(palpa_read_batch_positions(p.block, NULL, palpa_doubles(x, 3 * count)));
    x[0] += 0.01;
    x[6 * count] = 1000;
    const palpa_status bad = PALPA_INVALID_ARGUMENT;
    ASSERT_REFUSED(palpa_set_batch_positions(p.block, NULL, palpa_doubles(x, 3 * count)), bad,
                   "in scene 2, body \"block\": vertex 0");
    ASSERT_REFUSED(palpa_set_batch_positions(p.block, NULL, palpa_doubles(x, count)), bad, "items");
    const palpa_pose poses[3] = {palpa_pose_at(1, 0, 1), {{0}, {0}}, palpa_pose_at(1, 0, 1)};
    const palpa_array all = palpa_doubles(poses->position, 3), none = {0};
    ASSERT_REFUSED(palpa_place_batch(p.box, NULL, all, none), bad, "in scene 1");
    ASSERT_REFUSED(palpa_move_batch(p.tool, NULL, all), bad, "in scene 1");
    ASSERT_REFUSED(palpa_move_batch(p.box, NULL, all), bad, "kinematic");
    ASSERT_REFUSED(palpa_read_batch_poses(p.block, NULL, all), bad, "rigid");
    const uint32_t numbers[3] = {2, 2, 3};
    const palpa_array twice = palpa_indices(numbers, 2), beyond = palpa_indices(numbers + 1, 2);
    ASSERT_REFUSED(palpa_place_batch(p.box, &twice, all, none), bad, "scene 2 is listed twice");
    ASSERT_REFUSED(palpa_place_batch(p.box, &beyond, all, none), bad, "3 scenes");
    ASSERT_REFUSED(palpa_grow_batch(p.world, 3, 1), bad, "no scene 3");
    ASSERT_REFUSED(palpa_grow_batch(p.world, 0, SIZE_MAX), bad, "limit");
    ck_assert_ptr_null(palpa_batch_body(p.box, 3));

    /* An empty list is no scenes, and not all. */
    OK(palpa_place_batch(p.box, &none, none, none));
    OK(palpa_set_batch_positions(p.block, &none, none));
    OK(palpa_read_batch_velocities(p.block, &none, none));
    ck_assert_uint_eq(world_hash(p.world), before);
    play(&p, 0, 0, 2);
    ck_assert_uint_eq(scene_hash(&p, 0), lone_hash(EXPLICIT, 0, 2));
    free(x);
    palpa_destroy_world(p.world);
}
END_TEST

static palpa_body *add_far_block(palpa_world *world, double height)
{
    palpa_soft_body_def def = material(1e4, 0.3, 0);
    def.pose = palpa_pose_at(-0.3, -0.3, height);
    return add_soft(world, box_mesh((dvec){0}, (dvec){0.1, 0.1, 0.1}, 0.05), def);
}

START_TEST(a_body_can_join_one_scene_and_be_copied_to_others)
{
    const playground p = make_batch(test_context(), EXPLICIT, 3);
    OK(palpa_batch_add_to(p.world, 2));
    palpa_body *late = add_far_block(p.world, 0.001);
    ck_assert_uint_eq(palpa_batch_index(late), 2);
    double wrenches[3][6] = {{0}};
    ASSERT_REFUSED(palpa_read_batch_wrenches(late, NULL, palpa_doubles(*wrenches, 3)),
                   PALPA_INVALID_ARGUMENT, "no counterpart in scene 0");
    OK(palpa_copy_to_batch(late, NULL));
    play(&p, 0, 0, 6);

    const playground alone = make_playground(test_context(), EXPLICIT);
    vary_scene(&alone, 0, 1);
    add_far_block(alone.world, 0.001);
    play(&alone, 1, 0, 6);
    ck_assert_uint_eq(scene_hash(&p, 1), world_hash(alone.world));
    OK(palpa_read_batch_wrenches(late, NULL, palpa_doubles(*wrenches, 3)));
    ck_assert_double_gt(wrenches[0][2], 0);
    palpa_destroy_world(alone.world);
    palpa_destroy_world(p.world);
}
END_TEST

static bool is_any(const pal_scene *scene)
{
    (void)scene;
    return true;
}

/* Of one scene each, and of a few. In the third case a body joins scene 0 late, which forbids cuts.
 */
START_TEST(a_batch_has_the_same_bits_in_chunks)
{
    uint64_t hashes[2][SCENES];
    for (int cut = 0; cut < 2; cut++) {
        const playground p = make_batch(test_context(), EXPLICIT, SCENES);
        if (_i == 2)
            add_far_block(p.world, 0.001);
        p.world->chunk_size = !cut ? SIZE_MAX : _i == 1 ? pal_size_of_parts(p.world, NULL) / 2 : 1;
        play(&p, 0, 0, STEPS);
        OK(palpa_hash_batch(p.world, NULL, hashes[cut], SCENES));
        const pal_chunk first = pal_next_chunk(p.world, (pal_chunk){0}, is_any);
        ck_assert_int_eq(first.scenes.count < SCENES, cut && _i != 2);
        palpa_destroy_world(p.world);
    }
    ck_assert_mem_eq(hashes[0], hashes[1], sizeof hashes[0]);
}
END_TEST

/* Their bodies move down in every array, and their contacts go along. */
START_TEST(removing_bodies_from_one_scene_changes_no_bit_of_the_others)
{
    const playground p = make_batch(test_context(), _i, 4);
    play(&p, 0, 0, 7);
    palpa_body *gone[] = {p.springs, p.slab, p.box};
    for (size_t i = 0; i < PAL_LENGTH(gone); i++)
        OK(palpa_remove_body(palpa_batch_body(gone[i], 1)));
    ck_assert_ptr_null(palpa_batch_body(p.box, 1));
    play(&p, 0, 7, 9);
    OK(palpa_remove_body(palpa_batch_body(p.cloth, 1)));
    play(&p, 0, 9, STEPS);
    for (int k = 0; k < 4; k++)
        ck_assert_int_eq(scene_hash(&p, k) == lone_hash(_i, k, STEPS), k != 1);
    palpa_destroy_world(p.world);
}
END_TEST

/* The body that goes is the twin of one that stays, so it has no say in the substep. */
START_TEST(a_scene_goes_on_as_if_a_removed_body_had_never_been_there)
{
    uint64_t hashes[2];
    for (int with = 0; with < 2; with++) {
        palpa_world *world = world_with_gravity(1, 0, -9.81);
        palpa_soft_body_def def = material(100, 0.3, 0);
        def.pose = palpa_pose_at(0, 0, 3);
        palpa_body *twin =
            with ? add_soft(world, box_mesh((dvec){0}, (dvec){0.1, 0.1, 0.1}, 0.05), def) : NULL;
        add_floor(world, 0.5);
        palpa_body *block = add_far_block(world, 0);
        run_for(world, 0.02, 0.002);
        if (twin)
            OK(palpa_remove_body(twin));
        run_for(world, 0.02, 0.002);
        ck_assert_double_gt(palpa_body_wrench(block).force[2], 0);
        hashes[with] = world_hash(world);
        palpa_destroy_world(world);
    }
    ck_assert_uint_eq(hashes[0], hashes[1]);
}
END_TEST

START_TEST(a_body_falls_freely_once_its_floor_is_removed)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_body *floor = add_floor(world, 0.5), *block = add_far_block(world, 0);
    run_for(world, 0.05, 0.01);
    OK(palpa_remove_body(floor));
    double heights[3];
    for (int i = 0; i < 3; i++) {
        run_for(world, 0.05, 0.01);
        heights[i] = state_of(block).center[2];
    }
    ASSERT_NEAR(heights[0] - 2 * heights[1] + heights[2], -9.81 * 0.05 * 0.05, 1e-3);
    OK(palpa_remove_body(block));
    OK(palpa_step_world(world, 0.01));
    block = add_far_block(world, 1);
    run_for(world, 0.1, 0.01);
    ASSERT_NEAR(1.05 - state_of(block).center[2], 9.81 * 0.1 * 0.1 / 2, 1e-3);
    palpa_destroy_world(world);
}
END_TEST

/* With a step in each round, or with none. The oldest goes, so the others must move. */
START_TEST(nothing_grows_when_bodies_come_and_go_a_thousand_times)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    add_floor(world, 0.5);
    palpa_body *older = add_far_block(world, 0.2);
    size_t memory[2] = {0}, bodies = 0;
    for (int round = 0; round < 1000; round++) {
        palpa_body *newer = add_far_block(world, round % 2 ? 0.2 : 1e-4);
        OK(palpa_remove_body(older));
        older = newer;
        if (_i)
            OK(palpa_step_world(world, 2e-4));
        size_t *most = memory + (round >= 50);
        *most = test_context()->memory > *most ? test_context()->memory : *most;
        bodies = world->body_count > bodies ? world->body_count : bodies;
    }
    ck_assert_uint_le(memory[1], memory[0]);
    ck_assert_uint_le(bodies, 6);
    palpa_destroy_world(world);
}
END_TEST

START_TEST(copies_keep_their_preload_and_their_display_mesh)
{
    palpa_world *world = world_with_gravity(0, 0, -9.81);
    palpa_soft_body_def def = material(5e3, 0.4, 0);
    def.model = PALPA_COROTATED;
    def.preloaded = true;
    palpa_body *body = add_soft(world, box_mesh((dvec){0}, (dvec){0.1, 0.1, 0.1}, 0.05), def);
    pin_between(body, (dvec){0}, (dvec){0.1, 0.1, 0});
    palpa_mesh skin = box_mesh((dvec){0.01, 0.01, 0.01}, (dvec){0.09, 0.09, 0.09}, 0);
    palpa_display_def display = palpa_default_display_def();
    display.vertices = palpa_doubles(skin.vertices, skin.vertex_count);
    display.triangles = palpa_indices(skin.triangles, skin.triangle_count);
    OK(palpa_attach_display(body, &display));
    double *rest = positions_of(body), shown[8][3] = {{0}};
    OK(palpa_grow_batch(world, 0, 1));
    OK(palpa_prepare_world(world));
    OK(palpa_grow_batch(world, 1, 1));
    palpa_body *copies[2] = {palpa_batch_body(body, 1), palpa_batch_body(body, 2)};
    OK(palpa_remove_body(body));
    run_for(world, 0.05, 0.01);
    for (size_t i = 0; i < 2; i++) {
        /* Without its preload it would sag by millimetres. */
        ck_assert_double_lt(distance_from(copies[i], rest), 1e-5);
        OK(palpa_read_display(copies[i], palpa_doubles(*shown, 8), (palpa_array){0}));
        for (size_t v = 0; v < 8; v++)
            ck_assert_double_lt(
                dvec_length(dvec_sub(dvec_at(*shown, v), dvec_at(skin.vertices, v))), 1e-5);
    }
    free(rest);
    palpa_free_mesh(&skin);
    palpa_destroy_world(world);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "batch");
    tcase_add_loop_test(group, a_scene_has_the_same_bits_alone_and_in_a_batch, 0, INTEGRATORS);
    tcase_add_loop_test(group, a_copy_made_in_contact_goes_on_as_its_original_does, 0, INTEGRATORS);
    tcase_add_loop_test(group, scenes_that_fail_stay_as_they_were_and_leave_the_others_alone, 0,
                        INTEGRATORS);
    tcase_add_loop_test(group, a_batch_has_the_same_bits_in_chunks, 0, 3);
    tcase_add_test(group, scenes_keep_their_bits_beside_those_of_the_other_integrator);
    tcase_add_loop_test(group,
                        an_overlap_runs_its_course_as_it_does_alone_and_disturbs_no_other_scene, 0,
                        INTEGRATORS);
    tcase_add_test(group, arrays_hold_what_each_scene_gives_singly);
    tcase_add_test(group, edits_by_array_are_those_of_each_scene_and_touch_no_other);
    tcase_add_test(group, a_refused_call_names_its_scene_and_changes_none);
    tcase_add_test(group, a_body_can_join_one_scene_and_be_copied_to_others);
    tcase_add_test(group, copies_keep_their_preload_and_their_display_mesh);

    group = add_group(suite, "removal");
    tcase_add_loop_test(group, removing_bodies_from_one_scene_changes_no_bit_of_the_others, 0,
                        INTEGRATORS);
    tcase_add_test(group, a_scene_goes_on_as_if_a_removed_body_had_never_been_there);
    tcase_add_test(group, a_body_falls_freely_once_its_floor_is_removed);
    tcase_add_loop_test(group, nothing_grows_when_bodies_come_and_go_a_thousand_times, 0, 2);

    group = add_group(suite, "tunings");
    tcase_add_loop_test(group, a_batch_has_the_same_bits_under_other_tunings, 0, 2 * INTEGRATORS);
}
