/* What a robot's motors have been told. Their positions go to their targets over a step. */
#ifndef PAL_DYNAMICS_JOINTED_ORDERS_H
#define PAL_DYNAMICS_JOINTED_ORDERS_H

#include "articulation/robot.h"
#include "dynamics/codec.h"
#include "palpa/linkage.h"

typedef struct pal_order {
    palpa_motor motor;
    double from[4]; /* a position's target at the step's start */
} pal_order;

/* Borrowed. */
typedef struct pal_orders {
    const palpa_robot *robot;
    pal_order *each; /* for each segment */
} pal_orders;

/* For a motor that a linkage has passed. `q` has the present coordinates. */
void pal_take_order(pal_orders orders, uint32_t link, const palpa_motor *motor, const double *q);

/* Sets the linkage's motors for when this share of the step has gone. */
palpa_status pal_pass_orders(pal_orders orders, palpa_linkage *linkage, double share,
                             palpa_error *error);

/* After a step that was taken. */
void pal_land_orders(pal_orders orders);

/* After the joints were put at `q`, lest a motor take one back to its old target. */
void pal_move_orders(pal_orders orders, const double *q);

void pal_code_order(pal_codec *codec, pal_order *order);

#endif
