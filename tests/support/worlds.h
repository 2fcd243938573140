/* Building and looking at worlds, in the suite's context. Any failure fails the test. */
#ifndef TESTS_WORLDS_H
#define TESTS_WORLDS_H

#include "geometry/vector.h"
#include "palpa/shapes.h"
#include "support/support.h"

#define OK(call) ASSERT_OK(test_context(), call)

#define ASSERT_REFUSED(call, status, part)                                                         \
    do {                                                                                           \
        ck_assert_int_eq(call, status);                                                            \
        ASSERT_CONTAINS(palpa_context_message(test_context()), part);                              \
    } while (0)

/* Within a share of the expected value. */
#define ASSERT_NEAR(value, expected, share)                                                        \
    ck_assert_double_eq_tol(value, expected, (share)*fabs((double)(expected)))

palpa_world *world_of(palpa_world_def def);
palpa_world *world_with_gravity(double x, double y, double z);

/* For its tests, that and the checks below make worlds with the implicit integrator. */
TCase *add_implicit_group(Suite *suite);

/* From `min` to `max`: a solid with cells about `cell` wide, or for 0 a surface of 12 triangles. */
palpa_mesh box_mesh(dvec min, dvec max, double cell);
palpa_mesh shape_mesh(palpa_shape_def shape);

palpa_soft_body_def material(double young, double poisson, double damping);

/* Tests loop over these, from 0. */
#define MODELS (PALPA_NEO_HOOKEAN + 1)

/* These free the mesh. */
palpa_body *add_soft(palpa_world *world, palpa_mesh mesh, palpa_soft_body_def def);
palpa_body *add_cloth(palpa_world *world, palpa_mesh mesh, palpa_cloth_def def);
palpa_body *add_rigid(palpa_world *world, palpa_mesh mesh, palpa_body_type type, palpa_pose pose,
                      double friction);

/* A static slab, 1 m square, whose top is z = 0. */
palpa_body *add_floor(palpa_world *world, double friction);

void pin_between(palpa_body *body, dvec min, dvec max);
void run_for(palpa_world *world, double seconds, double step);

/* Runs a world whose gravity leans by `slope` toward x: the body must rest, or slide by the law. */
void assert_obeys_coulomb(palpa_world *world, palpa_body *body, double slope, double friction);

palpa_body_state state_of(palpa_body *body);
palpa_world_stats stats_of(const palpa_world *world);
uint64_t world_hash(palpa_world *world);

/* From malloc: three doubles a vertex. */
double *positions_of(palpa_body *body);
double *velocities_of(palpa_body *body);

/* Xx, yy, zz, xy, yz, xz of each element's stress, from malloc. */
double *stresses_of(palpa_body *body);

typedef struct momenta {
    dvec linear, angular; /* the second about the centre of mass */
    double kinetic;
} momenta;

momenta momenta_of(palpa_body *body);

/* Sets each vertex going with the body's rigid motion, and at random by up to `shaking`. */
void throw_body(palpa_body *body, dvec velocity, dvec spin, double shaking);

/* The greatest distance of a vertex from its place in `positions`. */
double distance_from(palpa_body *body, const double *positions);

/* How far a bar that lies along x from 0 has grown, on average over its far end. Pins its near
 * end, and lets it settle under a gravity of 9.81 along x. Frees the mesh. */
double hanging_stretch(palpa_mesh bar, double length, palpa_material_model model, double young,
                       double poisson);

/* By brute force, in doubles: whether an edge of either surface meets a triangle of the other. */
bool surfaces_meet(palpa_body *a, palpa_body *b);

/* Cases S4 and S5: a cube from 0 to 0.1 m rests on a frictionless floor, or is dented by a thin
 * rod. Each checks the outcome and frees the mesh. */
void check_resting_cube(palpa_mesh cube);
uint64_t check_rod_in_cube(palpa_context *context, palpa_mesh cube);

/* A bar of 20 MPa that lies along x from 0 to 0.2 m, clamped at 0; and how far its end has sunk. */
palpa_body *add_cantilever(palpa_world *world, palpa_mesh bar, double damping);
double sag_of(palpa_body *body, const double *rest);

/* With the default settings it sags by so much: damped, for steps of 1 to 30 ms; as the middle of
 * a swing that lasts; and when it is settled. Frees the mesh. */
#define CANTILEVER_WAYS 6
void check_cantilever(palpa_mesh bar, double sag, int way);

#endif
