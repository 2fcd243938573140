#include <stdlib.h>

#include "dynamics/contact/held.h"
#include "dynamics/snapshot/envelope.h"
#include "dynamics/snapshot/record.h"
#include "palpa/snapshot.h"

typedef struct saving {
    pal_choice choice;
    pal_bodies all;
    pal_record_list list;
    pal_held_list *held;
    pal_codec codec;
} saving;

static palpa_status save(palpa_world *world, const palpa_array *scenes, saving *s)
{
    PAL_TRY(pal_choose_scenes(world, scenes, true, &s->choice));
    PAL_TRY(pal_list_bodies(world, s->choice, &s->all));
    PAL_TRY(pal_begin_records(world, s->choice.scenes, s->choice.count, s->all, &s->list));
    s->held = calloc(s->choice.count + 1, sizeof *s->held);
    if (!s->held)
        return PAL_NO_MEMORY(pal_error(world->context));
    PAL_TRY(pal_read_held(world, s->choice, s->held));
    PAL_TRY(pal_begin_envelope(&s->codec, world, s->choice.count));
    for (size_t k = 0; k < s->choice.count; k++) {
        const pal_scene *scene = world->scenes + s->choice.scenes[k];
        const size_t frame = pal_begin_frame(&s->codec, s->choice.scenes[k]);
        s->list.records[k].scene.held = s->held[k];
        PAL_TRY(pal_code_cast(&s->codec, world, scene, NULL));
        pal_code_record(&s->codec, world, scene, s->list.records + k);
        pal_end_frame(&s->codec, frame);
    }
    pal_seal_envelope(&s->codec);
    return pal_codec_status(world, &s->codec);
}

palpa_status palpa_save_world(palpa_world *world, const palpa_array *scenes,
                              palpa_snapshot *snapshot)
{
    if (!world || !snapshot)
        return world ? PAL_REFUSE(world->context, "the place for the snapshot is NULL")
                     : PALPA_INVALID_ARGUMENT;
    saving s = {.held = NULL};
    const palpa_status status = save(world, scenes, &s);
    for (size_t k = 0; s.held && k < s.choice.count; k++)
        free(s.held[k].items);
    free(s.held);
    free(s.choice.scenes);
    free(s.all.bodies);
    pal_end_records(&s.list);
    if (status != PALPA_OK) {
        free(s.codec.bytes);
        return status;
    }
    void *fitted = realloc(s.codec.bytes, s.codec.at);
    palpa_free_snapshot(snapshot);
    *snapshot = (palpa_snapshot){fitted ? fitted : s.codec.bytes, s.codec.at};
    return PALPA_OK;
}

void palpa_free_snapshot(palpa_snapshot *snapshot)
{
    if (!snapshot)
        return;
    free(snapshot->bytes);
    *snapshot = (palpa_snapshot){0};
}
