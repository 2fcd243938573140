/* The wall round a network of bores, as one surface with no inner faces. Each cube of a lattice
 * that the wall crosses gets a vertex on it, and each crossed edge a quadrilateral. Only those
 * cubes are visited, by going from each to those beside it. */
#include <string.h>

#include "geometry/course.h"
#include "geometry/hash.h"
#include "geometry/list.h"

#define BLEND 0.35 /* the distance over which two branches merge */
#define ROAM 1.0   /* how far a point may be from where the near bores were listed */

enum {
    BITS = 21 /* of each of a cube's coordinates in its key */
};

typedef struct cube {
    uint64_t key;
    uint32_t leader; /* whose vertex it uses: mostly its own */
    uint8_t inside;  /* a bit for each corner */
    bool is_cut;     /* its vertex was at or past an open end, and is now in that plane */
} cube;

/* Cube i has vertex i. */
typedef struct lining {
    pal_site *site;
    double side, swell;
    cube *cubes;
    size_t count, room;
    uint32_t *slots;
    size_t slot_count;
    uint32_t *near; /* bores */
    size_t near_count;
    dvec focus;
} lining;

static uint64_t key_step(int axis)
{
    return (uint64_t)1 << BITS * axis;
}

static dvec corner_of(const lining *l, uint64_t key, int corner)
{
    double p[3];
    for (int k = 0; k < 3; k++)
        p[k] = (double)((key >> BITS * k) % (1U << BITS) + (corner >> k & 1)) - (1 << (BITS - 1));
    return dvec_scale(dvec_at(p, 0), l->side);
}

/* Bores that are left out are too far away to change where the wall is. */
static void focus_on(lining *l, dvec point)
{
    if (l->near_count && dvec_length(dvec_sub(point, l->focus)) < ROAM)
        return;
    l->focus = point;
    l->near_count = 0;
    for (uint32_t i = 0; i < l->site->bore_count; i++)
        if (pal_distance_to_bore(l->site->bores + i, point) < ROAM + 2 * BLEND + 3 * l->side)
            l->near[l->near_count++] = i;
}

/* Below 0 inside, and about the distance to the wall. */
static double field(const lining *l, dvec point)
{
    double all = INFINITY, own = INFINITY;
    for (size_t i = 0; i < l->near_count; i++) {
        const pal_bore *bore = l->site->bores + l->near[i];
        const double distance = pal_distance_to_bore(bore, point);
        own = distance < own ? distance : own;
        if (i + 1 < l->near_count && l->site->bores[l->near[i + 1]].branch == bore->branch)
            continue;
        const double overlap = BLEND - fabs(all - own);
        all = (all < own ? all : own) - (overlap > 0 ? overlap * overlap / (4 * BLEND) : 0);
        own = INFINITY;
    }
    return all - l->swell;
}

static dvec onto_wall(const lining *l, dvec point)
{
    const double h = 1e-4, value = field(l, point);
    const dvec rise = {field(l, dvec_add(point, (dvec){h, 0, 0})) - value,
                       field(l, dvec_add(point, (dvec){0, h, 0})) - value,
                       field(l, dvec_add(point, (dvec){0, 0, h})) - value};
    return pal_ahead(point, rise, -value * h / fmax(dvec_dot(rise, rise), 0.25 * h * h));
}

static uint32_t *slot_of(const lining *l, uint64_t key)
{
    size_t i = pal_mix_bits(key) & (l->slot_count - 1);
    while (l->slots[i] != PAL_EMPTY_SLOT && l->cubes[l->slots[i]].key != key)
        i = (i + 1) & (l->slot_count - 1);
    return l->slots + i;
}

static bool add_cube(lining *l, uint64_t key)
{
    cube *cubes = pal_widen_list(l->cubes, &l->room, l->count + 1, sizeof *cubes);
    if (!cubes)
        return false;
    l->cubes = cubes;
    if (2 * l->count >= l->slot_count) {
        free(l->slots);
        l->slot_count = pal_table_size(l->count + 1024);
        l->slots = malloc(l->slot_count * sizeof *l->slots);
        if (!l->slots)
            return false;
        memset(l->slots, 0xff, l->slot_count * sizeof *l->slots);
        for (uint32_t i = 0; i < l->count; i++)
            *slot_of(l, cubes[i].key) = i;
    }
    uint32_t *slot = slot_of(l, key);
    if (*slot == PAL_EMPTY_SLOT) {
        *slot = (uint32_t)l->count;
        cubes[l->count++] = (cube){.key = key, .leader = *slot};
    }
    return true;
}

/* Moves a point at or past an open end to its rim. */
static bool cut_off(const lining *l, dvec *point)
{
    for (size_t i = 0; i < 2 * l->near_count; i++) {
        const pal_bore *bore = l->site->bores + l->near[i / 2];
        const dvec end = i % 2 ? bore->to : bore->from, way = dvec_sub(*point, end);
        const double radius = bore->radii[i % 2] + l->swell;
        if (!bore->opens[i % 2] || dvec_length(way) > radius + l->side)
            continue;
        const dvec out = dvec_direction(dvec_sub(end, i % 2 ? bore->from : bore->to));
        if (dvec_dot(way, out) > -0.8 * l->side) {
            *point =
                pal_ahead(end, dvec_direction(pal_ahead(way, out, -dvec_dot(way, out))), radius);
            return true;
        }
    }
    return false;
}

