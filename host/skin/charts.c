/* A chart is a piece of the surface as seen along one direction. A piece that is too curved for
 * that, or whose rim would come near itself, is cut in two. */
#include "skin/charts.h"

#include "geometry/queue.h"

#define LEAST_COSINE 0.55  /* between a chart's direction and its normals */
#define NEAR 3.0           /* texels: two rims this close share their gutter */
#define LONGEST_NOTCH 16.0 /* texels, round its rim */
#define UNCLAIMED UINT32_MAX

enum {
    ROUNDS = 3 /* in which the halves of a piece settle */
};

typedef struct face {
    dvec middle;
    double area;
    uint32_t piece;  /* where its piece starts in `order` */
    uint32_t half;   /* while that is being cut */
    uint32_t passed; /* a bit for each edge that a walk of the rim has taken */
} face;

/* With the chart on its left. */
typedef struct rim_edge {
    pal_flat from, to;
    double before, loop_length; /* along its loop */
    uint32_t loop, from_node, to_node;
} rim_edge;

typedef struct cutter {
    const pal_skin_work *work;
    pal_charts *charts;
    double texel, most_area;
    face *faces;
    uint32_t *order; /* the triangles, piece by piece */
    uint32_t *ends;  /* at the start of each piece: where it ends */
    rim_edge *rim;
    pal_queue queue;
} cutter;

typedef struct piece {
    uint32_t first, end;
} piece;

typedef struct mean {
    dvec middle, normal;
    double area;
} mean;

static mean mean_of(const cutter *c, piece p, uint32_t half)
{
    mean m = {0};
    for (uint32_t i = p.first; i < p.end; i++) {
        const face *f = &c->faces[c->order[i]];
        if (f->half != half)
            continue;
        m.middle = pal_step(m.middle, f->middle, f->area);
        m.normal = pal_step(m.normal, c->work->normals[c->order[i]], f->area);
        m.area += f->area;
    }
    return (mean){dvec_scale(m.middle, 1 / m.area), pal_unit(m.normal), m.area};
}

/* Leans towards the normal that is farthest off, until none is too far. */
static bool find_view(const cutter *c, piece p, dvec *view)
{
    for (int step = 0; step < 12; step++) {
        dvec worst = *view;
        for (uint32_t i = p.first; i < p.end; i++)
            if (dvec_dot(c->work->normals[c->order[i]], *view) < dvec_dot(worst, *view))
                worst = c->work->normals[c->order[i]];
        const double cosine = dvec_dot(worst, *view);
        if (cosine >= LEAST_COSINE || cosine < 0)
            return cosine >= LEAST_COSINE && dvec_dot(*view, *view) > 0;
        *view = pal_unit(pal_step(*view, worst, 1.05 * LEAST_COSINE - cosine));
    }
    return false;
}

/* The view leads into the body, so its tangents change places. */
static void flatten(const cutter *c, piece p, dvec origin, dvec view)
{
    dvec axes[2];
    dvec_tangents(view, axes);
    for (size_t i = 3 * (size_t)p.first; i < 3 * (size_t)p.end; i++) {
        const size_t t = c->order[i / 3];
        const dvec to = dvec_sub(pal_corner(c->work->surface, t, i % 3), origin);
        c->charts->corners[3 * t + i % 3] =
            (pal_flat){dvec_dot(to, axes[1]), dvec_dot(to, axes[0])};
    }
}

/* An edge goes by the corner opposite it. */
static uint32_t after(uint32_t corner, uint32_t steps)
{
    return corner - corner % 3 + (corner + steps) % 3;
}

static bool is_on_rim(const cutter *c, uint32_t edge)
{
    return c->faces[c->work->skin->across[edge] / 3].piece != c->faces[edge / 3].piece;
}

/* Returns the new count of the rim's edges. */
static size_t walk_loop(cutter *c, uint32_t start, size_t count)
{
    const uint32_t *nodes = c->work->surface->triangles;
    const size_t first = count;
    double length = 0;
    uint32_t edge = start;
    do {
        c->faces[edge / 3].passed |= 1U << edge % 3;
        const pal_flat from = c->charts->corners[after(edge, 1)],
                       to = c->charts->corners[after(edge, 2)];
        c->rim[count++] =
            (rim_edge){from, to, length, 0, start, nodes[after(edge, 1)], nodes[after(edge, 2)]};
        length += sqrt(pal_flat_gap(from, from, to));
        for (edge = after(edge, 1); !is_on_rim(c, edge);)
            edge = after(c->work->skin->across[edge], 1);
    } while (edge != start);
    for (size_t i = first; i < count; i++)
        c->rim[i].loop_length = length;
    return count;
}

