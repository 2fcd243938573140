/* The search for the point of some triangles that is farthest from some others, all in one tree.
 * A part is settled once one triangle has all of it within reach: no more than `window` beyond the
 * farthest distance so far. Whether there is such a triangle depends on no hint and no tuning. */
#include "collision/walk.h"
#include "depth/hausdorff_cover.h"
#include "depth/hausdorff_piece.h"

enum {
    STEPS = 16,  /* for one piece in one launch */
    OLDEST = 200 /* cuts, after which a piece's bound is taken as it is */
};

/* `tally` is the count of pieces handed back, and then whether a loop was cut short. */
static inline void note_if_cut_short(range all, __global uint *tally)
{
    if (!has_turns_left(all.work + 2))
        atomic_or(tally + 1, 1);
}

/* Whether a ball round some children of a node is within reach, with room for any rounding. */
INLINED bool is_ball_covered(goal *g, __global const pal_node *node, uint first, uint count,
                             float reach, float slack)
{
    const int8 taken = EIGHT_NUMBERS - first < count;
    float middle[3], squared = 0.0f;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        const float8 lows = taken ? load_row(node->min[axis]) : (float8)INFINITY;
        const float8 highs = taken ? load_row(node->max[axis]) : (float8)-INFINITY;
        const float low = FOLD_8(LESSER, lows), high = FOLD_8(GREATER, highs);
        middle[axis] = 0.5f * (low + high);
        squared += (high - low) * (high - low);
    }
    const float3 centre = (float3)(middle[0], middle[1], middle[2]);
    const float left = reach - 0.5f * sqrt(squared) - 4.0f * slack;
    return left > 0.0f && is_covered(g, &centre, 1, left);
}

/* A bit for each of the leaf's slots that the hinted triangle does not cover. */
INLINED uint sift_by_hint(const goal *g, uint slot, float reach)
{
    const triangle hinted = spread_slot(g->t, g->hint);
    uint left = 0;
    for (uint k = 0; k < PAL_WIDTH; k += LANES) {
        const triangle f = load_slots(g->t, slot + k);
        const real worst =
            greater(greater(squared_to_triangle(f.a, hinted), squared_to_triangle(f.b, hinted)),
                    squared_to_triangle(f.c, hinted));
        left |= lane_bits(worst > reach * reach) << k;
    }
    return left;
}

/* Of the bits for the slots of a leaf, leaves those from the first that no triangle covers. The
 * rest probably have none either, and cut_pieces() will look anyway. */
INLINED uint sift_leaf(goal *g, uint slot, uint filled, float reach)
{
    uint left = 0;
    for (uint waiting = filled; waiting;) {
        const uint k = highest_bit(waiting & -waiting);
        __global const uint *corners = g->t.corners + 3 * (size_t)(slot + k);
        const float3 points[3] = {vload3(corners[0], g->t.vertices),
                                  vload3(corners[1], g->t.vertices),
                                  vload3(corners[2], g->t.vertices)};
        left = is_covered(g, points, 3, reach) ? 0 : filled >> k << k;
        waiting = left ? 0 : waiting ^ 1U << k;
        if (k == 0 && waiting)
            waiting &= sift_by_hint(g, slot, reach);
    }
    return left;
}

/* One element for each group: writes a bit for each of its slots that is not settled. */
__kernel IN_LANES void sift_groups(range all, pal_tree_shape shape, __global const pal_node *nodes,
                                   __global const uint *corners, __global const uint *names,
                                   __global const float *vertices, uint turned,
                                   __global const pal_oriented_node *boxes,
                                   __global const pal_target *targets, float window,
                                   __global uint *tally, float slack,
                                   __global const pal_group *groups, __global ulong *uncovered)
{
    const tree t = {shape, nodes, corners, names, vertices};
    uint hint = 0;
    FOR_EACH_QUERY (i, all) {
        const pal_group group = groups[i];
        const float reach = targets[group.target].farthest + window;
        goal g = make_goal(t, boxes, turned, targets[group.target], hint);
        const uint first = group.slot / PAL_WIDTH, leaves = (group.count + 7) / PAL_WIDTH;
        __global const pal_node *node = nodes + parent_of(shape.first_leaf + first);
        ulong left = 0;
        /* The first turn is for all the leaves together. */
        for (uint turn = 0; turn <= leaves; turn++) {
            const uint leaf = turn ? turn - 1 : 0, start = leaf * PAL_WIDTH;
            if (is_ball_covered(&g, node, first % PAL_WIDTH + leaf, turn ? 1 : leaves, reach,
                                slack)) {
                turn = turn ? turn : leaves;
            } else if (turn) {
                const uint filled = (1U << min(group.count - start, (uint)PAL_WIDTH)) - 1;
                left |= (ulong)sift_leaf(&g, group.slot + start, filled, reach) << start;
            }
        }
        uncovered[i] = left;
        hint = g.hint;
    }
    note_if_cut_short(all, tally);
}

typedef struct cutting {
    pal_face_piece pieces[PAL_PIECE_ROOM];
    uint count;
    pal_outcome outcome;
} cutting;

/* The corner that is farthest from a triangle. */
typedef struct worst_corner {
    uint index;
    float squared;
    float3 offset; /* from the triangle */
} worst_corner;

