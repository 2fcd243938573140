#include "cli.h"
#include "palpa/array_file.h"

static int only_count;
static char *out_path;

static struct poptOption options[] = {
    {"out", 0, POPT_ARG_STRING, (void *)&out_path, 0, "write the pairs, sorted", "TSV"},
    {"count", 0, POPT_ARG_NONE, &only_count, 0, "only count the pairs, and keep no list", NULL},
    POPT_TABLEEND};

typedef struct job {
    palpa_shaped_array file;
    palpa_array boxes;
    palpa_broad_phase *phase;
    palpa_overlaps found;
} job;

/* A box is a row of six numbers, or two rows of three. */
static size_t dimensions_of_box(const palpa_shaped_array *file)
{
    const size_t n = file->dimensions;
    return n >= 2 && file->shape[n - 2] == 2 && file->shape[n - 1] == 3 ? 2 : 1;
}

/* Reads the file twice, since its shape decides the width of its rows. */
static cli_code read_boxes(const char *path, job *j)
{
    palpa_error error;
    if (palpa_read_array(path, &j->file, &error) != PALPA_OK)
        return cli_report(CLI_FAILED, "%s", error.message);
    const size_t own = dimensions_of_box(&j->file);
    if (j->file.dimensions > own + 1)
        return cli_report(CLI_FAILED,
                          "%s: the array has %zu dimensions, but its shape must be (N, 6) or "
                          "(N, 2, 3); if it holds frames, save one of them",
                          path, (size_t)j->file.dimensions);
    palpa_free_shaped_array(&j->file);
    if (palpa_read_rows(path, 6 / own, &j->file, &j->boxes, &error) != PALPA_OK)
        return cli_report(CLI_FAILED, "%s", error.message);
    j->boxes.count /= own;
    return CLI_DONE;
}

/* Each run builds its tree from nothing. */
static cli_code search(cli_call *call, void *data)
{
    job *j = data;
    if ((only_count ? palpa_count_overlaps(j->phase, j->boxes, NULL, &j->found.count)
                    : palpa_find_overlaps(j->phase, j->boxes, NULL, &j->found)) != PALPA_OK)
        return cli_report(CLI_FAILED, "%s: %s", call->operands[0],
                          palpa_context_message(call->context));
    return CLI_DONE;
}

static void write_pairs(FILE *stream, const void *data)
{
    const palpa_overlaps *found = data;
    for (size_t i = 0; i < found->count; i++)
        cli_write_indices(stream, found->pairs[i], 2, '\n');
}

static cli_code find_overlaps(cli_call *call, job *j)
{
    if (only_count && out_path)
        return cli_report(CLI_BAD_USAGE, "overlaps: --count keeps no pairs for --out to write");
    CLI_TRY(cli_check_outputs(call, (cli_output[]){{"--out", out_path, CLI_TSV}, {0}}));
    CLI_TRY(read_boxes(call->operands[0], j));
    CLI_TRY(cli_open_context(call));
    CLI_TRY(cli_check_in(call, palpa_create_broad_phase(call->context, &j->phase)));
    double ms = 0;
    CLI_TRY(cli_time_job(call, (cli_job){.run = search, .data = j}, &ms));
    CLI_TRY(cli_write_table(out_path, "i\tj", write_pairs, &j->found));
    cli_set(call, "boxes", json_integer((json_int_t)j->boxes.count));
    cli_set(call, "pairs", json_integer((json_int_t)j->found.count));
    cli_set(call, "device_bytes", json_integer((json_int_t)palpa_context_memory(call->context)));
    cli_print(call, "The boxes of %s that overlap or touch\n  boxes      %zu\n  pairs      %zu\n",
              call->operands[0], j->boxes.count, j->found.count);
    cli_report_times(call, ms);
    return CLI_DONE;
}

static cli_code run(cli_call *call)
{
    job j = {0};
    const cli_code code = find_overlaps(call, &j);
    palpa_free_overlaps(&j.found);
    palpa_destroy_broad_phase(j.phase);
    palpa_free_shaped_array(&j.file);
    return code;
}

const cli_command cli_overlaps = {
    .name = "overlaps",
    .operands = {"BOXES.npy"},
    .summary = "Find the pairs that overlap among many boxes, each a row of min and max",
    .example = "palpa overlaps boxes.npy --out pairs.tsv",
    .options = options,
    .run = run};
