/* Moving bricks into and out of a field, and finding those that new vertices may change. */
#include "collision/walk.h"
#include "field/brick_layout.h"

static inline uint3 numbers_of_point(pal_cube brick, uint point)
{
    return (uint3)(brick.first[0] + step_in_brick(0, point),
                   brick.first[1] + step_in_brick(1, point),
                   brick.first[2] + step_in_brick(2, point));
}

static inline uint3 last_numbers(pal_grid grid)
{
    return (uint3)(grid.shape[0], grid.shape[1], grid.shape[2]) - 1;
}

/* Gives the sizes of a brick's values in the field, and their places there. */
static inline float load_size(pal_grid grid, __global const uint *table,
                              __global const float *values, pal_cube brick, uint point, uint *place)
{
    const uint3 at = min(numbers_of_point(brick, point), last_numbers(grid));
    *place = place_in_field(grid, table, at.x, at.y, at.z);
    return fabs(value_at_place(grid, values, *place));
}

/* The same for the row of four from `point` on. */
static inline float4 load_sizes(pal_grid grid, __global const uint *table,
                                __global const float *values, pal_cube brick, uint point)
{
    const uint3 at = min(numbers_of_point(brick, point), last_numbers(grid));
    const uint place = place_in_field(grid, table, at.x, at.y, at.z);
    if (place >= PAL_ALL_INSIDE)
        return (float4)grid.band;
    const uint4 k = place + min((uint4)(0, 1, 2, 3), (uint4)(last_numbers(grid).z - at.z));
    return fabs((float4)(values[k.x], values[k.y], values[k.z], values[k.w]));
}

/* One element for each brick from `start` on. Copies its distances and triangles from the field. */
__kernel void load_bricks(range all, pal_grid grid, __global const uint *table,
                          __global const float *field_values, __global const uint *field_triangles,
                          __global const pal_cube *bricks, uint start, __global float *values,
                          uint keeps_triangles, __global uint *triangles)
{
    FOR_EACH (i, all) {
        const pal_cube brick = bricks[start + i];
        for (uint point = 0; point < PAL_BRICK_POINTS; point++) {
            const uint to = (start + i) * PAL_BRICK_POINTS + point;
            uint place;
            values[to] = load_size(grid, table, field_values, brick, point, &place);
            if (keeps_triangles)
                triangles[to] = place < PAL_ALL_INSIDE ? field_triangles[place] : NO_TRIANGLE;
        }
    }
}

/* One element for each brick from `start` on. Copies it into the field, which has room for it. */
__kernel void store_bricks(range all, pal_grid grid, __global const uint *table,
                           __global float *field_values, __global uint *field_triangles,
                           __global const pal_cube *bricks, uint start,
                           __global const float *values, uint keeps_triangles,
                           __global const uint *triangles)
{
    const uint3 last = last_numbers(grid);
    FOR_EACH (i, all) {
        const pal_cube brick = bricks[start + i];
        for (uint row = 0; row < PAL_BRICK_POINTS; row += PAL_BRICK) {
            const uint3 at = numbers_of_point(brick, row);
            if (at.x > last.x || at.y > last.y)
                continue;
            const uint from = (start + i) * PAL_BRICK_POINTS + row;
            const uint to = place_in_field(grid, table, at.x, at.y, at.z);
            for (uint k = 0; k < min((uint)PAL_BRICK, last.z + 1 - at.z); k++) {
                field_values[to + k] = values[from + k];
                if (keeps_triangles)
                    field_triangles[to + k] = triangles[from + k];
            }
        }
    }
}

static inline bool has_moved(__global const float *before, __global const float *now, uint v)
{
    const int3 differs = as_uint3(vload3(v, before)) != as_uint3(vload3(v, now));
    return differs.x | differs.y | differs.z;
}

/* One element for each vertex of the rim. */
__kernel void check_rim(range all, __global const uint *loops, __global const float *before,
                        __global const float *now, __global uint *notes)
{
    FOR_EACH (i, all)
        if (has_moved(before, now, loops[i]))
            atomic_or(notes + PAL_NOTE_RIM_MOVED, 1);
}

/* One element for each child of the nodes of one level. Those are numbered from `first`, and
 * `count` of them exist. Gives each the box round both places of its triangles that have moved. */
__kernel void box_moves(range all, pal_tree_shape shape, __global const uint *corners,
                        __global const float *before, __global const float *now, uint first,
                        uint count, __global pal_node *moves)
{
    FOR_EACH (i, all) {
        float3 low = INFINITY, high = -INFINITY;
        for (uint k = 0; k < PAL_WIDTH && i < count; k++) {
            if (first < shape.first_leaf) {
                __global const pal_node *node = moves + first + i;
                low = LESSER(low, ((float3)(node->min[0][k], node->min[1][k], node->min[2][k])));
                high = GREATER(high, ((float3)(node->max[0][k], node->max[1][k], node->max[2][k])));
                continue;
            }
            __global const uint *own = corners + 3 * (size_t)(i * PAL_WIDTH + k);
            if (!has_moved(before, now, own[0]) && !has_moved(before, now, own[1]) &&
                !has_moved(before, now, own[2]))
                continue;
            for (int c = 0; c < 3; c++) {
                const float3 a = vload3(own[c], before), b = vload3(own[c], now);
                low = LESSER(low, LESSER(a, b));
                high = GREATER(high, GREATER(a, b));
            }
        }
        __global pal_node *parent = moves + parent_of(first + i);
        const float lows[3] = {low.x, low.y, low.z}, highs[3] = {high.x, high.y, high.z};
        for (int axis = 0; axis < 3; axis++) {
            parent->min[axis][i % PAL_WIDTH] = lows[axis];
            parent->max[axis][i % PAL_WIDTH] = highs[axis];
        }
    }
}

