/* An advance: substeps that each search, solve and guard, and are halved if they fail. */
#include <string.h>

#include "dynamics/layered/stage.h"

#define USUAL_SUBSTEP (1.0 / 60)
#define MOST_SUBSTEPS 100000
#define MOST_HALVINGS 10

/* Radians that a bone may turn in a substep, as planned. */
#define MOST_TURN 0.3

#define MOST_PASSES 12
/* How far from settled the last of those may be, as pal_solve_bones() measures it. */
#define MOST_AMISS 3
/* Solves of one substep, each with the hits of the one before. */
#define MOST_ROUNDS 6

#define CANNOT(stage, ...) PAL_FAIL(pal_error((stage)->context), PALPA_STEP_FAILED, __VA_ARGS__)

static pal_touch_move move_of(pal_stage *stage)
{
    for (uint32_t a = 0; a < stage->actor_count; a++)
        pal_pose_bones(stage, stage->actors + a);
    return (pal_touch_move){stage->on.starts, stage->on.ends};
}

static palpa_status add_touches(pal_stage *stage, pal_touch_contacts found)
{
    PAL_TRY(PAL_MAKE_ROOM(stage, stage->touches, stage->touches.count + found.count));
    if (found.count)
        memcpy(stage->touches.items + stage->touches.count, found.contacts,
               found.count * sizeof *found.contacts);
    stage->touches.count += found.count;
    return pal_make_skin_rows(stage);
}

/* Along the guessed move, and as far beside it as the solve is likely to stray. */
static palpa_status search(pal_stage *stage)
{
    const double thickness = stage->most_thickness;
    const double fall = norm3(vec3_at(stage->advance->gravity)) * stage->h * stage->h;
    const double reach = 2 * thickness + fmin(fall, 0.1 * stage->least_depth);
    PAL_TRY(pal_place_skins(stage, false));
    PAL_TRY(pal_land_skins(stage, true));
    pal_touch_contacts found;
    PAL_TRY(pal_find_touches(stage->touch, move_of(stage), (float)(thickness / stage->unit),
                             (float)(reach / stage->unit), &found));
    stage->touches.count = 0;
    return add_touches(stage, found);
}

/* The decoupled solve: the skins under the bones' move, the bones under the skins' loads, and the
 * change of that move handed back to the skins. */
static palpa_status solve(pal_stage *stage)
{
    const uint32_t asked = stage->advance->passes, least = stage->rows.count ? 2 : 1;
    double amiss = 0;
    PAL_TRY(pal_grip_skins(stage, true, false));
    for (uint32_t pass = 1, is_last = false; !is_last; pass++) {
        PAL_TRY(pal_relax_skins(stage));
        PAL_TRY(pal_condense_skins(stage));
        PAL_TRY(pal_solve_bones(stage, &amiss));
        is_last = asked ? pass == asked : (pass >= least && amiss <= 1) || pass == MOST_PASSES;
        PAL_TRY(pal_place_skins(stage, true));
        PAL_TRY(pal_grip_skins(stage, false, is_last));
        stage->report.passes++;
    }
    PAL_TRY(pal_sum_skins(stage));
    for (uint32_t r = 0; r < stage->run_count; r++)
        if (!isfinite(norm3(pal_float_point(stage->sums[r].push))))
            return CANNOT(stage, "%s", "a skin's motion overflows; check the units of its forces");
    if (stage->is_crushed)
        return CANNOT(stage, "%s", "a skin is pressed flat, and its core cannot give way");
    if (!asked && !(amiss <= MOST_AMISS))
        return CANNOT(stage, "%s", "the bones and their skin do not settle");
    return PALPA_OK;
}

