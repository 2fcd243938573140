#include <inttypes.h>
#include <stdlib.h>

#include "geometry/vector.h"
#include "haptics.h"

enum {
    WIDTH = 1200,
    HEIGHT = 720
};

static double force_size(const palpa_felt *row)
{
    return dvec_length(dvec_at(row->feedback.force, 0));
}

/* Warns of each flag that was raised, and returns how many ticks had each. */
static json_t *report_flags(const cli_haptic_run *run, const palpa_named_record *hand)
{
    static const struct {
        palpa_tick_flag flag;
        const char *key, *meaning;
    } flags[] = {{PALPA_TICK_WAITING, "waiting", "there was no model yet"},
                 {PALPA_TICK_STALLED, "stalled", "the simulation was overdue"},
                 {PALPA_TICK_FAILED, "failed", "the simulation had failed"},
                 {PALPA_TICK_BAD_INPUT, "bad_input", "there was no valid reading"},
                 {PALPA_TICK_JUMPED, "jumped", "the tool was being eased after a jump"},
                 {PALPA_TICK_SATURATED, "saturated", "the device was at its limit"}};
    json_t *counts = json_object();
    for (size_t f = 0; f < sizeof flags / sizeof *flags; f++) {
        size_t count = 0;
        double first = 0;
        for (size_t i = 0; i < hand->record.count; i++)
            if ((hand->record.rows[i].feedback.flags & flags[f].flag) && count++ == 0)
                first = run->start + hand->record.rows[i].time;
        json_object_set_new(counts, flags[f].key, json_integer((json_int_t)count));
        if (count > 0)
            cli_report(CLI_DONE, "warning: %s: %s in %zu ticks, first at %.3f s", hand->name,
                       flags[f].meaning, count, first);
    }
    return counts;
}

static cli_code report_hand(const cli_call *call, const cli_haptic_run *run, size_t index,
                            json_t *tools)
{
    const palpa_named_record *hand = &run->hands[index];
    palpa_tool_state state = {.size = sizeof state};
    CLI_TRY(cli_check_in(call, palpa_read_tool_state(run->tools[index], &state)));
    double force = 0, torque = 0, when = 0;
    for (size_t i = 0; i < hand->record.count; i++) {
        const palpa_felt *row = &hand->record.rows[i];
        when = force_size(row) > force ? row->time : when;
        force = fmax(force, force_size(row));
        torque = fmax(torque, dvec_length(dvec_at(row->feedback.torque, 0)));
    }
    json_object_set_new(tools, hand->name,
                        json_pack("{sf sf sf sb so}", "peak_force", force, "peak_torque", torque,
                                  "model_ms", state.model_ms, "is_grasping", state.is_grasping,
                                  "flags", report_flags(run, hand)));
    cli_print(call, "%s: at most %.4g N, at %.3f s, and %.3g N m%s\n", hand->name, force,
              run->start + when, torque, state.is_grasping ? "; grasping at the end" : "");
    return CLI_DONE;
}

cli_code cli_report_haptics(cli_call *call, const cli_haptic_run *run)
{
    const palpa_run_stats *stats = &run->stats;
    const palpa_servo_stats *servo = &stats->servo;
    const double hertz = stats->speed / run->def.step;
    json_t *tools = json_object();
    cli_set(call, "tools", tools);
    for (size_t i = 0; i < run->count; i++)
        CLI_TRY(report_hand(call, run, i, tools));
    cli_set(call, "ticks", json_integer((json_int_t)servo->ticks));
    cli_set(call, "tick_us",
            json_pack("{sf sf sf}", "median", servo->median_us, "p999", servo->p999_us, "max",
                      servo->max_us));
    cli_set(call, "late_ticks", json_integer((json_int_t)servo->late_ticks));
    cli_set(call, "skipped_ticks", json_integer((json_int_t)servo->skipped_ticks));
    cli_set(call, "simulation_hz", json_real(hertz));
    cli_set(call, "steps", json_integer((json_int_t)stats->steps));
    cli_set(call, "step_ms", json_real(stats->step_ms));
    cli_set(call, "speed", json_real(stats->speed));
    cli_set(call, "real_time", json_boolean(run->def.real_time));
    cli_set(call, "has_priority", json_boolean(servo->has_priority));

    cli_print(call, "  ticks      %" PRIu64 " at %g Hz, in %s time", servo->ticks, run->def.rate,
              run->def.real_time ? "real" : "virtual");
    if (run->def.real_time)
        cli_print(call, ", %s priority; %" PRIu64 " late, %" PRIu64 " skipped",
                  servo->has_priority ? "with" : "without", servo->late_ticks,
                  servo->skipped_ticks);
    cli_print(call, "\n  a tick     %.1f us; 99.9%% within %.1f us, and all within %.1f us\n",
              servo->median_us, servo->p999_us, servo->max_us);
    cli_print(call, "  steps      %" PRIu64 " at %.4g Hz, which took %.2f ms each\n", stats->steps,
              hertz, stats->step_ms / fmax((double)stats->steps, 1));
    if (stats->overruns > 0 && stats->speed < 0.95)
        cli_report(CLI_DONE,
                   "warning: simulated time ran at %.2f of the clock's pace; use a longer --step "
                   "or a coarser mesh",
                   stats->speed);
    return CLI_DONE;
}

static palpa_status plot(const char *path, const cli_haptic_run *run, double *numbers,
                         palpa_picture picture, palpa_error *error)
{
    static const char *const parts[] = {"fx", "fy", "fz"};
    const bool alone = run->count == 1;
    const size_t rows = run->hands->record.count;
    palpa_series lines[PALPA_MAX_TOOLS];
    palpa_plot_def def = palpa_default_plot_def();
    def.title = alone ? "Force on the hand" : "Force on each hand";
    def.x_label = "time (s)";
    def.y_label = "force (N)";
    def.series = lines;
    def.series_count = alone ? 3 : run->count;
    for (size_t s = 0; s < def.series_count; s++) {
        const palpa_named_record *hand = &run->hands[alone ? 0 : s];
        double *values = numbers + (s + 1) * rows;
        for (size_t i = 0; i < rows; i++) {
            const palpa_felt *row = &hand->record.rows[i];
            numbers[i] = run->start + row->time;
            values[i] = alone ? row->feedback.force[s] : force_size(row);
        }
        lines[s] = (palpa_series){alone ? parts[s] : hand->name, numbers, values, rows};
    }
    const palpa_status status = palpa_draw_plot(&def, picture, error);
    return status == PALPA_OK ? palpa_write_png(path, picture, error) : status;
}

cli_code cli_plot_felt_forces(const char *path, const cli_haptic_run *run)
{
    double *numbers = calloc((run->count + 3) * run->hands->record.count + 1, sizeof *numbers);
    const palpa_picture picture = {calloc((size_t)WIDTH * HEIGHT, 3), WIDTH, HEIGHT};
    palpa_error error = {"out of host memory"};
    const palpa_status status =
        numbers && picture.pixels ? plot(path, run, numbers, picture, &error) : PALPA_OUT_OF_MEMORY;
    free(numbers);
    free(picture.pixels);
    return cli_check(status, error.message);
}
