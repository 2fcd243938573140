#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static char *method, *bins, *rest_path, *out_path;

enum {
    MOST_HASHED = 20000 /* points; for more, the refit that the hash saves hardly counts */
};

static struct poptOption options[] = {
    {"method", 0, POPT_ARG_STRING, (void *)&method, 0,
     "how to find them (default: spherical for a tool, and otherwise bvh)", "bvh|spherical"},
    {"bins", 0, POPT_ARG_STRING, (void *)&bins, 0,
     "of the spherical hash, from pole to pole (default: to suit A)", "N"},
    {"rest", 0, POPT_ARG_STRING, (void *)&rest_path, 0,
     "build on this shape of A, and then deform it into A", "A0"},
    {"out", 0, POPT_ARG_STRING, (void *)&out_path, 0, "write the answer for each vertex of B",
     "TSV"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_two_placements_options, 0, NULL, NULL},
    POPT_TABLEEND};

typedef struct job {
    cli_surface *built;        /* A0, or else A */
    cli_surface *solid;        /* A */
    const cli_surface *points; /* B */
    uint32_t *inside;
    palpa_spherical_def def;
    palpa_spherical_hash *hash; /* NULL for the hierarchy alone */
} job;

static cli_code check_rest_shape(const cli_surface *rest, const cli_surface *solid)
{
    const palpa_mesh *before = &rest->mesh, *after = &solid->mesh;
    if (before->vertex_count != after->vertex_count ||
        before->triangle_count != after->triangle_count)
        return cli_report(CLI_FAILED,
                          "%s has %zu vertices and %zu triangles, but %s has %zu and %zu; --rest "
                          "takes the same mesh in another shape",
                          rest->path, before->vertex_count, before->triangle_count, solid->path,
                          after->vertex_count, after->triangle_count);
    for (size_t i = 0; i < 3 * before->triangle_count; i++)
        if (before->triangles[i] != after->triangles[i])
            return cli_report(CLI_FAILED,
                              "triangle %zu has other vertices in %s than in %s; --rest takes the "
                              "same mesh in another shape",
                              i / 3, rest->path, solid->path);
    return CLI_DONE;
}

/* A rebuild also makes stale whatever the last run computed from the vertices. */
static cli_code return_to_rest(cli_call *call, void *data)
{
    const job *j = data;
    CLI_TRY(
        cli_check_in(call, palpa_rebuild_hierarchy(j->built->hierarchy, cli_vertices(j->built))));
    const double start = cli_now_ms();
    CLI_TRY(cli_check_in(call, palpa_prepare_inside(j->built->hierarchy)));
    call->prepare_ms += cli_now_ms() - start;
    return j->hash
               ? cli_check_in(call, palpa_rebuild_spherical_hash(j->hash, cli_vertices(j->built)))
               : CLI_DONE;
}

static double length_along(const palpa_mesh *mesh, size_t axis)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        low = fmin(low, mesh->vertices[3 * v + axis]);
        high = fmax(high, mesh->vertices[3 * v + axis]);
    }
    return high - low;
}

/* Whether the points are few, and could cover under half of the solid's box. Otherwise the hash
 * would link most of the triangles, and the hierarchy is faster. */
static bool is_tool(const job *j)
{
    double share = 1;
    for (size_t axis = 0; axis < 3; axis++)
        share *=
            fmin(length_along(&j->points->mesh, axis) / length_along(&j->solid->mesh, axis), 1);
    return j->points->mesh.vertex_count <= MOST_HASHED && share < 0.5;
}

static cli_code create_hash(cli_call *call, job *j)
{
    const double start = cli_now_ms();
    CLI_TRY(
        cli_check_in(call, palpa_create_spherical_hash(j->built->hierarchy, &j->def, &j->hash)));
    call->prepare_ms += cli_now_ms() - start;
    return CLI_DONE;
}

static cli_code report_hash(cli_call *call, palpa_spherical_hash *hash)
{
    palpa_spherical_report report;
    CLI_TRY(cli_check_in(call, palpa_read_spherical_report(hash, &report)));
    const char *cause = palpa_spherical_cause_name(report.cause);
    cli_set(call, "bins", json_integer(report.bins));
    cli_set(call, "rebinned", json_boolean(report.action == PALPA_REBINNED));
    cli_set(call, "fell_back", json_boolean(report.action == PALPA_FELL_BACK));
    cli_set(call, "cause", report.cause ? json_string(cause) : NULL);
    cli_set(call, "strays", json_integer((json_int_t)report.strays));
    cli_set(call, "handed_over", json_integer((json_int_t)report.handed_over));
    cli_print(call, "  method     spherical hash of %u x %u bins, which ", report.bins,
              2 * report.bins);
    if (report.action != PALPA_KEPT)
        cli_print(call, "%s: %s\n",
                  report.action == PALPA_REBINNED ? "were filled again"
                                                  : "fell back to the hierarchy",
                  cause);
    else if (report.strays)
        cli_print(call, "held, widened round a dent of %zu vertices\n", report.strays);
    else
        cli_print(call, "held\n");
    if (report.handed_over)
        cli_print(call, "             the hierarchy decided %zu doubtful points\n",
                  report.handed_over);
    return CLI_DONE;
}

