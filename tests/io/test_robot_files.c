/* Reading URDF and SRDF. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "palpa/mesh_file.h"
#include "palpa/robot_file.h"
#include "support/scenes.h"

#define LINK(name, body) "<link name='" name "'>" body "</link>\n"
#define JOINT(name, type, parent, child, body)                                                     \
    "<joint name='" name "' type='" type "'><parent link='" parent "'/><child link='" child        \
    "'/>" body "</joint>\n"
#define SHAPE(kind, shape) "<" kind "><geometry><" shape "/></geometry></" kind ">"
#define TWO_LINKS LINK("a", "") LINK("b", "")

static palpa_error error;
static char warnings[4096];

static void keep_warning(void *user, const char *message)
{
    (void)user;
    strncat(warnings, message, sizeof warnings - strlen(warnings) - 1);
}

static const char *save_robot(const char *name, const char *body)
{
    static char text[4096];
    snprintf(text, sizeof text, "<robot name='r'>\n%s</robot>\n", body);
    return write_json(name, text);
}

static palpa_robot *read_with(const char *path, palpa_robot_file_def def)
{
    def.size = sizeof def;
    def.warnings.report = keep_warning;
    *warnings = '\0';
    palpa_robot *robot;
    ck_assert_msg(palpa_read_robot(path, &def, &robot, &error) == PALPA_OK, "%s", error.message);
    return robot;
}

static palpa_robot *read_body(const char *body)
{
    return read_with(save_robot("r.urdf", body), (palpa_robot_file_def){0});
}

static const palpa_link_def *link_of(const palpa_robot *robot, size_t link)
{
    return &palpa_describe_robot(robot)->def.links[link];
}

static palpa_mesh_measures measure_link(const palpa_link_def *link)
{
    const palpa_mesh mesh = {.vertices = link->vertices.data,
                             .triangles = link->triangles.data,
                             .vertex_count = link->vertices.count,
                             .triangle_count = link->triangles.count};
    palpa_mesh_measures m;
    ck_assert_int_eq(palpa_measure_mesh(&mesh, &m, NULL), PALPA_OK);
    return m;
}

/* From 0 to `side` on each axis. */
static void save_cube(const char *name, double side)
{
    const palpa_shape_def def = palpa_default_shape_def(PALPA_BOX);
    palpa_mesh cube;
    ck_assert(palpa_make_shape(&def, &cube, NULL) == PALPA_OK &&
              palpa_place_mesh(&cube, side, palpa_pose_at(side / 2, side / 2, side / 2), NULL) ==
                  PALPA_OK &&
              palpa_write_mesh(scratch_path(name), &cube, NULL) == PALPA_OK);
    palpa_free_mesh(&cube);
}

/* clang-format off */
static const char sample[] =
    JOINT("tip", "prismatic", "\xc3\xa4rm", "tip",
          "<axis xyz='0 0 2'/><limit lower='-inf' upper='.5' effort='0' velocity='3'/>"
          "<mimic joint='turn' multiplier='-2' offset='0.25'/>")
    LINK("tip", SHAPE("collision", "sphere radius='0.1'"))
    LINK("\xc3\xa4rm",
         "<inertial><origin xyz='1 2 3' rpy='0 0 0.7853981633974483'/><mass value=' 2 '/>"
         "<inertia ixx='2' iyy='5' izz='5' ixy='0' ixz='0' iyz='0'/></inertial>"
         SHAPE("collision", "box size='1 2 3'") SHAPE("visual", "mesh filename='absent.dae'"))
    LINK("base", SHAPE("visual", "sphere radius='1'"))
    "<gazebo><plugin file='$(find it)'/></gazebo>"
    JOINT("turn", "continuous", "base", "\xc3\xa4rm",
          "<origin xyz='0 0 1' rpy='1.5707963267948966\t0 1.5707963267948966'/>"
          "<dynamics damping='0.5' friction='2e-1'/><limit effort='9' velocity='1'/>");
