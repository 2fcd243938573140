/* Shapes, two of them as skins, and their distance by brute force. */
#ifndef TESTS_HAPTICS_COUPLES_H
#define TESTS_HAPTICS_COUPLES_H

#include <stdlib.h>

#include "haptics/approach.h"
#include "palpa/shapes.h"
#include "support/vectors.h"

#define REAL_IS_DOUBLE
#include "common/closest.h"

enum {
    ROOM = 48
};

typedef struct answer {
    size_t count;
    pal_approach found[ROOM];
} answer;

static const dvec up = {0, 0, 1}, still = {0, 0, 0};

static inline palpa_mesh make(palpa_shape shape, dvec size, uint32_t cells, dvec center)
{
    palpa_shape_def def = palpa_default_shape_def(shape);
    dvec_put(def.extent, 0, size);
    def.radius = size.x;
    def.cells[0] = def.cells[1] = cells, def.cells[2] = shape == PALPA_SHEET ? 0 : cells;
    palpa_mesh mesh;
    ck_assert_int_eq(palpa_make_shape(&def, &mesh, NULL), PALPA_OK);
    for (size_t v = 0; v < mesh.vertex_count; v++)
        dvec_put(mesh.vertices, v, dvec_add(dvec_at(mesh.vertices, v), center));
    return mesh;
}

static inline palpa_mesh box(dvec low, dvec high, uint32_t cells)
{
    return make(PALPA_BOX, dvec_sub(high, low), cells, dvec_scale(dvec_add(low, high), 0.5));
}

/* It has a vertex at each end of each axis. */
static inline palpa_mesh ball(double radius, dvec center)
{
    return make(PALPA_SPHERE, (dvec){radius, radius, radius}, 12, center);
}

static inline palpa_mesh sheet(uint32_t cells)
{
    return make(PALPA_SHEET, (dvec){0.1, 0.1, 1}, cells, still);
}

/* A tool of each kind, whose lowest point is at the origin: a needle, a cube and a ball. */
static inline palpa_mesh tool(int kind)
{
    if (kind == 2)
        return ball(0.01, (dvec){0, 0, 0.01});
    palpa_mesh mesh = box((dvec){-0.005, -0.005, 0}, (dvec){0.005, 0.005, 0.01}, 1);
    for (double *p = mesh.vertices; kind == 0 && p < mesh.vertices + 3 * mesh.vertex_count; p += 3)
        p[0] *= 20 * p[2], p[1] *= 20 * p[2];
    return mesh;
}

/* Open at both ends, and along z. */
static inline palpa_mesh tube(double radius, double length, uint32_t cells)
{
    palpa_mesh mesh = sheet(cells);
    for (double *p = mesh.vertices; p < mesh.vertices + 3 * mesh.vertex_count; p += 3) {
        const double angle = p[0] > 0.0499 ? -M_PI : 20 * M_PI * p[0];
        p[2] = 10 * length * p[1], p[0] = radius * cos(angle), p[1] = radius * sin(angle);
    }
    return mesh;
}

/* Frees both. Each triangle gets vertices of its own, and every third is flipped. */
static inline palpa_mesh soup(palpa_mesh a, palpa_mesh b)
{
    const size_t count = a.triangle_count + b.triangle_count;
    palpa_mesh mesh = {.vertices = calloc(count, 9 * sizeof(double)),
                       .triangles = calloc(count, 3 * sizeof(uint32_t)),
                       .vertex_count = 3 * count,
                       .triangle_count = count};
    ck_assert(mesh.vertices && mesh.triangles);
    for (uint32_t i = 0; i < 3 * count; i++) {
        const size_t split = 3 * a.triangle_count;
        dvec_put(mesh.vertices, i,
                 i < split ? dvec_at(a.vertices, a.triangles[i])
                           : dvec_at(b.vertices, b.triangles[i - split]));
        mesh.triangles[i] = i % 9 < 2 ? i + 1 - 2 * (i % 9) : i;
    }
    palpa_free_mesh(&a);
    palpa_free_mesh(&b);
    return mesh;
}

typedef struct couple {
    palpa_mesh meshes[2];
    pal_skin *skins[2];
    pal_approach_query query;
} couple;

static inline couple open_couple(palpa_mesh first, palpa_mesh second)
{
    couple c = {.meshes = {first, second}, .query = {.range = 0.01, .turn = 0.1}};
    for (int side = 0; side < 2; side++) {
        const palpa_mesh *m = &c.meshes[side];
        ck_assert_int_eq(pal_create_skin(m->vertices, m->vertex_count, m->triangles,
                                         m->triangle_count, &c.skins[side], NULL),
                         PALPA_OK);
        c.query.skins[side] = c.skins[side];
        c.query.poses[side] = palpa_pose_at(0, 0, 0);
    }
    return c;
}

