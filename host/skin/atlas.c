/* A skin's uvs: the caller's, or its charts' boxes in rows, tallest first. */
#include "geometry/angle.h"
#include "geometry/sets.h"
#include "runtime/array.h"
#include "skin/charts.h"

enum {
    LEAST_RESOLUTION = 16,
    TURNS = 16, /* that are tried for each chart, in a quarter of a circle */
    /* From a chart to the edge of its box, in texels. A bilinear sample reads centres that are
     * under 1 away along each axis, and each of those is nearer to this chart than to another. */
    GUTTER = 2
};

typedef struct box {
    pal_flat turn, low, size; /* the first is a cosine and a sine */
    uint32_t chart, x, y;
} box;

static pal_flat turned(pal_flat p, pal_flat turn)
{
    return (pal_flat){turn.x * p.x - turn.y * p.y, turn.y * p.x + turn.x * p.y};
}

static box fit_box(const pal_charts *charts, const pal_lists *members, uint32_t chart,
                   pal_flat turn)
{
    dvec low = {INFINITY, INFINITY, 0}, high = {-INFINITY, -INFINITY, 0};
    for (size_t i = 3 * (size_t)members->first[chart]; i < 3 * (size_t)members->first[chart + 1];
         i++) {
        const pal_flat p = turned(charts->corners[3 * (size_t)members->items[i / 3] + i % 3], turn);
        low = dvec_min(low, (dvec){p.x, p.y, 0}), high = dvec_max(high, (dvec){p.x, p.y, 0});
    }
    return (box){turn, {low.x, low.y}, {high.x - low.x, high.y - low.y}, .chart = chart};
}

/* The smallest, lying on its longer side. */
static box find_box(const pal_charts *charts, const pal_lists *members, uint32_t chart)
{
    box best = fit_box(charts, members, chart, (pal_flat){1, 0});
    for (int i = 1; i < TURNS; i++) {
        const double angle = PAL_PI / 2 * i / TURNS;
        const box b = fit_box(charts, members, chart, (pal_flat){pal_cos(angle), pal_sin(angle)});
        if (b.size.x * b.size.y < best.size.x * best.size.y)
            best = b;
    }
    return best.size.x >= best.size.y
               ? best
               : fit_box(charts, members, chart, (pal_flat){-best.turn.y, best.turn.x});
}

static int taller_first(const void *first, const void *second)
{
    const box *a = first, *b = second;
    if (a->size.y != b->size.y)
        return a->size.y > b->size.y ? -1 : 1;
    return (a->chart > b->chart) - (a->chart < b->chart);
}

/* Each box drops where the skyline of those before it is lowest. `scale` is texels for each m. */
static bool pack(box *boxes, size_t count, double scale, uint32_t across, uint32_t *skyline)
{
    for (uint32_t x = 0; x < across; x++)
        skyline[x] = 0;
    for (box *b = boxes; b < boxes + count; b++) {
        const double wide = ceil(b->size.x * scale) + 2 * GUTTER - 1;
        const double high = ceil(b->size.y * scale) + 2 * GUTTER - 1;
        if (wide > across)
            return false;
        const uint32_t width = (uint32_t)wide;
        b->y = across;
        for (uint32_t x = 0; x + width <= across;) {
            uint32_t peak = x; /* no place that also covers it is lower */
            for (uint32_t i = x; i < x + width; i++)
                peak = skyline[i] >= skyline[peak] ? i : peak;
            if (skyline[peak] < b->y)
                b->x = x, b->y = skyline[peak];
            x = peak + 1;
        }
        if (b->y + high > across)
            return false;
        for (uint32_t x = b->x; x < b->x + width; x++)
            skyline[x] = b->y + (uint32_t)high;
    }
    return true;
}

/* About the largest scale at which they fit, or 0. */
static double find_scale(box *boxes, size_t count, double area, uint32_t across, uint32_t *skyline)
{
    double fits = 0, fails = across / sqrt(area);
    for (int step = 0; step < 9; step++) {
        const double scale = (fits + fails) / 2;
        *(pack(boxes, count, scale, across, skyline) ? &fits : &fails) = scale;
    }
    return fits > 0 && pack(boxes, count, fits, across, skyline) ? fits : 0;
}

static uint32_t round_resolution(double texels)
{
    return (uint32_t)fmin(LEAST_RESOLUTION * ceil(fmax(texels, 64) / LEAST_RESOLUTION),
                          PALPA_MAX_ATLAS_RESOLUTION);
}

static palpa_status place_charts(pal_skin_work *work, const pal_charts *charts,
                                 const pal_lists *members, double area, box *boxes)
{
    palpa_skin_info *info = &work->skin->info;
    double needed = 0;
    const double usual = sqrt(4 * info->triangle_count / area);
    for (uint32_t c = 0; c < charts->count; c++) {
        boxes[c] = find_box(charts, members, c);
        needed += (boxes[c].size.x * usual + 2 * GUTTER) * (boxes[c].size.y * usual + 2 * GUTTER);
    }
    qsort(boxes, charts->count, sizeof *boxes, taller_first);
    const uint32_t enough = round_resolution(sqrt(1.1 * needed));
    info->resolution = work->def->resolution ? work->def->resolution : enough;
    info->chart_count = charts->count;
    uint32_t skyline[PALPA_MAX_ATLAS_RESOLUTION];
    const double scale = find_scale(boxes, charts->count, area, info->resolution, skyline);
    if (scale == 0)
        return PAL_REFUSE_SKIN(work, "its %u charts do not fit a resolution of %u; try %u",
                               charts->count, info->resolution, enough);
    for (const box *b = boxes; b < boxes + charts->count; b++)
        for (size_t i = 3 * (size_t)members->first[b->chart];
             i < 3 * (size_t)members->first[b->chart + 1]; i++) {
            const size_t corner = 3 * (size_t)members->items[i / 3] + i % 3;
            const pal_flat p = pal_flat_sub(turned(charts->corners[corner], b->turn), b->low);
            float *uv = work->skin->uvs + 2 * corner;
            uv[0] = (float)((b->x + GUTTER - 0.5 + p.x * scale) / info->resolution);
            uv[1] = (float)((b->y + GUTTER - 0.5 + p.y * scale) / info->resolution);
        }
    return PALPA_OK;
}

