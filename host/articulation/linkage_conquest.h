/* Divide and conquer on a linkage's assembly tree. Open nodes are solved afresh, in the world's
 * axes. A frozen assembly keeps its equations in its own axes, as if its joints were free but at
 * rest, and with them the sum of its squared joint accelerations as a quadratic form in what acts
 * on it (Redon, Galoppo and Lin 2005). */
#ifndef PAL_ARTICULATION_LINKAGE_CONQUEST_H
#define PAL_ARTICULATION_LINKAGE_CONQUEST_H

#include "articulation/linkage_handles.h"
#include "articulation/linkage_joint.h"

#define PAL_INPUTS (12 + PAL_CASES)

typedef struct pal_frozen {
    pal_response response;
    pal_law law;
    pal_form metric[PAL_INPUTS];
    mat3 far_axes;
} pal_frozen;

/* An assembly that waits for its other half. */
typedef struct pal_half {
    pal_response response;
    mat3 axes;
    vec3 top, tail; /* where its handles are */
} pal_half;

/* Of a joint's assembly, once a pass has reached it. */
typedef struct pal_verdict {
    pal_form input; /* in its own axes, if it is frozen */
    double accelerations[6];
    double own, total; /* a metric: of the joint, and of the assembly */
} pal_verdict;

typedef struct pal_conquest {
    /* For each joint. */
    pal_law *laws;
    pal_frozen *frozen; /* NULL until a joint has been frozen */
    pal_verdict *verdicts;
    uint32_t *first_rates;
    pal_form *rates, *frozen_rates; /* for each freedom */

    pal_half *halves;
    vec6 *loads; /* on each segment, about the world's origin */
    uint32_t *loaded, loaded_count;
    uint32_t *chosen;

    /* What the frozen equations hold for. */
    double dt;
    const double *efforts;
} pal_conquest;

/* All but its axes, efforts and spins. */
INLINED void outline_hinge(const palpa_linkage *linkage, uint32_t joint, pal_hinge *hinge)
{
    const pal_limb *limb = &linkage->limbs[joint];
    hinge->freedom_count = limb->freedom_count;
    hinge->is_branch = linkage->nodes[joint].is_branch;
    hinge->is_moved = limb->segment->type == PALPA_PRISMATIC_JOINT;
    hinge->has_tail = linkage->nodes[joint].tail != PAL_NONE;
}

/* With the efforts of its spring and its motor, over the step of the last pal_conquer(). */
void pal_drive_joint(const palpa_linkage *linkage, uint32_t joint, pal_hinge *hinge);

/* linkage_conquest.c */

/* Opens the tree down to a link, until pal_unload_links(). */
void pal_load_link(palpa_linkage *linkage, const palpa_link_load *load);
void pal_unload_links(palpa_linkage *linkage);

/* Finds the exact accelerations of the open nodes' joints, and the inputs of their children. With a
 * dt of 0 motors are left out; otherwise they, springs and dampers are implicit. `efforts` may be
 * NULL, and last until pal_unload_links(). */
void pal_conquer(palpa_linkage *linkage, double dt, const double *efforts);

/* linkage_metric.c */

/* Of a frozen assembly that has these axes and this spin. */
void pal_recall_response(palpa_linkage *linkage, uint32_t node, const mat3 *axes, vec3 spin,
                         pal_response *response);

/* Takes the input of that assembly from the world's axes to its own. */
void pal_localise_input(const mat3 *axes, vec3 spin, pal_form *input);

/* The sum of its squared joint accelerations, without finding any. */
double pal_frozen_metric(const palpa_linkage *linkage, uint32_t node);

/* Finds the accelerations of its own joint, and the inputs of its children. */
void pal_split_frozen(palpa_linkage *linkage, uint32_t node);

#endif
