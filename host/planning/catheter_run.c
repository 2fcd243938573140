#include "planning/catheter_run.h"

#include <stdlib.h>
#include <string.h>

#include "meshing/room.h"
#include "planning/path.h"
#include "runtime/error.h"

/* Steps that one waypoint may stand for. */
#define LONGEST_SKIP 8

palpa_status pal_start_catheter_run(pal_catheter_way *way, const pal_rod_def *def,
                                    pal_catheter_run *run)
{
    *run = (pal_catheter_run){.way = way, .pushed_count = 1};
    PAL_TRY(pal_make_rod(def, &run->rod, way->error));
    return pal_add_catheter_frame(run);
}

void pal_free_catheter_run(pal_catheter_run *run)
{
    pal_free_rod(&run->rod);
    free(run->frames);
    free(run->points);
    *run = (pal_catheter_run){0};
}

double pal_lumen_radius(const pal_catheter_way *way, double arc)
{
    return way->widths[pal_stake_before(&way->track, arc) - way->track.stakes];
}

palpa_status pal_add_catheter_frame(pal_catheter_run *run)
{
    const pal_rod *rod = &run->rod;
    pal_rod_frame now = {.state = rod->state};
    if (run->count) {
        const pal_rod_frame *last = pal_last_frame(run);
        now.first = last->first + last->state.count + 1;
        now.peak_push = fmax(last->peak_push, now.state.base.base_force);
        now.is_forced = last->is_forced;
        now.arc = pal_find_on_track(&run->way->track, vec3_of(rod->points[0]), last->arc,
                                    1 + pal_lumen_radius(run->way, last->arc));
    }
    if (!PAL_FIND_ROOM(run->frames, run->frame_room, run->count + 1) ||
        !PAL_FIND_ROOM(run->points, run->point_room, now.first + now.state.count + 1))
        return PAL_NO_MEMORY(run->way->error);
    memcpy(run->points + now.first, rod->points, (now.state.count + 1) * sizeof(dvec));
    run->frames[run->count++] = now;
    return PALPA_OK;
}

palpa_status pal_step_catheter_run(pal_catheter_run *run, const pal_rod_drive *drive,
                                   bool *is_stuck)
{
    pal_catheter_way *way = run->way;
    double share = 0;
    PAL_TRY(pal_report_search(&way->watch, 0.95 * pal_last_frame(run)->arc / way->track.length,
                              way->error));
    if (pal_time_left(&way->watch) > 0)
        PAL_TRY(pal_drive_rod(&run->rod, drive, &share, way->error));
    way->work_left -= (double)run->rod.work;
    run->rod.work = 0;
    *is_stuck = share == 0;
    return *is_stuck ? PALPA_OK : pal_add_catheter_frame(run);
}

void pal_rewind_catheter_run(pal_catheter_run *run, double arc)
{
    size_t count = 1;
    while (count < run->count && run->frames[count].arc <= arc)
        count++;
    run->count = count;
    pal_set_rod(&run->rod, &pal_last_frame(run)->state, run->points + pal_last_frame(run)->first);
}

static void read_frame(const pal_catheter_run *run, size_t f, dvec *points)
{
    const pal_rod_frame *now = &run->frames[f];
    memset(points, 0, (run->rod.def.active + 1) * sizeof *points);
    memcpy(points, run->points + now->first, now->state.count * sizeof *points);
}

static palpa_catheter_state state_of(const pal_catheter_run *run, size_t f, double stiffness)
{
    const palpa_catheter_state *own = &run->frames[f].state.base;
    const double size = run->way->vessel.diameter;
    palpa_catheter_state state = {.insertion = own->insertion * size,
                                  .twist = own->twist,
                                  .bend_radius = own->bend_radius * size};
    if (f < run->pushed_count) {
        state.wall_force = own->wall_force * stiffness / (size * size);
        state.base_force = own->base_force * stiffness / (size * size);
        state.base_torque = own->base_torque * stiffness / size;
    }
    return state;
}

