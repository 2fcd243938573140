/* What a snapshot has round its scenes' records. */
#ifndef PAL_DYNAMICS_SNAPSHOT_ENVELOPE_H
#define PAL_DYNAMICS_SNAPSHOT_ENVELOPE_H

#include "dynamics/codec.h"
#include "dynamics/world.h"

typedef struct pal_envelope {
    uint64_t settings;      /* their fingerprint */
    double unit, mass_unit; /* the world's */
    double time;            /* as in palpa_world_stats */
    uint64_t steps;
    size_t record_count;
} pal_envelope;

/* A writer begins, frames each record, and seals. pal_begin_frame() returns what ends the frame. */
palpa_status pal_begin_envelope(pal_codec *codec, palpa_world *world, size_t record_count);
size_t pal_begin_frame(pal_codec *codec, uint32_t scene);
void pal_end_frame(pal_codec *codec, size_t frame);
void pal_seal_envelope(pal_codec *codec);

/* Refuses all but a whole snapshot of a world like this one. Leaves the codec at its first frame.
 */
palpa_status pal_open_envelope(palpa_world *world, const void *bytes, size_t size, pal_codec *codec,
                               pal_envelope *envelope);

/* Moves past the next frame. Returns a reader of its record, and the scene that it is of. */
pal_codec pal_take_frame(pal_codec *codec, uint32_t *scene);

/* How a codec has fared. */
palpa_status pal_codec_status(palpa_world *world, const pal_codec *codec);

#endif
