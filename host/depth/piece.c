#include "depth/piece.h"

#include <stdlib.h>

#include "depth/parts.h"

void pal_free_piece(pal_piece *piece)
{
    free(piece->vertices);
    free(piece->triangles);
    free(piece->seeds);
    free(piece->across);
    free(piece->signs);
    pal_free_lists(&piece->neighbours);
    *piece = (pal_piece){.tree = piece->tree};
}

static palpa_status find_neighbours(pal_piece *piece)
{
    const palpa_hierarchy_info *info = &piece->tree->info;
    palpa_error *error = pal_error(piece->tree->context);
    pal_lists at = {0};
    PAL_TRY(pal_list_corners(piece->triangles, info->triangle_count, 3, info->vertex_count, &at,
                             error));
    const palpa_status status = pal_list_neighbours(piece->triangles, 3, &at, info->vertex_count,
                                                    &piece->neighbours, error);
    pal_free_lists(&at);
    return status;
}

palpa_status pal_update_piece(pal_piece *piece, bool *has_changed)
{
    palpa_hierarchy *tree = piece->tree;
    PAL_TRY(pal_refine_tree(tree));
    PAL_TRY(pal_orient_boxes(tree));
    if (piece->stamp == tree->place_stamp)
        return PALPA_OK;
    *has_changed = true;
    pal_free_piece(piece);
    const palpa_array vertices = {
        .buffer = tree->vertices.memory, .count = tree->info.vertex_count, .type = PALPA_FLOAT32};
    PAL_TRY(pal_copy_reals(tree->context, vertices, 3, "vertices", &piece->vertices));
    PAL_TRY(pal_read_triangles(tree, &piece->triangles));
    PAL_TRY(pal_survey_parts(piece));
    if (piece->is_convex)
        PAL_TRY(find_neighbours(piece));
    piece->stamp = tree->place_stamp;
    return PALPA_OK;
}

/* Rounding tilts a thin triangle by much. */
bool pal_bends(const pal_piece *piece, uint32_t number, size_t corner, double way)
{
    const dvec at = pal_corner_of(piece, number, corner), span = pal_span_of(piece, number);
    const dvec beyond =
        dvec_sub(pal_corner_of(piece, 0, piece->across[3 * (size_t)number + corner]), at);
    const dvec next = dvec_sub(pal_corner_of(piece, number, (corner + 1) % 3), at),
               last = dvec_sub(pal_corner_of(piece, number, (corner + 2) % 3), at);
    const double rounding = 0x1p-20 * (piece->radius + dvec_largest(piece->centre));
    const double sides = dvec_largest(next) + dvec_largest(last);
    return way * dvec_dot(span, beyond) > rounding * sides * (sides + dvec_largest(beyond));
}
