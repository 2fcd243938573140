/* Signs for bricks of distances, from few winding numbers.
 *
 * No triangle passes between two points whose distances add up to more than they are apart. So the
 * distances alone join points into pieces, and rim_bounds.cl decides a whole piece from one winding
 * number. The points of a piece that it cannot decide stay pending: they are joined again within
 * smaller cubes, and at last asked about one by one.
 *
 * Bricks are numbered within their batch, which begins at `start` in the list. */
#include "collision/tree.h"
#include "field/brick_layout.h"

/* Of a brick's points, those whose step along an axis is 0, and the eight in the middle. */
#define FIRST_IN_X 0x000000000000ffffUL
#define FIRST_IN_Y 0x000f000f000f000fUL
#define FIRST_IN_Z 0x1111111111111111UL
#define MIDDLE_POINTS 0x0000066006600000UL

/* Points of a cube that is two bricks a side. A brick's place has a bit for each axis, x highest.
 */
typedef union point_set {
    ulong8 all;
    ulong in[PAL_HALVES];
} point_set;

/* The bricks of the list that are halves of one such cube. */
typedef struct family {
    pal_cube cube;
    uint first, places; /* a bit for each that is there */
    __global const float *values;
    float step; /* more than the spacing, and than what rounding adds to two distances */
} family;

static inline uint place_in_family(pal_cube brick)
{
    return (brick.first[0] & PAL_BRICK) | (brick.first[1] & PAL_BRICK) >> 1 |
           (brick.first[2] & PAL_BRICK) >> 2;
}

static inline bool follows_in_family(__global const pal_cube *bricks, uint i)
{
    return i > 0 && are_halves_of_one(bricks[i - 1], bricks[i]) &&
           place_in_family(bricks[i - 1]) < place_in_family(bricks[i]);
}

static inline uint brick_at(const family *f, uint place)
{
    return f->first + popcount(f->places & ((1U << place) - 1));
}

/* One layer of a brick's distances. A brick that is missing has none that link. */
static inline float16 layer_at(const family *f, uint place, uint layer)
{
    return f->places >> place & 1
               ? fabs(vload16(layer, f->values + (size_t)brick_at(f, place) * PAL_BRICK_POINTS))
               : (float16)-INFINITY;
}

static inline ulong bits_of_layer(int16 chosen, uint layer)
{
    const uint16 bits = as_uint16(chosen) & (uint16)1 << (uint16)(EIGHT_NUMBERS, EIGHT_NUMBERS + 8);
    return (ulong)FOLD_8(EITHER, bits.lo | bits.hi) << 16 * layer;
}

/* For each axis, the points that are linked to the next one along it. */
typedef struct links {
    point_set x, y, z;
} links;

/* The points whose next one along an axis is in the same cube of that side. */
static inline ulong8 short_of_side(uint side, ulong first, uint apart, uint axis_bit)
{
    const ulong even = first | first << 2 * apart, within = even | first << apart;
    const ulong8 high = convert_ulong8(EIGHT_NUMBERS & axis_bit);
    return side == 2           ? (ulong8)even
           : side == PAL_BRICK ? (ulong8)within
           : high != 0         ? (ulong8)within
                               : (ulong8)~0UL;
}

static inline void find_links(const family *f, uint side, links *to)
{
    for (uint place = 0; place < PAL_HALVES; place++) {
        ulong x = 0, y = 0, z = 0;
        for (uint layer = 0; layer < PAL_BRICK && f->places >> place & 1; layer++) {
            const float16 own = layer_at(f, place, layer), least = f->step - own;
            const float16 a =
                layer_at(f, layer + 1 < PAL_BRICK ? place : place | 4, (layer + 1) % PAL_BRICK);
            const float16 b = layer_at(f, place | 2, layer), c = layer_at(f, place | 1, layer);
            x |= bits_of_layer(a > least, layer);
            y |= bits_of_layer((float16)(own.s4567, own.hi, b.s0123) > least, layer);
            z |= bits_of_layer(
                (float16)(own.s123, c.s0, own.s567, c.s4, own.s9ab, c.s8, own.sdef, c.sc) > least,
                layer);
        }
        to->x.in[place] = x;
        to->y.in[place] = y;
        to->z.in[place] = z;
    }
    to->x.all &= short_of_side(side, FIRST_IN_X, 16, 4);
    to->y.all &= short_of_side(side, FIRST_IN_Y, 4, 2);
    to->z.all &= short_of_side(side, FIRST_IN_Z, 1, 1);
}

static inline ulong8 swap_bricks(ulong8 a, uint apart)
{
    return apart == 16 ? a.s45670123 : apart == 4 ? a.s23016745 : a.s10325476;
}

