/* The lists of the chromatic stages. One element is one pair of triangles. */
#include "collision/sets.h"

/* Bit 3 i + j tells that corner i of f is corner j of g. */
static inline uint shared_corners(uint4 f, uint4 g)
{
    const int3 bits = ((g.xyz == f.x) & (int3)(0001, 0002, 0004)) |
                      ((g.xyz == f.y) & (int3)(0010, 0020, 0040)) |
                      ((g.xyz == f.z) & (int3)(0100, 0200, 0400));
    return (uint)(bits.x | bits.y | bits.z);
}

/* The pairs of features that two triangles own, less those that share a vertex. `f` and `g` are
 * their tags. */
static inline uint count_tests(uint f, uint g, uint shared)
{
    const uint in_g = (shared & 0007 ? 1 : 0) | (shared & 0070 ? 2 : 0) | (shared & 0700 ? 4 : 0);
    const uint in_f = (shared | shared >> 3 | shared >> 6) & 7;
    const uint by_f = shared | shared >> 3 | shared << 6;
    const uint joined = by_f | (by_f >> 1 & 0333) | (by_f << 2 & 0444);
    const uint edges = (f & 010 ? 0001 : 0) | (f & 020 ? 0010 : 0) | (f & 040 ? 0100 : 0);
    return popcount(f & 7 & ~in_g) + popcount(g & 7 & ~in_f) +
           popcount(edges * (g >> PAL_FIRST_EDGE & 7) & ~joined);
}

static inline uint claim_pairs(__global pal_tally *tally, pal_tally more)
{
    if (!more.pairs)
        return 0;
    atomic_add(&tally->tests, more.tests);
    return atomic_add(&tally->pairs, more.pairs);
}

/* Appends each pair to the strangers, with its mark, or to the neighbours. Both have room. */
__kernel void part_pairs(range all, pal_pass pass, uint of_features, __global const uint *from,
                         __global const uint *welds, __global pal_tallies *tallies,
                         __global uint *strangers, __global uint *marks, __global uint *neighbours)
{
    for (share turn = share_of(all, pass, 0, 1); turn.next < turn.end;) {
        uint pairs[2][HELD_TURNS], held_marks[HELD_TURNS];
        pal_tally held[2] = {{0, 0}, {0, 0}};
        for (int k = 0; k < HELD_TURNS && turn.next < turn.end; k++, turn.next += turn.step) {
            const uint4 pair = vload4(turn.next, from);
            const uint4 f = vload4(pair.z, welds), g = vload4(pair.w, welds);
            const uint shared = pair.x == pair.y ? shared_corners(f, g) : 0;
            const bool counts = pair.x != pair.y || !((f.w | g.w) & PAL_SKIPPED);
            const int list = shared != 0;
            held_marks[held[0].pairs] = (f.w >> PAL_COLOUR_SHIFT & PAL_COLOUR_MASK) |
                                        (g.w >> PAL_COLOUR_SHIFT & PAL_COLOUR_MASK)
                                            << PAL_COLOUR_BITS;
            pairs[list][held[list].pairs] = turn.next;
            held[list].pairs += counts;
            held[list].tests += !counts ? 0 : of_features ? count_tests(f.w, g.w, shared) : 1;
        }
        const uint at = claim_pairs(&tallies->strangers, held[0]);
        for (uint k = 0; k < held[0].pairs; k++) {
            vstore4(vload4(pairs[0][k], from), at + k, strangers);
            marks[at + k] = held_marks[k];
        }
        const uint next = claim_pairs(&tallies->neighbours, held[1]);
        for (uint k = 0; k < held[1].pairs; k++)
            vstore4(vload4(pairs[1][k], from), next + k, neighbours);
    }
}

/* The subject's instance and slot, and the other side's instance and colour. */
static inline uint4 set_of(uint4 pair, uint mark, bool reverse)
{
    return subject_of(pair, mark, reverse) ? (uint4)(pair.ywx, colour_of(mark, 0))
                                           : (uint4)(pair.xzy, colour_of(mark, 1));
}

/* Chains the strangers of each set. `table` has `last` + 1 places, a power of two. It and `links`
 * start full of PAL_NO_LINK. The order within a chain is arbitrary. */
__kernel void link_sets(range all, uint reverse, uint last, __global const uint *strangers,
                        __global const uint *marks, __global uint *table, __global uint *links)
{
    FOR_EACH (i, all) {
        if (marks[i] & PAL_CULLED)
            continue;
        const uint4 set = set_of(vload4(i, strangers), marks[i], reverse);
        const uint mixed = (set.y + set.x * 0x3779b1U + set.z * 0xebca6bU) * 0x9e3779b1U;
        /* The sets of one subject are tried side by side, for the cache's sake. */
        uint at = (mixed ^ mixed >> 15) + set.w;
        /* llvmpipe loses what a loop leaves for after it, so the chain is joined within it. */
        for (bool placed = false; !placed; at += mixed >> 9 | 1) {
            const uint found = atomic_cmpxchg(table + (at & last), PAL_NO_LINK, i);
            const uint first = found == PAL_NO_LINK ? i : found;
            const uint4 other = set_of(vload4(first, strangers), marks[first], reverse) ^ set;
            placed = !(other.x | other.y | other.z | other.w);
            if (placed && first != i)
                links[i] = atomic_xchg(links + first, i) | PAL_FOLLOWER;
        }
    }
}

/* Appends the strangers that have not been culled to a list that has room. */
__kernel void list_hidden(range all, pal_pass pass, uint of_features,
                          __global const uint *strangers, __global const uint *marks,
                          __global const uint *welds, __global pal_tallies *tallies,
                          __global uint *to)
{
    for (share turn = share_of(all, pass, 0, 1); turn.next < turn.end;) {
        uint pairs[HELD_TURNS];
        pal_tally held = {0, 0};
        for (int k = 0; k < HELD_TURNS && turn.next < turn.end; k++, turn.next += turn.step) {
            pairs[held.pairs] = turn.next;
            held.pairs += !(marks[turn.next] & PAL_CULLED);
        }
        for (uint k = 0; k < held.pairs; k++) {
            const uint4 pair = vload4(pairs[k], strangers);
            held.tests += of_features ? count_tests(welds[4 * (size_t)pair.z + 3],
                                                    welds[4 * (size_t)pair.w + 3], 0)
                                      : 1;
        }
        const uint at = claim_pairs(&tallies->strangers, held);
        for (uint k = 0; k < held.pairs; k++)
            vstore4(vload4(pairs[k], strangers), at + k, to);
    }
}
