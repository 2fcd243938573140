/* Moving vertices, one at a time. A vertex costs the squares of its tets' badness, which no
 * inverted tet can pay, and what its tether asks. */
#include "meshing/draft.h"

/* An inner vertex whose tets are all better than this stays. The lattice's own have 1.22. */
static const double good_enough = 1.8;

static const double longest_step = 0.2; /* cells */

/* The cost at a place, and for Newton's method its gradient and a positive stand-in for its second
 * derivative. */
typedef struct model {
    double cost;
    dvec gradient, rows[3];
} model;

static dvec times(const dvec rows[3], dvec a)
{
    return (dvec){dvec_dot(rows[0], a), dvec_dot(rows[1], a), dvec_dot(rows[2], a)};
}

static double tether_cost(const pal_tether *tether, dvec place)
{
    const dvec d = dvec_sub(place, tether->from);
    return dvec_dot(d, dvec_add(times(tether->stiffness, d), dvec_scale(tether->slope, 2)));
}

static void add_tet(const pal_draft *draft, const uint32_t corners[4], uint32_t v, model *sum)
{
    size_t first = 0;
    while (corners[first] != v)
        first++;
    dvec p[4];
    for (size_t k = 0; k < 4; k++)
        p[k] = draft->vertices[corners[k ^ first]].place;
    const pal_tet_sums sums = pal_sum_tet(p);
    const double badness = pal_badness_of(&sums, draft->least_edges), cost = badness * badness;

    /* Each is the gradient of the logarithm of one of the sums. */
    const dvec volume = dvec_scale(sums.normals[0], 1 / sums.volume);
    dvec faces = {0}, edges = {0};
    for (size_t k = 1; k < 4; k++) {
        const dvec far_edge = dvec_sub(p[k % 3 + 1], p[(k + 1) % 3 + 1]);
        faces = dvec_add(faces, dvec_cross(far_edge, sums.normals[k]));
        edges = dvec_add(edges, dvec_sub(p[0], p[k]));
    }
    faces = dvec_scale(faces, 2 / sums.faces);
    edges = dvec_scale(edges, sums.edges > draft->least_edges ? 2 / sums.edges : 0);
    const dvec slope = dvec_sub(dvec_add(faces, edges), dvec_scale(volume, 2));
    sum->cost += cost;
    sum->gradient = dvec_add(sum->gradient, dvec_scale(slope, 2 * cost));
    pal_add_square(sum->rows, slope, 4 * cost);
    pal_add_square(sum->rows, volume, 4 * cost);
    const double all_round = 4 * cost / sums.edges;
    sum->rows[0].x += all_round;
    sum->rows[1].y += all_round;
    sum->rows[2].z += all_round;
}

static model model_vertex(const pal_draft *draft, const pal_tether *tether, uint32_t v)
{
    const pal_draft_vertex *vertex = &draft->vertices[v];
    const dvec pull = times(tether->stiffness, dvec_sub(vertex->place, tether->from));
    model sum = {.cost = tether_cost(tether, vertex->place),
                 .gradient = dvec_scale(dvec_add(pull, tether->slope), 2)};
    for (size_t k = 0; k < 3; k++)
        sum.rows[k] = dvec_scale(tether->stiffness[k], 2);
    for (size_t i = 0; i < vertex->count; i++)
        if (!pal_is_face(&draft->tets[vertex->star[i]]))
            add_tet(draft, draft->tets[vertex->star[i]].corners, v, &sum);
    return sum;
}

static dvec newton_step(const model *m)
{
    const dvec adjugate[3] = {dvec_cross(m->rows[1], m->rows[2]),
                              dvec_cross(m->rows[2], m->rows[0]),
                              dvec_cross(m->rows[0], m->rows[1])};
    return dvec_scale(times(adjugate, m->gradient), -1 / dvec_dot(m->rows[0], adjugate[0]));
}

static bool try_place(pal_draft *draft, const pal_tether *tether, uint32_t v, dvec place,
                      double cost_now)
{
    pal_draft_vertex *vertex = &draft->vertices[v];
    const dvec before = vertex->place;
    double cost = tether_cost(tether, place), badness[PAL_MAX_STAR] = {0};
    vertex->place = place;
    for (size_t i = 0; i < vertex->count; i++) {
        const pal_draft_tet *tet = &draft->tets[vertex->star[i]];
        if (pal_is_face(tet))
            continue;
        const pal_tet_sums sums = pal_sum_corners(draft, tet->corners);
        badness[i] = pal_badness_of(&sums, draft->least_edges);
        cost += badness[i] * badness[i];
    }
    if (!(cost < cost_now)) {
        vertex->place = before;
        return false;
    }
    for (size_t i = 0; i < vertex->count; i++)
        draft->tets[vertex->star[i]].badness = (float)badness[i];
    return true;
}

static bool is_restless(const pal_draft *draft, const pal_tether *tether, uint32_t v)
{
    const pal_draft_vertex *vertex = &draft->vertices[v];
    if (!vertex->count || tether->caution == PAL_FROZEN)
        return false;
    bool restless = vertex->on_boundary && !tether->exact;
    for (size_t i = 0; i < vertex->count && !restless; i++)
        restless = draft->tets[vertex->star[i]].badness > good_enough;
    return restless;
}

void pal_smooth_draft(pal_draft *draft, const pal_tether *tethers)
{
    for (uint32_t v = 0; v < draft->vertex_count; v++) {
        if (!is_restless(draft, &tethers[v], v))
            continue;
        const model here = model_vertex(draft, &tethers[v], v);
        const dvec step = newton_step(&here);
        const double cells = dvec_length(step) / draft->size;
        double part = cells > longest_step ? longest_step / cells : 1;
        for (int tries = 0; tries < 4 && cells > 1e-4; tries++) {
            const dvec place = dvec_add(draft->vertices[v].place, dvec_scale(step, part));
            if (try_place(draft, &tethers[v], v, place, here.cost))
                break;
            part *= 0.4;
        }
    }
}