INLINED worst_corner find_worst(const float3 *points, uint count, triangle f)
{
    worst_corner worst = {0, -1.0f, (float3)0.0f};
    for (uint first = 0; first < count; first += LANES) {
#define CORNER_OF_PIECE(k) (float4)(points[min(first + (k), count - 1)], 0.0f)
        const closest c = point_to_triangle(FROM_LANES(CORNER_OF_PIECE), f.a, f.b, f.c);
        const real squared = flush(c.squared, LEAST_SQUARED);
        const float most = FOLD_LANES(GREATER, squared);
        const uint lanes = lane_bits(squared == most), k = highest_bit(lanes & -lanes);
        if (most > worst.squared)
            worst = (worst_corner){first + k, most, first_point(spread_lane(c.offset, k))};
    }
    return worst;
}

static inline float root_of(float squared)
{
    return first_lane(root((real)squared));
}

/* Cuts off the worst corner by a plane that touches all that is within `level` of the triangle. On
 * flat faces that follows the triangle's edge, and on a ridge of the distance it follows the ridge.
 */
INLINED void split(cutting *w, const pal_face_piece *piece, const float3 *points,
                   worst_corner worst, float level)
{
    const float distance = root_of(worst.squared);
    float heights[PAL_PIECE_CORNERS];
    for (uint i = 0; i < piece->count; i++) {
        const float3 along = (points[i] - points[worst.index]) * worst.offset;
        heights[i] = along.x + along.y + along.z + (distance - level) * distance;
        heights[i] = fabs(heights[i]) < 0x1p-100f ? 0.0f : heights[i];
    }
    pal_face_piece *parts = w->pieces + w->count;
    parts[0] = *piece;
    parts[0].age++;
    parts[1] = parts[0];
    if (!cut_piece(piece, heights, parts, parts + 1))
        halve_piece(piece, parts, parts + 1);
    w->count += 2;
}

/* Settles the last piece, or measures its middle and its worst corner and cuts it in two. */
INLINED void take_step(cutting *w, goal *g, float window)
{
    const pal_face_piece piece = w->pieces[--w->count];
    const triangle own = spread_slot(g->t, piece.slot);
    pal_outcome *outcome = &w->outcome;
    float3 points[PAL_PIECE_CORNERS];
    for (uint i = 0; i < piece.count; i++)
        points[i] = first_point(point_at(own, piece.corners[i]));
    if (outcome->farthest >= 0.0f && is_covered(g, points, piece.count, outcome->farthest + window))
        return;

    worst_corner worst = {0, 0.0f, (float3)0.0f};
    bool settled = false;
#pragma unroll 1
    for (uint turn = 0; turn < 2 && !settled; turn++) {
        const pal_weights spot = turn ? piece.corners[worst.index] : middle_spot(&piece);
        const float3 point = first_point(point_at(own, spot));
        /* The middle's triangle decides the cut, and so must be the very nearest. */
        const float enough = turn ? outcome->farthest * outcome->farthest : -1.0f;
        const best nearest = find_cover(g, &point, 1, FLT_MAX, enough);
        const float distance = root_of(as_float(nearest.score));
        if (as_float(nearest.score) > enough && distance > outcome->farthest)
            outcome->farthest = distance, outcome->spot = spot, outcome->nearest = nearest.slot;
        if (turn == 0)
            worst = find_worst(points, piece.count, spread_slot(g->t, nearest.slot));
        settled = root_of(worst.squared) <= outcome->farthest + window;
    }
    if (!settled && piece.age < OLDEST)
        split(w, &piece, points, worst, outcome->farthest + 0.5f * window);
    else if (!settled)
        outcome->given_up = GREATER(outcome->given_up, root_of(worst.squared));
}

/* One element for each piece: cuts it, depth first, and appends the parts that it has no steps left
 * for to `parts`. Unless it is `patient`, it stops once it has raised the farthest distance, since
 * another piece has probably raised that more. */
__kernel IN_LANES void
cut_pieces(range all, pal_tree_shape shape, __global const pal_node *nodes,
           __global const uint *corners, __global const uint *names, __global const float *vertices,
           uint turned, __global const pal_oriented_node *boxes, __global const pal_target *targets,
           float window, __global uint *tally, uint patient, __global const pal_face_piece *pieces,
           __global pal_outcome *outcomes, __global pal_face_piece *parts)
{
    const tree t = {shape, nodes, corners, names, vertices};
    uint hint = 0;
    FOR_EACH_QUERY (i, all) {
        cutting w;
        w.pieces[0] = pieces[i];
        w.count = 1;
        const pal_target target = targets[w.pieces[0].target];
        w.outcome = (pal_outcome){target.farthest, {0, 0}, 0, 0.0f, 0, 0};
        goal g = make_goal(t, boxes, turned, target, hint);
        const float stop = patient ? INFINITY : target.farthest + window;
        for (uint steps = 0;
             steps < STEPS && w.count > 0 && w.count < PAL_PIECE_ROOM && w.outcome.farthest <= stop;
             steps++)
            take_step(&w, &g, window);

        w.outcome.first = w.count ? atomic_add(tally, w.count) : 0;
        w.outcome.count = w.count;
        for (uint k = 0; k < w.count; k++)
            parts[w.outcome.first + k] = w.pieces[k];
        outcomes[i] = w.outcome;
        hint = g.hint;
    }
    note_if_cut_short(all, tally);
}
