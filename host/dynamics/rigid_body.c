/* Adding and moving rigid and animated bodies. */
#include "dynamics/rigid_body.h"

#include <stdlib.h>

#include "dynamics/choice.h"
#include "dynamics/contact/faces.h"
#include "dynamics/contact/solid_body.h"
#include "dynamics/drive.h"
#include "dynamics/inertia.h"
#include "dynamics/layered/world/hooks.h"
#include "dynamics/rigid_motion.h"
#include "dynamics/state.h"
#include "palpa/mesh.h"
#include "runtime/array.h"
#include "runtime/float_mode.h"

palpa_rigid_body_def palpa_default_rigid_body_def(void)
{
    return (palpa_rigid_body_def){.size = sizeof(palpa_rigid_body_def),
                                  .type = PALPA_STATIC,
                                  .scale = 1,
                                  .pose = palpa_pose_at(0, 0, 0),
                                  .friction = 0.3,
                                  .density = 1000};
}

palpa_status pal_measure_surface(palpa_body *body, double *points)
{
    pal_rigid *rigid = &body->rigid;
    const palpa_mesh mesh = {.vertices = points,
                             .triangles = body->triangles,
                             .vertex_count = body->vertex_count,
                             .triangle_count = body->triangle_count};
    palpa_mesh_measures measures;
    PAL_TRY(palpa_measure_mesh(&mesh, &measures, pal_error(body->world->context)));
    rigid->min = dvec_at(measures.min, 0);
    rigid->max = dvec_at(measures.max, 0);
    rigid->centre = dvec_scale(dvec_add(rigid->min, rigid->max), 0.5);
    rigid->volume = measures.volume;
    body->soft.size = dvec_length(dvec_sub(rigid->max, rigid->min));
    body->soft.area = measures.area;
    /* As if its triangles were equal and even. */
    body->soft.mean_edge =
        fmin(1.52 * sqrt(measures.area / (double)body->triangle_count), body->soft.size);
    return PALPA_OK;
}

static palpa_status take_mesh(palpa_body *body, const palpa_rigid_body_def *def)
{
    palpa_context *context = body->world->context;
    pal_rigid *rigid = &body->rigid;
    if (!pal_is_posed(body) && def->type != PALPA_ANIMATED)
        return PAL_REFUSE_BODY(
            body, "%s",
            "type must be PALPA_STATIC, PALPA_KINEMATIC, PALPA_RIGID or PALPA_ANIMATED");
    if (def->field_resolution > 0 && def->type != PALPA_STATIC && def->type != PALPA_KINEMATIC)
        return PAL_REFUSE_BODY(body, "%s",
                               "only a static or kinematic body takes a field_resolution");
    if (def->triangles.count == 0 || def->triangles.count > PALPA_MAX_TRIANGLES)
        return PAL_REFUSE_BODY(body, "it has %zu triangles, but needs from 1 to %u",
                               def->triangles.count, PALPA_MAX_TRIANGLES);
    PAL_TRY(pal_take_vertices(body, def->vertices, def->scale, def->pose, &rigid->points));
    palpa_error what;
    pal_set_message(&what, "%s: triangles", body->name);
    PAL_TRY(pal_copy_indices(context, def->triangles, 3, body->vertex_count, what.message,
                             &body->triangles));
    body->triangle_count = def->triangles.count;

    rigid->target = def->pose;
    palpa_mesh mesh = {.vertices = rigid->points, .vertex_count = body->vertex_count};
    if (!pal_is_posed(body))
        PAL_TRY(palpa_place_mesh(&mesh, 1, def->pose, pal_error(context)));
    return pal_measure_surface(body, rigid->points);
}

static palpa_status check_motion(const palpa_body *body, dvec velocity, dvec spin)
{
    if (dvec_length(velocity) <= PAL_MAX_SPEED &&
        dvec_length(spin) * body->soft.size <= PAL_MAX_SPEED)
        return PALPA_OK;
    return PAL_REFUSE_BODY(body, "velocity and spin must be finite, and move it at most %g m/s",
                           PAL_MAX_SPEED);
}

static palpa_status take_mass(palpa_body *body, const palpa_rigid_body_def *def)
{
    pal_soft *soft = &body->soft;
    PAL_TRY(pal_check_setting(body, "density", def->density, 0x1p-1074));
    PAL_TRY(pal_check_setting(body, "mass", def->mass, 0));
    PAL_TRY(pal_check_setting(body, "damping", def->damping, 0));
    PAL_TRY(check_motion(body, dvec_at(def->velocity, 0), dvec_at(def->spin, 0)));
    if (!(soft->size >= 1e-7 && soft->size <= 1e7))
        return PAL_REFUSE_BODY(body, "it is %g m across, but must be from 1e-7 to 1e7; check scale",
                               soft->size);
    PAL_TRY(pal_weigh_rigid(body, def->density, def->mass));
    soft->damping = def->damping;
    if (body->thickness == 0) {
        const double depth =
            body->rigid.volume > 0 ? 2 * body->rigid.volume / soft->area : INFINITY;
        body->thickness = fmin(1e-3 * soft->size, 0.1 * fmin(soft->mean_edge, depth));
    }
    body->thickness = fmax(body->thickness, 1e-5 * soft->size);
    return pal_choose_units(body, soft->size, soft->mass);
}

