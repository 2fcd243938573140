/* Floods the free space from both ends in turn, the widest cells first. Only a mixed cell that the
 * flood touches is split. If either flood runs dry, shut cells enclose it: there is no route. */
#include "planning/guide_hunt.h"
#include "planning/path.h"
#include "runtime/error.h"

/* Passages open at creases and rims, so a cell on a flat part counts as this much narrower. */
#define FLAT_SHARE 0.15

enum {
    EXTRA_CELLS = 12000 /* made after the floods meet, to find better ways than the first */
};

palpa_status pal_check_hunt(pal_hunt *hunt)
{
    const double count = (double)hunt->cells.count;
    PAL_TRY(pal_report_search(hunt->watch, 0.9 * count / (count + 1e5), hunt->guide->error));
    if (pal_time_left(hunt->watch) < 0)
        pal_give_up(hunt->route, PALPA_OUT_OF_TIME, "no route was found within %g s",
                    hunt->watch->search.time_limit);
    else if (count > PAL_MOST_CELLS)
        pal_give_up(hunt->route, PALPA_OUT_OF_TIME,
                    "no route was found in %d cells, which is the limit; a larger clearance than "
                    "%g, or closer bounds, would need fewer",
                    PAL_MOST_CELLS, hunt->guide->clearance);
    return PALPA_OK;
}

static palpa_status offer(pal_hunt *hunt, int side, uint32_t cell)
{
    pal_cell *c = hunt->cells.items + cell;
    if (c->queued >> side & 1)
        return PALPA_OK;
    c->queued |= 1U << side;
    if (pal_see_cell(&hunt->cells, cell) == PAL_CELL_SHUT)
        return PALPA_OK;
    const pal_cell_box box = pal_box_of_cell(&hunt->cells, cell);
    double width = c->distance + box.radius;
    if (c->kind == PAL_CELL_MIXED &&
        !pal_is_near_crease(hunt->guide->layers + PAL_WALLS, box.middle, 2.5 * box.radius))
        width *= FLAT_SHARE;
    return pal_enqueue(hunt->queues + side, cell, -width, hunt->guide->error);
}

static palpa_status offer_children(pal_hunt *hunt, int side, uint32_t cell)
{
    pal_cells *cells = &hunt->cells;
    PAL_TRY(pal_split_cell(cells, cell));
    for (uint32_t i = 0; i < 8; i++) {
        const uint32_t child = cells->items[cell].children + i;
        PAL_TRY(pal_list_beside(cells, child));
        bool is_touched = false;
        for (size_t k = 0; k < cells->neighbour_count; k++)
            is_touched |= cells->items[cells->neighbours[k]].reached >> side & 1;
        if (is_touched)
            PAL_TRY(offer(hunt, side, child));
    }
    return PALPA_OK;
}

static palpa_status spread(pal_hunt *hunt, int side, bool *have_met)
{
    pal_cells *cells = &hunt->cells;
    const uint32_t cell = pal_dequeue(hunt->queues + side);
    pal_cell *c = cells->items + cell;
    if (c->kind == PAL_CELL_MIXED)
        return offer_children(hunt, side, cell);
    if (*have_met && c->reached)
        return PALPA_OK;
    c->reached |= 1U << side;
    *have_met |= c->reached == 3;
    PAL_TRY(pal_list_beside(cells, cell));
    for (size_t k = 0; k < cells->neighbour_count; k++)
        PAL_TRY(offer(hunt, side, cells->neighbours[k]));
    return PALPA_OK;
}

static void explain_failure(pal_hunt *hunt)
{
    const palpa_guide *guide = hunt->guide;
    const bool holds_goal = pal_is_enclosed(guide, hunt->ends[1].anchor);
    const dvec p = hunt->ends[holds_goal].asked;
    if (holds_goal != pal_is_enclosed(guide, hunt->ends[0].anchor))
        pal_give_up(hunt->route, holds_goal ? PALPA_GOAL_BLOCKED : PALPA_START_BLOCKED,
                    "the %s (%g, %g, %g) is inside a solid", holds_goal ? "goal" : "start", p.x,
                    p.y, p.z);
    else
        pal_give_up(hunt->route, PALPA_NO_ROUTE,
                    "no %spassage from the start to the goal has a clearance of %g",
                    guide->layers[PAL_PLUGS].count ? "remaining " : "", guide->clearance);
}

palpa_status pal_flood_cells(pal_hunt *hunt)
{
    pal_cells *cells = &hunt->cells;
    for (size_t i = 0; i < cells->count; i++)
        cells->items[i].queued = cells->items[i].reached = 0;
    for (int side = 0; side < 2; side++) {
        hunt->queues[side].count = 0;
        PAL_TRY(pal_locate_cell(cells, hunt->ends[side].anchor, hunt->end_cells + side));
        PAL_TRY(offer(hunt, side, hunt->end_cells[side]));
    }
    bool have_met = false;
    for (int side = 0; !have_met && pal_is_hunting(hunt); side = !side) {
        if (hunt->queues[side].count == 0) {
            explain_failure(hunt);
            break;
        }
        PAL_TRY(spread(hunt, side, &have_met));
        if (++hunt->steps % 256 == 0)
            PAL_TRY(pal_check_hunt(hunt));
    }
    const size_t enough = cells->count + EXTRA_CELLS;
    for (int side = 0; cells->count < enough && pal_is_hunting(hunt) &&
                       hunt->queues[0].count + hunt->queues[1].count > 0;
         side = !side)
        if (hunt->queues[side].count)
            PAL_TRY(spread(hunt, side, &have_met));
    return PALPA_OK;
}
