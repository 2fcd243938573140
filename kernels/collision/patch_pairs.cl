/* Strikes from a list of pairs of nodes those whose patches show, by their bounds, that nothing
 * within them comes within the distance. One element is one pair.
 *
 * Each test is of heights along directions that stay fixed. Those are linear in time, and no
 * deviation is greater than at one of the ends, so what holds at both ends holds throughout. */
#include "collision/patches.h"

typedef struct patch {
    sweep s;
    vec3 normal;
    real fineness;
    parts size, slope;
} patch;

/* A direction, of any length. */
typedef struct axis {
    vec3 way;
    real length;
} axis;

INLINED axis axis_of(vec3 way)
{
    const axis a = {way, safe_root(dot3(way, way))};
    return a;
}

INLINED vec3 unit_of(vec3 a)
{
    return scale3(a, divide((real)1.0f, safe_root(dot3(a, a))));
}

/* The most that a deviation with these parts adds to a height. */
INLINED real leeway(parts most, vec3 normal, axis m)
{
    return most.across * m.length + most.along * magnitude(dot3(m.way, normal));
}

/* In each lane: a patch, and the rows of its corners in the order that a test wants. */
typedef struct patch_rows {
    whole_array number, corner[3];
} patch_rows;

INLINED triangle gather_triangle(__global const float4 *rows, const patch_rows *at)
{
#define ROW_OF_A(k) rows[at->corner[0].lane[k]]
#define ROW_OF_B(k) rows[at->corner[1].lane[k]]
#define ROW_OF_C(k) rows[at->corner[2].lane[k]]
    const triangle f = {FROM_LANES(ROW_OF_A), FROM_LANES(ROW_OF_B), FROM_LANES(ROW_OF_C)};
    return f;
}

INLINED patch gather_patch(__global const float4 *patches, const patch_rows *at, bool deforms)
{
    const quad n = gather_row(patches, at->number.lane, PAL_PATCH_NORMAL);
    const quad most = gather_row(patches, at->number.lane, PAL_PATCH_BOUNDS);
    const triangle from = gather_triangle(patches + PAL_PATCH_FROM, at);
    const patch f = {{from, deforms ? gather_triangle(patches + PAL_PATCH_TO, at) : from},
                     first_three(n),
                     n.d,
                     {most.a, most.b},
                     {most.c, most.d}};
    return f;
}

INLINED triangle pick_triangle(mask m, triangle yes, triangle no)
{
    const triangle f = {pick3(m, yes.a, no.a), pick3(m, yes.b, no.b), pick3(m, yes.c, no.c)};
    return f;
}

/* Two patches of one object stay in its own coordinates. Another's normal would turn with it, so
 * its deviation counts in full every way. Returns the largest coordinate that it has when placed.
 */
INLINED real place_patch(patch *f, pool p, const sides *side, mask one_object, bool moving)
{
    const sweep own = moving ? slice_sweep(p.pass, f->s.from, f->s.to) : f->s;
    const triangle from = place_sides(p, side, 0, own.from);
    const sweep placed = {from, moving ? place_sides(p, side, 1, own.to) : from};
    f->s = (sweep){pick_triangle(one_object, own.from, placed.from),
                   pick_triangle(one_object, own.to, placed.to)};
    f->normal = pick3(one_object, f->normal,
                      direction3(cross3(sub3(from.b, from.a), sub3(from.c, from.a))));
    f->size = (parts){pick(one_object, f->size.along, (real)0.0f),
                      f->size.across + pick(one_object, (real)0.0f, f->size.along)};
    return largest_of(placed) + largest_of(own);
}

INLINED real lowest(triangle f, vec3 way)
{
    return lesser(lesser(dot3(f.a, way), dot3(f.b, way)), dot3(f.c, way));
}

INLINED real highest(triangle f, vec3 way)
{
    return greater(greater(dot3(f.a, way), dot3(f.b, way)), dot3(f.c, way));
}

