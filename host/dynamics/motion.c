#include "dynamics/motion.h"

#include <stdlib.h>

#include "collision/internal.h"
#include "dynamics/adaptive/adaptive.h"
#include "dynamics/choice.h"
#include "dynamics/drive.h"
#include "dynamics/elements/forces.h"
#include "dynamics/kernels.h"
#include "dynamics/rigid_motion.h"
#include "dynamics/scenes.h"
#include "dynamics/state.h"
#include "dynamics/summary.h"

/* The bound on the frequency is never tight for a mesh of tets, so little margin is needed. */
#define STABLE_SHARE 0.98

double pal_stable_substep(const pal_soft *soft, double frequency)
{
    /* Leapfrog is stable while w^2 h (h + 2 viscosity) < 4. */
    const double squared = frequency * soft->shear * soft->unit / soft->mass_unit;
    const double limit = 4 / fmax(squared, 1e-12), viscosity = soft->viscosity;
    return limit > 0 ? STABLE_SHARE * limit / (sqrt(viscosity * viscosity + limit) + viscosity) : 0;
}

/* 1 - e^-x from additions and multiplications alone, whose bits no C library can change. */
static double decayed_share(double x)
{
    if (x > 40)
        return 1;
    int halvings = 0;
    for (; x > 0x1p-12; halvings++)
        x /= 2;
    double share = x * (1 - x / 2 * (1 - x / 3));
    for (; halvings > 0; halvings--)
        share *= 2 - share;
    return share;
}

/* Exact for drag and a constant force, however strong the drag. */
double pal_kick_gain(const pal_soft *soft, double time)
{
    const double loss = decayed_share(soft->damping * time);
    return loss > 1e-20 ? loss / soft->damping : time;
}

static body_span constants_for(const palpa_body *body, double substep)
{
    const palpa_world *world = body->world;
    const pal_soft *soft = &body->soft;
    body_span span = {.substep = (float)substep,
                      .elastic = pal_narrow(soft->shear * world->unit / world->mass_unit),
                      .viscosity = pal_narrow(soft->viscosity),
                      .damping = pal_narrow(soft->damping),
                      .thickness = (float)(body->thickness / world->unit),
                      .has_forces = soft->forces || body->layered,
                      .scene = body->scene};
    pal_put_floats(span.gravity, 1, dvec_scale(dvec_at(world->def.gravity, 0), 1 / world->unit));
    const double kicks[2] = {substep, (soft->now.last_substep + substep) / 2};
    for (size_t i = 0; i < 2; i++) {
        span.gain[i] = (float)pal_kick_gain(soft, kicks[i]);
        span.loss[i] = pal_narrow(soft->damping * pal_kick_gain(soft, kicks[i]));
    }
    if (body->layered) /* whose layer has the weight */
        span.gravity[0] = span.gravity[1] = span.gravity[2] = 0;
    if (body->rigid.drive) /* which gives it its weight and its drag */
        span.damping = span.loss[0] = span.loss[1] = span.gravity[0] = span.gravity[1] =
            span.gravity[2] = 0;
    return span;
}

/* With `levels`, every body takes a substep of no length. */
static palpa_status queue_constants(palpa_world *world, pal_scene_test is_chosen, bool levels)
{
    const size_t size = world->body_count * sizeof(body_span);
    PAL_TRY(pal_reserve_staging(world, &world->staged_spans, size));
    PAL_TRY(pal_reserve(world->context, &world->body_spans, size));
    body_span *spans = world->staged_spans.bytes;
    for (size_t i = 0; i < world->body_count; i++) {
        const palpa_body *body = world->bodies[i];
        const pal_scene *scene = pal_scene_of(body);
        spans[i] = constants_for(body, levels ? 0 : scene->span.substep);
        spans[i].ends = !levels && is_chosen(scene) && pal_may_end(world, scene);
        spans[i].idle = body->is_asleep || (!levels && !is_chosen(scene));
    }
    PAL_TRY(pal_queue_drives(world));
    return pal_queue_write(world->context, world->body_spans, 0, size, spans);
}

palpa_status pal_queue_constants(palpa_world *world, pal_scene_test is_chosen)
{
    return queue_constants(world, is_chosen, false);
}

palpa_status pal_queue_substep(palpa_world *world, pal_chunk chunk, uint32_t i)
{
    palpa_context *context = world->context;
    const pal_shared_arrays *shared = &world->shared;
    const pal_buffer before = world->states[i % 2 ? PAL_OTHER : PAL_NOW];
    const pal_buffer after = world->states[i % 2 ? PAL_NOW : PAL_OTHER];
    PAL_TRY(pal_queue_forces(world, chunk.clusters, before));
    PAL_TRY(
        PAL_LAUNCH(context, shared->has_viscosity ? &pal_move_viscous_vertices : &pal_move_vertices,
                   chunk.slots.count, PAL_BUFFER(shared->vertices.buffer),
                   PAL_BUFFER(shared->springs.buffer), PAL_BUFFER(shared->share_rows.buffer),
                   PAL_BUFFER(world->shares), PAL_BUFFER(world->body_spans), PAL_BUFFER(before),
                   PAL_BUFFER(after), PAL_BUFFER(world->scene_states), PAL_BUFFER(world->tracks),
                   PAL_UINT(i), PAL_UINT(world->tracking), PAL_UINT(chunk.slots.first)));
    return PAL_LAUNCH(
        context, &pal_move_rigids, world->body_count > world->soft_count ? chunk.bodies.count : 0,
        PAL_BUFFER(world->facts), PAL_BUFFER(world->body_spans), PAL_BUFFER(world->scene_states),
        PAL_BUFFER(before), PAL_BUFFER(after), PAL_BUFFER(world->tracks), PAL_BUFFER(world->drives),
        PAL_UINT(i), PAL_UINT(chunk.bodies.first));
}

