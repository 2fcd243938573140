#include "dynamics/elements/forces.h"

#include "dynamics/elements/kernels.h"
#include "dynamics/elements/preload.h"
#include "dynamics/kernels.h"
#include "dynamics/scenes.h"

#define SHARE_ARGUMENTS(world)                                                                     \
    PAL_BUFFER((world)->shared.share_slices.buffer),                                               \
        PAL_BUFFER((world)->shared.corner_rows.buffer), PAL_BUFFER((world)->shares)

palpa_status pal_prepare_elements(palpa_world *world)
{
    const pal_kernel *const kernels[] = {world->shared.has_viscosity ? &pal_move_viscous_vertices
                                                                     : &pal_move_vertices,
                                         &pal_press_clusters,
                                         &pal_summarise_vertices,
                                         &pal_shift_vertices,
                                         &pal_aim_pins,
                                         &pal_edit_words,
                                         &pal_copy_words,
                                         NULL};
    if (world->soft_count > 0)
        PAL_TRY(pal_prepare_kernels(world->context, kernels));
    for (size_t i = 0; i < world->body_count; i++) {
        const pal_elements *elements = &world->bodies[i]->soft.elements;
        if (elements->is_preloaded && !elements->supports)
            PAL_TRY(pal_blame_scene(world, pal_scene_of(world->bodies[i]),
                                    pal_preload(world->bodies[i])));
    }
    return PALPA_OK;
}

palpa_status pal_queue_forces(palpa_world *world, pal_part clusters, pal_buffer state)
{
    return PAL_LAUNCH(world->context, &pal_press_clusters, clusters.count,
                      PAL_CLUSTER_ARGUMENTS(world, state), SHARE_ARGUMENTS(world),
                      PAL_BUFFER(world->body_spans), PAL_UINT(clusters.first));
}

static palpa_status queue_bounds(palpa_world *world, pal_buffer state, size_t first_cluster,
                                 size_t clusters, size_t first_slot, size_t slots, bool only_ending)
{
    const pal_shared_arrays *shared = &world->shared;
    const size_t share_count = shared->share_slices.count * SLICE;
    PAL_TRY(PAL_LAUNCH(world->context, &pal_bound_clusters, clusters,
                       PAL_CLUSTER_ARGUMENTS(world, state), SHARE_ARGUMENTS(world),
                       PAL_UINT(share_count), PAL_UINT(first_cluster),
                       PAL_BUFFER(world->body_spans), PAL_UINT(only_ending)));
    return PAL_LAUNCH(world->context, &pal_bound_vertices, slots,
                      PAL_BUFFER(shared->vertices.buffer), PAL_BUFFER(shared->springs.buffer),
                      PAL_BUFFER(shared->share_rows.buffer), PAL_BUFFER(world->shares),
                      PAL_BUFFER(state), PAL_UINT(share_count), PAL_UINT(first_slot),
                      PAL_BUFFER(world->body_spans), PAL_UINT(only_ending));
}

palpa_status pal_queue_stiffness(palpa_world *world, bool only_ending)
{
    return queue_bounds(world, world->states[PAL_NOW], 0, world->shared.clusters.count, 0,
                        pal_slot_count(world), only_ending);
}

palpa_status pal_queue_body_stiffness(const palpa_body *body, pal_buffer state)
{
    const pal_soft *soft = &body->soft;
    return queue_bounds(body->world, state, soft->elements.first_cluster,
                        soft->elements.cluster_count, soft->first_slot, soft->slot_count, false);
}
