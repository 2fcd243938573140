#include "planning/path.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/error.h"

palpa_status pal_add_waypoint(palpa_path *path, const double *waypoint, palpa_error *error)
{
    /* The room doubles whenever the count is a power of two, so none need be stored. */
    if ((path->count & (path->count - 1)) == 0) {
        const size_t room = path->count ? 2 * path->count : 1;
        double *grown = realloc(path->waypoints, (room * path->width + 1) * sizeof *grown);
        if (!grown)
            return PAL_NO_MEMORY(error);
        path->waypoints = grown;
    }
    memcpy(path->waypoints + path->count++ * path->width, waypoint, path->width * sizeof *waypoint);
    return PALPA_OK;
}

void pal_give_up(palpa_path *path, palpa_plan_outcome outcome, const char *format, ...)
{
    palpa_path none = {.outcome = outcome, .width = path->width};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(none.reason, sizeof none.reason, format, arguments);
    va_end(arguments);
    free(path->waypoints);
    *path = none;
}

void palpa_free_path(palpa_path *path)
{
    if (!path)
        return;
    free(path->waypoints);
    *path = (palpa_path){0};
}