static cli_code update_and_query(cli_call *call, void *data)
{
    const job *j = data;
    const size_t count = j->points->mesh.vertex_count;
    palpa_hierarchy *tree = j->built->hierarchy;
    const palpa_array vertices = cli_vertices(j->solid), points = cli_vertices(j->points);
    const palpa_array inside = palpa_indices(j->inside, count);
    if ((j->hash ? palpa_update_spherical_hash(j->hash, vertices)
                 : palpa_refit_hierarchy(tree, vertices)) != PALPA_OK)
        return cli_report(CLI_FAILED, "%s: %s", j->solid->path,
                          palpa_context_message(call->context));
    if ((j->hash ? palpa_find_spherical_inside(j->hash, points, inside)
                 : palpa_find_inside(tree, points, inside)) != PALPA_OK)
        return cli_report(CLI_FAILED, "%s: %s", call->operands[1],
                          palpa_context_message(call->context));
    return CLI_DONE;
}

static void write_rows(FILE *stream, const void *data)
{
    const job *j = data;
    for (size_t v = 0; v < j->points->mesh.vertex_count; v++)
        cli_write_indices(stream, (uint32_t[]){(uint32_t)v, j->inside[v]}, 2, '\n');
}

static cli_code count_inside(cli_call *call, job *j)
{
    CLI_TRY(cli_protect_input(rest_path, out_path));
    CLI_TRY(cli_check_outputs(call, (cli_output[]){{"--out", out_path, CLI_TSV}, {0}}));
    j->solid = j->built = &call->surfaces[0];
    CLI_TRY(cli_read_surface(call, rest_path ? rest_path : call->operands[0], CLI_SIDE_A));
    if (rest_path) {
        j->solid = &call->surfaces[1];
        CLI_TRY(cli_read_surface(call, call->operands[0], CLI_SIDE_A));
        CLI_TRY(check_rest_shape(j->built, j->solid));
        /* Only its shape matters, and it may lie far from A. */
        cli_bring_near(j->built, 1);
    }
    j->points = &call->surfaces[call->surface_count];
    CLI_TRY(cli_read_points(call, call->operands[1], CLI_SIDE_B));
    const cli_origin origin = cli_bring_near(j->solid, 1);
    cli_subtract_origin(&origin, cli_vertices(j->points));
    const size_t count = j->points->mesh.vertex_count;
    j->inside = calloc(count + 1, sizeof *j->inside);
    if (!j->inside)
        return cli_report(CLI_FAILED, "out of host memory");

    double ms = 0;
    CLI_TRY(cli_build_hierarchies(call, 1));
    if (method ? strcmp(method, "spherical") == 0 : bins || is_tool(j))
        CLI_TRY(create_hash(call, j));
    CLI_TRY(cli_time_job(call, (cli_job){return_to_rest, update_and_query, j}, &ms));
    CLI_TRY(cli_write_table(out_path, "vertex\tinside", write_rows, j));
    size_t inside = 0;
    for (size_t v = 0; v < count; v++)
        inside += j->inside[v];
    cli_set(call, "inside", json_integer((json_int_t)inside));
    cli_set(call, "vertices", json_integer((json_int_t)count));
    cli_set(call, "method", json_string(j->hash ? "spherical" : "bvh"));
    cli_print(call, "%zu of the %zu vertices of %s are inside the solid %s\n", inside, count,
              call->operands[1], call->operands[0]);
    if (j->hash)
        CLI_TRY(report_hash(call, j->hash));
    cli_report_times(call, ms);
    return CLI_DONE;
}

static cli_code check_options(palpa_spherical_def *def)
{
    const bool bvh = method && strcmp(method, "bvh") == 0;
    if (method && !bvh && strcmp(method, "spherical") != 0)
        return cli_report(CLI_BAD_USAGE, "--method is \"%s\", but must be bvh or spherical",
                          method);
    def->yields_to_dents = !bins;
    def->yields_to_spread = !method && !bins;
    if (!bins)
        return CLI_DONE;
    if (bvh)
        return cli_report(CLI_BAD_USAGE, "--bins needs --method spherical");
    double count = 0;
    if (!cli_parse_numbers(bins, 1, &count) || count != floor(count) || count < 1 ||
        count > PALPA_MAX_BINS)
        return cli_report(CLI_BAD_USAGE,
                          "--bins is \"%s\", but must be a whole number from 1 to %d", bins,
                          PALPA_MAX_BINS);
    def->bins = (uint32_t)count;
    return CLI_DONE;
}

static cli_code run(cli_call *call)
{
    job j = {.def = palpa_default_spherical_def()};
    CLI_TRY(check_options(&j.def));
    const cli_code code = count_inside(call, &j);
    palpa_destroy_spherical_hash(j.hash);
    free(j.inside);
    return code;
}

const cli_command cli_inside = {.name = "inside",
                                .operands = {"A", "B"},
                                .summary =
                                    "Count the vertices or points of B that lie inside the solid A",
                                .example = "palpa inside liver.stl tool.stl --move-b 0,0,-5",
                                .options = options,
                                .run = run};
