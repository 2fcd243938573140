/* Changing how vertices connect. An edge is collapsed by moving one end to the other, and removed
 * by joining the faces round it to one vertex of its ring. */
#include "meshing/draft.h"
#include "meshing/room.h"
#include "runtime/error.h"

enum {
    LONGEST_RING = 7
};

/* The worst tet that may be made to follow the surface better. Smoothing then mends it. */
static const double bearable = 7;

/* Some tets, and others to fill the same boundary. */
typedef struct change {
    uint32_t old[PAL_MAX_STAR], made[PAL_MAX_STAR][4];
    size_t old_count, made_count;
    double worst; /* badness among those made */
} change;

typedef struct search {
    const pal_draft *draft;
    const pal_tether *tethers;
    double badness;       /* of the tet to be rid of */
    const pal_flip *flip; /* or else the flip to make */
    change best;
} search;

static void add_swapped(change *c, const uint32_t corners[4], uint32_t from, uint32_t to)
{
    for (size_t k = 0; k < 4; k++)
        c->made[c->made_count][k] = corners[k] == from ? to : corners[k];
    c->made_count++;
}

static bool is_better(const search *s, change *c)
{
    c->worst = 0;
    for (size_t i = 0; i < c->made_count && c->worst < s->best.worst; i++)
        if (!pal_has_corner(c->made[i], PAL_OUTSIDE)) {
            const pal_tet_sums sums = pal_sum_corners(s->draft, c->made[i]);
            const double badness = pal_badness_of(&sums, s->draft->least_edges);
            c->worst = badness > c->worst ? badness : c->worst;
        }
    return c->worst < s->best.worst;
}

/* The worse the tet, the farther the boundary may move to be rid of it. */
static bool spares_boundary(const search *s, const change *c)
{
    const pal_draft *draft = s->draft;
    double gained = 0, area = 0; /* times 6, and times 2 */
    bool exact = false;
    for (size_t i = 0; i < c->old_count; i++) {
        const pal_draft_tet *tet = &draft->tets[c->old[i]];
        if (!pal_is_face(tet)) {
            gained -= pal_sum_corners(draft, tet->corners).volume;
            continue;
        }
        dvec p[3];
        for (size_t k = 0; k < 3; k++) {
            if (s->tethers[tet->corners[k]].caution != PAL_FREE)
                return false;
            exact |= s->tethers[tet->corners[k]].exact;
            p[k] = draft->vertices[tet->corners[k]].place;
        }
        area += dvec_length(dvec_cross(dvec_sub(p[1], p[0]), dvec_sub(p[2], p[0])));
    }
    if (area == 0)
        return true;
    for (size_t i = 0; i < c->made_count; i++)
        if (!pal_has_corner(c->made[i], PAL_OUTSIDE))
            gained += pal_sum_corners(draft, c->made[i]).volume;
    const double cells = exact && s->badness < PAL_DIRE ? 1e-5 : fmin(0.03 * s->badness, 0.4);
    return fabs(gained) <= cells * draft->size * area;
}

static bool fits_stars(const pal_draft *draft, const change *c)
{
    for (size_t i = 0; i < 4 * c->made_count; i++) {
        const uint32_t v = c->made[i / 4][i % 4];
        if (v == PAL_OUTSIDE || draft->vertices[v].count + c->made_count <= PAL_MAX_STAR)
            continue;
        size_t count = draft->vertices[v].count;
        for (size_t j = 0; j < c->made_count; j++)
            count += pal_has_corner(c->made[j], v);
        for (size_t j = 0; j < c->old_count; j++)
            count -= pal_has_corner(draft->tets[c->old[j]].corners, v);
        if (count > PAL_MAX_STAR)
            return false;
    }
    return true;
}

/* Whether all that a made tet has in common with one that stays, its apex included, is also within
 * a tet that goes. If not, an edge or a face would be there twice, and the mesh no manifold. */
