#include "support/skins.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "geometry/vector.h"

palpa_mesh join_meshes(const palpa_mesh *first, const palpa_mesh *second, dvec shift)
{
    const size_t count = first->vertex_count, corners = 3 * first->triangle_count;
    palpa_mesh both = {.vertex_count = count + second->vertex_count,
                       .triangle_count = first->triangle_count + second->triangle_count};
    both.vertices = calloc(3 * both.vertex_count, sizeof *both.vertices);
    both.triangles = calloc(3 * both.triangle_count, sizeof *both.triangles);
    for (size_t v = 0; v < both.vertex_count; v++)
        dvec_put(both.vertices, v,
                 v < count ? dvec_at(first->vertices, v)
                           : dvec_add(dvec_at(second->vertices, v - count), shift));
    for (size_t i = 0; i < 3 * both.triangle_count; i++)
        both.triangles[i] =
            i < corners ? first->triangles[i] : second->triangles[i - corners] + (uint32_t)count;
    return both;
}

palpa_skin_def skin_def_of(const palpa_mesh *mesh)
{
    palpa_skin_def def = palpa_default_skin_def();
    def.vertices = palpa_doubles(mesh->vertices, mesh->vertex_count);
    def.triangles = palpa_indices(mesh->triangles, mesh->triangle_count);
    return def;
}

palpa_skin *create_skin(const palpa_skin_def *def)
{
    palpa_skin *skin = NULL;
    palpa_error error;
    ck_assert_msg(palpa_create_skin(def, &skin, &error) == PALPA_OK, "%s", error.message);
    return skin;
}

static dvec corner_of(const palpa_mesh *mesh, size_t t, size_t k)
{
    return dvec_at(mesh->vertices, mesh->triangles[3 * t + k % 3]);
}

/* Of 1, x, and the square of the distance from the x, y and z axes through `origin`. */
typedef struct moments {
    double volume;
    dvec first, second;
} moments;

static dvec about_axes(dvec p)
{
    return (dvec){p.y * p.y + p.z * p.z, p.z * p.z + p.x * p.x, p.x * p.x + p.y * p.y};
}

static moments moments_within(const palpa_mesh *mesh, dvec origin)
{
    moments m = {0};
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const dvec a = dvec_sub(corner_of(mesh, t, 0), origin),
                   b = dvec_sub(corner_of(mesh, t, 1), origin);
        const dvec c = dvec_sub(corner_of(mesh, t, 2), origin), sum = dvec_add(dvec_add(a, b), c);
        const double volume = dvec_tet_volume((dvec){0}, a, b, c);
        const dvec squares = dvec_add(dvec_add(about_axes(a), about_axes(b)),
                                      dvec_add(about_axes(c), about_axes(sum)));
        m.volume += volume;
        m.first = dvec_add(m.first, dvec_scale(sum, volume / 4));
        m.second = dvec_add(m.second, dvec_scale(squares, volume / 20));
    }
    return m;
}

static void check_layer(const palpa_skin_info *info, moments outer, moments inner)
{
    const palpa_mesh *layer = &info->layer;
    ck_assert_uint_eq(layer->tet_count, 3 * info->triangle_count);
    double sum = 0, least = INFINITY;
    for (const uint32_t *t = layer->tets; t < layer->tets + 4 * layer->tet_count; t += 4) {
        const double volume =
            dvec_tet_volume(dvec_at(layer->vertices, t[0]), dvec_at(layer->vertices, t[1]),
                            dvec_at(layer->vertices, t[2]), dvec_at(layer->vertices, t[3]));
        sum += volume, least = fmin(least, volume);
    }
    ck_assert_double_gt(least, 0);
    ck_assert_double_gt(inner.volume, 0);
    ck_assert_double_eq_tol(sum, outer.volume - inner.volume, 1e-9 * outer.volume);
    /* Prisms that were cut unlike would leave faces between them. */
    palpa_mesh copy = {layer->vertices,     NULL, layer->tets,
                       layer->vertex_count, 0,    layer->tet_count};
    ck_assert_int_eq(palpa_find_boundary(&copy, NULL), PALPA_OK);
    ck_assert_uint_eq(copy.triangle_count, layer->triangle_count);
    free(copy.triangles);
    ck_assert_double_eq_tol(moments_within(layer, dvec_at(layer->vertices, 0)).volume, sum,
                            1e-9 * outer.volume);
}

