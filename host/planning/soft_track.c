#include "planning/soft_track.h"

#include <stdlib.h>

#include "planning/soft_smooth.h"
#include "runtime/error.h"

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
        s[i].normal = normal = dvec_direction(pal_part_across(normal, tangent));
    }
}

/* Adds a straight stretch past the goal, for the front of a long robot whose centre leads. */
static void run_out(pal_soft_track *track, double length)
{
    pal_station *last = track->stations + track->count - 1, *back = last;
    for (double passed = 0; back > track->stations && passed < length;)
        passed += pal_gap_after(--back);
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
    PAL_TRY(pal_smooth_soft_track(track, walls, error));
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
    const dvec tangent = dvec_direction(pal_blend_points(s[0].tangent, s[1].tangent, t));
    const dvec beyond = dvec_scale(tangent, along - at * track->spacing);
    return (pal_station){
        dvec_add(pal_blend_points(s[0].place, s[1].place, t), beyond), tangent,
        dvec_direction(pal_part_across(pal_blend_points(s[0].normal, s[1].normal, t), tangent)),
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

static dvec place_vertex(const pal_soft_track *track, pal_soft_posture posture, double stretch,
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

dvec pal_pose_vertex(const pal_soft_track *track, pal_soft_posture posture, size_t vertex,
                     pal_station *station)
{
    return place_vertex(track, posture, 1 / (posture.width * posture.width), vertex, station);
}

void pal_pose_shape(const pal_soft_track *track, pal_soft_posture posture, double *shape)
{
    pal_station station;
    for (size_t v = 0; v < track->robot->mesh.vertex_count; v++)
        dvec_put(shape, v, pal_pose_vertex(track, posture, v, &station));
}

void pal_pose_needle(const pal_soft_track *track, pal_soft_posture posture, double *shape)
{
    pal_station station;
    posture.width = 0;
    for (size_t v = 0; v < track->robot->mesh.vertex_count; v++)
        dvec_put(shape, v, place_vertex(track, posture, 1, v, &station));
}
