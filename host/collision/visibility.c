/* The objects that may collide: those with a pair of triangles that no look has culled. */
#include "palpa/visibility.h"

#include <stdlib.h>

#include "collision/impacts.h"

static palpa_status take_pair(pal_search *s, const uint32_t *pair, size_t *words)
{
    uint32_t *flags = s->answer;
    flags[pal_object_of(s, pair[0])] = flags[pal_object_of(s, pair[1])] = 1;
    *words = PAL_PAIR_WORDS;
    return PALPA_OK;
}

static const pal_query_kind query = {.moves = true, .take = take_pair};

static palpa_status run(pal_search *s)
{
    PAL_TRY(pal_start_motion(s));
    return pal_search_motion(s, pal_count_slices(s));
}

/* `alone` has room for the objects, without what concerns their tests against themselves. */
static palpa_status cull(pal_search *s, const palpa_query_def *def, palpa_object *alone,
                         palpa_array flags)
{
    for (size_t i = 0; s->objects && i < s->object_count; i++) {
        alone[i] = s->objects[i];
        alone[i].self = false;
        alone[i].masks.count = alone[i].excluded.count = 0;
    }
    s->objects = s->objects ? alone : NULL;
    PAL_TRY(pal_run_search(s, def, run));
    return pal_deliver(s->context, palpa_indices(s->answer, s->object_count), flags, 1, "flags");
}

palpa_status palpa_cull_objects(palpa_collider *collider, const palpa_object *objects,
                                size_t object_count, const palpa_query_def *def, palpa_array flags)
{
    if (!collider)
        return PALPA_INVALID_ARGUMENT;
    palpa_context *context = collider->context;
    PAL_TRY(pal_check_array(context, flags, 1, true, "flags"));
    if (flags.count != object_count)
        return PAL_REFUSE(context, "flags: the array has %zu items, but there are %zu objects",
                          flags.count, object_count);
    uint32_t *found = calloc(object_count + 1, sizeof *found);
    palpa_object *alone = calloc(object_count + 1, sizeof *alone);
    pal_search s = {&query, collider, objects, object_count, found, .looks = true};
    const palpa_status status =
        found && alone ? cull(&s, def, alone, flags) : PAL_NO_MEMORY(pal_error(context));
    free(found);
    free(alone);
    return status;
}