static inline void close_couple(couple *c)
{
    for (int side = 0; side < 2; side++) {
        pal_destroy_skin(c->skins[side]);
        palpa_free_mesh(&c->meshes[side]);
    }
}

static inline dvec placed(palpa_pose pose, dvec point)
{
    const pal_transform transform = pal_pose_transform(pose);
    return pal_transform_point(&transform, point);
}

static inline palpa_pose pose_of(dvec position, dvec axis, double angle)
{
    palpa_pose pose = palpa_pose_turned((double[]){axis.x, axis.y, axis.z}, angle);
    dvec_put(pose.position, 0, position);
    return pose;
}

/* The gap of a plane, with side 0 at that pose. */
static inline double gap_at(const couple *c, const pal_approach *a, palpa_pose pose)
{
    return dvec_dot(a->normal, dvec_sub(placed(pose, a->side[0].local),
                                        placed(c->query.poses[1], a->side[1].local)));
}

/* Checks what holds for every answer. */
static inline answer ask(const couple *c)
{
    answer s;
    s.count = pal_find_approaches(&c->query, s.found, ROOM);
    bool is_sound = true;
    for (const pal_approach *a = s.found; a < s.found + s.count; a++) {
        is_sound &= a->gap >= (a > s.found ? a[-1].gap : 0) && a->gap <= c->query.range;
        is_sound &= fabs(dvec_length(a->normal) - 1) < 1e-12;
        is_sound &= fabs(gap_at(c, a, c->query.poses[0]) - a->gap) < 1e-12;
        for (int side = 0; side < 2; side++) {
            const pal_site *site = &a->side[side];
            dvec rest = site->local;
            for (int k = 0; k < 3 && site->vertex[k] != PALPA_NO_VERTEX; k++)
                rest = dvec_sub(rest, dvec_scale(dvec_at(c->meshes[side].vertices, site->vertex[k]),
                                                 site->weight[k]));
            is_sound &= dvec_length(rest) < 1e-12;
        }
    }
    ck_assert(is_sound);
    return s;
}

static inline answer ask_at(couple *c, dvec position, dvec travel)
{
    dvec_put(c->query.poses[0].position, 0, position);
    c->query.travel = travel;
    return ask(c);
}

static inline size_t count_facing(const answer *s, dvec normal)
{
    size_t count = 0;
    for (size_t i = 0; i < s->count; i++)
        count += dvec_length(dvec_sub(s->found[i].normal, normal)) < 1e-3;
    return count;
}

/* The share of a shift after which the first plane closes, or infinity. */
static inline double first_crossing(const answer *s, dvec shift)
{
    double first = INFINITY;
    for (size_t i = 0; i < s->count; i++)
        if (dvec_dot(s->found[i].normal, shift) < 0)
            first = fmin(first, -s->found[i].gap / dvec_dot(s->found[i].normal, shift));
    return first;
}

static inline vec3 *corners_of(const palpa_mesh *mesh, palpa_pose pose)
{
    vec3 *corners = calloc(mesh->triangle_count, 3 * sizeof *corners);
    ck_assert(corners);
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        const dvec p = placed(pose, dvec_at(mesh->vertices, mesh->triangles[i]));
        corners[i] = make3(p.x, p.y, p.z);
    }
    return corners;
}

static inline double girth(const vec3 *t)
{
    return fmax(length3(sub3(t[1], t[0])), length3(sub3(t[2], t[0])));
}

/* Over all pairs of triangles, which must not cross. */
static inline double distance_at(const couple *c, palpa_pose pose)
{
    vec3 *first = corners_of(&c->meshes[0], pose);
    vec3 *second = corners_of(&c->meshes[1], c->query.poses[1]);
    double least = INFINITY, widest = 0;
    for (size_t t = 0; t < c->meshes[0].triangle_count; t++)
        widest = fmax(widest, girth(first + 3 * t));
    for (const vec3 *b = second; b < second + 3 * c->meshes[1].triangle_count; b += 3) {
        const double reach = least + widest + girth(b);
        for (const vec3 *a = first; a < first + 3 * c->meshes[0].triangle_count; a += 3)
            for (int i = 0; i < 3 && length3(sub3(a[0], b[0])) < reach; i++) {
                closest near = nearer(point_to_triangle(a[i], b[0], b[1], b[2]),
                                      point_to_triangle(b[i], a[0], a[1], a[2]));
                for (int j = 0; j < 3; j++)
                    near = nearer(near,
                                  segment_to_segment(a[i], a[(i + 1) % 3], b[j], b[(j + 1) % 3]));
                least = lesser(least, sqrt(near.squared));
            }
    }
    free(first);
    free(second);
    return least;
}

#endif
