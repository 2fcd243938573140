/* The vertices of soft bodies on which a sketch's contacts stand. */
#ifndef PAL_HAPTICS_NODES_H
#define PAL_HAPTICS_NODES_H

#include "haptics/carry.h"

typedef struct pal_node_vectors {
    double at[3 * PAL_MAX_NODES];
} pal_node_vectors;

/* What the last model had at them. */
typedef struct pal_recollection {
    pal_node_vectors loads, drifts, lags;
    bool is_known[PAL_MAX_NODES], lacks_loads;
} pal_recollection;

/* Fills a zeroed recollection. What bore a load in the last model becomes a node, if there is room.
 */
void pal_recall_nodes(pal_sketch *sketch, pal_recollection *last);

/* Tells the soft touches where their surface is going. Needs the compliance. */
void pal_forecast_nodes(pal_sketch *sketch, const pal_recollection *last);

static inline void pal_spread(const pal_footing *footing, dvec force, pal_node_vectors *loads)
{
    for (size_t k = 0; k < footing->count; k++)
        dvec_put(loads->at, footing->nodes[k],
                 dvec_add(dvec_at(loads->at, footing->nodes[k]),
                          dvec_scale(force, footing->weights[k])));
}

static inline dvec pal_sample_at(const pal_footing *footing, const pal_node_vectors *moves)
{
    dvec move = {0};
    for (size_t k = 0; k < footing->count; k++)
        move =
            dvec_add(move, dvec_scale(dvec_at(moves->at, footing->nodes[k]), footing->weights[k]));
    return move;
}

static inline void pal_add_scaled(pal_node_vectors *to, const double *from, double scale,
                                  size_t width)
{
    for (size_t i = 0; i < width && scale != 0; i++)
        to->at[i] += scale * from[i];
}

static inline pal_node_vectors pal_give_under(const pal_sketch *sketch,
                                              const pal_node_vectors *loads)
{
    const size_t width = 3 * sketch->node_count;
    pal_node_vectors moves = {{0}};
    for (size_t i = 0; i < width; i++)
        pal_add_scaled(&moves, sketch->compliance + i * width, loads->at[i], width);
    return moves;
}

#endif
