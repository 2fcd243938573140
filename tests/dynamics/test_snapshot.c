/* Saving and restoring. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <xxhash.h>

#include "dynamics/world.h"
#include "support/batches.h"
#include "support/jobs.h"

extern char **environ;

enum {
    SCENES = 3,
    SAVED_AT = 7, /* in contact, and with a pin that has yet to stop */
    STEPS = 12
};

static palpa_snapshot save(const playground *p, const palpa_array *scenes)
{
    palpa_snapshot snapshot = {0};
    ASSERT_OK(p->context, palpa_save_world(p->world, scenes, &snapshot));
    return snapshot;
}

static palpa_status restore(const playground *p, palpa_snapshot snapshot, const palpa_array *scenes)
{
    palpa_restore_def def = palpa_default_restore_def();
    def.scenes = scenes;
    return palpa_restore_world(p->world, snapshot.bytes, snapshot.size, &def);
}

static void assert_saves_as(const playground *p, palpa_snapshot expected)
{
    palpa_snapshot again = save(p, NULL);
    ck_assert_uint_eq(again.size, expected.size);
    ck_assert(memcmp(again.bytes, expected.bytes, again.size) == 0);
    palpa_free_snapshot(&again);
}

static void meddle(const playground *p)
{
    const uint32_t vertices[2] = {0, 5};
    const double forces[2][3] = {{0.1, 0, 0}, {0, 0, 0.1}};
    vary_scene(p, 0, 13);
    OK(palpa_pin_vertices(p->block, palpa_indices(vertices, 2)));
    OK(palpa_unpin_vertices(p->cloth, palpa_indices(vertices, 1)));
    OK(palpa_set_forces(p->block, palpa_indices(vertices, 2), palpa_doubles(*forces, 2)));
    OK(palpa_place_body(p->floor, palpa_pose_at(3, 0, -0.3), NULL, NULL));
    OK(palpa_place_body(p->box, palpa_pose_at(3, 0, -0.24), NULL, NULL));
    OK(palpa_move_body(p->tool, palpa_pose_at(-0.03, 0.04, 0.06)));
    OK(palpa_step_world(p->world, PLAY_STEP));
}

/* Saved before the first step, before contact, and in it; with targets that are yet to be met. */
START_TEST(a_restored_world_goes_on_to_the_same_bits)
{
    const int integrator = _i % INTEGRATORS;
    const int at = (int[]){0, 2, SAVED_AT + 1}[_i / INTEGRATORS];
    const playground p = make_batch(test_context(), integrator, 1);
    play(&p, 0, 0, at);
    drive_scene(&p, 0, 0, at);
    palpa_snapshot snapshot = save(&p, NULL);
    const uint64_t saved = world_hash(p.world);
    const palpa_wrench wrench = palpa_body_wrench(p.tool);
    meddle(&p);
    OK(palpa_restore_world(p.world, snapshot.bytes, snapshot.size, NULL));
    ck_assert_uint_eq(world_hash(p.world), saved);
    ck_assert_double_eq(palpa_body_wrench(p.tool).force[0], wrench.force[0]);
    ck_assert_uint_eq(stats_of(p.world).steps, at);
    assert_saves_as(&p, snapshot);
    OK(palpa_step_world(p.world, PLAY_STEP));
    play(&p, 0, at + 1, STEPS);
    ck_assert_uint_eq(world_hash(p.world), lone_hash(integrator, 0, STEPS));
    palpa_free_snapshot(&snapshot);
    palpa_destroy_world(p.world);
}
END_TEST

/* The other half of the next test. Its scenes get their materials from the snapshot alone. */
START_TEST(the_child_goes_on_from_its_file)
{
    FILE *file = fopen(getenv("PALPA_TEST_SNAPSHOT"), "r+b");
    ck_assert_ptr_nonnull(file);
    const int integrator = fgetc(file);
    palpa_snapshot snapshot = {malloc(1 << 20), 0};
    snapshot.size = fread(snapshot.bytes, 1, 1 << 20, file);
    const playground p = make_playground(test_context(), integrator);
    OK(palpa_grow_batch(p.world, 0, SCENES - 1));
    OK(restore(&p, snapshot, NULL));
    play(&p, 0, SAVED_AT, STEPS);
    const uint64_t hash = world_hash(p.world);
    ck_assert(fseek(file, 0, SEEK_SET) == 0 && fwrite(&hash, sizeof hash, 1, file) == 1);
    fclose(file);
    free(snapshot.bytes);
    palpa_destroy_world(p.world);
}
END_TEST

