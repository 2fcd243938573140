/* Springs draw the head, and the body behind it, along the track. Each step starts at rest. The
 * stand-in's segments have a mass of 1, and a step lasts as many s as a segment has m, so that
 * nothing depends on the caller's masses or units. */
#include <stdlib.h>

#include "articulation/linkage.h"
#include "planning/snake.h"

static double K(const char *n, double d) { const char *e = getenv(n); return e ? atof(e) : d; }

#define PULL K("PULL", 10)        /* a spring's stiffness, over that of the inertia which it moves */
#define WALL_STIFFNESS K("WALL", 1e4) /* the same for a contact, and one segment */
#define STRAIGHT K("STRAIGHT",0.05) /* radii, by which the track may bow between two springs */
#define ARRIVAL 1e-7    /* radii */

enum {
    MOST_BETWEEN_TIES = 32, /* segments */
    PATIENCE = 40,          /* steps in which it must make headway */
    LANDING_STEPS = 40
};

palpa_status pal_make_stand_in(const pal_chain *chain, palpa_robot **robot, palpa_error *error)
{
    palpa_robot_def def = palpa_default_robot_def();
    def.link_count = chain->robot->info.def.link_count;
    palpa_link_def *links = malloc(def.link_count * sizeof *links);
    if (!links)
        return PAL_NO_MEMORY(error);
    def.links = links;
    for (size_t i = 0; i < def.link_count; i++) {
        const palpa_link_def *real_link = &chain->robot->info.def.links[i];
        links[i] = palpa_default_link_def();
        links[i].parent = real_link->parent;
        palpa_joint_def *joint = &links[i].joint;
        *joint = real_link->joint;
        joint->stiffness = joint->damping = joint->friction = 0;
    }
    const double size = greater(chain->length / chain->count, chain->radius);
    for (uint32_t s = 0; s < chain->count; s++) {
        palpa_link_def *link = &links[chain->robot->segments[s].link];
        link->mass = 1;
        vec3_put(link->center, scale3(chain->sleeves[s].end, 0.5));
        link->inertia[0] = link->inertia[1] = link->inertia[2] = K("INERTIA",1) * size * size;
    }
    const palpa_status status = palpa_create_robot(&def, robot, error);
    free(links);
    return status;
}

static double arc_to(const pal_chain *chain, uint32_t point)
{
    return point < chain->count ? chain->sleeves[point].arc : chain->length;
}

/* How many segments lie between point i, which is at that arc, and the next that is tied. It is
 * many where one bone is on a straight track. */
static uint32_t stride_from(const pal_snake *snake, uint32_t i, double arc)
{
    const pal_chain *chain = &snake->crawl.chain;
    uint32_t stride = i - chain->bones[chain->sleeves[i - 1].bone].segment;
    stride = stride < MOST_BETWEEN_TIES ? stride : MOST_BETWEEN_TIES;
    const vec3 front = pal_track_point(&snake->track, arc);
    for (; stride > 1; stride /= 2) {
        const double length = arc_to(chain, i) - arc_to(chain, i - stride);
        const vec3 ends[2] = {front, pal_track_point(&snake->track, arc - length)};
        const vec3 bow =
            sub3(pal_track_point(&snake->track, arc - length / 2), pal_between(ends, 0.5));
        if (norm3(bow) < STRAIGHT * chain->radius)
            break;
    }
    return stride;
}

/* Ties points from the tip backwards, each to the track `advance` ahead of it. Returns how many. */
static size_t tie_to_track(pal_snake *snake, double advance)
{
    const pal_crawl *crawl = &snake->crawl;
    const pal_chain *chain = &crawl->chain;
    const double softness = snake->stride * snake->stride / PULL, most = 2 * snake->stride;
    size_t count = 0;
    double arc = snake->head;
    for (uint32_t i = chain->count, before = 1;;) {
        const vec3 point = pal_crawl_point(crawl, i);
        arc = pal_find_on_track(&snake->track, point, arc, most);
        const uint32_t stride = i ? stride_from(snake, i, arc) : 1;
        const vec3 way = sub3(pal_track_point(&snake->track, arc + advance), point);
        const vec3 to = along3(point, way, most / greater(norm3(way), most));
        snake->ties[count++] = pal_tie_crawl(crawl, i, to, 2 * softness / (before + stride));
        if (!i)
            return count;
        arc -= arc_to(chain, i) - arc_to(chain, i - stride);
        i -= stride;
        before = stride;
    }
}

static vec3 tip_of(const pal_snake *snake)
{
    return pal_crawl_point(&snake->crawl, snake->crawl.chain.count);
}

