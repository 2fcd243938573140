#include "planning/soft_smooth.h"

#include <stdlib.h>

#include "planning/spline.h"
#include "runtime/error.h"

enum {
    MOST_STATIONS = 1 << 20,
    MOST_EASINGS = 2000,
    CLIMBS = 12,
    FEELERS = 26, /* round a station */
    PROBES = 4,   /* along each */
    FITS = 80
};

static const double usual_spacing = 0.25;
static const double tight = 1.8; /* in reaches: less room than this draws a station to the middle */
static const double climbing_steps[] = {0.15, 0.15, 0.06, 0.02, 0.006};

/* The least radius of a long robot's bends, in reaches. At 1 its inner side would be crushed. */
static const double tightest_bend = 2;

/* Of the room that a long robot leaves, the share that straightening may use. The rest is for the
 * corners that its straight moves cut. */
static const double slack_share = 0.6;

/* Replaces the stations with evenly spaced ones on the same line. */
static palpa_status space_evenly(pal_soft_track *track, palpa_error *error)
{
    const pal_station *old = track->stations, *last = old + track->count - 1;
    double length = 0;
    for (const pal_station *s = old; s < last; s++)
        length += pal_gap_after(s);
    const size_t gaps = (size_t)fmin(ceil(length / usual_spacing) + 1, MOST_STATIONS);
    pal_station *even = calloc(gaps + 1, sizeof *even);
    if (!even)
        return PAL_NO_MEMORY(error);
    track->spacing = length / (double)gaps;
    double passed = 0;
    for (size_t i = 0; i <= gaps; i++) {
        const double along = (double)i * track->spacing;
        while (old + 1 < last && passed + pal_gap_after(old) < along)
            passed += pal_gap_after(old++);
        const double t = pal_gap_after(old) > 0 ? (along - passed) / pal_gap_after(old) : 0;
        even[i].place = pal_blend_points(old[0].place, old[1].place, t);
        even[i].room = old[t > 0.5].room;
    }
    even[gaps].place = last->place;
    free(track->stations);
    track->stations = even;
    track->count = gaps + 1;
    return PALPA_OK;
}

/* Draws in the stations at which the track bends too tightly. Says if there were any. */
static bool ease_bends(pal_soft_track *track)
{
    const double curvature = 1 / (tightest_bend * track->robot->reach);
    bool eased = false;
    pal_station *s = track->stations;
    dvec before = s[0].place;
    for (size_t i = 1; i + 1 < track->count; i++) {
        const dvec here = s[i].place, after = s[i + 1].place;
        const dvec turn =
            dvec_sub(dvec_direction(dvec_sub(after, here)), dvec_direction(dvec_sub(here, before)));
        if (dvec_length(turn) > curvature * dvec_length(dvec_sub(after, before)) / 2) {
            s[i].place = pal_blend_points(here, pal_blend_points(before, after, 0.5), 0.5);
            eased = true;
        }
        before = here;
    }
    return eased;
}

/* From 0 to 1: how much a station is drawn to the middle. */
static double need_of(const pal_soft_track *track, const pal_station *station)
{
    return fmin(fmax(2 * (tight - station->room / track->robot->reach), 0), 1);
}

/* One step uphill, away from the walls, for each station that is tight; and one of smoothing. */
static void climb(pal_soft_track *track, const double *nearest, double step)
{
    pal_station *s = track->stations;
    dvec before = s[0].place;
    for (size_t i = 1; i + 1 < track->count; i++) {
        const dvec here = s[i].place, away = dvec_sub(here, dvec_at(nearest, i));
        if (s[i].room < INFINITY) {
            s[i].room = dvec_length(away);
            const dvec up = pal_part_across(dvec_direction(away),
                                            dvec_direction(dvec_sub(s[i + 1].place, before)));
            s[i].place = dvec_add(
                pal_blend_points(here, pal_blend_points(before, s[i + 1].place, 0.5), 4 * step),
                dvec_scale(up, need_of(track, s + i) * step * fmin(s[i].room, 1)));
        }
        before = here;
    }
}

/* To the cells round one of a grid. If they turned with the track, its wiggles would grow. */
static dvec feeler(size_t k)
{
    const int cell = (int)k + (k >= FEELERS / 2), row = cell / 3, layer = cell / 9;
    return dvec_direction((dvec){cell % 3 - 1, row % 3 - 1, layer - 1});
}

/* Towards the side on which the feelers have the more room. They do not reach through a wall. */
static dvec way_to_room(const pal_station *station, const double *rooms)
{
    dvec way = {0, 0, 0};
    for (size_t k = 0; k < FEELERS; k++) {
        double room = station->room, sum = 0;
        for (size_t j = 0; j < PROBES; j++)
            sum += room = fmin(room, rooms[k * PROBES + j]);
        way = dvec_add(way, dvec_scale(feeler(k), sum / (PROBES * station->room)));
    }
    return pal_part_across(way, dvec_direction(dvec_sub(station[1].place, station[-1].place)));
}

