/* What the kernels of the linear solver share. */
#ifndef PAL_DYNAMICS_LINEAR_H
#define PAL_DYNAMICS_LINEAR_H

#include "common/launch.h"
#include "dynamics/linear_layout.h"
#include "dynamics/singular.h"
#include "dynamics/vertex.h"

/* Less is dropped, so that no product of two is a denormal. */
#define LEAST_MOVE 0x1p-48f
#define LEAST_FORCE 0x1p-56f

/* A launch over tiles has SLICE elements for each, one for each column of its slices. */
#define FOR_EACH_IN_COLUMN(v, tile, e)                                                             \
    for (uint v = (tile).first_slot + (e) % SLICE; v < (tile).end_slot; v += SLICE)

/* Shares single items among the work-items of a group. */
#define FOR_EACH_SHARED(i, first, end)                                                             \
    for (uint i = (first) + (uint)get_local_id(0); i < (end); i += (uint)get_local_size(0))

static inline void store_sum(__global float *sums, uint e, uint which, real sum)
{
    store_real(sums + (e / SLICE * TILE_SUMS + which) * SLICE + e % SLICE, flush(sum, 0x1p-120f));
}

/* Adds up the columns of the tiles' sums, into their first. Every work-item of a group calls it. */
INLINED void fold_sums(__global float *sums, uint first_tile, uint end_tile)
{
    FOR_EACH_SHARED(i, first_tile * TILE_SUMS, end_tile * TILE_SUMS)
    {
        __global const float4 *columns = (__global const float4 *)(sums + i * SLICE);
        const float4 sum = (columns[0] + columns[1]) + (columns[2] + columns[3]);
        sums[i * SLICE] = (sum.x + sum.y) + (sum.z + sum.w);
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
}

/* All TILE_SUMS totals, after that. */
static inline float8 add_up(__global const float *sums, uint first_tile, uint end_tile)
{
    float8 total = (float8)0.0f;
    for (uint t = first_tile; t < end_tile; t++) {
        __global const float *s = sums + t * TILE_SUMS * SLICE;
        total += (float8)(s[0], s[SLICE], s[2 * SLICE], s[3 * SLICE], s[4 * SLICE], s[5 * SLICE],
                          s[6 * SLICE], s[7 * SLICE]);
    }
    return total;
}

INLINED mat3 load_symmetric(__global const float *rows)
{
    const vec3 off = load_rows(rows + 3 * SLICE, SLICE);
    return symmetric33(load_rows(rows, SLICE), off.x, off.y, off.z);
}

INLINED void store_symmetric(__global float *rows, mat3 m)
{
    store_rows(rows, SLICE, flush3(make3(m.x.x, m.y.y, m.z.z), 0x1p-64f));
    store_rows(rows + 3 * SLICE, SLICE, flush3(make3(m.y.z, m.z.x, m.x.y), 0x1p-64f));
}

/* Of a symmetric block. Pivots are kept above rounding, so that it is positive definite. */
INLINED mat3 invert_block(mat3 block)
{
    const real scale = divide((real)1.0f, greater(trace33(block), (real)0x1p-60f));
    const mat3 m = scale33(block, scale);
    const real least = (real)0x1p-20f, one = (real)1.0f, none = (real)0.0f;
    const real first = divide(one, greater(m.x.x, least));
    const real yx = flush(m.x.y * first, 0x1p-30f), zx = flush(m.z.x * first, 0x1p-30f);
    const real second = divide(one, greater(m.y.y - yx * m.x.y, least));
    const real across = m.y.z - yx * m.z.x, zy = flush(across * second, 0x1p-30f);
    const real third = divide(one, greater(m.z.z - zx * m.z.x - zy * across, least));
    const mat3 rows =
        make33(make3(one, none, none), make3(-yx, one, none), make3(yx * zy - zx, -zy, one));
    return compose33(rows, scale3(make3(first, second, third), scale), rows);
}

/* Couplings are worked on one at a time, as float4s, whatever LANES is. */
static inline float4 quad_at(__global const float *four)
{
    return *(__global const float4 *)four;
}

static inline float4 cross4(float4 a, float4 b)
{
    return a.yzxw * b.zxyw - a.zxyw * b.yzxw;
}

static inline float4 flush4(float4 a, float least)
{
    return fabs(a) < least ? (float4)0.0f : a;
}

static inline float4 coupled_move(__global const coupling *c, __global const float4 *moves)
{
    float4 sum = (float4)0.0f;
    for (uint k = 0; k < c->count; k++)
        sum += moves[c->node[k]] * c->weight[k];
    for (uint side = 0; side < 2; side++)
        if (c->node[CONTACT_NODES + side] != NOTHING)
            sum += cross4(moves[c->node[CONTACT_NODES + side]], quad_at(c->arm[side]));
    return sum;
}

static inline float4 coupled_force(__global const coupling *c, float4 move)
{
    return quad_at(c->stiffness[0]) * move.x + quad_at(c->stiffness[1]) * move.y +
           quad_at(c->stiffness[2]) * move.z;
}

/* The part of J' force that is end k's. */
static inline float4 force_at_end(__global const coupling *c, uint k, float4 force)
{
    return k < CONTACT_NODES ? force * c->weight[k]
                             : cross4(quad_at(c->arm[k - CONTACT_NODES]), force);
}

#define FOR_EACH_END(end, first, couplings)                                                        \
    for (uint end = (first); end != NOTHING;                                                       \
         end = (couplings)[end / COUPLING_ENDS].next[end % COUPLING_ENDS])

INLINED mask has_ends(__global const node_slice *nodes, uint v)
{
    return *(__global const whole *)ROW(nodes, first_end, v) != NOTHING;
}

/* J' pull at nodes v onwards. */
INLINED vec3 gather_pulls(__global const node_slice *nodes, __global const coupling *couplings,
                          uint v)
{
    if (!any_lane(has_ends(nodes, v)))
        return zero3();
    float4 sums[LANES];
    for (uint k = 0; k < LANES; k++) {
        float4 sum = (float4)0.0f;
        FOR_EACH_END(end, ROW(nodes, first_end, v)[k], couplings)
        {
            __global const coupling *c = couplings + end / COUPLING_ENDS;
            sum += force_at_end(c, end % COUPLING_ENDS, quad_at(c->pull));
        }
        sums[k] = sum;
    }
#define SUM_AT(k) sums[k]
    return FROM_LANES(SUM_AT);
}

/* Raises *most to the greatest of the lanes, none of which is negative. NaN is above all. */
static inline void raise_to(__global uint *most, real value)
{
    const lane_array values = {magnitude(value)};
    uint bits = 0;
    for (uint k = 0; k < LANES; k++)
        bits = max(bits, as_uint(values.lane[k]));
    atomic_max(most, bits);
}

#endif
