/* A scene with one of everything, for the suites of batches and snapshots. */
#ifndef TESTS_BATCHES_H
#define TESTS_BATCHES_H

#include "support/worlds.h"

/* A free box falls on a soft block, which a tool presses sideways. Springs lie on a field, and a
 * cloth hangs between a tie and a pin that moves. The bodies are those of scene 0. */
typedef struct playground {
    palpa_context *context;
    palpa_world *world;
    palpa_body *floor, *block, *box, *tool, *slab, *springs, *cloth;
} playground;

playground make_playground(palpa_context *context, int integrator);

/* So many scenes, each the variant of its number. */
playground make_batch(palpa_context *context, int integrator, size_t scenes);

/* Gives a scene the material, the poses and the forces of a variant. */
void vary_scene(const playground *p, size_t scene, int variant);

/* Sets a scene's targets for a step, as its variant has them. */
void drive_scene(const playground *p, size_t scene, int variant, int step);

/* Drives every scene, as the variant of its number plus `first_variant`, from step `first` to
 * before `end`. */
void play(const playground *p, int first_variant, int first, int end);

uint64_t scene_hash(const playground *p, size_t scene);

/* Of a variant in a world of its own, after so many steps. */
uint64_t lone_hash(int integrator, int variant, int steps);

#define PLAY_STEP 0.004

enum {
    EXPLICIT,
    IMPLICIT,
    EITHER,
    INTEGRATORS = EITHER
};

#endif
