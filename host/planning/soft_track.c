#include "planning/soft_track.h"

#include <stdlib.h>

#include "runtime/error.h"

enum {
    MOST_STATIONS = 1 << 20,
    MOST_EASINGS = 2000,
    CLIMBS = 12
};

static const double usual_spacing = 0.25;
static const double tight = 1.8; /* in reaches: less room than this draws a station to the middle */
static const double climbing_steps[] = {0.15, 0.15, 0.06, 0.02, 0.006};

/* The least radius of a long robot's bends, in reaches. At 1 its inner side would be crushed. */
static const double tightest_bend = 2;

static dvec blend(dvec a, dvec b, double t)
{
    return dvec_add(a, dvec_scale(dvec_sub(b, a), t));
}

static dvec across(dvec a, dvec unit)
{
    return dvec_sub(a, dvec_scale(unit, dvec_dot(a, unit)));
}

static double gap_after(const pal_station *station)
{
    return dvec_length(dvec_sub(station[1].place, station[0].place));
}

dvec pal_route_start(const pal_soft_robot *robot)
{
    return dvec_scale(robot->axes[0], robot->is_long ? fmax(robot->high[0] - 1, 0) : 0);
}

/* Replaces the stations with evenly spaced ones on the same line. */
static palpa_status space_evenly(pal_soft_track *track, palpa_error *error)
{
    const pal_station *old = track->stations, *last = old + track->count - 1;
    double length = 0;
    for (const pal_station *s = old; s < last; s++)
        length += gap_after(s);
    const size_t gaps = (size_t)fmin(ceil(length / usual_spacing) + 1, MOST_STATIONS);
    pal_station *even = calloc(gaps + 1, sizeof *even);
    if (!even)
        return PAL_NO_MEMORY(error);
    track->spacing = length / (double)gaps;
    double passed = 0;
    for (size_t i = 0; i <= gaps; i++) {
        const double along = (double)i * track->spacing;
        while (old + 1 < last && passed + gap_after(old) < along)
            passed += gap_after(old++);
        const double t = gap_after(old) > 0 ? (along - passed) / gap_after(old) : 0;
        even[i].place = blend(old[0].place, old[1].place, t);
        even[i].room = old[t > 0.5].room;
    }
    even[gaps].place = last->place;
    free(track->stations);
    track->stations = even;
    track->count = gaps + 1;
    return PALPA_OK;
}

/* Draws in the stations at which the track bends by more than `curvature`. Says if there were any.
 */
static bool ease_bends(pal_soft_track *track, double curvature)
{
    bool eased = false;
    pal_station *s = track->stations;
    dvec before = s[0].place;
    for (size_t i = 1; i + 1 < track->count; i++) {
        const dvec here = s[i].place, after = s[i + 1].place;
        const dvec turn =
            dvec_sub(dvec_direction(dvec_sub(after, here)), dvec_direction(dvec_sub(here, before)));
        if (dvec_length(turn) > curvature * dvec_length(dvec_sub(after, before)) / 2) {
            s[i].place = blend(here, blend(before, after, 0.5), 0.5);
            eased = true;
        }
        before = here;
    }
    return eased;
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
            const double need = fmin(fmax(2 * (tight - s[i].room / track->robot->reach), 0), 1);
            const dvec up =
                across(dvec_direction(away), dvec_direction(dvec_sub(s[i + 1].place, before)));
            s[i].place = dvec_add(blend(here, blend(before, s[i + 1].place, 0.5), 4 * step),
                                  dvec_scale(up, need * step * fmin(s[i].room, 1)));
        }
        before = here;
    }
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
    }
    free(nearest);
    PAL_TRY(status);
    return space_evenly(track, error);
}

/* Tangents are chords over so many stations each way. */
static void find_frames(pal_soft_track *track, size_t span)
{
    pal_station *s = track->stations;
    dvec tangent = track->robot->axes[0], normal = track->robot->axes[1];
    for (size_t i = 0; i < track->count; i++) {
        const size_t back = i > span ? i - span : 0;
        const size_t ahead = i + span < track->count ? i + span : track->count - 1;
        const dvec chord = dvec_direction(dvec_sub(s[ahead].place, s[back].place));
        s[i].tangent = tangent = dvec_length(chord) > 0 ? chord : tangent;
        s[i].normal = normal = dvec_direction(across(normal, tangent));
    }
}

/* Adds a straight stretch past the goal, for the front of a long robot whose centre leads. */
static void run_out(pal_soft_track *track, double length)
{
    pal_station *last = track->stations + track->count - 1, *back = last;
    for (double passed = 0; back > track->stations && passed < length;)
        passed += gap_after(--back);
    const dvec way = dvec_direction(dvec_sub(last->place, back->place));
    last[1] =
        (pal_station){.place = dvec_add(last->place, dvec_scale(way, length)), .room = INFINITY};
    track->count++;
}

