#include "thickets.h"

#include <math.h>

static void scatter(double *numbers, size_t count, double reach, uint64_t *seed)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = (float)random_between(seed, -reach, reach);
}

static bool has_one_freedom(palpa_joint_type type)
{
    return type != PALPA_FIXED_JOINT && type != PALPA_BALL_JOINT && type != PALPA_FLOATING_JOINT;
}

palpa_robot *make_robot_of(const palpa_link_def *links, size_t count)
{
    palpa_robot_def def = palpa_default_robot_def();
    def.links = links;
    def.link_count = count;
    palpa_robot *robot = NULL;
    ASSERT_SOLVED(palpa_create_robot, &def, &robot);
    return robot;
}

palpa_robot *make_thicket(int kind, uint64_t *seed)
{
    palpa_link_def links[THICKET_LINKS];
    for (uint32_t i = 0; i < THICKET_LINKS; i++) {
        palpa_link_def *link = &links[i];
        palpa_joint_def *joint = &link->joint;
        *link = palpa_default_link_def();
        if (i > 0)
            link->parent = random_bits(seed) % 2 ? i - 1 : random_bits(seed) % i;
        joint->type = (palpa_joint_type)(i ? random_bits(seed) % 5 : (uint32_t)kind % 6);
        scatter(joint->origin.position, 3, 0.4, seed);
        scatter(joint->origin.rotation, 4, 1, seed);
        scatter(joint->axis, 3, 1, seed);
        scatter(link->center, 3, 0.2, seed);
        scatter(link->inertia + 3, 3, 0.002, seed);
        for (size_t k = 0; k < 3; k++)
            link->inertia[k] = random_between(seed, 0.03, 0.04);
        link->mass = random_between(seed, 0.3, 2);
        if (joint->type == PALPA_FIXED_JOINT || joint->type == PALPA_FLOATING_JOINT)
            continue;
        joint->stiffness = random_between(seed, 0, 3);
        joint->damping = random_between(seed, 0, 1);
        joint->rest = has_one_freedom(joint->type) ? random_between(seed, -1, 1) : 0;
    }
    /* Odd links follow even ones, which may come before or after them. */
    for (uint32_t i = 1; i < THICKET_LINKS; i += 2) {
        const uint32_t leader = random_bits(seed) % (THICKET_LINKS / 2) * 2;
        palpa_joint_def *joint = &links[i].joint;
        if (has_one_freedom(joint->type) && has_one_freedom(links[leader].joint.type)) {
            joint->mimics = leader;
            scatter(&joint->multiplier, 1, 2, seed);
            scatter(&joint->offset, 1, 0.5, seed);
        }
    }
    return make_robot_of(links, THICKET_LINKS);
}

thicket_state random_thicket_state(uint64_t *seed)
{
    thicket_state state;
    scatter(state.q, THICKET_NUMBERS, 1, seed);
    scatter(state.v, THICKET_NUMBERS, 1, seed);
    scatter(state.tau, THICKET_NUMBERS, 1, seed);
    return state;
}

palpa_robot *make_hanging_chain(size_t count)
{
    palpa_robot_shape_def def = palpa_default_robot_shape_def(PALPA_CHAIN);
    def.count = count;
    palpa_robot *robot = NULL;
    ASSERT_SOLVED(palpa_make_robot, &def, &robot);
    return robot;
}

palpa_robot_solver *solver_of(const palpa_robot *robot)
{
    palpa_robot_solver *solver = NULL;
    ASSERT_SOLVED(palpa_create_robot_solver, robot, &solver);
    return solver;
}

double relative_gap(const double *found, const double *expected, size_t count)
{
    double gap = 0, largest = 1;
    for (size_t i = 0; i < count; i++) {
        if (isnan(found[i] - expected[i]))
            return NAN;
        gap = fmax(gap, fabs(found[i] - expected[i]));
        largest = fmax(largest, fabs(expected[i]));
    }
    return gap / largest;
}
