#include "dynamics/contact/contact.h"

#include "dynamics/kernels.h"
#include "dynamics/ties/ledger.h"

palpa_status pal_queue_rest(palpa_world *world, bool after_run)
{
    return PAL_LAUNCH(world->context, &pal_rest_tracks, pal_slot_count(world),
                      PAL_BUFFER(world->facts), PAL_BUFFER(world->shared.vertices.buffer),
                      PAL_BUFFER(world->states[PAL_NOW]), PAL_BUFFER(world->states[PAL_OTHER]),
                      PAL_BUFFER(world->tracks), PAL_BUFFER(world->scene_states),
                      PAL_UINT(after_run));
}

palpa_status pal_queue_measure(palpa_world *world, pal_part measured, uint32_t i, bool implicit)
{
    const pal_pairs *pairs = &world->pairs;
    return PAL_LAUNCH(
        world->context, &pal_measure_contacts, measured.count, PAL_BUFFER(pairs->pairs),
        PAL_BUFFER(pairs->couple_records), PAL_BUFFER(world->tracks),
        PAL_BUFFER(world->shared.rigid_points.buffer), PAL_BUFFER(world->scene_states),
        PAL_BUFFER(pairs->words), PAL_BUFFER(pairs->contacts), PAL_BUFFER(pairs->screens),
        PAL_BUFFER(pairs->bonds), PAL_UINT(i), PAL_UINT(implicit), PAL_UINT(measured.first));
}

palpa_status pal_queue_solve(palpa_world *world, pal_part scenes, uint32_t i, unsigned state)
{
    const pal_pairs *pairs = &world->pairs;
    return PAL_LAUNCH(
        world->context, &pal_solve_contacts, scenes.count, PAL_BUFFER(world->scene_states),
        PAL_BUFFER(world->facts), PAL_BUFFER(world->body_spans), PAL_BUFFER(pairs->words),
        PAL_BUFFER(pairs->contacts), PAL_BUFFER(pairs->lists), PAL_BUFFER(pairs->claims),
        PAL_BUFFER(world->states[state]), PAL_UINT(i), PAL_UINT(scenes.first));
}

palpa_status pal_queue_impulses(palpa_world *world)
{
    const pal_pairs *pairs = &world->pairs;
    const size_t words = pairs->pair_count / WORD_PAIRS;
    PAL_TRY(pal_widen_ledgers(world));
    PAL_TRY(pal_reserve_staging(world, &world->staged_sums, words * sizeof(word_sums)));
    PAL_TRY(PAL_LAUNCH(world->context, &pal_sum_impulses, words, PAL_BUFFER(pairs->words),
                       PAL_BUFFER(pairs->contacts), PAL_BUFFER(pairs->sums),
                       PAL_BUFFER(world->scene_states)));
    return pal_queue_read(world->context, pairs->sums, 0, words * sizeof(word_sums),
                          world->staged_sums.bytes);
}

/* `moment` is about `origin`. */
static void add_impulse(palpa_body *body, dvec impulse, dvec moment, dvec origin)
{
    pal_soft_status *now = &body->soft.now;
    now->impulse = dvec_add(now->impulse, impulse);
    now->angular_impulse = dvec_add(
        now->angular_impulse, dvec_add(moment, dvec_cross(dvec_sub(origin, now->centre), impulse)));
}

void pal_add_couple_impulse(const pal_couple *c, dvec impulse, dvec moment)
{
    pal_enter_impulse(c, impulse, moment);
    for (size_t side = 0; side < 2 && c->sides[0] != c->sides[1]; side++)
        add_impulse(c->sides[side], dvec_scale(impulse, side ? -1 : 1),
                    dvec_scale(moment, side ? -1 : 1), pal_frame_origin(&c->sides[0]->soft));
}

