/* What a scene keeps about couples of its bodies, beyond their ordinary contact. Vertices are in
 * the caller's numbering and lengths in metres, so nothing here depends on the device's layout. */
#ifndef PAL_DYNAMICS_TIES_RECORDS_H
#define PAL_DYNAMICS_TIES_RECORDS_H

#include "geometry/vector.h"
#include "palpa/tie.h"

/* A point that a body carries. */
typedef struct pal_spot {
    uint32_t vertex[4]; /* then PALPA_NO_VERTEX; those of a posed body only name the point */
    double weight[4];
    dvec local;    /* on a posed body, in its own coordinates */
    double height; /* above the plane of three vertices */
} pal_spot;

/* Two spots that stay together; or, in an easing, that move apart along the normal. */
typedef struct pal_anchor {
    pal_spot side[2];
    dvec normal;  /* towards side 0; in side 1's own axes if that is posed */
    uint64_t key; /* rising within a link, and the same from step to step; fits 32 bits */
} pal_anchor;

typedef enum pal_link_kind {
    PAL_IGNORED, /* no anchors and no contact */
    PAL_TIED,    /* no contact round side 0's vertices */
    PAL_WELDED,  /* no contact */
    PAL_GRASPED, /* contact goes on */
    PAL_EASING,  /* of an overlap, for one step; no other contact */
    PAL_RAILED,  /* a body to itself: planes of it that stay on its drive's pivot */
    PAL_LINK_KINDS
} pal_link_kind;

#define PAL_EASING_NUMBER UINT32_MAX

/* Of the links within a tool, and between links of a robot that were put in touch. No list of
 * contacts and no wrench has them. */
#define PAL_JOINT_NUMBER (UINT32_MAX - 1)

/* The records that name bodies all begin with the two, and have no padding. */

/* A tie is one link, and a grasp one for each jaw and each body that it holds. */
typedef struct pal_link {
    palpa_body *sides[2];
    uint32_t kind, number; /* as in palpa_tie */
    uint32_t first, count; /* of the scene's anchors */
} pal_link;

typedef enum pal_phase {
    PAL_NOTED,
    PAL_OPENING,
    PAL_SETTLING, /* open, but a soft body that quivers may yet push off the other */
    PAL_FREED
} pal_phase;

/* Two bodies that are being eased apart. */
typedef struct pal_overlap {
    palpa_body *sides[2];
    dvec way;     /* in which side 0 leaves as a whole; 0 if each point takes its own */
    double left;  /* s that this plan may still take */
    double clear; /* s for which nothing has crossed */
    /* What each side still has from easing, after drag; about the first origin of side 0's frame.
     */
    dvec impulses[2], moments[2];
    uint32_t plans; /* made so far */
    uint32_t phase; /* pal_phase */
} pal_overlap;

/* What one couple did in a run of substeps; or, once the step is over, its share of the mean. */
typedef struct pal_entry {
    palpa_body *sides[2];
    uint64_t number; /* as in a link, or 0 for contact */
    dvec impulse;    /* on side 0 */
    dvec moments[2]; /* on each side, as in its wrench */
    dvec fixed;      /* on side 0, as in pal_overlap */
} pal_entry;

/* A growing array, from malloc. */
typedef struct pal_pile {
    void *items;
    size_t count, room;
} pal_pile;

/* Zeroed is empty. */
typedef struct pal_bonds {
    pal_pile links, anchors, overlaps;
    pal_pile entries; /* of the last step */
    uint32_t last_number;
    /* Of the step under way. How many entries count is in the status of the scene's first body, so
     * that a scene that goes back takes them back too. */
    pal_pile next_entries, overlaps_at_start;
} pal_bonds;

/* Runs `item` over a pile's items, which are of that type. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the item. */
#define FOR_EACH_ITEM(type, item, pile)                                                            \
    for (__typeof__(type) *(item) = (pile).items;                                                  \
         (item) && (item) < (__typeof__(type) *)(pile).items + (pile).count; (item)++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
