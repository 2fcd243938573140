/* Fits the turned boxes of oriented_layout.h, a level at a time from the leaves up. Any axes would
 * do for the answers. These follow the surface, so that a box is as thin as its child is flat. */
#include "collision/oriented.h"

/* A triangle as its middle and the ways to its corners, or a box as its centre and half its sides.
 */
typedef struct piece {
    vec3 middle;
    triangle ways;
} piece;

typedef struct fitting {
    tree t;
    __global const pal_oriented_node *boxes;
} fitting;

INLINED piece piece_of(oriented_box b)
{
    const piece p = {b.center,
                     {scale3(b.axis[0], b.halves.x), scale3(b.axis[1], b.halves.y),
                      scale3(b.axis[2], b.halves.z)}};
    return p;
}

/* The last node or leaf that is as deep as this one. */
static inline uint last_of_level(tree t, uint part)
{
    uint last = t.shape.first_leaf + (t.shape.count - 1) / PAL_WIDTH;
    for (; part < t.shape.first_leaf; part = first_child(part))
        last = parent_of(last);
    return last;
}

/* Lane k gets the triangles of leaves[k], from the first corner of the first, which it returns. */
INLINED vec3 list_triangles(tree t, const uint *leaves, piece *pieces)
{
    uint slots[LANES];
    for (uint k = 0; k < LANES; k++)
        slots[k] = first_slot(t, leaves[k]);
    const vec3 origin = gather_corner(t.vertices, t.corners, slots);
    for (uint i = 0; i < PAL_WIDTH; i++) {
        const triangle f =
            shift_triangle(gather_triangles(t.vertices, t.corners + 3 * i, slots), origin);
        pieces[i].middle = scale3(add3(add3(f.a, f.b), f.c), (real)(1.0f / 3.0f));
        pieces[i].ways = shift_triangle(f, pieces[i].middle);
    }
    return origin;
}

/* The same for the children of nodes. The last child stands in for missing ones. */
INLINED vec3 list_boxes(fitting f, const uint *nodes, piece *pieces)
{
    const uint last = last_of_level(f.t, first_child(nodes[0]));
    vec3 origin = zero3();
    for (uint i = 0; i < PAL_WIDTH; i++) {
        lane_array rows[PAL_ORIENTED_ROWS];
        for (uint k = 0; k < LANES; k++) {
            const uint place = min(i, last - first_child(nodes[k]));
#pragma unroll
            for (uint row = 0; row < PAL_ORIENTED_ROWS; row++)
                rows[row].lane[k] = f.boxes[nodes[k]].rows[row][place];
        }
#define ROW_OF_GATHERED(row) rows[row].all
        pieces[i] = piece_of(BOX_FROM(ROW_OF_GATHERED));
        origin = i ? origin : pieces[0].middle;
        pieces[i].middle = sub3(pieces[i].middle, origin);
    }
    return origin;
}

/* Of length 1, for a vector of any size. */
INLINED vec3 axis_along(vec3 a, vec3 otherwise)
{
    const real size = sum_of_sizes(a);
    const mask usable = (size > 0x1p-120f) & (size < 0x1p120f);
    return pick3(usable, direction_of(scale3(a, 1.0f / size)), otherwise);
}

/* Takes a normal that points against the sum so far as its opposite. */
INLINED vec3 mean_normal(const piece *pieces)
{
    vec3 sum = zero3();
    for (uint i = 0; i < PAL_WIDTH; i++) {
        const vec3 normal = cross3(pieces[i].ways.a, pieces[i].ways.b);
        sum = along3(sum, normal, pick(fused_dot(sum, normal) < 0.0f, (real)-1.0f, (real)1.0f));
    }
    return axis_along(sum, spread3(0.0f, 0.0f, 1.0f));
}

