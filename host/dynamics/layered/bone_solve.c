/* The bones' half of the decoupled solve. The skin is a burden on each body of a linkage, so a pass
 * takes time in proportion to the joints, and motors and limits are the linkage's own. */
#include "articulation/linkage_state.h"
#include "dynamics/layered/stage.h"

/* A pass is the last if it changes the bones' move by less than the first share of all that the
 * passes have changed it by, or the second of the contact thickness; and the third of the depth. */
#define SETTLED_CHANGE 0.1
#define SETTLED_THICKNESS 1e-3
#define SETTLED_DEPTH 0.05

#define MOST_GRADIENTS 40

/* Of Newton's method, in one pass. */
#define MOST_ROUNDS 24

static pal_stage_bone *bones_of(const pal_stage *stage, const pal_actor *actor)
{
    return stage->bones + actor->first_bone;
}

static palpa_linkage_input input_of(const pal_stage *stage, const pal_actor *actor)
{
    const pal_layer_input *inputs = stage->advance->inputs;
    if (!inputs)
        return (palpa_linkage_input){0};
    const pal_layer_input *input = inputs + (actor - stage->actors);
    return (palpa_linkage_input){.loads = input->loads, .load_count = input->load_count};
}

static rigid_inertia skin_inertia(const pal_layer *layer, uint32_t b, double share)
{
    const rigid_inertia rest = layer->bones[b].skin;
    const rigid_inertia part = {share * rest.mass, scale3(rest.moment, share),
                                half33(scale33(whole_sym3(rest.rotary), share))};
    return weld_rigid((rigid_inertia){0}, part,
                      (pal_spot){pal_bone_carriage(layer, b).turn, zero3()});
}

static void put_rows(float rows[3][4], mat3 m, vec3 shift)
{
    const mat3 t = transpose33(m);
    pal_put_float_point(rows[0], t.x);
    pal_put_float_point(rows[1], t.y);
    pal_put_float_point(rows[2], t.z);
    rows[0][3] = (float)shift.x;
    rows[1][3] = (float)shift.y;
    rows[2][3] = (float)shift.z;
}

/* Tells the device and collision of the move from the start to where the linkage is. */
static void publish_move(pal_stage *stage, const pal_actor *actor)
{
    const pal_layer *layer = actor->layer;
    pal_place_hybrid(layer->linkage);
    for (uint32_t b = 0; b < layer->bone_count; b++) {
        const pal_spot ends[2] = {bones_of(stage, actor)[b].start, pal_bone_carriage(layer, b)};
        bones_of(stage, actor)[b].end = ends[1];
        bone_step *step = stage->bone_steps + actor->first_bone + b;
        vec3 middles[2];
        for (int k = 0; k < 2; k++) {
            middles[k] = pal_on_stage(stage, spot_point(ends[k], vec3_of(layer->middle)));
            pal_put_float_point(step->turns[k], vec3_of(ends[k].turn.v));
            step->turns[k][3] = (float)ends[k].turn.w;
        }
        const mat3 axes = axes_of(ends[0].turn);
        put_rows(step->start, axes, middles[0]);
        put_rows(step->change, sub33(axes_of(ends[1].turn), axes), sub3(middles[1], middles[0]));
    }
}

/* A floating root's numbers in q. */
static double *root_coordinates(const pal_layer *layer)
{
    return layer->linkage->q + layer->linkage->robot->segments[0].first_q;
}

/* A linkage takes its joints straight, and not its centre of mass. Unless the root makes up for
 * that, the angular momentum of a body that travels depends on where it is measured. */
static void straighten_flight(const pal_stage *stage, const pal_actor *actor)
{
    const pal_layer *layer = actor->layer;
    palpa_linkage *linkage = layer->linkage;
    pal_place_hybrid(linkage);
    const rigid_inertia bones = pal_bones_inertia(layer, actor->about);
    const vec3 momentum = pal_bones_momentum(layer, actor->about).linear;
    const vec3 amiss =
        along3(actor->centre, sub3(scale3(momentum, stage->h), bones.moment), 1 / bones.mass);
    double *q = root_coordinates(layer);
    vec3_put(q, add3(vec3_at(q), turn_vector(dquat_invert(linkage->bodies->mount.turn), amiss)));
    linkage->is_placed = false;
}

