/* Finds the rows' forces, by Newton's method on an augmented Lagrangian.
 *
 * A row that is within its bounds acts as a stiff spring. On one body or freedom, that only adds to
 * an inertia, so each iteration is one pass of the articulated-body algorithm, however many rows
 * there are. Rows between two close a loop, and get conjugate gradients around that pass.
 *
 * The accelerations always are those that the `applied` forces give. So the line search needs
 * nothing but the rows, and an answer that has not converged still obeys Newton's laws. Friction
 * is bounded by the normal force of the round before, which ends at Coulomb's law. */
#include "articulation/linkage.h"

#define MOST_ITERATIONS 60
#define MOST_GRADIENTS 100
#define MOST_IN_A_ROUND 4
#define STIFFENING 0.1

/* Squares of the share of the forces that may be amiss: to end a round, and to end. */
#define ROUGH 1e-3
#define FINE 1e-9

static bool is_loop(const pal_link_row *row)
{
    return row->on[1] != PAL_NONE && row->weight > 0;
}

static void push_along(palpa_linkage *linkage, const pal_link_row *row, double force)
{
    for (int side = 0; side < 2 && row->on[side] != PAL_NONE && force != 0; side++)
        if (row->is_on_bodies) {
            vec6 *push = &linkage->bodies[row->on[side]].push;
            *push = along6(*push, row->wrenches[side], force);
        } else {
            linkage->freedoms[row->on[side]].push += row->ratios[side] * force;
        }
}

static double response_along(const palpa_linkage *linkage, const pal_link_row *row)
{
    double sum = 0;
    for (int side = 0; side < 2 && row->on[side] != PAL_NONE; side++)
        sum += row->is_on_bodies
                   ? dot6(row->wrenches[side], linkage->bodies[row->on[side]].response)
                   : row->ratios[side] * linkage->freedoms[row->on[side]].response;
    return sum;
}

/* `give` is the whole of a row's softness in this round. What it has beyond its own pulls towards
 * the anchor. This is its force if it had no bounds, a share `along` the step. */
static double trial_force(const pal_link_row *row, double along)
{
    return ((row->give - row->softness) * row->anchor + row->target -
            (row->value + along * row->change)) /
           row->give;
}

static double bounded(const pal_link_row *row, double force)
{
    return greater(row->low, lesser(force, row->high));
}

static void turn_pair(double *a, double *b, double cosine, double sine)
{
    const double first = cosine * *a + sine * *b;
    *b = cosine * *b - sine * *a;
    *a = first;
}

/* Turns two tangents about their normal. */
static void turn_tangents(pal_link_row *a, pal_link_row *b, double cosine, double sine)
{
    for (int side = 0; side < 2 && a->on[side] != PAL_NONE; side++) {
        const vec6 first = a->wrenches[side], second = b->wrenches[side];
        a->wrenches[side] = along6(scale6(first, cosine), second, sine);
        b->wrenches[side] = along6(scale6(second, cosine), first, -sine);
    }
    const vec3 first = a->direction;
    a->direction = along3(scale3(first, cosine), b->direction, sine);
    b->direction = along3(scale3(b->direction, cosine), first, -sine);
    turn_pair(&a->target, &b->target, cosine, sine);
    turn_pair(&a->anchor, &b->anchor, cosine, sine);
    turn_pair(&a->value, &b->value, cosine, sine);
    turn_pair(&a->applied, &b->applied, cosine, sine);
}

static double length2(double a, double b)
{
    return sqrt(a * a + b * b);
}

/* A contact that slips has its first tangent turned along its force. Only the second is stiff. */
static void linearise_friction(pal_link_row *a, pal_link_row *b, bool is_first)
{
    const double bound = a->high;
    a->force = trial_force(a, 0);
    b->force = trial_force(b, 0);
    const double size = length2(a->force, b->force);
    if (bound == 0) {
        a->force = b->force = a->weight = b->weight = 0;
    } else if (size <= bound || (is_first && length2(a->anchor, b->anchor) < 0.99 * bound)) {
        a->weight = b->weight = 1 / a->give;
    } else {
        turn_tangents(a, b, a->force / size, b->force / size);
        a->force = bound;
        a->weight = b->force = 0;
        b->weight = bound / (size * b->give);
    }
}

