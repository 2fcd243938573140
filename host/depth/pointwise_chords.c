/* Where pairs of triangles cross. Which edges go through which faces is decided exactly. Where they
 * do is worked out from that edge and that face alone, so neighbouring chords meet to the bit. */
#include "depth/pointwise.h"
#include "geometry/orientation.h"

enum {
    AHEAD = 2 /* pairs */
};

typedef struct face {
    uint32_t slot;
    const uint32_t *vertices;
    const float *corners[3];
    dvec points[3], edges[3], normal;
    double heights[3]; /* of the corners, over the other face */
    int sides[3];      /* their signs, once nudged */
} face;

typedef struct pair {
    face faces[2];
    double error; /* more than rounding adds to a volume */
} pair;

static int after(int k)
{
    return (1 << k) & 3;
}

/* The sign of (b - a) x (q - p) along the nudge, or failing that along an axis. */
static int lean(const float *a, const float *b, const float *p, const float *q)
{
    static const float ways[3][3] = {PAL_NUDGE, {1, 0, 0}, {0, 1, 0}};
    int sign = 0;
    for (int k = 0; k < 3 && !sign; k++)
        sign = pal_side_of_way(a, b, p, q, ways[k]);
    return sign;
}

/* Of a point of one side, over a face of the other. It is 0 only if the face has no area. */
static int nudged_side(int side, const float *const f[3], const float *point)
{
    const int sign = pal_side(f[0], f[1], f[2], point);
    return sign ? sign : (side ? 1 : -1) * lean(f[0], f[1], f[0], f[2]);
}

/* Which way two edges pass each other, the second being of the second mesh. */
static int nudged_pass(const float *a, const float *b, const float *p, const float *q)
{
    const int sign = pal_side(a, b, p, q);
    return sign ? sign : lean(a, b, q, p);
}

int pal_cross_face(int side, const float *from, const float *to, const float *const f[3])
{
    const int before = nudged_side(side, f, from);
    if (before == nudged_side(side, f, to))
        return 0;
    int sum = 0;
    for (int k = 0; k < 3; k++)
        sum += side ? nudged_pass(f[k], f[after(k)], from, to)
                    : nudged_pass(from, to, f[k], f[after(k)]);
    return abs(sum) == 3 ? before : 0;
}

static void load_face(const palpa_pointwise *p, int side, uint32_t slot, face *f)
{
    f->slot = slot;
    f->vertices = p->surfaces[side].corners + 3 * (size_t)slot;
    for (int k = 0; k < 3; k++) {
        f->corners[k] = pal_staged_vertex(p, f->vertices[k]);
        f->points[k] = pal_widen(f->corners[k]);
    }
    for (int k = 0; k < 3; k++)
        f->edges[k] = dvec_sub(f->points[after(k)], f->points[k]);
    f->normal = dvec_cross(f->edges[2], f->edges[0]);
}

/* 0 if rounding leaves a doubt. */
static int sure_sign(const pair *two, double volume)
{
    return (volume > two->error) - (volume < -two->error);
}

/* Returns whether it is not wholly on one side of the other face. */
static bool find_sides(pair *two, int side)
{
    face *f = &two->faces[side];
    const face *other = &two->faces[!side];
    for (int k = 0; k < 3; k++) {
        const double height = dvec_dot(other->normal, dvec_sub(f->points[k], other->points[0]));
        f->heights[k] = height;
        const int sign = sure_sign(two, height);
        f->sides[k] = sign ? sign : nudged_side(side, other->corners, f->corners[k]);
    }
    return abs(f->sides[0] + f->sides[1] + f->sides[2]) < 3;
}

/* For an edge of the first face and one of the second. */
static int pass_of(const pair *two, int i, int j)
{
    const face *f = &two->faces[0], *g = &two->faces[1];
    const double volume =
        dvec_dot(dvec_cross(f->edges[i], dvec_sub(g->points[j], f->points[i])), g->edges[j]);
    const int sign = sure_sign(two, volume);
    return sign ? sign
                : nudged_pass(f->corners[i], f->corners[after(i)], g->corners[j],
                              g->corners[after(j)]);
}

/* A bit for each edge that crosses the other face's plane. */
static unsigned crossing_edges(const face *f)
{
    const int *s = f->sides;
    return (unsigned)((s[0] != s[1]) | (s[1] != s[2]) << 1 | (s[2] != s[0]) << 2);
}

