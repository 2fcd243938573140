/* Real meshes at a chosen size. */
#ifndef TESTS_DATA_FITTED_H
#define TESTS_DATA_FITTED_H

#include "support/worlds.h"

/* About the origin, with this longest side. */
palpa_mesh read_fitted_mesh(const char *name, double side);
palpa_hierarchy *read_fitted(const char *name, double side);

#endif
