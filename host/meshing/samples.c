/* Points on a surface, and which side of each is solid. */
#include "meshing/mould.h"
#include "meshing/room.h"
#include "palpa/inside.h"

static bool add_sample(pal_spots *samples, const palpa_mesh *mesh, size_t triangle, double s,
                       double t)
{
    if (!PAL_FIND_ROOM(samples->items, samples->room, samples->count + 1))
        return false;
    samples->items[samples->count++] =
        (pal_spot){.place = pal_point_on(mesh, triangle, s, t),
                   .normal = pal_unit(pal_area_vector(mesh, triangle))};
    return true;
}

palpa_status pal_sample_faces(const palpa_mesh *mesh, double area, pal_spots *samples,
                              palpa_error *error)
{
    /* Steps by powers of the plastic number cover a square evenly, however few are taken. */
    double owed = 0.5, s = 0.5, t = 0.5;
    for (size_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
        owed += dvec_length(pal_area_vector(mesh, triangle)) / area;
        const size_t count = (size_t)owed;
        owed -= (double)count;
        for (size_t i = 0; i < count; i++) {
            s += 0.7548776662466927 - floor(s + 0.7548776662466927);
            t += 0.5698402909980532 - floor(t + 0.5698402909980532);
            const bool folded = s + t > 1;
            if (!add_sample(samples, mesh, triangle, folded ? 1 - s : s, folded ? 1 - t : t))
                return PAL_NO_MEMORY(error);
        }
    }
    return PALPA_OK;
}

/* The samples lie just within their triangle, so that they have two sides. */
static bool sample_edge(const palpa_mesh *mesh, size_t triangle, size_t k, double spacing,
                        bool *seen, pal_spots *samples)
{
    const uint32_t from = mesh->triangles[3 * triangle + k];
    const uint32_t to = mesh->triangles[3 * triangle + (k + 1) % 3];
    const double length =
        dvec_length(dvec_sub(dvec_at(mesh->vertices, to), dvec_at(mesh->vertices, from)));
    const size_t count = from < to ? (size_t)(length / spacing) + 1 : 1;
    const double breadth = sqrt(dvec_length(pal_area_vector(mesh, triangle)));
    const double inset = fmin(fmax(0.002, 8 * PAL_SKIN_DEPTH / breadth), 0.3);
    for (size_t i = seen[from]; i < count; i++) {
        double weights[3] = {inset, inset, inset};
        weights[(k + 1) % 3] += (1 - 3 * inset) * (double)i / (double)count;
        weights[k] = 1 - inset - weights[(k + 1) % 3];
        if (!add_sample(samples, mesh, triangle, weights[1], weights[2]))
            return false;
    }
    seen[from] = true;
    return true;
}

palpa_status pal_sample_edges(const palpa_mesh *mesh, double spacing, pal_spots *samples,
                              palpa_error *error)
{
    bool *seen = calloc(mesh->vertex_count + 1, sizeof *seen);
    bool fits = seen != NULL;
    for (size_t t = 0; fits && t < mesh->triangle_count; t++)
        if (dvec_length(pal_area_vector(mesh, t)) > 0)
            for (size_t k = 0; fits && k < 3; k++)
                fits = sample_edge(mesh, t, k, spacing, seen, samples);
    free(seen);
    return fits ? PALPA_OK : PAL_NO_MEMORY(error);
}

palpa_status pal_sound_samples(const pal_mould *mould, double depth, pal_spots *samples)
{
    const size_t count = samples->count;
    double *points = calloc(6 * count + 1, sizeof *points);
    uint32_t *inside = calloc(2 * count + 1, sizeof *inside);
    palpa_status status = points && inside ? PALPA_OK : PAL_NO_MEMORY(pal_error(mould->context));
    for (size_t i = 0; status == PALPA_OK && i < 2 * count; i++) {
        const pal_spot *sample = &samples->items[i / 2];
        dvec_put(points, i,
                 dvec_add(sample->place, dvec_scale(sample->normal, i % 2 ? -depth : depth)));
    }
    if (status == PALPA_OK)
        status = palpa_find_inside(mould->tree, palpa_doubles(points, 2 * count),
                                   palpa_indices(inside, 2 * count));
    for (size_t i = 0; status == PALPA_OK && i < count; i++) {
        pal_spot *sample = &samples->items[i];
        sample->inner_sides = inside[2 * i] + inside[2 * i + 1];
        sample->turned = inside[2 * i] && !inside[2 * i + 1];
        if (sample->turned)
            sample->normal = dvec_scale(sample->normal, -1);
    }
    free(points);
    free(inside);
    return status;
}

palpa_status pal_measure_samples(palpa_hierarchy *tree, pal_spots *samples)
{
    if (samples->count == 0)
        return PALPA_OK;
    return palpa_find_closest(tree, pal_spot_places(samples),
                              palpa_host_array(&samples->items->distance, PALPA_FLOAT32,
                                               samples->count, sizeof(pal_spot)),
                              (palpa_array){0}, (palpa_array){0});
}

void pal_keep_samples_beyond(pal_spots *samples, double distance)
{
    size_t kept = 0;
    for (size_t i = 0; i < samples->count; i++)
        if (samples->items[i].distance > distance)
            samples->items[kept++] = samples->items[i];
    samples->count = kept;
}

palpa_status pal_find_tips(const pal_mould *mould, palpa_hierarchy *tree, double size,
                           double distance, pal_spots *tips)
{
    tips->count = 0;
    PAL_TRY(pal_sample_edges(&mould->surface, size / 4, tips, pal_error(mould->context)));
    PAL_TRY(pal_measure_samples(tree, tips));
    pal_keep_samples_beyond(tips, distance);
    return pal_sound_samples(mould, PAL_SKIN_DEPTH, tips);
}
