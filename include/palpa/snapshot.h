/* The state of a world's scenes as bytes. A scene that is restored goes on to the same bits as the
 * one that was saved, in any process and on any reproducible device. docs/batches.md has the
 * format.
 *
 * A snapshot holds no meshes: it fits only scenes with the same bodies, in the same order. */
#ifndef PALPA_SNAPSHOT_H
#define PALPA_SNAPSHOT_H

#include "palpa/array.h"
#include "palpa/world.h"

/* The one that this library writes and reads. */
#define PALPA_SNAPSHOT_VERSION 2

/* Owns its bytes. Zeroed, it is empty. */
typedef struct palpa_snapshot {
    void *bytes;
    size_t size;
} palpa_snapshot;

/* Replaces the snapshot, unless it fails. `scenes` is as in palpa/batch.h: NULL saves all. */
PALPA_API palpa_status palpa_save_world(palpa_world *world, const palpa_array *scenes,
                                        palpa_snapshot *snapshot);

/* Frees the bytes and leaves it empty. Accepts NULL. */
PALPA_API void palpa_free_snapshot(palpa_snapshot *snapshot);

typedef struct palpa_restore_def {
    size_t size;
    /* The scenes to restore. Each takes the state that was saved from the scene of its number; or,
     * if only one was saved, that one. The default, NULL, is those that were saved. */
    const palpa_array *scenes;
    /* Whether soft bodies keep the materials that they have now, as for a reset. Default false. */
    bool keep_materials;
} palpa_restore_def;

PALPA_API palpa_restore_def palpa_default_restore_def(void);

/* `def` may be NULL for the defaults. Bytes that are no snapshot, are cut or damaged, or are of
 * other bodies are refused with PALPA_INVALID_ARGUMENT, and nothing changes. */
PALPA_API palpa_status palpa_restore_world(palpa_world *world, const void *bytes, size_t size,
                                           const palpa_restore_def *def);

#endif
