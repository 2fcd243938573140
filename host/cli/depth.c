#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "geometry/quaternion.h"

static char *kind_text, *png_path;

static struct poptOption options[] = {
    {"kind", 0, POPT_ARG_STRING, (void *)&kind_text, 0,
     "translational, the default; generalized, which may also turn B; or pointwise", "KIND"},
    {"png", 0, POPT_ARG_STRING, (void *)&png_path, 0,
     "draw B before and after its motion, or the deepest points", "FILE"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_two_placements_options, 0, NULL, NULL},
    POPT_TABLEEND};

typedef struct job {
    cli_origin origin;
    double ms;

    palpa_depth_kind kind;
    palpa_depth_finder *finder;
    palpa_depth found;
    palpa_local_depths touches;

    palpa_pointwise *pointwise;
    palpa_pointwise_depth deepest;
} job;

static cli_code find_motion(cli_call *call, void *data)
{
    job *j = data;
    palpa_reset_depth_finder(j->finder);
    return cli_check_in(call, palpa_find_depth(j->finder, NULL, NULL, j->kind, &j->found));
}

static cli_code find_deepest(cli_call *call, void *data)
{
    job *j = data;
    return cli_check_in(call,
                        palpa_find_pointwise_depth(j->pointwise, NULL, NULL, NULL, &j->deepest));
}

/* Square on to the motion, as near as can be to the usual side. */
static void choose_view(const job *j, double from[3])
{
    const dvec usual = {0.4, -1, 0.8}, other = {-1, 0.2, 0.75};
    double moved[3];
    palpa_place_point(j->found.motion, j->found.center, moved);
    const dvec way = dvec_sub(dvec_at(moved, 0), dvec_at(j->found.center, 0));
    const dvec start = fabs(dvec_dot(way, usual)) > dvec_length(way) ? other : usual;
    const double share =
        j->found.depth > 0 ? dvec_dot(start, way) / fmax(dvec_dot(way, way), 1e-300) : 0;
    dvec_put(from, 0, dvec_sub(start, dvec_scale(way, share)));
}

/* `marks` has room for two flags for each triangle of each mesh, and `moved` for B's vertices. */
static cli_code draw_both(cli_call *call, const job *j, bool *marks, palpa_mesh moved)
{
    const palpa_mesh *a = &call->surfaces[0].mesh, *b = &call->surfaces[1].mesh;
    bool *before = marks, *after = marks + a->triangle_count + b->triangle_count;
    palpa_pairs crossing = {0};
    CLI_TRY(cli_check_in(call, palpa_find_pairs(call->surfaces[0].hierarchy,
                                                call->surfaces[1].hierarchy, NULL, 0, &crossing)));
    for (const palpa_pair *p = crossing.pairs; p < crossing.pairs + crossing.count; p++)
        before[p->first] = before[a->triangle_count + p->second] = true;
    palpa_free_pairs(&crossing);
    for (const palpa_local_depth *t = j->touches.regions; t < j->touches.regions + j->touches.count;
         t++)
        after[t->triangles[0]] = after[a->triangle_count + t->triangles[1]] = true;
    for (size_t v = 0; v < b->vertex_count; v++)
        palpa_place_point(j->found.motion, b->vertices + 3 * v, moved.vertices + 3 * v);
    double from[3];
    choose_view(j, from);
    const palpa_marked_mesh meshes[4] = {{a, before},
                                         {b, before + a->triangle_count},
                                         {a, after},
                                         {&moved, after + a->triangle_count}};
    return cli_draw_views(call, png_path, (cli_view[]){{meshes, 2, from}, {meshes + 2, 2, from}});
}

static cli_code draw_motion(cli_call *call, const job *j)
{
    palpa_mesh moved = call->surfaces[1].mesh;
    moved.vertices = calloc(moved.vertex_count, sizeof(double[3]));
    bool *marks =
        calloc(call->surfaces[0].mesh.triangle_count + moved.triangle_count, 2 * sizeof *marks);
    const cli_code code = moved.vertices && marks ? draw_both(call, j, marks, moved)
                                                  : cli_report(CLI_FAILED, "out of host memory");
    free(moved.vertices);
    free(marks);
    return code;
}

static void report_motion(cli_call *call, const job *j)
{
    const palpa_pose motion = j->found.motion;
    const dquat turn = dquat_of(motion);
    /* The motion was found about the origin that was taken off. */
    const dvec origin = dvec_at(j->origin.at, 0);
    double shift[3];
    dvec_put(shift, 0,
             dvec_add(dvec_at(motion.position, 0), dvec_sub(origin, dquat_apply(turn, origin))));
    json_t *matrix = json_array(), *regions = json_array();
    for (int k = 0; k < 3; k++) {
        const dvec row = dquat_apply(dquat_invert(turn), (dvec){k == 0, k == 1, k == 2});
        json_array_append_new(matrix, cli_json_vector((double[]){row.x, row.y, row.z}));
    }
    for (const palpa_local_depth *t = j->touches.regions; t < j->touches.regions + j->touches.count;
         t++)
        json_array_append_new(regions, json_pack("{sf so so sI sI}", "depth", t->depth, "point",
                                                 cli_json_point(&j->origin, t->point), "normal",
                                                 cli_json_vector(t->normal), "triangle_a",
                                                 (json_int_t)t->triangles[0], "triangle_b",
                                                 (json_int_t)t->triangles[1]));
    cli_set(call, "translation", cli_json_vector(shift));
    cli_set(call, "rotation", json_pack("[ffff]", turn.w, turn.v.x, turn.v.y, turn.v.z));
    cli_set(call, "rotation_matrix", matrix);
    cli_set(call, "regions", regions);

    const double sine = dvec_length(turn.v), degrees = 2 * atan2(sine, turn.w) * 180 / M_PI;
    if (sine > 0)
        cli_print(call,
                  "  turn B     by %.15g degrees about %.15g,%.15g,%.15g through the origin\n",
                  degrees, turn.v.x / sine, turn.v.y / sine, turn.v.z / sine);
    if (dvec_largest(dvec_at(shift, 0)) > 0)
        cli_print(call, "  move B     by %.15g,%.15g,%.15g\n", shift[0], shift[1], shift[2]);
    if (j->touches.count > 0)
        cli_print(call, "  regions    %zu, in which the two are then in touch\n", j->touches.count);
}

