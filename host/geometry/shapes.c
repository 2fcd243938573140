#include "palpa/shapes.h"

#include <string.h>

#include "geometry/angle.h"
#include "geometry/carve.h"
#include "geometry/instruments.h"
#include "geometry/lattice.h"
#include "runtime/error.h"
#include "runtime/float_mode.h"

static const char *const names[] = {"box",    "sphere", "sheet",    "organ",  "tool",
                                    "shovel", "socket", "cylinder", "capsule"};

palpa_shape_def palpa_default_shape_def(palpa_shape shape)
{
    palpa_shape_def def = {.size = sizeof def,
                           .shape = shape,
                           .solid = shape == PALPA_ORGAN,
                           .extent = {1, 1, 1},
                           .radius = shape == PALPA_TOOL ? 0.01 : 0.5,
                           .length = 0.15};
    if (shape == PALPA_ORGAN)
        dvec_put(def.extent, 0, (dvec){0.22, 0.15, 0.07});
    if (shape == PALPA_SHOVEL)
        dvec_put(def.extent, 0, (dvec){0.06, 0.06, 0.003});
    if (shape == PALPA_SOCKET)
        def.radius = 0.25;
    return def;
}

/* Of its cells. */
static int axis_count(palpa_shape shape)
{
    return shape == PALPA_SHEET || shape >= PALPA_TOOL ? 2 : 3;
}

/* As on a lathe. */
static bool is_turned(palpa_shape shape)
{
    return shape == PALPA_TOOL || shape == PALPA_CYLINDER || shape == PALPA_CAPSULE;
}

static bool is_round(palpa_shape shape)
{
    return shape == PALPA_SPHERE || is_turned(shape);
}

static palpa_status check_length(const palpa_shape_def *def, const char *what, double length,
                                 palpa_error *error)
{
    if (!(length >= 1e-30 && length <= 1e30))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "%s: the %s is %g, but must be positive, from 1e-30 to 1e30",
                        names[def->shape], what, length);
    return PALPA_OK;
}

static palpa_status check_shape(const palpa_shape_def *def, palpa_error *error)
{
    static const char *const sizes[] = {"size in x", "size in y", "size in z"};
    PAL_TRY(pal_check_size(error, def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_shape_def()"));
    if ((size_t)def->shape >= PAL_LENGTH(names))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "%d is not a palpa_shape", (int)def->shape);
    if (def->solid && axis_count(def->shape) == 2 && def->shape != PALPA_CYLINDER)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "%s: this shape is only a surface; for a solid, use a box, a sphere, a "
                        "cylinder or the organ",
                        names[def->shape]);
    if (is_round(def->shape))
        PAL_TRY(check_length(def, "radius", def->radius, error));
    else
        for (int k = 0; k < (def->shape == PALPA_SHEET ? 2 : 3); k++)
            PAL_TRY(check_length(def, sizes[k], def->extent[k], error));
    const double half_side = fmin(def->extent[0], def->extent[1]) / 2;
    if (def->shape == PALPA_SOCKET && !(def->radius > 0 && def->radius < half_side))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "socket: the radius is %g, but must be above 0, and below %g for the hole "
                        "to fit",
                        def->radius, half_side);
    if (!is_turned(def->shape))
        return PALPA_OK;
    PAL_TRY(check_length(def, "length", def->length, error));
    if (def->shape == PALPA_TOOL && def->length <= def->radius)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "tool: the length is %g, but must be more than the radius, %g", def->length,
                        def->radius);
    return PALPA_OK;
}

/* Cells that are cubes to within a tenth: `enough` of them, or if need be up to 8 times that. */
static void fit_cells(const double extent[3], double enough, uint32_t cells[3])
{
    const double longest = fmax(extent[0], fmax(extent[1], extent[2]));
    for (int along = 2;; along++) {
        double count = 1, least = INFINITY, most = 0;
        for (int k = 0; k < 3; k++) {
            cells[k] = (uint32_t)fmax(round(along * extent[k] / longest), 2);
            count *= cells[k];
            least = fmin(least, extent[k] / cells[k]);
            most = fmax(most, extent[k] / cells[k]);
        }
        if (count >= (most <= 1.1 * least ? enough : 8 * enough))
            return;
    }
}

