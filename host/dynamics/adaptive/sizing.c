/* Triangles are split and joined by whole levels, and halves only fill the cracks between those. A
 * region of halves would be a mesh turned by 45 degrees, whose hinges bend otherwise. */
#include "dynamics/adaptive/sizing.h"

#include <stdlib.h>
#include <string.h>

#include "dynamics/adaptive/errors.h"
#include "dynamics/ties/shape.h"
#include "dynamics/ties/store.h"

/* In tolerances. Children are joined only if their parent's error would be below the first, so that
 * no vertex comes and goes in turn, and if none of them would move by the second. */
#define JOINING_ERROR 0.5
#define LONGEST_MOVE 0.25

/* An impact stops the whole of a triangle at once, and refining afterwards does not undo that. So
 * those that may soon meet another body are no longer than this share of the cloth. Unless
 * that body is a cloth, which gives way, they also lack no more than so many levels. */
#define STRUCK_SHARE (1.0 / 14)
#define STRUCK_LEVELS 2

/* An impact on a hard body bends so much of the cloth round it within a few reviews. */
#define SHAKEN_SHARE 0.25

typedef struct sizing {
    const palpa_body *body;
    const pal_levels *levels;
    const pal_cloth_survey *survey;
    double period, worst;
    double *errors; /* m, for each active triangle */
    bool *is_held, *wanted;
    size_t next; /* the triangle that the walk comes to */
} sizing;

/* Of a patch of some level but the finest. */
static void want_children(const sizing *s, pal_patch patch, pal_patch children[4])
{
    s->wanted[pal_middle_of(s->levels, patch)] = true;
    for (uint32_t k = 0; k < 4; k++) {
        children[k] = pal_half_of(s->levels, pal_half_of(s->levels, patch, k / 2), k % 2);
        s->wanted[children[k].corners[0]] = true;
    }
}

/* Round where a body is, and for a kinematic one where the step takes it. */
static void box_of(const palpa_body *body, dvec *min, dvec *max)
{
    *min = body->soft.now.min, *max = body->soft.now.max;
    if (body->type != PALPA_STATIC && body->type != PALPA_KINEMATIC)
        return;
    const dvec low = body->rigid.min, high = body->rigid.max;
    dvec mins[2], maxs[2];
    for (size_t k = 0; k < 2; k++) {
        const pal_transform placement = pal_pose_transform(
            k && body->type == PALPA_KINEMATIC ? body->rigid.target : body->pose);
        pal_transform_box(&placement, (double[]){low.x, low.y, low.z},
                          (double[]){high.x, high.y, high.z}, mins + k, maxs + k);
    }
    *min = dvec_min(mins[0], mins[1]), *max = dvec_max(maxs[0], maxs[1]);
}

static void await_impact(const sizing *s, pal_patch patch, const dvec box[2], bool is_hard)
{
    const double longest = pal_longest_side(s->body, patch);
    const bool is_coarse = longest > STRUCK_SHARE * s->body->soft.size ||
                           (is_hard && patch.depth / 2 + STRUCK_LEVELS < s->levels->finest);
    if (!pal_has_halves(s->levels, patch) || !is_coarse)
        return;
    double speed = 0;
    for (size_t k = 0; k < 3; k++)
        speed = fmax(speed, dvec_length(dvec_at(s->survey->velocities, patch.corners[k])));
    if (!pal_is_in_box(dvec_at(s->survey->points, patch.corners[0]), box[0], box[1],
                       longest + 2 * s->period * speed +
                           (is_hard ? SHAKEN_SHARE * s->body->soft.size : 0)))
        return;
    pal_patch children[4];
    want_children(s, patch, children);
    for (size_t k = 0; k < 4; k++)
        await_impact(s, children[k], box, is_hard);
}

static void heed_body(const sizing *s, const palpa_body *other)
{
    dvec box[2];
    box_of(other, box, box + 1);
    for (size_t t = 0; t < s->levels->at[0].triangle_count; t++)
        await_impact(s, pal_given_patch(s->levels, t), box, other->type != PALPA_CLOTH);
}

/* `error` is in tolerances, and falls as the square of the size. */
static void split(const sizing *s, pal_patch patch, double error)
{
    pal_patch children[4];
    if (!(error > 1) || !pal_has_halves(s->levels, patch))
        return;
    want_children(s, patch, children);
    for (size_t k = 0; k < 4; k++)
        split(s, children[k], error / 4);
}

