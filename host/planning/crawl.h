/* A chain that moves under a linkage's dynamics, and never crosses a wall or itself. The caller
 * has entered the default float mode. */
#ifndef PAL_PLANNING_CRAWL_H
#define PAL_PLANNING_CRAWL_H

#include "palpa/linkage.h"
#include "planning/crawl_chain.h"

typedef struct pal_crawl_def {
    const palpa_robot *robot; /* a chain; borrowed */
    const palpa_robot *shape; /* borrowed: the same chain, with its surfaces */
    pal_wall_tree *walls;     /* borrowed */
    palpa_linkage_def linkage;
    /* m, above 0. Contacts hold the capsules `skin` from the walls, and are found from `reach`
     * beyond that. A step that moves further towards a wall is cut short. */
    double skin, reach;
    double compliance; /* of each contact; none has friction */
} pal_crawl_def;

/* Zeroed is empty. Active joints may be set on the linkage, but its state only through
 * pal_place_crawl(). */
typedef struct pal_crawl {
    pal_crawl_def def;
    palpa_linkage *linkage;
    pal_chain chain;
    double *q; /* now */
    bool is_merged;

    /* Of the last step, with their forces, in the order of the chain; those with itself last. */
    palpa_link_contact *contacts;
    size_t contact_count, contact_room;
    palpa_link_contact *earlier; /* room for the step before; and for all that the linkage gets */
    size_t earlier_count, earlier_room;
    struct pal_sighting *sightings;
    size_t sighting_room;
} pal_crawl;

/* At the neutral coordinates. Free it whatever it returns. */
palpa_status pal_start_crawl(const pal_crawl_def *def, pal_crawl *crawl, palpa_error *error);
void pal_free_crawl(pal_crawl *crawl);

/* At rest at q. Unless it `is_free` there, no step moves it. */
palpa_status pal_place_crawl(pal_crawl *crawl, const double *q, bool *is_free, palpa_error *error);

/* One step. The ties get their forces. `share` gets how much of the move was free, and so was made:
 * 1, a half and so on, or 0.
 */
palpa_status pal_step_crawl(pal_crawl *crawl, double dt, palpa_link_contact *ties, size_t tie_count,
                            double *share, palpa_error *error);

/* Point i of the axis, from the root's origin at 0 to the tip at chain.count. */
static inline vec3 pal_crawl_point(const pal_crawl *crawl, uint32_t i)
{
    return pal_axis_point(&crawl->chain, &crawl->chain.postures[0], i);
}

/* Pulls that point of the axis to a place, by a spring of that compliance, in m/N. */
palpa_link_contact pal_tie_crawl(const pal_crawl *crawl, uint32_t i, vec3 to, double compliance);

/* crawl_contacts.c */

/* Replaces `contacts`, whose forces start from those that they had. */
palpa_status pal_find_crawl_contacts(pal_crawl *crawl, palpa_error *error);

#endif
