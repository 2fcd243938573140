#include "dynamics/display.h"

#include <stdlib.h>
#include <string.h>

#include "collision/internal.h"
#include "dynamics/display_layout.h"
#include "geometry/topology.h"
#include "meshing/embedding.h"
#include "runtime/array.h"
#include "runtime/float_mode.h"

/* Triangles that count towards one normal, so that no device cuts its loop short. */
enum {
    LARGEST_FAN = 4096
};

struct pal_display {
    size_t sharers; /* copies of its first body: nothing in it lasts but the mesh */
    size_t vertex_count, triangle_count;
    uint32_t *triangles;
    pal_buffer vertices, first, fans, places; /* as the kernels take them */
    pal_view positions, normals;
};

extern const pal_text pal_display_program[];

static const pal_kernel place_display = {"place_display", pal_display_program, "bbuffffbbs",
                                         PAL_SCALAR, sizeof(pal_spacing)};
static const pal_kernel find_display_normals = {"find_display_normals", pal_display_program,
                                                "bbbbs", PAL_SCALAR, sizeof(pal_spacing)};

const pal_kernel *const pal_display_kernels[] = {&place_display, &find_display_normals, NULL};

palpa_display_def palpa_default_display_def(void)
{
    return (palpa_display_def){
        .size = sizeof(palpa_display_def), .scale = 1, .pose = palpa_pose_at(0, 0, 0)};
}

static void free_display(palpa_context *context, pal_display *display)
{
    if (!display || display->sharers-- > 0)
        return;
    pal_buffer *buffers[] = {
        &display->vertices,          &display->first,          &display->fans, &display->places,
        &display->positions.staging, &display->normals.staging};
    for (size_t i = 0; i < PAL_LENGTH(buffers); i++)
        pal_release(context, buffers[i]);
    free(display->triangles);
    free(display);
}

void pal_share_display(const palpa_body *copy)
{
    if (copy->soft.display)
        copy->soft.display->sharers++;
}

void pal_free_display(palpa_body *body)
{
    free_display(body->world->context, body->soft.display);
    body->soft.display = NULL;
}

/* What attaching needs on the host. Points are in the body's frame and unit. */
typedef struct attaching {
    palpa_body *body;
    pal_display *display;
    double *points, *rest;
    pal_embedded *embedded;
    display_vertex *records;
    pal_lists corners;
    uint32_t *fans;
} attaching;

static dvec into_frame(const pal_soft *soft, dvec point)
{
    return dvec_scale(dvec_sub(point, soft->origin), 1 / soft->unit);
}

static palpa_status take_mesh(attaching *work, const palpa_display_def *def)
{
    const palpa_body *body = work->body;
    palpa_context *context = body->world->context;
    const size_t count = def->vertices.count;
    palpa_error what;
    pal_set_message(&what, "%s: display mesh", body->name);
    PAL_TRY(pal_check_pose(def->pose, what.message, pal_error(context)));
    PAL_TRY(pal_check_setting(body, "the display mesh's scale", def->scale, 0x1p-1022));
    PAL_TRY(pal_copy_reals(context, def->vertices, 3, what.message, &work->points));
    PAL_TRY(pal_copy_indices(context, def->triangles, 3, count, what.message,
                             &work->display->triangles));
    work->display->vertex_count = count;
    work->display->triangle_count = def->triangles.count;
    const pal_transform placement = pal_pose_transform(def->pose);
    for (size_t v = 0; v < count; v++) {
        const dvec scaled = dvec_scale(dvec_at(work->points, v), def->scale);
        const dvec point = into_frame(&body->soft, pal_transform_point(&placement, scaled));
        if (!(dvec_length(point) <= PALPA_MAX_COORDINATE))
            return PAL_REFUSE_BODY(body, "display vertex %zu is far out of range; check scale", v);
        dvec_put(work->points, v, point);
    }
    return pal_list_corners(work->display->triangles, def->triangles.count, 3, count,
                            &work->corners, pal_error(context));
}

static palpa_status embed_vertices(attaching *work)
{
    const palpa_body *body = work->body;
    const pal_soft *soft = &body->soft;
    const size_t count = work->display->vertex_count;
    work->rest = calloc(3 * body->vertex_count, sizeof *work->rest);
    work->embedded = calloc(count, sizeof *work->embedded);
    if (!work->rest || !work->embedded)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    for (size_t v = 0; v < body->vertex_count; v++)
        if (soft->slots[v] != PAL_NO_SLOT)
            dvec_put(work->rest, v, into_frame(soft, dvec_at(soft->rest, v)));
    const palpa_mesh solid = {.vertices = work->rest,
                              .tets = soft->tets,
                              .vertex_count = body->vertex_count,
                              .tet_count = body->tet_count};
    return pal_embed_points(body->world->context, &solid, work->points, count, work->embedded);
}

