#include "support/gaps.h"

#include <stdlib.h>
#include <string.h>

static double gap_to_edge(dvec point, dvec a, dvec b)
{
    const dvec edge = dvec_sub(b, a), offset = dvec_sub(point, a);
    const double along = dvec_dot(offset, edge), square = dvec_dot(edge, edge);
    const double share = along <= 0 ? 0 : along >= square ? 1 : along / square;
    return dvec_length(dvec_sub(offset, dvec_scale(edge, share)));
}

static dvec normal_of(const dvec t[3])
{
    return dvec_direction(dvec_cross(dvec_sub(t[1], t[0]), dvec_sub(t[2], t[0])));
}

static bool is_over(dvec point, const dvec t[3], dvec normal)
{
    for (int i = 0; i < 3; i++)
        if (dvec_dot(dvec_cross(dvec_sub(t[(i + 1) % 3], t[i]), dvec_sub(point, t[i])), normal) <=
            0)
            return false;
    return true;
}

double gap_to_triangle(dvec point, const dvec corners[3])
{
    const dvec normal = normal_of(corners);
    if (is_over(point, corners, normal))
        return fabs(dvec_dot(dvec_sub(point, corners[0]), normal));
    double least = INFINITY;
    for (int i = 0; i < 3; i++)
        least = fmin(least, gap_to_edge(point, corners[i], corners[(i + 1) % 3]));
    return least;
}

/* From the edge p, q to the edge a, b; or more, if it is least at an end of either. */
static double gap_between_edges(dvec p, dvec q, dvec a, dvec b)
{
    const dvec along = dvec_sub(q, p), edge = dvec_sub(b, a), normal = dvec_cross(along, edge);
    const double share = dvec_dot(dvec_cross(dvec_sub(a, p), edge), normal);
    const double square = dvec_dot(normal, normal);
    return share > 0 && share < square
               ? gap_to_edge(dvec_add(p, dvec_scale(along, share / square)), a, b)
               : INFINITY;
}

/* Of a's corners, and of the places where its edges pass through b's plane. */
static double gap_one_way(const dvec a[3], const dvec b[3])
{
    const dvec normal = normal_of(b);
    double least = INFINITY;
    for (int i = 0; i < 3; i++) {
        const dvec p = a[i], edge = dvec_sub(a[(i + 1) % 3], p);
        const double share = dvec_dot(dvec_sub(b[0], p), normal) / dvec_dot(edge, normal);
        if (share > 0 && share < 1 && is_over(dvec_add(p, dvec_scale(edge, share)), b, normal))
            return 0;
        least = fmin(least, gap_to_triangle(p, b));
    }
    return least;
}

double gap_between_triangles(const dvec a[3], const dvec b[3])
{
    double least = fmin(gap_one_way(a, b), gap_one_way(b, a));
    for (int i = 0; i < 3; i++)
        for (int k = 0; k < 3; k++)
            least = fmin(least, gap_between_edges(a[i], a[(i + 1) % 3], b[k], b[(k + 1) % 3]));
    return least;
}

static dvec centroid_of(const dvec t[3])
{
    return dvec_scale(dvec_add(t[0], dvec_add(t[1], t[2])), 1.0 / 3);
}

/* Parts them across the middle of their centroids' box. Returns how many come first. */
static size_t part_triangles(dvec *corners, size_t count)
{
    dvec low = centroid_of(corners), high = low;
    for (size_t i = 0; i < count; i++) {
        low = dvec_min(low, centroid_of(corners + 3 * i));
        high = dvec_max(high, centroid_of(corners + 3 * i));
    }
    const dvec size = dvec_sub(high, low), middle = dvec_add(low, dvec_scale(size, 0.5));
    const double longest = dvec_largest(size);
    const dvec axis = {size.x == longest, size.y == longest, size.z == longest};
    size_t first = 0;
    for (dvec *t = corners; t < corners + 3 * count; t += 3)
        if (dvec_dot(dvec_sub(centroid_of(t), middle), axis) < 0) {
            dvec held[3];
            memcpy(held, t, sizeof held);
            memmove(t, corners + 3 * first, sizeof held);
            memcpy(corners + 3 * first++, held, sizeof held);
        }
    return first > 0 && first < count ? first : count / 2;
}

/* Returns the next ball that is not in use. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static gap_ball *fill_ball(gap_ball *ball, dvec *corners, size_t count, gap_ball *unused)
{
    dvec low = corners[0], high = low;
    for (size_t i = 0; i < 3 * count; i++) {
        low = dvec_min(low, corners[i]);
        high = dvec_max(high, corners[i]);
    }
    *ball = (gap_ball){.center = dvec_scale(dvec_add(low, high), 0.5)};
    for (size_t i = 0; i < 3 * count; i++)
        ball->radius = fmax(ball->radius, dvec_length(dvec_sub(corners[i], ball->center)));
    if (count == 1) {
        ball->corners = corners;
        return unused;
    }
    const size_t first = part_triangles(corners, count);
    ball->children = unused;
    return fill_ball(unused + 1, corners + 3 * first, count - first,
                     fill_ball(unused, corners, first, unused + 2));
}

gap_ball *gap_tree(dvec *corners, size_t triangle_count)
{
    gap_ball *root = calloc(2 * triangle_count, sizeof *root);
    fill_ball(root, corners, triangle_count, root + 1);
    return root;
}