static void run_child(const char *path)
{
    ck_assert_int_eq(setenv("PALPA_TEST_SNAPSHOT", path, 1), 0);
    char *arguments[] = {"dynamics_snapshot", NULL};
    pid_t child = 0;
    int outcome = -1;
    ck_assert_int_eq(posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ), 0);
    ck_assert_int_eq(waitpid(child, &outcome, 0), child);
    ck_assert_int_eq(outcome, 0);
}

START_TEST(a_new_process_goes_on_to_the_same_bits)
{
    const playground p = make_batch(test_context(), _i, SCENES);
    play(&p, 0, 0, SAVED_AT);
    palpa_snapshot snapshot = save(&p, NULL);
    play(&p, 0, SAVED_AT, STEPS);
    const char *path = scratch_path("state.palpa");
    FILE *file = fopen(path, "wb");
    ck_assert(file && fputc(_i, file) == _i && fwrite(snapshot.bytes, snapshot.size, 1, file) == 1);
    fclose(file);
    run_child(path);
    uint64_t hash = 0;
    file = fopen(path, "rb");
    ck_assert(file && fread(&hash, sizeof hash, 1, file) == 1);
    fclose(file);
    ck_assert_uint_eq(hash, world_hash(p.world));
    palpa_free_snapshot(&snapshot);
    palpa_destroy_world(p.world);
}
END_TEST

START_TEST(a_snapshot_and_its_sequel_are_the_same_under_another_tuning)
{
    const playground p = make_batch(test_context(), _i, SCENES);
    play(&p, 0, 0, SAVED_AT);
    palpa_snapshot snapshot = save(&p, NULL);
    palpa_context *context = tuned_context(1);
    const playground q = make_batch(context, _i, SCENES);
    play(&q, 0, 0, SAVED_AT);
    assert_saves_as(&q, snapshot);
    play(&q, 0, SAVED_AT, SAVED_AT + 2);
    ASSERT_OK(context, restore(&q, snapshot, NULL));
    play(&p, 0, SAVED_AT, STEPS);
    play(&q, 0, SAVED_AT, STEPS);
    for (size_t k = 0; k < SCENES; k++)
        ck_assert_uint_eq(scene_hash(&q, k), scene_hash(&p, k));
    palpa_free_snapshot(&snapshot);
    palpa_destroy_world(p.world);
    palpa_destroy_world(q.world);
    palpa_destroy_context(context);
}
END_TEST

/* Scene 1 goes back to its own start, 3 to that of scene 2, and 4 to that with its own material. */
START_TEST(some_scenes_are_reset_while_the_others_go_on)
{
    const playground p = make_batch(test_context(), _i, 5);
    const uint32_t numbers[5] = {0, 1, 2, 3, 4};
    const palpa_array one = palpa_indices(numbers + 1, 1), two = palpa_indices(numbers + 2, 1),
                      three = palpa_indices(numbers + 3, 1), four = palpa_indices(numbers + 4, 1);
    palpa_snapshot all = save(&p, NULL), single = save(&p, &two);
    play(&p, 0, 0, SAVED_AT);
    OK(restore(&p, all, &one));
    OK(restore(&p, single, &three));
    palpa_restore_def def = palpa_default_restore_def();
    def.scenes = &four;
    def.keep_materials = true;
    OK(palpa_restore_world(p.world, single.bytes, single.size, &def));
    const int variants[5] = {0, 1, 2, 2, 2}, lags[5] = {0, SAVED_AT, 0, SAVED_AT, SAVED_AT};
    for (int step = SAVED_AT; step < STEPS; step++) {
        for (size_t k = 0; k < 5; k++)
            drive_scene(&p, k, variants[k], step - lags[k]);
        OK(palpa_step_world(p.world, PLAY_STEP));
    }
    for (size_t k = 0; k < 4; k++)
        ck_assert_uint_eq(scene_hash(&p, k), lone_hash(_i, variants[k], STEPS - lags[k]));

    const playground alone = make_playground(test_context(), _i);
    palpa_material kept = {.size = sizeof kept};
    OK(palpa_read_material(palpa_batch_body(p.block, 4), &kept));
    ck_assert_double_eq(kept.young, 5e4);
    vary_scene(&alone, 0, 2);
    OK(palpa_set_material(alone.block, &kept));
    play(&alone, 2, 0, STEPS - SAVED_AT);
    ck_assert_uint_eq(scene_hash(&p, 4), world_hash(alone.world));
    palpa_free_snapshot(&all);
    palpa_free_snapshot(&single);
    palpa_destroy_world(alone.world);
    palpa_destroy_world(p.world);
}
END_TEST

