/* Whether two features face each other, and where. */
#include "haptics/meeting.h"

#define REAL_IS_DOUBLE
#include "common/closest.h"

/* What rounding may leave of a distance, in metres. */
#define TINY 1e-13

/* Covers the wedges of the bends that were taken for flat. */
#define LEEWAY (2 * PAL_FLAT)

static vec3 lanes(dvec a)
{
    return make3(a.x, a.y, a.z);
}

static dvec edge_of(const pal_placed *placed, int to)
{
    return dvec_sub(placed->points[to], placed->points[0]);
}

dvec pal_offset_from(const pal_placed *placed, dvec point, double weights[3])
{
    const dvec *p = placed->points;
    if (placed->kind == PAL_FACES) {
        const closest c = point_to_triangle(lanes(point), lanes(p[0]), lanes(p[1]), lanes(p[2]));
        weights[0] = 1 - c.s - c.t, weights[1] = c.s, weights[2] = c.t;
        return (dvec){c.offset.x, c.offset.y, c.offset.z};
    }
    const dvec offset = dvec_sub(point, p[0]), edge = edge_of(placed, placed->kind);
    const double s = unit_ratio(dvec_dot(offset, edge), dvec_dot(edge, edge));
    weights[0] = 1 - s, weights[1] = s, weights[2] = 0;
    return pal_along(offset, edge, -s);
}

pal_site pal_make_site(const pal_skin *skin, const pal_feature *feature, const double weights[3])
{
    pal_site site = {.vertex = {PALPA_NO_VERTEX, PALPA_NO_VERTEX, PALPA_NO_VERTEX}};
    for (int k = 0, count = 0; k < 3; k++)
        if (weights[k] > 1e-15) {
            site.vertex[count] = feature->vertex[k];
            site.weight[count++] = weights[k];
            site.local =
                pal_along(site.local, dvec_at(skin->points, feature->vertex[k]), weights[k]);
        }
    return site;
}

/* From side 1's nearest point to side 0's, once that side is shifted. */
static dvec find_offset(const pal_placed p[2], dvec shift, double weights[2][3])
{
    weights[0][0] = weights[1][0] = 1;
    if (p[0].kind == PAL_CORNERS)
        return pal_offset_from(&p[1], dvec_add(p[0].points[0], shift), weights[1]);
    if (p[1].kind == PAL_CORNERS)
        return dvec_scale(pal_offset_from(&p[0], dvec_sub(p[1].points[0], shift), weights[0]), -1);
    const closest c = segment_to_segment(lanes(dvec_add(p[0].points[0], shift)),
                                         lanes(dvec_add(p[0].points[1], shift)),
                                         lanes(p[1].points[0]), lanes(p[1].points[1]));
    weights[0][0] = 1 - c.s, weights[0][1] = c.s;
    weights[1][0] = 1 - c.t, weights[1][1] = c.t;
    return (dvec){c.offset.x, c.offset.y, c.offset.z};
}

/* Of a face, or of two edges; zero if they span no plane. */
static dvec plane_normal(const pal_placed p[2])
{
    const pal_placed *first = &p[p[0].kind == PAL_CORNERS];
    const dvec a = edge_of(first, 1);
    const dvec b = first->kind == PAL_FACES ? edge_of(first, 2) : edge_of(&p[1], 1);
    const dvec normal = dvec_cross(a, b);
    if (dvec_dot(normal, normal) <= 1e-18 * dvec_dot(a, a) * dvec_dot(b, b))
        return (dvec){0, 0, 0};
    return dvec_direction(normal);
}

static void set_sites(const pal_search *search, const pal_placed p[2], double weights[2][3],
                      pal_approach *approach)
{
    for (int side = 0; side < 2; side++)
        approach->side[side] = pal_make_site(search->skins[side], p[side].feature, weights[side]);
}

static void note_hit(pal_search *search, const pal_placed p[2])
{
    const dvec normal = plane_normal(p);
    const double gap = dvec_dot(normal, dvec_sub(p[0].points[0], p[1].points[0]));
    const double closing = -dvec_dot(normal, search->path), length = dvec_length(search->path);
    if (fabs(closing) <= 1e-6 * length || gap * closing < 0 || gap / closing >= search->time)
        return;
    double weights[2][3] = {{0}};
    const dvec miss = find_offset(p, dvec_scale(search->path, gap / closing), weights);
    if (!(dvec_length(miss) <= 1e-7 * length + TINY))
        return;
    search->time = gap / closing;
    search->hit.approach.normal = dvec_scale(normal, closing < 0 ? -1 : 1);
    set_sites(search, p, weights, &search->hit.approach);
}

/* Whether the normal lies in both cones, or within the slack. */
static bool is_facing(const pal_search *search, const pal_placed p[2], const double slack[2],
                      pal_meeting *meeting)
{
    const dvec normal = meeting->approach.normal;
    const dvec ways[2] = {dvec_scale(pal_transform_vector(&search->back, normal), -1), normal};
    meeting->is_minimum = true;
    for (int side = 0; side < 2; side++) {
        bool is_hollow;
        const double rise =
            pal_rise(search->skins[side], p[side].kind, p[side].feature, ways[side], &is_hollow);
        if (rise <= LEEWAY)
            continue;
        /* No turn brings out a rigid hollow. */
        is_hollow &= p[side].has_back && !(side && search->is_soft);
        if (rise > slack[side] || !meeting->is_minimum || is_hollow)
            return false;
        meeting->is_minimum = false;
    }
    return true;
}

/* Square to the edge, if there is one. */
static dvec rim_normal(const pal_placed p[2])
{
    const dvec offset = dvec_sub(p[0].points[0], p[1].points[0]);
    const pal_placed *longer = &p[p[0].kind == PAL_CORNERS];
    const dvec edge = edge_of(longer, longer->kind);
    return dvec_direction(longer->kind ? dvec_cross(dvec_cross(edge, offset), edge) : offset);
}

void pal_meet(pal_search *search, const pal_placed placed[2], const double slack[2])
{
    if (search->is_sweep) {
        note_hit(search, placed);
        return;
    }
    double weights[2][3] = {{0}};
    const dvec offset = find_offset(placed, (dvec){0, 0, 0}, weights);
    if (!(dvec_dot(offset, offset) <= search->range * search->range))
        return;
    const dvec normal =
        placed[0].kind + placed[1].kind == 2 ? plane_normal(placed) : rim_normal(placed);
    const double gap = dvec_dot(offset, normal);
    double beside = LEEWAY * fabs(gap) + TINY;
    for (int side = 0; side < 2; side++)
        for (int k = 0; k < 3 && placed[side].kind == PAL_FACES; k++) {
            const dvec own = dvec_at(search->skins[side]->points, placed[side].feature->vertex[k]);
            beside += weights[side][k] * pal_rounding_at(own);
        }
    if (dvec_dot(normal, normal) == 0 || dvec_length(pal_along(offset, normal, -gap)) > beside)
        return;

    pal_meeting meeting = {
        .approach = {.normal = dvec_scale(normal, gap < 0 ? -1 : 1), .gap = fabs(gap)}};
    if (!is_facing(search, placed, slack, &meeting)) {
        /* With no gap, only the cones tell the sides apart. */
        meeting.approach.normal = dvec_scale(meeting.approach.normal, -1);
        if (fabs(gap) > TINY || !is_facing(search, placed, slack, &meeting))
            return;
    }
    set_sites(search, placed, weights, &meeting.approach);
    pal_add_meeting(search, &meeting);
}
