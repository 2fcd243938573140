/* The second stage: the triangles of a region are projected on its contact plane and compared,
 * and then the features of those that overlap. */
#include "collision/raster.h"
#include "dynamics/touch_lists.h"

/* Two triangles of one skin can press on each other if the cosine between them is below this. */
#define FACING -0.25f

/* A contact plane's normal, and three directions within it, outwards across a triangle's edges. */
enum {
    AXES = 4
};

typedef struct axes {
    vec3 along[AXES];
} axes;

INLINED axes axes_of(const prism *p)
{
    axes a;
    a.along[0] = direction3(cross3(mean_edge(p, 0), mean_edge(p, 1)));
#pragma unroll
    for (int k = 0; k < 3; k++)
        a.along[k + 1] = direction3(cross3(mean_edge(p, k), a.along[0]));
    return a;
}

/* The slot in each lane. */
typedef struct slots_of {
    uint4 lane[LANES];
} slots_of;

INLINED slots_of slots_from(__global const uint4 *slots)
{
    slots_of s;
#pragma unroll
    for (uint k = 0; k < LANES; k++)
        s.lane[k] = slots[k];
    return s;
}

INLINED weld numbers_of(const slots_of *s)
{
#define SLOT_AS_FLOATS(k) as_float4(s->lane[k])
    const quad q = QUAD_FROM_LANES(SLOT_AS_FLOATS);
    const weld w = {{real_bits(q.a), real_bits(q.b), real_bits(q.c)}, real_bits(q.d)};
    return w;
}

/* `places` points at the starts, or at the ends. */
INLINED triangle triangle_at(__global const float4 *places, const slots_of *s)
{
#define FIRST_CORNER(k) places[2 * (size_t)s->lane[k].x]
#define SECOND_CORNER(k) places[2 * (size_t)s->lane[k].y]
#define THIRD_CORNER(k) places[2 * (size_t)s->lane[k].z]
    const triangle f = {FROM_LANES(FIRST_CORNER), FROM_LANES(SECOND_CORNER),
                        FROM_LANES(THIRD_CORNER)};
    return f;
}

INLINED sweep sweep_at(__global const float4 *places, const slots_of *s)
{
    const sweep moving = {triangle_at(places, s), triangle_at(places + 1, s)};
    return moving;
}

/* One that travels with the triangle's first corner. */
INLINED view view_from(sweep s)
{
    const view v = {.from = s.from.a, .to = s.to.a, .unit = (real)1.0f};
    return v;
}

/* More than rounding can do to a height of the prism along a unit vector. */
INLINED real rounding_of(const prism *p)
{
    real size = largest3(p->corners[0]);
#pragma unroll
    for (int k = 1; k < 6; k++)
        size = greater(size, largest3(p->corners[k]));
    return 0x1p-20f * size + 0x1p-100f;
}

typedef union row {
    real parts[PAL_TOUCH_WIDTH / LANES];
    whole wholes[PAL_TOUCH_WIDTH / LANES];
    float each[PAL_TOUCH_WIDTH];
    uint numbers[PAL_TOUCH_WIDTH];
} row;

#define FOR_EACH_PART(k) _Pragma("unroll 1") for (uint k = 0; k < PAL_TOUCH_WIDTH / LANES; k++)

/* A patch's triangles over the whole move: the range of each along each axis. */
typedef struct image {
    row low[AXES], high[AXES];
    row vertices[3];
} image;

INLINED void project(image *to, __global const uint4 *slots, __global const float4 *places,
                     const view *v, const axes *a, float reach)
{
    FOR_EACH_PART(k)
    {
        const slots_of s = slots_from(slots + LANES * k);
        const prism p = prism_in(v, sweep_at(places, &s));
        const weld w = numbers_of(&s);
        const real fat =
            pick((w.tag & (uint)PAL_TOUCH_USED) != 0U, reach + rounding_of(&p), (real)-INFINITY);
#pragma unroll
        for (int x = 0; x < AXES; x++) {
            real low = dot3(p.corners[0], a->along[x]), high = low;
#pragma unroll
            for (int c = 1; c < 6; c++) {
                const real height = dot3(p.corners[c], a->along[x]);
                low = lesser(low, height), high = greater(high, height);
            }
            to->low[x].parts[k] = low - fat, to->high[x].parts[k] = high + fat;
        }
#pragma unroll
        for (int c = 0; c < 3; c++)
            to->vertices[c].wholes[k] = w.twin[c];
    }
}

