/* Adding a soft body. */
#include <stdlib.h>

#include "dynamics/faces.h"
#include "dynamics/hashed.h"
#include "dynamics/masses.h"
#include "dynamics/springs.h"
#include "dynamics/state.h"
#include "palpa/mesh.h"
#include "runtime/array.h"

/* In a world, so that their corners can be numbered in 32 bits. */
#define MAX_TETS 100000000U

palpa_soft_body_def palpa_default_soft_body_def(void)
{
    return (palpa_soft_body_def){.size = sizeof(palpa_soft_body_def),
                                 .scale = 1,
                                 .pose = palpa_pose_at(0, 0, 0),
                                 .model = PALPA_SPRINGS,
                                 .young = 1e4,
                                 .poisson = 0.45,
                                 .density = 1000,
                                 .friction = 0.3,
                                 .self_contact = true};
}

static palpa_status take_material(palpa_body *body, const palpa_soft_body_def *def)
{
    if (def->model != PALPA_SPRINGS)
        return PAL_REFUSE_BODY(body, "model is %d, but must be PALPA_SPRINGS", (int)def->model);
    PAL_TRY(pal_check_setting(body, "young", def->young, 0x1p-1074));
    PAL_TRY(pal_check_setting(body, "density", def->density, 0x1p-1074));
    PAL_TRY(pal_check_setting(body, "damping", def->damping, 0));
    PAL_TRY(pal_check_setting(body, "viscosity", def->viscosity, 0));
    if (!(def->poisson >= 0.25 && def->poisson < 0.5))
        return PAL_REFUSE_BODY(body,
                               "poisson is %g, but springs need at least 0.25 and below 0.5; use "
                               "0.49 for a nearly incompressible material",
                               def->poisson);
    if (def->density < 1e-12 || def->density > 1e12)
        return PAL_REFUSE_BODY(body, "density is %g kg/m^3, but must be from 1e-12 to 1e12",
                               def->density);
    if (def->damping > 1e9)
        return PAL_REFUSE_BODY(body, "damping is %g per second, but must be at most 1e9",
                               def->damping);
    if (!(dvec_length(dvec_at(def->velocity, 0)) <= PAL_MAX_SPEED))
        return PAL_REFUSE_BODY(body, "velocity must be finite, and at most %g m/s", PAL_MAX_SPEED);
    body->soft.shear = def->young / (2 * (1 + def->poisson));
    body->soft.density = def->density;
    body->soft.damping = def->damping;
    body->soft.viscosity = def->viscosity;
    return PALPA_OK;
}

static palpa_status take_tets(palpa_body *body, palpa_array given, uint32_t **tets)
{
    if (given.count == 0)
        return PAL_REFUSE_BODY(body, "%s",
                               "a soft body needs tets, and it has none; fill a "
                               "surface with a mesher such as TetGen or Gmsh");
    if (given.count > MAX_TETS - body->world->shared.tets.count * SLICE)
        return PAL_REFUSE_BODY(body, "its %zu tets take the world past its limit of %u",
                               given.count, MAX_TETS);
    palpa_error what;
    pal_set_message(&what, "%s: tets", body->name);
    PAL_TRY(
        pal_copy_indices(body->world->context, given, 4, body->vertex_count, what.message, tets));
    body->tet_count = given.count;
    for (size_t t = 0; t < given.count; t++)
        for (size_t i = 4 * t; i < 4 * t + 4; i++)
            for (size_t k = 4 * t; k < i; k++)
                if ((*tets)[i] == (*tets)[k])
                    return PAL_REFUSE_BODY(body, "tet %zu has vertex %u twice", t, (*tets)[i]);
    return PALPA_OK;
}

/* Places the rest shape, and finds the surface, the frame and the unit. */
static palpa_status take_shape(palpa_body *body, uint32_t *tets)
{
    pal_soft *soft = &body->soft;
    const pal_transform placement = pal_pose_transform(body->pose);
    for (size_t v = 0; v < body->vertex_count; v++)
        dvec_put(soft->rest, v, pal_transform_point(&placement, dvec_at(soft->rest, v)));
    palpa_mesh mesh = {.vertices = soft->rest,
                       .tets = tets,
                       .vertex_count = body->vertex_count,
                       .tet_count = body->tet_count};
    PAL_TRY(palpa_find_boundary(&mesh, pal_error(body->world->context)));
    body->triangles = mesh.triangles;
    body->triangle_count = mesh.triangle_count;
    if (mesh.triangle_count == 0)
        return PAL_REFUSE_BODY(body, "%s", "its tets have no boundary; each may be listed twice");

    dvec min = dvec_at(soft->rest, tets[0]), max = min;
    double edges = 0;
    for (size_t i = 0; i < 3 * mesh.triangle_count; i++) {
        const dvec point = dvec_at(soft->rest, mesh.triangles[i]);
        min = dvec_min(min, point);
        max = dvec_max(max, point);
        const uint32_t *corners = mesh.triangles + i / 3 * 3;
        const dvec next = dvec_sub(dvec_at(soft->rest, corners[(i + 1) % 3]), point);
        const dvec last = dvec_sub(dvec_at(soft->rest, corners[(i + 2) % 3]), point);
        edges += dvec_length(next);
        soft->area += dvec_length(dvec_cross(next, last)) / 6;
    }
    const double size = dvec_length(dvec_sub(max, min));
    if (!(size >= 1e-7 && size <= 1e7))
        return PAL_REFUSE_BODY(body, "it is %g m across, but must be from 1e-7 to 1e7; check scale",
                               size);
    soft->size = size;
    soft->origin = dvec_scale(dvec_add(min, max), 0.5);
    soft->mean_edge = edges / (double)(3 * mesh.triangle_count);
    for (size_t i = 0; i < 4 * body->tet_count; i += 4)
        soft->rest_volume += fabs(
            dvec_tet_volume(dvec_at(soft->rest, tets[i]), dvec_at(soft->rest, tets[i + 1]),
                            dvec_at(soft->rest, tets[i + 2]), dvec_at(soft->rest, tets[i + 3])));
    soft->mass = soft->density * soft->rest_volume;
    if (!(soft->mass > 0))
        return PAL_REFUSE_BODY(body, "%s", "every tet is flat, so it has no mass");
    return pal_choose_units(body, size, soft->mass);
}

