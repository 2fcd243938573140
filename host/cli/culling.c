/* --method and --resolution, for the commands that search for pairs. */
#include <math.h>
#include <string.h>

#include "cli.h"

static char *method, *resolution;

struct poptOption cli_culling_options[] = {
    {"method", 0, POPT_ARG_STRING, (void *)&method, 0,
     "how pairs of triangles are culled; bvh by default", "bvh|chromatic"},
    {"resolution", 0, POPT_ARG_STRING, (void *)&resolution, 0,
     "for chromatic: pixels along each side of a triangle's view", "N"},
    POPT_TABLEEND};

cli_code cli_read_culling(const char *command, palpa_query_def *def)
{
    if (method && strcmp(method, "chromatic") == 0)
        def->culling = PALPA_CHROMATIC;
    else if (method && strcmp(method, "bvh") != 0)
        return cli_report(CLI_BAD_USAGE, "%s: --method is \"%s\", but must be bvh or chromatic",
                          command, method);
    if (!resolution)
        return CLI_DONE;
    if (def->culling != PALPA_CHROMATIC)
        return cli_report(CLI_BAD_USAGE, "%s: --resolution needs --method chromatic", command);
    double pixels = 0;
    if (!cli_parse_numbers(resolution, 1, &pixels) || pixels != floor(pixels) || pixels < 1 ||
        pixels > PALPA_MAX_RESOLUTION)
        return cli_report(CLI_BAD_USAGE,
                          "%s: --resolution is \"%s\", but must be a whole number from 1 to %d",
                          command, resolution, PALPA_MAX_RESOLUTION);
    def->resolution = (unsigned)pixels;
    return CLI_DONE;
}

unsigned cli_with_culling(unsigned query, const palpa_query_def *def)
{
    return def->culling == PALPA_CHROMATIC ? query | PALPA_COLORS : query;
}

void cli_report_culling(cli_call *call, const palpa_collider *collider, const palpa_query_def *def)
{
    static const struct {
        const char *name, *label, *verb;
    } stages[PALPA_STAGES] = {{"boxes", "I boxes", "leave"},
                              {"visibility", "II depths", "leave"},
                              {"strangers", "III exact", "takes"},
                              {"neighbors", "IV exact", "takes"}};
    cli_set(call, "method", json_string(def->culling == PALPA_CHROMATIC ? "chromatic" : "bvh"));
    if (def->culling != PALPA_CHROMATIC)
        return;
    const palpa_chromatic_report *report = palpa_describe_chromatic(collider);
    json_t *list = json_array();
    cli_print(call, "  colours    %zu, at resolution %u\n", report->colors, def->resolution);
    for (size_t i = 0; i < PALPA_STAGES; i++) {
        const palpa_stage_report *stage = &report->stages[i];
        json_array_append_new(list, json_pack("{ss sI sI sf}", "name", stages[i].name, "pairs",
                                              (json_int_t)stage->pairs, "tests",
                                              (json_int_t)stage->tests, "ms", stage->ms));
        cli_print(call, "  %-10s %s %zu pairs%s (%zu tests) in %.3f ms\n", stages[i].label,
                  stages[i].verb, stage->pairs, i == PALPA_NEIGHBOR_STAGE ? " of neighbours" : "",
                  stage->tests, stage->ms);
    }
    cli_set(call, "colors", json_integer((json_int_t)report->colors));
    cli_set(call, "resolution", json_integer(def->resolution));
    cli_set(call, "stages", list);
}