/* clang-format on */

START_TEST(every_field_is_read)
{
    palpa_robot *robot = read_body(sample);
    const palpa_link_def *tip = link_of(robot, 1), *arm = link_of(robot, 2);
    ASSERT_CONTAINS(warnings, "link \"tip\": a shape but no mass");
    ck_assert_str_eq(arm->name, "\xc3\xa4rm");
    ck_assert(link_of(robot, 0)->triangles.count == 0 && arm->triangles.count == 12);
    ck_assert(tip->joint.lower == -INFINITY && tip->joint.upper == 0.5);
    ck_assert(tip->joint.max_effort == INFINITY && tip->joint.max_speed == 3);
    ck_assert(arm->joint.damping == 0.5 && arm->joint.friction == 0.2);
    ck_assert(arm->mass == 2 && arm->center[1] == 2 && arm->joint.upper == INFINITY);
    for (int k = 0; k < 6; k++)
        ck_assert_double_eq_tol(arm->inertia[k], ((double[6]){3.5, 3.5, 5, -1.5})[k], 1e-14);

    /* Roll and then yaw take z to x. */
    palpa_pose poses[3];
    ck_assert_int_eq(palpa_find_link_poses(robot, &(double){0}, poses, NULL), PALPA_OK);
    for (int k = 0; k < 3; k++)
        ck_assert_double_eq_tol(poses[1].position[k], ((double[]){0.25, 0, 1})[k], 1e-14);
    palpa_destroy_robot(robot);

    palpa_robot_file_def def = {.floats = true, .frees_mimics = true, .skips_surfaces = true};
    robot = read_with(scratch_path("r.urdf"), def);
    const palpa_robot_info *info = palpa_describe_robot(robot);
    ck_assert(info->speed_count == 8 && info->triangle_count == 0 && info->mass == 2);
    palpa_destroy_robot(robot);
}
END_TEST

START_TEST(a_mirrored_mesh_is_not_inside_out)
{
    save_cube("cube.obj", 1);
    palpa_robot *robot =
        read_body(LINK("a", SHAPE("collision", "mesh filename='cube.obj' scale='1 -1 1'")));
    const palpa_link_def *link = link_of(robot, 0);
    const palpa_mesh_measures m = measure_link(link);
    ck_assert(m.min[1] == -1 && m.max[1] == 0);
    double volume = 0;
    const double(*points)[3] = (const double(*)[3])link->vertices.data;
    const uint32_t *corners = link->triangles.data;
    for (size_t i = 0; i < 36; i++) {
        const double *a = points[corners[i]], *b = points[corners[i / 3 * 3 + (i + 1) % 3]];
        const double *c = points[corners[i / 3 * 3 + (i + 2) % 3]];
        volume += a[0] * (b[1] * c[2] - b[2] * c[1]) / 6;
    }
    ck_assert_double_eq_tol(volume, 1, 1e-14);

    palpa_context *context = test_context();
    palpa_hierarchy *tree;
    float distance = 0;
    ASSERT_OK(context, palpa_create_hierarchy(context, link->vertices, link->triangles, &tree));
    ASSERT_OK(context, palpa_find_signed_distances(
                           tree, palpa_floats((float[]){0.5F, -0.5F, 0.5F}, 1),
                           palpa_floats(&distance, 1), (palpa_array){0}, (palpa_array){0}));
    ck_assert_float_eq_tol(distance, -0.5F, 1e-6F);
    palpa_destroy_hierarchy(tree);
    palpa_destroy_robot(robot);
}
END_TEST

