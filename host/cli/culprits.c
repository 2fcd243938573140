/* The picture that --png names. */
#include <stdlib.h>
#include <string.h>

#include "cli.h"

enum {
    SIDE = 800, /* of each view, in pixels */
    VIEWS = 2,
    VIEW_ROW = 3 * SIDE
};

/* At right angles, so that the two together tell how deep a mark lies. */
static const double directions[VIEWS][3] = {{0.4, -1, 0.8}, {-1, 0.2, 0.75}};

/* `pixels` has room for the whole picture, and then for one view. */
static cli_code write_views(const cli_call *call, const char *path, const cli_view views[2],
                            uint8_t *pixels)
{
    const palpa_picture whole = {pixels, (size_t)VIEWS * SIDE, SIDE};
    const palpa_picture view = {pixels + VIEWS * VIEW_ROW * SIDE, SIDE, SIDE};
    palpa_error error;
    for (size_t v = 0; v < VIEWS; v++) {
        CLI_TRY(cli_check(palpa_draw_marks(call->context, views[v].meshes, views[v].count,
                                           views[v].from, view, &error),
                          error.message));
        for (size_t y = 0; y < SIDE; y++)
            memcpy(pixels + (y * VIEWS + v) * VIEW_ROW, view.pixels + y * VIEW_ROW, VIEW_ROW);
    }
    return cli_check(palpa_write_png(path, whole, &error), error.message);
}

cli_code cli_draw_views(const cli_call *call, const char *path, const cli_view views[2])
{
    uint8_t *pixels = malloc((size_t)(VIEWS + 1) * VIEW_ROW * SIDE);
    const cli_code code = pixels ? write_views(call, path, views, pixels)
                                 : cli_report(CLI_FAILED, "out of host memory");
    free(pixels);
    return code;
}

cli_code cli_draw_culprits(const cli_call *call, const char *path, size_t count,
                           void (*mark)(bool *const marked[], const void *data), const void *data)
{
    if (!path)
        return CLI_DONE;
    bool *marked[CLI_MAX_SURFACES] = {0};
    palpa_marked_mesh meshes[CLI_MAX_SURFACES];
    const cli_view views[2] = {{meshes, count, directions[0]}, {meshes, count, directions[1]}};
    bool allocated = true;
    for (size_t s = 0; s < count; s++) {
        marked[s] = calloc(call->surfaces[s].mesh.triangle_count, sizeof(bool));
        meshes[s] = (palpa_marked_mesh){&call->surfaces[s].mesh, marked[s]};
        allocated &= marked[s] != NULL;
    }
    if (allocated)
        mark(marked, data);
    const cli_code code = allocated ? cli_draw_views(call, path, views)
                                    : cli_report(CLI_FAILED, "out of host memory");
    for (size_t s = 0; s < count; s++)
        free(marked[s]);
    return code;
}
