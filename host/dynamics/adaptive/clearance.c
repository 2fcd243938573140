#include "dynamics/adaptive/clearance.h"

#include <stdlib.h>
#include <string.h>

#include "dynamics/ties/shape.h"
#include "palpa/impact.h"

/* Keeping some vertices changes the way of others, which is then checked again. */
#define ROUNDS 4

/* In the cloth's size: a move that rounding alone might make. */
#define NO_MOVE 0x1p-24

typedef struct party {
    pal_shape shape; /* whose body is NULL until it is needed */
    bool *wanted;
    double *ends; /* of a cloth's way; NULL for any other body */
    bool moves;
    dvec min, max; /* round all that moves, and its thickness */
} party;

typedef struct clearing {
    const pal_scene *scene;
    double share;
    dvec origin;
    party *parties; /* by rank */
    palpa_object *objects;
    party **owners; /* of those */
    palpa_impacts found;
} clearing;

/* Within a step, a body's own pose is still that of the start. */
static palpa_status take_shape(const clearing *c, palpa_body *body, pal_shape *shape)
{
    const palpa_pose start = body->pose;
    if (body->type == PALPA_RIGID)
        body->pose = body->soft.now.pose;
    else if (body->type == PALPA_KINEMATIC)
        body->pose = palpa_blend_poses(start, body->rigid.target, c->share);
    const palpa_status status = pal_take_shape(body, c->origin, shape);
    body->pose = start;
    return status;
}

static bool is_moved(const party *p, size_t v)
{
    return p->ends && dvec_largest(dvec_sub(dvec_at(p->ends, v), dvec_at(p->shape.points, v))) >
                          NO_MOVE * p->shape.body->soft.size;
}

static void plan_way(party *p)
{
    const palpa_body *body = p->shape.body;
    const double reach = body->thickness + body->soft.adaptive->weave->tolerance;
    memcpy(p->ends, p->shape.points, body->vertex_count * sizeof(double[3]));
    pal_spread_from_active(&body->soft.adaptive->weave->levels, p->wanted, p->ends);
    p->min = dvec_sub(p->shape.min, (dvec){reach, reach, reach});
    p->max = dvec_add(p->shape.max, (dvec){reach, reach, reach});
    p->moves = false;
    for (size_t i = 0; i < 3 * body->triangle_count && !p->moves; i++)
        p->moves = is_moved(p, body->triangles[i]);
}

/* Whether what makes its contact is not quite where its triangles are. */
static bool is_blurred(const palpa_body *body)
{
    return body->rigid.field || body->layered;
}

/* Nothing moves within the box of such a body. */
static void avoid_box(party *p, const pal_shape *solid)
{
    const palpa_body *body = p->shape.body;
    const double reach = solid->body->rigid.cell + solid->body->thickness + body->thickness +
                         body->soft.adaptive->weave->tolerance;
    for (size_t t = 0; t < body->triangle_count; t++) {
        const uint32_t *corners = body->triangles + 3 * t;
        dvec min = dvec_at(p->shape.points, corners[0]), max = min;
        for (size_t k = 1; k < 3; k++) {
            min = dvec_min(min, dvec_at(p->shape.points, corners[k]));
            max = dvec_max(max, dvec_at(p->shape.points, corners[k]));
        }
        const bool is_near =
            pal_is_in_box((dvec){0}, dvec_sub(min, solid->max), dvec_sub(max, solid->min), reach);
        for (size_t k = 0; k < 3 && is_near; k++)
            p->wanted[corners[k]] = true;
    }
}

static void replan(party *p)
{
    pal_close_selection(&p->shape.body->soft.adaptive->weave->levels, p->wanted);
    plan_way(p);
}

static bool is_near_a_move(const clearing *c, const pal_shape *shape)
{
    bool near = false;
    for (const party *p = c->parties; p < c->parties + pal_body_count(c->scene); p++)
        near |= p->moves && pal_boxes_meet(p->min, p->max, shape);
    return near;
}

static palpa_status take_others(clearing *c)
{
    const size_t count = pal_body_count(c->scene);
    FOR_EACH_BODY (body, c->scene) {
        pal_shape *shape = &c->parties[body->rank].shape;
        if (!shape->body)
            PAL_TRY(take_shape(c, body, shape));
        for (party *p = c->parties; p < c->parties + count && is_blurred(body); p++) {
            if (!p->moves)
                continue;
            avoid_box(p, shape);
            replan(p);
        }
    }
    return PALPA_OK;
}

