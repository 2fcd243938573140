#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "robot.h"

enum {
    MOST_NUMBERS = 1 << 26, /* in each array of a batch */
    /* A call can be too short for the clock, so a timed run makes enough for so many joints. */
    JOINTS_IN_A_RUN = 2000
};

/* s: joints are chosen by the speeds that they would have after this. */
#define CHOICE_STEP 0.01

static char *state_path, *batch_text, *active_text;

static struct poptOption options[] = {
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_robot_options, 0, NULL, NULL},
    {"state", 0, POPT_ARG_STRING, (void *)&state_path, 0,
     "a file with q, v and tau by joint; what it leaves out is 0", "JSON"},
    {"batch", 0, POPT_ARG_STRING, (void *)&batch_text, 0,
     "solve B states on the device: that one, and others around it", "B"},
    {"active", 0, POPT_ARG_STRING, (void *)&active_text, 0,
     "let only K joints move: those with the most motion", "K"},
    POPT_TABLEEND};

typedef struct job {
    size_t states, in_doubles;
    size_t calls;     /* in a timed run */
    double *state[3]; /* q, v and tau, for each state */
    double *qdd;
    palpa_robot_solver *solver;
    palpa_robot_batch *batch;
    size_t active;
    palpa_linkage *linkage;
} job;

static cli_code solve_state(cli_call *call, void *data)
{
    (void)call;
    const job *j = data;
    palpa_error error;
    palpa_status status = PALPA_OK;
    for (size_t i = 0; status == PALPA_OK && i < j->calls; i++)
        status = palpa_find_accelerations(j->solver, j->state[0], j->state[1], j->state[2], NULL,
                                          j->qdd, &error);
    return cli_check(status, error.message);
}

/* The library cannot know by which option a robot gets a density. */
static cli_code check_creation(palpa_status status, const char *message)
{
    if (status != PALPA_OK && strstr(message, "a density"))
        return cli_report(CLI_FAILED, "%s, such as --density 2700 for aluminium", message);
    return cli_check(status, message);
}

/* Each prepare_ function gives the work that is to be timed. */
static cli_code prepare_state(cli_call *call, job *j, cli_job *work)
{
    j->calls = JOINTS_IN_A_RUN / (palpa_describe_robot(call->robot)->speed_count + 1) + 1;
    work->run = solve_state;
    palpa_error error;
    return check_creation(palpa_create_robot_solver(call->robot, &j->solver, &error),
                          error.message);
}

/* The state is set anew, since a linkage keeps its poses from call to call. */
static cli_code solve_hybrid(cli_call *call, void *data)
{
    (void)call;
    const job *j = data;
    const palpa_linkage_input input = {.efforts = j->state[2]};
    palpa_error error;
    palpa_status status = PALPA_OK;
    for (size_t i = 0; status == PALPA_OK && i < j->calls; i++) {
        status = palpa_set_linkage_state(j->linkage, NULL, j->state[1], &error);
        if (status == PALPA_OK)
            status = palpa_find_linkage_accelerations(j->linkage, &input, PALPA_ACTIVE_JOINTS,
                                                      j->qdd, &error);
    }
    return cli_check(status, error.message);
}

/* Chooses the joints. The others lose their speeds, and these keep the ones that were given. */
static palpa_status choose_joints(const cli_call *call, job *j, bool *is_active, palpa_error *error)
{
    palpa_linkage_def def = palpa_default_linkage_def();
    def.active = j->active;
    def.ignores_springs = true;
    const palpa_linkage_input input = {.efforts = j->state[2]};
    palpa_status status = palpa_create_linkage(call->robot, &def, &j->linkage, error);
    if (status == PALPA_OK)
        status = palpa_set_linkage_state(j->linkage, j->state[0], j->state[1], error);
    if (status == PALPA_OK)
        status = palpa_choose_active_joints(j->linkage, CHOICE_STEP, &input, error);
    palpa_read_active_joints(j->linkage, is_active);
    return status == PALPA_OK ? palpa_set_active_joints(j->linkage, is_active, error) : status;
}

static cli_code prepare_hybrid(cli_call *call, job *j, cli_job *work)
{
    const palpa_robot_info *info = palpa_describe_robot(call->robot);
    j->calls = JOINTS_IN_A_RUN / (info->speed_count + 1) + 1;
    work->run = solve_hybrid;
    bool *is_active = calloc(info->def.link_count, sizeof *is_active);
    if (!is_active)
        return cli_report(CLI_FAILED, "out of host memory");
    palpa_error error;
    const palpa_status status = choose_joints(call, j, is_active, &error);
    free(is_active);
    return check_creation(status, error.message);
}

static cli_code solve_batch(cli_call *call, void *data)
{
    job *j = data;
    return cli_check_in(
        call, palpa_find_batch_accelerations(j->batch, palpa_doubles(j->state[0], j->states),
                                             palpa_doubles(j->state[1], j->states),
                                             palpa_doubles(j->state[2], j->states), NULL,
                                             palpa_doubles(j->qdd, j->states), &j->in_doubles));
}

static cli_code prepare_batch(cli_call *call, job *j, cli_job *work)
{
    work->run = solve_batch;
    const palpa_status status = palpa_create_robot_batch(call->context, call->robot, &j->batch);
    return check_creation(status, palpa_context_message(call->context));
}

