#include "io/picture/framing.h"

static dvec unit(dvec a)
{
    return dvec_scale(a, 1 / dvec_length(a));
}

#define FILLED 0.86
#define LEAST_FIELD_OF_VIEW 0.01

pal_framing pal_begin_framing(palpa_camera camera)
{
    const dvec ahead = unit(dvec_sub(dvec_at(camera.target, 0), dvec_at(camera.eye, 0)));
    const dvec right = unit(dvec_cross(ahead, dvec_at(camera.up, 0)));
    return (pal_framing){camera,
                         right,
                         dvec_cross(right, ahead),
                         ahead,
                         {INFINITY, INFINITY, 0},
                         {-INFINITY, -INFINITY, 0}};
}

dvec pal_seen_at(const pal_framing *framing, dvec point)
{
    const dvec ray = dvec_sub(point, dvec_at(framing->camera.eye, 0));
    const double depth = dvec_dot(ray, framing->ahead);
    return (dvec){dvec_dot(ray, framing->right) / depth, dvec_dot(ray, framing->up) / depth, 0};
}

void pal_frame_point(pal_framing *framing, dvec point)
{
    const dvec seen = pal_seen_at(framing, point);
    framing->min = dvec_min(framing->min, seen);
    framing->max = dvec_max(framing->max, seen);
}

palpa_camera pal_end_framing(const pal_framing *framing, palpa_picture picture, double filled,
                             double headroom)
{
    palpa_camera camera = framing->camera;
    const dvec size = dvec_sub(framing->max, framing->min);
    const double height =
        fmax(size.y, size.x * (double)picture.height / (double)picture.width) / filled;
    if (!(height > 0))
        return camera;
    const double x = framing->min.x + size.x / 2, y = framing->max.y + (headroom - 0.5) * height;
    const double centred = framing->min.y + size.y / 2;
    const dvec aside =
        dvec_add(dvec_scale(framing->right, x), dvec_scale(framing->up, fmax(y, centred)));
    const dvec eye = dvec_at(camera.eye, 0);
    const double distance = dvec_length(dvec_sub(dvec_at(camera.target, 0), eye));
    dvec_put(camera.target, 0,
             dvec_add(eye, dvec_scale(dvec_add(framing->ahead, aside), distance)));
    camera.field_of_view = height; /* a little more than the angle, and needs no arctangent */
    return camera;
}

palpa_camera pal_frame_meshes(const palpa_marked_mesh *meshes, size_t count, const double from[3],
                              palpa_picture picture)
{
    dvec low = {0, 0, 0}, high = low;
    bool is_first = true;
    for (const palpa_marked_mesh *m = meshes; m < meshes + count; m++)
        for (size_t i = 0; i < 3 * m->mesh->triangle_count; i++, is_first = false) {
            const dvec corner = dvec_at(m->mesh->vertices, m->mesh->triangles[i]);
            low = is_first ? corner : dvec_min(low, corner);
            high = is_first ? corner : dvec_max(high, corner);
        }
    double min[3], max[3];
    dvec_put(min, 0, low);
    dvec_put(max, 0, high);
    pal_framing framing =
        pal_begin_framing(palpa_frame_box(min, max, from, picture.width, picture.height));
    for (const palpa_marked_mesh *m = meshes; m < meshes + count; m++)
        for (size_t i = 0; i < 3 * m->mesh->triangle_count; i++)
            pal_frame_point(&framing, dvec_at(m->mesh->vertices, m->mesh->triangles[i]));
    palpa_camera camera = pal_end_framing(&framing, picture, FILLED, 0);
    camera.field_of_view = fmax(camera.field_of_view, LEAST_FIELD_OF_VIEW);
    return camera;
}

pal_point pal_pixel_of(const pal_framing *view, palpa_picture picture, dvec point)
{
    const double width = (double)picture.width, height = (double)picture.height;
    const double scale = height / (2 * tan(view->camera.field_of_view / 2));
    const dvec seen = pal_seen_at(view, point);
    return (pal_point){width / 2 + scale * seen.x, height / 2 - scale * seen.y};
}
