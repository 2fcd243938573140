#include "sdf.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "frames.h"
#include "palpa/array_file.h"
#include "palpa/grid_file.h"

static char *resolution, *band, *adaptive, *method, *blend, *update_path;
static char *out_path, *triangles_path, *png_path, *slice_text;
static int is_unsigned;

static struct poptOption options[] = {
    {"resolution", 0, POPT_ARG_STRING, (void *)&resolution, 0,
     "cells across the longest side of the padded box (default: 128, or what --adaptive needs)",
     "N"},
    {"band", 0, POPT_ARG_STRING, (void *)&band, 0, "keep only values within K cells of the surface",
     "K"},
    {"adaptive", 0, POPT_ARG_STRING, (void *)&adaptive, 0,
     "keep fine cells only where coarse ones would be off by more than this length", "TOL"},
    {"method", 0, POPT_ARG_STRING, (void *)&method, 0, "how to find the values (default: exact)",
     "exact|marching"},
    {"unsigned", 0, POPT_ARG_NONE, &is_unsigned, 0, "give plain distances, as for cloth", NULL},
    {"update", 0, POPT_ARG_STRING, (void *)&update_path, 0,
     "then deform MESH into this, and update the field", "MESH2"},
    {"blend", 0, POPT_ARG_STRING, (void *)&blend, 0,
     "cells over which a marched update fades out (default: 3)", "W"},
    {"out", 0, POPT_ARG_STRING, (void *)&out_path, 0, "write the value at each point", "NPY|VTI"},
    {"triangles", 0, POPT_ARG_STRING, (void *)&triangles_path, 0,
     "write the nearest triangle of each point", "NPY"},
    {"png", 0, POPT_ARG_STRING, (void *)&png_path, 0, "draw a slice of the field", "PNG"},
    {"slice", 0, POPT_ARG_STRING, (void *)&slice_text, 0,
     "where, as in z or z=0.5 (default: the middle of the shortest axis)", "AXIS[=AT]"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_two_placements_options, 0, NULL, NULL},
    POPT_TABLEEND};

typedef struct job {
    palpa_field_def def;
    cli_slice slice;
    cli_origin origin;
    palpa_field *field;
    bool updated;                  /* the field is no longer MESH's */
    palpa_array values, triangles; /* empty unless they are written */
} job;

static bool show_progress(void *unused, double fraction)
{
    (void)unused;
    cli_show_progress("sdf", fraction);
    return true;
}

static cli_code parse_cells(const char *option, const char *text, int least, bool whole,
                            double *cells)
{
    if (!text || (cli_parse_numbers(text, 1, cells) && *cells >= least &&
                  *cells <= PALPA_MAX_GRID_SIDE && (!whole || *cells == floor(*cells))))
        return CLI_DONE;
    return cli_report(CLI_BAD_USAGE, "%s is \"%s\", but must be a %snumber of cells from %d to %d",
                      option, text, whole ? "whole " : "", least, PALPA_MAX_GRID_SIDE);
}

static cli_code parse_tolerance(bool marching, double *tolerance)
{
    if (!adaptive)
        return CLI_DONE;
    if (!cli_parse_numbers(adaptive, 1, tolerance) || !(*tolerance > 0))
        return cli_report(CLI_BAD_USAGE,
                          "--adaptive is \"%s\", but must be a length above 0, in the mesh's unit",
                          adaptive);
    const char *other = marching ? "--method marching" : band ? "--band" : "--triangles";
    if (marching || band || triangles_path)
        return cli_report(CLI_BAD_USAGE, "--adaptive cannot go with %s", other);
    return CLI_DONE;
}

