/* Descends two trees together. Two nodes are opened only if they are within range, and if the line
 * between them can lie in both their cones, which leaves few pairs however wide the range is. */
#include "haptics/meeting.h"
#include "runtime/error.h"

enum {
    /* Pairs of nodes to open, about 2 ms of work. Beyond it the range shrinks. */
    BUDGET = 16000,
    /* Below this many nodes, a pair is searched to its leaves at once. */
    FEW = 64
};

/* Added to each angle, for the features' leeway and the floats of the nodes. */
#define MARGIN (6 * PAL_FLAT)

typedef struct angle {
    double cosine, sine;
} angle;

/* A pairing, as the tests of nodes want it. */
typedef struct descent {
    const pal_pairing *pairing;
    angle slack[2], either;
    dvec spread[3]; /* the magnitudes of the rotation */
} descent;

static inline angle add_angles(angle a, angle b)
{
    if (a.cosine <= 0 || b.cosine <= 0)
        return (angle){0, 1};
    return (angle){a.cosine * b.cosine - a.sine * b.sine, a.sine * b.cosine + a.cosine * b.sine};
}

static inline dvec magnitudes(dvec a)
{
    return (dvec){fabs(a.x), fabs(a.y), fabs(a.z)};
}

static descent start_descent(const pal_search *search, const pal_pairing *pairing)
{
    descent d = {.pairing = pairing};
    for (int side = 0; side < 2; side++) {
        const double sine = fmin((search->is_sweep ? 0 : pairing->slack[side]) + MARGIN, 1);
        d.slack[side] = (angle){sqrt(1 - sine * sine), sine};
    }
    d.either = d.slack[d.slack[1].sine > d.slack[0].sine];
    for (int k = 0; k < 3; k++)
        d.spread[k] = magnitudes(search->place.rows[k]);
    return d;
}

/* Whether a ball at `offset` misses the double cone. */
static inline bool misses(dvec axis, angle width, dvec offset, double radius)
{
    if (width.cosine <= 0)
        return false;
    const dvec aside = dvec_cross(axis, offset);
    const double reach = fabs(dvec_dot(axis, offset)) * width.sine + radius;
    return dvec_dot(aside, aside) * width.cosine * width.cosine > reach * reach;
}

/* When a point from `offset` enters the box round the origin, or infinity. */
static double entry_time(const pal_search *search, dvec offset, dvec half)
{
    double from[3], size[3], path[3], first = 0, last = search->time;
    dvec_put(from, 0, offset), dvec_put(size, 0, half), dvec_put(path, 0, search->path);
    for (int k = 0; k < 3; k++) {
        if (path[k] == 0) {
            if (fabs(from[k]) > size[k])
                return INFINITY;
            continue;
        }
        const double middle = -from[k] / path[k], span = size[k] / fabs(path[k]);
        first = middle - span > first ? middle - span : first;
        last = middle + span < last ? middle + span : last;
    }
    return first <= last ? first : INFINITY;
}

/* Sets the pair's bound, and returns whether it may hold a meeting. */
static bool may_meet(const pal_search *search, const descent *d, pal_node_pair *pair)
{
    const pal_skin_tree *const *trees = d->pairing->trees;
    const pal_skin_node *a = &trees[0]->nodes[pair->node[0]], *b = &trees[1]->nodes[pair->node[1]];
    const dvec axes[2] = {pal_transform_vector(&search->place, pal_widen(a->axis)),
                          pal_widen(b->axis)};
    const angle own[2] = {{a->cosine, a->sine}, {b->cosine, b->sine}};
    if (misses(axes[0], add_angles(add_angles(own[0], own[1]), d->either), axes[1], 0))
        return false;

    const dvec centers[2] = {pal_transform_point(&search->place, pal_widen(a->center)),
                             pal_widen(b->center)};
    const dvec half = pal_widen(a->half);
    const dvec both = dvec_add(pal_widen(b->half),
                               (dvec){dvec_dot(d->spread[0], half), dvec_dot(d->spread[1], half),
                                      dvec_dot(d->spread[2], half)});
    dvec offset = dvec_sub(centers[0], centers[1]);
    double bound = search->is_sweep
                       ? entry_time(search, offset, both)
                       : dvec_length(dvec_max(dvec_sub(magnitudes(offset), both), (dvec){0, 0, 0}));
    if (bound > (search->is_sweep ? search->time : search->range))
        return false;

    double radius = (double)a->radius + b->radius;
    const int big = b->radius > a->radius;
    const pal_skin_node *large = big ? b : a, *small = big ? a : b;
    if (!large->second && large->radius > 2 * small->radius) {
        /* A long edge or a wide face fills little of its box. */
        const pal_placed placed = pal_place_feature(search, big, trees[big], large);
        const dvec halfway = dvec_scale(search->path, search->time / (big ? 2 : -2));
        double weights[3];
        offset = pal_offset_from(&placed, dvec_add(centers[!big], halfway), weights);
        radius = small->radius + pal_rounding_at(pal_widen(large->center)) + 2e-7 * large->radius;
        const double distance = dvec_length(offset) - radius;
        if (distance > (search->is_sweep ? dvec_length(halfway) : search->range))
            return false;
        bound = search->is_sweep || bound > distance ? bound : distance;
    }
    pair->bound = (float)bound;
    return search->is_sweep || (!misses(axes[0], add_angles(own[0], d->slack[0]), offset, radius) &&
                                !misses(axes[1], add_angles(own[1], d->slack[1]), offset, radius));
}

