/* Springs draw the head, and the body behind it, along the track. Each step starts at rest. The
 * stand-in's segments have a mass of 1, and a step lasts as many s as a segment has m, so that
 * nothing depends on the caller's masses or units. */
#include "articulation/linkage.h"
#include "planning/snake.h"

#define PULL 10        /* a spring's stiffness, over that of the inertia which it moves */
#define STRAIGHT 0.05  /* radii, by which the track may bow between two springs */
#define HEAD_WEIGHT 16 /* the segments that the head's spring counts for, twice over */
#define ARRIVAL 1e-7   /* radii */

/* Factors on the slack, at a review without headway and at one with. */
#define SLACKENING 4
#define TAUTENING 1.5
#define MOST_SLACK 1000

enum {
    MOST_BETWEEN_TIES = 32, /* segments */
    PATIENCE = 16,          /* steps between reviews */
    CALM_REVIEWS = 8,       /* with headway, after which joints that were freed freeze again */
    MOST_RETREATS = 8,      /* reviews without headway, with all joints free */
    LANDING_STEPS = 8
};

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
static size_t tie_to_track(pal_snake *snake, double advance, double slack)
{
    const pal_crawl *crawl = &snake->crawl;
    const pal_chain *chain = &crawl->chain;
    const double softness = snake->stride * snake->stride / PULL, most = 2 * snake->stride;
    size_t count = 0;
    double arc = snake->head;
    for (uint32_t i = chain->count, before = HEAD_WEIGHT;;) {
        const vec3 point = pal_crawl_point(crawl, i);
        /* No point goes ahead of its turn, so the body cannot pile up behind the head. */
        arc = lesser(arc, pal_find_on_track(&snake->track, point, arc, most));
        const uint32_t stride = i ? stride_from(snake, i, arc) : 1;
        const vec3 way = sub3(pal_track_point(&snake->track, arc + advance), point);
        const vec3 to = along3(point, way, most / greater(norm3(way), most));
        const double give = count ? slack : 1;
        snake->ties[count++] = pal_tie_crawl(crawl, i, to, give * 2 * softness / (before + stride));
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
    const palpa_status status =
        pal_step_crawl(&snake->crawl, snake->stride, snake->ties, tie_count, share, snake->error);
    if (status == PALPA_STEP_FAILED) /* which is a jam, as any step that gets nowhere */
        return PALPA_OK;
    PAL_TRY(status);
    snake->head = pal_find_on_track(&snake->track, tip_of(snake), snake->head, 2 * snake->stride);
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

palpa_status pal_set_snake_active(pal_snake *snake, size_t active)
{
    snake->crawl.linkage->def.active = active;
    return palpa_set_active_joints(snake->crawl.linkage, NULL, snake->error);
}

/* A contact is a plane, which hides an opening beside it from a step that is too long. */
static double longest_advance(pal_snake *snake)
{
    const double radius = snake->crawl.chain.radius, far = 3 * radius;
    const double ahead = lesser(snake->head + snake->stride + far, snake->track.length);
    const double room =
        pal_wall_distance(&snake->walls, tip_of(snake), pal_track_point(&snake->track, ahead), far);
    return room < far ? lesser(greater(room - radius, radius / 2), snake->stride) : snake->stride;
}

/* How it is getting on. */
typedef struct pace {
    double advance; /* m, in a step */
    double mark;    /* the furthest that the head has been, at the last review */
    double slack;   /* the factor on the compliance of all springs but the head's */
    int backing;    /* steps still to go backwards */
    int retreats;   /* since it last made headway */
    size_t good_reviews;
} pace;

static palpa_status creep(pal_snake *snake, pace *p)
{
    const double left = snake->track.length - snake->head;
    double advance = lesser(lesser(p->advance, longest_advance(snake)), left), share = 0;
    if (p->backing) {
        p->backing--;
        advance = -snake->stride / 4;
    }
    PAL_TRY(take_step(snake, tie_to_track(snake, advance, p->backing ? 1 : p->slack), &share));
    p->advance = share == 1 ? lesser(1.25 * p->advance, snake->stride)
                            : greater(p->advance / 2, snake->crawl.chain.radius / 2);
    return PALPA_OK;
}

/* Without headway, it lets the body leave the track, and frees more joints. With all free, it backs
 * off to try again. */
static palpa_status review(pal_snake *snake, pace *p, bool *is_jammed)
{
    const palpa_linkage *linkage = snake->crawl.linkage;
    const size_t active = linkage->def.active;
    const bool has_headway = snake->head > p->mark + snake->crawl.chain.radius;
    p->good_reviews = has_headway ? p->good_reviews + 1 : 0;
    if (has_headway) {
        p->mark = snake->head;
        p->retreats = 0;
        p->slack = greater(p->slack / TAUTENING, 1);
        const bool can_spare = active > snake->def->active && p->good_reviews % CALM_REVIEWS == 0;
        return can_spare ? pal_set_snake_active(snake, active / 2) : PALPA_OK;
    }
    p->slack = lesser(p->slack * SLACKENING, MOST_SLACK);
    if (pal_is_adaptive(linkage))
        return pal_set_snake_active(snake, 2 * active);
    *is_jammed = ++p->retreats > MOST_RETREATS;
    p->backing = p->retreats % 4 == 2 ? PATIENCE / 2 : 0;
    return PALPA_OK;
}

palpa_status pal_back_snake(pal_snake *snake, double arc, bool *is_there)
{
    const double radius = snake->crawl.chain.radius;
    double mark = snake->head, share = 0;
    for (size_t steps = 1; !(*is_there = snake->head - arc < radius / 2); steps++) {
        PAL_TRY(pal_report_search(&snake->watch, 0, snake->error));
        if (pal_time_left(&snake->watch) < 0)
            break;
        const double way = lesser(snake->head - arc, snake->stride / 2);
        PAL_TRY(take_step(snake, tie_to_track(snake, -way, 1), &share));
        if (steps % PATIENCE)
            continue;
        if (snake->head > mark - radius) {
            if (!pal_is_adaptive(snake->crawl.linkage))
                break;
            PAL_TRY(pal_set_snake_active(snake, 2 * snake->crawl.linkage->def.active));
        }
        mark = snake->head;
    }
    return PALPA_OK;
}

palpa_status pal_lead_snake(pal_snake *snake, palpa_plan_outcome *outcome, vec3 *jam)
{
    const double start = snake->head, end = snake->track.length;
    pace p = {.advance = snake->stride, .mark = start, .slack = 1};
    bool has_landed = false, is_jammed = false;
    for (size_t steps = 1; !has_landed && !is_jammed && pal_time_left(&snake->watch) >= 0;
         steps++) {
        const double done = (snake->head - start) / (end - start + snake->stride);
        PAL_TRY(pal_report_search(&snake->watch, done, snake->error));
        if (end - snake->head < snake->crawl.chain.radius && !p.backing)
            PAL_TRY(land(snake, &has_landed));
        else
            PAL_TRY(creep(snake, &p));
        if (steps % PATIENCE == 0 && !has_landed)
            PAL_TRY(review(snake, &p, &is_jammed));
    }
    *outcome = has_landed ? PALPA_PATH_FOUND : is_jammed ? PALPA_NO_ROUTE : PALPA_OUT_OF_TIME;
    *jam = find_jam(snake);
    return PALPA_OK;
}
