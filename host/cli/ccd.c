/* `palpa ccd`: what hits what as a mesh moves from one frame to the next. */
#include <math.h>
#include <stdlib.h>

#include "frames.h"
#include "palpa/impact.h"

static char *thickness_text, *out_file, *resting_file, *png_file;
static int first_only;

static struct poptOption options[] = {
    {"thickness", 0, POPT_ARG_STRING, (void *)&thickness_text, 0,
     "the distance at which two things have hit; 0 by default", "T"},
    {"first", 0, POPT_ARG_NONE, &first_only, 0, "find only the earliest hit, which is faster",
     NULL},
    {"out", 0, POPT_ARG_STRING, (void *)&out_file, 0, "write a row for each hit", "TSV"},
    {"resting", 0, POPT_ARG_STRING, (void *)&resting_file, 0,
     "write a row for each pair that starts within the thickness", "TSV"},
    {"png", 0, POPT_ARG_STRING, (void *)&png_file, 0, "draw the mesh, with what hits marked",
     "PNG"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_culling_options, 0, NULL, NULL},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_two_placements_options, 0, NULL, NULL},
    POPT_TABLEEND};

typedef struct search {
    palpa_collider *collider;
    palpa_object object;
    palpa_query_def def;
    palpa_impacts all;
    palpa_impact first;
} search;

typedef struct rows {
    const palpa_impact *impacts;
    size_t count;
} rows;

static const char *name_of(const palpa_impact *impact)
{
    return impact->kind == PALPA_VERTEX_FACE ? "vf" : "ee";
}

/* Nine digits, which are never later than the time. */
static cli_number_text spell_time(double time)
{
    cli_number_text text;
    snprintf(text.digits, sizeof text.digits, "%.9g", time);
    if (strtod(text.digits, NULL) > time)
        snprintf(text.digits, sizeof text.digits, "%.9g", time * (1 - 1e-8));
    return text;
}

static void write_rows(FILE *stream, const void *data)
{
    const rows *list = data;
    for (size_t i = 0; i < list->count; i++) {
        const palpa_impact *impact = &list->impacts[i];
        fputs(name_of(impact), stream);
        fputc('\t', stream);
        cli_write_indices(stream, impact->vertices, 4, '\t');
        fputs(spell_time(impact->time).digits, stream);
        fputc('\n', stream);
    }
}

static cli_code write_table(const char *path, rows list)
{
    return cli_write_table(path, "kind\tv0\tv1\tv2\tv3\ttime", write_rows, &list);
}

typedef struct culprits {
    const palpa_mesh *mesh;
    rows hits;
    uint64_t *edges; /* two for each hit, sorted; a vertex is an edge to itself */
} culprits;

static uint64_t edge_between(uint64_t a, uint64_t b)
{
    return a < b ? a << 32 | b : b << 32 | a;
}

