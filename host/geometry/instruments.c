#include "geometry/instruments.h"

#include <string.h>

#include "geometry/angle.h"
#include "geometry/lattice.h"
#include "geometry/vector.h"
#include "runtime/error.h"

/* A box's surface, swept through upright rectangles. */
palpa_status pal_make_shovel(const palpa_shape_def *def, const uint32_t cells[3], palpa_mesh *mesh,
                             palpa_error *error)
{
    /* Each one's x, half width, bottom and top, in the blade's length, width and thickness. The
     * last column is how far it is raised, in the blade's length. */
    static const double sections[PAL_SHOVEL_PARTS + 1][5] = {{-2, 0.05, 0, 2, 1},
                                                             {-0.7, 0.05, 0, 2, 0.13},
                                                             {-0.5, 0.5, 0, 1, 0},
                                                             {0.2, 0.5, 0, 1, 0},
                                                             {0.5, 0.45, 0, 0.1, 0}};
    const double *size = def->extent;
    PAL_TRY(pal_make_lattice((uint32_t[]){PAL_SHOVEL_PARTS * cells[0], cells[1], 1}, false, mesh,
                             error));
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        const dvec p = dvec_at(mesh->vertices, v);
        const double along = (p.x + 1) / 2 * PAL_SHOVEL_PARTS;
        const size_t part = (size_t)fmin(along, PAL_SHOVEL_PARTS - 1);
        double s[5];
        for (int k = 0; k < 5; k++)
            s[k] = sections[part][k] +
                   (along - (double)part) * (sections[part + 1][k] - sections[part][k]);
        dvec_put(mesh->vertices, v,
                 (dvec){s[0] * size[0], p.y * s[1] * size[1],
                        s[p.z < 0 ? 2 : 3] * size[2] + s[4] * size[0]});
    }
    return PALPA_OK;
}

/* Four rings, each joined to the next: the block's top, the hole's, and then their bottoms. */
palpa_status pal_make_socket(const palpa_shape_def *def, const uint32_t cells[3], palpa_mesh *mesh,
                             palpa_error *error)
{
    static const double corners[5][2] = {{1, -1}, {1, 1}, {-1, 1}, {-1, -1}, {1, -1}};
    const uint32_t around = 2 * (cells[0] + cells[1]);
    *mesh = (palpa_mesh){.vertex_count = (size_t)4 * around, .triangle_count = (size_t)8 * around};
    PAL_TRY(pal_allocate_mesh(mesh, error));
    const dvec half = dvec_scale(dvec_at(def->extent, 0), 0.5);
    uint32_t *corner = mesh->triangles, step = 0;
    for (int side = 0; side < 4; side++) {
        const uint32_t count = cells[1 - side % 2];
        const double *from = corners[side], *to = corners[side + 1];
        for (uint32_t i = 0; i < count; i++, step++) {
            const double share = (double)i / count, angle = (side + share - 0.5) * PAL_PI / 2;
            const dvec outer = {half.x * (from[0] + share * (to[0] - from[0])),
                                half.y * (from[1] + share * (to[1] - from[1])), 0};
            const dvec inner = {def->radius * pal_cos(angle), def->radius * pal_sin(angle), 0};
            for (uint32_t ring = 0; ring < 4; ring++, corner += 6) {
                dvec point = ring == 1 || ring == 2 ? inner : outer;
                point.z = ring < 2 ? half.z : -half.z;
                const uint32_t here = ring * around, there = (ring + 1) % 4 * around,
                               next = (step + 1) % around;
                dvec_put(mesh->vertices, here + step, point);
                const uint32_t pair[6] = {here + step, here + next,  there + next,
                                          here + step, there + next, there + step};
                memcpy(corner, pair, sizeof pair);
            }
        }
    }
    return PALPA_OK;
}
