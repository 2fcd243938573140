/* A robot's state, in JSON by the names of its joints. */
#include <errno.h>
#include <string.h>

#include "robot.h"

enum {
    MOST_ROWS = 100 /* of the readable table */
};

static const char example[] = "such as {\"q\": {\"joint1\": 0.5}, \"v\": {}, \"tau\": {}}";

const char *cli_joint_name(const palpa_joint_def *joint)
{
    return joint->name ? joint->name : "(base)";
}

static size_t count_numbers(palpa_joint_type type, bool of_coordinates)
{
    return type == PALPA_FLOATING_JOINT ? 6 + (size_t)of_coordinates
           : type == PALPA_BALL_JOINT   ? 3 + (size_t)of_coordinates
                                        : 1;
}

static cli_code load_json(const char *path, json_t **root)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return cli_report(CLI_FAILED, "%s: cannot read: %s", path, strerror(errno));
    const int first = getc(file);
    if (first == 0xef) { /* a byte order mark */
        getc(file);
        getc(file);
    } else {
        ungetc(first, file);
    }
    json_error_t fault;
    *root = json_loadf(file, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &fault);
    const int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure)
        return cli_report(CLI_FAILED, "%s: cannot read: %s", path, strerror(failure));
    if (!*root)
        return cli_report(CLI_FAILED, "%s:%d:%d: %s; a state is JSON in UTF-8, %s", path,
                          fault.line, fault.column, fault.text, example);
    return CLI_DONE;
}

static cli_code read_part(const palpa_robot *robot, const char *path, const char *key, json_t *part,
                          double *numbers)
{
    const palpa_robot_info *info = palpa_describe_robot(robot);
    const bool is_q = strcmp(key, "q") == 0;
    const uint32_t *firsts = is_q ? info->first_coordinates : info->first_speeds;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(part, name, value)
    {
        const bool is_root = strcmp(name, cli_joint_name(&info->def.links[0].joint)) == 0;
        const uint32_t link = is_root ? 0 : palpa_find_joint(robot, name);
        if (link == PALPA_NO_LINK || firsts[link] == PALPA_NO_LINK)
            return cli_report(
                CLI_FAILED, "%s: %s: \"%s\" is %s; `palpa robot info` lists those that move", path,
                key, name, link == PALPA_NO_LINK ? "no joint of this robot" : "a fixed joint");
        const size_t count = count_numbers(info->def.links[link].joint.type, is_q);
        for (size_t k = 0; k < count; k++) {
            const json_t *number =
                json_array_size(value) == count ? json_array_get(value, k) : value;
            if (!json_is_number(number) || (count > 1 && number == value))
                return count > 1
                           ? cli_report(CLI_FAILED, "%s: %s: \"%s\" must be a list of %zu numbers",
                                        path, key, name, count)
                           : cli_report(CLI_FAILED, "%s: %s: \"%s\" must be a number", path, key,
                                        name);
            numbers[firsts[link] + k] = json_number_value(number);
        }
    }
    return CLI_DONE;
}

static cli_code read_parts(const palpa_robot *robot, const char *path, json_t *root,
                           double *const state[3])
{
    static const char *const keys[] = {"q", "v", "tau"};
    if (!json_is_object(root))
        return cli_report(CLI_FAILED, "%s: a state is an object, %s", path, example);
    const char *key = NULL;
    json_t *part = NULL;
    json_object_foreach(root, key, part)
    {
        size_t a = 0;
        while (a < 3 && strcmp(key, keys[a]) != 0)
            a++;
        if (a == 3 || !json_is_object(part))
            return cli_report(CLI_FAILED, "%s: \"%s\" %s; a state is by joint, %s", path, key,
                              a == 3 ? "is none of q, v and tau" : "is not an object", example);
        CLI_TRY(read_part(robot, path, key, part, state[a]));
    }
    return CLI_DONE;
}

cli_code cli_read_state(const cli_call *call, const char *path, double *const state[3])
{
    const palpa_robot_info *info = palpa_describe_robot(call->robot);
    for (size_t i = 0; i < info->def.link_count; i++) {
        const size_t count = count_numbers(info->def.links[i].joint.type, true);
        if (count > 1) /* it ends with a quaternion */
            state[0][info->first_coordinates[i] + count - 4] = 1;
    }
    if (!path)
        return CLI_DONE;
    json_t *root = NULL;
    CLI_TRY(load_json(path, &root));
    const cli_code code = read_parts(call->robot, path, root, state);
    json_decref(root);
    return code;
}

void cli_report_accelerations(cli_call *call, const double *qdd)
{
    const palpa_robot_info *info = palpa_describe_robot(call->robot);
    json_t *by_name = json_object();
    size_t listed = 0;
    for (size_t i = 0; i < info->def.link_count; i++) {
        const palpa_joint_def *joint = &info->def.links[i].joint;
        if (info->first_speeds[i] == PALPA_NO_LINK)
            continue;
        const double *own = qdd + info->first_speeds[i];
        const size_t count = count_numbers(joint->type, false);
        if (call->json) {
            json_t *value = count > 1 ? json_array() : json_real(*own);
            for (size_t k = 0; count > 1 && k < count; k++)
                json_array_append_new(value, json_real(own[k]));
            json_object_set_new(by_name, cli_joint_name(joint), value);
        }
        if (listed++ >= MOST_ROWS)
            continue;
        cli_print(call, "    %-28s", cli_joint_name(joint));
        for (size_t k = 0; k < count; k++)
            cli_print(call, " %13.6g", own[k] + 0.0);
        cli_print(call, " %s\n",
                  joint->type == PALPA_FLOATING_JOINT    ? "m/s^2 and rad/s^2"
                  : joint->type == PALPA_PRISMATIC_JOINT ? "m/s^2"
                                                         : "rad/s^2");
    }
    if (listed > MOST_ROWS)
        cli_print(call, "    and %zu more, which --json lists\n", listed - MOST_ROWS);
    cli_set(call, "qdd", by_name);
}
