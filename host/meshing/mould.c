#include "meshing/mould.h"

#include <stdlib.h>

#include "meshing/nodes.h"
#include "runtime/array.h"

enum {
    FIRST_SAMPLES = 4000,
    MOST_SAMPLES = 1000000,
    ENOUGH_NODES = 20000 /* to count a volume to about 0.2% */
};

dvec pal_leave_mould(const pal_mould *mould, dvec point)
{
    const dvec turned = dvec_add(
        dvec_scale(mould->axes[0], point.x),
        dvec_add(dvec_scale(mould->axes[1], point.y), dvec_scale(mould->axes[2], point.z)));
    return dvec_add(mould->centre, dvec_scale(turned, mould->scale));
}

palpa_status pal_plant_tree(const pal_mould *mould, const palpa_mesh *mesh, palpa_hierarchy **tree)
{
    palpa_destroy_hierarchy(*tree);
    return palpa_create_hierarchy(mould->context, palpa_doubles(mesh->vertices, mesh->vertex_count),
                                  palpa_indices(mesh->triangles, mesh->triangle_count), tree);
}

/* Moves the centre to that of the surface's box, and makes its longest side 1. */
static palpa_status fit_box(pal_mould *mould)
{
    palpa_mesh *surface = &mould->surface;
    dvec min = pal_corner(surface, 0, 0), max = min;
    for (size_t i = 0; i < 3 * surface->triangle_count; i++) {
        min = dvec_min(min, pal_corner(surface, i / 3, i));
        max = dvec_max(max, pal_corner(surface, i / 3, i));
    }
    const dvec middle = dvec_scale(dvec_add(min, max), 0.5);
    const double side = dvec_largest(dvec_sub(max, min));
    if (!(side >= 1e-30 && side <= 1e30))
        return PAL_REFUSE(mould->context,
                          "the surface is %g across, but must be from 1e-30 to 1e30", side);
    /* Unused vertices may lie anywhere, so they are brought into the box. */
    for (size_t v = 0; v < surface->vertex_count; v++) {
        const dvec point = dvec_max(min, dvec_min(max, dvec_at(surface->vertices, v)));
        dvec_put(surface->vertices, v, dvec_scale(dvec_sub(point, middle), 1 / side));
    }
    mould->centre = pal_leave_mould(mould, middle);
    mould->scale *= side;
    mould->extent = dvec_scale(dvec_sub(max, min), 1 / side);
    return PALPA_OK;
}

static palpa_status take_coordinates(pal_mould *mould)
{
    palpa_mesh *surface = &mould->surface;
    PAL_TRY(fit_box(mould));
    pal_find_flat_axes(surface, mould->axes);
    for (size_t v = 0; v < surface->vertex_count; v++) {
        const dvec point = dvec_at(surface->vertices, v);
        for (size_t k = 0; k < 3; k++)
            surface->vertices[3 * v + k] = dvec_dot(point, mould->axes[k]);
    }
    return fit_box(mould);
}

/* Parts of the surface that overlap are one piece of the solid. */
static palpa_status count_node_pieces(pal_mould *mould, const pal_nodes *nodes)
{
    uint32_t *labels = calloc(nodes->count + 1, sizeof *labels);
    uint32_t *cells = calloc((PAL_NODE_EDGES + 1) * nodes->inside_count + 1, sizeof *cells);
    const bool fits = labels && cells;
    size_t count = 0;
    for (uint32_t n = 0; fits && n < nodes->count; n++) {
        const pal_node *node = &nodes->items[n];
        if (!node->inside)
            continue;
        cells[count++] = n;
        for (size_t e = 0; e < PAL_NODE_EDGES; e++)
            cells[count++] = nodes->items[node->next[e]].inside ? node->next[e] : n;
    }
    if (fits) {
        const size_t pieces =
            pal_label_pieces(cells, nodes->inside_count, PAL_NODE_EDGES + 1, nodes->count, labels);
        mould->pieces = pieces < mould->pieces ? pieces : mould->pieces;
    }
    free(labels);
    free(cells);
    return fits ? PALPA_OK : PAL_NO_MEMORY(pal_error(mould->context));
}

