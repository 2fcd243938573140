/* The robot that a command works on, and its coordinates. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "palpa/robot_file.h"
#include "robot.h"

enum {
    MOST_FOLDERS = 64
};

static char *chain, *shape, *srdf, *packages, *density;
static int floating;

struct poptOption cli_robot_options[] = {
    {"chain", 0, POPT_ARG_STRING, (void *)&chain, 0, "in place of URDF: a hanging chain of N links",
     "N"},
    {"shape", 0, POPT_ARG_STRING, (void *)&shape, 0,
     "in place of URDF: a generated arm, avatar or millipede", "NAME"},
    {"srdf", 0, POPT_ARG_STRING, (void *)&srdf, 0, "the pairs of links that never collide", "FILE"},
    {"packages", 0, POPT_ARG_STRING, (void *)&packages, 0, "where to look for package:// first",
     "DIR[:DIR...]"},
    {"density", 0, POPT_ARG_STRING, (void *)&density, 0,
     "weigh the links that have no mass by their shapes", "KG/M^3"},
    {"floating", 0, POPT_ARG_NONE, &floating, 0, "let the base float", NULL},
    POPT_TABLEEND};

bool cli_robot_is_generated(void)
{
    return chain || shape;
}

static cli_code generate(cli_call *call, cli_robot_use use)
{
    static const char *const names[] = {"chain", "millipede", "avatar", "arm"};
    if (srdf || packages || density || (chain && shape))
        return cli_report(CLI_BAD_USAGE, "--%s does not go with --%s",
                          srdf       ? "srdf"
                          : packages ? "packages"
                          : density  ? "density"
                                     : "shape",
                          chain ? "chain" : "shape");
    palpa_robot_shape kind = PALPA_CHAIN;
    while (shape && strcmp(shape, names[kind]) != 0)
        if (kind++ == PALPA_ARM)
            return cli_report(CLI_BAD_USAGE,
                              "--shape is \"%s\", but must be arm, avatar, millipede or chain",
                              shape);
    palpa_robot_shape_def def = palpa_default_robot_shape_def(kind);
    double count = (double)def.count;
    if (!cli_parse_numbers(chain, 1, &count) || count != floor(count) || count < 1 ||
        count >= PALPA_MAX_LINKS)
        return cli_report(CLI_BAD_USAGE, "--chain is \"%s\", but must be a count from 1 to %d",
                          chain, PALPA_MAX_LINKS - 1);
    def.count = (size_t)count;
    def.floats = floating;
    def.frees_mimics = use == CLI_ROBOT_DYNAMICS;
    palpa_error error;
    return cli_check(palpa_make_robot(&def, &call->robot, &error), error.message);
}

static void warn(void *user, const char *message)
{
    (void)user;
    cli_report(CLI_DONE, "warning: %s", message);
}

cli_code cli_open_robot(cli_call *call, cli_robot_use use)
{
    if (cli_robot_is_generated())
        return generate(call, use);
    palpa_robot_file_def def = palpa_default_robot_file_def();
    if (density && !(cli_parse_numbers(density, 1, &def.density) && def.density > 0))
        return cli_report(CLI_BAD_USAGE,
                          "--density is \"%s\", but must be above 0, in kg/m^3; aluminium has 2700",
                          density);
    const char *folders[MOST_FOLDERS];
    char *rest = NULL;
    for (char *folder = packages ? strtok_r(packages, ":", &rest) : NULL; folder;
         folder = strtok_r(NULL, ":", &rest)) {
        if (def.folder_count == MOST_FOLDERS)
            return cli_report(CLI_BAD_USAGE, "--packages has more than %d folders", MOST_FOLDERS);
        folders[def.folder_count++] = folder;
    }
    def.folders = folders;
    def.srdf = srdf;
    def.floats = floating;
    def.frees_mimics = def.skips_surfaces = use == CLI_ROBOT_DYNAMICS;
    def.warnings.report = warn;
    palpa_error error;
    return cli_check(palpa_read_robot(call->operands[0], &def, &call->robot, &error),
                     error.message);
}

static cli_code refuse_count(const palpa_robot_info *info, const char *option, size_t count)
{
    char names[512] = "";
    size_t length = 0;
    for (size_t link = 0; link < info->def.link_count; link++) {
        const char *name = info->def.links[link].joint.name;
        if (info->first_coordinates[link] == PALPA_NO_LINK)
            continue;
        const bool is_last = length > sizeof names - 100;
        length +=
            (size_t)snprintf(names + length, sizeof names - length, "%s%.64s", length ? ", " : ": ",
                             is_last ? "..."
                             : name  ? name
                                     : "the base");
        if (is_last)
            break;
    }
    return cli_report(CLI_BAD_USAGE,
                      "%s has %zu numbers, but the robot needs %zu, with commas between, for its "
                      "joints that move and mimic none%s",
                      option, count, info->coordinate_count, names);
}

cli_code cli_read_coordinates(const cli_call *call, const char *option, const char *text,
                              double **q)
{
    const palpa_robot_info *info = palpa_describe_robot(call->robot);
    *q = calloc(info->coordinate_count + 1, sizeof **q);
    if (!*q)
        return cli_report(CLI_FAILED, "out of host memory");
    palpa_neutral_coordinates(call->robot, *q);
    if (!text)
        return CLI_DONE;
    size_t count = *text != '\0';
    for (const char *at = text; *at; at++)
        count += *at == ',';
    if (count != info->coordinate_count)
        return refuse_count(info, option, count);
    for (size_t i = 0; i < count; i++) {
        char *end;
        (*q)[i] = strtod(text, &end);
        if (end == text || !isfinite((*q)[i]) || !strchr(",", end[strspn(end, " ")]))
            return cli_report(CLI_BAD_USAGE,
                              "%s: entry %zu of %zu is \"%.*s\", but must be a number, in radians "
                              "or metres",
                              option, i + 1, count, (int)strcspn(text, ","), text);
        text = end + strcspn(end, ",") + 1;
    }
    return CLI_DONE;
}

cli_code cli_pose_robot(const cli_call *call, const double *q, palpa_mesh *mesh)
{
    palpa_error error;
    return cli_check(palpa_make_robot_mesh(call->robot, q, mesh, &error), error.message);
}