/* Each row's force, and how fast that falls as its value grows. At first there are no values yet,
 * and a row that was within its bounds in the step before is taken to be so still. */
static void linearise(palpa_linkage *linkage, bool is_first)
{
    for (pal_link_row *row = linkage->rows, *end = row + linkage->row_count; row < end; row++) {
        const double trial = trial_force(row, 0);
        const bool is_stiff = (row->low < trial && trial < row->high) ||
                              (is_first && row->low < row->anchor && row->anchor < row->high);
        row->force = is_stiff ? trial : bounded(row, trial);
        row->weight = is_stiff ? 1 / row->give : 0;
        if (row->friction > 0) {
            linearise_friction(row + 1, row + 2, is_first);
            row += 2;
        }
    }
}

static void factor(palpa_linkage *linkage)
{
    pal_begin_factoring(linkage);
    for (const pal_link_row *row = linkage->rows, *end = row + linkage->row_count; row < end;
         row++) {
        if (row->weight == 0 || is_loop(row))
            continue;
        if (row->is_on_bodies) {
            sym6 *inertia = &linkage->bodies[row->on[0]].articulated;
            *inertia =
                add_sym6(*inertia, outer6(row->wrenches[0], scale6(row->wrenches[0], row->weight)));
        } else {
            linkage->freedoms[row->on[0]].pivot += row->weight;
        }
    }
    pal_factor_hybrid(linkage);
}

/* With all forces, and `applied + step` for those of loops. */
static void respond_to_all(palpa_linkage *linkage)
{
    for (uint32_t b = 0; b < linkage->body_count; b++)
        linkage->bodies[b].push = linkage->bodies[b].force;
    for (uint32_t f = 0; f < linkage->freedom_count; f++)
        linkage->freedoms[f].push = linkage->freedoms[f].effort;
    for (size_t r = 0; r < linkage->row_count; r++) {
        const pal_link_row *row = &linkage->rows[r];
        push_along(linkage, row,
                   is_loop(row) ? row->applied + row->step : row->force + row->weight * row->value);
    }
    pal_solve_hybrid(linkage);
}

static void respond_to_search(palpa_linkage *linkage)
{
    for (uint32_t b = 0; b < linkage->body_count; b++)
        linkage->bodies[b].push = zero6();
    for (uint32_t f = 0; f < linkage->freedom_count; f++)
        linkage->freedoms[f].push = 0;
    for (size_t r = 0; r < linkage->row_count; r++)
        if (is_loop(&linkage->rows[r]))
            push_along(linkage, &linkage->rows[r], linkage->rows[r].search);
    pal_solve_hybrid(linkage);
}

/* The first from this row on that closes a loop, or NULL. */
static pal_link_row *next_loop(const palpa_linkage *linkage, pal_link_row *row)
{
    for (; row < linkage->rows + linkage->row_count; row++)
        if (is_loop(row))
            return row;
    return NULL;
}

/* Finds the `step` of each row that closes a loop. Returns whether there is any. */
static bool close_loops(palpa_linkage *linkage)
{
    pal_link_row *first = next_loop(linkage, linkage->rows);
    double size = 0;
    for (pal_link_row *row = first; row; row = next_loop(linkage, row + 1)) {
        row->residual =
            (row->force - row->applied) / row->weight + row->value - response_along(linkage, row);
        row->search = row->residual / row->mobility;
        size += row->residual * row->search;
    }
    const double enough = 1e-24 * size;
    for (int i = 0; i < MOST_GRADIENTS && size > enough; i++) {
        respond_to_search(linkage);
        double curvature = 0, next = 0;
        for (pal_link_row *row = first; row; row = next_loop(linkage, row + 1)) {
            row->change = response_along(linkage, row) + row->search / row->weight;
            curvature += row->search * row->change;
        }
        if (!(curvature > 0))
            break;
        for (pal_link_row *row = first; row; row = next_loop(linkage, row + 1)) {
            row->step += size / curvature * row->search;
            row->residual -= size / curvature * row->change;
            next += row->residual * row->residual / row->mobility;
        }
        for (pal_link_row *row = first; row; row = next_loop(linkage, row + 1)) {
            row->search = row->residual / row->mobility + next / size * row->search;
        }
        size = next;
    }
    return enough > 0;
}

