/* Exact forward dynamics, one state at a time and in batches: of the URDF file that is given, or
 * else of generated robots. The base is fixed and mimic joints are free, as the peer has them. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "palpa/robot_file.h"
#include "support/bench.h"

enum {
    SINGLES = 64, /* states in a sample, since one is too quick to time */
    MOST_STATES = 20000,
    MOST_BATCHED = 100 /* joints; the peer's pool needs gigabytes for more */
};

typedef struct job {
    const bench *b;
    const char *name;
    size_t width, count, in_doubles;
    double *exact[4]; /* q, v, tau and qdd, for each state */
    float *rounded[4];
    palpa_robot_solver *solver;
    palpa_robot_batch *batch;
} job;

static palpa_status solve_singly(void *user)
{
    const job *j = user;
    palpa_error error;
    for (size_t at = 0; at < SINGLES * j->width; at += j->width)
        if (palpa_find_accelerations(j->solver, j->exact[0] + at, j->exact[1] + at,
                                     j->exact[2] + at, NULL, j->exact[3] + at, &error) != PALPA_OK)
            bench_fail("%s", error.message);
    return PALPA_OK;
}

static palpa_status solve_batch(void *user)
{
    job *j = user;
    return palpa_find_batch_accelerations(j->batch, palpa_floats(j->rounded[0], j->count),
                                          palpa_floats(j->rounded[1], j->count),
                                          palpa_floats(j->rounded[2], j->count), NULL,
                                          palpa_floats(j->rounded[3], j->count), &j->in_doubles);
}

static void save(const job *j, const char *part, const void *bytes, size_t size)
{
    char extension[64];
    snprintf(extension, sizeof extension, "%s.%s", j->name, part);
    bench_save_array(j->b, extension, bytes, size);
}

static void print_link(FILE *file, const palpa_robot_def *robot, const palpa_link_def *link)
{
    const double *c = link->center, *i = link->inertia;
    fprintf(file,
            "<link name='%s'><inertial><origin xyz='%.17g %.17g %.17g'/><mass value='%.17g'/>"
            "<inertia ixx='%.17g' iyy='%.17g' izz='%.17g' ixy='%.17g' iyz='%.17g' ixz='%.17g'/>"
            "</inertial></link>\n",
            link->name, c[0], c[1], c[2], link->mass, i[0], i[1], i[2], i[3], i[4], i[5]);
    if (link->parent == PALPA_NO_LINK)
        return;
    const palpa_joint_def *joint = &link->joint;
    const double *p = joint->origin.position, *r = joint->origin.rotation, *a = joint->axis;
    const char *type = joint->type == PALPA_FIXED_JOINT       ? "fixed"
                       : joint->type == PALPA_PRISMATIC_JOINT ? "prismatic"
                                                              : "revolute";
    fprintf(file,
            "<joint name='%s' type='%s'><parent link='%s'/><child link='%s'/>"
            "<origin xyz='%.17g %.17g %.17g' rpy='%.17g %.17g %.17g'/>"
            "<axis xyz='%.17g %.17g %.17g'/><limit effort='1' velocity='1'/></joint>\n",
            joint->name ? joint->name : link->name, type, robot->links[link->parent].name,
            link->name, p[0], p[1], p[2],
            atan2(r[0] * r[1] + r[2] * r[3], 0.5 - r[1] * r[1] - r[2] * r[2]),
            asin(2 * (r[0] * r[2] - r[3] * r[1])),
            atan2(r[0] * r[3] + r[1] * r[2], 0.5 - r[2] * r[2] - r[3] * r[3]), a[0], a[1], a[2]);
}

