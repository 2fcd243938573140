/* What one link's numbers must be. */
#include "articulation/robot_store.h"

/* Products of a few such numbers stay finite. */
#define LARGEST 1e30

typedef struct rule {
    const char *name;
    double value, least, most;
} rule;

static palpa_status check_rules(const rule *rules, size_t count, palpa_error *error)
{
    for (const rule *r = rules; r < rules + count; r++)
        if (!(r->value >= r->least && r->value <= r->most))
            return PAL_REFUSE_ROBOT(error, "%s is %g, but must be from %g to %g", r->name, r->value,
                                    r->least, r->most);
    return PALPA_OK;
}

static palpa_status check_sizes(const char *name, const double *values, size_t count,
                                palpa_error *error)
{
    for (size_t k = 0; k < count; k++)
        PAL_TRY(check_rules(&(rule){name, values[k], -LARGEST, LARGEST}, 1, error));
    return PALPA_OK;
}

/* Up to the rounding of a file's numbers. Moments that break the triangle inequality are let
 * through, since published robots have them and their dynamics is still well defined. */
static bool has_no_negative_moment(const double t[6])
{
    const double slack = 1e-6 * (t[0] + t[1] + t[2]);
    const double a = t[0] + slack, b = t[1] + slack, c = t[2] + slack;
    const double xy = t[3], yz = t[4], xz = t[5];
    return a >= 0 && b >= 0 && c >= 0 && a * b >= xy * xy && b * c >= yz * yz && a * c >= xz * xz &&
           c * (a * b - xy * xy) + 2 * xy * yz * xz - a * yz * yz - b * xz * xz >= 0;
}

static palpa_status check_body(const palpa_link_def *link, size_t link_count, palpa_error *error)
{
    if (link->parent != PALPA_NO_LINK && link->parent >= link_count)
        return PAL_REFUSE_ROBOT(error, "its parent is %u, but there are %zu links, numbered from 0",
                                link->parent, link_count);
    PAL_TRY(check_rules(&(rule){"mass", link->mass, 0, LARGEST}, 1, error));
    PAL_TRY(check_sizes("a part of its center", link->center, 3, error));
    PAL_TRY(check_sizes("a part of its inertia", link->inertia, 6, error));
    const double *t = link->inertia;
    if (!has_no_negative_moment(t))
        return PAL_REFUSE_ROBOT(error,
                                "the inertia xx %g, yy %g, zz %g, xy %g, yz %g, xz %g is negative "
                                "about some axis, which no body's is; check the order and signs",
                                t[0], t[1], t[2], t[3], t[4], t[5]);
    return PALPA_OK;
}

static palpa_status check_joint_numbers(const palpa_joint_def *joint, palpa_error *error)
{
    const bool is_ball = joint->type == PALPA_BALL_JOINT;
    const rule rules[] = {{"lower", joint->lower, -INFINITY, LARGEST},
                          {"upper", joint->upper, is_ball ? 0 : -LARGEST, INFINITY},
                          {"max_effort", joint->max_effort, 0, INFINITY},
                          {"max_speed", joint->max_speed, 0, INFINITY},
                          {"stiffness", joint->stiffness, 0, LARGEST},
                          {"rest", joint->rest, -LARGEST, LARGEST},
                          {"damping", joint->damping, 0, LARGEST},
                          {"friction", joint->friction, 0, LARGEST},
                          {"multiplier", joint->multiplier, -LARGEST, LARGEST},
                          {"offset", joint->offset, -LARGEST, LARGEST}};
    PAL_TRY(check_rules(rules, PAL_LENGTH(rules), error));
    if (joint->lower > joint->upper)
        return PAL_REFUSE_ROBOT(error, "lower is %g, which is above upper, %g; swap them",
                                joint->lower, joint->upper);
    if (pal_speed_count(joint->type) != 1)
        return PALPA_OK;
    PAL_TRY(check_sizes("a part of its axis", joint->axis, 3, error));
    if (dvec_largest(dvec_at(joint->axis, 0)) < 1 / LARGEST)
        return PAL_REFUSE_ROBOT(error, "its axis is 0, 0, 0; give it a direction");
    return PALPA_OK;
}

static palpa_status check_mimic(const palpa_robot *robot, const palpa_joint_def *joint,
                                palpa_error *error)
{
    const palpa_robot_def *def = &robot->info.def;
    if (joint->mimics == PALPA_NO_LINK)
        return PALPA_OK;
    if (joint->mimics >= def->link_count)
        return PAL_REFUSE_ROBOT(error,
                                "it mimics link %u, but there are %zu links, numbered from 0",
                                joint->mimics, def->link_count);
    if (joint->type != PALPA_FIXED_JOINT && !def->frees_mimics &&
        (pal_speed_count(joint->type) != 1 ||
         pal_speed_count(def->links[joint->mimics].joint.type) != 1))
        return PAL_REFUSE_ROBOT(error,
                                "it mimics %s, but both must be revolute, continuous or prismatic",
                                pal_joint_label(robot, joint->mimics).text);
    return PALPA_OK;
}

static palpa_status check_joint(const palpa_robot *robot, palpa_link_def *link, palpa_error *error)
{
    palpa_joint_def *joint = &link->joint;
    if ((unsigned)joint->type > PALPA_FLOATING_JOINT)
        return PAL_REFUSE_ROBOT(error, "its type is %u, which is no palpa_joint_type",
                                (unsigned)joint->type);
    if (joint->type == PALPA_FLOATING_JOINT && link->parent != PALPA_NO_LINK)
        return PAL_REFUSE_ROBOT(error,
                                "only the root may float; make this link a robot of its own");
    PAL_TRY(pal_check_pose(joint->origin, "its origin", error));
    PAL_TRY(check_sizes("a part of its origin", joint->origin.position, 3, error));
    /* Limits that do not apply are cleared, so that no reader of them needs to know. */
    if (joint->type != PALPA_REVOLUTE_JOINT && joint->type != PALPA_PRISMATIC_JOINT) {
        joint->lower = -INFINITY;
        joint->upper = joint->type == PALPA_BALL_JOINT ? joint->upper : INFINITY;
    }
    PAL_TRY(check_joint_numbers(joint, error));
    return check_mimic(robot, joint, error);
}

palpa_status pal_check_link(palpa_robot *robot, uint32_t link, palpa_error *error)
{
    palpa_link_def *def = &robot->store->links[link];
    const bool has_bad_body = check_body(def, robot->info.def.link_count, error) != PALPA_OK;
    if (!has_bad_body && check_joint(robot, def, error) == PALPA_OK)
        return PALPA_OK;
    const pal_label label = (has_bad_body ? pal_link_label : pal_joint_label)(robot, link);
    return PAL_REFUSE_ROBOT(error, "%s: %s", label.text, error ? error->message : "");
}
