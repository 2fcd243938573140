/* What is done between spans of substeps: summaries for the host, and its edits of the state. */
#include "common/launch.h"
#include "dynamics/elements.h"

/* One element for each batch of vertices. */
__kernel void summarise_vertices(range all, __global const vertex_slice *vertices,
                                 __global const state_slice *state,
                                 __global vertex_summary *summaries)
{
    FOR_EACH (batch, all) {
        vec3 low = spread3(FLT_MAX, FLT_MAX, FLT_MAX), high = scale3(low, -1.0f), moment = zero3();
        vec3 slowest = low, fastest = high;
        float total = 0.0f, frequency = 0.0f;
        uint out_of_range = 0;
        for (uint v = batch * VERTEX_BATCH; v < (batch + 1) * VERTEX_BATCH; v++) {
            const float mass = *ROW(vertices, mass, v);
            if (mass == 0.0f)
                continue;
            const vec3 position = load_position(vertices, state, v);
            const vec3 velocity = load_velocity(state, v).high;
            const float own_speed = dot3(velocity, velocity);
            const float own_frequency = *ROW(vertices, stiffness, v) * *ROW(vertices, mobility, v);
            low = lesser3(low, position);
            high = greater3(high, position);
            total += mass;
            moment = along3(moment, position, mass);
            slowest = lesser3(slowest, velocity);
            fastest = greater3(fastest, velocity);
            frequency = greater(frequency, own_frequency);
            if (!(dot3(position, position) < 1e12f && own_speed < 1e30f && own_frequency < 1e30f))
                out_of_range = 1;
        }
        __global vertex_summary *summary = summaries + batch;
        store_point(summary->min, low);
        store_point(summary->max, high);
        store_point(summary->moment, flush3(moment, 0x1p-80f));
        summary->mass = total;
        store_point(summary->slowest, slowest);
        store_point(summary->fastest, fastest);
        summary->frequency = frequency;
        summary->out_of_range = out_of_range;
    }
}

/* One element for each batch of tets: from its first number to before its second. */
__kernel void summarise_tets(range all, __global const element_slice *tets,
                             __global const uint2 *batches, __global const state_slice *state,
                             __global tet_summary *summaries)
{
    FOR_EACH (batch, all) {
        tet_summary summary = {0.0f, 0};
        for (uint i = batches[batch].x; i < batches[batch].y; i++) {
            const mat3 rest = rest_edges(tets, i), change = edge_changes(tets, i, state);
            const mat3 now = add33(rest, change);
            const measure growth = measure_volume(rest, change);
            const float volume = dot3(now.x, growth.gradients.x);
            /* A tet that is flat at rest has no inside to turn out. */
            const float flat = 0x1p-20f * length3(now.x) * length3(now.y) * length3(now.z);
            summary.growth += growth.value;
            if (volume <= 0.0f && volume - growth.value > flat)
                summary.inverted++;
        }
        summary.growth = flush(summary.growth, 0x1p-80f);
        summaries[batch] = summary;
    }
}

/* One element for each vertex from `first`: adds (x, y, z) to its shift. */
__kernel void shift_vertices(range all, __global state_slice *state, uint first, float x, float y,
                             float z)
{
    FOR_EACH (i, all) {
        /* The greater term first, so that what rounding leaves out is found exactly. */
        const fine3 old = load_shift(state, first + i), offset = {spread3(x, y, z), zero3()};
        store_shift(state, first + i, add_fine(add_fine(offset, old.high), old.low));
    }
}

/* One element for each aim. */
__kernel void aim_pins(range all, __global const pin_aim *aims, __global state_slice *state)
{
    FOR_EACH (i, all) {
        const fine3 shift = load_shift(state, aims[i].vertex);
        const vec3 way = sub3(sub3(spread_point(aims[i].shift), shift.high), shift.low);
        const fine3 velocity = {flush3(scale3(way, aims[i].rate), 0x1p-40f), zero3()};
        store_velocity(state, aims[i].vertex, velocity);
    }
}

/* One element for each edit. No two have the same place. */
__kernel void edit_words(range all, __global const word_edit *edits, __global float *words)
{
    FOR_EACH (i, all)
        words[edits[i].place] = edits[i].value;
}

static inline void copy_piece(__global const word_copy *copy, __global const uint *from,
                              __global uint *to)
{
    const uint count = copy->count, item = copy->item, items = (uint)get_local_size(0);
    for (uint i = (uint)get_local_id(0); i < count && item == 0; i += items)
        to[i] = from[i];
    for (uint i = (uint)get_local_id(0); i < count && item != 0; i += items) {
        const uint place = i % item;
        uint word = from[i];
#pragma unroll
        for (uint k = 0; k < MOST_PATCHES; k++) {
            __global const word_patch *patch = copy->patches + k;
            word += place >= patch->first && place < patch->end ? patch->change : 0;
        }
        to[i] = word;
    }
}

/* One group for each copy. */
__kernel void copy_words(range all, __global const word_copy *copies, __global const uint *from,
                         __global uint *to)
{
    __global const word_copy *copy = copies + get_group_id(0);
    if (get_group_id(0) < all.count)
        copy_piece(copy, from + copy->from, to + copy->to);
}