/* The points that one link along an axis leads to from these. */
INLINED ulong8 follow_links(ulong8 points, ulong8 linked, ulong first, uint apart)
{
    const uint across = (PAL_BRICK - 1) * apart;
    const ulong last = first << across;
    const ulong8 leaving = points & linked;
    const ulong8 up = (leaving & ~last) << apart | swap_bricks(leaving & last, apart) >> across;
    const ulong8 down = (points & ~first) >> apart | swap_bricks(points & first, apart) << across;
    return up | (down & linked);
}

static inline bool is_empty(ulong8 points)
{
    return FOLD_8(EITHER, points) == 0;
}

INLINED ulong8 spread_from(ulong8 points, const links *l)
{
    for (ulong8 before = 0; !is_empty(before ^ points);) {
        before = points;
        points |= follow_links(points, l->x.all, FIRST_IN_X, 16);
        points |= follow_links(points, l->y.all, FIRST_IN_Y, 4);
        points |= follow_links(points, l->z.all, FIRST_IN_Z, 1);
    }
    return points;
}

/* The points of its brick that one is linked to, however far apart they are. A point that is too
 * near the surface for its neighbours mostly finds some along the normal. */
static inline ulong seen_from_point(const family *f, uint place, uint point)
{
    const float own = fabs(f->values[(size_t)brick_at(f, place) * PAL_BRICK_POINTS + point]);
    const float4 steps = (float4)(0.0f, 1.0f, 2.0f, 3.0f);
    const float4 y = steps - (float)step_in_brick(1, point),
                 z = steps - (float)step_in_brick(2, point);
    const float16 ys = (float16)(y.xxxx, y.yyyy, y.zzzz, y.wwww), zs = (float16)(z, z, z, z);
    const float per_step = divide(1.0f, f->step);
    ulong seen = 0;
    for (uint layer = 0; layer < PAL_BRICK; layer++) {
        const float x = (float)layer - (float)step_in_brick(0, point);
        const float16 sum = (layer_at(f, place, layer) + own) * per_step;
        seen |= bits_of_layer(sum * sum > x * x + ys * ys + zs * zs, layer);
    }
    return seen;
}

/* Adds to a piece those of the lone points that see one of its own. */
static inline void adopt(const family *f, point_set *piece, const point_set *lone)
{
    for (uint place = 0; place < PAL_HALVES; place++)
        for (ulong left = piece->in[place] ? lone->in[place] : 0; left;) {
            const ulong point = 1UL << last_point(left);
            if (seen_from_point(f, place, last_point(left)) & piece->in[place])
                piece->in[place] |= point;
            left ^= point;
        }
}

/* Round the cube of that side which holds a point. The centre is the cube's middle if nothing lies
 * on the way there, and else the point. */
static inline pal_ball ball_of_piece(pal_grid grid, const family *f, uint side, uint place,
                                     uint point)
{
    const float distance = fabs(f->values[(size_t)brick_at(f, place) * PAL_BRICK_POINTS + point]);
    uint own[3];
    float to_middle = 0.0f, to_corner = 0.0f;
    for (int axis = 0; axis < 3; axis++) {
        own[axis] = (place >> (2 - axis) & 1) * PAL_BRICK + step_in_brick(axis, point);
        const float off = fabs((float)(own[axis] & (side - 1)) - 0.5f * (float)(side - 1));
        to_middle += off * off;
        to_corner += (off + 0.5f * (float)(side - 1)) * (off + 0.5f * (float)(side - 1));
    }
    const bool central = distance > f->step * root(to_middle + 0.25f);
    pal_ball ball;
    for (int axis = 0; axis < 3; axis++)
        ball.centre[axis] =
            0.5f * (coordinate_in_cube(grid, f->cube, axis, own[axis]) +
                    coordinate_in_cube(grid, f->cube, axis, own[axis] ^ (central ? side - 1 : 0)));
    ball.radius = f->step * (central ? 0.87f * (float)(side - 1) : root(to_corner));
    return ball;
}

typedef struct listing {
    __global pal_piece *pieces;
    __global pal_ball *balls;
    __global uint *count;
    uint room;
} listing;

static inline bool list_piece(listing to, const family *f, const point_set *points, pal_ball ball)
{
    const uint n = atomic_inc(to.count);
    if (n >= to.room)
        return false;
    vstore8((ulong8)0, 0, to.pieces[n].points);
    for (uint place = 0, k = 0; place < PAL_HALVES; place++)
        if (f->places >> place & 1)
            to.pieces[n].points[k++] = points->in[place];
    to.pieces[n].brick = f->first;
    to.balls[n] = ball;
    return true;
}

