#include "geometry/course.h"

#include "geometry/hash.h"
#include "geometry/list.h"
#include "runtime/error.h"
#include "runtime/float_mode.h"

enum {
    MOST_TRIANGLES = 4000000,
    MOST_BUILDS = 4 /* to come near the count of triangles */
};

static const struct kind {
    void (*build)(pal_site *site);
    double opening;
    size_t count, most, triangle_count;
} kinds[] = {[PALPA_SERIAL_WALLS] = {pal_build_walls, 0.1, 3, 200, 3000},
             [PALPA_TUNNEL] = {pal_build_tunnel, 0.1, 2, 200, 3000},
             [PALPA_BRIDGE] = {pal_build_bridge, 0.1, 6, 200, 10000},
             [PALPA_PIPES] = {pal_build_pipes, 0.1, 6, 200, 20000},
             [PALPA_DEBRIS] = {pal_build_debris, 0.1, 150, 5000, 10000},
             [PALPA_ARTERY] = {pal_build_artery, 0.004, 4, 5, 83000}};

palpa_course_def palpa_default_course_def(palpa_course_kind kind)
{
    const struct kind *k = kinds + ((size_t)kind < PAL_LENGTH(kinds) ? kind : 0);
    return (palpa_course_def){sizeof(palpa_course_def), kind, k->opening, k->count,
                              k->triangle_count,        0};
}

double pal_draw(pal_site *site, double low, double high)
{
    return low + (high - low) * pal_fraction_of(site->draws++);
}

uint32_t pal_parts(const pal_site *site, double usual, uint32_t least)
{
    return (uint32_t)fmax(usual * site->detail + 0.5, least);
}

static void *widen(pal_site *site, void *items, size_t *room, size_t count, size_t size)
{
    void *widened = site->has_failed ? NULL : pal_widen_list(items, room, count + 1, size);
    site->has_failed = !widened;
    return widened ? widened : items;
}

uint32_t pal_site_vertex(pal_site *site, dvec point)
{
    palpa_mesh *m = &site->course->mesh;
    m->vertices = widen(site, m->vertices, &site->vertex_room, m->vertex_count, 3 * sizeof(double));
    if (site->has_failed)
        return 0;
    dvec_put(m->vertices, m->vertex_count, point);
    return (uint32_t)m->vertex_count++;
}

void pal_site_triangle(pal_site *site, uint32_t a, uint32_t b, uint32_t c)
{
    palpa_mesh *m = &site->course->mesh;
    m->triangles = widen(site, m->triangles, &site->triangle_room, m->triangle_count, 3 * sizeof a);
    if (site->has_failed)
        return;
    uint32_t *corners = m->triangles + 3 * m->triangle_count++;
    corners[0] = a, corners[1] = b, corners[2] = c;
}

void pal_site_bore(pal_site *site, pal_bore bore)
{
    site->bores = widen(site, site->bores, &site->bore_room, site->bore_count, sizeof bore);
    if (!site->has_failed)
        site->bores[site->bore_count++] = bore;
}

static palpa_status check_def(const palpa_course_def *def, palpa_error *error)
{
    PAL_TRY(pal_check_size(error, def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_course_def()"));
    if ((size_t)def->kind >= PAL_LENGTH(kinds))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "course: there is no kind %d",
                        (int)def->kind);
    if (!(def->opening >= 1e-9 && def->opening <= 1e6))
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "course: opening is %g, but must be from 1e-9 to 1e6", def->opening);
    if (def->count < 1 || def->count > kinds[def->kind].most)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "course: count is %zu, but must be from 1 to %zu", def->count,
                        kinds[def->kind].most);
    if (def->triangle_count > MOST_TRIANGLES)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "course: triangle_count is %zu, but the limit is %d", def->triangle_count,
                        MOST_TRIANGLES);
    return PALPA_OK;
}

/* Builds again, with more or less detail, until the triangles are about as many as wanted, or are
 * as few as the shape allows. */
static void build(const palpa_course_def *def, pal_site *site)
{
    palpa_mesh *mesh = &site->course->mesh;
    for (int i = 0; i < MOST_BUILDS && !site->has_failed; i++) {
        const size_t before = mesh->triangle_count;
        mesh->vertex_count = mesh->triangle_count = site->bore_count = 0;
        site->draws = pal_mix_bits(def->seed + 1);
        kinds[def->kind].build(site);
        const double ratio = (double)def->triangle_count / fmax((double)mesh->triangle_count, 1);
        if (fabs(ratio - 1) < 0.05 || (mesh->triangle_count == before && ratio < 1))
            break;
        site->detail *= sqrt(ratio);
    }
}

static palpa_status make_course(const palpa_course_def *def, palpa_course *course,
                                palpa_error *error)
{
    PAL_TRY(check_def(def, error));
    pal_site site = {course, def->count, .detail = 1};
    build(def, &site);
    free(site.bores);
    if (site.has_failed)
        return PAL_NO_MEMORY(error);
    for (size_t i = 0; i < 3 * course->mesh.vertex_count; i++)
        course->mesh.vertices[i] *= def->opening;
    for (int k = 0; k < 3; k++) {
        course->start[k] *= def->opening, course->goal[k] *= def->opening;
        course->min[k] *= def->opening, course->max[k] *= def->opening;
    }
    return PALPA_OK;
}

palpa_status palpa_make_course(const palpa_course_def *def, palpa_course *course,
                               palpa_error *error)
{
    if (!course)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT, "course: the place for the course is NULL");
    *course = (palpa_course){0};
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = make_course(def, course, error);
    if (status != PALPA_OK) {
        palpa_free_mesh(&course->mesh);
        *course = (palpa_course){0};
    }
    return pal_leave_default_mode(&callers, status);
}
