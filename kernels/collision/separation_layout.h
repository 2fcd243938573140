/* What the host and the device share of the search for the nearest pair of triangles. */
#ifndef PAL_COLLISION_SEPARATION_LAYOUT_H
#define PAL_COLLISION_SEPARATION_LAYOUT_H

#include "collision/layout.h"

/* Pairs of triangles are ordered by score, and then by their numbers. */
typedef struct pal_rank {
    uint score; /* the bits of a distance, in the search's unit */
    uint names[2];
} pal_rank;

static inline bool pal_ranks_before(pal_rank a, pal_rank b)
{
    if (a.score != b.score)
        return a.score < b.score;
    return a.names[0] != b.names[0] ? a.names[0] < b.names[0] : a.names[1] < b.names[1];
}

/* A part of each tree, still to be searched. A part is a node, a leaf, or a slot, which is
 * numbered as its leaf's child. */
typedef struct pal_branch {
    uint parts[2];
    pal_rank least; /* none of its pairs ranks before this */
} pal_branch;

/* A pair for the host to judge. Its score is 0 if float32 cannot tell whether the two touch. */
typedef struct pal_finding {
    pal_rank rank;
    float corners[2][9]; /* placed */
} pal_finding;

enum {
    PAL_BRANCH_ROOM =
        2 * (PAL_MAX_LEVELS + 1) * (PAL_WIDTH - 1) + 1, /* that a work-item can need */
    PAL_MOST_FINDINGS = PAL_WIDTH + 1,                  /* of one work-item */
    PAL_FIRST_FINDINGS = 16 /* that the host reads along with the tally */
};

/* What a launch leaves. It starts as zeros. More findings follow on from these. */
typedef struct pal_tally {
    uint finding_count, branch_count;
    uint inverted_score; /* the best so far, with its bits inverted */
    pal_finding findings[PAL_FIRST_FINDINGS];
} pal_tally;

/* Upright boxes are loose once they are turned. But for meshes that are very far apart, they are no
 * looser than the slack that turned boxes need. */
enum {
    PAL_SHIFTED, /* neither pose turns */
    PAL_TURNED,
    PAL_TURNED_AND_FAR
};

typedef struct pal_separation_plan {
    pal_tree_shape shapes[2];
    pal_placement placements[2];
    pal_placement into_other[2]; /* from each mesh's coordinates into the other's */
    float unit;  /* a power of two that scales the largest coordinate to just under 2^29 */
    float slack; /* more than the poses' rounding can move two points */
    uint posing; /* one of the above */
    pal_rank best;
    uint guess[2]; /* triangles to measure first, in the first launch */
    uint is_first; /* the one branch is then that of the two roots */
    uint hopeful;  /* whether to take it that pairs which may touch do so */
    uint steps;    /* after which a work-item hands back its branches */
    uint kept;     /* branches in the list that this launch leaves alone */
} pal_separation_plan;

#endif