/* Bit 3 * side + edge tells that an edge goes through the other face. It is enough that it goes
 * between the two edges that cross its own plane, if it has one. Which edges those are cannot be
 * predicted, but how many can: hence the sets of bits. */
static unsigned piercing_edges(const pair *two)
{
    const unsigned crossing[2] = {crossing_edges(&two->faces[0]), crossing_edges(&two->faces[1])};
    const unsigned tried[2] = {crossing[0] ? crossing[0] : 7, crossing[1] ? crossing[1] : 7};
    unsigned not_left = 0, not_right = 0;
    for (unsigned first = tried[0]; first; first &= first - 1)
        for (unsigned second = tried[1]; second; second &= second - 1) {
            const int i = __builtin_ctz(first), j = __builtin_ctz(second);
            const int pass = pass_of(two, i, j);
            const unsigned both = 1U << i | 8U << j;
            not_left |= both * (pass <= 0);
            not_right |= both * (pass >= 0);
        }
    return (crossing[0] | crossing[1] << 3) & ~(not_left & not_right);
}

static double clamped(double x)
{
    return x > 0 ? x < 1 ? x : 1 : 0;
}

/* How far from corner `from` to corner `to` the edge meets the other face. */
static double share_of_edge(const face *f, int from, int to, const face *other)
{
    double start = fabs(f->heights[from]), end = fabs(f->heights[to]);
    const double reach = dvec_largest(dvec_sub(f->points[from], other->points[0])) +
                         dvec_largest(dvec_sub(f->points[to], other->points[0]));
    const double size = dvec_largest(other->edges[0]) * dvec_largest(other->edges[2]);
    if (start + end < 0x1p-20 * reach * size) {
        const float *const *c = other->corners;
        start = fabs(pal_volume(c[0], c[1], c[2], f->corners[from]));
        end = fabs(pal_volume(c[0], c[1], c[2], f->corners[to]));
    }
    return start / (start + end);
}

/* The place where an edge goes through the other face, in its own face and in that one. */
static void place_crossing(const face *f, int edge, const face *other, pal_end *own,
                           pal_end *others)
{
    const int forward = f->vertices[edge] < f->vertices[after(edge)];
    const int ends[2] = {edge, after(edge)}, from = ends[!forward], to = ends[forward];
    const double share = share_of_edge(f, from, to, other);
    const double along = (double[]){1 - share, share}[forward];
    /* s and t at the start of each edge, and how they change along it. */
    static const double on_edge[3][4] = {{0, 0, 1, 0}, {1, 0, -1, 1}, {0, 1, 0, -1}};
    const double *line = on_edge[edge];
    *own = (pal_end){line[0] + line[2] * along, line[1] + line[3] * along, (uint32_t)edge};

    const dvec point = dvec_add(dvec_sub(f->points[from], other->points[0]),
                                dvec_scale(dvec_sub(f->points[to], f->points[from]), share));
    const dvec ab = other->edges[0], ca = other->edges[2], normal = other->normal;
    /* On a sliver t is imprecise. Finding s from it keeps the error across the sliver. */
    const double t = clamped(dvec_dot(dvec_cross(ab, point), normal) / dvec_dot(normal, normal));
    const double s = clamped(dvec_dot(dvec_add(point, dvec_scale(ca, t)), ab) / dvec_dot(ab, ab));
    *others = (pal_end){s, s + t > 1 ? 1 - s : t, PAL_NONE};
}

/* An edge of the forest that goes into the other body makes all beyond it wind once more. */
static void note_crossing(palpa_pointwise *p, const face *f, int edge)
{
    const uint32_t stem = 3 * f->slot + (uint32_t)edge;
    for (int end = 0; end < 2; end++) {
        const pal_twig *twig = &p->twigs[f->vertices[end ? after(edge) : edge]];
        const uint32_t is_stem = twig->stem == stem; /* or else 0 is added at rank 0 */
        const int step = (int)is_stem * (end ? f->sides[edge] : -f->sides[edge]);
        p->windings[(size_t)is_stem * twig->rank] += step;
        p->windings[(size_t)is_stem * twig->end] -= step;
    }
}

static double error_of(const pair *two)
{
    dvec low = two->faces[0].points[0], high = low;
    for (int k = 1; k < 6; k++) {
        low = dvec_min(low, two->faces[k / 3].points[k % 3]);
        high = dvec_max(high, two->faces[k / 3].points[k % 3]);
    }
    const dvec size = dvec_sub(high, low);
    return 0x1p-46 * size.x * size.y * size.z;
}

