/* Scenes' plans with a real robot and a real vessel. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "palpa/scene_plan.h"
#include "support/paths.h"
#include "support/scenes.h"

static palpa_scene *scene;
static palpa_scene_plan *plan;

static const palpa_scene_plan_info *find_path(const char *text)
{
    palpa_error error;
    ck_assert_msg(palpa_read_scene(write_json("real.json", text), &scene, &error) == PALPA_OK &&
                      palpa_create_scene_plan(scene, test_context(), &plan, &error) == PALPA_OK &&
                      palpa_search_scene_plan(plan, NULL, &error) == PALPA_OK,
                  "%s", error.message);
    const palpa_scene_plan_info *info = palpa_describe_scene_plan(plan);
    ck_assert_msg(info->path->outcome == PALPA_PATH_FOUND, "%s", info->path->reason);
    return info;
}

/* The scene is in another folder. */
static const char *whole_path(const char *name)
{
    static char path[PATH_MAX];
    ck_assert_ptr_nonnull(realpath(data_path(name), path));
    return path;
}

static void drop_plan(void)
{
    palpa_destroy_scene_plan(plan);
    palpa_destroy_scene(scene);
}

START_TEST(the_puma_crosses_the_room)
{
    char text[8192];
    snprintf(
        text, sizeof text,
        "{'bodies': [{'name': 'puma', 'type': 'articulated', 'urdf': '%s', 'self_contact': false,"
        " 'q': {'j1': -0.45, 'j3': 1.1}}, {'name': 'room', 'type': 'static', 'room': {}}],"
        " 'plan': {'body': 'puma', 'goal': {'q': {'j1': 2.35}}, 'clearance': 0.005,"
        " 'time_limit': 400}}",
        whole_path("robots/puma560_description/urdf/puma560_robot.urdf"));
    const palpa_path *path = find_path(text)->path;
    ck_assert_uint_gt(path->count, 2);
    ck_assert(path->waypoints[0] == -0.45 && path->waypoints[6 * (path->count - 1)] == 2.35);
    const palpa_room_def def = palpa_default_room_def();
    palpa_mesh room;
    ck_assert_int_eq(palpa_make_room(&def, &room, NULL), PALPA_OK);
    palpa_sweeper_def judged = palpa_default_sweeper_def();
    judged.robot = palpa_scene_robot(scene, "puma");
    judged.objects = &(palpa_object){0};
    judged.object_count = 1;
    judged.allowed = palpa_indices((uint32_t[]){0, 7}, 1); /* its base stands on the floor */
    judged.clearance = 0.005;
    judged.self = false;
    path_judge *judge = open_judge(&judged, &room);
    ck_assert_pstr_eq(fault_of_path(judge, path->waypoints, path->count), NULL);
    close_judge(judge);
    palpa_free_mesh(&room);
    drop_plan();
}
END_TEST

START_TEST(a_vessel_in_millimetres_gives_figures_in_metres)
{
    char text[8192];
    snprintf(
        text, sizeof text,
        "{'bodies': [{'name': 'aorta', 'type': 'static', 'mesh': '%s', 'scale': 0.001}], 'plan':"
        " {'time_limit': 400, 'catheter': {'vessel': 'aorta', 'entry': [0.222, 0.1812, 0.0225],"
        " 'direction': [0, -1, 0], 'target': [0.2355, 0.0987, 0.03]}}}",
        whole_path("surfaces/aorta.stl"));
    const palpa_catheter_plan *catheter = find_path(text)->catheter;
    ck_assert(catheter->arrives);
    /* Entry and target are 84 mm apart, and the way is nearly straight. */
    ck_assert_double_eq_tol(catheter->insertion_length, 0.084, 0.003);
    drop_plan();
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    TCase *group = add_group(suite, "plans");
    tcase_add_test(group, the_puma_crosses_the_room);
    tcase_add_test(group, a_vessel_in_millimetres_gives_figures_in_metres);
}
