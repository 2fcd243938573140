#include <stdlib.h>

#include "haptics/trajectory.h"
#include "runtime/error.h"

struct palpa_replay {
    palpa_replay_def def; /* with a trajectory of its own */
    palpa_felt *record;
    size_t count;
    bool is_in_tick; /* read, and not yet written */
};

palpa_replay_def palpa_default_replay_def(void)
{
    return (palpa_replay_def){.size = sizeof(palpa_replay_def)};
}

static bool read_handle(void *user, double time, palpa_handle *handle)
{
    palpa_replay *replay = user;
    replay->is_in_tick = true;
    return pal_follow_trajectory(replay->def.trajectory, time, handle);
}

static void write_feedback(void *user, double time, const palpa_feedback *feedback)
{
    palpa_replay *replay = user;
    if (replay->is_in_tick && replay->count < replay->def.room)
        replay->record[replay->count++] = (palpa_felt){time, *feedback};
    replay->is_in_tick = false;
    if (replay->def.write)
        replay->def.write(replay->def.user, time, feedback);
}

palpa_status palpa_create_replay(const palpa_replay_def *def, palpa_haptic_device *device,
                                 palpa_replay **replay, palpa_error *error)
{
    if (replay)
        *replay = NULL;
    if (!replay || !device)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "the device or the replay to fill in is NULL");
    PAL_TRY(pal_check_size(error, def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_replay_def()"));
    if (def->trajectory.count == 0)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "a replay needs at least one row");
    palpa_replay *made = calloc(1, sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(error);
    made->def = *def;
    made->record = calloc(def->room ? def->room : 1, sizeof *made->record);
    palpa_status status = pal_copy_trajectory(def->trajectory, true, &made->def.trajectory, error);
    if (status == PALPA_OK && !made->record)
        status = PAL_NO_MEMORY(error);
    if (status != PALPA_OK) {
        palpa_destroy_replay(made);
        return status;
    }
    device->read = read_handle;
    device->write = write_feedback;
    device->user = *replay = made;
    return PALPA_OK;
}

void palpa_destroy_replay(palpa_replay *replay)
{
    if (!replay)
        return;
    pal_free_trajectory(replay->def.trajectory);
    free(replay->record);
    free(replay);
}

palpa_force_record palpa_replay_record(const palpa_replay *replay)
{
    return replay ? (palpa_force_record){replay->record, replay->count} : (palpa_force_record){0};
}
