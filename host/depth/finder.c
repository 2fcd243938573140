/* The public face of translational and generalized depth. */
#include "depth/finder.h"

#include <stdlib.h>

#include "depth/scouting.h"
#include "runtime/float_mode.h"

/* A move of this share of the smaller radius calls for a cold search. */
#define JUMP 0.2

/* The most that the motion is longer than the depth, in pads. */
#define MOST_CLEARANCE 4.0

static bool is_empty(const palpa_depth_finder *finder)
{
    return finder->pair.pieces[0].tree->shape.count == 0 ||
           finder->pair.pieces[1].tree->shape.count == 0;
}

static palpa_status prepare(palpa_depth_finder *finder)
{
    pal_rigid_pair *pair = &finder->pair;
    bool has_changed = false;
    if (is_empty(finder))
        return PALPA_OK;
    palpa_status status = pal_update_piece(pair->pieces, &has_changed);
    if (status == PALPA_OK)
        status = pal_update_piece(pair->pieces + 1, &has_changed);
    if (has_changed)
        palpa_reset_depth_finder(finder);
    if (status == PALPA_OK && has_changed) {
        pal_factor_inertia(pair);
        status = pal_plan_probes(&finder->probes, pair);
    }
    if (status != PALPA_OK)
        pair->pieces->stamp = 0;
    return status;
}

