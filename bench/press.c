/* The main job: a probe presses 15 mm into the top of a body 0.2 m long, whose base is pinned, and
 * withdraws, in steps of 10 ms. Everything that a step does is timed. It runs again with the
 * spherical hash, which must end in the same state. */
#include <math.h>

#include "support/bench.h"
#include "support/soft.h"

#define DEPTH 0.015
#define CLEARANCE 0.002
#define STEP 0.01

enum {
    STEPS = 200
};

static palpa_body *add_probe(bench *b, palpa_world *world, palpa_pose pose)
{
    const palpa_shape_def shape = palpa_default_shape_def(PALPA_TOOL);
    palpa_mesh mesh = bench_shape(&shape);
    palpa_body *probe = bench_rigid_body(b, world, &mesh, PALPA_KINEMATIC, pose);
    palpa_free_mesh(&mesh);
    return probe;
}

typedef struct outcome {
    palpa_world *world;
    double real_time_factor, slowest, peak;
} outcome;

static outcome press(bench *b, const palpa_mesh *mesh, palpa_mesh_measures box,
                     palpa_contact_method method)
{
    const double *top = bench_summit(mesh, &box);
    palpa_world *world = bench_pinned_organ(b, mesh, &box, method);
    palpa_body *probe = add_probe(b, world, palpa_pose_at(top[0], top[1], top[2] + CLEARANCE));
    bench_check(b, palpa_prepare_world(world));

    double peak = 0, slowest = 0;
    const double began = bench_now_ms();
    for (int i = 1; i <= STEPS; i++) {
        const double down = (CLEARANCE + DEPTH) * (1 - fabs(2.0 * i / STEPS - 1));
        const double step_began = bench_now_ms();
        bench_check(
            b, palpa_move_body(probe, palpa_pose_at(top[0], top[1], top[2] + CLEARANCE - down)));
        bench_check(b, palpa_step_world(world, STEP));
        slowest = fmax(slowest, bench_now_ms() - step_began);
        peak = fmax(peak, palpa_body_wrench(probe).force[2]);
    }
    return (outcome){world, STEPS * STEP * 1e3 / (bench_now_ms() - began), slowest, peak};
}

static void report_hashed(bench *b, outcome hashed, palpa_world *plain)
{
    uint64_t hashes[2];
    bench_check(b, palpa_hash_world(plain, &hashes[0]));
    bench_check(b, palpa_hash_world(hashed.world, &hashes[1]));
    if (hashes[0] != hashes[1])
        bench_fail("the spherical hash has changed the outcome");
    palpa_world_stats stats = {.size = sizeof stats};
    bench_check(b, palpa_read_world_stats(hashed.world, &stats));
    bench_report(b, "spherical_real_time_factor", hashed.real_time_factor);
    bench_report(b, "spherical_search_ms", stats.search_ms);
    bench_report(b, "spherical_updates", (double)stats.hash_updates);
    bench_report(b, "spherical_rebins", (double)stats.hash_rebins);
    bench_report(b, "spherical_fallback_share", (double)stats.fallback_steps / STEPS);
    palpa_destroy_world(hashed.world);
}

void run_benchmark(bench *b)
{
    const palpa_shape_def shape = palpa_default_shape_def(PALPA_ORGAN);
    palpa_mesh mesh = bench_mesh(b, &shape);
    const palpa_mesh_measures box = bench_resize(&mesh, 0.2);
    const outcome plain = press(b, &mesh, box, PALPA_BVH);
    palpa_world *world = plain.world;
    report_hashed(b, press(b, &mesh, box, PALPA_SPHERICAL), world);
    bench_report(b, "real_time_factor", plain.real_time_factor);
    bench_report(b, "slowest_step_ms", plain.slowest);
    bench_report(b, "peak_force", plain.peak);
    bench_report_stages(b, world);
    palpa_destroy_world(world);
    palpa_free_mesh(&mesh);
}