/* The box starts sunk in the slab. Scene 1 is saved and copied while it is on its way out. */
START_TEST(an_overlap_is_eased_alike_alone_in_a_copy_and_after_a_restore)
{
    const palpa_pose sunk = palpa_pose_at(0.3, 0.055, 0.066);
    const playground p = make_batch(test_context(), _i, 2),
                     alone = make_playground(test_context(), _i);
    vary_scene(&alone, 0, 1);
    OK(palpa_place_body(alone.box, sunk, NULL, NULL));
    play(&alone, 1, 0, 6);
    OK(palpa_place_body(palpa_batch_body(p.box, 1), sunk, NULL, NULL));
    play(&p, 0, 0, 3);
    ck_assert_uint_gt(p.world->scenes[1].bonds.overlaps.count, 0);
    const uint32_t numbers[2] = {0, 1};
    const palpa_array first = palpa_indices(numbers, 1), second = palpa_indices(numbers + 1, 1);
    palpa_snapshot snapshot = save(&p, &second);
    OK(restore(&p, snapshot, &first));
    OK(palpa_grow_batch(p.world, 1, 1));
    for (int step = 3; step < 6; step++) {
        for (size_t k = 0; k < 3; k++)
            drive_scene(&p, k, 1, step);
        OK(palpa_step_world(p.world, PLAY_STEP));
    }
    for (size_t k = 0; k < 3; k++)
        ck_assert_uint_eq(scene_hash(&p, k), world_hash(alone.world));
    palpa_free_snapshot(&snapshot);
    palpa_destroy_world(alone.world);
    palpa_destroy_world(p.world);
}
END_TEST

static palpa_body *add_organ(palpa_world *world, bool preloaded)
{
    palpa_soft_body_def def = material(5e3, 0.45, 0);
    def.model = PALPA_COROTATED;
    def.preloaded = preloaded;
    def.self_contact = false;
    return add_soft(world, box_mesh((dvec){0}, (dvec){0.1, 0.1, 0.1}, 0.05), def);
}

/* The new world has never had the pins that the preload rests on, or been scrambled. */
START_TEST(a_preload_and_a_tangle_are_restored)
{
    palpa_world *worlds[2] = {world_with_gravity(0, 0, -9.81), world_with_gravity(0, 0, -9.81)};
    palpa_body *body = add_organ(worlds[0], _i);
    add_organ(worlds[1], _i);
    pin_between(body, (dvec){0, 0, 0.1}, (dvec){0.1, 0.1, 0.1});
    double *positions = positions_of(body);
    uint64_t seed = 1;
    const size_t count = state_of(body).vertex_count;
    for (size_t i = 0; i < 3 * count && !_i; i++)
        positions[i] = random_between(&seed, 0, 0.1);
    OK(palpa_set_positions(body, palpa_doubles(positions, count)));
    run_for(worlds[0], 0.002, 0.002);
    const uint32_t vertex = 0;
    OK(palpa_pin_vertices(body, palpa_indices(&vertex, 1)));
    palpa_snapshot snapshot = {0};
    OK(palpa_save_world(worlds[0], NULL, &snapshot));
    OK(palpa_restore_world(worlds[1], snapshot.bytes, snapshot.size, NULL));
    for (size_t i = 0; i < 2; i++)
        run_for(worlds[i], 0.01, 0.002);
    ck_assert_uint_eq(world_hash(worlds[0]), world_hash(worlds[1]));
    free(positions);
    palpa_free_snapshot(&snapshot);
    palpa_destroy_world(worlds[0]);
    palpa_destroy_world(worlds[1]);
}
END_TEST

