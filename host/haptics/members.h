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
    double fresh; /* this tick's share in the smoothed rates */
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
                    pal_octet *move);

void pal_end_move(pal_member *member, const pal_mover *mover, const pal_octet *moved, double dt);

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

/* The scaled freedoms that a force and a torque about the centre drive. */
static inline void pal_scale_wrench(const pal_mover *mover, dvec force, dvec torque,
                                    double scaled[6])
{
    dvec_put(scaled, 0, dvec_scale(force, mover->moving));
    for (size_t k = 0; k < 3; k++)
        scaled[3 + k] = dvec_dot(mover->turning[k], torque);
}

static inline void pal_take_out_barred(const pal_mover *mover, double scaled[6])
{
    for (size_t b = 0; b < 2 && mover->has_trocar; b++) {
        double along = 0;
        for (size_t k = 0; k < 6; k++)
            along += mover->barred[b][k] * scaled[k];
        for (size_t k = 0; k < 6; k++)
            scaled[k] -= along * mover->barred[b][k];
    }
}

/* The row of a force along `direction`, at `arm` on one of its parts. */
static inline void pal_fill_row(const pal_mover *mover, uint32_t part, dvec arm, dvec direction,
                                pal_octet *row)
{
    double scaled[PAL_FREEDOMS] = {0};
    pal_scale_wrench(mover, direction, dvec_cross(arm, direction), scaled);
    pal_take_out_barred(mover, scaled);
    if (part) {
        const pal_hinge *hinge = mover->hinges + part - 1;
        scaled[6] = mover->opening *
                    dvec_dot(hinge->axis, dvec_cross(dvec_sub(arm, hinge->point), direction));
    }
    /* Adding and taking off a speck leaves nothing far smaller than that. */
    *row = (pal_octet){(float)scaled[0], (float)scaled[1], (float)scaled[2], (float)scaled[3],
                       (float)scaled[4], (float)scaled[5], (float)scaled[6]} +
           1e-9F - 1e-9F;
}

#endif
