/* The parts of one surface that are inside the other body. A closed body's winding numbers follow
 * from the chords. An open one is asked about the middle of each part. */
#include "depth/pointwise.h"

enum {
    LONGEST_CHAIN = 12
};

static const pal_end face_corners[3] = {{0, 0, PAL_NONE}, {1, 0, PAL_NONE}, {0, 1, PAL_NONE}};

double pal_nudge_length(const palpa_pointwise *p)
{
    return (0x1p-19 * p->setting.largest + 2 * p->setting.blur) * p->setting.unit;
}

static dvec point_of(const pal_cut_face *face, pal_end at)
{
    return dvec_add(face->a, dvec_add(dvec_scale(face->ab, at.s), dvec_scale(face->ac, at.t)));
}

/* Lists a point of the stage, in the other mesh's own coordinates; or takes the answer for it. */
static palpa_status ask(palpa_pointwise *p, int side, dvec point, bool *inside)
{
    static const float nudge[3] = PAL_NUDGE;
    const pal_setting *s = &p->setting;
    point = dvec_add(point, dvec_scale(pal_widen(nudge), (side ? 1 : -1) * pal_nudge_length(p)));
    point = dvec_scale(point, 1.0 / s->unit);
    const dvec within = dvec_min(dvec_max(point, s->low[!side]), s->high[!side]);
    *inside = false;
    if (dvec_largest(dvec_sub(point, within)) > 0)
        return PALPA_OK;
    if (p->judging == PAL_BY_ANSWERS) {
        *inside = p->verdicts[p->middle_count++];
        return PALPA_OK;
    }
    if (!PAL_FIND_ROOM(p->middles, p->middle_room, 3 * (p->middle_count + 1)))
        return PAL_NO_MEMORY(pal_error(p->context));
    dvec_put(p->middles, p->middle_count++, pal_transform_point(&s->inverses[!side], point));
    return PALPA_OK;
}

palpa_status pal_judge_part(const pal_cut_face *face, const pal_end *corners, size_t count,
                            int winding, bool *inside)
{
    *inside = face->p->judging == PAL_BY_WINDINGS && winding != 0;
    if (face->p->judging == PAL_BY_WINDINGS)
        return PALPA_OK;
    const dvec first = point_of(face, corners[0]);
    dvec sum = {0, 0, 0}, area = sum, last = sum;
    double reach = 0;
    for (size_t i = 1; i < count; i++) {
        const dvec way = dvec_sub(point_of(face, corners[i]), first);
        sum = dvec_add(sum, way);
        area = dvec_add(area, dvec_cross(last, way));
        reach = fmax(reach, dvec_length(way));
        last = way;
    }
    /* The middle of a sliver is so near the other surface that its answer would mean nothing. */
    if (corners != face_corners && dvec_length(area) <= 4 * pal_nudge_length(face->p) * reach)
        return PALPA_OK;
    return ask(face->p, face->side, dvec_add(first, dvec_scale(sum, 1.0 / (double)count)), inside);
}

/* Puts the points on the stage, as the vertices from `first` on. */
static palpa_status add_points(const pal_cut_face *face, const pal_end *points, size_t count,
                               uint32_t *first)
{
    palpa_pointwise *p = face->p;
    *first = (uint32_t)p->stage.vertex_count;
    PAL_TRY(pal_add_vertices(p->context, &p->stage, count));
    if (!PAL_FIND_ROOM(p->cells, p->cell_room, p->cell_count + count))
        return PAL_NO_MEMORY(pal_error(p->context));
    float *to = p->stage.vertices + 3 * (size_t)*first;
    for (size_t i = 0; i < count; i++, to += 3) {
        const dvec point = point_of(face, points[i]);
        to[0] = (float)point.x, to[1] = (float)point.y, to[2] = (float)point.z;
    }
    return PALPA_OK;
}

palpa_status pal_add_part(const pal_cut_face *face, const pal_end *corners, size_t count,
                          uint32_t knot)
{
    uint32_t first = 0;
    PAL_TRY(add_points(face, corners, count, &first));
    const uint32_t last = first + (uint32_t)count - 1;
    for (uint32_t v = count < 3 ? last : first + 2; v <= last; v++)
        face->p->cells[face->p->cell_count++] =
            (pal_inner_cell){{first, v > first ? v - 1 : v, v}, face->slot, knot};
    return PALPA_OK;
}

