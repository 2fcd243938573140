/* Choosing the numbers of an adaptive field's patches, from the top level down. All is in quanta.
 *
 * A patch's `rests` start as its exact values, lose what each level above adds, and then become its
 * numbers. In a cell that was not split, the field and the blend of the exact corners are both
 * trilinear. So the field is within the tolerance throughout the cell, if at each corner the rest
 * and the doubt add up to no more. */
#include "field/patch.h"

/* Where a patch lies in one that holds it: from `first`, with its points `step` apart. */
typedef struct inset {
    uint holder;
    float first[3], step;
} inset;

static inline inset find_inset(__global const pal_patch *patches, uint i, uint level)
{
    const pal_patch own = patches[i];
    inset in = {i, {0.0f, 0.0f, 0.0f}, as_float((127 + own.level - level) << 23)};
    for (uint l = own.level; l < level; l++)
        in.holder = patches[in.holder].parent;
    for (int axis = 0; axis < 3; axis++)
        in.first[axis] = (float)(own.first[axis] % (PAL_BRICK << (level - own.level))) * in.step;
    return in;
}

INLINED vec3 places_in(inset in, uint n)
{
    return along3(spread3(in.first[0], in.first[1], in.first[2]), places_of(n), (real)in.step);
}

INLINED real hat(real place, uint point)
{
    return greater(1.0f - magnitude(place - (float)point), (real)0.0f);
}

/* Patches that share a point add the same terms in the same order, apart from zeros. Returns
 * whether there were others. */
INLINED bool subtract_level(__global float *rests, __global const float *numbers, inset in)
{
    const uint span = in.step == 0.5f ? 3 : 2;
    const uint i = (uint)in.first[0], j = (uint)in.first[1], k = (uint)in.first[2];
    uint rows = 0; /* bit 4 a + b for each row along z that is not all 0 */
    for (uint a = 0; a < span; a++)
        for (uint b = 0; b < span; b++) {
            __global const float *row =
                numbers + (i + a) * PAL_PATCH_LAYER + (j + b) * PAL_PATCH_SIDE + k;
            rows |= (uint)((row[0] != 0.0f) | (row[1] != 0.0f) | (row[span - 1] != 0.0f))
                    << (4 * a + b);
        }
    if (!rows)
        return false;
    FOR_EACH_POINT(n)
    {
        const vec3 at = places_in(in, n);
        const real first = hat(at.z, k), second = hat(at.z, k + 1), third = hat(at.z, k + 2);
        real sum = 0.0f;
        for (uint left = rows; left; left ^= 1U << (31 - clz(left))) {
            const uint a = i + (31 - clz(left)) / 4, b = j + (31 - clz(left)) % 4;
            __global const float *row = numbers + a * PAL_PATCH_LAYER + b * PAL_PATCH_SIDE + k;
            sum += hat(at.x, a) * hat(at.y, b) *
                   (first * row[0] + second * row[1] + third * row[span - 1]);
        }
        store_real(rests + n, load_real(rests + n) - sum);
    }
    return true;
}

/* A pal_point_set, spread over the lanes. */
typedef struct marks {
    whole words[PAL_PATCH_ROOM / 32];
} marks;

INLINED void mark_points(marks *m, whole points, mask wanted)
{
    const whole bits = wanted ? (whole)1 << points % 32 : (whole)0;
#pragma unroll
    for (uint k = 0; k < PAL_PATCH_ROOM / 32; k++)
        m->words[k] |= points / 32 == k ? bits : (whole)0;
}

INLINED void add_marks(__global pal_point_set *set, const marks *m)
{
#pragma unroll
    for (uint k = 0; k < PAL_PATCH_ROOM / 32; k++) {
        const uint bits = FOLD_ALL(EITHER, m->words[k]);
        if (bits)
            atomic_or(set->words + k, bits);
    }
}

INLINED whole nearest_points(vec3 at)
{
    return WHOLE_OF(at.x + 0.5f) * PAL_PATCH_LAYER + WHOLE_OF(at.y + 0.5f) * PAL_PATCH_SIDE +
           WHOLE_OF(at.z + 0.5f);
}

/* How far the distance may be above and below the field. */
INLINED doubts errors_at(real rest, whole packed, float most_doubt)
{
    const doubts d = unpack_doubts(packed);
    const doubts errors = {pick(packed != 0, lesser(d.above, (real)most_doubt) + rest, (real)0.0f),
                           pick(packed != 0, lesser(d.below, (real)most_doubt) - rest, (real)0.0f)};
    return errors;
}

/* LANES elements for each patch from `start` on. Those at or below `level` take in the level above
 * it, unless it is the top. They then tell the patch of that level that holds them where they miss
 * the tolerance. `missing` is 0 for a patch that was last found not to. */
