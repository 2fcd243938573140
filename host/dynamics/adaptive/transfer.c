#include "dynamics/adaptive/transfer.h"

#include <stdlib.h>
#include <string.h>

#include "dynamics/state.h"

/* What a vertex has beside its position and its velocity. Contact's push is over its mass. */
enum {
    PUSH,
    LAST_MOVE,
    LAST_GAIN,
    EXTRAS
};

/* Three numbers for each vertex, but for the extras, which have three of those. */
typedef struct fields {
    double *points, *velocities, *extras, *impulses;
} fields;

static void take_state(const palpa_body *body, const state_slice *state, fields f)
{
    const pal_soft *soft = &body->soft;
    for (size_t v = 0; v < body->vertex_count; v++) {
        if (soft->slots[v] == PAL_NO_SLOT)
            continue;
        const size_t i = soft->slots[v] - soft->first_slot, lane = i % SLICE;
        const state_slice *slice = state + i / SLICE;
        dvec_put(f.points, v, pal_get_position(soft, state, v));
        dvec_put(f.velocities, v, pal_get_velocity(soft, state, v));
        dvec_put(f.extras, EXTRAS * v + PUSH,
                 dvec_scale(pal_get_pushed(soft, state, v), 1 / soft->masses[v]));
        dvec_put(f.extras, EXTRAS * v + LAST_MOVE,
                 pal_get_floats(&slice->last_move[0][0] + lane, SLICE));
        dvec_put(f.extras, EXTRAS * v + LAST_GAIN,
                 pal_get_floats(&slice->last_gain[0][0] + lane, SLICE));
    }
}

static void put_state(const palpa_body *body, fields f, state_slice *state)
{
    const pal_soft *soft = &body->soft;
    for (size_t v = 0; v < body->vertex_count; v++) {
        if (soft->slots[v] == PAL_NO_SLOT)
            continue;
        const size_t i = soft->slots[v] - soft->first_slot, lane = i % SLICE;
        state_slice *slice = state + i / SLICE;
        pal_put_position(soft, state, v, dvec_at(f.points, v));
        pal_put_velocity(soft, state, v, dvec_at(f.velocities, v));
        pal_put_floats(slice->pushed[lane], 1,
                       dvec_scale(dvec_at(f.extras, EXTRAS * v + PUSH), soft->masses[v]));
        pal_put_floats(&slice->last_move[0][0] + lane, SLICE,
                       dvec_at(f.extras, EXTRAS * v + LAST_MOVE));
        pal_put_floats(&slice->last_gain[0][0] + lane, SLICE,
                       dvec_at(f.extras, EXTRAS * v + LAST_GAIN));
    }
}

/* For a density of 1, about the centre. */
typedef struct whirl {
    dvec centre, momentum, inertia[3];
} whirl;

static whirl whirl_of(const palpa_body *body, fields f)
{
    const double *volumes = body->soft.adaptive->weave->volumes;
    whirl w = {.centre = {0}};
    double total = 0;
    for (size_t v = 0; v < body->vertex_count; v++) {
        w.centre = dvec_add(w.centre, dvec_scale(dvec_at(f.points, v), volumes[v]));
        total += volumes[v];
    }
    w.centre = dvec_scale(w.centre, 1 / total);
    for (size_t v = 0; v < body->vertex_count; v++) {
        const dvec arm = dvec_sub(dvec_at(f.points, v), w.centre),
                   moment = dvec_scale(arm, volumes[v]);
        const double square = dvec_dot(arm, moment);
        w.momentum = dvec_add(w.momentum, dvec_cross(moment, dvec_at(f.velocities, v)));
        w.inertia[0] =
            dvec_add(w.inertia[0], dvec_sub((dvec){square, 0, 0}, dvec_scale(arm, moment.x)));
        w.inertia[1] =
            dvec_add(w.inertia[1], dvec_sub((dvec){0, square, 0}, dvec_scale(arm, moment.y)));
        w.inertia[2] =
            dvec_add(w.inertia[2], dvec_sub((dvec){0, 0, square}, dvec_scale(arm, moment.z)));
    }
    return w;
}

/* Each active vertex gets its share of the momentum that its new triangles cannot follow. */
static void hand_over_momentum(const palpa_body *body, fields f)
{
    const pal_soft *soft = &body->soft;
    const pal_weave *weave = soft->adaptive->weave;
    memcpy(f.impulses, f.velocities, body->vertex_count * sizeof(double[3]));
    pal_fill_inactive(body, f.velocities);
    for (size_t i = 0; i < 3 * body->vertex_count; i++)
        f.impulses[i] = (f.impulses[i] - f.velocities[i]) * pal_callers_mass(body, i / 3);
    pal_gather_to_active(&weave->levels, soft->adaptive->active, f.impulses);
    for (size_t i = 0; i < 3 * body->vertex_count; i++)
        if (soft->slots[i / 3] != PAL_NO_SLOT && soft->pins[i / 3] == PAL_UNPINNED)
            f.velocities[i] += f.impulses[i] / (soft->masses[i / 3] * pal_mass_unit(soft));
}

static void coarsen(const palpa_body *body, fields f)
{
    bool is_free = true;
    for (size_t v = 0; v < body->vertex_count; v++)
        is_free &= body->soft.pins[v] == PAL_UNPINNED;
    const whirl before = is_free ? whirl_of(body, f) : (whirl){.centre = {0}};
    hand_over_momentum(body, f);
    if (!is_free)
        return;
    /* What little that leaves of a torque goes to the cloth as a whole. */
    pal_fill_inactive(body, f.points);
    pal_fill_inactive(body, f.velocities);
    const whirl after = whirl_of(body, f);
    const dvec spin = dvec_solve(after.inertia, dvec_sub(before.momentum, after.momentum));
    for (size_t v = 0; v < body->vertex_count && dvec_is_finite(spin); v++)
        dvec_put(f.velocities, v,
                 dvec_add(dvec_at(f.velocities, v),
                          dvec_cross(spin, dvec_sub(dvec_at(f.points, v), after.centre))));
}

palpa_status pal_transfer_state(const palpa_body *old, const bool *was_active,
                                const state_slice *from, const palpa_body *body, state_slice *to)
{
    const pal_levels *levels = &body->soft.adaptive->weave->levels;
    const size_t count = body->vertex_count;
    double *numbers = calloc(count, sizeof(double[3 + EXTRAS][3]));
    if (!numbers)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    const fields f = {numbers, numbers + 3 * count, numbers + 9 * count, numbers + 6 * count};
    take_state(old, from, f);
    pal_spread_from_active(levels, was_active, f.points);
    pal_spread_from_active(levels, was_active, f.velocities);
    bool loses = false;
    for (size_t v = 0; v < count; v++) {
        loses |= was_active[v] && pal_is_inactive(body, v);
        if (!was_active[v] && !pal_is_inactive(body, v))
            pal_put_between_ends(levels, v, f.extras, (size_t)3 * EXTRAS);
    }
    if (loses)
        coarsen(body, f);
    put_state(body, f, to);
    free(numbers);
    return PALPA_OK;
}