/* Whether the start of b lies just outside a, and is far from it along the rim. */
static bool is_across_notch(const cutter *c, const rim_edge *a, const rim_edge *b)
{
    if (b->from_node == a->from_node || b->from_node == a->to_node ||
        pal_flat_side(a->from, a->to, b->from) > 0 ||
        pal_flat_gap(a->from, a->to, b->from) > NEAR * NEAR * c->texel * c->texel)
        return false;
    const double along =
        fabs(a->before + sqrt(pal_flat_gap(a->from, a->from, b->from)) - b->before);
    return a->loop != b->loop || fmin(along, a->loop_length - along) > LONGEST_NOTCH * c->texel;
}

static bool crosses(const rim_edge *a, const rim_edge *b)
{
    return pal_flat_side(a->from, a->to, b->from) * pal_flat_side(a->from, a->to, b->to) < 0 &&
           pal_flat_side(b->from, b->to, a->from) * pal_flat_side(b->from, b->to, a->to) < 0;
}

static bool has_clear_rim(cutter *c, piece p)
{
    size_t count = 0;
    for (uint32_t i = p.first; i < p.end; i++)
        c->faces[c->order[i]].passed = 0;
    for (uint32_t i = 3 * p.first; i < 3 * p.end; i++) {
        const uint32_t edge = 3 * c->order[i / 3] + i % 3;
        if (is_on_rim(c, edge) && !(c->faces[edge / 3].passed >> edge % 3 & 1))
            count = walk_loop(c, edge, count);
    }
    for (const rim_edge *a = c->rim; a < c->rim + count; a++)
        for (const rim_edge *b = c->rim; b < c->rim + count; b++)
            if (is_across_notch(c, a, b) || (a < b && crosses(a, b)))
                return false;
    return true;
}

/* How unlike a half a triangle is. Its `area` is here the weight of normals. */
static double cost_of(const cutter *c, uint32_t t, const mean *half)
{
    const dvec way = dvec_sub(c->faces[t].middle, half->middle);
    return dvec_dot(way, way) + half->area * (1 - dvec_dot(c->work->normals[t], half->normal));
}

/* The triangle that costs least, or with a `sign` of -1 most, among those of one half. */
static uint32_t find_extreme(const cutter *c, piece p, uint32_t half, const mean *m, double sign)
{
    uint32_t best = c->order[p.first];
    double least = INFINITY;
    for (uint32_t i = p.first; i < p.end; i++)
        if (c->faces[c->order[i]].half == half && sign * cost_of(c, c->order[i], m) < least)
            best = c->order[i], least = sign * cost_of(c, best, m);
    return best;
}

/* Two seeds spread over the piece, cheapest first, so that each half is joined up. What neither
 * reaches stays unclaimed. */
static palpa_status flood(cutter *c, piece p, const uint32_t seeds[2], const mean halves[2])
{
    for (uint32_t i = p.first; i < p.end; i++)
        c->faces[c->order[i]].half = UNCLAIMED;
    for (uint32_t half = 0; half < 2; half++)
        PAL_TRY(pal_enqueue(&c->queue, 2 * seeds[half] + half, -INFINITY, c->work->error));
    while (c->queue.count) {
        const uint32_t claim = pal_dequeue(&c->queue), t = claim / 2, half = claim % 2;
        if (c->faces[t].half != UNCLAIMED)
            continue;
        c->faces[t].half = half;
        for (size_t k = 0; k < 3; k++) {
            const uint32_t next = c->work->skin->across[3 * t + k] / 3;
            if (c->faces[next].piece == p.first && c->faces[next].half == UNCLAIMED)
                PAL_TRY(pal_enqueue(&c->queue, 2 * next + half, cost_of(c, next, &halves[half]),
                                    c->work->error));
        }
    }
    return PALPA_OK;
}

