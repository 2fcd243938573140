/* The guide's route is for a point. The track is the line near it that bends the least, and that
 * leaves the head straight on. */
#include <stdlib.h>

#include "planning/snake.h"
#include "runtime/error.h"

#define SMOOTHING 3 /* segments: the least length over which bends are evened out */
#define LEEWAY 0.4  /* the share of the room beside the route that the track may use */
#define PINNED 1e9

enum {
    MOST_KNOTS = 100000,
    MOST_ROUNDS = 40
};

/* Its places are from the tip. */
typedef struct knot {
    vec3 on_route, at;
    double leeway;
    double weight; /* of its distance from the route, beside the bends */
    double pivot,
        ties[2]; /* of the factored matrix; to the knot before, and to the one before that */
} knot;

/* The first is behind the tip, and the second on it. */
static void sample_route(const pal_snake *snake, const palpa_path *route, knot *knots, size_t count)
{
    const pal_chain *chain = &snake->crawl.chain;
    const vec3 tip = pal_crawl_point(&snake->crawl, chain->count);
    const double spacing = route->length / (double)(count - 2);
    const double smoothing = greater(SMOOTHING * snake->stride, 2 * snake->bend_radius);
    const double ratio = greater(spacing / smoothing, 0.005);
    const double *from = route->waypoints, *last = from + (route->count - 2) * route->width;
    double arc = 0;
    for (size_t k = 1; k < count; k++) {
        const double wanted = spacing * (double)(k - 1);
        double length;
        for (; arc + (length = norm3(sub3(vec3_at(from + route->width), vec3_at(from)))) < wanted &&
               from < last;
             from += route->width)
            arc += length;
        const double *to = from + route->width;
        const vec3 ends[2] = {sub3(vec3_at(from), tip), sub3(vec3_at(to), tip)};
        knots[k] = (knot){.on_route = pal_between(ends, unit_ratio(wanted - arc, length)),
                          .leeway = LEEWAY * greater(lesser(from[3], to[3]) - chain->radius, 0),
                          .weight = ratio * ratio * ratio * ratio};
    }
    const pal_track *track = &snake->track;
    const vec3 behind = pal_track_point(track, track->length + spacing);
    knots[0] = (knot){.on_route = sub3(tip, behind), .leeway = INFINITY, .weight = PINNED};
    knots[1].weight = knots[count - 1].weight = PINNED;
}

/* Minimises the squares of the second differences and of the weighted distances. */
static void bend_least(knot *knots, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        /* Whether a second difference is centred on the knot before, on it, and on the next. */
        const double before = k >= 2, own = k >= 1 && k + 1 < count, next = k + 2 < count;
        knot *n = &knots[k];
        n->pivot = n->weight + before + 4 * own + next;
        n->at = scale3(n->on_route, n->weight);
        double tie = -2 * (before + own);
        for (size_t back = k < 2 ? k : 2; back; back--) {
            const knot *earlier = n - back;
            const double entry = back == 2 ? 1 : tie;
            n->ties[back - 1] = entry / earlier->pivot;
            n->pivot -= entry * n->ties[back - 1];
            n->at = along3(n->at, earlier->at, -n->ties[back - 1]);
            tie -= back == 2 ? n[-1].ties[0] : 0;
        }
    }
    for (size_t k = count; k--;) {
        knot *n = &knots[k];
        n->at = scale3(n->at, 1 / n->pivot);
        for (size_t on = 1; on <= 2 && k + on < count; on++)
            n->at = along3(n->at, n[on].at, -n[on].ties[on - 1]);
    }
}

/* Brings in the knots that are too far out, and holds them harder. Returns whether there were any.
 */
static bool rein_in(knot *knots, size_t count)
{
    bool has_reined = false;
    for (size_t k = 2; k + 1 < count; k++) {
        knot *n = &knots[k];
        const vec3 off = sub3(n->at, n->on_route);
        if (norm3(off) > n->leeway) {
            n->at = along3(n->on_route, off, n->leeway / norm3(off));
            n->weight = lesser(2 * n->weight, PINNED);
            has_reined = true;
        }
    }
    return has_reined;
}

static palpa_status follow_route(pal_snake *snake, const palpa_path *route)
{
    const size_t count = 3 + (size_t)lesser(2 * route->length / snake->stride, MOST_KNOTS);
    knot *knots = malloc(count * sizeof *knots);
    if (!knots)
        return PAL_NO_MEMORY(snake->error);
    sample_route(snake, route, knots, count);
    int rounds = 0;
    do
        bend_least(knots, count);
    while (rein_in(knots, count) && ++rounds < MOST_ROUNDS);
    const vec3 tip = pal_crawl_point(&snake->crawl, snake->crawl.chain.count);
    palpa_status status = PALPA_OK;
    for (size_t k = 2; k + 1 < count && status == PALPA_OK; k++)
        status = pal_extend_track(&snake->track, add3(tip, knots[k].at), snake->error);
    free(knots);
    return status;
}

palpa_status pal_lay_track_on_body(pal_snake *snake)
{
    pal_track *track = &snake->track;
    track->count = 0;
    track->length = 0;
    for (uint32_t i = 0; i <= snake->crawl.chain.count; i++)
        PAL_TRY(pal_extend_track(track, pal_crawl_point(&snake->crawl, i), snake->error));
    snake->head = track->length;
    return PALPA_OK;
}

size_t pal_find_fork(const pal_snake *snake, const palpa_path *route, double *arc)
{
    size_t fork = 0;
    double here = *arc = snake->head;
    for (size_t i = 1; i < route->count; i++) {
        const double *at = route->waypoints + i * route->width;
        const double step = norm3(sub3(vec3_at(at), vec3_at(at - route->width)));
        here = pal_find_on_track(&snake->track, vec3_at(at), here, 2 * step + snake->stride);
        const double aside = norm3(sub3(vec3_at(at), pal_track_point(&snake->track, here)));
        if (aside > at[3] || here > *arc + snake->stride)
            break;
        if (here < *arc) {
            *arc = here;
            fork = i;
        }
    }
    return *arc < snake->head - snake->stride ? fork : 0;
}

palpa_status pal_lay_track_on_route(pal_snake *snake, const palpa_path *route)
{
    if (route->count < 2 || !(route->length > 1e-6 * snake->stride))
        return PALPA_OK;
    PAL_TRY(follow_route(snake, route));
    const double *end = route->waypoints + (route->count - 1) * route->width;
    return pal_extend_track(&snake->track, vec3_at(end), snake->error);
}