START_TEST(a_density_weighs_each_primitive)
{
    static const struct {
        const char *body;
        double volume, height;
    } cases[] = {
        {LINK("a", SHAPE("collision", "box size='1 2 3'")), 6, 1.5},
        {LINK("a", SHAPE("collision", "sphere radius='1'")), 4 * M_PI / 3, 1},
        {LINK("a", SHAPE("visual", "cylinder radius='1' length='3'")), 3 * M_PI, 1.5},
        {LINK("a", SHAPE("collision", "capsule radius='1' length='2'")), 10 * M_PI / 3, 2}};
    const palpa_robot_file_def def = {.density = 10, .skips_surfaces = true};
    palpa_robot *robot = read_with(save_robot("r.urdf", cases[_i].body), def);
    /* Facets cut up to 2% from what is round. */
    ck_assert_double_eq_tol(link_of(robot, 0)->mass / (10 * cases[_i].volume), 0.99, 0.0101);
    ck_assert_double_eq_tol(measure_link(link_of(robot, 0)).max[2], cases[_i].height, 1e-6);
    palpa_destroy_robot(robot);
}
END_TEST

START_TEST(collada_has_its_unit_but_keeps_its_axes)
{
    write_json(
        "m.dae",
        "<COLLADA version='1.4.1'><asset><unit meter='0.01'/><up_axis>Y_UP</up_axis></asset>"
        "<library_geometries><geometry id='g'><mesh><source id='s'>"
        "<float_array id='f' count='9'>0 0 0 100 0 0 0 200 0</float_array>"
        "<technique_common><accessor source='#f' count='3' stride='3'><param name='X'/>"
        "<param name='Y'/><param name='Z'/></accessor></technique_common></source>"
        "<vertices id='v'><input semantic='POSITION' source='#s'/></vertices>"
        "<triangles count='1'><input semantic='VERTEX' source='#v' offset='0'/><p>0 1 2</p>"
        "</triangles></mesh></geometry></library_geometries><library_visual_scenes><visual_scene "
        "id='w'><node><instance_geometry "
        "url='#g'/></node></visual_scene></library_visual_scenes><scene><instance_visual_scene "
        "url='#w'/></scene></COLLADA>");
    palpa_robot *robot = read_body(LINK("a", SHAPE("visual", "mesh filename='m.dae'")));
    ck_assert_double_eq_tol(measure_link(link_of(robot, 0)).max[1], 2, 1e-14);
    ASSERT_CONTAINS(warnings, "link \"a\": no <collision>");
    palpa_destroy_robot(robot);
}
END_TEST

static void assert_found(const char *filename, const char *folder, double side, bool is_guess)
{
    char body[2048];
    snprintf(body, sizeof body, LINK("a", SHAPE("collision", "mesh filename='%s'")), filename);
    const palpa_robot_file_def def = {.folders = &folder, .folder_count = folder != NULL};
    palpa_robot *robot = read_with(save_robot("ws/own/urdf/r.urdf", body), def);
    ck_assert_double_eq(measure_link(link_of(robot, 0)).max[0], side);
    ck_assert_msg((*warnings != '\0') == is_guess, "%s: %s", filename, warnings);
    palpa_destroy_robot(robot);
}

