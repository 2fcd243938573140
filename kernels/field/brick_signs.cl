/* Signs for bricks of distances, from few winding numbers.
 *
 * No triangle passes between two neighbours whose distances add up to more than their spacing. So
 * the distances alone join a brick's points into pieces. Within a piece the winding number changes
 * only as the rim's solid angle does, and that has a bound. One number thus decides a whole piece,
 * unless it is within that bound of 1/2. Then each point is asked about. */
#include "collision/solid_angle.h"
#include "collision/walk.h"
#include "common/closest.h"
#include "field/brick_layout.h"

/* Of a brick's points, those whose step along an axis is 0, and the eight in the middle. */
#define FIRST_IN_X 0x000000000000ffffUL
#define FIRST_IN_Y 0x000f000f000f000fUL
#define FIRST_IN_Z 0x1111111111111111UL
#define MIDDLE_POINTS 0x0000066006600000UL

static inline uint last_point(ulong points)
{
    return 63 - (uint)clz(points);
}

/* A bit for each point of a layer whose distance and its neighbour's add up to more than `least`.
 */
static inline ulong find_links(float16 own, float16 next, float least, uint layer)
{
    const uint16 bits =
        as_uint16(own + next > least) & (uint16)1 << (uint16)(EIGHT_NUMBERS, EIGHT_NUMBERS + 8);
    return (ulong)FOLD_8(EITHER, bits.lo | bits.hi) << 16 * layer;
}

static inline ulong follow_links(ulong points, ulong links, uint apart)
{
    return points | (points & links) << apart | (points >> apart & links);
}

static inline uint centre_of(ulong points)
{
    return last_point(points & MIDDLE_POINTS ? points & MIDDLE_POINTS : points);
}

/* The piece that holds a point, given the links along each axis. */
static inline ulong spread_from(uint point, ulong in_x, ulong in_y, ulong in_z)
{
    ulong points = 1UL << point;
    for (ulong before = 0; before != points;) {
        before = points;
        points = follow_links(follow_links(follow_links(points, in_x, 16), in_y, 4), in_z, 1);
    }
    return points;
}

/* The most steps from a point to any of `points`, along an axis whose first points are given. */
static inline float steps_to_farthest(ulong points, ulong first, uint apart, uint from)
{
    uint most = 0;
    for (uint step = 0; step < PAL_BRICK; step++)
        most = points & first << step * apart ? max(most, abs_diff(step, from)) : most;
    return (float)most;
}

/* `step` is no less than the distance between any two neighbours. */
static inline void add_piece(pal_grid grid, __global const pal_cube *bricks, uint brick,
                             uint centre, ulong points, float step, __global pal_piece *piece)
{
    const vec3 reach = make3(steps_to_farthest(points, FIRST_IN_X, 16, step_in_brick(0, centre)),
                             steps_to_farthest(points, FIRST_IN_Y, 4, step_in_brick(1, centre)),
                             steps_to_farthest(points, FIRST_IN_Z, 1, step_in_brick(2, centre)));
    const float3 at = point_of_brick(grid, bricks[brick], centre);
    *piece = (pal_piece){{at.x, at.y, at.z}, step * length3(reach), points, brick, 0};
}

/* One element for each brick from `start` on. Lists its pieces, in no order. `slack` is more than
 * rounding can add to two distances, or to the spacing. */
__kernel void split_bricks(range all, pal_grid grid, __global const pal_cube *bricks, uint start,
                           __global const float *values, float slack, __global pal_piece *pieces,
                           __global uint *notes)
{
    const float step = grid.spacing + slack;
    FOR_EACH (i, all) {
        __global const float *distances = values + (size_t)(start + i) * PAL_BRICK_POINTS;
        ulong in_x = 0, in_y = 0, in_z = 0;
        for (uint layer = 0; layer < PAL_BRICK; layer++) {
            /* At the brick's far sides, a point is its own neighbour. */
            const float16 own = vload16(layer, distances);
            const float16 above = vload16(min(layer + 1, PAL_BRICK - 1U), distances);
            in_x |= find_links(own, above, step + slack, layer);
            in_y |= find_links(own, own.s456789abcdefcdef, step + slack, layer);
            in_z |= find_links(own, own.s123356779abbdeff, step + slack, layer);
        }
        in_y &= ~(FIRST_IN_Y << 12);
        in_z &= ~(FIRST_IN_Z << 3);
        /* Counted first, since cores would queue for the counter at each piece. */
        uint count = 0;
        for (ulong left = ~0UL; left; count++)
            left ^= spread_from(centre_of(left), in_x, in_y, in_z);
        __global pal_piece *piece = pieces + atomic_add(notes + PAL_NOTE_PIECES, count);
        for (ulong left = ~0UL; left; piece++) {
            const ulong points = spread_from(centre_of(left), in_x, in_y, in_z);
            add_piece(grid, bricks, start + i, centre_of(left), points, step, piece);
            left ^= points;
        }
    }
    if (!has_turns_left(all.work + 2))
        atomic_or(notes + PAL_NOTE_CUT_SHORT, 1);
}

/* A ball, and the rim as it looks from there: in lengths of its radius. */
typedef struct view {
    vec3 centre;
    float scale;
    __global const float *vertices;
    __global const uint *loops;
} view;

static inline vec3 seen_in(view v, __global const float *point)
{
    return flush3(scale3(sub3(spread_point(point), v.centre), v.scale), 0x1p-30f);
}

static inline vec3 seen_on_rim(view v, uint place)
{
    return seen_in(v, v.vertices + 3 * (size_t)v.loops[place]);
}

