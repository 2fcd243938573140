/* The meshes of a search, which lie end to end in shared buffers, and their instances. */
#ifndef PAL_COLLISION_POOL_H
#define PAL_COLLISION_POOL_H

#include "collision/lists.h"
#include "collision/placement.h"
#include "collision/tree.h"

typedef struct pool {
    pal_pass pass;
    __global const pal_instance *instances;
    __global const uint *corners; /* for each slot: three vertices, and the triangle's number */
    __global const uint *welds;   /* likewise: their first twins, and the triangle's tag */
    __global const float *vertices, *ends; /* at time 0 and at time 1 */
} pool;

INLINED frame instance_frame(__global const pal_instance *instance, int when)
{
    __global const float(*columns)[4] = instance->frames[when];
    const frame by = {spread_point(columns[0]), spread_point(columns[1]), spread_point(columns[2]),
                      spread_point(columns[3])};
    return by;
}

/* The power of two that brings `size` to between 1 and 2. Work at that scale neither underflows nor
 * depends on the unit of length. */
INLINED real unit_scale(real size)
{
    return bits_real(0x7f000000U - (real_bits(greater(size, (real)0x1p-90f)) & 0x7f800000U));
}

/* Monotonic, and exact at both ends. */
INLINED vec3 blend3(vec3 a, vec3 b, float t)
{
    return along3(scale3(a, (real)(1.0f - t)), b, (real)t);
}

INLINED triangle blend_triangles(triangle f, triangle g, float t)
{
    const triangle blend = {blend3(f.a, g.a, t), blend3(f.b, g.b, t), blend3(f.c, g.c, t)};
    return blend;
}

/* One side of a pair, in each lane. */
typedef struct sides {
    uint instance[LANES], slot[LANES], vertex[3][LANES];
} sides;

/* Which corners a feature has, two bits for each of its codes. */
INLINED uint corner_of(uint code, int k)
{
    return ((k == 0 ? 0x0924U : k == 1 ? 0x1264U : 0x2264U) >> 2 * code) & 3;
}

/* The pair in each lane. */
typedef struct chosen {
    uint pair[LANES];
} chosen;

/* Lanes past the end repeat the last. */
INLINED chosen pairs_of_turn(share turn)
{
    chosen c;
#pragma unroll
    for (uint k = 0; k < LANES; k++)
        c.pair[k] = min(turn.next + k, turn.end - 1);
    return c;
}

/* Side 0 or 1 of pairs of features, or of triangles. */
INLINED sides read_sides(pool p, __global const uint *pairs, chosen c, int side, bool features)
{
    sides s;
#pragma unroll
    for (uint k = 0; k < LANES; k++) {
        __global const uint *pair = pairs + PAL_PAIR_WORDS * (size_t)c.pair[k];
        const uint part = pair[2 + side], code = features ? part & 7 : PAL_FACE;
        s.instance[k] = pair[side];
        s.slot[k] = features ? part >> PAL_FEATURE_BITS : part;
#pragma unroll
        for (int i = 0; i < 3; i++)
            s.vertex[i][k] = p.corners[4 * (size_t)s.slot[k] + corner_of(code, i)];
    }
    return s;
}

INLINED mask lanes_in_use(share turn)
{
    return turn.next + LANE_NUMBERS < turn.end;
}

INLINED whole load_whole(const uint *from)
{
#if LANES == 1
    return from[0];
#else
    return JOIN(vload, LANES)(0, from);
#endif
}

INLINED vec3 gather_vertices(__global const float *vertices, const uint *numbers)
{
#define NUMBERED_VERTEX(k) load_vertex(vertices, numbers[k])
    return FROM_LANES(NUMBERED_VERTEX);
}

INLINED triangle gather_corners(__global const float *vertices, const sides *s)
{
    const triangle f = {gather_vertices(vertices, s->vertex[0]),
                        gather_vertices(vertices, s->vertex[1]),
                        gather_vertices(vertices, s->vertex[2])};
    return f;
}

INLINED vec3 gather_column(pool p, const sides *s, int when, int column)
{
#define FRAME_COLUMN(k) vload4(0, p.instances[s->instance[k]].frames[when][column])
    return FROM_LANES(FRAME_COLUMN);
}

INLINED triangle place_sides(pool p, const sides *s, int when, triangle f)
{
    if (!(p.pass.flags & PAL_PLACED))
        return f;
    const frame by = {gather_column(p, s, when, 0), gather_column(p, s, when, 1),
                      gather_column(p, s, when, 2), gather_column(p, s, when, 3)};
    return place_triangle(by, f);
}

