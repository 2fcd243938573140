#include "collision/closest.h"

#include "collision/oriented_layout.h"
#include "collision/queries.h"

/* Turned boxes pay for their launches from so many points, and one point for so many triangles. */
enum {
    FEWEST_ORIENTED = 1024,
    TRIANGLES_PAID_FOR = 7
};

palpa_status pal_orient_boxes(palpa_hierarchy *tree, pal_buffer *boxes)
{
    size_t parts = tree->shape.count;
    const size_t last_leaf = tree->shape.first_leaf + (parts - 1) / PAL_WIDTH;
    PAL_TRY(pal_reserve(tree->context, boxes,
                        pal_blocks(last_leaf, PAL_WIDTH) * sizeof(pal_oriented_node)));
    for (size_t first = tree->shape.first_leaf; first > 0; first /= PAL_WIDTH) {
        const size_t count = pal_blocks(parts, PAL_WIDTH);
        PAL_TRY(PAL_LAUNCH(tree->context, &pal_orient_boxes_kernel,
                           pal_blocks(count, PAL_WIDTH) * PAL_WIDTH, PAL_TREE(tree),
                           PAL_UINT(first), PAL_UINT(count), PAL_UINT(parts), PAL_BUFFER(*boxes)));
        parts = count;
    }
    return PALPA_OK;
}

palpa_status pal_find_closest(palpa_hierarchy *tree, bool oriented, palpa_array points,
                              palpa_array distances, palpa_array triangles, palpa_array places)
{
    pal_buffer boxes = {0};
    pal_query q = {.kernel = &pal_find_closest_kernel,
                   4,
                   {{.name = "points", points, 3, PAL_INPUT},
                    {.name = "distances", distances, 1, PAL_REALS},
                    {.name = "triangles", triangles, 1, PAL_INDICES},
                    {.name = "places", places, 3, PAL_REALS}},
                   .takes_order = true,
                   .takes_guard = true,
                   .extras = {PAL_UINT(oriented), PAL_BUFFER(boxes)}};
    PAL_TRY(pal_check_columns(tree->context, &q));
    PAL_TRY(pal_check_points(tree, points, "points"));
    palpa_status status = oriented ? pal_orient_boxes(tree, &boxes) : PALPA_OK;
    if (status == PALPA_OK)
        status = pal_run_query(tree, &q);
    status = pal_wait_after(tree->context, status);
    pal_release(tree->context, &boxes);
    return status;
}

palpa_status palpa_find_closest(palpa_hierarchy *hierarchy, palpa_array points,
                                palpa_array distances, palpa_array triangles, palpa_array places)
{
    if (!hierarchy)
        return PALPA_INVALID_ARGUMENT;
    const size_t count = hierarchy->shape.count;
    const bool oriented = count > PAL_WIDTH && points.count >= FEWEST_ORIENTED &&
                          points.count >= count / TRIANGLES_PAID_FOR;
    return pal_find_closest(hierarchy, oriented, points, distances, triangles, places);
}