void check_skin(const palpa_skin *skin)
{
    const palpa_skin_info *info = palpa_describe_skin(skin);
    const dvec origin = dvec_at(info->surface.vertices, 0);
    const moments core = moments_within(&info->core, origin);
    check_layer(info, moments_within(&info->surface, origin), core);
    for (size_t v = 0; v < info->node_count; v++) {
        const double *w = info->weights + PALPA_NODE_BONES * v;
        const uint32_t *b = info->bones + PALPA_NODE_BONES * v;
        if (!(w[0] >= w[1] && w[1] >= w[2] && w[2] >= w[3] && w[3] >= 0 &&
              fabs(w[0] + w[1] + w[2] + w[3] - 1) < 1e-12 && b[0] < info->bone_count &&
              (w[1] == 0) == (b[1] == b[0])))
            ck_abort_msg("node %zu has the weights %g, %g, %g, %g", v, w[0], w[1], w[2], w[3]);
    }
    moments sum = {0};
    for (const palpa_core_share *s = info->shares; s < info->shares + info->bone_count; s++) {
        const dvec centre = dvec_sub(dvec_at(s->center, 0), origin), own = dvec_at(s->inertia, 0);
        ck_assert(s->volume >= 0 && own.x + own.y + own.z >= 2 * dvec_largest(own));
        sum.volume += s->volume;
        sum.first = dvec_add(sum.first, dvec_scale(centre, s->volume));
        sum.second = dvec_add(sum.second, dvec_add(own, dvec_scale(about_axes(centre), s->volume)));
    }
    ck_assert_double_eq_tol(sum.volume, core.volume, 1e-9 * core.volume);
    ck_assert_double_le(dvec_length(dvec_sub(sum.first, core.first)),
                        1e-9 * dvec_length(core.first));
    ck_assert_double_le(dvec_length(dvec_sub(sum.second, core.second)),
                        1e-9 * dvec_length(core.second));
}

/* In texels. */
static dvec texel_of(const palpa_skin_info *info, size_t t, size_t k)
{
    const float *uv = info->uvs + 6 * t + 2 * (k % 3);
    return (dvec){uv[0] * (double)info->resolution, uv[1] * (double)info->resolution, 0};
}

static double side_of(dvec a, dvec b, dvec c)
{
    return dvec_cross(dvec_sub(b, a), dvec_sub(c, a)).z;
}

/* The mean side of a texel on the surface. */
static double texel_size(const palpa_skin_info *info)
{
    double flat = 0;
    for (size_t t = 0; t < info->triangle_count; t++)
        flat += fabs(side_of(texel_of(info, t, 0), texel_of(info, t, 1), texel_of(info, t, 2))) / 2;
    palpa_mesh_measures measures;
    ck_assert_int_eq(palpa_measure_mesh(&info->surface, &measures, NULL), PALPA_OK);
    return sqrt(measures.area / flat);
}

void check_atlas(const palpa_skin *skin)
{
    const palpa_skin_info *info = palpa_describe_skin(skin);
    const size_t across = info->resolution;
    bool *covered = calloc(across * across, sizeof *covered);
    double least = INFINITY, most = 0;
    size_t twice = 0, filled = 0;
    for (size_t t = 0; t < info->triangle_count; t++) {
        const dvec p[3] = {texel_of(info, t, 0), texel_of(info, t, 1), texel_of(info, t, 2)};
        const dvec low = dvec_min(p[0], dvec_min(p[1], p[2])),
                   high = dvec_max(p[0], dvec_max(p[1], p[2]));
        if (fmin(low.x, low.y) < 1.49 || dvec_largest(high) > (double)across - 1.49)
            ck_abort_msg("triangle %zu has no gutter", t);
        for (size_t k = 0; k < 3; k++) {
            const double flat = dvec_length(dvec_sub(p[k], p[(k + 1) % 3]));
            const double scale = flat / dvec_length(dvec_sub(corner_of(&info->surface, t, k),
                                                             corner_of(&info->surface, t, k + 1)));
            if (flat > 0.05) /* a shorter edge is lost in the rounding of its uvs */
                least = fmin(least, scale), most = fmax(most, scale);
        }
        for (size_t y = (size_t)low.y; y <= (size_t)high.y; y++)
            for (size_t x = (size_t)low.x; x <= (size_t)high.x; x++) {
                const dvec centre = {(double)x + 0.5, (double)y + 0.5, 0};
                if (side_of(p[0], p[1], centre) > 0 && side_of(p[1], p[2], centre) > 0 &&
                    side_of(p[2], p[0], centre) > 0)
                    twice += covered[y * across + x], covered[y * across + x] = true, filled++;
            }
    }
    ck_assert_double_le(most / least, 1.01 / 0.55);
    ck_assert_uint_eq(twice, 0);
    ck_assert_uint_gt(filled, across * across / 10);
    free(covered);
}

