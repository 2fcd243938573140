/* A catheter of 100 cm by 1.35 mm with 2,500 joints, in twenty generated arteries, each with its
 * own seed. --scene is `both`, the default, or `tenth` to leave out the runs with all joints
 * active. With --large, also prints each run. */
#include <math.h>
#include <string.h>

#include "palpa/catheter.h"
#include "palpa/course.h"
#include "support/bench.h"

enum {
    SEEDS = 20,
    JOINTS = 2500
};

static const double *tip_of(const palpa_catheter_plan *plan, size_t waypoint)
{
    return plan->path.waypoints + (waypoint + 1) * plan->path.width - 3;
}

/* The farthest that one pushed tip gets from the other at the same insertion. */
static double find_tip_gap(const palpa_catheter_plan *a, const palpa_catheter_plan *b)
{
    double most = 0;
    for (size_t i = 0, k = 1; i < a->pushed_count; i++) {
        const double insertion = a->states[i].insertion;
        while (k < b->pushed_count && b->states[k].insertion < insertion)
            k++;
        if (k == b->pushed_count)
            break;
        const double before = b->states[k - 1].insertion;
        const double share = (insertion - before) / (b->states[k].insertion - before);
        double squared = 0;
        for (int x = 0; x < 3; x++) {
            const double other = (1 - share) * tip_of(b, k - 1)[x] + share * tip_of(b, k)[x];
            squared += (tip_of(a, i)[x] - other) * (tip_of(a, i)[x] - other);
        }
        most = fmax(most, sqrt(squared));
    }
    return most;
}

static double time_plan(bench *b, palpa_catheter_def def, size_t active, palpa_catheter_plan *plan)
{
    def.active = active;
    const double start = bench_now_ms();
    bench_check(b, palpa_plan_catheter(b->context, &def, plan));
    const double time = bench_now_ms() - start;
    if (plan->path.outcome != PALPA_PATH_FOUND)
        bench_fail("seed %d: %s", (int)def.search.seed, plan->path.reason);
    if (b->large)
        fprintf(stderr, "seed %d, %zu active: %.0f ms, miss %.2g, tip %.2g, forces %.3g %.3g\n",
                (int)def.search.seed, active, time, plan->miss, plan->tip_angle,
                plan->peak_wall_force, plan->peak_base_force);
    return time;
}

static palpa_catheter_def make_job(uint64_t seed, palpa_course *artery)
{
    palpa_course_def wanted = palpa_default_course_def(PALPA_ARTERY);
    wanted.seed = seed;
    palpa_error error;
    if (palpa_make_course(&wanted, artery, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    palpa_catheter_def def = palpa_default_catheter_def();
    def.search = (palpa_search){.seed = seed, .time_limit = INFINITY};
    def.vessel = (palpa_walls){palpa_doubles(artery->mesh.vertices, artery->mesh.vertex_count),
                               palpa_indices(artery->mesh.triangles, artery->mesh.triangle_count)};
    memcpy(def.entry, artery->start, sizeof def.entry);
    memcpy(def.target, artery->goal, sizeof def.target);
    def.direction[0] = 1;
    def.length = 1;
    def.joints = JOINTS;
    return def;
}

void run_benchmark(bench *b)
{
    const bool has_all = !b->scene || strcmp(b->scene, "both") == 0;
    if (!has_all && strcmp(b->scene, "tenth") != 0)
        bench_fail("the scenes are both and tenth");
    double times[2][SEEDS], gaps[SEEDS], errors[SEEDS], arrived[2] = {0, 0}, close = 0;
    for (size_t i = 0; i < SEEDS; i++) {
        palpa_course artery;
        const palpa_catheter_def def = make_job(i + 1, &artery);
        palpa_catheter_plan tenth, all = {0};
        times[0][i] = time_plan(b, def, JOINTS / 10, &tenth);
        if (has_all) {
            times[1][i] = time_plan(b, def, JOINTS, &all);
            gaps[i] = find_tip_gap(&tenth, &all) / def.diameter;
            errors[i] = fabs(tenth.peak_base_force / all.peak_base_force - 1);
            close += gaps[i] <= 1;
            if (b->large)
                fprintf(stderr, "tips %.2g diameters apart\n", gaps[i]);
        }
        arrived[0] += tenth.arrives;
        arrived[1] += all.arrives;
        palpa_free_catheter_plan(&tenth);
        palpa_free_catheter_plan(&all);
        palpa_free_mesh(&artery.mesh);
    }
    bench_report(b, "plan_ms", bench_median(times[0], SEEDS));
    bench_report(b, "arrived", arrived[0]);
    if (!has_all)
        return;
    bench_report(b, "all_active_ms", bench_median(times[1], SEEDS));
    bench_report(b, "all_active_arrived", arrived[1]);
    bench_report(b, "tip_gap_diameters", bench_median(gaps, SEEDS));
    bench_report(b, "tips_within_a_diameter", close);
    bench_report(b, "base_force_error", bench_median(errors, SEEDS));
}
