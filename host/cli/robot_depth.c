#include <math.h>
#include <stdlib.h>

#include "robot.h"

static char *at, *png;
static int ignores_base;

static struct poptOption options[] = {
    {"at", 0, POPT_ARG_STRING, (void *)&at, 0,
     "the coordinates, in the order that `robot info` lists; by default the nearest to 0", "Q"},
    {"ignore-base", 0, POPT_ARG_NONE, &ignores_base, 0,
     "let the links that no joint moves touch the mesh, as a base does its table", NULL},
    {"png", 0, POPT_ARG_STRING, (void *)&png, 0, "draw the robot before and after its motion",
     "FILE"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_robot_options, 0, NULL, NULL},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_obstacle_placement_options, 0, NULL, NULL},
    POPT_TABLEEND};

typedef struct job {
    double *q, *freed;
    palpa_robot_depth_finder *finder;
    palpa_robot_depth found;
} job;

static cli_code find_depth(cli_call *call, void *data)
{
    job *j = data;
    palpa_reset_robot_depth_finder(j->finder);
    return cli_check_in(call, palpa_find_robot_depth(j->finder, j->q, NULL, j->freed, &j->found));
}

static cli_code draw(cli_call *call, const job *j)
{
    palpa_mesh posed[2] = {{0}};
    cli_code code = cli_pose_robot(call, j->q, posed);
    if (code == CLI_DONE)
        code = cli_pose_robot(call, j->freed, posed + 1);
    const palpa_mesh *obstacle = &call->surfaces[0].mesh;
    const palpa_marked_mesh meshes[4] = {
        {obstacle, NULL}, {posed, NULL}, {obstacle, NULL}, {posed + 1, NULL}};
    const double from[3] = {0.3, -1, 0.3};
    if (code == CLI_DONE)
        code = cli_draw_views(call, png, (cli_view[]){{meshes, 2, from}, {meshes + 2, 2, from}});
    palpa_free_mesh(posed);
    palpa_free_mesh(posed + 1);
    return code;
}

static void warn_of_limits(const palpa_robot_info *info, const double *q)
{
    for (size_t i = 0; i < info->def.link_count; i++) {
        const palpa_joint_def *joint = &info->def.links[i].joint;
        const uint32_t k = info->first_coordinates[i];
        if (k != PALPA_NO_LINK &&
            (joint->type == PALPA_REVOLUTE_JOINT || joint->type == PALPA_PRISMATIC_JOINT) &&
            (q[k] < joint->lower || q[k] > joint->upper))
            cli_report(CLI_DONE,
                       "warning: --at has %s at %g, outside its limits of %g to %g; it may stay "
                       "there, but goes no farther out",
                       joint->name, q[k], joint->lower, joint->upper);
    }
}

static void report(cli_call *call, const job *j)
{
    const palpa_robot_info *info = palpa_describe_robot(call->robot);
    const bool is_stuck = j->found.stuck_link != PALPA_NO_LINK;
    const char *link = is_stuck ? info->def.links[j->found.stuck_link].name : NULL;
    json_t *q = is_stuck ? json_null() : json_array();
    cli_print(call, "The depth of %s in %s\n", info->def.name, call->operands[1]);
    if (j->found.is_fixed)
        cli_print(call,
                  "  stuck      %s is in the mesh or touches it, and no joint moves that link\n"
                  "             move the mesh, or give --ignore-base or --floating\n",
                  link);
    else if (is_stuck)
        cli_print(call, "  stuck      no joint motion within the limits was found that frees %s\n",
                  link);
    else
        cli_print(call, "  depth      %.7g m%s\n  q          ", j->found.depth,
                  j->found.depth == 0 ? ": it is free" : "");
    for (size_t k = 0; k < info->coordinate_count && !is_stuck; k++) {
        json_array_append_new(q, json_real(j->freed[k]));
        cli_print(call, "%s%.12g", k ? "," : "", j->freed[k]);
    }
    cli_print(call, "%s", is_stuck ? "" : "\n");
    cli_set(call, "depth", is_stuck ? json_null() : json_real(j->found.depth));
    cli_set(call, "q", q);
    cli_set(call, "stuck_link", json_pack("s?", link));
    cli_set(call, "fixed", json_boolean(j->found.is_fixed));
}

static cli_code run_job(cli_call *call, job *j)
{
    CLI_TRY(cli_check_outputs(call, (cli_output[]){{"--png", png, CLI_PNG}, {0}}));
    CLI_TRY(cli_open_robot(call, CLI_ROBOT_WHOLE));
    const palpa_robot_info *info = palpa_describe_robot(call->robot);
    if (info->triangle_count == 0)
        return cli_report(CLI_FAILED, "%s: no link has a shape, so it has no depth",
                          info->def.name);
    CLI_TRY(cli_read_coordinates(call, "--at", at, &j->q));
    CLI_TRY(cli_read_coordinates(call, "--at", NULL, &j->freed));
    warn_of_limits(info, j->q);
    CLI_TRY(cli_read_surface(call, call->operands[1], CLI_SIDE_A));
    CLI_TRY(cli_build_hierarchies(call, 1));

    palpa_robot_depth_def def = palpa_default_robot_depth_def();
    def.robot = call->robot, def.obstacle = call->surfaces[0].hierarchy;
    def.ignores_fixed_links = ignores_base;
    double ms = cli_now_ms();
    CLI_TRY(cli_check_in(call, palpa_create_robot_depth_finder(&def, &j->finder)));
    call->prepare_ms += cli_now_ms() - ms;
    CLI_TRY(cli_time_job(call, (cli_job){.run = find_depth, .data = j}, &ms));
    if (png)
        CLI_TRY(draw(call, j));
    report(call, j);
    cli_report_times(call, ms);
    return CLI_DONE;
}

static cli_code run(cli_call *call)
{
    job j = {0};
    const cli_code code = run_job(call, &j);
    palpa_destroy_robot_depth_finder(j.finder);
    free(j.q);
    free(j.freed);
    return code;
}

const cli_command cli_robot_depth = {
    .name = "robot depth",
    .operands = {"URDF", "MESH"},
    .summary = "Find the least joint motion that frees a robot from a mesh",
    .example = "palpa robot depth ur5.urdf part.stl --move-b 0.6,0.1,0.3 --at 0,-1,1,0,0,0",
    .options = options,
    .run = run};