/* Appends slots at rest, which `slices` describe but for their body and role. */
static palpa_status append_slots(palpa_body *body, vertex_slice *slices, size_t slot_count)
{
    palpa_world *world = body->world;
    const size_t first = world->shared.vertices.count, count = slot_count / SLICE;
    body->soft.first_slot = (uint32_t)pal_slot_count(world);
    body->soft.slot_count = (uint32_t)slot_count;
    for (size_t i = 0; i < count; i++) {
        slices[i].body = body->soft.index;
        slices[i].role = pal_is_posed(body) ? POSED_SLICE : TRACKED_SLICE;
    }
    PAL_TRY(pal_append(world->context, &world->shared.vertices, slices, count, sizeof *slices));
    pal_buffer *state = &world->states[PAL_NOW];
    PAL_TRY(pal_grow(world->context, state, (first + count) * sizeof(state_slice),
                     first * sizeof(state_slice)));
    return pal_fill(world->context, *state, first * sizeof(state_slice),
                    count * sizeof(state_slice), 0);
}

palpa_status pal_upload_points(palpa_body *body)
{
    const pal_rigid *rigid = &body->rigid;
    const double inset = rigid->is_inside_out ? -body->soft.now.inset : body->soft.now.inset;
    float(*points)[4] = calloc(body->vertex_count, sizeof *points);
    double *outward = calloc(body->vertex_count, sizeof(double[3]));
    palpa_status status =
        points && outward ? PALPA_OK : PAL_NO_MEMORY(pal_error(body->world->context));
    if (status == PALPA_OK && inset != 0)
        status = pal_find_outward(body, rigid->points, outward);
    for (size_t v = 0; v < body->vertex_count && status == PALPA_OK; v++)
        pal_put_floats(points[v], 1,
                       dvec_sub(dvec_sub(dvec_at(rigid->points, v), rigid->centre),
                                dvec_scale(dvec_at(outward, v), inset)));
    if (status == PALPA_OK)
        status = pal_write(body->world->context, body->world->shared.rigid_points.buffer,
                           rigid->first_point * sizeof *points, body->vertex_count * sizeof *points,
                           points);
    free(points);
    free(outward);
    return status;
}

static palpa_status append_points(palpa_body *body)
{
    pal_shared *points = &body->world->shared.rigid_points;
    PAL_TRY(pal_make_room(body->world->context, points, body->vertex_count, sizeof(float[4])));
    body->rigid.first_point = (uint32_t)points->count;
    points->count += body->vertex_count;
    PAL_TRY(pal_upload_points(body));
    return pal_append_faces(body);
}

double pal_radius_about(const palpa_body *body, dvec centre)
{
    double radius = 0;
    for (size_t i = 0; i < 3 * body->triangle_count; i++)
        radius = fmax(
            radius, dvec_length(dvec_sub(dvec_at(body->rigid.points, body->triangles[i]), centre)));
    return radius;
}

static palpa_status build_posed(palpa_body *body, const palpa_rigid_body_def *def)
{
    pal_rigid *rigid = &body->rigid;
    const bool is_free = pal_is_movable(body);
    if (is_free)
        PAL_TRY(take_mass(body, def));
    rigid->radius = pal_radius_about(body, rigid->centre);
    if (def->field_resolution > 0)
        rigid->radius = body->soft.size / 2;
    const pal_transform placement = pal_pose_transform(body->pose);
    body->soft.origin = pal_transform_point(&placement, rigid->centre);
    vertex_slice slices[VERTEX_BATCH / SLICE] = {0};
    PAL_TRY(append_slots(body, slices, VERTEX_BATCH));
    PAL_TRY(def->field_resolution > 0 ? pal_append_solid(body, def->field_resolution)
                                      : append_points(body));
    double motion[6];
    dvec_put(motion, 0, dvec_at(def->velocity, 0));
    dvec_put(motion, 1, dvec_at(def->spin, 0));
    return is_free ? pal_put_rigids(body->world, (pal_bodies){&body, 1}, &body->pose, motion)
                   : PALPA_OK;
}

/* They count as having mass only so that summaries see them. */
static palpa_status append_nodes(palpa_body *body, pal_pin pin, vertex_slice *slices,
                                 size_t slot_count)
{
    palpa_world *world = body->world;
    pal_soft *soft = &body->soft;
    soft->slots = malloc(body->vertex_count * sizeof *soft->slots);
    soft->pins = malloc(body->vertex_count * sizeof *soft->pins);
    if (!slices || !soft->slots || !soft->pins)
        return PAL_NO_MEMORY(pal_error(world->context));
    for (size_t v = 0; v < body->vertex_count; v++) {
        soft->slots[v] = (uint32_t)(pal_slot_count(world) + v);
        soft->pins[v] = (uint8_t)pin;
        slices[v / SLICE].mass[v % SLICE] = 1;
        pal_put_floats(&slices[v / SLICE].rest[0][v % SLICE], SLICE,
                       dvec_scale(dvec_sub(dvec_at(soft->rest, v), soft->origin), 1 / world->unit));
    }
    PAL_TRY(append_slots(body, slices, slot_count));
    return pal_append_faces(body);
}

