#include "haptics/trajectory.h"

#include <stdlib.h>
#include <string.h>

#include "geometry/pose.h"
#include "runtime/error.h"

/* s: a tick this near to a row is at it, whatever the rounding of either time. */
static const double same_time = 1e-10;

static bool is_lost(const palpa_handle *handle)
{
    bool has_nan = isnan(handle->jaw);
    for (int k = 0; k < 4; k++)
        has_nan |= isnan(handle->pose.rotation[k]) || isnan(handle->pose.position[k % 3]);
    return has_nan;
}

static palpa_status check_row(const palpa_waypoint *rows, size_t i, bool may_be_lost,
                              palpa_error *error)
{
    if (!isfinite(rows[i].time) || (i > 0 && rows[i].time < rows[i - 1].time))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "trajectory: the time of row %zu is %g, but must be finite, and no earlier "
                        "than that of the row before",
                        i, rows[i].time);
    if (may_be_lost && is_lost(&rows[i].handle))
        return PALPA_OK;
    if (!isfinite(rows[i].handle.jaw))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "trajectory: the jaw of row %zu is %g, but must be finite", i,
                        rows[i].handle.jaw);
    if (pal_check_pose(rows[i].handle.pose, "", error) != PALPA_OK)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "trajectory: row %zu%s", i,
                        error ? error->message : "");
    return PALPA_OK;
}

palpa_status pal_copy_trajectory(palpa_trajectory from, bool may_lose_readings,
                                 palpa_trajectory *copy, palpa_error *error)
{
    *copy = (palpa_trajectory){0};
    if (from.count == 0)
        return PALPA_OK;
    if (!from.rows)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "trajectory: the count is %zu, but the rows are NULL", from.count);
    for (size_t i = 0; i < from.count; i++)
        PAL_TRY(check_row(from.rows, i, may_lose_readings, error));
    palpa_waypoint *rows = calloc(from.count, sizeof *rows);
    if (!rows)
        return PAL_NO_MEMORY(error);
    *copy = (palpa_trajectory){memcpy(rows, from.rows, from.count * sizeof *rows), from.count};
    return PALPA_OK;
}

void pal_free_trajectory(palpa_trajectory trajectory)
{
    free((void *)trajectory.rows);
}

bool pal_follow_trajectory(palpa_trajectory trajectory, double time, palpa_handle *handle)
{
    const palpa_waypoint *row = trajectory.rows, *const last = row + trajectory.count - 1;
    for (size_t span = trajectory.count; span > 1; span -= span / 2)
        if (row[span / 2].time <= time + same_time)
            row += span / 2;
    *handle = row->handle;
    if (row < last && time > row->time + same_time && !is_lost(handle)) {
        if (is_lost(&row[1].handle))
            return false;
        const double share = (time - row->time) / (row[1].time - row->time);
        handle->pose = palpa_blend_poses(handle->pose, row[1].handle.pose, share);
        handle->jaw += share * (row[1].handle.jaw - handle->jaw);
    }
    return !is_lost(handle);
}
