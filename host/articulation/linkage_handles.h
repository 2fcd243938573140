/* Featherstone's equations for an assembly with two handles, and how two assemblies join. The first
 * handle is the origin of its first segment, and the second is where its chain goes on:
 *
 *   a1 = first f1 + across' f2 + b1        a2 = across f1 + second f2 + b2
 *
 * A spatial vector fills six of eight lanes. Lanes are summed in one order on every processor. */
#ifndef PAL_ARTICULATION_LINKAGE_HANDLES_H
#define PAL_ARTICULATION_LINKAGE_HANDLES_H

#include "articulation/linkage_algebra.h"

/* The biases are quadratic in the spin. Those of a frozen assembly are kept for six spins, and for
 * its joints' efforts, and any other case is a sum of those. An open one has only its own case. */
#define PAL_CASES 7

#define UNROLLED _Pragma("GCC unroll 8")

typedef double lanes8 __attribute__((vector_size(64)));

typedef struct column {
    lanes8 at;
} column;

typedef struct matrix {
    column of[6];
} matrix;

typedef struct pal_response {
    matrix first, across, second;
    column biases[PAL_CASES][2];
} pal_response;

/* What is linear in the forces on the two handles, and in the cases. */
typedef struct pal_form {
    column parts[3];
} pal_form;

/* A joint's force on its far assembly, from the forces on the handles of the whole. */
typedef struct pal_law {
    matrix from_first, from_second;
    vec3 arm;      /* to the joint, from the near assembly's second handle; a branch's first */
    vec3 tail_arm; /* for a branch: from the first handle to the second */
    column biases[PAL_CASES];
} pal_law;

/* The last case has the efforts and the drift. */
typedef struct pal_hinge {
    uint32_t freedom_count;
    vec6 axes[6], drift;
    double efforts[6], armature;
    bool is_branch, is_moved, has_tail;
    const vec3 *spins; /* of the near segment, in each case */
} pal_hinge;

static const column unit_columns[PAL_CASES] = {{{1}},
                                               {{0, 1}},
                                               {{0, 0, 1}},
                                               {{0, 0, 0, 1}},
                                               {{0, 0, 0, 0, 1}},
                                               {{0, 0, 0, 0, 0, 1}},
                                               {{0, 0, 0, 0, 0, 0, 1}}};

INLINED column column_of(vec6 a)
{
    return (column){
        {a.angular.x, a.angular.y, a.angular.z, a.linear.x, a.linear.y, a.linear.z, 0, 0}};
}

INLINED vec6 vec6_of(const column *c)
{
    return make6(make3(c->at[0], c->at[1], c->at[2]), make3(c->at[3], c->at[4], c->at[5]));
}

INLINED double dot_columns(const column *a, const column *b)
{
    const lanes8 p = a->at * b->at;
    return ((p[0] + p[4]) + (p[2] + p[6])) + ((p[1] + p[5]) + (p[3] + p[7]));
}

INLINED column times_column(const matrix *m, const column *a)
{
    return (column){(m->of[0].at * a->at[0] + m->of[1].at * a->at[1]) +
                    (m->of[2].at * a->at[2] + m->of[3].at * a->at[3]) +
                    (m->of[4].at * a->at[4] + m->of[5].at * a->at[5])};
}

INLINED column row_of(const matrix *m, int i)
{
    return (column){{m->of[0].at[i], m->of[1].at[i], m->of[2].at[i], m->of[3].at[i], m->of[4].at[i],
                     m->of[5].at[i]}};
}

/* m times row i of `other`. */
INLINED column times_row(const matrix *m, const matrix *other, int i)
{
    const column *o = other->of;
    return (column){(m->of[0].at * o[0].at[i] + m->of[1].at * o[1].at[i]) +
                    (m->of[2].at * o[2].at[i] + m->of[3].at * o[3].at[i]) +
                    (m->of[4].at * o[4].at[i] + m->of[5].at * o[5].at[i])};
}

/* As motion_at(). */
INLINED column column_at(const column *motion, vec3 arm)
{
    const lanes8 m = motion->at;
    const lanes8 next = {m[0], m[1], m[2], m[1], m[2], m[0], m[6], m[7]};
    const lanes8 last = {m[0], m[1], m[2], m[2], m[0], m[1], m[6], m[7]};
    return (column){m + (next * (lanes8){0, 0, 0, arm.z, arm.x, arm.y} -
                         last * (lanes8){0, 0, 0, arm.y, arm.z, arm.x})};
}

/* Of an inverse inertia: for the acceleration `arm` further on, and for a force there. */
INLINED void move_outputs(matrix *to, const matrix *from, vec3 arm)
{
    UNROLLED
    for (int j = 0; j < 6; j++)
        to->of[j] = column_at(&from->of[j], arm);
}

