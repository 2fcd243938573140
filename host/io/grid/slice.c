#include "io/grid/check.h"
#include "io/picture/chart.h"
#include "palpa/grid_file.h"

enum {
    LEAST_CONTOURS = 6, /* to ask for, so that the legend has a length beside 0 */
    MOST_CONTOURS = 20,
    ZERO_INK = 0x000000,
    CONTOUR_INK = 0x59636e
};

/* One layer of a grid. Index 0 is across the picture, and 1 up. */
typedef struct slice {
    const palpa_slice_def *def;
    const float *values;
    int axes[2];
    size_t sides[2], strides[2];
    double least, most;
} slice;

palpa_slice_def palpa_default_slice_def(void)
{
    return (palpa_slice_def){.size = sizeof(palpa_slice_def), .axis = 2};
}

/* A layer in a flat face holds rounding errors, which a whole ramp would show as solids. */
static double value_at(const slice *s, size_t i, size_t j)
{
    const double value = s->values[i * s->strides[0] + j * s->strides[1]];
    return fabs(value) < s->def->grid.spacing / 1000 ? 0 : value;
}

static palpa_status cut(const palpa_slice_def *def, slice *s, palpa_error *error)
{
    PAL_TRY(pal_check_size(error, def ? &def->size : NULL, sizeof *def,
                           "start from palpa_default_slice_def()"));
    PAL_TRY(pal_check_host_grid("slice", &def->grid, def->values, error));
    const size_t *shape = def->grid.shape, strides[3] = {shape[1] * shape[2], shape[2], 1};
    if (def->axis < 0 || def->axis > 2 || def->layer >= shape[def->axis])
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "slice: a grid of %zu x %zu x %zu has no layer %zu along axis %d", shape[0],
                        shape[1], shape[2], def->layer, def->axis);
    const int across = def->axis == 0 ? 1 : 0, up = def->axis == 2 ? 1 : 2;
    *s = (slice){.def = def,
                 .values = def->values + def->layer * strides[def->axis],
                 .axes = {across, up},
                 .sides = {shape[across], shape[up]},
                 .strides = {strides[across], strides[up]},
                 .least = INFINITY,
                 .most = -INFINITY};
    if (s->sides[0] < 2 || s->sides[1] < 2)
        return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                        "slice: the layer is %zu by %zu points, but must be at least 2 by 2",
                        s->sides[0], s->sides[1]);
    for (size_t i = 0; i < s->sides[0]; i++)
        for (size_t j = 0; j < s->sides[1]; j++) {
            if (!isfinite(value_at(s, i, j)))
                return PAL_FAIL(error, PALPA_INVALID_ARGUMENT,
                                "slice: point %zu, %zu of the layer is NaN or infinite", i, j);
            s->least = fmin(s->least, value_at(s, i, j));
            s->most = fmax(s->most, value_at(s, i, j));
        }
    /* The legend needs a range. */
    if (s->least == 0 && s->most == 0)
        s->most = def->grid.spacing;
    return PALPA_OK;
}

/* Each sign has its whole ramp, so that the inside of a thin body still shows. */
static void paint(pal_chart *plot, const slice *s, int x, int y, double value)
{
    static const double ramps[2][3][3] = {{{255, 241, 220}, {250, 176, 100}, {214, 96, 40}},
                                          {{206, 229, 248}, {116, 173, 224}, {40, 104, 184}}};
    const double extreme = value < 0 ? s->least : s->most;
    const double along = extreme == 0 ? 0 : 2 * fmin(fmax(value / extreme, 0), 1);
    const int stop = along >= 1;
    const palpa_picture picture = plot->canvas.picture;
    for (size_t k = 0; k < 3; k++) {
        const double from = ramps[value < 0][stop][k], to = ramps[value < 0][stop + 1][k];
        picture.pixels[3 * ((size_t)y * picture.width + (size_t)x) + k] =
            (uint8_t)(from + (along - stop) * (to - from) + 0.5);
    }
}

