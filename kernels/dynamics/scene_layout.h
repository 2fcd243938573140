/* How scenes, and what contact knows of bodies, lie in device memory.
 *
 * Every body has slots among the vertices. A body with nodes has one for each vertex. A posed body,
 * which is rigid, has a few for its motion as a whole, and its points lie elsewhere, in metres
 * about its centre. The scenes of a world share every launch, but never a number. */
#ifndef PAL_DYNAMICS_SCENE_LAYOUT_H
#define PAL_DYNAMICS_SCENE_LAYOUT_H

#include "dynamics/layout.h"

#define NOTHING 0xffffffffU

/* A posed body's slots, from its first. */
enum {
    CENTRE_SLOT, /* as a vertex, at its centre */
    SPIN_SLOT,   /* its shift is a turn, as axis times angle; its velocity a spin; its push a torque
                  */
    /* Its four floats of shift are the quaternion, x, y, z, w, that the turn comes after. Its
     * velocity is the angular momentum. The pushes here and in the next two slots are the rows of
     * the spin that a unit torque adds in this substep. */
    BASE_SLOT,
    POSED_SLOTS = BASE_SLOT + 3,
    /* The pushes here and in the next are a driven body's tally: the impulse of its contacts, and
     * its moment. The fourth is the time for which its own pushes have yet to be added. */
    TALLY_SLOT = POSED_SLOTS
};

enum {
    BODY_POSED = 1,
    BODY_MOVABLE = 2, /* by forces */
    BODY_MEETS_SELF = 4,
    BODY_DRIVEN = 8 /* see drive_layout.h; its spin is its state, and it has no momentum */
};

/* What stays the same from one step to the next. */
typedef struct body_facts {
    uint scene, first_slot, kind; /* BODY_ bits */
    uint next;                    /* body of its scene, or NOTHING */
    float thickness;
    /* Of a posed body. Tensors are xx, yy, zz, yz, zx, xy, in its own axes. */
    float radius, extent[3], mobility, inertia[6], inverse_inertia[6];
} body_facts;

/* Where a slot is in its body's frame, at the moments that contact compares. A posed body has its
 * centre in its first slot, and the rows of its rotation in the next three. */
typedef struct track_slice {
    /* Explicit: where the substep before this one started. Implicit: where this one did. */
    float past[SLICE][4];
    /* Where it is, with nothing crossed. The fourth is 1 if forces can move it, and else 0. */
    float from[SLICE][4];
    /* Where it is heading. The fourth is an odometer: it never shows less than the way that has
     * been covered since the last search, against the scene's drift. */
    float to[SLICE][4];
    /* From the substep's start to `to`. A posed body has its turn in its second slot. */
    float move[SLICE][4];
    /* A centre and a radius. While all of a scene's slots are in their balls, once its drift is
     * taken off, no pair that was left out can come near. */
    float ball[SLICE][4];
} track_slice;

/* Rising in gravity. */
enum {
    TROUBLE_TOO_FAST = 1, /* the substep was too long to rule out a crossing */
    TROUBLE_NO_ROOM,      /* the contacts could not all be met */
    TROUBLE_PINNED,       /* what cannot give way has met */
    TROUBLE_CUT_SHORT,    /* the driver ended the solver's loops early */
    TROUBLE_SHIFT = 28    /* a scene's trouble has a couple below this bit, or all ones */
};

/* The host writes it before each run of launches, and reads it back after. */
typedef struct scene_state {
    uint first_body;
    uint first_pair, end_pair;
    uint is_implicit;
    uint is_left_out; /* of the coming run or search, so that its tracks may stay as they are */
    uint count;       /* explicit substeps to take; an implicit scene is measured unless it is 0 */
    uint is_first;    /* whether the first of them is the first of its span */
    uint done;        /* substeps of the span before the run */
    uint left;        /* explicit substeps from then to the span's end */
    float substep;
    float first_kick; /* the time for which forces act in a span's first substep */
    float age;        /* at the span's start: the time since its bodies were parted */
    float tolerance;  /* of the explicit solver, as a share of a contact's distance */
    float drifted[3]; /* since the last search, as of the run's start; implicit: as of `to` */
    float drift[3];   /* in each explicit substep */

    /* An odometer for all of its slots at once: each explicit substep adds the pace, or the surge
     * if one of them went farther. */
    float clock, pace;
    uint surge; /* the bits of a float */

    uint taken;   /* explicit substeps; starts at `count`, and the solver lowers it to stop */
    uint strayed; /* whether something has left its ball */
    uint trouble;
    /* The bits of floats that are not negative, so that integer atomics can compare them. */
    uint excess;   /* the most that contact has moved a point in a substep, in its thicknesses */
    uint residual; /* the most that a solver's last sweep moved a point */
    uint share;    /* implicit: of the way from `from` to `to`, how much is free; starts at 1 */
} scene_state;

/* Sets the state of a posed body. */
typedef struct rigid_aim {
    uint slot;
    float shift[3], shift_low[3], base[4], velocity[3], spin[3], momentum[3];
    float tally[2][3]; /* only read back */
} rigid_aim;

/* The same, as it is read back, with the turn taken into `base`. */
typedef rigid_aim rigid_report;

#endif
