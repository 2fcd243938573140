/* Random robots with every kind of joint, and their states. */
#ifndef TESTS_ARTICULATION_THICKETS_H
#define TESTS_ARTICULATION_THICKETS_H

#include "support/support.h"

enum {
    THICKET_LINKS = 14,
    THICKET_NUMBERS = 4 * THICKET_LINKS + 3 /* more than q has */
};

typedef struct thicket_state {
    double q[THICKET_NUMBERS], v[THICKET_NUMBERS], tau[THICKET_NUMBERS];
} thicket_state;

/* It has branches, mimics, springs and dampers. The root's joint is of type `kind` % 6. */
palpa_robot *make_thicket(int kind, uint64_t *seed);

/* Each number is a float from -1 to 1. */
thicket_state random_thicket_state(uint64_t *seed);

palpa_robot *make_robot_of(const palpa_link_def *links, size_t count);
palpa_robot *make_hanging_chain(size_t count);
palpa_robot_solver *solver_of(const palpa_robot *robot);

#define ASSERT_SOLVED(call, ...)                                                                   \
    do {                                                                                           \
        palpa_error failure;                                                                       \
        ck_assert_msg(call(__VA_ARGS__, &failure) == PALPA_OK, "%s", failure.message);             \
    } while (0)

/* The largest difference, over the largest of `expected` or 1. NaN if any number is. */
double relative_gap(const double *found, const double *expected, size_t count);

#endif
