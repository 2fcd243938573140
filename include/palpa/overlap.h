/* Which of many axis-aligned boxes overlap: the broad phase of a scene with many bodies.
 *
 * A box is an item of six numbers: its min, and then its max. Touching counts, sides may be
 * infinite, and a box may be flat or a point. One with a NaN, or a min above its max, is refused.
 * The answer is exact for the numbers as they are given, in float64 too. No call depends on the
 * one before it, so boxes may move any distance, come and go. Every call waits. */
#ifndef PALPA_OVERLAP_H
#define PALPA_OVERLAP_H

#include "palpa/hierarchy.h"

#define PALPA_MAX_BOXES 0x4000000U

/* Working memory, kept from one call to the next. */
typedef struct palpa_broad_phase palpa_broad_phase;

/* On failure *phase is NULL. */
PALPA_API palpa_status palpa_create_broad_phase(palpa_context *context, palpa_broad_phase **phase);

/* Accepts NULL. */
PALPA_API void palpa_destroy_broad_phase(palpa_broad_phase *phase);

/* Compiles now all the kernels that later calls could need. */
PALPA_API palpa_status palpa_prepare_broad_phase(palpa_broad_phase *phase);

typedef struct palpa_overlap_def {
    size_t size;
    /* Optional: `groups` and `ignores`, two integers, for each box. Two boxes are no pair if one is
     * in a group that the other ignores. A group is a bit. */
    palpa_array masks;
    /* More pairs are PALPA_TOO_MANY. The default, and the most, is PALPA_MAX_PAIRS. */
    size_t max_count;
    palpa_progress progress; /* called between the parts of a search */
} palpa_overlap_def;

/* Wherever a call takes a palpa_overlap_def, NULL stands for this. */
PALPA_API palpa_overlap_def palpa_default_overlap_def(void);

/* Owns its array. A zeroed list is empty. */
typedef struct palpa_overlaps {
    uint32_t (*pairs)[2]; /* places in the call's boxes, the lower first */
    size_t count;
    /* After PALPA_TOO_MANY, the one field that changes: how many there are. Counting stops at
     * PALPA_MAX_PAIRS + 1. */
    size_t needed;
} palpa_overlaps;

/* Replaces `found` with every pair that overlaps, sorted. A list that is passed again each frame
 * keeps its memory. */
PALPA_API palpa_status palpa_find_overlaps(palpa_broad_phase *phase, palpa_array boxes,
                                           const palpa_overlap_def *def, palpa_overlaps *found);

/* Frees the array and leaves the list empty. */
PALPA_API void palpa_free_overlaps(palpa_overlaps *list);

/* Writes the same pairs to the start of the caller's array, of two integers an item, which may be a
 * device buffer. If they do not fit, that is PALPA_TOO_MANY, and *count is as `needed` above. */
PALPA_API palpa_status palpa_write_overlaps(palpa_broad_phase *phase, palpa_array boxes,
                                            const palpa_overlap_def *def, palpa_array pairs,
                                            size_t *count);

/* Only their number, which takes no memory for them. After PALPA_TOO_MANY it is as `needed`. */
PALPA_API palpa_status palpa_count_overlaps(palpa_broad_phase *phase, palpa_array boxes,
                                            const palpa_overlap_def *def, size_t *count);

#endif
