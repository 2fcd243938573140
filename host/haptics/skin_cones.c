/* The directions in which a feature is foremost. */
#include "haptics/skin.h"

enum {
    MOST_SPOKES = 10 /* leaving out others only widens a cone */
};

static const pal_cone all_ways = {{1, 0, 0}, 0, 1};

static dvec between(const pal_skin *skin, uint32_t from, uint32_t to)
{
    return dvec_sub(dvec_at(skin->points, to), dvec_at(skin->points, from));
}

static pal_cone cone_round(dvec axis, double cosine)
{
    if (!(cosine > 0.05) || dvec_dot(axis, axis) == 0)
        return all_ways;
    return (pal_cone){axis, cosine, cosine < 1 ? sqrt(1 - cosine * cosine) : 0};
}

dvec pal_wing(const pal_skin *skin, uint32_t a, uint32_t b, uint32_t c)
{
    if (c == PALPA_NO_VERTEX)
        return (dvec){0, 0, 0};
    const dvec edge = between(skin, a, b), normal = dvec_cross(edge, between(skin, a, c));
    const double squared = dvec_dot(edge, edge);
    if (dvec_dot(normal, normal) <= 1e-20 * squared * squared)
        return (dvec){0, 0, 0};
    return dvec_direction(dvec_cross(normal, edge));
}

pal_cone pal_feature_cone(const pal_skin *skin, int kind, const pal_feature *feature)
{
    const uint32_t *v = feature->vertex;
    const dvec edge = between(skin, v[0], v[1]);
    if (kind == PAL_FACES)
        return cone_round(dvec_direction(dvec_cross(edge, between(skin, v[0], v[2]))), 1);
    const dvec one = pal_wing(skin, v[0], v[1], v[2]), other = pal_wing(skin, v[0], v[1], v[3]);
    if (dvec_dot(one, one) == 0 || dvec_dot(other, other) == 0)
        return all_ways;
    const dvec span = dvec_sub(one, other);
    return cone_round(dvec_direction(dvec_cross(edge, span)), dvec_length(span) / 2);
}

/* Adds those of the plane's two normals that have all the spokes behind them. */
static size_t add_supports(const dvec *spokes, size_t count, dvec normal, dvec *supports)
{
    bool up = true, down = true;
    for (size_t k = 0; k < count && (up || down); k++) {
        const double height = dvec_dot(spokes[k], normal);
        up &= height<1e-9, down &= height> - 1e-9;
    }
    size_t added = 0;
    if (up)
        supports[added++] = normal;
    if (down)
        supports[added++] = dvec_scale(normal, -1);
    return added;
}

bool pal_corner_cone(const pal_skin *skin, uint32_t vertex, pal_cone *cone)
{
    const uint32_t *first = skin->neighbours.first + vertex;
    const size_t all = first[1] - first[0], count = all < MOST_SPOKES ? all : MOST_SPOKES;
    dvec spokes[MOST_SPOKES], supports[MOST_SPOKES * MOST_SPOKES];
    for (size_t k = 0; k < count; k++)
        spokes[k] = dvec_direction(
            between(skin, vertex, skin->neighbours.items[first[0] + k * all / count]));

    /* The cone's own edges are normal to two spokes each. */
    size_t planes = 0, found = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++) {
            const dvec normal = dvec_cross(spokes[i], spokes[j]);
            if (dvec_dot(normal, normal) < 1e-12)
                continue;
            planes++;
            found += add_supports(spokes, count, dvec_direction(normal), supports + found);
        }
    dvec axis = {0, 0, 0};
    for (size_t k = 0; k < found; k++)
        axis = dvec_add(axis, supports[k]);
    axis = dvec_direction(axis);
    double cosine = 1;
    for (size_t k = 0; k < found; k++)
        cosine = fmin(cosine, dvec_dot(axis, supports[k]));
    *cone = cone_round(axis, cosine);
    return found > 0 || planes == 0;
}

double pal_rise(const pal_skin *skin, int kind, const pal_feature *feature, dvec way,
                bool *is_hollow)
{
    const uint32_t *v = feature->vertex;
    double most = 0, sum = 0;
    if (kind == PAL_CREASES) {
        const double one = dvec_dot(pal_wing(skin, v[0], v[1], v[2]), way);
        const double other = dvec_dot(pal_wing(skin, v[0], v[1], v[3]), way);
        most = one > other ? one : other, sum = one + other;
    } else if (kind == PAL_CORNERS) {
        const uint32_t twin = skin->twin[v[0]], *first = skin->neighbours.first + twin;
        for (uint32_t k = first[0]; k < first[1]; k++) {
            const double rise =
                dvec_dot(dvec_direction(between(skin, twin, skin->neighbours.items[k])), way);
            most = rise > most ? rise : most, sum += rise;
        }
    }
    *is_hollow = sum > 0;
    return most;
}
