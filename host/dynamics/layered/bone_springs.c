/* The skin as its bones feel it: a load, an inertia, and a spring for each row that pushes. */
#include "dynamics/layered/stage.h"

/* The stiffness with which a core meets what has pressed its skin flat: h^2 times that, in masses
 * of the body. */
#define CORE_HARDNESS 100

/* The levers of a row: four nodes, of four bones each. */
#define MOST_LEVERS (4 * SKIN_BONES)

static double in_series(double stiffness, double compliance)
{
    return stiffness / (1 + stiffness * compliance);
}

/* Newtons for each unit of push. */
static double force_unit(const pal_stage *stage)
{
    return stage->mass_unit * stage->unit / (stage->h * stage->h);
}

vec6 pal_run_force(const pal_stage *stage, uint32_t run)
{
    const run_sum *sum = stage->sums + run;
    return scale6(
        make6(scale3(pal_float_point(sum->moment), stage->unit), pal_float_point(sum->push)),
        -force_unit(stage));
}

/* Where a row acts at the start. For a contact that is the middle of its sides, with the side on a
 * skin taken from the skin's own nodes. */
static vec3 node_start(const pal_stage *stage, uint32_t node)
{
    return along3(stage->origin, pal_float_point(stage->quads[0] + 4 * (size_t)node), stage->unit);
}

/* Each bone acts where it alone would carry the row's point. */
static void add_levers(pal_stage *stage, pal_bone_spring *spring)
{
    const skin_row *row = stage->rows.items + spring->row;
    const pal_row_source *source = stage->sources.items + spring->row;
    pal_lever *levers = stage->levers.items + stage->levers.count;
    uint32_t count = 0;
    vec3 sides[2] = {zero3(), zero3()};
    double totals[2] = {0, 0};
    for (uint32_t k = 0; k < row->count; k++) {
        const int side = row->weights[k] < 0;
        sides[side] = along3(sides[side], sub3(node_start(stage, row->nodes[k]), stage->origin),
                             row->weights[k]);
        totals[side] += row->weights[k];
    }
    spring->point = along3(stage->origin, sub3(sides[0], sides[1]), 1 / (totals[0] - totals[1]));
    for (uint32_t k = 0; k < row->count; k++) {
        const pal_actor *actor = stage->actors + source->surfaces[row->weights[k] < 0];
        const pal_layer *layer = actor->layer;
        const size_t node = row->nodes[k] - actor->first_node;
        const double *weights = layer->skin->weights + PALPA_NODE_BONES * node;
        const vec3 rest = vec3_at(layer->skin->layer.vertices + 3 * node);
        uint32_t bones[PALPA_NODE_BONES], used = 0;
        vec3 carried[PALPA_NODE_BONES], lift = spring->point;
        for (; used < PALPA_NODE_BONES && weights[used] > 0; used++) {
            bones[used] = actor->first_bone +
                          layer->bone_of[layer->skin->bones[PALPA_NODE_BONES * node + used]];
            carried[used] = sub3(spot_point(stage->bones[bones[used]].start, rest), spring->point);
        }
        vec3 mean = zero3();
        for (uint32_t j = 0; j < used; j++)
            mean = along3(mean, carried[j], weights[j]);
        for (uint32_t j = 0; j < used; j++) {
            const double weight = row->weights[k] * weights[j];
            uint32_t at = 0;
            while (at < count && (levers[at].bone != bones[j] || levers[at].weight * weight < 0))
                at++;
            if (at == count)
                levers[count++] = (pal_lever){bones[j], 0, zero3()};
            const vec3 arm =
                add3(sub3(lift, stage->bones[bones[j]].origin), sub3(carried[j], mean));
            levers[at].weight += weight;
            levers[at].arm = along3(levers[at].arm, arm, weight);
        }
    }
    for (uint32_t at = 0; at < count; at++)
        levers[at].arm = scale3(levers[at].arm, 1 / levers[at].weight);
    spring->first_lever = (uint32_t)stage->levers.count;
    spring->lever_count = count;
    stage->levers.count += count;
}

static double heavier_mass(const pal_stage *stage, const uint32_t surfaces[2])
{
    double mass = 0;
    for (int side = 0; side < 2; side++)
        if (surfaces[side] < stage->actor_count)
            mass = greater(mass, stage->actors[surfaces[side]].layer->info.mass);
    return mass;
}

