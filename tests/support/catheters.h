/* Catheters' plans, and a proof of them that shares nothing with the planner. */
#ifndef TESTS_CATHETERS_H
#define TESTS_CATHETERS_H

#include "geometry/vector.h"
#include "palpa/catheter.h"
#include "support/support.h"

/* With no time limit, so that no verdict depends on the machine. Borrows the mesh. */
palpa_catheter_def catheter_def_for(const palpa_mesh *vessel, dvec entry, dvec direction,
                                    dvec target);

palpa_catheter_plan plan_of_catheter(const palpa_catheter_def *def);

/* It was found, and goes from the entry to within `slack` of the target. All along it, the catheter
 * keeps its length, its surface meets no wall, its tip is inside, and the peaks are right. Frees
 * the plan. */
void check_catheter_plan(const palpa_mesh *vessel, const palpa_catheter_def *def,
                         palpa_catheter_plan *plan, double slack);

/* Checks that there is no path, and why. */
void check_no_catheter_plan(const palpa_catheter_def *def, palpa_plan_outcome outcome,
                            const char *reason);

#endif