__kernel IN_LANES void check_patches(range all, pal_patch_limits limits, uint start, uint level,
                                     uint top, __global const pal_patch *patches,
                                     __global const pal_patch_fit *fits,
                                     __global const uint *point_doubts, __global float *rests,
                                     __global uint *missing, __global pal_patch_misses *misses)
{
    FOR_EACH (element, all) {
        const uint i = start + element / LANES, own_level = patches[i].level;
        if (own_level > level)
            continue;
        const size_t place = (size_t)i * PAL_PATCH_ROOM;
        if (level < top) {
            const inset above = find_inset(patches, i, level + 1);
            const bool changed =
                fits[above.holder].count &&
                subtract_level(rests + place, rests + (size_t)above.holder * PAL_PATCH_ROOM, above);
            if (!changed && !missing[i])
                continue;
        }
        const inset in = find_inset(patches, i, level);
        const float most_doubt = own_level ? INFINITY : limits.finest_doubt;
        marks low = {{0, 0, 0, 0}}, high = {{0, 0, 0, 0}};
        bool missed = false;
        FOR_EACH_POINT(n)
        {
            const doubts errors = errors_at(load_real(rests + place + n),
                                            LOAD_RUN(point_doubts + place + n), most_doubt);
            if (!any_lane(greater(errors.above, errors.below) > limits.tolerance))
                continue;
            const whole points = nearest_points(places_in(in, n));
            mark_points(&low, points, errors.above > limits.tolerance);
            mark_points(&high, points, errors.below > limits.tolerance);
            missed = true;
        }
        missing[i] = missed;
        if (!missed)
            continue;
        add_marks(&misses[in.holder].low, &low);
        add_marks(&misses[in.holder].high, &high);
        if (own_level == level) {
            add_marks(&misses[i].own, &low);
            add_marks(&misses[i].own, &high);
        }
    }
}

INLINED mask are_in(__global const pal_point_set *set, uint n)
{
    return ((whole)(set->words[n / 32] >> n % 32) >> LANE_NUMBERS & 1U) != 0;
}

/* LANES elements for each patch. Gives those of that level a number at each point of `misses`. */
__kernel IN_LANES void number_patches(range all, pal_patch_limits limits, uint level,
                                      __global const pal_patch *patches,
                                      __global const pal_patch_misses *misses,
                                      __global const uint *point_doubts, __global float *rests,
                                      __global pal_patch_fit *fits)
{
    FOR_EACH (element, all) {
        const uint i = element / LANES;
        if (patches[i].level != level)
            continue;
        const size_t place = (size_t)i * PAL_PATCH_ROOM;
        const real zero = 0.0f, lean = level ? limits.lean : limits.finest_lean;
        real largest = zero, error = zero;
        whole count = 0;
        FOR_EACH_POINT(n)
        {
            const mask low = are_in(&misses[i].low, n), high = are_in(&misses[i].high, n);
            const real rest = load_real(rests + place + n);
            const real wanted = rest + (pick(low, lean, zero) - pick(high, lean, zero));
            const real number = pick(low | high, rint(wanted), zero);
            const doubts errors =
                errors_at(rest - number, LOAD_RUN(point_doubts + place + n), INFINITY);
            largest = greater(largest, magnitude(number));
            count += number != 0.0f ? (whole)1 : (whole)0;
            error = greater(error, greater(errors.above, errors.below));
            store_real(rests + place + n, number);
        }
        fits[i] = (pal_patch_fit){FOLD_ALL(GREATER, largest), FOLD_ALL(SUM, count),
                                  FOLD_ALL(GREATER, error)};
    }
}

/* One element for each patch, whose place is as a pal_patch_entry gives it. */
__kernel void pack_patches(range all, __global const uint *places, __global const float *rests,
                           __global uint *packed)
{
    FOR_EACH (i, all) {
        const uint width = places[i] % 4;
        __global uint *set = packed + places[i] / 4;
        __global int *to = (__global int *)set + PAL_PATCH_ROOM / 32;
        for (uint n = 0, count = 0, bits = 0; n < PAL_PATCH_ROOM && width; n++) {
            const int number = (int)rests[(size_t)i * PAL_PATCH_ROOM + n];
            bits = bits >> 1 | (uint)(number != 0) << 31;
            if (n % 32 == 31)
                set[n / 32] = bits;
            if (number == 0)
                continue;
            if (width == 1)
                ((__global char *)to)[count] = (char)number;
            else if (width == 2)
                ((__global short *)to)[count] = (short)number;
            else
                to[count] = number;
            count++;
        }
    }
}