/* Counts the nodes inside, on ever finer lattices that lie askew to any flat face. */
static palpa_status count_volume(pal_mould *mould, pal_spots *samples)
{
    static const dvec askew[3] = {
        {0.8, 0.5377, 0.2663}, {-0.5, 0.8427, -0.1995}, {-0.3317, 0.0265, 0.943}};
    for (double size = sqrt(mould->area / FIRST_SAMPLES);;) {
        pal_nodes nodes = {0};
        for (size_t k = 0; k < 3; k++)
            nodes.steps[k] = dvec_scale(askew[k], size / 2);
        palpa_status status = pal_flood_nodes(mould, samples, &nodes);
        const size_t inside = nodes.inside_count;
        mould->volume = 4 * (double)inside *
                        dvec_dot(nodes.steps[0], dvec_cross(nodes.steps[1], nodes.steps[2]));
        size *= inside < ENOUGH_NODES / 8 ? 0.5 : 0.7;
        const bool is_last =
            inside >= ENOUGH_NODES || size < 1e-5 || mould->area > MOST_SAMPLES * size * size;
        if (status == PALPA_OK && is_last)
            status = count_node_pieces(mould, &nodes);
        pal_free_nodes(&nodes);
        if (status != PALPA_OK || is_last)
            return status;
        samples->count = 0;
        PAL_TRY(pal_sample_faces(&mould->surface, size * size, samples, pal_error(mould->context)));
    }
}

/* What a closed surface encloses is the solid's volume, unless parts overlap or face both ways. */
static palpa_status find_volume(pal_mould *mould, pal_spots *samples)
{
    palpa_error *error = pal_error(mould->context);
    double enclosed = 0;
    for (size_t t = 0; t < mould->surface.triangle_count; t++) {
        const dvec area = pal_area_vector(&mould->surface, t);
        mould->area += dvec_length(area);
        enclosed += dvec_dot(area, pal_corner(&mould->surface, t, 0)) / 3;
    }
    if (!(mould->area > 1e-9))
        return PALPA_OK;
    PAL_TRY(pal_sample_faces(&mould->surface, mould->area / FIRST_SAMPLES, samples, error));
    PAL_TRY(pal_sound_samples(mould, PAL_SKIN_DEPTH, samples));
    size_t facing[2] = {0}, sheet = 0;
    for (size_t i = 0; i < samples->count; i++) {
        facing[samples->items[i].turned] += samples->items[i].inner_sides == 1;
        sheet += samples->items[i].inner_sides == 0;
    }
    if (sheet == samples->count)
        return PALPA_OK;
    if (!mould->closed || (facing[0] > facing[1] ? facing[0] : facing[1]) + 4 < samples->count) {
        /* Any two parts may close a ring, and so may one that runs into itself. */
        mould->tunnels += mould->pieces * mould->pieces + 1;
        return count_volume(mould, samples);
    }
    mould->volume = fabs(enclosed);
    return PALPA_OK;
}

palpa_status pal_make_mould(palpa_context *context, palpa_array vertices, palpa_array triangles,
                            pal_mould *mould)
{
    *mould = (pal_mould){.context = context, .axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, .scale = 1};
    palpa_mesh *surface = &mould->surface;
    if (triangles.count > PALPA_MAX_TRIANGLES)
        return PAL_REFUSE(context, "the surface has %zu triangles, but the limit is %u",
                          triangles.count, PALPA_MAX_TRIANGLES);
    PAL_TRY(pal_copy_reals(context, vertices, 3, "vertices", &surface->vertices));
    PAL_TRY(
        pal_copy_indices(context, triangles, 3, vertices.count, "triangles", &surface->triangles));
    surface->vertex_count = vertices.count;
    surface->triangle_count = triangles.count;
    PAL_TRY(pal_weld_surface(surface, pal_error(context)));
    if (surface->triangle_count == 0)
        return PAL_REFUSE(context, "the surface has no triangle with three distinct corners");
    PAL_TRY(take_coordinates(mould));
    PAL_TRY(pal_turn_alike(surface, &mould->closed, pal_error(context)));
    PAL_TRY(pal_count_tunnels(surface, &mould->tunnels, &mould->pieces, pal_error(context)));
    PAL_TRY(pal_plant_tree(mould, surface, &mould->tree));
    PAL_TRY(palpa_create_collider(context, &mould->collider));
    pal_spots samples = {0};
    const palpa_status status = find_volume(mould, &samples);
    free(samples.items);
    if (status == PALPA_OK && !(mould->volume > 0))
        return PAL_REFUSE(context, "the surface encloses no volume: it is a sheet, or too open");
    return status;
}

void pal_free_mould(pal_mould *mould)
{
    palpa_destroy_collider(mould->collider);
    palpa_destroy_hierarchy(mould->tree);
    palpa_free_mesh(&mould->surface);
}
