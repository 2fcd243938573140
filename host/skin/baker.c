/* A texel beyond the edge of a chart stands for the point that lies as far beyond that edge on the
 * surface. So both sides of a seam sample the same values, as if there were none. */
#include "skin/baker.h"

#include "collision/internal.h"
#include "palpa/skin_texture.h"
#include "runtime/array.h"
#include "runtime/float_mode.h"
#include "skin/flat.h"
#include "skin/skin.h"
#include "skin/texel.h"

#define MARGIN 1.5 /* texels; a bilinear sample reads those within the root of 2 */

enum {
    MOST_CROSSINGS = 64
};

struct palpa_baker {
    palpa_context *context;
    size_t node_count, texel_count;
    pal_buffer table;
    pal_view values, texels;
};

extern const pal_text pal_bake_program[];

static const pal_kernel bake_texels = {"bake_texels", pal_bake_program, "bubsbs", PAL_SCALAR,
                                       sizeof(pal_spacing)};

const pal_kernel *const pal_baker_kernels[] = {&bake_texels, NULL};

/* In texels. */
static void get_corners(const palpa_skin *skin, size_t t, pal_flat corners[3])
{
    const double across = skin->info.resolution;
    for (size_t k = 0; k < 3; k++)
        corners[k] =
            (pal_flat){skin->uvs[6 * t + 2 * k] * across, skin->uvs[6 * t + 2 * k + 1] * across};
}

/* The square of the distance to a triangle; 0 within it. */
static double gap_to(const pal_flat corners[3], pal_flat point)
{
    double least = INFINITY;
    int sides = 0;
    for (size_t k = 0; k < 3; k++) {
        const double gap = pal_flat_gap(corners[k], corners[(k + 1) % 3], point);
        const double side = pal_flat_side(corners[k], corners[(k + 1) % 3], point);
        least = gap < least ? gap : least;
        sides += (side > 0) - (side < 0);
    }
    return abs(sides) == 3 ? 0 : least;
}

/* The texels whose centres are within the margin of a triangle's box: from span[0] up to span[1] in
 * x, and from span[2] up to span[3] in y. */
static void find_span(const pal_flat corners[3], uint32_t across, uint32_t span[4])
{
    const pal_flat *c = corners;
    const double ends[4] = {ceil(fmin(c[0].x, fmin(c[1].x, c[2].x)) - MARGIN - 0.5),
                            floor(fmax(c[0].x, fmax(c[1].x, c[2].x)) + MARGIN + 0.5),
                            ceil(fmin(c[0].y, fmin(c[1].y, c[2].y)) - MARGIN - 0.5),
                            floor(fmax(c[0].y, fmax(c[1].y, c[2].y)) + MARGIN + 0.5)};
    for (size_t k = 0; k < 4; k++)
        span[k] = ends[k] < 0 ? 0 : ends[k] > across ? across : (uint32_t)ends[k];
}

/* Until its nodes are known, a texel holds its nearest triangle in the first. */
static void claim_texels(const palpa_skin *skin, pal_texel *table, float *gaps)
{
    const uint32_t across = skin->info.resolution;
    for (size_t i = 0; i < (size_t)across * across; i++)
        table[i].nodes[0] = NO_TEXEL_NODE, gaps[i] = MARGIN * MARGIN;
    for (uint32_t t = 0; t < skin->info.triangle_count; t++) {
        pal_flat corners[3];
        uint32_t span[4];
        get_corners(skin, t, corners);
        find_span(corners, across, span);
        for (size_t y = span[2]; y < span[3]; y++)
            for (size_t x = span[0], i = y * across + x; x < span[1]; x++, i++) {
                const float gap =
                    gaps[i] > 0 ? (float)gap_to(corners, (pal_flat){x + 0.5, y + 0.5}) : 0;
                if (gap < gaps[i])
                    gaps[i] = gap, table[i].nodes[0] = t;
            }
    }
}

/* Where a corner lies if the edge opposite it runs from the origin to (1, 0). */
static pal_flat unfold(const palpa_mesh *surface, uint32_t corner)
{
    const dvec from = pal_corner(surface, corner / 3, corner % 3 + 1);
    const dvec edge = dvec_sub(pal_corner(surface, corner / 3, corner % 3 + 2), from);
    const dvec to = dvec_sub(pal_corner(surface, corner / 3, corner % 3), from);
    return (pal_flat){dvec_dot(to, edge) / dvec_dot(edge, edge),
                      dvec_length(dvec_cross(edge, to)) / dvec_dot(edge, edge)};
}

/* Takes the weights of a point to the triangle beyond the edge opposite `corner`, which is unfolded
 * into the same plane. */
static void cross_edge(const palpa_skin *skin, uint32_t corner, double weights[3])
{
    const uint32_t far = skin->across[corner], k = corner % 3, j = far % 3;
    const pal_flat tip = unfold(&skin->info.surface, corner),
                   other = unfold(&skin->info.surface, far);
    const pal_flat point = {weights[k] * tip.x + weights[(k + 2) % 3], weights[k] * tip.y};
    pal_flat beyond[3];
    beyond[j] = (pal_flat){1 - other.x, -other.y};
    beyond[(j + 1) % 3] = (pal_flat){1, 0};
    beyond[(j + 2) % 3] = (pal_flat){0, 0};
    pal_flat_weights(beyond, point, weights);
}

