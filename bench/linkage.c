/* Steps of moving linkages with few joints active, the choosing of them included, beside one exact
 * call: by divide and conquer, and by the articulated-body algorithm. */
#include <math.h>
#include <stdlib.h>

#include "support/bench.h"

#define DT 2e-3

enum {
    STEPS = 1000,
    SAMPLES = 20,
    AVATARS = 200
};

#define CHECK(call)                                                                                \
    do {                                                                                           \
        palpa_error error;                                                                         \
        if ((call) != PALPA_OK)                                                                    \
            bench_fail("%s", error.message);                                                       \
    } while (0)

typedef struct crowd {
    palpa_robot *robot;
    size_t count;
    palpa_linkage *linkages[AVATARS];
} crowd;

/* Of avatars with speeds of their own, or of one chain that is let go at a slant. */
static crowd gather(palpa_robot *robot, size_t count, size_t active)
{
    crowd c = {.robot = robot, .count = count};
    palpa_linkage_def def = palpa_default_linkage_def();
    def.active = active;
    def.pose = (palpa_pose){.rotation = {1, 0.4, 0.15, 0}};
    const size_t width = palpa_describe_robot(robot)->speed_count;
    double *v = bench_allocate(width, sizeof *v);
    uint64_t counter = 1;
    for (size_t i = 0; i < count; i++) {
        CHECK(palpa_create_linkage(robot, &def, &c.linkages[i], &error));
        for (size_t k = 0; count > 1 && k < width; k++)
            v[k] = 2 * bench_uniform(&counter) - 1;
        CHECK(palpa_set_linkage_state(c.linkages[i], NULL, v, &error));
    }
    free(v);
    return c;
}

static void disperse(crowd *c)
{
    for (size_t i = 0; i < c->count; i++)
        palpa_destroy_linkage(c->linkages[i]);
}

/* Returns the microseconds that they took. */
static double advance(crowd *c, int steps)
{
    const double start = bench_now_ms();
    for (int step = 0; step < steps; step++)
        for (size_t i = 0; i < c->count; i++)
            CHECK(palpa_step_linkage(c->linkages[i], DT, NULL, &error));
    return 1e3 * (bench_now_ms() - start);
}

/* Adds the microseconds of both exact calls, in the state of each of the crowd. Each has a single
 * work space, which stays in the cache, and the best of three turns. */
static void time_exact_calls(crowd *c, palpa_linkage *divider, palpa_robot_solver *solver,
                             double us[2])
{
    const size_t width = palpa_describe_robot(c->robot)->coordinate_count;
    double *q = bench_allocate(3 * width, sizeof *q), *v = q + width, *qdd = v + width;
    for (size_t i = 0; i < c->count; i++) {
        double best[2] = {INFINITY, INFINITY};
        palpa_read_linkage_state(c->linkages[i], q, v);
        for (int turn = 0; turn < 6; turn++) {
            CHECK(palpa_set_linkage_state(divider, q, v, &error));
            const double start = bench_now_ms();
            CHECK(turn < 3 ? palpa_find_linkage_accelerations(divider, NULL, PALPA_ALL_JOINTS, qdd,
                                                              &error)
                           : palpa_find_accelerations(solver, q, v, NULL, NULL, qdd, &error));
            best[turn / 3] = fmin(best[turn / 3], bench_now_ms() - start);
        }
        us[0] += 1e3 * best[0];
        us[1] += 1e3 * best[1];
    }
    free(q);
}

/* The root mean square of the distances between the same links of two crowds. */
static double distance_between(crowd *a, crowd *b)
{
    const size_t links = palpa_describe_robot(a->robot)->def.link_count;
    double sum = 0;
    for (size_t i = 0; i < a->count * links; i++) {
        palpa_link_motion m[2];
        for (int side = 0; side < 2; side++)
            CHECK(palpa_read_link_motion((side ? b : a)->linkages[i / links], (uint32_t)(i % links),
                                         m + side, &error));
        for (int k = 0; k < 3; k++)
            sum += pow(m[0].pose.position[k] - m[1].pose.position[k], 2);
    }
    return sqrt(sum / (double)(a->count * links));
}

/* Until the second choice, all that starts frozen is still being assembled for the first time. */
static int opening_steps(void)
{
    return (int)palpa_default_linkage_def().choice_interval + 1;
}

/* Runs the same motion three times, and takes the best time of each stretch, as the exact calls
 * do. Gives the microseconds of the opening and of a later step, and returns the last crowd. */
static crowd time_steps(palpa_robot *robot, size_t count, size_t active, int steps, double us[2])
{
    double best[SAMPLES + 1];
    crowd c = {0};
    for (int turn = 0; turn < 3; turn++) {
        disperse(&c);
        c = gather(robot, count, active);
        for (int i = 0; i <= SAMPLES; i++) {
            const double taken = advance(&c, i ? steps / SAMPLES : opening_steps());
            best[i] = turn ? fmin(best[i], taken) : taken;
        }
    }
    us[0] = best[0];
    us[1] = 0;
    for (int i = 1; i <= SAMPLES; i++)
        us[1] += best[i] / steps;
    return c;
}

static void measure(bench *b, const char *name, const palpa_robot_shape_def *shape, size_t count,
                    size_t active, int steps)
{
    palpa_robot *robot;
    palpa_robot_solver *solver;
    CHECK(palpa_make_robot(shape, &robot, &error));
    CHECK(palpa_create_robot_solver(robot, &solver, &error));
    double adaptive[2], full[2], exact[2] = {0};
    crowd few = time_steps(robot, count, active, steps, adaptive);
    crowd all = time_steps(robot, count, 0, steps, full), divider = gather(robot, 1, 0);
    for (int sample = 0; sample < SAMPLES; sample++)
        time_exact_calls(&all, divider.linkages[0], solver, exact);
    bench_report_part(b, name, "opening_us", adaptive[0]);
    bench_report_part(b, name, "step_us", adaptive[1]);
    bench_report_part(b, name, "full_step_us", full[1]);
    bench_report_part(b, name, "divide_us", exact[0] / SAMPLES);
    bench_report_part(b, name, "articulated_us", exact[1] / SAMPLES);
    bench_report_part(b, name, "error_m", distance_between(&few, &all));
    disperse(&few);
    disperse(&all);
    disperse(&divider);
    palpa_destroy_robot_solver(solver);
    palpa_destroy_robot(robot);
}

void run_benchmark(bench *b)
{
    palpa_robot_shape_def shape = palpa_default_robot_shape_def(PALPA_CHAIN);
    shape.count = 300;
    measure(b, "chain_300", &shape, 1, 30, STEPS);
    shape.count = 2500;
    measure(b, "chain_2500", &shape, 1, 250, STEPS);
    shape = palpa_default_robot_shape_def(PALPA_MILLIPEDE);
    shape.count = 200;
    shape.floats = false;
    shape.stiffness = 100;
    measure(b, "millipede", &shape, 1, 100, STEPS / 5);
    shape = palpa_default_robot_shape_def(PALPA_AVATAR);
    measure(b, "avatars", &shape, AVATARS, 2, STEPS / 5);
}
