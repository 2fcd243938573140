#include "dynamics/elements/material.h"

#include <stdlib.h>

#include "dynamics/elements/masses.h"
#include "dynamics/elements/preload.h"
#include "dynamics/elements/slices.h"
#include "runtime/array.h"
#include "runtime/float_mode.h"

/* How far an element's modulus or density may be from its body's. */
#define WIDEST_RATIO 1e9

static bool has_springs(const palpa_body *body)
{
    return body->soft.elements.runs[0].kind == SPRING_TETS;
}

static palpa_status check_poisson(const palpa_body *body, const char *setting, double poisson)
{
    const double least = has_springs(body) ? 0.25 : 0;
    if (poisson >= least && poisson < 0.5)
        return PALPA_OK;
    return PAL_REFUSE_BODY(body,
                           "%s is %g, but %s at least %g and below 0.5; use 0.49 for a nearly "
                           "incompressible material",
                           setting, poisson, has_springs(body) ? "springs need" : "must be", least);
}

static palpa_status check_material(const palpa_body *body, const palpa_material *material)
{
    PAL_TRY(pal_check_setting(body, "young", material->young, 0x1p-1074));
    PAL_TRY(pal_check_setting(body, "density", material->density, 0x1p-1074));
    PAL_TRY(pal_check_setting(body, "damping", material->damping, 0));
    PAL_TRY(pal_check_setting(body, "viscosity", material->viscosity, 0));
    PAL_TRY(pal_check_setting(body, "friction", material->friction, 0));
    PAL_TRY(check_poisson(body, "poisson", material->poisson));
    if (material->density < 1e-12 || material->density > 1e12)
        return PAL_REFUSE_BODY(body, "density is %g kg/m^3, but must be from 1e-12 to 1e12",
                               material->density);
    if (material->damping > 1e9)
        return PAL_REFUSE_BODY(body, "damping is %g per second, but must be at most 1e9",
                               material->damping);
    return PALPA_OK;
}

static void keep_material(palpa_body *body, const palpa_material *material)
{
    pal_soft *soft = &body->soft;
    soft->elements.young = material->young;
    soft->elements.poisson = material->poisson;
    /* No change of material changes an element's shear modulus over this, so springs stay. */
    soft->shear = material->young / (2 * (1 + (soft->elements.poissons ? 0 : material->poisson)));
    soft->density = material->density;
    soft->damping = material->damping;
    soft->viscosity = material->viscosity;
    body->friction = material->friction;
    body->world->shared.has_viscosity |= soft->viscosity > 0;
}

/* A value for each element, or none. `whole` is the body's own, or 0 for Poisson's ratios. */
static palpa_status take_values(palpa_body *body, const char *name, palpa_array given, double whole,
                                double **values)
{
    const size_t count = body->soft.elements.runs[0].count;
    if (given.count == 0)
        return PALPA_OK;
    if (given.count != count)
        return PAL_REFUSE_BODY(body, "%s has %zu items, but there are %zu %s", name, given.count,
                               count, body->tet_count ? "tets" : "triangles");
    palpa_error what;
    pal_set_message(&what, "%s: %s", body->name, name);
    PAL_TRY(pal_copy_reals(body->world->context, given, 1, what.message, values));
    for (size_t i = 0; i < count; i++) {
        const double value = (*values)[i];
        if (whole == 0 && check_poisson(body, name, value) != PALPA_OK) {
            pal_set_message(&what, "%s[%zu]", name, i);
            return check_poisson(body, what.message, value);
        }
        if (whole > 0 && !(value >= whole / WIDEST_RATIO && value <= whole * WIDEST_RATIO))
            return PAL_REFUSE_BODY(body,
                                   "%s[%zu] is %g, but must be within a factor of %g of the body's "
                                   "own %g",
                                   name, i, value, WIDEST_RATIO, whole);
    }
    return PALPA_OK;
}

palpa_status pal_take_material(palpa_body *body, const palpa_soft_body_def *def)
{
    pal_elements *elements = &body->soft.elements;
    const palpa_material material = {sizeof material, def->young,     def->poisson, def->density,
                                     def->damping,    def->viscosity, def->friction};
    PAL_TRY(check_material(body, &material));
    PAL_TRY(take_values(body, "youngs", def->youngs, def->young, &elements->youngs));
    PAL_TRY(take_values(body, "poissons", def->poissons, 0, &elements->poissons));
    PAL_TRY(take_values(body, "densities", def->densities, def->density, &elements->densities));
    if (def->preloaded && has_springs(body))
        return PAL_REFUSE_BODY(
            body, "%s", "springs cannot be preloaded; use the model corotated or neo_hookean");
    elements->given_young = def->young;
    elements->given_density = def->density;
    elements->is_preloaded = def->preloaded;
    keep_material(body, &material);
    return PALPA_OK;
}

