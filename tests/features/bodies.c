#include "bodies.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct holding {
    struct holding *next;
    void *memory;
    palpa_hierarchy *tree;
    palpa_impacts impacts;
    palpa_contacts contacts;
} holding;

static holding *holdings;
static palpa_collider *collider;

static holding *hold(void)
{
    holding *h = calloc(1, sizeof *h);
    h->next = holdings;
    return holdings = h;
}

static void release_all(void)
{
    while (holdings) {
        holding *h = holdings;
        holdings = h->next;
        free(h->memory);
        palpa_destroy_hierarchy(h->tree);
        palpa_free_impacts(&h->impacts);
        palpa_free_contacts(&h->contacts);
        free(h);
    }
    palpa_destroy_collider(collider);
    collider = NULL;
}

TCase *add_body_group(Suite *suite, const char *name)
{
    TCase *group = add_group(suite, name);
    tcase_add_checked_fixture(group, NULL, release_all);
    return group;
}

void *test_memory(size_t count, size_t size)
{
    return hold()->memory = calloc(count + 1, size);
}

palpa_collider *test_collider(void)
{
    if (!collider)
        ASSERT_OK(test_context(), palpa_create_collider(test_context(), &collider));
    return collider;
}

static body allocate_body(size_t vertex_count, size_t triangle_count)
{
    return (body){.vertex_count = vertex_count,
                  .triangle_count = triangle_count,
                  .start = test_memory(3 * vertex_count, sizeof(double)),
                  .triangles = test_memory(3 * triangle_count, sizeof(uint32_t))};
}

body make_triangles(const double *corners, size_t count)
{
    const body b = allocate_body(3 * count, count);
    for (size_t i = 0; i < 9 * count; i++)
        b.start[i] = (float)corners[i];
    for (uint32_t i = 0; i < 3 * count; i++)
        b.triangles[i] = i;
    return b;
}

body make_box(const double low[3], const double high[3])
{
    static const uint32_t faces[] = {0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6, 0, 1, 5, 0, 5, 4,
                                     2, 6, 7, 2, 7, 3, 0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5};
    const body b = allocate_body(8, 12);
    for (size_t i = 0; i < 24; i++)
        b.start[i] = (float)(i / 3 >> i % 3 & 1 ? high : low)[i % 3];
    memcpy(b.triangles, faces, sizeof faces);
    return b;
}

body make_sheet(uint32_t cells)
{
    const uint32_t side = cells + 1;
    const body b = allocate_body((size_t)side * side, 2 * (size_t)cells * cells);
    for (uint32_t v = 0; v < b.vertex_count; v++) {
        const uint32_t row = v / side;
        b.start[3 * v] = (float)((double)(v % side) / cells - 0.5);
        b.start[3 * v + 1] = (float)((double)row / cells - 0.5);
    }
    for (uint32_t cell = 0; cell < cells * cells; cell++) {
        const uint32_t v = cell + cell / cells;
        const uint32_t two[] = {v, v + 1, v + side + 1, v, v + side + 1, v + side};
        memcpy(b.triangles + 6 * cell, two, sizeof two);
    }
    return b;
}

body make_cloth(uint32_t cells, double crumple, double move, uint64_t seed)
{
    body b = make_sheet(cells);
    b.end = test_memory(3 * b.vertex_count, sizeof(double));
    for (size_t i = 0; i < 3 * b.vertex_count; i++) {
        b.start[i] = (float)(b.start[i] + random_between(&seed, -crumple, crumple));
        b.end[i] = (float)(b.start[i] + random_between(&seed, -move, move));
    }
    return b;
}

body make_confetti(size_t count, double size, double move, uint64_t seed)
{
    body b = make_triangles(test_memory(9 * count, sizeof(double)), count);
    b.end = test_memory(9 * count, sizeof(double));
    for (size_t i = 0; i < 3 * count; i++) {
        const double middle = random_between(&seed, -0.5, 0.5);
        const double drift = random_between(&seed, -move, move);
        for (size_t k = 0; k < 3; k++) {
            const size_t at = i / 3 * 9 + 3 * k + i % 3;
            b.start[at] = (float)(middle + random_between(&seed, -size, size));
            b.end[at] = (float)(b.start[at] + drift + random_between(&seed, -move, move) / 2);
        }
    }
    return b;
}

