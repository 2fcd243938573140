/* Making a hierarchy over a subdivided mesh, and reading its levels. */
#include "collision/levels.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/float_mode.h"

void pal_release_subdivision(palpa_context *context, pal_subdivision *subdivision)
{
    if (!subdivision)
        return;
    pal_free_levels(&subdivision->levels);
    for (size_t level = 0; level < PAL_LENGTH(subdivision->colours); level++)
        free(subdivision->colours[level]);
    pal_release(context, &subdivision->patches);
    pal_release(context, &subdivision->ends);
    pal_release(context, &subdivision->bounds.staging);
    free(subdivision);
}

/* *points grows to hold the vertices of the finest level. */
static palpa_status subdivide(palpa_context *context, palpa_array vertices, palpa_array triangles,
                              uint32_t finest, pal_subdivision *made, double **points)
{
    if (finest <= PAL_MAX_FINEST && triangles.count > PALPA_MAX_TRIANGLES >> 2 * finest)
        return PAL_REFUSE(context, "%u levels take %zu triangles past the limit of %u", finest,
                          triangles.count, PALPA_MAX_TRIANGLES);
    uint32_t *corners = NULL;
    PAL_TRY(pal_copy_reals(context, vertices, 3, "vertices", points));
    PAL_TRY(pal_copy_indices(context, triangles, 3, vertices.count, "triangles", &corners));
    const palpa_status status = pal_make_levels(*points, vertices.count, corners, triangles.count,
                                                finest, &made->levels, pal_error(context));
    free(corners);
    PAL_TRY(status);
    for (uint32_t level = 0; level <= finest; level++)
        made->infos[level] = (palpa_level_info){made->levels.at[level].vertex_count,
                                                made->levels.at[level].triangle_count};
    double *all = realloc(*points, (3 * made->infos[finest].vertex_count + 1) * sizeof *all);
    if (!all)
        return PAL_NO_MEMORY(pal_error(context));
    *points = all;
    pal_spread_over_levels(&made->levels, 0, all, 3);
    return PALPA_OK;
}

