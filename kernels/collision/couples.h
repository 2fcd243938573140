/* A turn's pairs of features, as the four points that advance.h takes. */
#ifndef PAL_COLLISION_COUPLES_H
#define PAL_COLLISION_COUPLES_H

#include "collision/advance.h"
#include "collision/pool.h"

/* The values of palpa_features. */
enum {
    VERTEX_FACE,
    EDGE_EDGE,
    EDGE_FACE
};

INLINED whole kinds_of(__global const uint *pairs, chosen c)
{
    whole_array kinds;
#pragma unroll
    for (uint k = 0; k < LANES; k++) {
        const uint2 codes = vload4(c.pair[k], pairs).zw & 7U;
        kinds.lane[k] = (codes.x >= PAL_FIRST_EDGE) << (codes.y == PAL_FACE);
    }
    return kinds.all;
}

INLINED void list_paths(sweep f, sweep g, mask edges, path *p)
{
    p[0] = (path){f.from.a, f.to.a, (real)0.0f};
    p[1] = (path){pick3(edges, f.from.b, g.from.a), pick3(edges, f.to.b, g.to.a), (real)1.0f};
    p[2] = (path){pick3(edges, g.from.a, g.from.b), pick3(edges, g.to.a, g.to.b), (real)2.0f};
    p[3] = (path){g.from.c, g.to.c, (real)3.0f};
}

#endif
