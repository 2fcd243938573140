/* The bodies of a scene as the models measure them. */
#ifndef PAL_HAPTICS_PARTNERS_H
#define PAL_HAPTICS_PARTNERS_H

#include "dynamics/world.h"
#include "geometry/quaternion.h"
#include "haptics/approach.h"
#include "palpa/depth.h"
#include "palpa/haptics.h"

/* Of a soft body while it is carried: see haptics/carry.h. */
typedef struct pal_mass_frame {
    uint64_t round;
    dvec centre;
    dquat rotation;
    dvec way, turn; /* in the last step */
    double inertia[6];
} pal_mass_frame;

typedef struct pal_partner {
    palpa_body *body;
    uint64_t lineage;
    pal_skin *skin; /* in the body's coordinates if it is posed, and else in the world */
    palpa_pose pose, last_pose;
    /* Of one that is not posed: in the round in which it was last read, and in the one before. */
    double *points, *last_points;
    uint64_t round;
    pal_mass_frame frame;
    dvec min, max;
    /* For the penalties. */
    palpa_hierarchy *tree;
    palpa_depth_finder *finders[PALPA_MAX_TOOLS];
} pal_partner;

/* Begins a round: follows the bodies that have come, gone and moved. */
palpa_status pal_list_partners(palpa_haptics *haptics);

void pal_free_partners(palpa_haptics *haptics);

pal_partner *pal_partner_of(const palpa_haptics *haptics, const palpa_body *body);

/* Brings the points and the skin of one that is not posed up to this round. */
palpa_status pal_read_partner(const palpa_haptics *haptics, pal_partner *partner);

bool pal_are_near(const pal_partner *a, const pal_partner *b, double range);

/* Whether the scene has them ignore each other, in whole or in part. */
bool pal_are_linked(const pal_partner *a, const pal_partner *b);

/* How far a point of a posed one has come since the last round. */
dvec pal_way_of(const pal_partner *partner, dvec point);

static inline dvec pal_way_of_vertex(const pal_partner *partner, size_t vertex)
{
    return dvec_sub(dvec_at(partner->points, vertex), dvec_at(partner->last_points, vertex));
}

#endif
