#include "support/deformed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "geometry/vector.h"

hashed hash_mesh(palpa_context *context, const palpa_mesh *mesh, uint32_t bins)
{
    hashed h = {context, mesh, .vertices = calloc(3 * mesh->vertex_count + 1, sizeof(float))};
    for (size_t i = 0; i < 3 * mesh->vertex_count; i++)
        h.vertices[i] = (float)mesh->vertices[i];
    const palpa_array vertices = palpa_floats(h.vertices, mesh->vertex_count);
    const palpa_array triangles = palpa_indices(mesh->triangles, mesh->triangle_count);
    ASSERT_OK(context, palpa_create_hierarchy(context, vertices, triangles, &h.tree));
    ASSERT_OK(context, palpa_create_hierarchy(context, vertices, triangles, &h.reference));
    ASSERT_OK(context, palpa_prepare_inside(h.reference));
    palpa_spherical_def def = palpa_default_spherical_def();
    def.bins = bins;
    def.yields_to_dents = def.yields_to_spread = false;
    ASSERT_OK(context, palpa_create_spherical_hash(h.tree, &def, &h.hash));
    const palpa_hierarchy_info *box = palpa_describe_hierarchy(h.tree);
    dvec_put(h.centre, 0, dvec_scale(dvec_add(dvec_at(box->min, 0), dvec_at(box->max, 0)), 0.5));
    h.size = dvec_largest(dvec_sub(dvec_at(box->max, 0), dvec_at(box->min, 0)));
    return h;
}

void free_hashed(hashed *h)
{
    palpa_destroy_spherical_hash(h->hash);
    palpa_destroy_hierarchy(h->tree);
    palpa_destroy_hierarchy(h->reference);
    free(h->vertices);
}

static dvec random_way(uint64_t *seed)
{
    double way[3];
    for (int k = 0; k < 3; k++)
        way[k] = random_between(seed, -1, 1);
    return dvec_scale(dvec_at(way, 0), 1 / dvec_length(dvec_at(way, 0)));
}

static dvec turn_about(dvec p, dvec axis, double angle)
{
    const dvec along = dvec_scale(axis, dvec_dot(p, axis));
    return dvec_add(dvec_add(along, dvec_scale(dvec_sub(p, along), cos(angle))),
                    dvec_scale(dvec_cross(axis, p), sin(angle)));
}

/* For a mesh of size 1 about the origin, with `spot` on it. */
static dvec moved(deformation kind, dvec p, dvec spot, dvec way, double amount)
{
    const double height = dvec_dot(p, way), off = dvec_length(dvec_sub(p, spot));
    const dvec ripple = {sin(9 * p.y + amount), sin(11 * p.z), sin(13 * p.x)};
    switch (kind) {
    case TUMBLE:
        return dvec_add(turn_about((dvec){p.x + p.y / 2, p.y, p.z}, way, 3 * amount), way);
    case DENT:
        return dvec_add(p, dvec_scale(way, 0.4 * amount * exp(-40 * off * off)));
    case FOLD:
        return dvec_sub(p, dvec_scale(way, (1 + amount) * fmax(height - 0.1, 0)));
    case TWIST:
        return turn_about(p, way, 6 * amount * height);
    case CRUMPLE:
        return dvec_add(p, dvec_scale(ripple, 0.15 * amount));
    case SQUEEZE:
        return dvec_sub(p, dvec_scale(way, 0.95 * height));
    case CRUSH:
        return dvec_sub(p, dvec_scale(way, 0.99999 * height));
    case MIRROR:
        return dvec_sub(p, dvec_scale(way, 2 * height));
    default:
        return dvec_sub(p, dvec_scale(spot, 3 * exp(-8 * off * off)));
    }
}

void deform(hashed *h, deformation kind, uint64_t seed)
{
    const dvec centre = dvec_at(h->centre, 0), way = random_way(&seed);
    const dvec spot = dvec_at(h->mesh->vertices, random_bits(&seed) % h->mesh->vertex_count);
    const double amount = random_between(&seed, 0.3, 1), scale = 1 / h->size;
    for (size_t v = 0; v < h->mesh->vertex_count; v++) {
        const dvec p = dvec_scale(dvec_sub(dvec_at(h->mesh->vertices, v), centre), scale);
        const dvec to = moved(kind, p, dvec_scale(dvec_sub(spot, centre), scale), way, amount);
        double place[3];
        dvec_put(place, 0, dvec_add(centre, dvec_scale(to, h->size)));
        for (size_t k = 0; k < 3; k++)
            h->vertices[3 * v + k] = (float)place[k];
    }
}

void update_both(hashed *h)
{
    const palpa_array vertices = palpa_floats(h->vertices, h->mesh->vertex_count);
    ASSERT_OK(h->context, palpa_refit_hierarchy(h->reference, vertices));
    ASSERT_OK(h->context, palpa_update_spherical_hash(h->hash, vertices));
}

float *points_round(const hashed *h, size_t count, size_t every, uint64_t seed)
{
    const palpa_hierarchy_info *box = palpa_describe_hierarchy(h->reference);
    float *points = calloc(3 * count, sizeof *points);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *corners =
            h->mesh->triangles + 3 * (random_bits(&seed) % h->mesh->triangle_count);
        for (size_t k = 0; k < 3; k++) {
            const float a = h->vertices[3 * corners[0] + k], b = h->vertices[3 * corners[1] + k];
            const double u = random_between(&seed, -0.1, 1.1);
            points[3 * i + k] = every && i % every == 0 ? (i / every % 2 ? a : (a + b) / 2)
                                : i % 3                 ? (float)(a + (u - 0.5) * 0.04 * h->size)
                                        : (float)(box->min[k] + u * (box->max[k] - box->min[k]));
        }
    }
    return points;
}

size_t compare_methods(hashed *h, const float *points, size_t count)
{
    palpa_context *context = h->context;
    const palpa_array view = palpa_floats(points, count);
    uint32_t *flags = calloc(2 * count + 1, sizeof *flags);
    ASSERT_OK(context, palpa_find_inside(h->reference, view, palpa_indices(flags, count)));
    ASSERT_OK(context,
              palpa_find_spherical_inside(h->hash, view, palpa_indices(flags + count, count)));
    size_t inside = 0, wrong = 0;
    for (size_t i = 0; i < count; i++) {
        inside += flags[i];
        wrong += flags[i] != flags[count + i];
    }
    ck_assert_uint_eq(wrong, 0);
    palpa_contacts expected = {0}, found = {0};
    ASSERT_OK(context, palpa_find_inside_contacts(h->reference, view, &expected));
    ASSERT_OK(context, palpa_find_spherical_contacts(h->hash, view, &found));
    ck_assert_uint_eq(expected.count, inside);
    ck_assert_uint_eq(found.count, inside);
    ck_assert(memcmp(found.contacts, expected.contacts, inside * sizeof *found.contacts) == 0);
    palpa_free_contacts(&expected);
    palpa_free_contacts(&found);
    free(flags);
    return inside;
}

palpa_spherical_report report_of(const hashed *h)
{
    palpa_spherical_report report;
    ASSERT_OK(h->context, palpa_read_spherical_report(h->hash, &report));
    return report;
}
