/* CSV files of a handle's motion, and of what a hand felt. In libpalpa_io. */
#ifndef PALPA_REPLAY_FILE_H
#define PALPA_REPLAY_FILE_H

#include "palpa/hand.h"

typedef struct palpa_replay_file {
    palpa_waypoint *rows; /* from malloc */
    size_t count;         /* at least 1 */
    bool has_jaw;         /* if not, each row's is 0 */
} palpa_replay_file;

/* Finds the columns time, x, y, z, qw, qx, qy, qz and perhaps jaw by their names, and passes over
 * any others. "nan" is a lost reading. On failure *file is empty. */
PALPA_API palpa_status palpa_read_replay(const char *path, palpa_replay_file *file,
                                         palpa_error *error);

/* Leaves it empty. Accepts NULL. */
PALPA_API void palpa_free_replay_file(palpa_replay_file *file);

typedef struct palpa_named_record {
    const char *name; /* used only if there are several */
    palpa_force_record record;
} palpa_named_record;

/* Writes time,fx,fy,fz,tx,ty,tz; or for several hands, whose records must be of one run,
 * time,NAME_fx and so on. `start` is added to each time. A file that is already there is replaced
 * only once the new one is whole. */
PALPA_API palpa_status palpa_write_felt_forces(const char *path, const palpa_named_record *hands,
                                               size_t count, double start, palpa_error *error);

#endif
