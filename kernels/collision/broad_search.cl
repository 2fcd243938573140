/* The overlapping pairs in a tree of plain boxes.
 *
 * A packet of neighbouring leaves walks the part of the tree before it. Each step tests 8 boxes
 * against 8 with no branch, and a pair of leaves gives a bit for each of its 64 pairs. */
#include "collision/broad.h"
#include "collision/lists.h"
#include "collision/walk.h"

#define PACKET (LANES < PAL_WIDTH ? LANES : PAL_WIDTH) /* leaves */
#define HELD (8 * PACKET)                              /* pairs of leaves, for one atomic */
#define FEW_PAIRS 6                                    /* of boxes, for two leaves */

/* In a ulong of pairs, bit 8 j + k is for box k of ours and box j of theirs. */
#define EVERY_BYTE 0x0101010101010101UL
#define THEIRS_EARLIER 0x0080c0e0f0f8fcfeUL
#define UP_TO_OURS 0x80c0e0f0f8fcfeffUL

typedef struct search {
    pal_broad_pass pass;
    __global const pal_eight *eights;
    __global const pal_eight_masks *masks;
    __global const uint *names;
    __global const long *precise;
    __global pal_broad_notes *notes;
    __global uint *firsts, *seconds;
    bool rounded;
} search;

/* Lane j has a bit k for each of `count` boxes of ours, from `first` on, that meets their box j. */
INLINED int8 meet(const search *s, uint ours, uint first, uint count, uint theirs)
{
    __global const pal_eight *a = s->eights + ours, *b = s->eights + theirs;
    int8 apart = 0;
#pragma unroll
    for (uint k = 0; k < count; k++) {
        int8 gap = 0;
#pragma unroll
        for (int axis = 0; axis < 3; axis++)
            gap |= (*(__global const int8 *)b->min[axis] > a->max[axis][first + k]) |
                   (*(__global const int8 *)b->max[axis] < a->min[axis][first + k]);
        apart |= gap & (1 << k);
    }
    if (s->pass.masked) {
        __global const pal_eight_masks *m = s->masks + ours, *n = s->masks + theirs;
        const uint8 groups = vload8(0, n->groups), ignores = vload8(0, n->ignores);
        const uint8 any = vload8(0, n->any_groups);
#pragma unroll
        for (uint k = 0; k < count; k++) {
            const uint8 our_ignores = m->ignores[first + k], our_any = m->any_groups[first + k];
            const int8 by_one_group =
                ((groups & our_ignores) | (ignores & m->groups[first + k])) != 0;
            const int8 by_every_group = ((any != 0) & ((any & ~our_ignores) == 0)) |
                                        ((our_any != 0) & ((our_any & ~ignores) == 0));
            apart |= (by_one_group | by_every_group) & (1 << k);
        }
    }
    return (apart ^ ((1 << count) - 1)) << (int)first;
}

static inline ulong pairs_in(int8 met)
{
    const int8 shifted = met << (int8)(0, 8, 16, 24, 0, 8, 16, 24);
    return upsample((uint)FOLD_4(EITHER, shifted.hi), (uint)FOLD_4(EITHER, shifted.lo));
}

static inline uint children_in(int8 met)
{
    const int8 bits = (met != 0) & ((int8)1 << as_int8(EIGHT_NUMBERS));
    return FOLD_8(EITHER, bits);
}

/* Pairs of leaves, and the pairs of their boxes. */
typedef struct found {
    ulong pairs[HELD + 1];
    uint2 leaves[HELD + 1];
    uint count;
    bool given_up;
} found;

/* Rounding kept the order, so only sides that became equal are in doubt. */
static inline bool meet_precisely(const search *s, uint2 leaves, uint bit)
{
    __global const pal_eight *a = s->eights + s->pass.shape.node_count + leaves.x;
    __global const pal_eight *b = s->eights + s->pass.shape.node_count + leaves.y;
    const uint k = bit % PAL_WIDTH, j = bit / PAL_WIDTH;
    bool tied = false, met = true;
#pragma unroll
    for (int axis = 0; axis < 3; axis++)
        tied |= (a->min[axis][k] == b->max[axis][j]) | (a->max[axis][k] == b->min[axis][j]);
    if (!tied)
        return true;
    const uint ours = s->names[leaves.x * PAL_WIDTH + k];
    const uint theirs = s->names[leaves.y * PAL_WIDTH + j];
#pragma unroll
    for (int axis = 0; axis < 3; axis++)
        met &=
            (precise_side(s->precise, ours, axis) <= precise_side(s->precise, theirs, 3 + axis)) &
            (precise_side(s->precise, theirs, axis) <= precise_side(s->precise, ours, 3 + axis));
    return met;
}

