#include "planning/crawl_chain.h"

#include <stdlib.h>

#include "articulation/linkage_joint.h"

#define LONGEST_SPAN 96 /* radii */
#define MOST_SAG 0.02   /* radii */

static double distance_to_segment(vec3 point, const vec3 ends[2])
{
    const vec3 along = sub3(ends[1], ends[0]), arm = sub3(point, ends[0]);
    return norm3(along3(arm, along, -unit_ratio(dot3(arm, along), dot3(along, along))));
}

/* On the line through the middle of its box, as far as its surface goes. */
static vec3 tip_of(const pal_segment *head)
{
    dvec low = dvec_at(head->vertices, 0), high = low;
    for (size_t v = 1; v < head->vertex_count; v++) {
        low = dvec_min(low, dvec_at(head->vertices, v));
        high = dvec_max(high, dvec_at(head->vertices, v));
    }
    const dvec middle = dvec_scale(dvec_add(low, high), 0.5);
    if (dvec_length(middle) <= 1e-6 * dvec_length(dvec_sub(high, low)))
        return zero3();
    const dvec ahead = dvec_direction(middle);
    double most = 0;
    for (size_t v = 0; v < head->vertex_count; v++)
        most = greater(most, dvec_dot(ahead, dvec_at(head->vertices, v)));
    return scale3(vec3_of(ahead), most);
}

static void fit_sleeve(pal_chain *chain, uint32_t s)
{
    const pal_segment *segment = &chain->robot->segments[s];
    pal_sleeve *sleeve = &chain->sleeves[s];
    sleeve->end = s + 1 < chain->count    ? vec3_at(segment[1].origin.position)
                  : segment->vertex_count ? tip_of(segment)
                                          : vec3_at(segment->origin.position);
    const vec3 axis[2] = {zero3(), sleeve->end};
    for (size_t v = 0; v < segment->vertex_count; v++)
        sleeve->radius =
            greater(sleeve->radius, distance_to_segment(vec3_at(segment->vertices + 3 * v), axis));
    sleeve->arc = chain->length;
    chain->length += norm3(sleeve->end);
    chain->radius = greater(chain->radius, sleeve->radius);
}

/* Spans may not grow into what lies between a segment and the next but one. */
static void find_sag(pal_chain *chain)
{
    chain->sag = MOST_SAG * chain->radius;
    for (const pal_sleeve *s = chain->sleeves; s + 2 < chain->sleeves + chain->count; s++) {
        const double room = s[2].arc - s[1].arc - s[0].radius - s[2].radius;
        if (room > 0.02 * chain->radius)
            chain->sag = lesser(chain->sag, room / 8);
        else
            chain->is_stubby = true;
    }
}

static palpa_status check_chain(const palpa_robot *robot, palpa_error *error)
{
    if (robot->has_mimics)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "the robot has mimic joints, but those of a chain must move freely");
    for (uint32_t s = 1; s < robot->segment_count; s++) {
        const uint32_t parent = robot->segments[s].parent;
        if (parent != s - 1)
            return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                            "the robot branches at %s, but must be a chain",
                            pal_link_label(robot, robot->segments[parent].link).text);
    }
    return PALPA_OK;
}

palpa_status pal_start_chain(const palpa_robot *robot, pal_wall_tree *walls, pal_chain *chain,
                             palpa_error *error)
{
    const size_t count = robot->segment_count;
    *chain = (pal_chain){.robot = robot, .walls = walls, .count = robot->segment_count};
    PAL_TRY(check_chain(robot, error));
    chain->sleeves = calloc(count, sizeof *chain->sleeves);
    chain->moves = calloc(count, sizeof *chain->moves);
    chain->bones = calloc(count, sizeof *chain->bones);
    chain->spans = calloc(count, sizeof *chain->spans);
    chain->boxes = calloc(4 * count, sizeof *chain->boxes);
    bool has_all = chain->sleeves && chain->moves && chain->bones && chain->spans && chain->boxes;
    for (pal_posture *posture = chain->postures; posture < chain->postures + 2; posture++) {
        posture->spots = calloc(count, sizeof *posture->spots);
        posture->ends = calloc(count, sizeof *posture->ends);
        has_all &= posture->spots && posture->ends;
    }
    if (!has_all)
        return PAL_NO_MEMORY(error);
    for (uint32_t s = 0; s < chain->count; s++)
        fit_sleeve(chain, s);
    if (!(chain->radius > 0))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "no link of the chain has a surface");
    find_sag(chain);
    chain->least_gap = 1e-3 * chain->radius;
    return PALPA_OK;
}

void pal_free_chain(pal_chain *chain)
{
    free(chain->sleeves);
    free(chain->moves);
    free(chain->bones);
    free(chain->spans);
    free(chain->boxes);
    for (int i = 0; i < 2; i++) {
        free(chain->postures[i].spots);
        free(chain->postures[i].ends);
    }
    *chain = (pal_chain){0};
}

