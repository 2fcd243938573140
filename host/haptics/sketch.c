/* Puts what the simulation has, in the world, into the terms of a model's members. */
#include "haptics/sketch.h"

#include <string.h>

#include "dynamics/body.h"
#include "haptics/carry.h"

/* Of a rigid contact, as a share of the coupling's compliance. It makes redundant ones share their
 * load, and keeps S from being singular. */
#define LEAST_GIVE 2e-4

/* At the device. */
#define HAND_ACCELERATION 3.0 /* m/s^2, that the range allows for */
#define LEAST_RANGE 1e-3

static void enlist_tool(pal_sketch *sketch, const palpa_tool *tool)
{
    const uint32_t m = sketch->model->member_count++;
    pal_member *member = sketch->model->members + m;
    *member = tool->member;
    member->stance = tool->sample.members[0].stance;
    member->handle = tool->sample.handle;
    for (size_t part = 0; part < 3; part++)
        sketch->parts[m][part] = tool->parts[part];
}

void pal_begin_sketch(pal_sketch *sketch, palpa_tool *tool)
{
    pal_model *model = tool->ticker.models + tool->ticker.model_box.writers;
    sketch->tool = tool;
    sketch->model = model;
    sketch->node_count = 0;
    model->time = tool->sample.time;
    model->period = tool->period;
    model->is_real = true;
    model->lead = 0;
    model->has_pushed_loose = false;
    model->member_count = model->touch_count = 0;
    enlist_tool(sketch, tool);
}

pal_hold pal_find_hold(const pal_sketch *sketch, const palpa_body *body)
{
    for (uint32_t m = 0; m < sketch->model->member_count; m++)
        for (uint32_t part = 0; part < 3; part++)
            if (sketch->parts[m][part] == body)
                return (pal_hold){m, part, {0, 0, 0}};
    return (pal_hold){.member = PAL_NO_MEMBER};
}

static palpa_status weigh_rigid(palpa_body *body, pal_member *member)
{
    double motion[6];
    PAL_TRY(pal_get_motions((pal_bodies){&body, 1}, motion));
    const pal_transform placement = pal_pose_transform(body->pose);
    member->centre = body->rigid.centre;
    member->stance =
        (pal_stance){pal_transform_point(&placement, body->rigid.centre), dquat_of(body->pose), 0};
    member->velocity = dvec_at(motion, 0);
    member->spin = dvec_at(motion, 1);
    memcpy(member->inertia, body->rigid.inertia, sizeof member->inertia);
    return PALPA_OK;
}

static palpa_status enlist_loose(pal_sketch *sketch, palpa_body *body)
{
    const palpa_haptics *haptics = sketch->tool->haptics;
    const uint32_t m = sketch->model->member_count++;
    pal_member *member = sketch->model->members + m;
    *member =
        (pal_member){.kind = PAL_LOOSE,
                     .lineage = body->lineage,
                     .mass = body->soft.mass,
                     .drag = body->soft.damping,
                     .weight = dvec_scale(dvec_at(body->world->def.gravity, 0), body->soft.mass)};
    if (pal_is_soft(body))
        pal_weigh_carried(haptics, pal_partner_of(haptics, body), member);
    else
        PAL_TRY(weigh_rigid(body, member));
    sketch->parts[m][0] = body;
    sketch->parts[m][1] = sketch->parts[m][2] = NULL;

    const pal_sample *sample = &sketch->tool->sample;
    const pal_member *seen = pal_find_member(sample->members, sample->member_count, body->lineage);
    if (seen) {
        member->shifted = dvec_sub(member->stance.position, seen->stance.position);
        member->turned = pal_turn_to(seen->stance.rotation, member->stance.rotation);
    }
    return PALPA_OK;
}

palpa_status pal_enlist(pal_sketch *sketch, palpa_body *body)
{
    /* A link is held by joints of which a model knows nothing, so it moves as a kinematic body
     * does. */
    if (sketch->model->member_count == PAL_MAX_MEMBERS || pal_is_member(sketch, body) ||
        body->rigid.jointed ||
        !(body->type == PALPA_RIGID || pal_is_carried(sketch->tool->haptics, body)))
        return PALPA_OK;
    const palpa_tool *tool = pal_tool_with(sketch->tool->haptics, body);
    if (!tool)
        return enlist_loose(sketch, body);
    enlist_tool(sketch, tool);
    return PALPA_OK;
}

