/* Creating a hierarchy, and giving it new vertices. */
#include <stdlib.h>

#include "collision/internal.h"

/* A refit rebuilds once the leaves are this many times looser than they were built. As much
 * tighter means that the tree was built for another shape, and its measure is no guide. */
#define SPOILED 2.0

static palpa_status find_bad_point(palpa_hierarchy *tree, palpa_array points, size_t *bad)
{
    palpa_context *context = tree->context;
    pal_view view = {0};
    uint32_t first_bad = 0;
    PAL_TRY(pal_view_input(context, &view, points, 3));
    PAL_TRY(pal_fill(context, tree->word, 0, sizeof first_bad, (uint32_t)points.count));
    PAL_TRY(PAL_LAUNCH(context, &pal_check_points_kernel, points.count,
                       PAL_FLOAT(PALPA_MAX_COORDINATE), PAL_VIEW(view), PAL_BUFFER(tree->word)));
    PAL_TRY(pal_read(context, tree->word, 0, sizeof first_bad, &first_bad));
    *bad = first_bad;
    return PALPA_OK;
}

palpa_status pal_check_points(palpa_hierarchy *tree, palpa_array points, const char *what)
{
    PAL_TRY(pal_check_array(tree->context, points, 3, false, what));
    size_t bad = 0;
    if (points.buffer)
        PAL_TRY(find_bad_point(tree, points, &bad));
    else
        bad = pal_find_beyond(points, 3, (float)PALPA_MAX_COORDINATE);
    if (bad < points.count)
        return PAL_REFUSE(
            tree->context,
            "%s: item %zu is NaN, infinite, or beyond the limit of %g from the origin", what, bad,
            PALPA_MAX_COORDINATE);
    return PALPA_OK;
}

palpa_status pal_queue_points(palpa_context *context, pal_buffer to, palpa_array points)
{
    if (!points.buffer)
        return pal_queue_floats(context, to, points, 3);
    pal_view view = {0};
    PAL_TRY(pal_view_input(context, &view, points, 3));
    return PAL_LAUNCH(context, &pal_pack_points_kernel, points.count, PAL_VIEW(view),
                      PAL_BUFFER(to));
}

palpa_status pal_queue_vertices(palpa_hierarchy *tree, palpa_array vertices)
{
    tree->rounded = pal_needs_rounding(vertices, 3);
    return pal_queue_points(tree->context, tree->vertices, vertices);
}

static palpa_status upload_triangles(palpa_hierarchy *tree, palpa_array triangles)
{
    uint32_t *copy = NULL;
    PAL_TRY(
        pal_copy_indices(tree->context, triangles, 3, tree->info.vertex_count, "triangles", &copy));
    const size_t each = 3 * sizeof *copy, size = triangles.count * each;
    const size_t padded = pal_padded(triangles.count) * each;
    palpa_status status = pal_reserve(tree->context, &tree->triangles, padded);
    if (status == PALPA_OK)
        status = pal_fill(tree->context, tree->triangles, size, padded - size, 0);
    if (status == PALPA_OK)
        status = pal_write(tree->context, tree->triangles, 0, size, copy);
    free(copy);
    return status;
}

static palpa_status fill_hierarchy(palpa_hierarchy *tree, palpa_array vertices,
                                   palpa_array triangles)
{
    palpa_context *context = tree->context;
    PAL_TRY(pal_reserve(context, &tree->word, sizeof(uint32_t)));
    PAL_TRY(pal_check_points(tree, vertices, "vertices"));
    PAL_TRY(upload_triangles(tree, triangles));

    const size_t size = vertices.count * 3 * sizeof(float);
    PAL_TRY(pal_reserve(context, &tree->vertices, size + sizeof(float)));
    PAL_TRY(pal_fill(context, tree->vertices, size, sizeof(float), 0));
    PAL_TRY(pal_reserve_tree(tree));
    PAL_TRY(pal_reserve_build(tree));
    PAL_TRY(pal_keep_rest_shape(tree, vertices));
    PAL_TRY(pal_queue_vertices(tree, vertices));
    return pal_build_tree(tree);
}

