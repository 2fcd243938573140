#include <stdlib.h>

#include "articulation/robot_kit.h"
#include "runtime/error.h"
#include "runtime/float_mode.h"

#define WATER 1000 /* kg/m^3 */

enum {
    ARM_JOINTS = 7,
    ARM_LINKS = ARM_JOINTS + 4,
    MILLIPEDE_PART_LINKS = 5
};

palpa_robot_shape_def palpa_default_robot_shape_def(palpa_robot_shape shape)
{
    return (palpa_robot_shape_def){.size = sizeof(palpa_robot_shape_def),
                                   .shape = shape,
                                   .floats = shape == PALPA_MILLIPEDE || shape == PALPA_AVATAR,
                                   .count = 20,
                                   .length = 0.1,
                                   .radius = 0.02,
                                   .mass = 1};
}

static void number_joint(pal_kit *kit, uint32_t link, const char *stem, unsigned number)
{
    snprintf(kit->names[link][1], PAL_KIT_NAME_SIZE, "%s%u", stem, number);
}

static void add_chain(pal_kit *kit)
{
    const palpa_robot_shape_def *def = kit->def;
    const double length = def->length, radius = def->radius;
    kit->max_effort = 1000;
    kit->max_speed = 100;
    uint32_t link = PALPA_NO_LINK;
    if (!def->floats) {
        link = pal_add_hinged(kit, link, (pal_hinge){0}, "link0");
        kit->links[link].joint.name = NULL;
    }
    for (unsigned i = 1; i <= def->count; i++) {
        const bool is_about_x = i % 2 || def->joints != PALPA_ALTERNATING_HINGES;
        const pal_hinge hinge = {{0, 0, -length}, {is_about_x, !is_about_x, 0}, -3.14, 3.14};
        link = pal_add_hinged(kit, link, hinge, "link%u", i);
        number_joint(kit, link, "joint", i);
        pal_add_piece(kit, (pal_piece){.to = {0, 0, -length}, .radius = radius});
        palpa_link_def *added = &kit->links[link];
        if (def->joints == PALPA_BALL_JOINTS && link > 0)
            added->joint.type = PALPA_BALL_JOINT;
        /* A rod's, with a little more across for its round ends. */
        const double across = (length * length + 5 * radius * radius) / 12;
        added->mass = def->mass;
        added->center[2] = -length / 2;
        dvec_put(added->inertia, 0,
                 dvec_scale((dvec){across, across, radius * radius / 2}, def->mass));
    }
}

static void add_millipede(pal_kit *kit)
{
    const double length = kit->def->length, radius = kit->def->radius, thin = radius / 4;
    kit->max_effort = 1000 * WATER * radius * radius * length * length;
    kit->max_speed = 20;
    uint32_t body = PALPA_NO_LINK;
    for (unsigned i = 1; i <= kit->def->count; i++) {
        const dvec at = i == 1 ? (dvec){0, 0, 3 * radius + thin} : (dvec){-length, 0, 0};
        body = pal_add_hinged(kit, body, (pal_hinge){at, {0, i % 2, 1 - i % 2}, -0.6, 0.6},
                              "body%u", i);
        pal_add_piece(kit, (pal_piece){.to = {-length, 0, 0}, .radius = radius});
        for (int side = 1; side >= -1; side -= 2) {
            const char *hand = side > 0 ? "left" : "right";
            const dvec knee = {0, side * 2.5 * radius, radius};
            const pal_hinge hip = {{-length / 2, side * radius, 0}, {0, 0, -side}, -0.6, 0.6};
            const uint32_t thigh = pal_add_hinged(kit, body, hip, "%s_thigh%u", hand, i);
            pal_add_piece(kit, (pal_piece){.to = knee, .radius = thin});
            pal_add_hinged(kit, thigh, (pal_hinge){knee, {side, 0, 0}, -0.6, 1}, "%s_shin%u", hand,
                           i);
            pal_add_piece(kit, (pal_piece){.to = {0, side * radius, -4 * radius}, .radius = thin});
        }
    }
}

static void add_gripper(pal_kit *kit, uint32_t hand)
{
    kit->max_effort = 70;
    kit->max_speed = 0.2;
    for (unsigned i = 0; i < 2; i++) {
        const double side = i ? -1 : 1;
        const pal_hinge slide = {{0, 0, 0.04}, {0, side, 0}, 0, 0.04};
        const uint32_t finger = pal_add_hinged(kit, hand, slide, "%s_finger", i ? "right" : "left");
        number_joint(kit, finger, "finger_joint", i + 1);
        pal_add_piece(kit, (pal_piece){{-0.012, 0, 0}, {0.012, side * 0.012, 0.08}, 0});
        kit->links[finger].joint.type = PALPA_PRISMATIC_JOINT;
        kit->links[finger].joint.mimics = i ? finger - 1 : PALPA_NO_LINK;
        kit->excluded[i] = finger; /* they touch when closed */
    }
    kit->excluded_count = 1;
    const uint32_t grip = pal_add_hinged(kit, hand, (pal_hinge){.at = {0, 0, 0.1}}, "grip");
    kit->links[grip].joint.type = PALPA_FIXED_JOINT;
}

