#include "haptics/compliance.h"

#include <stdlib.h>
#include <string.h>

#include "dynamics/choice.h"
#include "haptics/shapes.h"
#include "haptics/tangent.h"
#include "runtime/float_mode.h"

/* s of the scene's time for which a matrix serves, so that short steps do not each pay for one. */
#define SHELF_LIFE 0.03
/* It serves for longer while no node has gone this share of an edge, unless it has holds, which
 * come and go with hardly any motion. */
#define SHELF_WAY 0.25
#define LONGEST_SHELF_LIFE 0.14

/* With every element made convex, a pressed body is up to half as stiff again as in truth. But the
 * truth may be on the point of buckling, and so boundlessly soft. So a concavity is used only where
 * the greater one beside it is stable, which leaves about a tenth of the convex stiffness. */
static const struct {
    double used, tried;
} concavities[] = {{0.95, 1.05}, {0.6, 0.7}, {0, 0}};

#define SOFTENING 1.25   /* of an answer, since that was last tried, at which it is tried again */
#define WARY_MATRICES 16 /* before a greater concavity gets another chance */

/* A change of a body's footing that calls for a new factor: the old would not see how it moves. */
#define LOST_FOOTING 8.0

struct pal_compliance {
    pal_tangent tangent;
    pal_shapes shapes;
    uint64_t numbering, settings; /* the tangent's hashes; the first is 0 if nothing holds */
    double taken, asked;          /* the scene's time at the last matrix, and at the last query */
    double way;                   /* mean edges that nodes have gone between those */
    bool is_fitted;               /* the shapes, to that matrix */

    size_t level;    /* of concavities */
    unsigned waited; /* matrices at that */
    double safe;     /* the least that the softest node has given since it was tried */

    pal_room footings; /* the tangent's, at the factor of the whole that has this number */
    size_t whole;

    /* The last answer, in the matrix's unit, for the nodes that are not pinned. */
    uint32_t known[PAL_MAX_NODES], known_count;
    double answer[9 * PAL_MAX_NODES * PAL_MAX_NODES];
};

#define NO_MEMORY(c) PAL_NO_MEMORY(pal_error((c)->tangent.world->context))

palpa_status pal_create_compliance(palpa_world *world, uint32_t scene, pal_compliance **compliance)
{
    *compliance = NULL;
    PAL_TRY(pal_check_scene(world, scene));
    *compliance = calloc(1, sizeof **compliance);
    if (!*compliance)
        return PAL_NO_MEMORY(pal_error(world->context));
    (*compliance)->tangent = (pal_tangent){.world = world, .scene = scene};
    return PALPA_OK;
}

void pal_destroy_compliance(pal_compliance *compliance)
{
    if (!compliance)
        return;
    pal_free_tangent(&compliance->tangent);
    pal_free_shapes(&compliance->shapes);
    free(compliance->footings.bytes);
    free(compliance);
}

static palpa_status check_query(const pal_tangent *tangent, const pal_compliance_query *query)
{
    palpa_context *context = tangent->world->context;
    PAL_TRY(pal_check_scene(tangent->world, tangent->scene));
    if (!(query->horizon >= 1e-9 && query->horizon <= 1e9))
        return PAL_REFUSE(context, "the horizon is %g s, but must be from 1e-9 to 1e9",
                          query->horizon);
    if (query->node_count > PAL_MAX_NODES)
        return PAL_REFUSE(context, "a compliance has at most %d vertices, but %zu were given",
                          PAL_MAX_NODES, query->node_count);
    for (const pal_soft_vertex *n = query->nodes; n && n < query->nodes + query->node_count; n++) {
        PAL_TRY(
            pal_require_type(n->body, n->body && n->body->layered ? PALPA_LAYERED : PALPA_SOFT));
        if (n->body->world != tangent->world || n->body->scene != tangent->scene ||
            n->vertex >= n->body->vertex_count)
            return PAL_REFUSE_BODY(n->body, "scene %u has no vertex %u of it", tangent->scene,
                                   n->vertex);
        for (const pal_soft_vertex *other = query->nodes; other < n; other++)
            if (other->body == n->body && other->vertex == n->vertex)
                return PAL_REFUSE_BODY(n->body, "vertex %u is given twice", n->vertex);
    }
    return PALPA_OK;
}

