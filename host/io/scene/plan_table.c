/* path.csv: a row for each waypoint. */
#include "io/scene/plan.h"
#include "io/text.h"

static void print_joint_headings(FILE *stream, const palpa_robot *robot)
{
    static const char *const parts[] = {"_qw", "_qx", "_qy", "_qz"};
    const palpa_robot_info *info = palpa_describe_robot(robot);
    for (size_t l = 0; l < info->def.link_count; l++) {
        const palpa_joint_def *joint = &info->def.links[l].joint;
        const bool is_ball = joint->type == PALPA_BALL_JOINT;
        if (info->first_coordinates[l] == PALPA_NO_LINK)
            continue;
        if (joint->type == PALPA_FLOATING_JOINT) {
            fputs("x,y,z,qw,qx,qy,qz", stream);
            continue;
        }
        for (size_t k = 0; k < (is_ball ? 4 : 1); k++) {
            fputs(info->first_coordinates[l] + k ? "," : "", stream);
            pal_write_heading(stream, joint->name, is_ball ? parts[k] : "");
        }
    }
}

static void print_numbers(FILE *stream, const char *before, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "%s%.17g", i ? "," : before, numbers[i] + 0.0); /* never -0 */
}

/* A floating root is given as its pose in the world, whatever its joint's origin. */
static void print_coordinates(FILE *stream, const palpa_robot *robot, const double *q)
{
    const palpa_robot_info *info = palpa_describe_robot(robot);
    if (!pal_floats(robot)) {
        print_numbers(stream, "\n", q, info->coordinate_count);
        return;
    }
    const palpa_pose root = pal_compose_poses(
        info->def.links->joint.origin, (palpa_pose){{q[0], q[1], q[2]}, {q[3], q[4], q[5], q[6]}});
    print_numbers(stream, "\n", root.position, 3);
    print_numbers(stream, ",", root.rotation, 4);
    print_numbers(stream, ",", q + 7, info->coordinate_count - 7);
}

static void print_state(FILE *stream, const palpa_catheter_plan *plan, size_t index)
{
    const palpa_catheter_state *s = &plan->states[index];
    const double numbers[] = {s->insertion,
                              s->twist,
                              s->bend_radius,
                              s->wall_force,
                              s->base_force,
                              s->base_torque,
                              index < plan->pushed_count};
    print_numbers(stream, ",", numbers, PAL_LENGTH(numbers));
}

palpa_status pal_print_path_table(FILE *stream, const palpa_scene_plan *plan, palpa_error *error)
{
    if (plan->robot)
        print_joint_headings(stream, plan->robot);
    else
        fputs("x,y,z", stream);
    if (plan->info.catheter)
        fputs(",insertion,twist,bend_radius,wall_force,base_force,base_torque,pushed", stream);
    for (size_t i = 0; i < plan->answer.path.count; i++) {
        if (plan->robot) {
            print_coordinates(stream, plan->robot, pal_waypoint(plan, i));
            continue;
        }
        dvec lead;
        PAL_TRY(pal_find_lead(plan, pal_waypoint(plan, i), &lead, error));
        print_numbers(stream, "\n", (double[]){lead.x, lead.y, lead.z}, 3);
        if (plan->info.catheter)
            print_state(stream, &plan->answer, i);
    }
    fputc('\n', stream);
    return PALPA_OK;
}
