#include "depth/descent.h"

#include <string.h>

#define REAL_IS_DOUBLE
#include "depth/axes.h"

/* Edges that are nearer to parallel than this sine give an axis that swings too fast to follow. */
#define LEAST_SINE 1e-3

/* Steps that are this share of the motion no longer shorten it. */
#define SETTLED 1e-3

enum {
    MOST_STEPS = 12,
    MOST_CORRECTIONS = 4
};

typedef struct placed_pair {
    triangle f, g;
    pair_edges edges;
} placed_pair;

static vec3 vec3_of(dvec a)
{
    return make3(a.x, a.y, a.z);
}

static dvec dvec_of(vec3 a)
{
    return (dvec){a.x, a.y, a.z};
}

static placed_pair place_pair(const pal_mechanism *m, const pal_obstacle *o)
{
    dvec c[2][3];
    m->place(m->self, o, c);
    const triangle f = {vec3_of(c[0][0]), vec3_of(c[0][1]), vec3_of(c[0][2])},
                   g = {vec3_of(c[1][0]), vec3_of(c[1][1]), vec3_of(c[1][2])};
    return (placed_pair){f, g, edges_of_pair(f, g)};
}

void pal_keep_nearest(pal_obstacles *list, size_t count)
{
    while (list->count > count) {
        size_t widest = 0;
        for (size_t i = 1; i < list->count; i++)
            widest = list->items[i].gap > list->items[widest].gap ? i : widest;
        list->items[widest] = list->items[--list->count];
    }
}

bool pal_add_obstacle(pal_obstacles *list, const uint32_t triangles[2])
{
    for (size_t i = 0; i < list->count; i++)
        if (memcmp(list->items[i].triangles, triangles, sizeof list->items->triangles) == 0)
            return false;
    pal_keep_nearest(list, PAL_MOST_OBSTACLES - 1);
    list->items[list->count++] =
        (pal_obstacle){.triangles = {triangles[0], triangles[1]}, .gap = -INFINITY};
    return true;
}

/* Near ties go to the faces. */
static void choose_axis(const placed_pair *p, pal_obstacle *o, double clearance)
{
    o->gap = -INFINITY;
#pragma GCC unroll 20
    for (uint k = 0; k < AXIS_COUNT; k++) {
        /* The further axes are for pairs that the first ones do not part. */
        if (k == IN_PLANE_AXES && o->gap > 1.25 * clearance)
            return;
        const vec3 axis = parting_axis(&p->edges, k);
        const axis_gaps gaps = gaps_along(p->f, p->g, axis);
        const double length = length3(axis), gap = greater(gaps.ahead, gaps.behind);
        if (length > 0 && gap > (o->gap + clearance / 48) * length) {
            o->axis = k;
            o->gap = gap / length;
            o->normal = dvec_of(scale3(axis, (gap == gaps.ahead ? 1 : -1) / length));
        }
    }
}

void pal_choose_widest_axes(const pal_mechanism *m, pal_obstacles *list,
                            const double *configuration)
{
    m->pose(m->self, configuration);
    for (pal_obstacle *o = list->items; o < list->items + list->count; o++) {
        const placed_pair p = place_pair(m, o);
        choose_axis(&p, o, m->clearance);
    }
}

void pal_choose_face_axes(const pal_mechanism *m, pal_obstacles *list, const double *configuration,
                          uint32_t side, double outward)
{
    m->pose(m->self, configuration);
    for (pal_obstacle *o = list->items; o < list->items + list->count; o++) {
        o->axis = side ? SECOND_FACE_AXIS : FIRST_FACE_AXIS;
        o->normal = dvec_of(
            scale3(direction3(place_pair(m, o).edges.normals[side]), side ? -outward : outward));
    }
}

typedef struct linearising {
    const pal_mechanism *m;
    const double *x;
    pal_inequalities *system;
} linearising;

static double *new_row(pal_inequalities *system)
{
    return system->rows + system->count++ * (system->size + 1);
}

static void add_row(linearising l, const pal_obstacle *o, vec3 point, double gap)
{
    double *row = new_row(l.system);
    l.m->pull(l.m->self, o, dvec_of(point), o->normal, row);
    row[l.system->size] = l.m->clearance - gap + pal_dot(row, l.x, l.system->size);
}

/* A row for each two corners whose gap can differ. An axis turns with the edges that make it, and
 * so a gap changes as that between the places where the lines of those edges cross. */
