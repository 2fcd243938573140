/* DSATUR: the next triangle is one to which the most colours are barred, and it takes the lowest
 * that is not. Two triangles conflict just when they have corners that are the same or are joined
 * by an edge, so the conflicts need no list of their own.
 *
 * A round hands out 64 colours, as the bits of a word, and leaves the triangles that can have none
 * of them to the next. Each vertex passes each colour on once, however many triangles it has. */
#include "geometry/colouring.h"

#include <stdlib.h>
#include <string.h>

#include "geometry/topology.h"
#include "runtime/error.h"

#define NONE UINT32_MAX

enum {
    ROUND_COLOURS = 64,
    /* The triangles at a vertex of higher valence would bar all else from round after round. */
    MOST_VALENCE = 1024,
    /* No round, and no chain of moves, starts after this many steps. An even mesh takes about 60
     * for each triangle. */
    STEPS_EACH = 128,
    SPARE_STEPS = 1 << 22,
    RARE = 256, /* a colour is, if one triangle in so many has it, and a few more */
    FEW = 4,
    CHAIN = 3
};

typedef struct entry {
    uint64_t barred;        /* all ones for a triangle that is in no queue */
    uint32_t before, after; /* in its queue, which is a ring */
} entry;

typedef struct colouring {
    const uint32_t *triangles;
    uint32_t triangle_count, vertex_count;
    pal_lists at, around;
    uint32_t *colours, colour_count;

    /* One for each triangle, then the head of a queue for each count of barred colours. */
    entry *entries;
    uint8_t *saturations;
    unsigned highest; /* no queue above it holds anything */
    uint64_t *near;   /* the round's colours at each vertex, and at those around it */
    size_t steps;
} colouring;

static bool has_steps_left(const colouring *c)
{
    return c->steps < STEPS_EACH * (size_t)c->triangle_count + SPARE_STEPS;
}

/* Ties go to the longest wait. The front then stays smooth, which saves two colours or more. */
static void enter_queue(colouring *c, uint32_t t)
{
    const unsigned saturation = c->saturations[t];
    const uint32_t head = c->triangle_count + saturation;
    const uint32_t before = c->entries[head].before, after = head;
    c->entries[t].before = before;
    c->entries[t].after = after;
    c->entries[before].after = c->entries[after].before = t;
    if (saturation > c->highest)
        c->highest = saturation;
}

static void leave_queue(colouring *c, uint32_t t)
{
    const entry *e = c->entries + t;
    c->entries[e->before].after = e->after;
    c->entries[e->after].before = e->before;
}

static uint32_t most_saturated(colouring *c)
{
    for (;; c->highest--) {
        const uint32_t t = c->entries[c->triangle_count + c->highest].after;
        if (t < c->triangle_count)
            return t;
        if (!c->highest)
            return NONE;
    }
}

static void bar_at_vertex(colouring *c, uint32_t v, uint64_t bit)
{
    if (c->near[v] & bit)
        return;
    c->near[v] |= bit;
    const uint32_t first = c->at.first[v], end = c->at.first[v + 1];
    c->steps += end - first;
    for (uint32_t i = first; i < end; i++) {
        const uint32_t t = c->at.items[i] / 3;
        if (c->entries[t].barred & bit)
            continue;
        c->entries[t].barred |= bit;
        leave_queue(c, t);
        if (++c->saturations[t] < ROUND_COLOURS)
            enter_queue(c, t);
    }
}

static void give_lowest_colour(colouring *c, uint32_t t, uint32_t base)
{
    const unsigned place = (unsigned)__builtin_ctzll(~c->entries[t].barred);
    leave_queue(c, t);
    c->entries[t].barred = UINT64_MAX;
    c->colours[t] = base + place;
    if (c->colours[t] >= c->colour_count)
        c->colour_count = c->colours[t] + 1;
    /* Each corner is around another, unless all three are one. */
    bar_at_vertex(c, c->triangles[3 * (size_t)t], (uint64_t)1 << place);
    for (size_t k = 0; k < 3; k++) {
        const uint32_t v = c->triangles[3 * (size_t)t + k];
        for (uint32_t i = c->around.first[v]; i < c->around.first[v + 1]; i++)
            bar_at_vertex(c, c->around.items[i], (uint64_t)1 << place);
    }
}

