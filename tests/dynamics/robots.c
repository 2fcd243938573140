#include "robots.h"

#include <stdlib.h>

static palpa_robot *made[256];
static size_t made_count;

static void destroy_robots(void)
{
    while (made_count > 0)
        palpa_destroy_robot(made[--made_count]);
}

static palpa_robot **next_robot(void)
{
    ck_assert_uint_lt(made_count, sizeof made / sizeof(palpa_robot *));
    if (made_count == 0)
        atexit(destroy_robots);
    return made + made_count++;
}

const palpa_robot *robot_of_boxes(const box_link *boxes, size_t count)
{
    palpa_link_def links[8];
    palpa_mesh meshes[8] = {{0}};
    for (size_t i = 0; i < count; i++) {
        const box_link *box = boxes + i;
        links[i] = palpa_default_link_def();
        links[i].parent = i ? box->parent : PALPA_NO_LINK;
        links[i].joint.type = box->type;
        dvec_put(links[i].joint.origin.position, 0, box->origin);
        if (dvec_length(box->axis) > 0)
            dvec_put(links[i].joint.axis, 0, box->axis);
        if (box->max_effort > 0)
            links[i].joint.max_effort = box->max_effort;
        if (dvec_length(box->max) == 0)
            continue;
        meshes[i] = box_mesh(box->min, box->max, 0);
        links[i].vertices = palpa_doubles(meshes[i].vertices, meshes[i].vertex_count);
        links[i].triangles = palpa_indices(meshes[i].triangles, meshes[i].triangle_count);
    }
    palpa_robot_def def = palpa_default_robot_def();
    def.links = links;
    def.link_count = count;
    def.density = 1000;
    palpa_robot **robot = next_robot();
    palpa_error error;
    ck_assert_msg(palpa_create_robot(&def, robot, &error) == PALPA_OK, "%s", error.message);
    for (size_t i = 0; i < count; i++)
        palpa_free_mesh(meshes + i);
    return *robot;
}

const palpa_robot *robot_of_shape(palpa_robot_shape_def def)
{
    palpa_robot **robot = next_robot();
    palpa_error error;
    ck_assert_msg(palpa_make_robot(&def, robot, &error) == PALPA_OK, "%s", error.message);
    return *robot;
}

const palpa_robot *plunger(double max_effort)
{
    const box_link links[] = {{.type = PALPA_FIXED_JOINT},
                              {.type = PALPA_PRISMATIC_JOINT,
                               .axis = {0, 0, 1},
                               .min = {-0.02, -0.02, 0},
                               .max = {0.02, 0.02, 0.04},
                               .max_effort = max_effort}};
    return robot_of_boxes(links, 2);
}

const palpa_robot *cable(size_t count, bool floats)
{
    palpa_robot_shape_def def = palpa_default_robot_shape_def(PALPA_CHAIN);
    def.count = count;
    def.floats = floats;
    def.joints = floats ? PALPA_PARALLEL_HINGES : def.joints;
    def.length = 0.03;
    def.radius = 0.006;
    def.mass = 0.01;
    def.damping = 5e-4;
    return robot_of_shape(def);
}

palpa_jointed_body *add_robot(palpa_world *world, const palpa_robot *robot, palpa_pose pose,
                              const double *q, double friction)
{
    palpa_jointed_def def = palpa_default_jointed_def();
    def.name = "robot";
    def.pose = pose;
    def.q = q;
    def.friction = friction;
    palpa_jointed_body *jointed = NULL;
    OK(palpa_add_jointed_body(world, robot, &def, &jointed));
    return jointed;
}

palpa_pose lying_at(double x, double y, double z)
{
    return (palpa_pose){{x, y, z}, {0.5, -0.5, -0.5, 0.5}};
}

void aim_motor(palpa_jointed_body *jointed, uint32_t link, palpa_motor_mode mode, double target)
{
    OK(palpa_set_jointed_motor(jointed, link, &(palpa_motor){.mode = mode, .target = {target}}));
}

palpa_body_state whole_state(palpa_jointed_body *jointed)
{
    palpa_body_state state = {.size = sizeof state};
    OK(palpa_measure_jointed_body(jointed, &state));
    return state;
}

void assert_clear_of(palpa_jointed_body *jointed, const palpa_robot *robot, palpa_body *body)
{
    for (uint32_t l = 0; l < palpa_describe_robot(robot)->def.link_count; l++) {
        palpa_body *link = palpa_link_body(jointed, l);
        ck_assert_msg(!link || state_of(link).type == PALPA_STATIC || !surfaces_meet(link, body),
                      "link %u crosses", l);
    }
}

void reach_down(double height, double opening, double q[8])
{
    /* Its shoulder is 0.33 m high, each arm 0.4 m long, and its wrist 0.2 m above the grip. */
    const double out = 0.45, up = height + 0.2 - 0.33, elbow = 2 * acos(hypot(out, up) / 0.8);
    const double shoulder = atan2(out, up) - elbow / 2;
    const double all[8] = {0, shoulder, 0, elbow, 0, M_PI - shoulder - elbow, 0, opening};
    memcpy(q, all, sizeof all);
}

void aim_arm(palpa_jointed_body *arm, const double q[8])
{
    for (uint32_t j = 0; j < 8; j++)
        aim_motor(arm, j + 1, PALPA_MOTOR_POSITION, q[j]);
}
