/* Bones as line segments. */
#ifndef PAL_SKIN_BONES_H
#define PAL_SKIN_BONES_H

#include "skin/skin.h"

/* A bone may have several, or none. */
typedef struct pal_bone_line {
    dvec from, to;
    uint32_t bone;
} pal_bone_line;

/* Fills in the skin's bones and weights. */
palpa_status pal_spread_weights(pal_skin_work *work, const pal_bone_line *lines, size_t count);

/* Stores a node's weights, which are heaviest first and not all 0, scaled to sum to 1. */
void pal_put_weights(palpa_skin *skin, size_t node, const uint32_t *bones, const double *weights);

/* Puts a bone in its place in a list of `room`, heaviest first, unless it is lighter than all. */
void pal_rank_bone(uint32_t *bones, double *weights, size_t room, uint32_t bone, double weight);

#endif
