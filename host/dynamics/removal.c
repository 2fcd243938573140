#include "dynamics/removal.h"

#include <stdlib.h>

#include "dynamics/contact/held.h"
#include "dynamics/contact/pairs.h"
#include "dynamics/drive.h"
#include "dynamics/jointed/keeping.h"
#include "dynamics/layered/world/hooks.h"
#include "dynamics/parts.h"
#include "dynamics/ties/store.h"

static void drop_body(palpa_body *body)
{
    palpa_world *world = body->world;
    world->soft_count -= pal_is_soft(body);
    pal_free_body(body);
}

/* Returns the count of moves. */
static size_t assign_places(palpa_world *world, pal_move *moves)
{
    size_t ends[PAL_SHARED_ARRAYS] = {0}, kept = 0, count = 0;
    for (size_t i = 0; i < world->body_count; i++) {
        palpa_body *body = world->bodies[i];
        if (body->is_removed) {
            drop_body(body);
            continue;
        }
        moves[count] = pal_assign_parts(body, kept, ends);
        count += count > 0 || kept != i || body->is_displaced;
        body->is_displaced = false;
        world->bodies[kept++] = body;
    }
    for (size_t a = 0; a < PAL_SHARED_ARRAYS; a++)
        pal_shared_array(&world->shared, a)->count = ends[a];
    world->body_count = kept;
    world->removed_size = 0;
    world->summarised = world->laid_out = world->matrix.is_built = false;
    return count;
}

static palpa_status close_gaps(palpa_world *world, pal_move *moves, pal_buffer *spare)
{
    PAL_TRY(pal_hold_all_contacts(world));
    /* From here on, only a fault of the device can stop it. */
    PAL_TRY(pal_reserve(world->context, spare, pal_largest_tail(world)));
    pal_adopt_couples(world, NULL, 0);
    world->pairs.pair_count = 0;
    return pal_move_parts(world, moves, assign_places(world, moves), spare);
}

palpa_status pal_close_gaps(palpa_world *world)
{
    if (world->removed_size == 0)
        return PALPA_OK;
    pal_move *moves = malloc(world->body_count * sizeof *moves);
    pal_buffer spare = {0};
    const palpa_status status =
        moves ? close_gaps(world, moves, &spare) : PAL_NO_MEMORY(pal_error(world->context));
    pal_release(world->context, &spare);
    free(moves);
    return status;
}

static void drop_contacts(const palpa_body *body)
{
    const pal_held_list *list = &pal_scene_of(body)->held;
    pal_drop_held_of(body);
    for (size_t i = 0; i < 2 * list->count; i++)
        list->items[i / 2].body[i % 2] -= list->items[i / 2].body[i % 2] > body->rank;
}

static void leave_scene(palpa_body *body)
{
    pal_scene *scene = pal_scene_of(body);
    palpa_body *before = body->rank ? pal_body_at(scene, body->rank - 1) : NULL;
    *(before ? &before->next : &scene->first) = body->next;
    if (!body->next)
        scene->last = before;
    for (palpa_body *after = body->next; after; after = after->next)
        after->rank--;
    drop_contacts(body);
    pal_drop_touches(scene);
    pal_drop_troupe(scene);
    pal_note_sleep(scene);
}

palpa_status palpa_remove_body(palpa_body *body)
{
    if (!body)
        return PALPA_INVALID_ARGUMENT;
    palpa_world *world = body->world;
    PAL_TRY(pal_refuse_driven(body, "it cannot be removed"));
    /* Without steps between, gaps would otherwise grow for ever. */
    if (2 * world->removed_size > pal_size_of_parts(world, NULL))
        PAL_TRY(pal_close_gaps(world));
    PAL_TRY(pal_hold_contacts(world, (pal_choice){&body->scene, 1}));
    pal_drop_bonds_of(body);
    leave_scene(body);
    body->is_removed = true;
    pal_free_layered(body->layered); /* at once, since its skin may go next */
    body->layered = NULL;
    world->shared.spring_count -= body->soft.spring_count;
    world->removed_size += pal_size_of_parts(world, body);
    world->laid_out = false;
    return PALPA_OK;
}
