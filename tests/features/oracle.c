/* The oracle's pairs, and its check of impacts. */
#include "oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct parts {
    feature *of_size[4]; /* by their number of vertices */
    size_t counts[4];
    feature whole;
} parts;

static bool same_place(const double *points, uint32_t u, uint32_t v)
{
    const double *p = points + 3 * (size_t)u, *q = points + 3 * (size_t)v;
    return p[0] == q[0] && p[1] == q[1] && p[2] == q[2];
}

static void grow(feature *f, const double low[3], const double high[3])
{
    for (int k = 0; k < 3; k++) {
        f->low[k] = fmin(f->low[k], low[k]);
        f->high[k] = fmax(f->high[k], high[k]);
    }
}

static const feature nowhere = {.triangle = PALPA_NO_TRIANGLE,
                                .low = {INFINITY, INFINITY, INFINITY},
                                .high = {-INFINITY, -INFINITY, -INFINITY}};

static feature make_vertex(const body *b, uint32_t object, uint32_t v)
{
    feature f = nowhere;
    f.owner = b, f.object = object, f.count = 1, f.vertices[0] = v;
    point at[3], steady;
    const wide rest = bound_velocity(b, v, &steady);
    const int steps = rest > 0 ? 16 : 1;
    const double pad = (double)rest / steps;
    for (int i = 0; i <= steps; i++) {
        place_feature(&f, (wide)i / steps, at);
        const double x = (double)at->x, y = (double)at->y, z = (double)at->z;
        grow(&f, XYZ(x - pad, y - pad, z - pad), XYZ(x + pad, y + pad, z + pad));
    }
    return f;
}

/* Unless it is there already. */
static void add_feature(parts *p, const feature *vertices, const uint32_t *corners, uint32_t count,
                        uint32_t triangle)
{
    feature f = vertices[corners[0]];
    f.count = count, f.triangle = triangle;
    for (uint32_t k = 0; k < count; k++) {
        f.vertices[k] = corners[k];
        grow(&f, vertices[corners[k]].low, vertices[corners[k]].high);
    }
    for (size_t i = 0; count < 3 && i < p->counts[count]; i++)
        if (memcmp(p->of_size[count][i].vertices, f.vertices, sizeof f.vertices) == 0)
            return;
    p->of_size[count][p->counts[count]++] = f;
    grow(&p->whole, f.low, f.high);
}

static parts take_apart(const body *b, uint32_t object)
{
    parts p = {.whole = nowhere};
    for (int size = 1; size <= 3; size++)
        p.of_size[size] = test_memory(3 * b->triangle_count, sizeof(feature));
    feature *vertices = test_memory(b->vertex_count, sizeof *vertices);
    for (uint32_t v = 0; v < b->vertex_count; v++)
        vertices[v] = make_vertex(b, object, v);
    for (uint32_t t = 0; t < b->triangle_count; t++) {
        const uint32_t *corners = b->triangles + 3 * t;
        add_feature(&p, vertices, corners, 3, t);
        for (int k = 0; k < 3; k++) {
            const uint32_t u = corners[k], v = corners[(k + 1) % 3];
            add_feature(&p, vertices, &u, 1, PALPA_NO_TRIANGLE);
            add_feature(&p, vertices, (uint32_t[]){u < v ? u : v, u < v ? v : u}, 2,
                        PALPA_NO_TRIANGLE);
        }
    }
    return p;
}

static bool are_near(const feature *a, const feature *b, double reach)
{
    for (int k = 0; k < 3; k++)
        if (a->low[k] > b->high[k] + reach || b->low[k] > a->high[k] + reach)
            return false;
    return true;
}

static uint32_t mask_of(const feature *f, size_t column)
{
    uint32_t bits = f->owner->masks ? ~0U : 0;
    for (uint32_t k = 0; bits && k < f->count; k++)
        bits &= f->owner->masks[2 * f->vertices[k] + column];
    return bits;
}

static bool is_part_of(const feature *f, uint32_t triangle)
{
    const uint32_t *c = f->owner->triangles + 3 * triangle;
    for (uint32_t k = 0; k < f->count; k++)
        if (f->vertices[k] != c[0] && f->vertices[k] != c[1] && f->vertices[k] != c[2])
            return false;
    return true;
}

/* For two features of one object. */
static bool is_left_out(const feature *a, const feature *b)
{
    const body *owner = a->owner;
    for (uint32_t i = 0; i < a->count * b->count; i++)
        if (same_place(owner->start, a->vertices[i / b->count], b->vertices[i % b->count]))
            return true;
    for (size_t i = 0; i < 2 * owner->excluded_count; i++)
        if (is_part_of(a, owner->excluded[i]) && is_part_of(b, owner->excluded[i ^ 1]))
            return true;
    const bool edges_out_of_order = a->count == b->count && a->vertices[0] > b->vertices[0];
    return edges_out_of_order || mask_of(a, 0) & mask_of(b, 1) || mask_of(a, 1) & mask_of(b, 0);
}