size_t pal_find_node(pal_sketch *sketch, palpa_body *body, uint32_t vertex)
{
    size_t n = 0;
    while (n < sketch->node_count &&
           (sketch->nodes[n].body != body || sketch->nodes[n].vertex != vertex))
        n++;
    if (n == sketch->node_count && n < PAL_MAX_NODES)
        sketch->nodes[sketch->node_count++] = (pal_soft_vertex){body, vertex};
    return n;
}

static bool find_footing(pal_sketch *sketch, const pal_encounter *encounter, pal_footing *footing)
{
    const size_t node_count = sketch->node_count;
    *footing = (pal_footing){0};
    for (size_t k = 0; k < 4 && pal_is_soft(encounter->sides[1]->body); k++) {
        if (encounter->vertices[k] == PALPA_NO_VERTEX || encounter->weights[k] == 0)
            continue;
        const size_t n = pal_find_node(sketch, encounter->sides[1]->body, encounter->vertices[k]);
        if (n == PAL_MAX_NODES) {
            sketch->node_count = node_count;
            return false;
        }
        footing->nodes[footing->count] = (uint32_t)n;
        footing->weights[footing->count++] = encounter->weights[k];
    }
    return true;
}

/* From the world to the coordinates in which a member's holds are. */
static pal_transform frame_of(const pal_sketch *sketch, pal_hold hold, const pal_partner *partner)
{
    const pal_member *member = sketch->model->members + hold.member;
    const palpa_pose seat = hold.part ? sketch->tool->haptics->tools[member->tool]->seats[hold.part]
                                      : palpa_pose_at(0, 0, 0);
    const palpa_pose pose = partner->points ? pal_stance_pose(member->stance) : partner->pose;
    palpa_pose back = pal_compose_poses(seat, pal_invert_pose(pose));
    dvec_put(back.position, 0, dvec_sub(dvec_at(back.position, 0), member->centre));
    return pal_pose_transform(back);
}

static dvec way_of_side(const pal_encounter *encounter)
{
    const pal_partner *side = encounter->sides[1];
    if (!side->points)
        return side->body->type == PALPA_STATIC ? (dvec){0}
                                                : pal_way_of(side, encounter->points[1]);
    dvec way = {0};
    for (size_t k = 0; k < 4 && encounter->vertices[k] != PALPA_NO_VERTEX; k++)
        way = dvec_add(way, dvec_scale(pal_way_of_vertex(side, encounter->vertices[k]),
                                       encounter->weights[k]));
    return way;
}

void pal_add_force(pal_sketch *sketch, size_t touch, dvec force)
{
    pal_encounter *encounter = sketch->encounters + touch;
    pal_touch *t = sketch->model->touches + touch;
    const dvec *axes = sketch->footings[touch].axes;
    encounter->force = dvec_add(encounter->force, force);
    const bool acts = t->is_tie || dvec_dot(axes[0], encounter->force) > 0;
    for (size_t k = 0; k < 3; k++) {
        const bool holds = acts && (k == 0 || t->is_tie || t->friction > 0);
        t->force[k] = holds ? pal_flushed(dvec_dot(axes[k], encounter->force)) : 0;
    }
}

