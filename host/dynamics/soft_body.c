/* Adding a soft body or a cloth. */
#include "dynamics/soft_body.h"

#include <stdlib.h>
#include <string.h>

#include "dynamics/adaptive/adaptive.h"
#include "dynamics/adaptive/finest.h"
#include "dynamics/contact/faces.h"
#include "dynamics/contact/hashed.h"
#include "dynamics/display.h"
#include "dynamics/elements/masses.h"
#include "dynamics/elements/material.h"
#include "dynamics/elements/slices.h"
#include "dynamics/elements/springs.h"
#include "dynamics/state.h"
#include "palpa/mesh.h"
#include "runtime/array.h"

palpa_soft_body_def palpa_default_soft_body_def(void)
{
    return (palpa_soft_body_def){.size = sizeof(palpa_soft_body_def),
                                 .scale = 1,
                                 .pose = palpa_pose_at(0, 0, 0),
                                 .model = PALPA_COROTATED,
                                 .young = 1e4,
                                 .poisson = 0.45,
                                 .density = 1000,
                                 .friction = 0.3,
                                 .self_contact = true};
}

palpa_cloth_def palpa_default_cloth_def(void)
{
    return (palpa_cloth_def){.size = sizeof(palpa_cloth_def),
                             .scale = 1,
                             .pose = palpa_pose_at(0, 0, 0),
                             .thickness = 5e-4,
                             .young = 1e6,
                             .poisson = 0.3,
                             .density = 400,
                             .bending = -1,
                             .adaptive = true,
                             .self_contact = true,
                             .friction = 0.3};
}

static palpa_status take_kind(palpa_body *body, palpa_material_model model)
{
    static const uint32_t kinds[] = {[PALPA_SPRINGS] = SPRING_TETS,
                                     [PALPA_COROTATED] = COROTATED_TETS,
                                     [PALPA_NEO_HOOKEAN] = NEO_HOOKEAN_TETS};
    if ((size_t)model >= PAL_LENGTH(kinds))
        return PAL_REFUSE_BODY(
            body, "model is %d, but must be PALPA_COROTATED, PALPA_NEO_HOOKEAN or PALPA_SPRINGS",
            (int)model);
    body->soft.elements.runs[0].kind = body->type == PALPA_CLOTH ? TRIANGLES : kinds[model];
    return PALPA_OK;
}

/* A soft body's tets, or a cloth's triangles. */
static palpa_status take_cells(palpa_body *body, palpa_array given, uint32_t **cells)
{
    const bool is_cloth = body->type == PALPA_CLOTH;
    const char *cell = is_cloth ? "triangle" : "tet";
    const size_t corners = is_cloth ? 3 : 4;
    if (given.count == 0)
        return PAL_REFUSE_BODY(
            body, "%s",
            is_cloth ? "a cloth needs triangles, and it has none"
                     : "a soft body needs tets, or triangles to fill, and it has neither");
    /* A triangle brings up to three hinges. */
    const size_t taken = body->world->shared.elements.count * SLICE;
    if (given.count > PAL_MAX_ELEMENTS ||
        taken + given.count * (is_cloth ? 4 : 1) > PAL_MAX_ELEMENTS)
        return PAL_REFUSE_BODY(body, "its %zu %ss take the world past its limit of %u elements",
                               given.count, cell, PAL_MAX_ELEMENTS);
    palpa_error what;
    pal_set_message(&what, "%s: %ss", body->name, cell);
    PAL_TRY(pal_copy_indices(body->world->context, given, corners, body->vertex_count, what.message,
                             cells));
    body->tet_count = is_cloth ? 0 : given.count;
    body->soft.elements.runs[0].count = (uint32_t)given.count;
    for (size_t t = 0; t < given.count; t++)
        for (size_t i = corners * t; i < corners * (t + 1); i++)
            for (size_t k = corners * t; k < i; k++)
                if ((*cells)[i] == (*cells)[k])
                    return PAL_REFUSE_BODY(body, "%s %zu has vertex %u twice", cell, t,
                                           (*cells)[i]);
    return PALPA_OK;
}

