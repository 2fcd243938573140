/* Adding and removing jointed bodies. */
#include <stdlib.h>
#include <string.h>

#include "dynamics/drive.h"
#include "dynamics/jointed/coupling.h"
#include "dynamics/jointed/jointed.h"
#include "dynamics/removal.h"
#include "dynamics/rigid_body.h"
#include "dynamics/ties/store.h"
#include "runtime/float_mode.h"

/* Of the size of a sliding link: links beyond it that add up to less are its wrist. */
#define WRIST_SHARE 0.25

palpa_jointed_def palpa_default_jointed_def(void)
{
    return (palpa_jointed_def){.size = sizeof(palpa_jointed_def),
                               .pose = palpa_pose_at(0, 0, 0),
                               .friction = palpa_default_rigid_body_def().friction,
                               .self_contact = true};
}

palpa_status pal_name_jointed(const palpa_jointed_body *jointed, palpa_status status)
{
    palpa_error *error = pal_error(jointed->world->context);
    const palpa_error cause = *error;
    return status == PALPA_OK ? status
                              : PAL_FAIL(error, status, "%s: %s", jointed->name, cause.message);
}

/* m: the diagonal of its box. */
static double size_of(const pal_segment *segment)
{
    dvec min = {INFINITY, INFINITY, INFINITY}, max = dvec_scale(min, -1);
    for (size_t i = 0; i < 3 * segment->triangle_count; i++) {
        min = dvec_min(min, dvec_at(segment->vertices, segment->triangles[i]));
        max = dvec_max(max, dvec_at(segment->vertices, segment->triangles[i]));
    }
    return segment->triangle_count ? dvec_length(dvec_sub(max, min)) : 0;
}

/* A link is swung by the whole robot, and so moves faster for its size than a free body does. */
static double thickness_of(const pal_segment *segment, double whole_size)
{
    const double size = size_of(segment);
    return fmax(fmin(2e-4 * whole_size, 0.02 * size), 1e-3 * size);
}

static palpa_status add_segment(palpa_jointed_body *jointed, const palpa_jointed_def *given,
                                uint32_t s)
{
    const palpa_robot *robot = jointed->robot;
    const pal_segment *segment = robot->segments + s;
    const char *link = robot->info.def.links[segment->link].name;
    const bool is_fixed = segment->type == PALPA_FIXED_JOINT;
    palpa_error name;
    if (link)
        pal_set_message(&name, "%s/%s", given->name ? given->name : "robot", link);
    else
        pal_set_message(&name, "%s/%u", given->name ? given->name : "robot", segment->link);
    palpa_rigid_body_def def = palpa_default_rigid_body_def();
    def.name = name.message;
    def.type = is_fixed ? PALPA_STATIC : PALPA_RIGID;
    def.vertices = palpa_doubles((double *)segment->vertices, segment->vertex_count);
    def.triangles = palpa_indices((uint32_t *)segment->triangles, segment->triangle_count);
    def.pose = jointed->after[segment->link].pose;
    def.friction = given->friction;
    def.contact_thickness = given->contact_thickness != 0 || is_fixed
                                ? given->contact_thickness
                                : thickness_of(segment, jointed->size);
    def.mass = pal_coupled_mass(robot, s);
    PAL_TRY(palpa_add_rigid_body(jointed->world, &def, jointed->bodies + s));

    palpa_body *body = jointed->bodies[s];
    jointed->first = jointed->first ? jointed->first : body;
    body->rigid.jointed = jointed;
    body->rigid.segment = s;
    if (is_fixed)
        return PALPA_OK;
    const pal_mass lent = pal_proxy_mass(body);
    pal_drive *d = jointed->drives + s;
    *d = (pal_drive){.is_proxy = true, .goal = def.pose, .target = def.pose};
    const palpa_status status = pal_attach_drive(body, d, &lent);
    d->own = (pal_mass){.mass = segment->mass, .centre = segment->centre};
    memcpy(d->own.inertia, segment->inertia, sizeof d->own.inertia);
    return status;
}

/* The wrist of a long shaft is drawn through what that slides in, and its links nest in each other,
 * with less room than contact needs. Returns that guide, or PAL_NO_SEGMENT if this is no wrist. */
static uint32_t guide_of(const palpa_jointed_body *jointed, uint32_t s)
{
    const pal_segment *segments = jointed->robot->segments;
    double reach = 0;
    for (; s > 0 && segments[s].type != PALPA_PRISMATIC_JOINT; s = segments[s].parent)
        reach += jointed->bodies[s] ? jointed->bodies[s]->soft.size : 0;
    return s > 0 && jointed->bodies[s] && reach < WRIST_SHARE * jointed->bodies[s]->soft.size
               ? segments[s].carrier
               : PAL_NO_SEGMENT;
}

/* Whether b carries a, and is the guide or lies beyond it. */
static bool nests_in(const palpa_robot *robot, uint32_t a, uint32_t b, uint32_t guide)
{
    if (guide == PAL_NO_SEGMENT || b < guide)
        return false;
    while (a > b)
        a = robot->segments[a].parent;
    return a == b;
}