static void place_vertex(lining *l, cube *c)
{
    dvec corners[8], sum = {0};
    double values[8], count = 0;
    focus_on(l, corner_of(l, c->key, 0));
    for (int i = 0; i < 8; i++) {
        corners[i] = corner_of(l, c->key, i);
        values[i] = field(l, corners[i]);
        c->inside |= (values[i] < 0) << i;
    }
    for (int edge = 0; edge < 24; edge++) {
        const int a = edge / 3, b = a | 1 << edge % 3;
        if ((values[a] < 0) == (values[b] < 0))
            continue;
        const double t = values[a] / (values[a] - values[b]);
        sum = dvec_add(sum, pal_ahead(corners[a], dvec_sub(corners[b], corners[a]), t));
        count++;
    }
    dvec point = onto_wall(l, dvec_scale(sum, 1 / count));
    c->is_cut = cut_off(l, &point);
    pal_site_vertex(l->site, point);
}

static bool follow_wall(lining *l)
{
    static const uint8_t faces[6] = {0x55, 0xaa, 0x33, 0xcc, 0x0f, 0xf0};
    uint64_t key = (key_step(0) + key_step(1) + key_step(2)) << (BITS - 1); /* at the origin */
    focus_on(l, (dvec){0});
    while (field(l, corner_of(l, key, 2)) < 0)
        key += key_step(1);
    bool is_well = add_cube(l, key);
    for (size_t i = 0; is_well && i < l->count; i++) {
        place_vertex(l, l->cubes + i);
        const cube c = l->cubes[i];
        for (int face = 0; is_well && face < 6; face++)
            if ((c.inside & faces[face]) != 0 && (c.inside & faces[face]) != faces[face])
                is_well =
                    add_cube(l, face % 2 ? c.key + key_step(face / 2) : c.key - key_step(face / 2));
    }
    return is_well && !l->site->has_failed;
}

static uint32_t vertex_of(const lining *l, uint64_t key)
{
    uint32_t i = *slot_of(l, key);
    while (l->cubes[i].leader != i)
        i = l->cubes[i].leader;
    return i;
}

/* Where the wall grazes a face and crosses all its edges, four quadrilaterals would meet between
 * the cubes on its two sides. So those share a vertex. */
static void join_grazed_cubes(lining *l)
{
    static const uint8_t diagonals[3][2] = {{0x41, 0x14}, {0x21, 0x12}, {0x09, 0x06}};
    for (size_t i = 0; i < 3 * l->count; i++) {
        const cube *c = l->cubes + i / 3;
        const uint8_t *pair = diagonals[i % 3], face = c->inside & (pair[0] | pair[1]);
        if (face == pair[0] || face == pair[1])
            l->cubes[vertex_of(l, c->key)].leader = vertex_of(l, c->key - key_step((int)(i % 3)));
    }
}

static void add_triangle(const lining *l, uint32_t a, uint32_t b, uint32_t c)
{
    if (a != b && b != c && c != a &&
        (!l->cubes[a].is_cut || !l->cubes[b].is_cut || !l->cubes[c].is_cut))
        pal_site_triangle(l->site, a, b, c);
}

/* Round the edge that leaves the cube's lowest corner along an axis, and parted the short way. */
static void add_quadrilateral(const lining *l, const cube *c, int axis)
{
    const uint64_t u = key_step((axis + 1 + !(c->inside & 1)) % 3);
    const uint64_t v = key_step((axis + 2 - !(c->inside & 1)) % 3);
    const uint32_t q[4] = {vertex_of(l, c->key), vertex_of(l, c->key - u),
                           vertex_of(l, c->key - u - v), vertex_of(l, c->key - v)};
    const double *p = l->site->course->mesh.vertices;
    const int k = dvec_length(dvec_sub(dvec_at(p, q[0]), dvec_at(p, q[2]))) >
                  dvec_length(dvec_sub(dvec_at(p, q[1]), dvec_at(p, q[3])));
    add_triangle(l, q[k], q[k + 1], q[k + 2]);
    add_triangle(l, q[k], q[k + 2], q[(k + 3) % 4]);
}

/* `numbers` has room for each vertex. */
static void drop_unused_vertices(palpa_mesh *mesh, uint32_t *numbers)
{
    memset(numbers, 0, mesh->vertex_count * sizeof *numbers);
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
        numbers[mesh->triangles[i]] = 1;
    uint32_t count = 0;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        if (numbers[v]) {
            dvec_put(mesh->vertices, count, dvec_at(mesh->vertices, v));
            numbers[v] = count++;
        }
    mesh->vertex_count = count;
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
        mesh->triangles[i] = numbers[mesh->triangles[i]];
}

void pal_line_bores(pal_site *site, double side)
{
    /* The swell makes up for the chords, which lie inside the wall. */
    lining l = {site, side, .swell = 0.3 * side * side};
    l.near = malloc(site->bore_count * sizeof *l.near);
    site->has_failed = !l.near || !follow_wall(&l);
    if (!site->has_failed)
        join_grazed_cubes(&l);
    for (size_t i = 0; !site->has_failed && i < 3 * l.count; i++) {
        const cube *c = l.cubes + i / 3;
        if ((c->inside ^ c->inside >> (1 << i % 3)) & 1)
            add_quadrilateral(&l, c, (int)(i % 3));
    }
    if (!site->has_failed)
        drop_unused_vertices(&site->course->mesh, l.slots);
    free(l.near);
    free(l.cubes);
    free(l.slots);
}
