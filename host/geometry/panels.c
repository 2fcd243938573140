#include "geometry/panels.h"

#include <stdlib.h>

#include "runtime/error.h"

enum {
    LEAF = 4,        /* panels, at most */
    FREE_DEPTH = 48, /* below this, nodes are halved by count */
    DEPTH = FREE_DEPTH + 34
};

typedef struct pal_panel_node {
    dvec min, max;
    uint32_t first, count; /* its panels; or with a count of 0, the first of its two children */
    uint32_t depth;
    bool is_creased;
} node;

palpa_status pal_add_panel(pal_panels *panels, dvec a, dvec b, dvec c, palpa_error *error)
{
    pal_panel *items =
        pal_widen_list(panels->items, &panels->room, panels->count + 1, sizeof *items);
    if (!items)
        return PAL_NO_MEMORY(error);
    panels->items = items;
    const dvec u = dvec_sub(b, a), v = dvec_sub(c, a), across = dvec_cross(u, v);
    const bool is_line = dvec_dot(across, across) <= 1e-24 * dvec_dot(u, u) * dvec_dot(v, v);
    items[panels->count++] =
        (pal_panel){{a, b, c}, is_line ? (dvec){0} : dvec_direction(across), .creases = 7};
    return PALPA_OK;
}

static dvec corner_sum(const pal_panel *panel)
{
    return dvec_add(dvec_add(panel->corners[0], panel->corners[1]), panel->corners[2]);
}

/* Parts them at the middle of their longest side. Returns how many come first. */
static uint32_t part_panels(pal_panel *items, uint32_t count)
{
    dvec min = corner_sum(items), max = min;
    for (uint32_t i = 1; i < count; i++) {
        const dvec sum = corner_sum(items + i);
        min = dvec_min(min, sum), max = dvec_max(max, sum);
    }
    const dvec side = dvec_sub(max, min);
    const double longest = dvec_largest(side);
    const dvec axis = side.x == longest   ? (dvec){1, 0, 0}
                      : side.y == longest ? (dvec){0, 1, 0}
                                          : (dvec){0, 0, 1};
    const double middle = dvec_dot(axis, min) + longest / 2;
    uint32_t low = 0, high = count;
    for (;;) {
        while (low < high && dvec_dot(axis, corner_sum(items + low)) < middle)
            low++;
        while (low < high && dvec_dot(axis, corner_sum(items + high - 1)) >= middle)
            high--;
        if (low == high)
            return low > 0 && low < count ? low : count / 2;
        const pal_panel moved = items[low];
        items[low] = items[high - 1];
        items[high - 1] = moved;
    }
}

static void fit_node(const pal_panels *panels, node *n)
{
    if (n->count == 0) {
        const node *pair = panels->nodes + n->first;
        n->min = dvec_min(pair[0].min, pair[1].min);
        n->max = dvec_max(pair[0].max, pair[1].max);
        n->is_creased = pair[0].is_creased || pair[1].is_creased;
        return;
    }
    const pal_panel *items = panels->items + n->first;
    n->min = n->max = items->corners[0];
    for (uint32_t i = 0; i < 3 * n->count; i++) {
        n->min = dvec_min(n->min, items[i / 3].corners[i % 3]);
        n->max = dvec_max(n->max, items[i / 3].corners[i % 3]);
        n->is_creased |= items[i / 3].creases != 0;
    }
}

palpa_status pal_sort_panels(pal_panels *panels, palpa_error *error)
{
    if (panels->count == 0)
        return PALPA_OK;
    node *nodes = malloc(2 * panels->count * sizeof *nodes);
    if (!nodes)
        return PAL_NO_MEMORY(error);
    free(panels->nodes);
    panels->nodes = nodes;
    nodes[0] = (node){.count = (uint32_t)panels->count};
    uint32_t count = 1, stack[DEPTH] = {0};
    for (int top = 1; top > 0;) {
        node *n = nodes + stack[--top];
        if (n->count <= LEAF)
            continue;
        const uint32_t low =
            n->depth < FREE_DEPTH ? part_panels(panels->items + n->first, n->count) : n->count / 2;
        nodes[count] = (node){.first = n->first, .count = low, .depth = n->depth + 1};
        nodes[count + 1] =
            (node){.first = n->first + low, .count = n->count - low, .depth = n->depth + 1};
        *n = (node){.first = count};
        stack[top++] = count++;
        stack[top++] = count++;
    }
    while (count-- > 0)
        fit_node(panels, nodes + count);
    panels->min = nodes->min;
    panels->max = nodes->max;
    return PALPA_OK;
}

void pal_free_panels(pal_panels *panels)
{
    free(panels->items);
    free(panels->nodes);
    *panels = (pal_panels){0};
}

static inline double square(dvec a)
{
    return dvec_dot(a, a);
}

static inline double square_to_box(const node *n, dvec point)
{
    return square(dvec_sub(point, dvec_min(dvec_max(point, n->min), n->max)));
}

/* From the nearest place on the edge opposite corner k, to the point. */
static inline dvec from_edge(const pal_panel *panel, int k, dvec point)
{
    const dvec start = panel->corners[(k + 1) % 3];
    const dvec edge = dvec_sub(panel->corners[(k + 2) % 3], start), to = dvec_sub(point, start);
    const double along = dvec_dot(to, edge), whole = square(edge);
    return along <= 0 ? to : pal_step(to, edge, along < whole ? -along / whole : -1);
}