/* Lists the pieces of `left` within cubes of that side, and leaves in it what is not listed. */
static inline void split_family(pal_grid grid, const family *f, uint side, point_set *left,
                                listing to)
{
    links l;
    find_links(f, side, &l);
    const ulong8 every = ~0UL;
    point_set lone = {left->all & ~(follow_links(every, l.x.all, FIRST_IN_X, 16) |
                                    follow_links(every, l.y.all, FIRST_IN_Y, 4) |
                                    follow_links(every, l.z.all, FIRST_IN_Z, 1))};
    for (uint place = 0; place < PAL_HALVES; place++)
        for (ulong seeds; (seeds = left->in[place] & ~lone.in[place]);) {
            const uint seed = last_point(seeds & MIDDLE_POINTS ? seeds & MIDDLE_POINTS : seeds);
            point_set piece = {(ulong8)0};
            piece.in[place] = 1UL << seed;
            piece.all = spread_from(piece.all, &l) & left->all;
            if (side >= PAL_BRICK)
                adopt(f, &piece, &lone);
            if (!list_piece(to, f, &piece, ball_of_piece(grid, f, side, place, seed)))
                return;
            left->all &= ~piece.all;
            lone.all &= ~piece.all;
        }
}

/* One element for each brick, of which the first of each family works. Lists pieces of the pending
 * points, in no order, while there is room. `side` is 2, 4 or 8. */
__kernel void split_bricks(range all, pal_grid grid, __global const pal_cube *list, uint start,
                           __global const float *values, float slack, uint side,
                           __global ulong *pending, uint room, __global pal_piece *pieces,
                           __global pal_ball *balls, __global uint *notes)
{
    __global const pal_cube *bricks = list + start;
    FOR_EACH (i, all) {
        if (follows_in_family(bricks, i))
            continue;
        family f = {bricks[i], i, 0, values + (size_t)start * PAL_BRICK_POINTS,
                    grid.spacing + 2.0f * slack};
        for (int axis = 0; axis < 3; axis++)
            f.cube.first[axis] &= ~PAL_BRICK;
        point_set left = {(ulong8)0};
        for (uint n = i; n == i || (n < all.count && follows_in_family(bricks, n)); n++) {
            f.places |= 1U << place_in_family(bricks[n]);
            left.in[place_in_family(bricks[n])] = pending[n];
        }
        if (is_empty(left.all))
            continue;
        split_family(grid, &f, side, &left,
                     (listing){pieces, balls, notes + PAL_NOTE_LISTED, room});
        for (uint n = i; n < i + popcount(f.places); n++)
            pending[n] = left.in[place_in_family(bricks[n])];
    }
    if (!has_turns_left(all.work + 2))
        atomic_or(notes + PAL_NOTE_CUT_SHORT, 1);
}

/* One element for each piece. Makes its values negative if it is inside, or its points pending if
 * it is undecided. */
__kernel void sign_pieces(range all, __global const pal_piece *pieces, __global const uint *answers,
                          uint start, __global float *values, __global uint *pending,
                          __global uint *notes)
{
    bool undecided = false;
    FOR_EACH (i, all) {
        const uint answer = answers[i];
        undecided |= answer == PAL_UNDECIDED;
        for (uint k = 0; k < PAL_HALVES && answer != PAL_OUTSIDE; k++) {
            const size_t brick = pieces[i].brick + k;
            ulong left = pieces[i].points[k];
            if (answer == PAL_UNDECIDED && left) {
                atomic_or(pending + 2 * brick, as_uint2(left).x);
                atomic_or(pending + 2 * brick + 1, as_uint2(left).y);
            }
            for (; answer == PAL_INSIDE && left; left &= left - 1)
                put_inside(values + (start + brick) * PAL_BRICK_POINTS + last_point(left & -left));
        }
    }
    if (undecided)
        atomic_or(notes + PAL_NOTE_UNDECIDED, 1);
}

/* One element for each brick. Lists its pending points as balls, and their places in `values`. */
__kernel void list_pending(range all, pal_grid grid, __global const pal_cube *list, uint start,
                           __global const ulong *pending, __global float4 *balls,
                           __global uint *places, __global uint *notes)
{
    uint count = 0;
    FOR_EACH (i, all)
        count += (uint)popcount(pending[i]);
    uint n = count ? atomic_add(notes + PAL_NOTE_LISTED, count) : 0;
    FOR_EACH (i, all)
        for (ulong left = pending[i]; left; left ^= 1UL << last_point(left), n++) {
            balls[n] = (float4)(point_of_brick(grid, list[start + i], last_point(left)), 0.0f);
            places[n] = (start + i) * PAL_BRICK_POINTS + last_point(left);
        }
}

/* One element for each listed point. */
__kernel void sign_points(range all, __global const uint *places, __global const uint *answers,
                          __global float *values)
{
    FOR_EACH (i, all)
        if (answers[i] == PAL_INSIDE)
            put_inside(values + places[i]);
}
