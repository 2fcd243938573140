#include "surfaces.h"

#include <stdlib.h>

void add_face(surface *s, dvec a, dvec b, dvec c)
{
    if ((s->count & (s->count - 1)) == 0) {
        face *grown = realloc(s->faces, (2 * s->count + 1) * sizeof *grown);
        ck_assert_ptr_nonnull(grown);
        s->faces = grown;
    }
    s->faces[s->count++] = (face){{a, b, c}};
}

void free_surface(surface *s)
{
    free(s->faces);
    *s = (surface){0};
}

/* Vertices that the shape shares stay in one place. */
static void add_shape(surface *s, palpa_shape_def def, uint32_t cells, dvec low, dvec high)
{
    def.cells[0] = def.cells[1] = def.cells[2] = cells;
    palpa_mesh mesh;
    ck_assert_int_eq(palpa_make_shape(&def, &mesh, NULL), PALPA_OK);
    for (size_t v = 0; v < mesh.vertex_count; v++) {
        const dvec p = dvec_at(mesh.vertices, v), size = dvec_sub(high, low);
        dvec_put(mesh.vertices, v,
                 dvec_add(low, (dvec){(p.x + 0.5) * size.x, (p.y + 0.5) * size.y,
                                      (p.z + 0.5) * size.z}));
    }
    for (const uint32_t *v = mesh.triangles; v < mesh.triangles + 3 * mesh.triangle_count; v += 3)
        add_face(s, dvec_at(mesh.vertices, v[0]), dvec_at(mesh.vertices, v[1]),
                 dvec_at(mesh.vertices, v[2]));
    palpa_free_mesh(&mesh);
}

void add_block(surface *s, dvec low, dvec high, uint32_t cells)
{
    add_shape(s, palpa_default_shape_def(PALPA_BOX), cells, low, high);
}

surface block(dvec low, dvec high, uint32_t cells)
{
    surface s = {0};
    add_block(&s, low, high, cells);
    return s;
}

surface ball(double radius, uint32_t cells)
{
    surface s = {0};
    const dvec high = {radius, radius, radius};
    add_shape(&s, palpa_default_shape_def(PALPA_SPHERE), cells, dvec_scale(high, -1), high);
    return s;
}

surface placed(const surface *s, double scale, palpa_pose pose)
{
    surface copy = {0};
    for (size_t i = 0; i < s->count; i++) {
        dvec corners[3];
        for (int k = 0; k < 3; k++) {
            double p[3];
            dvec_put(p, 0, dvec_scale(s->faces[i].corner[k], scale));
            palpa_place_point(pose, p, p);
            const float rounded[3] = {(float)p[0], (float)p[1], (float)p[2]};
            corners[k] = (dvec){rounded[0], rounded[1], rounded[2]};
        }
        add_face(&copy, corners[0], corners[1], corners[2]);
    }
    return copy;
}

surface subdivided(const surface *s)
{
    surface fine = {0};
    for (size_t i = 0; i < s->count; i++) {
        const dvec *c = s->faces[i].corner;
        const dvec m[3] = {between(c[0], c[1], 0.5), between(c[1], c[2], 0.5),
                           between(c[2], c[0], 0.5)};
        for (int k = 0; k < 3; k++)
            add_face(&fine, c[k], m[k], m[(k + 2) % 3]);
        add_face(&fine, m[0], m[1], m[2]);
    }
    return fine;
}

palpa_pose random_pose(uint64_t *seed, double reach)
{
    palpa_pose pose;
    for (int k = 0; k < 3; k++)
        pose.position[k] = random_between(seed, -reach, reach);
    for (int k = 0; k < 4; k++)
        pose.rotation[k] = random_between(seed, -1, 1);
    return pose;
}

palpa_hierarchy *tree_of_surface(palpa_context *context, const surface *s)
{
    uint32_t *corners = calloc(3 * s->count + 1, sizeof *corners);
    ck_assert_ptr_nonnull(corners);
    for (uint32_t i = 0; i < 3 * s->count; i++)
        corners[i] = i;
    palpa_hierarchy *tree = NULL;
    ASSERT_OK(context, palpa_create_hierarchy(
                           context, palpa_host_array(s->faces, PALPA_FLOAT64, 3 * s->count, 0),
                           palpa_indices(corners, s->count), &tree));
    free(corners);
    return tree;
}

/* Stops at one that is `near_enough`. */
static double distance_above(dvec point, const surface *to, double near_enough)
{
    double least = INFINITY;
    for (size_t i = 0; i < to->count && least > near_enough; i++)
        least = fmin(least, distance_to_face(point, to->faces[i]));
    return least;
}

double distance_to_surface(dvec point, const surface *to)
{
    return distance_above(point, to, 0);
}

double farthest_sample(const surface *from, const surface *to, int steps)
{
    double most = 0;
    for (size_t i = 0; i < from->count; i++) {
        const dvec *c = from->faces[i].corner;
        for (int u = 0; u <= steps; u++)
            for (int v = 0; u + v <= steps; v++) {
                const dvec point = dvec_add(between(c[0], c[1], (double)u / steps),
                                            dvec_scale(dvec_sub(c[2], c[0]), (double)v / steps));
                most = fmax(most, distance_above(point, to, most));
            }
    }
    return most;
}

void check_deviation(const palpa_deviation *found, const surface *from, const surface *to,
                     double tolerance, double slack)
{
    const dvec farthest = dvec_at(found->points[found->from], 0);
    const dvec nearest = dvec_at(found->points[!found->from], 0);
    const double rounding = found->distance - found->lower + slack;
    const double distance = distance_to_surface(farthest, to);
    assert_encloses(found->lower - slack, found->upper + slack, distance, tolerance + 2 * slack);
    if (found->distance > 0) {
        ck_assert_double_le(distance_to_surface(farthest, from), rounding);
        ck_assert_double_le(distance_to_surface(nearest, to), rounding);
        ck_assert_double_eq_tol(found->distance, distance, rounding);
        ck_assert_double_eq_tol(apart(farthest, nearest), distance, rounding);
    }
    const int steps = 2 + (int)sqrt(4000 / (double)from->count);
    ck_assert_double_le(farthest_sample(from, to, steps), found->upper + slack);
}

void assert_encloses(double lower, double upper, double expected, double tolerance)
{
    ck_assert_msg(lower <= expected && expected <= upper && upper - lower <= tolerance,
                  "%.9g to %.9g should hold %.9g, and be within %g", lower, upper, expected,
                  tolerance);
}
