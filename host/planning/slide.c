/* A step is the wanted motion, projected onto the cone of the contacts so far. It is then swept.
 * What it hits joins the contacts, so only pairs that are really in the way are ever measured. */
#include "planning/slide.h"

#include <stdlib.h>
#include <string.h>

/* As shares of the robot's reach. */
#define MOST_STRIDE 0.5
#define MOST_MARGIN 0x1p-6
#define LEAST_MARGIN 0x1p-12
#define HEADWAY 0.03
#define TUG_ARRIVAL 0.25

/* Of a stride: the gain below which a slide has stalled. One that twists may still work loose. */
#define STALL 0.05
#define TWISTED_STALL 0.005

/* Of a step that hits: the part that must be free, and how much of that is kept. */
#define LEAST_FREE 0.25
#define KEPT_SHARE 0.875

/* Factors for each free step. A twist fades, so that the pull can take over. */
#define TWIST_FADE 0.75
#define MARGIN_GROWTH 2
#define STRIDE_GROWTH 1.5

/* Steps with no headway. One that hits has taught something, and counts for less. */
#define PATIENCE 12
#define HIT_IDLE 0.6

enum {
    RUN_STEPS = 8,
    MOST_PULLS = 3
};

bool pal_may_slide(const pal_query *query)
{
    return query->def->slides && query->space->speed_count <= PAL_MOST_FREEDOMS &&
           query->planner->sweeper->plan.moving_count > 0 && query->space->reach > 0;
}

bool pal_make_slides(pal_query *query, pal_slides *slides)
{
    const size_t size = query->space->width * sizeof(double);
    slides->query = query;
    return pal_make_cone(query->planner->sweeper, query->space, &slides->cone) &&
           pal_regrow(&slides->coordinates, (size_t)PAL_MOST_SLIDES * (RUN_STEPS + 2), size) &&
           pal_regrow(&slides->from, PAL_MOST_SLIDES, size) &&
           pal_regrow(&slides->to, PAL_MOST_SLIDES, size) && pal_regrow(&slides->wanted, 1, size) &&
           pal_regrow(&slides->step, 1, size) && pal_regrow(&slides->trial, 1, size);
}

void pal_free_slides(pal_slides *slides)
{
    free(slides->coordinates);
    free(slides->from);
    free(slides->to);
    free(slides->wanted);
    free(slides->step);
    free(slides->trial);
    pal_free_cone(&slides->cone);
}

double *pal_slide_aim(const pal_slides *slides, size_t slide)
{
    return slides->coordinates + slide * (RUN_STEPS + 2) * slides->query->space->width;
}

double *pal_slide_waypoint(const pal_slides *slides, size_t slide, size_t waypoint)
{
    return pal_slide_aim(slides, slide) + (1 + waypoint) * slides->query->space->width;
}

pal_slide *pal_start_slide(pal_slides *slides, size_t slide, const uint32_t tags[2],
                           const double *start, const double *aim)
{
    const pal_space *space = slides->query->space;
    slides->items[slide] = (pal_slide){.tags = {tags[0], tags[1]},
                                       .is_moving = true,
                                       .tug.part = PAL_STILL,
                                       .wedge.cosine = 1,
                                       .stride = MOST_STRIDE * space->reach,
                                       .most_stride = MOST_STRIDE * space->reach,
                                       .margin = MOST_MARGIN * space->reach,
                                       .mark = INFINITY};
    memcpy(pal_slide_waypoint(slides, slide, 0), start, space->width * sizeof *start);
    memcpy(pal_slide_aim(slides, slide), aim, space->width * sizeof *aim);
    pal_wind_near(space, start, pal_slide_aim(slides, slide));
    return slides->items + slide;
}

static double length_of(const double *step, size_t size)
{
    return sqrt(pal_dot(step, step, size));
}

static void scale_step(const double *step, double factor, size_t size, double *scaled)
{
    for (size_t k = 0; k < size; k++)
        scaled[k] = factor * step[k];
}

/* Where the cone takes most of a pull away, it pulls harder, so that the step is about a stride
 * long. Returns how much nearer to the aim it gets, or -INFINITY with no room for the margin. */
static double find_step(pal_slides *s, double stride, double margin, double *step)
{
    const size_t size = s->cone.system.size;
    const double distance = length_of(s->wanted, size);
    double pull = fmin(stride / distance, 1), length = 0;
    for (int i = 0; i < MOST_PULLS; i++) {
        scale_step(s->wanted, pull, size, step);
        if (!pal_project_step(&s->cone, margin, step))
            return -INFINITY;
        length = length_of(step, size);
        if (length > stride / 2 || pull == 1)
            break;
        pull = fmin(pull * fmin(stride / length, 8), 1);
    }
    if (length > stride)
        scale_step(step, stride / length, size, step);
    const double left =
        distance * distance - 2 * pal_dot(s->wanted, step, size) + pal_dot(step, step, size);
    return distance - sqrt(fmax(left, 0));
}