static palpa_status exclude_pairs(const palpa_jointed_body *jointed, bool self_contact)
{
    palpa_body *const *bodies = jointed->bodies;
    for (uint32_t a = 0; a < jointed->robot->segment_count; a++) {
        const uint32_t guide = guide_of(jointed, a);
        for (uint32_t b = 0; b < a && bodies[a]; b++)
            if (bodies[b] && !(self_contact && pal_segments_collide(jointed->robot, a, b) &&
                               !nests_in(jointed->robot, a, b, guide)))
                PAL_TRY(pal_add_link(bodies[a], bodies[b], PAL_IGNORED, 0, &(pal_pile){0}));
    }
    return PALPA_OK;
}

static palpa_status build(palpa_jointed_body *jointed, const palpa_jointed_def *def)
{
    const palpa_robot *robot = jointed->robot;
    palpa_error *error = pal_error(jointed->world->context);
    bool can_touch = false;
    double *reaches = jointed->start;
    for (uint32_t s = 0; s < robot->segment_count; s++) {
        const pal_segment *segment = robot->segments + s;
        reaches[s] = size_of(segment) + (s ? reaches[segment->parent] : 0);
        jointed->size = fmax(jointed->size, reaches[s]);
        can_touch |= segment->triangle_count > 0 && segment->type != PALPA_FIXED_JOINT;
    }
    if (!can_touch)
        return PAL_REFUSE_JOINTED(jointed, "%s",
                                  "no link that moves has a surface, so nothing could touch it; "
                                  "give it collision shapes, or step it as a palpa_linkage");
    PAL_TRY(pal_name_jointed(jointed,
                             palpa_set_linkage_state(jointed->linkage, def->q, def->v, error)));
    PAL_TRY(palpa_read_link_motion(jointed->linkage, PALPA_NO_LINK, jointed->after, error));
    for (uint32_t s = 0; s < robot->segment_count; s++)
        if (robot->segments[s].triangle_count > 0)
            PAL_TRY(add_segment(jointed, def, s));
    PAL_TRY(exclude_pairs(jointed, def->self_contact));
    return pal_place_proxies(&jointed, 1);
}

/* From the last, so that few ranks change. Only a fault of the device makes it fail. */
static palpa_status take_apart(palpa_jointed_body *jointed)
{
    palpa_status status = PALPA_OK;
    for (size_t s = jointed->bodies ? jointed->robot->segment_count : 0; s-- > 0;) {
        palpa_body *body = jointed->bodies[s];
        if (!body)
            continue;
        jointed->world->drive_count -= body->rigid.drive != NULL;
        body->rigid.drive = NULL;
        body->rigid.jointed = NULL;
        status = status == PALPA_OK ? palpa_remove_body(body) : status;
    }
    pal_free_jointed(jointed);
    return status;
}

static palpa_status add(palpa_world *world, const palpa_robot *robot, const palpa_jointed_def *def,
                        palpa_jointed_body **made)
{
    PAL_TRY(pal_check_size(pal_error(world->context), &def->size, sizeof *def,
                           "start from palpa_default_jointed_def()"));
    if (!robot)
        return PAL_REFUSE(world->context, "the robot is NULL");
    palpa_linkage_def moving = palpa_default_linkage_def();
    moving.pose = def->pose;
    moving.active = def->active;
    moving.tolerance = def->tolerance;
    memcpy(moving.gravity, world->def.gravity, sizeof moving.gravity);
    const palpa_status status = pal_new_jointed(world, robot, &moving, made);
    if (!*made)
        return status;
    pal_name_body(world, def->name, (*made)->name);
    PAL_TRY(pal_name_jointed(*made, status));
    return build(*made, def);
}

palpa_status palpa_add_jointed_body(palpa_world *world, const palpa_robot *robot,
                                    const palpa_jointed_def *def, palpa_jointed_body **jointed)
{
    if (jointed)
        *jointed = NULL;
    if (!world)
        return PALPA_INVALID_ARGUMENT;
    const palpa_jointed_def defaults = palpa_default_jointed_def();
    const double unit = world->unit, mass_unit = world->mass_unit;
    const fenv_t callers = pal_enter_default_mode();
    palpa_jointed_body *made = NULL;
    const palpa_status status = add(world, robot, def ? def : &defaults, &made);
    if (status == PALPA_OK) {
        pal_enlist_jointed(made);
    } else if (made) {
        const palpa_error cause = *pal_error(world->context);
        take_apart(made);
        pal_close_gaps(world);
        *pal_error(world->context) = cause;
        world->unit = unit;
        world->mass_unit = mass_unit;
    }
    if (jointed && status == PALPA_OK)
        *jointed = made;
    return pal_leave_default_mode(&callers, status);
}

palpa_status palpa_remove_jointed_body(palpa_jointed_body *jointed)
{
    if (!jointed)
        return PALPA_INVALID_ARGUMENT;
    palpa_jointed_body **place = &pal_scene_of(jointed->first)->jointed;
    while (*place != jointed)
        place = &(*place)->next;
    *place = jointed->next;
    return take_apart(jointed);
}

palpa_body *palpa_link_body(const palpa_jointed_body *jointed, uint32_t link)
{
    return jointed && link < jointed->robot->info.def.link_count
               ? jointed->bodies[jointed->robot->seats[link].segment]
               : NULL;
}
