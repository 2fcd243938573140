/* Finds the cheapest chain of open cells, and has it made into a route. Open cells only may have
 * the clearance. So where that fails, the cells in doubt are split, and the search is run again. */
#include <stdlib.h>

#include "planning/guide_hunt.h"
#include "runtime/error.h"

#define FINEST 0.01 /* clearances: the radius of a cell that is not split further */

typedef struct visit {
    double cost; /* from the goal */
    uint32_t next;
    bool is_done;
} visit;

typedef struct chain {
    visit *visits; /* for each cell */
    size_t room;
    pal_beads line; /* the start's tip and anchor, each cell's middle and door, and the goal's */
} chain;

/* Of a unit of length. */
static double toll(const palpa_guide *guide, double distance)
{
    const double ratio = guide->comfort / distance;
    return (ratio > 1 ? ratio * ratio * ratio : 1) * (distance < guide->clearance ? 8 : 1);
}

static palpa_status visit_cell(pal_hunt *hunt, visit *visits, uint32_t cell)
{
    pal_cells *cells = &hunt->cells;
    const dvec here = pal_box_of_cell(cells, cell).middle;
    const double own = toll(hunt->guide, cells->items[cell].distance);
    visits[cell].is_done = true;
    PAL_TRY(pal_list_beside(cells, cell));
    for (size_t k = 0; k < cells->neighbour_count; k++) {
        const uint32_t other = cells->neighbours[k];
        if (visits[other].is_done || pal_see_cell(cells, other) != PAL_CELL_OPEN)
            continue;
        const dvec there = pal_box_of_cell(cells, other).middle;
        const double mean = (own + toll(hunt->guide, cells->items[other].distance)) / 2;
        const double cost = visits[cell].cost + mean * pal_gap(here, there);
        if (cost < visits[other].cost) {
            visits[other] = (visit){cost, cell, false};
            PAL_TRY(pal_enqueue(hunt->queues, other, cost + pal_gap(there, hunt->ends[0].anchor),
                                hunt->guide->error));
        }
    }
    return PALPA_OK;
}

/* A*, from the goal. */
static palpa_status find_chain(pal_hunt *hunt, chain *c, bool *is_found)
{
    pal_cells *cells = &hunt->cells;
    const uint32_t *ends = hunt->end_cells;
    for (int side = 0; side < 2; side++)
        PAL_TRY(pal_locate_cell(cells, hunt->ends[side].anchor, hunt->end_cells + side));
    visit *visits = pal_widen_list(c->visits, &c->room, cells->count, sizeof *visits);
    if (!visits)
        return PAL_NO_MEMORY(hunt->guide->error);
    c->visits = visits;
    for (size_t i = 0; i < cells->count; i++)
        visits[i] = (visit){.cost = INFINITY};
    visits[ends[1]].cost = 0;
    hunt->queues->count = 0;
    if (cells->items[ends[1]].kind == PAL_CELL_OPEN)
        PAL_TRY(pal_enqueue(hunt->queues, ends[1], 0, hunt->guide->error));
    while (hunt->queues->count && !visits[ends[0]].is_done && pal_is_hunting(hunt)) {
        const uint32_t cell = pal_dequeue(hunt->queues);
        if (!visits[cell].is_done)
            PAL_TRY(visit_cell(hunt, visits, cell));
        if (++hunt->steps % 1024 == 0)
            PAL_TRY(pal_check_hunt(hunt));
    }
    *is_found = visits[ends[0]].is_done;
    return PALPA_OK;
}

static pal_bead middle_of(const pal_cells *cells, uint32_t cell)
{
    const pal_cell *c = cells->items + cell;
    return (pal_bead){pal_box_of_cell(cells, cell).middle, {c->distance, .panel = c->panel}, 0};
}

/* The middle of what two cells share of a face. */
static dvec door_between(const pal_cells *cells, uint32_t a, uint32_t b)
{
    const pal_cell_box x = pal_box_of_cell(cells, a), y = pal_box_of_cell(cells, b);
    return dvec_scale(dvec_add(dvec_max(x.min, y.min), dvec_min(x.max, y.max)), 0.5);
}