static palpa_status follow_nodes(pal_compliance *c)
{
    const uint64_t numbering = pal_hash_nodes(&c->tangent);
    if (numbering == c->numbering)
        return PALPA_OK;
    c->numbering = numbering, c->taken = -INFINITY;
    PAL_TRY(pal_number_nodes(&c->tangent));
    return pal_start_shapes(&c->shapes, &c->tangent.matrix, c->tangent.all) ? PALPA_OK
                                                                            : NO_MEMORY(c);
}

static bool are_alike(double a, double b)
{
    return a < LOST_FOOTING * b && b < LOST_FOOTING * a;
}

static palpa_status take_matrix(pal_compliance *c, const pal_compliance_query *query)
{
    c->is_fitted = false, c->known_count = 0;
    return pal_take_tangent(&c->tangent, query, concavities[c->level].used);
}

static void check_footings(pal_compliance *c, const pal_compliance_query *query)
{
    for (size_t i = 0; i < query->node_count && c->shapes.has_whole; i++) {
        const uint32_t rank = query->nodes[i].body->rank;
        const dvec now = ((const dvec *)c->tangent.footings.bytes)[rank],
                   then = ((const dvec *)c->footings.bytes)[rank];
        /* One that is all pins has none. */
        if (dvec_largest(now) > 0)
            c->shapes.has_whole =
                are_alike(now.x, then.x) && are_alike(now.y, then.y) && are_alike(now.z, then.z);
    }
}

static palpa_status note_footings(pal_compliance *c)
{
    const size_t size = pal_body_count(c->tangent.world->scenes + c->tangent.scene) * sizeof(dvec);
    if (c->whole == c->shapes.wholes)
        return PALPA_OK;
    if (!pal_room_for(&c->footings, size))
        return NO_MEMORY(c);
    memcpy(c->footings.bytes, c->tangent.footings.bytes, size);
    c->whole = c->shapes.wholes;
    return PALPA_OK;
}

/* If no time has passed since the last query, the bodies may have been settled or put elsewhere. */
static palpa_status follow_matrix(pal_compliance *c, const pal_compliance_query *query)
{
    const uint64_t settings = pal_hash_settings(&c->tangent, query);
    const double now = c->tangent.world->scenes[c->tangent.scene].time, asked = c->asked;
    c->asked = now;
    c->way += query->pace > 0 ? query->pace * fabs(now - asked) : INFINITY;
    const double life =
        c->way < SHELF_WAY && c->tangent.holds.count == 0 ? LONGEST_SHELF_LIFE : SHELF_LIFE;
    if (settings == c->settings && now > asked && now < c->taken + life)
        return PALPA_OK;
    if (settings != c->settings)
        c->shapes.is_aimed = false;
    c->settings = settings, c->taken = now, c->way = 0;
    if (c->level > 0 && ++c->waited >= WARY_MATRICES)
        c->level--, c->waited = 0, c->safe = 0;
    return take_matrix(c, query);
}

static uint32_t place_among(const uint32_t *nodes, uint32_t count, uint32_t node)
{
    for (uint32_t i = 0; i < count; i++)
        if (nodes[i] == node)
            return i;
    return PAL_NO_NODE;
}

/* Sets shapes.is_unstable if the answer may be near a buckling. */
static palpa_status try_answer(pal_compliance *c, const pal_compliance_query *query, size_t size)
{
    double softest = 0;
    for (size_t i = 0; i < size; i++)
        softest = fmax(softest, c->answer[i * size + i] / c->tangent.unit);
    const bool is_doubtful = softest > SOFTENING * c->safe && c->tangent.matrix.may_be_indefinite;
    c->safe = is_doubtful ? softest : fmin(c->safe, softest);
    if (!is_doubtful)
        return PALPA_OK;
    c->taken = -INFINITY; /* that matrix serves no later query */
    PAL_TRY(pal_take_tangent(&c->tangent, query, concavities[c->level].tried));
    return pal_try_shapes(&c->shapes) ? PALPA_OK : NO_MEMORY(c);
}

