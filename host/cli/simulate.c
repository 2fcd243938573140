#include "simulate.h"

#include <math.h>
#include <stdlib.h>

static char *folder, *format;
static int pictures, profile;
static palpa_recording_def output;

static struct poptOption options[] = {
    {"out", 0, POPT_ARG_STRING, (void *)&folder, 0, "write frames, scene.pvd and forces.csv",
     "DIR"},
    {"format", 0, POPT_ARG_STRING, (void *)&format, 0, "of the frames; vtu by default", "vtu|ply"},
    {"png", 0, POPT_ARG_NONE, &pictures, 0, "also draw each frame, and plot the force", NULL},
    {"profile", 0, POPT_ARG_NONE, &profile, 0, "time each kernel", NULL},
    POPT_TABLEEND};

static cli_code step_to_end(palpa_scene *scene, palpa_recording *recording, cli_progress_bar *bar,
                            cli_scene_times *times)
{
    const size_t count = palpa_scene_step_count(scene);
    for (size_t step = 0; step < count; step++) {
        if (!cli_advance_bar(bar, (double)step / (double)count))
            return cli_report(CLI_FAILED, "interrupted after %zu of %zu steps", step, count);
        palpa_error error;
        const double start = cli_now_ms();
        CLI_TRY(cli_check(palpa_step_scene(scene, &error), error.message));
        const double stepped = cli_now_ms();
        times->ms += stepped - start;
        if (recording) {
            CLI_TRY(cli_check(palpa_record_frame(recording, &error), error.message));
            times->output_ms += cli_now_ms() - stepped;
        }
    }
    return CLI_DONE;
}

static cli_code record_to_end(palpa_scene *scene, cli_progress_bar *bar, cli_scene_times *times)
{
    cli_progress_bar drawing = {"drawing", -1};
    palpa_recording_def def = output;
    def.progress = (palpa_progress){cli_advance_bar, &drawing};

    palpa_recording *recording;
    palpa_error error;
    times->output_ms -= cli_now_ms();
    CLI_TRY(cli_check(palpa_begin_recording(scene, &def, &recording, &error), error.message));
    times->output_ms += cli_now_ms();
    cli_catch_interrupts();
    const cli_code code = step_to_end(scene, recording, bar, times);
    times->output_ms -= cli_now_ms();
    const palpa_status ended = palpa_end_recording(recording, &error);
    times->output_ms += cli_now_ms();
    const cli_code end_code = cli_check(ended, error.message);
    if (ended == PALPA_CANCELLED || (ended == PALPA_OK && code != CLI_DONE))
        return cli_report(CLI_FAILED, "the frames so far are in %s", folder);
    return end_code;
}

static cli_code start_world(const cli_call *call, palpa_scene *scene, bool first,
                            cli_progress_bar *bar, cli_scene_times *times)
{
    palpa_error error;
    times->prepare_ms -= cli_now_ms();
    CLI_TRY(cli_check(
        palpa_start_scene(scene, call->context, (palpa_progress){cli_advance_bar, bar}, &error),
        error.message));
    cli_print_new_warnings(scene);
    if (first)
        CLI_TRY(cli_introduce_bodies(call, scene));
    if (palpa_prepare_world(palpa_scene_world(scene)) != PALPA_OK)
        return cli_report(CLI_FAILED, "%s: %s", call->operands[0],
                          palpa_context_message(call->context));
    times->build_ms = palpa_scene_build_ms(scene);
    times->prepare_ms += cli_now_ms() - times->build_ms;
    return CLI_DONE;
}

/* Only the last run is recorded and profiled. All give the same bits. */
static cli_code run_scene(cli_call *call, palpa_scene *scene)
{
    static cli_progress_bar bar = {"simulating", -1};
    static palpa_world_stats stats[CLI_MAX_RUNS];
    double ms[CLI_MAX_RUNS], sorted_ms[CLI_MAX_RUNS], build_ms[CLI_MAX_RUNS],
        prepare_ms[CLI_MAX_RUNS];
    cli_scene_times times = {0};
    const int last = cli_run_count(call) - 1;
    for (int run = 0; run <= last; run++) {
        times = (cli_scene_times){0};
        CLI_TRY(start_world(call, scene, run == 0, &bar, &times));
        if (profile)
            CLI_TRY(cli_check_in(call, palpa_time_kernels(call->context, true)));
        CLI_TRY(folder && run == last ? record_to_end(scene, &bar, &times)
                                      : step_to_end(scene, NULL, &bar, &times));
        stats[run].size = sizeof stats[run];
        CLI_TRY(cli_check_in(call, palpa_read_world_stats(palpa_scene_world(scene), &stats[run])));
        ms[run] = sorted_ms[run] = times.ms;
        build_ms[run] = times.build_ms;
        prepare_ms[run] = times.prepare_ms;
    }
    cli_show_progress("", 1);

    times.ms = cli_median(call, sorted_ms);
    times.build_ms = cli_median(call, build_ms);
    times.prepare_ms = cli_median(call, prepare_ms);
    int typical = last;
    for (int run = 1; run < last; run++)
        if (fabs(ms[run] - times.ms) < fabs(ms[typical] - times.ms))
            typical = run;
    CLI_TRY(cli_report_scene(call, scene, &times, &stats[typical]));
    if (folder)
        cli_print(call, "wrote %zu frames%s to %s in %.0f ms\n", palpa_scene_frame(scene) + 1,
                  pictures ? " and their pictures" : "", folder, times.output_ms);
    return profile ? cli_report_kernels(call) : CLI_DONE;
}

static cli_code run(cli_call *call)
{
    CLI_TRY(cli_read_recording_options("simulate", folder, format, pictures, &output));
    palpa_scene *scene;
    palpa_error error;
    CLI_TRY(cli_check(palpa_read_scene(call->operands[0], &scene, &error), error.message));
    cli_print_new_warnings(scene);
    cli_code code = cli_open_context(call);
    if (code == CLI_DONE)
        code = run_scene(call, scene);
    palpa_destroy_scene(scene);
    return code;
}

const cli_command cli_simulate = {.name = "simulate",
                                  .operands = {"SCENE"},
                                  .summary = "Run a scene of soft and rigid bodies",
                                  .example =
                                      "palpa simulate examples/press.json --out out/press --png",
                                  .options = options,
                                  .run = run};
