/* The compliance among a model's soft contacts, as a few modes and a diagonal. The modes are the
 * leading columns of its Cholesky factor, and so the tick's sweeps are linear in the contacts. */
#include <string.h>

#include "depth/nearest.h"
#include "haptics/nodes.h"

typedef struct factoring {
    pal_sketch *sketch;
    size_t width, mode_count;
    pal_node_vectors modes[PAL_MODES];
    double left[PAL_MAX_TOUCHES][3]; /* of each row's compliance, beside the modes so far */
} factoring;

static dvec axis_of(const pal_sketch *sketch, size_t touch, size_t k)
{
    return sketch->footings[touch].axes[k];
}

static pal_node_vectors row_of(const pal_sketch *sketch, size_t touch, size_t k)
{
    pal_node_vectors loads = {{0}};
    pal_spread(sketch->footings + touch, axis_of(sketch, touch, k), &loads);
    return loads;
}

static double own_compliance(const factoring *f, size_t touch, size_t k)
{
    const pal_footing *footing = f->sketch->footings + touch;
    const dvec axis = axis_of(f->sketch, touch, k);
    double sum = 0;
    for (size_t a = 0; a < footing->count; a++)
        for (size_t b = 0; b < footing->count; b++) {
            const double *block = f->sketch->compliance + footing->nodes[a] * f->width * 3;
            const size_t n = footing->nodes[b];
            const dvec move = {dvec_dot(dvec_at(block, n), axis),
                               dvec_dot(dvec_at(block + f->width, n), axis),
                               dvec_dot(dvec_at(block + 2 * f->width, n), axis)};
            sum += footing->weights[a] * footing->weights[b] * dvec_dot(axis, move);
        }
    return sum;
}

/* Makes the modes exact for these loads, unless they are so already. */
static void add_mode(factoring *f, const pal_node_vectors *loads)
{
    pal_node_vectors moves = pal_give_under(f->sketch, loads);
    const double whole = pal_dot(moves.at, loads->at, f->width);
    for (size_t m = 0; m < f->mode_count; m++)
        pal_add_scaled(&moves, f->modes[m].at, -pal_dot(f->modes[m].at, loads->at, f->width),
                       f->width);
    const double left = pal_dot(moves.at, loads->at, f->width);
    if (!(left > 1e-6 * whole && whole > 0))
        return;
    pal_node_vectors *mode = memset(f->modes + f->mode_count, 0, sizeof *mode);
    pal_add_scaled(mode, moves.at, 1 / sqrt(left), f->width);
    for (size_t i = 0; i < f->sketch->model->touch_count; i++) {
        const dvec move = pal_sample_at(f->sketch->footings + i, mode);
        for (size_t k = 0; k < 3; k++) {
            const double entry = dvec_dot(axis_of(f->sketch, i, k), move);
            f->sketch->model->touches[i].modes[k][f->mode_count / 8][f->mode_count % 8] =
                pal_flushed(entry);
            f->left[i][k] -= entry * entry;
        }
    }
    f->mode_count++;
}

/* How likely the row is to matter. */
static double weight_of(const pal_sketch *sketch, size_t touch, size_t k)
{
    const pal_touch *t = sketch->model->touches + touch;
    if (t->is_tie)
        return 1;
    const double closeness = 1 / (1 + 16 * sketch->encounters[touch].gap / pal_range_of(sketch));
    return (t->force[0] > 0 ? 1 : closeness / 2) * (k == 0 ? 1 : fmin(t->friction, 0.5));
}

/* First the present load as a whole, along each of the world's axes. Then single rows. */
static void find_modes(factoring *f)
{
    const pal_sketch *sketch = f->sketch;
    const size_t count = sketch->model->touch_count;
    double weights[PAL_MAX_TOUCHES][3] = {{0}};
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < 3; k++) {
            f->left[i][k] = own_compliance(f, i, k);
            weights[i][k] = weight_of(sketch, i, k);
        }
    for (size_t k = 0; k < 3; k++) {
        pal_node_vectors loads = {{0}};
        for (size_t i = 0; i < count; i++) {
            const pal_encounter *encounter = sketch->encounters + i;
            const double share = encounter->is_tie ? 1 : dvec_length(encounter->force);
            pal_spread(sketch->footings + i, dvec_scale((dvec){k == 0, k == 1, k == 2}, share),
                       &loads);
        }
        add_mode(f, &loads);
    }
    while (f->mode_count < PAL_MODES) {
        size_t best = 0, axis = 0;
        for (size_t i = 0; i < count; i++)
            for (size_t k = 0; k < 3; k++)
                if (weights[i][k] * f->left[i][k] > weights[best][axis] * f->left[best][axis])
                    best = i, axis = k;
        if (!(weights[best][axis] * f->left[best][axis] > sketch->model->touches->give[0] * 1e-3))
            return;
        const pal_node_vectors loads = row_of(sketch, best, axis);
        add_mode(f, &loads);
        weights[best][axis] = 0;
    }
}