/* One over the distance from the ball to a point. */
static inline float nearness_of(vec3 point)
{
    return divide(1.0f, greater(length3(point) - 1.0f, 0x1p-10f));
}

/* A solid angle's gradient is the field of a current round its rim, by the law of Biot and Savart.
 * A straight edge adds at most its length over the squared distance, and 2 over the distance. */
static inline float slope_of_edges(view v, uint first, uint last)
{
    float slope = 0.0f;
    vec3 a = seen_on_rim(v, first);
    for (uint place = first + 1; place <= last; place++) {
        const vec3 b = seen_on_rim(v, place), edge = sub3(b, a);
        const float squared = dot3(edge, edge);
        const float nearness = nearness_of(along3(a, edge, unit_ratio(-dot3(a, edge), squared)));
        slope += nearness * lesser(root(squared) * nearness, 2.0f);
        a = b;
    }
    return slope;
}

/* A stretch is its chord, and a loop round the area between the two. That adds at most twice the
 * area over the distance cubed. `area_scale` is the ball's scale over that of areas. */
static inline float slope_of_stretch(view v, __global const pal_stretch *s, float area_scale)
{
    const vec3 gap = greater3(seen_in(v, s->min), sub3(zero3(), seen_in(v, s->max)));
    const float nearness = nearness_of(greater3(gap, zero3()));
    const float chord = length3(sub3(seen_on_rim(v, s->last), seen_on_rim(v, s->first)));
    const float rough =
        nearness * nearness * (chord + 2.0f * s->area * area_scale * area_scale * nearness);
    return rough < 0.25f ? rough : slope_of_edges(v, s->first, s->last);
}

/* For a mesh with too long a rim. An area adds at most twice itself over the distance cubed, and
 * the tree's moments hold the area below each child. Gives up at `room`. */
static inline float slope_of_areas(view v, uint first_leaf, __global const pal_moments *moments,
                                   float unit, float room)
{
    const float scale = divide(v.scale, unit);
    const vec3 centre = scale3(v.centre, unit);
    float slope = 0.0f;
    for (walk w = {255, 0}; w.waiting && slope < room;) {
        const uint child = take_child(&w);
        __global const float *rows = moments[parent_of(child)].rows[0] + (child - 1) % PAL_WIDTH;
        const float area = rows[PAL_AREA * PAL_WIDTH],
                    radius = rows[PAL_RADIUS * PAL_WIDTH] * scale;
        if (area == 0.0f)
            continue;
        const vec3 to = sub3(load_rows(rows + PAL_CENTRE * PAL_WIDTH, PAL_WIDTH), centre);
        const float gap = length3(flush3(scale3(to, scale), 0x1p-30f)) - radius - 1.0f;
        if (gap < 5.0f * radius && child < first_leaf)
            walk_into(&w, child, 255);
        else
            slope +=
                gap > 0x1p-10f ? divide(2.0f * area * scale * scale, gap * gap * gap) : INFINITY;
    }
    return slope;
}

/* One element for each piece. Its answer holds the winding number at its centre, to within
 * `tolerance`, and becomes PAL_INSIDE, PAL_OUTSIDE or PAL_UNDECIDED. Goes by the
 * moments unless `first_leaf` is 0. */
__kernel void judge_pieces(range all, __global const pal_piece *pieces, __global uint *answers,
                           float tolerance, float unit, __global const float *vertices,
                           __global const uint *loops, __global const pal_stretch *stretches,
                           uint stretch_count, uint first_leaf, __global const pal_moments *moments,
                           __global uint *notes)
{
    FOR_EACH (i, all) {
        const float winding = magnitude(as_float(answers[i])), radius = pieces[i].radius;
        const float room = divide(magnitude(winding - 0.5f) - tolerance, PER_SPHERE);
        float slope = 0.0f;
        if (radius > 0.0f) {
            const view v = {spread_point(pieces[i].centre), divide(1.0f, radius), vertices, loops};
            if (first_leaf)
                slope = slope_of_areas(v, first_leaf, moments, unit, room);
            for (uint s = 0; !first_leaf && s < stretch_count && slope < room; s++)
                slope += slope_of_stretch(v, stretches + s, divide(v.scale, unit));
        }
        answers[i] = !(slope < room) ? PAL_UNDECIDED : winding > 0.5f ? PAL_INSIDE : PAL_OUTSIDE;
    }
    if (!has_turns_left(all.work + 2))
        atomic_or(notes + PAL_NOTE_CUT_SHORT, 1);
}

/* One element for each piece. Makes its values negative if it is inside. If it is undecided, lists
 * each of its points as a piece in `singles`. */
__kernel void sign_pieces(range all, pal_grid grid, __global const pal_cube *bricks,
                          __global const pal_piece *pieces, __global const uint *answers,
                          __global float *values, __global pal_piece *singles, __global uint *notes)
{
    FOR_EACH (i, all) {
        const uint answer = answers[i], brick = pieces[i].brick;
        ulong left = answer == PAL_OUTSIDE ? 0 : pieces[i].points;
        uint next = 0;
        if (answer == PAL_UNDECIDED)
            next = atomic_add(notes + PAL_NOTE_PIECES, (uint)popcount(left));
        for (; left; left ^= 1UL << last_point(left)) {
            const uint point = last_point(left);
            __global float *value = values + (size_t)brick * PAL_BRICK_POINTS + point;
            if (answer == PAL_INSIDE)
                *value = *value > 0.0f ? -*value : 0.0f;
            else
                add_piece(grid, bricks, brick, point, 1UL << point, 0.0f, singles + next++);
        }
    }
}
