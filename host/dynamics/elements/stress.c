/* Reading the stress and strain of a body's elements. */
#include <stdlib.h>

#include "dynamics/adaptive/adaptive.h"
#include "dynamics/elements/kernels.h"
#include "dynamics/world.h"
#include "runtime/array.h"
#include "runtime/float_mode.h"

/* What measure_stresses writes for an element. */
typedef struct measured {
    float upper[2][4]; /* xx, yy, zz and xy, of the stress and of the strain */
    float lower[2][2]; /* yz and xz */
} measured;

static palpa_status measure(palpa_body *body, measured *all)
{
    palpa_world *world = body->world;
    const pal_elements *elements = &body->soft.elements;
    const cluster whole = {.first = elements->first,
                           .kind = elements->runs[0].kind,
                           .is_preloaded = elements->is_preloaded,
                           .first_preload = elements->first_preload};
    const size_t count = elements->runs[0].count;
    pal_buffer tensors = {0};
    palpa_status status = pal_reserve(world->context, &tensors, count * sizeof *all);
    if (status == PALPA_OK)
        status = PAL_LAUNCH(world->context, &pal_measure_stresses, count, PAL_STRUCT(whole),
                            PAL_BUFFER(world->shared.elements.buffer),
                            PAL_BUFFER(world->shared.preloads.buffer),
                            PAL_BUFFER(world->states[PAL_NOW]), PAL_BUFFER(tensors));
    if (status == PALPA_OK)
        status = pal_read(world->context, tensors, 0, count * sizeof *all, all);
    pal_release(world->context, &tensors);
    return status;
}

static double von_mises_of(const double s[6])
{
    const dvec apart = {s[0] - s[1], s[1] - s[2], s[2] - s[0]}, shears = dvec_at(s, 1);
    return sqrt(dvec_dot(apart, apart) / 2 + 3 * dvec_dot(shears, shears));
}

enum {
    VON_MISES = 12, /* in a row, after the two tensors */
    ROW_WIDTH
};

static size_t cell_count(const palpa_body *body)
{
    return body->tet_count ? body->tet_count : pal_callers_mesh(body).triangle_count;
}

static palpa_status deliver(palpa_body *body, const measured *all, double *rows,
                            const palpa_array to[3])
{
    const pal_elements *elements = &body->soft.elements;
    const size_t count = cell_count(body);
    for (size_t e = 0; e < elements->runs[0].count; e++) {
        const pal_part cells = pal_triangles_in(body, elements->sources[e]);
        double *row = rows + ROW_WIDTH * (size_t)cells.first;
        for (size_t i = 0; i < VON_MISES; i++)
            row[i] = (i < 6 ? body->soft.shear : 1) *
                     (i % 6 < 4 ? all[e].upper[i / 6][i % 6] : all[e].lower[i / 6][i % 6 - 4]);
        row[VON_MISES] = von_mises_of(row);
        for (size_t i = ROW_WIDTH; i < ROW_WIDTH * (size_t)cells.count; i++)
            row[i] = row[i - ROW_WIDTH];
    }
    for (size_t k = 0; k < 3; k++)
        if (to[k].count > 0)
            PAL_TRY(pal_deliver(
                body->world->context,
                palpa_host_array(rows + 6 * k, PALPA_FLOAT64, count, ROW_WIDTH * sizeof *rows),
                to[k], k < 2 ? 6 : 1, body->name));
    return PALPA_OK;
}

palpa_status palpa_read_stresses(palpa_body *body, palpa_array stresses, palpa_array strains,
                                 palpa_array von_mises)
{
    PAL_TRY(pal_require_type(body, PALPA_SOFT));
    measured *all = malloc(body->soft.elements.runs[0].count * sizeof *all);
    double *rows = malloc(cell_count(body) * ROW_WIDTH * sizeof *rows);
    const fenv_t callers = pal_enter_default_mode();
    palpa_status status =
        all && rows ? measure(body, all) : PAL_NO_MEMORY(pal_error(body->world->context));
    if (status == PALPA_OK)
        status = deliver(body, all, rows, (palpa_array[]){stresses, strains, von_mises});
    free(all);
    free(rows);
    return pal_leave_default_mode(&callers, status);
}
