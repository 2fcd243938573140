#include "dynamics/ties/anchors.h"

#include <stdlib.h>

#include "dynamics/ties/store.h"
#include "meshing/embedding.h"

/* A spot that multiplies its vertices' moves, and the force on them, by more than this looks for
 * vertices that are farther apart. */
#define MOST_LEVERAGE 4

/* A cloth does not feel the torque of a force above its plane, and flutters if one small triangle's
 * tilt swings the point. So a height there counts this many times. */
#define CLOTH_LEVER 32

enum {
    MOST_TRIED = 2048 /* vertices, for one such spot */
};

palpa_status pal_check_couple(const palpa_body *body, const palpa_body *other)
{
    if (!body || !other)
        return body || other ? PAL_REFUSE_BODY(body ? body : other, "%s", "the other body is NULL")
                             : PALPA_INVALID_ARGUMENT;
    if (body == other)
        return PAL_REFUSE_BODY(body, "%s", "this call needs two bodies, and was given it twice");
    if (body->world != other->world || body->scene != other->scene)
        return PAL_REFUSE_BODY(body, "%s is in another %s", other->name,
                               body->world != other->world ? "world" : "scene");
    return PALPA_OK;
}

/* Of the first `count` vertices: the length, the area or the volume that they span, in proportion.
 */
static double span_of(const pal_shape *shape, const uint32_t *vertices, size_t count)
{
    dvec edges[3] = {{0}};
    for (size_t k = 1; k < count; k++)
        edges[k - 1] =
            dvec_sub(dvec_at(shape->points, vertices[k]), dvec_at(shape->points, vertices[0]));
    const dvec across = dvec_cross(edges[0], edges[1]);
    return count == 2   ? dvec_length(edges[0])
           : count == 3 ? dvec_length(across)
                        : fabs(dvec_dot(across, edges[2]));
}

static double lever_of(const pal_shape *shape, const pal_spot *spot)
{
    return fabs(spot->height) * (shape->body->type == PALPA_CLOTH ? CLOTH_LEVER : 1);
}

static double leverage_of(const pal_shape *shape, const pal_spot *spot, size_t count)
{
    const double span = span_of(shape, spot->vertex, count);
    double sum = lever_of(shape, spot) / sqrt(span);
    for (size_t k = 0; k < count; k++)
        sum += fabs(spot->weight[k]);
    return span > 0 ? sum : INFINITY;
}

/* A point that is far from its cell hangs from vertices that are about as far from each other. */
static pal_spot carry(const pal_shape *shape, dvec point, const uint32_t *cell, size_t count)
{
    const palpa_body *body = shape->body;
    const pal_spot near = pal_spot_at(shape, point, cell, count);
    if (leverage_of(shape, &near, count) <= MOST_LEVERAGE)
        return near;
    const dvec first = dvec_at(shape->points, cell[0]);
    const double reach = fmax(2 * dvec_length(dvec_sub(point, first)), lever_of(shape, &near));
    const size_t stride = body->triangle_count / MOST_TRIED + 1;
    uint32_t wide[4] = {cell[0]};
    for (size_t k = 1; k < count; k++) {
        uint32_t best = cell[k];
        double most = 0;
        for (size_t t = 0; t < body->triangle_count; t += stride) {
            wide[k] = body->triangles[3 * t + t % 3];
            if (dvec_length(dvec_sub(dvec_at(shape->points, wide[k]), first)) > reach)
                continue;
            const double span = span_of(shape, wide, k + 1);
            if (span > most)
                most = span, best = wide[k];
        }
        wide[k] = best;
    }
    const pal_spot far = pal_spot_at(shape, point, wide, count);
    return leverage_of(shape, &far, count) < leverage_of(shape, &near, count) ? far : near;
}

typedef struct workspace {
    double *points;
    pal_embedded *embedded;
    pal_probe *probes;
} workspace;

static palpa_status fix(pal_shape *carrier, pal_anchor *anchors, size_t count, workspace *work)
{
    const palpa_body *body = carrier->body;
    bool on_faces = body->tet_count == 0;
    for (size_t i = 0; i < count; i++) {
        dvec_put(work->points, i, work->probes[i].point = anchors[i].side[1].local);
        on_faces |= anchors[i].side[0].vertex[2] != PALPA_NO_VERTEX;
    }
    const palpa_mesh solid = {.vertices = carrier->points,
                              .tets = body->soft.tets,
                              .vertex_count = body->vertex_count,
                              .tet_count = body->tet_count};
    if (!on_faces)
        PAL_TRY(
            pal_embed_points(body->world->context, &solid, work->points, count, work->embedded));
    else if (!pal_is_posed(body))
        PAL_TRY(pal_probe_nearest(carrier, work->probes, count, sizeof(pal_probe)));
    for (size_t i = 0; i < count; i++) {
        const dvec point = work->probes[i].point;
        anchors[i].key = i;
        anchors[i].side[1] =
            pal_is_posed(body) ? pal_spot_at(carrier, point, NULL, 0)
            : on_faces
                ? carry(carrier, point, body->triangles + 3 * (size_t)work->probes[i].triangle, 3)
                : carry(carrier, point, solid.tets + 4 * (size_t)work->embedded[i].tet, 4);
        const dvec miss = dvec_sub(pal_locate_spot(carrier, &anchors[i].side[1]), point);
        if (!(dvec_length(miss) <= body->thickness + 1e-9 * dvec_length(carrier->origin)))
            return PAL_REFUSE_BODY(body, "%s", "it is flat where the tie would hold on to it");
    }
    return PALPA_OK;
}

palpa_status pal_fix_anchors(pal_shape *carrier, pal_pile *anchors)
{
    const size_t count = anchors->count;
    workspace work = {calloc(count, sizeof(double[3])), calloc(count, sizeof(pal_embedded)),
                      calloc(count, sizeof(pal_probe))};
    const palpa_status status = work.points && work.embedded && work.probes
                                    ? fix(carrier, anchors->items, count, &work)
                                    : PAL_NO_MEMORY(pal_error(carrier->body->world->context));
    free(work.points);
    free(work.embedded);
    free(work.probes);
    return status;
}

/* Four points round the lighter body's centre, as far out as its mass lies, so that they resist its
 * turning as quickly as its shifting. */
palpa_status pal_weld(const pal_shape *body, const pal_shape *other, pal_pile *anchors)
{
    static const dvec corners[] = {{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}};
    const bool is_lighter =
        pal_is_movable(body->body) &&
        (!pal_is_movable(other->body) || body->body->soft.mass <= other->body->soft.mass);
    const pal_shape *light = is_lighter ? body : other;
    const pal_rigid *rigid = &light->body->rigid;
    const double *t = rigid->inertia;
    const double reach = sqrt((t[0] + t[1] + t[2]) / (6 * light->body->soft.mass));
    anchors->count = 0;
    for (size_t k = 0; k < PAL_LENGTH(corners); k++) {
        const pal_spot own = {.local = dvec_add(rigid->centre, dvec_scale(corners[k], reach))};
        const dvec point = pal_locate_spot(light, &own);
        const pal_anchor anchor = {
            {pal_spot_at(body, point, NULL, 0), pal_spot_at(other, point, NULL, 0)}, {0, 0, 0}, k};
        PAL_TRY(PAL_PILE_UP(body->body->world, anchors, anchor));
    }
    return PALPA_OK;
}
