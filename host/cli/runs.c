/* What the commands that run a scene share: its progress, its warnings, and Ctrl-C. */
#include <signal.h>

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

void cli_print_new_warnings(const palpa_scene *scene)
{
    static size_t printed;
    for (; palpa_scene_warning(scene, printed); printed++)
        cli_report(CLI_DONE, "warning: %s", palpa_scene_warning(scene, printed));
}
