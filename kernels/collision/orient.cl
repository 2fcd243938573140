/* Fits the turned boxes of oriented_layout.h, a level at a time from the leaves up. A box lies
 * along the principal axes of the corners of its 8 parts, which are triangles or boxes. */
#include "collision/oriented.h"

/* A level's children are numbered from `first`. Their parts are counted from the start of the
 * level below. */
typedef struct level {
    tree t;
    __global const pal_oriented_node *boxes;
    uint first, count, part_count;
} level;

static inline real gather_row(__global const pal_oriented_node *boxes, const uint *children,
                              int row)
{
    lane_array values;
#pragma unroll
    for (int k = 0; k < LANES; k++)
        values.lane[k] = boxes[parent_of(children[k])].rows[row][(children[k] - 1) % PAL_WIDTH];
    return values.all;
}

/* Writes the corners of one part of each child from `start` on, less `origin`. Gives their count.
 */
INLINED int list_corners(level l, uint start, uint part, vec3 origin, vec3 corners[8])
{
    const bool leaves = l.first == l.t.shape.first_leaf;
    uint parts[LANES];
#pragma unroll
    for (uint k = 0; k < LANES; k++)
        parts[k] = min(PAL_WIDTH * (start + k) + part, l.part_count - 1) +
                   (leaves ? 0 : first_child(l.first));
    if (leaves) {
        const triangle f = gather_triangles(l.t.vertices, l.t.corners, parts);
        corners[0] = sub3(f.a, origin);
        corners[1] = sub3(f.b, origin);
        corners[2] = sub3(f.c, origin);
        return 3;
    }
    real rows[PAL_ORIENTED_ROWS];
    for (int row = 0; row < PAL_ORIENTED_ROWS; row++)
        rows[row] = gather_row(l.boxes, parts, row);
#define ROW_OF_PARTS(row) rows[row]
    const oriented_box box = BOX_FROM(ROW_OF_PARTS);
    for (int i = 0; i < 8; i++) {
        const vec3 corner = make3(i & 1 ? box.high.x : box.low.x, i & 2 ? box.high.y : box.low.y,
                                  i & 4 ? box.high.z : box.low.z);
        corners[i] = add3(sub3(box.origin, origin), from_axes(box.axis, corner));
    }
    return 8;
}

/* A symmetric matrix: xx, yy, zz, and yz, zx, xy. */
typedef struct spread {
    vec3 along, across;
} spread;

static inline spread add_product(spread s, vec3 a, real weight)
{
    const spread sum = {along3(s.along, make3(a.x * a.x, a.y * a.y, a.z * a.z), weight),
                        along3(s.across, make3(a.y * a.z, a.z * a.x, a.x * a.y), weight)};
    return sum;
}

/* In units of `size`, so that nothing overflows. */
static inline spread spread_of_parts(level l, uint start, vec3 origin, real size)
{
    const real scale = 1.0f / greater(size, (real)0x1p-60f);
    spread s = {zero3(), zero3()};
    vec3 corners[8], sum = zero3();
    int count = 0;
    for (uint part = 0; part < PAL_WIDTH; part++) {
        count = list_corners(l, start, part, origin, corners);
        for (int i = 0; i < count; i++) {
            const vec3 corner = scale3(corners[i], scale);
            s = add_product(s, corner, (real)1.0f);
            sum = add3(sum, corner);
        }
    }
    return add_product(s, sum, (real)(-1.0f / (float)(PAL_WIDTH * count)));
}

static inline vec3 to_unit(vec3 a)
{
    return scale3(a, rsqrt(dot3(a, a)));
}

/* Jacobi's method: each turn clears xy, and then renames the axes. */
static inline void find_axes(spread s, vec3 axis[3])
{
    vec3 x = spread3(1.0f, 0.0f, 0.0f), y = spread3(0.0f, 1.0f, 0.0f);
    for (int turn = 0; turn < 8; turn++) {
        const real gap = 0.5f * (s.along.y - s.along.x), xy = flush(s.across.z, 0x1p-30f);
        const real slope =
            pick(gap < 0.0f, -xy, xy) / (magnitude(gap) + sqrt(gap * gap + xy * xy) + 0x1p-30f);
        const real cosine = rsqrt(1.0f + slope * slope), sine = slope * cosine;
        s = (spread){make3(s.along.y + slope * xy, s.along.z, s.along.x - slope * xy),
                     make3(cosine * s.across.y - sine * s.across.x, (real)0.0f,
                           sine * s.across.y + cosine * s.across.x)};
        const vec3 z = cross3(x, y);
        x = along3(scale3(y, cosine), x, sine);
        y = z;
    }
    /* The bounds rely on axes that are at right angles to within a few roundings. */
    axis[0] = to_unit(x);
    axis[1] = to_unit(cross3(y, x));
    axis[2] = cross3(axis[0], axis[1]);
}

