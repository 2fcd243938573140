#include "palpa/room.h"

#include <stdlib.h>
#include <string.h>

#include "geometry/angle.h"
#include "geometry/hash.h"
#include "geometry/vector.h"
#include "palpa/shapes.h"
#include "runtime/error.h"
#include "runtime/float_mode.h"

#define WALL 0.1       /* m thick */
#define FLOOR_GAP 0.02 /* m */
#define CABLE 0.0025   /* m in radius */

enum {
    MOST_PIECES = 100000,
    MOST_TRIES = 1000, /* to place one */
    PIPE_PARTS = 6     /* along it */
};

/* It is run twice: to count, while the mesh has no arrays, and then to fill them. */
typedef struct builder {
    const palpa_room_def *def;
    palpa_mesh *mesh;
    uint64_t draws;
    uint32_t sides; /* of what is round */
} builder;

/* Round a line from `start`. A section is `width` by `depth` in half sizes. */
typedef struct rod {
    dvec start, way;
    double length, width, depth;
} rod;

palpa_room_def palpa_default_room_def(void)
{
    return (palpa_room_def){sizeof(palpa_room_def), {5, 5, 2.6}, 0.55, 160, 117000, .seed = 0};
}

static double between(builder *b, double low, double high)
{
    const uint64_t bits = pal_mix_bits(pal_mix_bits(b->def->seed + 1) + b->draws++);
    return low + (high - low) * (double)(bits >> 11) * 0x1p-53;
}

static void add_triangle(builder *b, size_t x, size_t y, size_t z)
{
    palpa_mesh *m = b->mesh;
    if (m->triangles)
        memcpy(m->triangles + 3 * m->triangle_count,
               (uint32_t[]){(uint32_t)x, (uint32_t)y, (uint32_t)z}, 3 * sizeof(uint32_t));
    m->triangle_count++;
}

/* With 4 sides it is a box. */
static void add_rod(builder *b, rod r, size_t sides, size_t parts)
{
    palpa_mesh *m = b->mesh;
    const size_t first = m->vertex_count, last = first + parts * sides;
    const double corner = sides == 4 ? sqrt(2) : 1;
    dvec across[2];
    dvec_tangents(r.way, across);
    for (size_t i = 0; m->vertices && i < (parts + 1) * sides; i++) {
        const size_t ring = i / sides;
        const double angle = 2 * PAL_PI * ((double)(i % sides) + 0.5) / (double)sides;
        const dvec out = dvec_add(dvec_scale(across[0], corner * r.width * pal_cos(angle)),
                                  dvec_scale(across[1], corner * r.depth * pal_sin(angle)));
        const dvec along = dvec_scale(r.way, r.length * (double)ring / (double)parts);
        dvec_put(m->vertices, first + i, dvec_add(r.start, dvec_add(along, out)));
    }
    m->vertex_count = last + sides;
    for (size_t i = first; i < last; i++) {
        const size_t next = (i - first + 1) % sides ? i + 1 : i + 1 - sides;
        add_triangle(b, i, next, next + sides);
        add_triangle(b, i, next + sides, i + sides);
    }
    for (size_t k = 1; k + 1 < sides; k++) {
        add_triangle(b, first, first + k + 1, first + k);
        add_triangle(b, last, last + k, last + k + 1);
    }
}

static rod part_of(rod r, double from, double length, double width, double depth)
{
    return (rod){dvec_add(r.start, dvec_scale(r.way, from)), r.way, length, width, depth};
}

static bool fits(const builder *b, rod r)
{
    const double *extent = b->def->extent;
    const dvec end = dvec_add(r.start, dvec_scale(r.way, r.length));
    const dvec start = {r.start.x, r.start.y, 0}, way = {r.way.x, r.way.y, 0};
    const double along = -dvec_dot(start, way) / fmax(dvec_dot(way, way), 1e-9);
    const dvec nearest = dvec_add(start, dvec_scale(way, fmin(fmax(along, 0), r.length)));
    return fabs(end.x) <= extent[0] / 2 && fabs(end.y) <= extent[1] / 2 && end.z <= extent[2] &&
           end.z >= 0 && dvec_length(nearest) >= b->def->free_radius + 1.5 * r.width;
}

