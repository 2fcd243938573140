#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "palpa/picture_file.h"

enum {
    VIEW_WIDTH = 800,
    HEIGHT = 900
};

static char *tolerance_text, *png_path;
static int one_sided;

static struct poptOption options[] = {
    {"tolerance", 0, POPT_ARG_STRING, (void *)&tolerance_text, 0,
     "the most error, as a length; by default 1e-4 of the diagonal", "T"},
    {"one-sided", 0, POPT_ARG_NONE, &one_sided, 0, "measure from A only", NULL},
    {"png", 0, POPT_ARG_STRING, (void *)&png_path, 0, "draw the deviations in colour", "FILE"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_two_placements_options, 0, NULL, NULL},
    POPT_TABLEEND};

typedef struct job {
    palpa_hausdorff_def def;
    palpa_hausdorff found;
    double start_ms;
} job;

/* A quick search shows no bar. */
static bool show_progress(void *data, double fraction)
{
    const job *j = data;
    if (cli_now_ms() - j->start_ms > 500)
        cli_show_progress("measuring", fraction);
    return true;
}

static cli_code find(cli_call *call, void *data)
{
    job *j = data;
    j->start_ms = cli_now_ms();
    const palpa_status status = palpa_find_hausdorff(
        call->surfaces[0].hierarchy, NULL, call->surfaces[1].hierarchy, NULL, &j->def, &j->found);
    show_progress(j, 1);
    return cli_check_in(call, status);
}

static const char *last_part(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static cli_code draw(const cli_call *call, const palpa_hausdorff *found)
{
    const size_t count = one_sided ? 1 : 2, width = count * VIEW_WIDTH;
    const palpa_picture picture = {malloc(3 * width * HEIGHT), width, HEIGHT};
    if (!picture.pixels)
        return cli_report(CLI_FAILED, "out of host memory");
    const palpa_mesh *const meshes[2] = {&call->surfaces[0].mesh, &call->surfaces[1].mesh};
    const char *names[2] = {last_part(call->operands[0]), last_part(call->operands[1])};
    if (strcmp(names[0], names[1]) == 0)
        names[0] = "A", names[1] = "B";
    palpa_error error;
    palpa_status status =
        palpa_draw_deviations(call->context, meshes, names, count, found, picture, &error);
    if (status == PALPA_OK)
        status = palpa_write_png(png_path, picture, &error);
    free(picture.pixels);
    return cli_check(status, error.message);
}

static void report(cli_call *call, const cli_origin *origin, const job *j)
{
    const palpa_hausdorff *found = &j->found;
    const palpa_deviation *larger = &found->larger;
    cli_set(call, "a_to_b", json_real(found->sides[0].distance));
    cli_set(call, "b_to_a", one_sided ? json_null() : json_real(found->sides[1].distance));
    cli_set(call, "distance", json_real(larger->distance));
    cli_set(call, "bound", json_real(found->tolerance));
    cli_set(call, "lower", json_real(larger->lower));
    cli_set(call, "upper", json_real(larger->upper));
    cli_set(call, "from", json_string(larger->from ? "b" : "a"));
    cli_set(call, "point_a", cli_json_point(origin, larger->points[0]));
    cli_set(call, "point_b", cli_json_point(origin, larger->points[1]));
    cli_set(call, "triangle_a", json_integer(larger->triangles[0]));
    cli_set(call, "triangle_b", json_integer(larger->triangles[1]));

    cli_print(call, "Hausdorff distance of %s and %s, in the files' unit of length\n",
              call->operands[0], call->operands[1]);
    cli_print(call, "  distance   %.7g units, and surely from %.7g to %.7g\n", larger->distance,
              larger->lower, larger->upper);
    cli_print(call, "  A to B     %.7g\n", found->sides[0].distance);
    if (!one_sided)
        cli_print(call, "  B to A     %.7g\n", found->sides[1].distance);
    if (larger->distance > 0)
        cli_print_points(call, origin, larger->points[0], larger->points[1], larger->triangles);
    if (tolerance_text && found->tolerance > j->def.tolerance)
        cli_report(CLI_DONE,
                   "the tolerance was raised to %.3g, the finest that float32 can prove for "
                   "these meshes",
                   found->tolerance);
}

static cli_code run(cli_call *call)
{
    job j = {.def = palpa_default_hausdorff_def()};
    j.def.one_sided = one_sided;
    j.def.progress = (palpa_progress){show_progress, &j};
    if (!cli_parse_numbers(tolerance_text, 1, &j.def.tolerance) ||
        (tolerance_text && !(j.def.tolerance > 0)))
        return cli_report(CLI_BAD_USAGE,
                          "hausdorff: --tolerance is \"%s\", but must be a length above 0",
                          tolerance_text);
    CLI_TRY(cli_check_outputs(call, (cli_output[]){{"--png", png_path, CLI_PNG}, {0}}));
    CLI_TRY(cli_read_operands(call));
    const cli_origin origin = cli_bring_near(call->surfaces, 2);
    CLI_TRY(cli_build_hierarchies(call, 2));
    double ms = 0;
    CLI_TRY(cli_time_job(call, (cli_job){.run = find, .data = &j}, &ms));
    if (png_path)
        CLI_TRY(draw(call, &j.found));
    report(call, &origin, &j);
    cli_report_times(call, ms);
    return CLI_DONE;
}

const cli_command cli_hausdorff = {
    .name = "hausdorff",
    .operands = {"A", "B"},
    .summary = "Find how far two surfaces stray from each other",
    .example = "palpa hausdorff scan.ply model.stl --tolerance 0.01 --png deviation.png",
    .options = options,
    .run = run};