/* A vertex that the triangles leave out may lie anywhere. */
static palpa_status check_reach(const attaching *work, double reach)
{
    const palpa_body *body = work->body;
    for (size_t v = 0; v < work->display->vertex_count; v++) {
        const double gap = work->embedded[v].gap * body->soft.unit;
        const bool is_used = work->corners.first[v] < work->corners.first[v + 1];
        if (gap > reach && (is_used || !work->display->triangle_count))
            return PAL_REFUSE_BODY(
                body,
                "display vertex %zu is %.3g m from its tets, which are only %.3g "
                "m across; check the display mesh's scale and pose",
                v, gap, body->soft.size);
    }
    return PALPA_OK;
}

static palpa_status send_vertices(attaching *work)
{
    const pal_soft *soft = &work->body->soft;
    palpa_context *context = work->body->world->context;
    const size_t count = work->display->vertex_count;
    work->records = calloc(count, sizeof *work->records);
    if (!work->records)
        return PAL_NO_MEMORY(pal_error(context));
    for (size_t v = 0; v < count; v++) {
        const pal_embedded *embedded = &work->embedded[v];
        display_vertex *record = &work->records[v];
        for (size_t k = 0; k < 4; k++)
            record->corners[k] = state_address(
                soft->slots[soft->tets[4 * (size_t)embedded->tet + k]] - soft->first_slot);
        /* No product with a shift can then be a denormal. */
        for (size_t k = 0; k < 3; k++)
            record->weights[k] =
                fabs(embedded->weights[k + 1]) < 0x1p-30 ? 0 : (float)embedded->weights[k + 1];
        pal_put_floats(record->rest, 1, dvec_at(work->points, v));
    }
    PAL_TRY(pal_reserve(context, &work->display->places, count * 4 * sizeof(float)));
    return pal_upload(context, &work->display->vertices, count * sizeof *work->records,
                      work->records);
}

/* A fan that is too large is thinned evenly. */
static palpa_status send_fans(attaching *work)
{
    pal_display *display = work->display;
    palpa_context *context = work->body->world->context;
    uint32_t *first = work->corners.first, kept = 0;
    work->fans = calloc(6 * display->triangle_count + 2, sizeof *work->fans);
    if (!work->fans)
        return PAL_NO_MEMORY(pal_error(context));
    for (size_t v = 0; v < display->vertex_count; v++) {
        const uint32_t start = first[v], step = (first[v + 1] - start) / LARGEST_FAN + 1;
        first[v] = kept;
        for (uint32_t i = start; i < first[v + 1]; i += step, kept++) {
            const size_t corner = work->corners.items[i];
            for (size_t k = 0; k < 2; k++)
                work->fans[2 * (size_t)kept + k] =
                    display->triangles[corner / 3 * 3 + (corner + 1 + k) % 3];
        }
    }
    first[display->vertex_count] = kept;
    PAL_TRY(pal_upload(context, &display->first, (display->vertex_count + 1) * 4, first));
    return pal_upload(context, &display->fans, ((size_t)kept + 1) * 8, work->fans);
}

static palpa_status attach(attaching *work, const palpa_display_def *def)
{
    work->display = calloc(1, sizeof *work->display);
    if (!work->display)
        return PAL_NO_MEMORY(pal_error(work->body->world->context));
    PAL_TRY(take_mesh(work, def));
    PAL_TRY(embed_vertices(work));
    PAL_TRY(check_reach(work, def->max_gap > 0 ? def->max_gap : work->body->soft.size / 2));
    PAL_TRY(send_vertices(work));
    PAL_TRY(send_fans(work));
    return pal_prepare_kernels(work->body->world->context, pal_display_kernels);
}

static palpa_status replace_display(palpa_body *body, const palpa_display_def *def)
{
    attaching work = {.body = body};
    const bool is_empty = def->vertices.count == 0 && def->triangles.count == 0;
    const palpa_status status = is_empty ? PALPA_OK : attach(&work, def);
    if (status == PALPA_OK) {
        pal_free_display(body);
        body->soft.display = work.display;
    } else {
        free_display(body->world->context, work.display);
    }
    pal_free_lists(&work.corners);
    free(work.points);
    free(work.rest);
    free(work.embedded);
    free(work.records);
    free(work.fans);
    return status;
}

