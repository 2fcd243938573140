/* PNG files, line plots, and meshes with marked triangles or deviations. In libpalpa_io. */
#ifndef PALPA_PICTURE_FILE_H
#define PALPA_PICTURE_FILE_H

#include "palpa/hausdorff.h"
#include "palpa/mesh.h"
#include "palpa/render.h"

/* A file that is already there is replaced only once the new one is whole. */
PALPA_API palpa_status palpa_write_png(const char *path, palpa_picture picture, palpa_error *error);

/* One line of a plot, through `count` finite points in the order given. */
typedef struct palpa_series {
    const char *name; /* for the legend; may be NULL */
    const double *x, *y;
    size_t count;
} palpa_series;

/* Text is UTF-8, and may be NULL. A character outside printable ASCII is drawn as a box. */
typedef struct palpa_plot_def {
    size_t size;
    const char *title;
    const char *x_label, *y_label; /* with their units, as in "time (s)" */
    const palpa_series *series;
    size_t series_count;
} palpa_plot_def;

PALPA_API palpa_plot_def palpa_default_plot_def(void);

/* Fills in the pixels of a picture of at least 320 by 240. Text and lines grow with it. */
PALPA_API palpa_status palpa_draw_plot(const palpa_plot_def *def, palpa_picture picture,
                                       palpa_error *error);

typedef struct palpa_marked_mesh {
    const palpa_mesh *mesh;
    const bool *marked; /* for each triangle; NULL marks none */
} palpa_marked_mesh;

/* Fills in a picture of the meshes in pale colours, seen whole and `from` a direction as in
 * palpa_frame_box(). Marked triangles are red in the first mesh and blue in the second, and so on
 * in turn. Their outlines show through whatever hides them, and a small patch of them is ringed. */
PALPA_API palpa_status palpa_draw_marks(palpa_context *context, const palpa_marked_mesh *meshes,
                                        size_t count, const double from[3], palpa_picture picture,
                                        palpa_error *error);

/* Fills in a picture of at least 320 by 240 with the first `count` of two meshes, 1 or 2, side by
 * side. Each has the colours of its distances from the other, by a legend below, and is turned to
 * show its farthest point, which is ringed. `found` is for the meshes as they are, with no poses.
 * `names` are for the captions. */
PALPA_API palpa_status palpa_draw_deviations(palpa_context *context,
                                             const palpa_mesh *const meshes[2],
                                             const char *const names[2], size_t count,
                                             const palpa_hausdorff *found, palpa_picture picture,
                                             palpa_error *error);

#endif