void pal_add_impulses(palpa_world *world)
{
    const word_sums *sums = world->staged_sums.bytes;
    for (size_t i = 0; i < world->pairs.couple_count; i++) {
        const pal_couple *c = world->pairs.couples + i;
        if (c->tie == PAL_JOINT_NUMBER)
            continue;
        dvec impulse = {0}, moment = {0};
        for (size_t w = c->first_pair / WORD_PAIRS;
             w < (c->first_pair + c->pair_count) / WORD_PAIRS; w++) {
            impulse = dvec_add(impulse, pal_get_floats(sums[w].impulse, 1));
            moment = dvec_add(moment, pal_get_floats(sums[w].moment, 1));
        }
        const bool is_own = pal_is_linkages_own(c);
        for (size_t side = 0; side < 2 && dvec_largest(impulse) + dvec_largest(moment) > 0;
             side++) {
            pal_soft_status *now = &c->sides[side]->soft.now;
            *(is_own ? &now->was_stopped : &now->was_pushed) = true;
        }
        const double unit = world->mass_unit * world->unit;
        if (!is_own)
            pal_add_couple_impulse(c, dvec_scale(impulse, unit),
                                   dvec_scale(moment, unit * world->unit));
    }
}

/* The solver does not know whose contacts would not settle: the couple with the most pairs is the
 * likeliest, and of those one that pushes with a body that cannot give way. */
static const pal_couple *find_culprit(const palpa_world *world, const pal_scene *scene,
                                      uint32_t number)
{
    const pal_couple *culprit = NULL;
    double most = -1;
    if (number < world->pairs.couple_count)
        return world->pairs.couples + number;
    FOR_EACH_COUPLE (c, world, scene) {
        if (c->tie == PAL_JOINT_NUMBER && culprit)
            continue;
        const palpa_body_type type = c->sides[1]->type;
        const double blame = c->pair_count +
                             (c->tie == PAL_EASING_NUMBER ? 2e9
                              : c->tie                    ? 5e8
                                                          : 0) +
                             (type == PALPA_KINEMATIC || type == PALPA_ANIMATED ? 2e9
                              : c->sides[0] != c->sides[1]                      ? 1e9
                                                                                : 0);
        if (blame > most)
            culprit = c, most = c->tie == PAL_JOINT_NUMBER ? -1 : blame;
    }
    return culprit;
}

void pal_describe_trouble(const palpa_world *world, const pal_scene *scene, uint32_t trouble,
                          palpa_error *cause)
{
    const pal_couple *c = find_culprit(world, scene, trouble & ((1U << TROUBLE_SHIFT) - 1));
    const char *yielding = c ? c->sides[0]->name : scene->first->name;
    const char *firm = !c || c->sides[0] == c->sides[1] ? "another part of it" : c->sides[1]->name;
    if (trouble >> TROUBLE_SHIFT == TROUBLE_CUT_SHORT)
        pal_set_message(cause,
                        "%s and %s have more contacts than this device's driver can loop over",
                        yielding, firm);
    else if (c && c->tie == PAL_EASING_NUMBER)
        pal_set_message(cause,
                        "%s and %s overlap, and there is no room to ease them apart; place them "
                        "apart, or have them ignore each other",
                        yielding, firm);
    else if (c && c->tie)
        pal_set_message(cause,
                        "the tie of %s to %s cannot hold: it is pulled too fast, or against a pin, "
                        "another tie or a body that cannot give way",
                        yielding, firm);
    else if (trouble >> TROUBLE_SHIFT == TROUBLE_PINNED)
        pal_set_message(cause, "%s meets %s at its pins, where it cannot give way", firm, yielding);
    else if (trouble >> TROUBLE_SHIFT == TROUBLE_NO_ROOM)
        pal_set_message(cause, "%s leaves %s no room: it is caught against a pin or another body",
                        firm, yielding);
    else
        pal_set_message(cause,
                        "%s and %s meet too fast, or are caught against a pin or another body with "
                        "no room; move them more slowly, or raise contact_thickness",
                        yielding, firm);
}
