/* What haptics.c, which runs the replays, hands to haptics_report.c. */
#ifndef PAL_CLI_HAPTICS_H
#define PAL_CLI_HAPTICS_H

#include "palpa/replay_file.h"
#include "simulate.h"

typedef struct cli_haptic_run {
    palpa_named_record hands[PALPA_MAX_TOOLS];
    palpa_tool *tools[PALPA_MAX_TOOLS];
    size_t count;
    double start; /* s: the replays' first time, which is the run's 0 */
    palpa_run_def def;
    palpa_run_stats stats;
} cli_haptic_run;

cli_code cli_report_haptics(cli_call *call, const cli_haptic_run *run);

/* Writes a PNG file: the parts of one hand's force, or the size of each of several. */
cli_code cli_plot_felt_forces(const char *path, const cli_haptic_run *run);

#endif
