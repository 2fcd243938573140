/* Tools on rigs, with no tick. A `way` of 0 is the explicit integrator, and 1 the implicit one. */
#ifndef TESTS_HAPTICS_RIGGED_H
#define TESTS_HAPTICS_RIGGED_H

#include "geometry/pose.h"
#include "haptics/rig.h"
#include "support/worlds.h"

#define STEP (1.0 / 30)
#define STIFFNESS 500.0
#define GRAVITY 9.81
#define OPEN 0.8 /* rad: between the jaws of the forceps, as they are made */

typedef struct tool {
    palpa_world *world;
    palpa_body *parts[3];
    pal_coupling coupling;
    pal_rig *rig;
    palpa_handle handle;
} tool;

static inline palpa_world *world_for(int way, double gravity)
{
    palpa_world_def def = palpa_default_world_def();
    def.integrator = way ? PALPA_IMPLICIT : PALPA_EXPLICIT;
    dvec_put(def.gravity, 0, (dvec){0, 0, -gravity});
    return world_of(def);
}

static inline palpa_pose turned_at(dvec place, dvec axis, double angle)
{
    palpa_pose pose = palpa_pose_turned((double[]){axis.x, axis.y, axis.z}, angle);
    dvec_put(pose.position, 0, place);
    return pose;
}

static inline palpa_body *add_box(palpa_world *world, dvec min, dvec max, palpa_body_type type,
                                  palpa_pose pose, double friction)
{
    return add_rigid(world, box_mesh(min, max, 0), type, pose, friction);
}

/* 10 mm square, and of 10 g. Its tip is 0.1 m below its handle. */
static inline tool rod_at(palpa_world *world, double x, double z, double friction)
{
    tool t = {world, .handle.pose = palpa_pose_at(x, 0, z)};
    t.parts[0] = add_box(world, (dvec){-0.005, -0.005, -0.1}, (dvec){0.005, 0.005, 0}, PALPA_RIGID,
                         t.handle.pose, friction);
    t.coupling = (pal_coupling){.moving = {STIFFNESS, 0, 10},
                                .turning = {5, 0, 1},
                                .jaw = {0.05, 0, 0.05},
                                .reach = 0.1,
                                .shaft = {0, 0, 1}};
    return t;
}

/* A rod with jaws 30 mm long, hinged at its tip. They open along x. */
static inline tool forceps_at(palpa_world *world, double z)
{
    tool t = rod_at(world, 0, z, 0.5);
    t.coupling.jaw_count = 2;
    t.coupling.grasp_angle = 0.05;
    t.handle.jaw = t.coupling.first_jaw_angle = OPEN;
    for (int k = 0; k < 2; k++) {
        const dvec axis = {0, k ? 1 : -1, 0};
        t.coupling.hinges[k] = (pal_hinge){{0, 0, -0.1}, axis};
        t.parts[1 + k] =
            add_box(world, (dvec){k ? -0.002 : 0, -0.003, -0.03}, (dvec){k ? 0 : 0.002, 0.003, 0},
                    PALPA_RIGID, turned_at((dvec){0, 0, z - 0.1}, axis, OPEN / 2), 0.5);
    }
    return t;
}

static inline void rig(tool *t)
{
    OK(pal_create_rig(&t->coupling, t->parts, &t->rig));
}

static inline void end(tool *t)
{
    pal_destroy_rig(t->rig);
    palpa_destroy_world(t->world);
}

static inline void go(tool *t, palpa_pose pose, double jaw, int steps)
{
    const palpa_handle from = t->handle;
    for (int i = 1; i <= steps; i++) {
        const double share = (double)i / steps;
        t->handle = (palpa_handle){palpa_blend_poses(from.pose, pose, share),
                                   from.jaw + share * (jaw - from.jaw)};
        OK(pal_aim_rig(t->rig, t->handle, STEP));
        OK(palpa_step_world(t->world, STEP));
    }
}

static inline void stay(tool *t, int steps)
{
    go(t, t->handle.pose, t->handle.jaw, steps);
}

static inline dvec stretch_of(const tool *t)
{
    const palpa_pose pose = state_of(t->parts[0]).pose;
    return dvec_sub(dvec_at(t->handle.pose.position, 0), dvec_at(pose.position, 0));
}

static inline dvec twist_of(const tool *t)
{
    return pal_turn_between(state_of(t->parts[0]).pose, t->handle.pose);
}

static inline double jaw_angle_of(const tool *t, int k)
{
    return dvec_length(
        pal_turn_between(state_of(t->parts[0]).pose, state_of(t->parts[1 + k]).pose));
}

/* On all of its parts, in the last substep. */
static inline dvec contact_force(const tool *t)
{
    dvec sum = {0};
    for (uint32_t k = 0; k <= t->coupling.jaw_count; k++) {
        palpa_body_contacts list = {0};
        OK(palpa_read_contacts(t->world, t->parts[k], NULL, &list));
        for (size_t i = 0; i < list.count; i++)
            sum = dvec_add(sum, dvec_scale(dvec_at(list.contacts[i].force, 0),
                                           list.contacts[i].bodies[0] == t->parts[k] ? 1 : -1));
        palpa_free_body_contacts(&list);
    }
    return sum;
}

static inline palpa_body *add_tissue(palpa_world *world)
{
    palpa_body *block =
        add_soft(world, box_mesh((dvec){-0.03, -0.03, -0.03}, (dvec){0.03, 0.03, 0}, 0.01),
                 material(2e4, 0.4, 40));
    pin_between(block, (dvec){-1, -1, -1}, (dvec){1, 1, -0.029});
    return block;
}

#endif
