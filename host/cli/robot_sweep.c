#include <math.h>
#include <stdlib.h>

#include "robot.h"

static char *from, *to;
static double clearance;
static int self, ignores_base;

static struct poptOption options[] = {
    {"from", 0, POPT_ARG_STRING, (void *)&from, 0,
     "the coordinates at time 0, in the order that `robot info` lists", "Q"},
    {"to", 0, POPT_ARG_STRING, (void *)&to, 0, "and at time 1", "Q"},
    {"clearance", 0, POPT_ARG_DOUBLE, &clearance, 0, "so near the mesh is a hit; by default 0",
     "M"},
    {"ignore-base", 0, POPT_ARG_NONE, &ignores_base, 0,
     "let the links that no joint moves touch the mesh", NULL},
    {"self", 0, POPT_ARG_NONE, &self, 0,
     "test the links against each other too, but for those that touch in the neutral pose", NULL},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_robot_options, 0, NULL, NULL},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_obstacle_placement_options, 0, NULL, NULL},
    POPT_TABLEEND};

typedef struct job {
    double *from, *to;
    uint32_t *allowed;
    palpa_sweeper *sweeper;
    palpa_sweep_hit hit;
} job;

static cli_code sweep(cli_call *call, void *data)
{
    job *j = data;
    return cli_check_in(call, palpa_sweep_robot(j->sweeper, j->from, j->to, 1, &j->hit));
}

/* NULL for no link. */
static const char *name_of(const cli_call *call, uint32_t link)
{
    return link == PALPA_NO_LINK ? NULL : palpa_describe_robot(call->robot)->def.links[link].name;
}

static void report_touching(cli_call *call, palpa_array pairs)
{
    const uint32_t *links = pairs.data;
    json_t *rows = json_array();
    for (size_t i = 0; i < pairs.count; i++)
        json_array_append_new(
            rows, json_pack("[ss]", name_of(call, links[2 * i]), name_of(call, links[2 * i + 1])));
    cli_set(call, "left_out", rows);
    if (pairs.count)
        cli_print(call, "  left out   %s and %s%s, which touch in the neutral pose\n",
                  name_of(call, links[0]), name_of(call, links[1]),
                  pairs.count > 1 ? ", and the other pairs that --json lists" : "");
}

static void report(cli_call *call, const job *j)
{
    const palpa_sweep_hit *hit = &j->hit;
    const bool hits = isfinite(hit->time);
    const char *link = name_of(call, hit->link), *other = name_of(call, hit->other_link);
    cli_set(call, "first_time", hits ? json_real(hit->time) : json_null());
    cli_set(call, "link", json_pack("s?", link));
    cli_set(call, "other_link", json_pack("s?", other));
    cli_set(call, "triangle", hits && !other ? json_integer(hit->triangles[1]) : json_null());
    cli_set(call, "point", hits ? cli_json_vector(hit->point) : json_null());
    cli_set(call, "normal", hits ? cli_json_vector(hit->normal) : json_null());

    cli_print(call, "%s against %s%s, from time 0 to time 1\n",
              palpa_describe_robot(call->robot)->def.name, call->operands[1],
              self ? " and itself" : "");
    if (!hits)
        cli_print(call, "  first time none: the whole motion is free\n");
    else
        cli_print(call,
                  "  first time %.6f%s\n  link       %s, with %s\n  point      %g, %g, %g m\n",
                  hit->time, hit->time == 0 ? ": it starts in touch" : "", link,
                  other ? other : "the mesh", hit->point[0], hit->point[1], hit->point[2]);
    if (self)
        report_touching(call, palpa_get_touching_parts(j->sweeper));
}

/* Pairs the mesh with each link that no joint moves. */
static cli_code allow_base(const palpa_robot_def *robot, job *j, palpa_array *allowed)
{
    j->allowed = calloc(2 * robot->link_count, sizeof *j->allowed);
    if (!j->allowed)
        return cli_report(CLI_FAILED, "out of host memory");
    size_t count = 0;
    for (uint32_t link = 0; link < robot->link_count; link++) {
        uint32_t above = link;
        while (above != PALPA_NO_LINK && robot->links[above].joint.type == PALPA_FIXED_JOINT)
            above = robot->links[above].parent;
        j->allowed[2 * count] = link;
        j->allowed[2 * count + 1] = (uint32_t)robot->link_count;
        count += above == PALPA_NO_LINK;
    }
    *allowed = palpa_indices(j->allowed, count);
    return CLI_DONE;
}

static cli_code run_job(cli_call *call, job *j)
{
    CLI_TRY(cli_open_robot(call, CLI_ROBOT_WHOLE));
    if (palpa_describe_robot(call->robot)->triangle_count == 0)
        return cli_report(CLI_FAILED, "%s: no link has a shape, so there is nothing to sweep",
                          palpa_describe_robot(call->robot)->def.name);
    CLI_TRY(cli_read_coordinates(call, "--from", from, &j->from));
    CLI_TRY(cli_read_coordinates(call, "--to", to, &j->to));
    CLI_TRY(cli_read_surface(call, call->operands[1], CLI_SIDE_A));
    CLI_TRY(cli_build_hierarchies(call, 1));

    palpa_sweeper_def def = palpa_default_sweeper_def();
    def.robot = call->robot;
    def.objects = &(palpa_object){.mesh = call->surfaces[0].hierarchy};
    def.object_count = 1;
    def.clearance = clearance;
    def.self = self;
    if (ignores_base)
        CLI_TRY(allow_base(&palpa_describe_robot(call->robot)->def, j, &def.allowed));
    const double start = cli_now_ms();
    CLI_TRY(cli_check_in(call, palpa_create_sweeper(call->context, &def, &j->sweeper)));
    call->prepare_ms += cli_now_ms() - start;
    double ms = 0;
    CLI_TRY(cli_time_job(call, (cli_job){.run = sweep, .data = j}, &ms));
    report(call, j);
    cli_report_times(call, ms);
    return CLI_DONE;
}

static cli_code run(cli_call *call)
{
    if (!from || !to)
        return cli_report(CLI_BAD_USAGE,
                          "robot sweep: %s is missing; give a number for each joint that "
                          "`palpa robot info` lists, with commas between",
                          from ? "--to" : "--from");
    if (!(clearance >= 0 && isfinite(clearance)))
        return cli_report(CLI_BAD_USAGE, "robot sweep: --clearance is %g, but must be at least 0",
                          clearance);
    job j = {0};
    const cli_code code = run_job(call, &j);
    palpa_destroy_sweeper(j.sweeper);
    free(j.allowed);
    free(j.from);
    free(j.to);
    return code;
}

const cli_command cli_robot_sweep = {
    .name = "robot sweep",
    .operands = {"URDF", "MESH"},
    .summary = "Find when a robot first touches a mesh, on its way between two poses",
    .example = "palpa robot sweep ur5.urdf room.stl --from 0,-1,1,0,0,0 --to 3,-1,1,0,0,0",
    .options = options,
    .run = run};
