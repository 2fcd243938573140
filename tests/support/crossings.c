#include "support/crossings.h"

#include <stdlib.h>

#include "palpa/intersection.h"

static palpa_hierarchy *hierarchy_of(palpa_body *body)
{
    const palpa_body_state state = state_of(body);
    double *positions = positions_of(body);
    uint32_t *triangles = calloc(state.triangle_count, sizeof(uint32_t[3]));
    OK(palpa_read_triangles(body, palpa_indices(triangles, state.triangle_count)));
    palpa_hierarchy *tree = NULL;
    OK(palpa_create_hierarchy(test_context(), palpa_doubles(positions, state.vertex_count),
                              palpa_indices(triangles, state.triangle_count), &tree));
    free(positions);
    free(triangles);
    return tree;
}

size_t count_crossings(palpa_body *const *bodies, size_t count)
{
    palpa_object *objects = calloc(count, sizeof *objects);
    for (size_t i = 0; i < count; i++)
        objects[i] = (palpa_object){.mesh = hierarchy_of(bodies[i]), .self = true};
    palpa_collider *collider = NULL;
    palpa_intersections found = {0};
    OK(palpa_create_collider(test_context(), &collider));
    OK(palpa_find_intersections(collider, objects, count, NULL, &found));
    const size_t pairs = found.count;
    palpa_free_intersections(&found);
    palpa_destroy_collider(collider);
    for (size_t i = 0; i < count; i++)
        palpa_destroy_hierarchy(objects[i].mesh);
    free(objects);
    return pairs;
}

void run_uncrossed(palpa_world *world, palpa_body *const *bodies, size_t count, int steps,
                   double step)
{
    for (int i = 0; i < steps; i++) {
        OK(palpa_step_world(world, step));
        const size_t pairs = count_crossings(bodies, count);
        ck_assert_msg(pairs == 0, "%zu pairs of triangles cross at %g s", pairs,
                      stats_of(world).time);
    }
}