bool pal_add_encounter(pal_sketch *sketch, const pal_encounter *encounter)
{
    pal_model *model = sketch->model;
    const size_t i = model->touch_count;
    if (i == PAL_MAX_TOUCHES || !find_footing(sketch, encounter, sketch->footings + i))
        return false;
    model->touch_count++;
    const double friction =
        encounter->sides[0]->body->friction * encounter->sides[1]->body->friction;
    const float give = (float)(LEAST_GIVE / sketch->tool->coupling.moving.stiffness);
    pal_touch *t = model->touches + i;
    *t = (pal_touch){.axes = {encounter->normal},
                     .is_tie = encounter->is_tie,
                     .is_soft = sketch->footings[i].count > 0,
                     .friction = sketch->tool->rig ? (float)sqrt(friction) : 0,
                     .give = {give, give, give}};
    dvec_tangents(t->axes[0], t->axes + 1);
    memcpy(sketch->footings[i].axes, t->axes, sizeof t->axes);
    for (size_t k = 0; k < 3; k++)
        t->offset[k] = dvec_dot(t->axes[k], dvec_sub(encounter->points[0], encounter->points[1]));
    t->offset[0] -= encounter->gap;

    for (size_t s = 0; s < 2; s++) {
        pal_hold *hold = t->side + s;
        *hold = pal_find_hold(sketch, encounter->sides[s]->body);
        if (hold->member == PAL_NO_MEMBER) {
            hold->point = encounter->points[s];
            t->drift = dvec_scale(way_of_side(encounter), 1 / model->period);
            continue;
        }
        const pal_transform frame = frame_of(sketch, *hold, encounter->sides[s]);
        hold->point = pal_transform_point(&frame, encounter->points[s]);
        for (size_t k = 0; k < 3 && s == 1; k++)
            t->axes[k] = pal_transform_vector(&frame, t->axes[k]);
        model->members[hold->member].is_tied |= t->is_tie && s == 1 && t->side[0].member == 0;
    }
    sketch->encounters[i] = *encounter;
    sketch->encounters[i].force = (dvec){0};
    pal_add_force(sketch, i, encounter->force);
    return true;
}

double pal_range_of(const pal_sketch *sketch)
{
    const palpa_tool *tool = sketch->tool;
    const double life = PAL_LIFE * tool->period;
    const double speed =
        dvec_length(tool->sample.velocity) + dvec_length(tool->sample.spin) * tool->coupling.reach;
    return speed * life +
           (LEAST_RANGE + HAND_ACCELERATION * life * life / 2) * tool->def.device.motion_scale;
}

size_t pal_look_ahead(pal_sketch *sketch, const pal_partner *part, palpa_pose pose,
                      const pal_partner *other, size_t room)
{
    const pal_sample *sample = &sketch->tool->sample;
    const double life = PAL_LIFE * sketch->tool->period;
    const dvec middle = dvec_scale(dvec_add(part->min, part->max), 0.5);
    const bool is_own = pal_find_hold(sketch, part->body).member == 0;
    const dvec swing = dvec_cross(sample->spin, dvec_sub(middle, sample->handle.position));
    const dvec way = is_own ? dvec_scale(dvec_add(sample->velocity, swing), life)
                            : dvec_scale(pal_way_of(part, middle), PAL_LIFE);
    const dvec others = dvec_scale(pal_way_of(other, middle), PAL_LIFE);
    const bool is_soft = pal_is_soft(other->body);
    const pal_approach_query query = {
        .skins = {part->skin, other->skin},
        .poses = {pose, other->pose},
        .range = pal_range_of(sketch) + dvec_length(others),
        .turn = is_soft || sketch->tool->def.model == PALPA_GENERALIZED_PENALTY
                    ? 0.5
                    : fmin(0.1 + dvec_length(sample->spin) * life, 0.5),
        .is_soft = is_soft,
        .travel = dvec_sub(way, others)};
    const size_t left = PAL_MAX_TOUCHES - sketch->model->touch_count;
    return left ? pal_find_approaches(&query, sketch->approaches, room < left ? room : left) : 0;
}

pal_encounter pal_encounter_at(const pal_approach *approach, const pal_partner *part,
                               const pal_partner *other)
{
    pal_encounter encounter = {{part, other}, .normal = approach->normal, .gap = approach->gap};
    for (size_t s = 0; s < 2; s++) {
        const pal_transform placement = pal_pose_transform(encounter.sides[s]->pose);
        encounter.points[s] = pal_transform_point(&placement, approach->side[s].local);
    }
    for (size_t k = 0; k < 4; k++) {
        encounter.vertices[k] = k < 3 ? approach->side[1].vertex[k] : PALPA_NO_VERTEX;
        encounter.weights[k] = k < 3 ? approach->side[1].weight[k] : 0;
    }
    return encounter;
}
