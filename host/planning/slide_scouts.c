#include "planning/slide_scouts.h"

#include <stdlib.h>

#define TUGGED_SHARE 0.75 /* of the scouts; the others make for the aim with every joint */
#define LEAD_DRAWS 8      /* corners, of which the foremost is pulled */

/* A wedge's promise is by how much the cosine between its walls is below this. */
#define WIDEST_WEDGE 0.3
#define WEAR 0.1 /* of promise, for each try */

/* Of a try: how far its heading strays, and then lengths as shares of the robot's reach. */
#define STRAY 0.3
#define TRY_STRIDE 0.25
#define TRY_DEPTH 3
#define LEAST_LEVER 0.2

#define SAME_PLACE 0.08 /* of the reach: mouths that are nearer to each other are one */

pal_scouts *pal_make_scouts(pal_query *query)
{
    pal_scouts *scouts = calloc(1, sizeof *scouts);
    if (scouts && pal_make_slides(query, &scouts->slides))
        return scouts;
    pal_free_scouts(scouts);
    return NULL;
}

void pal_free_scouts(pal_scouts *scouts)
{
    if (scouts)
        pal_free_slides(&scouts->slides);
    free(scouts);
}

static pal_transform place_part(pal_slides *s, const double *q, uint32_t part)
{
    pal_place_segments(s->cone.sweeper->robot, palpa_pose_at(0, 0, 0), q, s->cone.poses);
    return pal_pose_transform(pal_part_pose(s->cone.sweeper, s->cone.poses, part));
}

static dvec roll_way(pal_dice *dice)
{
    const double x = pal_roll(dice), y = pal_roll(dice), z = pal_roll(dice);
    return (dvec){2 * x - 1, 2 * y - 1, 2 * z - 1};
}

static dvec roll_corner(pal_slides *s, uint32_t part)
{
    const palpa_sweeper *sweeper = s->cone.sweeper;
    const pal_sweep_mesh *mesh = sweeper->meshes + sweeper->sources[part].mesh;
    const size_t corner = (size_t)(pal_roll(&s->query->dice) * 3 * (double)mesh->triangle_count);
    return dvec_at(mesh->vertices, mesh->triangles[corner]);
}

/* A corner that stands out, in some direction. */
static dvec roll_lead(pal_slides *s, uint32_t part)
{
    const dvec way = roll_way(&s->query->dice);
    dvec lead = roll_corner(s, part);
    for (int i = 1; i < LEAD_DRAWS; i++) {
        const dvec other = roll_corner(s, part);
        lead = dvec_dot(dvec_sub(other, lead), way) > 0 ? other : lead;
    }
    return lead;
}

void pal_aim_slide(pal_scouts *scouts, size_t slide, const uint32_t tags[2], const double *start,
                   const double *aim)
{
    pal_slides *s = &scouts->slides;
    pal_tug *tug = &pal_start_slide(s, slide, tags, start, aim)->tug;
    if (pal_roll(&s->query->dice) >= TUGGED_SHARE)
        return;
    /* What is held comes last, or else the last link. */
    tug->part = s->cone.sweeper->plan.moving_count - 1;
    tug->point = roll_lead(s, tug->part);
    const pal_transform there = place_part(s, aim, tug->part);
    tug->target = pal_transform_point(&there, tug->point);
}

pal_mouth *pal_choose_mouth(pal_scouts *scouts)
{
    pal_mouth *best = NULL;
    for (pal_mouth *m = scouts->mouths; m < scouts->mouths + scouts->mouth_count; m++)
        best = m->promise > (best ? best->promise : 0) ? m : best;
    return best;
}

static dvec middle_of(const pal_wedge *wedge)
{
    return dvec_scale(dvec_add(wedge->points[0], wedge->points[1]), 0.5);
}

void pal_try_mouth(pal_scouts *scouts, size_t slide, pal_mouth *mouth, const double *q)
{
    pal_slides *s = &scouts->slides;
    pal_dice *dice = &s->query->dice;
    const double reach = s->query->space->reach;
    const pal_wedge *w = &mouth->wedge;
    const pal_transform back = pal_invert_rigid(place_part(s, q, w->part));
    const dvec middle = middle_of(w);
    const dvec heading =
        dvec_direction(dvec_add(mouth->heading, dvec_scale(roll_way(dice), STRAY)));
    const double lever =
        fmax(dvec_length(dvec_sub(w->points[0], w->points[1])), LEAST_LEVER * reach);
    pal_slide *item = pal_start_slide(s, slide, mouth->tags, q, q);
    item->contacts = mouth->contacts;
    item->stride = item->most_stride = TRY_STRIDE * reach;
    item->tug = (pal_tug){w->part, pal_transform_point(&back, middle),
                          dvec_add(middle, dvec_scale(heading, TRY_DEPTH * reach)),
                          dvec_scale(roll_way(dice), lever)};
    mouth->promise -= WEAR;
}

/* Where the slide was being pulled, along the walls of its wedge. */
static dvec heading_of(pal_slides *s, size_t slide)
{
    const pal_slide *item = s->items + slide;
    const bool is_tugged = item->tug.part != PAL_STILL;
    const uint32_t part = is_tugged ? item->tug.part : item->wedge.part;
    const pal_transform here = place_part(s, pal_slide_waypoint(s, slide, item->count), part);
    const dvec target =
        is_tugged ? item->tug.target : place_part(s, pal_slide_aim(s, slide), part).shift;
    const dvec pull = dvec_sub(target, pal_transform_point(&here, item->tug.point));
    const dvec across = dvec_direction(dvec_sub(item->wedge.normals[0], item->wedge.normals[1]));
    return dvec_direction(dvec_sub(pull, dvec_scale(across, dvec_dot(pull, across))));
}

static bool is_known(const pal_scouts *scouts, const pal_mouth *mouth)
{
    const double near = SAME_PLACE * scouts->slides.query->space->reach;
    for (const pal_mouth *m = scouts->mouths; m < scouts->mouths + scouts->mouth_count; m++)
        if (m->tags[0] == mouth->tags[0] &&
            dvec_length(dvec_sub(m->origin, mouth->origin)) < near &&
            dvec_length(dvec_sub(middle_of(&m->wedge), middle_of(&mouth->wedge))) < near)
            return true;
    return false;
}

/* A jam that tries keep coming back to must wear out, so it is not noted again. */
void pal_note_mouth(pal_scouts *scouts, size_t slide)
{
    pal_slides *s = &scouts->slides;
    const pal_slide *item = s->items + slide;
    if (!item->has_moved || item->wedge.cosine >= WIDEST_WEDGE)
        return;
    const pal_mouth mouth = {
        {item->tags[0], item->tags[1]},
        item->wedge,
        place_part(s, pal_slide_waypoint(s, slide, item->count), item->wedge.part).shift,
        heading_of(s, slide),
        WIDEST_WEDGE - item->wedge.cosine,
        item->contacts};
    if (is_known(scouts, &mouth))
        return;
    pal_mouth *worst = scouts->mouths;
    for (pal_mouth *m = worst; m < scouts->mouths + scouts->mouth_count; m++)
        worst = m->promise < worst->promise ? m : worst;
    if (scouts->mouth_count < PAL_MOST_MOUTHS)
        scouts->mouths[scouts->mouth_count++] = mouth;
    else if (mouth.promise > worst->promise)
        *worst = mouth;
}
