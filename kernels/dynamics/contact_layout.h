/* How contact lies in device memory.
 *
 * A couple is two bodies, or one body twice. Its pairs are the features that may come near while
 * every slot stays in its ball. They are only a cache: which of them act, in what order and with
 * what force does not depend on when they were found, or on how wide the balls are. */
#ifndef PAL_DYNAMICS_CONTACT_LAYOUT_H
#define PAL_DYNAMICS_CONTACT_LAYOUT_H

#include "dynamics/scene_layout.h"

/* A pair acts within this many thicknesses, so that it is there before its gap closes. */
#define ACTIVE_WITHIN 1.125f
/* Under the implicit integrator, one that has a force goes on acting within this many. */
#define HELD_WITHIN 2.0f

/* Bodies that start nearer than their thickness move apart by this many thicknesses a second. */
#define EASING 20.0f

enum {
    WORD_PAIRS = 32, /* have a bit each in a pair_word; each couple has whole words */
    FEATURES = 15,   /* of two faces: see `candidate` */
    FIRST_EDGES = 6,
    OWNED_BITS = 6,
    FIELD_HEAD = 3, /* rigid points that a field's pal_grid takes up, before its values */
    CONTACT_NODES = 6
};

/* A triangle of a surface. A body that is a field has just one, whose first two corners are those
 * of its box. */
typedef struct face {
    uint corner[3]; /* slots, or for a posed body rigid points */
    uint owned;     /* as pal_assign_features() gives it */
    uint body;
} face;

/* A bit for each feature whose corner or edges these two faces own. */
static inline uint owned_features(uint first, uint second)
{
    uint features = (first & 7U) | (second & 7U) << 3;
    for (uint i = 0; i < 3; i++)
        if (first >> (3 + i) & 1U)
            features |= (second >> 3 & 7U) << (FIRST_EDGES + 3 * i);
    return features;
}

/* Groups, as in palpa/overlap.h. Those of single bodies come after. */
enum {
    GROUP_IMMOVABLE = 1,
    GROUP_HASHED = 2, /* of those, the posed meshes, which a spherical hash may rule out */
    SHARED_GROUPS = 2
};

/* A body's part in a search. Places are in the frame of its scene's region: the box that holds all
 * that forces can move there. */
typedef struct body_search {
    uint is_searched;                    /* or else the rest means nothing, and its balls stay */
    uint kind, first_slot, scene, field; /* `field` as in a couple */
    uint groups, ignores;                /* as in palpa/overlap.h */
    float per_metre, radius, extent[3];  /* as in body_facts */
    float reach;                         /* its share of the distance within which pairs act */
    float margin;                        /* of a ball, beyond the way that it covers */
    float least_radius;
    float lead;     /* they cover so many times each slot's move, or for 0 the way to `to` */
    float drift[3]; /* the scene's, over that way */
    float place[3]; /* of its frame */
    float half_region[3];
    float tile[3]; /* where the region is put, away from those of other scenes */
} body_search;

/* How near a body's own balls must come for a pair, with room for rounding. */
static inline float own_reach(GLOBAL const body_search *body)
{
    return 2.002f * body->reach + 0x1p-19f * body->radius;
}

/* Two faces that are near, and which of their features are. Features 0 to 2 are a corner of the
 * first and the second face, 3 to 5 the reverse, and 6 + 3 i + j their edges i and j. Against a
 * field, the second face is a patch: see solid.h. */
typedef struct candidate {
    uint scene, body[2];
    uint tie;     /* as in a couple */
    uint face[2]; /* of a bond: its key, and its place among the bonds */
    uint features;
    uint couple, first_pair; /* filled in by the host */
    float nearness;          /* at rest: in thicknesses, up to 1; 0 if they touch or cross */
} candidate;

enum {
    COUPLE_KEY = 4, /* the leading uints of a candidate that name its couple */
    CANDIDATE_KEY = 6
};

/* Of all of a body, or one of its faces, against another body: they make no contact. */
typedef struct exemption {
    uint body, other, face; /* NOTHING for all */
    uint left;              /* those of its corners and edges that still do, as in `owned` */
} exemption;

