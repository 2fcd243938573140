/* The equations and the acceleration metric of frozen assemblies. */
#include "articulation/linkage_conquest.h"
#include "runtime/wide.h"

static const vec3 case_spins[PAL_CASES] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 1, 1},
                                           {1, 0, 1}, {1, 1, 0}, {0, 0, 0}};

/* How much of each case makes this spin, with this share of the efforts. */
INLINED column cases_of(vec3 spin, double efforts)
{
    const double yz = spin.y * spin.z, zx = spin.z * spin.x, xy = spin.x * spin.y;
    return (column){{spin.x * spin.x - zx - xy, spin.y * spin.y - xy - yz,
                     spin.z * spin.z - yz - zx, yz, zx, xy, efforts}};
}

INLINED matrix spatial_axes(mat3 axes)
{
    const vec3 o = zero3();
    return (matrix){{column_of(make6(axes.x, o)), column_of(make6(axes.y, o)),
                     column_of(make6(axes.z, o)), column_of(make6(o, axes.x)),
                     column_of(make6(o, axes.y)), column_of(make6(o, axes.z))}};
}

/* r m r' */
INLINED void turn_matrix(matrix *to, const matrix *r, const matrix *m)
{
    column half[6];
    UNROLLED
    for (int j = 0; j < 6; j++)
        half[j] = times_column(r, &m->of[j]);
    UNROLLED
    for (int j = 0; j < 6; j++) {
        const int i = j < 3 ? 0 : 3;
        to->of[j].at = half[i].at * r->of[i].at[j] + half[i + 1].at * r->of[i + 1].at[j] +
                       half[i + 2].at * r->of[i + 2].at[j];
    }
}

/* Into outer axes, in which the cases have these spins. */
INLINED void turn_response(pal_response *to, const pal_response *from, bool has_tail,
                           const mat3 *axes, const vec3 *spins, int cases)
{
    const matrix r = spatial_axes(*axes);
    turn_matrix(&to->first, &r, &from->first);
    if (has_tail) {
        turn_matrix(&to->across, &r, &from->across);
        turn_matrix(&to->second, &r, &from->second);
    }
    for (int c = 0; c < cases; c++) {
        const column shares = cases_of(apply_transposed33(*axes, spins[c]), c == cases - 1);
        for (int handle = 0; handle <= has_tail; handle++) {
            column sum = {{0}};
            UNROLLED
            for (int i = 0; i < PAL_CASES; i++)
                sum.at += from->biases[i][handle].at * shares.at[i];
            to->biases[c][handle] = times_column(&r, &sum);
        }
    }
}

/* Takes a pal_form of inputs from an assembly's axes to those of its far half. */
typedef struct descent {
    matrix back;
    column cases[PAL_CASES];
} descent;

INLINED descent descent_to(const mat3 *axes)
{
    descent d = {.back = spatial_axes(transpose33(*axes))};
    for (int c = 0; c < PAL_CASES; c++)
        d.cases[c] = cases_of(apply_transposed33(*axes, case_spins[c]), c == PAL_CASES - 1);
    return d;
}

INLINED void descend(const descent *d, pal_form *input)
{
    column shares = {{0}};
    UNROLLED
    for (int c = 0; c < PAL_CASES; c++)
        shares.at += d->cases[c].at * input->parts[2].at[c];
    *input = (pal_form){{times_column(&d->back, &input->parts[0]),
                         times_column(&d->back, &input->parts[1]), shares}};
}

INLINED int part_of(int input)
{
    return input < 12 ? input / 6 : 2;
}

INLINED double entry_of(const pal_form *form, int input)
{
    return form->parts[part_of(input)].at[input - 6 * part_of(input)];
}

INLINED void add_form(pal_form *sum, const pal_form *form, double share)
{
    UNROLLED
    for (int p = 0; p < 3; p++)
        sum->parts[p].at += form->parts[p].at * share;
}

/* The sum of the forms, each times its entry of `shares`. */
INLINED pal_form combine_forms(const pal_form *forms, const pal_form *shares)
{
    pal_form sum = {0};
    _Pragma("GCC unroll 19") for (int i = 0; i < PAL_INPUTS; i++)
        add_form(&sum, &forms[i], entry_of(shares, i));
    return sum;
}

/* Adds a half's metric. `images` are its inputs, for each unit input of the whole. */
INLINED void add_metric(pal_form *metric, const pal_form *of_half, const pal_form *images)
{
    pal_form rows[PAL_INPUTS] = {0};
    for (int i = 0; i < PAL_INPUTS; i++)
        _Pragma("GCC unroll 19") for (int j = 0; j < PAL_INPUTS; j++) rows[j]
            .parts[part_of(i)]
            .at[i - 6 * part_of(i)] = entry_of(&images[i], j);
    for (int i = 0; i < PAL_INPUTS; i++) {
        const pal_form weighed = combine_forms(of_half, &images[i]);
        const pal_form gain = combine_forms(rows, &weighed);
        add_form(&metric[i], &gain, 1);
    }
}

