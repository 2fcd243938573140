#include <math.h>

#include "plan.h"

/* Gives null for a number that no path has made, or that is infinite. */
static void report(cli_call *call, bool found, const char *key, const char *label, double value,
                   const char *unit)
{
    cli_set(call, key, found ? json_real(value) : NULL);
    if (found)
        cli_print(call, "  %-10s %.4g %s\n", label, value, unit);
}

static void report_catheter(cli_call *call, const palpa_catheter_plan *plan)
{
    const bool found = plan->path.count > 0;
    report(call, found, "insertion_length", "inserted", plan->insertion_length, "m");
    report(call, found, "min_bend_radius", "bend", plan->min_bend_radius, "m, at the tightest");
    report(call, found, "peak_wall_force", "wall", plan->peak_wall_force, "N, at the peak");
    report(call, found, "peak_base_force", "push", plan->peak_base_force, "N at the base");
    report(call, found, "peak_base_torque", "twist", plan->peak_base_torque, "N m at the base");
    report(call, found, "miss", "miss", plan->miss, "m, by pushing and twisting alone");
    report(call, found, "tip_length", "tip", plan->tip_length, "m long");
    report(call, found, "tip_angle", "", plan->tip_angle, "rad round");
    cli_set(call, "arrives", json_boolean(found && plan->arrives));
}

static void report_soft(cli_call *call, bool found, const palpa_soft_plan_report *soft)
{
    report(call, found, "volume_change", "volume", soft->volume_change,
           "of itself, at most changed");
    report(call, found, "peak_energy", "energy", soft->peak_energy, "J, at the peak");
    cli_set(call, "jams", json_integer((json_int_t)soft->jams));
    cli_print(call, "  jams       %zu\n", soft->jams);
}

void cli_report_plan(cli_call *call, const palpa_scene_plan_info *info, uint64_t seed)
{
    static const char *const outcomes[] = {
        [PALPA_NOT_PLANNED] = "not_planned",     [PALPA_PATH_FOUND] = "found",
        [PALPA_START_BLOCKED] = "start_blocked", [PALPA_GOAL_BLOCKED] = "goal_blocked",
        [PALPA_NO_ROUTE] = "no_route",           [PALPA_OUT_OF_TIME] = "out_of_time"};
    const palpa_path *path = info->path;
    const bool found = path->outcome == PALPA_PATH_FOUND;
    cli_set(call, "found", json_boolean(found));
    cli_set(call, "outcome", json_string(outcomes[path->outcome]));
    cli_set(call, "reason", *path->reason ? json_string(path->reason) : NULL);
    cli_set(call, "body", json_string(info->body));
    cli_set(call, "link", json_pack("s?", info->link));
    cli_set(call, "waypoints", json_integer((json_int_t)path->count));
    cli_set(call, "length", json_real(path->length));
    cli_print(call, "%s: %s, from seed %llu\n", info->body, found ? "a path was found" : "no path",
              (unsigned long long)seed);
    if (*path->reason)
        cli_print(call, "  %-10s %s\n", found ? "note" : "reason", path->reason);
    if (info->link)
        cli_print(call, "  goal       of the link %s\n", info->link);
    if (info->course_start)
        cli_print(call, "  course     starts at %g, %g, %g m\n", info->course_start[0],
                  info->course_start[1], info->course_start[2]);
    if (found)
        cli_print(call, "  waypoints  %zu\n  length     %.4g %s\n", path->count, path->length,
                  info->mover <= PALPA_ROBOT_MOVER ? "in its coordinates, rad and m" : "m");
    if (info->soft)
        report_soft(call, found, info->soft);
    if (info->catheter)
        report_catheter(call, info->catheter);
}
