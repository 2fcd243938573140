/* From a caller's boxes to their tree. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "collision/broad_phase.h"
#include "collision/internal.h"
#include "collision/records.h"

enum {
    SIDES = 6,
    ORIGIN_SAMPLES = 32,
    FAR_OUT = 64, /* times the width of a scene, from zero */
    /* So few are searched sooner with crowds as they are, and with no wait before the search. */
    FEW_BOXES = 1 << 12,
    SOME_BOXES = 1 << 14
};

palpa_status pal_read_notes(palpa_broad_phase *p)
{
    return pal_read(p->context, p->notes, 0, sizeof p->noted, &p->noted);
}

static palpa_status queue_doubles(palpa_broad_phase *p, palpa_array boxes)
{
    const size_t size = boxes.count * SIDES * sizeof(double);
    PAL_TRY(pal_reserve(p->context, &p->precise, size));
    if (boxes.stride == 0 || boxes.stride == SIDES * sizeof(double))
        return pal_queue_write(p->context, p->precise, 0, size, (char *)boxes.data + boxes.offset);
    double *packed = malloc(size);
    if (!packed)
        return PAL_NO_MEMORY(pal_error(p->context));
    for (size_t i = 0; i < boxes.count; i++)
        pal_read_item(boxes, SIDES, i, packed + SIDES * i);
    const palpa_status status = pal_write(p->context, p->precise, 0, size, packed);
    free(packed);
    return status;
}

/* Floats would blur a scene that lies far out, as on a map, so it is measured from its own edge.
 * Any origin gives the same pairs, and a sample is enough to choose one. */
static void choose_origin(palpa_array boxes, size_t axis, pal_broad_origin *origin)
{
    double low = INFINITY, high = -INFINITY;
    bool blurred = false;
    for (size_t i = 0; i < ORIGIN_SAMPLES; i++) {
        double box[SIDES];
        pal_read_item(boxes, SIDES, (2 * i + 1) * boxes.count / 2 / ORIGIN_SAMPLES, box);
        for (size_t k = axis; k < SIDES; k += 3)
            if (fabs(box[k]) <= FLT_MAX) {
                low = fmin(low, box[k]), high = fmax(high, box[k]);
                blurred |= (double)(float)box[k] != box[k];
            }
    }
    if (!blurred || fabs(low) <= FAR_OUT * (high - low))
        return;
    uint64_t bits = 0;
    memcpy(&bits, &low, sizeof bits);
    origin->upper[axis] = (uint)(bits >> 32), origin->lower[axis] = (uint)bits;
    origin->step[axis] = (float)fmax(ldexp(DBL_EPSILON, ilogb(low)), FLT_MIN);
}

static palpa_status load_boxes(palpa_broad_phase *p, palpa_array boxes)
{
    if (boxes.type == PALPA_FLOAT32)
        return pal_view_input(p->context, &p->boxes, boxes, SIDES);
    PAL_TRY(pal_fill(p->context, p->notes, offsetof(pal_broad_notes, rounded),
                     sizeof p->noted.rounded, 0));
    PAL_TRY(queue_doubles(p, boxes));
    PAL_TRY(pal_view_output(p->context, &p->boxes, boxes, SIDES));
    pal_broad_origin origin = {0};
    for (size_t axis = 0; axis < 3; axis++)
        choose_origin(boxes, axis, &origin);
    return PAL_LAUNCH(p->context, &pal_narrow_boxes_kernel, boxes.count, PAL_STRUCT(origin),
                      PAL_BUFFER(p->precise), PAL_BUFFER(p->boxes.buffer), PAL_BUFFER(p->notes));
}

static palpa_status load_masks(palpa_broad_phase *p, palpa_array masks)
{
    PAL_TRY(pal_view_output(p->context, &p->bits, masks, 2));
    if (masks.buffer || masks.count == 0)
        return PALPA_OK;
    uint32_t *bits = NULL;
    PAL_TRY(pal_copy_bits(p->context, masks, 2, "masks", &bits));
    const palpa_status status =
        pal_write(p->context, p->bits.buffer, 0, masks.count * 2 * sizeof *bits, bits);
    free(bits);
    return status;
}

