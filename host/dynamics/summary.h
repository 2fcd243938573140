/* What the host learns of the state after each span. */
#ifndef PAL_DYNAMICS_SUMMARY_H
#define PAL_DYNAMICS_SUMMARY_H

#include "dynamics/world.h"

/* Queues a summary of the present state. After a wait, pal_take_summary() puts it in each soft
 * body's `now`. */
palpa_status pal_queue_summary(palpa_world *world, bool with_stiffness);
void pal_take_summary(palpa_world *world);

/* Does both, unless they have been done for this state. */
palpa_status pal_summarise(palpa_world *world);

#endif
