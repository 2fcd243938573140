/* The device draws the meshes. Outlines and rings are then inked over them on the host. */
#include <stdlib.h>

#include "geometry/mesh_check.h"
#include "io/picture/canvas.h"
#include "io/picture/framing.h"
#include "io/relay.h"
#include "palpa/picture_file.h"
#include "render/picture.h"

/* In pixels. Marks in neighbouring cells are one patch. */
enum {
    CELL = 10,
    SMALL_PATCH = 100,
    RING_MARGIN = 12
};

static const struct {
    palpa_color plain, marked;
    uint32_t outline;
} palettes[] = {{{0.88, 0.85, 0.78}, {1, 0.25, 0.18}, 0xd01010},
                {{0.72, 0.79, 0.84}, {0.2, 0.5, 1}, 0x1040d8}};

/* A box of pixels. */
typedef struct patch {
    bool used;
    dvec min, max;
} patch;

typedef struct drawing {
    const palpa_marked_mesh *meshes;
    size_t count;
    pal_canvas canvas;
    uint32_t *triangles; /* room for those of the largest mesh */
    patch *cells;
    size_t *waiting; /* room for every cell */
    size_t columns, rows;
} drawing;

static bool is_marked(palpa_marked_mesh part, size_t triangle)
{
    return part.marked && part.marked[triangle];
}

static dvec corner_of(const palpa_mesh *mesh, size_t corner)
{
    return dvec_at(mesh->vertices, mesh->triangles[corner]);
}

static void grow(patch *box, dvec min, dvec max)
{
    *box = box->used ? (patch){true, dvec_min(box->min, min), dvec_max(box->max, max)}
                     : (patch){true, min, max};
}

/* Adds a mesh's marked triangles, or its others. */
static palpa_status add_model(const drawing *d, palpa_renderer *renderer, size_t m, bool marked)
{
    const palpa_mesh *mesh = d->meshes[m].mesh;
    size_t corners = 0;
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
        if (is_marked(d->meshes[m], i / 3) == marked)
            d->triangles[corners++] = mesh->triangles[i];
    if (corners == 0)
        return PALPA_OK;
    palpa_model_def def = palpa_default_model_def();
    def.vertices = palpa_doubles(mesh->vertices, mesh->vertex_count);
    def.triangles = palpa_indices(d->triangles, corners / 3);
    def.color = marked ? palettes[m % 2].marked : palettes[m % 2].plain;
    def.gloss = 0.15;
    palpa_model *model;
    return palpa_add_model(renderer, &def, &model);
}

static palpa_status render(const drawing *d, palpa_context *context, palpa_camera camera)
{
    palpa_renderer_def def = palpa_default_renderer_def();
    def.background = (palpa_color){1, 1, 1};
    palpa_renderer *renderer;
    palpa_status status = palpa_create_renderer(context, &def, &renderer);
    for (size_t i = 0; i < 2 * d->count && status == PALPA_OK; i++)
        status = add_model(d, renderer, i / 2, i % 2 == 0);
    if (status == PALPA_OK)
        status = palpa_render(renderer, camera, d->canvas.picture);
    palpa_destroy_renderer(renderer);
    return status;
}

static void draw_outlines(drawing *d, const pal_framing *view, size_t m)
{
    const palpa_mesh *mesh = d->meshes[m].mesh;
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
        if (is_marked(d->meshes[m], i / 3))
            pal_trace_line(
                &d->canvas, pal_pixel_of(view, d->canvas.picture, corner_of(mesh, i)),
                pal_pixel_of(view, d->canvas.picture, corner_of(mesh, i - i % 3 + (i + 1) % 3)),
                1.2);

    const size_t width = d->canvas.picture.width;
    for (size_t y = (size_t)d->canvas.top; y < (size_t)d->canvas.bottom; y++)
        for (size_t x = (size_t)d->canvas.left; x < (size_t)d->canvas.right; x++) {
            const dvec pixel = {(double)x + 0.5, (double)y + 0.5, 0};
            if (d->canvas.stencil[y * width + x])
                grow(&d->cells[y / CELL * d->columns + x / CELL], pixel, pixel);
        }
    pal_ink(&d->canvas, palettes[m % 2].outline);
}