/* A bit for each of a leaf's slots that comes before `slot`. */
static inline uint slots_before(uint leaf, uint slot)
{
    return (1U << clamp((int)slot - (int)leaf * PAL_WIDTH, 0, (int)PAL_WIDTH)) - 1;
}

/* Drops the pairs that are not wanted or not true, and counts the rest. */
INLINED uint sift(const search *s, found *f)
{
    uint kept = 0, total = 0, refuted = 0;
    for (uint i = 0; i < f->count; i++) {
        const uint2 leaves = f->leaves[i];
        const uint wanted =
            slots_before(leaves.x, s->pass.end) ^ slots_before(leaves.x, s->pass.first);
        ulong pairs =
            f->pairs[i] & wanted * EVERY_BYTE & (leaves.x == leaves.y ? THEIRS_EARLIER : ULONG_MAX);
        for (ulong left = s->rounded ? pairs : 0; left; left &= left - 1) {
            const uint bit = lowest_bit(left), wrong = !meet_precisely(s, leaves, bit);
            pairs ^= (ulong)wrong << bit;
            refuted += wrong;
        }
        f->pairs[kept] = pairs;
        f->leaves[kept] = leaves;
        kept += pairs != 0;
        total += (uint)popcount(pairs);
    }
    if (refuted)
        f->given_up |= atomic_add(&s->notes->refuted, refuted) > s->pass.most_refuted;
    f->count = kept;
    return total;
}

INLINED void write_pair(const search *s, uint at, uint2 leaves, ulong pairs)
{
    const uint bit = lowest_bit(pairs);
    const uint ours = s->names[leaves.x * PAL_WIDTH + bit % PAL_WIDTH];
    const uint theirs = s->names[leaves.y * PAL_WIDTH + bit / PAL_WIDTH];
    s->firsts[at] = min(ours, theirs);
    s->seconds[at] = max(ours, theirs);
}

static inline void write_pairs_out(const search *shared, found *f)
{
    const search s = *shared;
    const uint total = sift(&s, f), count = f->count;
    f->pairs[count] = 0;
    f->count = 0;
    if (total == 0)
        return;
    const uint start = atomic_add(&s.notes->pairs, total);
    f->given_up |= start > s.pass.most;
    if (start + total > s.pass.room)
        return;
    if (total > FEW_PAIRS * count) {
        for (uint at = start, i = 0; i < count; i++) {
            const uint2 leaves = f->leaves[i];
            for (ulong left = f->pairs[i]; left; left &= left - 1)
                write_pair(&s, at++, leaves, left);
        }
        return;
    }
    /* One loop, since a CPU cannot foresee where an inner one would end. */
    ulong left = f->pairs[0];
    for (uint at = start, i = 0; at < start + total; at++) {
        write_pair(&s, at, f->leaves[i], left);
        left &= left - 1;
        const ulong spent = left == 0;
        left |= f->pairs[i + 1] & -spent;
        i += (uint)spent;
    }
}

/* The walk that takes all that is before a node, nearest first. */
static inline walk walk_before(uint node)
{
    walk w = {0, node ? parent_of(node) : 0};
    for (uint child = node, shift = 0; child > 0; child = parent_of(child), shift += PAL_WIDTH)
        w.waiting |= (ulong)((1U << (child - 1) % PAL_WIDTH) - 1) << shift;
    return w;
}