static void move_bones(pal_stage *stage, const pal_actor *actor)
{
    pal_move_linkage(actor->layer->linkage, stage->h);
    if (pal_floats_freely(actor->layer) && !actor->layer->core)
        straighten_flight(stage, actor);
    publish_move(stage, actor);
}

static void drive_core(pal_stage *stage, const pal_actor *actor)
{
    pal_layer *layer = actor->layer;
    palpa_linkage *linkage = layer->linkage;
    const pal_spot before = linkage->bodies->spot, mount = linkage->bodies->mount;
    const pal_spot after = chain_spots(
        spot_of(palpa_blend_poses(actor->start, layer->goal, stage->to)), layer->bones->rest);
    const dquat back = dquat_invert(mount.turn), own = dquat_multiply(back, after.turn);
    double *q = root_coordinates(layer);
    vec3_put(q, turn_vector(back, sub3(after.at, mount.at)));
    q[3] = own.w;
    dvec_put(q + 4, 0, own.v);
    vec3_put(linkage->v, turn_vector(dquat_invert(after.turn),
                                     scale3(sub3(after.at, before.at), 1 / stage->h)));
    vec3_put(linkage->v + 3,
             scale3(rotation_vector(dquat_multiply(dquat_invert(before.turn), after.turn)),
                    1 / stage->h));
    linkage->is_placed = false;
    publish_move(stage, actor);
}

/* e^(-x), nearly, and with the same bits everywhere. */
static double decay(double x)
{
    return 1 / (1 + x * (1 + x * (0.5 + x / 6)));
}

static void describe_step(pal_stage *stage, const pal_actor *actor)
{
    const pal_layer *layer = actor->layer;
    const double h = stage->h, stiffening = h * (h + layer->def.viscosity);
    layer_step *step = stage->steps + (actor - stage->actors);
    *step = (layer_step){.stiffening = (float)stiffening,
                         .lag = (float)(layer->def.viscosity / (h + layer->def.viscosity)),
                         .coasting = (float)(h * decay(h * layer->def.damping)),
                         .staying = (float)(1 / (1 + stiffening * layer->rates.pressing)),
                         .rate = (float)(1 / h)};
    pal_put_float_point(step->fall, scale3(vec3_at(stage->advance->gravity), h * h / stage->unit));
}

static void note_start(pal_stage *stage, pal_actor *actor)
{
    const pal_layer *layer = actor->layer;
    const palpa_linkage *linkage = layer->linkage;
    const double following = 1 - stage->steps[actor - stage->actors].staying;
    actor->about = linkage->bodies->spot.at;
    actor->momentum = pal_bones_momentum(layer, actor->about);
    const rigid_inertia all = pal_bones_inertia(layer, actor->about);
    actor->centre = scale3(all.moment, all.mass > 0 ? 1 / all.mass : 0);
    actor->weight = apply_rigid(all, make6(zero3(), vec3_at(stage->advance->gravity)));
    const palpa_linkage_input input = input_of(stage, actor);
    for (size_t i = 0; i < input.load_count; i++) {
        const palpa_link_load *load = input.loads + i;
        actor->weight =
            add6(actor->weight, force_from(make6(vec3_at(load->torque), vec3_at(load->force)),
                                           sub3(vec3_at(load->point), actor->about)));
    }
    for (uint32_t b = 0; b < layer->bone_count; b++)
        bones_of(stage, actor)[b] =
            (pal_stage_bone){.start = pal_bone_carriage(layer, b),
                             .origin = linkage->bodies[b].spot.at,
                             .skin = whole_rigid(skin_inertia(layer, b, following))};
}

static palpa_status solve_linkage(const pal_stage *stage, const pal_actor *actor,
                                  const pal_burden *burdens)
{
    palpa_linkage *linkage = actor->layer->linkage;
    const palpa_linkage_input input = input_of(stage, actor);
    linkage->burdens = burdens;
    const palpa_status status =
        pal_solve_linkage(linkage, stage->h, &input, pal_error(stage->context));
    linkage->burdens = NULL;
    return status;
}

