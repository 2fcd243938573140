#include "geometry/bisection.h"

#include <math.h>
#include <string.h>

/* A middle needs all the triangles that it bisects, and a triangle is there if its first corner is.
 * Returns whether any flag was missing. */
static bool close_level(const pal_levels *levels, size_t l, bool *active)
{
    const uint32_t *children = levels->at[l + 1].triangles;
    bool changed = false;
    for (size_t t = 0; t < levels->at[l].triangle_count; t++, children += 12) {
        const uint32_t p = children[0], m = children[1], a = children[2], q = children[6];
        if (!active[m] && (active[p] || active[q]))
            active[m] = changed = true;
        if (active[m])
            active[a] = true;
    }
    return changed;
}

void pal_close_selection(const pal_levels *levels, bool *active)
{
    memset(active, true, levels->at[0].vertex_count * sizeof *active);
    for (size_t l = levels->finest; l-- > 0;)
        while (close_level(levels, l, active)) {
        }
}

static void split_marked(const pal_levels *levels, pal_patch patch, const bool *marked,
                         bool *active)
{
    const uint32_t *corners = patch.corners;
    if (!pal_has_halves(levels, patch) || !active[corners[0]])
        return;
    if (marked[corners[0]] || marked[corners[1]] || marked[corners[2]])
        active[pal_middle_of(levels, patch)] = true;
    for (uint32_t k = 0; k < 2; k++)
        split_marked(levels, pal_half_of(levels, patch, k), marked, active);
}

void pal_select_round(const pal_levels *levels, const bool *marked, bool *active)
{
    for (size_t v = 0; v < pal_finest_level(levels)->vertex_count; v++)
        active[v] |= marked[v];
    pal_close_selection(levels, active);
    for (size_t t = 0; t < levels->at[0].triangle_count; t++)
        split_marked(levels, pal_given_patch(levels, t), marked, active);
}

static size_t list_patch(const pal_levels *levels, const bool *active, pal_patch patch,
                         pal_patch *patches, size_t count)
{
    if (pal_is_split(levels, active, patch)) {
        count = list_patch(levels, active, pal_half_of(levels, patch, 0), patches, count);
        return list_patch(levels, active, pal_half_of(levels, patch, 1), patches, count);
    }
    if (patches)
        patches[count] = patch;
    return count + 1;
}

size_t pal_list_patches(const pal_levels *levels, const bool *active, pal_patch *patches)
{
    size_t count = 0;
    for (size_t t = 0; t < levels->at[0].triangle_count; t++)
        count = list_patch(levels, active, pal_given_patch(levels, t), patches, count);
    return count;
}

void pal_spread_from_active(const pal_levels *levels, const bool *active, double *values)
{
    for (size_t v = 0; v < pal_finest_level(levels)->vertex_count; v++)
        if (!active[v])
            pal_put_between_ends(levels, v, values, 3);
}

void pal_gather_to_active(const pal_levels *levels, const bool *active, double *values)
{
    for (size_t v = pal_finest_level(levels)->vertex_count; v-- > 0;) {
        for (size_t k = 0; k < 3 && !active[v]; k++) {
            values[3 * levels->ends[2 * v] + k] += 0.5 * values[3 * v + k];
            values[3 * levels->ends[2 * v + 1] + k] += 0.5 * values[3 * v + k];
            values[3 * v + k] = 0;
        }
    }
}

pal_patch pal_find_finest(const pal_levels *levels, pal_patch patch, double weights[3], size_t *off)
{
    while (pal_has_halves(levels, patch)) {
        const double a = weights[0], b = weights[1], c = weights[2];
        const uint32_t k = *off == 1 || (*off != 2 && c > b);
        weights[0] = 2 * fmin(b, c);
        weights[1] = k ? c - b : a;
        weights[2] = k ? a : b - c;
        *off = *off == 3 ? 3 : *off == 0 ? 1 + k : 0;
        patch = pal_half_of(levels, patch, k);
    }
    return patch;
}