/* Within the plane across w, the way along which the pieces spread the most. */
INLINED vec3 longest_axis(const piece *pieces, vec3 w)
{
    const vec3 askew =
        pick3(magnitude(w.x) < 0.6f, spread3(1.0f, 0.0f, 0.0f), spread3(0.0f, 1.0f, 0.0f));
    const vec3 u = direction_of(cross3(w, askew)), v = cross3(w, u);
    real sum_x = 0.0f, sum_y = 0.0f, excess = 0.0f, mixed = 0.0f; /* x x - y y, and x y */
    for (uint i = 0; i < PAL_WIDTH; i++) {
        const real x = fused_dot(pieces[i].middle, u), y = fused_dot(pieces[i].middle, v);
        const vec3 xs = heights_of(pieces[i].ways, u), ys = heights_of(pieces[i].ways, v);
        sum_x += x;
        sum_y += y;
        excess += x * x - y * y + (1.0f / 3.0f) * (fused_dot(xs, xs) - fused_dot(ys, ys));
        mixed += x * y + (1.0f / 3.0f) * fused_dot(xs, ys);
    }
    excess -= (1.0f / PAL_WIDTH) * (sum_x * sum_x - sum_y * sum_y);
    mixed -= (1.0f / PAL_WIDTH) * sum_x * sum_y;

    /* The cosine and the sine of twice its angle from u, and from those its own. */
    const vec3 twice =
        axis_along(make3(excess, 2.0f * mixed, (real)0.0f), spread3(1.0f, 0.0f, 0.0f));
    const mask nearer_u = twice.x > 0.0f;
    return direction_of(along3(scale3(u, pick(nearer_u, 1.0f + twice.x, twice.y)), v,
                               pick(nearer_u, twice.y, 1.0f - twice.x)));
}

INLINED extent no_extent(void)
{
    const extent none = {spread3(INFINITY, INFINITY, INFINITY),
                         spread3(-INFINITY, -INFINITY, -INFINITY)};
    return none;
}

INLINED extent extend(extent e, vec3 low, vec3 high)
{
    const extent both = {lesser3(low, e.low), greater3(high, e.high)};
    return both;
}

INLINED extent extent_of_pieces(const vec3 axis[3], const piece *triangles)
{
    extent e = no_extent();
    for (uint i = 0; i < PAL_WIDTH; i++) {
        const triangle turned = triangle_to_axes(axis, triangles[i].ways);
        const vec3 middle = to_axes(axis, triangles[i].middle);
        e = extend(e, add3(middle, lowest_corner(turned)), add3(middle, highest_corner(turned)));
    }
    return e;
}

/* Of what is two levels below one node: the boxes there, or if those are leaves', their triangles.
 * Boxes around their children's boxes grow fat, and would double the work of a search. Each lane
 * has only a share of it. */
INLINED extent extent_below(fitting f, uint node, const vec3 axis[3], vec3 origin)
{
    uint first = first_child(node), count = PAL_WIDTH;
    if (first < f.t.shape.first_leaf) {
        first = first_child(first);
        count *= PAL_WIDTH;
    }
    count = min(count, last_of_level(f.t, first) + 1 - first);
    extent e = no_extent();
    if (first >= f.t.shape.first_leaf) {
        for (uint i = 0; i < count * PAL_WIDTH; i += SIBLING_LANES) {
            const triangle g = triangle_to_axes(
                axis, shift_triangle(load_slots(f.t, first_slot(f.t, first) + i), origin));
            e = extend(e, lowest_corner(g), highest_corner(g));
        }
        return e;
    }
    for (uint i = 0; i < count; i += SIBLING_LANES) {
        const oriented_box b = load_boxes(f.boxes + parent_of(first + i), i % PAL_WIDTH);
        const triangle ways = triangle_to_axes(axis, piece_of(b).ways);
        const vec3 halves =
            pick3(b.halves.x < 0.0f, b.halves,
                  add3(add3(magnitude3(ways.a), magnitude3(ways.b)), magnitude3(ways.c)));
        const vec3 middle = to_axes(axis, sub3(b.center, origin));
        e = extend(e, sub3(middle, halves), add3(middle, halves));
    }
    return e;
}

#define FOLD_VECTOR(join, a)                                                                       \
    spread3(FOLD_LANES(join, (a).x), FOLD_LANES(join, (a).y), FOLD_LANES(join, (a).z))

INLINED extent extent_of_nodes(fitting f, const uint *nodes, const vec3 axis[3], vec3 origin)
{
    extent all = no_extent(), e = all;
    for (uint k = 0; k < LANES; k++) {
        const vec3 own[3] = {spread_lane(axis[0], k), spread_lane(axis[1], k),
                             spread_lane(axis[2], k)};
        if (k == 0 || nodes[k] != nodes[k - 1])
            e = extent_below(f, nodes[k], own, spread_lane(origin, k));
        all.low = pick3(LANE_NUMBERS == k, FOLD_VECTOR(LESSER, e.low), all.low);
        all.high = pick3(LANE_NUMBERS == k, FOLD_VECTOR(GREATER, e.high), all.high);
    }
    return all;
}