INLINED void find_metric(const palpa_linkage *linkage, uint32_t joint, const pal_hinge *hinge)
{
    const pal_conquest *c = linkage->conquest;
    const pal_assembly *node = &linkage->nodes[joint];
    pal_frozen *frozen = &c->frozen[joint];
    const descent d = descent_to(&frozen->far_axes);
    pal_form images[2][PAL_INPUTS], rates[3] = {0};
    for (int i = 0; i < PAL_INPUTS; i++) {
        pal_form unit = {0};
        double accelerations[3];
        unit.parts[part_of(i)] = unit_columns[i - 6 * part_of(i)];
        split_forces(&frozen->law, c->frozen_rates + c->first_rates[joint], hinge, PAL_CASES, &unit,
                     &images[0][i], &images[1][i], accelerations);
        descend(&d, &images[1][i]);
        for (uint32_t k = 0; k < hinge->freedom_count; k++)
            rates[k].parts[part_of(i)].at[i - 6 * part_of(i)] = accelerations[k];
    }
    for (int i = 0; i < PAL_INPUTS; i++) {
        frozen->metric[i] = (pal_form){0};
        for (uint32_t k = 0; k < hinge->freedom_count; k++)
            add_form(&frozen->metric[i], &rates[k], entry_of(&rates[k], i));
    }
    for (int side = 0; side < 2; side++) {
        const uint32_t half = side ? node->far : node->near;
        if (half < linkage->count)
            add_metric(frozen->metric, c->frozen[half].metric, images[side]);
    }
}

INLINED vec3 tail_arm_of(const palpa_linkage *linkage, const pal_assembly *node)
{
    return node->tail == PAL_NONE
               ? zero3()
               : spot_point(node->reach, joint_origin(&linkage->robot->segments[node->tail]).at);
}

/* A segment's is quicker to find than to keep. */
INLINED const pal_response *own_response(const palpa_linkage *linkage, uint32_t n,
                                         pal_response *room)
{
    if (n < linkage->count)
        return &linkage->conquest->frozen[n].response;
    respond_alone(room, &linkage->limbs[n - linkage->count].stout_mass, case_spins, PAL_CASES);
    spread_handles(room, tail_arm_of(linkage, &linkage->nodes[n]), case_spins, PAL_CASES);
    return room;
}

PAL_WIDEST static void freeze(palpa_linkage *linkage, uint32_t joint)
{
    const pal_conquest *c = linkage->conquest;
    const pal_assembly *node = &linkage->nodes[joint], *near = &linkage->nodes[node->near];
    pal_frozen *frozen = &c->frozen[joint];
    const pal_spot spot = chain_spots(near->reach, pal_joint_spot(linkage, joint));
    frozen->far_axes = axes_of(spot.turn);

    pal_hinge hinge = {.spins = case_spins};
    outline_hinge(linkage, joint, &hinge);
    pal_drive_joint(linkage, joint, &hinge);
    for (uint32_t k = 0; k < hinge.freedom_count; k++)
        hinge.axes[k] = joint_axis(linkage->limbs[joint].segment, &frozen->far_axes, k);
    frozen->law.tail_arm = tail_arm_of(linkage, near);
    frozen->law.arm = node->is_branch ? spot.at : sub3(spot.at, frozen->law.tail_arm);

    pal_response room, far;
    turn_response(&far, own_response(linkage, node->far, &room), true, &frozen->far_axes,
                  case_spins, PAL_CASES);
    frozen->response = *own_response(linkage, node->near, &room);
    join_responses(&frozen->response, &far, &hinge, PAL_CASES, &frozen->law,
                   c->frozen_rates + c->first_rates[joint]);
    find_metric(linkage, joint, &hinge);
}

/* Costs only as much as has moved in the assembly since it was last frozen. */
static void refresh(palpa_linkage *linkage, uint32_t root)
{
    pal_assembly *nodes = linkage->nodes;
    for (uint32_t n = root; !nodes[root].has_response;) {
        pal_assembly *node = &nodes[n];
        if (node->near < linkage->count && !nodes[node->near].has_response) {
            n = node->near;
        } else if (node->far < linkage->count && !nodes[node->far].has_response) {
            n = node->far;
        } else {
            freeze(linkage, n);
            node->has_response = true;
            n = node->above;
        }
    }
}

PAL_WIDEST static void recall(const pal_response *kept, bool has_tail, const mat3 *axes,
                              const vec3 *spin, pal_response *response)
{
    turn_response(response, kept, has_tail, axes, spin, 1);
}

void pal_recall_response(palpa_linkage *linkage, uint32_t node, const mat3 *axes, vec3 spin,
                         pal_response *response)
{
    refresh(linkage, node);
    recall(&linkage->conquest->frozen[node].response, linkage->nodes[node].tail != PAL_NONE, axes,
           &spin, response);
}

void pal_localise_input(const mat3 *axes, vec3 spin, pal_form *input)
{
    for (int handle = 0; handle < 2; handle++)
        input->parts[handle] =
            column_of(force_to_child(make_frame(*axes, zero3()), vec6_of(&input->parts[handle])));
    input->parts[2] = cases_of(apply_transposed33(*axes, spin), 1);
}

PAL_WIDEST static double metric_at(const pal_form *metric, const pal_form *input)
{
    const pal_form weighed = combine_forms(metric, input);
    return greater(form_value(&weighed, input), 0);
}

double pal_frozen_metric(const palpa_linkage *linkage, uint32_t node)
{
    return metric_at(linkage->conquest->frozen[node].metric,
                     &linkage->conquest->verdicts[node].input);
}

PAL_WIDEST static void split_frozen(palpa_linkage *linkage, uint32_t joint)
{
    const pal_conquest *c = linkage->conquest;
    const pal_assembly *node = &linkage->nodes[joint];
    pal_hinge hinge;
    pal_form near, far;
    outline_hinge(linkage, joint, &hinge);
    split_forces(&c->frozen[joint].law, c->frozen_rates + c->first_rates[joint], &hinge, PAL_CASES,
                 &c->verdicts[joint].input, &near, &far, c->verdicts[joint].accelerations);
    if (node->near < linkage->count)
        c->verdicts[node->near].input = near;
    if (node->far < linkage->count) {
        const descent d = descent_to(&c->frozen[joint].far_axes);
        descend(&d, &far);
        c->verdicts[node->far].input = far;
    }
}

void pal_split_frozen(palpa_linkage *linkage, uint32_t node)
{
    split_frozen(linkage, node);
}
