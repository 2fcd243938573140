/* The scenes of examples/, from the copies in $PALPA_EXAMPLES. */
#include <stdio.h>
#include <stdlib.h>

#include "palpa/scene.h"
#include "support/crossings.h"

enum {
    MOST_BODIES = 8
};

static palpa_error error;

#define MUST(call) ck_assert_msg((call) == PALPA_OK, "%s: %s", #call, error.message)

/* Fails if the exact query finds a pair in any frame. */
static palpa_scene *run(const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.json", getenv("PALPA_EXAMPLES"), name);
    palpa_scene *scene = NULL;
    MUST(palpa_read_scene(path, &scene, &error));
    MUST(palpa_start_scene(scene, test_context(), (palpa_progress){0}, &error));
    palpa_body *bodies[MOST_BODIES];
    size_t count = 0;
    for (size_t i = 0; count < MOST_BODIES && palpa_scene_body_name(scene, i); i++) {
        bodies[count] = palpa_scene_body(scene, palpa_scene_body_name(scene, i));
        count += bodies[count] != NULL;
    }
    const palpa_robot *arm = palpa_scene_robot(scene, "arm");
    for (uint32_t k = 0; arm && k < 2; k++)
        bodies[count++] = palpa_link_body(palpa_scene_jointed_body(scene, "arm"),
                                          palpa_find_link(arm, k ? "left_finger" : "right_finger"));
    for (size_t frame = 0; frame <= palpa_scene_step_count(scene); frame++) {
        if (frame > 0)
            MUST(palpa_step_scene(scene, &error));
        ck_assert_msg(count_crossings(bodies, count) == 0, "%s has a crossing in frame %zu", name,
                      frame);
    }
    ck_assert_ptr_null(palpa_scene_warning(scene, 0));
    return scene;
}

static palpa_body_state end_of(const palpa_scene *scene, const char *name)
{
    return state_of(palpa_scene_body(scene, name));
}

START_TEST(the_pressed_organ_recovers)
{
    palpa_scene *scene = run("press");
    ASSERT_NEAR(end_of(scene, "organ").max[2], 0.07, 0.03);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(the_forceps_hold_their_tissue_by_friction)
{
    palpa_scene *scene = run("forceps");
    ck_assert_double_gt(end_of(scene, "tissue").max[2], 0.055);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(the_table_feels_one_organ_press_on_the_other)
{
    palpa_scene *scene = run("organs");
    const double pressed = palpa_scene_wrench(scene, "small organ").force[2];
    ck_assert_double_gt(pressed, 5);
    ASSERT_NEAR(-palpa_scene_wrench(scene, "table").force[2],
                pressed + 9.81 * end_of(scene, "large organ").mass, 0.03);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(the_cloth_hangs_from_its_ball)
{
    palpa_scene *scene = run("drape");
    ASSERT_NEAR(end_of(scene, "cloth").max[2], 0.2405, 0.01);
    ck_assert_double_lt(end_of(scene, "cloth").min[2], 0.02);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(the_stack_stands)
{
    palpa_scene *scene = run("stack");
    const char *names[] = {"cushion", "organ", "mat", "cube"};
    double mass = 0;
    for (size_t i = 0; i < 4; i++) {
        mass += end_of(scene, names[i]).mass;
        ck_assert(i == 0 ||
                  end_of(scene, names[i]).center[2] > end_of(scene, names[i - 1]).center[2]);
    }
    ASSERT_NEAR(-palpa_scene_wrench(scene, "table").force[2], 9.81 * mass, 0.03);
    palpa_destroy_scene(scene);
}
END_TEST

START_TEST(the_arm_lifts_its_sponge)
{
    palpa_scene *scene = run("arm");
    ck_assert_double_gt(end_of(scene, "sponge").min[2], 0.15);
    ASSERT_NEAR(palpa_scene_wrench(scene, "arm").force[2], -9.81 * 0.125, 0.1);
    palpa_destroy_scene(scene);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "examples");
    tcase_add_test(group, the_pressed_organ_recovers);
    tcase_add_test(group, the_forceps_hold_their_tissue_by_friction);
    tcase_add_test(group, the_table_feels_one_organ_press_on_the_other);
    tcase_add_test(group, the_cloth_hangs_from_its_ball);
    tcase_add_test(group, the_stack_stands);
    tcase_add_test(group, the_arm_lifts_its_sponge);
}
