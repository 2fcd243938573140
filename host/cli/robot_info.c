#include <math.h>
#include <stdlib.h>

#include "robot.h"

enum {
    MOST_ROWS = 100 /* of the readable table */
};

static char *at, *png;

static struct poptOption options[] = {
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_robot_options, 0, NULL, NULL},
    {"at", 0, POPT_ARG_STRING, (void *)&at, 0,
     "the coordinates for the poses and the picture; by default the nearest to 0", "Q"},
    {"png", 0, POPT_ARG_STRING, (void *)&png, 0, "draw it from two sides", "FILE"},
    POPT_TABLEEND};

static const char *const types[] = {"fixed",     "revolute",  "continuous",
                                    "prismatic", "spherical", "floating"};

static void count(cli_call *call, const palpa_robot_info *info)
{
    const palpa_link_def *links = info->def.links;
    size_t joints = 0, mimics = 0;
    for (size_t i = 0; i < info->def.link_count; i++) {
        joints += links[i].parent != PALPA_NO_LINK || links[i].joint.type != PALPA_FIXED_JOINT;
        mimics +=
            links[i].joint.mimics != PALPA_NO_LINK && links[i].joint.type != PALPA_FIXED_JOINT;
    }
    const struct {
        const char *key;
        size_t value;
    } counts[] = {{"links", info->def.link_count},
                  {"joints", joints},
                  {"moving_joints", info->joint_count},
                  {"mimic_joints", mimics},
                  {"dofs", info->speed_count},
                  {"coordinates", info->coordinate_count},
                  {"triangles", info->triangle_count},
                  {"excluded_pairs", info->def.excluded.count},
                  {0}};
    for (size_t i = 0; counts[i].key; i++)
        cli_set(call, counts[i].key, json_integer((json_int_t)counts[i].value));
    cli_set(call, "mass", json_real(info->mass));
    cli_print(call, "%s\n  links      %zu\n  joints     %zu, of which %zu move and %zu mimic\n",
              info->def.name, info->def.link_count, joints, info->joint_count, mimics);
    cli_print(call, "  dofs       %zu\n  triangles  %zu\n  mass       %g kg\n", info->speed_count,
              info->triangle_count, info->mass);
}

/* Null for no limit. */
static json_t *json_limit(double limit)
{
    return isfinite(limit) ? json_real(limit) : json_null();
}

static void list_coordinates(cli_call *call, const palpa_robot_info *info)
{
    json_t *rows = json_array();
    size_t listed = 0;
    for (size_t i = 0; i < info->def.link_count; i++) {
        const palpa_joint_def *joint = &info->def.links[i].joint;
        if (info->first_coordinates[i] == PALPA_NO_LINK)
            continue;
        if (call->json)
            json_array_append_new(rows, json_pack("{s:s,s:s,s:o,s:o}", "name",
                                                  cli_joint_name(joint), "type", types[joint->type],
                                                  "lower", json_limit(joint->lower), "upper",
                                                  json_limit(joint->upper)));
        if (listed == 0)
            cli_print(call, "  Q, in order:\n");
        if (listed++ >= MOST_ROWS)
            continue;
        cli_print(call, "    %-28s %s", cli_joint_name(joint), types[joint->type]);
        if (isfinite(joint->lower) && isfinite(joint->upper))
            cli_print(call, ", %g to %g %s", joint->lower, joint->upper,
                      joint->type == PALPA_PRISMATIC_JOINT ? "m" : "rad");
        cli_print(call, "%s\n",
                  joint->type == PALPA_FLOATING_JOINT ? ": x, y, z, and a quaternion w, x, y, z"
                  : joint->type == PALPA_BALL_JOINT   ? ": a quaternion w, x, y, z"
                                                      : "");
    }
    if (listed > MOST_ROWS)
        cli_print(call, "    and %zu more, which --json lists\n", listed - MOST_ROWS);
    cli_set(call, "order", rows);
}

static cli_code list_poses(cli_call *call, const palpa_robot_def *def, const double *q)
{
    palpa_pose *poses = calloc(def->link_count, sizeof *poses);
    if (!poses)
        return cli_report(CLI_FAILED, "out of host memory");
    palpa_error error;
    const cli_code code =
        cli_check(palpa_find_link_poses(call->robot, q, poses, &error), error.message);
    json_t *by_name = json_object();
    for (size_t i = 0; code == CLI_DONE && i < def->link_count; i++) {
        const double *p = poses[i].position, *r = poses[i].rotation;
        json_object_set_new(by_name, def->links[i].name,
                            json_pack("{s:o,s:[ffff]}", "position", cli_json_vector(p), "rotation",
                                      r[0], r[1], r[2], r[3]));
        if (i < MOST_ROWS)
            cli_print(call, "%s    %-28s %10.6f %10.6f %10.6f m\n", i ? "" : "  Links, at:\n",
                      def->links[i].name, p[0], p[1], p[2]);
    }
    cli_set(call, "poses", by_name);
    free(poses);
    return code;
}

static cli_code draw(cli_call *call, const double *q)
{
    if (palpa_describe_robot(call->robot)->triangle_count == 0)
        return cli_report(CLI_FAILED, "%s: no link has a shape, so there is nothing to draw", png);
    palpa_mesh mesh;
    cli_code code = cli_pose_robot(call, q, &mesh);
    const palpa_marked_mesh whole = {&mesh, NULL};
    const cli_view views[2] = {{&whole, 1, (double[]){1, -0.3, 0.3}},
                               {&whole, 1, (double[]){0.3, 1, 0.3}}};
    if (code == CLI_DONE)
        code = cli_draw_views(call, png, views);
    palpa_free_mesh(&mesh);
    return code;
}

static cli_code describe(cli_call *call, const double *q)
{
    const palpa_robot_info *info = palpa_describe_robot(call->robot);
    cli_set(call, "device", json_string("host"));
    if (call->device || png)
        CLI_TRY(cli_open_context(call));
    if (png)
        CLI_TRY(draw(call, q));
    count(call, info);
    list_coordinates(call, info);
    return at ? list_poses(call, &info->def, q) : CLI_DONE;
}

static cli_code run(cli_call *call)
{
    CLI_TRY(cli_check_outputs(call, (cli_output[]){{"--png", png, CLI_PNG}, {0}}));
    const double start = cli_now_ms();
    CLI_TRY(cli_open_robot(call, CLI_ROBOT_WHOLE));
    cli_set(call, "read_ms", json_real(cli_now_ms() - start));
    double *q = NULL;
    cli_code code = cli_read_coordinates(call, "--at", at, &q);
    if (code == CLI_DONE)
        code = describe(call, q);
    free(q);
    return code;
}

const cli_command cli_robot_info = {.name = "robot info",
                                    .operands = {"URDF"},
                                    .summary = "Count a robot's parts, and list its joints",
                                    .example = "palpa robot info panda.urdf --png panda.png",
                                    .options = options,
                                    .run = run};
