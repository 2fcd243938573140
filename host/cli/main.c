#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "robot.h"

static const cli_command *const commands[] = {&cli_simulate,
                                              &cli_haptics,
                                              &cli_plan,
                                              &cli_collide,
                                              &cli_ccd,
                                              &cli_distance,
                                              &cli_hausdorff,
                                              &cli_depth,
                                              &cli_closest,
                                              &cli_inside,
                                              &cli_sdf,
                                              &cli_robot,
                                              &cli_overlaps,
                                              &cli_tetrahedralize,
                                              &cli_info,
                                              &cli_convert,
                                              &cli_devices,
                                              &cli_tune,
                                              NULL};

static const cli_command everything = {
    .name = "",
    .summary = "Touch between soft and rigid bodies, on any OpenCL device",
    .family = commands};

static void print_overview(const cli_command *group, FILE *stream)
{
    fprintf(stream, "Usage: palpa COMMAND [OPTION...]\n\n%s.\n\nCommands:\n", group->summary);
    for (const cli_command *const *command = group->family; *command; command++)
        fprintf(stream, "  %-14s %s\n", (*command)->name, (*command)->summary);
    fputs("\nExamples:\n", stream);
    for (const cli_command *const *command = group->family; *command; command++)
        fprintf(stream, "  %s\n", (*command)->example);
    fputs("\n`palpa COMMAND --help` lists a command's options, and `palpa --version` gives the "
          "version.\n",
          stream);
}

static void print_help(const cli_command *command, poptContext parser)
{
    char usage[256];
    snprintf(usage, sizeof usage, "%s [OPTION...]", command->name);
    for (int i = 0; i < CLI_MAX_OPERANDS && command->operands[i]; i++)
        snprintf(usage + strlen(usage), sizeof usage - strlen(usage), " %s", command->operands[i]);
    poptSetOtherOptionHelp(parser, usage);
    poptPrintHelp(parser, stdout, 0);
    printf("\n%s.\n\nExample:\n  %s\n", command->summary, command->example);
}

static cli_code take_operands(const cli_command *command, poptContext parser, cli_call *call)
{
    poptGetArg(parser); /* the command's name */
    if (strchr(command->name, ' '))
        poptGetArg(parser);
    for (int i = 0; i < CLI_MAX_OPERANDS && command->operands[i]; i++) {
        if (strcmp(command->operands[i], "URDF") == 0 && cli_robot_is_generated())
            continue;
        call->operands[i] = poptGetArg(parser);
        if (!call->operands[i] && command->operands[i][0] != '[')
            return cli_report(CLI_BAD_USAGE, "%s: %s is missing; for example: %s", command->name,
                              command->operands[i], command->example);
    }
    if (poptPeekArg(parser))
        return cli_report(CLI_BAD_USAGE, "%s: \"%s\" is one argument too many; for example: %s",
                          command->name, poptPeekArg(parser), command->example);
    return CLI_DONE;
}

enum {
    HELP = 1,
    REPEAT,
    FIRST_TEXT,
    MOST_TEXTS = 64
};

/* The variables of the options that take text. popt would lose a string whenever one is given
 * again, so they are stored from here. */
typedef struct text_options {
    char **variables[MOST_TEXTS];
    int count;
} text_options;

static void take_over_texts(struct poptOption *table, text_options *texts)
{
    for (struct poptOption *option = table; option->longName || option->arg; option++) {
        if (option->argInfo == POPT_ARG_INCLUDE_TABLE)
            take_over_texts(option->arg, texts);
        if (option->argInfo != POPT_ARG_STRING || texts->count == MOST_TEXTS)
            continue;
        option->val = FIRST_TEXT + texts->count;
        texts->variables[texts->count++] = (char **)option->arg;
        option->arg = NULL;
    }
}

static void replace_text(char **variable, char *text)
{
    free(*variable);
    *variable = text;
}

static cli_code parse_and_run(const cli_command *command, poptContext parser,
                              const text_options *texts, cli_call *call)
{
    int option;
    while ((option = poptGetNextOpt(parser)) > HELP) {
        if (option >= FIRST_TEXT)
            replace_text(texts->variables[option - FIRST_TEXT], poptGetOptArg(parser));
        else if (call->repeat < 1 || call->repeat >= CLI_MAX_RUNS)
            return cli_report(CLI_BAD_USAGE, "%s: --repeat is %d, but must be from 1 to %d",
                              command->name, call->repeat, CLI_MAX_RUNS - 1);
    }
    if (option == HELP) {
        print_help(command, parser);
        return CLI_DONE;
    }
    if (option < -1)
        return cli_report(CLI_BAD_USAGE, "%s: %s: %s; see `palpa %s --help`", command->name,
                          poptBadOption(parser, 0), poptStrerror(option), command->name);
    CLI_TRY(take_operands(command, parser, call));
    CLI_TRY(command->run(call));
    if (call->json) {
        json_dumpf(call->result, stdout, JSON_INDENT(2));
        putchar('\n');
    }
    return CLI_DONE;
}

