#include "cli.h"

static void print_corner(const cli_call *call, const char *name, const cli_origin *origin,
                         const double corner[3])
{
    cli_print(call, "  %-11s", name);
    for (int axis = 0; axis < 3; axis++)
        cli_print(call, "%s%s",
                  cli_spell_coordinate(origin, axis, corner[axis] - origin->at[axis], 6).digits,
                  axis < 2 ? ", " : "\n");
}

static cli_code describe(cli_call *call, const palpa_mesh *mesh)
{
    palpa_mesh_measures m = {0};
    double times[CLI_MAX_RUNS];
    for (int run = 0; run < cli_run_count(call); run++) {
        palpa_error error;
        const double start = cli_now_ms();
        if (palpa_measure_mesh(mesh, &m, &error) != PALPA_OK)
            return cli_report(CLI_FAILED, "%s: %s", call->operands[0], error.message);
        times[run] = cli_now_ms() - start;
    }

    cli_set(call, "area", json_real(m.area));
    cli_set(call, "volume", json_real(m.volume));
    cli_set(call, "closed", json_boolean(m.closed));
    cli_set(call, "min", cli_json_vector(m.min));
    cli_set(call, "max", cli_json_vector(m.max));
    cli_set(call, "ms", json_real(cli_median(call, times)));

    cli_print(call, "%s: %s, in the file's unit of length\n", call->operands[0],
              mesh->tet_count ? "a solid" : "a surface");
    cli_print(call, "  vertices   %zu\n  triangles  %zu\n  tets       %zu\n  closed     %s\n",
              mesh->vertex_count, mesh->triangle_count, mesh->tet_count, m.closed ? "yes" : "no");
    cli_print(call, "  area       %g units^2\n  volume     %g units^3\n", m.area, m.volume);
    cli_print(call, "  size       %g x %g x %g units\n", m.max[0] - m.min[0], m.max[1] - m.min[1],
              m.max[2] - m.min[2]);
    const cli_origin origin = cli_choose_origin(m.min, m.max);
    print_corner(call, "min", &origin, m.min);
    print_corner(call, "max", &origin, m.max);
    cli_print(call, "  device     host\n");
    return CLI_DONE;
}

static cli_code run(cli_call *call)
{
    return cli_run_on_mesh(call, describe);
}

const cli_command cli_info = {.name = "info",
                              .operands = {"MESH"},
                              .summary = "Count and measure a surface or a solid",
                              .example = "palpa info liver.msh",
                              .options = cli_placement_options,
                              .run = run};