static palpa_status take_step(pal_snake *snake, size_t tie_count, double *share)
{
    const palpa_linkage_input input = {.contacts = snake->ties, .contact_count = tie_count};
    const palpa_status status =
        pal_step_crawl(&snake->crawl, snake->stride, &input, share, snake->error);
    if (status == PALPA_STEP_FAILED) /* which is a jam, as any step that gets nowhere */
        return PALPA_OK;
    PAL_TRY(status);
    if (getenv("TRACE")) fprintf(stderr, "head %.3f/%.3f share %g ties %zu contacts %zu bones %u spans %u it %u conv %d wp %zu off %.3f\n", snake->head, snake->track.length, *share, tie_count, snake->crawl.contact_count, snake->crawl.chain.bone_count, snake->crawl.chain.span_count, snake->crawl.linkage->report.iterations, snake->crawl.linkage->report.converged, snake->trail.path->count, norm3(sub3(tip_of(snake), pal_track_point(&snake->track, pal_find_on_track(&snake->track, tip_of(snake), snake->head, 2*snake->stride)))));
    return *share > 0 ? pal_extend_trail(&snake->trail, snake->crawl.q, snake->error) : PALPA_OK;
}

/* Brings the tip from near the goal to it. */
static palpa_status land(pal_snake *snake, bool *has_landed)
{
    const pal_chain *chain = &snake->crawl.chain;
    const vec3 goal = vec3_at(snake->def->goal);
    const double near = ARRIVAL * chain->radius + 1e-13 * (largest3(goal) + chain->length);
    for (int i = 0; !(*has_landed = norm3(sub3(tip_of(snake), goal)) <= near) && i < LANDING_STEPS;
         i++) {
        double share;
        snake->ties[0] = pal_tie_crawl(&snake->crawl, chain->count, goal, 0);
        PAL_TRY(take_step(snake, 1, &share));
    }
    return PALPA_OK;
}

/* Where the walls push the hardest; or else at the head. */
static vec3 find_jam(const pal_snake *snake)
{
    const pal_crawl *crawl = &snake->crawl;
    double most = 0, arc = snake->head;
    for (const palpa_link_contact *c = crawl->contacts; c < crawl->contacts + crawl->contact_count;
         c++)
        if (norm3(vec3_at(c->force)) > most) {
            most = norm3(vec3_at(c->force));
            const uint32_t segment = crawl->def.robot->seats[c->links[0]].segment;
            arc = snake->head - crawl->chain.length + arc_to(&crawl->chain, segment + 1);
        }
    return pal_track_point(&snake->track, arc);
}

/* Returns false if all are active already. */
static bool free_more_joints(palpa_linkage *linkage)
{
    if (!pal_is_adaptive(linkage))
        return false;
    const size_t most = linkage->free_joint_count;
    linkage->def.active = 2 * linkage->def.active < most ? 2 * linkage->def.active : most;
    return palpa_set_active_joints(linkage, NULL, NULL) == PALPA_OK;
}

palpa_status pal_lead_snake(pal_snake *snake, palpa_plan_outcome *outcome, vec3 *jam)
{
    pal_crawl *crawl = &snake->crawl;
    const double start = snake->head, end = snake->track.length;
    const double longest = K("ADV",1) * snake->stride;
    crawl->def.compliance = snake->stride * snake->stride / WALL_STIFFNESS;
    double advance = longest, mark = start;
    for (size_t steps = 1;; steps++) {
        PAL_TRY(pal_report_search(&snake->watch, (snake->head - start) / (end - start + longest), snake->error));
        *outcome = PALPA_OUT_OF_TIME;
        if (pal_time_left(&snake->watch) < 0)
            return PALPA_OK;
        if (end - snake->head < 0.1 * crawl->chain.radius) {
            bool has_landed;
            *outcome = PALPA_PATH_FOUND;
            PAL_TRY(land(snake, &has_landed));
            if (has_landed)
                return PALPA_OK;
        } else {
            double share = 0;
            PAL_TRY(take_step(snake, tie_to_track(snake, lesser(advance, end - snake->head)), &share));
            advance = share == 1 ? lesser(1.25 * advance, longest) : greater(advance / 2, longest / 8);
        }
        snake->head = pal_find_on_track(&snake->track, tip_of(snake), snake->head, 2 * longest);
        if (steps % PATIENCE)
            continue;
        if (snake->head < mark + longest / 2 && !free_more_joints(crawl->linkage)) {
            *outcome = PALPA_NO_ROUTE;
            *jam = find_jam(snake);
            return PALPA_OK;
        }
        mark = greater(mark, snake->head);
    }
}
