/* When the trees slide, where from, and towards what. */
#include "planning/slide_scouts.h"
#include "planning/trees.h"

/* Most queries are over within this many plain motions, and those pay nothing for slides. */
#define PLAIN_MOTIONS 400
#define SLID_SHARE 4 /* steps of slides, for each plain motion after those */

#define TRIED_SHARE 0.6    /* of the slides start at a mouth, if there is one */
#define CROSSING_SHARE 0.9 /* of the others aim at the other tree, and the rest anywhere */
#define NEAREST_SHARE 0.25 /* start from the node nearest to their aim, and the rest from any */

static uint32_t roll_node(pal_trees *t, uint32_t side)
{
    return (uint32_t)(pal_roll(&t->query->dice) * (double)t->sides[side].nodes.count);
}

static void start_slide(pal_trees *t, size_t slide)
{
    pal_query *query = t->query;
    pal_mouth *mouth = pal_choose_mouth(t->scouts);
    if (mouth && pal_roll(&query->dice) < TRIED_SHARE) {
        pal_try_mouth(t->scouts, slide, mouth,
                      pal_node_at(&t->sides[mouth->tags[0]].nodes, mouth->tags[1]));
        return;
    }
    const uint32_t side = slide % 2;
    const double *aim = query->planner->spare[0];
    if (pal_roll(&query->dice) < CROSSING_SHARE)
        aim = pal_node_at(&t->sides[!side].nodes, roll_node(t, !side));
    else
        pal_sample_space(query->space, &query->dice, query->planner->spare[0]);
    pal_neighbour near = {.node = roll_node(t, side)};
    if (pal_roll(&query->dice) < NEAREST_SHARE)
        pal_find_neighbours(&t->sides[side].nodes, aim, 1, &near);
    pal_aim_slide(t->scouts, slide, (uint32_t[]){side, near.node},
                  pal_node_at(&t->sides[side].nodes, near.node), aim);
}

/* A slide's tags are its side, and the last of its nodes. */
static palpa_status add_waypoint(pal_trees *t, size_t slide, size_t waypoint)
{
    pal_slides *s = &t->scouts->slides;
    uint32_t *tags = s->items[slide].tags;
    PAL_TRY(pal_add_branch(t, tags[0], tags[1], pal_slide_waypoint(s, slide, waypoint)));
    tags[1] = (uint32_t)t->sides[tags[0]].nodes.count - 1;
    return PALPA_OK;
}

/* Only the last waypoint of each is offered to the other tree. */
static palpa_status keep_waypoints(pal_trees *t)
{
    const pal_slide *items = t->scouts->slides.items;
    for (size_t i = 0; i < PAL_MOST_SLIDES; i++)
        for (size_t k = 1; k < items[i].count; k++)
            PAL_TRY(add_waypoint(t, i, k));
    for (int side = 0; side < 2; side++)
        t->sides[side].offered = (uint32_t)t->sides[side].nodes.count;
    for (size_t i = 0; i < PAL_MOST_SLIDES; i++) {
        if (items[i].count)
            PAL_TRY(add_waypoint(t, i, items[i].count));
        if (!items[i].is_moving)
            pal_note_mouth(t->scouts, i);
    }
    return PALPA_OK;
}

palpa_status pal_slide_trees(pal_trees *trees)
{
    pal_query *query = trees->query;
    const size_t slid = trees->scouts ? trees->scouts->slides.checked : 0;
    const double plain = (double)(query->checked - slid);
    if ((double)slid >= SLID_SHARE * (plain - PLAIN_MOTIONS) || !pal_may_slide(query) ||
        trees->meeting[0] != PAL_NO_NODE)
        return PALPA_OK;
    if (!trees->scouts)
        trees->scouts = pal_make_scouts(query);
    if (!trees->scouts)
        return PAL_NO_MEMORY(query->error);
    for (size_t i = 0; i < PAL_MOST_SLIDES; i++)
        if (!trees->scouts->slides.items[i].is_moving)
            start_slide(trees, i);
    PAL_TRY(pal_run_slides(&trees->scouts->slides));
    return keep_waypoints(trees);
}
