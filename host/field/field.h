/* What the files of this folder share. */
#ifndef PAL_FIELD_FIELD_H
#define PAL_FIELD_FIELD_H

#include "collision/internal.h"
#include "field/adaptive_layout.h"
#include "field/march.h"
#include "palpa/field.h"

#define PAL_MOST_FIELD_POINTS 0x80000000U /* that are stored */

/* Of grid points. */
typedef struct pal_grid_box {
    uint32_t first[3], end[3];
} pal_grid_box;

/* As grid_layout.h or adaptive_layout.h describes them. Zeroed is empty. */
typedef struct pal_samples {
    pal_grid grid;
    pal_buffer values, triangles, table;
    size_t bytes;  /* of those that are in use */
    size_t points; /* that are stored */
    size_t table_length;
    uint64_t rim_stamp;   /* the made_stamp of the rim that an exact field's signs are for */
    uint64_t place_stamp; /* the tree's, when an exact field last changed */
    pal_grid_box patched; /* outside which its latest update changed no value */
    pal_levels levels;    /* of an adaptive field, as is the next */
    size_t jumps;
} pal_samples;

/* What a marched field keeps for its updates. Zeroed is empty. */
typedef struct pal_marched {
    pal_samples band;
    pal_march march;
    pal_buffer seedings;                    /* a pal_seeding for each tile */
    pal_buffer face_places, face_distances; /* of the grid's faces, if the mesh has left it */
    bool in_step;                           /* all this is for the mesh that the values are for */
} pal_marched;

struct palpa_field {
    palpa_context *context;
    palpa_hierarchy *tree;
    palpa_field_def def;
    palpa_field_info info;
    pal_samples samples;
    pal_marched marched;
    pal_buffer sampling;   /* a pal_sampling */
    double min[3], max[3]; /* of the mesh that they are for */
    pal_buffer vertices;   /* of that mesh, laid out as the tree's */
};

void pal_release_samples(palpa_context *context, pal_samples *samples);
void pal_release_marched(palpa_context *context, pal_marched *marched);

/* Whether some of the tree's mesh, as it is now, lies outside the grid. */
bool pal_leaves_grid(const palpa_field *field);

/* Checks a caller's grid, and gives it as kernels take it, with no band. */
palpa_status pal_check_grid(palpa_context *context, const palpa_grid *grid, pal_grid *rounded);

/* Refuses a dense grid, of so many bytes a point, that the device cannot hold. */
palpa_status pal_check_dense(palpa_context *context, const pal_grid *grid, size_t bytes_each);

static inline size_t pal_grid_points(const pal_grid *grid)
{
    return (size_t)grid->shape[0] * grid->shape[1] * grid->shape[2];
}

/* Calls the definition's callback, and fails if that asks to stop. */
palpa_status pal_report_field_progress(const palpa_field *field, double fraction);

/* The methods. They are called in the default floating-point mode, with the tree at the new
 * vertices, and may leave work queued. A build fills `fresh`, which is empty but for its grid, and
 * which the caller releases if it fails. An update changes field->samples from being for
 * field->vertices, and sets the info's `change` and `recomputed`; or it changes nothing, and sets
 * *too_much. Once it has begun to write, it must not be cancelled. */
palpa_status pal_build_exact(palpa_field *field, pal_samples *fresh);
palpa_status pal_update_exact(palpa_field *field, bool *too_much);
palpa_status pal_build_marched(palpa_field *field, pal_samples *fresh);
palpa_status pal_update_marched(palpa_field *field, bool *too_much);
palpa_status pal_build_adaptive(palpa_field *field, pal_samples *fresh);

/* The grid of the definition's resolution, or a finer one if its tolerance needs that. */
palpa_status pal_choose_adaptive_grid(palpa_hierarchy *tree, const palpa_field_def *def,
                                      palpa_grid *grid);

/* Tells the device of the grid, and of where the mesh is now. */
palpa_status pal_prepare_sampling(palpa_field *field);

/* As pal_build_exact(), but only the values within the box mean anything. */
palpa_status pal_build_exact_within(palpa_field *field, const pal_grid_box *box,
                                    pal_samples *fresh);

extern const pal_kernel *const pal_brick_kernels[];
extern const pal_kernel *const pal_marched_kernels[];
extern const pal_kernel *const pal_patch_kernels[];
extern const pal_kernel *const pal_sampling_kernels[];

#endif
