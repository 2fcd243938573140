#include "haptics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double most_ticks = 2e7;

static char **tool_names, **replay_paths;
static char *model_name, *depth_name, *out, *plot, *folder;
static int real_time, pictures;

enum {
    STIFFNESS,
    MAX_FORCE,
    RATE,
    STEP,
    HERTZ,
    DAMPING, /* from here on, 0 is allowed */
    LATENCY,
    NUMBER_COUNT
};

static char *texts[NUMBER_COUNT];

/* In that order. */
static struct poptOption number_options[] = {
    {"stiffness", 0, POPT_ARG_STRING, (void *)&texts[STIFFNESS], 0,
     "of a rigid wall, in N/m; 500 by default", "K"},
    {"max-force", 0, POPT_ARG_STRING, (void *)&texts[MAX_FORCE], 0,
     "the device's greatest, in N; 10 by default", "F"},
    {"rate", 0, POPT_ARG_STRING, (void *)&texts[RATE], 0, "of the ticks; 1000 by default", "HZ"},
    {"step", 0, POPT_ARG_STRING, (void *)&texts[STEP], 0,
     "of the simulation; the scene's by default", "S"},
    {"simulation-hz", 0, POPT_ARG_STRING, (void *)&texts[HERTZ], 0, "the same, as a rate", "HZ"},
    {"damping", 0, POPT_ARG_STRING, (void *)&texts[DAMPING], 0,
     "of the coupling, in N s/m; 0 unless the scene describes a device", "B"},
    {"latency", 0, POPT_ARG_STRING, (void *)&texts[LATENCY], 0,
     "in virtual time, the share of a step that computing it takes; 0.5 by default", "SHARE"},
    POPT_TABLEEND};

static struct poptOption options[] = {
    {"tool", 0, POPT_ARG_ARGV, (void *)&tool_names, 0, "the body that a hand holds", "NAME"},
    {"replay", 0, POPT_ARG_ARGV, (void *)&replay_paths, 0,
     "that hand's time,x,y,z,qw,qx,qy,qz and perhaps jaw; give a pair for each hand", "CSV"},
    {"model", 0, POPT_ARG_STRING, (void *)&model_name, 0, "linear by default", "linear|penalty"},
    {"depth", 0, POPT_ARG_STRING, (void *)&depth_name, 0,
     "of the penalty: translational, the default, or generalized", "KIND"},
    {"real-time", 0, POPT_ARG_NONE, &real_time, 0,
     "tick from a servo thread by the clock, and not in repeatable virtual time", NULL},
    {"out", 0, POPT_ARG_STRING, (void *)&out, 0, "write each tick's force and torque", "CSV"},
    {"plot", 0, POPT_ARG_STRING, (void *)&plot, 0, "plot the force", "PNG"},
    {"frames", 0, POPT_ARG_STRING, (void *)&folder, 0, "write each step as `simulate` does", "DIR"},
    {"png", 0, POPT_ARG_NONE, &pictures, 0, "also draw those frames", NULL},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, number_options, 0, "The device and the rates:", NULL},
    POPT_TABLEEND};

typedef struct job {
    cli_call *call;
    double numbers[NUMBER_COUNT]; /* NaN for one that was not given */
    palpa_haptic_model model;
    palpa_scene *scene;
    palpa_replay_file files[PALPA_MAX_TOOLS];
    palpa_replay *replays[PALPA_MAX_TOOLS];
    palpa_haptics *haptics;
    palpa_recording *recording;
    cli_progress_bar bar, drawing;
    palpa_error failure; /* of a step or its frame; empty if there was none */
    cli_haptic_run run;
} job;

static size_t count_of(char *const *list)
{
    size_t count = 0;
    while (list && list[count])
        count++;
    return count;
}

static double given_or(const job *j, int number, double otherwise)
{
    return isnan(j->numbers[number]) ? otherwise : j->numbers[number];
}

