/* The compliance among a model's soft contacts, as a few modes and a diagonal. The modes are the
 * leading columns of its Cholesky factor, and so the tick's sweeps are linear in the contacts. */
#include <string.h>

#include "haptics/sketch.h"

/* A vector for each node. */
typedef struct field {
    double at[3 * PAL_MAX_NODES];
} field;

typedef struct factoring {
    pal_sketch *sketch;
    size_t width, mode_count;
    field modes[PAL_MODES];
    double left[PAL_MAX_TOUCHES][3]; /* of each row's compliance, beside the modes so far */
} factoring;

static dvec axis_of(const pal_sketch *sketch, size_t touch, size_t k)
{
    return sketch->model->touches[touch].axes[k]; /* in the world, as a soft side is no member */
}

static void spread(const pal_footing *footing, dvec force, field *loads)
{
    for (size_t k = 0; k < footing->count; k++)
        dvec_put(loads->at, footing->nodes[k],
                 dvec_add(dvec_at(loads->at, footing->nodes[k]),
                          dvec_scale(force, footing->weights[k])));
}

static dvec sample(const pal_footing *footing, const field *moves)
{
    dvec move = {0};
    for (size_t k = 0; k < footing->count; k++)
        move =
            dvec_add(move, dvec_scale(dvec_at(moves->at, footing->nodes[k]), footing->weights[k]));
    return move;
}

static void add_scaled(field *to, const double *from, double scale, size_t width)
{
    for (size_t i = 0; i < width && scale != 0; i++)
        to->at[i] += scale * from[i];
}

static double product(const field *a, const field *b, size_t width)
{
    double sum = 0;
    for (size_t i = 0; i < width; i++)
        sum += a->at[i] * b->at[i];
    return sum;
}

static field give_under(const factoring *f, const field *loads)
{
    field moves = {{0}};
    for (size_t i = 0; i < f->width; i++)
        add_scaled(&moves, f->sketch->compliance + i * f->width, loads->at[i], f->width);
    return moves;
}

static field row_of(const pal_sketch *sketch, size_t touch, size_t k)
{
    field loads = {{0}};
    spread(sketch->footings + touch, axis_of(sketch, touch, k), &loads);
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
static void add_mode(factoring *f, const field *loads)
{
    field moves = give_under(f, loads);
    const double whole = product(&moves, loads, f->width);
    for (size_t m = 0; m < f->mode_count; m++)
        add_scaled(&moves, f->modes[m].at, -product(f->modes + m, loads, f->width), f->width);
    const double left = product(&moves, loads, f->width);
    if (!(left > 1e-6 * whole && whole > 0))
        return;
    field *mode = memset(f->modes + f->mode_count, 0, sizeof *mode);
    add_scaled(mode, moves.at, 1 / sqrt(left), f->width);
    for (size_t i = 0; i < f->sketch->model->touch_count; i++) {
        const dvec move = sample(f->sketch->footings + i, mode);
        for (size_t k = 0; k < 3; k++) {
            const double entry = dvec_dot(axis_of(f->sketch, i, k), move);
            f->sketch->model->touches[i].modes[k][f->mode_count] = pal_flushed(entry);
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
    double weights[PAL_MAX_TOUCHES][3];
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < 3; k++) {
            f->left[i][k] = own_compliance(f, i, k);
            weights[i][k] = weight_of(sketch, i, k);
        }
    for (size_t k = 0; k < 3; k++) {
        field loads = {{0}};
        for (size_t i = 0; i < count; i++) {
            const pal_encounter *encounter = sketch->encounters + i;
            const double share = encounter->is_tie ? 1 : dvec_length(encounter->force);
            spread(sketch->footings + i, dvec_scale((dvec){k == 0, k == 1, k == 2}, share), &loads);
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
        const field loads = row_of(sketch, best, axis);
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
                loaded[m] += (double)t->modes[k][m] * t->force[k];
    for (size_t i = 0; i < model->touch_count; i++) {
        pal_touch *t = model->touches + i;
        for (size_t k = 0; k < 3 && t->is_soft; k++) {
            t->give[k] += (float)fmax(f->left[i][k], 0);
            t->offset[k] += (double)t->give[k] * t->force[k];
            for (size_t m = 0; m < f->mode_count; m++)
                t->offset[k] += t->modes[k][m] * loaded[m];
        }
        for (size_t e = 0; e < 6; e++)
            for (size_t m = 0; m < f->mode_count; m++)
                t->soft_block[e] += t->modes[pairs[e][0]][m] * t->modes[pairs[e][1]][m];
    }
}

/* The last model's loads, on nodes that are added for them if need be. Returns false if some have
 * no room. */
static bool recall_loads(pal_sketch *sketch, field *loads)
{
    const pal_loads *last = &sketch->tool->loads;
    for (size_t i = 0; i < last->count; i++)
        FOR_EACH_ITEM (pal_partner, partner, sketch->tool->haptics->partners) {
            if (partner->lineage != last->items[i].lineage)
                continue;
            const size_t n = pal_find_node(sketch, partner->body, last->items[i].vertex);
            if (n == PAL_MAX_NODES)
                return false;
            dvec_put(loads->at, n, last->items[i].force);
        }
    return true;
}

static void keep_loads(const pal_sketch *sketch, field *loads)
{
    for (size_t i = 0; i < sketch->model->touch_count; i++)
        spread(sketch->footings + i, sketch->encounters[i].force, loads);
    pal_loads *kept = &sketch->tool->loads;
    kept->count = 0;
    for (size_t n = 0; n < sketch->node_count; n++) {
        if (dvec_largest(dvec_at(loads->at, n)) == 0)
            continue;
        kept->items[kept->count].lineage = sketch->nodes[n].body->lineage;
        kept->items[kept->count].vertex = sketch->nodes[n].vertex;
        kept->items[kept->count++].force = dvec_at(loads->at, n);
    }
}

/* Of the surface's move in the last step, what the change of load does not explain will go on: its
 * inertia, its creep, whatever else moves it, and the error of the compliance itself. */
static void find_drift(const factoring *f, field *change, bool is_known)
{
    pal_model *model = f->sketch->model;
    const field explained = give_under(f, change);
    for (size_t i = 0; i < model->touch_count; i++) {
        pal_touch *t = model->touches + i;
        const dvec given = sample(f->sketch->footings + i, &explained);
        if (t->is_soft)
            t->drift =
                is_known ? dvec_add(t->drift, dvec_scale(given, 1 / model->period)) : (dvec){0};
    }
}

palpa_status pal_soften_contacts(pal_sketch *sketch)
{
    palpa_tool *tool = sketch->tool;
    if (sketch->node_count == 0) {
        tool->loads.count = 0;
        return PALPA_OK;
    }
    field before = {{0}}, change = {{0}};
    const bool is_known = recall_loads(sketch, &before);
    keep_loads(sketch, &change);
    palpa_body *absent[3 * PAL_MAX_MEMBERS];
    pal_compliance_query query = {sketch->nodes, sketch->node_count,
                                  PAL_HORIZON * tool->haptics->step, absent, 0};
    for (uint32_t m = 0; m < sketch->model->member_count; m++)
        for (size_t part = 0; part < 3 && sketch->parts[m][part]; part++)
            absent[query.absent_count++] = sketch->parts[m][part];
    PAL_TRY(pal_find_compliance(tool->compliance, &query, sketch->compliance));

    factoring f = {.sketch = sketch, .width = 3 * sketch->node_count};
    find_modes(&f);
    finish_touches(&f);
    add_scaled(&change, before.at, -1, f.width);
    find_drift(&f, &change, is_known);
    return PALPA_OK;
}
