#include "dynamics/drive.h"

#include <string.h>

#include "dynamics/drive_layout.h"
#include "dynamics/rigid_body.h"
#include "dynamics/rigid_motion.h"

pal_mass pal_own_mass(const palpa_body *body)
{
    if (body->rigid.drive)
        return body->rigid.drive->own;
    pal_mass own = {.mass = body->soft.mass, .centre = body->rigid.centre};
    memcpy(own.inertia, body->rigid.inertia, sizeof own.inertia);
    return own;
}

static palpa_status take_mass(palpa_body *body, const pal_mass *mass)
{
    body->soft.mass = mass->mass;
    body->rigid.centre = mass->centre;
    memcpy(body->rigid.inertia, mass->inertia, sizeof mass->inertia);
    body->rigid.radius = pal_radius_about(body, mass->centre);
    body->soft.now.last_substep = 0;
    body->world->laid_out = pal_scene_of(body)->parted = false;
    PAL_TRY(pal_upload_points(body));
    PAL_TRY(pal_fill(body->world->context, body->world->states[PAL_NOW],
                     body->soft.first_slot / SLICE * sizeof(state_slice), sizeof(state_slice), 0));
    return pal_put_rigids(body->world, (pal_bodies){&body, 1}, &body->pose, NULL);
}

palpa_status pal_attach_drive(palpa_body *body, pal_drive *d, const pal_mass *lent)
{
    d->own = pal_own_mass(body);
    body->rigid.drive = d;
    body->world->drive_count++;
    return take_mass(body, lent);
}

palpa_status pal_detach_drive(palpa_body *body)
{
    const pal_mass own = pal_own_mass(body);
    body->rigid.drive = NULL;
    body->world->drive_count--;
    return take_mass(body, &own);
}

palpa_status pal_refuse_driven(const palpa_body *body, const char *deed)
{
    if (body->rigid.jointed)
        return PAL_REFUSE_BODY(body, "%s",
                               "it is a link, and this call must be made for its whole jointed "
                               "body: see palpa/jointed.h");
    return body->rigid.drive || body->rigid.follows_handle
               ? PAL_REFUSE_BODY(
                     body, "it is part of a haptic tool, so %s; destroy the haptics first", deed)
               : PALPA_OK;
}

palpa_status pal_refuse_drives(const pal_scene *scene, const char *deed)
{
    FOR_EACH_BODY (body, scene)
        if (!body->rigid.jointed)
            PAL_TRY(pal_refuse_driven(body, deed));
    return PALPA_OK;
}

/* s: settling takes the goal all the way in its step of 1 s. */
static double time_to_target(const palpa_body *body)
{
    const double left = body->rigid.drive->left;
    return body->world->implicit.settles && left > 0 ? 1 : left;
}

static palpa_pose goal_after(const palpa_body *body, double time)
{
    const pal_drive *d = body->rigid.drive;
    const double whole = time_to_target(body);
    return time < whole * (1 - 1e-9) ? palpa_blend_poses(d->goal, d->target, time / whole)
                                     : d->target;
}

/* `unit` is the device's of the force or the torque, and `stretch` that of the stretch. */
static drive_spring describe_spring(pal_spring spring, double unit, double stretch)
{
    return (drive_spring){pal_narrow(spring.stiffness * stretch / unit),
                          pal_narrow(spring.damping * stretch / unit),
                          pal_narrow(fmin(spring.limit / unit, 1e30))};
}

static void put_tidy(float to[3], dvec a, double unit)
{
    float low[3];
    pal_put_fine(to, low, 1, dvec_scale(a, 1 / unit));
}

static drive describe_drive(const palpa_body *body)
{
    const palpa_world *world = body->world;
    const pal_drive *d = body->rigid.drive;
    const pal_span *span = &pal_scene_of(body)->span;
    const double force = world->mass_unit * world->unit, whole = time_to_target(body);
    /* Where runs start depends on the other scenes, so a proxy's times count from its span's. */
    const uint32_t done = span->count ? span->done : 0;
    const double time = span->start - d->began + (d->is_proxy ? 0 : done * span->substep);
    const palpa_pose goal = goal_after(body, time);
    drive made = {.slot = body->soft.first_slot,
                  .skipped = d->is_proxy ? done : 0,
                  .tally = !d->is_proxy             ? TALLY_NONE
                           : time == 0 && done == 0 ? TALLY_ANEW
                                                    : TALLY_ON,
                  .lead = d->lead ? d->lead->soft.index : NOTHING,
                  .next = d->next ? d->next->soft.index : NOTHING,
                  .moving = describe_spring(d->moving, force, world->unit),
                  .turning = describe_spring(d->turning, force * world->unit, 1),
                  .lasts = time < whole * (1 - 1e-9) ? (float)(whole - time) : 0};
    put_tidy(made.goal, dvec_sub(dvec_at(goal.position, 0), pal_frame_origin(&body->soft)),
             world->unit);
    pal_put_rotation(made.base, goal);
    put_tidy(made.axis, d->axis, 1);
    if (made.lasts > 0) {
        put_tidy(made.velocity,
                 dvec_sub(dvec_at(d->target.position, 0), dvec_at(d->goal.position, 0)),
                 whole * world->unit);
        put_tidy(made.spin, pal_turn_between(d->goal, d->target), whole);
    }
    if (d->has_weight) {
        put_tidy(made.weight, dvec_scale(dvec_at(world->def.gravity, 0), d->own.mass), force);
        put_tidy(made.lever, dvec_sub(d->own.centre, body->rigid.centre), world->unit);
    }
    return made;
}

palpa_status pal_queue_drives(palpa_world *world)
{
    if (world->drive_count == 0)
        return PALPA_OK;
    const size_t size = world->body_count * sizeof(drive);
    PAL_TRY(pal_reserve_staging(world, &world->staged_drives, size));
    PAL_TRY(pal_reserve(world->context, &world->drives, size));
    drive *drives = world->staged_drives.bytes;
    for (size_t i = 0; i < world->body_count; i++)
        drives[i] = world->bodies[i]->rigid.drive ? describe_drive(world->bodies[i]) : (drive){0};
    return pal_queue_write(world->context, world->drives, 0, size, drives);
}

void pal_advance_goal(palpa_body *body, double dt)
{
    pal_drive *d = body->rigid.drive;
    const double whole = time_to_target(body);
    d->goal = goal_after(body, dt);
    d->left = dt < whole * (1 - 1e-9) ? whole - dt : 0;
}
