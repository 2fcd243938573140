#include "dynamics/summary.h"

#include "dynamics/elements/forces.h"
#include "dynamics/kernels.h"
#include "dynamics/motion.h"
#include "dynamics/rigid_motion.h"

palpa_status pal_queue_summary(palpa_world *world, bool with_stiffness)
{
    const size_t batches = pal_slot_count(world) / VERTEX_BATCH;
    const size_t size = batches * sizeof(vertex_summary);
    PAL_TRY(pal_reserve_staging(world, &world->staged_summaries, size));
    PAL_TRY(pal_reserve(world->context, &world->summaries, size));
    if (with_stiffness)
        PAL_TRY(pal_queue_stiffness(world, false));
    PAL_TRY(PAL_LAUNCH(world->context, &pal_summarise_vertices, batches,
                       PAL_BUFFER(world->shared.vertices.buffer),
                       PAL_BUFFER(world->states[PAL_NOW]), PAL_BUFFER(world->summaries)));
    PAL_TRY(pal_queue_reports(world, PAL_NOW));
    return pal_queue_read(world->context, world->summaries, 0, size, world->staged_summaries.bytes);
}

static void take_body_summary(palpa_body *body, const vertex_summary *summaries)
{
    pal_soft *soft = &body->soft;
    dvec min = pal_get_floats(summaries->min, 1), max = pal_get_floats(summaries->max, 1),
         moment = {0};
    dvec slowest = pal_get_floats(summaries->slowest, 1),
         fastest = pal_get_floats(summaries->fastest, 1);
    double mass = 0, frequency = 0;
    bool out_of_range = false;
    for (const vertex_summary *s = summaries; s < summaries + soft->slot_count / VERTEX_BATCH;
         s++) {
        min = dvec_min(min, pal_get_floats(s->min, 1));
        max = dvec_max(max, pal_get_floats(s->max, 1));
        moment = dvec_add(moment, pal_get_floats(s->moment, 1));
        mass += s->mass;
        slowest = dvec_min(slowest, pal_get_floats(s->slowest, 1));
        fastest = dvec_max(fastest, pal_get_floats(s->fastest, 1));
        frequency = fmax(frequency, s->frequency);
        out_of_range |= s->out_of_range != 0;
    }
    const dvec origin = pal_frame_origin(soft);
    pal_soft_status *now = &soft->now;
    now->min = dvec_add(origin, dvec_scale(min, soft->unit));
    now->max = dvec_add(origin, dvec_scale(max, soft->unit));
    if (!body->layered) /* whose shell has none of its mass */
        now->centre = dvec_add(origin, dvec_scale(moment, soft->unit / mass));
    now->slowest = dvec_scale(slowest, soft->unit);
    now->fastest = dvec_scale(fastest, soft->unit);
    now->stable_substep = pal_stable_substep(soft, frequency);
    now->out_of_range = out_of_range;
}

void pal_take_summary(palpa_world *world)
{
    const vertex_summary *summaries = world->staged_summaries.bytes;
    for (size_t i = 0; i < world->body_count; i++) {
        pal_soft *soft = &world->bodies[i]->soft;
        if (world->bodies[i]->type == PALPA_RIGID)
            pal_take_report(world->bodies[i]);
        else if (!pal_is_posed(world->bodies[i]) && !world->bodies[i]->is_asleep)
            take_body_summary(world->bodies[i], summaries + soft->first_slot / VERTEX_BATCH);
    }
    world->summarised = true;
    world->levelled = false;
}

palpa_status pal_summarise(palpa_world *world)
{
    if (world->summarised)
        return PALPA_OK;
    PAL_TRY(pal_queue_summary(world, true));
    PAL_TRY(palpa_finish(world->context));
    pal_take_summary(world);
    return PALPA_OK;
}