palpa_status palpa_create_depth_finder(palpa_hierarchy *first, palpa_hierarchy *second,
                                       palpa_depth_finder **finder)
{
    if (finder)
        *finder = NULL;
    if (!first)
        return PALPA_INVALID_ARGUMENT;
    if (!second || second->context != first->context)
        return PAL_REFUSE(first->context, "the second hierarchy is NULL, or of another context");
    if (!finder)
        return PAL_REFUSE(first->context, "the place for the depth finder is NULL");
    palpa_depth_finder *made = calloc(1, sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(pal_error(first->context));
    made->context = first->context;
    made->pair.pieces[0].tree = first, made->pair.pieces[1].tree = second;
    for (size_t kind = 0; kind < 2; kind++) {
        made->searches[kind].pair = &made->pair;
        made->searches[kind].probes = &made->probes;
        made->searches[kind].free_count = kind ? PAL_RIGID_FREEDOMS : PAL_SHIFTS;
    }
    const fenv_t callers = pal_enter_default_mode();
    palpa_status status = pal_leave_default_mode(&callers, prepare(made));
    if (status == PALPA_OK)
        status =
            pal_wait_after(made->context, pal_prepare_kernels(made->context, pal_escape_kernels));
    if (status == PALPA_OK)
        *finder = made;
    else
        palpa_destroy_depth_finder(made);
    return status;
}

void palpa_destroy_depth_finder(palpa_depth_finder *finder)
{
    if (!finder)
        return;
    pal_free_piece(finder->pair.pieces);
    pal_free_piece(finder->pair.pieces + 1);
    pal_release_probes(finder->context, &finder->probes);
    free(finder);
}

void palpa_reset_depth_finder(palpa_depth_finder *finder)
{
    if (!finder)
        return;
    finder->tracked_kinds = 0, finder->has_answer = false;
    pal_thin_seeds(&finder->probes.plan);
}

/* Rounding grows with the coordinates, both the meshes' own and as they are placed. */
static palpa_status find_pad(const palpa_depth_finder *finder, const palpa_pose poses[2],
                             double *pad)
{
    static const char *const names[2] = {"the first pose", "the second pose"};
    const pal_piece *pieces = finder->pair.pieces;
    double sum = pieces[0].radius + pieces[1].radius, placed[2];
    for (size_t i = 0; i < 2; i++) {
        const palpa_hierarchy_info *info = &pieces[i].tree->info;
        pal_placement unused;
        PAL_TRY(pal_place_hierarchy(pieces[i].tree, poses + i, names[i], &unused, placed + i));
        sum += fmax(dvec_largest(dvec_at(info->min, 0)), dvec_largest(dvec_at(info->max, 0)));
    }
    *pad = fmax(0x1p-21 * (sum + fmax(placed[0], placed[1])), 0x1p-70);
    return PALPA_OK;
}

/* The second's centre and rotation, in the first's coordinates. */
static pal_attitude relative_attitude(const pal_rigid_pair *pair, const palpa_pose poses[2])
{
    const dquat back = dquat_invert(dquat_of(poses[0])), second = dquat_of(poses[1]);
    const dvec between = dvec_sub(dvec_at(poses[1].position, 0), dvec_at(poses[0].position, 0));
    return (pal_attitude){
        dquat_apply(back, dvec_add(between, dquat_apply(second, pair->pieces[1].centre))),
        dquat_multiply(back, second)};
}

static pal_last_move move_between(const pal_rigid_pair *pair, pal_attitude from, pal_attitude to)
{
    const pal_piece *pieces = pair->pieces;
    const dquat turn = dquat_multiply(to.rotation, dquat_invert(from.rotation));
    const double radius = fmin(pieces[0].radius, pieces[1].radius);
    const dvec point = pieces[0].radius == radius ? pieces->centre : from.centre;
    const dvec moved = dvec_add(to.centre, dquat_apply(turn, dvec_sub(point, from.centre)));
    const double length = 2 * dvec_length(turn.v) * radius + dvec_length(dvec_sub(moved, point));
    return (pal_last_move){from, length, length / (JUMP * radius + 1e-300)};
}

static void describe_motion(const pal_rigid_pair *pair, const palpa_pose poses[2],
                            pal_offset offset, palpa_depth *answer)
{
    const dquat first = dquat_of(poses[0]);
    const dvec centre =
        dvec_add(dvec_at(poses[0].position, 0), dquat_apply(first, pair->given.centre));
    const dvec shift = dquat_apply(first, dvec_at(offset.at, 0)),
               position = dvec_at(poses[1].position, 0);
    dquat turn = {.w = 1};
    answer->freed = poses[1];
    if (pal_offset_turns(offset)) {
        const dquat freed = dquat_multiply(first, pal_attitude_of(pair, offset).rotation);
        turn = dquat_multiply(freed, dquat_invert(dquat_of(poses[1])));
        dquat_put(&answer->freed, freed);
    }
    const dvec translation = dvec_add(shift, dvec_sub(centre, dquat_apply(turn, centre)));
    dvec_put(answer->center, 0, centre);
    dquat_put(&answer->motion, turn);
    dvec_put(answer->motion.position, 0, translation);
    dvec_put(answer->freed.position, 0, dvec_add(translation, dquat_apply(turn, position)));
}

static palpa_status search(palpa_depth_finder *finder, const palpa_pose poses[2], size_t kinds,
                           double pad, palpa_depth *answer)
{
    pal_rigid_pair *pair = &finder->pair;
    const pal_attitude given = relative_attitude(pair, poses);
    const pal_last_move move = move_between(pair, pair->given, given);
    size_t tracked = finder->tracked_kinds;
    pair->given = given;
    /* The last free places hold for the last pad, so that has room to stay for a while. */
    if (tracked == 0 || move.share >= 1 || pad > pair->pad || pad < pair->pad / 1.5)
        tracked = 0, finder->turn = 0, pair->pad = 1.2 * pad;
    finder->turn++;
    finder->tracked_kinds = 0;
    answer->was_tracked = tracked >= kinds;
    answer->depth = INFINITY;
    for (size_t kind = 0; kind < kinds; kind++) {
        pal_basins *all = finder->searches + kind, *shifts = kind ? finder->searches : NULL;
        PAL_TRY(kind < tracked ? pal_search_on(all, shifts, move, finder->turn)
                               : pal_search_cold(all, shifts));
        const pal_basin *best = pal_best_basin(all);
        const double depth = fmax(pal_bare_length(all, best),
                                  pal_offset_length(best->free) - MOST_CLEARANCE * pair->pad);
        if (depth < answer->depth) {
            answer->depth = depth;
            finder->freeing = best->free;
            describe_motion(pair, poses, best->free, answer);
        }
    }
    finder->tracked_kinds = kinds;
    return PALPA_OK;
}

static palpa_status find(palpa_depth_finder *finder, const palpa_pose poses[2],
                         palpa_depth_kind kind, palpa_depth *found)
{
    palpa_depth answer = {.motion = palpa_pose_at(0, 0, 0), .freed = poses[1]};
    double pad = 0;
    PAL_TRY(prepare(finder));
    PAL_TRY(find_pad(finder, poses, &pad));
    finder->has_answer = false;
    for (bool is_free = is_empty(finder); !is_free;) {
        PAL_TRY(search(finder, poses, (size_t)kind + 1, pad, &answer));
        PAL_TRY(pal_confirm_free(&finder->probes, &finder->pair, finder->freeing, &is_free));
        finder->tracked_kinds = is_free ? finder->tracked_kinds : 0;
    }
    finder->has_answer = true, finder->depth = answer.depth;
    finder->first_pose = poses[0];
    *found = answer;
    return PALPA_OK;
}

palpa_status palpa_find_depth(palpa_depth_finder *finder, const palpa_pose *first_pose,
                              const palpa_pose *second_pose, palpa_depth_kind kind,
                              palpa_depth *found)
{
    if (!finder)
        return PALPA_INVALID_ARGUMENT;
    if ((unsigned)kind > PALPA_GENERALIZED)
        return PAL_REFUSE(
            finder->context,
            "the kind of depth is %d, but must be PALPA_TRANSLATIONAL or PALPA_GENERALIZED",
            (int)kind);
    if (!found)
        return PAL_REFUSE(finder->context, "the place for the depth is NULL");
    const palpa_pose poses[2] = {first_pose ? *first_pose : palpa_pose_at(0, 0, 0),
                                 second_pose ? *second_pose : palpa_pose_at(0, 0, 0)};
    const fenv_t callers = pal_enter_default_mode();
    return pal_leave_default_mode(&callers, find(finder, poses, kind, found));
}