/* For the peer: the joints in our order, and the URDF, unless there is a file to read. */
static void save_robot(const job *j, const palpa_robot_info *info)
{
    char *texts[2] = {0};
    size_t sizes[2] = {0};
    FILE *joints = open_memstream(texts, sizes), *urdf = open_memstream(texts + 1, sizes + 1);
    if (!joints || !urdf)
        bench_fail("out of memory");
    fprintf(urdf, "<robot name='%s'>\n", j->name);
    for (size_t i = 0; i < info->def.link_count; i++) {
        print_link(urdf, &info->def, &info->def.links[i]);
        if (info->first_speeds[i] != PALPA_NO_LINK)
            fprintf(joints, "%s\n", info->def.links[i].joint.name);
    }
    fprintf(urdf, "</robot>\n");
    fclose(joints);
    fclose(urdf);
    save(j, "joints", texts[0], sizes[0]);
    if (j->b->mesh_file)
        save(j, "path", j->b->mesh_file, strlen(j->b->mesh_file));
    else
        save(j, "urdf", texts[1], sizes[1]);
    free(texts[0]);
    free(texts[1]);
}

static void measure_batches(bench *b, job *j, const palpa_robot *robot)
{
    static const size_t counts[] = {100, 4096, MOST_STATES};
    bench_check(b, palpa_create_robot_batch(b->context, robot, &j->batch));
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        char measure[32];
        j->count = counts[i];
        snprintf(measure, sizeof measure, "batch_%zu_ms", j->count);
        bench_report_part(b, j->name, measure, bench_median_ms(b, solve_batch, j));
    }
    bench_report_part(b, j->name, "share_in_doubles", (double)j->in_doubles / MOST_STATES);
    save(j, "batch", j->rounded[3], MOST_STATES * j->width * sizeof(float));
    palpa_destroy_robot_batch(j->batch);
}

/* Destroys the robot. */
static void measure(bench *b, const char *name, palpa_robot *robot)
{
    const palpa_robot_info *info = palpa_describe_robot(robot);
    job j = {.b = b, .name = name, .width = info->speed_count};
    const size_t total = (j.width <= MOST_BATCHED ? MOST_STATES : SINGLES) * j.width;
    uint64_t counter = 1;
    for (size_t a = 0; a < 4; a++) {
        j.exact[a] = bench_allocate(total, sizeof(double));
        j.rounded[a] = bench_allocate(total, sizeof(float));
        for (size_t i = 0; i < total; i++)
            j.exact[a][i] = j.rounded[a][i] = (float)(2 * bench_uniform(&counter) - 1);
    }
    palpa_error error;
    if (palpa_create_robot_solver(robot, &j.solver, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    bench_report_part(b, name, "single_us", bench_median_ms(b, solve_singly, &j) * 1e3 / SINGLES);
    if (j.width <= MOST_BATCHED)
        measure_batches(b, &j, robot);

    save_robot(&j, info);
    static const char *const parts[] = {"q", "v", "tau", "qdd"};
    for (size_t a = 0; a < 4; a++) {
        save(&j, parts[a], j.exact[a], (a < 3 ? total : SINGLES * j.width) * sizeof(double));
        free(j.exact[a]);
        free(j.rounded[a]);
    }
    palpa_destroy_robot_solver(j.solver);
    palpa_destroy_robot(robot);
}

void run_benchmark(bench *b)
{
    static const struct {
        const char *name;
        palpa_robot_shape shape;
        size_t count;
    } generated[] = {{"chain_7", PALPA_CHAIN, 7},
                     {"chain_50", PALPA_CHAIN, 50},
                     {"chain_300", PALPA_CHAIN, 300},
                     {"avatar", PALPA_AVATAR, 1}};
    palpa_robot *robot = NULL;
    palpa_error error;
    if (b->mesh_file) {
        palpa_robot_file_def def = palpa_default_robot_file_def();
        def.frees_mimics = def.skips_surfaces = true;
        if (palpa_read_robot(b->mesh_file, &def, &robot, &error) != PALPA_OK)
            bench_fail("%s", error.message);
        measure(b, "robot", robot);
        return;
    }
    for (size_t i = 0; i < sizeof generated / sizeof *generated; i++) {
        palpa_robot_shape_def def = palpa_default_robot_shape_def(generated[i].shape);
        def.count = generated[i].count;
        def.floats = false;
        if (palpa_make_robot(&def, &robot, &error) != PALPA_OK)
            bench_fail("%s", error.message);
        measure(b, generated[i].name, robot);
    }
}
