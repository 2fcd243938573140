#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static const cli_command *const commands[] = {
    &cli_simulate, &cli_haptics, &cli_collide, &cli_ccd,  &cli_distance, &cli_hausdorff,
    &cli_depth,    &cli_closest, &cli_inside,  &cli_sdf,  &cli_overlaps, &cli_tetrahedralize,
    &cli_info,     &cli_convert, &cli_devices, &cli_tune, NULL};

static void print_overview(FILE *stream)
{
    fputs("Usage: palpa COMMAND [OPTION...]\n\n"
          "Touch between soft and rigid bodies, on any OpenCL device.\n\nCommands:\n",
          stream);
    for (const cli_command *const *command = commands; *command; command++)
        fprintf(stream, "  %-14s %s\n", (*command)->name, (*command)->summary);
    fputs("\nExamples:\n", stream);
    for (const cli_command *const *command = commands; *command; command++)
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
    for (int i = 0; i < CLI_MAX_OPERANDS && command->operands[i]; i++) {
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
    json_decref(call.result);
    for (int i = 0; i < texts.count; i++)
        replace_text(texts.variables[i], NULL);
    poptFreeContext(parser);
    return code;
}

/* The first word that is not an option, since those that every command has may come before it. */
static const char *find_command_name(int argc, const char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (argv[i][0] != '-')
            return argv[i];
        i += strcmp(argv[i], "--device") == 0 || strcmp(argv[i], "--repeat") == 0;
    }
    return NULL;
}

static cli_code dispatch(int argc, const char **argv)
{
    const char *first = argc > 1 ? argv[1] : "", *name = find_command_name(argc, argv);
    if (strcmp(first, "--version") == 0) {
        printf("palpa %s\n", palpa_version());
        return CLI_DONE;
    }
    const char *asking[] = {argv[0], "--help"};
    if (argc == 3 && strcmp(first, "help") == 0) {
        name = argv[2];
        argv = asking;
        argc = 2;
    }
    if (!name || strcmp(name, "help") == 0) {
        const bool asked = name || strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0;
        print_overview(asked ? stdout : stderr);
        return asked ? CLI_DONE : CLI_BAD_USAGE;
    }
    for (const cli_command *const *command = commands; *command; command++)
        if (strcmp(name, (*command)->name) == 0)
            return run_command(*command, argc, argv);
    return cli_report(CLI_BAD_USAGE, "there is no command \"%s\"; `palpa --help` lists them", name);
}

int main(int argc, const char **argv)
{
    const cli_code code = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return (int)cli_report(CLI_FAILED, "cannot write the result: %s", strerror(errno));
    return (int)code;
}
