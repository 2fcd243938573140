/* The command `collide`: which triangles touch, within one mesh or between two. */
#include <stdlib.h>

#include "cli.h"

static struct {
    char *out, *segments, *png;
    int any;
} options;

static struct poptOption table[] = {
    {"out", 0, POPT_ARG_STRING, (void *)&options.out, 0, "write the pairs of triangles", "TSV"},
    {"segments", 0, POPT_ARG_STRING, (void *)&options.segments, 0,
     "write the pairs with the segments where they meet", "TSV"},
    {"png", 0, POPT_ARG_STRING, (void *)&options.png, 0, "draw the meshes with those marked",
     "PNG"},
    {"any", 0, POPT_ARG_NONE, &options.any, 0, "only tell whether any two touch", NULL},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_culling_options, 0, NULL, NULL},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_two_placements_options, 0, NULL, NULL},
    POPT_TABLEEND};

/* Only one of the three answers is asked for. */
typedef struct search {
    palpa_collider *collider;
    cli_origin origin;
    float *vertices[2];
    palpa_object objects[2];
    palpa_query_def def;
    bool any;
    palpa_intersections pairs;
    palpa_segments segments;
} search;

static size_t count_pairs(const search *s)
{
    return options.segments ? s->segments.count : s->pairs.count;
}

static palpa_intersection pair_at(const search *s, size_t i)
{
    return options.segments ? s->segments.segments[i].pair : s->pairs.pairs[i];
}

static cli_code refit(cli_call *call, void *data)
{
    const search *s = data;
    for (size_t i = 0; i < call->surface_count; i++) {
        const palpa_array vertices =
            palpa_floats(s->vertices[i], call->surfaces[i].mesh.vertex_count);
        CLI_TRY(cli_check_in(call, palpa_refit_hierarchy(s->objects[i].mesh, vertices)));
    }
    return CLI_DONE;
}

/* Before each run too, so that two long lists are never held at once. */
static cli_code forget(cli_call *call, void *data)
{
    (void)call;
    search *s = data;
    palpa_free_intersections(&s->pairs);
    palpa_free_segments(&s->segments);
    return CLI_DONE;
}

static cli_code refit_and_search(cli_call *call, void *data)
{
    search *s = data;
    const size_t count = call->surface_count;
    CLI_TRY(refit(call, s));
    if (options.any)
        return cli_check_in(
            call, palpa_any_intersection(s->collider, s->objects, count, &s->def, &s->any));
    if (options.segments)
        return cli_check_in(
            call, palpa_find_segments(s->collider, s->objects, count, &s->def, &s->segments));
    return cli_check_in(
        call, palpa_find_intersections(s->collider, s->objects, count, &s->def, &s->pairs));
}

static void write_pairs(FILE *stream, const void *data)
{
    for (size_t i = 0; i < count_pairs(data); i++) {
        const palpa_intersection pair = pair_at(data, i);
        cli_write_indices(stream, pair.triangles, 2, '\n');
    }
}

static void write_segments(FILE *stream, const void *data)
{
    const search *s = data;
    for (size_t i = 0; i < s->segments.count; i++) {
        const palpa_segment *segment = &s->segments.segments[i];
        cli_write_indices(stream, segment->pair.triangles, 2, '\t');
        for (int k = 0; k < 6; k++) {
            fputs(cli_spell_coordinate(&s->origin, k % 3, segment->ends[k / 3][k % 3], 9).digits,
                  stream);
            fputc('\t', stream);
        }
        fputs(segment->area ? "1\n" : "0\n", stream);
    }
}

static void mark_pairs(bool *const marked[], const void *data)
{
    for (size_t i = 0; i < count_pairs(data); i++) {
        const palpa_intersection pair = pair_at(data, i);
        for (int k = 0; k < 2; k++)
            marked[pair.objects[k]][pair.triangles[k]] = true;
    }
}