/* Leapfrog's velocities are half a substep behind. A substep of no length makes up that half, in
 * PAL_OTHER and in the reports, for all bodies at once, so that reading each of many costs no more.
 * The caller adds contact, which is taken to push as it last did. */
static palpa_status level_velocities(palpa_world *world)
{
    PAL_TRY(pal_lay_out(world));
    PAL_TRY(pal_summarise(world));
    if (world->levelled)
        return PALPA_OK;
    FOR_EACH_SCENE (scene, world)
        pal_clear_scene_state(world, scene)->is_first = 1;
    PAL_TRY(pal_queue_scene_states(world));
    PAL_TRY(queue_constants(world, NULL, true));
    PAL_TRY(pal_queue_substep(world, pal_whole_world(world), 0));
    PAL_TRY(pal_wait_after(world->context, pal_queue_reports(world, PAL_OTHER)));
    world->levelled = true;
    return PALPA_OK;
}

static void get_motion(const palpa_body *body, const state_slice *before, double motion[6])
{
    const palpa_world *world = body->world;
    const double gain =
        body->rigid.drive ? 0 : pal_kick_gain(&body->soft, body->soft.now.last_substep / 2);
    dvec velocity, spin;
    pal_reported_motion(body, &velocity, &spin);
    dvec_put(
        motion, 0,
        dvec_add(velocity, dvec_scale(pal_get_floats(before->pushed[CENTRE_SLOT], 1),
                                      gain * world->unit * world->mass_unit / body->soft.mass)));
    const dvec torque = pal_get_floats(before->pushed[SPIN_SLOT], 1);
    const dvec kick = {dvec_dot(pal_get_floats(before->pushed[BASE_SLOT], 1), torque),
                       dvec_dot(pal_get_floats(before->pushed[BASE_SLOT + 1], 1), torque),
                       dvec_dot(pal_get_floats(before->pushed[BASE_SLOT + 2], 1), torque)};
    dvec_put(motion, 1, dvec_add(spin, dvec_scale(kick, gain > 0 ? 0.5 : 0)));
}

palpa_status pal_fetch_motions(pal_bodies peers, double *motions)
{
    palpa_world *world = peers.bodies[0]->world;
    state_slice *before = NULL;
    palpa_status status = level_velocities(world);
    if (status == PALPA_OK)
        status = pal_fetch_states(world, peers, PAL_NOW, &before);
    for (size_t i = 0; i < peers.count && status == PALPA_OK; i++)
        get_motion(peers.bodies[i], before + i * peers.bodies[i]->soft.slot_count / SLICE,
                   motions + 6 * i);
    free(before);
    return status;
}

static palpa_status get_velocities(const palpa_body *body, const state_slice *before,
                                   const state_slice *after, double *velocities)
{
    const pal_soft *soft = &body->soft;
    const double gain = soft->unit * pal_kick_gain(soft, soft->now.last_substep / 2);
    for (size_t v = 0; v < body->vertex_count; v++) {
        dvec velocity = {0};
        if (soft->slots[v] != PAL_NO_SLOT)
            velocity = dvec_add(pal_get_velocity(soft, after, v),
                                dvec_scale(pal_get_pushed(soft, before, v),
                                           soft->pins[v] ? 0 : gain / soft->masses[v]));
        dvec_put(velocities, v, velocity);
        if (!dvec_is_finite(velocity))
            return PAL_REFUSE_BODY(body, "the force on vertex %zu is too large for a float", v);
    }
    pal_fill_inactive(body, velocities);
    return PALPA_OK;
}

palpa_status pal_fetch_velocities(pal_bodies peers, double *velocities)
{
    palpa_world *world = peers.bodies[0]->world;
    state_slice *before = NULL, *after = NULL;
    palpa_status status = level_velocities(world);
    if (status == PALPA_OK)
        status = pal_fetch_states(world, peers, PAL_NOW, &before);
    if (status == PALPA_OK)
        status = pal_fetch_states(world, peers, PAL_OTHER, &after);
    for (size_t i = 0, first = 0; i < peers.count && status == PALPA_OK; i++) {
        const palpa_body *body = peers.bodies[i];
        status = pal_in_scene(world, body->scene,
                              get_velocities(body, before + first, after + first,
                                             velocities + 3 * i * body->vertex_count));
        first += body->soft.slot_count / SLICE;
    }
    free(before);
    free(after);
    return status;
}
