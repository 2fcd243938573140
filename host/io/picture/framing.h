/* Turns and zooms a camera that already sees some points, until they fill the picture. */
#ifndef PAL_IO_FRAMING_H
#define PAL_IO_FRAMING_H

#include "geometry/vector.h"
#include "io/picture/canvas.h"
#include "palpa/picture_file.h"

typedef struct pal_framing {
    palpa_camera camera;
    dvec right, up, ahead;
    dvec min, max; /* of the points so far, in x and y, on a screen at a distance of 1 */
} pal_framing;

pal_framing pal_begin_framing(palpa_camera camera);

/* Where a point in front of the eye appears on that screen. */
dvec pal_seen_at(const pal_framing *framing, dvec point);

void pal_frame_point(pal_framing *framing, dvec point);

/* The points take the fraction `filled` of the picture, and at least `headroom` of it stays free
 * above them. The camera is as it was, if they span nothing. */
palpa_camera pal_end_framing(const pal_framing *framing, palpa_picture picture, double filled,
                             double headroom);

/* Sees the meshes whole, `from` a direction as in palpa_frame_box(). */
palpa_camera pal_frame_meshes(const palpa_marked_mesh *meshes, size_t count, const double from[3],
                              palpa_picture picture);

pal_point pal_pixel_of(const pal_framing *view, palpa_picture picture, dvec point);

#endif
