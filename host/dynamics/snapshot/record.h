/* One scene's record in a snapshot. The same code writes and reads it. Any change to what it holds,
 * or to the order in which a body's faces are stored, needs a new PALPA_SNAPSHOT_VERSION. */
#ifndef PAL_DYNAMICS_SNAPSHOT_RECORD_H
#define PAL_DYNAMICS_SNAPSHOT_RECORD_H

#include "dynamics/codec.h"
#include "dynamics/world.h"

/* A writer's scene and bodies are copies of the structs, which own nothing. A reader's start so,
 * and end up owning all that it has read: see pal_free_record(). */
typedef struct pal_record {
    pal_scene scene;
    palpa_body *bodies; /* by rank, as are the next two */
    palpa_material *materials;
    state_slice *states;
} pal_record;

/* For the chosen scenes, with room for all their bodies in one piece. */
typedef struct pal_record_list {
    pal_record *records;
    palpa_body *bodies;
    palpa_material *materials;
    state_slice *states;
    size_t count;
} pal_record_list;

/* Copies the structs of the scenes and of `all` their bodies, and fetches their states. */
palpa_status pal_begin_records(palpa_world *world, const uint32_t *scenes, size_t count,
                               pal_bodies all, pal_record_list *list);
void pal_end_records(pal_record_list *list);

/* The count of the scene's bodies and their fingerprints come first. A reader refuses a record
 * whose are not those of the scene. Adaptive cloths have their meshes here too, and a reader adds
 * those that differ to `changes`, as in dynamics/adaptive/remesh.h. A writer passes NULL. */
palpa_status pal_code_cast(pal_codec *codec, palpa_world *world, const pal_scene *scene,
                           pal_pile *changes);

void pal_code_pose(pal_codec *codec, palpa_pose *pose);

/* The rest. `scene` is the world's own. Call pal_free_record() after reading, however that went. */
void pal_code_record(pal_codec *codec, const palpa_world *world, const pal_scene *scene,
                     pal_record *record);
void pal_free_record(pal_record *record, size_t body_count);

#endif