static cli_code check_options(const cli_call *call)
{
    if (options.any && (options.out || options.segments || options.png))
        return cli_report(CLI_BAD_USAGE, "collide: --any finds no pairs to write or draw; "
                                         "leave it out for --out, --segments and --png");
    const cli_output outputs[] = {{"--out", options.out, CLI_TSV},
                                  {"--segments", options.segments, CLI_TSV},
                                  {"--png", options.png, CLI_PNG},
                                  {0}};
    return cli_check_outputs(call, outputs);
}

static cli_code prepare(cli_call *call, search *s)
{
    CLI_TRY(cli_read_operands(call));
    s->origin = cli_bring_near(call->surfaces, call->surface_count);
    CLI_TRY(cli_build_hierarchies(call, call->surface_count));
    for (size_t i = 0; i < call->surface_count; i++) {
        const palpa_mesh *mesh = &call->surfaces[i].mesh;
        s->objects[i] =
            (palpa_object){.mesh = call->surfaces[i].hierarchy, .self = call->surface_count == 1};
        s->vertices[i] = malloc(3 * mesh->vertex_count * sizeof(float));
        if (!s->vertices[i])
            return cli_report(CLI_FAILED, "out of host memory");
        for (size_t k = 0; k < 3 * mesh->vertex_count; k++)
            s->vertices[i][k] = (float)mesh->vertices[k];
    }
    return cli_check_in(call, palpa_create_collider(call->context, &s->collider));
}

static void report(cli_call *call, const search *s, double refit_ms)
{
    const bool touching = s->any || count_pairs(s) > 0;
    if (call->surface_count == 1)
        cli_print(call, "%s %s itself\n", call->operands[0],
                  touching ? "intersects" : "does not intersect");
    else
        cli_print(call, "The surfaces of %s and %s %s\n", call->operands[0], call->operands[1],
                  touching ? "touch" : "do not touch");
    cli_set(call, "touching", json_boolean(touching));
    if (!options.any) {
        cli_set(call, "pairs", json_integer((json_int_t)count_pairs(s)));
        cli_print(call, "  pairs      %zu\n", count_pairs(s));
    }
    cli_report_culling(call, s->collider, &s->def);
    cli_set(call, "refit_ms", json_real(refit_ms));
    cli_print(call, "  refit      %.3f ms\n", refit_ms);
}

static cli_code collide(cli_call *call, search *s)
{
    CLI_TRY(cli_read_culling("collide", &s->def));
    CLI_TRY(check_options(call));
    CLI_TRY(prepare(call, s));
    CLI_TRY(cli_prepare_collider(call, s->collider, s->objects, call->surface_count,
                                 cli_with_culling(PALPA_INTERSECTIONS, &s->def)));
    double refit_ms, ms;
    CLI_TRY(cli_time_job(call, (cli_job){.run = refit, .data = s}, &refit_ms));
    CLI_TRY(cli_time_job(call, (cli_job){forget, refit_and_search, s}, &ms));
    CLI_TRY(cli_write_table(options.out, "i\tj", write_pairs, s));
    CLI_TRY(
        cli_write_table(options.segments, "i\tj\tx0\ty0\tz0\tx1\ty1\tz1\tarea", write_segments, s));
    CLI_TRY(cli_draw_culprits(call, options.png, call->surface_count, mark_pairs, s));
    report(call, s, refit_ms);
    cli_report_times(call, ms);
    return CLI_DONE;
}

static cli_code run(cli_call *call)
{
    search s = {.def = palpa_default_query_def()};
    const cli_code code = collide(call, &s);
    palpa_destroy_collider(s.collider);
    forget(call, &s);
    free(s.vertices[0]);
    free(s.vertices[1]);
    return code;
}

const cli_command cli_collide = {
    .name = "collide",
    .operands = {"A", "[B]"},
    .summary = "Find the triangles that touch, within one mesh or between two",
    .example = "palpa collide liver.obj tool.stl --move-b 0,0,0.02 --out pairs.tsv --png pairs.png",
    .options = table,
    .run = run};