/* Bilinearly, as a renderer does, at a fraction of the way from corner k to corner j. */
static dvec sample_edge(const palpa_skin *skin, const double *texels, size_t t, size_t k, size_t j,
                        double fraction)
{
    const size_t across = palpa_describe_skin(skin)->resolution;
    double weights[3] = {0}, uv[2];
    weights[k] = 1 - fraction, weights[j] = fraction;
    if (palpa_find_skin_uv(skin, t, weights, uv, NULL) != PALPA_OK)
        ck_abort_msg("triangle %zu has no uv", t);
    const double x = uv[0] * (double)across - 0.5, y = uv[1] * (double)across - 0.5;
    dvec sum = {0};
    for (size_t i = 0; i < 4; i++)
        sum = dvec_add(sum,
                       dvec_scale(dvec_at(texels, ((size_t)y + i / 2) * across + (size_t)x + i % 2),
                                  (i % 2 ? x - floor(x) : 1 - x + floor(x)) *
                                      (i / 2 ? y - floor(y) : 1 - y + floor(y))));
    return sum;
}

typedef struct side {
    uint64_t ends;
    size_t triangle, low, high; /* the last two are its corners there */
} side;

static int by_ends(const void *a, const void *b)
{
    const uint64_t first = ((const side *)a)->ends, second = ((const side *)b)->ends;
    return (first > second) - (first < second);
}

seam_errors measure_seams(const palpa_skin *skin)
{
    palpa_context *context = test_context();
    const palpa_skin_info *info = palpa_describe_skin(skin);
    const palpa_mesh *surface = &info->surface;
    const size_t count = (size_t)info->resolution * info->resolution;
    double *texels = calloc(3 * count, sizeof *texels);
    palpa_baker *baker = NULL;
    ASSERT_OK(context, palpa_create_baker(context, skin, &baker));
    ASSERT_OK(context, palpa_bake_texture(baker, palpa_doubles(surface->vertices, info->node_count),
                                          3, palpa_doubles(texels, count)));
    palpa_destroy_baker(baker);
    side *sides = calloc(3 * info->triangle_count, sizeof *sides);
    for (size_t i = 0; i < 3 * info->triangle_count; i++) {
        const uint32_t *c = surface->triangles + (i - i % 3);
        const size_t k = i % 3, j = (k + 1) % 3, low = c[k] < c[j] ? k : j, high = k + j - low;
        sides[i] = (side){(uint64_t)c[low] << 32 | c[high], i / 3, low, high};
    }
    qsort(sides, 3 * info->triangle_count, sizeof *sides, by_ends);
    const double texel = texel_size(info);
    seam_errors errors = {0};
    for (const side *s = sides; s < sides + 3 * info->triangle_count; s += 2) {
        const bool is_seam = dvec_largest(dvec_sub(texel_of(info, s[0].triangle, s[0].low),
                                                   texel_of(info, s[1].triangle, s[1].low))) > 0;
        errors.seam_count += is_seam;
        for (int step = 0; step <= 4; step++) {
            const dvec a =
                sample_edge(skin, texels, s[0].triangle, s[0].low, s[0].high, step / 4.0);
            const dvec b =
                sample_edge(skin, texels, s[1].triangle, s[1].low, s[1].high, step / 4.0);
            const dvec place =
                dvec_add(dvec_scale(corner_of(surface, s->triangle, s->low), 1 - step / 4.0),
                         dvec_scale(corner_of(surface, s->triangle, s->high), step / 4.0));
            double *worst = is_seam ? &errors.on_seams : &errors.elsewhere;
            *worst = fmax(*worst,
                          fmax(dvec_length(dvec_sub(a, place)), dvec_length(dvec_sub(b, place))) /
                              texel);
            errors.across = fmax(errors.across, dvec_length(dvec_sub(a, b)) / texel);
        }
    }
    free(sides);
    free(texels);
    return errors;
}

size_t count_self_crossings(const palpa_mesh *mesh)
{
    palpa_context *context = test_context();
    palpa_object object = {.self = true};
    palpa_collider *collider = NULL;
    palpa_intersections found = {0};
    ASSERT_OK(context, palpa_create_hierarchy(
                           context, palpa_doubles(mesh->vertices, mesh->vertex_count),
                           palpa_indices(mesh->triangles, mesh->triangle_count), &object.mesh));
    ASSERT_OK(context, palpa_create_collider(context, &collider));
    ASSERT_OK(context, palpa_find_intersections(collider, &object, 1, NULL, &found));
    const size_t count = found.count;
    palpa_free_intersections(&found);
    palpa_destroy_collider(collider);
    palpa_destroy_hierarchy(object.mesh);
    return count;
}
