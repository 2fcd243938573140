/* The skin as its bones feel it: a load, an inertia, and a spring for each row that pushes. */
#include "dynamics/layered/stage.h"

/* The levers of a row: four nodes, of four bones each. */
#define MOST_LEVERS (4 * SKIN_BONES)

static vec6 run_force(const pal_stage *stage, uint32_t run)
{
    const run_sum *sum = stage->sums + run;
    return scale6(
        make6(scale3(pal_float_point(sum->moment), stage->unit), pal_float_point(sum->push)),
        -pal_force_unit(stage));
}

/* Adds the bones of one node of a row, as they are at the start or at the end. Each acts where it
 * alone would carry the row's point. Arms are summed with their weights. */
static void add_node_levers(pal_stage *stage, pal_bone_spring *spring, uint32_t k, bool is_at_end)
{
    const skin_row *row = stage->rows.items + spring->row;
    const pal_actor *actor =
        stage->actors + stage->sources.items[spring->row].surfaces[row->weights[k] < 0];
    const pal_layer *layer = actor->layer;
    const size_t node = row->nodes[k] - actor->first_node;
    const double *weights = layer->skin->weights + PALPA_NODE_BONES * node;
    const vec3 rest = vec3_at(layer->skin->layer.vertices + 3 * node);
    uint32_t bones[PALPA_NODE_BONES], count = 0;
    vec3 arms[PALPA_NODE_BONES], lift = zero3();
    for (; count < PALPA_NODE_BONES && weights[count] > 0; count++) {
        const uint32_t b = layer->bone_of[layer->skin->bones[PALPA_NODE_BONES * node + count]];
        const pal_stage_bone *bone = stage->bones + actor->first_bone + b;
        const pal_spot spot = is_at_end ? bone->end : bone->start;
        bones[count] = actor->first_bone + b;
        arms[count] = turn_vector(spot.turn, sub3(rest, layer->bones[b].rest.at));
        lift = along3(lift, sub3(spring->point, spot_point(spot, rest)), weights[count]);
    }
    pal_lever *levers = stage->levers.items + spring->first_lever;
    for (uint32_t j = 0; j < count; j++) {
        const double weight = row->weights[k] * weights[j];
        uint32_t at = 0;
        while (at < spring->lever_count &&
               (levers[at].bone != bones[j] || levers[at].weight * weight < 0))
            at++;
        if (at == spring->lever_count)
            levers[spring->lever_count++] = (pal_lever){bones[j], 0, zero3()};
        levers[at].weight += weight;
        levers[at].arm = along3(levers[at].arm, add3(arms[j], lift), weight);
    }
}

/* Arms from the start keep angular momentum, but lie ahead of a wheel and brake it. So a contact
 * with an obstacle, which has no momentum to keep, has those of the end. */
static void add_levers(pal_stage *stage, pal_bone_spring *spring)
{
    const uint32_t *surfaces = stage->sources.items[spring->row].surfaces;
    const skin_load *load = stage->loads.items + spring->row;
    const bool is_at_end = surfaces[0] >= stage->actor_count || surfaces[1] >= stage->actor_count;
    spring->end = along3(stage->origin, pal_float_point(load->points[1]), stage->unit);
    spring->point = along3(stage->origin, pal_float_point(load->points[is_at_end]), stage->unit);
    spring->first_lever = (uint32_t)stage->levers.count;
    spring->lever_count = 0;
    for (uint32_t k = 0; k < stage->rows.items[spring->row].count; k++)
        add_node_levers(stage, spring, k, is_at_end);
    for (uint32_t k = 0; k < spring->lever_count; k++) {
        pal_lever *lever = stage->levers.items + stage->levers.count++;
        lever->arm = scale3(lever->arm, 1 / lever->weight);
    }
}

palpa_status pal_condense_skins(pal_stage *stage)
{
    stage->springs.count = stage->levers.count = 0;
    PAL_TRY(PAL_MAKE_ROOM(stage, stage->springs, stage->rows.count));
    for (uint32_t r = 0; r < stage->rows.count; r++) {
        if (stage->rows.items[r].kind == SKIN_STOP)
            continue;
        PAL_TRY(PAL_MAKE_ROOM(stage, stage->levers, stage->levers.count + MOST_LEVERS));
        pal_bone_spring *spring = stage->springs.items + stage->springs.count++;
        spring->row = r;
        add_levers(stage, spring);
        pal_shape_spring(stage, spring);
    }
    return PALPA_OK;
}

vec3 pal_spring_change(const pal_stage *stage, const pal_bone_spring *spring)
{
    const pal_lever *lever = stage->levers.items + spring->first_lever;
    vec3 change = zero3();
    for (uint32_t k = 0; k < spring->lever_count; k++, lever++)
        change = along3(change, motion_at(stage->bones[lever->bone].change, lever->arm).linear,
                        lever->weight);
    return change;
}

vec3 pal_spring_force(const pal_stage *stage, const pal_bone_spring *spring)
{
    return sub3(spring->force, apply_sym3(spring->stiffness, pal_spring_change(stage, spring)));
}

void pal_load_bones(pal_stage *stage, bool changed)
{
    for (uint32_t b = 0; b < stage->bone_count; b++) {
        stage->bones[b].load = zero6();
        stage->bones[b].springs = (sym6){0};
    }
    for (uint32_t r = 0; r < stage->run_count; r++) {
        pal_stage_bone *bone = stage->bones + stage->runs[r].bone;
        bone->load = add6(bone->load, run_force(stage, r));
    }
    for (size_t s = 0; s < stage->springs.count; s++) {
        const pal_bone_spring *spring = stage->springs.items + s;
        if (!spring->acts)
            continue;
        const vec6 force =
            make6(zero3(), changed ? pal_spring_force(stage, spring) : spring->force);
        const pal_lever *lever = stage->levers.items + spring->first_lever;
        for (uint32_t k = 0; k < spring->lever_count; k++, lever++) {
            pal_stage_bone *bone = stage->bones + lever->bone;
            const sym3 share = half33(scale33(whole_sym3(spring->stiffness), fabs(lever->weight)));
            bone->load = along6(bone->load, force_from(force, lever->arm), lever->weight);
            bone->springs = add_sym6(
                bone->springs,
                shift_inertia(make_sym6(diagonal_sym3(0), diagonal33(0), share), lever->arm));
        }
    }
}

bool pal_apply_overstatement(pal_stage *stage)
{
    bool has_any = false;
    for (uint32_t b = 0; b < stage->bone_count; b++)
        stage->bones[b].product = zero6();
    for (size_t s = 0; s < stage->springs.count; s++) {
        const pal_bone_spring *spring = stage->springs.items + s;
        const pal_lever *levers = stage->levers.items + spring->first_lever;
        if (!spring->acts || spring->lever_count < 2)
            continue;
        has_any = true;
        vec3 moves[MOST_LEVERS], blend = zero3();
        for (uint32_t k = 0; k < spring->lever_count; k++) {
            moves[k] = motion_at(stage->bones[levers[k].bone].search, levers[k].arm).linear;
            blend = along3(blend, moves[k], levers[k].weight);
        }
        for (uint32_t k = 0; k < spring->lever_count; k++) {
            const vec3 force =
                apply_sym3(spring->stiffness, along3(scale3(moves[k], fabs(levers[k].weight)),
                                                     blend, -levers[k].weight));
            vec6 *product = &stage->bones[levers[k].bone].product;
            *product = add6(*product, make6(cross3(levers[k].arm, force), force));
        }
    }
    return has_any;
}
