#include "planning/slide_cone.h"

#include <stdlib.h>
#include <string.h>

#define REAL_IS_DOUBLE
#include "common/closest.h"

/* In strides: how far off a wall counts, and a contact is kept. */
#define WALL_REACH 2
#define CONTACT_REACH 4

/* rad, in a step: a light joint would otherwise turn past where its rows mean anything. */
#define MOST_TURN 1.0

enum {
    CORNER_PAIRS = 6, /* come before the pairs of edges */
    MOST_WALLS = PAL_MOST_CONTACTS * PAL_FEATURE_PAIRS
};

/* Two triangles, in the robot's frame. */
typedef struct placed_pair {
    vec3 corners[2][3];
} placed_pair;

typedef struct nearest_features {
    dvec point;    /* on the line between them */
    dvec offset;   /* from the second to the first */
    bool is_inner; /* away from the rims, where other features take over */
} nearest_features;

bool pal_make_cone(const palpa_sweeper *sweeper, const pal_space *space, pal_step_cone *cone)
{
    const size_t size = space->speed_count;
    *cone = (pal_step_cone){sweeper, space, .system.size = size};
    return pal_regrow(&cone->poses, space->robot->segment_count, sizeof *cone->poses) &&
           pal_regrow(&cone->walls, MOST_WALLS, sizeof *cone->walls) &&
           pal_regrow(&cone->system.rows, (MOST_WALLS + 2 * size) * (size + 1), sizeof(double)) &&
           pal_regrow(&cone->room, PAL_NEAREST_ROOM(size), sizeof(double)) &&
           pal_regrow(&cone->speeds, size, sizeof(double));
}

void pal_free_cone(pal_step_cone *cone)
{
    free(cone->poses);
    free(cone->walls);
    free(cone->system.rows);
    free(cone->room);
    free(cone->speeds);
}

bool pal_add_slide_contact(pal_slide_contacts *contacts, pal_sweep_pair pair)
{
    size_t at = 0;
    for (size_t i = 0; i < contacts->count; i++) {
        if (memcmp(contacts->pairs + i, &pair, sizeof pair) == 0)
            return false;
        at = contacts->gaps[i] > contacts->gaps[at] ? i : at;
    }
    at = contacts->count < PAL_MOST_CONTACTS ? contacts->count++ : at;
    contacts->pairs[at] = pair;
    contacts->gaps[at] = 0;
    return true;
}

static placed_pair place_pair(const pal_step_cone *c, const pal_sweep_pair *pair)
{
    placed_pair placed;
    for (int side = 0; side < 2; side++) {
        const pal_sweep_mesh *mesh =
            c->sweeper->meshes + c->sweeper->sources[pair->parts[side]].mesh;
        const pal_transform by =
            pal_pose_transform(pal_part_pose(c->sweeper, c->poses, pair->parts[side]));
        const uint32_t *corners = mesh->triangles + 3 * (size_t)pair->triangles[side];
        for (int k = 0; k < 3; k++) {
            const dvec p = pal_transform_point(&by, dvec_at(mesh->vertices, corners[k]));
            placed.corners[side][k] = make3(p.x, p.y, p.z);
        }
    }
    return placed;
}

static nearest_features measure_features(const placed_pair *p, uint32_t features)
{
    const bool is_turned = features / 3 == 1;
    const vec3 *f = p->corners[is_turned], *g = p->corners[!is_turned];
    const uint32_t i = features % 3, j = (features + 3) / 3 % 3;
    const bool is_corner = features < CORNER_PAIRS;
    const closest c = is_corner ? point_to_triangle(f[i], g[0], g[1], g[2])
                                : segment_to_segment(f[i], f[(i + 1) % 3], g[j], g[(j + 1) % 3]);
    const vec3 at = is_corner ? f[i] : along3(f[i], sub3(f[(i + 1) % 3], f[i]), c.s);
    const double outer = is_corner ? c.s + c.t + 0x1p-40 : fmax(c.s, c.t);
    return (nearest_features){
        {at.x, at.y, at.z},
        dvec_scale((dvec){c.offset.x, c.offset.y, c.offset.z}, is_turned ? -1 : 1),
        c.s > 0 && c.t > 0 && outer < 1};
}

static double *row_at(const pal_step_cone *c, size_t i)
{
    return c->system.rows + i * (c->system.size + 1);
}

static double *new_row(pal_step_cone *c)
{
    return memset(row_at(c, c->system.count++), 0, c->system.size * sizeof(double));
}

static void add_to(double *row, dvec a)
{
    dvec_put(row, 0, dvec_add(dvec_at(row, 0), a));
}