static void choose_cells(const palpa_shape_def *def, uint32_t cells[3])
{
    if (def->shape == PALPA_TOOL) {
        cells[0] = 24;
        cells[1] = (uint32_t)fmin(ceil(def->length / (2 * def->radius)), 64);
    } else if (is_turned(def->shape) && def->solid) {
        cells[0] = 12;
        cells[1] = (uint32_t)fmin(ceil(def->length / def->radius), 1000);
    } else if (is_turned(def->shape)) {
        cells[0] = 32;
        cells[1] = 1;
    } else if (def->shape == PALPA_SOCKET) {
        cells[0] = cells[1] = 6;
    } else if (def->shape == PALPA_SPHERE) {
        cells[0] = cells[1] = cells[2] = def->solid ? 10 : 12;
    } else if (def->shape == PALPA_ORGAN) {
        fit_cells(def->extent, 2300, cells);
    } else if (def->shape == PALPA_BOX && def->solid) {
        fit_cells(def->extent, 512, cells);
    } else {
        for (int k = 0; k < axis_count(def->shape); k++)
            cells[k] = 1;
    }
}

/* The rings of the tool's tip, whose cells are then about square. */
static uint32_t tip_rings(uint32_t around)
{
    return around / 4 + (around % 4 > 0);
}

static double ring_count(palpa_shape shape, const uint32_t cells[3])
{
    const double tip = shape == PALPA_CYLINDER ? 1 : tip_rings(cells[0]);
    return cells[1] + (shape == PALPA_CAPSULE ? 2 * tip - 1 : tip);
}

static palpa_status check_cells(const palpa_shape_def *def, const uint32_t cells[3],
                                palpa_error *error)
{
    const char *name = names[def->shape];
    const double x = cells[0], y = cells[1], z = cells[2];
    const uint32_t least = def->shape == PALPA_SPHERE || def->shape == PALPA_ORGAN ? 2 : 1;
    for (int k = 0; k < axis_count(def->shape); k++) {
        const uint32_t fewest = is_turned(def->shape) && k == 0 ? 3 : least;
        if (cells[k] < fewest)
            return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                            "%s: cells[%d] is %u, but must be at least %u", name, k, cells[k],
                            fewest);
    }
    double count = def->solid ? 12 * x * y * z : 4 * (x * y + y * z + z * x);
    if (def->solid && def->shape != PALPA_BOX) /* half of the cube, and the cut cells round it */
        count = 6 * (x + 2) * (y + 2) * (z + 2);
    if (axis_count(def->shape) == 2)
        count = 2 * x * (is_turned(def->shape) ? ring_count(def->shape, cells) : y);
    if (def->solid && def->shape == PALPA_CYLINDER)
        count = 3 * x * y;
    if (def->shape == PALPA_SHOVEL)
        count = 4 * (PAL_SHOVEL_PARTS * x * (y + 1) + y);
    if (def->shape == PALPA_SOCKET)
        count = 16 * (x + y);
    if (count > PALPA_MAX_SHAPE_ELEMENTS)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "%s: these cells make about %.3g %s, but the limit is %d", name, count,
                        def->solid ? "tets" : "triangles", PALPA_MAX_SHAPE_ELEMENTS);
    return PALPA_OK;
}

static double ball_field(dvec p)
{
    return dvec_length(p) - 1;
}

static double ellipsoid_field(dvec p, dvec centre, dvec radii)
{
    const dvec d = dvec_sub(p, centre);
    return ball_field((dvec){d.x / radii.x, d.y / radii.y, d.z / radii.z});
}

/* A tall lobe at -x and a low one that sweeps back at +x, cut flat at z = -1. */
static double organ_field(dvec p)
{
    const double right = ellipsoid_field((dvec){p.x - 0.12 * p.y, p.y - 0.16 * p.z, p.z},
                                         (dvec){-0.35, 0.06, -0.45}, (dvec){0.63, 0.98, 1.44});
    const double left = ellipsoid_field((dvec){p.x, p.y - 0.42 * p.x, p.z + 0.55 * p.x},
                                        (dvec){0.3, 0.02, -0.3}, (dvec){0.7, 0.66, 0.98});
    return -pal_blend_min(-pal_blend_min(right, left, 0.22), 0.6 * (p.z + 1), 0.36);
}

/* Spaces a side's points by equal angles as seen from the centre, and not by equal lengths. */
static double even_out(double u)
{
    return pal_sin(u * PAL_PI / 4) / pal_cos(u * PAL_PI / 4);
}