static bool meets_lawfully(const pal_draft *draft, const change *c, const uint32_t made[4],
                           const uint32_t stays[4])
{
    uint32_t common[4];
    size_t count = 0;
    for (size_t k = 0; k < 4; k++)
        if (pal_has_corner(stays, made[k]))
            common[count++] = made[k];
    for (size_t i = 0; i < c->old_count; i++) {
        bool holds_all = true;
        for (size_t k = 0; k < count; k++)
            holds_all &= pal_has_corner(draft->tets[c->old[i]].corners, common[k]);
        if (holds_all)
            return true;
    }
    return false;
}

/* All that a change makes anew has the vertex `apex`. */
static bool stays_manifold(const pal_draft *draft, const change *c, uint32_t apex)
{
    const pal_draft_vertex *vertex = &draft->vertices[apex];
    for (size_t i = 0; i < vertex->count; i++) {
        bool goes = false;
        for (size_t j = 0; j < c->old_count; j++)
            goes |= c->old[j] == vertex->star[i];
        for (size_t j = 0; !goes && j < c->made_count; j++)
            if (!meets_lawfully(draft, c, c->made[j], draft->tets[vertex->star[i]].corners))
                return false;
    }
    return true;
}

static void consider(search *s, change *c, uint32_t apex)
{
    if (is_better(s, c) && (s->flip || spares_boundary(s, c)) && fits_stars(s->draft, c) &&
        stays_manifold(s->draft, c, apex))
        s->best = *c;
}

static void consider_collapse(search *s, uint32_t from, uint32_t to)
{
    const pal_draft_vertex *vertex = &s->draft->vertices[from];
    change c;
    c.old_count = c.made_count = 0;
    bool along_boundary = false;
    for (size_t i = 0; i < vertex->count; i++) {
        const pal_draft_tet *tet = &s->draft->tets[vertex->star[i]];
        c.old[c.old_count++] = vertex->star[i];
        if (!pal_has_corner(tet->corners, to))
            add_swapped(&c, tet->corners, from, to);
        else
            along_boundary |= pal_is_face(tet);
    }
    if (along_boundary || !vertex->on_boundary)
        consider(s, &c, to);
}

static void consider_removals(search *s, uint32_t a, uint32_t b)
{
    const pal_draft *draft = s->draft;
    change c;
    c.old_count = 0;
    uint32_t ring[2 * PAL_MAX_STAR];
    size_t ring_count = 0;
    for (size_t i = 0; i < draft->vertices[a].count; i++) {
        const uint32_t t = draft->vertices[a].star[i], *corners = draft->tets[t].corners;
        if (!pal_has_corner(corners, b))
            continue;
        c.old[c.old_count++] = t;
        for (size_t k = 0; k < 4; k++) {
            bool known = corners[k] == a || corners[k] == b || corners[k] == PAL_OUTSIDE;
            for (size_t j = 0; j < ring_count; j++)
                known |= ring[j] == corners[k];
            if (!known)
                ring[ring_count++] = corners[k];
        }
    }
    for (size_t r = 0; c.old_count <= LONGEST_RING && r < ring_count; r++) {
        if (s->flip && ring[r] != s->flip->c && ring[r] != s->flip->d)
            continue;
        c.made_count = 0;
        for (size_t i = 0; i < c.old_count; i++) {
            const uint32_t *corners = draft->tets[c.old[i]].corners;
            if (!pal_has_corner(corners, ring[r])) {
                add_swapped(&c, corners, a, ring[r]);
                add_swapped(&c, corners, b, ring[r]);
            }
        }
        consider(s, &c, ring[r]);
    }
}

/* An edge is tried only for the worst tet round it, which allows all that the others would. */
static bool is_worst_at_edge(const search *s, uint32_t a, uint32_t b)
{
    const pal_draft_vertex *vertex = &s->draft->vertices[a];
    bool beaten = false;
    for (size_t i = 0; i < vertex->count; i++) {
        const pal_draft_tet *tet = &s->draft->tets[vertex->star[i]];
        beaten |= (tet->badness > s->badness) & pal_has_corner(tet->corners, b);
    }
    return !beaten;
}