static double *mapped(const body *b, const double *points, double factor, const double shift[3])
{
    double *result = points ? test_memory(3 * b->vertex_count, sizeof(double)) : NULL;
    for (size_t i = 0; points && i < 3 * b->vertex_count; i++) {
        const double x = factor * points[i] + shift[i % 3];
        result[i] = b->wide ? x : (float)x;
    }
    return result;
}

body shifted(body b, const double shift[3])
{
    b.start = mapped(&b, b.start, 1, shift);
    b.end = mapped(&b, b.end, 1, shift);
    return b;
}

body moving(body b, const double move[3])
{
    b.end = mapped(&b, b.end ? b.end : b.start, 1, move);
    return b;
}

static const palpa_pose *scaled_pose(const palpa_pose *pose, double factor)
{
    if (!pose)
        return NULL;
    palpa_pose *copy = test_memory(1, sizeof *copy);
    *copy = *pose;
    for (int k = 0; k < 3; k++)
        copy->position[k] *= factor;
    return copy;
}

body scaled(body b, double factor)
{
    b.start = mapped(&b, b.start, factor, XYZ(0, 0, 0));
    b.end = mapped(&b, b.end, factor, XYZ(0, 0, 0));
    b.pose = scaled_pose(b.pose, factor);
    b.end_pose = scaled_pose(b.end_pose, factor);
    return b;
}

body posed(body b, palpa_pose from, palpa_pose to)
{
    b.pose = scaled_pose(&from, 1);
    b.end_pose = scaled_pose(&to, 1);
    return b;
}

static void copy_vertex(const body *to, size_t v, const body *from, size_t u)
{
    memcpy(to->start + 3 * v, from->start + 3 * u, 3 * sizeof(double));
    memcpy(to->end + 3 * v, (from->end ? from->end : from->start) + 3 * u, 3 * sizeof(double));
}

body joined(body first, body second)
{
    const size_t vertices = first.vertex_count, corners = 3 * first.triangle_count;
    body b = allocate_body(vertices + second.vertex_count, corners / 3 + second.triangle_count);
    b.end = test_memory(3 * b.vertex_count, sizeof(double));
    b.self = true;
    b.wide = first.wide;
    for (size_t v = 0; v < b.vertex_count; v++)
        copy_vertex(&b, v, v < vertices ? &first : &second, v < vertices ? v : v - vertices);
    for (size_t i = 0; i < 3 * b.triangle_count; i++)
        b.triangles[i] =
            i < corners ? first.triangles[i] : second.triangles[i - corners] + (uint32_t)vertices;
    return b;
}