palpa_status palpa_create_levels(palpa_context *context, palpa_array vertices,
                                 palpa_array triangles, uint32_t finest,
                                 palpa_hierarchy **hierarchy)
{
    if (hierarchy)
        *hierarchy = NULL;
    if (!context)
        return PALPA_INVALID_ARGUMENT;
    if (!hierarchy)
        return PAL_REFUSE(context, "the place for the new hierarchy is NULL");
    pal_subdivision *made = calloc(1, sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(pal_error(context));
    double *points = NULL;
    const fenv_t callers = pal_enter_default_mode();
    palpa_status status = subdivide(context, vertices, triangles, finest, made, &points);
    const pal_level *fine = pal_finest_level(&made->levels);
    if (status == PALPA_OK)
        status =
            palpa_create_hierarchy(context, palpa_doubles(points, fine->vertex_count),
                                   palpa_indices(fine->triangles, fine->triangle_count), hierarchy);
    free(points);
    if (status == PALPA_OK) {
        (*hierarchy)->subdivision = made;
        (*hierarchy)->finest = finest;
        made = NULL;
        status = pal_order_levels(*hierarchy);
    }
    pal_release_subdivision(context, made);
    if (status != PALPA_OK) {
        palpa_destroy_hierarchy(*hierarchy);
        *hierarchy = NULL;
    }
    return pal_leave_default_mode(&callers, status);
}

const palpa_level_info *palpa_describe_level(const palpa_hierarchy *hierarchy, uint32_t level)
{
    return hierarchy && hierarchy->subdivision && level <= hierarchy->finest
               ? &hierarchy->subdivision->infos[level]
               : NULL;
}

/* And an array with an item for each of its triangles. */
static palpa_status check_level(palpa_hierarchy *tree, uint32_t level, palpa_array array,
                                bool is_optional, const char *what)
{
    if (!tree)
        return PALPA_INVALID_ARGUMENT;
    if (!tree->subdivision)
        return PAL_REFUSE(tree->context,
                          "the hierarchy has no levels; make it with palpa_create_levels()");
    if (level > tree->finest)
        return PAL_REFUSE(tree->context, "there is no level %u: the finest is %u", level,
                          tree->finest);
    const size_t count = tree->subdivision->infos[level].triangle_count;
    if (array.count != count && (array.count || !is_optional))
        return PAL_REFUSE(tree->context,
                          "%s: the array has %zu items, but level %u has %zu triangles", what,
                          array.count, level, count);
    return PALPA_OK;
}

static palpa_status deliver_vertices(palpa_hierarchy *tree, palpa_array vertices)
{
    const palpa_array held = {
        .buffer = tree->vertices.memory, .count = vertices.count, .type = PALPA_FLOAT32};
    palpa_array on_host;
    void *fetched = NULL;
    palpa_status status = pal_fetch_array(tree->context, held, 3, &on_host, &fetched);
    if (status == PALPA_OK)
        status = pal_deliver(tree->context, on_host, vertices, 3, "vertices");
    free(fetched);
    return status;
}

palpa_status palpa_read_level(palpa_hierarchy *hierarchy, uint32_t level, palpa_array vertices,
                              palpa_array triangles)
{
    PAL_TRY(check_level(hierarchy, level, triangles, true, "triangles"));
    PAL_TRY(pal_check_array(hierarchy->context, triangles, 3, true, "triangles"));
    const pal_level *at = &hierarchy->subdivision->levels.at[level];
    if (vertices.count && vertices.count != at->vertex_count)
        return PAL_REFUSE(hierarchy->context,
                          "vertices: the array has %zu items, but level %u has %zu vertices",
                          vertices.count, level, at->vertex_count);
    if (vertices.count)
        PAL_TRY(deliver_vertices(hierarchy, vertices));
    return triangles.count
               ? pal_deliver(hierarchy->context, palpa_indices(at->triangles, at->triangle_count),
                             triangles, 3, "triangles")
               : PALPA_OK;
}

static palpa_status colour_level(palpa_hierarchy *tree, uint32_t level)
{
    pal_subdivision *subdivision = tree->subdivision;
    const pal_level *at = &subdivision->levels.at[level];
    if (subdivision->colours[level] || at->triangle_count == 0)
        return PALPA_OK;
    uint32_t *triangles = calloc(3 * at->triangle_count, sizeof *triangles);
    uint32_t *colours = calloc(at->triangle_count, sizeof *colours);
    palpa_status status = triangles && colours ? PALPA_OK : PAL_NO_MEMORY(pal_error(tree->context));
    if (status == PALPA_OK) {
        memcpy(triangles, at->triangles, 3 * at->triangle_count * sizeof *triangles);
        status = pal_colour_welded(tree, triangles, at->triangle_count, colours,
                                   &subdivision->colour_counts[level]);
    }
    free(triangles);
    if (status == PALPA_OK)
        subdivision->colours[level] = colours;
    else
        free(colours);
    return status;
}

palpa_status palpa_color_level(palpa_hierarchy *hierarchy, uint32_t level, palpa_array colors,
                               size_t *count)
{
    PAL_TRY(check_level(hierarchy, level, colors, true, "colors"));
    if (level == hierarchy->finest)
        return palpa_color_triangles(hierarchy, colors, count);
    PAL_TRY(pal_check_array(hierarchy->context, colors, 1, true, "colors"));
    PAL_TRY(colour_level(hierarchy, level));
    const pal_subdivision *subdivision = hierarchy->subdivision;
    if (colors.count)
        PAL_TRY(pal_deliver(hierarchy->context,
                            palpa_indices(subdivision->colours[level], colors.count), colors, 1,
                            "colors"));
    if (count)
        *count = subdivision->colour_counts[level];
    return PALPA_OK;
}

static palpa_status queue_bounds(palpa_hierarchy *tree, uint32_t level, palpa_array end,
                                 palpa_array bounds)
{
    pal_subdivision *subdivision = tree->subdivision;
    pal_patch_input input = {tree->vertices, tree->vertices, .moves = end.count > 0};
    if (input.moves) {
        PAL_TRY(pal_reserve(tree->context, &subdivision->ends, tree->vertices.size));
        PAL_TRY(pal_queue_points(tree->context, subdivision->ends, end));
        input.ends = subdivision->ends;
    }
    PAL_TRY(pal_view_output(tree->context, &subdivision->bounds, bounds, 1));
    PAL_TRY(pal_queue_level_bounds(tree, level, input, subdivision->bounds));
    return pal_collect_output(tree->context, &subdivision->bounds, bounds, 1);
}

palpa_status palpa_bound_level(palpa_hierarchy *hierarchy, uint32_t level, palpa_array end,
                               palpa_array bounds)
{
    PAL_TRY(check_level(hierarchy, level, bounds, false, "bounds"));
    PAL_TRY(pal_check_array(hierarchy->context, bounds, 1, false, "bounds"));
    if (end.count)
        PAL_TRY(pal_check_vertices(hierarchy, end, "end"));
    if (bounds.count == 0)
        return PALPA_OK;
    return pal_wait_after(hierarchy->context, queue_bounds(hierarchy, level, end, bounds));
}
