#include "crowd_scenes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "clipping.h"

palpa_collider *collider;

static bool are_equal(const float *a, const float *b, int count)
{
    for (int i = 0; i < count; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

model make_model(soup mesh)
{
    const model m = {mesh, calloc(mesh.vertex_count + 1, sizeof(uint32_t)), make_tree(&mesh)};
    for (size_t v = 0; v < mesh.vertex_count; v++)
        while (!are_equal(mesh.vertices + 3 * m.twins[v], mesh.vertices + 3 * v, 3))
            m.twins[v]++;
    return m;
}

void refit_model(const model *m)
{
    ASSERT_OK(test_context(),
              palpa_refit_hierarchy(m->tree, palpa_floats(m->mesh.vertices, m->mesh.vertex_count)));
}

void free_model(model *m)
{
    palpa_destroy_hierarchy(m->tree);
    free_soup(&m->mesh);
    free(m->twins);
}

palpa_object *join(crowd *c, const model *m)
{
    c->models[c->count] = m;
    c->objects[c->count] = (palpa_object){.mesh = m->tree};
    return &c->objects[c->count++];
}

palpa_object *join_at(crowd *c, const model *m, palpa_pose pose)
{
    palpa_object *object = join(c, m);
    c->poses[c->count - 1] = pose;
    object->pose = &c->poses[c->count - 1];
    return object;
}

static void create_collider(void)
{
    ASSERT_OK(test_context(), palpa_create_collider(test_context(), &collider));
}

static void destroy_collider(void)
{
    palpa_destroy_collider(collider);
}

/* One collider serves the whole group, so that whatever it keeps from a call is put to the test. */
TCase *add_collider_group(Suite *suite, const char *name)
{
    TCase *group = add_group(suite, name);
    tcase_add_unchecked_fixture(group, create_collider, destroy_collider);
    return group;
}

palpa_intersections find_intersections(const crowd *c)
{
    palpa_intersections found = {0};
    ASSERT_OK(test_context(),
              palpa_find_intersections(collider, c->objects, c->count, NULL, &found));
    return found;
}

size_t count_intersections(const crowd *c)
{
    palpa_intersections found = find_intersections(c);
    const size_t count = found.count;
    palpa_free_intersections(&found);
    return count;
}

static int compare_pairs(const void *first, const void *second)
{
    const palpa_intersection *a = first, *b = second;
    for (int k = 0; k < 4; k++) {
        const uint32_t x = k < 2 ? a->objects[k] : a->triangles[k - 2];
        const uint32_t y = k < 2 ? b->objects[k] : b->triangles[k - 2];
        if (x != y)
            return x < y ? -1 : 1;
    }
    return 0;
}

void sort_pairs(palpa_intersections *list)
{
    if (list->count)
        qsort(list->pairs, list->count, sizeof *list->pairs, compare_pairs);
}

/* The first pair that only one of two sorted lists has, or NULL. */
static const palpa_intersection *first_difference(const palpa_intersections *found,
                                                  const palpa_intersections *expected, bool *extra)
{
    for (size_t i = 0; i < found->count || i < expected->count; i++) {
        const int order = i == found->count ? 1
                          : i == expected->count
                              ? -1
                              : compare_pairs(&found->pairs[i], &expected->pairs[i]);
        *extra = order < 0;
        if (order)
            return *extra ? &found->pairs[i] : &expected->pairs[i];
    }
    return NULL;
}

static void fail_on_pair(const palpa_intersection *pair, bool extra, const char *corners)
{
    ck_abort_msg("%s triangle %u of object %u with %u of %u%s",
                 extra ? "extra:" : "missed:", pair->triangles[0], pair->objects[0],
                 pair->triangles[1], pair->objects[1], corners);
}

void assert_same_pairs(const palpa_intersections *found, const palpa_intersections *expected)
{
    bool extra;
    const palpa_intersection *pair = first_difference(found, expected, &extra);
    if (pair)
        fail_on_pair(pair, extra, "");
}

typedef struct placed {
    pal_triangle triangle;
    float min[3], max[3];
    uint32_t twins[3];
    uint32_t groups, ignores;
} placed;

/* In double precision, which agrees with the library unless rounding decides a pair. */
static placed *place_object(const palpa_object *object, const model *m)
{
    placed *all = calloc(m->mesh.triangle_count + 1, sizeof *all);
    const uint32_t *masks = object->masks.data;
    for (size_t t = 0; t < m->mesh.triangle_count; t++) {
        placed *p = &all[t];
        p->groups = p->ignores = masks ? UINT32_MAX : 0;
        for (int i = 0; i < 3; i++) {
            const uint32_t v = m->mesh.triangles[3 * t + i];
            const float *rest = m->mesh.vertices + 3 * v;
            double x[3] = {rest[0], rest[1], rest[2]};
            if (object->pose)
                palpa_place_point(*object->pose, x, x);
            for (int k = 0; k < 3; k++) {
                const float rounded = p->triangle.corners[i][k] = (float)x[k];
                p->min[k] = i ? fminf(p->min[k], rounded) : rounded;
                p->max[k] = i ? fmaxf(p->max[k], rounded) : rounded;
            }
            p->twins[i] = m->twins[v];
            p->groups &= masks ? masks[2 * v] : 0;
            p->ignores &= masks ? masks[2 * v + 1] : 0;
        }
    }
    return all;
}

static bool boxes_meet(const placed *f, const placed *g)
{
    for (int k = 0; k < 3; k++)
        if (f->min[k] > g->max[k] || g->min[k] > f->max[k])
            return false;
    return true;
}

static bool meet(const pal_triangle *f, const pal_triangle *g, int shared, judge by)
{
    if (by == BY_SIGNS)
        return pal_triangles_meet(f, g, shared);
    clipped common;
    clip_triangles(f, g, shared, &common);
    return common.meet;
}

static bool is_skipped(const placed *f)
{
    return f->twins[0] == f->twins[1] || f->twins[1] == f->twins[2] || f->twins[2] == f->twins[0];
}

static bool is_excluded(const palpa_object *object, uint32_t i, uint32_t j)
{
    const uint32_t(*pairs)[2] = object->excluded.data;
    for (size_t k = 0; k < object->excluded.count; k++)
        if ((pairs[k][0] == i && pairs[k][1] == j) || (pairs[k][0] == j && pairs[k][1] == i))
            return true;
    return false;
}

/* For two triangles of one object that touch. Twins that have parted meet at their minimum. */
static bool meet_beyond_twins(const placed *f, const placed *g, judge by)
{
    pal_triangle sorted[2];
    int shared = 0, last[2] = {2, 2};
    bool is_shared[2][3] = {{false}};
    for (int i = 0; i < 9; i++) {
        if (f->twins[i / 3] != g->twins[i % 3])
            continue;
        for (int k = 0; k < 3; k++)
            sorted[0].corners[shared][k] = sorted[1].corners[shared][k] =
                fminf(f->triangle.corners[i / 3][k], g->triangle.corners[i % 3][k]);
        is_shared[0][i / 3] = is_shared[1][i % 3] = true;
        shared++;
    }
    for (int i = 0; i < 6; i++)
        if (!is_shared[i / 3][i % 3])
            memcpy(sorted[i / 3].corners[last[i / 3]--], (i < 3 ? f : g)->triangle.corners[i % 3],
                   3 * sizeof(float));
    return shared == 0 || meet(&sorted[0], &sorted[1], shared, by);
}

static bool is_pair(const crowd *c, placed *const *all, palpa_intersection pair, judge by)
{
    const placed *f = &all[pair.objects[0]][pair.triangles[0]];
    const placed *g = &all[pair.objects[1]][pair.triangles[1]];
    if (!boxes_meet(f, g) || !meet(&f->triangle, &g->triangle, 0, by))
        return false;
    return pair.objects[0] != pair.objects[1] ||
           (!is_skipped(f) && !is_skipped(g) && !(f->groups & g->ignores) &&
            !(g->groups & f->ignores) && meet_beyond_twins(f, g, by) &&
            !is_excluded(&c->objects[pair.objects[0]], pair.triangles[0], pair.triangles[1]));
}

static void append(palpa_intersections *list, palpa_intersection pair)
{
    if ((list->count & (list->count - 1)) == 0) {
        palpa_intersection *longer = realloc(list->pairs, (2 * list->count + 1) * sizeof pair);
        ck_assert_ptr_nonnull(longer);
        list->pairs = longer;
    }
    list->pairs[list->count++] = pair;
}

static palpa_intersections test_every_pair(const crowd *c, placed *const *all, judge by)
{
    palpa_intersections list = {0};
    for (uint32_t a = 0; a < c->count; a++) {
        for (uint32_t b = a; b < c->count; b++) {
            const palpa_object *first = &c->objects[a], *second = &c->objects[b];
            if (a == b ? !first->self
                       : (first->groups & second->ignores) || (second->groups & first->ignores))
                continue;
            for (uint32_t i = 0; i < c->models[a]->mesh.triangle_count; i++)
                for (uint32_t j = a == b ? i + 1 : 0; j < c->models[b]->mesh.triangle_count; j++)
                    if (is_pair(c, all, (palpa_intersection){{a, b}, {i, j}}, by))
                        append(&list, (palpa_intersection){{a, b}, {i, j}});
        }
    }
    return list;
}

static const pal_triangle *side_of_pair(placed *const *all, const palpa_intersection *pair, int k)
{
    return &all[pair->objects[k]][pair->triangles[k]].triangle;
}

static void check_segments(const crowd *c, placed *const *all, const palpa_intersections *expected,
                           judge by)
{
    palpa_segments found = {0};
    ASSERT_OK(test_context(), palpa_find_segments(collider, c->objects, c->count, NULL, &found));
    ck_assert_uint_eq(found.count, expected->count);
    for (size_t i = 0; expected->pairs && i < found.count; i++) {
        const palpa_segment *s = &found.segments[i];
        const palpa_intersection *pair = &expected->pairs[i];
        const pal_triangle *f = side_of_pair(all, pair, 0), *g = side_of_pair(all, pair, 1);
        float ends[2][3];
        if (compare_pairs(&s->pair, pair) != 0 || pal_common_segment(f, g, ends) != s->area ||
            !are_equal(ends[0], s->ends[0], 3) || !are_equal(ends[1], s->ends[1], 3))
            ck_abort_msg("segment %zu is not that of%s", i, describe_pair(f, g));
        if (by == BY_CLIPPING)
            check_segment(f, g, s->ends, s->area);
    }
    palpa_free_segments(&found);
}

size_t check_crowd(const crowd *c, judge by)
{
    placed *all[MAX_CROWD];
    for (size_t i = 0; i < c->count; i++)
        all[i] = place_object(&c->objects[i], c->models[i]);
    palpa_intersections expected = test_every_pair(c, all, by), found = find_intersections(c);
    bool extra, touching;
    const palpa_intersection *pair = first_difference(&found, &expected, &extra);
    if (pair)
        fail_on_pair(pair, extra,
                     describe_pair(side_of_pair(all, pair, 0), side_of_pair(all, pair, 1)));
    ASSERT_OK(test_context(),
              palpa_any_intersection(collider, c->objects, c->count, NULL, &touching));
    ck_assert(touching == (expected.count > 0));
    check_segments(c, all, &expected, by);

    for (size_t i = 0; i < c->count; i++)
        free(all[i]);
    palpa_free_intersections(&found);
    free(expected.pairs);
    return expected.count;
}
