/* One tick of a model: the complementarity problem of its contacts, with friction. */
#ifndef PAL_HAPTICS_SOLVER_H
#define PAL_HAPTICS_SOLVER_H

#include "haptics/members.h"

/* A contact during a tick. */
typedef struct pal_rows {
    pal_octet rows[2][3];       /* of each side that is a member, for each axis */
    float apart[3];             /* before anything moves or gives */
    float block[6], inverse[6]; /* its own compliance, in the order of soft_block */
    float along,
        across;     /* 1 over that along the normal, and over a bound on it along the tangents */
    uint32_t count; /* of axes whose rows are filled */
    bool sticks;
    dvec arms[2], axes[3];
} pal_rows;

/* Work space, so that a tick needs neither the heap nor much of a stack. */
typedef struct pal_solver {
    pal_octet moves[PAL_MAX_MEMBERS];
    pal_octet modes[PAL_MODES / 8];
    pal_mover movers[PAL_MAX_MEMBERS];
    pal_rows contacts[PAL_MAX_TOUCHES];
} pal_solver;

typedef struct pal_beat {
    double time, dt;           /* at its end, on the tick's clock; and its length */
    const pal_stance *handles; /* of every tool, in the world */
    uint32_t work;             /* visits to loaded contacts, after which no sweep begins */
} pal_beat;

/* Has a new model go on from where the old one has brought the members. */
void pal_take_over(pal_solver *solver, pal_model *model, const pal_model *old, double time);

pal_reaction pal_advance_model(pal_solver *solver, pal_model *model, const pal_beat *beat);

#endif
