/* The colours of a hierarchy's triangles, worked out when they are first needed. */
#include <stdlib.h>

#include "collision/internal.h"
#include "geometry/colouring.h"
#include "palpa/chromatic.h"

palpa_status pal_colour_welded(palpa_hierarchy *tree, uint32_t *triangles, size_t count,
                               uint32_t *colours, uint32_t *colour_count)
{
    PAL_TRY(pal_find_welds(tree));
    for (size_t i = 0; tree->welds.twins && i < 3 * count; i++)
        triangles[i] = tree->welds.twins[triangles[i]];
    return pal_colour_far_apart(triangles, count, tree->info.vertex_count, colours, colour_count,
                                pal_error(tree->context));
}

static palpa_status colour_tree(palpa_hierarchy *tree, uint32_t *triangles, uint32_t *colours)
{
    pal_welds *welds = &tree->welds;
    const size_t count = tree->shape.count;
    uint32_t colour_count = 0;
    PAL_TRY(pal_colour_welded(tree, triangles, count, colours, &colour_count));
    PAL_TRY(pal_upload(tree->context, &welds->colours, count * sizeof *colours, colours));
    welds->colour_count = colour_count;
    welds->colours_known = true;
    return PALPA_OK;
}

palpa_status pal_find_colours(palpa_hierarchy *tree)
{
    if (tree->welds.colours_known || tree->shape.count == 0)
        return PALPA_OK;
    uint32_t *colours = calloc(tree->shape.count, sizeof *colours), *triangles = NULL;
    palpa_status status =
        colours ? pal_read_triangles(tree, &triangles) : PAL_NO_MEMORY(pal_error(tree->context));
    if (status == PALPA_OK)
        status = colour_tree(tree, triangles, colours);
    free(triangles);
    free(colours);
    return status;
}

static palpa_status deliver_colours(palpa_hierarchy *tree, palpa_array colors)
{
    const size_t count = tree->shape.count;
    uint32_t *copy = calloc(count, sizeof *copy);
    palpa_status status =
        copy ? pal_read(tree->context, tree->welds.colours, 0, count * sizeof *copy, copy)
             : PAL_NO_MEMORY(pal_error(tree->context));
    if (status == PALPA_OK)
        status = pal_deliver(tree->context, palpa_indices(copy, count), colors, 1, "colors");
    free(copy);
    return status;
}

palpa_status palpa_color_triangles(palpa_hierarchy *hierarchy, palpa_array colors, size_t *count)
{
    if (!hierarchy)
        return PALPA_INVALID_ARGUMENT;
    if (colors.count && colors.count != hierarchy->info.triangle_count)
        return PAL_REFUSE(hierarchy->context,
                          "colors: the array has %zu items, but the hierarchy has %zu triangles",
                          colors.count, hierarchy->info.triangle_count);
    PAL_TRY(pal_check_array(hierarchy->context, colors, 1, true, "colors"));
    PAL_TRY(pal_find_colours(hierarchy));
    if (colors.count)
        PAL_TRY(deliver_colours(hierarchy, colors));
    if (count)
        *count = hierarchy->welds.colour_count;
    return PALPA_OK;
}