/* What has been touching is guessed to keep its speeds, and anything else to fly. */
static palpa_status guess_move(pal_stage *stage, const pal_actor *actor)
{
    const pal_layer *layer = actor->layer;
    palpa_linkage *linkage = layer->linkage;
    if (layer->was_touched) {
        for (uint32_t f = 0; f < linkage->freedom_count; f++)
            linkage->freedoms[f].acceleration = 0;
    } else {
        PAL_TRY(solve_linkage(stage, actor, NULL));
        for (uint32_t b = 0; b < layer->bone_count; b++) {
            pal_stage_bone *bone = bones_of(stage, actor) + b;
            bone->guess = bone->acceleration = linkage->bodies[b].acceleration;
        }
    }
    move_bones(stage, actor);
    return PALPA_OK;
}

palpa_status pal_begin_bones(pal_stage *stage)
{
    for (pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++) {
        palpa_linkage *linkage = a->layer->linkage;
        pal_save_linkage(linkage, a->before);
        vec3_put(linkage->def.gravity, vec3_at(stage->advance->gravity));
        for (size_t i = 0; i < linkage->robot->info.speed_count; i++)
            linkage->v[i] *= decay(stage->h * a->layer->def.damping);
        linkage->is_placed = false;
        pal_place_hybrid(linkage);
        pal_save_linkage(linkage, a->joints);
        describe_step(stage, a);
        note_start(stage, a);
    }
    for (const pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++)
        if (a->layer->def.is_driven)
            drive_core(stage, a);
        else
            PAL_TRY(guess_move(stage, a));
    return PALPA_OK;
}

palpa_status pal_rewind_bones(pal_stage *stage)
{
    for (const pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++)
        PAL_TRY(pal_restore_linkage(a->layer->linkage, a->before, pal_error(stage->context)));
    return PALPA_OK;
}

/* Finds each bone's `change`, under its load and its `product`. */
static palpa_status solve_apart(pal_stage *stage)
{
    for (uint32_t b = 0; b < stage->bone_count; b++) {
        const pal_stage_bone *bone = stage->bones + b;
        const sym6 inertia = add_sym6(bone->skin, bone->springs);
        stage->burdens[b] = (pal_burden){inertia, add6(add6(bone->load, bone->product),
                                                       apply_sym6(inertia, bone->acceleration))};
    }
    for (const pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++) {
        if (a->layer->def.is_driven)
            continue;
        PAL_TRY(solve_linkage(stage, a, stage->burdens + a->first_bone));
        for (uint32_t b = 0; b < a->layer->bone_count; b++) {
            pal_stage_bone *bone = bones_of(stage, a) + b;
            bone->change = sub6(a->layer->linkage->bodies[b].acceleration, bone->acceleration);
        }
    }
    return PALPA_OK;
}

/* Takes each `residual` to its `response`, with the joints as the last solve left them. Returns
 * the product of the two. */
static double respond(pal_stage *stage)
{
    double size = 0;
    for (const pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++) {
        palpa_linkage *linkage = a->layer->linkage;
        pal_stage_bone *bones = bones_of(stage, a);
        if (a->layer->def.is_driven)
            continue;
        for (uint32_t b = 0; b < linkage->body_count; b++)
            linkage->bodies[b].push = bones[b].residual;
        for (uint32_t f = 0; f < linkage->freedom_count; f++)
            linkage->freedoms[f].push = 0;
        pal_solve_hybrid(linkage);
        for (uint32_t b = 0; b < linkage->body_count; b++) {
            bones[b].response = linkage->bodies[b].response;
            size += dot6(bones[b].response, bones[b].residual);
        }
    }
    return size;
}

/* A row on several bones was given to each as if the others stayed. Conjugate gradients around the
 * articulated-body algorithm put that right, from the `product` of the first `change`. `inertial`
 * is the force whose response is `search`. */
static void couple_bones(pal_stage *stage)
{
    pal_stage_bone *bones = stage->bones, *end = bones + stage->bone_count;
    for (pal_stage_bone *bone = bones; bone < end; bone++) {
        bone->residual = bone->product;
        bone->search = bone->inertial = zero6();
    }
    double size = respond(stage), kept = 0;
    const double enough = (stage->actor_count > 1 ? 1e-12 : 1e-4) * size;
    for (int i = 0; i < MOST_GRADIENTS && size > enough; i++) {
        for (pal_stage_bone *bone = bones; bone < end; bone++) {
            bone->search = along6(bone->response, bone->search, kept);
            bone->inertial = along6(bone->residual, bone->inertial, kept);
        }
        pal_apply_overstatement(stage);
        double curvature = 0;
        for (const pal_stage_bone *bone = bones; bone < end; bone++)
            curvature += dot6(bone->search, sub6(bone->inertial, bone->product));
        if (!(curvature > 0))
            break;
        for (pal_stage_bone *bone = bones; bone < end; bone++) {
            bone->change = along6(bone->change, bone->search, size / curvature);
            bone->residual =
                along6(bone->residual, sub6(bone->product, bone->inertial), size / curvature);
        }
        const double next = respond(stage);
        kept = next / size;
        size = next;
    }
}

