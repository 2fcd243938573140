/* Exact dynamics of one state, by the kernels' passes in doubles. */
#define REAL_IS_DOUBLE
#include <stdlib.h>

#include "articulation/stage_passes.h"
#include "articulation/stages.h"
#include "runtime/float_mode.h"
#include "runtime/wide.h"

struct palpa_robot_solver {
    const palpa_robot *robot;
    pal_stages stages;
    stage_work work;
    double *zeros; /* as many as v has */
    frame *places; /* of the stages in the robot's frame; NULL until there are loads */
};

/* One call's arguments. */
typedef struct problem {
    const double *q, *v, *given; /* the last is tau, or for inverse dynamics qdd */
    const palpa_robot_forces *forces;
    bool is_inverse;
    double *found;
} problem;

static const palpa_robot_forces default_forces = {.size = sizeof default_forces,
                                                  .gravity = {0, 0, -9.81}};

palpa_robot_forces palpa_default_robot_forces(void)
{
    return default_forces;
}

static palpa_status fill_solver(palpa_robot_solver *solver, palpa_error *error)
{
    PAL_TRY(pal_check_masses(solver->robot, error));
    PAL_TRY(pal_make_stages(solver->robot, &solver->stages, error));
    const pal_stages *stages = &solver->stages;
    solver->work = (stage_work){stages->counts, stages->stages, stages->constants,
                                calloc(count_work_numbers(stages->counts), sizeof(double))};
    solver->zeros = calloc((size_t)stages->counts.speeds + 1, sizeof(double));
    return solver->work.numbers && solver->zeros ? PALPA_OK : PAL_NO_MEMORY(error);
}

palpa_status palpa_create_robot_solver(const palpa_robot *robot, palpa_robot_solver **solver,
                                       palpa_error *error)
{
    if (solver)
        *solver = NULL;
    if (!robot || !solver)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "robot dynamics: %s is NULL",
                        robot ? "the place for the solver" : "the robot");
    palpa_robot_solver *made = calloc(1, sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(error);
    made->robot = robot;
    const fenv_t mode = pal_enter_default_mode();
    const palpa_status status = pal_leave_default_mode(&mode, fill_solver(made, error));
    if (status == PALPA_OK)
        *solver = made;
    else
        palpa_destroy_robot_solver(made);
    return status;
}

void palpa_destroy_robot_solver(palpa_robot_solver *solver)
{
    if (!solver)
        return;
    pal_free_stages(&solver->stages);
    free(solver->work.numbers);
    free(solver->zeros);
    free(solver->places);
    free(solver);
}

const pal_stages *pal_solver_stages(const palpa_robot_solver *solver)
{
    return &solver->stages;
}

static bool is_finite3(const double *a)
{
    return dvec_is_finite(dvec_at(a, 0));
}

palpa_status pal_check_robot_forces(const palpa_robot *robot, const palpa_robot_forces **forces,
                                    palpa_error *error)
{
    const palpa_robot_forces *f = *forces;
    if (!f) {
        *forces = &default_forces;
        return PALPA_OK;
    }
    PAL_TRY(pal_check_size(error, &f->size, sizeof *f, "start from palpa_default_robot_forces()"));
    if (!is_finite3(f->gravity))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "robot dynamics: gravity is not finite");
    if (f->load_count && !f->loads)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "robot dynamics: load_count is %zu, but loads is NULL", f->load_count);
    for (size_t i = 0; i < f->load_count; i++) {
        const palpa_link_load *load = &f->loads[i];
        if (load->link >= robot->info.def.link_count)
            return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                            "robot dynamics: load %zu is on link %u, but there are %zu, numbered "
                            "from 0",
                            i, load->link, robot->info.def.link_count);
        if (!is_finite3(load->point) || !is_finite3(load->force) || !is_finite3(load->torque))
            return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "robot dynamics: load %zu is not finite",
                            i);
    }
    return PALPA_OK;
}

static void add_loads(const palpa_robot_solver *solver, const palpa_robot_forces *forces)
{
    const stage_work *w = &solver->work;
    frame *places = solver->places, *piled = places + w->counts.stages;
    piled[0] = make_frame(diagonal33(1), zero3());
    for (uint32_t i = 0; i < w->counts.stages; i++) {
        places[i] = compose_frames(piled[w->stages[i].parent_pile], get_frame(stage_numbers(w, i)));
        piled[w->stages[i].pile] = places[i];
    }
    for (size_t i = 0; i < forces->load_count; i++) {
        const palpa_link_load *load = &forces->loads[i];
        const uint32_t end = solver->stages.ends[solver->robot->seats[load->link].segment];
        if (end == 0) /* on a fixed base */
            continue;
        const frame at_point =
            make_frame(places[end - 1].axes, sub3(places[end - 1].origin, constant3(load->point)));
        const vec6 force = make6(constant3(load->torque), constant3(load->force));
        double *own = stage_numbers(w, end - 1);
        put6(own, AT_BIAS, sub6(get6(own, AT_BIAS), force_to_child(at_point, force)));
    }
}

static void find_efforts(const stage_work *w, vec3 lift, const double *qdd)
{
    for (uint32_t i = 0; i < w->counts.stages; i++)
        stage_numbers(w, i)[AT_ANSWER] = constants_of(w, i)[GEAR_RATIO] * qdd[w->stages[i].speed];
    spend_efforts(w, lift);
}

