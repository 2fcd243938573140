/* Turning links into what the device reads: a bond for each anchor, and exemptions. */
#ifndef PAL_DYNAMICS_TIES_BONDS_H
#define PAL_DYNAMICS_TIES_BONDS_H

#include "dynamics/world.h"

/* m/s: at which overlaps open, and the most at which a tie that has been pulled apart closes. */
double pal_easing_speed(palpa_body *const sides[2]);

/* m: how far apart an easing takes them. A field may reach past its mesh by part of a cell. */
double pal_clearance(palpa_body *const sides[2]);

/* Brings the bonds up to date, and has the inner vertices among their nodes tracked. */
palpa_status pal_upload_bonds(palpa_world *world);

/* Adds a candidate for each bond to those of a search. */
palpa_status pal_add_bond_candidates(palpa_world *world);

/* Brings world->pairs.exemptions up to date. */
palpa_status pal_list_exemptions(palpa_world *world);

/* Whether the two make no contact at all, other than for an overlap. */
bool pal_are_exempt(const palpa_body *body, const palpa_body *other);

/* Sets a flag for each of the body's vertices that is tied to the other. */
palpa_status pal_mark_tied(const palpa_body *body, const palpa_body *other, bool *tied);

#endif