/* Friction that slips is taken along its secant, which is never too soft. */
static void weigh_spring(const pal_stage *stage, pal_bone_spring *spring)
{
    const skin_row *row = stage->rows.items + spring->row;
    const skin_load *load = stage->loads.items + spring->row;
    const double hardness = CORE_HARDNESS *
                            heavier_mass(stage, stage->sources.items[spring->row].surfaces) /
                            stage->mass_unit;
    const vec3 normal = pal_float_point(row->normal);
    vec3 push = pal_float_point(load->push);
    double along = load->normal_stiffness, across = load->tangent_stiffness;
    if (row->kind == SKIN_TIE) {
        const double stop = load->flatness > 0.99 * SKIN_FLAT ? hardness : 0;
        along = across = in_series((along + 2 * across) / 3 + stop, row->compliance);
    } else {
        const double bound = row->friction * dot3(push, normal);
        const double used = norm3(along3(push, normal, -dot3(push, normal)));
        if (!(used < 0.99 * bound))
            across = bound > 0 ? in_series(across, load->slip / bound) : 0;
        push = along3(push, normal, hardness * load->excess);
        along += load->excess > 0 ? hardness : 0;
    }
    spring->force = scale3(push, force_unit(stage));
    spring->stiffness = half33(scale33(
        raise33(scale33(outer33(normal, normal), along - across), across), stage->mass_unit));
}

static void load_bones(pal_stage *stage, const pal_bone_spring *spring)
{
    const pal_lever *lever = stage->levers.items + spring->first_lever;
    for (uint32_t k = 0; k < spring->lever_count; k++, lever++) {
        pal_stage_bone *bone = stage->bones + lever->bone;
        const sym3 share = half33(scale33(whole_sym3(spring->stiffness), fabs(lever->weight)));
        bone->load = along6(bone->load, force_from(make6(zero3(), spring->force), lever->arm),
                            lever->weight);
        bone->springs =
            add_sym6(bone->springs,
                     shift_inertia(make_sym6(diagonal_sym3(0), diagonal33(0), share), lever->arm));
    }
}

palpa_status pal_condense_skins(pal_stage *stage)
{
    for (uint32_t b = 0; b < stage->bone_count; b++) {
        stage->bones[b].load = zero6();
        stage->bones[b].springs = (sym6){0};
    }
    for (uint32_t r = 0; r < stage->run_count; r++) {
        pal_stage_bone *bone = stage->bones + stage->runs[r].bone;
        bone->load = add6(bone->load, pal_run_force(stage, r));
    }
    stage->springs.count = stage->levers.count = 0;
    stage->flatness = 0;
    PAL_TRY(PAL_MAKE_ROOM(stage, stage->springs, stage->rows.count));
    for (uint32_t r = 0; r < stage->rows.count; r++) {
        const skin_load *load = stage->loads.items + r;
        if (!(load->normal_stiffness > 0))
            continue;
        PAL_TRY(PAL_MAKE_ROOM(stage, stage->levers, stage->levers.count + MOST_LEVERS));
        pal_bone_spring *spring = stage->springs.items + stage->springs.count++;
        spring->row = r;
        add_levers(stage, spring);
        weigh_spring(stage, spring);
        load_bones(stage, spring);
        if (stage->rows.items[r].kind == SKIN_CONTACT)
            stage->flatness = greater(stage->flatness, load->flatness);
    }
    return PALPA_OK;
}

vec3 pal_spring_force(const pal_stage *stage, const pal_bone_spring *spring)
{
    const pal_lever *lever = stage->levers.items + spring->first_lever;
    vec3 change = zero3();
    for (uint32_t k = 0; k < spring->lever_count; k++, lever++)
        change = along3(change, motion_at(stage->bones[lever->bone].change, lever->arm).linear,
                        lever->weight);
    return sub3(spring->force, apply_sym3(spring->stiffness, change));
}

bool pal_apply_overstatement(pal_stage *stage)
{
    bool has_any = false;
    for (uint32_t b = 0; b < stage->bone_count; b++)
        stage->bones[b].product = zero6();
    for (size_t s = 0; s < stage->springs.count; s++) {
        const pal_bone_spring *spring = stage->springs.items + s;
        const pal_lever *levers = stage->levers.items + spring->first_lever;
        if (spring->lever_count < 2)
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
