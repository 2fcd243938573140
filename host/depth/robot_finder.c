/* The public face of a robot's depth. */
#include "palpa/robot_depth.h"

#include <stdlib.h>
#include <string.h>

#include "depth/robot_scouting.h"
#include "runtime/float_mode.h"

/* A move of this share of a link's radius calls for a cold search. */
#define JUMP 0.2

_Static_assert(PALPA_MAX_DEPTH_SPEEDS <= PAL_MOST_FREEDOMS, "the solver's arrays are too short");

struct palpa_robot_depth_finder {
    palpa_context *context;
    bool ignores_fixed_links;
    pal_jointed jointed;
    pal_seekers seekers;
    pal_limb_pair *allowed; /* pairs of links that the robot lets collide */
    size_t allowed_count;
    bool *is_held; /* for each limb */
    pal_robot_search search;

    double last_depth; /* 0 if there is nothing to go on from */
    pal_transform *last_places;
};

palpa_robot_depth_def palpa_default_robot_depth_def(void)
{
    return (palpa_robot_depth_def){.size = sizeof(palpa_robot_depth_def)};
}

static bool is_empty(const pal_jointed *j)
{
    return j->limb_count == 1 || j->limbs->piece.tree->shape.count == 0;
}

static palpa_status prepare(palpa_robot_depth_finder *finder)
{
    pal_jointed *j = &finder->jointed;
    bool has_changed = false;
    if (is_empty(j))
        return PALPA_OK;
    palpa_status status = pal_update_piece(&j->limbs->piece, &has_changed);
    if (has_changed)
        palpa_reset_robot_depth_finder(finder);
    if (status == PALPA_OK && has_changed)
        status = pal_pool_limbs(&finder->seekers.probes, j);
    if (status != PALPA_OK)
        j->limbs->piece.stamp = 0;
    return status;
}

static palpa_status make_limbs(palpa_robot_depth_finder *finder, palpa_hierarchy *obstacle)
{
    pal_jointed *j = &finder->jointed;
    const palpa_robot_def *def = &j->robot->info.def;
    size_t count = 0;
    for (size_t i = 0; i < def->link_count; i++)
        count += def->links[i].triangles.count > 0;
    if (j->robot->info.speed_count > PALPA_MAX_DEPTH_SPEEDS || count > PALPA_MAX_DEPTH_LINKS)
        return PAL_REFUSE(
            finder->context,
            "the robot has %zu degrees of freedom and %zu links with a surface, but the limits for "
            "depth are %d and %d; fix some of its joints",
            j->robot->info.speed_count, count, PALPA_MAX_DEPTH_SPEEDS, PALPA_MAX_DEPTH_LINKS);
    j->limbs = calloc(count + 1, sizeof *j->limbs);
    if (!j->limbs)
        return PAL_NO_MEMORY(pal_error(finder->context));
    j->limbs[j->limb_count++].piece.tree = obstacle;
    for (uint32_t i = 0; i < def->link_count; i++) {
        if (def->links[i].triangles.count == 0)
            continue;
        pal_limb *limb = j->limbs + j->limb_count++;
        bool unused = false;
        limb->link = i;
        PAL_TRY(palpa_create_hierarchy(finder->context, def->links[i].vertices,
                                       def->links[i].triangles, &limb->piece.tree));
        PAL_TRY(pal_update_piece(&limb->piece, &unused));
    }
    return PALPA_OK;
}

static palpa_status build(palpa_robot_depth_finder *finder, palpa_hierarchy *obstacle)
{
    pal_jointed *j = &finder->jointed;
    PAL_TRY(make_limbs(finder, obstacle));
    finder->allowed = calloc(j->limb_count * j->limb_count / 2 + 1, sizeof *finder->allowed);
    finder->is_held = calloc(j->limb_count, sizeof *finder->is_held);
    finder->last_places = calloc(j->limb_count, sizeof *finder->last_places);
    if (!finder->allowed || !finder->is_held || !finder->last_places || !pal_link_limbs(j) ||
        !pal_start_seekers(&finder->seekers, j))
        return PAL_NO_MEMORY(pal_error(finder->context));
    for (uint32_t b = 1; b < j->limb_count; b++)
        for (uint32_t a = 1; a < b; a++)
            if (pal_links_collide(j->robot, j->limbs[a].link, j->limbs[b].link))
                finder->allowed[finder->allowed_count++] = (pal_limb_pair){{a, b}};
    finder->search = (pal_robot_search){&finder->seekers, finder->is_held, 0};
    PAL_TRY(prepare(finder));
    return pal_wait_after(finder->context,
                          pal_prepare_kernels(finder->context, pal_escape_kernels));
}