/* Pixels from one point to the next. */
static pal_point cell_size(const pal_chart *plot, const slice *s)
{
    return (pal_point){(plot->right - plot->left) / (double)(s->sides[0] - 1),
                       (plot->bottom - plot->top) / (double)(s->sides[1] - 1)};
}

static void fill(pal_chart *plot, const slice *s)
{
    const pal_point cell = cell_size(plot, s);
    for (int y = (int)plot->top; y < (int)plot->bottom; y++)
        for (int x = (int)plot->left; x < (int)plot->right; x++) {
            const double u = (x + 0.5 - plot->left) / cell.x, v = (plot->bottom - y - 0.5) / cell.y;
            const size_t i = (size_t)u, j = (size_t)v;
            const double a = u - (double)i, b = v - (double)j;
            const double below = (1 - a) * value_at(s, i, j) + a * value_at(s, i + 1, j);
            const double above = (1 - a) * value_at(s, i, j + 1) + a * value_at(s, i + 1, j + 1);
            paint(plot, s, x, y, (1 - b) * below + b * above);
        }
}

/* Marching squares, in the cell whose lowest corner is i, j. */
static void trace_cell(pal_chart *plot, const slice *s, size_t i, size_t j, double level,
                       double width)
{
    static const size_t right[5] = {0, 1, 1, 0, 0}, up[5] = {0, 0, 1, 1, 0};
    const pal_point cell = cell_size(plot, s);
    pal_point crossings[4];
    int count = 0;
    for (int k = 0; k < 4; k++) {
        const double from = value_at(s, i + right[k], j + up[k]);
        const double to = value_at(s, i + right[k + 1], j + up[k + 1]);
        if ((from < level) == (to < level))
            continue;
        const double t = (level - from) / (to - from);
        const double u = (double)i + (1 - t) * (double)right[k] + t * (double)right[k + 1];
        const double v = (double)j + (1 - t) * (double)up[k] + t * (double)up[k + 1];
        crossings[count++] = (pal_point){plot->left + u * cell.x, plot->bottom - v * cell.y};
    }
    for (int k = 0; k + 1 < count; k += 2)
        pal_trace_line(&plot->canvas, crossings[k], crossings[k + 1], width);
}

static void trace_contour(pal_chart *plot, const slice *s, double level, double width)
{
    for (size_t i = 0; i + 1 < s->sides[0]; i++)
        for (size_t j = 0; j + 1 < s->sides[1]; j++)
            trace_cell(plot, s, i, j, level, width);
}

static void draw_contours(pal_chart *plot, const slice *s, const pal_axis *scale)
{
    for (long long tick = scale->first; tick <= scale->last; tick++)
        if (tick != 0)
            trace_contour(plot, s, (double)tick * scale->step * scale->unit, 0.05 * plot->em);
    pal_ink(&plot->canvas, CONTOUR_INK);
    trace_contour(plot, s, 0, 0.15 * plot->em);
    pal_ink(&plot->canvas, ZERO_INK);
}

static void draw_legend(pal_chart *plot, const slice *s, const pal_axis *scale, double top,
                        double bottom)
{
    const double em = plot->em, left = plot->right + 2 * em, right = left + 2 * em;
    for (int y = (int)top; y < (int)bottom; y++) {
        const double along = (bottom - y - 0.5) / (bottom - top);
        for (int x = (int)left; x < (int)right; x++)
            paint(plot, s, x, y, (scale->low + along * (scale->high - scale->low)) * scale->unit);
    }
    for (long long tick = scale->first; tick <= scale->last; tick++) {
        const double y = bottom - pal_place_tick(scale, tick) * (bottom - top);
        pal_draw_rule(plot, (pal_point){left, y}, (pal_point){right + 0.4 * em, y},
                      tick == 0 ? ZERO_INK : CONTOUR_INK);
        pal_draw_text(plot, pal_label_tick(scale, tick).text, (pal_point){right + em, y + em / 2},
                      pal_chart_style(plot, 0, INFINITY));
    }
    pal_text_style upward = pal_chart_style(plot, 0.5, bottom - top);
    upward.upward = true;
    const pal_point at = {right + 3 * em + pal_widest_label(plot, scale), (top + bottom) / 2};
    pal_draw_text(plot, s->least < 0 ? "distance, negative inside" : "distance", at, upward);
}

