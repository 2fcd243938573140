/* Seeded heaps of layered bodies and others, thrown together on a floor. */
#include <stdlib.h>

#include "layers.h"
#include "support/crossings.h"

enum {
    COUNT = 5,
    SEEDS = 3
};

static palpa_pose random_pose(uint64_t *seed, double height)
{
    palpa_pose pose =
        palpa_pose_at(random_between(seed, -0.05, 0.05), random_between(seed, -0.05, 0.05), height);
    for (size_t k = 1; k < 4; k++)
        pose.rotation[k] = random_between(seed, -0.1, 0.1);
    return pose;
}

/* With its middle at about that height, and no more than 0.13 m from there. */
static palpa_body *add_any(palpa_world *world, uint64_t *seed, uint32_t kind, double height)
{
    const palpa_pose pose = random_pose(seed, height);
    const dvec velocity = {random_between(seed, -0.2, 0.2), random_between(seed, -0.2, 0.2),
                           -height};
    if (kind < 2) {
        palpa_layered_def def = kind ? snake_at(0, 0, 0) : ball_at(0, 0, 0);
        def.pose = pose;
        def.pose.position[0] += 0.2 * kind;
        def.young = exp(random_between(seed, log(2e5), log(1e7)));
        def.viscosity = random_bits(seed) % 2 ? 0 : 0.01;
        def.friction = random_between(seed, 0, 1);
        def.spin[2] = random_between(seed, -3, 3);
        dvec_put(def.velocity, 0, velocity);
        return add_layered(world, def);
    }
    const palpa_body_type type =
        (palpa_body_type[]){PALPA_RIGID, PALPA_SOFT, PALPA_CLOTH}[kind - 2];
    const double half = type == PALPA_CLOTH ? 0.12 : random_between(seed, 0.02, 0.06);
    const dvec middle = dvec_at(pose.position, 0), corner = {half, half, 0.02};
    return add_block(world, type, dvec_sub(middle, corner), dvec_add(middle, corner), 0.03, 1);
}

/* J: of the bodies' centres, which is no more than all that they have. */
static double energy_of(palpa_body *const *bodies)
{
    double energy = 0;
    for (size_t i = 0; i < COUNT; i++) {
        const palpa_body_state state = state_of(bodies[i]);
        const dvec linear = momenta_about_origin(bodies[i]).linear;
        energy += state.mass * G * state.center[2] + dvec_dot(linear, linear) / (2 * state.mass);
    }
    return energy;
}

START_TEST(nothing_crosses_and_no_energy_is_gained)
{
    uint64_t seed = 1 + 2 * (uint64_t)_i + is_implicit();
    palpa_world *world = world_under(0, 0, -G);
    palpa_body *bodies[COUNT + 1] = {[COUNT] = add_floor(world, 0.5)};
    double height = 0.005;
    for (uint32_t i = 0, first = random_bits(&seed); i < COUNT; i++) {
        const uint32_t kind = (first % COUNT + i * (1 + first / COUNT % (COUNT - 1))) % COUNT;
        const double half = (double[]){0.101, 0.07, 0.021, 0.021, 0.021}[kind];
        bodies[i] = add_any(world, &seed, kind, height + half);
        height += 2 * half;
    }
    const double energy = energy_of(bodies);
    for (int step = 0; step < 30; step++) {
        run_uncrossed(world, bodies, COUNT + 1, 1, 1.0 / 60);
        ck_assert_double_lt(energy_of(bodies), 1.01 * energy);
    }
    palpa_destroy_world(world);
}
END_TEST

static void add_cases(TCase *group)
{
    tcase_add_loop_test(group, nothing_crosses_and_no_energy_is_gained, 0, SEEDS);
}

void add_tests(Suite *suite)
{
    add_for_both_integrators(suite, add_cases);
}
