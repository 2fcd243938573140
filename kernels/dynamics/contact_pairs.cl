/* From sorted candidates to pairs, which inherit what was known of them. */
#include "common/launch.h"
#include "dynamics/features.h"

static inline bool is_before(__global const pair *p, uint f, uint g)
{
    return p->face[0] != f ? p->face[0] < f : p->face[1] < g;
}

/* The place of the first old pair of the couple that is not before these faces. It is at `start` or
 * later, and mostly just after, so the strides begin short. */
static inline uint find_old(__global const couple *c, __global const pair *old_pairs, uint start,
                            uint f, uint g)
{
    uint low = start, high = start;
    for (uint stride = 1; high < c->end_old && is_before(old_pairs + high, f, g); stride *= 2)
        low = high + 1, high = min(high + stride, c->end_old);
    while (low < high) {
        const uint middle = low + (high - low) / 2;
        if (is_before(old_pairs + middle, f, g))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Features of one body that are nearer than its thickness at rest keep only part of that. */
static inline float kept_by(__global const couple *c, __global const uint *point, uint feature,
                            __global const vertex_slice *vertices)
{
    if (!c->is_self)
        return c->thickness;
    const polygon x = differences(LOAD3(vertices, rest, point[0]), LOAD3(vertices, rest, point[1]),
                                  LOAD3(vertices, rest, point[2]), LOAD3(vertices, rest, point[3]),
                                  feature >= FIRST_EDGES);
    return lesser(c->thickness,
                  0.25f * measure_gap(x, feature >= FIRST_EDGES, c->touching).distance);
}

/* One element for each candidate, in order: writes its pairs. Those that were active stay so. */
__kernel void write_pairs(range all, __global const candidate *list, __global const couple *couples,
                          __global const face *faces, __global const vertex_slice *vertices,
                          __global const pair *old_pairs, __global const contact *old_contacts,
                          __global pair *pairs, __global contact *contacts,
                          __global pair_word *words, __global const screen *old_screens,
                          __global screen *screens)
{
    uint old = 0, last_couple = NOTHING;
    FOR_EACH (i, all) {
        __global const couple *c = couples + list[i].couple;
        const uint f = list[i].face[0], g = c->tie ? 0 : list[i].face[1];
        const bool goes_on = list[i].couple == last_couple && !c->tie;
        old = find_old(c, old_pairs, goes_on ? old : c->first_old, f, g);
        last_couple = list[i].couple;
        uint p = list[i].first_pair;
        for (uint left = list[i].features; left; left &= left - 1, p++) {
            const uint feature = lowest_bit(left);
#define HAS_FACES(k) ((k) < c->end_old && old_pairs[k].face[0] == f && old_pairs[k].face[1] == g)
            while (HAS_FACES(old) && old_pairs[old].feature < feature)
                old++;
            const bool listed = HAS_FACES(old) && old_pairs[old].feature == feature;
            const bool acts = listed && old_pairs[old].wake == ACTIVE;
            /* One that the host has held has no couple, and nothing else but its key. */
            const bool known = listed && old_pairs[old].couple != NOTHING;
            __global pair *made = pairs + p;
            if (known && !c->tie) {
                *made = old_pairs[old];
            } else {
                for (uint k = 0; k < 4; k++)
                    made->point[k] =
                        c->tie ? list[i].face[1]
                        : c->field
                            ? faces[f].corner[k % 3]
                            : faces[side_of(feature, k) ? g : f].corner[corner_of(feature, k)];
                made->kept = kept_by(c, made->point, feature, vertices);
                made->face[0] = f, made->face[1] = g;
                made->feature = feature;
            }
            made->couple = list[i].couple;
            made->wake = acts ? ACTIVE : known && c->is_kept ? old_pairs[old].wake : 0.0f;
            if (p % WORD_PAIRS == 0)
                words[p / WORD_PAIRS].scene = c->scene, words[p / WORD_PAIRS].has_bonds = c->tie;
            /* Features that touch at rest never act. Other bodies' frames may have moved. */
            if (known && (c->is_self || c->is_kept))
                screens[p] = old_screens[old];
            else if (!c->is_self || made->kept >= 8.0f * c->touching)
                screens[p].floor = FLT_MAX;
            if (!acts)
                continue;
            contacts[p] = old_contacts[old];
            atomic_or(&words[p / WORD_PAIRS].active, 1U << p % WORD_PAIRS);
            atomic_or(&words[p / WORD_PAIRS].summed, 1U << p % WORD_PAIRS);
        }
    }
}
