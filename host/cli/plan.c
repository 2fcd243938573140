#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plan.h"

static const double warm_up_limit = 0.05; /* s: enough to launch the search's kernels */

static char *seed, *time_limit, *folder, *format;
static int picture;

static struct poptOption options[] = {
    {"seed", 0, POPT_ARG_STRING, (void *)&seed, 0, "in place of the scene's, which is 0 by default",
     "S"},
    {"time-limit", 0, POPT_ARG_STRING, (void *)&time_limit, 0, "in place of the scene's",
     "SECONDS"},
    {"out", 0, POPT_ARG_STRING, (void *)&folder, 0, "write path.csv, frames and playback.json",
     "DIR"},
    {"format", 0, POPT_ARG_STRING, (void *)&format, 0, "of the frames; vtu by default", "vtu|ply"},
    {"png", 0, POPT_ARG_NONE, &picture, 0, "also draw the path", NULL},
    POPT_TABLEEND};

typedef struct job {
    palpa_scene *scene;
    palpa_scene_plan *plan;
    palpa_search search;
    palpa_recording_def output;
    cli_progress_bar bar;
} job;

static cli_code read_options(job *j)
{
    if (seed) {
        char *end = NULL;
        errno = 0;
        j->search.seed = strtoull(seed, &end, 10);
        if (*seed < '0' || *seed > '9' || *end || errno)
            return cli_report(CLI_BAD_USAGE,
                              "plan: --seed is \"%s\", but must be a whole number, from 0", seed);
    }
    double *limit = &j->search.time_limit;
    if (time_limit && !(cli_parse_numbers(time_limit, 1, limit) && *limit > 0))
        return cli_report(CLI_BAD_USAGE,
                          "plan: --time-limit is \"%s\", but must be a number of seconds, above 0",
                          time_limit);
    return cli_read_recording_options("plan", folder, format, picture, &j->output);
}

/* Anew for each run, so that none has an earlier one's roadmap. */
static cli_code prepare(cli_call *call, job *j)
{
    palpa_error error;
    palpa_destroy_scene_plan(j->plan);
    const double start = cli_now_ms();
    CLI_TRY(cli_check(palpa_create_scene_plan(j->scene, call->context, &j->plan, &error),
                      error.message));
    const palpa_scene_plan_info *info = palpa_describe_scene_plan(j->plan);
    call->build_ms = info->build_ms;
    call->prepare_ms = cli_now_ms() - start - info->build_ms;
    j->search.seed = seed ? j->search.seed : info->search.seed;
    j->search.time_limit = time_limit ? j->search.time_limit : info->search.time_limit;
    cli_print_new_warnings(j->scene);
    return CLI_DONE;
}

static cli_code search(job *j, double limit, double *ms)
{
    palpa_error error;
    const palpa_search asked = {j->search.seed, limit, {cli_advance_bar, &j->bar}};
    const double start = cli_now_ms();
    const palpa_status status = palpa_search_scene_plan(j->plan, &asked, &error);
    *ms = cli_now_ms() - start;
    if (status == PALPA_CANCELLED)
        return cli_report(CLI_FAILED, "interrupted after %.1f s, with no path yet", 1e-3 * *ms);
    return cli_check(status, error.message);
}

/* A search may take all of its time limit, so without --repeat the warm-up is only a short one. */
static cli_code time_searches(cli_call *call, job *j, double *ms)
{
    double times[CLI_MAX_RUNS], build_ms[CLI_MAX_RUNS], first_ms = 0;
    const bool warms_briefly = call->json && !call->repeat;
    for (int run = 0; run < cli_run_count(call) + warms_briefly; run++) {
        const int slot = warms_briefly ? 0 : run;
        CLI_TRY(prepare(call, j));
        const double limit = j->search.time_limit;
        CLI_TRY(search(j, warms_briefly && run == 0 ? fmin(limit, warm_up_limit) : limit,
                       &times[slot]));
        build_ms[slot] = call->build_ms;
        first_ms = run ? first_ms : call->prepare_ms;
    }
    cli_show_progress("", 1);
    *ms = cli_median(call, times);
    call->build_ms = cli_median(call, build_ms);
    call->prepare_ms = first_ms;
    call->skipped_warm_run = !call->json && !call->repeat;
    return CLI_DONE;
}

static cli_code write_files(job *j)
{
    palpa_error error;
    j->bar = (cli_progress_bar){"writing", -1};
    j->output.progress = (palpa_progress){cli_advance_bar, &j->bar};
    CLI_TRY(cli_check(palpa_write_scene_plan(j->plan, &j->output, &error), error.message));
    cli_show_progress("", 1);
    return CLI_DONE;
}

static cli_code run_job(cli_call *call, job *j)
{
    palpa_error error;
    double ms = 0;
    CLI_TRY(read_options(j));
    CLI_TRY(cli_check(palpa_read_scene(call->operands[0], &j->scene, &error), error.message));
    cli_print_new_warnings(j->scene);
    CLI_TRY(cli_open_context(call));
    CLI_TRY(folder ? prepare(call, j) : CLI_DONE);
    cli_catch_interrupts();
    /* With no path yet, this clears an earlier one, and fails now if the folder is unfit. */
    CLI_TRY(folder ? write_files(j) : CLI_DONE);
    j->bar = (cli_progress_bar){"planning", -1};
    CLI_TRY(time_searches(call, j, &ms));
    if (folder)
        CLI_TRY(write_files(j));
    const palpa_scene_plan_info *info = palpa_describe_scene_plan(j->plan);
    cli_report_plan(call, info, j->search.seed);
    cli_report_times(call, ms);
    if (folder && info->path->count)
        cli_print(call, "wrote path.csv, %splayback.json and %zu frames to %s\n",
                  picture ? "path.png, " : "", info->path->count, folder);
    return CLI_DONE;
}

static cli_code run(cli_call *call)
{
    job j = {0};
    const cli_code code = run_job(call, &j);
    palpa_destroy_scene_plan(j.plan);
    palpa_destroy_scene(j.scene);
    return code;
}

const cli_command cli_plan = {.name = "plan",
                              .operands = {"SCENE"},
                              .summary =
                                  "Find a path for a robot, a part, a soft body or a catheter",
                              .example = "palpa plan examples/plan_room.json --out out/room --png",
                              .options = options,
                              .run = run};