START_TEST(meshes_are_found_where_people_keep_them)
{
    static const char *const folders[] = {"ws", "ws/own", "ws/own/urdf", "far", "far/other"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        ck_assert_int_eq(mkdir(scratch_path(folders[i]), 0777), 0);
    save_cube("ws/own/c.stl", 1);
    save_cube("far/other/c.stl", 2);
    unsetenv("ROS_PACKAGE_PATH");
    assert_found("package://own/c.stl", NULL, 1, false);
    assert_found("package://collection/own/c.stl", NULL, 1, false);
    assert_found("..\\c.stl", NULL, 1, false);
    assert_found("c.stl", NULL, 1, true);
    assert_found("package://other/c.stl", NULL, 1, true);
    assert_found("package://other/c.stl", scratch_path("far"), 2, false);
    assert_found("package://other/c.stl", scratch_path("far/other"), 2, false);
    char text[1024];
    snprintf(text, sizeof text, "file://%s", scratch_path("far/other/c.stl"));
    assert_found(text, NULL, 2, false);
    snprintf(text, sizeof text, ":%s:%s", scratch_path("ws"), scratch_path("far"));
    setenv("ROS_PACKAGE_PATH", text, 1);
    assert_found("package://other/c.stl", NULL, 2, false);
    unsetenv("ROS_PACKAGE_PATH");
}
END_TEST

START_TEST(a_floating_joint_drops_the_world_and_an_srdf_excludes_pairs)
{
    palpa_robot_file_def def = {0};
    def.srdf = save_robot("r.srdf", "<group name='g'><link name='a'/></group>"
                                    "<disable_collisions link1='c' link2='a'/>"
                                    "<disable_collisions link1='a' link2='gone'/>");
    /* clang-format off */
    palpa_robot *robot = read_with(save_robot("r.urdf",
        TWO_LINKS LINK("c", "") LINK("world", "")
        JOINT("j", "revolute", "a", "b", "<mimic joint='k'/>")
        JOINT("base", "floating", "world", "a", "") JOINT("k", "revolute", "b", "c", "")), def);
    /* clang-format on */
    const palpa_robot_info *info = palpa_describe_robot(robot);
    ck_assert(info->def.link_count == 3 && info->coordinate_count == 8);
    ck_assert(link_of(robot, 1)->joint.mimics == 2 && link_of(robot, 2)->parent == 1);
    ck_assert_uint_eq(info->def.excluded.count, 1);
    const uint32_t *pair = info->def.excluded.data;
    ck_assert(pair[0] == 2 && pair[1] == 0);
    ASSERT_CONTAINS(warnings, "link \"gone\"");
    ASSERT_CONTAINS(warnings, "joint \"j\" and 1 more: no <limit>");
    palpa_destroy_robot(robot);
}
END_TEST

/* clang-format off */
static const char *const faults[][2] = {
    {LINK("a", SHAPE("collision", "mesh filename='package://p/gone.stl'")),
     "r.urdf:2: link \"a\": <mesh>: cannot find \"package://p/gone.stl\""},
    {LINK("a", SHAPE("visual", "mesh filename='r.urdf'")), "not that of a mesh file"},
    {TWO_LINKS JOINT("j", "fixed", "a", "b", "") JOINT("k", "fixed", "b", "a", ""),
     "r.urdf:5: joint \"k\": it closes a loop"},
    {TWO_LINKS LINK("c", "") JOINT("j", "fixed", "a", "b", "") JOINT("k", "fixed", "a", "c", "")
     JOINT("l", "fixed", "b", "c", ""), "r.urdf:7: joint \"l\": it closes a loop"},
    {"\n<xacro:include filename='arm.xacro'/>", "r.urdf:3: <xacro:include>: this is xacro"},
    {LINK("a", SHAPE("collision", "sphere radius='${r}'")),
     "r.urdf:2: link \"a\": <sphere>: radius is \"${r}\": this is xacro"},
    {TWO_LINKS, "r.urdf:3: link \"b\": no joint leads to it, nor to \"a\""},
    {LINK("a", "") LINK("a", ""), "r.urdf:3: link \"a\": an earlier link"},
    {TWO_LINKS JOINT("j", "fixed", "a", "x", ""), "<child>: there is no link \"x\""},
    {TWO_LINKS JOINT("j", "planar", "a", "b", ""), "joint \"j\": planar joints"},
    {TWO_LINKS JOINT("j", "hinge", "a", "b", ""), "the type is \"hinge\""},
    {TWO_LINKS JOINT("j", "fixed", "a", "b", "<origin xyz='0 0,5 0'/>"), "a decimal point"},
    {TWO_LINKS JOINT("j", "fixed", "a", "b", "<origin rpy='0 0'/>"), "three numbers"},
    {TWO_LINKS JOINT("j", "revolute", "a", "b", "<mimic joint='k'/>"), "no joint \"k\""},
    {TWO_LINKS JOINT("j", "revolute", "a", "b", "<axis xyz='0 0 0'/>"), "joint \"j\": its axis"},
    {TWO_LINKS LINK("c", "") JOINT("j", "fixed", "a", "b", "") JOINT("k", "floating", "b", "c", ""),
     "joint \"k\": a floating joint"},
    {LINK("a", "<inertial><mass value='-1'/></inertial>"), "link \"a\": mass is -1"},
    {LINK("a", "<inertial><mass>1</mass></inertial>"), "<mass>: value is missing"},
    {LINK("a", SHAPE("collision", "cylinder radius='1'")), "length is missing"},
    {LINK("a", SHAPE("collision", "cone")), "<cone>: a shape must be"},
    {LINK("a", "<collision/>"), "needs a <geometry>"},
    {"", "it has no <link>"},
    {"<link>", "damaged"}};
/* clang-format on */

START_TEST(a_fault_is_named_with_its_line)
{
    palpa_robot *robot;
    const char *path = save_robot("r.urdf", faults[_i][0]);
    ck_assert_int_eq(palpa_read_robot(path, NULL, &robot, NULL), PALPA_FILE_ERROR);
    ck_assert_int_eq(palpa_read_robot(path, NULL, &robot, &error), PALPA_FILE_ERROR);
    ASSERT_CONTAINS(error.message, faults[_i][1]);
    ASSERT_CONTAINS(error.message, path);
    ck_assert_ptr_null(robot);
}
END_TEST

/* Whole words are moved about, so that most copies are still XML. */
START_TEST(a_damaged_file_is_refused_or_sound)
{
    static const char *const words[] = {
        "",      "base", "tip",       "turn", "fixed",  "floating",       "nan", "-1", "1e308",
        "0 0 0", "0",    "spherical", "&#9;", "1e-320", "1e30 1e30 1e30", "<"};
    uint64_t seed = 9;
    int sound = 0;
    for (int trial = 0; trial < 1500; trial++) {
        char text[2 * sizeof sample], *to = text;
        bool is_value = false;
        for (const char *at = sample; *at; at++) {
            *to++ = *at;
            is_value ^= *at == '\'';
            if (*at == '\'' && is_value && random_bits(&seed) % 30 == 0) {
                to = stpcpy(to, words[random_bits(&seed) % (sizeof words / sizeof *words)]);
                at = strchr(at + 1, '\'') - 1;
            }
        }
        *to = '\0';
        if (trial % 10 == 0)
            text[random_bits(&seed) % strlen(text)] = (char)random_bits(&seed);
        palpa_robot *robot;
        if (palpa_read_robot(save_robot("r.urdf", text), NULL, &robot, &error) != PALPA_OK) {
            ASSERT_CONTAINS(error.message, "r.urdf");
            continue;
        }
        double q[16];
        palpa_pose poses[3];
        palpa_neutral_coordinates(robot, q);
        ck_assert_int_eq(palpa_find_link_poses(robot, q, poses, NULL), PALPA_OK);
        ck_assert(isfinite(poses[1].position[0] + poses[1].rotation[0]));
        palpa_destroy_robot(robot);
        sound++;
    }
    ck_assert(sound > 100 && sound < 1400);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "urdf");
    tcase_add_test(group, every_field_is_read);
    tcase_add_test(group, a_mirrored_mesh_is_not_inside_out);
    tcase_add_loop_test(group, a_density_weighs_each_primitive, 0, 4);
    tcase_add_test(group, collada_has_its_unit_but_keeps_its_axes);
    tcase_add_test(group, meshes_are_found_where_people_keep_them);
    tcase_add_test(group, a_floating_joint_drops_the_world_and_an_srdf_excludes_pairs);
    tcase_add_loop_test(group, a_fault_is_named_with_its_line, 0, sizeof faults / sizeof *faults);
    tcase_add_test(group, a_damaged_file_is_refused_or_sound);
}
