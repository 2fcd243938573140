/* Batches of states, against the host's doubles. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "palpa/opencl.h"
#include "support/jobs.h"
#include "thickets.h"

typedef struct trial {
    palpa_robot *robot;
    size_t count, width; /* of the states, and of each row of the arrays */
    float *q, *v, *tau, *qdd;
    palpa_robot_forces forces;
} trial;

/* Takes the robot. Rows have a number to spare. */
static trial start_trial(palpa_robot *robot, size_t count, uint64_t seed)
{
    const size_t width = palpa_describe_robot(robot)->coordinate_count + 1, each = count * width;
    float *numbers = calloc(4 * each, sizeof *numbers);
    for (size_t i = 0; i < 4 * each; i++)
        numbers[i] = (float)random_between(&seed, -1, 1);
    return (trial){robot,
                   count,
                   width,
                   numbers,
                   numbers + each,
                   numbers + 2 * each,
                   numbers + 3 * each,
                   palpa_default_robot_forces()};
}

static void end_trial(trial *t)
{
    palpa_destroy_robot(t->robot);
    free(t->q);
}

static palpa_array rows_of(const trial *t, const float *numbers)
{
    return palpa_host_array(numbers, PALPA_FLOAT32, t->count, t->width * sizeof *numbers);
}

static palpa_status try_arrays(palpa_context *context, const trial *t, const palpa_array a[4],
                               size_t *in_doubles)
{
    palpa_robot_batch *batch = NULL;
    ASSERT_OK(context, palpa_create_robot_batch(context, t->robot, &batch));
    const palpa_status status =
        palpa_find_batch_accelerations(batch, a[0], a[1], a[2], &t->forces, a[3], in_doubles);
    palpa_destroy_robot_batch(batch);
    return status;
}

/* Returns how many states the host took. */
static size_t run_trial(palpa_context *context, const trial *t)
{
    const palpa_array arrays[] = {rows_of(t, t->q), rows_of(t, t->v), rows_of(t, t->tau),
                                  rows_of(t, t->qdd)};
    size_t in_doubles = 0;
    ASSERT_OK(context, try_arrays(context, t, arrays, &in_doubles));
    return in_doubles;
}

static double worst_gap(const trial *t)
{
    palpa_robot_solver *solver = solver_of(t->robot);
    const size_t width = t->width, speeds = palpa_describe_robot(t->robot)->speed_count;
    double *d = calloc(5 * width, sizeof *d), worst = 0;
    for (size_t i = 0; i < t->count; i++) {
        for (size_t k = 0; k < 4 * width; k++)
            d[k] = t->q[(k / width * t->count + i) * width + k % width];
        ASSERT_SOLVED(palpa_find_accelerations, solver, d, d + width, d + 2 * width, &t->forces,
                      d + 4 * width);
        const double gap = relative_gap(d + 3 * width, d + 4 * width, speeds);
        ck_assert(!isnan(gap));
        worst = fmax(worst, gap);
    }
    free(d);
    palpa_destroy_robot_solver(solver);
    return worst;
}

static trial thicket_trial(int kind, size_t count)
{
    uint64_t seed = 500 + (uint64_t)kind;
    trial t = start_trial(make_thicket(kind, &seed), count, seed);
    t.forces.has_springs = kind % 4;
    t.forces.gravity[0] = 2;
    return t;
}

START_TEST(a_few_states_match_doubles)
{
    trial t = thicket_trial(5, 3);
    ck_assert_uint_eq(run_trial(test_context(), &t), 0);
    ck_assert_double_lt(worst_gap(&t), 1e-4);
    end_trial(&t);
}
END_TEST

START_TEST(the_device_serves_every_kind_of_joint)
{
    trial t = thicket_trial(_i, 301);
    const float spare = t.qdd[t.width - 1];
    ck_assert_uint_le(run_trial(test_context(), &t), t.count / 20);
    ck_assert_double_lt(worst_gap(&t), 1e-4);
    ck_assert_float_eq(t.qdd[t.width - 1], spare);
    end_trial(&t);
}
END_TEST

START_TEST(tunings_give_the_same_bits)
{
    trial usual = thicket_trial(5, 333), tuned = thicket_trial(5, 333);
    palpa_context *context = tuned_context(_i);
    ck_assert_uint_eq(run_trial(context, &tuned), run_trial(test_context(), &usual));
    ck_assert_mem_eq(tuned.qdd, usual.qdd, usual.count * usual.width * sizeof(float));
    palpa_destroy_context(context);
    end_trial(&usual);
    end_trial(&tuned);
}
END_TEST

START_TEST(long_chains_are_never_silently_wrong)
{
    static const size_t lengths[] = {30, 300, 1000, 3000};
    static const float bends[] = {1, 0.1F, 0.001F};
    trial t = start_trial(make_hanging_chain(lengths[_i / 3]), 20, 7);
    for (size_t k = 0; k < t.count * t.width; k++)
        t.q[k] *= bends[_i % 3];
    run_trial(test_context(), &t);
    ck_assert_double_lt(worst_gap(&t), 1e-3);
    end_trial(&t);
}
END_TEST