static cli_code read_numbers(job *j)
{
    for (int i = 0; i < NUMBER_COUNT; i++) {
        const double most = i == RATE ? PALPA_MAX_TICK_RATE : i == LATENCY ? 1 : 1e9;
        const double least = i >= DAMPING ? 0 : i == RATE ? 1 : 1e-9;
        double *number = &j->numbers[i];
        *number = NAN;
        if (!cli_parse_numbers(texts[i], 1, number) || *number < least || *number > most)
            return cli_report(CLI_BAD_USAGE,
                              "haptics: --%s is \"%s\", but must be a number from %g to %g",
                              number_options[i].longName, texts[i], least, most);
    }
    if (texts[STEP] && texts[HERTZ])
        return cli_report(CLI_BAD_USAGE, "haptics: give --step or --simulation-hz, but not both");
    if (texts[LATENCY] && real_time)
        return cli_report(CLI_BAD_USAGE, "haptics: --latency is only for virtual time");
    return CLI_DONE;
}

static cli_code read_model(job *j)
{
    const bool penalty = model_name && strcmp(model_name, "penalty") == 0;
    const bool generalized = depth_name && strcmp(depth_name, "generalized") == 0;
    if (model_name && !penalty && strcmp(model_name, "linear") != 0)
        return cli_report(CLI_BAD_USAGE,
                          "haptics: --model is \"%s\", but must be linear or penalty", model_name);
    if (depth_name && !generalized && strcmp(depth_name, "translational") != 0)
        return cli_report(CLI_BAD_USAGE,
                          "haptics: --depth is \"%s\", but must be translational or generalized",
                          depth_name);
    if (depth_name && !penalty)
        return cli_report(CLI_BAD_USAGE, "haptics: --depth needs --model penalty");
    j->model = generalized ? PALPA_GENERALIZED_PENALTY
               : penalty   ? PALPA_TRANSLATIONAL_PENALTY
                           : PALPA_LINEAR_MODEL;
    return CLI_DONE;
}

static cli_code check_files(job *j)
{
    const size_t count = j->run.count = count_of(tool_names);
    if (count == 0 || count != count_of(replay_paths) || count > PALPA_MAX_TOOLS)
        return cli_report(CLI_BAD_USAGE,
                          "haptics: give --tool NAME --replay CSV for each of 1 to %d hands; for "
                          "example: %s",
                          PALPA_MAX_TOOLS, cli_haptics.example);
    if (folder ? !*folder : pictures)
        return cli_report(CLI_BAD_USAGE, "haptics: name a folder to write to, with --frames DIR");
    for (size_t i = 0; i < count; i++) {
        for (size_t other = 0; other < i; other++)
            if (strcmp(tool_names[i], tool_names[other]) == 0)
                return cli_report(CLI_BAD_USAGE, "haptics: --tool \"%s\" is given twice",
                                  tool_names[i]);
        CLI_TRY(cli_protect_input(replay_paths[i], out));
        CLI_TRY(cli_protect_input(replay_paths[i], plot));
    }
    return cli_check_outputs(
        j->call, (cli_output[]){{"--out", out, CLI_CSV}, {"--plot", plot, CLI_PNG}, {0}});
}

/* The first that was not lost, or NULL. */
static const palpa_pose *first_pose(const palpa_replay_file *file)
{
    for (size_t i = 0; i < file->count; i++) {
        const palpa_pose *pose = &file->rows[i].handle.pose;
        const double *p = pose->position, *r = pose->rotation;
        if (!isnan(p[0] + p[1] + p[2] + r[0] + r[1] + r[2] + r[3]))
            return pose;
    }
    return NULL;
}

/* Puts each tool where its replay begins, and makes the earliest time 0. */
static cli_code read_replays(job *j)
{
    palpa_error error;
    double end = -INFINITY;
    j->run.start = INFINITY;
    for (size_t i = 0; i < j->run.count; i++) {
        palpa_replay_file *file = &j->files[i];
        CLI_TRY(cli_check(palpa_read_replay(replay_paths[i], file, &error), error.message));
        CLI_TRY(cli_check(
            palpa_hold_scene_body(j->scene, tool_names[i], j->model, first_pose(file), &error),
            error.message));
        j->run.start = fmin(j->run.start, file->rows[0].time);
        end = fmax(end, file->rows[file->count - 1].time);
    }
    for (size_t i = 0; i < j->run.count; i++)
        for (size_t r = 0; r < j->files[i].count; r++)
            j->files[i].rows[r].time -= j->run.start;
    j->run.def.duration = end - j->run.start;
    return CLI_DONE;
}

