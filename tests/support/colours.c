#include "support/colours.h"

#include <stdlib.h>

/* A corner of a triangle. Sorting by place brings twins together. */
typedef struct corner {
    const float *place;
    uint32_t index;
} corner;

static int compare_places(const void *first, const void *second)
{
    const float *a = ((const corner *)first)->place, *b = ((const corner *)second)->place;
    for (int k = 0; k < 3; k++)
        if (a[k] != b[k])
            return a[k] < b[k] ? -1 : 1;
    return 0;
}

static void check_rule(const float *vertices, const uint32_t *triangles, size_t count,
                       const uint32_t *colours, size_t colour_count)
{
    corner *corners = calloc(3 * count + 1, sizeof *corners);
    uint32_t(*runs)[2] = calloc(3 * count + 1, sizeof *runs);
    struct {
        uint32_t beside, holder;
    } *seen = calloc(colour_count + 1, sizeof *seen);
    for (uint32_t i = 0; i < 3 * count; i++)
        corners[i] = (corner){vertices + 3 * (size_t)triangles[i], i};
    qsort(corners, 3 * count, sizeof *corners, compare_places);
    for (uint32_t first = 0, end = 0; first < 3 * count; first = end) {
        while (end < 3 * count && !compare_places(corners + first, corners + end))
            end++;
        for (uint32_t i = first; i < end; i++)
            runs[corners[i].index][0] = first, runs[corners[i].index][1] = end;
    }
    for (uint32_t i = 0; i < 3 * count; i++)
        for (uint32_t j = runs[i][0]; j < runs[i][1]; j++) {
            const uint32_t t = i / 3, other = corners[j].index / 3, colour = colours[other];
            if (seen[colour].beside == t + 1 && seen[colour].holder != other)
                ck_abort_msg("triangles %u and %u have one colour, and both touch triangle %u",
                             seen[colour].holder, other, t);
            seen[colour].beside = t + 1, seen[colour].holder = other;
        }
    for (size_t colour = 0; colour < colour_count; colour++)
        if (!seen[colour].beside)
            ck_abort_msg("no triangle has colour %zu of %zu", colour, colour_count);
    free(corners);
    free(runs);
    free(seen);
}

size_t check_colours(const float *vertices, size_t vertex_count, const uint32_t *triangles,
                     size_t triangle_count)
{
    palpa_context *context = test_context();
    palpa_hierarchy *tree = NULL;
    uint32_t *colours = calloc(triangle_count + 1, sizeof *colours);
    size_t count = 0;
    ASSERT_OK(context, palpa_create_hierarchy(context, palpa_floats(vertices, vertex_count),
                                              palpa_indices(triangles, triangle_count), &tree));
    ASSERT_OK(context, palpa_color_triangles(tree, palpa_indices(colours, triangle_count), &count));
    for (size_t t = 0; t < triangle_count; t++)
        if (colours[t] >= count)
            ck_abort_msg("triangle %zu has colour %u of %zu", t, colours[t], count);
    check_rule(vertices, triangles, triangle_count, colours, count);
    palpa_destroy_hierarchy(tree);
    free(colours);
    return count;
}
