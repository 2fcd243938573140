#include "planning/reach.h"

#include <string.h>

/* Errors are in the robot's reach, or in rad. A robot with few joints can only come near a pose
 * that was rounded, so one that stalls has still got there if it is close. */
#define EXACT 1e-11
#define CLOSE 4e-6
#define FIRST_DAMPING 0.02
#define LEAST_DAMPING 1e-12

/* The share of the reach that a radian counts for. */
#define TURN_SHARE 0.3

enum {
    MOST_STEPS = 100,
    MOST_STALLS = 6 /* steps that gain less than a twentieth */
};

typedef struct gap {
    double rows[6], size;
} gap;

bool pal_make_reacher(const pal_space *space, const palpa_plan_def *def, pal_reacher *r)
{
    *r = (pal_reacher){space,
                       def,
                       calloc(6 * space->speed_count, sizeof(double)),
                       calloc(space->speed_count, sizeof(double)),
                       calloc(space->width, sizeof(double)),
                       .least_size = INFINITY};
    return r->jacobian && r->speeds && r->trial;
}

void pal_free_reacher(pal_reacher *r)
{
    free(r->jacobian);
    free(r->speeds);
    free(r->trial);
}

void pal_rest_idle_joints(pal_reacher *r, double *q)
{
    const palpa_robot *robot = r->space->robot;
    memcpy(r->trial, q, r->space->width * sizeof *q);
    memcpy(q, r->def->start, r->space->width * sizeof *q);
    for (uint32_t s = robot->seats[r->def->link].segment; s != PAL_NO_SEGMENT;
         s = robot->segments[s].parent) {
        const pal_segment *leader = robot->segments + robot->segments[s].leader;
        if (leader->type != PALPA_FIXED_JOINT)
            memcpy(q + leader->first_q, r->trial + leader->first_q,
                   pal_coordinate_count(leader->type) * sizeof *q);
    }
}

static double row_weight(const pal_reacher *r, size_t row)
{
    return row < 3 ? 1 / r->space->reach : r->def->turns_freely ? 0 : TURN_SHARE;
}

static gap gap_at(const pal_reacher *r, const double *q)
{
    const palpa_robot *robot = r->space->robot;
    palpa_pose pose = robot->seats[r->def->link].pose;
    for (uint32_t s = robot->seats[r->def->link].segment; s != PAL_NO_SEGMENT;
         s = robot->segments[s].parent)
        pose = pal_compose_poses(pal_segment_pose(robot->segments + s, q), pose);
    gap g = {{0}, 0};
    dvec_put(g.rows, 0, dvec_sub(dvec_at(r->def->pose.position, 0), dvec_at(pose.position, 0)));
    dvec_put(g.rows, 1, pal_turn_between(pose, r->def->pose));
    for (size_t i = 0; i < 6; i++) {
        g.rows[i] *= row_weight(r, i);
        g.size += g.rows[i] * g.rows[i];
    }
    g.size = sqrt(g.size);
    return g;
}

/* Slides are in reaches, so that the unit of length changes nothing. */
static double column_weight(const pal_space *space, const pal_freedom *f, size_t k)
{
    return f->kind == PAL_SLIDE || (f->kind == PAL_FLOAT && k < 3) ? space->reach : 1;
}

static void weigh_jacobian(pal_reacher *r, const double *q)
{
    const pal_space *space = r->space;
    const size_t width = space->speed_count;
    palpa_find_jacobian(space->robot, q, r->def->link, NULL, r->jacobian, NULL);
    for (const pal_freedom *f = space->freedoms; f < space->freedoms + space->count; f++)
        for (size_t k = 0; k < pal_freedom_size(f); k++)
            for (size_t i = 0; i < 6; i++)
                r->jacobian[i * width + f->v + k] *= row_weight(r, i) * column_weight(space, f, k);
}

/* J' (J J' + damping) ^ -1 gap. The matrix is positive, so it needs no pivots. */
static void solve(pal_reacher *r, const gap *g, double damping)
{
    const size_t width = r->space->speed_count;
    double a[6][7];
    for (size_t i = 0; i < 6; i++) {
        for (size_t j = 0; j <= i; j++) {
            double sum = i == j ? damping : 0;
            for (size_t k = 0; k < width; k++)
                sum += r->jacobian[i * width + k] * r->jacobian[j * width + k];
            a[i][j] = a[j][i] = sum;
        }
        a[i][6] = g->rows[i];
    }
    for (size_t i = 0; i < 6; i++)
        for (size_t j = 0; j < 6; j++) {
            const double times = j == i ? 0 : a[j][i] / a[i][i];
            for (size_t k = i; k < 7; k++)
                a[j][k] -= times * a[i][k];
        }
    memset(r->speeds, 0, width * sizeof *r->speeds);
    for (size_t i = 0; i < 6; i++)
        for (size_t k = 0; k < width; k++)
            r->speeds[k] += r->jacobian[i * width + k] * (a[i][6] / a[i][i]);
}

/* Takes out the joints that are pushed against a limit. Returns whether there were any. */
static bool lock_stopped(pal_reacher *r, const double *q)
{
    const pal_space *space = r->space;
    bool locks = false;
    for (const pal_freedom *f = space->freedoms; f < space->freedoms + space->count; f++) {
        const double speed = r->speeds[f->v];
        if (f->kind >= PAL_WHEEL ||
            !((q[f->q] <= f->lower && speed < 0) || (q[f->q] >= f->upper && speed > 0)))
            continue;
        for (size_t i = 0; i < 6; i++)
            r->jacobian[i * space->speed_count + f->v] = 0;
        locks = true;
    }
    return locks;
}

static void try_step(pal_reacher *r, const double *q, const gap *g, double damping)
{
    const pal_space *space = r->space;
    weigh_jacobian(r, q);
    do
        solve(r, g, damping);
    while (lock_stopped(r, q));
    for (const pal_freedom *f = space->freedoms; f < space->freedoms + space->count; f++)
        for (size_t k = 0; k < pal_freedom_size(f); k++)
            r->speeds[f->v + k] *= column_weight(space, f, k);
    pal_step_space(space, q, r->speeds, 1, r->trial);
    pal_clamp_space(space, r->trial);
}

bool pal_reach_pose(pal_reacher *r, double *q)
{
    gap g = gap_at(r, q);
    double damping = FIRST_DAMPING;
    for (int step = 0, stalls = 0; step < MOST_STEPS && stalls < MOST_STALLS && g.size > EXACT;
         step++) {
        try_step(r, q, &g, damping);
        const gap next = gap_at(r, r->trial);
        const bool gains = next.size < g.size;
        stalls += !(next.size < 0.95 * g.size);
        damping = fmax(gains ? damping / 4 : 8 * damping, LEAST_DAMPING);
        if (gains) {
            memcpy(q, r->trial, r->space->width * sizeof *q);
            g = next;
        }
    }
    const pal_miss miss = {dvec_length(dvec_at(g.rows, 0)) / row_weight(r, 0),
                           dvec_length(dvec_at(g.rows, 1)) / TURN_SHARE};
    if (g.size < r->least_size)
        r->least = miss, r->least_size = g.size;
    return g.size <= CLOSE;
}