static palpa_status trace_chain(pal_hunt *hunt, chain *c)
{
    palpa_error *error = hunt->guide->error;
    c->line.count = 0;
    PAL_TRY(pal_add_bead(&c->line, (pal_bead){.at = hunt->ends[0].tip}, error));
    PAL_TRY(pal_add_bead(&c->line, (pal_bead){.at = hunt->ends[0].anchor}, error));
    for (uint32_t cell = hunt->end_cells[0];; cell = c->visits[cell].next) {
        PAL_TRY(pal_add_bead(&c->line, middle_of(&hunt->cells, cell), error));
        if (cell == hunt->end_cells[1])
            break;
        const dvec door = door_between(&hunt->cells, cell, c->visits[cell].next);
        PAL_TRY(pal_add_bead(&c->line, (pal_bead){.at = door}, error));
    }
    PAL_TRY(pal_add_bead(&c->line, (pal_bead){.at = hunt->ends[1].anchor}, error));
    return pal_add_bead(&c->line, (pal_bead){.at = hunt->ends[1].tip}, error);
}

/* Whether the line keeps the clearance within a cell, whose middle is that bead. */
static bool is_passed(const palpa_guide *guide, const pal_bead *middle)
{
    for (int side = -1; side <= 1; side += 2) {
        const pal_bead door = pal_bead_at(guide, PAL_LIDS, middle[side].at, middle->foot.panel);
        if (!pal_keeps_away(guide, PAL_LIDS, middle, &door, guide->clearance))
            return false;
    }
    return true;
}

/* Splits a cell, or shuts it if it is too small for that. Those beside it that are no smaller and
 * in doubt would fail next, so they go with it. */
static palpa_status refine(pal_hunt *hunt, uint32_t cell)
{
    pal_cells *cells = &hunt->cells;
    const double clearance = hunt->guide->clearance;
    if (pal_box_of_cell(cells, cell).radius < FINEST * clearance) {
        cells->items[cell].kind = PAL_CELL_SHUT;
        return PALPA_OK;
    }
    PAL_TRY(pal_list_beside(cells, cell));
    for (size_t k = 0; k < cells->neighbour_count; k++) {
        const uint32_t other = cells->neighbours[k];
        const pal_cell *o = cells->items + other;
        if (o->kind == PAL_CELL_OPEN && o->distance < clearance &&
            o->level <= cells->items[cell].level)
            PAL_TRY(pal_split_cell(cells, other));
    }
    return pal_split_cell(cells, cell);
}

static palpa_status refine_chain(pal_hunt *hunt, const chain *c, size_t *failures)
{
    uint32_t cell = hunt->end_cells[0];
    for (size_t i = 2; i + 2 < c->line.count; i += 2, cell = c->visits[cell].next)
        if (!is_passed(hunt->guide, c->line.items + i)) {
            ++*failures;
            PAL_TRY(refine(hunt, cell));
        }
    return PALPA_OK;
}

static palpa_status run_round(pal_hunt *hunt, chain *c, size_t round, pal_beads *line)
{
    bool is_found = false;
    if (round > 0)
        PAL_TRY(find_chain(hunt, c, &is_found));
    if (!is_found && pal_is_hunting(hunt))
        PAL_TRY(pal_flood_cells(hunt));
    if (!is_found && pal_is_hunting(hunt))
        PAL_TRY(find_chain(hunt, c, &is_found));
    if (!is_found || !pal_is_hunting(hunt))
        return PALPA_OK;
    PAL_TRY(trace_chain(hunt, c));
    size_t failures = 0;
    PAL_TRY(refine_chain(hunt, c, &failures));
    /* Relaxing mostly gains the clearance that the chain lacks, but costs more than a round. */
    if (failures == 0 || (round & (round - 1)) == 0)
        PAL_TRY(pal_relax_line(hunt->guide, &c->line, false, hunt->watch, line));
    if (failures == 0 && line->count == 0)
        PAL_TRY(pal_relax_line(hunt->guide, &c->line, true, hunt->watch, line));
    return PALPA_OK;
}

palpa_status pal_search_cells(const palpa_guide *guide, const pal_route_end ends[2],
                              pal_watch *watch, pal_beads *line, palpa_path *route)
{
    pal_hunt hunt = {guide, ends, watch, .route = route};
    chain c = {0};
    palpa_status status = pal_start_cells(guide, &hunt.cells);
    for (size_t round = 0; status == PALPA_OK && !line->count && pal_is_hunting(&hunt); round++) {
        status = pal_check_hunt(&hunt);
        if (status == PALPA_OK)
            status = run_round(&hunt, &c, round, line);
    }
    pal_free_cells(&hunt.cells);
    free(hunt.queues[0].items);
    free(hunt.queues[1].items);
    free(c.visits);
    free(c.line.items);
    return status;
}