/* Also lists the frames that have them, and the last that was pushed. Those stay waypoints. */
static void find_peaks(const pal_catheter_run *run, double stiffness, palpa_catheter_plan *plan,
                       size_t marked[5])
{
    double peaks[4] = {-INFINITY, 0, 0, 0};
    for (size_t f = 0; f < run->pushed_count; f++) {
        const palpa_catheter_state s = state_of(run, f, stiffness);
        const double values[4] = {-s.bend_radius, s.wall_force, s.base_force, fabs(s.base_torque)};
        for (int k = 0; k < 4; k++)
            if (values[k] > peaks[k])
                peaks[k] = values[k], marked[k] = f;
    }
    marked[4] = run->pushed_count - 1;
    /* Those of a part of the way would make the worse catheter look the better. */
    for (int k = 0; k < 4 && !run->arrives; k++)
        peaks[k] = NAN;
    plan->min_bend_radius = fabs(peaks[0]);
    plan->peak_wall_force = peaks[1];
    plan->peak_base_force = peaks[2];
    plan->peak_base_torque = peaks[3];
}

/* A later frame that a straight move reaches. Leaves its points in `to`. */
static size_t skip_frames(const pal_catheter_run *run, size_t f, const size_t marked[5],
                          const dvec *from, dvec *to)
{
    size_t skip = run->count - 1 - f < LONGEST_SKIP ? run->count - 1 - f : LONGEST_SKIP;
    for (int k = 0; k < 5; k++)
        if (marked[k] > f && marked[k] - f < skip)
            skip = marked[k] - f;
    for (;; skip = 3 * skip / 4) {
        const size_t before = run->frames[f].state.count, after = run->frames[f + skip].state.count;
        read_frame(run, f + skip, to);
        if (skip == 1 ||
            pal_is_rod_move_clear(&run->rod, from, to, before > after ? before : after))
            return f + skip;
    }
}

/* The joints that are not active lie in line between those that are. */
static void fill_shape(const pal_catheter_run *run, const dvec *points, double *shape)
{
    const pal_rod *rod = &run->rod;
    for (size_t joint = 0, j = 0; joint <= rod->def.joints; joint++) {
        j += joint > rod->notes[j + 1].joint;
        const double share = (double)(joint - rod->notes[j].joint) /
                             (double)(rod->notes[j + 1].joint - rod->notes[j].joint);
        const dvec point =
            dvec_add(points[j], dvec_scale(dvec_sub(points[j + 1], points[j]), share));
        vec3_put(shape + 3 * (rod->def.joints - joint),
                 pal_vessel_to_world(&run->way->vessel, point));
    }
}

static palpa_status add_waypoints(const pal_catheter_run *run, double stiffness, dvec *from,
                                  dvec *to, double *shape, palpa_catheter_plan *plan)
{
    size_t marked[5] = {0};
    find_peaks(run, stiffness, plan, marked);
    read_frame(run, 0, from);
    for (size_t f = 0;;) {
        fill_shape(run, from, shape);
        plan->states[plan->path.count] = state_of(run, f, stiffness);
        plan->pushed_count += f < run->pushed_count;
        PAL_TRY(pal_add_waypoint(&plan->path, shape, run->way->error));
        if (f + 1 == run->count)
            return PALPA_OK;
        f = skip_frames(run, f, marked, from, to);
        plan->path.length += run->way->vessel.diameter * dvec_length(dvec_sub(to[0], from[0]));
        dvec *spare = from;
        from = to, to = spare;
    }
}

palpa_status pal_report_catheter_run(const pal_catheter_run *run, double bending_stiffness,
                                     palpa_catheter_plan *plan)
{
    const pal_rod_def *def = &run->rod.def;
    const double size = run->way->vessel.diameter;
    const dvec reached = run->points[run->frames[run->pushed_count - 1].first];
    plan->arrives = run->arrives;
    plan->is_forced = pal_last_frame(run)->is_forced;
    plan->miss = size * dvec_length(dvec_sub(reached, run->way->target));
    plan->tip_length = size * def->tip_length;
    plan->tip_angle = def->tip_angle;
    plan->insertion_length = size * pal_last_frame(run)->state.base.insertion;
    plan->path.width = 3 * (def->joints + 1);
    plan->states = malloc(run->count * sizeof *plan->states);
    dvec *points = malloc(2 * (def->active + 1) * sizeof *points);
    double *shape = malloc(plan->path.width * sizeof *shape);
    const palpa_status status =
        plan->states && points && shape
            ? add_waypoints(run, bending_stiffness, points, points + def->active + 1, shape, plan)
            : PAL_NO_MEMORY(run->way->error);
    free(points);
    free(shape);
    return status;
}
