#include "dynamics/ties/recoil.h"

#include <stdlib.h>

#include "dynamics/state.h"
#include "dynamics/ties/bonds.h"

/* In easing speeds. Any faster parting has another cause: a bounce gives at most twice the speed.
 */
#define MOST_TAKEN 3

/* A body as if it were rigid, and what its share of the impulse did to it. */
typedef struct lump {
    palpa_body *body;
    bool is_free;
    double mass;
    dvec centre, velocity, spin;
    dvec inertia[3];
    dvec moment, shove, twist; /* the moment about the centre; the velocity and spin gained */
    double *points;
    state_slice *state;
} lump;

static dvec solve(const dvec rows[3], dvec b)
{
    const double determinant = dvec_dot(rows[0], dvec_cross(rows[1], rows[2]));
    const dvec x = {dvec_dot(b, dvec_cross(rows[1], rows[2])),
                    dvec_dot(b, dvec_cross(rows[2], rows[0])),
                    dvec_dot(b, dvec_cross(rows[0], rows[1]))};
    return dvec_scale(x, determinant > 0 ? 1 / determinant : 0);
}

static const dvec axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

static void weigh_vertices(lump *l)
{
    const pal_soft *soft = &l->body->soft;
    dvec angular = {0};
    for (size_t v = 0; v < l->body->vertex_count; v++) {
        if (soft->slots[v] == PAL_NO_SLOT)
            continue;
        const double mass = soft->masses[v] * pal_mass_unit(soft);
        const dvec arm = dvec_sub(pal_get_position(soft, l->state, v), l->centre);
        const dvec velocity = dvec_at(l->points, v);
        l->velocity = dvec_add(l->velocity, dvec_scale(velocity, mass / l->mass));
        angular = dvec_add(angular, dvec_scale(dvec_cross(arm, velocity), mass));
        for (size_t k = 0; k < 3; k++)
            l->inertia[k] = dvec_add(l->inertia[k],
                                     dvec_scale(dvec_cross(arm, dvec_cross(axes[k], arm)), mass));
    }
    l->spin = solve(l->inertia, angular);
}

/* Pins take up any impulse, so a body that has some counts as fixed. */
static palpa_status weigh(lump *l)
{
    palpa_body *body = l->body;
    palpa_body_state s = {.size = sizeof s};
    PAL_TRY(palpa_read_body_state(body, &s));
    l->is_free =
        pal_is_movable(body) && !body->rigid.jointed && !body->layered && s.pinned_count == 0;
    l->mass = s.mass;
    l->centre = dvec_at(s.center, 0);
    l->velocity = dvec_at(s.velocity, 0);
    l->spin = dvec_at(s.spin, 0);
    if (!l->is_free)
        return PALPA_OK;
    PAL_TRY(pal_fetch_state(body, &l->state));
    if (pal_is_posed(body)) {
        const pal_transform out = pal_pose_transform(s.pose);
        for (size_t k = 0; k < 3; k++) {
            const dvec own = {dvec_dot(dvec_at(s.inertia[0], 0), out.rows[k]),
                              dvec_dot(dvec_at(s.inertia[1], 0), out.rows[k]),
                              dvec_dot(dvec_at(s.inertia[2], 0), out.rows[k])};
            l->inertia[k] = pal_transform_vector(&out, own);
        }
        return PALPA_OK;
    }
    l->points = calloc(body->vertex_count, sizeof(double[3]));
    if (!l->points)
        return PAL_NO_MEMORY(pal_error(body->world->context));
    PAL_TRY(palpa_read_velocities(body, palpa_doubles(l->points, body->vertex_count)));
    weigh_vertices(l);
    return PALPA_OK;
}

static void add_to_slot(state_slice *state, size_t slot, dvec more)
{
    const dvec low = pal_get_floats(&state->velocity_low[0][0] + slot, SLICE);
    pal_put_fine(state->velocity[slot], &state->velocity_low[0][0] + slot, SLICE,
                 dvec_add(dvec_add(pal_get_floats(state->velocity[slot], 1), low), more));
}

static palpa_status kick(const lump *l, double share)
{
    const pal_soft *soft = &l->body->soft;
    if (pal_is_posed(l->body)) {
        add_to_slot(l->state, CENTRE_SLOT, dvec_scale(l->shove, share / soft->unit));
        add_to_slot(l->state, SPIN_SLOT, dvec_scale(l->twist, share));
        add_to_slot(l->state, BASE_SLOT,
                    dvec_scale(l->moment, share / (soft->mass_unit * soft->unit * soft->unit)));
    }
    for (size_t v = 0; v < l->body->vertex_count && !pal_is_posed(l->body); v++) {
        if (soft->slots[v] == PAL_NO_SLOT)
            continue;
        const dvec arm = dvec_sub(pal_get_position(soft, l->state, v), l->centre);
        const dvec gain = dvec_scale(dvec_add(l->shove, dvec_cross(l->twist, arm)), share);
        pal_put_velocity(soft, l->state, v, dvec_add(pal_get_velocity(soft, l->state, v), gain));
    }
    l->body->soft.now.history.substep = 0; /* its past no longer leads here */
    return pal_store_state(l->body, l->state);
}

static palpa_status recoil(const pal_overlap *overlap, lump lumps[2])
{
    /* With a share a of the impulse taken back, the energy falls by a work - a^2 cost / 2. */
    double work = 0, cost = 0, most = 0;
    for (size_t k = 0; k < 2; k++) {
        lump *l = lumps + k;
        PAL_TRY(weigh(l));
        const dvec impulse = overlap->impulses[k];
        l->moment =
            dvec_add(overlap->moments[k],
                     dvec_cross(dvec_sub(overlap->sides[0]->soft.origin, l->centre), impulse));
        work += dvec_dot(impulse, l->velocity) + dvec_dot(l->moment, l->spin);
        most = fmax(most, dvec_length(impulse));
        if (!l->is_free)
            continue;
        l->shove = dvec_scale(impulse, 1 / l->mass);
        l->twist = solve(l->inertia, l->moment);
        cost += dvec_dot(impulse, l->shove) + dvec_dot(l->moment, l->twist);
    }
    work = fmin(work, MOST_TAKEN * pal_easing_speed(overlap->sides) * most);
    for (size_t k = 0; k < 2 && work > 0 && cost > 0; k++)
        if (lumps[k].is_free)
            PAL_TRY(kick(lumps + k, -fmin(work / cost, 1)));
    return PALPA_OK;
}

palpa_status pal_recoil(const pal_overlap *overlap)
{
    lump lumps[2] = {{.body = overlap->sides[0]}, {.body = overlap->sides[1]}};
    const palpa_status status = recoil(overlap, lumps);
    for (size_t k = 0; k < 2; k++) {
        free(lumps[k].points);
        free(lumps[k].state);
    }
    return status;
}
