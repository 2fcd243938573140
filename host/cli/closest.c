#include <math.h>
#include <stdlib.h>

#include "cli.h"
#include "palpa/array_file.h"

static int is_signed;
static char *out_path;

static struct poptOption options[] = {
    {"signed", 0, POPT_ARG_NONE, &is_signed, 0, "make the distances of points inside negative",
     NULL},
    {"out", 0, POPT_ARG_STRING, (void *)&out_path, 0, "write the distance of each point", "NPY"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_placement_options, 0, NULL, NULL},
    POPT_TABLEEND};

typedef struct job {
    palpa_shaped_array file;
    palpa_array points;
    float *distances;
} job;

static cli_code measure(cli_call *call, void *data)
{
    const job *j = data;
    const palpa_array distances = palpa_floats(j->distances, j->points.count), none = {0};
    if ((is_signed ? palpa_find_signed_distances : palpa_find_closest)(
            call->surfaces[0].hierarchy, j->points, distances, none, none) != PALPA_OK)
        return cli_report(CLI_FAILED, "%s: %s", call->operands[1],
                          palpa_context_message(call->context));
    return CLI_DONE;
}

/* A rebuild makes stale whatever the last run computed from the vertices. */
static cli_code rebuild(cli_call *call, void *unused)
{
    (void)unused;
    const cli_surface *surface = &call->surfaces[0];
    return cli_check_in(call, palpa_rebuild_hierarchy(surface->hierarchy, cli_vertices(surface)));
}

/* A grid of points gives a grid of distances. */
static cli_code write_distances(const job *j)
{
    palpa_shaped_array out = j->file;
    out.data = j->distances;
    out.type = PALPA_FLOAT32;
    if (out.dimensions > 1)
        out.dimensions--;
    else
        out.shape[0] = j->points.count;
    palpa_error error;
    return cli_check(palpa_write_array(out_path, &out, &error), error.message);
}

static void report_distances(cli_call *call, const job *j)
{
    const size_t count = j->points.count;
    double sum = 0, least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        sum += j->distances[i];
        least = fmin(least, j->distances[i]);
        most = fmax(most, j->distances[i]);
    }
    cli_set(call, "points", json_integer((json_int_t)count));
    cli_set(call, "mean_distance", count ? json_real(sum / (double)count) : json_null());
    cli_set(call, "min_distance", count ? json_real(least) : json_null());
    cli_set(call, "max_distance", count ? json_real(most) : json_null());
    cli_print(call, "%s from the %zu points of %s to the surface %s, in its unit of length\n",
              is_signed ? "signed distances" : "distances", count, call->operands[1],
              call->operands[0]);
    if (count)
        cli_print(call, "  mean       %.7g\n  range      %.7g to %.7g\n", sum / (double)count,
                  least, most);
}

static cli_code find_distances(cli_call *call, job *j)
{
    palpa_error error;
    CLI_TRY(cli_check_outputs(call, (cli_output[]){{"--out", out_path, CLI_NPY}, {0}}));
    CLI_TRY(cli_read_surface(call, call->operands[0], CLI_SIDE_A));
    CLI_TRY(cli_check(palpa_read_rows(call->operands[1], 3, &j->file, &j->points, &error),
                      error.message));
    const cli_origin origin = cli_bring_near(call->surfaces, 1);
    cli_subtract_origin(&origin, j->points);
    j->distances = calloc(j->points.count + 1, sizeof *j->distances);
    if (!j->distances)
        return cli_report(CLI_FAILED, "out of host memory");

    double ms = 0;
    CLI_TRY(cli_build_hierarchies(call, 1));
    CLI_TRY(cli_time_job(call, (cli_job){rebuild, measure, j}, &ms));
    if (out_path)
        CLI_TRY(write_distances(j));
    report_distances(call, j);
    cli_report_times(call, ms);
    return CLI_DONE;
}

static cli_code run(cli_call *call)
{
    job j = {0};
    const cli_code code = find_distances(call, &j);
    palpa_free_shaped_array(&j.file);
    free(j.distances);
    return code;
}

const cli_command cli_closest = {.name = "closest",
                                 .operands = {"MESH", "POINTS.npy"},
                                 .summary =
                                     "Measure the distance from each of many points to a mesh",
                                 .example = "palpa closest liver.stl scan.npy --signed --out d.npy",
                                 .options = options,
                                 .run = run};