static void add_arm(pal_kit *kit)
{
    /* How far each joint is above the one before, its limit, its effort, and its link. */
    static const struct {
        double rise, limit, effort;
        pal_piece piece;
    } parts[ARM_JOINTS] = {{0.08, 2.96, 200, {{0, 0, 0.05}, {0, 0, 0.22}, 0.06}},
                           {0.25, 2.09, 200, {{0, 0, 0}, {0, 0, 0.17}, 0.056}},
                           {0.2, 2.96, 120, {{0, 0, 0}, {0, 0, 0.17}, 0.052}},
                           {0.2, 2.09, 120, {{0, 0, 0}, {0, 0, 0.17}, 0.048}},
                           {0.2, 2.96, 60, {{0, 0, 0}, {0, 0, 0.17}, 0.043}},
                           {0.2, 2.09, 40, {{0, 0, 0}, {0, 0, 0.07}, 0.038}},
                           {0.1, 3.05, 40, {{-0.025, -0.06, 0}, {0.025, 0.06, 0.04}, 0}}};
    uint32_t link = pal_add_hinged(kit, PALPA_NO_LINK, (pal_hinge){0}, "base");
    pal_add_piece(kit, (pal_piece){{-0.09, -0.09, 0}, {0.09, 0.09, 0.08}, 0});
    kit->max_speed = 2.5;
    for (unsigned i = 0; i < ARM_JOINTS; i++) {
        const pal_hinge hinge = {
            {0, 0, parts[i].rise}, {0, i % 2, 1 - i % 2}, -parts[i].limit, parts[i].limit};
        kit->max_effort = parts[i].effort;
        link = pal_add_hinged(kit, link, hinge, "link%u", i + 1);
        number_joint(kit, link, "joint", i + 1);
        pal_add_piece(kit, parts[i].piece);
    }
    add_gripper(kit, link);
}

static const struct {
    const char *name;
    void (*add)(pal_kit *kit);
    size_t links, links_per_part;
} shapes[] = {{"chain", add_chain, 1, 1},
              {"millipede", add_millipede, 0, MILLIPEDE_PART_LINKS},
              {"avatar", pal_add_avatar, PAL_AVATAR_LINKS, 0},
              {"arm", add_arm, ARM_LINKS, 0}};

static palpa_status check_def(const palpa_robot_shape_def *def, palpa_error *error)
{
    PAL_TRY(pal_check_size(error, def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_robot_shape_def()"));
    if ((size_t)def->shape >= PAL_LENGTH(shapes) || (unsigned)def->joints > PALPA_BALL_JOINTS)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "the robot's shape, %d, or its kind of joints, %d, is not a known one",
                        (int)def->shape, (int)def->joints);
    if (shapes[def->shape].links_per_part == 0)
        return PALPA_OK;
    const char *name = shapes[def->shape].name;
    const size_t most =
        (PALPA_MAX_LINKS - shapes[def->shape].links) / shapes[def->shape].links_per_part;
    if (def->count < 1 || def->count > most)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "%s: the count is %zu, but must be from 1 to %zu", name, def->count, most);
    if (!(def->radius >= 1e-12 && 2 * def->radius < def->length && def->length <= 1e6))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "%s: the radius is %g m and the length %g m, but they must be from 1e-12 "
                        "to 1e6, and the radius below half of the length",
                        name, def->radius, def->length);
    if (def->shape == PALPA_CHAIN && !(def->mass > 0))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "chain: the mass of a link is %g kg, but must be above 0", def->mass);
    return PALPA_OK;
}

static palpa_status assemble(pal_kit *kit, palpa_robot **robot)
{
    shapes[kit->def->shape].add(kit);
    PAL_TRY(kit->status);
    palpa_robot_def def = palpa_default_robot_def();
    def.name = shapes[kit->def->shape].name;
    def.links = kit->links;
    def.link_count = kit->count;
    def.excluded = palpa_indices(kit->excluded, kit->excluded_count);
    def.density = WATER;
    def.frees_mimics = kit->def->frees_mimics;
    return palpa_create_robot(&def, robot, kit->error);
}

palpa_status palpa_make_robot(const palpa_robot_shape_def *def, palpa_robot **robot,
                              palpa_error *error)
{
    if (!robot)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the place for the new robot is NULL");
    *robot = NULL;
    PAL_TRY(check_def(def, error));
    const size_t room = shapes[def->shape].links + shapes[def->shape].links_per_part * def->count;
    pal_kit kit = {.def = def, .error = error};
    kit.links = calloc(room, sizeof *kit.links);
    kit.names = calloc(room, sizeof *kit.names);
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status =
        kit.links && kit.names ? assemble(&kit, robot) : PAL_NO_MEMORY(error);
    for (size_t i = 0; i < kit.piece_count; i++)
        palpa_free_mesh(&kit.meshes[i]);
    free(kit.links);
    free(kit.names);
    return pal_leave_default_mode(&callers, status);
}
