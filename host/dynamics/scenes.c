#include "dynamics/scenes.h"

#include <stdlib.h>

#include "dynamics/layered/world/hooks.h"
#include "dynamics/removal.h"
#include "dynamics/rigid_motion.h"
#include "dynamics/ties/store.h"

pal_scene pal_empty_scene(void)
{
    return (pal_scene){.caution = {INFINITY, INFINITY, 0}, .widening = 1};
}

void pal_free_scene(pal_scene *scene)
{
    free(scene->held.items);
    pal_free_bonds(&scene->bonds);
}

void pal_copy_history(pal_scene *to, const pal_scene *from)
{
    to->is_implicit = from->is_implicit;
    to->parted = from->parted;
    to->age = from->age;
    to->substep = from->substep;
    to->caution = from->caution;
    to->time = from->time;
}

palpa_status pal_blame_scene(palpa_world *world, pal_scene *scene, palpa_status status)
{
    if (status != PALPA_INVALID_ARGUMENT)
        return status;
    scene->is_stepping = false;
    scene->status = status;
    scene->failure = *pal_error(world->context);
    return PALPA_OK;
}

void pal_join_scene(palpa_body *body)
{
    pal_scene *scene = pal_scene_of(body);
    pal_drop_troupe(scene);
    scene->has_shells |= body->layered && !body->is_asleep;
    body->rank = pal_body_count(scene);
    *(scene->last ? &scene->last->next : &scene->first) = body;
    scene->last = body;
    scene->parted = false;
}

palpa_status pal_rank_bodies(palpa_world *world, const pal_scene *scene)
{
    PAL_TRY(pal_widen_pile(world, &world->ranked, pal_body_count(scene), sizeof(palpa_body *)));
    FOR_EACH_BODY (body, scene)
        ((palpa_body **)world->ranked.items)[body->rank] = body;
    return PALPA_OK;
}

static body_facts facts_of(const palpa_body *body)
{
    body_facts facts = {.scene = body->scene,
                        .first_slot = body->soft.first_slot,
                        .kind = pal_kind_of(body),
                        .next = body->next ? body->next->soft.index : NOTHING,
                        .thickness = (float)(body->thickness / body->world->unit)};
    if (pal_is_posed(body))
        pal_describe_rigid(body, &facts);
    return facts;
}

static palpa_status upload_facts(palpa_world *world)
{
    body_facts *facts = malloc((world->body_count + 1) * sizeof *facts);
    if (!facts)
        return PAL_NO_MEMORY(pal_error(world->context));
    /* It stays on when bodies go, since their pushes are still in the state. */
    world->tracking |= world->body_count > 1 || world->scene_count > 1;
    for (size_t i = 0; i < world->body_count; i++) {
        facts[i] = facts_of(world->bodies[i]);
        world->tracking |= world->bodies[i]->meets_self || pal_is_posed(world->bodies[i]);
    }
    const palpa_status status =
        pal_upload(world->context, &world->facts, world->body_count * sizeof *facts, facts);
    free(facts);
    return status;
}

palpa_status pal_reserve_filled(palpa_context *context, pal_buffer *buffer, size_t size,
                                uint32_t word)
{
    PAL_TRY(pal_reserve(context, buffer, size));
    return pal_fill(context, *buffer, 0, size, word);
}

palpa_status pal_lay_out(palpa_world *world)
{
    palpa_context *context = world->context;
    if (world->laid_out)
        return PALPA_OK;
    PAL_TRY(pal_close_gaps(world));
    const size_t slices = world->shared.vertices.count, size = slices * sizeof(state_slice);
    PAL_TRY(upload_facts(world));
    PAL_TRY(pal_park_shells(world));
    PAL_TRY(pal_reserve_staging(world, &world->staged_scenes,
                                world->scene_count * sizeof(scene_state)));
    PAL_TRY(pal_reserve(context, &world->scene_states, world->scene_count * sizeof(scene_state)));
    for (unsigned i = PAL_OTHER; i < PAL_STATES; i++)
        PAL_TRY(pal_reserve_filled(context, &world->states[i], size, 0));
    if (world->tracking) {
        PAL_TRY(pal_reserve_filled(context, &world->tracks, slices * sizeof(track_slice), 0));
        PAL_TRY(pal_reserve_filled(context, &world->pairs.claims, slices * SLICE * sizeof(uint32_t),
                                   NOTHING));
    }
    FOR_EACH_SCENE (scene, world)
        pal_outdate_pairs(world, scene);
    world->levelled = false;
    world->pairs.has_bonds = world->pairs.has_exemptions = false;
    world->implicit.linear.is_built = false;
    world->laid_out = true;
    return PALPA_OK;
}

scene_state *pal_clear_scene_state(palpa_world *world, const pal_scene *scene)
{
    scene_state *state = pal_state_of(world, scene);
    *state = (scene_state){.first_body = scene->first ? scene->first->soft.index : NOTHING,
                           .first_pair = scene->first_pair,
                           .end_pair = scene->end_pair,
                           .is_implicit = scene->is_implicit,
                           .done = scene->span.done,
                           .age = pal_narrow((scene->parted ? scene->age : 0) + scene->span.start)};
    pal_put_floats(state->drifted, 1, dvec_scale(scene->drifted, 1 / world->unit));
    return state;
}

palpa_status pal_queue_scene_states(palpa_world *world)
{
    return pal_queue_write(world->context, world->scene_states, 0,
                           world->scene_count * sizeof(scene_state), world->staged_scenes.bytes);
}

palpa_status pal_fetch_scene_states(palpa_world *world)
{
    return pal_queue_read(world->context, world->scene_states, 0,
                          world->scene_count * sizeof(scene_state), world->staged_scenes.bytes);
}