/* The points of the face's chords from end to end, if they form one short chain that goes from one
 * edge to another. Returns how many there are, or 0. */
static size_t follow_chain(const pal_cut_face *face, pal_end chain[LONGEST_CHAIN + 1])
{
    const palpa_pointwise *p = face->p;
    const pal_end *waiting[LONGEST_CHAIN];
    size_t count = 0;
    for (uint32_t c = p->surfaces[face->side].first_chords[face->slot]; c != PAL_NONE;
         c = p->chords[c].next) {
        if (count == LONGEST_CHAIN)
            return 0;
        waiting[count++] = p->chords[c].ends;
    }
    for (size_t done = 0; done < count; done++) {
        size_t k = done;
        while (k < count &&
               (done ? waiting[k]->edge != PAL_NONE || chain[done].edge != PAL_NONE ||
                           waiting[k]->s != chain[done].s || waiting[k]->t != chain[done].t
                     : waiting[k]->edge == PAL_NONE))
            k++;
        if (k == count)
            return 0;
        chain[done] = waiting[k][0];
        chain[done + 1] = waiting[k][1];
        waiting[k] = waiting[done];
    }
    return count && chain[count].edge != PAL_NONE && chain[count].edge != chain[0].edge ? count + 1
                                                                                        : 0;
}

/* Most faces have one chain, with a corner on its inner side that sees all of it. */
static palpa_status add_fan(const pal_cut_face *face, bool *added)
{
    palpa_pointwise *p = face->p;
    pal_end chain[LONGEST_CHAIN + 1];
    const size_t count = p->judging == PAL_BY_WINDINGS ? follow_chain(face, chain) : 0;
    *added = false;
    if (count == 0)
        return PALPA_OK;
    const uint32_t start = chain[0].edge, end = chain[count - 1].edge;
    const int32_t left = pal_winding_round(p, face->corners[start]);
    const uint32_t apex = left ? start : (start + 1) % 3, other = left ? (end + 1) % 3 : end;
    const pal_end from = face_corners[apex];
    bool sees_all = left == 0 || left == 1;
    for (size_t i = 1; i < count; i++) {
        const double turn = (chain[i - 1].s - from.s) * (chain[i].t - from.t) -
                            (chain[i - 1].t - from.t) * (chain[i].s - from.s);
        sees_all &= left ? turn > 0 : turn < 0;
    }
    if (!sees_all)
        return PALPA_OK;

    uint32_t first = 0;
    PAL_TRY(add_points(face, chain, count, &first));
    const uint32_t knot = face->corners[apex], last = first + (uint32_t)count - 1;
    for (uint32_t v = first; v < last; v++)
        p->cells[p->cell_count++] = (pal_inner_cell){{knot, v, v + 1}, face->slot, knot};
    if (other != apex) {
        p->cells[p->cell_count++] =
            (pal_inner_cell){{knot, last, face->corners[other]}, face->slot, knot};
        pal_tie_knots(p->knots, knot, face->corners[other]);
    }
    for (uint32_t c = p->surfaces[face->side].first_chords[face->slot]; c != PAL_NONE;
         c = p->chords[c].next)
        pal_tie_knots(p->knots, knot, pal_knot_of_chord(p, c));
    *added = true;
    return PALPA_OK;
}

static pal_cut_face face_at(palpa_pointwise *p, int side, uint32_t slot)
{
    const uint32_t *v = p->surfaces[side].corners + 3 * (size_t)slot;
    const dvec a = pal_widen(pal_staged_vertex(p, v[0]));
    return (pal_cut_face){p,
                          side,
                          slot,
                          v,
                          a,
                          dvec_sub(pal_widen(pal_staged_vertex(p, v[1])), a),
                          dvec_sub(pal_widen(pal_staged_vertex(p, v[2])), a)};
}

static palpa_status add_cut_face(palpa_pointwise *p, int side, uint32_t slot)
{
    const pal_cut_face face = face_at(p, side, slot);
    bool added = false;
    PAL_TRY(add_fan(&face, &added));
    return added ? PALPA_OK : pal_sweep_face(&face);
}

static palpa_status add_whole_face(palpa_pointwise *p, const pal_shell *s, uint32_t slot)
{
    const uint32_t *v = s->corners + 3 * (size_t)slot;
    if (!PAL_FIND_ROOM(p->cells, p->cell_room, p->cell_count + 1))
        return PAL_NO_MEMORY(pal_error(p->context));
    p->cells[p->cell_count++] = (pal_inner_cell){{v[0], v[1], v[2]}, slot, v[0]};
    pal_tie_corners(p->knots, v);
    return PALPA_OK;
}