/* What ended just clear may start just short of that, by rounding. */
static palpa_status guard(pal_stage *stage, pal_touch_contacts *hits)
{
    const pal_touch_move move = move_of(stage);
    bool starts_near = true;
    for (int k = 0; k < 3 && starts_near; k++) {
        PAL_TRY(pal_guard_touches(stage->touch, move, (float)(stage->most_thickness / stage->unit),
                                  (float)ldexp(pal_clearance(stage), -2 * k), hits));
        starts_near = false;
        for (size_t i = 0; i < hits->count; i++)
            starts_near |= hits->contacts[i].time == 0;
    }
    return PALPA_OK;
}

static palpa_status add_to_pair(pal_stage *stage, const uint32_t surfaces[2], vec3 point,
                                vec3 impulse)
{
    const int first = surfaces[0] > surfaces[1];
    size_t at = stage->pairs.count;
    while (at && (stage->pairs.items[at - 1].surfaces[0] != surfaces[first] ||
                  stage->pairs.items[at - 1].surfaces[1] != surfaces[!first]))
        at--;
    if (!at) {
        PAL_TRY(PAL_MAKE_ROOM(stage, stage->pairs, stage->pairs.count + 1));
        at = ++stage->pairs.count;
        stage->pairs.items[at - 1] =
            (pal_stage_pair){.surfaces = {surfaces[first], surfaces[!first]}};
    }
    pal_stage_pair *pair = stage->pairs.items + at - 1;
    const vec3 own = scale3(impulse, first ? -1 : 1);
    vec3_put(pair->impulse, add3(vec3_at(pair->impulse), own));
    vec3_put(pair->moment,
             add3(vec3_at(pair->moment), cross3(sub3(point, vec3_at(stage->report.origin)), own)));
    return PALPA_OK;
}

static palpa_status report_forces(pal_stage *stage)
{
    stage->contacts.count = 0;
    PAL_TRY(PAL_MAKE_ROOM(stage, stage->contacts, stage->springs.count));
    for (uint32_t a = 0; a < stage->actor_count; a++)
        stage->actors[a].layer->was_touched = false;
    for (size_t s = 0; s < stage->springs.count; s++) {
        const pal_bone_spring *spring = stage->springs.items + s;
        const pal_row_source *source = stage->sources.items + spring->row;
        if (!spring->acts)
            continue;
        const vec3 force = pal_spring_force(stage, spring);
        for (int side = 0; side < 2; side++)
            if (source->surfaces[side] < stage->actor_count)
                stage->actors[source->surfaces[side]].layer->was_touched = true;
        if (source->tie) {
            vec3_put(source->tie->force,
                     along3(vec3_at(source->tie->force), force, stage->to - stage->from));
            continue;
        }
        if (source->surfaces[0] != source->surfaces[1])
            PAL_TRY(add_to_pair(stage, source->surfaces, spring->point, scale3(force, stage->h)));
        pal_stage_contact *contact = stage->contacts.items + stage->contacts.count++;
        contact->touch = source->touch;
        contact->gap = pal_pair_thickness(stage, source->surfaces) * source->touch.thickness *
                       stage->unit / stage->most_thickness;
        const double way = source->surfaces[0] >= stage->actor_count   ? 0
                           : source->surfaces[1] >= stage->actor_count ? 1
                                                                       : 0.5;
        vec3_put(contact->point, along3(spring->end, spring->normal, -way * contact->gap));
        vec3_put(contact->force, force);
    }
    return PALPA_OK;
}

static palpa_status try_substep(pal_stage *stage)
{
    PAL_TRY(pal_begin_bones(stage));
    PAL_TRY(pal_begin_skins(stage));
    PAL_TRY(search(stage));
    for (int round = 0; round < MOST_ROUNDS; round++) {
        pal_touch_contacts hits;
        PAL_TRY(solve(stage));
        PAL_TRY(guard(stage, &hits));
        if (!hits.count) {
            pal_mend_momenta(stage);
            PAL_TRY(report_forces(stage));
            stage->report.substeps++;
            return pal_finish_skins(stage);
        }
        stage->report.retries++;
        if (round + 1 < MOST_ROUNDS)
            PAL_TRY(add_touches(stage, hits));
    }
    return CANNOT(stage, "%s",
                  "a skin cannot be kept clear: it is wedged, or it started within "
                  "something by more than half its depth");
}