/* The margin shrinks where it is what bars the way. Returns whether the step is worth taking. */
static bool choose_step(pal_slides *s, pal_slide *slide)
{
    const double least = LEAST_MARGIN * s->query->space->reach;
    double gain = find_step(s, slide->stride, slide->margin, s->step);
    if (gain > slide->stride / 4)
        return true;
    const double most = find_step(s, slide->stride, least, s->trial);
    const double stall = dvec_length(slide->tug.twist) > 0 ? TWISTED_STALL : STALL;
    if (!(most > stall * slide->stride))
        return false;
    while (gain < most / 2 && slide->margin > least) {
        slide->margin = fmax(slide->margin / 2, least);
        gain = find_step(s, slide->stride, slide->margin, s->step);
    }
    return true;
}

/* Sets the wanted step. Returns whether it has a way to go, and has lately made headway. */
static bool choose_way(pal_slides *s, size_t i)
{
    pal_slide *slide = s->items + i;
    const double reach = s->query->space->reach;
    const bool is_tugged = slide->tug.part != PAL_STILL;
    const double left = is_tugged ? pal_step_by_tug(&s->cone, &slide->tug, s->wanted)
                                  : pal_step_towards(&s->cone, pal_slide_aim(s, i), s->wanted);
    if (left < slide->mark - HEADWAY * reach)
        slide->mark = left, slide->idle = 0;
    const double least = is_tugged ? TUG_ARRIVAL * reach : slide->margin;
    return slide->idle < PATIENCE && length_of(s->wanted, s->cone.system.size) > least;
}

/* Returns whether it goes on, and then leaves the end of its step as its next waypoint. */
static bool plan_step(pal_slides *s, size_t i)
{
    pal_slide *slide = s->items + i;
    const pal_space *space = s->query->space;
    const double *q = pal_slide_waypoint(s, i, slide->count);
    double *end = pal_slide_waypoint(s, i, slide->count + 1);
    pal_place_cone(&s->cone, q, &slide->contacts, slide->stride);
    if (!choose_way(s, i) || !choose_step(s, slide)) {
        slide->wedge = pal_find_wedge(&s->cone, 2 * slide->margin);
        return false;
    }
    pal_end_of_step(&s->cone, s->step, end);
    /* Against curvature, the step is pushed off by as much as the surfaces have come nearer. */
    if (pal_bend_cone(&s->cone, s->step, end) > slide->margin / 4 &&
        pal_project_step(&s->cone, slide->margin, s->step))
        pal_end_of_step(&s->cone, s->step, end);
    return pal_may_move(space, q, end);
}

static void judge_step(pal_slides *s, size_t i, double time, const pal_sweep_pair *pair)
{
    pal_slide *slide = s->items + i;
    const pal_space *space = s->query->space;
    slide->has_moved |= time > LEAST_FREE;
    slide->idle += isinf(time) ? 1 : HIT_IDLE;
    if (isinf(time)) {
        slide->count++;
        slide->stride = fmin(STRIDE_GROWTH * slide->stride, slide->most_stride);
        slide->tug.twist = dvec_scale(slide->tug.twist, TWIST_FADE);
        slide->margin = fmin(MARGIN_GROWTH * slide->margin, MOST_MARGIN * space->reach);
        return;
    }
    /* To hit a known pair, it went farther than the cone holds. */
    if (!pal_add_slide_contact(&slide->contacts, *pair))
        slide->stride /= 2;
    if (time > LEAST_FREE) {
        double *end = pal_slide_waypoint(s, i, ++slide->count);
        pal_blend_space(space, end - space->width, end, KEPT_SHARE * time, end);
        pal_clamp_space(space, end);
    }
}

static palpa_status take_steps(pal_slides *s)
{
    const size_t width = s->query->space->width, size = width * sizeof(double);
    size_t owners[PAL_MOST_SLIDES], count = 0;
    for (size_t i = 0; i < PAL_MOST_SLIDES; i++) {
        pal_slide *slide = s->items + i;
        slide->is_moving = slide->is_moving && plan_step(s, i);
        if (!slide->is_moving)
            continue;
        memcpy(s->from + count * width, pal_slide_waypoint(s, i, slide->count), size);
        memcpy(s->to + count * width, pal_slide_waypoint(s, i, slide->count + 1), size);
        owners[count++] = i;
    }
    s->checked += count;
    s->query->checked += count;
    palpa_sweep_hit hits[PAL_MOST_SLIDES];
    pal_sweep_pair pairs[PAL_MOST_SLIDES];
    PAL_TRY(pal_sweep_to_pairs(s->query->planner->sweeper, s->from, s->to, count, hits, pairs));
    for (size_t k = 0; k < count; k++)
        judge_step(s, owners[k], hits[k].time, pairs + k);
    return PALPA_OK;
}

palpa_status pal_run_slides(pal_slides *slides)
{
    for (size_t i = 0; i < PAL_MOST_SLIDES; i++) {
        memmove(pal_slide_waypoint(slides, i, 0),
                pal_slide_waypoint(slides, i, slides->items[i].count),
                slides->query->space->width * sizeof(double));
        slides->items[i].count = 0;
    }
    for (int step = 0; step < RUN_STEPS; step++)
        PAL_TRY(take_steps(slides));
    return PALPA_OK;
}