INLINED triangle placed_corners(pool p, const sides *s)
{
    return place_sides(p, s, 0, gather_corners(p.vertices, s));
}

/* A triangle at the start and at the end of the pass. */
typedef struct sweep {
    triangle from, to;
} sweep;

INLINED triangle seen_from(vec3 origin, triangle f)
{
    const triangle seen = {sub3(f.a, origin), sub3(f.b, origin), sub3(f.c, origin)};
    return seen;
}

/* From an origin that moves too. */
INLINED sweep sweep_seen_from(vec3 from, vec3 to, sweep s)
{
    const sweep seen = {seen_from(from, s.from), seen_from(to, s.to)};
    return seen;
}

INLINED real largest_of(sweep s)
{
    return greater(greater(greater(largest3(s.from.a), largest3(s.to.a)),
                           greater(largest3(s.from.b), largest3(s.to.b))),
                   greater(largest3(s.from.c), largest3(s.to.c)));
}

INLINED sweep slice_sweep(pal_pass pass, triangle start, triangle end)
{
    const bool sliced = pass.flags & PAL_SLICED;
    const sweep part = {sliced ? blend_triangles(start, end, pass.from) : start,
                        sliced ? blend_triangles(start, end, pass.to) : end};
    return part;
}

INLINED sweep placed_sweep(pool p, const sides *s)
{
    const sweep own = slice_sweep(p.pass, gather_corners(p.vertices, s), gather_corners(p.ends, s));
    const sweep placed = {place_sides(p, s, 0, own.from), place_sides(p, s, 1, own.to)};
    return placed;
}

INLINED real summed_pads(pool p, const sides *first, const sides *second)
{
    lane_array pads = {(real)0.0f};
    for (uint k = 0; k < LANES && (p.pass.flags & PAL_PLACED); k++)
        pads.lane[k] = p.instances[first->instance[k]].pad + p.instances[second->instance[k]].pad;
    return pads.all;
}

typedef struct weld {
    whole twin[3], tag;
} weld;

INLINED weld gather_welds(pool p, const sides *s)
{
#define WELD_OF_SLOT(k) as_float4(vload4(s->slot[k], p.welds))
    const quad q = QUAD_FROM_LANES(WELD_OF_SLOT);
    const weld w = {{real_bits(q.a), real_bits(q.b), real_bits(q.c)}, real_bits(q.d)};
    return w;
}

INLINED mask is_one_object(const sides *first, const sides *second)
{
    return load_whole(first->instance) == load_whole(second->instance);
}

INLINED mask either_is_skipped(weld f, weld g)
{
    return ((f.tag | g.tag) & (uint)PAL_SKIPPED) != 0U;
}

INLINED uint name_of(pool p, const sides *s, uint lane)
{
    return p.corners[4 * (size_t)s->slot[lane] + 3];
}

INLINED void write_triangles(__global pal_found_triangles *to, pool p, const sides *first,
                             const sides *second, uint lane, uint bits)
{
    to->instances[0] = first->instance[lane] | bits;
    to->instances[1] = second->instance[lane];
    to->names[0] = name_of(p, first, lane);
    to->names[1] = name_of(p, second, lane);
}

INLINED void write_features(__global pal_found_features *to, pool p, const sides *first,
                            const sides *second, uint lane, uint bits)
{
    to->instances[0] = first->instance[lane] | bits;
    to->instances[1] = second->instance[lane];
    for (int i = 0; i < 2; i++)
        to->first[i] = first->vertex[i][lane];
    for (int i = 0; i < 3; i++)
        to->second[i] = second->vertex[i][lane];
    to->name = name_of(p, second, lane);
}

INLINED void write_lane(__global float *to, vec3 a, uint lane)
{
    const lane_array x = {a.x}, y = {a.y}, z = {a.z};
    vstore3((float3)(x.lane[lane], y.lane[lane], z.lane[lane]), 0, to);
}

/* Makes room for each lane's count of uints, one after the other. */
INLINED uint claim_lanes(pal_pass pass, __global uint *counts, whole words)
{
    if (!any_lane(words != 0U))
        return NO_ROOM;
    const whole_array each = {words};
    uint total = 0;
    for (uint k = 0; k < LANES; k++)
        total += each.lane[k];
    return claim(pass, counts, total);
}

#endif
