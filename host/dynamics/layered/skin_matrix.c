/* The mass and the stiffness of a skin whose inner vertices are fixed. */
#include <stdlib.h>

#include "dynamics/layered/layer.h"

typedef struct assembly {
    pal_layer *layer;
    mat3 *blocks, *own, *bed;
    double *lining;
} assembly;

/* Of linear elasticity in a tet of unit volume, between corners of these gradients. */
static mat3 coupling(vec3 a, vec3 b, double shear, double lambda)
{
    return raise33(along33(scale33(outer33(a, b), lambda), outer33(b, a), shear),
                   shear * dot3(a, b));
}

static size_t place_of(const pal_lists *neighbours, uint32_t node, uint32_t other)
{
    size_t at = neighbours->first[node];
    while (neighbours->items[at] != other)
        at++;
    return at;
}

static void add_tet(assembly *a, const uint32_t *corners, double young)
{
    pal_layer *layer = a->layer;
    const size_t count = layer->info.node_count;
    const double *vertices = layer->skin->layer.vertices, poisson = layer->def.poisson;
    const vec3 first = vec3_at(vertices + 3 * (size_t)corners[0]);
    const mat3 edges = make33(sub3(vec3_at(vertices + 3 * (size_t)corners[1]), first),
                              sub3(vec3_at(vertices + 3 * (size_t)corners[2]), first),
                              sub3(vec3_at(vertices + 3 * (size_t)corners[3]), first));
    const mat3 cofactors = cofactors33(edges);
    const double volume = dot3(edges.x, cofactors.x) / 6;
    const mat3 g = scale33(cofactors, 1 / (6 * volume));
    const vec3 gradients[4] = {scale3(add3(add3(g.x, g.y), g.z), -1), g.x, g.y, g.z};
    const double shear = volume * young / (2 * (1 + poisson));
    const double lambda = 2 * shear * poisson / (1 - 2 * poisson);

    vec3 together = zero3();
    double outer_count = 0;
    for (int k = 0; k < 4; k++)
        if (corners[k] < count) {
            together = add3(together, gradients[k]);
            outer_count++;
        }
    const double mass = layer->def.density * volume / 4;
    for (int k = 0; k < 4; k++) {
        const uint32_t node = corners[k];
        if (node >= count) {
            a->lining[node - count] += mass;
            continue;
        }
        layer->masses[node] += mass;
        a->bed[node] =
            along33(a->bed[node], coupling(together, together, shear, lambda), 1 / outer_count);
        for (int l = 0; l < 4; l++) {
            if (corners[l] >= count)
                continue;
            mat3 *block =
                l == k ? a->own + node : a->blocks + place_of(&layer->neighbours, node, corners[l]);
            *block = add33(*block, coupling(gradients[k], gradients[l], shear, lambda));
        }
    }
}

static void put_symmetric(float *to, mat3 m)
{
    pal_put_float_point(to, make3(m.x.x, m.y.y, m.z.z));
    pal_put_float_point(to + 3, make3(m.y.z, m.z.x, m.x.y));
}

/* Divides each row by its mass. */
static void keep_rows(const assembly *a)
{
    pal_layer *layer = a->layer;
    pal_skin_rates rates = {0};
    double total = 0;
    for (size_t i = 0; i < layer->info.node_count; i++) {
        const double lightness = 1 / layer->masses[i];
        put_symmetric(layer->own[i], scale33(a->own[i], lightness));
        put_symmetric(layer->bed[i], scale33(a->bed[i], lightness));
        for (size_t k = layer->neighbours.first[i]; k < layer->neighbours.first[i + 1]; k++) {
            pal_put_float_point(layer->blocks[k], scale3(a->blocks[k].x, lightness));
            pal_put_float_point(layer->blocks[k] + 3, scale3(a->blocks[k].y, lightness));
            pal_put_float_point(layer->blocks[k] + 6, scale3(a->blocks[k].z, lightness));
        }
        const vec3 down = vec3_of(dvec_direction(dvec_of(pal_fibre_of(layer, i))));
        const double pressing = dot3(down, apply33(a->bed[i], down));
        rates.pressing += pressing;
        rates.shearing += (trace33(a->bed[i]) - pressing) / 2;
        rates.lone += (trace33(a->own[i]) - dot3(down, apply33(a->own[i], down))) / 2;
        rates.highest = greater(rates.highest, trace33(a->own[i]) * lightness);
        total += layer->masses[i];
    }
    layer->rates = (pal_skin_rates){rates.pressing / total, rates.shearing / total,
                                    rates.lone / total, rates.highest};
}

static palpa_status list_neighbours(pal_layer *layer)
{
    const palpa_mesh *surface = &layer->skin->surface;
    const size_t count = layer->info.node_count;
    palpa_error *error = pal_error(layer->context);
    pal_lists corners;
    PAL_TRY(
        pal_list_corners(surface->triangles, surface->triangle_count, 3, count, &corners, error));
    const palpa_status status =
        pal_list_neighbours(surface->triangles, 3, &corners, count, &layer->neighbours, error);
    pal_free_lists(&corners);
    return status;
}

palpa_status pal_assemble_skin(pal_layer *layer, const double *youngs, double *lining)
{
    PAL_TRY(list_neighbours(layer));
    const size_t count = layer->info.node_count, pair_count = layer->neighbours.first[count];
    layer->masses = calloc(count + 1, sizeof *layer->masses);
    layer->blocks = calloc(pair_count + 1, sizeof *layer->blocks);
    layer->own = calloc(count + 1, sizeof *layer->own);
    layer->bed = calloc(count + 1, sizeof *layer->bed);
    mat3 *sums = calloc(pair_count + 2 * count + 1, sizeof *sums);
    if (!layer->masses || !layer->blocks || !layer->own || !layer->bed || !sums) {
        free(sums);
        return PAL_NO_MEMORY(pal_error(layer->context));
    }
    assembly a = {layer, sums, sums + pair_count, sums + pair_count + count, lining};
    const palpa_mesh *mesh = &layer->skin->layer;
    for (size_t t = 0; t < mesh->tet_count; t++)
        add_tet(&a, mesh->tets + 4 * t, youngs ? youngs[t / 3] : layer->def.young);
    keep_rows(&a);
    free(sums);
    return PALPA_OK;
}
