/* Closest points must equal, to the bit, the kernels' own routine run on every triangle. All
 * answers are also held against geometry that is worked out here in doubles, by other methods. */
#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

#include "common/closest.h"
#include "soups.h"
#include "support/faces.h"

static dvec widen(const float *p)
{
    return (dvec){p[0], p[1], p[2]};
}

static const float *corner_of(const soup *mesh, size_t triangle, int k)
{
    return mesh->vertices + 3 * (size_t)mesh->triangles[3 * triangle + k];
}

static face face_of(const soup *mesh, size_t triangle, const palpa_pose *pose)
{
    face f;
    for (int k = 0; k < 3; k++) {
        const float *from = corner_of(mesh, triangle, k);
        double p[3] = {from[0], from[1], from[2]};
        if (pose)
            palpa_place_point(*pose, p, p);
        f.corner[k] = (dvec){p[0], p[1], p[2]};
    }
    return f;
}

static double size_of(face f)
{
    return apart(f.corner[0], f.corner[1]) + apart(f.corner[0], f.corner[2]);
}

/* The distance to a convex set is convex along a segment, so a ternary search finds its least. */
static double edges_to_face(face f, face g)
{
    double least = INFINITY;
    for (int k = 0; k < 3; k++) {
        dvec a = f.corner[k], b = f.corner[(k + 1) % 3];
        for (int step = 0; step < 30; step++) {
            const dvec left = between(a, b, 0.499), right = between(a, b, 0.501);
            if (distance_to_face(left, g) < distance_to_face(right, g))
                b = right;
            else
                a = left;
        }
        least = fmin(least, distance_to_face(a, g));
    }
    return least;
}

static uint32_t nearest_triangle(const soup *mesh, const float *p, float *distance)
{
    uint32_t nearest = PALPA_NO_TRIANGLE;
    float least = INFINITY;
    for (uint32_t t = 0; t < mesh->triangle_count; t++) {
        const float squared =
            point_to_triangle(spread_point(p), spread_point(corner_of(mesh, t, 0)),
                              spread_point(corner_of(mesh, t, 1)),
                              spread_point(corner_of(mesh, t, 2)))
                .squared;
        nearest = squared < least ? t : nearest;
        least = lesser(squared, least);
    }
    *distance = root(least);
    return nearest;
}

typedef struct answer {
    float distance;
    uint32_t triangle;
    float place[3];
} answer;

#define COLUMN(answers, field, type, count)                                                        \
    palpa_host_array(&(answers)->field, type, count, sizeof(answer))

uint64_t check_closest_to(palpa_hierarchy *tree, const soup *mesh, const float *points,
                          size_t count)
{
    answer *got = calloc(count + 1, sizeof *got);
    ASSERT_OK(test_context(), palpa_find_closest(tree, palpa_floats(points, count),
                                                 COLUMN(got, distance, PALPA_FLOAT32, count),
                                                 COLUMN(got, triangle, PALPA_UINT32, count),
                                                 COLUMN(got, place, PALPA_FLOAT32, count)));
    for (size_t i = 0; i < count; i++) {
        float distance = 0;
        ck_assert_uint_eq(got[i].triangle, nearest_triangle(mesh, points + 3 * i, &distance));
        ck_assert_float_eq(got[i].distance, distance);
        if (mesh->triangle_count == 0)
            continue;
        const face f = face_of(mesh, got[i].triangle, NULL);
        const dvec p = widen(points + 3 * i), place = widen(got[i].place);
        const double rounding = 2e-6 * (distance + size_of(f));
        ck_assert_double_le(fabs(distance - distance_to_face(p, f)), rounding);
        ck_assert_double_le(fabs(distance - apart(p, place)) + distance_to_face(place, f),
                            2 * rounding + 2e-7 * dvec_length(p));
    }
    const uint64_t hash = XXH3_64bits(got, count * sizeof *got);
    free(got);
    return hash;
}

uint64_t check_closest(palpa_hierarchy *tree, const soup *mesh, size_t count)
{
    float *points = points_near(mesh, count, 5);
    const uint64_t hash = check_closest_to(tree, mesh, points, count);
    free(points);
    return hash;
}

/* Where the ray meets the triangle well inside its edges; infinite if it does not. */
static double clear_hit(dvec origin, dvec direction, face f)
{
    const dvec normal = normal_of(f);
    const double t = dvec_dot(dvec_sub(f.corner[0], origin), normal) / dvec_dot(direction, normal);
    const dvec p = dvec_add(origin, dvec_scale(direction, t));
    for (int k = 0; k < 3; k++) {
        const dvec a = dvec_sub(f.corner[k], p), b = dvec_sub(f.corner[(k + 1) % 3], p);
        if (!(dvec_dot(dvec_cross(a, b), normal) > 0.01 * dvec_dot(normal, normal)))
            return INFINITY;
    }
    return t > 1e-3 ? t : INFINITY;
}

