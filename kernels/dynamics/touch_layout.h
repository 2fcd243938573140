/* The collision of layered bodies, as the host and the device see it.
 *
 * All surfaces lie in one pool, skins first. Sixteen slots for triangles make a patch, and sixteen
 * patches of one surface a group. The stages of a search are those of collision/pass.h in form:
 * each reads a list of items of four uints, and appends to the next. */
#ifndef PAL_DYNAMICS_TOUCH_LAYOUT_H
#define PAL_DYNAMICS_TOUCH_LAYOUT_H

#include "collision/pass.h"
#include "dynamics/touch_record.h"

enum {
    PAL_TOUCH_WIDTH = 16,
    PAL_TOUCH_STRETCH = 32 /* blocks of sixteen groups that one work-item meets a block with */
};

/* The counts of a search: of the uints in each list, and then what went wrong. */
enum {
    PAL_TOUCH_NO_LIST,  /* what the first stage reads */
    PAL_TOUCH_GROUPS,   /* two groups */
    PAL_TOUCH_REGIONS,  /* a patch, a group, a bit for each patch of that, and if they are one skin
                         */
    PAL_TOUCH_PAIRS,    /* two slots, and a bit for each pair of features that is wanted */
    PAL_TOUCH_FEATURES, /* two slots, and a pair of features as dynamics/features.h numbers them */
    PAL_TOUCH_SIFTED,   /* the same, and whether they are known to stay clear */
    PAL_TOUCH_FINDINGS,
    PAL_TOUCH_OVERFLOW,
    PAL_TOUCH_NOT_FINITE,
    PAL_TOUCH_COUNTS
};

/* A slot is three vertices and a tag. A tag has bits as from pal_assign_features(): for what the
 * triangle owns, and above those for what it owns that is not in the middle of a plane. */
enum {
    PAL_TOUCH_OWNED = 63,
    PAL_TOUCH_PROUD_SHIFT = 6,
    PAL_TOUCH_USED = 1 << 12, /* the spare slots of a patch repeat a triangle, without this */
    PAL_TOUCH_ALL_FEATURES = (1 << 15) - 1
};

/* Sixteen patches, or groups. What moves stays within the blend of its boxes at the two ends. */
typedef struct pal_touch_proxies {
    float boxes[12][PAL_TOUCH_WIDTH];  /* low and high at the start, then at the end */
    float strays[12][PAL_TOUCH_WIDTH]; /* likewise, of the displacements from the bone */
    /* At rest, no triangle of the skin is nearer to one of these, unless they share a vertex. */
    float clearance[PAL_TOUCH_WIDTH];
    float shrink[PAL_TOUCH_WIDTH];  /* the bone's */
    float bone[PAL_TOUCH_WIDTH];    /* that all the vertices have, or -1 */
    float surface[PAL_TOUCH_WIDTH]; /* its place in the pool, or -1 for a spare proxy */
} pal_touch_proxies;

/* A patch of a skin, and one that is not after it and shares a vertex with it. */
typedef struct pal_touch_kin {
    ushort shared[PAL_TOUCH_WIDTH]; /* for each slot, a bit for each of the other's that it skips */
    uint back;                      /* how many patches earlier the other is */
} pal_touch_kin;

/* An obstacle has one. A vertex at rest is x, y, z and its bone. */
typedef struct pal_touch_bone {
    float frames[2][4][4]; /* at the start and the end: where x, y and z point, and the origin */
    float shrink;          /* the least that the straight move between them scales a length by */
    uint surface;          /* the caller's number */
    uint first_vertex;     /* of the surface, in the pool */
    uint first_node;       /* in the caller's buffers */
} pal_touch_bone;

typedef struct pal_touch_query {
    pal_pass pass; /* its distance is the reach, or the guard's clearance */
    float thickness;
    uint guards;
    uint skin_vertices, skin_groups, group_count, surface_count;
} pal_touch_query;

static inline uint pal_touch_stretches(pal_touch_query q)
{
    return (q.group_count - 1) / (PAL_TOUCH_WIDTH * PAL_TOUCH_STRETCH) + 1;
}

/* Two parts of one skin reach for, and keep, no more than these shares of their distance at rest.
 */
#define PAL_TOUCH_OWN_REACH 0.5f
#define PAL_TOUCH_OWN_THICKNESS 0.25f

enum {
    PAL_TOUCH_INNER = 1,     /* it is not at the rim of its face */
    PAL_TOUCH_SPARE = 2,     /* the node slides off the face, which is wanted only to cover a rim */
    PAL_TOUCH_OBSTRUCTED = 4 /* one side is an obstacle's */
};

/* What a search for contacts finds. */
typedef struct pal_touch_near {
    uint owner; /* the vertex, in the pool; PALPA_NO_VERTEX for two edges */
    pal_touch_contact contact;
    uint flags;
    float anchor[3], obstacle[3]; /* where side 1's point, and the obstacle's, are at the start */
    float ends[3][3];             /* of the skin's edge or face, against an obstacle */
    uint unused[3];
} pal_touch_near;

/* What the guard leaves to the host. */
typedef struct pal_touch_doubt {
    pal_touch_contact contact;
    float points[4][2][3];
    float clearance;
    uint unused[3];
} pal_touch_doubt;

#endif
