#include "articulation/linkage_state.h"

#include <string.h>

#include "articulation/linkage.h"

/* After q and v come these, and then the numbers of each segment. */
enum {
    BY_HAND,
    COUNTDOWN,
    LOAD_MARK,
    HEAD_COUNT
};
enum {
    ACTIVE,
    TENSION,
    MODE,
    COMPENSATES,
    STIFFNESS,
    DAMPING,
    TARGET,
    MEMORY = TARGET + 4,
    LIMB_COUNT = MEMORY + PAL_MEMORY_COUNT
};

static size_t head_of(const palpa_robot *robot)
{
    return robot->info.coordinate_count + robot->info.speed_count;
}

size_t pal_linkage_state_count(const palpa_robot *robot)
{
    return head_of(robot) + HEAD_COUNT + (size_t)LIMB_COUNT * robot->segment_count;
}

void pal_save_linkage(palpa_linkage *linkage, double *numbers)
{
    palpa_read_linkage_state(linkage, numbers, numbers + linkage->robot->info.coordinate_count);
    double *at = numbers + head_of(linkage->robot);
    at[BY_HAND] = linkage->is_chosen_by_hand;
    at[COUNTDOWN] = linkage->countdown;
    at[LOAD_MARK] = linkage->load_mark;
    at += HEAD_COUNT;
    for (uint32_t s = 0; s < linkage->count; s++, at += LIMB_COUNT) {
        const pal_limb *limb = &linkage->limbs[s];
        at[ACTIVE] = limb->is_active;
        at[TENSION] = limb->tension;
        at[MODE] = limb->motor.mode;
        at[COMPENSATES] = limb->motor.compensates_gravity;
        at[STIFFNESS] = limb->motor.stiffness;
        at[DAMPING] = limb->motor.damping;
        memcpy(at + TARGET, limb->motor.target, sizeof limb->motor.target);
        memcpy(at + MEMORY, limb->memory, sizeof limb->memory);
    }
}

bool pal_moves_all_joints(const palpa_robot *robot, const double *numbers)
{
    const double *head = numbers + head_of(robot);
    for (size_t s = 0; s < robot->segment_count; s++)
        if (robot->segments[s].type != PALPA_FIXED_JOINT &&
            head[HEAD_COUNT + LIMB_COUNT * s + ACTIVE] != 1)
            return false;
    return head[BY_HAND] == 0;
}

static bool is_count(double number, double most)
{
    return number >= 0 && number <= most && number == floor(number);
}

static palpa_motor motor_at(const double *at)
{
    palpa_motor motor = {.mode = (palpa_motor_mode)at[MODE],
                         .stiffness = at[STIFFNESS],
                         .damping = at[DAMPING],
                         .compensates_gravity = at[COMPENSATES] != 0};
    memcpy(motor.target, at + TARGET, sizeof motor.target);
    return motor;
}

static palpa_status check_limb(const palpa_linkage *linkage, uint32_t s, const double *limbs,
                               const double *v, palpa_error *error)
{
    const pal_limb *limb = &linkage->limbs[s];
    const double *at = limbs + (size_t)LIMB_COUNT * s;
    bool is_sound = pal_are_bounded(at, LIMB_COUNT) && is_count(at[ACTIVE], 1) &&
                    is_count(at[COMPENSATES], 1) && is_count(at[MODE], PALPA_MOTOR_TORQUE) &&
                    at[TENSION] >= 0 &&
                    at[ACTIVE] == limbs[(size_t)LIMB_COUNT * limb->segment->leader + ACTIVE] &&
                    (limb->freedom_count % 6 || at[ACTIVE] == limb->is_active);
    for (uint32_t k = 0; k < limb->freedom_count; k++)
        is_sound &= at[ACTIVE] != 0 || v[limb->segment->first_v + k] == 0;
    if (!is_sound)
        return PAL_REFUSE_LINKAGE(error, "the saved state of link %u is damaged",
                                  limb->segment->link);
    const palpa_motor motor = motor_at(at);
    return pal_check_motor(linkage, s, &motor, error);
}

palpa_status pal_restore_linkage(palpa_linkage *linkage, const double *numbers, palpa_error *error)
{
    const double *v = numbers + linkage->robot->info.coordinate_count;
    const double *head = numbers + head_of(linkage->robot), *at = head + HEAD_COUNT;
    PAL_TRY(pal_check_linkage_state(linkage, numbers, v, error));
    if (!is_count(head[BY_HAND], 1) || !is_count(head[COUNTDOWN], UINT32_MAX) ||
        !is_count(head[LOAD_MARK], UINT32_MAX))
        return PAL_REFUSE_LINKAGE(error, "the saved choice of joints is damaged");
    for (uint32_t s = 0; s < linkage->count; s++)
        PAL_TRY(check_limb(linkage, s, at, v, error));

    pal_put_coordinates(linkage, numbers);
    memcpy(linkage->v, v, linkage->robot->info.speed_count * sizeof *v);
    linkage->is_chosen_by_hand = head[BY_HAND] != 0;
    linkage->countdown = (uint32_t)head[COUNTDOWN];
    linkage->load_mark = (uint32_t)head[LOAD_MARK];
    for (uint32_t s = 0; s < linkage->count; s++, at += LIMB_COUNT) {
        pal_limb *limb = &linkage->limbs[s];
        pal_set_joint_active(linkage, s, at[ACTIVE] != 0);
        if (limb->motor.mode != PALPA_MOTOR_OFF || at[MODE] != PALPA_MOTOR_OFF)
            pal_forget_response(linkage, s);
        limb->tension = at[TENSION];
        limb->motor = motor_at(at);
        memcpy(limb->memory, at + MEMORY, sizeof limb->memory);
    }
    linkage->is_placed = false;
    return PALPA_OK;
}
