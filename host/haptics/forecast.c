/* Where a soft surface is going, apart from what its load does to it.
 *
 * That is its inertia, its creep, whatever else moves it, and the error of the compliance itself.
 * The hand hears of it a step or two late, and to follow a swing so late would feed the swing. So
 * the part that keeps its direction from step to step is carried on, and the rest is let in slowly.
 */
#include "haptics/nodes.h"

#define MEMORY 0.6    /* of the test for keeping its direction, from one step to the next */
#define KEPT_LAG 0.7  /* from one step to the next, at the least */
#define LAG_TIME 0.06 /* s, over which the rest is let in after short steps */

void pal_recall_nodes(pal_sketch *sketch, pal_recollection *last)
{
    const pal_node_history *history = &sketch->tool->history;
    for (const pal_node_past *past = history->items; past < history->items + history->count; past++)
        FOR_EACH_ITEM (pal_partner, partner, sketch->tool->haptics->partners) {
            if (partner->lineage != past->lineage)
                continue;
            const size_t count = sketch->node_count;
            const size_t n = pal_find_node(sketch, partner->body, past->vertex);
            const bool bore = dvec_largest(past->load) > 0;
            if (n == PAL_MAX_NODES || (n == count && !bore)) {
                sketch->node_count = count;
                last->lacks_loads |= bore;
                continue;
            }
            dvec_put(last->loads.at, n, past->load);
            if (past->was_carried != pal_is_member(sketch, partner->body)) {
                last->lacks_loads = true; /* those of the other members */
                continue;
            }
            dvec_put(last->drifts.at, n, past->drift);
            dvec_put(last->lags.at, n, past->lag);
            last->is_known[n] = true;
        }
}

/* Renews the history, but for the lags. Returns the share of the drift that is expected to last. */
static double find_drifts(const pal_sketch *sketch, const pal_recollection *last)
{
    pal_node_history *history = &sketch->tool->history;
    pal_node_vectors loads = {{0}};
    for (size_t i = 0; i < sketch->model->touch_count; i++)
        pal_spread(sketch->footings + i, sketch->encounters[i].force, &loads);
    pal_node_vectors change = loads;
    pal_add_scaled(&change, last->loads.at, -1, 3 * sketch->node_count);
    const pal_node_vectors given = pal_give_under(sketch, &change);

    history->count = sketch->node_count;
    history->repeated *= MEMORY;
    history->whole *= MEMORY;
    for (size_t n = 0; n < sketch->node_count; n++) {
        const pal_soft_vertex node = sketch->nodes[n];
        const pal_partner *partner = pal_partner_of(sketch->tool->haptics, node.body);
        const bool is_carried = pal_is_member(sketch, node.body);
        const dvec way =
            dvec_add((is_carried ? pal_way_in_frame : pal_way_of_vertex)(partner, node.vertex),
                     dvec_at(given.at, n));
        const dvec drift = dvec_scale(way, last->lacks_loads ? 0 : 1 / sketch->model->period);
        history->items[n] = (pal_node_past){node.body->lineage, node.vertex, is_carried,
                                            dvec_at(loads.at, n), .drift = drift};
        history->repeated += dvec_dot(drift, dvec_at(last->drifts.at, n));
        history->whole += last->is_known[n] ? dvec_dot(drift, drift) : 0;
    }
    return history->repeated > 0 ? fmin(history->repeated / history->whole, 1) : 0;
}

/* A new node lags as the nearest one that is known. */
static dvec last_lag(const pal_sketch *sketch, const pal_recollection *last, size_t n)
{
    const pal_soft_vertex *nodes = sketch->nodes;
    const double *points = pal_partner_of(sketch->tool->haptics, nodes[n].body)->points;
    size_t nearest = n;
    double least = last->is_known[n] ? 0 : INFINITY;
    for (size_t k = 0; k < sketch->node_count && least > 0; k++) {
        if (!last->is_known[k] || nodes[k].body != nodes[n].body)
            continue;
        const double distance = dvec_length(
            dvec_sub(dvec_at(points, nodes[k].vertex), dvec_at(points, nodes[n].vertex)));
        if (distance < least)
            nearest = k, least = distance;
    }
    return dvec_at(last->lags.at, nearest);
}

void pal_forecast_nodes(pal_sketch *sketch, const pal_recollection *last)
{
    pal_model *model = sketch->model;
    const double repeated = find_drifts(sketch, last);
    const double kept = fmax(LAG_TIME / (LAG_TIME + model->period), KEPT_LAG);
    pal_node_vectors drifts, lags;
    for (size_t n = 0; n < sketch->node_count; n++) {
        pal_node_past *past = sketch->tool->history.items + n;
        const double lasting = past->was_carried ? 0 : repeated; /* a shape goes nowhere */
        const dvec unforeseen = dvec_scale(past->drift, (1 - lasting) * model->period);
        past->lag = dvec_scale(dvec_sub(last_lag(sketch, last, n), unforeseen), kept);
        dvec_put(drifts.at, n, dvec_scale(past->drift, lasting));
        dvec_put(lags.at, n, past->lag);
    }
    for (size_t i = 0; i < model->touch_count; i++) {
        pal_touch *t = model->touches + i;
        if (!t->is_soft)
            continue;
        const uint32_t m = t->side[1].member;
        const dquat back =
            m == PAL_NO_MEMBER ? (dquat){.w = 1} : dquat_invert(model->members[m].stance.rotation);
        t->drift = dquat_apply(back, pal_sample_at(sketch->footings + i, &drifts));
        t->side[1].point = dvec_add(t->side[1].point,
                                    dquat_apply(back, pal_sample_at(sketch->footings + i, &lags)));
    }
}
