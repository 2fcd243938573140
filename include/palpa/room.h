/* A generated machine room, to plan and sweep in. It is the same to the bit on every machine. */
#ifndef PALPA_ROOM_H
#define PALPA_ROOM_H

#include "palpa/mesh.h"

/* Centred in x and y, with its floor just below z = 0, so that a robot can stand at the origin. */
typedef struct palpa_room_def {
    size_t size;
    double extent[3]; /* m; default 5, 5, 2.6 */
    /* m: nothing comes so near the z axis, but the floor and the ceiling. The default is 0.55. */
    double free_radius;
    size_t piece_count;    /* pipes, beams, machines and cables 5 mm thick, in turn; default 160 */
    size_t triangle_count; /* roughly; the default is 117,000 */
    uint64_t seed;
} palpa_room_def;

PALPA_API palpa_room_def palpa_default_room_def(void);

/* One mesh, of closed pieces that may overlap. Free it with palpa_free_mesh(). On failure it is
 * empty. */
PALPA_API palpa_status palpa_make_room(const palpa_room_def *def, palpa_mesh *mesh,
                                       palpa_error *error);

#endif