/* Leaves Newton's next iterate in `response`, and the way there in `change` and `step`. */
static void find_step(palpa_linkage *linkage)
{
    for (size_t r = 0; r < linkage->row_count; r++)
        linkage->rows[r].step = 0;
    factor(linkage);
    respond_to_all(linkage);
    if (close_loops(linkage))
        respond_to_all(linkage);
    for (pal_link_row *row = linkage->rows, *end = row + linkage->row_count; row < end; row++) {
        row->change = response_along(linkage, row) - row->value;
        if (!is_loop(row))
            row->step = row->force - row->weight * row->change - row->applied;
    }
}

/* The objective's slope a share `along` the step, and that slope's own. */
static double slope_at(const palpa_linkage *linkage, double along, double *curvature)
{
    double slope = 0, curve = 0;
    for (const pal_link_row *row = linkage->rows, *end = row + linkage->row_count; row < end;
         row++) {
        const double trial = trial_force(row, along), force = bounded(row, trial);
        slope += (row->applied + along * row->step - force) * row->change;
        curve += (row->step + (force == trial ? row->change / row->give : 0)) * row->change;
        if (!(row->friction > 0))
            continue;
        const pal_link_row *a = row + 1, *b = row + 2;
        const double x = trial_force(a, along), y = trial_force(b, along), size = length2(x, y);
        const double share = size > a->high ? a->high / size : 1;
        const double across =
            size > a->high ? (x * b->change - y * a->change) / size : length2(a->change, b->change);
        slope += (a->applied + along * a->step - share * x) * a->change +
                 (b->applied + along * b->step - share * y) * b->change;
        curve += a->step * a->change + b->step * b->change + share * across * across / a->give;
        row += 2;
    }
    *curvature = curve;
    return slope;
}

static double search_line(const palpa_linkage *linkage)
{
    double curvature, low = 0, high = 1, along = 1;
    const double enough = -1e-3 * slope_at(linkage, 0, &curvature);
    for (int i = 0; i < 40 && enough > 0; i++) {
        const double slope = slope_at(linkage, along, &curvature);
        if (fabs(slope) <= enough || (i == 0 && slope < 0))
            break;
        *(slope < 0 ? &low : &high) = along;
        along -= slope / curvature;
        if (!(along > low && along < high))
            along = 0.5 * (low + high);
    }
    return along;
}

static void take_step(palpa_linkage *linkage, double along)
{
    const bool is_whole = along == 1;
    for (pal_rigid_body *body = linkage->bodies, *end = body + linkage->body_count; body < end;
         body++)
        body->acceleration =
            is_whole ? body->response
                     : along6(body->acceleration, sub6(body->response, body->acceleration), along);
    for (pal_freedom *f = linkage->freedoms, *end = f + linkage->freedom_count; f < end; f++)
        f->acceleration =
            is_whole ? f->response : f->acceleration + along * (f->response - f->acceleration);
    for (size_t r = 0; r < linkage->row_count; r++) {
        pal_link_row *row = &linkage->rows[r];
        row->value += along * row->change;
        row->applied += along * row->step;
    }
}

