/* The servo thread and the runner. The group "threads" is what ThreadSanitizer runs. Nothing here
 * depends on how fast the machine is. */
#include <stdlib.h>

#include "haptics/servo.h"
#include "support/worlds.h"

enum {
    MS = 1000000, /* ns */
    MOST_ROWS = 1000
};

#define RADIUS 0.005

/* A device that comes down at 10 mm/s, from 1 mm above a floor to 2 mm below, and keeps a log. */
typedef struct probe {
    double x;
    palpa_tool *tool;
    _Atomic size_t reads, writes;
    size_t lost_read, slow_read; /* which to fail, and which to delay; from 1 */
    palpa_felt rows[MOST_ROWS], last;
} probe;

static palpa_world *world;
static palpa_haptics *haptics;
static probe probes[2];

static palpa_handle handle_at(const probe *p, double time)
{
    return (palpa_handle){palpa_pose_at(p->x, 0, RADIUS + fmax(0.001 - 0.01 * time, -0.002)), 0};
}

static bool read_probe(void *user, double time, palpa_handle *handle)
{
    probe *p = user;
    *handle = handle_at(p, time);
    if (++p->reads == p->slow_read)
        pal_sleep_until(pal_now_ns() + (int64_t)50 * MS);
    return p->reads != p->lost_read;
}

static void write_probe(void *user, double time, const palpa_feedback *feedback)
{
    probe *p = user;
    p->last = (palpa_felt){time, *feedback};
    if (p->writes < MOST_ROWS)
        p->rows[p->writes] = p->last;
    p->writes++;
}

static void add_probe(probe *p, double x)
{
    *p = (probe){.x = x};
    palpa_shape_def ball = palpa_default_shape_def(PALPA_SPHERE);
    ball.radius = RADIUS;
    ball.cells[0] = ball.cells[1] = ball.cells[2] = 4;
    palpa_tool_def def = palpa_default_tool_def();
    def.body = add_rigid(world, shape_mesh(ball), PALPA_RIGID, handle_at(p, 0).pose, 0);
    def.device.read = read_probe;
    def.device.write = write_probe;
    def.device.user = p;
    OK(palpa_add_tool(haptics, &def, &p->tool));
    OK(palpa_prepare_haptics(haptics));
}

static void set_up(void)
{
    world = world_with_gravity(0, 0, -9.81);
    add_floor(world, 0);
    OK(palpa_create_haptics(world, &haptics));
    add_probe(probes, 0.1);
}

static void tear_down(void)
{
    palpa_destroy_haptics(haptics);
    palpa_destroy_world(world);
}

static void assert_ends_with_zero(const probe *p, uint64_t ticks)
{
    ck_assert_uint_eq(p->reads, ticks);
    ck_assert_uint_eq(p->writes, ticks + 1);
    ck_assert_double_eq(dvec_length(dvec_at(p->last.feedback.force, 0)), 0);
}

START_TEST(quantiles_are_those_of_the_sorted_times)
{
    pal_metronome *metronome = calloc(1, sizeof *metronome);
    ck_assert_double_eq(pal_metronome_stats(metronome).p999_us, 0);
    const uint64_t unit = (uint64_t)1 << (7 * _i);
    for (uint64_t i = 2000; i > 0; i--)
        pal_count_tick(metronome, unit * (i < 2000 ? i : 5000));
    const palpa_servo_stats stats = pal_metronome_stats(metronome);
    free(metronome);
    ck_assert_uint_eq(stats.ticks, 2000);
    ASSERT_NEAR(stats.median_us, 1.009 * (double)unit, 0.009);
    ASSERT_NEAR(stats.p999_us, 2.016 * (double)unit, 0.009);
    ASSERT_NEAR(stats.max_us, 5 * (double)unit, 1e-12);
}
END_TEST

typedef struct script {
    size_t steps, reads_at[32];
    size_t failing_step, last_step; /* from 1 */
    int64_t delay_ns;
} script;

static palpa_status advance(void *user, double dt)
{
    script *s = user;
    s->reads_at[s->steps++ % 32] = probes->reads;
    pal_sleep_until(pal_now_ns() + s->delay_ns);
    return s->steps == s->failing_step ? PALPA_STEP_FAILED : palpa_step_world(world, dt);
}

static bool go_on(void *user, double fraction)
{
    const script *s = user;
    ck_assert(fraction > 0 && fraction <= 1);
    return s->steps != s->last_step;
}