INLINED mask is_beyond(patch f, patch g, vec3 way, real reach, bool moving)
{
    const axis m = axis_of(way);
    real gap = lowest(g.s.from, way) - highest(f.s.from, way);
    if (moving)
        gap = lesser(gap, lowest(g.s.to, way) - highest(f.s.to, way));
    return gap > reach * m.length + leeway(f.size, f.normal, m) + leeway(g.size, g.normal, m);
}

/* Whether g lies off the face of f, or beyond the edge that it is most out from. */
INLINED mask is_off(patch f, patch g, real reach, bool moving)
{
    const triangle t = f.s.from;
    const vec3 middle = scale3(add3(add3(g.s.from.a, g.s.from.b), g.s.from.c), (real)0.33333334f);
    const vec3 ab = cross3(sub3(t.b, t.a), f.normal), ca = cross3(sub3(t.a, t.c), f.normal);
    const vec3 bc = scale3(add3(ab, ca), (real)-1.0f), to = sub3(middle, t.a);
    const real by_ab = dot3(ab, to), by_ca = dot3(ca, to), by_bc = dot3(bc, sub3(middle, t.b));
    const vec3 out = pick3(by_bc > greater(by_ab, by_ca), bc, pick3(by_ab > by_ca, ab, ca));
    const real side = pick(dot3(f.normal, to) < 0.0f, (real)-1.0f, (real)1.0f);
    return is_beyond(f, g, out, reach, moving) |
           is_beyond(f, g, scale3(f.normal, side), reach, moving);
}

/* A step along a patch, at both ends. */
typedef struct stride {
    vec3 from, to;
} stride;

typedef struct wedge {
    stride b, c; /* from corner a */
} wedge;

INLINED wedge wedge_of(sweep s)
{
    const wedge w = {{sub3(s.from.b, s.from.a), sub3(s.to.b, s.to.a)},
                     {sub3(s.from.c, s.from.a), sub3(s.to.c, s.to.a)}};
    return w;
}

INLINED real rise(stride s, vec3 way, bool moving)
{
    return moving ? lesser(dot3(s.from, way), dot3(s.to, way)) : dot3(s.from, way);
}

INLINED stride reversed(stride s)
{
    const stride back = {scale3(s.from, (real)-1.0f), scale3(s.to, (real)-1.0f)};
    return back;
}

/* Whether the fine surface rises along both steps, by enough to part any two features that share no
 * vertex. It then does along any blend of the two. */
INLINED mask both_rise(patch f, stride a, stride b, axis m, real reach, bool moving)
{
    return lesser(rise(a, m.way, moving), rise(b, m.way, moving)) >
           leeway(f.slope, f.normal, m) + reach * f.fineness * m.length;
}

/* Seen along its normal, the flat triangle moves a point by its least height or more for each unit
 * of step. Twice its area is a parabola in time, and above the least of its control values. */
INLINED mask is_clear_alone(patch f, wedge w, real reach, bool moving)
{
    const vec3 by_from = cross3(f.normal, w.b.from), bc_from = sub3(w.c.from, w.b.from);
    real area = dot3(by_from, w.c.from);
    real longest = greater(greater(dot3(w.b.from, w.b.from), dot3(w.c.from, w.c.from)),
                           dot3(bc_from, bc_from));
    if (moving) {
        const vec3 by_to = cross3(f.normal, w.b.to), bc_to = sub3(w.c.to, w.b.to);
        area = lesser(lesser(area, dot3(by_to, w.c.to)),
                      0.5f * (dot3(by_from, w.c.to) + dot3(by_to, w.c.from)));
        longest = greater(greater(longest, dot3(bc_to, bc_to)),
                          greater(dot3(w.b.to, w.b.to), dot3(w.c.to, w.c.to)));
    }
    return area > (f.slope.across + reach * f.fineness) * safe_root(longest);
}