static palpa_status answer(pal_compliance *c, const pal_compliance_query *query, pal_subset nodes)
{
    if (!c->is_fitted || !pal_shapes_cover(&c->shapes, nodes)) {
        check_footings(c, query);
        if (!pal_fit_shapes(&c->shapes, nodes))
            return NO_MEMORY(c);
        PAL_TRY(note_footings(c));
    }
    if (c->shapes.is_unstable)
        return PALPA_OK;
    if (!pal_shapes_compliance(&c->shapes, nodes, c->answer))
        return NO_MEMORY(c);
    return try_answer(c, query, 3 * (size_t)nodes.count);
}

static palpa_status learn(pal_compliance *c, const pal_compliance_query *query, pal_subset nodes)
{
    bool is_known = true;
    for (size_t i = 0; i < nodes.count; i++)
        is_known &= place_among(c->known, c->known_count, nodes.nodes[i]) != PAL_NO_NODE;
    if (is_known)
        return PALPA_OK;
    PAL_TRY(answer(c, query, nodes));
    while (c->shapes.is_unstable) {
        c->level++, c->waited = 0, c->safe = 0;
        c->shapes.is_aimed = false;
        PAL_TRY(take_matrix(c, query));
        PAL_TRY(answer(c, query, nodes));
    }
    c->is_fitted = true, c->known_count = nodes.count;
    memcpy(c->known, nodes.nodes, nodes.count * sizeof *c->known);
    return PALPA_OK;
}

static palpa_status find(pal_compliance *c, const pal_compliance_query *query, double *matrix)
{
    const size_t size = 3 * query->node_count;
    uint32_t asked[PAL_MAX_NODES] = {0}, unpinned[PAL_MAX_NODES], count = 0;
    memset(matrix, 0, size * size * sizeof *matrix);
    PAL_TRY(follow_nodes(c));
    for (size_t i = 0; i < query->node_count; i++) {
        const pal_soft_vertex *node = query->nodes + i;
        asked[i] = pal_node_at(&c->tangent, node->body->soft.slots[node->vertex]);
        if (asked[i] != PAL_NO_NODE)
            unpinned[count++] = asked[i];
    }
    if (count == 0)
        return PALPA_OK;
    PAL_TRY(follow_matrix(c, query));
    PAL_TRY(learn(c, query, (pal_subset){unpinned, count}));
    for (size_t i = 0; i < query->node_count; i++)
        asked[i] = place_among(c->known, c->known_count, asked[i]);
    const double per_unit = 1 / c->tangent.unit;
    for (size_t r = 0; r < size; r++) {
        if (asked[r / 3] == PAL_NO_NODE)
            continue;
        const double *row = c->answer + (3 * (size_t)asked[r / 3] + r % 3) * 3 * c->known_count;
        for (size_t i = 0; i < query->node_count; i++)
            for (size_t k = 0; k < 3 && asked[i] != PAL_NO_NODE; k++)
                matrix[r * size + 3 * i + k] = row[3 * (size_t)asked[i] + k] * per_unit;
    }
    return PALPA_OK;
}

static palpa_status prepare(pal_compliance *c, const pal_compliance_query *query)
{
    PAL_TRY(follow_nodes(c));
    if (c->tangent.all.count == 0)
        return PALPA_OK;
    PAL_TRY(follow_matrix(c, query));
    return pal_prepare_shapes(&c->shapes) ? note_footings(c) : NO_MEMORY(c);
}

/* Prepares, if there is no matrix to fill. */
static palpa_status serve(pal_compliance *c, const pal_compliance_query *query, double *matrix)
{
    PAL_TRY(check_query(&c->tangent, query));
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = matrix ? find(c, query, matrix) : prepare(c, query);
    if (status != PALPA_OK)
        c->numbering = 0;
    return pal_leave_default_mode(&callers, status);
}

palpa_status pal_prepare_compliance(pal_compliance *compliance, double horizon)
{
    return serve(compliance, &(pal_compliance_query){.horizon = horizon}, NULL);
}

palpa_status pal_find_compliance(pal_compliance *compliance, const pal_compliance_query *query,
                                 double *matrix)
{
    return query->node_count ? serve(compliance, query, matrix) : PALPA_OK;
}