static palpa_status step_scene(void *user, double dt)
{
    (void)dt;
    job *j = user;
    return palpa_step_scene(j->scene, &j->failure);
}

static bool after_step(void *user, double fraction)
{
    job *j = user;
    return (!j->recording || palpa_record_frame(j->recording, &j->failure) == PALPA_OK) &&
           cli_advance_bar(&j->bar, fraction);
}

static cli_code plan_run(job *j)
{
    palpa_run_def *def = &j->run.def;
    *def = palpa_default_run_def();
    CLI_TRY(read_replays(j));
    def->step =
        given_or(j, STEP, texts[HERTZ] ? 1 / j->numbers[HERTZ] : palpa_scene_step(j->scene));
    def->rate = given_or(j, RATE, def->rate);
    def->latency = given_or(j, LATENCY, def->latency);
    def->real_time = real_time;
    def->advance = step_scene;
    def->user = j;
    def->progress = (palpa_progress){after_step, j};
    if (def->duration * def->rate > most_ticks)
        return cli_report(CLI_FAILED,
                          "the replay lasts %g s, which is over the limit of %g ticks; its times "
                          "must be in seconds",
                          def->duration, most_ticks);
    palpa_error error;
    return cli_check(palpa_set_scene_timing(j->scene, ceil(def->duration / def->step) * def->step,
                                            def->step, &error),
                     error.message);
}

static cli_code add_hand(job *j, size_t i)
{
    palpa_error error;
    palpa_tool_def def;
    CLI_TRY(cli_check(palpa_scene_tool_def(j->scene, tool_names[i], &def, &error), error.message));
    def.device.stiffness = given_or(j, STIFFNESS, def.device.stiffness);
    def.device.max_force = given_or(j, MAX_FORCE, def.device.max_force);
    /* Damping steadies a real device. A replay cannot be shaken, and shows the force without it. */
    const bool has_device = palpa_scene_has_device(j->scene, tool_names[i]);
    def.device.damping = given_or(j, DAMPING, has_device ? def.device.damping : 0);

    const palpa_replay_file *file = &j->files[i];
    for (size_t r = 0; r < file->count && !file->has_jaw; r++)
        file->rows[r].handle.jaw = def.jaw_angle;
    palpa_replay_def replay = palpa_default_replay_def();
    replay.trajectory = (palpa_trajectory){file->rows, file->count};
    /* A second more, for a step that fails at the end and the fade after it. */
    replay.room = (size_t)((j->run.def.duration + 1) * j->run.def.rate) + 2;
    CLI_TRY(cli_check(palpa_create_replay(&replay, &def.device, &j->replays[i], &error),
                      error.message));
    return cli_check_in(j->call, palpa_add_tool(j->haptics, &def, &j->run.tools[i]));
}

static void let_go(job *j)
{
    palpa_destroy_haptics(j->haptics);
    j->haptics = NULL;
    for (size_t i = 0; i < PALPA_MAX_TOOLS; i++) {
        palpa_destroy_replay(j->replays[i]);
        j->replays[i] = NULL;
    }
}

static cli_code start_world(job *j, bool first)
{
    cli_call *call = j->call;
    palpa_error error;
    let_go(j);
    const double began = cli_now_ms();
    CLI_TRY(cli_check(palpa_start_scene(j->scene, call->context, (palpa_progress){0}, &error),
                      error.message));
    cli_print_new_warnings(j->scene);
    if (first)
        CLI_TRY(cli_introduce_bodies(call, j->scene));
    CLI_TRY(cli_check_in(call, palpa_create_haptics(palpa_scene_world(j->scene), &j->haptics)));
    for (size_t i = 0; i < j->run.count; i++)
        CLI_TRY(add_hand(j, i));
    CLI_TRY(cli_check_in(call, palpa_prepare_haptics(j->haptics)));
    call->build_ms = palpa_scene_build_ms(j->scene);
    call->prepare_ms = cli_now_ms() - began - call->build_ms;
    return CLI_DONE;
}