/* Returns false, and delivers nothing, unless the answer is finite. */
PAL_WIDEST static bool run_passes(const palpa_robot_solver *solver, const problem *p)
{
    const stage_work work = solver->work, *w = &work;
    const vec3 lift = sub3(zero3(), constant3(p->forces->gravity));
    place_stages(w, p->q, p->v, p->is_inverse ? solver->zeros : p->given);
    if (p->forces->has_springs)
        add_springs(w, p->q, p->v);
    if (p->forces->load_count)
        add_loads(solver, p->forces);
    if (p->is_inverse)
        find_efforts(w, lift, p->given);
    else
        accelerate_stages(w, lift);

    bool is_finite = true;
    for (uint32_t i = 0; i < w->counts.stages; i++)
        is_finite &= fabs(stage_numbers(w, i)[p->is_inverse ? AT_EFFORT : AT_ANSWER]) < 1e300;
    if (!is_finite)
        return false;
    for (uint32_t i = 0; i < w->counts.stages; i++)
        if (!(w->stages[i].flags & STAGE_FOLLOWS))
            p->found[w->stages[i].speed] = p->is_inverse ? 0 : stage_numbers(w, i)[AT_ANSWER];
    for (uint32_t i = 0; p->is_inverse && i < w->counts.stages; i++)
        p->found[w->stages[i].speed] -=
            constants_of(w, i)[GEAR_RATIO] * stage_numbers(w, i)[AT_EFFORT];
    return true;
}

/* The stage at which the elimination first met no inertia, or else the count of stages. */
static uint32_t find_idle_stage(const stage_work *w)
{
    for (uint32_t i = w->counts.stages; i-- > 0;) {
        const double *own = stage_numbers(w, i);
        if (isnan(own[AT_YIELD]))
            return is_finite3(own + AT_COLUMN) ? i : w->counts.stages;
    }
    for (uint32_t g = 0; g < w->counts.gears; g++)
        for (uint32_t i = 0; isnan(gear_numbers(w, g)[GEAR_YIELD]) && i < w->counts.stages; i++)
            if ((w->stages[i].flags & (STAGE_GEARED | STAGE_FOLLOWS)) == STAGE_GEARED &&
                w->stages[i].gear == g)
                return i;
    return w->counts.stages;
}

static palpa_status check_finite(const double *numbers, uint32_t count, const char *what,
                                 palpa_error *error)
{
    for (uint32_t i = 0; i < count; i++)
        if (!isfinite(numbers[i]))
            return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "robot dynamics: %s[%u] is %g", what, i,
                            numbers[i]);
    return PALPA_OK;
}

/* Any bad number reaches the answer, so the input needs a look only when that is not finite. */
static palpa_status explain_failure(const palpa_robot_solver *solver, const problem *p,
                                    palpa_error *error)
{
    const stage_counts counts = solver->work.counts;
    PAL_TRY(pal_check_coordinates(solver->robot, p->q, "robot dynamics: q", error));
    PAL_TRY(check_finite(p->v, counts.speeds, "v", error));
    PAL_TRY(check_finite(p->given, counts.speeds, p->is_inverse ? "qdd" : "tau", error));
    const uint32_t idle = p->is_inverse ? counts.stages : find_idle_stage(&solver->work);
    if (idle == counts.stages)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "robot dynamics: the answer overflows; check the state and its units");
    uint32_t segment = 0;
    while (solver->stages.ends[segment] <= idle)
        segment++;
    return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                    "robot dynamics: %s has nothing to move at these "
                    "coordinates, so its acceleration is not defined; give the link mass and "
                    "rotational inertia",
                    pal_joint_label(solver->robot, solver->robot->segments[segment].link).text);
}

static palpa_status solve(palpa_robot_solver *solver, problem p, palpa_error *error)
{
    if (!solver)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "robot dynamics: the solver is NULL");
    const stage_counts counts = solver->work.counts;
    PAL_TRY(pal_check_robot_forces(solver->robot, &p.forces, error));
    if (counts.stages == 0)
        return PALPA_OK;
    if (!p.q || !p.found)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "robot dynamics: %s is NULL",
                        p.q ? "the place for the answer" : "q");
    if (p.forces->load_count && !solver->places) {
        solver->places = calloc((size_t)counts.stages + counts.piles, sizeof *solver->places);
        if (!solver->places)
            return PAL_NO_MEMORY(error);
    }
    p.v = p.v ? p.v : solver->zeros;
    p.given = p.given ? p.given : solver->zeros;
    if (pal_is_surely_default_mode())
        return run_passes(solver, &p) ? PALPA_OK : explain_failure(solver, &p, error);
    const fenv_t mode = pal_enter_default_mode();
    return pal_leave_default_mode(
        &mode, run_passes(solver, &p) ? PALPA_OK : explain_failure(solver, &p, error));
}

palpa_status palpa_find_accelerations(palpa_robot_solver *solver, const double *q, const double *v,
                                      const double *tau, const palpa_robot_forces *forces,
                                      double *qdd, palpa_error *error)
{
    return solve(solver, (problem){q, v, tau, forces, false, qdd}, error);
}

palpa_status palpa_find_efforts(palpa_robot_solver *solver, const double *q, const double *v,
                                const double *qdd, const palpa_robot_forces *forces, double *tau,
                                palpa_error *error)
{
    return solve(solver, (problem){q, v, qdd, forces, true, tau}, error);
}
