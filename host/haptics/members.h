/* How the members of a model move in one tick, by backward Euler. */
#ifndef PAL_HAPTICS_MEMBERS_H
#define PAL_HAPTICS_MEMBERS_H

#include "geometry/pose.h"
#include "haptics/model.h"

/* A member has three freedoms to move, three to turn and one for its jaws. They are scaled so that
 * its matrix is the identity: a force f along a row J moves it by J f. */
#define PAL_FREEDOMS 8

/* A member during a tick. */
typedef struct pal_mover {
    pal_transform parts[3]; /* from a hold's point to its arm about the centre */
    pal_hinge hinges[2];    /* likewise; each axis is as long as its jaw's share of the angle */
    double moving, opening;
    dvec turning[3];
    bool has_trocar;
    double barred[2][6]; /* the moves that it forbids; orthonormal */
    pal_stance goal;     /* the handle, or as far towards it as the springs' limits go */
    dvec handle_velocity, handle_spin;
    bool is_saturated;
} pal_mover;

/* What a tool does to its handle, in the world. */
typedef struct pal_reaction {
    dvec force, torque;
    double jaw_torque;
    bool is_saturated;
} pal_reaction;

/* Where its parts are, and nothing else of the mover. */
void pal_place_parts(const pal_member *member, pal_mover *mover);

/* `move` gets what it would do without contact. A loose member ignores `handle`. */
void pal_begin_move(pal_member *member, pal_stance handle, double dt, pal_mover *mover,
                    float move[PAL_FREEDOMS]);

/* The row of a force along `direction`, at `arm` on one of its parts. */
void pal_fill_row(const pal_mover *mover, uint32_t part, dvec arm, dvec direction,
                  float row[PAL_FREEDOMS]);

void pal_end_move(pal_member *member, const pal_mover *mover, const float move[PAL_FREEDOMS],
                  double dt);

/* Of a tool, after its move. */
pal_reaction pal_react(const pal_member *member, const pal_mover *mover);

/* Turns further about the world's axes: by that axis times that angle. */
dquat pal_turn_by(dquat rotation, dvec turn);

static inline dvec pal_turn_to(dquat from, dquat to)
{
    return pal_turn_between(dquat_pose(from, (dvec){0}), dquat_pose(to, (dvec){0}));
}

/* What decays at rest must not reach the denormals, which some processors take long over. */
static inline float pal_flushed(double number)
{
    return fabs(number) < 1e-14 ? 0.0F : (float)number;
}

#endif
