/* A catheter in balance: Kirchhoff's rod as a chain of straight links, which slides out of an
 * introducer. Lengths are in diameters from the entry, and EI is 1. Points count from the tip. */
#ifndef PAL_PLANNING_CATHETER_ROD_H
#define PAL_PLANNING_CATHETER_ROD_H

#include "palpa/catheter.h"
#include "planning/catheter_system.h"
#include "planning/catheter_wall.h"

/* From the axis, where the wall starts to press. The excess over the radius is the room for the
 * straight moves between shapes. */
#define PAL_ROD_REACH 0.54
/* The most that the base or the tip's goal may advance at once. */
#define PAL_ROD_STRIDE 0.4

typedef struct pal_rod_def {
    dvec direction;
    double length, torsion, friction, tip_length, tip_angle;
    size_t joints, active;
    pal_vessel *vessel; /* borrowed; may be NULL */
} pal_rod_def;

/* With its points, all there is to a rod's state. */
typedef struct pal_rod_state {
    palpa_catheter_state base;
    double roll;    /* of the tip */
    size_t count;   /* points that are in; the rest are at the entry */
    bool is_flying; /* it has snapped, and has yet to come to rest; the measures are older */
} pal_rod_state;

/* What is done to it in a step. */
typedef struct pal_rod_drive {
    double push, twist;
    bool is_led; /* the tip is pulled to `goal`, and there is no friction */
    dvec goal;
    dvec load; /* on the tip */
} pal_rod_drive;

typedef struct pal_rod_point {
    size_t joint;   /* its number among all of the joints */
    double station; /* its distance from the tip, along the axis */
    double tension, pressure;
    dvec guess, support;
    dvec seen[2]; /* where its link was when its touches were found */
    double grip;  /* friction for each unit of slip */
} pal_rod_point;

typedef struct pal_rod {
    pal_rod_def def;
    pal_rod_state state, before;
    dvec *points, *earlier; /* def.active + 1 of each */
    pal_rod_point *notes;
    dvec facing; /* the way that the tip curves */
    double drag; /* holds back a snap, so that it takes several steps */
    pal_rod_system system;
    pal_rod_touch *old_touches;
    size_t touch_room, old_touch_room;
    size_t work; /* points, summed over all of the balances that were solved */
} pal_rod;

/* All of it is still outside. Free it even after a failure. */
palpa_status pal_make_rod(const pal_rod_def *def, pal_rod *rod, palpa_error *error);
void pal_free_rod(pal_rod *rod);

void pal_set_rod(pal_rod *rod, const pal_rod_state *state, const dvec *points);

/* Takes as great a share of the drive as keeps it clear of the wall all the way. If there is none,
 * *share is 0 and the rod is as it was. */
palpa_status pal_drive_rod(pal_rod *rod, const pal_rod_drive *drive, double *share,
                           palpa_error *error);

/* Whether the straight move from one shape to another is clear, for that many links. */
bool pal_is_rod_move_clear(const pal_rod *rod, const dvec *from, const dvec *to, size_t count);

/* The last point of the straight shaft, and the direction there. */
dvec pal_shaft_end(const pal_rod *rod, dvec *direction);

/* For catheter_rod.c and catheter_balance.c. */

/* From point j to the next, at rest; and its direction, times its stretch. The one after the last
 * is the introducer, of length 0. */
static inline double pal_rod_link_length(const pal_rod *rod, size_t j)
{
    const size_t count = rod->state.count;
    if (j >= count)
        return 0;
    return (j + 1 < count ? rod->notes[j + 1].station : rod->state.base.insertion) -
           rod->notes[j].station;
}

/* The length from the entry to link j. For the last link it may be below 0. */
static inline double pal_rod_behind(const pal_rod *rod, size_t j)
{
    return rod->state.base.insertion - rod->notes[j + 1].station;
}

static inline dvec pal_rod_tangent(const pal_rod *rod, size_t j)
{
    if (j >= rod->state.count)
        return rod->def.direction;
    return dvec_scale(dvec_sub(rod->points[j], rod->points[j + 1]),
                      1 / pal_rod_link_length(rod, j));
}

/* Brings the guessed points to rest, or as near to it as `leash` lets each go. Then finds the
 * forces. *is_sound is false if the numbers broke down. */
palpa_status pal_balance_rod(pal_rod *rod, const pal_rod_drive *drive, double leash, bool *is_sound,
                             palpa_error *error);

#endif
