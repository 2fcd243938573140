/* What the files of this folder share. */
#ifndef PAL_COLLISION_INTERNAL_H
#define PAL_COLLISION_INTERNAL_H

#include "collision/hierarchy.h"
#include "collision/winding_layout.h"
#include "geometry/pose.h"
#include "runtime/array.h"

extern const pal_kernel pal_key_triangles_kernel, pal_fit_leaves_kernel, pal_fill_slots_kernel,
    pal_fit_nodes_kernel, pal_check_points_kernel, pal_pack_points_kernel, pal_mark_runs_kernel,
    pal_bound_runs_kernel, pal_key_runs_kernel, pal_place_cells_kernel, pal_find_closest_kernel,
    pal_cast_rays_kernel, pal_key_points_kernel, pal_orient_boxes_kernel;

/* The stages of a search for pairs. */
extern const pal_kernel pal_pool_slots_kernel, pal_check_fans_kernel, pal_table_leaves_kernel,
    pal_pair_nodes_kernel, pal_pair_still_leaves_kernel, pal_pair_moving_leaves_kernel,
    pal_intersect_triangles_kernel, pal_measure_pairs_kernel, pal_pair_features_kernel,
    pal_time_features_kernel, pal_make_contacts_kernel;

/* A count of elements, with room for the last turn of the widest lanes. */
static inline size_t pal_padded(size_t count)
{
    return 16 * pal_blocks(count, 16);
}

/* Waits for the device even after a failure, so that it is done with the caller's memory. */
static inline palpa_status pal_wait_after(palpa_context *context, palpa_status status)
{
    const palpa_error cause = *pal_error(context);
    const palpa_status waited = palpa_finish(context);
    if (status != PALPA_OK)
        *pal_error(context) = cause;
    return status != PALPA_OK ? status : waited;
}

/* Checks the view, and that every coordinate is within the limit. Waits for a device array. */
palpa_status pal_check_points(palpa_hierarchy *tree, palpa_array points, const char *what);

/* The same, and that there is one for each of the tree's vertices. */
palpa_status pal_check_vertices(palpa_hierarchy *tree, palpa_array vertices, const char *what);

/* These take vertices that have been checked, which must stay as they are until the next wait. */
palpa_status pal_queue_points(palpa_context *context, pal_buffer to, palpa_array points);
palpa_status pal_queue_vertices(palpa_hierarchy *tree, palpa_array vertices);
palpa_status pal_refit(palpa_hierarchy *tree, palpa_array vertices);

/* Puts the triangles in a better order, unless they are in it. Waits. */
palpa_status pal_refine_tree(palpa_hierarchy *tree);

/* The only order that a tree with levels has: that one, of its runs of slots. Waits. */
palpa_status pal_order_levels(palpa_hierarchy *tree);
void pal_release_subdivision(palpa_context *context, pal_subdivision *subdivision);

/* Call it before the tree gets its next vertices. */
palpa_status pal_keep_rest_shape(palpa_hierarchy *tree, palpa_array next);

/* These fill in tree->welds, unless that is done. Only the second finds the rings, and only the
 * third the colours. */
palpa_status pal_find_welds(palpa_hierarchy *tree);
palpa_status pal_find_rings(palpa_hierarchy *tree);
palpa_status pal_find_colours(palpa_hierarchy *tree);
void pal_release_welds(palpa_hierarchy *tree);

/* Colours any triangles over the tree's vertices, and leaves them on first twins. */
palpa_status pal_colour_welded(palpa_hierarchy *tree, uint32_t *triangles, size_t count,
                               uint32_t *colours, uint32_t *colour_count);

/* A copy, from malloc, in the caller's order. */
palpa_status pal_read_triangles(palpa_hierarchy *tree, uint32_t **triangles);

pal_placement pal_round_transform(const pal_transform *transform);

/* Checks a pose, which may be NULL and is called `what`. Gives it as kernels take it, and the
 * largest coordinate that it can give the mesh. Needs the default floating-point mode. */
palpa_status pal_place_hierarchy(const palpa_hierarchy *tree, const palpa_pose *pose,
                                 const char *what, pal_placement *placement, double *largest);

/* Sets the shape for the tree's triangles, and makes room for it. */
palpa_status pal_reserve_tree(palpa_hierarchy *tree);

/* Room for a build, which is kept for the next one until it is released. */
palpa_status pal_reserve_build(palpa_hierarchy *tree);
void pal_release_build(palpa_hierarchy *tree);

extern const pal_kernel pal_count_windings_kernel, pal_fit_stretches_kernel, pal_fit_moments_kernel,
    pal_sum_windings_kernel;

void pal_release_solid(palpa_hierarchy *tree);

/* These two take a tree whose rim has been found. Whether vertices that it took as one are not in
 * one place among these; and whether the rim is short enough for rays to give flags. */
bool pal_have_twins_parted(const palpa_hierarchy *tree, const float *vertices);
bool pal_suits_rays(const palpa_hierarchy *tree);

/* Fills in tree->solid.moments, unless that is done. The rim must have been found. */
palpa_status pal_fit_moments(palpa_hierarchy *tree);

/* By which winding numbers scale the lengths of a mesh of this size. */
double pal_unit_for(double size);
double pal_unit_of(const palpa_hierarchy *tree);

/* Puts a word in `answers` for each point. The points are on the device, have been checked, and
 * mostly follow their neighbours. Need not wait. */
palpa_status pal_queue_windings(palpa_hierarchy *tree, palpa_array points,
                                pal_winding_answer answer, double tolerance, pal_buffer answers);

/* Checks the points, and an array called `what` with one answer for each. */
palpa_status pal_check_answers(palpa_hierarchy *tree, palpa_array points, palpa_array answers,
                               bool integers, const char *what);

/* These work from the vertices that the tree holds, and wait. */
palpa_status pal_build_tree(palpa_hierarchy *tree);
palpa_status pal_fit_tree(palpa_hierarchy *tree, double *looseness);

/* Fits the boxes, on one core if `alone`. Does not wait, and so leaves the box in `info` stale. */
palpa_status pal_queue_fit(palpa_hierarchy *tree, bool alone);

/* Makes tree->oriented hold a pal_oriented_node for each node of a tree that has triangles, unless
 * it does already. Does not wait. */
palpa_status pal_orient_boxes(palpa_hierarchy *tree);

/* Only those of so many levels, from the leaves up, for a caller that knows which they are. */
palpa_status pal_orient_low_boxes(palpa_hierarchy *tree, unsigned levels);

/* pal_orient_boxes(), but sooner if they are still those of the place_stamp `since`. `moves` is
 * laid out as the nodes, with an empty box for each child whose triangles have not moved since
 * then. */
palpa_status pal_orient_moved_boxes(palpa_hierarchy *tree, uint64_t since, pal_buffer moves);

#endif
