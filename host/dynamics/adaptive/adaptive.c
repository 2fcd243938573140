#include "dynamics/adaptive/adaptive.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "dynamics/snapshot/fingerprint.h"
#include "geometry/list.h"

/* The default tolerance, as a share of the diagonal of its box. */
#define USUAL_TOLERANCE 3e-3

/* Where two levels meet along a fold, their uneven hinges resist it more than either level's do.
 * The halves there are softer to make up for it. The share is fitted to cantilevers and drapes. */
#define BENDING_OF_HALF 0.75

palpa_status pal_begin_adaptive(palpa_body *body, pal_levels *levels)
{
    palpa_error *error = pal_error(body->world->context);
    const pal_level finest = *pal_finest_level(levels);
    pal_adaptive *adaptive = body->soft.adaptive = calloc(1, sizeof *adaptive);
    pal_weave *weave = adaptive ? adaptive->weave = calloc(1, sizeof *weave) : NULL;
    if (!weave)
        return PAL_NO_MEMORY(error);
    *weave = (pal_weave){1, *levels, .volumes = calloc(finest.vertex_count + 1, sizeof(double))};
    *levels = (pal_levels){0};
    adaptive->active = calloc(finest.vertex_count + 1, sizeof *adaptive->active);
    adaptive->patches = calloc(finest.triangle_count + 1, sizeof *adaptive->patches);
    if (!weave->volumes || !adaptive->active || !adaptive->patches)
        return PAL_NO_MEMORY(error);
    memset(adaptive->active, true, finest.vertex_count * sizeof *adaptive->active);
    pal_list_patches(&weave->levels, adaptive->active, adaptive->patches);
    return PALPA_OK;
}

void pal_weigh_adaptive(palpa_body *body)
{
    pal_soft *soft = &body->soft;
    pal_weave *weave = soft->adaptive->weave;
    if (weave->volume == 0) { /* it is being added */
        for (size_t v = 0; v < body->vertex_count; v++)
            weave->volumes[v] = soft->masses[v] * pal_mass_unit(soft) / soft->density;
        weave->volume = soft->mass / soft->density;
    }
    soft->mass = weave->volume * soft->density;
}

palpa_status pal_finish_adaptive(palpa_body *body, double tolerance)
{
    const pal_soft *soft = &body->soft;
    pal_weave *weave = soft->adaptive->weave;
    if (tolerance > soft->size)
        return PAL_REFUSE_BODY(body, "tolerance is %g m, but it is only %g m across", tolerance,
                               soft->size);
    weave->tolerance = tolerance > 0 ? tolerance : USUAL_TOLERANCE * soft->size;
    weave->substep = soft->now.stable_substep;
    const double *values[] = {soft->elements.youngs, soft->elements.poissons,
                              soft->elements.densities};
    bool whole = true;
    for (size_t k = 0; k < PAL_LENGTH(values); k++)
        weave->values[k] = pal_duplicate(values[k], body->triangle_count * sizeof(double), &whole);
    if (!whole)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    /* Now, while it has its finest mesh. */
    PAL_TRY(pal_fingerprint_body(body));
    const double settings[] = {weave->tolerance, weave->levels.finest};
    body->fingerprint = XXH3_64bits_withSeed(settings, sizeof settings, body->fingerprint);
    return PALPA_OK;
}

bool pal_duplicate_adaptive(palpa_body *body)
{
    bool whole = true;
    pal_adaptive *own = body->soft.adaptive =
        pal_duplicate(body->soft.adaptive, sizeof *own, &whole);
    if (!own)
        return whole;
    own->weave->users++;
    own->active = pal_duplicate(own->active, body->vertex_count * sizeof *own->active, &whole);
    own->patches = pal_duplicate(own->patches, body->triangle_count * sizeof *own->patches, &whole);
    return whole;
}

void pal_free_kept_mesh(pal_kept_mesh *kept)
{
    free(kept->active);
    free(kept->state);
    free(kept->held.items);
    *kept = (pal_kept_mesh){0};
}

void pal_free_adaptive(palpa_body *body)
{
    pal_adaptive *adaptive = body->soft.adaptive;
    if (!adaptive)
        return;
    pal_weave *weave = adaptive->weave;
    if (weave && --weave->users == 0) {
        pal_free_levels(&weave->levels);
        free(weave->volumes);
        for (size_t k = 0; k < PAL_LENGTH(weave->values); k++)
            free(weave->values[k]);
        free(weave);
    }
    pal_free_kept_mesh(&adaptive->kept);
    free(adaptive->active);
    free(adaptive->patches);
    free(adaptive);
}

pal_level pal_callers_mesh(const palpa_body *body)
{
    return body->soft.adaptive
               ? *pal_finest_level(&body->soft.adaptive->weave->levels)
               : (pal_level){body->triangles, body->vertex_count, body->triangle_count};
}

pal_part pal_triangles_in(const palpa_body *body, size_t t)
{
    const pal_adaptive *adaptive = body->soft.adaptive;
    if (!adaptive)
        return (pal_part){(uint32_t)t, 1};
    const pal_levels *levels = &adaptive->weave->levels;
    return (pal_part){(uint32_t)pal_first_finest(levels, adaptive->patches[t]),
                      1U << (2 * levels->finest - adaptive->patches[t].depth)};
}

double pal_bending_share(const palpa_body *body, size_t t)
{
    const pal_adaptive *adaptive = body->soft.adaptive;
    return adaptive && adaptive->patches[t].depth % 2 ? BENDING_OF_HALF : 1;
}

void pal_fill_inactive(const palpa_body *body, double *vectors)
{
    const pal_adaptive *adaptive = body->soft.adaptive;
    if (adaptive)
        pal_spread_from_active(&adaptive->weave->levels, adaptive->active, vectors);
}

double pal_callers_mass(const palpa_body *body, size_t v)
{
    const pal_soft *soft = &body->soft;
    return soft->adaptive ? soft->adaptive->weave->volumes[v] * soft->density
                          : soft->masses[v] * pal_mass_unit(soft);
}

uint32_t pal_refine_spot(const palpa_body *body, uint32_t t, pal_spot *spot)
{
    const pal_adaptive *adaptive = body->soft.adaptive;
    if (!adaptive)
        return t;
    double weights[3] = {0};
    size_t off = 3;
    for (size_t k = 0; k < 3; k++) {
        size_t i = 0;
        while (i < 3 && spot->vertex[i] != adaptive->patches[t].corners[k])
            i++;
        weights[k] = i < 3 ? spot->weight[i] : 0;
        off = i < 3 ? off : k;
    }
    const pal_patch patch =
        pal_find_finest(&adaptive->weave->levels, adaptive->patches[t], weights, &off);
    for (size_t k = 0, i = 0; k < 3; k++) {
        if (k == off)
            continue;
        spot->vertex[i] = patch.corners[k];
        spot->weight[i++] = weights[k];
    }
    return patch.index;
}
