/* Tables of tab-separated text. */
#include "cli.h"
#include "runtime/file.h"

cli_code cli_write_table(const char *path, const char *header,
                         void (*write_rows)(FILE *stream, const void *data), const void *data)
{
    if (!path)
        return CLI_DONE;
    pal_output output;
    palpa_error error;
    if (pal_begin_output(&output, path, &error) != PALPA_OK)
        return cli_report(CLI_FAILED, "%s", error.message);
    fprintf(output.stream, "%s\n", header);
    write_rows(output.stream, data);
    return cli_check(pal_end_output(&output, PALPA_OK, &error), error.message);
}

/* By hand, to spare fprintf() parsing its format for each of millions of rows. */
void cli_write_indices(FILE *stream, const uint32_t *indices, size_t count, char end)
{
    for (size_t i = 0; i < count; i++) {
        char digits[10];
        size_t length = 0;
        for (uint32_t rest = indices[i]; rest > 0 || length == 0; rest /= 10)
            digits[length++] = (char)('0' + rest % 10);
        while (length > 0)
            putc_unlocked(digits[--length], stream);
        putc_unlocked(i + 1 < count ? '\t' : end, stream);
    }
}
