/* What the courses are built with. Lengths are in openings until a course is finished. */
#ifndef PAL_GEOMETRY_COURSE_H
#define PAL_GEOMETRY_COURSE_H

#include "geometry/vector.h"
#include "palpa/course.h"

/* A straight piece of a tube's axis. */
typedef struct pal_bore {
    dvec from, to;
    double radii[2];
    uint32_t branch; /* the pieces of one follow each other, and different ones are blended */
    bool opens[2];   /* the tube is cut off, square, at that end */
} pal_bore;

typedef struct pal_site {
    palpa_course *course;
    size_t count;
    double detail; /* triangles go with its square; near 1 for the default */
    uint64_t draws;
    size_t vertex_room, triangle_room;
    pal_bore *bores;
    size_t bore_count, bore_room;
    bool has_failed; /* for want of memory; nothing is added from then on */
} pal_site;

static inline dvec pal_ahead(dvec from, dvec way, double length)
{
    return dvec_add(from, dvec_scale(way, length));
}

/* How far along it, from 0 to 1, the axis is nearest to the point. */
static inline double pal_along_bore(const pal_bore *bore, dvec point)
{
    const dvec way = dvec_sub(bore->to, bore->from);
    const double t = dvec_dot(dvec_sub(point, bore->from), way) / dvec_dot(way, way);
    return t < 0 ? 0 : t > 1 ? 1 : t;
}

/* Below 0 inside. */
static inline double pal_distance_to_bore(const pal_bore *bore, dvec point)
{
    const double t = pal_along_bore(bore, point);
    const dvec nearest = pal_ahead(bore->from, dvec_sub(bore->to, bore->from), t);
    return dvec_length(dvec_sub(point, nearest)) - (1 - t) * bore->radii[0] - t * bore->radii[1];
}

double pal_draw(pal_site *site, double low, double high);

/* `usual` times the detail, and at least `least`. */
uint32_t pal_parts(const pal_site *site, double usual, uint32_t least);

uint32_t pal_site_vertex(pal_site *site, dvec point);
void pal_site_triangle(pal_site *site, uint32_t a, uint32_t b, uint32_t c);
void pal_site_bore(pal_site *site, pal_bore bore);

/* Appends a branch of radius 1/2 that starts at the origin along +x, and has the site's count of
 * right-angled bends. Every other leg runs along +x. */
void pal_lay_bends(pal_site *site, double leg, double bend_radius, uint32_t pieces_in_bend);

/* Meshes the wall round all the bores, which must be joined, from cubes of that side. */
void pal_line_bores(pal_site *site, double side);

void pal_build_walls(pal_site *site);
void pal_build_tunnel(pal_site *site);
void pal_build_bridge(pal_site *site);
void pal_build_debris(pal_site *site);
void pal_build_pipes(pal_site *site);
void pal_build_artery(pal_site *site);

#endif
