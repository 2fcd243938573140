/* Batches of a robot's motions in a generated room. The operand is a URDF file, and without one the
 * robot is the generated arm. With --end MESH, that is fitted round the robot in place of the room.
 * --large makes a smaller and more crowded room, with other pieces. */
#include <math.h>
#include <stdlib.h>

#include "support/robots.h"
#include "support/search.h"

enum {
    MOTIONS = 1000,
    LONE_MOTIONS = 200
};

/* Of the way to random coordinates, for every second motion. */
#define SHORT_SHARE 0.1

typedef struct job {
    palpa_sweeper *sweeper;
    size_t width;
    double *from, *to;
    palpa_sweep_hit hits[MOTIONS];
    bool blocked[MOTIONS];
} job;

static palpa_status sweep(void *user)
{
    job *j = user;
    return palpa_sweep_robot(j->sweeper, j->from, j->to, MOTIONS, j->hits);
}

static palpa_status check_motions(void *user)
{
    job *j = user;
    return palpa_check_motions(j->sweeper, j->from, j->to, MOTIONS, j->blocked);
}

static palpa_status check_states(void *user)
{
    job *j = user;
    return palpa_check_motions(j->sweeper, j->to, j->to, MOTIONS, j->blocked);
}

static palpa_status sweep_singly(void *user)
{
    job *j = user;
    palpa_status status = PALPA_OK;
    for (size_t i = 0; i < LONE_MOTIONS && status == PALPA_OK; i++)
        status = palpa_sweep_robot(j->sweeper, j->from + i * j->width, j->to + i * j->width, 1,
                                   j->hits + i);
    return status;
}

/* Each starts free. */
static void draw_motions(bench *b, const palpa_robot_info *info, job *j)
{
    uint64_t counter = 0;
    for (size_t i = 0; i < MOTIONS; i++) {
        double *from = j->from + i * j->width, *to = j->to + i * j->width;
        bool blocked = true;
        for (int tries = 0; blocked; tries++) {
            if (tries == MOTIONS)
                bench_fail("the robot touches the room in every pose");
            bench_draw_coordinates(info, &counter, from);
            bench_check(b, palpa_check_motions(j->sweeper, from, from, 1, &blocked));
        }
        bench_draw_coordinates(info, &counter, to);
        for (size_t k = 0; i % 2 && k < j->width; k++)
            to[k] = from[k] + SHORT_SHARE * (to[k] - from[k]);
    }
}

static void report_hits(bench *b, const job *j)
{
    double times[MOTIONS], hits = 0;
    for (size_t i = 0; i < MOTIONS; i++) {
        times[i] = j->hits[i].time;
        hits += j->blocked[i];
        if (j->blocked[i] != (isfinite(times[i]) != 0))
            bench_fail("motion %zu is blocked by one call, and free by the other", i);
    }
    bench_report(b, "motions", MOTIONS);
    bench_report(b, "hits", hits);
    bench_save_array(b, "times", times, sizeof times);
    bench_save_array(b, "from", j->from, MOTIONS * j->width * sizeof(double));
    bench_save_array(b, "to", j->to, MOTIONS * j->width * sizeof(double));
}

/* A chain 1 m long bends into a wave beside the room's free middle, and is tested against itself.
 */
static double time_chain(bench *b, size_t count)
{
    palpa_robot_shape_def shape = palpa_default_robot_shape_def(PALPA_CHAIN);
    shape.count = count;
    shape.length = 1 / (double)count;
    shape.radius = shape.length / 4;
    palpa_robot *robot = NULL;
    palpa_error error;
    if (palpa_make_robot(&shape, &robot, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    palpa_sweeper_def def = palpa_default_sweeper_def();
    def.robot = robot;
    palpa_sweeper *sweeper = NULL;
    bench_check(b, palpa_create_sweeper(b->context, &def, &sweeper));
    double *from = bench_allocate(2 * count, sizeof *from), *to = from + count, times[5];
    for (size_t i = 0; i < count; i++)
        to[i] = 8 * cos(12 * (double)i / (double)count) / (double)count;
    for (int run = 0; run < 5; run++) {
        palpa_sweep_hit hit;
        const double start = bench_now_ms();
        bench_check(b, palpa_sweep_robot(sweeper, from, to, 1, &hit));
        times[run] = bench_now_ms() - start;
    }
    free(from);
    palpa_destroy_sweeper(sweeper);
    palpa_destroy_robot(robot);
    return bench_median(times, 5);
}

void run_benchmark(bench *b)
{
    palpa_robot *robot = bench_open_robot(b);
    const palpa_robot_info *info = palpa_describe_robot(robot);
    palpa_mesh room = bench_room(b, b->large);
    bench_use_mesh(b, &room);
    const palpa_object object = {.mesh = bench_hierarchy(b, &room)};
    palpa_sweeper_def def = palpa_default_sweeper_def();
    def.robot = robot;
    def.objects = &object;
    def.object_count = 1;
    def.self = false;
    job *j = bench_allocate(1, sizeof *j);
    j->width = info->coordinate_count;
    j->from = bench_allocate(j->width * 2 * MOTIONS, sizeof(double));
    j->to = j->from + MOTIONS * j->width;
    bench_check(b, palpa_create_sweeper(b->context, &def, &j->sweeper));
    draw_motions(b, info, j);
    bench_save_robot(b, info);

    bench_report(b, "states_ms", bench_median_ms(b, check_states, j));
    bench_report(b, "lone_ms", bench_median_ms(b, sweep_singly, j) / LONE_MOTIONS);
    bench_report(b, "check_ms", bench_median_ms(b, check_motions, j));
    bench_report(b, "sweep_ms", bench_median_ms(b, sweep, j));
    report_hits(b, j);

    palpa_destroy_sweeper(j->sweeper);
    def.self = true;
    bench_check(b, palpa_create_sweeper(b->context, &def, &j->sweeper));
    bench_report(b, "with_self_ms", bench_median_ms(b, check_motions, j));
    bench_report(b, "chain_250_ms", time_chain(b, 250));
    bench_report(b, "chain_2500_ms", time_chain(b, 2500));

    palpa_destroy_sweeper(j->sweeper);
    palpa_destroy_hierarchy(object.mesh);
    palpa_destroy_robot(robot);
    palpa_free_mesh(&room);
    free(j->from);
    free(j);
}