static palpa_status find_hits(clearing *c)
{
    palpa_world *world = c->scene->first->world;
    palpa_query_def def = palpa_default_query_def();
    size_t count = 0;
    def.thickness = INFINITY;
    for (party *p = c->parties; p < c->parties + pal_body_count(c->scene); p++) {
        const palpa_body *body = p->shape.body;
        if (is_blurred(body) || !is_near_a_move(c, &p->shape))
            continue;
        PAL_TRY(pal_grow_tree(&p->shape));
        c->owners[count] = p;
        c->objects[count++] = (palpa_object){
            .mesh = p->shape.tree,
            .groups = !p->moves,
            .ignores = !p->moves,
            .self = p->moves && body->meets_self,
            .end = p->moves ? palpa_doubles(p->ends, body->vertex_count) : (palpa_array){0}};
        if (p->moves)
            def.thickness = fmin(def.thickness, body->thickness);
    }
    return palpa_find_impacts(world->collider, c->objects, count, &def, &c->found);
}

/* Returns whether any was to move. */
static bool keep_vertices_that_hit(const clearing *c)
{
    bool any = false;
    for (size_t i = 0; i < c->found.hit_count; i++) {
        const palpa_impact *hit = c->found.hits + i;
        const size_t of_first = hit->kind == PALPA_VERTEX_FACE ? 1 : 2;
        for (size_t k = 0; k < 4; k++) {
            const party *p = c->owners[hit->objects[k >= of_first]];
            if (is_moved(p, hit->vertices[k]))
                any = p->wanted[hit->vertices[k]] = true;
        }
    }
    return any;
}

static void keep_all(const party *p)
{
    for (size_t v = 0; v < p->shape.body->vertex_count; v++)
        p->wanted[v] |= !pal_is_inactive(p->shape.body, v);
}

static bool is_any_moving(const clearing *c)
{
    bool any = false;
    for (size_t i = 0; i < pal_body_count(c->scene); i++)
        any |= c->parties[i].moves;
    return any;
}

static palpa_status clear(clearing *c, bool *const *wanted)
{
    FOR_EACH_BODY (body, c->scene) {
        party *p = c->parties + body->rank;
        if (!wanted[body->rank])
            continue;
        p->wanted = wanted[body->rank];
        p->ends = malloc(body->vertex_count * sizeof(double[3]));
        if (!p->ends)
            return PAL_NO_MEMORY(pal_error(body->world->context));
        PAL_TRY(take_shape(c, body, &p->shape));
        plan_way(p);
    }
    if (is_any_moving(c))
        PAL_TRY(take_others(c));
    for (int round = 1; is_any_moving(c); round++) {
        PAL_TRY(find_hits(c));
        if (!keep_vertices_that_hit(c))
            break;
        for (party *p = c->parties; p < c->parties + pal_body_count(c->scene); p++) {
            if (p->moves && round == ROUNDS)
                keep_all(p);
            if (p->moves)
                replan(p);
        }
    }
    return PALPA_OK;
}

palpa_status pal_prepare_clearance(palpa_body *body)
{
    palpa_world *world = body->world;
    if (!body->soft.adaptive || world->collider)
        return PALPA_OK;
    static const double points[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    palpa_object sample = {.self = true};
    PAL_TRY(palpa_create_collider(world->context, &world->collider));
    PAL_TRY(palpa_create_hierarchy(world->context, palpa_doubles(points, 3),
                                   palpa_indices((uint32_t[]){0, 1, 2}, 1), &sample.mesh));
    const palpa_status status = palpa_prepare_collider(world->collider, &sample, 1, PALPA_IMPACTS);
    palpa_destroy_hierarchy(sample.mesh);
    return status;
}

palpa_status pal_clear_coarsening(const pal_scene *scene, double share, bool *const *wanted)
{
    const size_t count = pal_body_count(scene);
    clearing c = {.scene = scene,
                  .share = share,
                  .parties = calloc(count + 1, sizeof(party)),
                  .objects = calloc(count + 1, sizeof(palpa_object)),
                  .owners = calloc(count + 1, sizeof(party *))};
    FOR_EACH_BODY (body, scene)
        if (wanted[body->rank])
            c.origin = pal_frame_origin(&body->soft);
    const palpa_status status = c.parties && c.objects && c.owners
                                    ? clear(&c, wanted)
                                    : PAL_NO_MEMORY(pal_error(scene->first->world->context));
    for (size_t i = 0; c.parties && i < count; i++) {
        pal_free_body_shape(&c.parties[i].shape);
        free(c.parties[i].ends);
    }
    palpa_free_impacts(&c.found);
    free(c.parties);
    free(c.objects);
    free(c.owners);
    return status;
}
