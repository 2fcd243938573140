#include <math.h>
#include <stdlib.h>

#include "cli.h"
#include "palpa/mesh_file.h"

static char *out_path, *size_text, *max_tets_text;

static struct poptOption options[] = {
    {"out", 0, POPT_ARG_STRING, (void *)&out_path, 0, "write the tets", "VTU"},
    {"size", 0, POPT_ARG_STRING, (void *)&size_text, 0,
     "the side of a cell; by default the largest at which the tets follow the surface", "H"},
    {"max-tets", 0, POPT_ARG_STRING, (void *)&max_tets_text, 0,
     "the most tets; by default 100000, or with --size 4000000", "N"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_placement_options, 0, NULL, NULL},
    POPT_TABLEEND};

typedef struct job {
    palpa_meshing_def def;
    palpa_mesh mesh;
    palpa_meshing_report report;
} job;

static bool show_progress(void *unused, double fraction)
{
    (void)unused;
    cli_show_progress("tetrahedralize", fraction);
    return true;
}

static cli_code read_options(palpa_meshing_def *def)
{
    double most = 0;
    if (!cli_parse_numbers(size_text, 1, &def->tet_size) || (size_text && !(def->tet_size > 0)))
        return cli_report(CLI_BAD_USAGE,
                          "tetrahedralize: --size is \"%s\", but must be a length above 0",
                          size_text);
    if (!cli_parse_numbers(max_tets_text, 1, &most) ||
        (max_tets_text && !(most >= 1 && most <= PALPA_MAX_MESHED_TETS && most == floor(most))))
        return cli_report(CLI_BAD_USAGE,
                          "tetrahedralize: --max-tets is \"%s\", but must be a whole number from 1 "
                          "to %d",
                          max_tets_text, PALPA_MAX_MESHED_TETS);
    def->max_tets = (size_t)most;
    def->progress.report = show_progress;
    return CLI_DONE;
}

static cli_code fill(cli_call *call, void *data)
{
    job *j = data;
    const cli_surface *surface = &call->surfaces[0];
    palpa_free_mesh(&j->mesh);
    const palpa_status status =
        palpa_tetrahedralize(call->context, cli_vertices(surface),
                             palpa_indices(surface->mesh.triangles, surface->mesh.triangle_count),
                             &j->def, &j->mesh, &j->report);
    cli_show_progress("", 1);
    if (status != PALPA_OK)
        return cli_report(CLI_FAILED, "%s: %s", surface->path,
                          palpa_context_message(call->context));
    return CLI_DONE;
}

static void report_tets(cli_call *call, const job *j)
{
    const palpa_meshing_report *r = &j->report;
    cli_set(call, "vertices", json_integer((json_int_t)j->mesh.vertex_count));
    cli_set(call, "tets", json_integer((json_int_t)j->mesh.tet_count));
    cli_set(call, "pieces", json_integer((json_int_t)r->pieces));
    cli_set(call, "holes", json_integer((json_int_t)r->holes));
    cli_set(call, "size", json_real(r->tet_size));
    cli_set(call, "volume", json_real(r->volume));
    cli_set(call, "solid_volume", json_real(r->solid_volume));
    cli_set(call, "min_dihedral_degrees", json_real(r->min_dihedral_degrees));
    cli_set(call, "max_dihedral_degrees", json_real(r->max_dihedral_degrees));
    cli_set(call, "shortest_edge", json_real(r->shortest_edge));
    cli_set(call, "surface_distance", json_real(r->distance));
    cli_set(call, "follows", json_boolean(r->follows));
    cli_print(call,
              "%s: %zu tets on %zu vertices, in its unit of length\n"
              "  size       %.4g; the shortest edge is %.3g\n"
              "  volume     %.6g, off by %+.2f%%\n"
              "  surface    within %.3g, or %.2f cells\n"
              "  dihedrals  %.1f to %.1f degrees\n",
              call->operands[0], j->mesh.tet_count, j->mesh.vertex_count, r->tet_size,
              r->shortest_edge, r->volume, 100 * (r->volume / r->solid_volume - 1), r->distance,
              r->distance / r->tet_size, r->min_dihedral_degrees, r->max_dihedral_degrees);
    if (r->pieces > 1)
        cli_print(call, "  pieces     %zu\n", r->pieces);
    if (out_path)
        cli_print(call, "  wrote      %s\n", out_path);
    if (!r->follows)
        cli_report(CLI_DONE, "warning: %s: %s", call->operands[0], r->shortfall);
}

static cli_code tetrahedralize(cli_call *call, job *j)
{
    double ms = 0;
    palpa_error error;
    CLI_TRY(read_options(&j->def));
    CLI_TRY(cli_check_outputs(call, (cli_output[]){{"--out", out_path, CLI_TETS}, {0}}));
    CLI_TRY(cli_read_operands(call));
    CLI_TRY(cli_open_context(call));
    CLI_TRY(cli_time_job(call, (cli_job){NULL, fill, j}, &ms));
    if (out_path)
        CLI_TRY(cli_check(palpa_write_mesh(out_path, &j->mesh, &error), error.message));
    report_tets(call, j);
    cli_report_times(call, ms);
    return CLI_DONE;
}

static cli_code run(cli_call *call)
{
    job j = {.def = palpa_default_meshing_def(), .report.size = sizeof j.report};
    const cli_code code = tetrahedralize(call, &j);
    palpa_free_mesh(&j.mesh);
    return code;
}

const cli_command cli_tetrahedralize = {.name = "tetrahedralize",
                                        .operands = {"SURFACE"},
                                        .summary = "Fill a surface with well-shaped tets",
                                        .example = "palpa tetrahedralize liver.stl --out liver.vtu",
                                        .options = options,
                                        .run = run};