body unwelded(body b)
{
    body soup = allocate_body(3 * b.triangle_count, b.triangle_count);
    soup.end = test_memory(3 * soup.vertex_count, sizeof(double));
    soup.self = b.self;
    for (uint32_t v = 0; v < soup.vertex_count; v++) {
        copy_vertex(&soup, v, &b, b.triangles[v]);
        soup.triangles[v] = v;
    }
    return soup;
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

palpa_pose turned(palpa_pose pose, const double axis[3], double angle, const double move[3])
{
    const palpa_pose turn = palpa_pose_turned(axis, angle), old = pose;
    const double *p = turn.rotation, *q = old.rotation;
    pose.rotation[0] = p[0] * q[0] - p[1] * q[1] - p[2] * q[2] - p[3] * q[3];
    for (int i = 1; i <= 3; i++) {
        const int j = i % 3 + 1, k = j % 3 + 1;
        pose.rotation[i] = p[0] * q[i] + p[i] * q[0] + p[j] * q[k] - p[k] * q[j];
        pose.position[i - 1] += move[i - 1];
    }
    return pose;
}

static palpa_array points_of(const body *b, const double *points)
{
    if (b->wide)
        return palpa_doubles(points, b->vertex_count);
    float *narrow = test_memory(3 * b->vertex_count, sizeof *narrow);
    for (size_t i = 0; i < 3 * b->vertex_count; i++)
        narrow[i] = (float)points[i];
    return palpa_floats(narrow, b->vertex_count);
}

static palpa_object make_mesh(const body *b)
{
    const palpa_array start = points_of(b, b->start);
    holding *h = hold();
    ASSERT_OK(test_context(),
              palpa_create_hierarchy(test_context(), start,
                                     palpa_indices(b->triangles, b->triangle_count), &h->tree));
    return (palpa_object){.mesh = h->tree,
                          .start = b->wide ? start : (palpa_array){0},
                          .end = b->end ? points_of(b, b->end) : (palpa_array){0}};
}

palpa_object *make_objects(const body *bodies, size_t count)
{
    palpa_object *objects = test_memory(count, sizeof *objects);
    for (size_t i = 0; i < count; i++) {
        const body *b = &bodies[i];
        size_t first = 0;
        while (bodies[first].start != b->start || bodies[first].end != b->end)
            first++;
        palpa_object *o = &objects[i];
        *o = first == i ? make_mesh(b) : objects[first];
        o->pose = b->pose;
        o->end_pose = b->end_pose;
        o->groups = b->groups;
        o->ignores = b->ignores;
        o->self = b->self;
        o->masks = b->masks ? palpa_indices(b->masks, b->vertex_count) : (palpa_array){0};
        o->excluded =
            b->excluded ? palpa_indices(b->excluded, b->excluded_count) : (palpa_array){0};
    }
    return objects;
}

palpa_query_def with_thickness(double thickness)
{
    palpa_query_def def = palpa_default_query_def();
    def.thickness = thickness;
    return def;
}

static int compare_words(const uint32_t *a, const uint32_t *b, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof *a; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

int compare_impacts(const void *a, const void *b)
{
    return compare_words(a, b, offsetof(palpa_impact, time));
}

int compare_contacts(const void *a, const void *b)
{
    return compare_words(a, b, offsetof(palpa_contact, weights));
}

static void check_rising(const void *items, size_t count, size_t size,
                         int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++)
        if (compare((const char *)items + (i - 1) * size, (const char *)items + i * size) >= 0)
            ck_abort_msg("item %zu of %zu is repeated or out of order", i, count);
}

palpa_impacts impacts_of(const body *bodies, size_t count, double thickness)
{
    const palpa_object *objects = make_objects(bodies, count);
    const palpa_query_def def = with_thickness(thickness);
    palpa_impacts *all = &hold()->impacts;
    ASSERT_OK(test_context(), palpa_find_impacts(test_collider(), objects, count, &def, all));
    check_rising(all->hits, all->hit_count, sizeof *all->hits, compare_impacts);
    check_rising(all->resting, all->resting_count, sizeof *all->resting, compare_impacts);

    palpa_impact least = {.time = INFINITY}, first;
    for (size_t i = 0; i < all->hit_count; i++)
        if (all->hits[i].time < least.time)
            least = all->hits[i];
    ASSERT_OK(test_context(),
              palpa_find_first_impact(test_collider(), objects, count, &def, &first));
    ck_assert_msg(all->first_time == least.time && first.time == least.time,
                  "the least time is %.9g, first_time is %.9g, and the first impact is at %.9g",
                  least.time, all->first_time, first.time);
    ck_assert(all->hit_count == 0 || compare_impacts(&first, &least) == 0);
    return *all;
}

palpa_contacts contacts_of(const body *bodies, size_t count, double distance)
{
    palpa_object *objects = make_objects(bodies, count);
    palpa_contacts *all = &hold()->contacts;
    ASSERT_OK(test_context(),
              palpa_find_contacts(test_collider(), objects, count, distance, NULL, all));
    check_rising(all->contacts, all->count, sizeof *all->contacts, compare_contacts);
    return *all;
}
