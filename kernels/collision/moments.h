/* The shares of the winding number that triangles have: one by one, or from afar by moments. */
#ifndef PAL_COLLISION_MOMENTS_H
#define PAL_COLLISION_MOMENTS_H

#include "collision/winding.h"

/* The rows of pal_moments. */
typedef struct cluster {
    vec3 centre, dipole, squares, products;
    real area, radius, inertia;
} cluster;

static inline vec3 times3(vec3 a, vec3 b)
{
    return make3(a.x * b.x, a.y * b.y, a.z * b.z);
}

/* Of the other two axes, for each axis: one from a and one from b. */
static inline vec3 mixed_products(vec3 a, vec3 b)
{
    return make3(a.y * b.z, a.z * b.x, a.x * b.y);
}

enum {
    TURNS = (PAL_WIDTH + LANES - 1) / LANES /* over a node's children, or a leaf's slots */
};

/* A sum for each place in a node or a leaf, so that lanes do not change the order of addition. */
typedef union tally {
    real turns[TURNS];
    float8 places;
} tally;

static inline float total_of(const tally *sums)
{
#define PLUS(a, b) ((a) + (b))
    return FOLD_8(PLUS, sums->places);
}

/* Of a row of 8. With 16 lanes, the second 8 repeat the first. */
static inline real load_places(__global const float *from)
{
#if LANES == 16
    return (real)(load_row(from), load_row(from));
#else
    return load_real(from);
#endif
}

static inline vec3 load_three(__global const pal_moments *node, uint row, uint k)
{
    return make3(load_places(node->rows[row] + k), load_places(node->rows[row + 1] + k),
                 load_places(node->rows[row + 2] + k));
}

/* The node's children from place k on, one in each lane. */
INLINED cluster load_clusters(__global const pal_moments *node, uint k)
{
    const cluster c = {
        load_three(node, PAL_CENTRE, k),         load_three(node, PAL_DIPOLE, k),
        load_three(node, PAL_SQUARES, k),        load_three(node, PAL_PRODUCTS, k),
        load_places(node->rows[PAL_AREA] + k),   load_places(node->rows[PAL_RADIUS] + k),
        load_places(node->rows[PAL_INERTIA] + k)};
    return c;
}

/* Roughly that the bound below is less than `allowed`. A walk need not wait for a root. */
INLINED mask is_far_from(cluster c, vec3 p, float allowed)
{
    const vec3 to = sub3(c.centre, p);
    const real clear = (dot3(to, to) + 0x1p-62f) - 1.02f * c.radius * c.radius;
    return (clear > 0.0f) & (0.35f * c.inertia < flush(allowed * clear * clear, 0x1p-100f));
}

typedef struct estimate {
    real share, bound; /* on its error */
    vec3 gradient;     /* of the dipole's part, as the point moves */
} estimate;

/* At distance d, the term of order n for an area A at r from the centre is at most
 * (n + 1) A r^n / d^(n + 2). With q = radius / d, those from n = 2 on come to at most
 * inertia / d^4 times (3 - 2 q) / (1 - q)^2. */
INLINED estimate share_of_cluster(cluster c, vec3 p)
{
    const vec3 to = sub3(c.centre, p);
    const real inverse = divide((real)1.0f, root(dot3(to, to) + 0x1p-62f)), q = c.radius * inverse;
    const real share = PER_SPHERE * inverse * inverse;
    const real bound = divide(c.inertia * share * (inverse * inverse) * (3.0f - 2.0f * q),
                              (1.0f - q) * (1.0f - q));
    const vec3 u = scale3(to, inverse);
    const real dipole = dot3(c.dipole, u);
    const real quadrupole = dot3(c.squares, times3(u, u)) + dot3(c.products, mixed_products(u, u));
    const estimate e = {flush((dipole + quadrupole * inverse) * share, 0x1p-60f), bound + 0x1p-60f,
                        scale3(sub3(scale3(u, 3.0f * dipole), c.dipole), share * inverse)};
    return e;
}

INLINED vec3 direction_of(vec3 vertex, vec3 p, float unit)
{
    const vec3 a = seen_from(vertex, p, spread3(unit, unit, unit));
    return scale3(a, divide((real)1.0f, length3(a)));
}

/* The solid angle over 4 pi. With unit vectors, the tangent of half of it is a . (b x c) over
 * (a + b) . (a + c). Beside a sliver both are tiny, and keep their precision only if a is the
 * corner that lies away from the other two. */
INLINED real share_of_near_triangle(triangle f, vec3 p, float unit)
{
    const vec3 u = direction_of(f.a, p, unit), v = direction_of(f.b, p, unit);
    const vec3 w = direction_of(f.c, p, unit);
    const real vw = dot3(v, w), wu = dot3(w, u), uv = dot3(u, v);
    const mask first = (vw >= wu) & (vw >= uv), second = wu >= uv;
    const vec3 a = pick3(first, u, pick3(second, v, w)), b = pick3(first, v, pick3(second, w, u));
    const vec3 c = pick3(first, w, pick3(second, u, v)), ab = add3(a, b);
    const real volume = dot3(a, cross3(ab, sub3(c, b))), cosine = dot3(ab, add3(a, c));
    return turns_of(flush(volume, 0x1p-80f), flush(cosine, 0x1p-80f));
}

/* Most triangles look small, and then the plain formula and a short series will do. */
INLINED real share_of_triangle(triangle f, vec3 p, float unit)
{
    const vec3 a = scale3(sub3(f.a, p), (real)unit), b = scale3(sub3(f.b, p), (real)unit);
    const vec3 c = scale3(sub3(f.c, p), (real)unit);
    const real a_length = length3(a), b_length = length3(b), c_length = length3(c);
    const real lengths = a_length * b_length * c_length;
    const real cosine =
        (lengths + dot3(b, c) * a_length) + (dot3(c, a) * b_length + dot3(a, b) * c_length);
    const real volume = dot3(a, cross3(sub3(b, a), sub3(c, a)));
    const mask small = (lesser(lesser(a_length, b_length), c_length) > 0x1p-10f) &
                       (cosine > lengths) & (4.0f * magnitude(volume) < cosine);
    const real t = flush(divide(volume, cosine), 0x1p-45f), s = t * t;
    const real series =
        (1.0f - s * (1.0f / 3.0f)) + s * s * (0.2f - s * (1.0f / 7.0f - s * 0.105f));
    const real share = 2.0f * PER_SPHERE * t * series;
    return any_lane(small == 0) ? pick(small, share, share_of_near_triangle(f, p, unit)) : share;
}

#endif