/* Empties a cell and all that it is joined to, and returns the box of their pixels. */
static patch take_patch(const drawing *d, size_t first)
{
    patch whole = d->cells[first];
    d->cells[first].used = false;
    d->waiting[0] = first;
    for (size_t count = 1; count > 0;) {
        const size_t cell = d->waiting[--count];
        for (size_t k = 0; k < 9; k++) {
            const size_t x = cell % d->columns + k % 3 - 1, y = cell / d->columns + k / 3 - 1;
            if (x >= d->columns || y >= d->rows || !d->cells[y * d->columns + x].used)
                continue;
            patch *next = &d->cells[y * d->columns + x];
            grow(&whole, next->min, next->max);
            next->used = false;
            d->waiting[count++] = y * d->columns + x;
        }
    }
    return whole;
}

static void draw_rings(drawing *d)
{
    for (size_t cell = 0; cell < d->columns * d->rows; cell++) {
        if (!d->cells[cell].used)
            continue;
        const patch found = take_patch(d, cell);
        const dvec half = dvec_scale(dvec_sub(found.max, found.min), 0.5);
        if (2 * dvec_length(half) <= SMALL_PATCH)
            pal_trace_ring(&d->canvas, (pal_point){found.min.x + half.x, found.min.y + half.y},
                           dvec_length(half) + RING_MARGIN, 2.5);
    }
    pal_ink(&d->canvas, 0x202020);
}

static palpa_status draw(drawing *d, palpa_context *context, const double from[3])
{
    const palpa_camera camera = pal_frame_meshes(d->meshes, d->count, from, d->canvas.picture);
    PAL_TRY(render(d, context, camera));
    const pal_framing view = pal_begin_framing(camera);
    for (size_t m = d->count; m-- > 0;)
        draw_outlines(d, &view, m);
    draw_rings(d);
    return PALPA_OK;
}

palpa_status palpa_draw_marks(palpa_context *context, const palpa_marked_mesh *meshes, size_t count,
                              const double from[3], palpa_picture picture, palpa_error *error)
{
    if (!context || (count && !meshes))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "marks: the %s is NULL",
                        context ? "list of meshes" : "context");
    if (from && !(dvec_is_finite(dvec_at(from, 0)) && (from[0] || from[1] || from[2])))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "marks: from is %g, %g, %g, but must be finite and not zero", from[0],
                        from[1], from[2]);
    PAL_TRY(pal_check_picture(picture, 1, 1, error));
    size_t most = 1;
    for (size_t m = 0; m < count; m++) {
        PAL_TRY(pal_check_mesh(meshes[m].mesh, error));
        if (meshes[m].mesh->triangle_count > most)
            most = meshes[m].mesh->triangle_count;
    }

    const size_t columns = picture.width / CELL + 1, rows = picture.height / CELL + 1;
    drawing d = {.meshes = meshes,
                 .count = count,
                 .canvas = {.picture = picture, .stencil = calloc(picture.width, picture.height)},
                 .triangles = calloc(most, 3 * sizeof(uint32_t)),
                 .cells = calloc(columns * rows, sizeof(patch)),
                 .waiting = calloc(columns * rows, sizeof(size_t)),
                 .columns = columns,
                 .rows = rows};
    const palpa_status status = d.canvas.stencil && d.triangles && d.cells && d.waiting
                                    ? pal_relay(context, draw(&d, context, from), error)
                                    : PAL_NO_MEMORY(error);
    free(d.canvas.stencil);
    free(d.triangles);
    free(d.cells);
    free(d.waiting);
    return status;
}
