/* Guides' routes, judged by the device's closest points, which share nothing with the guide. */
#ifndef TESTS_ROUTES_H
#define TESTS_ROUTES_H

#include "support/support.h"

/* With no time limit. Borrows the mesh. */
palpa_guide_def guide_def_for(const palpa_mesh *walls, double clearance);
palpa_guide_def guide_def_for_course(const palpa_course *course, double clearance);

/* From a guide of its own. */
palpa_path route_between(const palpa_guide_def *def, const double from[3], const double to[3]);

/* Checks that it was found, ends within `slack` of those points, has the right distances and
 * length, and keeps the clearance at samples a tenth of that apart. Returns its least distance. */
double check_route(const palpa_mesh *walls, double clearance, const palpa_path *route,
                   const double from[3], const double to[3], double slack);

/* In radians, between one leg and the next. */
double sharpest_turn(const palpa_path *route);

/* Checks that there is no route, and why. */
void check_no_route(const palpa_guide_def *def, const double from[3], const double to[3],
                    palpa_plan_outcome outcome, const char *reason);

#endif
