/* The triangles of a search for farthest points: parts of two meshes, placed and scaled, as runs of
 * slots in one tree. They keep the order that they have in their own trees, so it needs no sort. */
#ifndef PAL_DEPTH_HAUSDORFF_STAGE_H
#define PAL_DEPTH_HAUSDORFF_STAGE_H

#include "collision/internal.h"
#include "depth/hausdorff_layout.h"

/* Where two meshes are, and how finely float32 can measure between them. */
typedef struct pal_setting {
    pal_placement placements[2];
    pal_transform inverses[2];
    dvec low[2], high[2]; /* round each placed mesh, but for rounding */
    double largest;       /* coordinate */
    float unit;           /* a power of two, by which placed vertices are scaled */
    double blur;          /* more than rounding has moved the vertices of the two */
} pal_setting;

/* Checks the poses, which may be NULL. Needs the default floating-point mode, as does all below. */
palpa_status pal_find_setting(palpa_hierarchy *const meshes[2], const palpa_pose *const poses[2],
                              pal_setting *setting);

/* Places and scales the vertices of one of the meshes. `from` may be `to`. */
void pal_set_vertices(const pal_setting *setting, int side, const float *from, size_t count,
                      float *to);

/* Zeroed is empty. It may be filled again and again. */
typedef struct pal_depth_stage {
    float *vertices;
    uint32_t *corners;
    uint32_t *names; /* of the triangle that each slot is, or is part of, in its own mesh */
    size_t vertex_count, slot_count;
    size_t vertex_room, corner_room, name_room;
    palpa_hierarchy *tree; /* its names are its slots */
    size_t tree_room;
} pal_depth_stage;

/* Slots from the start of a leaf. */
typedef struct pal_slot_run {
    uint32_t first, count;
} pal_slot_run;

void pal_release_stage(pal_depth_stage *stage);

/* Each puts so many more at the end, for the caller to fill in. */
palpa_status pal_add_vertices(palpa_context *context, pal_depth_stage *stage, size_t count);
palpa_status pal_add_run(palpa_context *context, pal_depth_stage *stage, size_t count,
                         pal_slot_run *run);

/* Fills up the last leaf of a run that has been filled in. */
void pal_close_run(pal_depth_stage *stage, pal_slot_run run);

/* Adds a whole mesh, whose vertices are those from `first_vertex` on. Waits. */
palpa_status pal_add_mesh(pal_depth_stage *stage, const palpa_hierarchy *mesh, size_t first_vertex,
                          pal_slot_run *run);

/* Makes the tree, of at least one slot. The stage must stay as it is until the next wait. */
palpa_status pal_raise_stage(palpa_context *context, pal_depth_stage *stage);

triangle pal_staged_triangle(const pal_depth_stage *stage, uint32_t slot);

#endif