/* Nothing of the piece is more than 1.5 `width` from the rod's line. */
static rod draw_rod(builder *b, size_t kind)
{
    static const dvec ways[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    static const double widths[4][2] = {{0.02, 0.07}, {0.04, 0.08}, {0.12, 0.25}, {CABLE, CABLE}};
    const double *extent = b->def->extent;
    rod r = {0};
    r.start.x = between(b, -extent[0] / 2, extent[0] / 2);
    r.start.y = between(b, -extent[1] / 2, extent[1] / 2);
    r.start.z = between(b, 0, extent[2]);
    r.way = ways[(size_t)between(b, 0, 3)];
    r.length = between(b, 0.2, 0.7) * extent[2];
    r.width = r.depth = between(b, widths[kind][0], widths[kind][1]);
    if (kind == 2) {
        r.start.z = -FLOOR_GAP;
        r.way = ways[2];
        r.length /= 2;
    } else if (kind == 3) {
        r.way = dvec_add(r.way, dvec_scale(ways[(size_t)between(b, 0, 3)], 0.6));
        r.way = dvec_scale(r.way, 1 / dvec_length(r.way));
    }
    return r;
}

static void add_piece(builder *b, size_t kind, rod r)
{
    const double w = r.width;
    if (kind == 0) { /* a pipe, with flanges */
        add_rod(b, r, b->sides, PIPE_PARTS);
        for (int i = 0; i < 3; i++)
            add_rod(b, part_of(r, i * 0.49 * r.length, 0.02 * r.length, 1.5 * w, 1.5 * w), b->sides,
                    1);
    } else if (kind == 1) { /* a beam, in the shape of an I */
        dvec across[2];
        dvec_tangents(r.way, across);
        add_rod(b, part_of(r, 0, r.length, w / 10, w), 4, PIPE_PARTS);
        for (int side = -1; side <= 1; side += 2) {
            rod flange = part_of(r, 0, r.length, w, w / 10);
            flange.start = dvec_add(r.start, dvec_scale(across[1], side * w));
            add_rod(b, flange, 4, PIPE_PARTS);
        }
    } else if (kind == 2) { /* a cabinet, under a motor with fins */
        add_rod(b, part_of(r, 0, 0.6 * r.length, w, 0.7 * w), 4, 1);
        add_rod(b, part_of(r, 0, r.length, w / 2, w / 2), b->sides, 1);
        for (int i = 0; i < 6; i++)
            add_rod(b, part_of(r, (0.65 + 0.06 * i) * r.length, 0.01 * r.length, 0.7 * w, 0.7 * w),
                    b->sides, 1);
    } else {
        add_rod(b, r, 8, PIPE_PARTS);
    }
}

static void add_walls(builder *b)
{
    const double x = b->def->extent[0] / 2, y = b->def->extent[1] / 2, z = b->def->extent[2];
    const double low = -FLOOR_GAP - WALL, height = z + WALL - low, half = WALL / 2;
    const dvec up = {0, 0, 1}; /* across it are -y and then x */
    const rod slabs[6] = {{{0, 0, low}, up, WALL, y + half, x + half},
                          {{0, 0, z}, up, WALL, y + half, x + half},
                          {{x + half, 0, low}, up, height, y + half, half},
                          {{-x - half, 0, low}, up, height, y + half, half},
                          {{0, y + half, low}, up, height, half, x},
                          {{0, -y - half, low}, up, height, half, x}};
    for (int i = 0; i < 6; i++)
        add_rod(b, slabs[i], 4, 1);
}

static palpa_status build(const palpa_room_def *def, uint32_t sides, palpa_mesh *mesh,
                          palpa_error *error)
{
    builder b = {def, mesh, 0, sides};
    mesh->vertex_count = mesh->triangle_count = 0;
    add_walls(&b);
    for (size_t i = 0; i < def->piece_count; i++) {
        rod r = draw_rod(&b, i % 4);
        for (int tries = 0; !fits(&b, r); tries++) {
            if (tries == MOST_TRIES)
                return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                                "room: free_radius is %g, which leaves no place in %g by %g; make "
                                "it smaller, or the extent larger",
                                def->free_radius, def->extent[0], def->extent[1]);
            r = draw_rod(&b, i % 4);
        }
        add_piece(&b, i % 4, r);
    }
    return PALPA_OK;
}

static palpa_status check_def(const palpa_room_def *def, palpa_error *error)
{
    PAL_TRY(pal_check_size(error, def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_room_def()"));
    for (int k = 0; k < 3; k++)
        if (!(def->extent[k] >= 1 && def->extent[k] <= 1000))
            return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                            "room: extent[%d] is %g, but must be from 1 to 1000 m", k,
                            def->extent[k]);
    if (!(def->free_radius >= 0))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "room: free_radius is %g, but must be at least 0", def->free_radius);
    if (def->piece_count > MOST_PIECES || def->triangle_count > PALPA_MAX_SHAPE_ELEMENTS)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "room: %zu pieces and %zu triangles are asked for, but the limits are %d "
                        "and %d",
                        def->piece_count, def->triangle_count, MOST_PIECES,
                        PALPA_MAX_SHAPE_ELEMENTS);
    return PALPA_OK;
}

static palpa_status make_room(const palpa_room_def *def, palpa_mesh *mesh, palpa_error *error)
{
    PAL_TRY(check_def(def, error));
    PAL_TRY(build(def, 5, mesh, error));
    const size_t least = mesh->triangle_count;
    PAL_TRY(build(def, 6, mesh, error));
    const size_t each = mesh->triangle_count - least;
    const size_t more = each && def->triangle_count > least ? def->triangle_count - least : 0;
    const uint32_t sides = 5 + (uint32_t)(more ? (more + each / 2) / each : 0);
    PAL_TRY(build(def, sides, mesh, error));
    mesh->vertices = malloc(3 * mesh->vertex_count * sizeof *mesh->vertices);
    mesh->triangles = malloc(3 * mesh->triangle_count * sizeof *mesh->triangles);
    return mesh->vertices && mesh->triangles ? build(def, sides, mesh, error)
                                             : PAL_NO_MEMORY(error);
}

palpa_status palpa_make_room(const palpa_room_def *def, palpa_mesh *mesh, palpa_error *error)
{
    if (!mesh)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "room: the place for the mesh is NULL");
    *mesh = (palpa_mesh){0};
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = make_room(def, mesh, error);
    if (status != PALPA_OK)
        palpa_free_mesh(mesh);
    return pal_leave_default_mode(&callers, status);
}