static cli_code begin_frames(job *j)
{
    palpa_recording_def def = palpa_default_recording_def();
    def.folder = folder;
    def.pictures = pictures;
    def.progress = (palpa_progress){cli_advance_bar, &j->drawing};
    palpa_error error;
    return cli_check(palpa_begin_recording(j->scene, &def, &j->recording, &error), error.message);
}

static cli_code write_files(job *j)
{
    const cli_haptic_run *run = &j->run;
    palpa_error error;
    if (out)
        CLI_TRY(cli_check(palpa_write_felt_forces(out, run->hands, run->count, run->start, &error),
                          error.message));
    if (plot)
        CLI_TRY(cli_plot_felt_forces(plot, run));
    palpa_recording *recording = j->recording;
    j->recording = NULL;
    return cli_check(palpa_end_recording(recording, &error), error.message);
}

/* The last run writes the files. So does one that fails, with the ticks that it had. */
static cli_code run_once(job *j, bool last, double *ms)
{
    cli_haptic_run *run = &j->run;
    if (folder && last)
        CLI_TRY(begin_frames(j));
    cli_catch_interrupts();
    run->stats = (palpa_run_stats){.size = sizeof run->stats};
    const double began = cli_now_ms();
    const palpa_status status = palpa_run_haptics(j->haptics, &run->def, &run->stats);
    *ms = cli_now_ms() - began;
    cli_show_progress("", 1);
    for (size_t i = 0; i < run->count; i++)
        run->hands[i] = (palpa_named_record){tool_names[i], palpa_replay_record(j->replays[i])};
    const cli_code code =
        *j->failure.message ? cli_check(status, j->failure.message) : cli_check_in(j->call, status);
    if (run->stats.servo.ticks > 0 && (last || code != CLI_DONE))
        CLI_TRY(write_files(j));
    if (code != CLI_DONE && out && run->stats.servo.ticks > 0)
        cli_report(code, "the forces so far are in %s", out);
    return code;
}

static cli_code run_job(job *j)
{
    cli_call *call = j->call;
    palpa_error error;
    CLI_TRY(read_numbers(j));
    CLI_TRY(read_model(j));
    CLI_TRY(check_files(j));
    CLI_TRY(cli_check(palpa_read_scene(call->operands[0], &j->scene, &error), error.message));
    CLI_TRY(plan_run(j));
    CLI_TRY(cli_open_context(call));
    double ms[CLI_MAX_RUNS], build_ms[CLI_MAX_RUNS];
    const int count = cli_run_count(call);
    for (int i = 0; i < count; i++) {
        CLI_TRY(start_world(j, i == 0));
        CLI_TRY(run_once(j, i + 1 == count, &ms[i]));
        build_ms[i] = call->build_ms;
    }
    CLI_TRY(cli_report_haptics(call, &j->run));
    call->build_ms = cli_median(call, build_ms);
    cli_report_times(call, cli_median(call, ms));
    return CLI_DONE;
}

static void free_list(char **list)
{
    for (char **item = list; item && *item; item++)
        free(*item);
    free((void *)list);
}

static cli_code run(cli_call *call)
{
    job j = {.call = call, .bar = {"replaying", -1}, .drawing = {"drawing", -1}};
    const cli_code code = run_job(&j);
    palpa_end_recording(j.recording, NULL);
    let_go(&j);
    palpa_destroy_scene(j.scene);
    for (size_t i = 0; i < PALPA_MAX_TOOLS; i++)
        palpa_free_replay_file(&j.files[i]);
    free_list(tool_names);
    free_list(replay_paths);
    return code;
}

const cli_command cli_haptics = {
    .name = "haptics",
    .operands = {"SCENE"},
    .summary = "Replay a hand's motion of a tool, and give the force that it feels",
    .example = "palpa haptics examples/palpate.json --tool probe --replay examples/palpate.csv "
               "--plot force.png",
    .options = options,
    .run = run};