void for_each_pair(const body *bodies, size_t count, palpa_features kind, double reach,
                   void (*visit)(const feature *a, const feature *b, void *data), void *data)
{
    parts *all = test_memory(count, sizeof *all);
    for (uint32_t i = 0; i < count; i++)
        all[i] = take_apart(&bodies[i], i);
    const int first = kind == PALPA_VERTEX_FACE ? 1 : 2, second = kind == PALPA_EDGE_EDGE ? 2 : 3;
    for (size_t pair = 0; pair < count * count; pair++) {
        const size_t i = pair / count, j = pair % count;
        const bool ignored =
            bodies[i].groups & bodies[j].ignores || bodies[i].ignores & bodies[j].groups;
        if ((i == j ? !bodies[i].self : ignored) || (first == second && i > j) ||
            !are_near(&all[i].whole, &all[j].whole, reach))
            continue;
        for (size_t m = 0; m < all[i].counts[first]; m++)
            for (size_t n = 0; n < all[j].counts[second]; n++) {
                const feature *a = &all[i].of_size[first][m], *b = &all[j].of_size[second][n];
                if (are_near(a, b, reach) && (i != j || !is_left_out(a, b)))
                    visit(a, b, data);
            }
    }
}

typedef struct verdict {
    palpa_impacts found;
    double thickness, slack;
    size_t hits_seen, resting_seen;
} verdict;

static const palpa_impact *look_up(const palpa_impact *pair, const palpa_impact *list, size_t count)
{
    return count ? bsearch(pair, list, count, sizeof *list, compare_impacts) : NULL;
}

static const char *find_fault(const feature *a, const feature *b, const verdict *v, float time,
                              bool resting, wide *truth)
{
    const wide start = distance_at(a, b, 0);
    const bool rests = v->thickness > 0 && start <= v->thickness;
    if (resting != rests && (v->thickness == 0 || fabsl(start - v->thickness) > v->slack))
        return resting ? "does not rest" : "rests";
    if (resting && start <= v->slack)
        return NULL; /* it has no side to keep to */
    /* The limit of a resting pair is itself rounded. */
    const wide limit = resting ? start * 7 / 8 : v->thickness;
    *truth = time_to_reach(a, b, resting ? fmaxl(limit - v->slack, 0) : limit);
    if (time > *truth + 1e-8)
        return isinf(time) ? "is missed" : "is late";
    if (isinf(time) || time >= *truth - 1e-4)
        return NULL;
    return time >= 0 && distance_at(a, b, time) <= limit + v->slack ? NULL : "is too far apart";
}

static void check_pair(const feature *a, const feature *b, void *data)
{
    verdict *v = data;
    palpa_impact pair = {.kind = a->count == 1 ? PALPA_VERTEX_FACE : PALPA_EDGE_EDGE,
                         .objects = {a->object, b->object},
                         .triangle = b->triangle};
    for (uint32_t k = 0; k < 4; k++)
        pair.vertices[k] = k < a->count ? a->vertices[k] : b->vertices[k - a->count];
    const palpa_impact *hit = look_up(&pair, v->found.hits, v->found.hit_count);
    const palpa_impact *rest = look_up(&pair, v->found.resting, v->found.resting_count);
    v->hits_seen += hit != NULL;
    v->resting_seen += rest != NULL;

    const float time = hit ? hit->time : INFINITY;
    wide truth = NAN;
    const char *fault =
        rest && rest->time != time ? "has two times" : find_fault(a, b, v, time, rest, &truth);
    if (fault)
        ck_abort_msg("%s %u %u %u %u of objects %u and %u %s: time %.9g for %.9Lg, from %Lg apart",
                     pair.kind ? "ee" : "vf", pair.vertices[0], pair.vertices[1], pair.vertices[2],
                     pair.vertices[3], a->object, b->object, fault, time, truth,
                     distance_at(a, b, 0));
}

palpa_impacts check_impacts(const body *bodies, size_t count, double thickness, double slack)
{
    verdict v = {impacts_of(bodies, count, thickness), thickness, slack, 0, 0};
    for_each_pair(bodies, count, PALPA_VERTEX_FACE, thickness + slack, check_pair, &v);
    for_each_pair(bodies, count, PALPA_EDGE_EDGE, thickness + slack, check_pair, &v);
    ck_assert_msg(v.hits_seen == v.found.hit_count && v.resting_seen == v.found.resting_count,
                  "%zu hits and %zu resting pairs were not asked for, or are far apart",
                  v.found.hit_count - v.hits_seen, v.found.resting_count - v.resting_seen);
    return v.found;
}