static cli_code run_command(const cli_command *command, int argc, const char **argv)
{
    cli_call call = {.result = json_object()};
    struct poptOption none[] = {POPT_TABLEEND};
    struct poptOption shared[] = {
        {"json", 0, POPT_ARG_NONE, &call.json, 0, "print one JSON object", NULL},
        {"device", 0, POPT_ARG_STRING, &call.device, 0,
         "an index from `palpa devices`, gpu, cpu, or part of a name", "DEVICE"},
        {"repeat", 0, POPT_ARG_INT, &call.repeat, REPEAT,
         "warm up once, then time the median of N runs", "N"},
        {"help", 'h', POPT_ARG_NONE, NULL, HELP, "show this help", NULL},
        POPT_TABLEEND};
    struct poptOption options[] = {
        {NULL, 0, POPT_ARG_INCLUDE_TABLE, command->options ? command->options : none, 0, NULL,
         NULL},
        {NULL, 0, POPT_ARG_INCLUDE_TABLE, shared, 0, "For every command:", NULL},
        POPT_TABLEEND};
    text_options texts = {0};
    take_over_texts(options, &texts);
    poptContext parser = poptGetContext(NULL, argc, argv, options, 0);
    const cli_code code = parser && call.result ? parse_and_run(command, parser, &texts, &call)
                                                : cli_report(CLI_FAILED, "out of host memory");
    for (size_t i = 0; i < call.surface_count; i++) {
        palpa_destroy_hierarchy(call.surfaces[i].hierarchy);
        palpa_free_mesh(&call.surfaces[i].mesh);
    }
    palpa_destroy_context(call.context);
    palpa_destroy_robot(call.robot);
    json_decref(call.result);
    for (int i = 0; i < texts.count; i++)
        replace_text(texts.variables[i], NULL);
    poptFreeContext(parser);
    return code;
}

/* The next word that is not an option, since those that every command has may come before it.
 * Returns argc if there is none. */
static int find_word(int from, int argc, const char **argv)
{
    int i = from;
    while (i < argc && argv[i][0] == '-')
        i += 1 + (strcmp(argv[i], "--device") == 0 || strcmp(argv[i], "--repeat") == 0);
    return i < argc ? i : argc;
}

static const cli_command *find_member(const cli_command *group, const char *word)
{
    const size_t skipped = *group->name ? strlen(group->name) + 1 : 0;
    const cli_command *const *command = group->family;
    while (*command && strcmp(word, (*command)->name + skipped) != 0)
        command++;
    return *command;
}

static cli_code dispatch(int argc, const char **argv)
{
    if (argc > 1 && strcmp(argv[1], "--version") == 0) {
        printf("palpa %s\n", palpa_version());
        return CLI_DONE;
    }
    int at = find_word(1, argc, argv);
    const bool helps = at < argc && strcmp(argv[at], "help") == 0;
    const cli_command *command = &everything;
    for (at += helps; !command->run; at++) {
        const bool asked =
            helps || strcmp(argv[argc - 1], "--help") == 0 || strcmp(argv[argc - 1], "-h") == 0;
        at = find_word(at, argc, argv);
        if (at == argc) {
            print_overview(command, asked ? stdout : stderr);
            return asked ? CLI_DONE : CLI_BAD_USAGE;
        }
        const char *group = command->name, *gap = *group ? " " : "";
        command = find_member(command, argv[at]);
        if (!command)
            return cli_report(CLI_BAD_USAGE,
                              "there is no command \"%s%s%s\"; `palpa %s%s--help` lists them",
                              group, gap, argv[at], group, gap);
    }
    return helps ? run_command(command, 2, (const char *[]){argv[0], "--help", NULL})
                 : run_command(command, argc, argv);
}

int main(int argc, const char **argv)
{
    const cli_code code = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return (int)cli_report(CLI_FAILED, "cannot write the result: %s", strerror(errno));
    return (int)code;
}
