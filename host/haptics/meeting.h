/* What the stages of pal_find_approaches() share. They work in side 1's coordinates. */
#ifndef PAL_HAPTICS_MEETING_H
#define PAL_HAPTICS_MEETING_H

#include "haptics/skin.h"

enum {
    PAL_MOST_MEETINGS = 1024,
    PAL_MOST_KEPT = 256,
    PAL_MOST_HITS = 6,
    PAL_MOST_WAITING = 8192,
    PAL_MOST_RECALLED = 512
};

/* An approach in the making. */
typedef struct pal_meeting {
    pal_approach approach;
    bool is_minimum; /* as the two lie now, without a turn */
} pal_meeting;

/* Two nodes that are yet to be opened. */
typedef struct pal_node_pair {
    float bound; /* on their distance, or on the time at which they meet */
    uint32_t pairing, node[2];
} pal_node_pair;

/* How a meeting's gap changes with the widest shift and the widest turn. */
typedef struct pal_gap_row {
    dvec shift, turn;
    double gap, weight;
    double need; /* the least, over the chosen rows, of what it adds to them */
} pal_gap_row;

/* The face of side 0 that is nearest to something, or PALPA_NO_VERTEX. */
typedef struct pal_nearest_face {
    double distance;
    uint32_t face, vertex; /* the second of side 1, if that was the something */
} pal_nearest_face;

/* Too much for the stack. Side 0's skin lends it. */
typedef struct pal_approach_space {
    pal_meeting found[PAL_MOST_MEETINGS], kept[3 * PAL_MOST_KEPT + PAL_MOST_HITS];
    pal_nearest_face recalled[PAL_MOST_RECALLED];
    pal_gap_row rows[PAL_MOST_MEETINGS];
    pal_node_pair waiting[PAL_MOST_WAITING]; /* a heap, with the least bound first */
} pal_approach_space;

typedef struct pal_search {
    const pal_skin *skins[2];
    pal_transform place, back; /* from side 0's coordinates, and to them */
    double range, turn;
    size_t room;
    bool is_soft;
    bool is_hasty; /* any meetings will do, and need not be the nearest */
    pal_approach_space *space;
    size_t count, waiting; /* in the space */
    double least_gap;
    /* A sweep moves side 0 along the path, and lowers `time` to that of the first hit. */
    bool is_sweep;
    dvec path;
    double time;
    pal_meeting hit;
} pal_search;

/* Two trees to search, and how far outside each side's cones a normal may lie, as a sine. */
typedef struct pal_pairing {
    const pal_skin_tree *trees[2];
    double slack[2];
} pal_pairing;

/* A feature, with its points in side 1's coordinates. */
typedef struct pal_placed {
    int kind;
    bool has_back; /* its cone is narrow, so that it is hollow from behind */
    const pal_feature *feature;
    dvec points[3];
} pal_placed;

static inline pal_placed pal_place_feature(const pal_search *search, int side,
                                           const pal_skin_tree *tree, const pal_skin_node *leaf)
{
    pal_placed placed = {.kind = tree->kind,
                         .has_back = leaf->cosine > 0,
                         .feature = &tree->features[leaf->feature]};
    for (int k = 0; k <= tree->kind; k++) {
        const dvec point = dvec_at(search->skins[side]->points, placed.feature->vertex[k]);
        placed.points[k] = side ? point : pal_transform_point(&search->place, point);
    }
    return placed;
}

static inline dvec pal_tool_point(const pal_search *search, const pal_meeting *meeting)
{
    return pal_transform_point(&search->place, meeting->approach.side[0].local);
}

/* How wide a crack or how high a step may be near a point of a mesh that was saved in floats. */
static inline double pal_rounding_at(dvec local)
{
    return 1e-9 + 2e-7 * dvec_largest(local);
}

/* meeting.c: single features. */

/* From the feature's nearest point to `point`. */
dvec pal_offset_from(const pal_placed *placed, dvec point, double weights[3]);

/* Leaves out the vertices without weight. */
pal_site pal_make_site(const pal_skin *skin, const pal_feature *feature, const double weights[3]);

/* Adds the two features' meeting, if they have one; or in a sweep, notes their hit. */
void pal_meet(pal_search *search, const pal_placed placed[2], const double slack[2]);

/* meeting_search.c: trees. */

void pal_push_pair(pal_search *search, pal_node_pair pair);
pal_node_pair pal_pop_pair(pal_search *search);

/* Calls pal_meet() for all the features that may meet. */
void pal_search_pairing(pal_search *search, const pal_pairing *pairing);

/* The same for two rigid skins, from the nearest outwards, while a budget of work lasts. */
void pal_search_rigid(pal_search *search);

/* meeting_soft.c: the same for a soft side 1. */
void pal_search_soft(pal_search *search);

/* meeting_choice.c. Each reorders the meetings; those that return a number keep that many. */

void pal_sort_meetings(pal_meeting *meetings, size_t count);

/* Deals with the meetings that lie behind the plane of a nearer one. */
size_t pal_align_meetings(const pal_search *search, pal_meeting *meetings, size_t count);

/* Keeps at most `room`, sorted. `count` is at most PAL_MOST_MEETINGS. */
size_t pal_choose_meetings(const pal_search *search, pal_meeting *meetings, size_t count,
                           size_t room);

/* Makes room for it if need be. */
void pal_add_meeting(pal_search *search, const pal_meeting *meeting);

#endif
