#include "collision/closest.h"

#include "collision/queries.h"

/* Turned boxes pay for their launches from so many points, and one point for so many triangles. */
enum {
    FEWEST_ORIENTED = 1024,
    TRIANGLES_PAID_FOR = 7
};

palpa_status pal_find_closest(palpa_hierarchy *tree, bool oriented, palpa_array points,
                              palpa_array distances, palpa_array triangles, palpa_array places)
{
    pal_query q = {.kernel = &pal_find_closest_kernel,
                   4,
                   {{.name = "points", points, 3, PAL_INPUT},
                    {.name = "distances", distances, 1, PAL_REALS},
                    {.name = "triangles", triangles, 1, PAL_INDICES},
                    {.name = "places", places, 3, PAL_REALS}},
                   .takes_order = true,
                   .takes_guard = true,
                   .extras = {PAL_UINT(oriented), PAL_BUFFER(tree->oriented)}};
    PAL_TRY(pal_check_columns(tree->context, &q));
    PAL_TRY(pal_check_points(tree, points, "points"));
    palpa_status status = oriented ? pal_orient_boxes(tree) : PALPA_OK;
    if (status == PALPA_OK)
        status = pal_run_query(tree, &q);
    return pal_wait_after(tree->context, status);
}

palpa_status palpa_find_closest(palpa_hierarchy *hierarchy, palpa_array points,
                                palpa_array distances, palpa_array triangles, palpa_array places)
{
    if (!hierarchy)
        return PALPA_INVALID_ARGUMENT;
    const size_t count = hierarchy->shape.count;
    const bool pay = points.count >= FEWEST_ORIENTED && points.count >= count / TRIANGLES_PAID_FOR;
    const bool oriented =
        count > PAL_WIDTH && (pay || hierarchy->oriented_stamp == hierarchy->place_stamp);
    return pal_find_closest(hierarchy, oriented, points, distances, triangles, places);
}
