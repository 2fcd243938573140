#include "skin/skin.h"

palpa_status pal_map_skin(pal_skin_work *work)
{
    work->skin->info.resolution = 64;
    work->skin->uvs = calloc(6 * work->surface->triangle_count, sizeof(float));
    return work->skin->uvs ? PALPA_OK : PAL_NO_MEMORY(work->error);
}