/* The squared gaps along an axis between a node's children and a span. */
static inline float8 gaps_to_span(__global const pal_node *node, int axis, float low, float high)
{
    const float8 gap = GREATER(load_row(node->min[axis]) - high, low - load_row(node->max[axis]));
    const float8 outside = GREATER(gap, (float8)0.0f);
    return outside * outside;
}

/* A brick's coordinates along each axis, and the squared distance within which each of its points
 * may find a new answer. */
typedef struct reaches {
    float4 x, y, z;
    float squared[PAL_BRICK_POINTS], most;
} reaches;

static inline uint children_near(__global const pal_node *node, const reaches *r)
{
    const int8 near = gaps_to_span(node, 0, r->x.x, r->x.w) +
                          gaps_to_span(node, 1, r->y.x, r->y.w) +
                          gaps_to_span(node, 2, r->z.x, r->z.w) <=
                      r->most;
    const uint8 bits = as_uint8(near) & ((uint8)1 << EIGHT_NUMBERS);
    return FOLD_8(EITHER, bits);
}

static inline float4 gaps_to_child(__global const pal_node *nodes, uint child, int axis, float4 at)
{
    __global const pal_node *node = nodes + parent_of(child);
    const uint place = (child - 1) % PAL_WIDTH;
    const float4 gap = GREATER(node->min[axis][place] - at, at - node->max[axis][place]);
    const float4 outside = GREATER(gap, (float4)0.0f);
    return outside * outside;
}

static inline bool reaches_child(__global const pal_node *nodes, uint child, const reaches *r)
{
    const float4 x = gaps_to_child(nodes, child, 0, r->x), y = gaps_to_child(nodes, child, 1, r->y);
    const float4 z = gaps_to_child(nodes, child, 2, r->z);
    const float16 layer = (float16)(y.x + z, y.y + z, y.z + z, y.w + z);
    const float16 a = vload16(0, r->squared) - x.x, b = vload16(1, r->squared) - x.y;
    const float16 c = vload16(2, r->squared) - x.z, d = vload16(3, r->squared) - x.w;
    const float16 room = GREATER(GREATER(a, b), GREATER(c, d)) - layer;
    return FOLD_8(GREATER, GREATER(room.lo, room.hi)) >= 0.0f;
}

static inline float4 coordinates_along(pal_grid grid, pal_cube brick, int axis)
{
    return (
        float4)(coordinate_in_cube(grid, brick, axis, 0), coordinate_in_cube(grid, brick, axis, 1),
                coordinate_in_cube(grid, brick, axis, 2), coordinate_in_cube(grid, brick, axis, 3));
}

/* Whether one of the brick's points is as near to the box of a leaf's moves as it was to the mesh.
 * `first_size` is the distance of its first point. `slack` allows for rounding. */
static inline bool is_stale(uint first_leaf, __global const pal_node *moves, pal_grid grid,
                            __global const uint *table, __global const float *values, float slack,
                            pal_cube brick, float first_size)
{
    reaches r;
    r.x = coordinates_along(grid, brick, 0);
    r.y = coordinates_along(grid, brick, 1);
    r.z = coordinates_along(grid, brick, 2);
    /* No distance is more than the first by more than the diagonal, which settles most bricks. */
    const float longest = (first_size + 5.2f * grid.spacing) * (1.0f + 0x1p-14f) + 5.0f * slack;
    r.most = longest * longest;
    if (!children_near(moves, &r))
        return false;
    float4 most = 0.0f;
    for (uint row = 0; row < PAL_BRICK_POINTS; row += PAL_BRICK) {
        const float4 reach =
            load_sizes(grid, table, values, brick, row) * (1.0f + 0x1p-16f) + slack;
        vstore4(reach * reach, 0, r.squared + row);
        most = GREATER(most, reach * reach);
    }
    r.most = FOLD_4(GREATER, most);
    for (walk w = {children_near(moves, &r), 0}; w.waiting;) {
        const uint child = take_child(&w);
        if (!reaches_child(moves, child, &r))
            continue;
        if (child >= first_leaf)
            return true;
        walk_into(&w, child, children_near(moves + child, &r));
    }
    return false;
}

/* One element for each brick from `start` on. */
__kernel void find_stale_bricks(range all, uint first_leaf, __global const pal_node *moves,
                                pal_grid grid, __global const uint *table,
                                __global const float *values, float slack,
                                __global const pal_cube *bricks, uint start, __global uint *states,
                                __global uint *notes)
{
    FOR_EACH (i, all) {
        const pal_cube brick = bricks[start + i];
        uint place;
        const float size = load_size(grid, table, values, brick, 0, &place);
        const bool found = is_stale(first_leaf, moves, grid, table, values, slack, brick, size);
        states[start + i] = found                    ? PAL_STALE
                            : place < PAL_ALL_INSIDE ? PAL_STILL_RIGHT
                                                     : PAL_NOT_STORED;
    }
    if (!has_turns_left(all.work + 2))
        atomic_or(notes + PAL_NOTE_CUT_SHORT, 1);
}
