#include "dynamics/state.h"

#include <stdlib.h>

#include "dynamics/kernels.h"

static size_t state_size(const palpa_world *world)
{
    return world->shared.vertices.count * sizeof(state_slice);
}

palpa_status pal_spare_state(palpa_world *world, unsigned *spare)
{
    *spare = 0;
    while (*spare == world->state || *spare == world->state_at_span_start ||
           *spare == world->state_at_step_start)
        ++*spare;
    return pal_reserve(world->context, &world->states[*spare], state_size(world));
}

palpa_status pal_fork_state(palpa_world *world)
{
    unsigned spare = 0;
    PAL_TRY(pal_spare_state(world, &spare));
    PAL_TRY(pal_copy(world->context, world->states[spare], 0, world->states[world->state], 0,
                     state_size(world)));
    world->state = spare;
    world->summarised = false;
    return PALPA_OK;
}

palpa_status pal_follow_bodies(palpa_world *world)
{
    for (size_t i = 0; i < world->body_count; i++) {
        pal_soft *soft = &world->bodies[i]->soft;
        if (!pal_is_soft(world->bodies[i]))
            continue;
        const dvec middle = dvec_scale(dvec_add(soft->now.min, soft->now.max), 0.5);
        const dvec drift = dvec_scale(dvec_sub(middle, pal_frame_origin(soft)), 1 / soft->unit);
        if (dvec_length(drift) * soft->unit < 0.35 * soft->size)
            continue;
        float step[3];
        pal_put_floats(step, 1, drift);
        PAL_TRY(PAL_LAUNCH(world->context, &pal_shift_vertices, soft->slot_count,
                           PAL_BUFFER(world->states[world->state]), PAL_UINT(soft->first_slot),
                           PAL_FLOAT(-step[0]), PAL_FLOAT(-step[1]), PAL_FLOAT(-step[2])));
        soft->now.offset =
            dvec_add(soft->now.offset, dvec_scale(pal_get_floats(step, 1), soft->unit));
        world->pairs.found = false;
    }
    return PALPA_OK;
}

palpa_status pal_fetch_state(const palpa_body *body, state_slice **slices)
{
    palpa_world *world = body->world;
    const size_t size = body->soft.slot_count / SLICE * sizeof **slices;
    *slices = malloc(size);
    if (!*slices)
        return PAL_NO_MEMORY(pal_error(world->context));
    return pal_read(world->context, world->states[world->state],
                    body->soft.first_slot / SLICE * sizeof **slices, size, *slices);
}

palpa_status pal_store_state(palpa_body *body, const state_slice *slices)
{
    palpa_world *world = body->world;
    world->summarised = false;
    return pal_write(world->context, world->states[world->state],
                     body->soft.first_slot / SLICE * sizeof *slices,
                     body->soft.slot_count / SLICE * sizeof *slices, slices);
}

/* Splits a number as add_fine() would leave it. */
static void put_fine(float high[4], float low[3][SLICE], size_t lane, dvec a)
{
    const double numbers[3] = {a.x, a.y, a.z};
    for (size_t k = 0; k < 3; k++) {
        high[k] = fabs(numbers[k]) < 0x1p-40 ? 0.0F : (float)numbers[k];
        low[k][lane] = fabs(numbers[k] - high[k]) < 0x1p-60 ? 0.0F : (float)(numbers[k] - high[k]);
    }
}

static dvec get_fine(const float high[4], const float low[3][SLICE], size_t lane)
{
    return dvec_add(pal_get_floats(high, 1), (dvec){low[0][lane], low[1][lane], low[2][lane]});
}

dvec pal_get_velocity(const pal_soft *soft, const state_slice *slices, size_t v)
{
    const size_t i = soft->slots[v] - soft->first_slot;
    return dvec_scale(
        get_fine(slices[i / SLICE].velocity[i % SLICE], slices[i / SLICE].velocity_low, i % SLICE),
        soft->unit);
}

dvec pal_get_position(const pal_soft *soft, const state_slice *slices, size_t v)
{
    if (soft->slots[v] == PAL_NO_SLOT)
        return dvec_at(soft->rest, v);
    const size_t i = soft->slots[v] - soft->first_slot;
    const dvec shift =
        get_fine(slices[i / SLICE].shift[i % SLICE], slices[i / SLICE].shift_low, i % SLICE);
    return dvec_add(dvec_at(soft->rest, v),
                    dvec_add(soft->now.offset, dvec_scale(shift, soft->unit)));
}

void pal_put_position(const pal_soft *soft, state_slice *slices, size_t v, dvec position)
{
    const size_t i = soft->slots[v] - soft->first_slot;
    put_fine(slices[i / SLICE].shift[i % SLICE], slices[i / SLICE].shift_low, i % SLICE,
             pal_shift_to(soft, v, position));
}

void pal_put_velocity(const pal_soft *soft, state_slice *slices, size_t v, dvec velocity)
{
    const size_t i = soft->slots[v] - soft->first_slot;
    put_fine(slices[i / SLICE].velocity[i % SLICE], slices[i / SLICE].velocity_low, i % SLICE,
             dvec_scale(velocity, 1 / soft->unit));
}

dvec pal_get_pushed(const pal_soft *soft, const state_slice *slices, size_t v)
{
    const size_t i = soft->slots[v] - soft->first_slot;
    const state_slice *slice = &slices[i / SLICE];
    return slice->shift[i % SLICE][3] > 0 ? pal_get_floats(&slice->pushed[0][i % SLICE], SLICE)
                                          : (dvec){0};
}
