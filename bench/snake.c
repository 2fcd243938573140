/* Plans for long chains, with few joints active and with all. The course of seed 0 is that of
 * examples/plan_NAME.json. It reports medians over the seeds. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/bench.h"

enum {
    SEEDS = 5
};

typedef struct scene {
    const char *name;
    palpa_course_kind kind;
    double opening;
    size_t count, links, active;
} scene;

static const scene SCENES[] = {{"bridge", PALPA_BRIDGE, 0.3, 12, 500, 70},
                               {"pipes", PALPA_PIPES, 0.25, 12, 2000, 200},
                               {"debris", PALPA_DEBRIS, 0.2, 400, 2000, 200}};

enum {
    SECONDS,
    WAYPOINTS,
    LENGTH,
    MEASURES
};

static void plan(bench *b, const palpa_snake_def *def, size_t seed, double figures[MEASURES][SEEDS])
{
    palpa_path path;
    const double start = bench_now_ms();
    bench_check(b, palpa_plan_snake(b->context, def, &path));
    figures[SECONDS][seed] = (bench_now_ms() - start) / 1000;
    if (path.outcome != PALPA_PATH_FOUND)
        bench_fail("seed %zu: %s", seed, path.reason);
    figures[WAYPOINTS][seed] = (double)path.count;
    figures[LENGTH][seed] = path.length;
    palpa_free_path(&path);
}

static void run_course(bench *b, const scene *s, size_t seed, double figures[2][MEASURES][SEEDS])
{
    palpa_course_def course_def = palpa_default_course_def(s->kind);
    course_def.opening = s->opening;
    course_def.count = s->count;
    course_def.seed = seed;
    palpa_robot_shape_def shape = palpa_default_robot_shape_def(PALPA_CHAIN);
    shape.count = s->links;
    shape.length = 0.05;
    shape.floats = true;
    palpa_course course;
    palpa_robot *robot = NULL;
    palpa_error error;
    if (palpa_make_course(&course_def, &course, &error) != PALPA_OK ||
        palpa_make_robot(&shape, &robot, &error) != PALPA_OK)
        bench_fail("%s", error.message);

    /* The chain hangs along -z, and is turned to lie along +x. */
    double *q = bench_allocate(palpa_describe_robot(robot)->coordinate_count, sizeof *q);
    palpa_neutral_coordinates(robot, q);
    memcpy(q, course.start, sizeof course.start);
    q[0] -= shape.length * (double)shape.count + shape.radius;
    q[2] += shape.length; /* its root is that far below its coordinates */
    q[3] = sqrt(0.5);
    q[5] = -q[3];

    palpa_snake_def def = palpa_default_snake_def();
    def.robot = robot;
    def.start = q;
    def.walls = (palpa_walls){palpa_doubles(course.mesh.vertices, course.mesh.vertex_count),
                              palpa_indices(course.mesh.triangles, course.mesh.triangle_count)};
    memcpy(def.min, course.min, sizeof def.min);
    memcpy(def.max, course.max, sizeof def.max);
    memcpy(def.goal, course.goal, sizeof def.goal);
    plan(b, &def, seed, figures[1]);
    def.active = s->active;
    plan(b, &def, seed, figures[0]);
    free(q);
    palpa_destroy_robot(robot);
    palpa_free_mesh(&course.mesh);
}

static void measure(bench *b, const scene *s)
{
    static const char *const keys[2][MEASURES] = {{"s", "waypoints", "length_m"},
                                                  {"all_s", "all_waypoints", "all_length_m"}};
    double figures[2][MEASURES][SEEDS];
    for (size_t seed = 0; seed < SEEDS; seed++)
        run_course(b, s, seed, figures);
    for (int all = 0; all < 2; all++)
        for (int m = 0; m < MEASURES; m++)
            bench_report_part(b, s->name, keys[all][m], bench_median(figures[all][m], SEEDS));
}

void run_benchmark(bench *b)
{
    bool has_run = false;
    for (size_t i = 0; i < sizeof SCENES / sizeof *SCENES; i++)
        if (!b->scene || !strcmp(b->scene, SCENES[i].name)) {
            measure(b, &SCENES[i]);
            has_run = true;
        }
    if (!has_run)
        bench_fail("--scene is bridge, pipes or debris");
}