/* The surface is where it is under the simulation's forces, and gives only to what differs. */
static void finish_touches(const factoring *f)
{
    static const size_t pairs[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
    pal_model *model = f->sketch->model;
    double loaded[PAL_MODES] = {0};
    for (const pal_touch *t = model->touches; t < model->touches + model->touch_count; t++)
        for (size_t k = 0; k < 3; k++)
            for (size_t m = 0; m < f->mode_count; m++)
                loaded[m] += (double)t->modes[k][m / 8][m % 8] * t->force[k];
    for (size_t i = 0; i < model->touch_count; i++) {
        pal_touch *t = model->touches + i;
        for (size_t k = 0; k < 3 && t->is_soft; k++) {
            t->give[k] += (float)fmax(f->left[i][k], 0);
            t->offset[k] += (double)t->give[k] * t->force[k];
            for (size_t m = 0; m < f->mode_count; m++)
                t->offset[k] += t->modes[k][m / 8][m % 8] * loaded[m];
        }
        for (size_t e = 0; e < 6; e++)
            for (size_t m = 0; m < f->mode_count; m++)
                t->soft_block[e] +=
                    t->modes[pairs[e][0]][m / 8][m % 8] * t->modes[pairs[e][1]][m / 8][m % 8];
    }
}

/* With tissue's share s of the compliance, the damper gives (1 - s)^2 of the device's damping. This
 * adds 2 s (1 - s), which is as much as keeps the sum within it. */
static void find_lead(const factoring *f)
{
    const pal_sketch *sketch = f->sketch;
    pal_node_vectors loads = {{0}};
    double total = 0; /* of their sizes, since two jaws' cancel */
    for (size_t i = 0; i < sketch->model->touch_count; i++) {
        const pal_encounter *e = sketch->encounters + i;
        const pal_touch *t = sketch->model->touches + i;
        if (!t->is_soft || t->side[0].member != 0)
            continue;
        /* With no load yet, as if each were pressed a little. */
        const dvec force =
            dvec_add(e->force, dvec_scale(e->normal, 1e-6 * sketch->tool->coupling.moving.limit));
        pal_spread(sketch->footings + i, force, &loads);
        total += dvec_length(force);
    }
    const pal_spring *spring = &sketch->tool->coupling.moving;
    const pal_node_vectors moves = pal_give_under(sketch, &loads);
    const double soft = pal_dot(moves.at, loads.at, f->width);
    const double share = soft > 0 ? soft / (soft + total * total / spring->stiffness) : 0;
    sketch->model->lead = 2 * share * spring->damping / spring->stiffness;
}

/* As in a pal_compliance_query. */
static double pace_of(const pal_sketch *sketch)
{
    const palpa_haptics *haptics = sketch->tool->haptics;
    double most = 1e-9;
    for (const pal_soft_vertex *n = sketch->nodes; n < sketch->nodes + sketch->node_count; n++) {
        const dvec way = pal_way_of_vertex(pal_partner_of(haptics, n->body), n->vertex);
        most = fmax(most, dvec_length(way) / n->body->soft.mean_edge);
    }
    return most / haptics->step;
}

static palpa_status find_compliance(pal_sketch *sketch)
{
    const palpa_tool *tool = sketch->tool;
    palpa_body *absent[3 * PAL_MAX_MEMBERS];
    pal_compliance_query query = {
        sketch->nodes,  sketch->node_count, PAL_HORIZON * tool->haptics->step, absent, 0,
        pace_of(sketch)};
    for (uint32_t m = 0; m < sketch->model->member_count; m++)
        for (size_t part = 0; part < 3 && sketch->parts[m][part]; part++)
            absent[query.absent_count++] = sketch->parts[m][part];
    bool are_carried = true;
    for (size_t n = 0; n < sketch->node_count; n++)
        are_carried &= pal_is_member(sketch, sketch->nodes[n].body);
    if (!are_carried)
        PAL_TRY(pal_find_compliance(tool->compliance, &query, sketch->compliance));
    pal_give_in_frames(sketch);
    return PALPA_OK;
}

palpa_status pal_soften_contacts(pal_sketch *sketch)
{
    palpa_tool *tool = sketch->tool;
    if (sketch->node_count == 0) {
        tool->history.count = 0;
        tool->history.repeated = tool->history.whole = 0;
        return PALPA_OK;
    }
    pal_recollection last = {0};
    pal_recall_nodes(sketch, &last);
    PAL_TRY(find_compliance(sketch));
    factoring f = {.sketch = sketch, .width = 3 * sketch->node_count};
    find_modes(&f);
    finish_touches(&f);
    find_lead(&f);
    pal_forecast_nodes(sketch, &last);
    return PALPA_OK;
}