static palpa_run_def scripted(script *s, double duration)
{
    palpa_run_def def = palpa_default_run_def();
    def.duration = duration;
    def.step = 0.04;
    def.advance = advance;
    def.user = s;
    def.progress = (palpa_progress){go_on, s};
    return def;
}

START_TEST(in_virtual_time_a_step_comes_after_its_latency)
{
    script s = {0};
    palpa_run_def def = scripted(&s, 0.3);
    def.latency = 0.5 * _i;
    probes->lost_read = 7;
    palpa_run_stats stats = {.size = sizeof stats};
    OK(palpa_run_haptics(haptics, &def, &stats));
    ck_assert(stats.steps == 8 && stats.speed == 1 && stats.servo.late_ticks == 0);
    for (size_t step = 0; step < 7; step++)
        ck_assert_uint_eq(s.reads_at[step], 40 * step + 20 * (size_t)_i + 1);
    ck_assert_uint_eq(stats.servo.ticks, 301);
    assert_ends_with_zero(probes, 301);
    ck_assert_double_eq(probes->rows[300].time, 0.3);
    ck_assert(probes->rows[6].feedback.flags & stats.servo.flags[0] & PALPA_TICK_BAD_INPUT);
    ASSERT_NEAR(probes->rows[300].feedback.force[2], 1, 0.02);
}
END_TEST

START_TEST(virtual_time_gives_the_same_bits)
{
    static palpa_felt first[MOST_ROWS];
    palpa_run_def def = palpa_default_run_def();
    def.duration = 0.25;
    OK(palpa_run_haptics(haptics, &def, NULL));
    const uint64_t hash = world_hash(world);
    memcpy(first, probes->rows, sizeof first);
    tear_down();
    set_up();
    OK(palpa_run_haptics(haptics, &def, NULL));
    ck_assert(world_hash(world) == hash && first[250].feedback.force[2] > 0.5);
    for (size_t i = 0; i <= 250; i++)
        ck_assert_mem_eq(first[i].feedback.force, probes->rows[i].feedback.force,
                         sizeof first->feedback.force);
}
END_TEST

START_TEST(the_force_fades_after_a_failed_step)
{
    script s = {.failing_step = 9};
    const palpa_run_def def = scripted(&s, 0.35);
    palpa_run_stats stats = {.size = sizeof stats};
    ck_assert_int_eq(palpa_run_haptics(haptics, &def, &stats), PALPA_STEP_FAILED);
    ck_assert_uint_eq(stats.steps, 8);
    assert_ends_with_zero(probes, 841);
    ASSERT_NEAR(probes->rows[340].feedback.force[2], 1, 0.02);
    ck_assert(probes->rows[341].feedback.flags & PALPA_TICK_FAILED);
    ck_assert_double_eq_tol(probes->rows[840].feedback.force[2], 0, 0.01);
}
END_TEST

START_TEST(bad_runs_are_refused)
{
    palpa_run_def def = palpa_default_run_def();
    double *const numbers[] = {&def.duration, &def.step, &def.rate, &def.latency};
    const char *const names[] = {"duration", "step", "rate", "latency"};
    const double values[] = {NAN, -1, 1e9};
    for (size_t v = 0; v < 3; v++) {
        *numbers[_i] = values[v];
        ASSERT_REFUSED(palpa_run_haptics(haptics, &def, NULL), PALPA_INVALID_ARGUMENT, names[_i]);
    }
    palpa_servo *servo;
    ASSERT_REFUSED(palpa_start_servo(haptics, &(palpa_servo_def){0}, &servo),
                   PALPA_INVALID_ARGUMENT, "palpa_default_servo_def");
    ck_assert(!servo && probes->reads == 0);
    palpa_stop_servo(servo);
}
END_TEST

static void step_and_look(void)
{
    palpa_tool_state state = {.size = sizeof state};
    OK(palpa_step_haptics(haptics, 0.01));
    OK(palpa_read_tool_state(probes->tool, &state));
    pal_sleep_until(pal_now_ns() + (int64_t)5 * MS);
}

