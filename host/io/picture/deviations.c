/* Meshes in the colours of their distances from each other. The renderer blends two colours across
 * a triangle, so triangles are cut small, and each stretch of the scale is a model of its own. */
#include <stdlib.h>
#include <string.h>

#include "geometry/mesh_check.h"
#include "io/picture/chart.h"
#include "io/picture/framing.h"
#include "io/relay.h"
#include "render/picture.h"

enum {
    BANDS = 4,
    EDGES_ACROSS = 160,  /* the diagonal, once the triangles are cut */
    MOST_ADDED = 600000, /* triangles, by cutting; past that, edges stay longer */
    EMS_ABOVE = 4,       /* for the captions */
    EMS_BELOW = 7,       /* for the legend */
    CAPTION_SIZE = 600
};

/* Told apart by hue, since shading changes their lightness. */
static const palpa_color stops[BANDS + 1] = {
    {0.25, 0.4, 0.95}, {0.2, 0.8, 0.9}, {0.35, 0.82, 0.3}, {1, 0.85, 0.15}, {0.92, 0.12, 0.1}};

typedef struct drawing {
    palpa_context *context;
    const palpa_mesh *const *meshes;
    const char *const *names;
    size_t count;
    const palpa_hausdorff *found;
    palpa_hierarchy *trees[2];
    double top; /* of the scale */
    palpa_status *status;
} drawing;

/* A mesh cut small. Each triangle has vertices of its own. */
typedef struct painting {
    double *vertices; /* NULL while the triangles are only counted */
    float *distances;
    uint32_t *corners;
    size_t count, most;
    double longest;     /* edge, squared */
    pal_point farthest; /* in the view */
    bool hidden;
} painting;

static double squared(dvec a, dvec b)
{
    return dvec_dot(dvec_sub(a, b), dvec_sub(a, b));
}

static void cut_small(painting *p, dvec a, dvec b, dvec c)
{
    const dvec corners[5] = {a, b, c, a, b};
    int k = squared(b, c) > squared(a, b) ? 1 : 0;
    k = squared(c, a) > squared(corners[k], corners[k + 1]) ? 2 : k;
    if (p->count <= p->most && squared(corners[k], corners[k + 1]) > p->longest) {
        const dvec middle = dvec_scale(dvec_add(corners[k], corners[k + 1]), 0.5);
        cut_small(p, corners[k], middle, corners[k + 2]);
        cut_small(p, middle, corners[k + 1], corners[k + 2]);
        return;
    }
    for (size_t i = 0; i < 3 && p->vertices; i++)
        dvec_put(p->vertices, 3 * p->count + i, corners[i]);
    p->count++;
}

static size_t cut_mesh(painting *p, const palpa_mesh *mesh)
{
    p->count = 0;
    for (const uint32_t *v = mesh->triangles; v < mesh->triangles + 3 * mesh->triangle_count;
         v += 3)
        cut_small(p, dvec_at(mesh->vertices, v[0]), dvec_at(mesh->vertices, v[1]),
                  dvec_at(mesh->vertices, v[2]));
    return p->count;
}

static palpa_status measure(const drawing *d, int side, double diagonal, painting *p)
{
    const palpa_mesh *mesh = d->meshes[side];
    p->most = mesh->triangle_count + MOST_ADDED;
    p->longest = diagonal * diagonal / (EDGES_ACROSS * EDGES_ACROSS);
    while (cut_mesh(p, mesh) > p->most)
        p->longest = fmax(2 * p->longest, 0x1p-1000);
    p->vertices = calloc(p->count + 1, 9 * sizeof *p->vertices);
    p->distances = calloc(p->count + 1, 3 * sizeof *p->distances);
    p->corners = calloc(p->count + 1, 3 * sizeof *p->corners);
    if (!p->vertices || !p->distances || !p->corners)
        return PALPA_OUT_OF_MEMORY;
    cut_mesh(p, mesh);

    const palpa_array none = {0};
    return palpa_find_closest(d->trees[!side], palpa_doubles(p->vertices, 3 * p->count),
                              palpa_floats(p->distances, 3 * p->count), none, none);
}

static int band_of(double share)
{
    return (int)fmin(share * BANDS, BANDS - 1);
}

static palpa_status add_band(const drawing *d, const painting *p, int band,
                             palpa_renderer *renderer)
{
    size_t count = 0;
    for (uint32_t v = 0; v < 3 * p->count; v++) {
        const float *own = p->distances + v - v % 3;
        if (band_of(((double)own[0] + own[1] + own[2]) / (3 * d->top)) == band)
            p->corners[count++] = v;
    }
    if (count == 0)
        return PALPA_OK;
    palpa_model_def def = palpa_default_model_def();
    def.vertices = palpa_doubles(p->vertices, 3 * p->count);
    def.triangles = palpa_indices(p->corners, count / 3);
    def.color = stops[band];
    def.highlight = stops[band + 1];
    def.gloss = 0.1;
    palpa_model *model = NULL;
    PAL_TRY(palpa_add_model(renderer, &def, &model));
    return palpa_paint_model(model, palpa_floats(p->distances, 3 * p->count), d->top * band / BANDS,
                             d->top * (band + 1) / BANDS);
}

