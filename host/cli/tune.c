#include <stdlib.h>

#include "cli.h"

static char *out;

static struct poptOption options[] = {
    {"out", 0, POPT_ARG_STRING, &out, 0,
     "where to write the parameters; by default, where later runs on this device find them",
     "FILE"},
    POPT_TABLEEND};

static bool show_progress(void *user, double fraction)
{
    (void)user;
    cli_show_progress("tuning", fraction);
    return true;
}

static void report(cli_call *call, const palpa_tuned_kernel *kernels, const char *path)
{
    json_t *list = json_array();
    double default_ms = 0, tuned_ms = 0;
    cli_print(call, "%-32s %5s %5s %5s %10s %10s\n", "kernel", "group", "lanes", "work",
              "default ms", "tuned ms");
    for (const palpa_tuned_kernel *k = kernels; k < kernels + palpa_kernel_count(); k++) {
        cli_print(call, "%-32s %5u %5u %5u %10.3f %10.3f", k->name, k->group, k->lanes, k->work,
                  k->default_ms, k->tuned_ms);
        if (k->rejected)
            cli_print(call, "  (%u rejected for failing or changing an answer)", k->rejected);
        cli_print(call, "\n");
        json_array_append_new(list, json_pack("{ss sf sf si si si si}", "name", k->name,
                                              "default_ms", k->default_ms, "tuned_ms", k->tuned_ms,
                                              "group", (int)k->group, "lanes", (int)k->lanes,
                                              "work", (int)k->work, "rejected", (int)k->rejected));
        default_ms += k->default_ms;
        tuned_ms += k->tuned_ms;
    }
    cli_print(call, "%-50s %10.3f %10.3f\n", "all", default_ms, tuned_ms);
    cli_print(call, "Wrote %s for %s.\n", path, palpa_context_device(call->context)->name);
    if (out)
        cli_print(call, "Set PALPA_TUNING to that path to use it.\n");
    cli_set(call, "kernels", list);
    cli_set(call, "file", json_string(path));
}

static cli_code tune(cli_call *call, palpa_tuned_kernel *kernels)
{
    CLI_TRY(cli_open_context(call));
    palpa_tune_def def = palpa_default_tune_def();
    def.out = out ? out : palpa_context_tuning_file(call->context);
    def.progress.report = show_progress;
    const double start = cli_now_ms();
    CLI_TRY(
        cli_check(palpa_tune(call->context, &def, kernels), palpa_context_message(call->context)));
    cli_set(call, "ms", json_real(cli_now_ms() - start));
    report(call, kernels, def.out);
    return CLI_DONE;
}

static cli_code run(cli_call *call)
{
    palpa_tuned_kernel *kernels = calloc(palpa_kernel_count(), sizeof *kernels);
    const cli_code code =
        kernels ? tune(call, kernels) : cli_report(CLI_FAILED, "out of host memory");
    free(kernels);
    return code;
}

const cli_command cli_tune = {.name = "tune",
                              .summary = "Find each kernel's fastest parameters on a device",
                              .example = "palpa tune --device gpu",
                              .options = options,
                              .run = run};
