/* A round is two batches of motions. In the first, each tree sends shoots towards some nodes that
 * the other gained in the round before. Unless they meet, the second goes towards random samples.
 * Batches start small, since most queries are over in a few rounds, and grow. */
#include "planning/trees.h"

#include <string.h>

#include "meshing/room.h"
#include "planning/slide_scouts.h"

/* A motion's length, as a share of the space's extent. */
#define RANGE 0.14

/* Of a round's samples, for the larger tree: the way into a trap may be easier than the way out. */
#define LEAST_SHARE 0.05

enum {
    FIRST_SAMPLES = 2, /* in a round */
    MOST_SAMPLES = 128,
    FIRST_LINKS = 1,
    MOST_LINKS = 32,
    MOST_PIECES = 2,        /* the motions of a shoot */
    GOAL_ROUNDS = 16,       /* between searches for more goals */
    MOST_NUMBERS = 1 << 25, /* in the nodes, which then take about 400 MB */
    MOST_MOTIONS = 1 << 27
};

palpa_status pal_add_branch(pal_trees *trees, uint32_t side, uint32_t parent, const double *q)
{
    pal_tree *tree = trees->sides + side;
    if (!PAL_FIND_ROOM(tree->parents, tree->room, tree->nodes.count + 1))
        return PAL_NO_MEMORY(trees->query->error);
    tree->parents[tree->nodes.count] = parent;
    return pal_insert_node(&tree->nodes, q, trees->query->error);
}

/* From the node towards `aim`, which it may wind: all the way if that is the other tree's target.
 */
static palpa_status aim_shoot(pal_trees *t, pal_shoot shoot, double *aim)
{
    pal_query *query = t->query;
    const pal_space *space = query->space;
    if (!PAL_FIND_ROOM(t->shoots, t->shoot_room, t->shoot_count + 1))
        return PAL_NO_MEMORY(query->error);
    const double *from = pal_node_at(&t->sides[shoot.side].nodes, shoot.node);
    pal_wind_near(space, from, aim);
    const double ranges = fmax(pal_space_distance(space, from, aim) / t->range, 1);
    const bool has_target = shoot.target != PAL_NO_NODE;
    const uint32_t pieces = has_target ? (uint32_t)fmin(ceil(ranges), MOST_PIECES) : 1;
    shoot.first = (uint32_t)query->motions->count;
    shoot.end = shoot.first + pieces;
    t->shoots[t->shoot_count++] = shoot;

    const double *last = from;
    for (uint32_t i = 1; i <= pieces; i++) {
        double *next = query->planner->spare[1 + i % 2];
        pal_blend_space(space, from, aim, has_target ? (double)i / pieces : 1 / ranges, next);
        PAL_TRY(pal_add_motion(query, last, next));
        last = next;
    }
    return PALPA_OK;
}

/* Few of the longer ones would be free, so only the shortest links between the trees are tried. */
static palpa_status aim_links(pal_trees *t)
{
    struct link {
        pal_shoot shoot;
        float squared;
    } links[MOST_LINKS + 1];
    const size_t most = (size_t)fmin(FIRST_LINKS + (double)t->round / 4, MOST_LINKS);
    size_t count = 0;
    for (uint32_t side = 0; side < 2; side++)
        for (pal_tree *other = t->sides + !side; other->offered < other->nodes.count;) {
            const uint32_t target = other->offered++;
            pal_neighbour near;
            pal_find_neighbours(&t->sides[side].nodes, pal_node_at(&other->nodes, target), 1,
                                &near);
            size_t at = count;
            for (; at > 0 && links[at - 1].squared > near.squared; at--)
                links[at] = links[at - 1];
            links[at] = (struct link){{side, near.node, .target = target}, near.squared};
            count += count < most;
        }
    double *aim = t->query->planner->spare[0];
    for (size_t i = 0; i < count; i++) {
        const pal_shoot shoot = links[i].shoot;
        memcpy(aim, pal_node_at(&t->sides[!shoot.side].nodes, shoot.target),
               t->query->space->width * sizeof *aim);
        PAL_TRY(aim_shoot(t, shoot, aim));
    }
    return PALPA_OK;
}

/* The smaller tree is the one that is hemmed in, and gets most of the samples. */
static palpa_status aim_samples(pal_trees *t)
{
    pal_query *query = t->query;
    const size_t samples = (size_t)fmin(FIRST_SAMPLES + (double)t->round, MOST_SAMPLES);
    const double ratio = (double)t->sides[1].nodes.count / (double)t->sides[0].nodes.count;
    const double goal_share = fmin(fmax(1 / (1 + ratio * ratio), LEAST_SHARE), 1 - LEAST_SHARE);
    double *aim = query->planner->spare[0];
    for (size_t i = 0; i < samples; i++) {
        const uint32_t side = (double)i + 0.5 < goal_share * (double)samples;
        pal_sample_space(query->space, &query->dice, aim);
        pal_neighbour near;
        pal_find_neighbours(&t->sides[side].nodes, aim, 1, &near);
        PAL_TRY(aim_shoot(t, (pal_shoot){side, near.node, .target = PAL_NO_NODE}, aim));
    }
    return PALPA_OK;
}