uint64_t check_rays(palpa_hierarchy *tree, const soup *mesh, size_t count)
{
    float *origins = points_near(mesh, count, 6), *directions = points_near(mesh, count + 1, 7);
    for (size_t i = 0; i < 3 * count; i++)
        directions[i] = i % 7 ? directions[i + 3] - origins[i] : 0;
    answer *got = calloc(count + 1, sizeof *got);
    ASSERT_OK(test_context(),
              palpa_cast_rays(tree, palpa_floats(origins, count), palpa_floats(directions, count),
                              COLUMN(got, distance, PALPA_FLOAT32, count),
                              COLUMN(got, triangle, PALPA_UINT32, count),
                              COLUMN(got, place, PALPA_FLOAT32, count)));
    for (size_t i = 0; i < count; i++) {
        const dvec origin = widen(origins + 3 * i), direction = widen(directions + 3 * i);
        double first = INFINITY;
        for (size_t t = 0; t < mesh->triangle_count; t++)
            first = fmin(first, clear_hit(origin, direction, face_of(mesh, t, NULL)));
        ck_assert(got[i].distance >= 0 && got[i].distance <= first + 1e-3 * (1 + first));
        ck_assert((got[i].triangle == PALPA_NO_TRIANGLE) == (got[i].distance == INFINITY));
        if (got[i].triangle == PALPA_NO_TRIANGLE)
            continue;
        const face f = face_of(mesh, got[i].triangle, NULL);
        const dvec hit = dvec_add(origin, dvec_scale(direction, got[i].distance));
        const dvec weighted =
            dvec_add(between(f.corner[0], f.corner[1], got[i].place[0]),
                     dvec_scale(dvec_sub(f.corner[2], f.corner[0]), got[i].place[1]));
        const double reach = apart(origin, hit) + size_of(f);
        ck_assert_double_le(distance_to_face(hit, f), 1e-4 * reach);
        ck_assert_double_le(apart(weighted, hit), 1e-4 * reach);
    }
    const uint64_t hash = XXH3_64bits(got, count * sizeof *got);
    free(origins);
    free(directions);
    free(got);
    return hash;
}

static bool share_vertex(const soup *mesh, size_t i, size_t j)
{
    for (int k = 0; k < 9; k++)
        if (mesh->triangles[3 * i + k / 3] == mesh->triangles[3 * j + k % 3])
            return true;
    return false;
}

/* `listed` is NULL if the pair was not found. Within rounding of the distance, either will do. */
static void check_pair(face f, face g, double distance, const palpa_pair *listed)
{
    const double reach = size_of(f) + size_of(g);
    if (!listed && apart(f.corner[0], g.corner[0]) > distance + reach)
        return;
    const double truth = fmin(edges_to_face(f, g), edges_to_face(g, f));
    const double rounding = 2e-6 * (reach + distance + dvec_length(f.corner[0]));
    if (listed)
        ck_assert(fabs(listed->distance - truth) <= rounding &&
                  listed->distance <= (float)distance);
    else
        ck_assert_double_gt(truth, distance - rounding);
}

uint64_t check_pairs(const soup *first, const soup *second, const palpa_pose *pose, double distance)
{
    const soup *other = second ? second : first;
    palpa_hierarchy *a = make_tree(first), *b = make_tree(other);
    palpa_pairs found = {0};
    ASSERT_OK(test_context(), second ? palpa_find_pairs(a, b, pose, distance, &found)
                                     : palpa_find_self_pairs(a, distance, &found));
    size_t next = 0;
    for (size_t i = 0; i < first->triangle_count; i++) {
        const face f = face_of(first, i, pose);
        for (size_t j = second ? 0 : i + 1; j < other->triangle_count; j++) {
            if (!second && share_vertex(first, i, j))
                continue;
            const bool listed =
                next < found.count && found.pairs[next].first == i && found.pairs[next].second == j;
            check_pair(f, face_of(other, j, NULL), distance, listed ? &found.pairs[next++] : NULL);
        }
    }
    ck_assert_uint_eq(next, found.count);
    const uint64_t hash = XXH3_64bits(found.pairs, found.count * sizeof(palpa_pair));
    palpa_free_pairs(&found);
    palpa_destroy_hierarchy(a);
    palpa_destroy_hierarchy(b);
    return hash;
}

void check_separation_in_doubles(const soup *const meshes[2], const palpa_pose *const poses[2],
                                 const palpa_separation *found)
{
    const face f = face_of(meshes[0], found->triangles[0], poses[0]);
    const face g = face_of(meshes[1], found->triangles[1], poses[1]);
    const dvec p = dvec_at(found->points[0], 0), q = dvec_at(found->points[1], 0);
    const double rounding = 2e-6 * (size_of(f) + size_of(g) + dvec_length(p) + dvec_length(q));
    ck_assert_double_eq_tol(found->distance, fmin(edges_to_face(f, g), edges_to_face(g, f)),
                            rounding);
    ck_assert_double_eq_tol(found->distance, apart(p, q), rounding);
    ck_assert_double_le(distance_to_face(p, f) + distance_to_face(q, g), rounding);
    ck_assert(found->distance > 0 || apart(p, q) == 0);
}