/* From the corner that they share, one rises and the other falls, across their nearest edges. */
INLINED mask is_clear_at_corner(patch f, wedge u, patch g, wedge w, real reach, bool moving)
{
    const vec3 ub = unit_of(u.b.from), uc = unit_of(u.c.from);
    const vec3 wb = unit_of(w.b.from), wc = unit_of(w.c.from);
    const real bb = dot3(ub, wb), bc = dot3(ub, wc), cb = dot3(uc, wb), cc = dot3(uc, wc);
    const axis m = axis_of(sub3(pick3(greater(bb, bc) > greater(cb, cc), ub, uc),
                                pick3(greater(bb, cb) > greater(bc, cc), wb, wc)));
    return both_rise(f, u.b, u.c, m, reach, moving) &
           both_rise(g, reversed(w.b), reversed(w.c), m, reach, moving);
}

INLINED stride edge_of(wedge w)
{
    const stride edge = {sub3(w.c.from, w.b.from), sub3(w.c.to, w.b.to)};
    return edge;
}

/* From corner a to the nearest point of the far edge. */
INLINED stride down_to_edge(wedge w, real over_square)
{
    const stride edge = edge_of(w);
    const real t =
        lesser(greater(-dot3(w.b.from, edge.from) * over_square, (real)0.0f), (real)1.0f);
    const stride down = {along3(w.b.from, edge.from, t), along3(w.b.to, edge.to, t)};
    return down;
}

/* The way from a point of f to one of g goes down to the edge that they share, along it, and up.
 * All three rise along one direction, which depends on which way the second goes. */
INLINED mask is_clear_at_edge(patch f, wedge u, patch g, wedge w, real reach, bool moving)
{
    const stride edge = edge_of(u);
    const real over = divide((real)1.0f, greater(dot3(edge.from, edge.from), (real)0x1p-96f));
    const stride down = down_to_edge(u, over), up = reversed(down_to_edge(w, over));
    const vec3 both = add3(down.from, up.from), along = scale3(edge.from, over);
    const vec3 across = scale3(both, divide((real)2.0f, greater(dot3(both, both), (real)0x1p-96f)));
    const axis forth = axis_of(add3(across, along)), back = axis_of(sub3(across, along));
    return both_rise(f, down, edge, forth, reach, moving) &
           both_rise(f, down, reversed(edge), back, reach, moving) &
           both_rise(g, up, up, forth, reach, moving) & both_rise(g, up, up, back, reach, moving);
}

/* Pairs are sorted by how many corners they share, so that all lanes need the same test. */
enum {
    STRANGERS,
    AT_CORNER,
    AT_EDGE,
    ALONE,
    KINDS /* stands for a pair that no test suits */
};

/* Of the pairs in the lanes. `deforms` tells whether the patches have ends of their own. */
INLINED mask are_clear(pool p, __global const float4 *patches, const sides *objects,
                       const patch_rows *rows, uint kind, bool deforms, bool moving)
{
    patch f = gather_patch(patches, rows, deforms), g = gather_patch(patches, rows + 1, deforms);
    real largest = greater(largest3(f.s.from.a), largest3(f.s.to.a));
    if (p.pass.flags & (PAL_PLACED | PAL_SLICED)) {
        const mask one_object = is_one_object(objects, objects + 1);
        largest = place_patch(&f, p, objects, one_object, moving) +
                  place_patch(&g, p, objects + 1, one_object, moving);
    }
    const vec3 from = f.s.from.a, to = f.s.to.a;
    f.s = sweep_seen_from(from, to, f.s);
    g.s = sweep_seen_from(from, to, g.s);
    const real size = greater(largest_of(f.s), largest_of(g.s)) + f.size.along + g.size.along +
                      f.size.across + g.size.across;
    const real reach = 1.001f * p.pass.distance + 2.0f * summed_pads(p, objects, objects + 1) +
                       0x1p-15f * size + (0x1p-20f + 2.0f * p.pass.rounding) * largest + 0x1p-48f;
    if (moving && p.pass.until < 1.0f) {
        f.s.to = blend_triangles(f.s.from, f.s.to, p.pass.until);
        g.s.to = blend_triangles(g.s.from, g.s.to, p.pass.until);
    }
    if (kind == STRANGERS)
        return is_off(f, g, reach, moving) | is_off(g, f, reach, moving);
    if (kind == AT_CORNER)
        return is_clear_at_corner(f, wedge_of(f.s), g, wedge_of(g.s), reach, moving);
    if (kind == AT_EDGE)
        return is_clear_at_edge(f, wedge_of(f.s), g, wedge_of(g.s), reach, moving);
    return is_clear_alone(f, wedge_of(f.s), reach, moving);
}

