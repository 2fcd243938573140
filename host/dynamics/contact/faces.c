#include "dynamics/contact/faces.h"

#include <stdlib.h>
#include <string.h>

#include "collision/records.h"
#include "geometry/topology.h"

typedef struct coloured_face {
    uint32_t colour;
    face face;
} coloured_face;

typedef struct workspace {
    coloured_face *sorted;
    face *faces;
    uint32_t *triangles, *numbers;
    uint8_t *owned;
} workspace;

/* Points of a posed body that are at one place count as one, so that a soup has no more pairs than
 * a welded mesh. */
static palpa_status find_twins(const palpa_body *body, uint32_t *twins)
{
    if (pal_is_posed(body))
        return pal_find_twins(body->rigid.points, body->vertex_count, twins,
                              pal_error(body->world->context));
    for (uint32_t v = 0; v < body->vertex_count; v++)
        twins[v] = v;
    return PALPA_OK;
}

static palpa_status sort_by_colour(const palpa_body *body, const workspace *work)
{
    uint32_t colours = 0;
    PAL_TRY(pal_colour_triangles(work->triangles, body->triangle_count, body->vertex_count,
                                 work->numbers, &colours, pal_error(body->world->context)));
    for (size_t t = 0; t < body->triangle_count; t++)
        work->sorted[t] = (coloured_face){work->numbers[t], work->faces[t]};
    pal_sort_records(
        &(pal_records){sizeof *work->sorted, 5, .items = work->sorted, body->triangle_count});
    for (size_t t = 0; t < body->triangle_count; t++)
        work->faces[t] = work->sorted[t].face;
    return PALPA_OK;
}

static palpa_status append(palpa_body *body, const workspace *work)
{
    palpa_world *world = body->world;
    const size_t count = body->triangle_count;
    PAL_TRY(find_twins(body, work->numbers));
    for (size_t i = 0; i < 3 * count; i++)
        work->triangles[i] = work->numbers[body->triangles[i]];
    PAL_TRY(pal_assign_features(work->triangles, count, body->vertex_count, work->owned,
                                pal_error(world->context)));
    for (size_t i = 0; i < 3 * count; i++) {
        const uint32_t v = work->triangles[i];
        work->faces[i / 3].corner[i % 3] =
            pal_is_posed(body) ? body->rigid.first_point + v : body->soft.slots[v];
        work->faces[i / 3].owned = work->owned[i / 3];
        work->faces[i / 3].body = body->soft.index;
    }
    if (pal_is_soft(body))
        PAL_TRY(sort_by_colour(body, work));
    body->soft.first_face = (uint32_t)world->shared.faces.count;
    body->soft.face_count = (uint32_t)count;
    return pal_append(world->context, &world->shared.faces, work->faces, count, sizeof(face));
}

palpa_status pal_append_faces(palpa_body *body)
{
    const size_t count = body->triangle_count;
    const workspace work = {calloc(count, sizeof(coloured_face)), calloc(count, sizeof(face)),
                            calloc(count, 3 * sizeof(uint32_t)),
                            calloc(count + body->vertex_count, sizeof(uint32_t)), calloc(count, 1)};
    const palpa_status status =
        work.sorted && work.faces && work.triangles && work.numbers && work.owned
            ? append(body, &work)
            : PAL_NO_MEMORY(pal_error(body->world->context));
    free(work.sorted);
    free(work.faces);
    free(work.triangles);
    free(work.numbers);
    free(work.owned);
    return status;
}

palpa_status pal_find_outward(const palpa_body *body, const double *points, double *outward)
{
    uint32_t *twins = malloc(body->vertex_count * sizeof *twins);
    const palpa_status status =
        twins ? find_twins(body, twins) : PAL_NO_MEMORY(pal_error(body->world->context));
    memset(outward, 0, body->vertex_count * sizeof(double[3]));
    for (size_t i = 0; i < 3 * body->triangle_count && status == PALPA_OK; i++) {
        const uint32_t *corners = body->triangles + i / 3 * 3, v = twins[body->triangles[i]];
        const dvec next = dvec_sub(dvec_at(points, corners[(i + 1) % 3]), dvec_at(points, v));
        const dvec last = dvec_sub(dvec_at(points, corners[(i + 2) % 3]), dvec_at(points, v));
        /* Weighted by the sine of the corner's angle, so that fine and coarse sides count alike. */
        const double lengths = fmax(dvec_length(next) * dvec_length(last), 1e-300);
        dvec_put(outward, v,
                 dvec_add(dvec_at(outward, v), dvec_scale(dvec_cross(next, last), 1 / lengths)));
    }
    for (size_t v = 0; v < body->vertex_count && status == PALPA_OK; v++) {
        const dvec sum = dvec_at(outward, twins[v]);
        dvec_put(outward, v, dvec_scale(sum, 1 / fmax(dvec_length(sum), 1e-300)));
    }
    free(twins);
    return status;
}
