/* The files that --out names. */
#include "cli.h"
#include "runtime/file.h"

static bool is_same_file(const char *path, const char *other)
{
    struct stat first, second;
    return path && other && stat(path, &first) == 0 && stat(other, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

cli_code cli_check_output(const cli_call *call, const char *path)
{
    bool is_input = false;
    for (size_t i = 0; i < CLI_MAX_OPERANDS; i++)
        is_input |= is_same_file(path, call->operands[i]);
    for (size_t i = 0; i < call->surface_count; i++)
        is_input |= is_same_file(path, call->surfaces[i].path);
    return is_input ? cli_report(CLI_FAILED, "%s: cannot write: it is one of the inputs", path)
                    : CLI_DONE;
}

cli_code cli_write_table(const cli_call *call, const char *path, const char *header,
                         void (*write_rows)(FILE *stream, const void *data), const void *data)
{
    if (!path)
        return CLI_DONE;
    CLI_TRY(cli_check_output(call, path));
    pal_output output;
    palpa_error error;
    if (pal_begin_output(&output, path, &error) != PALPA_OK)
        return cli_report(CLI_FAILED, "%s", error.message);
    fprintf(output.stream, "%s\n", header);
    write_rows(output.stream, data);
    return cli_check(pal_end_output(&output, PALPA_OK, &error), error.message);
}