/* Towards the farthest point from the middle, and out of its face. A little from the usual side
 * too, so that no face is seen square on. */
static dvec choose_direction(const drawing *d, int side, dvec middle)
{
    const palpa_mesh *mesh = d->meshes[side];
    const palpa_deviation *found = &d->found->sides[side];
    const uint32_t *v = mesh->triangles + 3 * (size_t)found->triangles[side];
    const dvec a = dvec_at(mesh->vertices, v[0]), usual = {0.4, -1, 0.8};
    const dvec out = dvec_sub(dvec_at(found->points[side], 0), middle);
    const dvec normal = dvec_cross(dvec_sub(dvec_at(mesh->vertices, v[1]), a),
                                   dvec_sub(dvec_at(mesh->vertices, v[2]), a));
    if (found->distance == 0 || !(dvec_length(out) > 0 && dvec_length(normal) > 0))
        return usual;
    const dvec way =
        dvec_add(dvec_scale(out, 0.7 / dvec_length(out)),
                 dvec_scale(normal, copysign(1, dvec_dot(normal, out)) / dvec_length(normal)));
    return dvec_add(way, dvec_scale(usual, 0.35));
}

static palpa_status find_farthest(const drawing *d, int side, const pal_framing *framing,
                                  palpa_picture view, painting *p)
{
    const dvec point = dvec_at(d->found->sides[side].points[side], 0);
    const palpa_array none = {0};
    double way[3], reached = 0;
    dvec_put(way, 0, dvec_sub(point, dvec_at(framing->camera.eye, 0)));
    PAL_TRY(palpa_cast_rays(d->trees[side], palpa_doubles(framing->camera.eye, 1),
                            palpa_doubles(way, 1), palpa_doubles(&reached, 1), none, none));
    p->farthest = pal_pixel_of(framing, view, point);
    p->hidden = reached < 0.998;
    return PALPA_OK;
}

static palpa_status render_side(const drawing *d, int side, painting *p, palpa_picture view)
{
    palpa_mesh_measures box;
    PAL_TRY(palpa_measure_mesh(d->meshes[side], &box, NULL));
    const dvec low = dvec_at(box.min, 0), high = dvec_at(box.max, 0);
    PAL_TRY(measure(d, side, sqrt(squared(low, high)), p));
    double from[3];
    dvec_put(from, 0, choose_direction(d, side, dvec_scale(dvec_add(low, high), 0.5)));
    const pal_framing framing = pal_begin_framing(
        pal_frame_meshes(&(palpa_marked_mesh){d->meshes[side], NULL}, 1, from, view));
    PAL_TRY(find_farthest(d, side, &framing, view, p));

    palpa_renderer_def def = palpa_default_renderer_def();
    def.background = (palpa_color){1, 1, 1};
    palpa_renderer *renderer = NULL;
    palpa_status status = palpa_create_renderer(d->context, &def, &renderer);
    for (int band = 0; band < BANDS && status == PALPA_OK; band++)
        status = add_band(d, p, band, renderer);
    if (status == PALPA_OK)
        status = palpa_render(renderer, framing.camera, view);
    palpa_destroy_renderer(renderer);
    return status;
}

static palpa_status draw_side(const drawing *d, int side, pal_chart *page)
{
    const palpa_picture all = page->canvas.picture;
    const size_t width = all.width / d->count, left = (size_t)side * width;
    const size_t top = (size_t)(EMS_ABOVE * page->em);
    const size_t height = all.height - top - (size_t)(EMS_BELOW * page->em);
    const palpa_picture view = {malloc(3 * width * height), width, height};
    painting p = {0};
    const palpa_status status = view.pixels ? render_side(d, side, &p, view) : PALPA_OUT_OF_MEMORY;
    for (size_t y = 0; y < height && status == PALPA_OK; y++)
        memcpy(all.pixels + 3 * ((top + y) * all.width + left), view.pixels + 3 * y * width,
               3 * width);
    free(view.pixels);
    free(p.vertices);
    free(p.distances);
    free(p.corners);

    const double distance = d->found->sides[side].distance;
    const pal_point at = {p.farthest.x + (double)left, p.farthest.y + (double)top};
    for (int turn = 0; turn < 2 && distance > 0; turn++) {
        pal_trace_ring(&page->canvas, at, page->em, page->em * (turn ? 0.15 : 0.35));
        pal_ink(&page->canvas, turn ? PAL_TITLE_INK : 0xffffff);
    }
    char caption[CAPTION_SIZE];
    snprintf(caption, sizeof caption, "up to %.4g%s: %s from %s", distance,
             p.hidden && distance > 0 ? " (hidden)" : "", d->names[side], d->names[!side]);
    pal_draw_text(page, caption, (pal_point){(double)left + (double)width / 2, 2.6 * page->em},
                  pal_chart_style(page, 0.5, (double)width - 2 * page->em));
    return status;
}