/* The pairs of one kind that wait for their test. A patch is 4 times its number, plus the corner
 * that is to be a. */
typedef struct queue {
    uint pairs[2 * LANES], patches[2][2 * LANES];
} queue;

/* A bit for each corner of f that g has. */
INLINED whole shared_corners(quad f, quad g)
{
    const whole mine[3] = {real_bits(f.a), real_bits(f.b), real_bits(f.c)};
    whole bits = 0U;
#pragma unroll
    for (int i = 0; i < 3; i++)
        bits |= bits_if((mine[i] == real_bits(g.a)) | (mine[i] == real_bits(g.b)) |
                            (mine[i] == real_bits(g.c)),
                        1U << i);
    return bits;
}

/* Item i of eight numbers of two bits each. */
INLINED whole look_up(uint table, whole i)
{
    return (whole)table >> (i + i) & 3U;
}

#define COUNTS 0xe994U      /* of the bits of i */
#define ODD_CORNERS 0x0690U /* the bit of i that differs from the other two */
#define IN_TURN 0x0124U     /* 0, 1, 2, 0, 1 */

/* Of the pairs in the lanes: returns their kinds, and gives their patches as a queue holds them. */
INLINED whole sort_pairs(pool p, __global const float4 *patches, __global const uint *pairs,
                         share turn, whole_array *found)
{
    const chosen c = pairs_of_turn(turn);
#define PAIR_OF(k) as_float4(vload4(c.pair[k], pairs))
    const quad pair = QUAD_FROM_LANES(PAIR_OF);
    const mask is_live = lanes_in_use(turn) & (real_bits(pair.a) != PAL_STRUCK);
    const whole_array first = {is_live ? real_bits(pair.a) : (whole)0U},
                      second = {real_bits(pair.b)};
#define LINKS_OF(instance)                                                                         \
    as_float4((uint4)(p.instances[instance].first_patch_node, p.instances[instance].to_patch, 0, 0))
#define FIRST_LINKS(k) LINKS_OF(first.lane[k])
#define SECOND_LINKS(k) LINKS_OF(second.lane[k])
    const quad a = QUAD_FROM_LANES(FIRST_LINKS), b = QUAD_FROM_LANES(SECOND_LINKS);
    const mask has =
        is_live & (real_bits(pair.c) >= real_bits(a.a)) & (real_bits(pair.d) >= real_bits(b.a));
    const whole_array f = {has ? real_bits(pair.c) + real_bits(a.b) : (whole)0U};
    const whole_array g = {has ? real_bits(pair.d) + real_bits(b.b) : (whole)0U};
    const quad of_f = gather_row(patches, f.lane, PAL_PATCH_CORNERS);
    const quad of_g = gather_row(patches, g.lane, PAL_PATCH_CORNERS);
    const whole possible = bits_if(first.all == second.all, 7);
    const whole in_f = shared_corners(of_f, of_g) & possible,
                in_g = shared_corners(of_g, of_f) & possible;
    found[0].all = 4U * f.all + look_up(ODD_CORNERS, in_f);
    found[1].all = 4U * g.all + look_up(ODD_CORNERS, in_g);
    const whole kind = look_up(COUNTS, in_f);
    /* Twins that have parted count as one vertex, which the bounds know nothing of. */
    const uint most = p.pass.flags & PAL_TWINNED ? STRANGERS : ALONE;
    const mask suits = has & (kind == look_up(COUNTS, in_g)) & (kind <= most) &
                       ((kind != (uint)ALONE) | (f.all == g.all));
    return suits ? kind : (whole)KINDS;
}

