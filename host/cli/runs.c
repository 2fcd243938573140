/* What the commands that run a scene share: its outputs, progress and warnings, and Ctrl-C. */
#include <signal.h>
#include <string.h>

#include "simulate.h"

static volatile sig_atomic_t interrupted;

bool cli_advance_bar(void *user, double fraction)
{
    cli_progress_bar *bar = user;
    if ((int)(100 * fraction) != bar->percent)
        cli_show_progress(bar->label, fraction);
    bar->percent = (int)(100 * fraction);
    return !interrupted;
}

static void note_interrupt(int number)
{
    interrupted = 1;
    signal(number, SIG_DFL);
}

void cli_catch_interrupts(void)
{
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

cli_code cli_read_recording_options(const char *command, const char *folder, const char *format,
                                    bool pictures, palpa_recording_def *def)
{
    if (format && strcmp(format, "vtu") != 0 && strcmp(format, "ply") != 0)
        return cli_report(CLI_BAD_USAGE, "%s: --format is \"%s\", but must be vtu or ply", command,
                          format);
    if (folder ? !*folder : pictures)
        return cli_report(CLI_BAD_USAGE, "%s: name a folder to write to, with --out DIR", command);
    *def = palpa_default_recording_def();
    def->folder = folder;
    def->format = format && strcmp(format, "ply") == 0 ? PALPA_FRAMES_PLY : PALPA_FRAMES_VTU;
    def->pictures = pictures;
    return CLI_DONE;
}

void cli_print_new_warnings(const palpa_scene *scene)
{
    static size_t printed;
    for (; palpa_scene_warning(scene, printed); printed++)
        cli_report(CLI_DONE, "warning: %s", palpa_scene_warning(scene, printed));
}
