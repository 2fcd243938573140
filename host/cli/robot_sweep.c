#include <math.h>
#include <stdlib.h>

#include "robot.h"

static char *from, *to;
static double clearance;
static int self, ignores_base, is_solid;

static struct poptOption options[] = {
    {"from", 0, POPT_ARG_STRING, (void *)&from, 0,
     "the coordinates at time 0, in the order that `robot info` lists", "Q"},
    {"to", 0, POPT_ARG_STRING, (void *)&to, 0, "and at time 1", "Q"},
    {"clearance", 0, POPT_ARG_DOUBLE, &clearance, 0, "so near the mesh is a hit; by default 0",
     "M"},
    {"ignore-base", 0, POPT_ARG_NONE, &ignores_base, 0,
     "let the links that no joint moves touch the mesh", NULL},
    {"solid", 0, POPT_ARG_NONE, &is_solid, 0,
     "a link that starts inside the mesh hits at time 0; by default the mesh is a wall", NULL},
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
    uint32_t enclosed; /* the first link that starts inside the mesh, clear of it */
    double *points;
    uint32_t *inside;
    palpa_pose *poses;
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

static void report_hit(cli_call *call, const job *j)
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

    if (!hits)
        cli_print(call, "  first time none: %s\n",
                  j->enclosed == PALPA_NO_LINK ? "the whole motion is free"
                                               : "no link meets the surface");
    else
        cli_print(call,
                  "  first time %.6f%s\n  link       %s, with %s\n  point      %g, %g, %g m\n",
                  hit->time, hit->time == 0 ? ": it starts in touch" : "", link,
                  other ? other : "the mesh", hit->point[0], hit->point[1], hit->point[2]);
}

static void report(cli_call *call, const job *j)
{
    const char *enclosed = name_of(call, j->enclosed);
    cli_print(call, "%s against %s%s, from time 0 to time 1\n",
              palpa_describe_robot(call->robot)->def.name, call->operands[1],
              self ? " and itself" : "");
    if (enclosed && is_solid) {
        static const char *const unknown[] = {"other_link", "triangle", "point", "normal"};
        cli_set(call, "first_time", json_real(0));
        cli_set(call, "link", json_string(enclosed));
        for (size_t i = 0; i < sizeof unknown / sizeof *unknown; i++)
            cli_set(call, unknown[i], json_null());
        cli_print(call, "  first time 0: it starts inside the mesh\n  link       %s\n", enclosed);
    } else {
        report_hit(call, j);
    }
    cli_set(call, "starts_inside", json_pack("s?", enclosed));
    if (enclosed && !is_solid)
        cli_report(CLI_DONE,
                   "warning: link %s starts inside %s, which is taken as the wall of a room; if it "
                   "is a solid, add --solid",
                   enclosed, call->operands[1]);
    if (self)
        report_touching(call, palpa_get_touching_parts(j->sweeper));
}

static bool is_base(const palpa_robot_def *robot, uint32_t link)
{
    while (link != PALPA_NO_LINK && robot->links[link].joint.type == PALPA_FIXED_JOINT)
        link = robot->links[link].parent;
    return link == PALPA_NO_LINK;
}

/* Where no link meets the surface at the start, one corner of each tells on which side it is. */
static cli_code find_enclosed(cli_call *call, job *j)
{
    const palpa_robot_def *robot = &palpa_describe_robot(call->robot)->def;
    j->enclosed = PALPA_NO_LINK;
    if (j->hit.time == 0)
        return CLI_DONE;
    const size_t count = robot->link_count;
    j->poses = calloc(count, sizeof *j->poses);
    j->points = calloc(3 * count, sizeof *j->points);
    j->inside = calloc(count, sizeof *j->inside);
    if (!j->poses || !j->points || !j->inside)
        return cli_report(CLI_FAILED, "out of host memory");
    palpa_error error;
    CLI_TRY(
        cli_check(palpa_find_link_poses(call->robot, j->from, j->poses, &error), error.message));
    for (size_t i = 0; i < count; i++) {
        const double *vertices = robot->links[i].vertices.data;
        const uint32_t *corners = robot->links[i].triangles.data;
        if (robot->links[i].triangles.count)
            palpa_place_point(j->poses[i], vertices + 3 * (size_t)corners[0], j->points + 3 * i);
    }
    CLI_TRY(cli_check_in(call, palpa_find_inside(call->surfaces[0].hierarchy,
                                                 palpa_doubles(j->points, count),
                                                 palpa_indices(j->inside, count))));
    for (uint32_t i = (uint32_t)count; i--;)
        if (j->inside[i] && robot->links[i].triangles.count && !(ignores_base && is_base(robot, i)))
            j->enclosed = i;
    return CLI_DONE;
}

/* Pairs the mesh with each link that no joint moves. */
static cli_code allow_base(const palpa_robot_def *robot, job *j, palpa_array *allowed)
{
    j->allowed = calloc(2 * robot->link_count, sizeof *j->allowed);
    if (!j->allowed)
        return cli_report(CLI_FAILED, "out of host memory");
    size_t count = 0;
    for (uint32_t link = 0; link < robot->link_count; link++) {
        j->allowed[2 * count] = link;
        j->allowed[2 * count + 1] = (uint32_t)robot->link_count;
        count += is_base(robot, link);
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
    CLI_TRY(find_enclosed(call, j));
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
    free(j.poses);
    free(j.points);
    free(j.inside);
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
