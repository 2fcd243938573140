/* Triangles between the points of a small lattice, so that many of them touch only just, share a
 * plane or have no area. */
#ifndef TESTS_COLLISION_TANGLES_H
#define TESTS_COLLISION_TANGLES_H

#include "collision/exact.h"
#include "soups.h"

typedef enum tangle_kind {
    LATTICE,      /* small integers */
    FLAT_LATTICE, /* in the plane z = 1 */
    SHEARED,      /* by a matrix of large integers: as degenerate, but with full mantissas */
    FLAT_SHEARED,
    IN_LINE, /* sheared, and all on one line */
    SLIVERS, /* by large integers, but keeping volumes: determinants cancel to the last bit */
    ROUNDED, /* by a matrix of reals: what would just touch is now an ulp from it, either way */
    FLAT_ROUNDED,
    NUDGED,      /* sheared, and then a coordinate here and there is moved by up to two ulps */
    DISTANT,     /* rounded, and a few hundred ulps across */
    NEEDLES,     /* rounded, and a million times longer than wide */
    DENORMAL,    /* rounded, about the smallest normal float */
    MIXED_SIZES, /* each point scaled by its own power of two, from denormal to the largest */
    LOOSE,       /* no lattice */
    TANGLE_KINDS
} tangle_kind;

/* Each triangle has vertices of its own, many of them at the places of others'. None is above
 * `largest` in size, which is at least 2^24. */
soup make_tangle(tangle_kind kind, size_t count, float largest, uint64_t seed);

pal_triangle triangle_of(const soup *mesh, size_t triangle);

#endif