/* Walks straight from `from`, in triangle t, to `to`. Returns the triangle that has it. */
static uint32_t walk(const palpa_skin *skin, uint32_t t, double from[3], double to[3])
{
    for (uint32_t step = 0, entry = 3; step < MOST_CROSSINGS; step++) {
        uint32_t exit = 3;
        double first = INFINITY;
        for (uint32_t k = 0; k < 3; k++)
            if (k != entry && to[k] < 0 && from[k] > to[k] && from[k] / (from[k] - to[k]) < first)
                first = from[k] / (from[k] - to[k]), exit = k;
        if (exit == 3)
            break;
        cross_edge(skin, 3 * t + exit, from);
        cross_edge(skin, 3 * t + exit, to);
        entry = skin->across[3 * t + exit] % 3;
        t = skin->across[3 * t + exit] / 3;
    }
    return t;
}

static void fill_texel(const palpa_skin *skin, pal_flat centre, pal_texel *texel)
{
    pal_flat corners[3];
    double from[3] = {1 / 3.0, 1 / 3.0, 1 / 3.0}, to[3] = {1 / 3.0, 1 / 3.0, 1 / 3.0};
    get_corners(skin, texel->nodes[0], corners);
    if (fabs(pal_flat_cross(pal_flat_sub(corners[1], corners[0]),
                            pal_flat_sub(corners[2], corners[0]))) > 1e-9)
        pal_flat_weights(corners, centre, to);
    const size_t t = walk(skin, texel->nodes[0], from, to);
    for (size_t k = 0; k < 3; k++) {
        texel->nodes[k] = skin->info.surface.triangles[3 * t + k];
        to[k] = fmin(fmax(to[k], 1e-9), 1e9);
    }
    const double scale = 32768 / (to[0] + to[1] + to[2]), second = round(to[1] * scale);
    texel->weights[0] = (uint16_t)second;
    texel->weights[1] = (uint16_t)fmin(round(to[2] * scale), 32768 - second);
}

static palpa_status make_table(palpa_baker *baker, const palpa_skin *skin)
{
    const size_t across = skin->info.resolution;
    pal_texel *table = calloc(baker->texel_count, sizeof *table);
    float *gaps = calloc(baker->texel_count, sizeof *gaps);
    palpa_status status = table && gaps ? PALPA_OK : PAL_NO_MEMORY(pal_error(baker->context));
    if (status == PALPA_OK) {
        claim_texels(skin, table, gaps);
        for (size_t y = 0; y < across; y++)
            for (size_t x = 0; x < across; x++)
                if (table[y * across + x].nodes[0] != NO_TEXEL_NODE)
                    fill_texel(skin, (pal_flat){x + 0.5, y + 0.5}, &table[y * across + x]);
        status =
            pal_upload(baker->context, &baker->table, baker->texel_count * sizeof *table, table);
    }
    free(table);
    free(gaps);
    return status;
}

palpa_status palpa_create_baker(palpa_context *context, const palpa_skin *skin, palpa_baker **baker)
{
    if (baker)
        *baker = NULL;
    if (!context)
        return PALPA_INVALID_ARGUMENT;
    if (!skin || !baker)
        return PAL_REFUSE(context, "the skin or the place for its baker is NULL");
    palpa_baker *made = calloc(1, sizeof *made);
    if (!made)
        return PAL_NO_MEMORY(pal_error(context));
    *made = (palpa_baker){.context = context,
                          .node_count = skin->info.node_count,
                          .texel_count = (size_t)skin->info.resolution * skin->info.resolution};
    const fenv_t callers = pal_enter_default_mode();
    const palpa_status status = pal_leave_default_mode(&callers, make_table(made, skin));
    if (status == PALPA_OK)
        *baker = made;
    else
        palpa_destroy_baker(made);
    return status;
}

void palpa_destroy_baker(palpa_baker *baker)
{
    if (!baker)
        return;
    pal_release(baker->context, &baker->table);
    pal_release(baker->context, &baker->values.staging);
    pal_release(baker->context, &baker->texels.staging);
    free(baker);
}

static palpa_status queue_bake(palpa_baker *baker, palpa_array values, size_t channels,
                               palpa_array texels)
{
    palpa_context *context = baker->context;
    PAL_TRY(pal_view_input(context, &baker->values, values, channels));
    PAL_TRY(pal_view_output(context, &baker->texels, texels, channels));
    PAL_TRY(PAL_LAUNCH(context, &bake_texels, baker->texel_count, PAL_BUFFER(baker->table),
                       PAL_UINT(channels), PAL_VIEW(baker->values), PAL_VIEW(baker->texels)));
    return pal_collect_output(context, &baker->texels, texels, channels);
}

palpa_status palpa_bake_texture(palpa_baker *baker, palpa_array values, size_t channels,
                                palpa_array texels)
{
    if (!baker)
        return PALPA_INVALID_ARGUMENT;
    palpa_context *context = baker->context;
    if (channels < 1 || channels > 4)
        return PAL_REFUSE(context, "a texture has 1 to 4 channels, not %zu", channels);
    if (values.count != baker->node_count)
        return PAL_REFUSE(context, "values: the array has %zu items, but the skin has %zu nodes",
                          values.count, baker->node_count);
    if (texels.count != baker->texel_count)
        return PAL_REFUSE(context, "texels: the array has %zu items, but the atlas has %zu texels",
                          texels.count, baker->texel_count);
    PAL_TRY(pal_check_array(context, values, channels, false, "values"));
    PAL_TRY(pal_check_array(context, texels, channels, false, "texels"));
    const size_t bad = values.buffer ? values.count : pal_find_beyond(values, channels, 1e30F);
    if (bad < values.count)
        return PAL_REFUSE(context, "values: item %zu is not a number, or is beyond 1e30", bad);
    const palpa_status status = queue_bake(baker, values, channels, texels);
    return values.buffer && texels.buffer ? status : pal_wait_after(context, status);
}