static pal_axis fit_side(const slice *s, int side, double intervals)
{
    const palpa_grid *grid = &s->def->grid;
    const double first = grid->origin[s->axes[side]];
    const double length = grid->spacing * (double)(s->sides[side] - 1);
    pal_axis axis = pal_fit_axis(first, first + length, fmin(intervals, 10), false);
    /* A range that is too short to label has been widened, and its ticks would mislead. */
    if ((axis.high - axis.low) * axis.unit > 2 * length)
        axis.last = axis.first - 1;
    return axis;
}

/* The largest area with square cells that the margins leave, in the middle of what they leave. */
static void fit_area(pal_chart *plot, const slice *s, double top, double bottom, double legend)
{
    const double em = plot->em, across = (double)(s->sides[0] - 1), up = (double)(s->sides[1] - 1);
    plot->x = fit_side(s, 0, INFINITY);
    plot->y = fit_side(s, 1, INFINITY);
    const double left = 5 * em + pal_widest_label(plot, &plot->y);
    const double room = (double)plot->canvas.picture.width - legend - left;
    const double cell = fmin(room / across, (bottom - top) / up);
    const double width = fmax(floor(cell * across), 1), height = fmax(floor(cell * up), 1);
    plot->left = floor(left + (room - width) / 2);
    plot->right = plot->left + width;
    plot->top = floor((top + bottom - height) / 2);
    plot->bottom = plot->top + height;
    const double label = pal_widest_label(plot, &plot->x) + 2 * em;
    plot->x = fit_side(s, 0, width / label);
    plot->y = fit_side(s, 1, height / (4 * em));
    /* A thin side has room for one label. */
    if (width < 2.5 * label && plot->x.first < plot->x.last)
        plot->x.last = plot->x.first;
    if (height < 5 * em && plot->y.first < plot->y.last)
        plot->y.last = plot->y.first;
}

static void draw_slice(pal_chart *plot, const void *data)
{
    static const char *const names[] = {"x", "y", "z"};
    const slice *s = data;
    const double em = plot->em, top = (s->def->title ? 5 : 2) * em;
    const double bottom = (double)plot->canvas.picture.height - 6 * em;
    const double low = fmin(s->least, 0), high = fmax(s->most, 0);
    const double intervals = fmin((bottom - top) / (2 * em), MOST_CONTOURS);
    pal_axis scale = pal_fit_axis(low, high, intervals, false);
    fit_area(plot, s, top, bottom, 9 * em + pal_widest_label(plot, &scale));
    /* In a narrow band, so many contours would run together. */
    const double pixels = (high - low) / s->def->grid.spacing * cell_size(plot, s).x;
    scale = pal_fit_axis(low, high, fmin(intervals, fmax(2 * pixels / em, LEAST_CONTOURS)), false);
    pal_draw_title(plot, s->def->title, 2 * em, (double)plot->canvas.picture.width - 2 * em);
    pal_draw_axes(plot, names[s->axes[0]], names[s->axes[1]]);
    fill(plot, s);
    draw_contours(plot, s, &scale);
    draw_legend(plot, s, &scale, top, bottom);
}

palpa_status palpa_draw_slice(const palpa_slice_def *def, palpa_picture picture, palpa_error *error)
{
    slice s;
    PAL_TRY(cut(def, &s, error));
    return pal_draw_chart(picture, draw_slice, &s, error);
}
