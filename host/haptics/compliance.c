#include "haptics/compliance.h"

#include <stdlib.h>
#include <string.h>

#include "dynamics/choice.h"
#include "haptics/shapes.h"
#include "haptics/tangent.h"
#include "runtime/float_mode.h"

/* s of the scene's time for which a matrix serves, so that short steps do not each pay for one. */
#define SHELF_LIFE 0.03

struct pal_compliance {
    pal_tangent tangent;
    pal_shapes shapes;
    uint64_t numbering, settings; /* the tangent's hashes; the first is 0 if nothing holds */
    double taken, asked;          /* the scene's time at the last matrix, and at the last query */
    bool is_fitted;               /* the shapes, to that matrix */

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
        PAL_TRY(pal_require_type(n->body, PALPA_SOFT));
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

/* If no time has passed since the last query, the bodies may have been settled or put elsewhere. */
static palpa_status follow_matrix(pal_compliance *c, const pal_compliance_query *query)
{
    const uint64_t settings = pal_hash_settings(&c->tangent, query);
    const double now = c->tangent.world->scenes[c->tangent.scene].time, asked = c->asked;
    c->asked = now;
    if (settings == c->settings && now > asked && now < c->taken + SHELF_LIFE)
        return PALPA_OK;
    if (settings != c->settings)
        c->shapes.is_aimed = false;
    c->settings = settings, c->taken = now;
    c->is_fitted = false, c->known_count = 0;
    return pal_take_tangent(&c->tangent, query);
}

static uint32_t place_among(const uint32_t *nodes, uint32_t count, uint32_t node)
{
    for (uint32_t i = 0; i < count; i++)
        if (nodes[i] == node)
            return i;
    return PAL_NO_NODE;
}

static palpa_status learn(pal_compliance *c, pal_subset nodes)
{
    bool is_known = true;
    for (size_t i = 0; i < nodes.count; i++)
        is_known &= place_among(c->known, c->known_count, nodes.nodes[i]) != PAL_NO_NODE;
    if (is_known)
        return PALPA_OK;
    const bool is_ready = c->is_fitted && pal_shapes_cover(&c->shapes, nodes);
    if ((!is_ready && !pal_fit_shapes(&c->shapes, nodes)) ||
        !pal_shapes_compliance(&c->shapes, nodes, c->answer))
        return NO_MEMORY(c);
    c->is_fitted = true, c->known_count = nodes.count;
    memcpy(c->known, nodes.nodes, nodes.count * sizeof *c->known);
    return PALPA_OK;
}

static palpa_status find(pal_compliance *c, const pal_compliance_query *query, double *matrix)
{
    const size_t size = 3 * query->node_count;
    uint32_t asked[PAL_MAX_NODES], unpinned[PAL_MAX_NODES], count = 0;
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
    PAL_TRY(learn(c, (pal_subset){unpinned, count}));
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
    return pal_prepare_shapes(&c->shapes) ? PALPA_OK : NO_MEMORY(c);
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