/* Not below 0 if the point is on the panel's side of that edge. */
static inline double side_of_edge(const pal_panel *panel, int k, dvec point)
{
    const dvec start = panel->corners[(k + 1) % 3];
    return dvec_dot(dvec_cross(panel->normal, dvec_sub(panel->corners[(k + 2) % 3], start)),
                    dvec_sub(point, start));
}

/* While this runs, the foot's distance is squared. */
static inline void try_panel(const pal_panel *panel, dvec point, pal_foot *foot)
{
    const double height = dvec_dot(panel->normal, dvec_sub(point, panel->corners[0]));
    if (height * height >= foot->distance)
        return;
    bool is_above = true;
    for (int k = 0; k < 3; k++) {
        if (side_of_edge(panel, k, point) > 0)
            continue;
        is_above = false;
        const dvec way = from_edge(panel, k, point);
        if (square(way) < foot->distance)
            *foot = (pal_foot){square(way), dvec_sub(point, way), panel};
    }
    if (is_above)
        *foot = (pal_foot){height * height, pal_step(point, panel->normal, -height), panel};
}

pal_foot pal_foot_on(const pal_panel *panel, dvec point)
{
    pal_foot foot = {INFINITY, point, NULL};
    if (panel)
        try_panel(panel, point, &foot);
    foot.distance = sqrt(foot.distance);
    return foot;
}

void pal_find_foot(const pal_panels *panels, dvec point, pal_foot *foot)
{
    if (!panels->nodes)
        return;
    pal_foot best = {.distance = foot->distance * foot->distance};
    struct {
        const node *at;
        double square;
    } stack[DEPTH];
    stack[0].at = panels->nodes, stack[0].square = square_to_box(panels->nodes, point);
    for (int top = 1; top-- > 0;) {
        const node *n = stack[top].at;
        double nearest = stack[top].square;
        while (nearest < best.distance && n->count == 0) {
            const node *pair = panels->nodes + n->first;
            const double a = square_to_box(pair, point), b = square_to_box(pair + 1, point);
            n = pair + (b < a), nearest = b < a ? b : a;
            stack[top].at = pair + !(b < a), stack[top].square = b < a ? a : b;
            top += stack[top].square < best.distance;
        }
        for (uint32_t i = 0; nearest < best.distance && i < n->count; i++)
            try_panel(panels->items + n->first + i, point, &best);
    }
    if (best.panel)
        *foot = (pal_foot){sqrt(best.distance), best.place, best.panel};
}

bool pal_is_near_crease(const pal_panels *panels, dvec point, double reach)
{
    const node *stack[DEPTH];
    stack[0] = panels->nodes;
    for (int top = panels->nodes != NULL; top > 0;) {
        const node *n = stack[--top];
        if (!n->is_creased || square_to_box(n, point) > reach * reach)
            continue;
        if (n->count == 0) {
            stack[top++] = panels->nodes + n->first;
            stack[top++] = panels->nodes + n->first + 1;
        }
        for (uint32_t i = 0; i < 3 * n->count; i++) {
            const pal_panel *panel = panels->items + n->first + i / 3;
            const int k = (int)(i % 3);
            if (panel->creases >> k & 1 && square(from_edge(panel, k, point)) <= reach * reach)
                return true;
        }
    }
    return false;
}

/* Whether the ray's line meets the ball round the box. Rays are few, so that is close enough. */
static bool may_hit(const node *n, dvec from, dvec way)
{
    const dvec half = dvec_scale(dvec_sub(n->max, n->min), 0.5);
    const dvec to = dvec_sub(dvec_add(n->min, half), from);
    return square(dvec_cross(to, way)) <= 1.01 * square(half);
}

/* The distance along the ray, or -1. */
static double hit_panel(const pal_panel *panel, dvec from, dvec way)
{
    const double rate = dvec_dot(panel->normal, way);
    if (rate == 0)
        return -1;
    const double distance = dvec_dot(panel->normal, dvec_sub(panel->corners[0], from)) / rate;
    for (int k = 0; k < 3; k++)
        if (!(side_of_edge(panel, k, pal_step(from, way, distance)) >= 0))
            return -1;
    return distance;
}

static size_t cast(const pal_panels *panels, dvec from, dvec way, double *reach, bool exits_only)
{
    const double limit = *reach;
    size_t hits = 0;
    const node *stack[DEPTH];
    stack[0] = panels->nodes;
    for (int top = panels->nodes != NULL; top > 0;) {
        const node *n = stack[--top];
        if (square_to_box(n, from) > limit * limit || !may_hit(n, from, way))
            continue;
        if (n->count == 0) {
            stack[top++] = panels->nodes + n->first;
            stack[top++] = panels->nodes + n->first + 1;
        }
        for (uint32_t i = 0; i < n->count; i++) {
            const pal_panel *panel = panels->items + n->first + i;
            if (exits_only && dvec_dot(panel->normal, way) < 0)
                continue;
            const double distance = hit_panel(panel, from, way);
            if (distance >= 0 && distance <= limit) {
                hits++;
                *reach = fmin(*reach, distance);
            }
        }
    }
    return hits;
}

size_t pal_count_hits(const pal_panels *panels, dvec from, dvec way, double *reach)
{
    return cast(panels, from, way, reach, false);
}

size_t pal_count_exits(const pal_panels *panels, dvec from, dvec way, double *reach)
{
    return cast(panels, from, way, reach, true);
}