static uint32_t valence(const colouring *c, uint32_t v)
{
    return c->at.first[v + 1] - c->at.first[v];
}

static bool is_at_hub(const colouring *c, uint32_t t)
{
    const uint32_t *corners = c->triangles + 3 * (size_t)t;
    return valence(c, corners[0]) > MOST_VALENCE || valence(c, corners[1]) > MOST_VALENCE ||
           valence(c, corners[2]) > MOST_VALENCE;
}

/* Returns whether it used all of its colours. */
static bool colour_a_round(colouring *c)
{
    const uint32_t base = c->colour_count;
    memset(c->near, 0, c->vertex_count * sizeof *c->near);
    memset(c->saturations, 0, c->triangle_count);
    for (uint32_t head = c->triangle_count; head < c->triangle_count + ROUND_COLOURS; head++)
        c->entries[head].before = c->entries[head].after = head;
    for (uint32_t t = 0; t < c->triangle_count; t++) {
        const bool waits = c->colours[t] == NONE && !is_at_hub(c, t);
        c->entries[t].barred = waits ? 0 : UINT64_MAX;
        if (waits)
            enter_queue(c, t);
    }
    c->steps += (size_t)c->triangle_count + c->vertex_count;
    for (uint32_t t = most_saturated(c); t != NONE; t = most_saturated(c))
        give_lowest_colour(c, t, base);
    return c->colour_count == base + ROUND_COLOURS;
}

/* Gives a colour of its own, from `next` on, to each triangle that has none and can be reached from
 * `start` through `open` vertices. Closes those. */
static void colour_cluster(colouring *c, uint32_t start, uint32_t next, bool *open, uint32_t *stack)
{
    size_t height = 0;
    stack[height++] = start;
    open[start] = false;
    while (height) {
        const uint32_t v = stack[--height];
        for (uint32_t i = c->at.first[v]; i < c->at.first[v + 1]; i++)
            if (c->colours[c->at.items[i] / 3] == NONE)
                c->colours[c->at.items[i] / 3] = next++;
        for (uint32_t i = c->around.first[v]; i < c->around.first[v + 1]; i++)
            if (open[c->around.items[i]]) {
                stack[height++] = c->around.items[i];
                open[c->around.items[i]] = false;
            }
    }
    if (next > c->colour_count)
        c->colour_count = next;
}

/* What the rounds leave is crowded, so that it needs about a colour for each triangle anyway. Only
 * clusters that no edge joins share theirs. */
static palpa_status colour_the_rest(colouring *c, palpa_error *error)
{
    bool *open = calloc((size_t)c->vertex_count + 1, sizeof *open);
    uint32_t *stack = calloc((size_t)c->vertex_count + 1, sizeof *stack);
    const palpa_status status = open && stack ? PALPA_OK : PAL_NO_MEMORY(error);
    const uint32_t base = c->colour_count;
    for (size_t i = 0; status == PALPA_OK && i < 3 * (size_t)c->triangle_count; i++)
        if (c->colours[i / 3] == NONE)
            open[c->triangles[i]] = true;
    for (uint32_t v = 0; status == PALPA_OK && v < c->vertex_count; v++)
        if (open[v])
            colour_cluster(c, v, base, open, stack);
    free(open);
    free(stack);
    return status;
}

/* For a mesh of under 64 colours, so of no high valence. Returns the colours of
 * t and of the triangles that conflict with it. holders[colour] gets the one that has each, or NONE
 * if several do. */
