/* Keeping, copying, hashing and saving the jointed bodies of a scene. */
#ifndef PAL_DYNAMICS_JOINTED_KEEPING_H
#define PAL_DYNAMICS_JOINTED_KEEPING_H

#include "dynamics/codec.h"
#include "dynamics/world.h"

/* Each has one kept state: that of a step's start, or the one that a snapshot was read into. */
palpa_status pal_keep_jointed(const pal_scene *scene);
void pal_restore_jointed(const pal_scene *scene);

/* Writes their present states, or reads their kept ones. A scene without any has no bytes here. */
void pal_code_jointed(pal_codec *codec, const pal_scene *scene);

/* Of all that the fingerprints of a robot's bodies leave out. */
uint64_t pal_fingerprint_joints(const palpa_robot *model, const palpa_linkage_def *def);

/* Between two scenes with like bodies, in the same order. */
palpa_status pal_copy_jointed(pal_scene *to, const pal_scene *from);

uint64_t pal_hash_jointed(const pal_scene *scene, uint64_t hash);

/* For when the scene's bodies are put elsewhere, or their ranks change. */
void pal_drop_touches(const pal_scene *scene);

/* All but their bodies. */
void pal_free_all_jointed(pal_scene *scene);

#endif
