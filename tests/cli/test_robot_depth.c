/* The command `robot depth`. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "program.h"
#include "support/scenes.h"

/* From 0 to 1 in x and y, with its top at z = 0. */
static const char *write_floor(void)
{
    return write_json("floor.obj",
                      "v 0 0 -1\nv 1 0 -1\nv 0 1 -1\nv 1 1 -1\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\n"
                      "f 1 3 4 2\nf 5 6 8 7\nf 1 2 6 5\nf 2 4 8 6\nf 4 3 7 8\nf 3 1 5 7\n");
}

#define SHAPE "<collision><geometry><box size='0.2 0.2 0.2'/></geometry></collision></link>"

/* Cubes of 0.2. The base's is at the origin, and two more slide along z at x = 0.5 and x = 3. */
static const char *write_robot(void)
{
    return write_json("lifts.urdf",
                      "<robot name='lifts'><link name='base'>" SHAPE "<link name='near'>" SHAPE
                      "<link name='far'>" SHAPE
                      "<joint name='b' type='prismatic'><parent link='base'/><child link='far'/>"
                      "<origin xyz='3 0.5 0'/><axis xyz='0 0 1'/>"
                      "<limit lower='-1' upper='1' effort='1' velocity='1'/></joint>"
                      "<joint name='a' type='prismatic'><parent link='base'/><child link='near'/>"
                      "<origin xyz='0.5 0.5 0'/><axis xyz='0 0 1'/>"
                      "<limit lower='-1' upper='1' effort='1' velocity='1'/></joint></robot>");
}

START_TEST(q_comes_back_in_the_files_order)
{
    const outcome result = RUN_PALPA("robot", "depth", write_robot(), write_floor(), "--at",
                                     "0.25,-0.3", _i ? "--move-a" : "--move-b", "0,0,-0.25",
                                     "--png", scratch_path("freed.png"), "--json");
    ASSERT_EXIT(result, 0);
    ck_assert_double_eq_tol(number_at(result.json, "depth"), 0.15, 1e-4);
    ck_assert_double_eq(number_at(result.json, "q.0"), 0.25);
    ck_assert_double_eq_tol(number_at(result.json, "q.1"), -0.15, 1e-4);
    ck_assert(json_is_null(json_object_get(result.json, "stuck_link")));
    ck_assert(number_at(result.json, "ms") > 0);
}
END_TEST

START_TEST(a_base_in_the_mesh_is_named_unless_it_is_ignored)
{
    outcome result =
        RUN_PALPA("robot", "depth", write_robot(), write_floor(), "--at", "0,0.5", "--json");
    ASSERT_EXIT(result, 0);
    ck_assert(json_is_null(json_object_get(result.json, "depth")) &&
              json_is_null(json_object_get(result.json, "q")));
    ck_assert_str_eq(json_string_value(json_object_get(result.json, "stuck_link")), "base");
    result = RUN_PALPA("robot", "depth", write_robot(), write_floor());
    ASSERT_CONTAINS(result.out, "base is in the mesh");
    result =
        RUN_PALPA("robot", "depth", write_robot(), write_floor(), "--at", "0,1.5", "--ignore-base");
    ASSERT_CONTAINS(result.out, "0 m: it is free\n  q          0,1.5\n");
    ASSERT_CONTAINS(result.err, "a at 1.5, outside its limits");
    result = RUN_PALPA("robot", "depth", write_robot(), write_floor(), "--at", "0");
    ASSERT_EXIT(result, 2);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "robot_depth");
    tcase_add_loop_test(group, q_comes_back_in_the_files_order, 0, 2);
    tcase_add_test(group, a_base_in_the_mesh_is_named_unless_it_is_ignored);
}
