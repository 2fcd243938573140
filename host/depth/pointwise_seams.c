/* Cracks and T-junctions part triangles that are one surface to the eye. A seam is two triangles at
 * the rim that are all but touching, and it joins their cells as a shared vertex would. */
#include "depth/pointwise.h"

/* The widest crack, as a share of an open edge's mean length, and of the mesh's diagonal. */
#define OF_AN_EDGE 0.01
#define OF_THE_MESH 0.001

typedef struct rim {
    uint32_t *loops;
    bool *has_vertex;
    uint32_t *corners, *slots; /* of the triangles that touch it */
    palpa_hierarchy *tree;
} rim;

static dvec own_vertex(const pal_shell *s, uint32_t vertex)
{
    return pal_widen(s->vertices + 3 * (size_t)vertex);
}

/* Marks the rim's vertices, and returns the widest crack. */
static double follow_loops(const pal_shell *s, const rim *r)
{
    const size_t length = s->mesh->solid.rim_length;
    double sum = 0, edges = 0;
    for (size_t i = 0, start = 0; i < length; i++) {
        r->has_vertex[r->loops[i]] = true;
        if (i == start)
            continue;
        sum += dvec_length(dvec_sub(own_vertex(s, r->loops[i]), own_vertex(s, r->loops[i - 1])));
        edges++;
        start = r->loops[i] == r->loops[start] ? i + 1 : start;
    }
    return fmin(OF_AN_EDGE * sum / fmax(edges, 1), OF_THE_MESH * pal_diagonal_of(s));
}

static palpa_status pair_rim(pal_shell *s, rim *r)
{
    const palpa_hierarchy *mesh = s->mesh;
    PAL_TRY(pal_read(mesh->context, mesh->solid.loops, 0, mesh->solid.rim_length * sizeof *r->loops,
                     r->loops));
    const double width = follow_loops(s, r);
    size_t count = 0;
    for (uint32_t slot = 0; slot < mesh->shape.count; slot++) {
        const uint32_t *v = s->corners + 3 * (size_t)slot;
        if (s->first_chords[slot] == PAL_LEFT_OUT ||
            !(r->has_vertex[v[0]] || r->has_vertex[v[1]] || r->has_vertex[v[2]]))
            continue;
        memcpy(r->corners + 3 * count, v, 3 * sizeof *v);
        r->slots[count++] = slot;
    }
    PAL_TRY(palpa_create_hierarchy(mesh->context,
                                   palpa_floats(s->vertices, mesh->info.vertex_count),
                                   palpa_indices(r->corners, count), &r->tree));
    PAL_TRY(palpa_find_self_pairs(r->tree, width, &s->seams));
    for (size_t i = 0; i < s->seams.count; i++) {
        s->seams.pairs[i].first = r->slots[s->seams.pairs[i].first];
        s->seams.pairs[i].second = r->slots[s->seams.pairs[i].second];
    }
    return PALPA_OK;
}

palpa_status pal_find_seams(pal_shell *s)
{
    const palpa_hierarchy *mesh = s->mesh;
    palpa_free_pairs(&s->seams);
    if (pal_is_closed(s))
        return PALPA_OK;
    rim r = {calloc(mesh->solid.rim_length, sizeof *r.loops),
             calloc(mesh->info.vertex_count, sizeof *r.has_vertex),
             calloc(mesh->shape.count, 3 * sizeof *r.corners),
             calloc(mesh->shape.count, sizeof *r.slots), NULL};
    const palpa_status status = r.loops && r.has_vertex && r.corners && r.slots
                                    ? pair_rim(s, &r)
                                    : PAL_NO_MEMORY(pal_error(mesh->context));
    free(r.loops);
    free(r.has_vertex);
    free(r.corners);
    free(r.slots);
    palpa_destroy_hierarchy(r.tree);
    return status;
}

/* Two cut triangles may have cells in different regions, and the chords join those that belong
 * together. */
palpa_status pal_tie_seams(palpa_pointwise *p, const pal_shell *s)
{
    if (s->seams.count == 0)
        return PALPA_OK;
    if (!PAL_FIND_ROOM(p->verdicts, p->verdict_room, s->mesh->shape.count))
        return PAL_NO_MEMORY(pal_error(p->context));
    uint32_t *knots_of_slots = p->verdicts;
    memset(knots_of_slots, 0xff, s->mesh->shape.count * sizeof *knots_of_slots);
    for (size_t i = s->first_cell; i < s->end_cell; i++)
        knots_of_slots[p->cells[i].slot] = p->cells[i].knot;
    for (const palpa_pair *seam = s->seams.pairs; seam < s->seams.pairs + s->seams.count; seam++) {
        const uint32_t a = knots_of_slots[seam->first], b = knots_of_slots[seam->second];
        if (a != PAL_NONE && b != PAL_NONE &&
            (s->first_chords[seam->first] == PAL_NONE || s->first_chords[seam->second] == PAL_NONE))
            pal_tie_knots(p->knots, a, b);
    }
    return PALPA_OK;
}
