/* What each couple has done in a step, for the wrenches between bodies and of ties. */
#ifndef PAL_DYNAMICS_TIES_LEDGER_H
#define PAL_DYNAMICS_TIES_LEDGER_H

#include "dynamics/world.h"

/* Makes room for an entry for each couple. */
palpa_status pal_widen_ledgers(palpa_world *world);

/* The impulse is on side 0, and the moment about the origin of its frame. */
void pal_enter_impulse(const pal_couple *c, dvec impulse, dvec moment);

/* After a step that was taken: its entries become the last step's. */
void pal_close_ledger(pal_scene *scene, double dt);

#endif