static bool overstate_change(pal_stage *stage)
{
    for (uint32_t b = 0; b < stage->bone_count; b++)
        stage->bones[b].search = stage->bones[b].change;
    return pal_apply_overstatement(stage);
}

static palpa_status solve_together(pal_stage *stage)
{
    pal_load_bones(stage, false);
    for (uint32_t b = 0; b < stage->bone_count; b++)
        stage->bones[b].product = zero6();
    PAL_TRY(solve_apart(stage));
    if (!overstate_change(stage))
        return PALPA_OK;
    couple_bones(stage);
    overstate_change(stage);
    return solve_apart(stage);
}

/* The furthest that a change of acceleration moves a bone's skin. */
static double sweep_of(const pal_stage *stage, const pal_bone *bone, vec6 change)
{
    return stage->h * stage->h * (norm3(change.linear) + bone->reach * norm3(change.angular));
}

/* Takes a layer's changes, and returns their size as pal_solve_bones() does. */
static double take_changes(pal_stage *stage, const pal_actor *actor)
{
    const pal_layer *layer = actor->layer;
    double latest = 0, all = 0;
    for (uint32_t b = 0; b < layer->bone_count; b++) {
        pal_stage_bone *bone = bones_of(stage, actor) + b;
        bone->acceleration = add6(bone->acceleration, bone->change);
        latest = greater(latest, sweep_of(stage, layer->bones + b, bone->change));
        all =
            greater(all, sweep_of(stage, layer->bones + b, sub6(bone->acceleration, bone->guess)));
    }
    layer->linkage->burdens = stage->burdens + actor->first_bone;
    pal_keep_linkage_forces(layer->linkage, &(const palpa_linkage_input){0});
    layer->linkage->burdens = NULL;
    move_bones(stage, actor);
    return latest / lesser(SETTLED_CHANGE * all + SETTLED_THICKNESS * layer->info.thickness,
                           SETTLED_DEPTH * layer->depth);
}

palpa_status pal_solve_bones(pal_stage *stage, double *amiss)
{
    for (const pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++)
        if (!a->layer->def.is_driven)
            PAL_TRY(pal_restore_linkage(a->layer->linkage, a->joints, pal_error(stage->context)));
    for (int round = 1;; round++) {
        PAL_TRY(solve_together(stage));
        stage->report.rounds++;
        if (pal_follow_solve(stage, round == 1) || round == MOST_ROUNDS)
            break;
        pal_linearise_springs(stage, round + 1 < MOST_ROUNDS);
    }
    *amiss = 0;
    for (const pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++)
        if (!a->layer->def.is_driven)
            *amiss = greater(*amiss, take_changes(stage, a));
    return PALPA_OK;
}

void pal_mend_momenta(pal_stage *stage)
{
    pal_load_bones(stage, true);
    for (const pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++) {
        pal_layer *layer = a->layer;
        if (!pal_floats_freely(layer))
            continue;
        vec6 force = a->weight;
        rigid_inertia inertia = pal_bones_inertia(layer, a->about);
        for (uint32_t b = 0; b < layer->bone_count; b++) {
            const pal_stage_bone *bone = bones_of(stage, a) + b;
            force = add6(force, force_from(bone->load, sub3(bone->origin, a->about)));
            inertia = add_rigid(inertia, skin_inertia(layer, b, 1),
                                sub3(layer->linkage->bodies[b].spot.at, a->about));
        }
        const vec6 amiss =
            sub6(along6(a->momentum, force, stage->h), pal_bones_momentum(layer, a->about));
        const vec6 motion = apply_sym6(invert_sym6(whole_rigid(inertia)), amiss);
        pal_add_root_motion(layer, motion, a->about);
        layer_step *step = stage->steps + (a - stage->actors);
        pal_put_float_point(step->spin, motion.angular);
        pal_put_float_point(
            step->drift,
            scale3(motion_at(motion, sub3(stage->origin, a->about)).linear, 1 / stage->unit));
    }
}