static uint64_t find_holders(colouring *c, uint32_t t, uint32_t holders[ROUND_COLOURS])
{
    uint64_t held = 0;
    for (size_t k = 0; k < 3; k++) {
        const uint32_t v = c->triangles[3 * (size_t)t + k];
        for (uint32_t i = c->around.first[v]; i <= c->around.first[v + 1]; i++) {
            const uint32_t w = i < c->around.first[v + 1] ? c->around.items[i] : v;
            c->steps += valence(c, w);
            for (uint32_t j = c->at.first[w]; j < c->at.first[w + 1]; j++) {
                const uint32_t other = c->at.items[j] / 3, colour = c->colours[other];
                holders[colour] = held >> colour & 1 && holders[colour] != other ? NONE : other;
                held |= (uint64_t)1 << colour;
            }
        }
    }
    return held;
}

/* Gives t another colour below `limit`: a free one, or one whose only holder can be moved in the
 * same way, in a chain of up to `depth` moves. After a failure all is as it was. */
// NOLINTNEXTLINE(misc-no-recursion): to that depth
static bool recolour(colouring *c, uint32_t t, uint32_t limit, unsigned depth)
{
    uint32_t holders[ROUND_COLOURS] = {0};
    const uint32_t old = c->colours[t];
    const uint32_t lowest = (uint32_t)__builtin_ctzll(~find_holders(c, t, holders));
    if (lowest < limit) {
        c->colours[t] = lowest;
        return true;
    }
    for (uint32_t colour = 0; depth && colour < limit && has_steps_left(c); colour++) {
        if (colour == old || holders[colour] == NONE)
            continue;
        c->colours[t] = colour;
        if (recolour(c, holders[colour], limit, depth - 1))
            return true;
    }
    c->colours[t] = old;
    return false;
}

/* DSATUR's last few colours go to a handful of triangles, and a larger mesh has more such
 * accidents. Returns whether it has freed the last colour. */
static bool drop_last_colour(colouring *c)
{
    const uint32_t last = c->colour_count - 1;
    size_t holders = 0;
    for (uint32_t t = 0; t < c->triangle_count; t++)
        holders += c->colours[t] == last;
    if (!last || holders > c->triangle_count / RARE + FEW)
        return false;
    for (uint32_t t = 0; t < c->triangle_count; t++)
        if (c->colours[t] == last && !recolour(c, t, last, CHAIN))
            return false;
    c->colour_count = last;
    return true;
}

static palpa_status colour_all(colouring *c, palpa_error *error)
{
    const size_t count = c->triangle_count;
    PAL_TRY(pal_list_neighbours(c->triangles, 3, &c->at, c->vertex_count, &c->around, error));
    c->entries = calloc(count + ROUND_COLOURS, sizeof *c->entries);
    c->saturations = calloc(count + 1, sizeof *c->saturations);
    c->near = calloc((size_t)c->vertex_count + 1, sizeof *c->near);
    if (!c->entries || !c->saturations || !c->near)
        return PAL_NO_MEMORY(error);
    for (size_t t = 0; t < count; t++)
        c->colours[t] = NONE;
    bool more = true;
    while (more && has_steps_left(c))
        more = colour_a_round(c);
    PAL_TRY(colour_the_rest(c, error));
    more = c->colour_count && c->colour_count < ROUND_COLOURS;
    while (more)
        more = drop_last_colour(c);
    return PALPA_OK;
}

palpa_status pal_colour_far_apart(const uint32_t *triangles, size_t triangle_count,
                                  size_t vertex_count, uint32_t *colours, uint32_t *colour_count,
                                  palpa_error *error)
{
    colouring c = {.triangles = triangles,
                   .triangle_count = (uint32_t)triangle_count,
                   .vertex_count = (uint32_t)vertex_count};
    c.colours = colours;
    PAL_TRY(pal_list_corners(triangles, triangle_count, 3, vertex_count, &c.at, error));
    const palpa_status status = colour_all(&c, error);
    *colour_count = c.colour_count;
    pal_free_lists(&c.at);
    pal_free_lists(&c.around);
    free(c.entries);
    free(c.saturations);
    free(c.near);
    return status;
}
