/* The local spherical hash: inside tests against a mesh that deforms, without refitting its
 * hierarchy. Its answers are those of palpa/inside.h, to the bit.
 *
 * Triangles are kept in bins, by their direction from a centre. The centre and the axes come from
 * particles of the surface, so they move, turn and stretch with the mesh, and an update is one pass
 * over the vertices. Where the bins no longer hold, the hash fills them again or falls back to the
 * hierarchy, and its report says so. */
#ifndef PALPA_SPHERICAL_H
#define PALPA_SPHERICAL_H

#include <stdbool.h>

#include "palpa/inside.h"

#define PALPA_MAX_BINS 256

typedef struct palpa_spherical_hash palpa_spherical_hash;

typedef struct palpa_spherical_def {
    size_t size;
    /* From pole to pole, with twice as many round the equator; 0, the default, suits the mesh. */
    uint32_t bins;
    /* Whether to fall back where the hierarchy would answer sooner: under a deep dent; and for
     * points that are spread over much of the mesh, or are many beside its holes or in crowded
     * bins. Both default to true. */
    bool yields_to_dents, yields_to_spread;
} palpa_spherical_def;

PALPA_API palpa_spherical_def palpa_default_spherical_def(void);

/* Bins the hierarchy's mesh as it is now. The hierarchy must outlive the hash, which refits it when
 * it needs it, and otherwise leaves it behind. `def` may be NULL. On failure *hash is NULL. */
PALPA_API palpa_status palpa_create_spherical_hash(palpa_hierarchy *hierarchy,
                                                   const palpa_spherical_def *def,
                                                   palpa_spherical_hash **hash);

/* Accepts NULL. */
PALPA_API void palpa_destroy_spherical_hash(palpa_spherical_hash *hash);

/* Starts a frame, with new places for all the vertices. Copies them, and may leave work queued. */
PALPA_API palpa_status palpa_update_spherical_hash(palpa_spherical_hash *hash,
                                                   palpa_array vertices);

/* Starts afresh from these vertices, as if the hash had been created on them. Waits. */
PALPA_API palpa_status palpa_rebuild_spherical_hash(palpa_spherical_hash *hash,
                                                    palpa_array vertices);

/* As palpa_find_inside() and palpa_find_inside_contacts(), for the latest vertices. Both wait. */
PALPA_API palpa_status palpa_find_spherical_inside(palpa_spherical_hash *hash, palpa_array points,
                                                   palpa_array inside);
PALPA_API palpa_status palpa_find_spherical_contacts(palpa_spherical_hash *hash, palpa_array points,
                                                     palpa_contacts *found);

typedef enum palpa_spherical_action {
    PALPA_KEPT,     /* the bins served, widened where vertices had strayed */
    PALPA_REBINNED, /* they were filled again */
    PALPA_FELL_BACK /* the hierarchy served */
} palpa_spherical_action;

typedef enum palpa_spherical_cause {
    PALPA_NO_CAUSE,
    PALPA_DENT,         /* vertices have strayed far, or for long */
    PALPA_CRUSHED_AXES, /* the particles lie in a plane, or nearly */
    PALPA_FLIPPED_AXES, /* they have turned inside out */
    PALPA_CROWDED_BINS, /* the triangles cover each direction dozens of times */
    PALPA_MANY_HOLES,   /* as in a soup of triangles, which the hierarchy sums faster */
    PALPA_TORN,         /* vertices that were in one place have parted */
    PALPA_SPREAD_POINTS /* over much of the mesh */
} palpa_spherical_cause;

typedef struct palpa_spherical_report {
    uint32_t bins;
    /* Since the hash was created or rebuilt. */
    uint64_t frames, rebins, fallbacks;
    /* Of the latest frame. */
    palpa_spherical_action action;
    palpa_spherical_cause cause; /* of a rebin or a fallback */
    size_t strays;               /* vertices that had left their bins */
    /* Points that were handed to the hierarchy although the bins served: those within rounding of
     * the surface or of the centre, and those with thousands of triangles to test. */
    size_t handed_over;
} palpa_spherical_report;

/* Waits for an update that no query has followed. */
PALPA_API palpa_status palpa_read_spherical_report(palpa_spherical_hash *hash,
                                                   palpa_spherical_report *report);

/* A few words, such as "crushed axes". */
PALPA_API const char *palpa_spherical_cause_name(palpa_spherical_cause cause);

#endif