/* From the segment's frame with its joint at 0. */
static pal_spot joint_spot(const pal_segment *segment, const double *q)
{
    if (segment->type == PALPA_FIXED_JOINT)
        return PAL_HOME;
    q += segment->first_q;
    if (segment->type == PALPA_FLOATING_JOINT)
        return (pal_spot){dquat_unit(dquat_at(q + 3)), vec3_at(q)};
    if (segment->type == PALPA_BALL_JOINT)
        return (pal_spot){dquat_unit(dquat_at(q)), zero3()};
    if (segment->type == PALPA_PRISMATIC_JOINT)
        return (pal_spot){PAL_HOME.turn, scale3(vec3_of(segment->axis), *q)};
    return (pal_spot){turn_about(segment->axis, *q), zero3()};
}

/* Returns whether it is thin enough. */
static bool fit_span(const pal_chain *chain, uint32_t first, uint32_t last, pal_span *span)
{
    const pal_sleeve *sleeves = chain->sleeves;
    *span = (pal_span){.bone = sleeves[first].bone,
                       .first = first,
                       .last = last,
                       .ends = {sleeves[first].ends[0], sleeves[last].ends[1]},
                       .radius = sleeves[first].radius,
                       .trims = {1, 1}};
    if (first == last)
        return true;
    const vec3 along = sub3(span->ends[1], span->ends[0]);
    const double squared = dot3(along, along);
    double thinnest = INFINITY;
    for (uint32_t s = first; s <= last; s++) {
        thinnest = lesser(thinnest, sleeves[s].radius);
        for (int side = 0; side < 2; side++) {
            const vec3 arm = sub3(sleeves[s].ends[side], span->ends[0]);
            const double share = unit_ratio(dot3(arm, along), squared);
            span->radius =
                greater(span->radius, sleeves[s].radius + norm3(along3(arm, along, -share)));
            span->trims[0] = s > first ? lesser(span->trims[0], share) : span->trims[0];
            span->trims[1] = s < last ? lesser(span->trims[1], 1 - share) : span->trims[1];
        }
        if (span->radius > thinnest + chain->sag)
            return false;
    }
    return true;
}

static void make_spans(pal_chain *chain, bool merges)
{
    const pal_sleeve *sleeves = chain->sleeves;
    chain->span_count = 0;
    for (uint32_t first = 0, last = 0; first < chain->count; first = ++last) {
        if (sleeves[first].radius == 0)
            continue;
        while (merges && last + 1 < chain->count && sleeves[last + 1].bone == sleeves[first].bone &&
               sleeves[last + 1].arc - sleeves[first].arc < LONGEST_SPAN * chain->radius)
            last++;
        while (!fit_span(chain, first, last, &chain->spans[chain->span_count]))
            last = first + (last - first) / 2;
        pal_span *span = &chain->spans[chain->span_count++];
        span->arm = greater(norm3(span->ends[0]), norm3(span->ends[1]));
    }
    for (chain->first_box = 1; chain->first_box < chain->span_count;)
        chain->first_box *= 2;
}

void pal_weld_chain(pal_chain *chain, const double *q, bool merges)
{
    chain->bone_count = 0;
    pal_spot spot = PAL_HOME;
    for (uint32_t s = 0; s < chain->count; s++) {
        const pal_segment *segment = &chain->robot->segments[s];
        spot = chain_spots(spot, joint_origin(segment));
        if (!s || chain->moves[s]) {
            chain->bones[chain->bone_count++] = (pal_bone){.segment = s, .mount = spot};
            spot = PAL_HOME;
        } else {
            spot = chain_spots(spot, joint_spot(segment, q));
        }
        pal_sleeve *sleeve = &chain->sleeves[s];
        sleeve->bone = chain->bone_count - 1;
        sleeve->ends[0] = spot.at;
        sleeve->ends[1] = spot_point(spot, sleeve->end);
    }
    make_spans(chain, merges && !chain->is_stubby);
}

void pal_aim_chain(pal_chain *chain, const double *from, const double *to)
{
    for (pal_bone *bone = chain->bones; bone < chain->bones + chain->bone_count; bone++) {
        const pal_segment *segment = &chain->robot->segments[bone->segment];
        bone->from = chain_spots(bone->mount, joint_spot(segment, from));
        bone->shift = bone->spin = zero3();
        if (!to)
            continue;
        if (segment->type == PALPA_REVOLUTE_JOINT || segment->type == PALPA_CONTINUOUS_JOINT) {
            bone->spin =
                scale3(vec3_of(segment->axis), to[segment->first_q] - from[segment->first_q]);
        } else {
            const pal_spot end = chain_spots(bone->mount, joint_spot(segment, to));
            bone->shift = sub3(end.at, bone->from.at);
            bone->spin = rotation_vector(dquat_multiply(dquat_invert(bone->from.turn), end.turn));
        }
    }
}

void pal_pose_chain(const pal_chain *chain, double time, pal_posture *posture)
{
    pal_spot spot = PAL_HOME;
    for (uint32_t b = 0; b < chain->bone_count; b++) {
        const pal_bone *bone = &chain->bones[b];
        pal_spot local = bone->from;
        if (time > 0)
            local = (pal_spot){dquat_multiply(local.turn, turn_for(bone->spin, time)),
                               along3(local.at, bone->shift, time)};
        posture->spots[b] = spot = chain_spots(spot, local);
    }
    for (uint32_t i = 0; i < chain->span_count; i++)
        for (int side = 0; side < 2; side++)
            posture->ends[i][side] =
                spot_point(posture->spots[chain->spans[i].bone], chain->spans[i].ends[side]);
}