static palpa_status make_uvs(pal_skin_work *work)
{
    const size_t count = work->surface->triangle_count;
    double area = 0;
    for (size_t t = 0; t < count; t++)
        area += dvec_length(pal_area_vector(work->surface, t));
    /* Charts fill about 0.4 of the atlas. */
    const double texels =
        work->def->resolution ? 0.4 * work->def->resolution * work->def->resolution : 4.0 * count;
    pal_charts charts = {0, calloc(count + 1, sizeof *charts.of),
                         calloc(3 * count + 1, sizeof *charts.corners)};
    pal_lists members = {0};
    palpa_status status = charts.of && charts.corners
                              ? pal_cut_charts(work, sqrt(area / texels), &charts)
                              : PAL_NO_MEMORY(work->error);
    if (status == PALPA_OK)
        status = pal_list_corners(charts.of, count, 1, charts.count, &members, work->error);
    box *boxes = calloc(charts.count + 1, sizeof *boxes);
    if (status == PALPA_OK)
        status =
            boxes ? place_charts(work, &charts, &members, area, boxes) : PAL_NO_MEMORY(work->error);
    free(boxes);
    free(charts.of);
    free(charts.corners);
    pal_free_lists(&members);
    return status;
}

static bool is_same_uv(const float *uvs, uint32_t a, uint32_t step_a, uint32_t b, uint32_t step_b)
{
    const float *p = uvs + 2 * (size_t)(a - a % 3 + (a + step_a) % 3);
    const float *q = uvs + 2 * (size_t)(b - b % 3 + (b + step_b) % 3);
    return p[0] == q[0] && p[1] == q[1];
}

static palpa_status count_charts(pal_skin_work *work)
{
    palpa_skin *skin = work->skin;
    const uint32_t count = (uint32_t)skin->info.triangle_count;
    uint32_t *leads = calloc(count + 1, sizeof *leads);
    if (!leads)
        return PAL_NO_MEMORY(work->error);
    for (uint32_t t = 0; t < count; t++)
        leads[t] = t;
    for (uint32_t corner = 0; corner < 3 * count; corner++)
        if (is_same_uv(skin->uvs, corner, 1, skin->across[corner], 2) &&
            is_same_uv(skin->uvs, corner, 2, skin->across[corner], 1))
            pal_join_sets(leads, corner / 3, skin->across[corner] / 3);
    for (uint32_t t = 0; t < count; t++)
        skin->info.chart_count += leads[t] == t;
    free(leads);
    return PALPA_OK;
}

static palpa_status take_uvs(pal_skin_work *work)
{
    const palpa_skin_def *def = work->def;
    palpa_skin *skin = work->skin;
    if (def->uvs.count != def->triangles.count)
        return PAL_REFUSE_SKIN(work, "there are uvs for %zu triangles, but %zu triangles",
                               def->uvs.count, def->triangles.count);
    void *copy = NULL;
    PAL_TRY(pal_copy_host_array(def->uvs, 6, 0, "skin's uvs", NULL, &copy, work->error));
    palpa_status status = PALPA_OK;
    for (size_t i = 0; status == PALPA_OK && i < 6 * skin->info.triangle_count; i++) {
        const size_t t = i / 6, k = work->turned[t] ? (3 - i % 6 / 2) % 3 : i % 6 / 2;
        const double given = ((double *)copy)[6 * (size_t)skin->sources[t] + 2 * k + i % 2];
        if (given >= 0 && given <= 1)
            skin->uvs[i] = (float)given;
        else
            status = PAL_REFUSE_SKIN(work, "a uv of triangle %u is %g, but must be from 0 to 1",
                                     skin->sources[t], given);
    }
    free(copy);
    skin->info.resolution =
        def->resolution ? def->resolution : round_resolution(sqrt(8.0 * skin->info.triangle_count));
    return status == PALPA_OK ? count_charts(work) : status;
}

palpa_status pal_map_skin(pal_skin_work *work)
{
    const uint32_t resolution = work->def->resolution;
    if (resolution && (resolution < LEAST_RESOLUTION || resolution > PALPA_MAX_ATLAS_RESOLUTION))
        return PAL_REFUSE_SKIN(work, "the resolution is %u, but must be from %d to %d", resolution,
                               LEAST_RESOLUTION, PALPA_MAX_ATLAS_RESOLUTION);
    work->skin->uvs = calloc(6 * work->surface->triangle_count, sizeof *work->skin->uvs);
    if (!work->skin->uvs)
        return PAL_NO_MEMORY(work->error);
    return work->def->uvs.count ? take_uvs(work) : make_uvs(work);
}
