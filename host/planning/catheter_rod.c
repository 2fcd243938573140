#include "planning/catheter_rod.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/error.h"

#define WALL_STIFFNESS 30.0
/* Below the reach, so that no point jumps through a wall. */
#define LEASH 0.45
#define CLEARANCE 0.501
#define MOST_HALVINGS 8
#define KINKING_DRAG 2e-3

/* The active joints lie closest at the tip, which bends the most. Their spacing grows by a quarter
 * from one to the next, until it is even. */
static void choose_joints(pal_rod *rod)
{
    const size_t joints = rod->def.joints, active = rod->def.active;
    const double link = rod->def.length / (double)joints;
    double place = 0, spacing = fmax(1, 0.25 * (double)joints / (double)active);
    for (size_t j = 1; j <= active; j++) {
        const double even = ((double)joints - place) / (double)(active + 1 - j);
        place += j < active ? fmin(spacing, even) : even;
        spacing = fmin(1.25 * spacing, even);
        rod->notes[j].joint = (size_t)(place + 0.499);
        rod->notes[j].station = link * (double)rod->notes[j].joint;
    }
}

palpa_status pal_make_rod(const pal_rod_def *def, pal_rod *rod, palpa_error *error)
{
    const size_t room = def->active + PAL_ROD_BAND;
    *rod = (pal_rod){.def = *def,
                     .state.base.bend_radius = INFINITY,
                     .points = calloc(room, sizeof(dvec)),
                     .earlier = calloc(room, sizeof(dvec)),
                     .notes = calloc(room, sizeof(pal_rod_point)),
                     .system = {.rows = calloc(3 * room, sizeof(pal_rod_row)),
                                .factors = calloc(3 * room, sizeof(pal_rod_row)),
                                .moves = calloc(3 * room, sizeof(double)),
                                .trial = calloc(3 * room, sizeof(double)),
                                .wall_stiffness = WALL_STIFFNESS}};
    const pal_rod_system *system = &rod->system;
    if (!rod->points || !rod->earlier || !rod->notes || !system->rows || !system->factors ||
        !system->moves || !system->trial)
        return PAL_NO_MEMORY(error);
    choose_joints(rod);
    return PALPA_OK;
}

void pal_free_rod(pal_rod *rod)
{
    free(rod->points);
    free(rod->earlier);
    free(rod->notes);
    free(rod->system.rows);
    free(rod->system.factors);
    free(rod->system.moves);
    free(rod->system.trial);
    free(rod->system.touches);
    free(rod->old_touches);
    *rod = (pal_rod){0};
}

void pal_set_rod(pal_rod *rod, const pal_rod_state *state, const dvec *points)
{
    for (size_t j = 0; j <= rod->def.active; j++) {
        rod->points[j] = j < state->count ? points[j] : (dvec){0, 0, 0};
        rod->notes[j].tension = rod->notes[j].pressure = 0;
    }
    rod->state = *state;
    rod->drag = 0;
}

static size_t find_shaft_end(const pal_rod *rod)
{
    size_t j = 0;
    while (j < rod->state.count && rod->def.tip_angle > 0 &&
           rod->notes[j].station < rod->def.tip_length)
        j++;
    return j;
}

dvec pal_shaft_end(const pal_rod *rod, dvec *direction)
{
    const size_t j = find_shaft_end(rod);
    *direction = dvec_direction(pal_rod_tangent(rod, j));
    return rod->points[j];
}

/* A point comes in once it is half a link past the entry, so that no link is very short. */
static size_t count_inside(const pal_rod *rod, double insertion)
{
    size_t count = 1;
    while (count < rod->def.active &&
           insertion > 1.5 * rod->notes[count].station - 0.5 * rod->notes[count - 1].station)
        count++;
    return count;
}

/* The shaft slides along itself, and carries the curved tip. */
static void guess_shape(pal_rod *rod, double push, double twist)
{
    const size_t count = rod->state.count, shaft = find_shaft_end(rod);
    const double insertion = fmin(fmax(rod->state.base.insertion + push, 0.01), rod->def.length);
    const double slide = insertion - rod->state.base.insertion;
    const size_t next_count = count_inside(rod, insertion);
    dvec along = pal_rod_tangent(rod, shaft);
    for (size_t j = 0; j < count; j++) {
        if (j > shaft)
            along = dvec_direction(dvec_sub(rod->points[j - 1], rod->points[j + 1]));
        rod->notes[j].guess = dvec_add(rod->points[j], dvec_scale(along, slide));
    }
    for (size_t j = count; j < next_count; j++)
        rod->notes[j].guess = dvec_scale(rod->def.direction, insertion - rod->notes[j].station);
    for (size_t j = 0; j < count || j < next_count; j++)
        rod->points[j] = j < next_count ? rod->notes[j].guess : (dvec){0, 0, 0};
    rod->state.count = next_count;
    rod->state.base.insertion = insertion;
    rod->state.base.twist += twist;
}

bool pal_is_rod_move_clear(const pal_rod *rod, const dvec *from, const dvec *to, size_t count)
{
    for (size_t j = 0; rod->def.vessel && j < count; j++)
        if (!pal_is_sweep_clear(rod->def.vessel, from + j, to + j, pal_rod_behind(rod, j),
                                CLEARANCE))
            return false;
    return true;
}

palpa_status pal_drive_rod(pal_rod *rod, const pal_rod_drive *drive, double *share,
                           palpa_error *error)
{
    rod->before = rod->state;
    memcpy(rod->earlier, rod->points, (rod->def.active + 1) * sizeof(dvec));
    rod->system.wall_stiffness = fmax(WALL_STIFFNESS, 0.9 * rod->system.wall_stiffness);
    double leash = rod->def.vessel ? LEASH : rod->def.length;
    for (int halvings = 0; halvings <= MOST_HALVINGS; halvings++) {
        *share = 1.0 / (1 << halvings);
        guess_shape(rod, *share * drive->push, *share * drive->twist);
        bool is_sound;
        PAL_TRY(pal_balance_rod(rod, drive, leash, &is_sound, error));
        const size_t count =
            rod->state.count > rod->before.count ? rod->state.count : rod->before.count;
        /* Driven hard against the drag, it would kink. */
        const bool is_rushed = is_sound && rod->drag > KINKING_DRAG && *share * drive->push > 0.05;
        if (!is_rushed && is_sound && pal_is_rod_move_clear(rod, rod->earlier, rod->points, count))
            return PALPA_OK;
        leash *= is_rushed ? 1 : 0.5;
        pal_set_rod(rod, &rod->before, rod->earlier);
    }
    *share = 0;
    return PALPA_OK;
}