/* The faces are sorted out first, so that their loads overlap and few branches are mispredicted. */
static palpa_status walk_block(palpa_pointwise *p, int side, uint32_t first, uint32_t end)
{
    const pal_shell *s = &p->surfaces[side];
    const bool by_windings = p->judging == PAL_BY_WINDINGS;
    uint32_t cut[PAL_BLOCK_SLOTS] = {0}, uncut[PAL_BLOCK_SLOTS] = {0};
    size_t cut_count = 0, uncut_count = 0;
    for (uint32_t slot = first; slot < end; slot++) {
        const bool may_be_inside = (p->windings[s->ranks[slot]] != 0) | !by_windings;
        cut[cut_count] = uncut[uncut_count] = slot;
        cut_count += s->first_chords[slot] < PAL_LEFT_OUT;
        uncut_count += (s->first_chords[slot] == PAL_NONE) & may_be_inside;
    }
    for (size_t i = 0; i < uncut_count; i++) {
        bool inside = true;
        if (!by_windings) {
            const pal_cut_face face = face_at(p, side, uncut[i]);
            PAL_TRY(pal_judge_part(&face, face_corners, 3, 0, &inside));
        }
        if (inside)
            PAL_TRY(add_whole_face(p, s, uncut[i]));
    }
    for (size_t i = 0; i < cut_count; i++)
        PAL_TRY(add_cut_face(p, side, cut[i]));
    return PALPA_OK;
}

static palpa_status add_clump(palpa_pointwise *p, const pal_shell *s, const pal_clump *clump,
                              uint32_t slot)
{
    if (!PAL_FIND_ROOM(p->cells, p->cell_room, p->cell_count + PAL_BLOCK_SLOTS))
        return PAL_NO_MEMORY(pal_error(p->context));
    pal_inner_cell *cell = p->cells + p->cell_count;
    const uint32_t *v = s->corners + 3 * (size_t)slot, head = clump->head;
    for (uint32_t bits = clump->slots; bits; bits >>= 1, slot++, v += 3) {
        *cell = (pal_inner_cell){{v[0], v[1], v[2]}, slot, head};
        cell += bits & 1;
    }
    p->cell_count = (size_t)(cell - p->cells);
    uint32_t *knots = p->knots, lowest = pal_lowest_knot(knots, head);
    for (uint32_t i = clump->first_border, end = clump[1].first_border; i < end; i++) {
        const uint32_t border = s->borders[i], other = pal_lowest_knot(knots, border);
        const uint32_t both = other < lowest ? other : lowest;
        knots[lowest] = knots[other] = knots[border] = both;
        lowest = both;
    }
    knots[head] = lowest;
    return PALPA_OK;
}

static palpa_status walk_slots(palpa_pointwise *p, int side)
{
    const pal_shell *s = &p->surfaces[side];
    const uint32_t count = s->mesh->shape.count;
    p->middle_count = 0;
    for (uint32_t block = 0, first = 0; first < count; block++, first += PAL_BLOCK_SLOTS) {
        if (s->block_flags[block] || p->judging != PAL_BY_WINDINGS) {
            PAL_TRY(walk_block(p, side, first,
                               first + PAL_BLOCK_SLOTS < count ? first + PAL_BLOCK_SLOTS : count));
            continue;
        }
        for (uint32_t i = s->first_clumps[block]; i < s->first_clumps[block + 1]; i++)
            if (p->windings[s->clumps[i].rank])
                PAL_TRY(add_clump(p, s, &s->clumps[i], first));
    }
    return PALPA_OK;
}

palpa_status pal_find_cells(palpa_pointwise *p, int side)
{
    const pal_shell *other = &p->surfaces[!side];
    if (pal_is_closed(other)) {
        p->judging = PAL_BY_WINDINGS;
    } else {
        p->judging = PAL_ASKING;
        PAL_TRY(walk_slots(p, side));
        PAL_TRY(pal_judge_middles(p, other->mesh));
        p->judging = PAL_BY_ANSWERS;
    }
    p->surfaces[side].first_cell = p->cell_count;
    PAL_TRY(walk_slots(p, side));
    p->surfaces[side].end_cell = p->cell_count;
    return pal_tie_seams(p, &p->surfaces[side]);
}
