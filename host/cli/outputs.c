/* Refusing, before any work, the names under which a command must not write. */
#include <libgen.h>
#include <strings.h>

#include "cli.h"
#include "runtime/file.h"

enum {
    MOST_LINKS = 40 /* as in Linux */
};

/* A file that is there; or else the folder that it would be in, and its name. */
typedef struct place {
    bool known;
    struct stat entry;
    char name[PATH_MAX];
} place;

/* Replaces the path of a symbolic link with that of its target. */
static bool follow_link(char path[PATH_MAX])
{
    char target[PATH_MAX] = {0};
    if (readlink(path, target, sizeof target - 1) < 0)
        return false;
    const char *slash = strrchr(path, '/');
    const size_t kept = slash && target[0] != '/' ? (size_t)(slash + 1 - path) : 0;
    return snprintf(path + kept, PATH_MAX - kept, "%s", target) < (int)(PATH_MAX - kept);
}

static place locate(const char *path)
{
    place p = {0};
    p.known = stat(path, &p.entry) == 0;
    if (p.known)
        return p;
    char end[PATH_MAX];
    snprintf(end, sizeof end, "%s", path);
    for (int links = 0; links < MOST_LINKS && follow_link(end);)
        links++;
    const char *slash = strrchr(end, '/');
    snprintf(p.name, sizeof p.name, "%s", slash ? slash + 1 : end);
    p.known = stat(dirname(end), &p.entry) == 0;
    return p;
}

static bool is_same_file(const char *path, const char *other)
{
    if (!path || !other)
        return false;
    const place a = locate(path), b = locate(other);
    return a.known && b.known && a.entry.st_dev == b.entry.st_dev &&
           a.entry.st_ino == b.entry.st_ino && strcmp(a.name, b.name) == 0;
}

cli_code cli_protect_input(const char *input, const char *output)
{
    if (is_same_file(input, output))
        return cli_report(CLI_FAILED, "%s: cannot write: it is one of the inputs", output);
    return CLI_DONE;
}

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : "";
}

bool cli_has_extension(const char *path, const char *extension)
{
    return strcasecmp(extension_of(path), extension) == 0;
}

/* Tables go by many names, so only those of other formats are refused. That also protects the
 * second file of a TetGen or glTF mesh, which no operand names. */
static bool names_format(const char *path, cli_format format)
{
    static const char *const not_tables[] = {".bin",  ".csv", ".dae",  ".ele",  ".glb", ".gltf",
                                             ".jpeg", ".jpg", ".json", ".mesh", ".msh", ".node",
                                             ".npy",  ".npz", ".obj",  ".off",  ".ply", ".png",
                                             ".stl",  ".vti", ".vtk",  ".vtu",  ".xlsx"};
    if (format == CLI_TETS)
        return cli_has_extension(path, ".vtu");
    if (format == CLI_CSV && cli_has_extension(path, ".csv"))
        return true;
    if (format != CLI_TSV && format != CLI_CSV)
        return cli_has_extension(path, format == CLI_PNG ? ".png" : ".npy") ||
               (format == CLI_GRID && cli_has_extension(path, ".vti")) ||
               cli_has_extension(path, "");
    for (size_t i = 0; i < sizeof not_tables / sizeof *not_tables; i++)
        if (cli_has_extension(path, not_tables[i]))
            return false;
    return true;
}

static cli_code check_format(const cli_output *output)
{
    static const struct {
        const char *content, *extension;
    } formats[] = {[CLI_TSV] = {"tab-separated text", ".tsv"},
                   [CLI_CSV] = {"comma-separated text", ".csv"},
                   [CLI_NPY] = {"a NumPy array", ".npy"},
                   [CLI_GRID] = {"a NumPy array or a VTK image", ".npy or .vti"},
                   [CLI_PNG] = {"a PNG picture", ".png"},
                   [CLI_TETS] = {"tets, which only VTU holds", ".vtu"}};
    if (names_format(output->path, output->format))
        return CLI_DONE;
    return cli_report(CLI_BAD_USAGE, "%s writes %s, but \"%s\" ends in %s; end the name in %s",
                      output->option, formats[output->format].content, output->path,
                      extension_of(output->path), formats[output->format].extension);
}

static cli_code check_writable(const char *path)
{
    pal_output trial;
    palpa_error error;
    if (pal_begin_output(&trial, path, &error) != PALPA_OK)
        return cli_report(CLI_FAILED, "%s", error.message);
    pal_end_output(&trial, PALPA_CANCELLED, NULL);
    return CLI_DONE;
}

cli_code cli_check_outputs(const cli_call *call, const cli_output *outputs)
{
    for (const cli_output *output = outputs; output->option; output++) {
        if (output->path && !*output->path)
            return cli_report(CLI_BAD_USAGE, "%s needs the name of a file", output->option);
        for (size_t i = 0; i < CLI_MAX_OPERANDS; i++)
            CLI_TRY(cli_protect_input(call->operands[i], output->path));
        for (const cli_output *other = outputs; other < output; other++)
            if (is_same_file(other->path, output->path))
                return cli_report(CLI_BAD_USAGE,
                                  "%s \"%s\" and %s \"%s\" are one file, but each needs its own",
                                  other->option, other->path, output->option, output->path);
    }
    for (const cli_output *output = outputs; output->option; output++) {
        if (output->path) {
            CLI_TRY(check_format(output));
            CLI_TRY(check_writable(output->path));
        }
    }
    return CLI_DONE;
}