static void add_rows(linearising l, pal_obstacle *o)
{
    const placed_pair p = place_pair(l.m, o);
    const vec3 f[3] = {p.f.a, p.f.b, p.f.c}, g[3] = {p.g.a, p.g.b, p.g.c};
    const uint i = (o->axis - EDGE_AXES) / 3 % 3, j = (o->axis - EDGE_AXES) % 3;
    const vec3 axis = parting_axis(&p.edges, o->axis), e = p.edges.edges[i],
               h = p.edges.edges[3 + j];
    const double squared = dot3(axis, axis), agreement = dot3(axis, vec3_of(o->normal));
    const bool follows =
        o->axis < IN_PLANE_AXES && agreement * agreement > 0.8 * squared &&
        (o->axis < EDGE_AXES || squared > LEAST_SINE * LEAST_SINE * dot3(e, e) * dot3(h, h));
    if (follows)
        o->normal = dvec_of(scale3(axis, copysign(1, agreement) / sqrt(squared)));
    const vec3 n = vec3_of(o->normal);
    const double top = fmax(fmax(dot3(n, f[0]), dot3(n, f[1])), dot3(n, f[2]));
    o->gap = gaps_along(p.f, p.g, n).ahead;
    if (l.m->limit_count == 0) {
        add_row(l, o, g[0], o->gap);
    } else if (!follows || o->axis == FIRST_FACE_AXIS) {
        for (uint k = 0; k < 3; k++)
            add_row(l, o, g[k], dot3(n, g[k]) - top);
    } else if (o->axis == SECOND_FACE_AXIS) {
        for (uint k = 0; k < 3; k++)
            add_row(l, o, f[k], dot3(n, sub3(g[0], f[k])));
    } else {
        for (uint k = 0; k < 4; k++) {
            const vec3 b = g[(j + (k & 2)) % 3], between = sub3(b, f[(i + 2 * (k & 1)) % 3]);
            add_row(l, o, along3(b, h, -dot3(cross3(e, between), axis) / squared),
                    dot3(n, between));
        }
    }
}

void pal_add_obstacle_rows(const pal_mechanism *m, pal_obstacles *list, const double *x,
                           pal_inequalities *system)
{
    for (size_t i = 0; i < list->count; i++)
        if (dvec_largest(list->items[i].normal) > 0)
            add_rows((linearising){m, x, system}, list->items + i);
}

/* Returns how many of the rows are those of obstacles, which come first. */
static size_t linearise(linearising l, pal_obstacles *list)
{
    const size_t size = l.system->size;
    l.system->count = 0;
    l.m->pose(l.m->self, l.x);
    pal_add_obstacle_rows(l.m, list, l.x, l.system);
    const size_t of_obstacles = l.system->count;
    for (size_t i = 0; i < 2 * l.m->limit_count; i++) {
        /* Scaled like the others, whose misses are lengths. */
        const double *limit = l.m->limits + i / 2 * size,
                     reach = 1 / sqrt(pal_dot(limit, limit, size));
        double *row = new_row(l.system);
        for (size_t k = 0; k < size; k++)
            row[k] = (i % 2 ? reach : -reach) * limit[k];
        row[size] = pal_dot(row, l.x, size) - reach;
    }
    return of_obstacles;
}

double pal_least_at(const pal_mechanism *m, pal_obstacles *list, const double *x, double clearance)
{
    pal_mechanism other = *m;
    other.clearance = clearance;
    pal_inequalities system = {m->free_count, 0, m->room};
    pal_binding binding;
    double room[PAL_NEAREST_ROOM(PAL_FEW_FREEDOMS)];
    double least[PAL_FEW_FREEDOMS] = {0};
    linearise((linearising){&other, x, &system}, list);
    return pal_move_to_nearest(&system, m->clearance / 256, least, &binding, room)
               ? sqrt(pal_dot(least, least, system.size))
               : INFINITY;
}

static void keep_walls(const pal_inequalities *system, const pal_binding *binding, size_t end,
                       pal_inequalities *walls)
{
    const size_t width = system->size + 1;
    walls->size = system->size, walls->count = 0;
    for (size_t i = 0; i < binding->count; i++)
        if (binding->rows[i] < end)
            memcpy(new_row(walls), system->rows + binding->rows[i] * width, width * sizeof(double));
}

bool pal_descend(const pal_mechanism *m, pal_obstacles *list, double *x, pal_inequalities *walls)
{
    const size_t size = m->free_count;
    pal_inequalities system = {size, 0, m->room};
    double at[PAL_FEW_FREEDOMS] = {0}, next[PAL_FEW_FREEDOMS], last[PAL_FEW_FREEDOMS] = {0};
    double change[PAL_FEW_FREEDOMS];
    memcpy(at, x, size * sizeof *x);
    /* How much of the way to zero a step aims for. The contacts' curvature can make it overshoot.
     */
    double boldness = 1;
    pal_binding binding;
    double room[PAL_NEAREST_ROOM(PAL_FEW_FREEDOMS)];
    for (size_t turn = 0, corrections = 0; corrections < MOST_CORRECTIONS; turn++) {
        const size_t end = linearise((linearising){m, at, &system}, list);
        for (size_t k = 0; k < size; k++)
            next[k] = (1 - boldness) * at[k];
        if (!pal_move_to_nearest(&system, m->clearance / 256, next, &binding, room)) {
            if (turn == 0)
                return false;
            break;
        }
        if (boldness > 0)
            keep_walls(&system, &binding, end, walls);
        for (size_t k = 0; k < size; k++)
            change[k] = next[k] - at[k], at[k] = next[k];
        const double step = sqrt(pal_dot(change, change, size));
        if (m->limit_count == 0 || (turn > 0 && step < 8 * m->clearance))
            break;
        if (pal_dot(change, last, size) < 0)
            boldness /= 2;
        if (turn > 0 &&
            (turn >= MOST_STEPS || step * step < SETTLED * SETTLED * pal_dot(at, at, size)))
            boldness = 0;
        corrections += boldness == 0;
        memcpy(last, change, size * sizeof *last);
    }
    memcpy(x, at, m->size * sizeof *x);
    return true;
}