/* Sets the efforts against gravity, so that the accelerations are what is left of great sums. */
static void hold_still(const trial *t)
{
    palpa_robot_solver *solver = solver_of(t->robot);
    double *q = calloc(2 * t->width, sizeof *q), *tau = q + t->width;
    memset(t->v, 0, t->count * t->width * sizeof *t->v);
    for (size_t i = 0; i < t->count; i++) {
        for (size_t k = 0; k < t->width; k++)
            q[k] = t->q[i * t->width + k];
        ASSERT_SOLVED(palpa_find_efforts, solver, q, NULL, NULL, NULL, tau);
        for (size_t k = 0; k < t->width; k++)
            t->tau[i * t->width + k] = (float)tau[k];
    }
    free(q);
    palpa_destroy_robot_solver(solver);
}

START_TEST(the_host_takes_states_that_floats_get_wrong)
{
    trial t = start_trial(make_hanging_chain(100), 20, 8);
    hold_still(&t);
    ck_assert_uint_eq(run_trial(test_context(), &t), t.count);
    ck_assert_double_lt(worst_gap(&t), 1e-6);
    end_trial(&t);
}
END_TEST

/* A wire on a ball joint, which can hardly resist a twist; and a pendulum of 10 um that is held. */
START_TEST(what_one_joint_cancels_is_noticed)
{
    palpa_link_def link = palpa_default_link_def();
    link.joint.type = _i % 2 ? PALPA_BALL_JOINT : PALPA_REVOLUTE_JOINT;
    link.mass = 0.01;
    const double length = _i % 2 ? 1 : 1e-5;
    uint64_t seed = (uint64_t)_i;
    for (size_t k = 0; k < 3; k++) {
        link.center[k] = length * random_between(&seed, -1, 1) * (k ? 1 : 0.05);
        link.inertia[k] = 1e-6 * link.mass * length * length;
    }
    trial t = start_trial(make_robot_of(&link, 1), 200, seed);
    hold_still(&t);
    run_trial(test_context(), &t);
    ck_assert_double_lt(worst_gap(&t), 1e-3);
    end_trial(&t);
}
END_TEST

START_TEST(loads_act_on_every_state)
{
    trial t = thicket_trial(1, 5);
    t.forces.loads = &(palpa_link_load){.link = THICKET_LINKS - 1, .force = {10, 20, 30}};
    t.forces.load_count = 1;
    ck_assert_uint_eq(run_trial(test_context(), &t), t.count);
    ck_assert_double_lt(worst_gap(&t), 1e-6);
    end_trial(&t);
}
END_TEST

/* One state has an angle of many turns, which the host must take. */
START_TEST(device_buffers_and_arrays_left_out_give_the_same)
{
    palpa_context *context = test_context();
    trial t = start_trial(make_hanging_chain(5), 21, 9);
    const size_t each = t.count * t.width * sizeof(float);
    t.q[7 * t.width + 2] = 1e6F;
    memset(t.v, 0, each);
    pal_buffer buffer = {0};
    ASSERT_OK(context, pal_upload(context, &buffer, 4 * each, t.q));
    palpa_array arrays[4] = {{0}};
    for (size_t a = 0; a < 4; a += a ? 1 : 2)
        arrays[a] = palpa_device_array(buffer.memory, PALPA_FLOAT32, a * each, t.count,
                                       t.width * sizeof(float));
    size_t in_doubles = 0;
    ASSERT_OK(context, try_arrays(context, &t, arrays, &in_doubles));
    ck_assert_uint_eq(in_doubles, 1);

    run_trial(context, &t);
    ck_assert_double_lt(worst_gap(&t), 1e-4);
    float *read = malloc(4 * each);
    ASSERT_OK(context, pal_read(context, buffer, 0, 4 * each, read));
    ck_assert_mem_eq(read, t.q, 4 * each);
    free(read);
    pal_release(context, &buffer);
    end_trial(&t);
}
END_TEST

START_TEST(bad_input_is_named)
{
    palpa_context *context = test_context();
    trial t = thicket_trial(1, 40);
    palpa_array arrays[] = {rows_of(&t, t.q), rows_of(&t, t.v), rows_of(&t, t.tau),
                            rows_of(&t, t.qdd)};
    t.tau[37 * t.width + 1] = NAN;
    ck_assert_int_eq(try_arrays(context, &t, arrays, NULL), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(context), "state 37: robot dynamics: tau[1]");
    t.v[3 * t.width] = 1e30F;
    ck_assert_int_eq(try_arrays(context, &t, arrays, NULL), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(context),
                    "state 3: robot dynamics: the answer overflows");
    arrays[3].count--;
    ck_assert_int_eq(try_arrays(context, &t, arrays, NULL), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(palpa_context_message(context), "qdd has 39 states, but q has 40");
    ASSERT_OK(context, try_arrays(context, &t, (palpa_array[4]){{0}}, NULL));
    end_trial(&t);
}
END_TEST

void add_tests(Suite *suite)
{
    tcase_add_test(add_group(suite, "small"), a_few_states_match_doubles);
    TCase *group = add_group(suite, "batches");
    tcase_add_loop_test(group, the_device_serves_every_kind_of_joint, 0, 18);
    tcase_add_loop_test(group, long_chains_are_never_silently_wrong, 0, 12);
    tcase_add_test(group, the_host_takes_states_that_floats_get_wrong);
    tcase_add_loop_test(group, what_one_joint_cancels_is_noticed, 0, 10);
    tcase_add_test(group, loads_act_on_every_state);
    tcase_add_test(group, device_buffers_and_arrays_left_out_give_the_same);
    tcase_add_test(group, bad_input_is_named);
    tcase_add_loop_test(add_group(suite, "tunings"), tunings_give_the_same_bits, 0, TEST_TUNINGS);
}
