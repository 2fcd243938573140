/* Jointed bodies in a world, as simulated seconds for each second: a chain of 300 links falls on a
 * floor, with every joint active and with 30; and 1 and 64 arms each grip a soft cube and lift it.
 */
#include <math.h>

#include "palpa/robot_shapes.h"
#include "support/bench.h"

#define STEP 0.01

enum {
    ARMS = 64,
    JOINTS = 8
};

static palpa_robot *make_robot(palpa_robot_shape_def def)
{
    palpa_robot *robot = NULL;
    palpa_error error;
    if (palpa_make_robot(&def, &robot, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    return robot;
}

static palpa_world *world_with_floor(bench *b)
{
    palpa_world_def settings = palpa_default_world_def();
    settings.integrator = (palpa_integrator)b->integrator;
    palpa_world *world = NULL;
    bench_check(b, palpa_create_world(b->context, &settings, &world));
    palpa_shape_def shape = palpa_default_shape_def(PALPA_BOX);
    shape.extent[0] = shape.extent[1] = 8, shape.extent[2] = 0.02;
    palpa_mesh mesh = bench_shape(&shape);
    palpa_rigid_body_def def = palpa_default_rigid_body_def();
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    def.pose = palpa_pose_at(0, 0, -0.01);
    bench_check(b, palpa_add_rigid_body(world, &def, NULL));
    palpa_free_mesh(&mesh);
    return world;
}

/* It is 6 m long, and slopes from 0.05 to 0.17 m above the floor. */
static void drop_chain(bench *b, const char *part, size_t active)
{
    palpa_robot_shape_def shape = palpa_default_robot_shape_def(PALPA_CHAIN);
    shape.count = 300, shape.floats = true;
    shape.length = 0.02, shape.radius = 0.005, shape.mass = 0.01, shape.damping = 0.001;
    palpa_robot *robot = make_robot(shape);
    palpa_world *world = world_with_floor(b);
    palpa_jointed_def def = palpa_default_jointed_def();
    def.pose = (palpa_pose){{-3, 0, 0.05}, {1, 0, -1.02, 0}};
    def.active = active;
    palpa_jointed_body *chain = NULL;
    bench_check(b, palpa_add_jointed_body(world, robot, &def, &chain));
    bench_check(b, palpa_prepare_world(world));
    const double began = bench_now_ms();
    for (int step = 0; step < 100; step++)
        bench_check(b, palpa_step_world(world, STEP));
    bench_report_part(b, part, "real_time", 1000 / (bench_now_ms() - began));
    bench_report_part(b, part, "share_of_weight_borne",
                      palpa_jointed_wrench(chain).force[2] / (3 * 9.81));
    palpa_destroy_world(world);
    palpa_destroy_robot(robot);
}

static palpa_body *add_cube(bench *b, palpa_world *world)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_BOX);
    shape.solid = true;
    for (size_t k = 0; k < 3; k++)
        shape.extent[k] = 0.05, shape.cells[k] = 3;
    palpa_mesh mesh = bench_shape(&shape);
    palpa_soft_body_def def = palpa_default_soft_body_def();
    def.vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    def.tets = palpa_indices(mesh.tets, mesh.tet_count);
    def.pose = palpa_pose_at(0.45, 0, 0.025);
    def.young = 2e4, def.poisson = 0.3, def.damping = 20, def.friction = 1;
    palpa_body *cube = NULL;
    bench_check(b, palpa_add_soft_body(world, &def, &cube));
    palpa_free_mesh(&mesh);
    return cube;
}

/* The fingers close in 0.3 s, each pair to a width of its own, and then the arm rises for 0.7 s. */
static void find_targets(size_t scene, double time, double q[JOINTS])
{
    static const double low[JOINTS] = {0, 0.838, 0, 1.912, 0, 0.392},
                        high[JOINTS] = {0, 0.451, 0, 1.93, 0, 0.76};
    for (size_t j = 0; j < JOINTS; j++)
        q[j] = low[j] + fmax(time - 0.3, 0) / 0.7 * (high[j] - low[j]);
    q[7] = 0.03 - fmin(time / 0.3, 1) * (0.009 + 2e-5 * (double)scene);
}

static void lift_cubes(bench *b, const char *part, size_t count)
{
    palpa_robot *robot = make_robot(palpa_default_robot_shape_def(PALPA_ARM));
    palpa_world *world = world_with_floor(b);
    palpa_body *cube = add_cube(b, world);
    double targets[ARMS][JOINTS];
    uint32_t links[JOINTS] = {1, 2, 3, 4, 5, 6, 7, 8};
    find_targets(0, 0, targets[0]);
    palpa_jointed_def def = palpa_default_jointed_def();
    def.q = targets[0];
    def.friction = 1;
    palpa_jointed_body *arm = NULL;
    bench_check(b, palpa_add_jointed_body(world, robot, &def, &arm));
    bench_check(b, palpa_grow_batch(world, 0, count - 1));
    bench_check(b, palpa_prepare_world(world));
    const double began = bench_now_ms();
    for (int step = 1; step <= 100; step++) {
        for (size_t k = 0; k < count; k++)
            find_targets(k, step * STEP, targets[k]);
        bench_check(b, palpa_set_batch_motors(arm, NULL, palpa_indices(links, JOINTS),
                                              &(palpa_motor){.mode = PALPA_MOTOR_POSITION},
                                              palpa_doubles(targets[0], count)));
        bench_check(b, palpa_step_world(world, STEP));
    }
    bench_report_part(b, part, "real_time", 1000 * (double)count / (bench_now_ms() - began));
    for (size_t k = 0; k < count; k++) {
        palpa_body_state state = {.size = sizeof state};
        bench_check(b, palpa_read_body_state(palpa_batch_body(cube, k), &state));
        if (state.min[2] < 0.1)
            bench_fail("arm %zu has dropped its cube", k);
    }
    palpa_destroy_world(world);
    palpa_destroy_robot(robot);
}

void run_benchmark(bench *b)
{
    drop_chain(b, "chain", 0);
    drop_chain(b, "chain_30_active", 30);
    lift_cubes(b, "arm", 1);
    lift_cubes(b, "64_arms", ARMS);
}