/* Thick enough for substeps of ordinary length, and thin beside the body, its triangles and, if
 * it is a sheet, its depth. */
static palpa_status settle_thickness(palpa_body *body)
{
    const pal_soft *soft = &body->soft;
    const double least = 1e-5 * soft->size, depth = 2 * soft->rest_volume / soft->area;
    if (body->thickness == 0)
        body->thickness = fmax(fmin(1e-3 * soft->size, 0.1 * fmin(soft->mean_edge, depth)), least);
    if (body->thickness < least || body->thickness > soft->size)
        return PAL_REFUSE_BODY(body,
                               "contact_thickness is %g m, but must be from %g, to be well above "
                               "rounding error, to its size of %g",
                               body->thickness, least, soft->size);
    return PALPA_OK;
}

static palpa_status append_elements(palpa_body *body, const uint32_t *tets, double poisson)
{
    /* lambda / mu - 1, since the springs supply as much lambda as mu. */
    const double volume_modulus = (4 * poisson - 1) / (1 - 2 * poisson);
    pal_ordered_mesh mesh;
    pal_shares shares = {0};
    palpa_status status = pal_order_mesh(body, tets, &mesh);
    if (status == PALPA_OK)
        status = pal_append_tets(&mesh, volume_modulus, &shares);
    if (status == PALPA_OK)
        status = pal_append_springs(&mesh, &shares);
    pal_free_lists(&shares.at);
    pal_free_ordered_mesh(&mesh);
    return status;
}

/* Adds the body's part of the present state. */
static palpa_status append_state(palpa_body *body, dvec velocity)
{
    palpa_world *world = body->world;
    const pal_soft *soft = &body->soft;
    const size_t before = soft->first_slot / SLICE * sizeof(state_slice);
    const size_t size = soft->slot_count / SLICE * sizeof(state_slice);
    PAL_TRY(pal_grow(world->context, &world->states[PAL_NOW], before + size, before));
    state_slice *slices = calloc(size, 1);
    if (!slices)
        return PAL_NO_MEMORY(pal_error(world->context));
    for (size_t v = 0; v < body->vertex_count; v++)
        if (soft->slots[v] != PAL_NO_SLOT)
            pal_put_velocity(soft, slices, v, velocity);
    const palpa_status status =
        pal_write(world->context, world->states[PAL_NOW], before, size, slices);
    free(slices);
    return status;
}

static palpa_status check_substep(const palpa_body *body)
{
    const pal_soft *soft = &body->soft;
    const double least = body->world->def.min_substep;
    if (soft->now.stable_substep >= least)
        return PALPA_OK;
    return PAL_REFUSE_BODY(body,
                           "to be stable it needs substeps of %.2g s, but min_substep is %g s; use "
                           "a lower %s, a higher density or larger tets, or check scale",
                           soft->now.stable_substep, least,
                           soft->viscosity > least ? "viscosity, young or poisson"
                                                   : "young or poisson");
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

static palpa_status build(palpa_body *body, const palpa_soft_body_def *def, uint32_t **tets)
{
    palpa_world *world = body->world;
    pal_soft *soft = &body->soft;
    PAL_TRY(take_material(body, def));
    PAL_TRY(pal_take_vertices(body, def->vertices, def->scale, def->pose, &soft->rest));
    PAL_TRY(take_tets(body, def->tets, tets));
    PAL_TRY(take_shape(body, *tets));

    body->meets_self = def->self_contact;
    soft->slots = calloc(body->vertex_count, sizeof *soft->slots);
    soft->masses = calloc(body->vertex_count, sizeof *soft->masses);
    soft->pins = calloc(body->vertex_count, sizeof *soft->pins);
    if (!soft->slots || !soft->masses || !soft->pins)
        return PAL_NO_MEMORY(pal_error(world->context));
    world->shared.has_viscosity |= soft->viscosity > 0;
    PAL_TRY(append_elements(body, *tets, def->poisson));
    PAL_TRY(settle_thickness(body));
    PAL_TRY(pal_append_faces(body));
    PAL_TRY(take_contact_method(body, def));
    PAL_TRY(append_state(body, dvec_at(def->velocity, 0)));
    PAL_TRY(pal_settle_masses(body));
    return check_substep(body);
}

static palpa_status make(palpa_world *world, const void *given, palpa_body **body)
{
    const palpa_soft_body_def *def = given;
    PAL_TRY(pal_check_size(pal_error(world->context), def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_soft_body_def()"));
    PAL_TRY(
        pal_new_body(world, PALPA_SOFT, def->name, def->friction, def->contact_thickness, body));
    uint32_t *tets = NULL;
    const palpa_status status = build(*body, def, &tets);
    free(tets);
    return status;
}

palpa_status palpa_add_soft_body(palpa_world *world, const palpa_soft_body_def *def,
                                 palpa_body **body)
{
    return pal_add_body(world, make, def, body);
}