static palpa_status find_surface(palpa_body *body, uint32_t *cells)
{
    palpa_error *error = pal_error(body->world->context);
    if (body->type == PALPA_CLOTH) {
        body->triangle_count = body->soft.elements.runs[0].count;
        body->triangles = malloc(3 * body->triangle_count * sizeof *cells);
        if (!body->triangles)
            return PAL_NO_MEMORY(error);
        memcpy(body->triangles, cells, 3 * body->triangle_count * sizeof *cells);
        return PALPA_OK;
    }
    palpa_mesh mesh = {.vertices = body->soft.rest,
                       .tets = cells,
                       .vertex_count = body->vertex_count,
                       .tet_count = body->tet_count};
    PAL_TRY(palpa_find_boundary(&mesh, error));
    body->triangles = mesh.triangles;
    body->triangle_count = mesh.triangle_count;
    if (mesh.triangle_count == 0)
        return PAL_REFUSE_BODY(body, "%s", "its tets have no boundary; each may be listed twice");
    return PALPA_OK;
}

/* Places the rest shape, and finds the surface, the frame and the units. */
static palpa_status take_shape(palpa_body *body, uint32_t *cells)
{
    pal_soft *soft = &body->soft;
    const pal_transform placement = pal_pose_transform(body->pose);
    for (size_t v = 0; v < body->vertex_count; v++)
        dvec_put(soft->rest, v, pal_transform_point(&placement, dvec_at(soft->rest, v)));
    PAL_TRY(find_surface(body, cells));

    dvec min = dvec_at(soft->rest, cells[0]), max = min;
    double edges = 0;
    for (size_t i = 0; i < 3 * body->triangle_count; i++) {
        const dvec point = dvec_at(soft->rest, body->triangles[i]);
        min = dvec_min(min, point);
        max = dvec_max(max, point);
        const uint32_t *corners = body->triangles + i / 3 * 3;
        const dvec next = dvec_sub(dvec_at(soft->rest, corners[(i + 1) % 3]), point);
        const dvec last = dvec_sub(dvec_at(soft->rest, corners[(i + 2) % 3]), point);
        edges += dvec_length(next);
        soft->area += dvec_length(dvec_cross(next, last)) / 6;
    }
    const double size = dvec_length(dvec_sub(max, min));
    if (!(size >= 1e-7 && size <= 1e7))
        return PAL_REFUSE_BODY(body, "it is %g m across, but must be from 1e-7 to 1e7; check scale",
                               size);
    if (soft->elements.sheet > size)
        return PAL_REFUSE_BODY(body,
                               "its thickness is %g m, but it is only %g m across; check scale",
                               soft->elements.sheet, size);
    soft->size = size;
    soft->origin = dvec_scale(dvec_add(min, max), 0.5);
    soft->mean_edge = edges / (double)(3 * body->triangle_count);
    soft->rest_volume = soft->area * soft->elements.sheet;
    for (size_t i = 0; i < 4 * body->tet_count; i += 4)
        soft->rest_volume += fabs(
            dvec_tet_volume(dvec_at(soft->rest, cells[i]), dvec_at(soft->rest, cells[i + 1]),
                            dvec_at(soft->rest, cells[i + 2]), dvec_at(soft->rest, cells[i + 3])));
    if (!(soft->rest_volume > 0))
        return PAL_REFUSE_BODY(body, "every %s is flat, so it has no mass",
                               body->tet_count ? "tet" : "triangle");
    return pal_choose_units(body, size, soft->density * soft->rest_volume);
}

/* Thick enough for substeps of ordinary length, and thin beside the body, its triangles and, if
 * it is a sheet of tets, its depth. Cloth has half its own thickness, where its edges allow. */