/* The tree's own boxes. */
INLINED oriented_box upright_boxes(tree t, const uint *parts)
{
    lane_array lows[3], highs[3];
    for (uint k = 0; k < LANES; k++) {
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            lows[axis].lane[k] = t.nodes[parent_of(parts[k])].min[axis][(parts[k] - 1) % PAL_WIDTH];
            highs[axis].lane[k] =
                t.nodes[parent_of(parts[k])].max[axis][(parts[k] - 1) % PAL_WIDTH];
        }
    }
    return box_from_corners(make3(lows[0].all, lows[1].all, lows[2].all),
                            make3(highs[0].all, highs[1].all, highs[2].all));
}

/* Machined parts have corners that only an upright box fits. */
INLINED oriented_box smaller_box(oriented_box turned, oriented_box upright)
{
    const vec3 a = turned.halves, b = upright.halves;
    const mask m = (b.x * b.y * b.z < a.x * a.y * a.z) &
                   (dot3(b, make3(b.y, b.z, b.x)) < dot3(a, make3(a.y, a.z, a.x)));
    const oriented_box box = {pick3(m, upright.center, turned.center),
                              {pick3(m, upright.axis[0], turned.axis[0]),
                               pick3(m, upright.axis[1], turned.axis[1]),
                               pick3(m, upright.axis[2], turned.axis[2])},
                              pick3(m, b, a)};
    return box;
}

INLINED oriented_box fit_boxes(fitting f, const uint *parts)
{
    const bool leaves = parts[0] >= f.t.shape.first_leaf;
    piece pieces[PAL_WIDTH];
    const vec3 origin = leaves ? list_triangles(f.t, parts, pieces) : list_boxes(f, parts, pieces);
    oriented_box b;
    b.axis[2] = mean_normal(pieces);
    b.axis[0] = longest_axis(pieces, b.axis[2]);
    b.axis[1] = cross3(b.axis[2], b.axis[0]);
    const extent e =
        leaves ? extent_of_pieces(b.axis, pieces) : extent_of_nodes(f, parts, b.axis, origin);
    b.center = add3(origin, from_axes(b.axis, scale3(add3(e.low, e.high), (real)0.5f)));
    /* From where the centre is after rounding, which far from the origin moves it a long way. */
    const vec3 rounded = to_axes(b.axis, sub3(b.center, origin));
    b.halves = padded(greater3(sub3(e.high, rounded), sub3(rounded, e.low)));
    return smaller_box(b, upright_boxes(f.t, parts));
}

/* One element for each place in the parents of a level, which starts at `first`. With `only_moved`,
 * it may leave a box whose own in `moves` is empty. */
__kernel IN_LANES void orient_boxes(range all, pal_tree_shape shape, __global const pal_node *nodes,
                                    __global const uint *corners, __global const uint *names,
                                    __global const float *vertices, uint first,
                                    __global pal_oriented_node *boxes, uint only_moved,
                                    __global const pal_node *moves)
{
    const fitting f = {{shape, nodes, corners, names, vertices}, boxes};
    FOR_EACH (start, all) {
        const uint last = last_of_level(f.t, first);
        uint parts[LANES];
        bool wanted = !only_moved;
        for (uint k = 0; k < LANES; k++) {
            parts[k] = min(first + start + k, last);
            wanted =
                wanted || moves[parent_of(parts[k])].min[0][(parts[k] - 1) % PAL_WIDTH] < INFINITY;
        }
        if (!wanted)
            continue;
        oriented_box b = fit_boxes(f, parts);
        b.halves = pick3(first + start + LANE_NUMBERS <= last, b.halves, no_extent().high);
        const vec3 vectors[] = {b.center, b.axis[0], b.axis[1], b.axis[2], b.halves};
        for (uint k = 0; k < LANES && start + k < all.count; k++) {
            __global pal_oriented_node *to = boxes + parent_of(first + start + k);
            const uint place = (start + k) % PAL_WIDTH;
#pragma unroll
            for (int i = 0; i < PAL_ORIENTED_ROWS / 3; i++) {
                to->rows[3 * i][place] = lane_of(vectors[i].x, k);
                to->rows[3 * i + 1][place] = lane_of(vectors[i].y, k);
                to->rows[3 * i + 2][place] = lane_of(vectors[i].z, k);
            }
            const uint8 below = vload8(0, names_of_children(f.t, boxes, parts[k]));
            to->names[place] = first + start + k <= last ? FOLD_8(min, below) : NO_TRIANGLE;
        }
    }
}
