/* Two trees, from the start and from the goals, that grow in rounds until they meet. */
#ifndef PAL_PLANNING_TREES_H
#define PAL_PLANNING_TREES_H

#include "planning/query.h"

typedef struct pal_tree {
    pal_node_set nodes;
    uint32_t *parents;
    size_t room;
    uint32_t offered; /* the nodes before this one have been offered to the other tree */
} pal_tree;

/* A way on from a node, as motions of the round that follow each other. */
typedef struct pal_shoot {
    uint32_t side;   /* 0 for the start's tree */
    uint32_t node;   /* that it leaves; once it is checked, the last that it got to */
    uint32_t target; /* the other tree's node at its end, or PAL_NO_NODE */
    uint32_t first,
        end; /* its motions; once it is checked, `first` is the one that hit, or `end` */
} pal_shoot;

typedef struct pal_trees {
    pal_query *query;
    pal_tree sides[2];
    pal_shoot *shoots; /* of this round */
    size_t shoot_count, shoot_room;
    size_t round, root_count;
    double range;              /* the length of a motion */
    uint32_t meeting[2];       /* nodes that are in one place, or PAL_NO_NODE */
    struct pal_scouts *scouts; /* NULL until the first slide */
} pal_trees;

/* The motion from the parent must be free, and turn no wheel by half a turn. The node's number is
 * the tree's count less 1. The next round offers it to the other tree. */
palpa_status pal_add_branch(pal_trees *trees, uint32_t side, uint32_t parent, const double *q);

/* Grows both by slides, once plain shoots have had their chance. Every node so far must have been
 * offered. Of the new ones, only the last of each slide will be. */
palpa_status pal_slide_trees(pal_trees *trees);

#endif