palpa_status palpa_attach_display(palpa_body *body, const palpa_display_def *def)
{
    PAL_TRY(pal_require_type(body, PALPA_SOFT));
    PAL_TRY(pal_check_size(pal_error(body->world->context), def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_display_def()"));
    if (!body->tet_count)
        return PAL_REFUSE_BODY(body, "%s", "a display mesh needs tets, and cloth has none");
    if (!(def->max_gap >= 0))
        return PAL_REFUSE_BODY(body, "max_gap is %g, but must not be negative", def->max_gap);
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, replace_display(body, def));
}

size_t palpa_display_vertex_count(const palpa_body *body)
{
    return body && body->soft.display ? body->soft.display->vertex_count : 0;
}

size_t palpa_display_triangle_count(const palpa_body *body)
{
    return body && body->soft.display ? body->soft.display->triangle_count : 0;
}

static palpa_status require_display(const palpa_body *body)
{
    if (!body)
        return PALPA_INVALID_ARGUMENT;
    if (!body->soft.display)
        return PAL_REFUSE_BODY(body, "%s", "it has no display mesh; see palpa_attach_display()");
    return PALPA_OK;
}

palpa_status palpa_read_display_triangles(palpa_body *body, palpa_array triangles)
{
    PAL_TRY(require_display(body));
    const pal_display *display = body->soft.display;
    return pal_deliver(body->world->context,
                       palpa_indices(display->triangles, display->triangle_count), triangles, 3,
                       body->name);
}

static palpa_status check_output(const palpa_body *body, palpa_array array, const char *what)
{
    const size_t count = body->soft.display->vertex_count;
    if (array.count && array.count != count)
        return PAL_REFUSE_BODY(body, "%s has %zu items, but the display mesh has %zu vertices",
                               what, array.count, count);
    return pal_check_array(body->world->context, array, 3, false, what);
}

static palpa_status queue_display(palpa_body *body, dvec origin, palpa_array positions,
                                  palpa_array normals)
{
    const palpa_world *world = body->world;
    palpa_context *context = world->context;
    pal_display *display = body->soft.display;
    PAL_TRY(pal_view_output(context, &display->positions, positions, 3));
    PAL_TRY(pal_view_output(context, &display->normals, normals, 3));
    PAL_TRY(PAL_LAUNCH(context, &place_display, display->vertex_count,
                       PAL_BUFFER(display->vertices), PAL_BUFFER(world->states[PAL_NOW]),
                       PAL_UINT(state_address(body->soft.first_slot)), PAL_FLOAT(body->soft.unit),
                       PAL_FLOAT(pal_narrow(origin.x)), PAL_FLOAT(pal_narrow(origin.y)),
                       PAL_FLOAT(pal_narrow(origin.z)), PAL_BUFFER(display->places),
                       PAL_VIEW(display->positions)));
    if (normals.count)
        PAL_TRY(PAL_LAUNCH(context, &find_display_normals, display->vertex_count,
                           PAL_BUFFER(display->first), PAL_BUFFER(display->fans),
                           PAL_BUFFER(display->places), PAL_VIEW(display->normals)));
    PAL_TRY(pal_collect_output(context, &display->positions, positions, 3));
    return pal_collect_output(context, &display->normals, normals, 3);
}

/* Doubles get the origin on the host, and so lose nothing by being far from the world's. */
static palpa_status read_display(palpa_body *body, palpa_array positions, palpa_array normals)
{
    const dvec origin = pal_frame_origin(&body->soft);
    const bool in_doubles = positions.data && positions.type == PALPA_FLOAT64;
    const palpa_status queued =
        queue_display(body, in_doubles ? (dvec){0} : origin, positions, normals);
    if (!positions.data && !normals.data)
        return queued;
    PAL_TRY(pal_wait_after(body->world->context, queued));
    const size_t stride = positions.stride ? positions.stride : sizeof(dvec);
    for (size_t v = 0; in_doubles && v < positions.count; v++) {
        char *item = (char *)positions.data + positions.offset + v * stride;
        dvec point;
        memcpy(&point, item, sizeof point);
        point = dvec_add(point, origin);
        memcpy(item, &point, sizeof point);
    }
    return PALPA_OK;
}

palpa_status palpa_read_display(palpa_body *body, palpa_array positions, palpa_array normals)
{
    PAL_TRY(require_display(body));
    PAL_TRY(check_output(body, positions, "positions"));
    PAL_TRY(check_output(body, normals, "normals"));
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, read_display(body, positions, normals));
}