palpa_status pal_check_boxes(palpa_broad_phase *p, palpa_array boxes)
{
    const size_t i = p->noted.first_bad;
    if (i >= p->count)
        return PALPA_OK;
    float fetched[SIDES];
    palpa_array box = pal_slice(boxes, SIDES, i, 1);
    if (box.buffer) {
        PAL_TRY(pal_read(p->context, p->boxes.buffer, box.offset, sizeof fetched, fetched));
        box = palpa_floats(fetched, 1);
    }
    double sides[SIDES];
    pal_read_item(box, SIDES, 0, sides);
    int axis = 0;
    while (axis < 2 && sides[axis] <= sides[3 + axis])
        axis++;
    if (isnan(sides[axis]) || isnan(sides[3 + axis]))
        return PAL_REFUSE(p->context, "box %zu has a NaN in %c", i, "xyz"[axis]);
    const int digits = box.type == PALPA_FLOAT32 ? 9 : 17;
    return PAL_REFUSE(
        p->context,
        "box %zu has a min of %.*g in %c, above its max of %.*g; a box is min x, y, z "
        "and then max x, y, z",
        i, digits, sides[axis], "xyz"[axis], digits, sides[3 + axis]);
}

static bool has_few(const palpa_broad_phase *p)
{
    return p->count <= FEW_BOXES && !p->thorough;
}

static palpa_status sort_and_weigh(palpa_broad_phase *p, unsigned bits)
{
    PAL_TRY(pal_sort(p->context, &p->scratch, &p->keys, &p->names, p->count, bits));
    if (has_few(p))
        return PALPA_OK;
    PAL_TRY(PAL_LAUNCH(p->context, &pal_weigh_crowds_kernel, p->count / PAL_CROWD_UNIT,
                       PAL_BUFFER(p->keys), PAL_BUFFER(p->notes)));
    return pal_read_notes(p);
}

static palpa_status sort_along_curve(palpa_broad_phase *p)
{
    palpa_context *context = p->context;
    const size_t size = pal_padded(p->count) * sizeof(uint32_t);
    /* Each coarser curve saves a CPU one pass of the sort. The fewest do without the bit that puts
     * large boxes first. */
    const bool few = has_few(p);
    const unsigned levels = few ? 4 : p->count <= SOME_BOXES ? 7 : PAL_CURVE_LEVELS;
    p->noted = (pal_broad_notes){.first_bad = UINT32_MAX};
    PAL_TRY(pal_reserve(context, &p->keys, size));
    PAL_TRY(pal_reserve(context, &p->names, size));
    PAL_TRY(PAL_LAUNCH(context, &pal_sample_boxes_kernel, 1, PAL_UINT(p->count), PAL_VIEW(p->boxes),
                       PAL_BUFFER(p->notes)));
    PAL_TRY(PAL_LAUNCH(context, &pal_key_boxes_kernel, p->count, PAL_UINT(levels),
                       PAL_FLOAT(ldexp(1, -(int)pal_bits_for(p->count) / 3)), PAL_VIEW(p->boxes),
                       PAL_BUFFER(p->notes), PAL_BUFFER(p->keys), PAL_BUFFER(p->names)));
    return sort_and_weigh(p, 3 * levels + !few);
}

/* Whether searching the crowds as they are would take longer than another sort. */
static bool is_crowded(const palpa_broad_phase *p)
{
    return p->noted.crowding > 16 + p->count / PAL_CROWD_UNIT / 4;
}

static palpa_status split_crowds(palpa_broad_phase *p)
{
    p->crowds = (pal_crowds){p->count, 1, .runs = p->crowds.runs, .boxes = p->crowds.boxes};
    PAL_TRY(pal_reserve(p->context, &p->anchors, pal_padded(p->count) * 3 * sizeof(float)));
    PAL_TRY(PAL_LAUNCH(p->context, &pal_anchor_boxes_kernel, p->count, PAL_VIEW(p->boxes),
                       PAL_BUFFER(p->anchors)));
    while (is_crowded(p)) {
        PAL_TRY(
            pal_rekey_crowds(p->context, &p->crowds, &p->scratch, p->keys, p->anchors, p->names));
        if (p->crowds.stuck)
            break;
        PAL_TRY(pal_fill(p->context, p->notes, offsetof(pal_broad_notes, crowding),
                         sizeof p->noted.crowding, 0));
        PAL_TRY(sort_and_weigh(p, 32));
    }
    return PALPA_OK;
}

