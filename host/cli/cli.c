#include "cli.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 30,
    LONG_JOB_MS = 100
};

cli_code cli_report(cli_code code, const char *format, ...)
{
    cli_show_progress("", 1);
    fputs("palpa: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    return code;
}

cli_code cli_check(palpa_status status, const char *message)
{
    return status == PALPA_OK ? CLI_DONE : cli_report(CLI_FAILED, "%s", message);
}

cli_code cli_check_in(const cli_call *call, palpa_status status)
{
    return cli_check(status, palpa_context_message(call->context));
}

void cli_print(const cli_call *call, const char *format, ...)
{
    if (call->json)
        return;
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
}

void cli_set(cli_call *call, const char *key, json_t *value)
{
    json_object_set_new(call->result, key, value ? value : json_null());
}

json_t *cli_json_vector(const double vector[3])
{
    return json_pack("[fff]", vector[0], vector[1], vector[2]);
}

cli_code cli_open_context(cli_call *call)
{
    palpa_context_def def = palpa_default_context_def();
    def.device = call->device;
    palpa_error error;
    CLI_TRY(cli_check(palpa_create_context(&def, &call->context, &error), error.message));
    cli_set(call, "device", json_string(palpa_context_device(call->context)->name));
    return CLI_DONE;
}

void cli_show_progress(const char *label, double fraction)
{
    if (!isatty(STDERR_FILENO))
        return;
    char bar[BAR_WIDTH + 1] = {0};
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < fraction * BAR_WIDTH ? '#' : '.';
    if (fraction < 1)
        fprintf(stderr, "\r%s [%s] %3d%%\033[K", label, bar, (int)(100 * fraction));
    else
        fputs("\r\033[K", stderr);
}

double cli_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

int cli_run_count(const cli_call *call)
{
    return call->repeat + 1;
}

static int compare_times(const void *a, const void *b)
{
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static double median_of(double *times, size_t count)
{
    qsort(times, count, sizeof *times, compare_times);
    return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

double cli_median(const cli_call *call, double *times)
{
    return call->repeat == 0 ? times[0] : median_of(times + 1, (size_t)call->repeat);
}

/* Some drivers finish compiling a kernel only at its first launch, so nothing less than a whole run
 * keeps that out of the time. Whoever asked for no times should not wait twice for that. */
cli_code cli_prepare_collider(cli_call *call, palpa_collider *collider, const palpa_object *objects,
                              size_t count, unsigned queries)
{
    if (!call->json && !call->repeat)
        return CLI_DONE;
    const double start = cli_now_ms();
    CLI_TRY(cli_check_in(call, palpa_prepare_collider(collider, objects, count, queries)));
    call->prepare_ms += cli_now_ms() - start;
    return CLI_DONE;
}

cli_code cli_time_job(cli_call *call, cli_job job, double *ms)
{
    const size_t count = call->repeat ? (size_t)call->repeat : 1;
    double times[CLI_MAX_RUNS];
    for (size_t run = 0; run <= count; run++) {
        if (job.reset)
            CLI_TRY(job.reset(call, job.data));
        if (call->context)
            CLI_TRY(cli_check_in(call, palpa_finish(call->context)));
        const double start = cli_now_ms();
        CLI_TRY(job.run(call, job.data));
        times[run] = cli_now_ms() - start;
        if (!call->json && !call->repeat && times[0] > LONG_JOB_MS) {
            call->skipped_warm_run = true;
            *ms = times[0];
            return CLI_DONE;
        }
    }
    *ms = median_of(times + 1, count);
    call->prepare_ms += fmax(times[0] - *ms, 0);
    return CLI_DONE;
}

void cli_report_times(cli_call *call, double ms)
{
    cli_set(call, "ms", json_real(ms));
    cli_set(call, "build_ms", json_real(call->build_ms));
    cli_set(call, "prepare_ms", json_real(call->prepare_ms));
    if (call->skipped_warm_run)
        cli_print(call,
                  "  time       %.0f ms with building and preparing; --repeat 1 times them apart\n",
                  ms + call->build_ms + call->prepare_ms);
    else
        cli_print(call, "  time       %.3f ms, after %.1f ms to build and %.0f ms to prepare\n", ms,
                  call->build_ms, call->prepare_ms);
    cli_print(call, "  device     %s\n", palpa_context_device(call->context)->name);
}