static palpa_status settle_thickness(palpa_body *body)
{
    const pal_soft *soft = &body->soft;
    const double least = 1e-5 * soft->size, depth = 2 * soft->rest_volume / soft->area;
    const double half =
        fmin(fmax(soft->elements.sheet / 2, 0.02 * soft->mean_edge), 0.1 * soft->mean_edge);
    if (body->thickness == 0 && body->type == PALPA_CLOTH)
        body->thickness = fmax(half, least);
    if (body->thickness == 0)
        body->thickness = fmax(fmin(1e-3 * soft->size, 0.1 * fmin(soft->mean_edge, depth)), least);
    if (body->thickness < least || body->thickness > soft->size)
        return PAL_REFUSE_BODY(body,
                               "contact_thickness is %g m, but must be from %g, to be well above "
                               "rounding error, to its size of %g",
                               body->thickness, least, soft->size);
    return PALPA_OK;
}

static palpa_status append_elements(palpa_body *body, const uint32_t *cells)
{
    pal_ordered_mesh mesh;
    pal_shares shares = {0};
    palpa_status status = pal_order_mesh(body, cells, &mesh);
    if (status == PALPA_OK)
        status = pal_append_slices(&mesh);
    if (status == PALPA_OK)
        status = pal_append_clusters(&mesh, &shares);
    if (status == PALPA_OK)
        status = pal_append_springs(&mesh, &shares);
    pal_free_lists(&shares.at);
    if (status == PALPA_OK)
        status = pal_settle_masses(&mesh);
    pal_free_ordered_mesh(&mesh);
    return status;
}

palpa_status pal_append_cloth(palpa_body *body)
{
    PAL_TRY(append_elements(body, body->triangles));
    return pal_append_faces(body);
}

palpa_status pal_append_state(palpa_body *body, const state_slice *slices)
{
    palpa_world *world = body->world;
    const size_t before = body->soft.first_slot / SLICE * sizeof *slices;
    const size_t size = body->soft.slot_count / SLICE * sizeof *slices;
    PAL_TRY(pal_grow(world->context, &world->states[PAL_NOW], before + size, before));
    return pal_write(world->context, world->states[PAL_NOW], before, size, slices);
}

static palpa_status append_state(palpa_body *body, dvec velocity)
{
    const pal_soft *soft = &body->soft;
    state_slice *slices = calloc(soft->slot_count / SLICE, sizeof *slices);
    if (!slices)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    for (size_t v = 0; v < body->vertex_count; v++)
        if (soft->slots[v] != PAL_NO_SLOT)
            pal_put_velocity(soft, slices, v, velocity);
    const palpa_status status = pal_append_state(body, slices);
    free(slices);
    return status;
}

static palpa_status take_contact_method(palpa_body *body, const palpa_soft_body_def *def)
{
    if (def->contact_method != PALPA_BVH && def->contact_method != PALPA_SPHERICAL)
        return PAL_REFUSE_BODY(body,
                               "contact_method is %d, but must be PALPA_BVH or PALPA_SPHERICAL",
                               (int)def->contact_method);
    if (def->contact_bins > PALPA_MAX_BINS)
        return PAL_REFUSE_BODY(body, "contact_bins is %u, but must be at most %u",
                               def->contact_bins, PALPA_MAX_BINS);
    return def->contact_method == PALPA_SPHERICAL ? pal_make_hash(body, def->contact_bins)
                                                  : PALPA_OK;
}