pal_substance pal_substance_of(const pal_soft *soft, size_t i)
{
    const pal_elements *elements = &soft->elements;
    const double share = elements->youngs ? elements->youngs[i] / elements->given_young : 1;
    const double poisson = elements->poissons ? elements->poissons[i] : elements->poisson;
    const double shear = elements->poissons ? share / (1 + poisson) : share;
    return (pal_substance){2 * shear * (1 + poisson), shear, poisson,
                           elements->densities
                               ? elements->densities[i] * (soft->density / elements->given_density)
                               : soft->density};
}

/* The implicit integrator needs no stable substep. But beyond so many of them in one of its own,
 * floats would lose a body's mass beside its stiffness. */
#define MOST_STABLE_SUBSTEPS 1e4

palpa_status pal_check_substep(const palpa_body *body)
{
    const pal_soft *soft = &body->soft;
    const double least = body->world->def.min_substep;
    const double longest =
        soft->now.stable_substep *
        (body->world->def.integrator == PALPA_EXPLICIT ? 1 : MOST_STABLE_SUBSTEPS);
    if (longest >= least)
        return PALPA_OK;
    return PAL_REFUSE_BODY(body,
                           "to be stable it needs substeps of %.2g s, but min_substep is %g s; use "
                           "a lower %s, a higher density or larger %s, or check scale",
                           longest, least,
                           soft->viscosity > least ? "viscosity, young or poisson"
                                                   : "young or poisson",
                           body->tet_count ? "tets" : "triangles");
}

void pal_free_elements(pal_elements *elements)
{
    free(elements->youngs);
    free(elements->poissons);
    free(elements->densities);
    free(elements->sources);
    free(elements->supports);
}

static palpa_material material_of(const palpa_body *body)
{
    const pal_soft *soft = &body->soft;
    return (palpa_material){sizeof(palpa_material), soft->elements.young, soft->elements.poisson,
                            soft->density,          soft->damping,        soft->viscosity,
                            body->friction};
}

palpa_status palpa_read_material(const palpa_body *body, palpa_material *material)
{
    PAL_TRY(pal_require_type(body, PALPA_SOFT));
    PAL_TRY(pal_check_size(pal_error(body->world->context), material ? &material->size : NULL,
                           sizeof *material, "set material.size to sizeof material"));
    *material = material_of(body);
    return PALPA_OK;
}

/* Makes the elements and the masses anew, just as if the body had been added with this material. */
static palpa_status apply_material(const pal_ordered_mesh *mesh, const palpa_material *material)
{
    palpa_body *body = mesh->body;
    keep_material(body, material);
    PAL_TRY(pal_write_slices(mesh));
    PAL_TRY(pal_settle_masses(mesh));
    PAL_TRY(pal_check_substep(body));
    return body->soft.elements.supports ? pal_preload(body) : PALPA_OK;
}

static palpa_status set_material(palpa_body *body, const palpa_material *material,
                                 pal_ordered_mesh *mesh)
{
    palpa_world *world = body->world;
    const pal_soft *soft = &body->soft;
    const palpa_material old = material_of(body);
    PAL_TRY(check_material(body, material));
    if (soft->elements.cluster_count == 0 && material->poisson != old.poisson)
        return PAL_REFUSE_BODY(body, "%s",
                               "its springs were added with a poisson of 0.25, and so without the "
                               "volume term that any other needs");
    PAL_TRY(pal_choose_units(body, soft->size, soft->mass * material->density / old.density));
    PAL_TRY(pal_recall_mesh(body, mesh));
    world->summarised = world->compiled = false;
    pal_outdate_pairs(world, pal_scene_of(body)); /* its couples know its friction and stiffness */
    const palpa_status status = apply_material(mesh, material);
    if (status != PALPA_OK) {
        const palpa_error cause = *mesh->error;
        apply_material(mesh, &old);
        *mesh->error = cause;
    }
    return status;
}

palpa_status palpa_set_material(palpa_body *body, const palpa_material *material)
{
    PAL_TRY(pal_require_type(body, PALPA_SOFT));
    PAL_TRY(pal_check_size(pal_error(body->world->context), material ? &material->size : NULL,
                           sizeof *material, "start from palpa_read_material()"));
    const fenv_t callers = pal_enter_default_mode();
    pal_ordered_mesh mesh = {.used = 0};
    const palpa_status status = set_material(body, material, &mesh);
    pal_free_ordered_mesh(&mesh);
    return pal_leave_default_mode(&callers, status);
}
