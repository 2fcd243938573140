#include "support/bench.h"

#include <inttypes.h>
#include <popt.h>
#include <stdlib.h>
#include <time.h>

enum {
    MAX_RUNS = 100000
};

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void bench_check(const bench *b, palpa_status status)
{
    if (status != PALPA_OK)
        bench_fail("%s", palpa_context_message(b->context));
}

void *bench_allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        bench_fail("out of host memory");
    return memory;
}

double bench_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

static int compare_doubles(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double bench_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static double sample(bench *b, palpa_status (*work)(void *), void *user, size_t least_runs,
                     double least_ms)
{
    double *times = bench_allocate(MAX_RUNS, sizeof *times), total = 0;
    size_t runs = 0;
    while (runs < least_runs || (total < least_ms && runs < MAX_RUNS)) {
        const double start = bench_now_ms();
        bench_check(b, work(user));
        bench_check(b, palpa_finish(b->context));
        times[runs] = bench_now_ms() - start;
        total += times[runs++];
    }
    const double median = bench_median(times, runs);
    free(times);
    return median;
}

double bench_median_ms(bench *b, palpa_status (*work)(void *user), void *user)
{
    sample(b, work, user, 1, 200);
    return sample(b, work, user, 3, 1000);
}

void bench_report(bench *b, const char *key, double value)
{
    if (json_object_set_new(b->result, key, json_real(value)) != 0)
        bench_fail("%s is %g", key, value);
}

void bench_report_part(bench *b, const char *part, const char *measure, double value)
{
    char key[96];
    snprintf(key, sizeof key, "%s_%s", part, measure);
    bench_report(b, key, value);
}

void bench_report_hash(bench *b, const char *key, uint64_t hash)
{
    json_object_set_new(b->result, key, json_sprintf("%016" PRIx64, hash));
}

int main(int argc, const char **argv)
{
    bench b = {.seconds = 4, .play = 4, .result = json_object()};
    char *device = NULL;
    const struct poptOption options[] = {
        {"subdivide", 0, POPT_ARG_INT, &b.subdivisions, 0, "split each triangle K times", "K"},
        {"large", 0, POPT_ARG_NONE, &b.large, 0, "run the slow sizes, if it has any", NULL},
        {"end", 0, POPT_ARG_STRING, &b.end_file, 0, "the next frame of a mesh that moves", "FILE"},
        {"save", 0, POPT_ARG_STRING, &b.save_file, 0, "write the mesh that is used", "FILE"},
        {"step", 0, POPT_ARG_DOUBLE, &b.step, 0, "the step of a scene that is simulated", "S"},
        {"seconds", 0, POPT_ARG_DOUBLE, &b.seconds, 0, "of each run in real time; 4 by default",
         "S"},
        {"explicit", 0, POPT_ARG_VAL, &b.integrator, PALPA_EXPLICIT, "simulate it so", NULL},
        {"implicit", 0, POPT_ARG_VAL, &b.integrator, PALPA_IMPLICIT, "or so", NULL},
        {"reference", 0, POPT_ARG_STRING, &b.reference_file, 0,
         "report the error against this converged run, which is made if it is missing", "FILE"},
        {"scene", 0, POPT_ARG_STRING, &b.scene, 0, "which one, if it has several", "NAME"},
        {"play", 0, POPT_ARG_DOUBLE, &b.play, 0, "in a narrow passage; 4 by default", "PERCENT"},
        {"only-slides", 0, POPT_ARG_NONE, &b.only_slides, 0, "plan only with sliding", NULL},
        {"device", 0, POPT_ARG_STRING, &device, 0, "as for the palpa command", "DEVICE"},
        POPT_AUTOHELP POPT_TABLEEND};
    poptContext parser = poptGetContext(NULL, argc, argv, options, 0);
    poptSetOtherOptionHelp(parser, "[MESH] [OPTION...]");
    const int option = poptGetNextOpt(parser);
    if (option < -1)
        bench_fail("%s: %s", poptBadOption(parser, 0), poptStrerror(option));
    b.mesh_file = poptGetArg(parser);
    if (poptPeekArg(parser))
        bench_fail("\"%s\" is one argument too many", poptPeekArg(parser));

    palpa_context_def def = palpa_default_context_def();
    def.device = device;
    palpa_error error;
    if (palpa_create_context(&def, &b.context, &error) != PALPA_OK)
        bench_fail("%s", error.message);
    json_object_set_new(b.result, "device", json_string(palpa_context_device(b.context)->name));

    run_benchmark(&b);

    json_dumpf(b.result, stdout, JSON_REAL_PRECISION(9));
    putchar('\n');
    palpa_destroy_context(b.context);
    json_decref(b.result);
    free(device);
    free(b.save_file);
    free(b.end_file);
    free(b.scene);
    free(b.reference_file);
    poptFreeContext(parser);
    return EXIT_SUCCESS;
}