/* Fills in the two chords, and returns whether there are any. */
static bool cross_pair(palpa_pointwise *p, const uint32_t slots[2], pal_chord chords[2])
{
    pair two;
    load_face(p, 0, slots[0], &two.faces[0]);
    load_face(p, 1, slots[1], &two.faces[1]);
    two.error = error_of(&two);
    if (!find_sides(&two, 0) || !find_sides(&two, 1))
        return false;
    int found = 0;
    for (unsigned edges = piercing_edges(&two); edges && found < 2; edges &= edges - 1, found++) {
        const int bit = __builtin_ctz(edges), side = bit >= 3, edge = bit - 3 * side;
        const face *f = &two.faces[side];
        /* A chord ends where an edge of its own face goes in. */
        const int end = f->sides[edge] > 0;
        place_crossing(f, edge, &two.faces[!side], &chords[side].ends[end],
                       &chords[!side].ends[!end]);
        note_crossing(p, f, edge);
    }
    return found == 2;
}

/* Pairs lie all over the meshes, and would wait for memory at each step. */
static void fetch_ahead(const palpa_pointwise *p, const palpa_intersection *pairs)
{
    for (int side = 0; side < 2; side++) {
        const pal_shell *s = &p->surfaces[side];
        const size_t far = pairs[2 * AHEAD].triangles[side], near = pairs[AHEAD].triangles[side];
        __builtin_prefetch(s->corners + 3 * far);
        __builtin_prefetch(s->first_chords + far);
        for (size_t k = 3 * near; k < 3 * near + 3; k++) {
            __builtin_prefetch(pal_staged_vertex(p, s->corners[k]));
            __builtin_prefetch(p->twigs + s->corners[k]);
        }
    }
}

palpa_status pal_find_chords(palpa_pointwise *p)
{
    const size_t most = p->pairs.count;
    if (p->vertex_count + most >= PAL_LEFT_OUT)
        return PAL_REFUSE(p->context, "the meshes have too many vertices, and cross too often");
    if (!PAL_FIND_ROOM(p->chords, p->chord_room, 2 * most) ||
        !PAL_FIND_ROOM(p->knots, p->knot_room, p->vertex_count + most))
        return PAL_NO_MEMORY(pal_error(p->context));
    memset(p->windings, 0, (p->vertex_count + 1) * sizeof *p->windings);
    for (uint32_t knot = 0, *knots = p->knots, end = (uint32_t)(p->vertex_count + most); knot < end;
         knot++)
        knots[knot] = knot;
    p->chord_count = 0;
    for (size_t i = 0; i < 2 * most; i++) {
        uint32_t *name = &p->pairs.pairs[i / 2].triangles[i % 2];
        *name = p->surfaces[i % 2].slots[*name];
    }
    for (size_t i = 0; i < most; i++) {
        const uint32_t *slots = p->pairs.pairs[i].triangles;
        if (i + 2 * AHEAD < most)
            fetch_ahead(p, p->pairs.pairs + i);
        uint32_t *firsts[2] = {&p->surfaces[0].first_chords[slots[0]],
                               &p->surfaces[1].first_chords[slots[1]]};
        if (*firsts[0] == PAL_LEFT_OUT || *firsts[1] == PAL_LEFT_OUT ||
            !cross_pair(p, slots, p->chords + p->chord_count))
            continue;
        for (int side = 0; side < 2; side++) {
            p->chords[p->chord_count].next = *firsts[side];
            *firsts[side] = (uint32_t)p->chord_count++;
            p->surfaces[side].block_flags[slots[side] / PAL_BLOCK_SLOTS] |= PAL_BLOCK_IS_CUT;
        }
    }
    return PALPA_OK;
}

void pal_forget_chords(pal_shell *s)
{
    const size_t count = s->mesh->shape.count;
    for (size_t first = 0; first < count; first += PAL_BLOCK_SLOTS) {
        uint8_t *flags = &s->block_flags[first / PAL_BLOCK_SLOTS];
        const size_t end = first + PAL_BLOCK_SLOTS < count ? first + PAL_BLOCK_SLOTS : count;
        for (size_t slot = *flags ? first : end; slot < end; slot++)
            s->first_chords[slot] = s->first_chords[slot] == PAL_LEFT_OUT ? PAL_LEFT_OUT : PAL_NONE;
        *flags &= (uint8_t)~PAL_BLOCK_IS_CUT;
    }
}