palpa_status pal_append_nodes(palpa_body *body, pal_pin pin)
{
    const size_t slot_count = pal_blocks(body->vertex_count, VERTEX_BATCH) * VERTEX_BATCH;
    vertex_slice *slices = calloc(slot_count / SLICE, sizeof *slices);
    const palpa_status status = append_nodes(body, pin, slices, slot_count);
    free(slices);
    return status;
}

/* Each of its vertices is a pin. */
static palpa_status build_animated(palpa_body *body)
{
    palpa_world *world = body->world;
    pal_soft *soft = &body->soft;
    const double size = fmax(soft->size, 1e-7);
    if (world->unit == 0) /* as if it were water */
        PAL_TRY(pal_choose_units(body, size, 100 * size * size * size));
    soft->unit = world->unit;
    soft->mass_unit = world->mass_unit;
    soft->rest = body->rigid.points;
    body->rigid.points = NULL;
    soft->origin = body->rigid.centre;
    return pal_append_nodes(body, PAL_HELD);
}

static palpa_status make(palpa_world *world, const void *given, palpa_body **made)
{
    const palpa_rigid_body_def *def = given;
    PAL_TRY(pal_check_size(pal_error(world->context), def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_rigid_body_def()"));
    PAL_TRY(pal_new_body(world, def->type, def->name, def->friction, def->contact_thickness, made));
    palpa_body *body = *made;
    PAL_TRY(take_mesh(body, def));
    /* Contact is measured in floats about the centre: this is some 16 times their rounding. */
    if (!pal_is_movable(body))
        body->thickness = fmax(body->thickness, 0x1p-21 * body->soft.size);
    return pal_is_posed(body) ? build_posed(body, def) : build_animated(body);
}

palpa_status palpa_add_rigid_body(palpa_world *world, const palpa_rigid_body_def *def,
                                  palpa_body **body)
{
    return pal_add_body(world, make, def, body);
}

palpa_status palpa_move_body(palpa_body *body, palpa_pose pose)
{
    if (!body)
        return PALPA_INVALID_ARGUMENT;
    if (body->layered)
        return pal_move_layered(body, pose);
    PAL_TRY(pal_require_type(body, PALPA_KINEMATIC));
    PAL_TRY(pal_check_pose(pose, body->name, pal_error(body->world->context)));
    body->rigid.target = pose;
    return PALPA_OK;
}

palpa_status pal_require_posed(const palpa_body *body)
{
    return pal_is_posed(body) ? PALPA_OK
                              : PAL_REFUSE_BODY(body, "%s", "this call needs a rigid body");
}

static palpa_status check_placing(const palpa_body *body, palpa_pose pose, const double *motion)
{
    PAL_TRY(pal_refuse_driven(body, "only its handle moves it"));
    PAL_TRY(pal_check_pose(pose, body->name, pal_error(body->world->context)));
    return motion ? check_motion(body, dvec_at(motion, 0), dvec_at(motion, 1)) : PALPA_OK;
}

palpa_status pal_place_bodies(palpa_body *model, pal_bodies peers, const palpa_pose *poses,
                              const double *motions)
{
    palpa_world *world = model->world;
    PAL_TRY(pal_require_posed(model));
    for (size_t i = 0; i < peers.count; i++)
        PAL_TRY(pal_in_scene(
            world, peers.bodies[i]->scene,
            check_placing(peers.bodies[i], poses[i], motions ? motions + 6 * i : NULL)));
    if (world->mass_unit > 0)
        PAL_TRY(pal_put_rigids(world, peers, poses, pal_is_movable(model) ? motions : NULL));
    for (size_t i = 0; i < peers.count; i++) {
        palpa_body *body = peers.bodies[i];
        body->pose = body->rigid.target = poses[i];
        body->rigid.last_velocity = body->rigid.last_spin = (dvec){0};
        body->soft.now.last_substep = 0;
        pal_scene_of(body)->parted = false;
    }
    return PALPA_OK;
}

palpa_status palpa_place_body(palpa_body *body, palpa_pose pose, const double velocity[3],
                              const double spin[3])
{
    if (!body)
        return PALPA_INVALID_ARGUMENT;
    double motion[6];
    dvec_put(motion, 0, velocity ? dvec_at(velocity, 0) : (dvec){0});
    dvec_put(motion, 1, spin ? dvec_at(spin, 0) : (dvec){0});
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(
        &callers, body->layered ? pal_place_layered(body, pose, motion)
                                : pal_place_bodies(body, (pal_bodies){&body, 1}, &pose, motion));
}
