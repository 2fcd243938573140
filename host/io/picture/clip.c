#include "io/picture/clip.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/error.h"

enum {
    MOST_CORNERS = 16 /* each side of the box adds one to a triangle's three, but for rounding */
};

typedef struct polygon {
    dvec corners[MOST_CORNERS];
    size_t count;
    bool is_cut;
} polygon;

/* Keeps the points p that have dot(p, outward) <= limit. */
static polygon cut(const polygon *whole, dvec outward, double limit)
{
    polygon kept = {.is_cut = whole->is_cut};
    for (size_t i = 0; i < whole->count && kept.count + 2 <= MOST_CORNERS; i++) {
        const dvec a = whole->corners[i], b = whole->corners[(i + 1) % whole->count];
        const double over_a = dvec_dot(a, outward) - limit, over_b = dvec_dot(b, outward) - limit;
        kept.is_cut |= over_a > 0;
        if (over_a <= 0)
            kept.corners[kept.count++] = a;
        if ((over_a > 0) != (over_b > 0))
            kept.corners[kept.count++] =
                dvec_add(a, dvec_scale(dvec_sub(b, a), over_a / (over_a - over_b)));
    }
    return kept;
}

static polygon clip_triangle(const palpa_mesh *mesh, const uint32_t *corners, dvec min, dvec max)
{
    static const dvec axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    polygon part = {.count = 3};
    for (size_t k = 0; k < 3; k++)
        part.corners[k] = dvec_at(mesh->vertices, corners[k]);
    for (size_t k = 0; k < 3; k++) {
        part = cut(&part, axes[k], dvec_dot(max, axes[k]));
        part = cut(&part, dvec_scale(axes[k], -1), -dvec_dot(min, axes[k]));
    }
    return part;
}

/* Only counts, until `kept` has its arrays. */
static void keep_parts(const palpa_mesh *mesh, dvec min, dvec max, palpa_mesh *kept)
{
    kept->vertex_count = mesh->vertex_count;
    kept->triangle_count = 0;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *own = mesh->triangles + 3 * t, first = (uint32_t)kept->vertex_count;
        const polygon part = clip_triangle(mesh, own, min, max);
        for (uint32_t i = 0; i < part.count; i++) {
            const uint32_t fan[3] = {first, first + i - 1, first + i};
            if (kept->vertices && part.is_cut)
                dvec_put(kept->vertices, kept->vertex_count, part.corners[i]);
            if (kept->triangles && i >= 2)
                memcpy(kept->triangles + 3 * kept->triangle_count, part.is_cut ? fan : own,
                       sizeof fan);
            kept->vertex_count += part.is_cut;
            kept->triangle_count += i >= 2;
        }
    }
}

palpa_status pal_clip_mesh(const palpa_mesh *mesh, dvec min, dvec max, palpa_mesh *kept,
                           palpa_error *error)
{
    *kept = (palpa_mesh){0};
    keep_parts(mesh, min, max, kept);
    kept->vertices = calloc(3 * kept->vertex_count + 1, sizeof *kept->vertices);
    kept->triangles = calloc(3 * kept->triangle_count + 1, sizeof *kept->triangles);
    if (!kept->vertices || !kept->triangles) {
        palpa_free_mesh(kept);
        return PAL_NO_MEMORY(error);
    }
    memcpy(kept->vertices, mesh->vertices, 3 * mesh->vertex_count * sizeof *mesh->vertices);
    keep_parts(mesh, min, max, kept);
    return PALPA_OK;
}