/* A solid is carved. A surface is a cube's, with each vertex slid along its ray from the origin. */
static palpa_status make_rounded(pal_field field, const uint32_t cells[3], bool solid,
                                 palpa_mesh *mesh, palpa_error *error)
{
    if (solid)
        return pal_carve_solid(field, cells, mesh, error);
    PAL_TRY(pal_make_lattice(cells, false, mesh, error));
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        const dvec p = dvec_at(mesh->vertices, v);
        const dvec far = {2 * even_out(p.x), 2 * even_out(p.y), 2 * even_out(p.z)};
        dvec_put(mesh->vertices, v,
                 dvec_scale(far, pal_find_crossing(field, (dvec){0, 0, 0}, far)));
    }
    return PALPA_OK;
}

static void stretch(palpa_mesh *mesh, const double factor[3])
{
    for (size_t i = 0; i < 3 * mesh->vertex_count; i++)
        mesh->vertices[i] *= factor[i % 3];
}

static void fit_to_table(palpa_mesh *mesh, const double extent[3])
{
    for (size_t k = 0; k < 3; k++) {
        double min = INFINITY, max = -INFINITY;
        for (size_t i = k; i < 3 * mesh->vertex_count; i += 3) {
            min = fmin(min, mesh->vertices[i]);
            max = fmax(max, mesh->vertices[i]);
        }
        for (size_t i = k; i < 3 * mesh->vertex_count; i += 3)
            mesh->vertices[i] =
                ((mesh->vertices[i] - min) / (max - min) - (k < 2 ? 0.5 : 0)) * extent[k];
    }
}

/* Vertex 0 is the tip, then come the rings from the bottom up, and last the top's centre. */
static uint32_t ring_vertex(uint32_t around, uint32_t rings, uint32_t ring, uint32_t step)
{
    if (ring == 0)
        return 0;
    return 1 + (ring - 1) * around + (ring > rings ? 0 : step % around);
}

/* The radius, in x, and the height of a ring. Those of the two ends count too. */
static dvec ring_profile(const palpa_shape_def *def, const uint32_t cells[3], uint32_t ring)
{
    const uint32_t tip = def->shape == PALPA_CYLINDER ? 1 : tip_rings(cells[0]);
    const uint32_t rim = tip + cells[1];
    const bool is_tool = def->shape == PALPA_TOOL;
    const double top = is_tool ? def->length : def->length / 2;
    const double shaft = is_tool ? def->length - def->radius : def->length;
    if (ring >= tip && ring <= rim)
        return (dvec){def->radius, 0, top - shaft * (rim - ring) / cells[1]};
    if (def->shape == PALPA_CYLINDER || (is_tool && ring > rim))
        return (dvec){0, 0, ring ? top : -top};
    const double latitude = PAL_PI / 2 * (ring < tip ? ring : rim + tip - ring) / tip;
    const double z = is_tool ? def->radius * (1 - pal_cos(latitude))
                             : (top + def->radius * pal_cos(latitude)) * (ring < tip ? -1 : 1);
    return (dvec){def->radius * pal_sin(latitude), 0, z};
}

static palpa_status make_turned(const palpa_shape_def *def, const uint32_t cells[3],
                                palpa_mesh *mesh, palpa_error *error)
{
    const uint32_t around = cells[0], rings = (uint32_t)ring_count(def->shape, cells);
    *mesh = (palpa_mesh){.vertex_count = (size_t)around * rings + 2,
                         .triangle_count = (size_t)2 * around * rings};
    PAL_TRY(pal_allocate_mesh(mesh, error));
    dvec_put(mesh->vertices, 0, ring_profile(def, cells, 0));
    dvec_put(mesh->vertices, mesh->vertex_count - 1, ring_profile(def, cells, rings + 1));

    uint32_t *corner = mesh->triangles;
    for (uint32_t ring = 1; ring <= rings; ring++) {
        const dvec at = ring_profile(def, cells, ring);
        for (uint32_t step = 0; step < around; step++) {
            const double angle = 2 * PAL_PI * step / around;
            const uint32_t here = ring_vertex(around, rings, ring, step);
            const uint32_t next = ring_vertex(around, rings, ring, step + 1);
            dvec_put(mesh->vertices, here,
                     (dvec){at.x * pal_cos(angle), at.x * pal_sin(angle), at.z});
            const uint32_t pair[6] = {next, here, ring_vertex(around, rings, ring - 1, step),
                                      here, next, ring_vertex(around, rings, ring + 1, step + 1)};
            memcpy(corner, pair, sizeof pair);
            corner += 6;
        }
    }
    return PALPA_OK;
}

