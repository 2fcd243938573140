/* From pairs of triangles to the pairs of their features that may come within the distance. Each
 * vertex and edge belongs to one triangle, so each pair comes out once. One element is one pair of
 * triangles. */
#include "collision/pool.h"

/* Where each kind starts in a word with a bit for each pair of features. */
enum {
    CORNERS_OF_F = 0, /* against the face of g */
    CORNERS_OF_G = 3,
    EDGES = 6,       /* 3 times the edge of f, plus that of g */
    EDGES_OF_F = 15, /* against the face of g */
    EDGES_OF_G = 18,
    FEATURE_PAIRS = 21,
    STRANGERS = 1 << 10 /* beside two bits for each direction: the corners are not one vertex */
};

/* How corner i of f lies to corner j of g, as bits. Each tells that along some direction one stays
 * beyond the other's reach. Two features are apart if all their corners agree on a bit. */
typedef struct relations {
    whole of[3][3];
} relations;

typedef struct heights {
    real from[3], to[3];
} heights;

INLINED void relate(relations *r, heights f, heights g, real reach, int direction)
{
#pragma unroll
    for (int k = 0; k < 9; k++) {
        const real from = g.from[k % 3] - f.from[k / 3], to = g.to[k % 3] - f.to[k / 3];
        r->of[k / 3][k % 3] |= bits_if(lesser(from, to) > reach, 1U << 2 * direction) |
                               bits_if(greater(from, to) < -reach, 2U << 2 * direction);
    }
}

#define HEIGHTS(s, height)                                                                         \
    (heights)                                                                                      \
    {                                                                                              \
        {height(s.from.a), height(s.from.b), height(s.from.c)},                                    \
        {                                                                                          \
            height(s.to.a), height(s.to.b), height(s.to.c)                                         \
        }                                                                                          \
    }
#define X_OF(p) (p).x
#define Y_OF(p) (p).y
#define Z_OF(p) (p).z
#define ALONG_NORMAL(p) dot3(normal, p)

INLINED vec3 mean_normal(sweep s)
{
    return direction3(cross3(add3(sub3(s.from.b, s.from.a), sub3(s.to.b, s.to.a)),
                             add3(sub3(s.from.c, s.from.a), sub3(s.to.c, s.to.a))));
}

INLINED relations relate_corners(pal_pass pass, sweep f, sweep g, real pads)
{
    const vec3 from = f.from.a, to = f.to.a;
    f = sweep_seen_from(from, to, f);
    g = sweep_seen_from(from, to, g);
    const real reach = pass.distance + pads + 0x1p-17f * greater(largest_of(f), largest_of(g)) +
                       2.0f * pass.rounding * greater(largest3(from), largest3(to)) + 0x1p-120f;
    if (pass.until < 1.0f) {
        f.to = blend_triangles(f.from, f.to, pass.until);
        g.to = blend_triangles(g.from, g.to, pass.until);
    }
    relations r = {{{0U}}};
    relate(&r, HEIGHTS(f, X_OF), HEIGHTS(g, X_OF), reach, 0);
    relate(&r, HEIGHTS(f, Y_OF), HEIGHTS(g, Y_OF), reach, 1);
    relate(&r, HEIGHTS(f, Z_OF), HEIGHTS(g, Z_OF), reach, 2);
    vec3 normal = mean_normal(f);
    relate(&r, HEIGHTS(f, ALONG_NORMAL), HEIGHTS(g, ALONG_NORMAL), reach, 3);
    normal = mean_normal(g);
    relate(&r, HEIGHTS(f, ALONG_NORMAL), HEIGHTS(g, ALONG_NORMAL), reach, 4);
    return r;
}

/* `joint` has the bits that all corners of two features agree on. */
INLINED whole is_near(whole joint, int pair)
{
    return bits_if(joint == (uint)STRANGERS, 1U << pair);
}

INLINED whole near_features(relations r, bool piercing)
{
    whole near = 0U, to_g[3], to_f[3];
#pragma unroll
    for (int i = 0; i < 3; i++) {
        to_g[i] = r.of[i][0] & r.of[i][1] & r.of[i][2];
        to_f[i] = r.of[0][i] & r.of[1][i] & r.of[2][i];
        near |= is_near(to_g[i], CORNERS_OF_F + i) | is_near(to_f[i], CORNERS_OF_G + i);
    }
#pragma unroll
    for (int k = 0; k < 9; k++) {
        const int i = k / 3, j = k % 3, after_i = (i + 1) % 3, after_j = (j + 1) % 3;
        near |= is_near(r.of[i][j] & r.of[after_i][j] & r.of[i][after_j] & r.of[after_i][after_j],
                        EDGES + k);
    }
    if (piercing) {
#pragma unroll
        for (int i = 0; i < 3; i++)
            near |= is_near(to_g[i] & to_g[(i + 1) % 3], EDGES_OF_F + i) |
                    is_near(to_f[i] & to_f[(i + 1) % 3], EDGES_OF_G + i);
    }
    return near;
}