/* The packet is from leaf `first` on. */
INLINED void search_packet(const search *s, found *f, uint first)
{
    const pal_broad_shape shape = s->pass.shape;
    const uint lowest = parent_of(shape.first_leaf), home = lowest + first / PAL_WIDTH;
    const uint row = PACKET == PAL_WIDTH ? 0 : first % PAL_WIDTH;
    walk w = walk_before(home);
    for (uint above = w.node, shift = 0; shift < 64 && w.waiting >> shift;
         above = parent_of(above), shift += PAL_WIDTH)
        w.waiting &= ~((ulong)(children_in(meet(s, home, row, PACKET, above)) ^ 255) << shift);
    if (home > 0)
        w.waiting |= 1U << (home - 1) % PAL_WIDTH;

    for (bool at_root = home == 0; (at_root || w.waiting) && !f->given_up; at_root = false) {
        const uint node = at_root ? 0 : take_child(&w);
        const int8 met = meet(s, home, row, PACKET, node);
        if (node < lowest) {
            walk_into(&w, node, children_in(met));
            continue;
        }
        ulong left = pairs_in(met) & (node == home ? UP_TO_OURS : ULONG_MAX);
        for (; left; left &= left - 1) {
            const uint bit = lowest_bit(left);
            const uint2 leaves = {(home - lowest) * PAL_WIDTH + bit % PAL_WIDTH,
                                  (node - lowest) * PAL_WIDTH + bit / PAL_WIDTH};
            const ulong pairs = pairs_in(
                meet(s, shape.node_count + leaves.x, 0, PAL_WIDTH, shape.node_count + leaves.y));
            f->pairs[f->count] = pairs;
            f->leaves[f->count] = leaves;
            f->count += pairs != 0;
            if (f->count == HELD)
                write_pairs_out(s, f);
        }
    }
}

/* One element for each leaf, from the start of the node that has pass.first. Appends pairs of
 * names, the lower in `firsts`, in no order. */
__kernel IN_LANES void pair_boxes(range all, pal_broad_pass pass, __global const pal_eight *eights,
                                  __global const pal_eight_masks *masks, __global const uint *names,
                                  __global const long *precise, __global pal_broad_notes *notes,
                                  __global uint *firsts, __global uint *seconds)
{
    if (first_element(all) >= all.count)
        return;
    const search s = {pass,   eights,  masks,
                      names,  precise, notes,
                      firsts, seconds, pass.precise && notes->rounded};
    const uint start = pass.first / (PAL_WIDTH * PAL_WIDTH) * PAL_WIDTH;
    found f;
    f.count = 0;
    /* Looking first keeps the counters from wrapping. */
    f.given_up = atomic_or(&notes->pairs, 0) > pass.most ||
                 (s.rounded && atomic_or(&notes->refuted, 0) > pass.most_refuted);
    FOR_EACH (i, all)
        for (uint k = i; k < min(i + LANES, all.count) && !f.given_up; k += PACKET)
            search_packet(&s, &f, start + k);
    write_pairs_out(&s, &f);
    if (!has_turns_left(all.work + 1)) /* a constant would unroll the test away */
        atomic_or(&notes->cut, 1);
}

/* One element for each pair, which are sorted by `firsts`: writes it to its place in the answer.
 * Unless they are `sorted` by both, that is found by counting the lower pairs of the same first
 * box. A box with too many for that sets notes->unsorted. */
__kernel IN_LANES void order_pairs(range all, uint sorted, __global const uint *restrict firsts,
                                   __global const uint *restrict seconds,
                                   __global uint *restrict pairs, pal_spacing at,
                                   __global pal_broad_notes *notes)
{
    bool too_long = false;
    FOR_EACH (i, all) {
        const uint last = min(i + LANES, all.count) - 1;
        const whole_array first = {*(__global const whole *)(firsts + i)};
        const whole_array second = {*(__global const whole *)(seconds + i)};
        whole_array place = {i + LANE_NUMBERS};
        const uint reach = PAL_LONGEST_COUNTED;
        too_long |= !sorted && ((i >= reach && firsts[i - reach] == firsts[i]) ||
                                (last + reach < all.count && firsts[last + reach] == firsts[last]));
        if (!sorted && !too_long) {
            const mask f = as_mask(first.all), s = as_mask(second.all);
            mask shift = 0;
            /* An earlier pair that is higher moves this one back, and a later, lower one on. */
            for (uint k = i; k > 0 && firsts[k - 1] == firsts[i]; k--)
                shift -= (f == (int)firsts[i]) & (s < (int)seconds[k - 1]) & 1;
            for (uint k = i; k <= last; k++) {
                const mask earlier = as_mask(place.all) > (int)k, same = f == (int)firsts[k];
                shift += (same & (s > (int)seconds[k]) & 1) - (same & earlier & 1);
            }
            for (uint k = last + 1; k < all.count && firsts[k] == firsts[last]; k++)
                shift += (f == (int)firsts[last]) & (s > (int)seconds[k]) & 1;
            place.all += real_bits(shift);
        }
        for (uint k = 0; k <= last - i && !too_long; k++)
            vstore2((uint2)(first.lane[k], second.lane[k]), 0, pairs + place_of(at, place.lane[k]));
    }
    if (too_long)
        atomic_or(&notes->unsorted, 1);
}