/* Bit j of a lane: whether its triangle of `a` overlaps triangle j of `b`. */
INLINED whole overlaps(const image *a, uint k, const image *b, bool same)
{
    whole bits = 0;
#pragma unroll 1
    for (uint j = 0; j < PAL_TOUCH_WIDTH; j++) {
        real gap = -INFINITY;
#pragma unroll
        for (int x = 0; x < AXES; x++)
            gap = greater(gap, greater(a->low[x].parts[k] - b->high[x].each[j],
                                       b->low[x].each[j] - a->high[x].parts[k]));
        whole unlike = 1;
#pragma unroll
        for (int c = 0; c < 9 && same; c++) {
            const whole differs = a->vertices[c / 3].wholes[k] ^ b->vertices[c % 3].numbers[j];
            unlike = differs < unlike ? differs : unlike;
        }
        bits |= gap <= 0.0f ? unlike << j : (whole)0;
    }
    return bits;
}

typedef struct normals {
    row x, y, z;
} normals;

INLINED void find_normals(normals *to, __global const uint4 *slots, __global const float4 *places)
{
    FOR_EACH_PART(k)
    {
        const slots_of s = slots_from(slots + LANES * k);
        const triangle f = triangle_at(places, &s);
        const vec3 n = direction3(cross3(sub3(f.b, f.a), sub3(f.c, f.a)));
        to->x.parts[k] = n.x, to->y.parts[k] = n.y, to->z.parts[k] = n.z;
    }
}

/* Sets bits as overlaps() does, for triangles that face each other. Returns whether any do. */
INLINED bool find_facing(row *facing, const normals *a, const normals *b)
{
    bool any_do = false;
    FOR_EACH_PART(k)
    {
        const vec3 n = make3(a->x.parts[k], a->y.parts[k], a->z.parts[k]);
        whole bits = 0;
#pragma unroll 4
        for (uint j = 0; j < PAL_TOUCH_WIDTH; j++)
            bits |= bits_if(dot3(n, spread3(b->x.each[j], b->y.each[j], b->z.each[j])) < FACING,
                            1U << j);
        facing->wholes[k] = bits;
        any_do |= any_lane(bits != 0U);
    }
    return any_do;
}

/* The pairs of features that two triangles of different surfaces answer for. */
static inline uint owned_features(uint first, uint second)
{
    const uint edges = second >> 3 & 7,
               each = (first >> 3 & 1) | (first >> 1 & 8) | (first << 1 & 64);
    return (first & 7) | (second & 7) << 3 | each * edges << 6;
}

/* One element is a patch, and some patches of one group that are near it. The contact plane is
 * that of the patch's first triangle, which lies in its middle. */
__kernel IN_LANES void compare_touch_regions(range all, pal_touch_query q, __global uint *counts,
                                             __global const uint4 *from, __global uint4 *to,
                                             __global const uint4 *slots,
                                             __global const float4 *places)
{
    const uint tag_shift = q.guards ? 0 : PAL_TOUCH_PROUD_SHIFT;
    outbox box;
    box.count = 0;
    for (share turn = share_of(all, q.pass, counts, 1); turn.next < turn.end;
         turn.next += turn.step) {
        const uint4 region = from[turn.next];
        const uint own = PAL_TOUCH_WIDTH * region.x;
        const bool same = region.w, must_face = same && !q.guards;
        normals own_normals, other_normals;
        if (must_face)
            find_normals(&own_normals, slots + own, places);

        view v;
        axes a;
        image images[2];
        bool drawn = false;
        for (uint met = region.z; met; met &= met - 1) {
            const uint other = PAL_TOUCH_WIDTH * (PAL_TOUCH_WIDTH * region.y + lowest_bit(met));
            row facing;
            if (must_face) {
                find_normals(&other_normals, slots + other, places);
                if (!find_facing(&facing, &own_normals, &other_normals))
                    continue;
            }
            if (!drawn) {
                slots_of first;
#pragma unroll
                for (uint k = 0; k < LANES; k++)
                    first.lane[k] = slots[own];
                const sweep middle = sweep_at(places, &first);
                v = view_from(middle);
                const prism p = prism_in(&v, middle);
                a = axes_of(&p);
            }
#pragma unroll 1
            for (uint side = drawn; side < 2; side++)
                project(images + side, slots + (side ? other : own), places, &v, &a,
                        0.5005f * q.pass.distance);
            drawn = true;

            FOR_EACH_PART(k)
            {
                whole_array bits = {overlaps(images, k, images + 1, same)};
                if (must_face)
                    bits.all &= facing.wholes[k];
                if (other == own)
                    bits.all &= ((whole)(1U << LANES * k) << LANE_NUMBERS) - 1U;
                if (!any_lane(bits.all != 0U))
                    continue;
                for (uint i = 0; i < LANES; i++)
                    for (uint left = bits.lane[i]; left; left &= left - 1) {
                        const uint first = other + lowest_bit(left), second = own + LANES * k + i;
                        const uint wanted = same ? PAL_TOUCH_ALL_FEATURES
                                                 : owned_features(slots[first].w >> tag_shift,
                                                                  slots[second].w >> tag_shift);
                        if (wanted)
                            post(&box, (uint4)(first, second, wanted, 0), q.pass, counts, to);
                    }
            }
        }
    }
    send(&box, q.pass, counts, to);
}

