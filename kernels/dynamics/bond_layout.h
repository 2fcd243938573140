/* A bond is a contact whose two points the host has chosen: a point of a tie, or one that eases an
 * overlap. Bonds are the pairs of couples that have a `tie`. */
#ifndef PAL_DYNAMICS_BOND_LAYOUT_H
#define PAL_DYNAMICS_BOND_LAYOUT_H

#include "dynamics/contact_layout.h"

/* A touch acts only if so much of its weight is on what can move: with less it is a lever. */
#define LEAST_FREE 0.25f

typedef struct bond {
    uint kind, node_count; /* these, the nodes and the weights are as in a contact */
    uint node[CONTACT_NODES];
    float weight[CONTACT_NODES];
    uint split;        /* side 1's first node */
    float point[2][3]; /* of a posed side's point, from its centre and in its own axes */
    float height;      /* of side 1's point, above the plane of its three nodes */
    float speed;       /* at which a touch opens; the most at which a tie closes */
    /* Of a touch or a rail. The normal turns with side 1 if that is posed. */
    float normal[3], clearance;
} bond;

#endif