START_TEST(the_servo_ticks_beside_the_simulation_and_never_catches_up)
{
    probes->slow_read = 20;
    palpa_servo *servo;
    OK(palpa_start_servo(haptics, NULL, &servo));
    add_probe(probes + 1, -0.1);
    while (probes[1].writes < 400) {
        step_and_look();
        const uint64_t ticks = palpa_read_servo_stats(servo).ticks;
        ck_assert_uint_le(ticks, probes->writes);
    }
    const palpa_servo_stats stats = palpa_read_servo_stats(servo);
    palpa_stop_servo(servo);
    ck_assert(stats.late_ticks >= 1 && stats.skipped_ticks >= 48);
    ck_assert(stats.median_us > 0 && stats.median_us <= stats.p999_us &&
              stats.p999_us <= stats.max_us);
    ck_assert_double_ge(probes->rows[20].time - probes->rows[19].time, 0.05);
    for (size_t i = 1; i < 400; i++)
        ck_assert_double_gt(probes->rows[i].time - probes->rows[i - 1].time, 0.000499);
    assert_ends_with_zero(probes, probes->reads);
    assert_ends_with_zero(probes + 1, probes[1].reads);
}
END_TEST

static void *tick_alone(void *user)
{
    probe *p = user;
    for (int i = 0; i < 500; i++) {
        const palpa_feedback felt = palpa_tick(p->tool, handle_at(p, i * 1e-3), 1e-3);
        write_probe(p, i * 1e-3, &felt);
        pal_sleep_until(pal_now_ns() + MS);
    }
    return NULL;
}

START_TEST(two_threads_tick_two_tools_that_meet)
{
    add_probe(probes + 1, 0.1 + 2 * RADIUS + 0.0002);
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        ck_assert_int_eq(pthread_create(threads + i, NULL, tick_alone, probes + i), 0);
    while (probes[0].writes < 500 || probes[1].writes < 500)
        step_and_look();
    for (size_t i = 0; i < 2; i++) {
        pthread_join(threads[i], NULL);
        for (size_t row = 0; row < 500; row++)
            ck_assert_double_lt(dvec_length(dvec_at(probes[i].rows[row].feedback.force, 0)), 1.2);
    }
}
END_TEST

START_TEST(slow_steps_leave_no_backlog)
{
    script s = {.delay_ns = (int64_t)100 * MS};
    palpa_run_def def = scripted(&s, 0.4);
    def.real_time = true;
    def.rate = PALPA_MAX_TICK_RATE;
    palpa_run_stats stats = {.size = sizeof stats};
    OK(palpa_run_haptics(haptics, &def, &stats));
    ck_assert(stats.steps <= 4 && stats.overruns == stats.steps && stats.speed <= 0.4);
    ck_assert_uint_ge(stats.servo.ticks + stats.servo.skipped_ticks, 4001);
    ck_assert_uint_le(stats.servo.ticks, 4001);
    assert_ends_with_zero(probes, stats.servo.ticks);
}
END_TEST

START_TEST(a_run_ends_when_it_is_cancelled_or_has_faded)
{
    const bool fails = _i == 2;
    script s = {.last_step = 2, .failing_step = fails ? 2 : 0};
    palpa_run_def def = scripted(&s, 1000);
    def.real_time = _i > 0;
    palpa_run_stats stats = {.size = sizeof stats};
    ck_assert_int_eq(palpa_run_haptics(haptics, &def, &stats),
                     fails ? PALPA_STEP_FAILED : PALPA_CANCELLED);
    ck_assert_uint_eq(s.steps, 2);
    ck_assert_double_ge(probes->last.time, 0.039 + fails * PALPA_FADE_SECONDS); /* it was paced */
    ck_assert_int_eq(!!(stats.servo.flags[0] & PALPA_TICK_FAILED), fails);
    assert_ends_with_zero(probes, stats.servo.ticks);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "runs");
    tcase_add_checked_fixture(group, set_up, tear_down);
    tcase_add_loop_test(group, quantiles_are_those_of_the_sorted_times, 0, 3);
    tcase_add_loop_test(group, in_virtual_time_a_step_comes_after_its_latency, 0, 3);
    tcase_add_test(group, virtual_time_gives_the_same_bits);
    tcase_add_test(group, the_force_fades_after_a_failed_step);
    tcase_add_loop_test(group, bad_runs_are_refused, 0, 4);

    group = add_group(suite, "threads");
    tcase_add_checked_fixture(group, set_up, tear_down);
    tcase_add_test(group, the_servo_ticks_beside_the_simulation_and_never_catches_up);
    tcase_add_test(group, two_threads_tick_two_tools_that_meet);
    tcase_add_test(group, slow_steps_leave_no_backlog);
    tcase_add_loop_test(group, a_run_ends_when_it_is_cancelled_or_has_faded, 0, 3);
}