palpa_status palpa_create_hierarchy(palpa_context *context, palpa_array vertices,
                                    palpa_array triangles, palpa_hierarchy **hierarchy)
{
    if (hierarchy)
        *hierarchy = NULL;
    if (!context)
        return PALPA_INVALID_ARGUMENT;
    if (!hierarchy)
        return PAL_REFUSE(context, "the place for the new hierarchy is NULL");
    if (triangles.count > PALPA_MAX_TRIANGLES)
        return PAL_REFUSE(context, "triangles: %zu are more than the limit of %u", triangles.count,
                          PALPA_MAX_TRIANGLES);
    palpa_hierarchy *tree = calloc(1, sizeof *tree);
    if (!tree)
        return PAL_NO_MEMORY(pal_error(context));
    tree->context = context;
    tree->info.vertex_count = vertices.count;
    tree->info.triangle_count = triangles.count;

    const palpa_status status = pal_wait_after(context, fill_hierarchy(tree, vertices, triangles));
    pal_release_build(tree); /* most trees are never built again */
    if (status == PALPA_OK)
        *hierarchy = tree;
    else
        palpa_destroy_hierarchy(tree);
    return status;
}

void palpa_destroy_hierarchy(palpa_hierarchy *hierarchy)
{
    if (!hierarchy)
        return;
    pal_release_build(hierarchy);
    pal_release_solid(hierarchy);
    pal_release_subdivision(hierarchy->context, hierarchy->subdivision);
    pal_release_welds(hierarchy);
    pal_release_separation(hierarchy->context, &hierarchy->separation);
    pal_buffer *buffers[] = {&hierarchy->vertices, &hierarchy->triangles, &hierarchy->nodes,
                             &hierarchy->corners,  &hierarchy->names,     &hierarchy->word,
                             &hierarchy->oriented};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(hierarchy->context, buffers[i]);
    free(hierarchy);
}

palpa_status pal_check_vertices(palpa_hierarchy *tree, palpa_array vertices, const char *what)
{
    if (vertices.count != tree->info.vertex_count)
        return PAL_REFUSE(tree->context, "%s: the array has %zu, but the hierarchy has %zu", what,
                          vertices.count, tree->info.vertex_count);
    return pal_check_points(tree, vertices, what);
}

palpa_status pal_refit(palpa_hierarchy *tree, palpa_array vertices)
{
    double looseness = 0;
    PAL_TRY(pal_keep_rest_shape(tree, vertices));
    PAL_TRY(pal_queue_vertices(tree, vertices));
    PAL_TRY(pal_fit_tree(tree, &looseness));
    if (looseness <= SPOILED * tree->built_looseness &&
        SPOILED * looseness >= tree->built_looseness)
        return PALPA_OK;
    PAL_TRY(pal_reserve_build(tree));
    return pal_build_tree(tree);
}

palpa_status palpa_refit_hierarchy(palpa_hierarchy *hierarchy, palpa_array vertices)
{
    if (!hierarchy)
        return PALPA_INVALID_ARGUMENT;
    PAL_TRY(pal_check_vertices(hierarchy, vertices, "vertices"));
    return pal_wait_after(hierarchy->context, pal_refit(hierarchy, vertices));
}

static palpa_status rebuild(palpa_hierarchy *tree, palpa_array vertices)
{
    PAL_TRY(pal_check_vertices(tree, vertices, "vertices"));
    PAL_TRY(pal_keep_rest_shape(tree, vertices));
    PAL_TRY(pal_reserve_build(tree));
    PAL_TRY(pal_queue_vertices(tree, vertices));
    return pal_build_tree(tree);
}

palpa_status palpa_rebuild_hierarchy(palpa_hierarchy *hierarchy, palpa_array vertices)
{
    if (!hierarchy)
        return PALPA_INVALID_ARGUMENT;
    return pal_wait_after(hierarchy->context, rebuild(hierarchy, vertices));
}

const palpa_hierarchy_info *palpa_describe_hierarchy(const palpa_hierarchy *hierarchy)
{
    return &hierarchy->info;
}