/* The nearest wall cannot tell the middle of a slot from its end, which a wide robot would hit. */
static palpa_status feel_sideways(pal_soft_track *track, palpa_hierarchy *walls, double step,
                                  palpa_error *error)
{
    const size_t each = FEELERS * PROBES, count = each * track->count;
    double *probes = calloc(4 * count, sizeof *probes);
    if (!probes)
        return PAL_NO_MEMORY(error);
    double *rooms = probes + 3 * count;
    pal_station *s = track->stations;
    size_t used = 0;
    for (size_t i = 1; i + 1 < track->count; i++)
        for (size_t k = 0; k < each && need_of(track, s + i) > 0; k++) {
            const double out = 1.2 * track->robot->reach * (double)(k % PROBES + 1) / PROBES;
            dvec_put(probes, used++, dvec_add(s[i].place, dvec_scale(feeler(k / PROBES), out)));
        }
    const palpa_status status =
        palpa_find_closest(walls, palpa_doubles(probes, used), palpa_doubles(rooms, used),
                           (palpa_array){0}, (palpa_array){0});
    for (size_t i = 1; status == PALPA_OK && i + 1 < track->count; i++) {
        const bool felt = need_of(track, s + i) > 0;
        dvec_put(probes, i, felt && s[i].room > 0 ? way_to_room(s + i, rooms) : (dvec){0});
        rooms += felt ? each : 0;
    }
    for (size_t i = 1; status == PALPA_OK && i + 1 < track->count; i++) {
        const dvec shift = dvec_scale(dvec_at(probes, i), step * need_of(track, s + i));
        const double most = 0.3 * s[i].room; /* so that it crosses no wall */
        s[i].place = dvec_add(s[i].place, dvec_scale(shift, fmin(1, most / dvec_length(shift))));
    }
    free(probes);
    return status;
}

/* A route may slant through a hole, as a point can. A robot has to meet it squarely. */
static palpa_status centre(pal_soft_track *track, palpa_hierarchy *walls, double step,
                           palpa_error *error)
{
    double *nearest = malloc(3 * track->count * sizeof *nearest);
    if (!nearest)
        return PAL_NO_MEMORY(error);
    const palpa_array places =
        palpa_host_array(&track->stations->place, PALPA_FLOAT64, track->count, sizeof(pal_station));
    palpa_status status = PALPA_OK;
    for (int k = 0; k < CLIMBS && status == PALPA_OK; k++) {
        status = palpa_find_closest(walls, places, (palpa_array){0}, (palpa_array){0},
                                    palpa_doubles(nearest, track->count));
        if (status == PALPA_OK)
            climb(track, nearest, step);
        if (status == PALPA_OK && track->robot->reach > 1.25 * track->robot->thinnest)
            status = feel_sideways(track, walls, step, error);
    }
    free(nearest);
    PAL_TRY(status);
    return space_evenly(track, error);
}

/* Weights grow where a station would go beyond its slack, and fade elsewhere, as contacts do. */
static palpa_status straighten(pal_soft_track *track, palpa_error *error)
{
    pal_spline_knot *knots = calloc(track->count + 2, sizeof *knots);
    if (!knots)
        return PAL_NO_MEMORY(error);
    pal_station *s = track->stations;
    for (int k = 0; k < FITS; k++) {
        for (size_t i = 0; i < track->count; i++) {
            const double slack =
                0.02 + slack_share * fmax(s[i].room - 1.05 * track->robot->reach, 0);
            const double excess = dvec_length(knots[i].shift) / slack;
            knots[i].place = s[i].place;
            if (s[i].room == INFINITY || i + 1 == track->count)
                knots[i].weight = 1e9;
            else
                knots[i].weight =
                    k ? fmax(knots[i].weight * fmin(fmax(excess, 0.6), 2), 1e-12) : 0.01;
        }
        pal_fit_spline(knots, track->count);
    }
    for (size_t i = 0; i < track->count; i++)
        s[i].place = dvec_add(s[i].place, knots[i].shift);
    free(knots);
    return space_evenly(track, error);
}

palpa_status pal_smooth_soft_track(pal_soft_track *track, palpa_hierarchy *walls,
                                   palpa_error *error)
{
    PAL_TRY(space_evenly(track, error));
    for (size_t k = 0; k < PAL_LENGTH(climbing_steps); k++)
        PAL_TRY(centre(track, walls, climbing_steps[k], error));
    if (!track->robot->is_long)
        return PALPA_OK;
    PAL_TRY(straighten(track, error));
    for (int k = 0; k < MOST_EASINGS && ease_bends(track);)
        k++;
    return space_evenly(track, error);
}