/* How far its middle is from the edge that it splits. */
static double detail_of(const sizing *s, pal_patch patch)
{
    const double *points = s->survey->points;
    const dvec ends =
        dvec_add(dvec_at(points, patch.corners[1]), dvec_at(points, patch.corners[2]));
    return dvec_length(
        dvec_sub(dvec_at(points, pal_middle_of(s->levels, patch)), dvec_scale(ends, 0.5)));
}

/* `whole` is the patch if that is of a level, and else the one that it is half of. Returns the
 * error that the patch has or would have, in tolerances. */
static double walk(sizing *s, pal_patch patch, pal_patch whole)
{
    const pal_adaptive *adaptive = s->body->soft.adaptive;
    const double tolerance = adaptive->weave->tolerance;
    if (!pal_is_split(s->levels, adaptive->active, patch)) {
        const double error = s->errors[s->next++] / tolerance;
        split(s, whole, error);
        if (pal_has_halves(s->levels, patch))
            s->worst = fmax(s->worst, error);
        return error;
    }
    if (detail_of(s, patch) > LONGEST_MOVE * tolerance)
        s->wanted[pal_middle_of(s->levels, patch)] = true;
    bool has_children = patch.depth % 2 == 0;
    double below = 0;
    for (uint32_t k = 0; k < 2; k++) {
        const pal_patch half = pal_half_of(s->levels, patch, k);
        const double own = 2 * walk(s, half, half.depth % 2 ? patch : half);
        below = own > below ? own : below;
        has_children &= pal_is_split(s->levels, adaptive->active, half);
    }
    pal_patch children[4];
    if (has_children && below >= JOINING_ERROR)
        want_children(s, patch, children);
    return below;
}

/* Those that are pinned, loaded or tied. */
static void find_held(const palpa_body *body, bool *is_held)
{
    const pal_soft *soft = &body->soft;
    for (size_t v = 0; v < body->vertex_count; v++)
        is_held[v] = soft->pins[v] != PAL_UNPINNED ||
                     (soft->forces && dvec_largest(dvec_at(soft->forces, v)) > 0);
    FOR_EACH_ITEM (pal_link, link, pal_scene_of(body)->bonds.links) {
        for (size_t i = 0; i < 2 * (size_t)link->count; i++) {
            const pal_spot *spot = pal_anchors_of(link)[i / 2].side + i % 2;
            for (size_t k = 0; k < 4 && link->sides[i % 2] == body; k++)
                if (spot->vertex[k] != PALPA_NO_VERTEX)
                    is_held[spot->vertex[k]] = true;
        }
    }
}

static void choose(sizing *s)
{
    const palpa_body *body = s->body;
    find_held(body, s->is_held);
    memset(s->wanted, false, body->vertex_count * sizeof *s->wanted);
    /* How far a cloth gives at a point depends on the size of the triangles there. */
    pal_select_round(s->levels, s->is_held, s->wanted);
    for (size_t t = 0; t < s->levels->at[0].triangle_count; t++)
        walk(s, pal_given_patch(s->levels, t), pal_given_patch(s->levels, t));
    FOR_EACH_BODY (other, pal_scene_of(body))
        if (other != body && !other->is_asleep)
            heed_body(s, other);
    pal_close_selection(s->levels, s->wanted);
}

palpa_status pal_size_cloth(const pal_cloth_survey *survey, pal_held_list held, double period,
                            bool *wanted, double *worst)
{
    const palpa_body *body = survey->body;
    sizing s = {.body = body,
                .levels = &body->soft.adaptive->weave->levels,
                .survey = survey,
                .period = period,
                .errors = calloc(body->triangle_count, sizeof(double)),
                .is_held = calloc(body->vertex_count, sizeof(bool))};
    s.wanted = wanted;
    const palpa_status status = s.errors && s.is_held
                                    ? pal_estimate_errors(survey, held, s.errors)
                                    : PAL_NO_MEMORY(pal_error(body->world->context));
    if (status == PALPA_OK)
        choose(&s);
    *worst = s.worst;
    free(s.errors);
    free(s.is_held);
    return status;
}