static palpa_status take_substep(pal_stage *stage, double from, double to, int halvings)
{
    const pal_advance *advance = stage->advance;
    if (advance->before_substep)
        PAL_TRY(advance->before_substep(advance->caller, to));
    stage->halvings = halvings;
    stage->from = from;
    stage->to = to;
    stage->h = (to - from) * advance->dt;
    pal_set_scene(stage, from, to);
    const palpa_status status = try_substep(stage);
    if (status != PALPA_STEP_FAILED || halvings == MOST_HALVINGS)
        return status;
    stage->report.retries++;
    PAL_TRY(pal_rewind_bones(stage));
    PAL_TRY(take_substep(stage, from, (from + to) / 2, halvings + 1));
    return take_substep(stage, (from + to) / 2, to, halvings + 1);
}

static double count_substeps(const pal_stage *stage)
{
    const pal_advance *advance = stage->advance;
    double count =
        advance->dt / (advance->longest_substep > 0 ? advance->longest_substep : USUAL_SUBSTEP);
    for (const pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++) {
        const palpa_linkage *linkage = a->layer->linkage;
        if (a->layer->def.is_driven)
            count =
                fmax(count, dvec_length(pal_turn_between(a->start, a->layer->goal)) / MOST_TURN);
        else
            for (uint32_t b = 0; b < linkage->body_count; b++)
                count = fmax(count,
                             norm3(linkage->bodies[b].velocity.angular) * advance->dt / MOST_TURN);
    }
    return fmax(ceil(count * (1 - 1e-6)), 1);
}

static palpa_status advance_layers(pal_stage *stage)
{
    const pal_layer_input *inputs = stage->advance->inputs;
    for (uint32_t a = 0; a < stage->actor_count; a++) {
        pal_actor *actor = stage->actors + a;
        pal_place_hybrid(actor->layer->linkage);
        const pal_spot spot = pal_bone_carriage(actor->layer, 0);
        actor->start = dquat_pose(spot.turn, dvec_of(spot.at));
        for (size_t t = 0; inputs && t < inputs[a].tie_count; t++)
            vec3_put(inputs[a].ties[t].force, zero3());
    }
    const double count = count_substeps(stage);
    if (!(count <= MOST_SUBSTEPS))
        return CANNOT(stage, "it would take %g substeps, but at most %d are allowed", count,
                      MOST_SUBSTEPS);
    vec3_put(stage->report.origin, vec3_at(stage->actors->start.position));
    stage->halvings = 0;
    PAL_TRY(pal_seat_layers(stage));
    PAL_TRY(pal_upload_skins(stage));
    for (int k = 0; k < (int)count; k++)
        PAL_TRY(take_substep(stage, k / count, (k + 1) / count, 0));
    return pal_download_skins(stage);
}

palpa_status pal_advance_stage(pal_stage *stage, const pal_advance *advance)
{
    PAL_TRY(pal_check_linkage_dt(advance->dt, pal_error(stage->context)));
    for (const pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++)
        pal_save_layer(a->layer, a->saved);
    stage->advance = advance;
    stage->report = (pal_stage_report){0};
    stage->pairs.count = 0;
    const palpa_status status = advance_layers(stage);
    stage->advance = NULL;
    if (status == PALPA_OK) {
        stage->report.contacts = stage->contacts.items;
        stage->report.contact_count = stage->contacts.count;
        stage->report.pairs = stage->pairs.items;
        stage->report.pair_count = stage->pairs.count;
        return PALPA_OK;
    }
    /* Nothing that is queued may use the host's arrays after this. */
    const palpa_error cause = *pal_error(stage->context);
    palpa_finish(stage->context);
    for (const pal_actor *a = stage->actors; a < stage->actors + stage->actor_count; a++)
        pal_restore_layer(a->layer, a->saved);
    *pal_error(stage->context) = cause;
    return status;
}