static palpa_status build(palpa_body *body, const palpa_soft_body_def *def, uint32_t **cells)
{
    palpa_world *world = body->world;
    pal_soft *soft = &body->soft;
    if (!(dvec_length(dvec_at(def->velocity, 0)) <= PAL_MAX_SPEED))
        return PAL_REFUSE_BODY(body, "velocity must be finite, and at most %g m/s", PAL_MAX_SPEED);
    PAL_TRY(take_kind(body, def->model));
    PAL_TRY(pal_take_vertices(body, def->vertices, def->scale, def->pose, &soft->rest));
    PAL_TRY(take_cells(body, def->tets, cells));
    PAL_TRY(pal_take_material(body, def));
    PAL_TRY(take_shape(body, *cells));

    body->meets_self = def->self_contact;
    soft->slots = calloc(body->vertex_count, sizeof *soft->slots);
    soft->masses = calloc(body->vertex_count, sizeof *soft->masses);
    soft->pins = calloc(body->vertex_count, sizeof *soft->pins);
    if (!soft->slots || !soft->masses || !soft->pins)
        return PAL_NO_MEMORY(pal_error(world->context));
    PAL_TRY(append_elements(body, *cells));
    PAL_TRY(settle_thickness(body));
    PAL_TRY(pal_append_faces(body));
    PAL_TRY(take_contact_method(body, def));
    PAL_TRY(append_state(body, dvec_at(def->velocity, 0)));
    return pal_check_substep(body);
}

static palpa_status build_solid(palpa_body *body, const palpa_soft_body_def *def)
{
    return build(body, def, &body->soft.tets);
}

static palpa_status make(palpa_world *world, const void *given, palpa_body **body)
{
    const palpa_soft_body_def *def = given;
    PAL_TRY(pal_check_size(pal_error(world->context), def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_soft_body_def()"));
    PAL_TRY(
        pal_new_body(world, PALPA_SOFT, def->name, def->friction, def->contact_thickness, body));
    if (def->tets.count == 0 && def->triangles.count > 0)
        return pal_build_from_surface(*body, def, build_solid);
    return build_solid(*body, def);
}

palpa_status palpa_add_soft_body(palpa_world *world, const palpa_soft_body_def *def,
                                 palpa_body **body)
{
    return pal_add_body(world, make, def, body);
}

static palpa_status make_cloth(palpa_world *world, const void *given, palpa_body **body)
{
    const palpa_cloth_def *def = given;
    PAL_TRY(pal_check_size(pal_error(world->context), def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_cloth_def()"));
    PAL_TRY(
        pal_new_body(world, PALPA_CLOTH, def->name, def->friction, def->contact_thickness, body));
    PAL_TRY(pal_check_setting(*body, "thickness", def->thickness, 0x1p-1074));
    PAL_TRY(pal_check_setting(*body, "tolerance", def->tolerance, 0));
    if (def->bending != -1)
        PAL_TRY(pal_check_setting(*body, "bending", def->bending, 0));
    (*body)->soft.elements.sheet = def->thickness;
    (*body)->soft.elements.bending = def->bending;
    /* The rest is as for a soft body, with triangles for its cells. */
    palpa_soft_body_def soft = palpa_default_soft_body_def();
    soft.vertices = def->vertices;
    soft.tets = def->triangles;
    soft.scale = def->scale;
    soft.pose = def->pose;
    memcpy(soft.velocity, def->velocity, sizeof soft.velocity);
    soft.young = def->young;
    soft.poisson = def->poisson;
    soft.density = def->density;
    soft.youngs = def->youngs;
    soft.poissons = def->poissons;
    soft.densities = def->densities;
    soft.damping = def->damping;
    soft.viscosity = def->viscosity;
    soft.friction = def->friction;
    soft.self_contact = def->self_contact;
    uint32_t *triangles = NULL;
    pal_finest finest = {.vertices = NULL};
    palpa_status status =
        def->levels ? pal_subdivide_def(*body, def->levels, &soft, &finest) : PALPA_OK;
    if (status == PALPA_OK && def->levels && def->adaptive)
        status = pal_begin_adaptive(*body, &finest.levels);
    if (status == PALPA_OK)
        status = build(*body, &soft, &triangles);
    if (status == PALPA_OK && (*body)->soft.adaptive)
        status = pal_finish_adaptive(*body, def->tolerance);
    pal_free_finest(&finest);
    free(triangles);
    return status;
}

palpa_status palpa_add_cloth(palpa_world *world, const palpa_cloth_def *def, palpa_body **body)
{
    return pal_add_body(world, make_cloth, def, body);
}
