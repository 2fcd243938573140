/* What a skin's tests against itself need to know of its shape at rest. */
#include <stdlib.h>

#include "dynamics/layered/touch_pool.h"
#include "geometry/list.h"
#include "geometry/vector.h"

static int by_size(const void *first, const void *second)
{
    const float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

/* About as far as most triangles are from the nearest that they do not touch. It goes by the small
 * ones, and by the width of needles, so that few pairs are nearer. Spoils the clearances. */
static float greatest_clearance(pal_touch_mesh *m)
{
    for (size_t t = 0; t < m->triangle_count; t++) {
        const dvec a = dvec_at(m->points, m->triangles[3 * t]);
        const dvec b = dvec_sub(dvec_at(m->points, m->triangles[3 * t + 1]), a);
        const dvec c = dvec_sub(dvec_at(m->points, m->triangles[3 * t + 2]), a);
        const double longest =
            fmax(fmax(dvec_length(b), dvec_length(c)), dvec_length(dvec_sub(b, c)));
        const double width = longest > 0 ? dvec_length(dvec_cross(b, c)) / longest : 0;
        m->clearances[t] = (float)fmin(0.7 * longest, 4 * width);
    }
    qsort(m->clearances, m->triangle_count, sizeof *m->clearances, by_size);
    return m->clearances[m->triangle_count / 16];
}

static palpa_status find_clearances(palpa_context *context, pal_touch_mesh *m)
{
    /* More than rounding may do to a distance, and to the points that a bone carries. */
    double rounding = 0;
    for (size_t v = 0; v < m->point_count; v++)
        rounding = fmax(rounding, 0x1p-17 * dvec_largest(dvec_at(m->points, v)));
    const float most = fmaxf(greatest_clearance(m), (float)rounding);
    palpa_hierarchy *tree = NULL;
    palpa_pairs near = {0};
    PAL_TRY(palpa_create_hierarchy(context, palpa_doubles(m->points, m->point_count),
                                   palpa_indices(m->triangles, m->triangle_count), &tree));
    palpa_status status = palpa_find_self_pairs(tree, most, &near);
    palpa_destroy_hierarchy(tree);
    if (status == PALPA_OK)
        status = pal_find_tangles(m, near, rounding / 4, pal_error(context));

    for (size_t t = 0; t < m->triangle_count; t++)
        m->clearances[t] = most;
    for (size_t i = 0; i < near.count; i++) {
        const palpa_pair pair = near.pairs[i];
        m->clearances[pair.first] = fminf(m->clearances[pair.first], pair.distance);
        m->clearances[pair.second] = fminf(m->clearances[pair.second], pair.distance);
    }
    palpa_free_pairs(&near);
    for (size_t t = 0; t < m->triangle_count; t++)
        m->clearances[t] = (float)fmax(0.999 * m->clearances[t] - rounding, 0);
    return status;
}

static bool has(const uint32_t *triangle, uint32_t v)
{
    return triangle[0] == v || triangle[1] == v || triangle[2] == v;
}

static bool are_strangers(const uint32_t *a, const uint32_t *b)
{
    return !has(a, b[0]) && !has(a, b[1]) && !has(a, b[2]);
}

static uint32_t valence(const pal_touch_mesh *m, uint32_t v)
{
    return m->corners.first[v + 1] - m->corners.first[v];
}

/* The end of an edge that has the fewer triangles to look through. */
static uint32_t plainer(const pal_touch_mesh *m, uint32_t p, uint32_t q)
{
    return valence(m, p) < valence(m, q) ? p : q;
}

/* Whether a triangle with the edge from p to q, or with the vertex if they are one, shares no
 * vertex with `other`. */
static bool has_stranger(const pal_touch_mesh *m, uint32_t p, uint32_t q, const uint32_t *other)
{
    const uint32_t v = plainer(m, p, q);
    for (uint32_t i = m->corners.first[v]; i < m->corners.first[v + 1]; i++) {
        const uint32_t *triangle = m->triangles + m->corners.items[i] / 3 * (size_t)3;
        if (has(triangle, p) && has(triangle, q) && are_strangers(triangle, other))
            return true;
    }
    return false;
}

static bool are_orphan_edges(const pal_touch_mesh *m, uint32_t p, uint32_t q, uint32_t r,
                             uint32_t s)
{
    if (p == r || p == s || q == r || q == s)
        return false;
    const uint32_t v = plainer(m, r, s);
    for (uint32_t i = m->corners.first[v]; i < m->corners.first[v + 1]; i++) {
        const uint32_t *triangle = m->triangles + m->corners.items[i] / 3 * (size_t)3;
        if (has(triangle, r) && has(triangle, s) && !has(triangle, p) && !has(triangle, q) &&
            has_stranger(m, p, q, triangle))
            return false;
    }
    return true;
}

static uint32_t orphans_of(const pal_touch_mesh *m, const uint32_t *a, const uint32_t *b)
{
    uint32_t bits = 0;
    for (unsigned i = 0; i < 3; i++) {
        bits |= (uint32_t)(!has(b, a[i]) && !has_stranger(m, a[i], a[i], b)) << i;
        bits |= (uint32_t)(!has(a, b[i]) && !has_stranger(m, b[i], b[i], a)) << (3 + i);
        for (unsigned j = 0; j < 3; j++)
            bits |= (uint32_t)are_orphan_edges(m, a[i], a[(i + 1) % 3], b[j], b[(j + 1) % 3])
                    << (6 + 3 * i + j);
    }
    return bits;
}

/* The search skips triangles that share a vertex. Nearly every pair of their features is also in
 * two triangles that do not; the rest are the orphans of Tang and others, "Interactive continuous
 * collision detection between deformable models using connectivity-based culling". */
static palpa_status find_orphans(pal_touch_mesh *m, palpa_error *error)
{
    size_t room = 0;
    for (size_t v = 0; v < m->point_count; v++)
        for (uint32_t i = m->corners.first[v]; i < m->corners.first[v + 1]; i++)
            for (uint32_t j = m->corners.first[v]; j < i; j++) {
                const uint32_t a = m->corners.items[j] / 3, b = m->corners.items[i] / 3;
                const uint32_t bits =
                    orphans_of(m, m->triangles + 3 * (size_t)a, m->triangles + 3 * (size_t)b);
                if (!bits)
                    continue;
                uint32_t *orphans = pal_widen_list(m->orphans, &room, m->orphan_count + 1,
                                                   PAL_PAIR_WORDS * sizeof *orphans);
                if (!orphans)
                    return PAL_NO_MEMORY(error);
                m->orphans = orphans;
                orphans += PAL_PAIR_WORDS * m->orphan_count++;
                orphans[0] = m->slots[a], orphans[1] = m->slots[b], orphans[2] = bits,
                orphans[3] = 0;
            }
    return PALPA_OK;
}

/* Has the search skip a pair of slots, of which the first is in the latest patch. */
static palpa_status skip(pal_touch_mesh *m, size_t *room, size_t slot, size_t other,
                         palpa_error *error)
{
    const size_t patch = slot / PAL_TOUCH_WIDTH;
    if (other / PAL_TOUCH_WIDTH > patch)
        return PALPA_OK;
    const uint32_t back = (uint32_t)(patch - other / PAL_TOUCH_WIDTH);
    size_t at = m->first_kin[patch];
    while (at < m->kin_count && m->kin[at].back != back)
        at++;
    if (at == m->kin_count) {
        pal_touch_kin *kin = pal_widen_list(m->kin, room, at + 1, sizeof *kin);
        if (!kin)
            return PAL_NO_MEMORY(error);
        m->kin = kin;
        m->kin[m->kin_count++] = (pal_touch_kin){.back = back};
    }
    /* Within a patch, each pair counts once. */
    const unsigned later = back ? 0 : ~0U << slot % PAL_TOUCH_WIDTH;
    m->kin[at].shared[slot % PAL_TOUCH_WIDTH] |= (ushort)(1U << other % PAL_TOUCH_WIDTH | later);
    return PALPA_OK;
}

static palpa_status find_kin(pal_touch_mesh *m, palpa_error *error)
{
    size_t room = 0;
    for (size_t slot = 0; slot < m->slot_count; slot++) {
        for (size_t k = 0; k < 3 && m->order[slot] != PALPA_NO_TRIANGLE; k++) {
            const uint32_t v = m->triangles[3 * (size_t)m->order[slot] + k];
            for (uint32_t i = m->corners.first[v]; i < m->corners.first[v + 1]; i++)
                PAL_TRY(skip(m, &room, slot, m->slots[m->corners.items[i] / 3], error));
        }
        m->first_kin[slot / PAL_TOUCH_WIDTH + 1] = (uint32_t)m->kin_count;
    }
    return PALPA_OK;
}

palpa_status pal_survey_skin(palpa_context *context, pal_touch_mesh *mesh)
{
    if (mesh->triangle_count == 0)
        return PALPA_OK;
    mesh->clearances = malloc(mesh->triangle_count * sizeof *mesh->clearances);
    mesh->first_kin = calloc(mesh->slot_count / PAL_TOUCH_WIDTH + 1, sizeof *mesh->first_kin);
    if (!mesh->clearances || !mesh->first_kin)
        return PAL_NO_MEMORY(pal_error(context));
    PAL_TRY(find_clearances(context, mesh));
    PAL_TRY(find_kin(mesh, pal_error(context)));
    return find_orphans(mesh, pal_error(context));
}