/* Tests the `count` pairs of a queue from `first` on, which fill the lanes or fewer. */
INLINED void strike_lanes(pool p, __global const float4 *patches, __global uint *pairs, queue *q,
                          uint first, uint count, uint kind, bool deforms)
{
    for (uint k = first + count; k < first + LANES; k++)
        q->pairs[k] = q->pairs[first], q->patches[0][k] = q->patches[0][first],
        q->patches[1][k] = q->patches[1][first];
    sides objects[2];
    patch_rows rows[2];
#pragma unroll
    for (int side = 0; side < 2; side++) {
        const whole both = load_whole(q->patches[side] + first);
        rows[side].number.all = both >> 2;
#pragma unroll
        for (uint i = 0; i < 3; i++)
            rows[side].corner[i].all =
                (uint)PAL_PATCH_ROWS * (both >> 2) + look_up(IN_TURN, (both & 3U) + i);
#pragma unroll
        for (uint k = 0; k < LANES; k++)
            objects[side].instance[k] = pairs[PAL_PAIR_WORDS * (size_t)q->pairs[first + k] + side];
    }
    const whole_array clear = {bits_if(
        p.pass.flags & PAL_MOVING ? are_clear(p, patches, objects, rows, kind, deforms, true)
                                  : are_clear(p, patches, objects, rows, kind, false, false),
        PAL_STRUCK)};
#pragma unroll
    for (uint k = 0; k < LANES; k++)
        pairs[PAL_PAIR_WORDS * (size_t)q->pairs[first + k]] =
            objects[0].instance[k] | clear.lane[k];
}

/* Sets `wanted` for the patches of the pairs within one object that are left in a share. */
INLINED void want_leaves(pool p, __global const uint *pairs, share turn, __global uint *wanted)
{
    for (; turn.next < turn.end; turn.next += turn.step)
        for (uint i = turn.next; i < min(turn.next + LANES, turn.end); i++) {
            const uint4 pair = vload4(i, pairs);
            __global const pal_instance *instance = p.instances + pair.y;
            if (pair.x == pair.y && instance->first_patch_node != PAL_NO_PATCH)
                wanted[pair.z + instance->to_patch] = wanted[pair.w + instance->to_patch] = 1;
        }
}

__kernel IN_LANES void strike_patches(range all, pal_pass pass, __global const uint *counts,
                                      __global uint *pairs, __global const pal_instance *instances,
                                      __global const float4 *patches, uint deforms,
                                      __global uint *wanted)
{
    const pool p = {pass, instances, 0, 0, 0, 0};
    const share mine = share_of(all, pass, counts, LANES);
    queue queues[KINDS + 1];
    uint lengths[KINDS + 1] = {0};
    for (share turn = mine; turn.next < turn.end;) {
        whole_array found[2];
        const whole_array kinds = {sort_pairs(p, patches, pairs, turn, found)};
        lengths[KINDS] = 0;
#pragma unroll
        for (uint k = 0; k < LANES; k++) {
            queue *q = queues + kinds.lane[k];
            const uint at = lengths[kinds.lane[k]]++;
            q->pairs[at] = turn.next + k;
            q->patches[0][at] = found[0].lane[k], q->patches[1][at] = found[1].lane[k];
        }
        turn.next += turn.step;
        const uint enough = turn.next < turn.end ? LANES : 1;
#pragma unroll 1
        for (uint kind = 0; kind < KINDS; kind++)
            while (lengths[kind] >= enough) {
                const uint count = min(lengths[kind], (uint)LANES);
                lengths[kind] -= count;
                strike_lanes(p, patches, pairs, queues + kind, lengths[kind], count, kind, deforms);
            }
    }
    if (pass.stage == PAL_LEAF_STAGE)
        want_leaves(p, pairs, mine, wanted);
}

/* One element is a leaf of a mesh. Sets `fans` for its vertices, if it is wanted. */
__kernel void want_fans(range all, __global const uint *wanted, uint first,
                        __global const uint *corners, __global uint *fans)
{
    FOR_EACH (leaf, all)
        for (uint i = 0; i < 3 * PAL_WIDTH && wanted[first + leaf]; i += 3) {
            const uint3 vertices = vload3(0, corners + 3 * PAL_WIDTH * (size_t)leaf + i);
            fans[vertices.x] = fans[vertices.y] = fans[vertices.z] = 1;
        }
}
