/* A catheter of 100 cm by 1.35 mm with 2,500 joints, in twenty generated arteries, each with its
 * own seed. It is planned with a tenth of its joints active; and then again with the tip that this
 * chose, with a tenth and with all. Times are the processor's. --large also prints each artery. */
#include <math.h>
#include <string.h>
#include <time.h>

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

enum {
    CHOOSING_MS,
    PLAN_MS,
    ALL_ACTIVE_MS,
    END_GAP,
    MEAN_GAP,
    WORST_GAP,
    WALL_FORCE_ERROR,
    BASE_FORCE_ERROR,
    MEASURES
};

/* From a tip to the place that is that share of the way from one other to the next. */
static double find_gap(const double *tip, const double *from, const double *to, double share)
{
    double gap = 0;
    for (int x = 0; x < 3; x++)
        gap = hypot(gap, tip[x] - (1 - share) * from[x] - share * to[x]);
    return gap;
}

/* Between the pushed tips, in diameters: where pushing ends, and at equal insertions before. */
static void compare_tips(const palpa_catheter_plan *a, const palpa_catheter_plan *b, double size,
                         double *row)
{
    const double *end = tip_of(b, b->pushed_count - 1);
    row[END_GAP] = find_gap(tip_of(a, a->pushed_count - 1), end, end, 0) / size;
    double sum = 0, before = 0;
    for (size_t i = 1, k = 1; i < a->pushed_count; i++) {
        const double insertion = a->states[i].insertion;
        while (k < b->pushed_count && b->states[k].insertion < insertion)
            k++;
        if (k == b->pushed_count)
            break;
        const double from = b->states[k - 1].insertion, to = b->states[k].insertion;
        const double gap = find_gap(tip_of(a, i), tip_of(b, k - 1), tip_of(b, k),
                                    (insertion - from) / (to - from));
        row[WORST_GAP] = fmax(row[WORST_GAP], gap / size);
        sum += gap * (insertion - before);
        before = insertion;
    }
    row[MEAN_GAP] = sum / before / size;
}

static double time_plan(bench *b, palpa_catheter_def def, size_t active, palpa_catheter_plan *plan)
{
    def.active = active;
    const clock_t start = clock();
    bench_check(b, palpa_plan_catheter(b->context, &def, plan));
    if (plan->path.outcome != PALPA_PATH_FOUND)
        bench_fail("seed %d: %s", (int)def.search.seed, plan->path.reason);
    return 1e3 * (double)(clock() - start) / CLOCKS_PER_SEC;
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

/* Counts those that arrive by pushing. */
static void run_artery(bench *b, uint64_t seed, double *row, double arrived[2])
{
    palpa_course artery;
    palpa_catheter_def def = make_job(seed, &artery);
    palpa_catheter_plan tenth, all;
    row[CHOOSING_MS] = time_plan(b, def, JOINTS / 10, &tenth);
    def.tip_length = fmax(tenth.tip_length, def.diameter);
    def.tip_angle = tenth.tip_angle;
    palpa_free_catheter_plan(&tenth);
    row[PLAN_MS] = time_plan(b, def, JOINTS / 10, &tenth);
    row[ALL_ACTIVE_MS] = time_plan(b, def, JOINTS, &all);
    compare_tips(&tenth, &all, def.diameter, row);
    row[WALL_FORCE_ERROR] = fabs(tenth.peak_wall_force / all.peak_wall_force - 1);
    row[BASE_FORCE_ERROR] = fabs(tenth.peak_base_force / all.peak_base_force - 1);
    arrived[0] += tenth.arrives;
    arrived[1] += all.arrives;
    palpa_free_catheter_plan(&tenth);
    palpa_free_catheter_plan(&all);
    palpa_free_mesh(&artery.mesh);
}

void run_benchmark(bench *b)
{
    static const char *const keys[MEASURES] = {
        "choosing_ms", "plan_ms",   "all_active_ms",    "end_gap",
        "mean_gap",    "worst_gap", "wall_force_error", "base_force_error"};
    double columns[MEASURES][SEEDS], arrived[2] = {0, 0};
    for (size_t i = 0; i < SEEDS; i++) {
        double row[MEASURES] = {0};
        run_artery(b, i + 1, row, arrived);
        for (int k = 0; k < MEASURES; k++) {
            columns[k][i] = row[k];
            if (b->large)
                fprintf(stderr, "%.4g%c", row[k], k + 1 < MEASURES ? ' ' : '\n');
        }
    }
    for (int k = 0; k < MEASURES; k++)
        bench_report(b, keys[k], bench_median(columns[k], SEEDS));
    bench_report(b, "arrived", arrived[0]);
    bench_report(b, "all_active_arrived", arrived[1]);
}