/* Side 0 is the body that is likelier to give way, and lengths are measured in its frame. */
typedef struct couple {
    uint scene;
    uint slot[2]; /* the first of a posed body, or NOTHING */
    uint field;   /* the rigid point at which the values of side 1's field start, or 0 */
    uint is_self;
    uint is_kept;     /* whether its scene was left out of the last search */
    uint tie;         /* its number, if the pairs are bonds and not features; else 0 */
    uint has_screens; /* whether neither side can turn as a whole */
    float apart[3];   /* from side 0's frame to side 1's; for rails, to their fixed point */
    float per_metre;
    float thickness; /* of both bodies */
    float touching;  /* nearer than this, the direction between points is unknown */
    float slack;     /* how far a point may sink into a field before it counts as having crossed */
    float friction;
    float lag;   /* s: the window of a load_history; 0 if neither side is a soft solid */
    float eased; /* how near they were when they were parted, in thicknesses */
    uint first_old, end_old; /* its pairs from the search before */
} couple;

#define ACTIVE (-1.0f) /* the wake of a pair that acts */

typedef struct pair {
    /* A corner and then a face, or two edges; or a face, against a field; or a bond's place. */
    uint point[4];
    uint couple;  /* NOTHING for padding */
    float wake;   /* it cannot act until its points' odometers add up to this */
    float kept;   /* the distance to keep: the thickness, or less if they are that near at rest */
    uint face[2]; /* with the feature, its key, by which pairs are sorted */
    uint feature;
} pair;

#define SCREENS_EDGES 0x80000000U

/* A plane that lies between a pair's features, with room to spare. It moves with them, so
 * neighbours on a surface pass it however fast they go. One of zeros passes anything. */
typedef struct screen {
    uint track[4]; /* of each point's `to`, in fours of floats; the first may have SCREENS_EDGES */
    float normal[3];
    float floor; /* the least height of the first feature over the second */
} screen;

typedef struct pair_word {
    uint active;
    uint summed; /* those whose sums mean something */
    uint scene, has_bonds;
    float due; /* none of them can act until the scene's clock shows this */
} pair_word;

enum {
    CONTACT_TOUCH, /* pushes along its normal, with friction */
    CONTACT_TIE,   /* holds in every direction */
    CONTACT_RAIL   /* pushes or pulls along its normal, so that normal . J u = least */
};

/* Once a contact has lasted, the explicit solver bounds its friction by a running mean of its load.
 * Friction that followed every swing of a ringing body's load would feed the ringing, at any
 * substep, and the body would walk off under a pull that it should withstand. */
typedef struct load_history {
    float mean;
    float age; /* s under load; below 0 while an impact dies down, and from the lag on it has lasted
                */
} load_history;

/* What every solver takes. There is one for each pair, which means something while that is active.
 *
 * If slots move by u in the substep, side 0 moves against side 1 by J u: the sum of weight times u
 * over the nodes, and of u x arm over the spins. Side 1's weights and arm are negated. The force
 * is on side 0, and the slots get J' force. */
typedef struct contact {
    uint kind, node_count;
    uint node[CONTACT_NODES]; /* slots; a posed side has its centre */
    float weight[CONTACT_NODES];
    uint spin[2]; /* SPIN_SLOT of a posed side, or NOTHING */
    float arm[2][3];
    /* A touch wants normal . J u >= least, and sticks where J u has no other part. A tie wants
     * J u = normal. */
    float normal[3], least;
    float friction, lag; /* as in its couple */
    load_history load;
    float distance;   /* where it was measured; above 0. Tolerances scale with it */
    float gap;        /* that, less what is to be kept */
    float force[3];   /* from the last solve, and so the next one's first guess; 0 when it is new */
    float point[3];   /* on side 0 */
    uint owner;       /* side 0's face: its contacts follow each other, and share their nodes */
    float inertia[2]; /* the explicit solver's: along the normal, and across it */
    float impulse[3], moment[3]; /* summed over substeps; about the origin of side 0's frame */
} contact;

typedef struct word_sums {
    float impulse[3], moment[3];
} word_sums;

#endif
