/* The second stage: the triangles of a region are projected on its contact plane and compared,
 * and then the features of those that overlap. */
#include "collision/raster.h"
#include "dynamics/touch_lists.h"

/* Two triangles of one skin can press on each other if the cosine between them is below this. */
#define FACING 0.3f

/* A contact plane's normal, and three directions within it, outwards across a triangle's edges. */
enum {
    AXES = 4
};

typedef struct axes {
    vec3 along[AXES];
} axes;

/* Of unit length at most, and of unit length unless it is next to nothing. */
INLINED vec3 unit_of(vec3 a)
{
    const vec3 b = scale3(a, unit_scale(largest3(a)));
    return scale3(b, divide((real)1.0f, root(dot3(b, b) + 0x1p-40f)));
}

INLINED axes axes_of(const prism *p)
{
    axes a;
    a.along[0] = unit_of(cross3(mean_edge(p, 0), mean_edge(p, 1)));
#pragma unroll
    for (int k = 0; k < 3; k++)
        a.along[k + 1] = unit_of(cross3(mean_edge(p, k), a.along[0]));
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
    float each[PAL_TOUCH_WIDTH];
    float16 all;
} row;

#define FOR_EACH_PART(k) _Pragma("unroll 1") for (uint k = 0; k < PAL_TOUCH_WIDTH / LANES; k++)

/* A patch's triangles over the whole move: the range of each along each axis. */
typedef struct image {
    row low[AXES], high[AXES];
} image;

INLINED void project(image *to, __global const uint4 *slots, __global const float4 *places,
                     const view *v, const axes *a, float reach)
{
    FOR_EACH_PART(k)
    {
        const slots_of s = slots_from(slots + LANES * k);
        const prism p = prism_in(v, sweep_at(places, &s));
        const real fat = reach + rounding_of(&p);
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
    }
}

/* The ranges of one triangle, or of a whole patch. */
typedef struct outline {
    float low[AXES], high[AXES];
} outline;

INLINED outline outline_at(const image *a, uint j)
{
    outline o;
#pragma unroll
    for (int x = 0; x < AXES; x++)
        o.low[x] = a->low[x].each[j], o.high[x] = a->high[x].each[j];
    return o;
}

INLINED float least_in(float16 a)
{
    return FOLD_8(LESSER, LESSER(a.lo, a.hi));
}

INLINED outline outline_of(const image *a)
{
    outline o;
#pragma unroll
    for (int x = 0; x < AXES; x++)
        o.low[x] = least_in(a->low[x].all), o.high[x] = -least_in(-a->high[x].all);
    return o;
}

INLINED mask overlaps(const image *a, uint k, outline b)
{
    real gaps[AXES];
#pragma unroll
    for (int x = 0; x < AXES; x++)
        gaps[x] = greater(a->low[x].parts[k] - b.high[x], b.low[x] - a->high[x].parts[k]);
    return greater(greater(gaps[0], gaps[1]), greater(gaps[2], gaps[3])) <= 0.0f;
}

/* Of a patch's triangles at the start, with the box that holds them all. */
typedef struct normals {
    row parts[3];
    float low[3], high[3];
} normals;

INLINED void find_normals(normals *to, __global const uint4 *slots, __global const float4 *places)
{
    FOR_EACH_PART(k)
    {
        const slots_of s = slots_from(slots + LANES * k);
        const triangle f = triangle_at(places, &s);
        const vec3 n = unit_of(cross3(sub3(f.b, f.a), sub3(f.c, f.a)));
        to->parts[0].parts[k] = n.x, to->parts[1].parts[k] = n.y, to->parts[2].parts[k] = n.z;
    }
}

/* A bit for each triangle of `b` that may face one of `a`. */
INLINED uint may_face(const normals *a, const normals *b)
{
    whole bits = 0;
    FOR_EACH_PART(k)
    {
        real least = 0.0f;
#pragma unroll
        for (int x = 0; x < 3; x++)
            least += lesser(b->parts[x].parts[k] * a->low[x], b->parts[x].parts[k] * a->high[x]);
        bits |= bits_if(least < FACING, 1U << LANES * k) << LANE_NUMBERS;
    }
    return bits_of_all(bits);
}

/* For each slot of a patch, the slots of an earlier one that it skips; or null. */
static inline __global const ushort *
skipped_by(uint patch, uint back, __global const uint *first_kin, __global const pal_touch_kin *kin)
{
    __global const ushort *found = 0;
    for (uint i = first_kin[patch]; i < first_kin[patch + 1]; i++)
        found = kin[i].back == back ? kin[i].shared : found;
    return found;
}

INLINED whole load_shorts(__global const ushort *from)
{
#if LANES == 1
    return from[0];
#else
    return JOIN(convert_uint, LANES)(JOIN(vload, LANES)(0, from));
#endif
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
                                             __global const float4 *places,
                                             __global const uint *first_kin,
                                             __global const pal_touch_kin *kin)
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
        if (must_face) {
            find_normals(&own_normals, slots + own, places);
#pragma unroll
            for (int x = 0; x < 3; x++)
                own_normals.low[x] = least_in(own_normals.parts[x].all),
                own_normals.high[x] = -least_in(-own_normals.parts[x].all);
        }

        view v;
        axes a;
        image images[2];
        outline own_outline;
        bool drawn = false;
        for (uint met = region.z; met; met &= met - 1) {
            const uint other = PAL_TOUCH_WIDTH * (PAL_TOUCH_WIDTH * region.y + lowest_bit(met));
            uint rows = (1U << PAL_TOUCH_WIDTH) - 1;
            if (must_face) {
                find_normals(&other_normals, slots + other, places);
                rows = may_face(&own_normals, &other_normals);
                if (!rows)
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
            for (uint side = drawn; side < (other == own ? 1 : 2); side++)
                project(images + side, slots + (side ? other : own), places, &v, &a,
                        0.5005f * q.pass.distance);
            if (!drawn)
                own_outline = outline_of(images);
            drawn = true;

            const image *others = images + (other != own);
            whole near = 0;
            FOR_EACH_PART(k)
            near |= bits_if(overlaps(others, k, own_outline), 1U << LANES * k) << LANE_NUMBERS;
            rows &= bits_of_all(near);
            __global const ushort *skipped =
                same ? skipped_by(region.x, (own - other) / PAL_TOUCH_WIDTH, first_kin, kin) : 0;
            FOR_EACH_PART(k)
            {
                whole_array bits = {0};
                for (uint left = rows; left; left &= left - 1) {
                    const uint j = lowest_bit(left);
                    bits.all |= bits_if(overlaps(images, k, outline_at(others, j)), 1U << j);
                }
                if (skipped)
                    bits.all &= ~load_shorts(skipped + LANES * k);
                if (!any_lane(bits.all != 0U))
                    continue;
                for (uint i = 0; i < LANES; i++)
                    for (uint left = bits.lane[i]; left; left &= left - 1) {
                        const uint first = other + lowest_bit(left), second = own + LANES * k + i;
                        const uint tags[2] = {slots[first].w, slots[second].w};
                        const uint j = first - other, m = second - own;
                        float cosine = 0.0f;
                        for (int x = 0; x < 3 && must_face; x++)
                            cosine += own_normals.parts[x].each[m] * other_normals.parts[x].each[j];
                        const uint wanted =
                            !(tags[0] & tags[1] & PAL_TOUCH_USED) ? 0
                            : !same ? owned_features(tags[0] >> tag_shift, tags[1] >> tag_shift)
                            : q.guards || cosine < FACING ? PAL_TOUCH_ALL_FEATURES
                                                          : 0;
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
