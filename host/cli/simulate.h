/* What the commands that run a scene share, and what simulate.c hands to simulate_report.c. */
#ifndef PAL_CLI_SIMULATE_H
#define PAL_CLI_SIMULATE_H

#include "cli.h"
#include "palpa/scene.h"

typedef struct cli_progress_bar {
    const char *label;
    int percent; /* -1 at first */
} cli_progress_bar;

/* The `report` of a palpa_progress whose `user` is such a bar. Cancels after a caught Ctrl-C. */
bool cli_advance_bar(void *user, double fraction);

/* The first Ctrl-C stops the run and lets it complete its files. A second ends the process. */
void cli_catch_interrupts(void);

/* Checks --out, --format and --png, and fills in the definition from them. */
cli_code cli_read_recording_options(const char *command, const char *folder, const char *format,
                                    bool pictures, palpa_recording_def *def);

void cli_print_new_warnings(const palpa_scene *scene);

typedef struct cli_scene_times {
    double ms;         /* all steps */
    double build_ms;   /* the rigid bodies and their hierarchies */
    double prepare_ms; /* the rest of the world, and loading its kernels */
    double output_ms;  /* frames and pictures */
} cli_scene_times;

/* Each body's size, mass and pins, on standard error. */
cli_code cli_introduce_bodies(const cli_call *call, const palpa_scene *scene);

/* `stats` are of the run that took the median time. */
cli_code cli_report_scene(cli_call *call, const palpa_scene *scene, const cli_scene_times *times,
                          const palpa_world_stats *stats);

cli_code cli_report_kernels(cli_call *call);

#endif