INLINED whole owned_features(whole f, whole g)
{
    const whole f_edges = f >> PAL_FIRST_EDGE & 7U, g_edges = g >> PAL_FIRST_EDGE & 7U;
    const whole spread = (f_edges | f_edges << 2 | f_edges << 4) & 0111U;
    return (f & 7U) << CORNERS_OF_F | (g & 7U) << CORNERS_OF_G | (spread * g_edges) << EDGES |
           f_edges << EDGES_OF_F | g_edges << EDGES_OF_G;
}

INLINED whole features_of_turn(pool p, __global const uint *from, share turn)
{
    const sides first = read_sides(p, from, pairs_of_turn(turn), 0, false);
    const sides second = read_sides(p, from, pairs_of_turn(turn), 1, false);
    relations r = relate_corners(p.pass, placed_sweep(p, &first), placed_sweep(p, &second),
                                 summed_pads(p, &first, &second));
    const weld f = gather_welds(p, &first), g = gather_welds(p, &second);
    const mask one_object = is_one_object(&first, &second);
#pragma unroll
    for (int k = 0; k < 9; k++)
        r.of[k / 3][k % 3] |=
            bits_if((one_object & (f.twin[k / 3] == g.twin[k % 3])) == 0, STRANGERS);
    const whole near = near_features(r, p.pass.flags & PAL_PIERCING) & owned_features(f.tag, g.tag);
    const mask counts = lanes_in_use(turn) & ((one_object & either_is_skipped(f, g)) == 0);
    return counts ? near : (whole)0U;
}

/* For each bit: whether g comes first, and the codes of the two features, in octal. */
__constant uchar CODES[FEATURE_PAIRS] = {0006, 0016, 0026, 0160, 0161, 0162, 0033,
                                         0034, 0035, 0043, 0044, 0045, 0053, 0054,
                                         0055, 0036, 0046, 0056, 0163, 0164, 0165};

INLINED uint4 feature_pair(uint4 triangles, uint bit)
{
    const uint code = CODES[bit];
    const uint4 pair = (uint4)(triangles.xy, triangles.z << PAL_FEATURE_BITS | (code >> 3 & 7),
                               triangles.w << PAL_FEATURE_BITS | (code & 7));
    return code & 0100 ? pair.yxwz : pair;
}

__kernel IN_LANES void pair_features(range all, pal_pass pass, __global uint *counts,
                                     __global const uint *from, __global uint *to,
                                     __global const pal_instance *instances,
                                     __global const uint *corners, __global const uint *welds,
                                     __global const float *vertices, __global const float *ends)
{
    const pool p = {pass, instances, corners, welds, vertices, ends};
    for (share turn = share_of(all, pass, counts, LANES); turn.next < turn.end;) {
        uint pairs[HELD_TURNS * LANES], near[HELD_TURNS * LANES];
        uint count = 0, total = 0, with_corner = 0;
        for (int i = 0; i < HELD_TURNS && turn.next < turn.end; i++, turn.next += turn.step) {
            const whole_array found = {features_of_turn(p, from, turn)};
            for (uint k = 0; k < LANES; k++) {
                pairs[count] = turn.next + k;
                near[count] = found.lane[k];
                count += found.lane[k] != 0;
            }
        }
        for (uint i = 0; i < count; i++) {
            total += popcount(near[i]);
            with_corner += popcount(near[i] % (1U << EDGES));
        }
        /* Pairs of one kind stay together, so that the next stage's lanes do the same work. */
        const uint at = claim(pass, counts, PAL_PAIR_WORDS * total);
        uint next_corner = at / PAL_PAIR_WORDS, next_edge = next_corner + with_corner;
        for (uint i = 0; i < count && at != NO_ROOM; i++)
            for (uint bits = near[i]; bits; bits &= bits - 1) {
                const uint bit = lowest_bit(bits);
                vstore4(feature_pair(vload4(pairs[i], from), bit),
                        bit < EDGES ? next_corner : next_edge, to);
                next_corner += bit < EDGES;
                next_edge += bit >= EDGES;
            }
    }
}