palpa_status palpa_create_robot_depth_finder(const palpa_robot_depth_def *def,
                                             palpa_robot_depth_finder **finder)
{
    if (finder)
        *finder = NULL;
    if (!def || !def->obstacle)
        return PALPA_INVALID_ARGUMENT;
    palpa_context *context = def->obstacle->context;
    if (def->size != sizeof *def)
        return PAL_REFUSE(context,
                          "the def's size is %zu; start from palpa_default_robot_depth_def()",
                          def->size);
    if (!def->robot || !finder)
        return PAL_REFUSE(context, "the robot, or the place for its depth finder, is NULL");
    palpa_robot_depth_finder *made = calloc(1, sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(pal_error(context));
    made->context = context, made->ignores_fixed_links = def->ignores_fixed_links;
    made->jointed.robot = def->robot;
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = pal_leave_default_mode(&callers, build(made, def->obstacle));
    if (status == PALPA_OK)
        *finder = made;
    else
        palpa_destroy_robot_depth_finder(made);
    return status;
}

void palpa_destroy_robot_depth_finder(palpa_robot_depth_finder *finder)
{
    if (!finder)
        return;
    pal_jointed *j = &finder->jointed;
    for (size_t i = 0; i < j->limb_count; i++) {
        pal_free_piece(&j->limbs[i].piece);
        palpa_destroy_hierarchy(i ? j->limbs[i].piece.tree : NULL);
    }
    pal_end_seekers(finder->context, &finder->seekers);
    pal_unlink_limbs(j);
    free(j->limbs);
    free(finder->allowed);
    free(finder->is_held);
    free(finder->last_places);
    free(finder);
}

void palpa_reset_robot_depth_finder(palpa_robot_depth_finder *finder)
{
    if (finder)
        finder->last_depth = 0;
}

/* Rounding grows with the coordinates, both the meshes' own and as they are placed. A link may
 * swing to twice as far out as any is given. */
static palpa_status find_pad(pal_jointed *j, const palpa_pose *pose)
{
    pal_placement unused;
    double placed = 0, sizes[2] = {0};
    PAL_TRY(
        pal_place_hierarchy(j->limbs->piece.tree, pose, "the obstacle's pose", &unused, &placed));
    for (size_t i = 0; i < j->limb_count; i++) {
        const pal_piece *piece = &j->limbs[i].piece;
        const palpa_hierarchy_info *info = &piece->tree->info;
        const dvec at = dvec_sub(j->given_places[i].shift, dvec_at(j->base.position, 0));
        if (!(dvec_largest(at) <= PALPA_MAX_COORDINATE))
            return PAL_REFUSE(piece->tree->context,
                              "q puts a link %g from the origin, but the limit is %g",
                              dvec_largest(at), PALPA_MAX_COORDINATE);
        sizes[i > 0] =
            fmax(sizes[i > 0], piece->radius + fmax(dvec_largest(dvec_at(info->min, 0)),
                                                    dvec_largest(dvec_at(info->max, 0))));
        placed = fmax(placed, i ? 2 * dvec_largest(at) : 0);
    }
    j->pad = fmax(0x1p-21 * (sizes[0] + 3 * sizes[1] + placed), 0x1p-70);
    return PALPA_OK;
}

/* Tests every watched pair at these places, with all seeds. */
static palpa_status test_places(palpa_robot_depth_finder *finder, const pal_transform *places)
{
    pal_limb_probes *p = &finder->seekers.probes;
    const bool before = p->tests_all_seeds;
    p->count = 0, p->tests_all_seeds = true;
    const palpa_status status =
        pal_add_limb_probes(p, &finder->jointed, NULL, places, places, (pal_probe){.stride = 1});
    p->tests_all_seeds = before;
    return status == PALPA_OK ? pal_run_limb_probes(p, &finder->jointed) : status;
}

/* Finds the links that the obstacle holds, and stops watching those that touch each other already.
 */
static palpa_status look_at_given(palpa_robot_depth_finder *finder)
{
    const pal_jointed *j = &finder->jointed;
    pal_limb_probes *p = &finder->seekers.probes;
    p->watched_count = 0;
    for (uint32_t i = 1; i < j->limb_count; i++)
        if (j->limbs[i].twist != PAL_NO_TWIST || !finder->ignores_fixed_links)
            p->watched[p->watched_count++] = (pal_limb_pair){{0, i}};
    memcpy(p->watched + p->watched_count, finder->allowed,
           finder->allowed_count * sizeof *p->watched);
    p->watched_count += finder->allowed_count;
    PAL_TRY(test_places(finder, j->given_places));
    memset(finder->is_held, 0, j->limb_count * sizeof *finder->is_held);
    size_t kept = 0;
    for (size_t i = 0, next = 0; i < p->watched_count; i++) {
        const uint32_t *limbs = p->watched[i].limbs;
        const bool was_probed =
            next < p->count && memcmp(p->pairs + next, limbs, sizeof *p->pairs) == 0;
        const bool touches = was_probed && p->results[next].s > 0;
        next += was_probed;
        finder->is_held[limbs[1]] |= touches && limbs[0] == 0;
        if (limbs[0] == 0 ? j->limbs[limbs[1]].twist != PAL_NO_TWIST : !touches)
            p->watched[kept++] = p->watched[i];
    }
    p->watched_count = kept;
    return PALPA_OK;
}

/* How far the links have moved against the obstacle since the last query, by the object norm. */
static double note_move(palpa_robot_depth_finder *finder)
{
    const pal_jointed *j = &finder->jointed;
    double sum = 0;
    for (size_t i = 1; i < j->limb_count; i++) {
        const pal_transform now = pal_relative_place(j->given_places, j->given_places + i);
        sum += pal_squared_move(j->limbs + i, finder->last_places + i, &now);
        finder->last_places[i] = now;
    }
    return sqrt(sum);
}

/* With the seeds that the search has passed over. */
static palpa_status confirm(palpa_robot_depth_finder *finder, const double *q, bool *is_free)
{
    pal_seekers *seekers = &finder->seekers;
    pal_place_limbs(&finder->jointed, q, seekers->places[0]);
    PAL_TRY(test_places(finder, seekers->places[0]));
    *is_free = true;
    for (size_t i = 0; i < seekers->probes.count; i++)
        *is_free &= seekers->probes.results[i].s == 0;
    return PALPA_OK;
}

static palpa_status search(palpa_robot_depth_finder *finder, double last_depth, bool *was_tracked)
{
    const pal_jointed *j = &finder->jointed;
    pal_seekers *seekers = &finder->seekers;
    const double move = note_move(finder);
    memset(seekers->blocks, 0, j->limb_count * sizeof *seekers->blocks);
    *was_tracked = last_depth > 0 && move < JUMP * j->radius * sqrt((double)j->limb_count - 1);
    if (*was_tracked)
        PAL_TRY(pal_search_robot_on(&finder->search));
    /* A depth that outgrows the move has lost its basin. */
    *was_tracked = *was_tracked && pal_least_length(seekers) < 1.05 * last_depth + 4 * move;
    if (!*was_tracked) {
        finder->search.key = 0, seekers->probes.tests_all_seeds = false;
        PAL_TRY(pal_search_robot_cold(&finder->search));
    }
    bool is_free = true;
    if (pal_best_seeker(seekers) && !seekers->probes.tests_all_seeds)
        PAL_TRY(confirm(finder, pal_best_seeker(seekers)->free, &is_free));
    if (is_free)
        return PALPA_OK;
    *was_tracked = false, seekers->probes.tests_all_seeds = true;
    return pal_search_robot_cold(&finder->search);
}

/* Any freed coordinates are left with the best seeker. */
static palpa_status find(palpa_robot_depth_finder *finder, const double *q, palpa_pose pose,
                         palpa_robot_depth *answer)
{
    pal_jointed *j = &finder->jointed;
    PAL_TRY(pal_check_coordinates(j->robot, q, "q", pal_error(finder->context)));
    PAL_TRY(pal_check_pose(pose, "the obstacle's pose", pal_error(finder->context)));
    PAL_TRY(prepare(finder));
    if (is_empty(j))
        return PALPA_OK;
    pal_give_robot(j, q, pose);
    PAL_TRY(find_pad(j, &pose));
    const double last_depth = finder->last_depth;
    finder->last_depth = 0;
    PAL_TRY(look_at_given(finder));
    size_t held = 0;
    for (size_t i = j->limb_count; i-- > 1;)
        if (finder->is_held[i] && (held == 0 || j->limbs[i].twist == PAL_NO_TWIST))
            held = i;
    if (held == 0)
        return PALPA_OK;
    answer->is_fixed = j->limbs[held].twist == PAL_NO_TWIST;
    if (!answer->is_fixed)
        PAL_TRY(search(finder, last_depth, &answer->was_tracked));
    const pal_seeker *best = answer->is_fixed ? NULL : pal_best_seeker(&finder->seekers);
    if (best) {
        finder->last_depth = answer->depth = best->length;
        pal_unwind(j, best->free);
        return PALPA_OK;
    }
    for (size_t i = j->limb_count; i-- > 1 && !answer->is_fixed;)
        if (finder->is_held[i] && finder->seekers.blocks[i] >= finder->seekers.blocks[held])
            held = i;
    answer->depth = INFINITY, answer->stuck_link = j->limbs[held].link;
    return PALPA_OK;
}

palpa_status palpa_find_robot_depth(palpa_robot_depth_finder *finder, const double *q,
                                    const palpa_pose *pose, double *freed, palpa_robot_depth *found)
{
    if (!finder)
        return PALPA_INVALID_ARGUMENT;
    const size_t count = finder->jointed.coordinate_count;
    if (!found || (count > 0 && (!q || !freed)))
        return PAL_REFUSE(finder->context,
                          "q, or the place for the freed one or the depth, is NULL");
    palpa_robot_depth answer = {.stuck_link = PALPA_NO_LINK};
    const fenv_t callers = pal_enter_default_mode();
    PAL_TRY(pal_leave_default_mode(
        &callers, find(finder, q, pose ? *pose : palpa_pose_at(0, 0, 0), &answer)));
    const bool moves = answer.depth > 0 && isfinite(answer.depth);
    if (count > 0)
        memmove(freed, moves ? pal_best_seeker(&finder->seekers)->free : q, count * sizeof *freed);
    *found = answer;
    return PALPA_OK;
}
