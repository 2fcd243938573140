/* Closes a passage with a fan of panels across its least section. */
#include "geometry/angle.h"
#include "planning/guide.h"
#include "runtime/error.h"

#define OPENING_OUT 2.0 /* a passage ends where it is this many times as wide as at its middle */

enum {
    NORMALS = 96, /* over the sphere, of which half are tried */
    SPOKES = 16,
    MOST_HALVINGS = 7,
    MOST_STEPS = 400
};

typedef struct section {
    dvec centre, normal;
    double width; /* the distance at its centre */
    double area;
} section;

/* How far the passage reaches from the section's centre, at an angle. */
static dvec find_edge(const palpa_guide *guide, const section *s, double angle, bool *leaks)
{
    dvec across[2];
    dvec_tangents(s->normal, across);
    const dvec way = pal_step(dvec_scale(across[0], pal_cos(angle)), across[1], pal_sin(angle));
    const double near = fmin(0.5 * guide->clearance, 0.5 * s->width);
    pal_bead p = pal_bead_at(guide, PAL_WALLS, s->centre, NULL);
    for (int i = 0; i < MOST_STEPS && p.foot.distance > near; i++) {
        if (p.foot.distance > OPENING_OUT * s->width) {
            *leaks = true;
            break;
        }
        if (pal_gap(p.at, pal_into_bounds(guide, p.at)) > s->width)
            break;
        p = pal_bead_at(guide, PAL_WALLS, pal_step(p.at, way, p.foot.distance - near / 2),
                        p.foot.panel);
    }
    return p.at;
}

/* Replaces *best if the section near this point is less. One that leaks is worse than most, and
 * one that faces its nearest wall, or is much narrower than `width`, only grazes a wall. */
static void try_section(const palpa_guide *guide, dvec point, dvec normal, double width,
                        section *best)
{
    pal_bead middle = pal_bead_at(guide, PAL_WALLS, point, NULL);
    if (dvec_length(normal) == 0 || middle.foot.distance == 0)
        return;
    for (int i = 0; i < 2; i++)
        pal_centre_bead(guide, &middle, normal, INFINITY, middle.foot.distance);
    const dvec away = dvec_direction(dvec_sub(middle.at, middle.foot.place));
    if (middle.foot.distance < 0.45 * width || fabs(dvec_dot(away, normal)) > 0.6)
        return;
    section s = {middle.at, normal, middle.foot.distance, 0};
    for (int i = 0; i < SPOKES && s.area < best->area; i++) {
        bool leaks = false;
        const double radius =
            pal_gap(find_edge(guide, &s, 2 * PAL_PI * i / SPOKES, &leaks), s.centre);
        s.area += radius * radius * (leaks ? 30 : 1);
    }
    if (s.area < best->area)
        *best = s;
}

/* Sections through the point and a little to each side, and in the plane of the nearest wall,
 * which is the only one that closes a hole in a sheet. */
static section find_section(const palpa_guide *guide, dvec point, const pal_foot *wall)
{
    section best = {.area = INFINITY};
    const dvec flat = wall->panel->normal;
    const dvec level = pal_step(point, flat, dvec_dot(dvec_sub(wall->place, point), flat));
    if (pal_gap(level, wall->place) > 0.25 * wall->distance)
        try_section(guide, level, flat, wall->distance, &best);
    for (int i = 0; i < NORMALS / 2 + 3; i++) {
        const dvec normal =
            i < 3 ? (dvec){i == 0, i == 1, i == 2} : pal_spread_direction(i - 3, NORMALS);
        try_section(guide, point, normal, wall->distance, &best);
        for (int k = 1; k <= 4; k++) {
            const double shift = (k % 2 ? 0.4 : -0.4) * (k > 2 ? 2 : 1) * wall->distance;
            try_section(guide, pal_step(point, normal, shift), normal, wall->distance, &best);
        }
    }
    return best;
}

/* Spokes are closer where the edge is far, as at the ends of a slot. */
static palpa_status add_fan(const palpa_guide *guide, const section *s, pal_panels *plugs)
{
    const int whole = SPOKES << MOST_HALVINGS;
    bool leaks = false;
    dvec from = find_edge(guide, s, 0, &leaks);
    for (int at = 0, stride = 0; at < whole; at += stride) {
        stride = whole / SPOKES;
        while (at % stride)
            stride /= 2;
        dvec to = find_edge(guide, s, 2 * PAL_PI * (at + stride) / whole, &leaks);
        while (stride > 1 && pal_gap(from, to) > guide->clearance) {
            stride /= 2;
            to = find_edge(guide, s, 2 * PAL_PI * (at + stride) / whole, &leaks);
        }
        PAL_TRY(pal_add_panel(plugs, s->centre, from, to, guide->error));
        from = to;
    }
    return pal_sort_panels(plugs, guide->error);
}

palpa_status pal_plug_passage(palpa_guide *guide, dvec point)
{
    const pal_foot wall = pal_look_round(guide, PAL_WALLS, point, NULL);
    palpa_guide bare = *guide; /* earlier plugs do not shape this one */
    bare.layers[PAL_PLUGS] = (pal_panels){0};
    const section s = wall.panel ? find_section(&bare, point, &wall) : (section){.area = INFINITY};
    if (s.area == INFINITY)
        return PAL_FAIL(guide->error, PALPA_INVALID_ARGUMENT,
                        "guide: (%g, %g, %g) is in no passage", point.x, point.y, point.z);
    pal_panels *plugs = guide->layers + PAL_PLUGS;
    const size_t count = plugs->count;
    const palpa_status status = add_fan(guide, &s, plugs);
    if (status != PALPA_OK)
        plugs->count = count;
    return status;
}
