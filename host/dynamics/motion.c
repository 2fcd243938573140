#include "dynamics/motion.h"

#include <stdlib.h>

#include "dynamics/elements/forces.h"
#include "dynamics/kernels.h"
#include "dynamics/state.h"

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
    const pal_soft *soft = &body->soft;
    body_span span = {.substep = (float)substep,
                      .elastic = pal_narrow(soft->shear * soft->unit / soft->mass_unit),
                      .viscosity = pal_narrow(soft->viscosity),
                      .thickness = (float)(soft->least_thickness / soft->unit),
                      .has_forces = soft->forces != NULL,
                      .first_phase = soft->first_phase,
                      .end_phase = soft->end_phase};
    pal_put_floats(span.gravity, 1,
                   dvec_scale(dvec_at(body->world->def.gravity, 0), 1 / soft->unit));
    const double kicks[2] = {substep, (soft->now.last_substep + substep) / 2};
    for (size_t i = 0; i < 2; i++) {
        span.gain[i] = (float)pal_kick_gain(soft, kicks[i]);
        span.loss[i] = pal_narrow(soft->damping * pal_kick_gain(soft, kicks[i]));
    }
    return span;
}

palpa_status pal_queue_constants(palpa_world *world, double substep)
{
    const size_t size = world->soft_count * sizeof(body_span);
    PAL_TRY(pal_stage(world, &world->staged_spans, size));
    PAL_TRY(pal_reserve(world->context, &world->body_spans, size));
    body_span *spans = world->staged_spans.bytes;
    for (size_t i = 0; i < world->body_count; i++)
        if (pal_is_soft(world->bodies[i]))
            spans[world->bodies[i]->soft.index] = constants_for(world->bodies[i], substep);
    return pal_queue_write(world->context, world->body_spans, 0, size, spans);
}

palpa_status pal_queue_substep(palpa_world *world, bool is_first)
{
    palpa_context *context = world->context;
    const pal_shared_arrays *shared = &world->shared;
    unsigned next = 0;
    PAL_TRY(pal_spare_state(world, &next));
    const pal_buffer before = world->states[world->state];
    PAL_TRY(pal_queue_forces(world, before));
    PAL_TRY(PAL_LAUNCH(context,
                       shared->has_viscosity ? &pal_move_viscous_vertices : &pal_move_vertices,
                       pal_slot_count(world), PAL_BUFFER(shared->vertices.buffer),
                       PAL_BUFFER(shared->springs.buffer), PAL_BUFFER(shared->share_rows.buffer),
                       PAL_BUFFER(world->shares), PAL_BUFFER(world->body_spans), PAL_BUFFER(before),
                       PAL_BUFFER(world->states[next]), PAL_UINT(is_first)));
    world->state = next;
    return PALPA_OK;
}

/* Leapfrog's velocities are half a substep behind. A substep of no length makes up that half,
 * into a state that is then thrown away, and contact is taken to push as it last did. */
palpa_status pal_fetch_velocities(palpa_body *body, double *velocities)
{
    palpa_world *world = body->world;
    const pal_soft *soft = &body->soft;
    const unsigned present = world->state;
    state_slice *before = NULL, *after = NULL;
    palpa_status status = pal_fetch_state(body, &before);
    if (status == PALPA_OK)
        status = pal_queue_constants(world, 0);
    if (status == PALPA_OK)
        status = pal_queue_substep(world, true);
    if (status == PALPA_OK)
        status = pal_fetch_state(body, &after);
    world->state = present;

    const double gain = soft->unit * pal_kick_gain(soft, soft->now.last_substep / 2);
    for (size_t v = 0; v < body->vertex_count && status == PALPA_OK; v++) {
        dvec velocity = {0};
        if (soft->slots[v] != PAL_NO_SLOT)
            velocity = dvec_add(pal_get_velocity(soft, after, v),
                                dvec_scale(pal_get_pushed(soft, before, v),
                                           soft->pins[v] ? 0 : gain / soft->masses[v]));
        dvec_put(velocities, v, velocity);
        if (!dvec_is_finite(velocity))
            status = PAL_REFUSE_BODY(body, "the force on vertex %zu is too large for a float", v);
    }
    free(before);
    free(after);
    return status;
}