/* Short edges only, or the mesh would coarsen wherever it is poor. */
static bool is_collapsible(const search *s, uint32_t a, uint32_t b)
{
    const dvec edge = dvec_sub(s->draft->vertices[a].place, s->draft->vertices[b].place);
    return dvec_length(edge) < (s->badness > 6 ? 1 : 0.7) * s->draft->size;
}

static palpa_status apply(pal_draft *draft, const change *c, palpa_error *error)
{
    if (!PAL_FIND_ROOM(draft->tets, draft->tet_room, draft->tet_count + c->made_count))
        return PAL_NO_MEMORY(error);
    for (size_t i = 0; i < c->old_count; i++)
        pal_remove_draft_tet(draft, c->old[i]);
    for (size_t i = 0; i < c->made_count; i++)
        pal_add_draft_tet(draft, c->made[i]);
    return PALPA_OK;
}

/* Tets that are better than this are left alone. In a thin wall all are flat, and no change helps
 * the ordinary ones. */
static double find_poor(const pal_draft *draft)
{
    double sum = 0;
    size_t count = 0;
    for (size_t t = 0; t < draft->tet_count; t++) {
        sum += draft->tets[t].badness;
        count += draft->tets[t].badness > 0;
    }
    return fmin(fmax(2.2, 1.3 * sum / (double)count), PAL_DIRE);
}

palpa_status pal_reconnect_draft(pal_draft *draft, const pal_tether *tethers, palpa_error *error)
{
    search s = {.draft = draft, .tethers = tethers};
    const double poor = find_poor(draft);
    for (size_t t = 0, end = draft->tet_count; t < end; t++) {
        const pal_draft_tet tet = draft->tets[t];
        if (tet.badness < poor)
            continue;
        s.badness = tet.badness;
        s.best.worst = 0.97 * s.badness;
        s.best.old_count = s.best.made_count = 0;
        for (size_t pair = 0; pair < 16; pair++) {
            const uint32_t a = tet.corners[pair / 4], b = tet.corners[pair % 4];
            if (a >= b || !is_worst_at_edge(&s, a, b))
                continue;
            consider_removals(&s, a, b);
            if (is_collapsible(&s, a, b)) {
                consider_collapse(&s, a, b);
                consider_collapse(&s, b, a);
            }
        }
        PAL_TRY(apply(draft, &s.best, error));
    }
    return PALPA_OK;
}

static bool find_face(const pal_draft *draft, uint32_t a, uint32_t b, uint32_t c, uint32_t *face)
{
    for (size_t i = 0; i < draft->vertices[a].count; i++) {
        *face = draft->vertices[a].star[i];
        const pal_draft_tet *tet = &draft->tets[*face];
        if (pal_is_face(tet) && pal_has_corner(tet->corners, b) && pal_has_corner(tet->corners, c))
            return true;
    }
    return false;
}

/* The edge is buried under a new tet, if it lies in a valley, or else removed. */
palpa_status pal_flip_draft(pal_draft *draft, const pal_tether *tethers, const pal_flip *flips,
                            size_t count, palpa_error *error)
{
    search s = {.draft = draft, .tethers = tethers};
    for (s.flip = flips; s.flip < flips + count; s.flip++) {
        const uint32_t a = s.flip->a, b = s.flip->b, c = s.flip->c, d = s.flip->d;
        change fill = {.made = {{a, b, c, d}, {c, a, d, PAL_OUTSIDE}, {d, b, c, PAL_OUTSIDE}},
                       .old_count = 2,
                       .made_count = 3};
        if (tethers[a].caution || tethers[b].caution || tethers[c].caution || tethers[d].caution ||
            !find_face(draft, a, b, c, &fill.old[0]) || !find_face(draft, a, b, d, &fill.old[1]))
            continue;
        s.best.worst = bearable;
        s.best.old_count = s.best.made_count = 0;
        consider(&s, &fill, c);
        consider_removals(&s, a, b);
        PAL_TRY(apply(draft, &s.best, error));
    }
    return PALPA_OK;
}
