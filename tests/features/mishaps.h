/* Seeded meshes, about 1 across, that pass through themselves in places and stay clear in others.
 * Each is tested against itself, and lasts as those of bodies.h do. */
#ifndef TESTS_FEATURES_MISHAPS_H
#define TESTS_FEATURES_MISHAPS_H

#include "bodies.h"

typedef enum mishap {
    FOLD,      /* a sheet, folded twice onto itself */
    DENT,      /* a ball, pushed in through its far side */
    CRUSH,     /* a ball, pressed flat and a little more */
    INVERSION, /* a ball that turns inside out */
    PRICK,     /* two sheets, with single vertices of one just through the other */
    CRUMPLE,
    CONFETTI,
    COLLAPSE, /* crumpled onto a coarse lattice: triangles become segments, points and copies */
    SHARDS,   /* a fine sheet, among needles and triangles far larger than it */
    FLIGHT,   /* a fold that travels many times its size */
    MISHAPS
} mishap;

/* Has a few times cells * cells triangles. */
body make_mishap(mishap kind, uint32_t cells, uint64_t seed);

/* Of radius 0.5 about the origin, with at least 2 cells across. It has an `end`. */
body make_ball(uint32_t cells);

/* With the pose applied to the vertices. */
body placed(body b, palpa_pose pose);

#endif