static cli_code parse_options(job *j)
{
    const bool marching = method && strcmp(method, "marching") == 0;
    if (method && !marching && strcmp(method, "exact") != 0)
        return cli_report(CLI_BAD_USAGE, "--method is \"%s\", but must be exact or marching",
                          method);
    if (marching && (band || triangles_path))
        return cli_report(CLI_BAD_USAGE, "%s needs --method exact",
                          band ? "--band" : "--triangles");
    if (blend && !(marching && update_path))
        return cli_report(CLI_BAD_USAGE, "--blend needs --method marching and --update");
    if (slice_text && !png_path)
        return cli_report(CLI_BAD_USAGE, "--slice needs --png");
    CLI_TRY(parse_tolerance(marching, &j->def.tolerance));
    double cells = (double)j->def.resolution;
    CLI_TRY(parse_cells("--resolution", resolution, 2, true, &cells));
    CLI_TRY(parse_cells("--band", band, 2, false, &j->def.band));
    CLI_TRY(parse_cells("--blend", blend, 0, false, &j->def.blend));
    j->def.resolution = (size_t)cells;
    j->def.method = marching ? PALPA_MARCHING : PALPA_EXACT;
    j->def.signs = !is_unsigned;
    j->def.triangles = triangles_path != NULL;
    j->def.progress.report = show_progress;
    return cli_parse_slice(slice_text, &j->slice);
}

/* The grid is MESH's, and so is the origin. */
static cli_code read_meshes(cli_call *call, job *j)
{
    call->operands[1] = update_path;
    CLI_TRY(cli_check_outputs(call, (cli_output[]){{"--out", out_path, CLI_GRID},
                                                   {"--triangles", triangles_path, CLI_NPY},
                                                   {"--png", png_path, CLI_PNG},
                                                   {0}}));
    CLI_TRY(cli_read_operands(call));
    if (update_path)
        CLI_TRY(cli_match_frames(&call->surfaces[0], &call->surfaces[1]));
    j->origin = cli_bring_near(call->surfaces, 1);
    if (update_path)
        cli_subtract_origin(&j->origin, cli_vertices(&call->surfaces[1]));
    return CLI_DONE;
}

static size_t count_points(const palpa_grid *grid)
{
    return grid->shape[0] * grid->shape[1] * grid->shape[2];
}

static bool writes_vti(void)
{
    return out_path && cli_has_extension(out_path, ".vti");
}

/* A file holds every point, even of a band. Half of the memory is left for the field itself. */
static cli_code allocate_outputs(job *j)
{
    if (!out_path && !triangles_path)
        return CLI_DONE;
    const size_t *shape = j->def.grid.shape, points = count_points(&j->def.grid);
    const size_t each = points * sizeof(float),
                 bytes = out_path && triangles_path ? 2 * each : each;
    const size_t room = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) / 2;
    if (bytes > room)
        return cli_report(
            CLI_FAILED,
            "writing a grid of %zu x %zu x %zu needs %zu bytes, but half of the "
            "host's memory is %zu; lower --resolution, or %sask for no file but --png",
            shape[0], shape[1], shape[2], bytes, room,
            adaptive ? "" : "keep only a band, as with --band 3, and ");
    j->values = palpa_floats(NULL, out_path ? points : 0);
    j->values.data = out_path ? malloc(each) : NULL;
    j->triangles = palpa_host_array(NULL, PALPA_INT32, triangles_path ? points : 0, 0);
    j->triangles.data = triangles_path ? malloc(each) : NULL;
    if ((out_path && !j->values.data) || (triangles_path && !j->triangles.data))
        return cli_report(CLI_FAILED, "out of host memory for %zu bytes of output", bytes);
    return CLI_DONE;
}

/* For a call on the field of that mesh. */
static cli_code check_field(const cli_call *call, const char *mesh, palpa_status status)
{
    const char *hint = band || adaptive ? ""
                       : method && strcmp(method, "marching") == 0
                           ? " (try --method exact --band 3)"
                           : " (try --band 3)";
    if (status != PALPA_OK)
        return cli_report(CLI_FAILED, "%s: %s%s", mesh, palpa_context_message(call->context),
                          status == PALPA_OUT_OF_MEMORY ? hint : "");
    return CLI_DONE;
}