/* Adds how fast each number of a step takes a point of the part along the normal. */
static void pull_on(const pal_step_cone *c, uint32_t part, dvec point, dvec normal, dvec twist,
                    double *row)
{
    const pal_segment *segments = c->space->robot->segments;
    for (uint32_t i = c->sweeper->parts[part].segment; i != PAL_STILL; i = segments[i].parent) {
        const pal_segment *s = segments + i;
        const palpa_pose *pose = c->poses + i;
        const dquat back = {-pose->rotation[0], dvec_at(pose->rotation + 1, 0)};
        const dvec force = dquat_apply(back, normal);
        const dvec arm = dvec_sub(point, dvec_at(pose->position, 0));
        const dvec torque = dquat_apply(back, dvec_add(dvec_cross(arm, normal), twist));
        if (s->type == PALPA_FLOATING_JOINT) {
            add_to(row + s->first_v, force);
            add_to(row + s->first_v + 3, dvec_sub(torque, dvec_cross(c->space->centre, force)));
        } else if (s->type == PALPA_BALL_JOINT) {
            add_to(row + s->first_v, torque);
        } else if (s->type != PALPA_FIXED_JOINT) {
            const dvec effort = s->type == PALPA_PRISMATIC_JOINT ? force : torque;
            row[s->first_v] += s->multiplier * dvec_dot(s->axis, effort);
        }
    }
}

static void weigh_row(const pal_step_cone *c, double *row)
{
    for (size_t k = 0; k < c->system.size; k++)
        row[k] /= c->space->weights[k];
}

static void add_wall(pal_step_cone *c, pal_cone_wall wall)
{
    const uint32_t *parts = c->contacts->pairs[wall.contact].parts;
    double *row = new_row(c);
    pull_on(c, parts[0], wall.point, wall.normal, (dvec){0, 0, 0}, row);
    pull_on(c, parts[1], wall.point, dvec_scale(wall.normal, -1), (dvec){0, 0, 0}, row);
    weigh_row(c, row);
    c->walls[c->wall_count++] = wall;
}

/* For the nearest features, and for others that face each other. The rest would catch on the seams
 * of a flat mesh. Returns the gap. */
static double add_walls(pal_step_cone *c, uint32_t contact, double stride)
{
    const pal_sweep_pair *pair = c->contacts->pairs + contact;
    const placed_pair placed = place_pair(c, pair);
    nearest_features near[PAL_FEATURE_PAIRS];
    double gaps[PAL_FEATURE_PAIRS];
    uint32_t nearest = 0;
    for (uint32_t i = 0; i < PAL_FEATURE_PAIRS; i++) {
        near[i] = measure_features(&placed, i);
        gaps[i] = dvec_length(near[i].offset) - pal_pair_clearance(c->sweeper, pair->parts);
        nearest = gaps[i] < gaps[nearest] ? i : nearest;
    }
    for (uint32_t i = 0; i < PAL_FEATURE_PAIRS; i++)
        if ((i == nearest || near[i].is_inner) && gaps[i] < WALL_REACH * stride)
            add_wall(c, (pal_cone_wall){contact, i, near[i].point, dvec_direction(near[i].offset),
                                        gaps[i]});
    return gaps[nearest];
}

static void add_limits(pal_step_cone *c, double stride)
{
    for (const pal_freedom *f = c->space->freedoms; f < c->space->freedoms + c->space->count; f++)
        for (int sign = -1; sign < 2 && f->kind < PAL_BALL; sign += 2) {
            const double left = sign * (c->q[f->q] - (sign > 0 ? f->lower : f->upper)) * f->weight;
            if (left > WALL_REACH * stride)
                continue;
            double *row = new_row(c);
            row[f->v] = sign;
            row[c->system.size] = -left;
        }
}

void pal_place_cone(pal_step_cone *cone, const double *q, pal_slide_contacts *contacts,
                    double stride)
{
    cone->q = q;
    cone->contacts = contacts;
    cone->wall_count = cone->system.count = 0;
    pal_place_segments(cone->space->robot, palpa_pose_at(0, 0, 0), q, cone->poses);
    for (uint32_t i = 0; i < contacts->count;) {
        contacts->gaps[i] = add_walls(cone, i, stride);
        if (contacts->gaps[i] > CONTACT_REACH * stride)
            contacts->pairs[i] = contacts->pairs[--contacts->count];
        else
            i++;
    }
    add_limits(cone, stride);
}

static bool floats(const pal_space *space)
{
    return space->freedoms->kind == PAL_FLOAT;
}

/* A floating root's step is that of its centre, in its own axes. */
static dvec into_root(const pal_step_cone *c, dvec a)
{
    const double *turn = c->q + c->space->freedoms->q + 3;
    return dquat_apply(dquat_unit((dquat){-turn[0], dvec_at(turn + 1, 0)}), a);
}