static inline void enclose_parts(level l, uint start, oriented_box *box)
{
    box->low = spread3(INFINITY, INFINITY, INFINITY);
    box->high = spread3(-INFINITY, -INFINITY, -INFINITY);
    vec3 corners[8];
    for (uint part = 0; part < PAL_WIDTH; part++) {
        const int count = list_corners(l, start, part, box->origin, corners);
        for (int i = 0; i < count; i++) {
            const vec3 at = to_axes(box->axis, corners[i]);
            box->low = lesser3(box->low, at);
            box->high = greater3(box->high, at);
        }
    }
}

/* The tree's own boxes, with their low corners as origins. */
static inline oriented_box upright_boxes(level l, uint start)
{
    lane_array low[3], high[3];
    for (uint k = 0; k < LANES; k++) {
        const uint child = l.first + min(start + k, l.count - 1);
        for (int axis = 0; axis < 3; axis++) {
            low[axis].lane[k] = l.t.nodes[parent_of(child)].min[axis][(child - 1) % PAL_WIDTH];
            high[axis].lane[k] = l.t.nodes[parent_of(child)].max[axis][(child - 1) % PAL_WIDTH];
        }
    }
    const vec3 origin = make3(low[0].all, low[1].all, low[2].all);
    const oriented_box box = {
        origin,
        {spread3(1.0f, 0.0f, 0.0f), spread3(0.0f, 1.0f, 0.0f), spread3(0.0f, 0.0f, 1.0f)},
        zero3(),
        sub3(make3(high[0].all, high[1].all, high[2].all), origin)};
    return box;
}

static inline real half_area(oriented_box box)
{
    const vec3 size = sub3(box.high, box.low);
    return dot3(size, make3(size.y, size.z, size.x));
}

static inline oriented_box fit_boxes(level l, uint start)
{
    const oriented_box upright = upright_boxes(l, start);
    const real size = sum_of_sizes(upright.high), pad = ROOM_FOR_ROUNDING * size;
    oriented_box box = upright;
    find_axes(spread_of_parts(l, start, box.origin, size), box.axis);
    enclose_parts(l, start, &box);
    const mask smaller = half_area(box) < half_area(upright);
    for (int k = 0; k < 3; k++)
        box.axis[k] = pick3(smaller, box.axis[k], upright.axis[k]);
    box.low = sub3(pick3(smaller, box.low, upright.low), make3(pad, pad, pad));
    box.high = add3(pick3(smaller, box.high, upright.high), make3(pad, pad, pad));
    return box;
}

/* One element for each place in the level's parents. `count` of them hold a child. */
__kernel IN_LANES void orient_boxes(range all, pal_tree_shape shape, __global const pal_node *nodes,
                                    __global const uint *corners, __global const uint *names,
                                    __global const float *vertices, uint first, uint count,
                                    uint part_count, __global pal_oriented_node *boxes)
{
    const level l = {{shape, nodes, corners, names, vertices}, boxes, first, count, part_count};
    FOR_EACH (start, all) {
        const oriented_box box = fit_boxes(l, start);
        const mask exists = start + LANE_NUMBERS < count;
        const vec3 vectors[] = {box.origin,
                                box.axis[0],
                                box.axis[1],
                                box.axis[2],
                                pick3(exists, box.low, spread3(INFINITY, INFINITY, INFINITY)),
                                pick3(exists, box.high, spread3(-INFINITY, -INFINITY, -INFINITY))};
        __global pal_oriented_node *to = boxes + parent_of(first + start);
        for (int row = 0; row < PAL_ORIENTED_ROWS; row++) {
            const vec3 v = vectors[row / 3];
            const lane_array values = {row % 3 == 0 ? v.x : row % 3 == 1 ? v.y : v.z};
#pragma unroll
            for (uint k = 0; k < LANES; k++)
                if (LANES <= PAL_WIDTH || start + k < all.count)
                    to[k / PAL_WIDTH].rows[row][start % PAL_WIDTH + k % PAL_WIDTH] = values.lane[k];
        }
    }
}
