/* The meshes that a command works on. */
#include <math.h>
#include <stdlib.h>

#include "cli.h"
#include "palpa/array_file.h"
#include "palpa/mesh_file.h"

static struct {
    char *scale, *rotate, *move;
} texts[2];

struct poptOption cli_placement_options[] = {
    {"scale-a", 0, POPT_ARG_STRING, (void *)&texts[CLI_SIDE_A].scale, 0,
     "scale the first mesh about the origin", "S"},
    {"rotate-a", 0, POPT_ARG_STRING, (void *)&texts[CLI_SIDE_A].rotate, 0,
     "then turn it about this axis", "X,Y,Z,DEGREES"},
    {"move-a", 0, POPT_ARG_STRING, (void *)&texts[CLI_SIDE_A].move, 0, "then move it", "X,Y,Z"},
    POPT_TABLEEND};

static struct poptOption second_placement_options[] = {
    {"scale-b", 0, POPT_ARG_STRING, (void *)&texts[CLI_SIDE_B].scale, 0,
     "scale the second mesh about the origin", "S"},
    {"rotate-b", 0, POPT_ARG_STRING, (void *)&texts[CLI_SIDE_B].rotate, 0,
     "then turn it about this axis", "X,Y,Z,DEGREES"},
    {"move-b", 0, POPT_ARG_STRING, (void *)&texts[CLI_SIDE_B].move, 0, "then move it", "X,Y,Z"},
    POPT_TABLEEND};

struct poptOption cli_two_placements_options[] = {
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_placement_options, 0, NULL, NULL},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, second_placement_options, 0, NULL, NULL},
    POPT_TABLEEND};

struct poptOption cli_obstacle_placement_options[] = {
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_placement_options, 0, NULL, NULL},
    {"scale-b", 0, POPT_ARG_STRING, (void *)&texts[CLI_SIDE_A].scale, 0, "the same as --scale-a",
     "S"},
    {"rotate-b", 0, POPT_ARG_STRING, (void *)&texts[CLI_SIDE_A].rotate, 0, "as --rotate-a",
     "X,Y,Z,DEGREES"},
    {"move-b", 0, POPT_ARG_STRING, (void *)&texts[CLI_SIDE_A].move, 0, "as --move-a", "X,Y,Z"},
    POPT_TABLEEND};

static bool is_placed(cli_side side)
{
    return texts[side].scale || texts[side].rotate || texts[side].move;
}

bool cli_parse_numbers(const char *text, int count, double *numbers)
{
    for (int i = 0; text && i < count; i++) {
        char *end;
        numbers[i] = strtod(text, &end);
        if (end == text || !isfinite(numbers[i]) || *end != (i + 1 < count ? ',' : '\0'))
            return false;
        text = end + 1;
    }
    return true;
}

typedef palpa_status mesh_reader(const char *path, palpa_mesh *mesh, palpa_error *error);

static palpa_status read_npy_points(const char *path, palpa_mesh *mesh, palpa_error *error)
{
    palpa_shaped_array file;
    palpa_array rows;
    const palpa_status status = palpa_read_rows(path, 3, &file, &rows, error);
    if (status != PALPA_OK)
        return status;
    mesh->vertices = calloc(rows.count + 1, 3 * sizeof *mesh->vertices);
    mesh->vertex_count = mesh->vertices ? rows.count : 0;
    for (size_t i = 0; i < 3 * mesh->vertex_count; i++)
        mesh->vertices[i] = rows.type == PALPA_FLOAT32 ? ((const float *)rows.data)[i]
                                                       : ((const double *)rows.data)[i];
    palpa_free_shaped_array(&file);
    if (mesh->vertices)
        return PALPA_OK;
    snprintf(error->message, sizeof error->message, "out of host memory");
    return PALPA_OUT_OF_MEMORY;
}