/* A rebuild makes stale whatever the last run computed from the vertices. */
static cli_code drop_field(cli_call *call, void *data)
{
    job *j = data;
    const cli_surface *mesh = &call->surfaces[0];
    palpa_destroy_field(j->field);
    j->field = NULL;
    return cli_check_in(call, palpa_rebuild_hierarchy(mesh->hierarchy, cli_vertices(mesh)));
}

static cli_code build_field(cli_call *call, void *data)
{
    job *j = data;
    const cli_surface *mesh = &call->surfaces[0];
    CLI_TRY(check_field(call, mesh->path, palpa_create_field(mesh->hierarchy, &j->def, &j->field)));
    return cli_check_in(call, palpa_read_field(j->field, j->values, j->triangles));
}

static cli_code undo_update(cli_call *call, void *data)
{
    const job *j = data;
    if (!j->updated)
        return CLI_DONE;
    return cli_check_in(call, palpa_rebuild_field(j->field, cli_vertices(&call->surfaces[0])));
}

static cli_code update_field(cli_call *call, void *data)
{
    job *j = data;
    j->updated = true;
    CLI_TRY(check_field(call, update_path,
                        palpa_update_field(j->field, cli_vertices(&call->surfaces[1]))));
    return cli_check_in(call, palpa_read_field(j->field, j->values, j->triangles));
}

static palpa_status write_npy(const char *path, const size_t shape[3], palpa_array array,
                              palpa_error *error)
{
    const palpa_shaped_array shaped = {array.data, array.type, 3, {shape[0], shape[1], shape[2]}};
    return palpa_write_array(path, &shaped, error);
}

static cli_code write_outputs(const cli_call *call, const job *j)
{
    const palpa_grid grid = cli_grid_in_files(j->def.grid, &j->origin);
    palpa_error error;
    if (out_path)
        CLI_TRY(cli_check(writes_vti() ? palpa_write_vti(out_path, &grid, j->values.data,
                                                         j->triangles.data, &error)
                                       : write_npy(out_path, grid.shape, j->values, &error),
                          error.message));
    if (triangles_path)
        CLI_TRY(
            cli_check(write_npy(triangles_path, grid.shape, j->triangles, &error), error.message));
    return png_path ? cli_draw_slice(call, j->field, &j->origin, &j->slice,
                                     update_path ? update_path : call->operands[0], png_path)
                    : CLI_DONE;
}

static void report_field(cli_call *call, const job *j)
{
    const palpa_grid *grid = &j->def.grid, placed = cli_grid_in_files(*grid, &j->origin);
    const size_t *shape = grid->shape, bytes = palpa_describe_field(j->field)->bytes;
    const char *name = method ? method : "exact";
    cli_set(call, "shape", json_pack("[iii]", (int)shape[0], (int)shape[1], (int)shape[2]));
    cli_set(call, "origin", cli_json_vector(placed.origin));
    cli_set(call, "spacing", json_real(grid->spacing));
    cli_set(call, "bytes", json_integer((json_int_t)bytes));
    cli_set(call, "method", json_string(name));
    cli_set(call, "band", band ? json_real(j->def.band) : NULL);
    cli_set(call, "signed", json_boolean(!is_unsigned));
    cli_print(call, "%s distance field of %s, in its unit of length\n",
              is_unsigned ? "unsigned" : "signed", call->operands[0]);
    cli_print(call, "  grid       %zu x %zu x %zu points, %.7g apart\n  origin    ", shape[0],
              shape[1], shape[2], grid->spacing);
    for (int axis = 0; axis < 3; axis++)
        cli_print(call, " %s",
                  cli_spell_coordinate(&j->origin, axis, grid->origin[axis], 7).digits);
    cli_print(call, "\n  method     %s", name);
    if (band)
        cli_print(call, ", within %g cells of the surface", j->def.band);
    cli_print(call, "\n  memory     %zu bytes on the device\n", bytes);
}

