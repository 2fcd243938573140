/* The upwind update, swept over tiles. Each lane takes a tile. Tiles of one colour share no face,
 * so none reads what another writes, and no result depends on which of them share a work-item. */
#include "field/tiles.h"

/* A tile's copy has a layer of its neighbours' points on each face. It is mirrored so that the
 * sweep runs from low to high. */
enum {
    ROW = PAL_BRICK + 2,
    PLANE = ROW * ROW,
    COPIED = PLANE * ROW,
    CORNER = PLANE + ROW + 1
};

/* The tile's own points by the sum of their coordinates, so that few wait for the one before. */
__constant uchar diagonal_order[PAL_BRICK_POINTS] = {
    43,  44,  49,  79,  45,  50,  55,  80,  85,  115, 46,  51,  56,  61,  81,  86,
    91,  116, 121, 151, 52,  57,  62,  82,  87,  92,  97,  117, 122, 127, 152, 157,
    58,  63,  88,  93,  98,  118, 123, 128, 133, 153, 158, 163, 64,  94,  99,  124,
    129, 134, 154, 159, 164, 169, 100, 130, 135, 160, 165, 170, 136, 166, 171, 172};

/* The u for which the squares of u - x, u - y and u - z, where positive, add up to 1. */
static inline real upwind(real x, real y, real z)
{
    const real low = lesser(x, y), high = greater(x, y), least = lesser(low, z);
    const real p = lesser(greater(low, lesser(high, z)) - least, (real)1.0f);
    const real q = lesser(greater(high, z) - least, (real)1.0f);
    const real third = q * q + (q - p) * (q - p);
    const mask all_three = third < 1.0f;
    const real sum = pick(all_three, p + q, p);
    const real square = (2.0f - p * p) + greater(1.0f - third, (real)0.0f);
    return least + (sum + root(square)) * pick(all_three, (real)(1.0f / 3.0f), (real)0.5f);
}

static inline real nearer(const lane_array *u, int at, int step)
{
    return lesser(magnitude(u[at - step].all), magnitude(u[at + step].all));
}

/* A time is replaced if it is more than `fall` too high, or `rise` too low. `changes` gets the
 * lesser of its two values, or else PAL_FAR. Returns the least of those. */
INLINED real sweep(lane_array *u, real *changes, float fall, float rise)
{
    real least = PAL_FAR;
    for (int n = 0; n < PAL_BRICK_POINTS; n++) {
        const int at = diagonal_order[n];
        const real old = u[at].all;
        const real fresh = upwind(nearer(u, at, PLANE), nearer(u, at, ROW), nearer(u, at, 1));
        const real most = pick(old > 0.0f, old + rise, (real)PAL_FAR);
        const mask changed = greater(old - fall - fresh, fresh - most) > 0.0f;
        u[at].all = pick(changed, fresh, old);
        changes[at] = pick(changed, lesser(fresh, old), (real)PAL_FAR);
        least = lesser(least, changes[at]);
    }
    return least;
}

/* The earliest change in a layer that can affect the point a step away: only a later time that is
 * not fixed can depend on it. `one` and `other` are the steps within the layer. */
INLINED real earliest_across(const lane_array *u, const real *changes, int first, int step, int one,
                             int other)
{
    real least = PAL_FAR;
#pragma unroll
    for (int n = 0; n < PAL_BRICK * PAL_BRICK; n++) {
        const int at = first + n / PAL_BRICK * one + n % PAL_BRICK * other;
        least = lesser(least, pick(changes[at] < u[at + step].all, changes[at], (real)PAL_FAR));
    }
    return least;
}

/* From a point to the next along an axis, among a tile's times. */
static inline uint step_in_tile(int axis)
{
    return axis == 0 ? ROWS : axis == 1 ? PAL_BRICK : 1;
}

static inline int step_in_copy(int axis)
{
    return axis == 0 ? PLANE : axis == 1 ? ROW : 1;
}

/* Where a mirrored copy comes from. */
typedef struct source {
    __global float *own;
    __global const float *behind[3], *ahead[3];
    uint mirror; /* turns a point's number in the copy into that in the tile, by exclusive or */
} source;

/* A sweep runs away from the side that a change came from, or else from the earlier side. */
INLINED source choose_source(pal_tiling t, __global float *times, int3 tile, uint sides)
{
    source s = {.own = times + times_of(t, tile)};
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        __global const float *low = times + times_of(t, tile - unit_along(axis));
        __global const float *high = times + times_of(t, tile + unit_along(axis));
        const uint from = sides >> 2 * axis & 3, across = (PAL_BRICK - 1) * step_in_tile(axis);
        const uint middle = (ROWS + PAL_BRICK + 1) & ~across;
        const bool later = fabs(low[middle + across]) > fabs(high[middle]);
        const bool back = (from == 2) | ((from != 1) & later);
        s.behind[axis] = back ? high : low;
        s.ahead[axis] = back ? low : high;
        s.mirror |= back ? across : 0;
    }
    return s;
}

static inline int place_in_copy(int n)
{
    return CORNER + n / ROWS * PLANE + n / PAL_BRICK % PAL_BRICK * ROW + n % PAL_BRICK;
}