/* The renderer blends the squares of a colour's parts. */
static uint32_t blend(double low, double high, double share)
{
    return (uint32_t)lround(255 * sqrt(low * low * (1 - share) + high * high * share));
}

static void draw_legend(const drawing *d, pal_chart *page)
{
    const palpa_picture all = page->canvas.picture;
    const double em = page->em, left = round((double)all.width / 5), width = 3 * left;
    const double top = (double)all.height - (EMS_BELOW - 0.5) * em, bottom = top + 1.3 * em;
    for (int x = 0; x <= width; x++) {
        const int band = band_of(x / width);
        const palpa_color a = stops[band], b = stops[band + 1];
        const double share = x / width * BANDS - band;
        pal_draw_rule(page, (pal_point){left + x, top}, (pal_point){left + x, bottom},
                      blend(a.red, b.red, share) << 16 | blend(a.green, b.green, share) << 8 |
                          blend(a.blue, b.blue, share));
    }
    const pal_axis axis = pal_fit_axis(0, d->top, width / (9 * em), false);
    for (long long tick = axis.first; tick <= axis.last; tick++) {
        const double x = left + pal_place_tick(&axis, tick) * width;
        pal_draw_rule(page, (pal_point){x, bottom}, (pal_point){x, bottom + 0.4 * em},
                      PAL_AXIS_INK);
        pal_draw_text(page, pal_label_tick(&axis, tick).text, (pal_point){x, bottom + 2 * em},
                      pal_chart_style(page, 0.5, INFINITY));
    }
    pal_draw_text(page, "distance from the other surface, in the meshes' unit",
                  (pal_point){left + width / 2, bottom + 4.2 * em},
                  pal_chart_style(page, 0.5, (double)all.width));
}

static void draw(pal_chart *page, const void *data)
{
    const drawing *d = data;
    const palpa_picture all = page->canvas.picture;
    page->em =
        fmax(round(fmin((double)all.width / (double)d->count / 53, (double)all.height / 60)), 7);
    for (int side = 0; side < (int)d->count && *d->status == PALPA_OK; side++)
        *d->status = draw_side(d, side, page);
    draw_legend(d, page);
}

palpa_status palpa_draw_deviations(palpa_context *context, const palpa_mesh *const meshes[2],
                                   const char *const names[2], size_t count,
                                   const palpa_hausdorff *found, palpa_picture picture,
                                   palpa_error *error)
{
    if (!context || !meshes || !names || !names[0] || !names[1] || !found)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "deviations: an argument is NULL");
    if (count < 1 || count > 2)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "deviations: count is %zu, but must be 1 or 2", count);
    PAL_TRY(pal_check_mesh(meshes[0], error));
    PAL_TRY(pal_check_mesh(meshes[1], error));
    double top = found->tolerance;
    for (size_t side = 0; side < count; side++) {
        const palpa_deviation *own = &found->sides[side];
        top = fmax(top, own->distance);
        if (own->triangles[0] >= meshes[0]->triangle_count ||
            own->triangles[1] >= meshes[1]->triangle_count || !(top > 0 && isfinite(top)) ||
            !dvec_is_finite(dvec_at(own->points[side], 0)))
            return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                            "deviations: side %zu was not measured between these meshes", side);
    }
    palpa_status status = PALPA_OK;
    drawing d = {context, meshes, names, count, found, {NULL, NULL}, top, &status};
    for (int side = 0; side < 2 && status == PALPA_OK; side++) {
        const palpa_mesh *m = meshes[side];
        status =
            palpa_create_hierarchy(context, palpa_doubles(m->vertices, m->vertex_count),
                                   palpa_indices(m->triangles, m->triangle_count), &d.trees[side]);
    }
    const palpa_status drawn = pal_draw_chart(picture, draw, &d, error);
    palpa_destroy_hierarchy(d.trees[0]);
    palpa_destroy_hierarchy(d.trees[1]);
    PAL_TRY(drawn);
    return status == PALPA_OUT_OF_MEMORY
               ? PAL_FAIL(error, status, "out of memory for the picture of deviations")
               : pal_relay(context, status, error);
}