double pal_step_towards(pal_step_cone *cone, const double *aim, double *step)
{
    const pal_space *space = cone->space;
    pal_speeds_between(space, cone->q, aim, step);
    if (floats(space))
        dvec_put(
            step + space->freedoms->v, 0,
            into_root(cone, dvec_sub(pal_centre_at(space, aim), pal_centre_at(space, cone->q))));
    for (size_t k = 0; k < space->speed_count; k++)
        step[k] *= space->weights[k];
    return sqrt(pal_dot(step, step, space->speed_count));
}

double pal_step_by_tug(pal_step_cone *cone, const pal_tug *tug, double *step)
{
    const size_t size = cone->system.size;
    const pal_transform by =
        pal_pose_transform(pal_part_pose(cone->sweeper, cone->poses, tug->part));
    const dvec at = pal_transform_point(&by, tug->point), way = dvec_sub(tug->target, at);
    pull_on(cone, tug->part, at, way, dvec_scale(tug->twist, dvec_length(way)),
            memset(step, 0, size * sizeof *step));
    weigh_row(cone, step);
    const double squared = pal_dot(step, step, size);
    const double factor = squared > 0 ? fmin(dvec_dot(way, way) / squared, 4) : 0;
    for (size_t k = 0; k < size; k++)
        step[k] *= factor;
    return dvec_length(way);
}

bool pal_project_step(pal_step_cone *cone, double margin, double *step)
{
    for (size_t i = 0; i < cone->wall_count; i++)
        row_at(cone, i)[cone->system.size] = margin - cone->walls[i].gap;
    return pal_move_to_nearest(&cone->system, margin / 16, step, &cone->binding, cone->room);
}

pal_wedge pal_find_wedge(const pal_step_cone *cone, double near)
{
    pal_wedge wedge = {.cosine = 1};
    for (const pal_cone_wall *a = cone->walls; a < cone->walls + cone->wall_count; a++)
        for (const pal_cone_wall *b = cone->walls; b < a && a->gap < near; b++) {
            const uint32_t part = cone->contacts->pairs[a->contact].parts[0];
            const double cosine = dvec_dot(a->normal, b->normal);
            if (b->gap < near && cosine < wedge.cosine &&
                cone->contacts->pairs[b->contact].parts[0] == part)
                wedge = (pal_wedge){part, cosine, {a->point, b->point}, {a->normal, b->normal}};
        }
    return wedge;
}

static double widest_turn(const pal_space *space, const double *step)
{
    double most = 0;
    for (const pal_freedom *f = space->freedoms; f < space->freedoms + space->count; f++)
        for (size_t k = f->kind == PAL_FLOAT ? 3 : 0;
             k < pal_freedom_size(f) && f->kind != PAL_SLIDE; k++)
            most = fmax(most, fabs(step[f->v + k]) / space->weights[f->v + k]);
    return most;
}

void pal_end_of_step(pal_step_cone *cone, double *step, double *end)
{
    const pal_space *space = cone->space;
    const double share = MOST_TURN / fmax(widest_turn(space, step), MOST_TURN);
    double *v = cone->speeds;
    for (size_t k = 0; k < space->speed_count; k++) {
        step[k] *= share;
        v[k] = step[k] / space->weights[k];
    }
    if (floats(space)) {
        double *root = v + space->freedoms->v;
        add_to(root, dvec_cross(space->centre, dvec_at(root, 1)));
    }
    pal_step_space(space, cone->q, v, 1, end);
    pal_clamp_space(space, end);
}

double pal_bend_cone(pal_step_cone *cone, const double *step, const double *end)
{
    pal_place_segments(cone->space->robot, palpa_pose_at(0, 0, 0), end, cone->poses);
    placed_pair placed;
    double most = 0;
    for (size_t i = 0; i < cone->wall_count; i++) {
        pal_cone_wall *wall = cone->walls + i;
        const pal_sweep_pair *pair = cone->contacts->pairs + wall->contact;
        if (i == 0 || wall[-1].contact != wall->contact)
            placed = place_pair(cone, pair);
        const nearest_features near = measure_features(&placed, wall->features);
        const double sign = near.is_inner ? dvec_dot(near.offset, wall->normal) : 1;
        const double gap = copysign(dvec_length(near.offset), sign) -
                           pal_pair_clearance(cone->sweeper, pair->parts);
        const double before = gap - pal_dot(row_at(cone, i), step, cone->system.size);
        most = fmax(most, wall->gap - before);
        wall->gap = fmin(wall->gap, before);
    }
    return most;
}
