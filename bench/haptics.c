/* Ticks at 1 kHz beside a simulation at 30 Hz, in real time, for --seconds each:
 *   rigid   a brush of 100 bristles is pressed on a block, and rubbed in circles that also turn it
 *   soft    the same on coarse tissue, since a model has room for only so many of its vertices
 *   press   the probe and the body of bench_press
 * A thread that only sleeps to its own deadlines runs beside each, and so under the same load. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "support/soft.h"

#define STEP (1.0 / 30)
#define PITCH 0.009 /* m, between bristles */
#define CLEARANCE 0.002

enum {
    BRISTLES = 10, /* along each side */
    NS_A_TICK = 1000000
};

typedef struct trial {
    bench *b;
    palpa_world *world;
    palpa_tool *tool;
    palpa_pose touching;
    double depth;
    bool rubs;
    double peak;           /* N; the servo thread's */
    double contacts, laps; /* summed over the steps under full load, and their number */
} trial;

static bool read_hand(void *user, double time, palpa_handle *handle)
{
    const trial *t = user;
    const double down = t->rubs ? fmin(2 * time, 1) : 1 - fabs(fmod(time, 2) - 1);
    const double rub = t->rubs * down, angle = M_PI * time;
    handle->pose = palpa_pose_turned((double[]){0, 0, 1}, 0.1 * rub * sin(1.3 * angle));
    const double offset[3] = {0.005 * rub * cos(angle), 0.005 * rub * sin(angle),
                              CLEARANCE - (CLEARANCE + t->depth) * down};
    palpa_place_point(t->touching, offset, handle->pose.position);
    return true;
}

static void write_hand(void *user, double time, const palpa_feedback *felt)
{
    (void)time;
    trial *t = user;
    t->peak = fmax(t->peak, felt->force[2]);
}

static bool count_contacts(void *user, double fraction)
{
    trial *t = user;
    palpa_tool_state state = {.size = sizeof state};
    bench_check(t->b, palpa_read_tool_state(t->tool, &state));
    if (fraction * t->b->seconds >= 0.5) {
        t->contacts += (double)state.contacts;
        t->laps++;
    }
    return true;
}

typedef struct idler {
    int64_t ticks, late;
} idler;

static int64_t now_ns(void)
{
    return (int64_t)(1e6 * bench_now_ms());
}

/* Counts as the servo does, but out of step with it, so that neither waits for the other. */
static void *idle(void *user)
{
    idler *loop = user;
    const int64_t began = now_ns() + NS_A_TICK / 2;
    for (int64_t tick = 0; tick < loop->ticks; tick++) {
        const int64_t due = began + tick * NS_A_TICK;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){due / 1000000000, due % 1000000000}, NULL);
        const int64_t missed = (now_ns() - due + NS_A_TICK / 2) / NS_A_TICK;
        loop->late += missed > 0;
        tick += missed;
    }
    return NULL;
}

static palpa_body *add_body(trial *t, palpa_mesh mesh, palpa_body_type type, palpa_pose pose)
{
    palpa_body *body = bench_rigid_body(t->b, t->world, &mesh, type, pose);
    palpa_free_mesh(&mesh);
    return body;
}

static void report(const trial *t, const char *part, const palpa_run_stats *stats, idler empty)
{
    bench *b = t->b;
    const palpa_servo_stats *servo = &stats->servo;
    palpa_tool_state state = {.size = sizeof state};
    bench_check(b, palpa_read_tool_state(t->tool, &state));
    bench_report_part(b, part, "contacts", t->contacts / fmax(t->laps, 1));
    bench_report_part(b, part, "peak_force", t->peak);
    bench_report_part(b, part, "tick_median_us", servo->median_us);
    bench_report_part(b, part, "tick_p999_us", servo->p999_us);
    bench_report_part(b, part, "tick_max_us", servo->max_us);
    bench_report_part(b, part, "late_ticks", (double)servo->late_ticks);
    bench_report_part(b, part, "empty_late_ticks", (double)empty.late);
    bench_report_part(b, part, "late_ratio",
                      (double)servo->late_ticks / fmax((double)empty.late, 1));
    bench_report_part(b, part, "step_ms", stats->step_ms / (double)stats->steps);
    bench_report_part(b, part, "model_share", state.model_ms / (stats->step_ms - state.model_ms));
    bench_report_part(b, part, "real_time_factor",
                      1e3 * STEP * (double)stats->steps / stats->step_ms);
    bench_report_part(b, part, "speed", stats->speed);
    bench_report(b, "has_priority", servo->has_priority);
}