/* A triangle that sticks out into the other half joins it. */
static void pull_teeth(cutter *c, piece p, const uint32_t seeds[2])
{
    for (uint32_t i = p.first; i < p.end; i++) {
        const uint32_t t = c->order[i];
        int others = 0;
        for (size_t k = 0; k < 3; k++) {
            const face *next = &c->faces[c->work->skin->across[3 * t + k] / 3];
            others += next->piece != p.first ? 0 : next->half == c->faces[t].half ? -1 : 1;
        }
        if (others > 0 && t != seeds[0] && t != seeds[1])
            c->faces[t].half = !c->faces[t].half;
    }
}

static palpa_status cut(cutter *c, piece p, mean whole)
{
    /* A large piece is cut straight, and a small one along its creases. */
    const bool is_large = whole.area > c->most_area;
    const double weight = whole.area * (is_large ? 0.01 : 0.3);
    uint32_t seeds[2];
    mean halves[2] = {whole, whole};
    halves[1].area = weight;
    for (int half = 0; half < 2; half++) {
        seeds[half] = find_extreme(c, p, 0, &halves[!half], -1);
        halves[half] = (mean){c->faces[seeds[half]].middle, c->work->normals[seeds[half]], weight};
    }
    if (seeds[0] == seeds[1])
        seeds[1] = c->order[p.first + (c->order[p.first] == seeds[0])];
    PAL_TRY(flood(c, p, seeds, halves));
    for (int round = 1; !is_large && round < ROUNDS; round++) {
        for (uint32_t half = 0; half < 2; half++) {
            halves[half] = mean_of(c, p, half);
            halves[half].area = weight;
            seeds[half] = find_extreme(c, p, half, &halves[half], 1);
        }
        PAL_TRY(flood(c, p, seeds, halves));
    }
    pull_teeth(c, p, seeds);
    uint32_t middle = p.first;
    for (uint32_t i = p.first; i < p.end; i++) {
        const uint32_t t = c->order[i];
        if (c->faces[t].half == 0)
            c->order[i] = c->order[middle], c->order[middle++] = t;
    }
    for (uint32_t i = p.first; i < p.end; i++)
        c->faces[c->order[i]].piece = i < middle ? p.first : middle, c->faces[c->order[i]].half = 0;
    c->ends[p.first] = middle, c->ends[middle] = p.end;
    return PALPA_OK;
}

static palpa_status cut_charts(cutter *c)
{
    const palpa_mesh *surface = c->work->surface;
    const uint32_t count = (uint32_t)surface->triangle_count;
    for (uint32_t t = 0; t < count; t++) {
        c->faces[t].middle = pal_point_on(surface, t, 1 / 3.0, 1 / 3.0);
        c->faces[t].area = dvec_length(pal_area_vector(surface, t));
        c->most_area += c->faces[t].area / 12; /* so that they pack well */
        c->order[t] = t;
    }
    c->ends[0] = count;
    for (uint32_t first = 0; first < count;) {
        const piece p = {first, c->ends[first]};
        const mean whole = mean_of(c, p, 0);
        const bool is_single = p.end == first + 1;
        dvec view = whole.normal;
        const bool is_flat = is_single || (whole.area <= c->most_area && find_view(c, p, &view));
        if (is_flat)
            flatten(c, p, whole.middle, view);
        if (!is_single && !(is_flat && has_clear_rim(c, p))) {
            PAL_TRY(cut(c, p, whole));
            continue;
        }
        for (; first < p.end; first++)
            c->charts->of[c->order[first]] = c->charts->count;
        c->charts->count++;
    }
    return PALPA_OK;
}

palpa_status pal_cut_charts(const pal_skin_work *work, double texel, pal_charts *charts)
{
    const size_t count = work->surface->triangle_count;
    cutter c = {work,
                charts,
                texel,
                .faces = calloc(count, sizeof *c.faces),
                .order = calloc(count, sizeof *c.order),
                .ends = calloc(count, sizeof *c.ends),
                .rim = calloc(3 * count, sizeof *c.rim)};
    const palpa_status status =
        c.faces && c.order && c.ends && c.rim ? cut_charts(&c) : PAL_NO_MEMORY(work->error);
    free(c.faces);
    free(c.order);
    free(c.ends);
    free(c.rim);
    free(c.queue.items);
    return status;
}