/* What is known of a corner, against another triangle, for the whole move. */
enum {
    BEYOND = 1,  /* a bit for each axis: it is beyond the triangle */
    BEHIND = 16, /* it is behind the plane */
    CLEAR = 31,  /* any of those */
    WITHIN = 32  /* a bit for each edge: it is on the inner side */
};

INLINED void place_corners(whole *codes, const prism *f, const prism *g, real reach)
{
    const axes a = axes_of(f);
    codes[0] = codes[1] = codes[2] = 0;
#pragma unroll
    for (int x = 0; x < AXES; x++) {
        real low[2], high[2];
#pragma unroll
        for (int end = 0; end < 2; end++) {
            const vec3 *corners = f->corners + 3 * end;
            const real first = dot3(corners[(x + 2) % 3], a.along[x]);
            const real second = dot3(corners[x % 3], a.along[x]);
            const real third = dot3(corners[(x + 1) % 3], a.along[x]);
            low[end] = (x ? lesser(first, second) : lesser(lesser(first, second), third)) - reach;
            high[end] = greater(greater(first, second), third) + reach;
        }
#pragma unroll
        for (int k = 0; k < 3; k++) {
            const real from = dot3(g->corners[k], a.along[x]),
                       to = dot3(g->corners[k + 3], a.along[x]);
            codes[k] |= bits_if(lesser(from - high[0], to - high[1]) > 0.0f, BEYOND << x) |
                        bits_if(greater(from - low[0], to - low[1]) < 0.0f, BEHIND << x);
        }
    }
}

/* One element is a pair of triangles. Keeps the pairs of features that no axis of either parts. */
__kernel IN_LANES void choose_touch_features(range all, pal_touch_query q, __global uint *counts,
                                             __global const uint4 *from, __global uint4 *to,
                                             __global const uint4 *slots,
                                             __global const float4 *places)
{
    outbox box;
    box.count = 0;
    for (share turn = share_of(all, q.pass, counts, LANES); turn.next < turn.end;
         turn.next += turn.step) {
        const chosen pairs = pairs_of_turn(turn);
        slots_of first, second;
#pragma unroll
        for (uint k = 0; k < LANES; k++) {
            first.lane[k] = slots[from[pairs.pair[k]].x];
            second.lane[k] = slots[from[pairs.pair[k]].y];
        }
        const sweep moving = sweep_at(places, &first);
        const view v = view_from(moving);
        const prism prisms[2] = {prism_in(&v, moving), prism_in(&v, sweep_at(places, &second))};
        const real reach = 1.001f * q.pass.distance + rounding_of(prisms) + rounding_of(prisms + 1);
        whole codes[2][3];
#pragma unroll 1
        for (int side = 0; side < 2; side++)
            place_corners(codes[side], prisms + 1 - side, prisms + side, reach);

        whole_array kept = {0};
#pragma unroll
        for (int k = 0; k < 6; k++)
            kept.all |= bits_if((codes[k / 3][k % 3] & (uint)CLEAR) == 0U, 1U << k);
#pragma unroll
        for (int k = 0; k < 9; k++) {
            const int i = k / 3, j = k % 3;
            const whole parted =
                (codes[0][i] & codes[0][(i + 1) % 3] & (uint)(CLEAR | WITHIN << j)) |
                (codes[1][j] & codes[1][(j + 1) % 3] & (uint)(CLEAR | WITHIN << i));
            kept.all |= bits_if(parted == 0U, 64U << k);
        }
        for (uint k = 0; k < min((uint)LANES, turn.end - turn.next); k++) {
            const uint4 pair = from[turn.next + k];
            for (uint left = kept.lane[k] & pair.z; left; left &= left - 1)
                post(&box, (uint4)(pair.xy, lowest_bit(left), 0), q.pass, counts, to);
        }
    }
    send(&box, q.pass, counts, to);
}