palpa_status pal_lay_soft_track(const pal_soft_robot *robot, const palpa_path *route, double lead,
                                palpa_hierarchy *walls, pal_soft_track *track, palpa_error *error)
{
    *track = (pal_soft_track){.robot = robot, .lead = lead};
    if (!(track->stations = calloc(route->count + 2, sizeof *track->stations)))
        return PAL_NO_MEMORY(error);
    const double behind = robot->is_long ? lead - robot->low[0] : 0;
    const double before = robot->is_long ? robot->high[0] - lead : 0;
    track->stations[track->count++] = (pal_station){
        .place = dvec_scale(robot->axes[0], robot->is_long ? robot->low[0] : 0), .room = INFINITY};
    for (size_t i = 0; i < route->count; i++) {
        const double *waypoint = route->waypoints + i * route->width;
        track->stations[track->count++] =
            (pal_station){.place = pal_to_robot_units(robot, dvec_at(waypoint, 0)),
                          .room = waypoint[3] / robot->unit};
    }
    if (before > 0)
        run_out(track, before);
    PAL_TRY(space_evenly(track, error));
    for (size_t k = 0; k < PAL_LENGTH(climbing_steps); k++)
        PAL_TRY(centre(track, walls, climbing_steps[k], error));
    if (robot->is_long) {
        for (int k = 0; k < 8; k++)
            ease_bends(track, 0);
        for (int k = 0; k < MOST_EASINGS && ease_bends(track, 1 / (tightest_bend * robot->reach));)
            k++;
        PAL_TRY(space_evenly(track, error));
    }
    find_frames(track, robot->is_long ? 1 : 3);
    track->start = behind;
    track->end = (double)(track->count - 1) * track->spacing - before;
    return PALPA_OK;
}

pal_station pal_station_at(const pal_soft_track *track, double along)
{
    const double gaps = (double)(track->count - 1);
    const double at = track->spacing > 0 ? fmin(fmax(along / track->spacing, 0), gaps) : 0;
    const size_t i = (size_t)fmin(at, gaps - 1);
    const pal_station *s = track->stations + i;
    const double t = at - (double)i;
    const dvec tangent = dvec_direction(blend(s[0].tangent, s[1].tangent, t));
    const dvec beyond = dvec_scale(tangent, along - at * track->spacing);
    return (pal_station){dvec_add(blend(s[0].place, s[1].place, t), beyond), tangent,
                         dvec_direction(across(blend(s[0].normal, s[1].normal, t), tangent)),
                         s[t > 0.5].room};
}

pal_station pal_tightest_station(const pal_soft_track *track, double along)
{
    const pal_soft_robot *robot = track->robot;
    const double front = along + (robot->is_long ? robot->high[0] - track->lead : robot->reach);
    const double back = along - (robot->is_long ? track->lead - robot->low[0] : robot->reach / 2);
    pal_station tightest = pal_station_at(track, front);
    for (size_t i = 0; i < track->count; i++) {
        const double at = (double)i * track->spacing;
        if (at >= back && at <= front + robot->reach && track->stations[i].room <= tightest.room)
            tightest = track->stations[i];
    }
    return tightest;
}

static dvec place_vertex(const pal_soft_track *track, pal_posture posture, double stretch,
                         size_t vertex, pal_station *station)
{
    const pal_soft_robot *robot = track->robot;
    const dvec p = dquat_apply(posture.turn, dvec_at(robot->mesh.vertices, vertex));
    const double ahead = robot->is_long ? dvec_dot(p, robot->axes[0]) - track->lead : 0;
    const pal_station s = pal_station_at(track, posture.along + stretch * ahead);
    *station = s;
    if (!robot->is_long) {
        const dvec forward =
            dvec_scale(s.tangent, (stretch - posture.width) * dvec_dot(p, s.tangent));
        return dvec_add(s.place, dvec_add(dvec_scale(p, posture.width), forward));
    }
    const dvec aside =
        dvec_add(dvec_scale(s.normal, dvec_dot(p, robot->axes[1])),
                 dvec_scale(dvec_cross(s.tangent, s.normal), dvec_dot(p, robot->axes[2])));
    return dvec_add(s.place, dvec_scale(aside, posture.width));
}

dvec pal_pose_vertex(const pal_soft_track *track, pal_posture posture, size_t vertex,
                     pal_station *station)
{
    return place_vertex(track, posture, 1 / (posture.width * posture.width), vertex, station);
}

void pal_pose_shape(const pal_soft_track *track, pal_posture posture, double *shape)
{
    pal_station station;
    for (size_t v = 0; v < track->robot->mesh.vertex_count; v++)
        dvec_put(shape, v, pal_pose_vertex(track, posture, v, &station));
}

void pal_pose_needle(const pal_soft_track *track, pal_posture posture, double *shape)
{
    pal_station station;
    posture.width = 0;
    for (size_t v = 0; v < track->robot->mesh.vertex_count; v++)
        dvec_put(shape, v, place_vertex(track, posture, 1, v, &station));
}