/* Puts the applied forces within their bounds, as the anchors. Friction gets its bound. */
static void drop_anchors(palpa_linkage *linkage)
{
    for (size_t r = 0; r < linkage->row_count; r++) {
        pal_link_row *row = &linkage->rows[r];
        row->anchor = bounded(row, row->applied);
        if (!(row->friction > 0))
            continue;
        pal_link_row *a = row + 1, *b = row + 2;
        const double size = length2(a->applied, b->applied);
        a->high = row->friction * row->anchor;
        const double share = size > a->high ? a->high / size : 1;
        a->anchor = share * a->applied;
        b->anchor = share * b->applied;
        r += 2;
    }
}

typedef struct progress {
    double size;      /* of the forces; this and the next two are sums of squares */
    double unsettled; /* how far the applied ones are from this round's */
    double lag;       /* and the bounds of friction from Coulomb's */
    double miss;      /* the most that an anchor keeps a row from its target */
} progress;

static double unsettled_force(const pal_link_row *row)
{
    /* A stiff row's force magnifies the rounding of its value. */
    const double noise = 1e-13 * row->weight * (fabs(row->value) + fabs(row->target));
    return greater(fabs(row->force - row->applied) - noise, 0);
}

static double friction_lag(const pal_link_row *row)
{
    if (!(row->friction > 0))
        return 0;
    const double bound = row->friction * row->force, used = length2(row[1].force, row[2].force);
    return row[1].weight == 0 ? fabs(bound - used) : greater(used - bound, 0);
}

static progress measure(const palpa_linkage *linkage)
{
    progress p = {0};
    for (size_t r = 0; r < linkage->row_count; r++) {
        const pal_link_row *row = &linkage->rows[r];
        const double off = unsettled_force(row), lag = friction_lag(row);
        p.size += row->mobility * row->applied * row->applied;
        p.unsettled += row->mobility * off * off;
        if (row->weight * row->give > 0.5)
            p.miss = greater(p.miss, (row->give - row->softness) * fabs(row->force - row->anchor));
        p.lag += row->mobility * lag * lag;
    }
    return p;
}

/* The acceleration that the worst row is from its answer. */
static double residual_of(const palpa_linkage *linkage, progress p)
{
    double most = p.miss;
    for (const pal_link_row *row = linkage->rows, *end = row + linkage->row_count; row < end;
         row++) {
        const double amiss = greater(unsettled_force(row), friction_lag(row));
        most = greater(most, amiss * (row->weight > 0 ? row->give : row->mobility));
    }
    return most;
}

palpa_linkage_report pal_solve_rows(palpa_linkage *linkage, double tolerance)
{
    drop_anchors(linkage);
    for (size_t r = 0; r < linkage->row_count; r++) {
        pal_link_row *row = &linkage->rows[r];
        row->give = greater(row->give, row->softness);
        row->value = row->change = 0;
    }
    linearise(linkage, true);
    int in_round = 0;
    palpa_linkage_report report = {.iterations = 1};
    for (;; report.iterations++) {
        find_step(linkage);
        take_step(linkage, report.iterations == 1 ? 1 : search_line(linkage));
        linearise(linkage, false);
        const progress p = measure(linkage);
        report.converged = p.unsettled + p.lag <= FINE * p.size && p.miss <= tolerance;
        if (report.converged || report.iterations == MOST_ITERATIONS || !isfinite(p.size)) {
            report.residual = residual_of(linkage, p);
            break;
        }
        const bool is_settled = p.unsettled <= ROUGH * p.size;
        if (!is_settled && ++in_round < MOST_IN_A_ROUND)
            continue;
        in_round = 0;
        drop_anchors(linkage);
        for (size_t r = 0; is_settled && p.miss > tolerance && r < linkage->row_count; r++) {
            pal_link_row *row = &linkage->rows[r];
            row->give = greater(STIFFENING * row->give, row->softness);
        }
        linearise(linkage, false);
    }
    drop_anchors(linkage);
    for (size_t r = 0; r < linkage->row_count; r++)
        linkage->rows[r].applied = linkage->rows[r].anchor;
    return report;
}