static void report_adaptive(cli_call *call, const job *j)
{
    const palpa_field_info *info = palpa_describe_field(j->field);
    const double tolerance = j->def.tolerance;
    cli_set(call, "tolerance", json_real(tolerance));
    cli_set(call, "error_bound", json_real(info->error_bound));
    cli_set(call, "jumps", json_integer((json_int_t)info->jumps));
    cli_print(call, "  adaptive   off by at most %.4g at the grid's points, and %.4g anywhere\n",
              fmin(tolerance, info->error_bound), info->error_bound);
    if (info->error_bound > tolerance)
        cli_report(CLI_DONE,
                   "warning: cells of %.4g are too large to be sure of %g between the grid's "
                   "points, where values may be off by %.4g; leave out --resolution for a grid "
                   "that is fine enough",
                   info->grid.spacing, tolerance, info->error_bound);
    if (info->jumps)
        cli_report(CLI_DONE,
                   "warning: the sign jumps within %zu cells, as across a hole; values between "
                   "their corners blend both sides, and miss the tolerance",
                   info->jumps);
}

static void report_update(cli_call *call, const job *j, double ms)
{
    static const char *const changes[] = {[PALPA_REBUILT] = "rebuilt",
                                          [PALPA_UNCHANGED] = "unchanged",
                                          [PALPA_PATCHED] = "patched",
                                          [PALPA_WIDENED] = "widened"};
    const palpa_field_info *info = palpa_describe_field(j->field);
    cli_set(call, "update", json_string(changes[info->change]));
    cli_set(call, "recomputed", json_integer((json_int_t)info->recomputed));
    cli_set(call, "leaves_grid", json_boolean(info->leaves_grid));
    cli_set(call, "update_ms", json_real(ms));
    cli_print(call, "  update     to %s: %s, with %zu points recomputed, in %.3f ms\n", update_path,
              changes[info->change], info->recomputed, ms);
    if (info->leaves_grid)
        cli_report(CLI_DONE,
                   "warning: part of %s lies outside the grid, which was fitted to %s; for a grid "
                   "that holds it, give it as MESH",
                   update_path, call->operands[0]);
}

static cli_code make_field(cli_call *call, job *j)
{
    CLI_TRY(parse_options(j));
    CLI_TRY(read_meshes(call, j));
    CLI_TRY(cli_build_hierarchies(call, 1));
    palpa_hierarchy *tree = call->surfaces[0].hierarchy;
    CLI_TRY(check_field(call, call->operands[0],
                        resolution ? palpa_choose_grid(tree, j->def.resolution, &j->def.grid)
                                   : palpa_choose_field_grid(tree, &j->def, &j->def.grid)));
    CLI_TRY(cli_place_slice(&j->def.grid, &j->origin, &j->slice));
    CLI_TRY(allocate_outputs(j));

    double ms = 0, update_ms = 0;
    CLI_TRY(cli_time_job(call, (cli_job){drop_field, build_field, j}, &ms));
    if (update_path)
        CLI_TRY(cli_time_job(call, (cli_job){undo_update, update_field, j}, &update_ms));
    cli_show_progress("", 1);
    CLI_TRY(write_outputs(call, j));
    report_field(call, j);
    if (adaptive)
        report_adaptive(call, j);
    if (update_path)
        report_update(call, j, update_ms);
    cli_report_times(call, ms);
    return CLI_DONE;
}

static cli_code run(cli_call *call)
{
    job j = {.def = palpa_default_field_def()};
    const cli_code code = make_field(call, &j);
    palpa_destroy_field(j.field);
    free(j.values.data);
    free(j.triangles.data);
    return code;
}

const cli_command cli_sdf = {.name = "sdf",
                             .operands = {"MESH"},
                             .summary = "Compute the signed distance to a mesh on a grid",
                             .example = "palpa sdf liver.stl --out liver.vti --png slice.png",
                             .options = options,
                             .run = run};
