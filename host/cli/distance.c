#include "cli.h"

static cli_code find(cli_call *call, void *found)
{
    return cli_check_in(call,
                        palpa_find_separation(call->surfaces[0].hierarchy, NULL,
                                              call->surfaces[1].hierarchy, NULL, NULL, found));
}

static cli_code run(cli_call *call)
{
    CLI_TRY(cli_read_operands(call));
    const cli_origin origin = cli_bring_near(call->surfaces, 2);
    CLI_TRY(cli_build_hierarchies(call, 2));
    palpa_separation found = {0};
    double ms = 0;
    CLI_TRY(cli_time_job(call, (cli_job){.run = find, .data = &found}, &ms));

    cli_set(call, "distance", json_real(found.distance));
    cli_set(call, "point_a", cli_json_point(&origin, found.points[0]));
    cli_set(call, "point_b", cli_json_point(&origin, found.points[1]));
    cli_set(call, "triangle_a", json_integer(found.triangles[0]));
    cli_set(call, "triangle_b", json_integer(found.triangles[1]));

    cli_print(call, "The surfaces of %s and %s, in the files' unit of length\n", call->operands[0],
              call->operands[1]);
    cli_print(call, "  distance   %.7g units%s\n", found.distance,
              found.distance == 0 ? ": they touch or cross" : "");
    cli_print_points(call, &origin, found.points[0], found.points[1], found.triangles);
    cli_report_times(call, ms);
    return CLI_DONE;
}

const cli_command cli_distance = {
    .name = "distance",
    .operands = {"A", "B"},
    .summary = "Find how far apart two surfaces are, and their nearest points",
    .example = "palpa distance liver.stl tool.stl --move-b 0,70,0",
    .options = cli_two_placements_options,
    .run = run};
