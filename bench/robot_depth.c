/* The depth of robots in a mesh whose box has a diagonal of 0.6 m, put at random round one of their
 * links. The robot is the URDF file that is given, or else the generated ones. The mesh is that of
 * --end, or else a sphere. */
#include <math.h>
#include <stdlib.h>

#include "palpa/robot_file.h"
#include "support/search.h"

#define SIDE 0.4     /* m, of the cube in which its centre is put */
#define SHALLOW 0.05 /* m, of depth */
#define SHIFT 0.002  /* m, between tracked queries */

enum {
    MOST_PLACEMENTS = 60,
    LONG_SEARCH = 40, /* more queries at one place, with --large */
    MOST_NUMBERS = 2 * PALPA_MAX_DEPTH_SPEEDS
};

typedef struct job {
    bench *b;
    const palpa_robot *robot;
    palpa_robot_depth_finder *finder;
    uint64_t counter;
    double q[MOST_NUMBERS], freed[MOST_NUMBERS];
    palpa_pose pose, links[PALPA_MAX_DEPTH_LINKS];
    palpa_robot_depth found;
} job;

/* An arm may be anywhere in its limits. More joints stay nearer to neutral, lest they tangle. */
static void draw_placement(job *j)
{
    const palpa_robot_info *info = palpa_describe_robot(j->robot);
    const double reach = info->speed_count > 10 ? 0.3 : 3;
    palpa_neutral_coordinates(j->robot, j->q);
    for (size_t i = 0; i < info->def.link_count; i++) {
        const palpa_joint_def *joint = &info->def.links[i].joint;
        if (info->first_coordinates[i] == PALPA_NO_LINK || joint->type >= PALPA_BALL_JOINT)
            continue;
        double *at = j->q + info->first_coordinates[i];
        const double low = fmax(joint->lower, *at - reach), high = fmin(joint->upper, *at + reach);
        *at = low + (high - low) * bench_uniform(&j->counter);
    }
    palpa_find_link_poses(j->robot, j->q, j->links, NULL);
    const palpa_pose *near =
        j->links + bench_next_bits(&j->counter) % (info->def.link_count ? info->def.link_count : 1);
    for (int k = 0; k < 4; k++)
        j->pose.rotation[k] = bench_uniform(&j->counter) - 0.5;
    for (int k = 0; k < 3; k++)
        j->pose.position[k] = near->position[k] + SIDE * (bench_uniform(&j->counter) - 0.5);
}

static double time_query(job *j)
{
    const double began = bench_now_ms();
    bench_check(j->b, palpa_find_robot_depth(j->finder, j->q, &j->pose, j->freed, &j->found));
    return bench_now_ms() - began;
}

static void time_placements(job *j, const char *name, size_t count)
{
    enum {
        COLD,
        SHALLOW_COLD,
        TRACKED,
        STUCK,
        FREE,
        KINDS
    };
    static const char *const keys[KINDS] = {"cold_ms", "shallow_cold_ms", "tracked_ms", "stuck_ms",
                                            "free_ms"};
    double times[KINDS][MOST_PLACEMENTS], depths[MOST_PLACEMENTS], misses[2] = {0};
    size_t counts[KINDS] = {0};
    for (int tries = 0; counts[COLD] < count; tries++) {
        if (tries == 100 * MOST_PLACEMENTS)
            bench_fail("%s is hardly ever both in the mesh and able to leave it", name);
        draw_placement(j);
        palpa_reset_robot_depth_finder(j->finder);
        const double ms = time_query(j), depth = j->found.depth;
        const int kind = depth == 0 ? FREE : isinf(depth) ? STUCK : COLD;
        if (!j->found.is_fixed && counts[kind] < MOST_PLACEMENTS)
            times[kind][counts[kind]++] = ms;
        if (kind != COLD)
            continue;
        depths[counts[TRACKED]] = depth;
        if (depth < SHALLOW)
            times[SHALLOW_COLD][counts[SHALLOW_COLD]++] = ms;
        for (int i = 0; i < LONG_SEARCH && j->b->large; i++)
            time_query(j);
        misses[0] += depth > 1.02 * j->found.depth, misses[1] += depth > 1.1 * j->found.depth;
        j->pose.position[0] += SHIFT;
        times[TRACKED][counts[TRACKED]++] = time_query(j);
    }
    for (int kind = 0; kind < KINDS; kind++)
        if (counts[kind] > 0)
            bench_report_part(j->b, name, keys[kind], bench_median(times[kind], counts[kind]));
    bench_report_part(j->b, name, "slowest_cold_ms", times[COLD][count - 1]);
    bench_report_part(j->b, name, "median_depth", bench_median(depths, count));
    for (int k = 0; k < 2 && j->b->large; k++)
        bench_report_part(j->b, name, k ? "over_10_percent" : "over_2_percent",
                          misses[k] / (double)count);
}

/* Destroys the robot. */
static void time_robot(bench *b, const char *name, palpa_robot *robot, palpa_hierarchy *obstacle)
{
    job *j = bench_allocate(1, sizeof *j);
    palpa_robot_depth_def def = palpa_default_robot_depth_def();
    const palpa_robot_info *info = palpa_describe_robot(robot);
    if (info->def.link_count > PALPA_MAX_DEPTH_LINKS)
        bench_fail("%s has over %d links", name, PALPA_MAX_DEPTH_LINKS);
    j->b = b, j->robot = def.robot = robot, def.obstacle = obstacle;
    bench_check(b, palpa_create_robot_depth_finder(&def, &j->finder));
    time_placements(j, name, info->speed_count > 10 ? MOST_PLACEMENTS / 3 : MOST_PLACEMENTS);
    palpa_destroy_robot_depth_finder(j->finder);
    palpa_destroy_robot(robot);
    free(j);
}

void run_benchmark(bench *b)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.cells[0] = shape.cells[1] = shape.cells[2] = 76;
    palpa_mesh mesh = bench_second_mesh(b, &shape);
    bench_fit_mesh(&mesh, (bench_ball){.diameter = 1.5 * SIDE}, palpa_pose_at(0, 0, 0));
    palpa_hierarchy *obstacle = bench_hierarchy(b, &mesh);
    palpa_error error;
    for (int i = 0; i < (b->mesh_file ? 1 : 2); i++) {
        palpa_robot_shape_def def = palpa_default_robot_shape_def(i ? PALPA_CHAIN : PALPA_ARM);
        palpa_robot *robot = NULL;
        def.count = 100;
        if ((b->mesh_file ? palpa_read_robot(b->mesh_file, NULL, &robot, &error)
                          : palpa_make_robot(&def, &robot, &error)) != PALPA_OK)
            bench_fail("%s", error.message);
        time_robot(b, b->mesh_file ? "robot" : i ? "chain" : "arm", robot, obstacle);
    }
    palpa_destroy_hierarchy(obstacle);
    palpa_free_mesh(&mesh);
}
