#include "runtime/error.h"
#include "skin/figures.h"

palpa_status pal_make_runner(size_t count, palpa_mesh *mesh, palpa_error *error)
{
    (void)count, (void)mesh;
    return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "the runner is not built yet");
}

void pal_list_runner_bones(pal_figure_bone *bones)
{
    (void)bones;
}