/* Frees the mesh and the world. */
static void run(trial *t, const char *part, palpa_mesh tool)
{
    bench *b = t->b;
    palpa_handle start;
    read_hand(t, 0, &start);
    palpa_tool_def def = palpa_default_tool_def();
    def.body = add_body(t, tool, PALPA_RIGID, start.pose);
    def.device.read = read_hand;
    def.device.write = write_hand;
    def.device.user = t;
    palpa_haptics *haptics;
    bench_check(b, palpa_create_haptics(t->world, &haptics));
    bench_check(b, palpa_add_tool(haptics, &def, &t->tool));
    bench_check(b, palpa_prepare_haptics(haptics));

    palpa_run_def timing = palpa_default_run_def();
    timing.duration = b->seconds;
    timing.step = STEP;
    timing.real_time = true;
    timing.progress = (palpa_progress){count_contacts, t};
    palpa_run_stats stats = {.size = sizeof stats};
    idler empty = {.ticks = (int64_t)(1e3 * b->seconds)};
    pthread_t thread;
    if (pthread_create(&thread, NULL, idle, &empty) != 0)
        bench_fail("cannot start a thread");
    /* The servo's own, which is refused to both or to neither. */
    pthread_setschedparam(thread, SCHED_FIFO, &(struct sched_param){.sched_priority = 40});
    bench_check(b, palpa_run_haptics(haptics, &timing, &stats));
    pthread_join(thread, NULL);
    report(t, part, &stats, empty);
    palpa_destroy_haptics(haptics);
    palpa_destroy_world(t->world);
}

/* Pyramids that stand on their points, at z = 0. Those lie on a shallow dome, of 0.05 mm. */
static palpa_mesh make_brush(void)
{
    static const uint32_t faces[12] = {0, 2, 1, 0, 3, 2, 0, 1, 3, 1, 2, 3};
    static const double corners[4][3] = {{0, 0, 0}, {0.4, 0, 2}, {-0.2, 0.35, 2}, {-0.2, -0.35, 2}};
    const size_t count = (size_t)4 * BRISTLES * BRISTLES;
    palpa_mesh mesh = {.vertices = bench_allocate(3 * count, sizeof(double)),
                       .triangles = bench_allocate(3 * count, sizeof(uint32_t)),
                       .vertex_count = count,
                       .triangle_count = count};
    for (size_t i = 0; i < 3 * count; i++) {
        const size_t bristle = i / 12, row = bristle / BRISTLES;
        const double x = (double)(bristle % BRISTLES) - (BRISTLES - 1) / 2.0,
                     y = (double)row - (BRISTLES - 1) / 2.0;
        const double place[3] = {x, y, 1.25e-4 * (x * x + y * y)};
        mesh.vertices[i] = PITCH * (place[i % 3] + corners[i / 3 % 4][i % 3]);
        mesh.triangles[i] = (uint32_t)(4 * bristle) + faces[i % 12];
    }
    return mesh;
}

static void rub(bench *b, bool soft)
{
    trial t = {b, bench_weightless_world(b), .touching = palpa_pose_at(0, 0, 0.01), .depth = 0.005,
               .rubs = true};
    const palpa_shape_def shape = {
        sizeof shape, PALPA_BOX, soft, {0.1, 0.1, 0.02}, .cells = {5, 5, 2}};
    palpa_mesh block = bench_shape(&shape);
    if (soft) {
        palpa_soft_body_def def = bench_tissue(&block);
        def.damping = 20;
        palpa_body *tissue;
        bench_check(b, palpa_add_soft_body(t.world, &def, &tissue));
        bench_check(b, palpa_pin_box(tissue, (double[]){-1, -1, -1}, (double[]){1, 1, -0.009}));
        palpa_free_mesh(&block);
    } else {
        add_body(&t, block, PALPA_STATIC, palpa_pose_at(0, 0, 0));
    }
    run(&t, soft ? "soft" : "rigid", make_brush());
}

static void press(bench *b)
{
    const palpa_shape_def shape = palpa_default_shape_def(PALPA_ORGAN),
                          probe = palpa_default_shape_def(PALPA_TOOL);
    palpa_mesh mesh = bench_mesh(b, &shape);
    const palpa_mesh_measures box = bench_resize(&mesh, 0.2);
    const double *top = bench_summit(&mesh, &box);
    trial t = {b, bench_pinned_organ(b, &mesh, &box, PALPA_BVH),
               .touching = palpa_pose_at(top[0], top[1], top[2]), .depth = 0.015};
    run(&t, "press", bench_shape(&probe));
    palpa_free_mesh(&mesh);
}

void run_benchmark(bench *b)
{
    if (!(b->seconds >= 1 && b->seconds <= 1e6))
        bench_fail("--seconds is %g, but must be from 1 to 1e6", b->seconds);
    rub(b, false);
    rub(b, true);
    press(b);
}
