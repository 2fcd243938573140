#include "dynamics/state.h"

#include <stdlib.h>

#include "dynamics/kernels.h"

palpa_status pal_copy_states(palpa_world *world, unsigned to, unsigned from,
                             pal_scene_test is_chosen)
{
    /* Bodies lie in their order, so neighbours take one copy. */
    size_t first = 0, end = 0;
    for (size_t i = 0; i <= world->body_count; i++) {
        palpa_body *body = i < world->body_count ? world->bodies[i] : NULL;
        if (body && !is_chosen(pal_scene_of(body)))
            continue;
        const size_t start = body ? body->soft.first_slot / SLICE * sizeof(state_slice) : SIZE_MAX;
        if (start != end) {
            PAL_TRY(pal_copy(world->context, world->states[to], first, world->states[from], first,
                             end - first));
            first = start;
        }
        if (!body)
            break;
        end = start + body->soft.slot_count / SLICE * sizeof(state_slice);
        pal_soft_status *statuses[PAL_STATES] = {
            &body->soft.now, &body->soft.now, &body->soft.at_span_start, &body->soft.at_step_start};
        *statuses[to] = *statuses[from];
    }
    return PALPA_OK;
}

palpa_status pal_follow_body(palpa_body *body)
{
    palpa_world *world = body->world;
    pal_soft *soft = &body->soft;
    const dvec middle = dvec_scale(dvec_add(soft->now.min, soft->now.max), 0.5);
    const pal_transform placement =
        pal_pose_transform(pal_is_posed(body) ? soft->now.pose : body->pose);
    const dvec drift =
        dvec_sub(pal_is_posed(body) ? pal_transform_point(&placement, body->rigid.centre) : middle,
                 pal_frame_origin(soft));
    if (dvec_length(drift) < 0.35 * soft->size)
        return PALPA_OK;
    float step[3];
    pal_put_floats(step, 1, dvec_scale(drift, 1 / world->unit));
    PAL_TRY(PAL_LAUNCH(world->context, &pal_shift_vertices,
                       pal_is_posed(body) ? 1 : soft->slot_count,
                       PAL_BUFFER(world->states[PAL_NOW]), PAL_UINT(soft->first_slot),
                       PAL_FLOAT(-step[0]), PAL_FLOAT(-step[1]), PAL_FLOAT(-step[2])));
    soft->now.offset = dvec_add(soft->now.offset, dvec_scale(pal_get_floats(step, 1), world->unit));
    world->pairs.found = false;
    return PALPA_OK;
}

palpa_status pal_fetch_state(const palpa_body *body, state_slice **slices)
{
    return pal_fetch_state_from(body, PAL_NOW, slices);
}

palpa_status pal_fetch_state_from(const palpa_body *body, unsigned state, state_slice **slices)
{
    palpa_world *world = body->world;
    const size_t size = body->soft.slot_count / SLICE * sizeof **slices;
    *slices = malloc(size);
    if (!*slices)
        return PAL_NO_MEMORY(pal_error(world->context));
    return pal_read(world->context, world->states[state],
                    body->soft.first_slot / SLICE * sizeof **slices, size, *slices);
}

palpa_status pal_store_state(palpa_body *body, const state_slice *slices)
{
    palpa_world *world = body->world;
    world->summarised = false;
    body->soft.now.history.substep = 0;
    return pal_write(world->context, world->states[PAL_NOW],
                     body->soft.first_slot / SLICE * sizeof *slices,
                     body->soft.slot_count / SLICE * sizeof *slices, slices);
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
    pal_put_fine(slices[i / SLICE].shift[i % SLICE], &slices[i / SLICE].shift_low[0][i % SLICE],
                 SLICE, pal_shift_to(soft, v, position));
}

void pal_put_velocity(const pal_soft *soft, state_slice *slices, size_t v, dvec velocity)
{
    const size_t i = soft->slots[v] - soft->first_slot;
    pal_put_fine(slices[i / SLICE].velocity[i % SLICE],
                 &slices[i / SLICE].velocity_low[0][i % SLICE], SLICE,
                 dvec_scale(velocity, 1 / soft->unit));
}

dvec pal_get_pushed(const pal_soft *soft, const state_slice *slices, size_t v)
{
    const size_t i = soft->slots[v] - soft->first_slot;
    return pal_get_floats(slices[i / SLICE].pushed[i % SLICE], 1);
}
