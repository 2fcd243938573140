/* A world of bodies, stepped through time. Units are SI, and z is up. */
#ifndef PALPA_WORLD_H
#define PALPA_WORLD_H

#include "palpa/context.h"

typedef struct palpa_world palpa_world;

typedef enum palpa_integrator {
    PALPA_AUTOMATIC, /* for each scene, whichever a fixed estimate finds cheaper */
    PALPA_EXPLICIT,  /* many cheap substeps; suits soft tissue */
    PALPA_IMPLICIT   /* few, each solved to a tolerance; suits stiff and rigid bodies */
} palpa_integrator;

typedef struct palpa_world_def {
    size_t size;
    double gravity[3]; /* m/s^2; default 0, 0, -9.81 */
    /* s; default 1e-7. A step that needs shorter substeps fails. With PALPA_EXPLICIT, a body that
     * needs them is refused. */
    double min_substep;
    palpa_progress progress;     /* called during each step, between batches of substeps */
    palpa_integrator integrator; /* default PALPA_AUTOMATIC */
    /* The rest is for the implicit integrator. */
    double max_substep; /* s; default 0.005 */
    double
        tolerance; /* default 0.01: the error left in a substep, over all that its solves changed */
    /* Iterations of the linear solver for each scene in a step; 0, the default, for no limit. A
     * step takes more only to keep surfaces apart. palpa_world_stats says what was left unsolved.
     */
    uint32_t budget;
} palpa_world_def;

PALPA_API palpa_world_def palpa_default_world_def(void);

/* `def` may be NULL for the defaults. On failure *world is NULL. */
PALPA_API palpa_status palpa_create_world(palpa_context *context, const palpa_world_def *def,
                                          palpa_world **world);

/* Destroys its bodies too. Accepts NULL. */
PALPA_API void palpa_destroy_world(palpa_world *world);

/* Compiles every kernel that a step may need, so that first touch causes no stall, and parts
 * bodies that touch. Those that overlap are eased apart by the steps, or refused if they never
 * could be. A step does the same if it was not called. */
PALPA_API palpa_status palpa_prepare_world(palpa_world *world);

/* Advances by `dt` seconds, in as many substeps as stability and contact need, and waits.
 * After a failure or a cancellation every position, velocity and pose is as it was. */
PALPA_API palpa_status palpa_step_world(palpa_world *world, double dt);

/* Brings all bodies to rest in equilibrium, with the implicit solver and no budget. Pins and
 * kinematic bodies go to their targets on the way, as if slowly. No time passes, and wrenches are
 * those at rest. It fails, and changes nothing, if a body is held by nothing. */
PALPA_API palpa_status palpa_settle_world(palpa_world *world);

/* Totals since the world was made. */
typedef struct palpa_world_stats {
    size_t size;
    double time; /* s */
    uint64_t steps;
    uint64_t substeps;          /* those that were taken again included */
    uint64_t repeated_substeps; /* thrown away and taken again, shorter or with a wider margin */
    uint64_t searches;          /* for pairs within the margin */
    uint64_t springs;           /* in the world now */
    uint64_t pairs;             /* within the margin now */
    double contact_residual;    /* m: the most that the last step's solves left a contact unmet */
    double integrate_ms;        /* forces and motion */
    double contact_ms;          /* measuring and resolving pairs */
    double search_ms;           /* finding pairs */
    double other_ms;            /* checkpoints, stability checks and sums */
    /* Of the spherical hashes: their updates, at most one for each body and search; how many of
     * those filled the bins again; and the steps in which any fell back to a hierarchy. */
    uint64_t hash_updates, hash_rebins, fallback_steps;
    /* Of the implicit integrator: its share of the substeps, those that a budget cut short, its
     * linear solves, and their iterations. */
    uint64_t implicit_substeps, unconverged_substeps, newton_iterations, linear_iterations;
    double solver_residual; /* m: the largest Newton step that the last step left untaken, as RMS */
    uint64_t unconverged_intervals; /* of jointed bodies: those whose solver stopped at its bound */
} palpa_world_stats;

/* Set stats->size to sizeof *stats first. */
PALPA_API palpa_status palpa_read_world_stats(const palpa_world *world, palpa_world_stats *stats);

/* A hash of every position, velocity and pose. It is the same on every reproducible device. */
PALPA_API palpa_status palpa_hash_world(palpa_world *world, uint64_t *hash);

#endif
