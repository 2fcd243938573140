/* Chromatic decomposition: a way to cull pairs of triangles, made for those within one object,
 * which palpa_query_def can choose. Its answers are the hierarchy's, to the bit.
 *
 * Triangles that share a vertex are neighbours. Two of one colour are not neighbours, and have no
 * neighbour in common, so a triangle has at most one neighbour of each other colour. Twins count as
 * one vertex, as in palpa/collider.h. */
#ifndef PALPA_CHROMATIC_H
#define PALPA_CHROMATIC_H

#include "palpa/collider.h"

/* Colours the triangles from 0, by DSATUR, unless that is done. `colors` gets an integer for each,
 * or is left out. `count` gets how many colours there are, or is NULL. Waits. */
PALPA_API palpa_status palpa_color_triangles(palpa_hierarchy *hierarchy, palpa_array colors,
                                             size_t *count);

typedef enum palpa_stage {
    PALPA_BOX_STAGE,        /* leaves the pairs, other than neighbours, whose boxes meet */
    PALPA_VISIBILITY_STAGE, /* leaves those of them that no depth buffer shows to be apart */
    PALPA_STRANGER_STAGE,   /* tests those exactly */
    PALPA_NEIGHBOR_STAGE,   /* tests neighbours exactly */
    PALPA_STAGES
} palpa_stage;

typedef struct palpa_stage_report {
    /* What is left after one of the first two stages, or is tested by one of the last two. */
    size_t pairs; /* of triangles */
    /* The elementary tests that those stand for: one a pair for intersections, and otherwise one
     * for each pair of a vertex and a face, or of two edges, however many triangles share them. */
    size_t tests;
    double ms;
} palpa_stage_report;

typedef struct palpa_chromatic_report {
    size_t colors; /* the most in any one mesh */
    palpa_stage_report stages[PALPA_STAGES];
} palpa_chromatic_report;

/* Of the collider's latest query; all zero unless it chose PALPA_CHROMATIC, or was
 * palpa_cull_objects(), whose third stage only sets the flags. Lives as long as the collider. */
PALPA_API const palpa_chromatic_report *palpa_describe_chromatic(const palpa_collider *collider);

#endif
