#include "dynamics/adaptive/finest.h"

#include <stdlib.h>

#include "runtime/array.h"

void pal_free_finest(pal_finest *finest)
{
    pal_free_levels(&finest->levels);
    free(finest->vertices);
    for (size_t k = 0; k < PAL_LENGTH(finest->values); k++)
        free(finest->values[k]);
}

/* Gives each triangle of the finest level the value of the one that it lies in. */
static palpa_status hand_down(palpa_body *body, const pal_levels *levels, const char *name,
                              palpa_array *given, double **values)
{
    const size_t count = pal_finest_level(levels)->triangle_count;
    if (given->count == 0)
        return PALPA_OK;
    if (given->count != levels->at[0].triangle_count)
        return PAL_REFUSE_BODY(body, "%s has %zu items, but there are %zu triangles", name,
                               given->count, levels->at[0].triangle_count);
    palpa_error what;
    pal_set_message(&what, "%s: %s", body->name, name);
    PAL_TRY(pal_copy_reals(body->world->context, *given, 1, what.message, values));
    double *all = realloc(*values, count * sizeof *all);
    if (!all)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    for (size_t t = count; t-- > 0;)
        all[t] = all[t >> 2 * levels->finest];
    *values = all;
    *given = palpa_doubles(all, count);
    return PALPA_OK;
}

static palpa_status make_levels(palpa_body *body, uint32_t levels, const palpa_soft_body_def *def,
                                pal_finest *finest)
{
    palpa_context *context = body->world->context;
    if (levels > PAL_MAX_FINEST)
        return PAL_REFUSE_BODY(body, "levels is %u, but must be at most %d", levels,
                               PAL_MAX_FINEST);
    if (def->tets.count > (PAL_MAX_ELEMENTS / 4) >> 2 * levels)
        return PAL_REFUSE_BODY(body, "%u levels take its %zu triangles past the limit of %u",
                               levels, def->tets.count, PAL_MAX_ELEMENTS / 4);
    palpa_error what;
    pal_set_message(&what, "%s: vertices", body->name);
    PAL_TRY(pal_copy_reals(context, def->vertices, 3, what.message, &finest->vertices));
    pal_set_message(&what, "%s: triangles", body->name);
    uint32_t *triangles = NULL;
    palpa_status status =
        pal_copy_indices(context, def->tets, 3, def->vertices.count, what.message, &triangles);
    for (size_t i = 0; status == PALPA_OK && i < 3 * def->tets.count; i++)
        if (triangles[i] == triangles[i / 3 * 3 + (i + 1) % 3])
            status = PAL_REFUSE_BODY(body, "triangle %zu has vertex %u twice", i / 3, triangles[i]);
    if (status == PALPA_OK)
        status = pal_make_levels(finest->vertices, def->vertices.count, triangles, def->tets.count,
                                 levels, &finest->levels, pal_error(context));
    free(triangles);
    return status;
}

palpa_status pal_subdivide_def(palpa_body *body, uint32_t levels, palpa_soft_body_def *def,
                               pal_finest *finest)
{
    PAL_TRY(make_levels(body, levels, def, finest));
    const pal_level *level = pal_finest_level(&finest->levels);
    double *vertices = realloc(finest->vertices, (3 * level->vertex_count + 1) * sizeof *vertices);
    if (!vertices)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    finest->vertices = vertices;
    pal_spread_over_levels(&finest->levels, 0, vertices, 3);
    def->vertices = palpa_doubles(vertices, level->vertex_count);
    def->tets = palpa_indices(level->triangles, level->triangle_count);
    PAL_TRY(hand_down(body, &finest->levels, "youngs", &def->youngs, finest->values));
    PAL_TRY(hand_down(body, &finest->levels, "poissons", &def->poissons, finest->values + 1));
    return hand_down(body, &finest->levels, "densities", &def->densities, finest->values + 2);
}