static palpa_status fit(palpa_broad_phase *p)
{
    palpa_context *context = p->context;
    const uint32_t first_leaf = pal_shape_for(p->count).first_leaf;
    const bool masked = p->is_masked;
    size_t first = pal_parent_of(first_leaf);
    size_t count = pal_blocks(pal_blocks(p->count, PAL_WIDTH), PAL_WIDTH);
    p->shape = (pal_broad_shape){first_leaf, (uint)(first + count)};
    const size_t places = p->shape.node_count + count * PAL_WIDTH;
    PAL_TRY(pal_reserve(context, &p->eights, places * sizeof(pal_eight)));
    PAL_TRY(pal_reserve(context, &p->masks, masked ? places * sizeof(pal_eight_masks) : 0));
    PAL_TRY(PAL_LAUNCH(context, &pal_gather_boxes_kernel, count * PAL_WIDTH, PAL_STRUCT(p->shape),
                       PAL_UINT(p->count), PAL_VIEW(p->boxes), PAL_VIEW(p->bits),
                       PAL_BUFFER(p->names), PAL_BUFFER(p->eights), PAL_BUFFER(p->masks)));
    for (; first > 0; first = pal_parent_of(first)) {
        const size_t parents = pal_blocks(count, PAL_WIDTH);
        PAL_TRY(PAL_LAUNCH(context, &pal_fit_boxes_kernel, parents * PAL_WIDTH, PAL_UINT(first),
                           PAL_UINT(count), PAL_UINT(masked), PAL_BUFFER(p->eights),
                           PAL_BUFFER(p->masks)));
        count = parents;
    }
    return PALPA_OK;
}

static palpa_status build(palpa_broad_phase *p, palpa_array boxes)
{
    PAL_TRY(sort_along_curve(p));
    PAL_TRY(pal_check_boxes(p, boxes));
    if (is_crowded(p))
        PAL_TRY(split_crowds(p));
    return fit(p);
}

palpa_status pal_build_broad_tree(palpa_broad_phase *p, palpa_array boxes, palpa_array masks)
{
    PAL_TRY(pal_check_array(p->context, boxes, SIDES, false, "boxes"));
    PAL_TRY(pal_check_array(p->context, masks, 2, true, "masks"));
    if (masks.count && masks.count != boxes.count)
        return PAL_REFUSE(p->context, "masks: the array has %zu items, but there are %zu boxes",
                          masks.count, boxes.count);
    p->count = boxes.count;
    p->is_masked = masks.count > 0;
    p->is_precise = boxes.type == PALPA_FLOAT64;
    p->noted = (pal_broad_notes){0};
    if (p->count == 0)
        return PALPA_OK;
    PAL_TRY(pal_reserve(p->context, &p->notes, sizeof p->noted));
    PAL_TRY(load_masks(p, masks));
    PAL_TRY(load_boxes(p, boxes));
    return build(p, boxes);
}

typedef struct side {
    uint32_t key[2]; /* in the order of the double */
    uint32_t place;  /* among the floats of all boxes */
} side;

static void rank_axis(palpa_array boxes, size_t axis, side *sides, float *ranks)
{
    const size_t count = 2 * boxes.count;
    for (size_t i = 0; i < boxes.count; i++) {
        double box[SIDES];
        pal_read_item(boxes, SIDES, i, box);
        for (size_t k = axis; k < SIDES; k += 3) {
            uint64_t bits = 0;
            memcpy(&bits, box + k, sizeof bits);
            const uint64_t zero = (uint64_t)1 << 63, key = bits & zero ? -bits : bits | zero;
            sides[2 * i + k / 3] =
                (side){{(uint32_t)(key >> 32), (uint32_t)key}, (uint32_t)(SIDES * i + k)};
        }
    }
    pal_sort_records(&(pal_records){sizeof *sides, 3, .items = sides, count});
    for (size_t i = 0, rank = 0; i < count; i++) {
        rank += i > 0 && pal_compare_keys(sides + i - 1, sides + i, 2) != 0;
        ranks[sides[i].place] = (float)rank;
    }
}

palpa_status pal_rebuild_on_ranks(palpa_broad_phase *p, palpa_array boxes)
{
    const size_t size = boxes.count * SIDES * sizeof(float);
    side *sides = malloc(2 * boxes.count * sizeof *sides);
    float *ranks = malloc(size);
    for (size_t axis = 0; axis < 3 && sides && ranks; axis++)
        rank_axis(boxes, axis, sides, ranks);
    const palpa_status status = sides && ranks
                                    ? pal_write(p->context, p->boxes.staging, 0, size, ranks)
                                    : PAL_NO_MEMORY(pal_error(p->context));
    free(sides);
    free(ranks);
    return status == PALPA_OK ? build(p, boxes) : status;
}