/* The states after the first differ from it by up to 1 in each number. */
static cli_code make_states(const cli_call *call, job *j)
{
    const palpa_robot_info *info = palpa_describe_robot(call->robot);
    if (info->coordinate_count * j->states > MOST_NUMBERS)
        return cli_report(CLI_FAILED, "--batch is %zu, but at most %zu states of this robot fit",
                          j->states, MOST_NUMBERS / info->coordinate_count);
    const size_t widths[3] = {info->coordinate_count, info->speed_count, info->speed_count};
    for (size_t a = 0; a < 3; a++)
        j->state[a] = calloc(j->states * widths[a] + 1, sizeof(double));
    j->qdd = calloc(j->states * info->speed_count + 1, sizeof(double));
    if (!j->state[0] || !j->state[1] || !j->state[2] || !j->qdd)
        return cli_report(CLI_FAILED, "out of host memory");
    CLI_TRY(cli_read_state(call, state_path, j->state));
    unsigned short seed[3] = {1, 2, 3};
    for (size_t a = 0; a < 3; a++)
        for (size_t i = widths[a]; i < j->states * widths[a]; i++)
            j->state[a][i] = j->state[a][i % widths[a]] + (2 * erand48(seed) - 1);
    return CLI_DONE;
}

static void report(cli_call *call, const job *j, double ms)
{
    const palpa_robot_info *info = palpa_describe_robot(call->robot);
    cli_set(call, "dofs", json_integer((json_int_t)info->speed_count));
    cli_set(call, "states", json_integer((json_int_t)j->states));
    cli_print(call, "%s\n  Accelerations%s:\n", info->def.name,
              j->states > 1 ? ", in the first state" : "");
    cli_report_accelerations(call, j->qdd);
    if (j->batch) {
        cli_set(call, "in_doubles", json_integer((json_int_t)j->in_doubles));
        cli_set(call, "ms_per_state", json_real(ms / (double)j->states));
        cli_print(call, "  states     %zu, of which the host took %zu in doubles\n", j->states,
                  j->in_doubles);
    }
    if (j->linkage) {
        const size_t active = palpa_read_active_joints(j->linkage, NULL);
        cli_set(call, "active", json_integer((json_int_t)active));
        cli_print(call, "  active     %zu\n", active);
        const char *note = palpa_linkage_note(j->linkage);
        if (note) {
            cli_set(call, "note", json_string(note));
            cli_print(call, "  note       %s\n", note);
        }
    }
    const char *device = j->batch ? palpa_context_device(call->context)->name : "host";
    cli_set(call, "device", json_string(device));
    cli_set(call, "ms", json_real(ms));
    cli_set(call, "prepare_ms", json_real(call->prepare_ms));
    cli_print(call, "  time       %.3g ms, after %.3g ms to prepare\n  device     %s\n", ms,
              call->prepare_ms, device);
}

static cli_code find_accelerations(cli_call *call, job *j)
{
    CLI_TRY(cli_open_robot(call, CLI_ROBOT_DYNAMICS));
    CLI_TRY(make_states(call, j));
    if (batch_text || call->device)
        CLI_TRY(cli_open_context(call));

    cli_job work = {.data = j};
    const double start = cli_now_ms();
    CLI_TRY(batch_text    ? prepare_batch(call, j, &work)
            : active_text ? prepare_hybrid(call, j, &work)
                          : prepare_state(call, j, &work));
    call->prepare_ms += cli_now_ms() - start;
    double ms = 0;
    CLI_TRY(cli_time_job(call, work, &ms));
    report(call, j, ms / (double)j->calls);
    return CLI_DONE;
}

static cli_code run(cli_call *call)
{
    double states = 1;
    if (!cli_parse_numbers(batch_text, 1, &states) || states != floor(states) || states < 1 ||
        states > MOST_NUMBERS)
        return cli_report(CLI_BAD_USAGE, "--batch is \"%s\", but must be a count from 1 to %d",
                          batch_text, MOST_NUMBERS);
    double active = 1;
    if (!cli_parse_numbers(active_text, 1, &active) || active != floor(active) || active < 1 ||
        active > PALPA_MAX_LINKS)
        return cli_report(CLI_BAD_USAGE, "--active is \"%s\", but must be a count from 1 to %d",
                          active_text, PALPA_MAX_LINKS);
    if (active_text && batch_text)
        return cli_report(CLI_BAD_USAGE, "--active is for one state; leave out --batch");
    job j = {.states = (size_t)states, .calls = 1, .active = (size_t)active};
    const cli_code code = find_accelerations(call, &j);
    palpa_destroy_robot_solver(j.solver);
    palpa_destroy_robot_batch(j.batch);
    palpa_destroy_linkage(j.linkage);
    for (size_t a = 0; a < 3; a++)
        free(j.state[a]);
    free(j.qdd);
    return code;
}

const cli_command cli_robot_dynamics = {
    .name = "robot dynamics",
    .operands = {"URDF"},
    .summary = "Find the joints' accelerations, under gravity and their efforts",
    .example = "palpa robot dynamics panda.urdf --state state.json",
    .options = options,
    .run = run};
