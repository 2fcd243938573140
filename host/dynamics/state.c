#include "dynamics/state.h"

#include <stdlib.h>

#include "dynamics/kernels.h"

palpa_status pal_copy_states(palpa_world *world, unsigned to, unsigned from,
                             pal_scene_test is_chosen)
{
    pal_copies copies = {0};
    for (size_t i = 0; i < world->body_count; i++) {
        palpa_body *body = world->bodies[i];
        const pal_part part = body->parts[PAL_VERTICES];
        if (!is_chosen(pal_scene_of(body)))
            continue;
        if (!body->is_asleep)
            pal_plan_copy(&copies, part.first, part.first, part.count, sizeof(state_slice), NULL);
        pal_soft_status *statuses[PAL_STATES] = {
            &body->soft.now, &body->soft.now, &body->soft.at_span_start, &body->soft.at_step_start};
        *statuses[to] = *statuses[from];
    }
    return pal_queue_copies(world, &copies, world->states[to], world->states[from]);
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
    if (dvec_length(drift) < 0.35 * soft->size || body->is_asleep)
        return PALPA_OK;
    float step[3];
    pal_put_floats(step, 1, dvec_scale(drift, 1 / world->unit));
    PAL_TRY(PAL_LAUNCH(world->context, &pal_shift_vertices,
                       pal_is_posed(body) ? 1 : soft->slot_count,
                       PAL_BUFFER(world->states[PAL_NOW]), PAL_UINT(soft->first_slot),
                       PAL_FLOAT(-step[0]), PAL_FLOAT(-step[1]), PAL_FLOAT(-step[2])));
    soft->now.offset = dvec_add(soft->now.offset, dvec_scale(pal_get_floats(step, 1), world->unit));
    pal_outdate_pairs(world, pal_scene_of(body));
    return PALPA_OK;
}

size_t pal_plan_packing(pal_copies *copies, pal_bodies all, size_t slice_size, bool packs)
{
    size_t packed = 0;
    for (size_t i = 0; i < all.count; i++) {
        const size_t first = all.bodies[i]->soft.first_slot / SLICE,
                     count = all.bodies[i]->soft.slot_count / SLICE;
        pal_plan_copy(copies, packs ? packed : first, packs ? first : packed, count, slice_size,
                      NULL);
        packed += count;
    }
    return packed * slice_size;
}

palpa_status pal_fetch_states(palpa_world *world, pal_bodies all, unsigned state,
                              state_slice **slices)
{
    pal_copies copies = {0};
    const size_t size = pal_plan_packing(&copies, all, sizeof **slices, true);
    *slices = malloc(size + 1);
    if (*slices)
        return pal_gather(world, &copies, *slices, size, world->states[state]);
    free(copies.list);
    return PAL_NO_MEMORY(pal_error(world->context));
}

void pal_note_edits(palpa_world *world, pal_bodies all)
{
    world->summarised = false;
    for (size_t i = 0; i < all.count; i++)
        if (pal_is_movable(all.bodies[i]))
            all.bodies[i]->soft.now.history.substep = 0;
}

palpa_status pal_store_states(palpa_world *world, pal_bodies all, const state_slice *slices)
{
    pal_copies copies = {0};
    const size_t size = pal_plan_packing(&copies, all, sizeof *slices, false);
    world->summarised = false;
    return pal_scatter(world, &copies, world->states[PAL_NOW], slices, size);
}

palpa_status pal_fetch_state(palpa_body *body, state_slice **slices)
{
    return pal_fetch_states(body->world, (pal_bodies){&body, 1}, PAL_NOW, slices);
}

palpa_status pal_store_state(palpa_body *body, const state_slice *slices)
{
    pal_note_edits(body->world, (pal_bodies){&body, 1});
    return pal_store_states(body->world, (pal_bodies){&body, 1}, slices);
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