static void reseal(palpa_snapshot snapshot)
{
    const uint64_t checksum = XXH3_64bits(snapshot.bytes, snapshot.size - 8);
    for (size_t i = 0; i < 8; i++)
        ((uint8_t *)snapshot.bytes)[snapshot.size - 8 + i] = (uint8_t)(checksum >> 8 * i);
}

START_TEST(a_cut_or_damaged_snapshot_is_refused_and_changes_nothing)
{
    const palpa_status bad = PALPA_INVALID_ARGUMENT;
    const playground p = make_batch(test_context(), EXPLICIT, 2);
    play(&p, 0, 0, 3);
    palpa_snapshot snapshot = save(&p, NULL);
    play(&p, 0, 3, SAVED_AT);
    uint8_t *bytes = snapshot.bytes;
    ck_assert_mem_eq(bytes, "PALPASNP\2\0\0\0", 12);
    ASSERT_REFUSED(restore(&p, (palpa_snapshot){NULL, 9}, NULL), bad, "empty");
    ASSERT_REFUSED(restore(&p, (palpa_snapshot){"{\"bodies\": []}", 14}, NULL), bad, "no snapshot");
    for (size_t size = 1; size < snapshot.size; size += 1 + size / 8)
        ASSERT_REFUSED(restore(&p, (palpa_snapshot){bytes, size}, NULL), bad, "cut short");
    for (size_t i = 20; i < snapshot.size; i += 97) {
        bytes[i] ^= 1U << i % 8;
        ASSERT_REFUSED(restore(&p, snapshot, NULL), bad, "damaged");
        bytes[i] ^= 1U << i % 8;
    }
    bytes[8] = 3;
    ASSERT_REFUSED(restore(&p, snapshot, NULL), bad, "version 3");
    play(&p, 0, SAVED_AT, STEPS);
    ck_assert_uint_eq(scene_hash(&p, 1), lone_hash(EXPLICIT, 1, STEPS));
    palpa_free_snapshot(&snapshot);
    palpa_destroy_world(p.world);
}
END_TEST

/* As a faulty writer would leave it. Much of a snapshot is floats, for which any value will do. */
START_TEST(nonsense_under_a_right_checksum_is_taken_whole_or_not_at_all)
{
    const playground p = make_batch(test_context(), EXPLICIT, 2);
    play(&p, 0, 0, SAVED_AT);
    palpa_snapshot good = save(&p, NULL), forged = {malloc(good.size), good.size};
    uint64_t seed = 7;
    int refusals = 0;
    for (int round = 0; round < 300; round++) {
        memcpy(forged.bytes, good.bytes, good.size);
        const size_t place = 20 + random_bits(&seed) % (round % 4 ? good.size - 32 : 400);
        memset((uint8_t *)forged.bytes + place, round % 3 ? 0xff : (int)random_bits(&seed), 4);
        reseal(forged);
        const palpa_status status = restore(&p, forged, NULL);
        ck_assert(status == PALPA_OK || status == PALPA_INVALID_ARGUMENT);
        refusals += status != PALPA_OK;
        if (status == PALPA_OK)
            OK(restore(&p, good, NULL));
        assert_saves_as(&p, good);
    }
    ck_assert_int_gt(refusals, 100);
    play(&p, 0, SAVED_AT, STEPS);
    ck_assert_uint_eq(scene_hash(&p, 1), lone_hash(EXPLICIT, 1, STEPS));
    free(forged.bytes);
    palpa_free_snapshot(&good);
    palpa_destroy_world(p.world);
}
END_TEST

