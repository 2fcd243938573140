#include "cli.h"
#include "palpa/mesh_file.h"

static cli_code write_mesh(cli_call *call, const palpa_mesh *mesh)
{
    double times[CLI_MAX_RUNS];
    for (int run = 0; run < cli_run_count(call); run++) {
        palpa_error error;
        const double start = cli_now_ms();
        CLI_TRY(cli_check(palpa_write_mesh(call->operands[1], mesh, &error), error.message));
        times[run] = cli_now_ms() - start;
    }
    cli_set(call, "ms", json_real(cli_median(call, times)));
    cli_print(call, "%s: %zu vertices, %zu triangles, %zu tets\nwrote %s, on the host\n",
              call->operands[0], mesh->vertex_count, mesh->triangle_count, mesh->tet_count,
              call->operands[1]);
    return CLI_DONE;
}

static cli_code run(cli_call *call)
{
    CLI_TRY(cli_protect_input(call->operands[0], call->operands[1]));
    return cli_run_on_mesh(call, write_mesh);
}

const cli_command cli_convert = {.name = "convert",
                                 .operands = {"IN", "OUT"},
                                 .summary =
                                     "Write a mesh as VTU, or its surface as PLY, OBJ or STL",
                                 .example = "palpa convert liver.msh liver.vtu --scale-a 0.001",
                                 .options = cli_placement_options,
                                 .run = run};
