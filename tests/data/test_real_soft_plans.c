/* Real organs and parts through holes, and a soft catheter in real vessels. */
#include "fitted.h"
#include "geometry/angle.h"
#include "palpa/mesh_file.h"
#include "support/soft_paths.h"

START_TEST(a_solid_passes_a_window_a_tenth_narrower_than_its_box)
{
    static const char *const names[] = {"volumes/liver.msh", "volumes/torus.msh",
                                        "volumes/cylinder.msh", "volumes/gallbladder.vtk"};
    soft_scene scene = soft_scene_of(read_fitted_mesh(names[_i], 1), (palpa_mesh){0},
                                     (dvec){-2, 0.4, 0.3}, (dvec){2, -0.3, 0.2});
    palpa_mesh_measures box;
    OK(palpa_find_boundary(&scene.robot, NULL));
    OK(palpa_measure_mesh(&scene.robot, &box, NULL));
    add_wall_with_windows(&scene, 0.2, 2.5, &(window){0, 1.8 * box.max[1], 1.8 * box.max[2]}, 1);
    palpa_path path = plan_soft_scene(&scene, NULL);
    assert_soft_path_is_sound(&scene, &path);
    assert_ends_at_rest(&scene, &path);
    palpa_free_path(&path);
    free_soft_scene(&scene);
}
END_TEST

/* In mm. The phantom's inlet is at the origin, and faces +x. */
START_TEST(a_soft_catheter_reaches_outlets_of_the_phantom)
{
    static const dvec outlets[] = {
        {-336.170, -28.750, 10.196}, {-334.751, -13.750, 28.282}, {-335.224, 3.750, 22.253}};
    soft_scene scene = soft_scene_of(solid_rod(0.675, 400, 5, 100), (palpa_mesh){0},
                                     (dvec){200, 0, 0}, outlets[_i]);
    OK(palpa_read_mesh(data_path("surfaces/vessel_phantom.obj"), &scene.walls, NULL));
    scene.def.robot.pose = palpa_pose_turned((double[]){0, 0, 1}, PAL_PI);
    scene.def.robot.pose.position[0] = 200;
    scene.def.goal_is_for_tip = scene.def.stays_inside = true;
    palpa_path path = plan_soft_scene(&scene, NULL);
    assert_soft_path_is_sound(&scene, &path);
    assert_tip_is_at_goal(&scene, &path);
    palpa_free_path(&path);
    free_soft_scene(&scene);
}
END_TEST

/* In mm. The aorta is closed, and the goals are on the caps of its two branches. */
START_TEST(a_soft_rod_reaches_the_caps_of_the_aorta)
{
    const dvec cap = _i ? (dvec){235.5, 98.7, 30} : (dvec){210.5, 99.8, 29};
    soft_scene scene = soft_scene_of(solid_rod(1, 20, 8, 16), (palpa_mesh){0}, (dvec){0}, cap);
    OK(palpa_read_mesh(data_path("surfaces/aorta.stl"), &scene.walls, NULL));
    scene.def.robot.pose = palpa_pose_turned((double[]){0, 0, 1}, PAL_PI / 2);
    dvec_put(scene.def.robot.pose.position, 0, (dvec){222, 168, 22.5});
    scene.def.goal_is_for_tip = scene.def.stays_inside = true;
    palpa_soft_plan_report report;
    palpa_path path = plan_soft_scene(&scene, &report);
    assert_soft_path_is_sound(&scene, &path);
    const dvec tip = dvec_at(path.waypoints + (path.count - 1) * path.width, report.tip_vertex);
    ck_assert_double_le(dvec_length(dvec_sub(tip, cap)), 1);
    palpa_free_path(&path);
    free_soft_scene(&scene);
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    TCase *plans = add_group(suite, "plans");
    tcase_add_loop_test(plans, a_solid_passes_a_window_a_tenth_narrower_than_its_box, 0, 4);
    tcase_add_loop_test(plans, a_soft_rod_reaches_the_caps_of_the_aorta, 0, 2);
    tcase_add_loop_test(plans, a_soft_catheter_reaches_outlets_of_the_phantom, 0, 3);
}