/* Scene 1's Young's modulus is made negative, after scene 0 has taken another. */
START_TEST(a_material_that_is_refused_undoes_the_whole_restore)
{
    const playground p = make_playground(test_context(), EXPLICIT);
    OK(palpa_grow_batch(p.world, 0, 1));
    vary_scene(&p, 0, 3);
    vary_scene(&p, 1, 4);
    palpa_snapshot snapshot = save(&p, NULL);
    const uint8_t young[8] = {0, 0, 0, 0, 0, 0x6a, 0xe8, 0x40}; /* 5e4 */
    uint8_t *place = snapshot.bytes;
    while (memcmp(place, young, sizeof young) != 0)
        place++;
    place[7] |= 0x80;
    reseal(snapshot);
    const playground q = make_batch(test_context(), EXPLICIT, 2);
    play(&q, 0, 0, SAVED_AT);
    ASSERT_REFUSED(restore(&q, snapshot, NULL), PALPA_INVALID_ARGUMENT,
                   "in scene 1, body \"block\": young");
    play(&q, 0, SAVED_AT, STEPS);
    ck_assert_uint_eq(scene_hash(&q, 0), lone_hash(EXPLICIT, 0, STEPS));
    palpa_free_snapshot(&snapshot);
    palpa_destroy_world(p.world);
    palpa_destroy_world(q.world);
}
END_TEST

START_TEST(a_snapshot_of_another_world_is_refused_with_the_difference)
{
    static const char *const causes[] = {"gravity", "body 1: the snapshot has another body",
                                         "has 2 bodies, but there are 1", "first body with mass",
                                         "has a scene 1"};
    palpa_world *saved = world_with_gravity(0, 0, -9.81);
    add_organ(saved, false);
    add_floor(saved, 0.5);
    OK(palpa_grow_batch(saved, 0, _i == 4));
    palpa_snapshot snapshot = {0};
    OK(palpa_save_world(saved, NULL, &snapshot));

    palpa_world *world = world_with_gravity(0, 0, _i == 0 ? -1.62 : -9.81);
    if (_i == 3)
        OK(palpa_remove_body(
            add_soft(world, box_mesh((dvec){0}, (dvec){1, 1, 1}, 1), material(1e4, 0.3, 0))));
    add_organ(world, false);
    if (_i != 2)
        add_floor(world, _i == 1 ? 0.4 : 0.5);
    ASSERT_REFUSED(palpa_restore_world(world, snapshot.bytes, snapshot.size, NULL),
                   PALPA_INVALID_ARGUMENT, causes[_i]);
    palpa_free_snapshot(&snapshot);
    palpa_destroy_world(saved);
    palpa_destroy_world(world);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "snapshot");
    if (getenv("PALPA_TEST_SNAPSHOT")) {
        tcase_add_test(group, the_child_goes_on_from_its_file);
        return;
    }
    tcase_add_loop_test(group, a_restored_world_goes_on_to_the_same_bits, 0, 3 * INTEGRATORS);
    tcase_add_loop_test(group, a_new_process_goes_on_to_the_same_bits, 0, INTEGRATORS);
    tcase_add_loop_test(group, some_scenes_are_reset_while_the_others_go_on, 0, INTEGRATORS);
    tcase_add_loop_test(group, an_overlap_is_eased_alike_alone_in_a_copy_and_after_a_restore, 0,
                        INTEGRATORS);
    tcase_add_loop_test(group, a_preload_and_a_tangle_are_restored, 0, 2);

    group = add_group(suite, "refusals");
    tcase_add_test(group, a_cut_or_damaged_snapshot_is_refused_and_changes_nothing);
    tcase_add_test(group, nonsense_under_a_right_checksum_is_taken_whole_or_not_at_all);
    tcase_add_test(group, a_material_that_is_refused_undoes_the_whole_restore);
    tcase_add_loop_test(group, a_snapshot_of_another_world_is_refused_with_the_difference, 0, 5);

    group = add_group(suite, "tunings");
    tcase_add_loop_test(group, a_snapshot_and_its_sequel_are_the_same_under_another_tuning, 0,
                        INTEGRATORS);
}