INLINED void move_inputs(matrix *to, const matrix *from, vec3 arm)
{
    const lanes8 x = from->of[0].at, y = from->of[1].at, z = from->of[2].at;
    to->of[0].at = x;
    to->of[1].at = y;
    to->of[2].at = z;
    to->of[3].at = from->of[3].at + (y * arm.z - z * arm.y);
    to->of[4].at = from->of[4].at + (z * arm.x - x * arm.z);
    to->of[5].at = from->of[5].at + (x * arm.y - y * arm.x);
}

INLINED column bias_at(const column *bias, vec3 arm, vec3 spin)
{
    return (column){column_at(bias, arm).at + column_of(make6(zero3(), centripetal(spin, arm))).at};
}

/* Puts the second handle on the segment of the first. */
INLINED void spread_handles(pal_response *r, vec3 arm, const vec3 *spins, int cases)
{
    move_outputs(&r->across, &r->first, arm);
    move_inputs(&r->second, &r->across, arm);
    for (int c = 0; c < cases; c++)
        r->biases[c][1] = bias_at(&r->biases[c][0], arm, spins[c]);
}

INLINED void slide_second_handle(pal_response *r, vec3 arm, const vec3 *spins, int cases)
{
    move_outputs(&r->across, &r->across, arm);
    move_outputs(&r->second, &r->second, arm);
    move_inputs(&r->second, &r->second, arm);
    for (int c = 0; c < cases; c++)
        r->biases[c][1] = bias_at(&r->biases[c][1], arm, spins[c]);
}

/* Of one segment, at its first handle. */
INLINED void respond_alone(pal_response *r, const pal_mass *mass, const vec3 *spins, int cases)
{
    const mat3 inverse = whole_sym3(invert_sym3(mass->central));
    const vec3 back = scale3(mass->centre, -1);
    const double w = 1 / mass->amount;
    matrix central;
    central.of[0] = column_of(motion_at(make6(inverse.x, zero3()), back));
    central.of[1] = column_of(motion_at(make6(inverse.y, zero3()), back));
    central.of[2] = column_of(motion_at(make6(inverse.z, zero3()), back));
    for (int j = 3; j < 6; j++)
        central.of[j].at = unit_columns[j].at * w;
    move_inputs(&r->first, &central, back);
    for (int c = 0; c < cases; c++) {
        const vec3 turning =
            apply33(inverse, cross3(apply_sym3(mass->central, spins[c]), spins[c]));
        r->biases[c][0] = column_of(motion_at(make6(turning, centripetal(spins[c], back)), back));
    }
}

/* Turns a positive definite matrix into minus its inverse, by the sweep operator. */
INLINED void sweep_matrix(matrix *m)
{
    UNROLLED
    for (int k = 0; k < 6; k++) {
        const lanes8 others = 1 - unit_columns[k].at;
        const lanes8 pivot = (m->of[k].at * others - unit_columns[k].at) * (1 / m->of[k].at[k]);
        UNROLLED
        for (int j = 0; j < 6; j++)
            m->of[j].at = j == k ? pivot : m->of[j].at * others - pivot * m->of[j].at[k];
    }
}

/* Takes the inertia with which two handles resist being parted to what is left of it once the joint
 * is free. Returns the force of its efforts. Freedom k then accelerates by gains[k] . gap +
 * offsets[k], where `gap` is how fast the handles would part by themselves. */
INLINED column free_joint(const pal_hinge *hinge, matrix *inertia, column *gains, double *offsets)
{
    column force = {{0}};
    for (uint32_t k = hinge->freedom_count; k--;) {
        const column axis = column_of(hinge->axes[k]), momentum = times_column(inertia, &axis);
        const double pivot = 1 / (dot_columns(&axis, &momentum) + hinge->armature);
        offsets[k] = (hinge->efforts[k] - dot_columns(&axis, &force)) * pivot;
        gains[k].at = momentum.at * pivot;
        force.at += momentum.at * offsets[k];
        UNROLLED
        for (int j = 0; j < 6; j++)
            inertia->of[j].at -= gains[k].at * momentum.at[j];
    }
    for (uint32_t k = 1; k < hinge->freedom_count; k++) {
        const column gain = gains[k];
        for (uint32_t j = 0; j < k; j++) {
            const double share = dot6(vec6_of(&gain), hinge->axes[j]);
            gains[k].at -= gains[j].at * share;
            offsets[k] -= offsets[j] * share;
        }
    }
    return force;
}