static int compare_edges(const void *a, const void *b)
{
    const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static bool is_culprit(const culprits *c, uint32_t a, uint32_t b)
{
    const uint64_t edge = edge_between(a, b);
    return bsearch(&edge, c->edges, 2 * c->hits.count, sizeof edge, compare_edges) != NULL;
}

/* Each face that is hit, and the triangles at each vertex and edge that hits. */
static void mark_culprits(bool *const marked[], const void *data)
{
    const culprits *c = data;
    for (size_t i = 0; i < c->hits.count; i++) {
        const palpa_impact *hit = &c->hits.impacts[i];
        const uint32_t *v = hit->vertices;
        const bool face = hit->kind == PALPA_VERTEX_FACE;
        c->edges[2 * i] = edge_between(v[0], face ? v[0] : v[1]);
        c->edges[2 * i + 1] = face ? c->edges[2 * i] : edge_between(v[2], v[3]);
        if (face)
            marked[0][hit->triangle] = true;
    }
    qsort(c->edges, 2 * c->hits.count, sizeof *c->edges, compare_edges);
    for (size_t i = 0; i < 3 * c->mesh->triangle_count; i++) {
        const uint32_t a = c->mesh->triangles[i], b = c->mesh->triangles[i - i % 3 + (i + 1) % 3];
        marked[0][i / 3] |= is_culprit(c, a, a) || is_culprit(c, a, b);
    }
}

/* Moves the first frame on to the time of the first hit. */
static cli_code draw(cli_call *call, rows hits, double time)
{
    palpa_mesh *mesh = &call->surfaces[0].mesh;
    for (size_t i = 0; isfinite(time) && i < 3 * mesh->vertex_count; i++)
        mesh->vertices[i] += time * (call->surfaces[1].mesh.vertices[i] - mesh->vertices[i]);
    const culprits c = {mesh, hits, calloc(2 * hits.count + 1, sizeof(uint64_t))};
    if (!c.edges)
        return cli_report(CLI_FAILED, "out of host memory");
    const cli_code code = cli_draw_culprits(call, png_file, 1, mark_culprits, &c);
    free(c.edges);
    return code;
}

static void report_first(cli_call *call, const palpa_impact *first)
{
    if (isinf(first->time)) {
        cli_set(call, "first_time", json_null());
        cli_set(call, "first", json_null());
        cli_print(call, "  first hit  none\n");
        return;
    }
    const uint32_t *v = first->vertices;
    cli_set(call, "first_time", json_real(first->time));
    cli_set(call, "first",
            json_pack("{ss s[IIII]}", "kind", name_of(first), "vertices", (json_int_t)v[0],
                      (json_int_t)v[1], (json_int_t)v[2], (json_int_t)v[3]));
    cli_print(call, "  first hit  at %s of the step: ", spell_time(first->time).digits);
    if (first->kind == PALPA_VERTEX_FACE)
        cli_print(call, "vertex %u and face %u %u %u\n", v[0], v[1], v[2], v[3]);
    else
        cli_print(call, "edges %u %u and %u %u\n", v[0], v[1], v[2], v[3]);
}

static void report_counts(cli_call *call, const search *s)
{
    const palpa_impacts *all = &s->all;
    size_t faces = 0;
    for (size_t i = 0; i < all->hit_count; i++)
        faces += all->hits[i].kind == PALPA_VERTEX_FACE;
    cli_set(call, "vertex_face", json_integer((json_int_t)faces));
    cli_set(call, "edge_edge", json_integer((json_int_t)(all->hit_count - faces)));
    cli_set(call, "resting", json_integer((json_int_t)all->resting_count));
    cli_set(call, "elementary_tests", json_integer((json_int_t)all->tests));
    cli_print(call, "  hits       %zu vertex-face and %zu edge-edge, from %zu tests\n", faces,
              all->hit_count - faces, all->tests);
    if (s->def.thickness > 0)
        cli_print(call, "  resting    %zu pairs start within %g\n", all->resting_count,
                  s->def.thickness);
}

static cli_code find_impacts(cli_call *call, void *data)
{
    search *s = data;
    const palpa_status status =
        first_only ? palpa_find_first_impact(s->collider, &s->object, 1, &s->def, &s->first)
                   : palpa_find_impacts(s->collider, &s->object, 1, &s->def, &s->all);
    if (status == PALPA_OK)
        return CLI_DONE;
    return cli_report(CLI_FAILED, "from the start in %s to the end in %s: %s", call->operands[0],
                      call->operands[1], palpa_context_message(call->context));
}

static cli_code search_and_report(cli_call *call, search *s)
{
    const palpa_object still = {.mesh = s->object.mesh, .self = true};
    CLI_TRY(cli_prepare_collider(call, s->collider, &still, 1,
                                 cli_with_culling(PALPA_IMPACTS, &s->def)));
    double ms;
    CLI_TRY(cli_time_job(call, (cli_job){.run = find_impacts, .data = s}, &ms));
    for (size_t i = 0; i < s->all.hit_count; i++)
        if (s->all.hits[i].time < s->first.time)
            s->first = s->all.hits[i];

    const rows hits = first_only ? (rows){&s->first, isfinite(s->first.time) ? 1 : 0}
                                 : (rows){s->all.hits, s->all.hit_count};
    CLI_TRY(write_table(out_file, hits));
    CLI_TRY(write_table(resting_file, (rows){s->all.resting, s->all.resting_count}));
    if (png_file)
        CLI_TRY(draw(call, hits, s->first.time));

    cli_print(call, "%s to %s\n", call->operands[0], call->operands[1]);
    if (!first_only)
        report_counts(call, s);
    report_first(call, &s->first);
    cli_report_culling(call, s->collider, &s->def);
    cli_report_times(call, ms);
    return CLI_DONE;
}

static cli_code read_options(double *thickness)
{
    if (!cli_parse_numbers(thickness_text, 1, thickness) || *thickness < 0)
        return cli_report(CLI_BAD_USAGE,
                          "ccd: --thickness is \"%s\", but must be a length of 0 or more, such as "
                          "0.001",
                          thickness_text);
    if (resting_file && first_only)
        return cli_report(CLI_BAD_USAGE, "ccd: --first does not list pairs for --resting");
    if (resting_file && *thickness == 0)
        return cli_report(CLI_BAD_USAGE, "ccd: --resting needs a --thickness above 0");
    return CLI_DONE;
}

static cli_code run(cli_call *call)
{
    search s = {.def = palpa_default_query_def(), .first.time = INFINITY};
    CLI_TRY(cli_read_culling("ccd", &s.def));
    CLI_TRY(read_options(&s.def.thickness));
    const cli_output outputs[] = {{"--out", out_file, CLI_TSV},
                                  {"--resting", resting_file, CLI_TSV},
                                  {"--png", png_file, CLI_PNG},
                                  {0}};
    CLI_TRY(cli_check_outputs(call, outputs));
    CLI_TRY(cli_read_operands(call));
    CLI_TRY(cli_match_frames(&call->surfaces[0], &call->surfaces[1]));
    cli_bring_near(call->surfaces, 2);
    CLI_TRY(cli_build_hierarchies(call, 1));
    s.object = (palpa_object){.mesh = call->surfaces[0].hierarchy,
                              .self = true,
                              .start = cli_vertices(&call->surfaces[0]),
                              .end = cli_vertices(&call->surfaces[1])};
    CLI_TRY(cli_check_in(call, palpa_create_collider(call->context, &s.collider)));
    const cli_code code = search_and_report(call, &s);
    palpa_free_impacts(&s.all);
    palpa_destroy_collider(s.collider);
    return code;
}

const cli_command cli_ccd = {.name = "ccd",
                             .operands = {"FRAME0", "FRAME1"},
                             .summary = "Find what hits what as a mesh moves between two frames",
                             .example = "palpa ccd cloth_0092.ply cloth_0093.ply --out hits.tsv",
                             .options = options,
                             .run = run};
