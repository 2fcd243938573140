/* The guide's route is for a point. The track is the line near it that bends the least, and that
 * leaves the head straight on. */
#include <stdlib.h>

#include "planning/snake.h"
#include "planning/spline.h"
#include "runtime/error.h"

#define SMOOTHING 3 /* segments: the least length over which bends are evened out */
#define LEEWAY 0.4  /* the share of the room beside the route that the track may use */
#define PINNED 1e9

enum {
    MOST_KNOTS = 100000,
    MOST_ROUNDS = 40
};

/* Their places are from the tip. The first is behind it, and the second on it. Each may shift by
 * its leeway. */
static void sample_route(const pal_snake *snake, const palpa_path *route, pal_spline_knot *knots,
                         double *leeways, size_t count)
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
        knots[k].place = dvec_of(pal_between(ends, unit_ratio(wanted - arc, length)));
        knots[k].weight = ratio * ratio * ratio * ratio;
        leeways[k] = LEEWAY * greater(lesser(from[3], to[3]) - chain->radius, 0);
    }
    const pal_track *track = &snake->track;
    const vec3 behind = pal_track_point(track, track->length + spacing);
    knots[0].place = dvec_of(sub3(tip, behind));
    knots[0].weight = knots[1].weight = knots[count - 1].weight = PINNED;
}

/* Brings in the knots that are too far out, and holds them harder. Returns whether there were any.
 */
static bool rein_in(pal_spline_knot *knots, const double *leeways, size_t count)
{
    bool has_reined = false;
    for (size_t k = 2; k + 1 < count; k++) {
        pal_spline_knot *n = &knots[k];
        if (dvec_length(n->shift) > leeways[k]) {
            n->shift = dvec_scale(n->shift, leeways[k] / dvec_length(n->shift));
            n->weight = lesser(2 * n->weight, PINNED);
            has_reined = true;
        }
    }
    return has_reined;
}

static palpa_status follow_route(pal_snake *snake, const palpa_path *route)
{
    const size_t count = 3 + (size_t)lesser(2 * route->length / snake->stride, MOST_KNOTS);
    pal_spline_knot *knots = calloc(count + 2, sizeof *knots);
    double *leeways = calloc(count, sizeof *leeways);
    if (!knots || !leeways) {
        free(knots);
        free(leeways);
        return PAL_NO_MEMORY(snake->error);
    }
    sample_route(snake, route, knots, leeways, count);
    int rounds = 0;
    do
        pal_fit_spline(knots, count);
    while (rein_in(knots, leeways, count) && ++rounds < MOST_ROUNDS);
    free(leeways);
    const vec3 tip = pal_crawl_point(&snake->crawl, snake->crawl.chain.count);
    palpa_status status = PALPA_OK;
    for (size_t k = 2; k + 1 < count && status == PALPA_OK; k++)
        status = pal_extend_track(&snake->track,
                                  add3(tip, vec3_of(dvec_add(knots[k].place, knots[k].shift))),
                                  snake->error);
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