/* The prism over a sector, whose corners rise in number, so that neighbours cut a side alike. */
static void cut_prism(palpa_mesh *mesh, const uint32_t base[3], uint32_t layer, uint32_t *tets)
{
    const uint32_t a = base[0], b = base[1], c = base[2];
    const uint32_t cut[3][4] = {
        {a, b, c, c + layer}, {b, a, b + layer, c + layer}, {a, a + layer, b + layer, c + layer}};
    memcpy(tets, cut, sizeof cut);
    for (uint32_t *t = tets; t < tets + 12; t += 4)
        if (dvec_tet_volume(dvec_at(mesh->vertices, t[0]), dvec_at(mesh->vertices, t[1]),
                            dvec_at(mesh->vertices, t[2]), dvec_at(mesh->vertices, t[3])) < 0) {
            const uint32_t first = t[0];
            t[0] = t[1], t[1] = first;
        }
}

/* Layers from the bottom up, each a centre and then a ring. */
static palpa_status make_rod(const palpa_shape_def *def, const uint32_t cells[3], palpa_mesh *mesh,
                             palpa_error *error)
{
    const uint32_t around = cells[0], layer = around + 1;
    *mesh = (palpa_mesh){.vertex_count = (size_t)layer * (cells[1] + 1),
                         .tet_count = (size_t)3 * around * cells[1]};
    PAL_TRY(pal_allocate_mesh(mesh, error));
    for (uint32_t v = 0; v < mesh->vertex_count; v++) {
        const dvec ring = ring_profile(def, cells, 1 + v / layer);
        const double radius = v % layer ? ring.x : 0, angle = 2 * PAL_PI * (v % layer) / around;
        dvec_put(mesh->vertices, v,
                 (dvec){radius * pal_cos(angle), radius * pal_sin(angle), ring.z});
    }
    for (uint32_t cell = 0; cell < around * cells[1]; cell++) {
        const uint32_t centre = cell / around * layer, step = cell % around;
        const uint32_t base[3] = {centre, centre + (step ? step : 1),
                                  centre + (step ? step + 1 : around)};
        cut_prism(mesh, base, layer, mesh->tets + (size_t)12 * cell);
    }
    const palpa_status status = palpa_find_boundary(mesh, error);
    if (status != PALPA_OK)
        palpa_free_mesh(mesh);
    return status;
}

static palpa_status make_shape(const palpa_shape_def *def, palpa_mesh *mesh, palpa_error *error)
{
    if (!mesh)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the mesh to fill in is NULL");
    *mesh = (palpa_mesh){0};
    PAL_TRY(check_shape(def, error));
    uint32_t cells[3] = {def->cells[0], def->cells[1],
                         axis_count(def->shape) == 3 ? def->cells[2] : 0};
    if (cells[0] == 0 && cells[1] == 0 && cells[2] == 0)
        choose_cells(def, cells);
    PAL_TRY(check_cells(def, cells, error));

    if (is_turned(def->shape))
        return (def->solid ? make_rod : make_turned)(def, cells, mesh, error);
    if (def->shape == PALPA_SHOVEL)
        return pal_make_shovel(def, cells, mesh, error);
    if (def->shape == PALPA_SOCKET)
        return pal_make_socket(def, cells, mesh, error);
    if (def->shape == PALPA_ORGAN) {
        PAL_TRY(make_rounded(organ_field, cells, def->solid, mesh, error));
        fit_to_table(mesh, def->extent);
    } else if (def->shape == PALPA_SPHERE) {
        PAL_TRY(make_rounded(ball_field, cells, def->solid, mesh, error));
        stretch(mesh, (double[]){def->radius, def->radius, def->radius});
    } else {
        const double *e = def->extent;
        PAL_TRY(pal_make_lattice(cells, def->solid, mesh, error));
        stretch(mesh, (double[]){e[0] / 2, e[1] / 2, cells[2] ? e[2] / 2 : 0});
    }
    return PALPA_OK;
}

palpa_status palpa_make_shape(const palpa_shape_def *def, palpa_mesh *mesh, palpa_error *error)
{
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, make_shape(def, mesh, error));
}