/* Checks the shoots, and keeps each as far as it is free. */
static palpa_status grow_shoots(pal_trees *t)
{
    pal_motions *m = t->query->motions;
    PAL_TRY(pal_check_added(t->query));
    for (pal_shoot *s = t->shoots; s < t->shoots + t->shoot_count; s++) {
        for (; s->first < s->end && !m->blocked[s->first]; s->first++) {
            PAL_TRY(pal_add_branch(t, s->side, s->node, m->to + s->first * t->query->space->width));
            s->node = (uint32_t)t->sides[s->side].nodes.count - 1;
        }
        if (s->target != PAL_NO_NODE && s->first == s->end && t->meeting[0] == PAL_NO_NODE)
            t->meeting[s->side] = s->node, t->meeting[!s->side] = s->target;
    }
    return PALPA_OK;
}

static palpa_status take_round(pal_trees *t)
{
    t->query->motions->count = t->shoot_count = 0;
    PAL_TRY(aim_links(t));
    PAL_TRY(grow_shoots(t));
    if (t->meeting[0] != PAL_NO_NODE)
        return PALPA_OK;
    /* What grew towards the other tree has just been stopped on its way there. */
    for (int side = 0; side < 2; side++)
        t->sides[side].offered = (uint32_t)t->sides[side].nodes.count;
    PAL_TRY(pal_slide_trees(t));
    t->query->motions->count = t->shoot_count = 0;
    PAL_TRY(aim_samples(t));
    return grow_shoots(t);
}

/* The start's branch is turned round, and then followed on into the other tree. */
static palpa_status trace_path(pal_trees *t)
{
    uint32_t *parents = t->sides[0].parents, node = PAL_NO_NODE;
    for (uint32_t next = t->meeting[0]; next != PAL_NO_NODE;) {
        const uint32_t parent = parents[next];
        parents[next] = node;
        node = next, next = parent;
    }
    for (; node != t->meeting[0]; node = parents[node])
        PAL_TRY(pal_extend_path(t->query, pal_node_at(&t->sides[0].nodes, node)));
    for (node = t->meeting[1]; node != PAL_NO_NODE; node = t->sides[1].parents[node])
        PAL_TRY(pal_extend_path(t->query, pal_node_at(&t->sides[1].nodes, node)));
    t->query->path->outcome = PALPA_PATH_FOUND;
    return PALPA_OK;
}

/* The goals that a pose has so far may all be cut off. */
static palpa_status plant_roots(pal_trees *t)
{
    pal_query *query = t->query;
    if (t->round % GOAL_ROUNDS == GOAL_ROUNDS - 1)
        PAL_TRY(pal_add_goals(query));
    for (; t->root_count < query->ends.count; t->root_count++) {
        const uint32_t side = t->root_count > 0;
        PAL_TRY(pal_add_branch(t, side, PAL_NO_NODE, pal_waypoint(&query->ends, t->root_count)));
        t->sides[side].offered += t->round == 0;
    }
    return PALPA_OK;
}

static palpa_status check_effort(pal_trees *t)
{
    pal_query *query = t->query;
    const size_t nodes = t->sides[0].nodes.count + t->sides[1].nodes.count;
    if (nodes * (query->space->width + query->space->key_size) > MOST_NUMBERS ||
        query->checked > MOST_MOTIONS)
        pal_give_up(query->path, PALPA_NO_ROUTE,
                    "no path was found in %zu motions, with trees of %zu nodes; there may be none",
                    query->checked, nodes);
    return pal_keep_watch(query);
}

static palpa_status grow(pal_trees *t, const palpa_path *roots)
{
    for (uint32_t side = 0; roots && side < 2; side++) {
        for (size_t i = 0; i < roots[side].count; i++)
            PAL_TRY(pal_add_branch(t, side, PAL_NO_NODE, pal_waypoint(roots + side, i)));
        t->sides[side].offered = (uint32_t)roots[side].count;
    }
    for (; !pal_is_settled(t->query); t->round++) {
        PAL_TRY(plant_roots(t));
        PAL_TRY(take_round(t));
        PAL_TRY(t->meeting[0] == PAL_NO_NODE ? check_effort(t) : trace_path(t));
    }
    return PALPA_OK;
}

palpa_status pal_grow_trees(pal_query *query, const palpa_path *roots)
{
    pal_trees t = {query,
                   {{.nodes.space = query->space}, {.nodes.space = query->space}},
                   .range = RANGE * query->space->extent,
                   .meeting = {PAL_NO_NODE, PAL_NO_NODE}};
    const palpa_status status = grow(&t, roots);
    for (int side = 0; side < 2; side++) {
        pal_free_node_set(&t.sides[side].nodes);
        free(t.sides[side].parents);
    }
    free(t.shoots);
    pal_free_scouts(t.scouts);
    return status;
}
