/* Many descents at once, each towards a local minimum of the motion that frees a rigid pair.
 *
 * A basin has a place that is known to be free, and aims at the best one that its obstacles allow.
 * A probe then goes from the aim towards the free place. Where it stops is the next free place, and
 * what it has left behind are more obstacles. Scouts are probes that look for other basins. */
#ifndef PAL_DEPTH_BASINS_H
#define PAL_DEPTH_BASINS_H

#include "depth/probes.h"

/* A turning basin has settled once its aim is better by less than this share. */
#define PAL_CLOSE_ENOUGH 5e-4

enum {
    PAL_MOST_BASINS = 16,
    PAL_MOST_SCOUTS = PAL_MOST_PROBES - 4 * PAL_MOST_BASINS
};

typedef enum pal_basin_state {
    PAL_UNUSED,
    PAL_BURIED, /* it has no free place yet, and pushes out along one mesh's normals */
    PAL_GOING,
    PAL_SETTLED
} pal_basin_state;

typedef struct pal_basin {
    pal_basin_state state;
    pal_offset free, aim;
    pal_obstacles obstacles;
    uint32_t side; /* while it is buried: as for pal_choose_face_axes() */
    double outward;
    size_t rounds,
        barren; /* the second counts those in a row that taught it nothing while buried */
    size_t wall_count;
    double walls[PAL_RIGID_FREEDOMS * (PAL_RIGID_FREEDOMS + 1)]; /* rows that bind at the aim */
    size_t first_probe, probe_count;                             /* in this round */
} pal_basin;

/* On its way out, it goes from `from` to `to`. Once back, `to` is the free place that it found. */
typedef struct pal_scout {
    pal_offset from, to;
    double stride, length;
    pal_probe_result result;
} pal_scout;

typedef struct pal_basins {
    pal_rigid_pair *pair;
    pal_probes *probes;
    size_t free_count;
    pal_basin basins[PAL_MOST_BASINS];
    pal_scout scouts[PAL_MOST_SCOUTS];
    size_t back_count, scout_count; /* those that are back come first */
    size_t starts_left;             /* basins that scouts may yet start */
} pal_basins;

/* The basin with the best free place that is an answer, or NULL. */
pal_basin *pal_best_basin(pal_basins *all);

/* That place's length, or INFINITY. */
double pal_best_length(pal_basins *all);

/* Each takes the place of the worst, if need be. A buried one needs a best one to beat. */
pal_basin *pal_start_basin(pal_basins *all, pal_offset free, const pal_obstacles *obstacles);
void pal_start_buried(pal_basins *all, uint32_t side, double outward);

/* Aims it anew, after a change to its free place or its obstacles. */
void pal_aim_basin(pal_basins *all, pal_basin *basin);

/* It goes out with the next round, if there is room. `stride` is as in a pal_probe. */
void pal_send_scout(pal_basins *all, pal_offset from, pal_offset to, double stride);

/* Takes rounds until no basin can improve on the best. */
palpa_status pal_settle_basins(pal_basins *all);

/* The length of a basin's motion without the clearance. */
double pal_bare_length(pal_basins *all, const pal_basin *basin);

#endif