/* Makes `near` the whole. The law comes with its arms. `rates` get the joint's accelerations. */
INLINED void join_responses(pal_response *restrict near, const pal_response *restrict far,
                            const pal_hinge *hinge, int cases, pal_law *restrict law,
                            pal_form *restrict rates)
{
    const bool goes_on = hinge->has_tail && !hinge->is_branch;
    if (hinge->is_branch)
        spread_handles(near, law->arm, hinge->spins, cases);
    else if (hinge->is_moved)
        slide_second_handle(near, law->arm, hinge->spins, cases);

    matrix inertia, back;
    UNROLLED
    for (int j = 0; j < 6; j++) {
        inertia.of[j].at = near->second.of[j].at + far->first.of[j].at;
        back.of[j] = row_of(&near->across, j);
    }
    sweep_matrix(&inertia);
    UNROLLED
    for (int j = 0; j < 6; j++)
        inertia.of[j].at = -inertia.of[j].at;
    column gains[6], gaps[PAL_CASES];
    double offsets[6];
    const column driven = free_joint(hinge, &inertia, gains, offsets);

    for (int c = 0; c < cases; c++) {
        const bool is_last = c == cases - 1;
        gaps[c].at = far->biases[c][0].at - near->biases[c][1].at;
        if (is_last)
            gaps[c].at -= column_of(hinge->drift).at;
        law->biases[c].at =
            (is_last ? driven.at : (lanes8){0}) - times_column(&inertia, &gaps[c]).at;
        near->biases[c][0].at -= times_column(&back, &law->biases[c]).at;
        if (goes_on)
            near->biases[c][1].at =
                far->biases[c][1].at + times_column(&far->across, &law->biases[c]).at;
    }
    for (uint32_t k = 0; k < hinge->freedom_count; k++) {
        rates[k].parts[0].at = -times_column(&back, &gains[k]).at;
        rates[k].parts[1] = goes_on ? times_column(&far->across, &gains[k]) : (column){{0}};
        rates[k].parts[2] = (column){{0}};
        for (int c = 0; c < cases; c++)
            rates[k].parts[2].at[c] =
                dot_columns(&gains[k], &gaps[c]) + (c == cases - 1 ? offsets[k] : 0);
    }
    UNROLLED
    for (int j = 0; j < 6; j++) {
        law->from_first.of[j] = times_column(&inertia, &near->across.of[j]);
        near->first.of[j].at -= times_column(&back, &law->from_first.of[j]).at;
    }
    if (goes_on) {
        UNROLLED
        for (int j = 0; j < 6; j++) {
            law->from_second.of[j].at = -times_row(&inertia, &far->across, j).at;
            near->across.of[j] = times_column(&far->across, &law->from_first.of[j]);
            near->second.of[j].at =
                far->second.of[j].at + times_column(&far->across, &law->from_second.of[j]).at;
        }
    } else if (hinge->has_tail) {
        spread_handles(near, law->tail_arm, hinge->spins, cases);
    }
}

INLINED double form_value(const pal_form *form, const pal_form *input)
{
    const lanes8 p = form->parts[0].at * input->parts[0].at +
                     form->parts[1].at * input->parts[1].at +
                     form->parts[2].at * input->parts[2].at;
    return ((p[0] + p[4]) + (p[2] + p[6])) + ((p[1] + p[5]) + (p[3] + p[7]));
}

/* From the forces on the whole, those on its halves, and the joint's accelerations. */
INLINED void split_forces(const pal_law *law, const pal_form *rates, const pal_hinge *hinge,
                          int cases, const pal_form *forces, pal_form *near, pal_form *far,
                          double *accelerations)
{
    pal_form input = *forces;
    if (hinge->is_branch && hinge->has_tail)
        input.parts[0].at += column_of(force_from(vec6_of(&input.parts[1]), law->tail_arm)).at;
    if (hinge->is_branch || !hinge->has_tail)
        input.parts[1] = (column){{0}};
    column force = times_column(&law->from_first, &input.parts[0]);
    if (hinge->has_tail && !hinge->is_branch)
        force.at += times_column(&law->from_second, &input.parts[1]).at;
    for (int c = 0; c < cases; c++)
        force.at += law->biases[c].at * input.parts[2].at[c];
    for (uint32_t k = 0; k < hinge->freedom_count; k++)
        accelerations[k] = form_value(&rates[k], &input);

    const column back = hinge->is_branch || hinge->is_moved
                            ? column_of(force_from(vec6_of(&force), law->arm))
                            : force;
    *near = input;
    near->parts[!hinge->is_branch].at =
        (hinge->is_branch ? input.parts[0].at : (lanes8){0}) - back.at;
    *far = input;
    far->parts[0] = force;
}

#endif
