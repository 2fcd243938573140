/* One rigid mesh that moves against another, in whose coordinates everything is.
 *
 * A configuration is the shift of the second's centre, and then its turn. A turn by the quaternion
 * (w, v) has the mean squared displacement 4 v' I v, so with I = L L' those numbers are 2 L' v. */
#ifndef PAL_DEPTH_RIGID_H
#define PAL_DEPTH_RIGID_H

#include "depth/descent.h"
#include "depth/piece.h"
#include "depth/probe_layout.h"
#include "geometry/quaternion.h"

enum {
    PAL_SHIFTS = 3,
    PAL_RIGID_FREEDOMS = 6
};

typedef struct pal_offset {
    double at[PAL_RIGID_FREEDOMS];
} pal_offset;

/* Of the second mesh. */
typedef struct pal_attitude {
    dvec centre;
    dquat rotation;
} pal_attitude;

typedef struct pal_rigid_pair {
    pal_piece pieces[2];
    double factor[3][3], inverse[3][3]; /* L', and its inverse */
    double limits[3][PAL_RIGID_FREEDOMS];
    pal_attitude given; /* the zero configuration */
    double pad;         /* as in a pal_probe_plan */

    /* For the mechanism. */
    pal_transform posed;
    dvec spins[3];
    double room[PAL_DESCENT_ROOM(PAL_RIGID_FREEDOMS, 3)];
} pal_rigid_pair;

/* Fills in what follows from the second piece's inertia. */
void pal_factor_inertia(pal_rigid_pair *pair);

pal_mechanism pal_rigid_mechanism(pal_rigid_pair *pair, size_t free_count);

pal_attitude pal_attitude_of(const pal_rigid_pair *pair, pal_offset offset);
pal_offset pal_offset_of(const pal_rigid_pair *pair, pal_attitude attitude);

/* Whether one side of a pair that crosses, with this triangle of each, bulges outward at its edge
 * that runs most nearly along the crossing. If not, the other side may well have to clear its whole
 * plane. */
bool pal_bulges(const pal_rigid_pair *pair, const uint32_t triangles[2], uint32_t side,
                double outward);

/* Parts that are next to nothing become 0, lest they lead to denormals. */
void pal_round_vector(dvec a, float to[3]);

/* The probe that goes from one to the other, and where it is at s. */
pal_probe pal_probe_between(const pal_rigid_pair *pair, pal_offset from, pal_offset to);
pal_offset pal_offset_between(const pal_rigid_pair *pair, pal_offset from, pal_offset to, double s);

static inline double pal_offset_length(pal_offset a)
{
    return sqrt(pal_dot(a.at, a.at, PAL_RIGID_FREEDOMS));
}

/* a + s b */
static inline pal_offset pal_offset_along(pal_offset a, pal_offset b, double s)
{
    for (size_t k = 0; k < PAL_RIGID_FREEDOMS; k++)
        a.at[k] += s * b.at[k];
    return a;
}

static inline bool pal_offset_turns(pal_offset a)
{
    return dvec_largest(dvec_at(a.at, 1)) > 0;
}

#endif