/* Writes the children that may meet, the nearer last, and returns their number. */
static size_t open_pair(pal_search *search, const descent *d, pal_node_pair pair,
                        pal_node_pair children[2])
{
    const pal_skin_tree *const *trees = d->pairing->trees;
    const pal_skin_node *a = &trees[0]->nodes[pair.node[0]], *b = &trees[1]->nodes[pair.node[1]];
    if (!a->second && !b->second) {
        const pal_placed placed[2] = {pal_place_feature(search, 0, trees[0], a),
                                      pal_place_feature(search, 1, trees[1], b)};
        pal_meet(search, placed, d->pairing->slack);
        return 0;
    }
    const int side = !a->second || (b->second && b->radius > a->radius);
    const uint32_t nodes[2] = {pair.node[side] + 1, side ? b->second : a->second};
    size_t count = 0;
    for (int k = 0; k < 2; k++) {
        pair.node[side] = nodes[k];
        if (may_meet(search, d, &pair))
            children[count++] = pair;
    }
    if (count == 2 && children[0].bound < children[1].bound)
        children[1] = children[0], children[0] = pair;
    return count;
}

/* Returns how many pairs it opened. */
static size_t descend(pal_search *search, const descent *d, pal_node_pair root)
{
    pal_node_pair stack[2 * PAL_SKIN_DEPTH + 2];
    size_t work = 0;
    stack[0] = root;
    for (size_t top = 1; top > 0; work++) {
        const pal_node_pair pair = stack[--top];
        if (!search->is_sweep || pair.bound < search->time)
            top += open_pair(search, d, pair, stack + top);
    }
    return work;
}

static bool roots_may_meet(const pal_search *search, const descent *d, pal_node_pair *root)
{
    return d->pairing->trees[0]->count && d->pairing->trees[1]->count && may_meet(search, d, root);
}

void pal_search_pairing(pal_search *search, const pal_pairing *pairing)
{
    const descent d = start_descent(search, pairing);
    pal_node_pair root = {0};
    if (roots_may_meet(search, &d, &root))
        descend(search, &d, root);
}

void pal_push_pair(pal_search *search, pal_node_pair pair)
{
    pal_node_pair *heap = search->space->waiting;
    size_t at = search->waiting++;
    for (; at > 0 && heap[(at - 1) / 2].bound > pair.bound; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = pair;
}

pal_node_pair pal_pop_pair(pal_search *search)
{
    pal_node_pair *heap = search->space->waiting;
    const pal_node_pair least = heap[0], last = heap[--search->waiting];
    size_t at = 0;
    for (size_t child = 1; child < search->waiting; at = child, child = 2 * at + 1) {
        child += heap[child + 1].bound < heap[child].bound;
        if (heap[child].bound >= last.bound)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return least;
}

static bool is_small(const descent *d, pal_node_pair pair)
{
    for (int side = 0; side < 2; side++)
        if (d->pairing->trees[side]->nodes[pair.node[side]].second > pair.node[side] + FEW / 2)
            return false;
    return true;
}

void pal_search_rigid(pal_search *search)
{
    const pal_skin_tree *a = search->skins[0]->trees, *b = search->skins[1]->trees;
    const double turn = search->turn;
    /* Only the first three can be the first to hit. */
    const pal_pairing pairings[] = {{{&a[PAL_CORNERS], &b[PAL_FACES]}, {turn, 0}},
                                    {{&a[PAL_FACES], &b[PAL_CORNERS]}, {0, turn}},
                                    {{&a[PAL_CREASES], &b[PAL_CREASES]}, {turn, turn}},
                                    {{&a[PAL_CORNERS], &b[PAL_CREASES]}, {turn, 0}},
                                    {{&a[PAL_CREASES], &b[PAL_CORNERS]}, {0, turn}},
                                    {{&a[PAL_CORNERS], &b[PAL_CORNERS]}, {0, 0}}};
    descent descents[PAL_LENGTH(pairings)];
    search->waiting = 0;
    for (uint32_t k = 0; k < (search->is_sweep ? 3 : PAL_LENGTH(pairings)); k++) {
        pal_node_pair root = {.pairing = k};
        descents[k] = start_descent(search, &pairings[k]);
        if (roots_may_meet(search, &descents[k], &root))
            pal_push_pair(search, root);
    }
    for (size_t work = 0; search->waiting > 0; work++) {
        const pal_node_pair pair = pal_pop_pair(search);
        const descent *d = &descents[pair.pairing];
        if (search->is_sweep ? pair.bound >= search->time
                             : work > BUDGET && pair.bound > search->least_gap + search->range / 20)
            break;
        if (search->waiting + 2 > PAL_MOST_WAITING || is_small(d, pair)) {
            work += descend(search, d, pair);
            continue;
        }
        pal_node_pair children[2];
        for (size_t k = open_pair(search, d, pair, children); k-- > 0;)
            pal_push_pair(search, children[k]);
    }
}