static cli_code read_placed_mesh(mesh_reader *reader, const char *path, cli_side side,
                                 palpa_mesh *mesh)
{
    const char letter = side == CLI_SIDE_A ? 'a' : 'b';
    double scale = 1, turn[4] = {0, 0, 1, 0};
    if (!cli_parse_numbers(texts[side].scale, 1, &scale) || scale <= 0)
        return cli_report(CLI_BAD_USAGE, "--scale-%c is \"%s\", but must be a positive number",
                          letter, texts[side].scale);
    if (!cli_parse_numbers(texts[side].rotate, 4, turn) ||
        (turn[0] == 0 && turn[1] == 0 && turn[2] == 0))
        return cli_report(CLI_BAD_USAGE,
                          "--rotate-%c is \"%s\", but must be an axis other than zero and degrees, "
                          "such as 0,0,1,90",
                          letter, texts[side].rotate);
    palpa_pose pose = palpa_pose_turned(turn, turn[3] * (M_PI / 180));
    if (!cli_parse_numbers(texts[side].move, 3, pose.position))
        return cli_report(CLI_BAD_USAGE,
                          "--move-%c is \"%s\", but must be three numbers, such as 0,0,0.5", letter,
                          texts[side].move);

    palpa_error error;
    CLI_TRY(cli_check(reader(path, mesh, &error), error.message));
    if (is_placed(side) && palpa_place_mesh(mesh, scale, pose, &error) != PALPA_OK)
        return cli_report(CLI_FAILED, "%s: %s", path, error.message);
    return CLI_DONE;
}

cli_code cli_run_on_mesh(cli_call *call, cli_code (*job)(cli_call *call, const palpa_mesh *mesh))
{
    if (call->device)
        CLI_TRY(cli_open_context(call));
    cli_set(call, "device", json_string("host"));
    palpa_mesh mesh = {0};
    cli_code code = read_placed_mesh(palpa_read_mesh, call->operands[0], CLI_SIDE_A, &mesh);
    if (code == CLI_DONE) {
        cli_set(call, "vertices", json_integer((json_int_t)mesh.vertex_count));
        cli_set(call, "triangles", json_integer((json_int_t)mesh.triangle_count));
        cli_set(call, "tets", json_integer((json_int_t)mesh.tet_count));
        code = job(call, &mesh);
    }
    palpa_free_mesh(&mesh);
    return code;
}

static cli_surface *add_surface(cli_call *call, const char *path)
{
    call->surfaces[call->surface_count].path = path;
    return &call->surfaces[call->surface_count++];
}

cli_code cli_read_surface(cli_call *call, const char *path, cli_side side)
{
    palpa_mesh *mesh = &add_surface(call, path)->mesh;
    CLI_TRY(read_placed_mesh(palpa_read_mesh, path, side, mesh));
    if (mesh->triangle_count == 0)
        return cli_report(CLI_FAILED, "%s: has no triangles", path);
    return CLI_DONE;
}

cli_code cli_read_points(cli_call *call, const char *path, cli_side side)
{
    return read_placed_mesh(cli_has_extension(path, ".npy") ? read_npy_points : palpa_read_vertices,
                            path, side, &add_surface(call, path)->mesh);
}

cli_code cli_read_operands(cli_call *call)
{
    if (!call->operands[1] && is_placed(CLI_SIDE_B))
        return cli_report(
            CLI_BAD_USAGE,
            "--scale-b, --rotate-b and --move-b place a second mesh, but only one is given");
    CLI_TRY(cli_read_surface(call, call->operands[0], CLI_SIDE_A));
    return call->operands[1] ? cli_read_surface(call, call->operands[1], CLI_SIDE_B) : CLI_DONE;
}

palpa_array cli_vertices(const cli_surface *surface)
{
    return palpa_doubles(surface->mesh.vertices, surface->mesh.vertex_count);
}

static cli_code drop_hierarchies(cli_call *call, void *count)
{
    for (size_t i = 0; i < *(const size_t *)count; i++) {
        palpa_destroy_hierarchy(call->surfaces[i].hierarchy);
        call->surfaces[i].hierarchy = NULL;
    }
    return CLI_DONE;
}

static cli_code build_hierarchies(cli_call *call, void *count)
{
    for (size_t i = 0; i < *(const size_t *)count; i++) {
        cli_surface *surface = &call->surfaces[i];
        const palpa_array triangles =
            palpa_indices(surface->mesh.triangles, surface->mesh.triangle_count);
        if (palpa_create_hierarchy(call->context, cli_vertices(surface), triangles,
                                   &surface->hierarchy) != PALPA_OK)
            return cli_report(CLI_FAILED, "%s: %s", surface->path,
                              palpa_context_message(call->context));
    }
    return cli_check_in(call, palpa_finish(call->context));
}

cli_code cli_build_hierarchies(cli_call *call, size_t count)
{
    if (!call->context)
        CLI_TRY(cli_open_context(call));
    const cli_job job = {.reset = drop_hierarchies, .run = build_hierarchies, .data = &count};
    return cli_time_job(call, job, &call->build_ms);
}
