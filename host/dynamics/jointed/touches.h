/* The contacts that a linkage solves for itself, since their other side does not give way. */
#ifndef PAL_DYNAMICS_JOINTED_TOUCHES_H
#define PAL_DYNAMICS_JOINTED_TOUCHES_H

#include "dynamics/contact/held.h"
#include "dynamics/jointed/coupling.h"
#include "dynamics/jointed/jointed.h"

/* Adds a contact to a pile of touches, unless it is slack or one there stands for it. The couple's
 * first side is a link, and its contacts come together. */
palpa_status pal_note_touch(const pal_couple *c, const contact *found, pal_interval interval,
                            pal_pile *touches);

/* Appends a contact for each touch, as of the interval's start, to the body's own. */
palpa_status pal_list_touches(palpa_jointed_body *jointed, pal_interval interval);

/* Whether the linkage has ended the interval well past any of these. */
bool pal_has_overrun(const palpa_jointed_body *jointed, const pal_pile *touches,
                     pal_interval interval);

/* After a step of the linkage: gives the touches their forces. */
void pal_take_touch_forces(palpa_jointed_body *jointed);

/* Adds those to the wrenches of both sides. */
palpa_status pal_enter_touches(const palpa_jointed_body *jointed, pal_interval interval);

/* Gives each new touch the force of the old one that is where it is. */
void pal_inherit_forces(pal_pile *touches, const pal_pile *old, palpa_body *const *bodies);

#endif
