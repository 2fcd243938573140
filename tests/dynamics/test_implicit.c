/* The implicit integrator. */
#include <stdlib.h>

#include "support/worlds.h"

static palpa_world_def settings(palpa_integrator integrator, dvec gravity)
{
    palpa_world_def def = palpa_default_world_def();
    def.integrator = integrator;
    dvec_put(def.gravity, 0, gravity);
    return def;
}

static palpa_world *world_of(palpa_world_def def)
{
    palpa_world *world = NULL;
    OK(palpa_create_world(test_context(), &def, &world));
    return world;
}

static palpa_world *implicit_world(double x, double y, double z)
{
    return world_of(settings(PALPA_IMPLICIT, (dvec){x, y, z}));
}

START_TEST(x)
{
    palpa_destroy_world(implicit_world(0, 0, 0));
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "implicit");
    tcase_add_test(group, x);
}