static void report_depth(cli_call *call, double depth)
{
    cli_set(call, "depth", json_real(depth));
    cli_print(call, "The %s depth of %s in %s, in the files' unit of length\n",
              kind_text ? kind_text : "translational", call->operands[1], call->operands[0]);
    cli_print(call, "  depth      %.7g units%s\n", depth,
              depth == 0 ? ": they do not overlap" : "");
}

static cli_code run_motion(cli_call *call, job *j)
{
    const double began = cli_now_ms();
    CLI_TRY(cli_check_in(call, palpa_create_depth_finder(call->surfaces[0].hierarchy,
                                                         call->surfaces[1].hierarchy, &j->finder)));
    call->prepare_ms += cli_now_ms() - began;
    CLI_TRY(cli_time_job(call, (cli_job){.run = find_motion, .data = j}, &j->ms));
    CLI_TRY(cli_check_in(call, palpa_find_local_depths(j->finder, 0, &j->touches)));
    if (png_path)
        CLI_TRY(draw_motion(call, j));
    report_depth(call, j->found.depth);
    report_motion(call, j);
    return CLI_DONE;
}

static void mark_deepest(bool *const marked[], const void *data)
{
    const palpa_pointwise_depth *found = data;
    for (const palpa_deviation *r = found->regions; r < found->regions + found->region_count; r++)
        marked[0][r->triangles[0]] = marked[1][r->triangles[1]] = true;
}

static cli_code run_pointwise(cli_call *call, job *j)
{
    const palpa_pointwise_depth *found = &j->deepest;
    const double began = cli_now_ms();
    CLI_TRY(cli_check_in(call, palpa_create_pointwise(call->surfaces[0].hierarchy,
                                                      call->surfaces[1].hierarchy, &j->pointwise)));
    call->prepare_ms += cli_now_ms() - began;
    CLI_TRY(cli_time_job(call, (cli_job){.run = find_deepest, .data = j}, &j->ms));
    CLI_TRY(cli_draw_culprits(call, png_path, 2, mark_deepest, found));
    json_t *regions = json_array();
    for (const palpa_deviation *r = found->regions; r < found->regions + found->region_count; r++)
        json_array_append_new(regions,
                              json_pack("{sf so so sI sI}", "depth", r->distance, "point_a",
                                        cli_json_point(&j->origin, r->points[0]), "point_b",
                                        cli_json_point(&j->origin, r->points[1]), "triangle_a",
                                        (json_int_t)r->triangles[0], "triangle_b",
                                        (json_int_t)r->triangles[1]));
    report_depth(call, found->depth);
    cli_set(call, "lower", json_real(found->lower));
    cli_set(call, "upper", json_real(found->upper));
    cli_set(call, "regions", regions);
    if (found->region_count > 0) {
        cli_print(call, "  regions    %zu, of which the deepest has\n", found->region_count);
        cli_print_points(call, &j->origin, found->regions->points[0], found->regions->points[1],
                         found->regions->triangles);
    }
    return CLI_DONE;
}

static cli_code run(cli_call *call)
{
    const char *kind = kind_text ? kind_text : "translational";
    const bool is_pointwise = strcmp(kind, "pointwise") == 0;
    job j = {.kind = strcmp(kind, "generalized") == 0 ? PALPA_GENERALIZED : PALPA_TRANSLATIONAL};
    if (!is_pointwise && j.kind == PALPA_TRANSLATIONAL && strcmp(kind, "translational") != 0)
        return cli_report(
            CLI_BAD_USAGE,
            "depth: --kind is \"%s\", but must be pointwise, translational or generalized", kind);
    CLI_TRY(cli_check_outputs(call, (cli_output[]){{"--png", png_path, CLI_PNG}, {0}}));
    CLI_TRY(cli_read_operands(call));
    /* The clearance grows with the coordinates. */
    j.origin = cli_bring_within(call->surfaces, 2, 1);
    CLI_TRY(cli_build_hierarchies(call, 2));
    cli_set(call, "kind", json_string(kind));
    const cli_code code = is_pointwise ? run_pointwise(call, &j) : run_motion(call, &j);
    if (code == CLI_DONE)
        cli_report_times(call, j.ms);
    palpa_free_local_depths(&j.touches);
    palpa_destroy_depth_finder(j.finder);
    palpa_destroy_pointwise(j.pointwise);
    return code;
}

const cli_command cli_depth = {
    .name = "depth",
    .operands = {"A", "B"},
    .summary = "Find how deeply two meshes overlap, and the least motion that frees B",
    .example = "palpa depth cup.obj spoon.obj --move-b 0.5,0,0 --kind generalized --png freed.png",
    .options = options,
    .run = run};