INLINED void copy_in(source s, lane_array *u, uint lane)
{
    const int last = PAL_BRICK - 1;
#pragma unroll
    for (int n = 0; n < PAL_BRICK_POINTS; n++) {
        const int at = place_in_copy(n);
        const uint from = n ^ s.mirror;
        u[at].lane[lane] = s.own[from];
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            const int layer = n / step_in_tile(axis) % PAL_BRICK;
            if (layer == last)
                u[at - PAL_BRICK * step_in_copy(axis)].lane[lane] = s.behind[axis][from];
            if (layer == 0)
                u[at + PAL_BRICK * step_in_copy(axis)].lane[lane] = s.ahead[axis][from];
        }
    }
}

INLINED void copy_out(source s, const lane_array *u, uint lane)
{
#pragma unroll
    for (int n = 0; n < PAL_BRICK_POINTS; n++)
        s.own[n ^ s.mirror] = u[place_in_copy(n)].lane[lane];
}

typedef struct march {
    __global float *times;
    __global uint *due, *marks;
    float fall, rise;
} march;

/* Sweeps `count` tiles once, and wakes those that must hear of it. A tile wakes itself if a change
 * ran against the sweep. */
static inline void sweep_batch(pal_tiling t, march m, const int3 *tiles, uint count)
{
    lane_array u[COPIED];
    real changes[COPIED];
    source sources[LANES];
    for (uint lane = 0; lane < LANES; lane++) {
        const int3 tile = tiles[min(lane, count - 1)];
        sources[lane] = choose_source(t, m.times, tile, m.marks[slot_of(t, tile)]);
    }
    for (uint lane = 0; lane < LANES; lane++)
        copy_in(sources[lane], u, lane);
    const lane_array first_change = {sweep(u, changes, m.fall, m.rise)};
    lane_array behind[3], ahead[3], within[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        const int step = step_in_copy(axis);
        const int one = axis == 0 ? ROW : PLANE, other = axis == 2 ? ROW : 1;
        behind[axis].all = earliest_across(u, changes, CORNER, -step, one, other);
        ahead[axis].all =
            earliest_across(u, changes, CORNER + (PAL_BRICK - 1) * step, step, one, other);
        real least = PAL_FAR;
        for (int layer = 1; layer < PAL_BRICK; layer++)
            least = lesser(least,
                           earliest_across(u, changes, CORNER + layer * step, -step, one, other));
        within[axis].all = least;
    }
    for (uint lane = 0; lane < count; lane++) {
        const uint slot = slot_of(t, tiles[lane]);
        uint marks = m.marks[slot] & ~PAL_SIDES;
        float again = PAL_FAR;
        if (first_change.lane[lane] < PAL_FAR) {
            copy_out(sources[lane], u, lane);
            marks |= PAL_TOUCHED;
#pragma unroll
            for (int axis = 0; axis < 3; axis++) {
                const int start = 2 * axis + ((sources[lane].mirror & step_in_tile(axis)) != 0);
                if (behind[axis].lane[lane] < PAL_FAR)
                    wake_neighbour(t, m.due, m.marks, tiles[lane], start, behind[axis].lane[lane]);
                if (ahead[axis].lane[lane] < PAL_FAR)
                    wake_neighbour(t, m.due, m.marks, tiles[lane], start ^ 1,
                                   ahead[axis].lane[lane]);
                marks |= (uint)(within[axis].lane[lane] < PAL_FAR) << (start ^ 1);
                again = min(again, within[axis].lane[lane]);
            }
        }
        m.marks[slot] = marks;
        m.due[slot] = as_uint(again);
    }
}

/* One element is `run` slots of one colour, from `start` to before `end`. Sweeps the tiles of the
 * box that are due by `now`. */
__kernel IN_LANES void sweep_tiles(range all, pal_tiling t, uint colour, uint start, uint end,
                                   uint run, float now, float fall, float rise,
                                   __global float *times, __global uint *due, __global uint *marks,
                                   __global pal_march_report *report)
{
    const march m = {times, due, marks, fall, rise};
    int3 tiles[2 * LANES];
    uint count = 0, swept = 0;
    FOR_EACH (i, all) {
        const uint stop = min(start + (i + LANES) * run, end);
        const bool last_run = i + (uint)get_local_size(0) * LANES >= i_end;
        for (uint first = start + i * run; first < stop; first += LANES) {
            const lane_array when = {load_real((__global float *)due + colour * t.slots + first)};
            if (any_lane(when.all <= now)) {
                for (uint lane = 0; lane < LANES; lane++) {
                    if (when.lane[lane] <= now) {
                        tiles[count] = tile_in_slot(t, colour, first + lane);
                        count += is_within(tiles[count], TRIPLE(t.low), TRIPLE(t.high));
                    }
                }
            }
            const bool last = last_run && first + LANES >= stop;
            while (count >= LANES || (last && count > 0)) {
                const uint taken = min(count, (uint)LANES);
                count -= taken;
                sweep_batch(t, m, tiles + count, taken);
                swept += taken;
            }
        }
    }
    if (swept)
        atomic_add(&report->sweeps, swept);
}
