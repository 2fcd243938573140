/* Catheters in a modelled vessel tree and in a scanned aorta, in mm and N. */

#include "palpa/mesh_file.h"
#include "support/catheters.h"

static void check_way(const char *file, dvec entry, dvec direction, dvec target, double slack,
                      bool is_pushed)
{
    palpa_mesh vessel;
    ck_assert_int_eq(palpa_read_mesh(data_path(file), &vessel, NULL), PALPA_OK);
    palpa_catheter_def def = catheter_def_for(&vessel, entry, direction, target);
    def.diameter = 1.35;
    def.bending_stiffness = 100;
    palpa_catheter_plan plan = plan_of_catheter(&def);
    ck_assert_msg(plan.arrives || !is_pushed, "pushing does not get there: %s", plan.path.reason);
    ck_assert(!plan.arrives || (plan.peak_wall_force > 0 && plan.peak_base_force > 0));
    check_catheter_plan(&vessel, &def, &plan, slack);
    palpa_free_mesh(&vessel);
}

/* The middles of all of its open ends, but for the one at the origin. */
START_TEST(every_outlet_of_the_phantom_is_reached)
{
    static const dvec outlets[] = {{-336.170, -28.750, 10.196}, {-334.751, -13.750, 28.282},
                                   {-336.327, -2.500, 8.187},   {-335.224, 3.750, 22.253},
                                   {-336.222, 31.250, 9.526},   {-334.593, 42.500, 30.291},
                                   {-335.487, 60.000, 18.904}};
    check_way("surfaces/vessel_phantom.obj", (dvec){0, 0, 0}, (dvec){-1, 0, 0}, outlets[_i], 0,
              true);
}
END_TEST

/* On the way to this outlet, the tip comes within a hair of a fork's ridge. */
START_TEST(the_forces_hardly_depend_on_the_joints)
{
    palpa_mesh vessel;
    ck_assert_int_eq(palpa_read_mesh(data_path("surfaces/vessel_phantom.obj"), &vessel, NULL),
                     PALPA_OK);
    palpa_catheter_def def = catheter_def_for(&vessel, (dvec){0, 0, 0}, (dvec){-1, 0, 0},
                                              (dvec){-335.224, 3.750, 22.253});
    def.diameter = 1.35;
    def.bending_stiffness = 100;
    palpa_catheter_plan usual = plan_of_catheter(&def);
    for (def.joints = 150; def.joints <= 400; def.joints += 250) {
        palpa_catheter_plan plan = plan_of_catheter(&def);
        ck_assert_double_eq_tol(plan.peak_wall_force / usual.peak_wall_force, 1, 0.15);
        ck_assert_double_eq_tol(plan.peak_base_force / usual.peak_base_force, 1, 0.15);
        palpa_free_catheter_plan(&plan);
    }
    palpa_free_catheter_plan(&usual);
    palpa_free_mesh(&vessel);
}
END_TEST

/* Down to each iliac artery, and over the fork from one to the other, where the tip is led. The
 * ends are on caps. */
START_TEST(the_aorta_is_passed_every_way)
{
    const dvec top = {222, 181.2, 22.5}, left = {235.5, 98.7, 30}, right = {210.5, 99.8, 29};
    check_way("surfaces/aorta.stl", _i < 2 ? top : right, (dvec){0, _i < 2 ? -1 : 1, 0},
              _i == 1 ? right : left, 1, _i < 2);
}
END_TEST

void add_tests(Suite *suite)
{
    if (!have_data())
        return;
    TCase *group = add_group(suite, "catheters");
    tcase_add_loop_test(group, every_outlet_of_the_phantom_is_reached, 0, 7);
    tcase_add_test(group, the_forces_hardly_depend_on_the_joints);
    tcase_add_loop_test(group, the_aorta_is_passed_every_way, 0, 3);
}
