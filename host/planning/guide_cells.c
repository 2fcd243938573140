#include "planning/guide_cells.h"

#include <stdlib.h>

#include "runtime/error.h"

palpa_status pal_start_cells(const palpa_guide *guide, pal_cells *cells)
{
    *cells = (pal_cells){.guide = guide, .count = 1};
    cells->items = pal_widen_list(NULL, &cells->room, 4096, sizeof *cells->items);
    if (!cells->items)
        return PAL_NO_MEMORY(guide->error);
    /* A little larger than the bounds, so that none of their faces lies between cells. */
    const double half =
        0.5037 * fmax(dvec_largest(dvec_sub(guide->max, guide->min)), guide->clearance);
    cells->halves[0] = half;
    for (size_t level = 1; level < PAL_LENGTH(cells->halves); level++)
        cells->halves[level] = cells->halves[level - 1] / 2;
    cells->items[0] = (pal_cell){.centre = pal_step(guide->min, (dvec){1, 1, 1}, 0.997 * half)};
    return PALPA_OK;
}

void pal_free_cells(pal_cells *cells)
{
    free(cells->items);
    free(cells->neighbours);
}

pal_cell_box pal_box_of_cell(const pal_cells *cells, uint32_t cell)
{
    const pal_cell *c = cells->items + cell;
    const double half = cells->halves[c->level];
    const dvec min = dvec_max(pal_step(c->centre, (dvec){1, 1, 1}, -half), cells->guide->min);
    const dvec max = dvec_min(pal_step(c->centre, (dvec){1, 1, 1}, half), cells->guide->max);
    return (pal_cell_box){min, max, dvec_scale(dvec_add(min, max), 0.5), pal_gap(min, max) / 2};
}

pal_cell_kind pal_see_cell(pal_cells *cells, uint32_t cell)
{
    pal_cell *c = cells->items + cell;
    if (c->kind != PAL_CELL_UNSEEN)
        return c->kind;
    const pal_cell_box box = pal_box_of_cell(cells, cell);
    const double clearance = cells->guide->clearance;
    c->kind = PAL_CELL_SHUT;
    if (box.min.x > box.max.x || box.min.y > box.max.y || box.min.z > box.max.z)
        return c->kind;
    pal_foot foot = pal_foot_on(c->panel, box.middle);
    if (foot.distance + box.radius < clearance * (1 - 1e-9))
        return c->kind;
    foot = pal_look_round(cells->guide, PAL_LIDS, box.middle, c->panel);
    c->distance = foot.distance;
    c->panel = foot.panel;
    if (foot.distance + box.radius >= clearance * (1 - 1e-9))
        c->kind = box.radius < 0.95 * foot.distance ? PAL_CELL_OPEN : PAL_CELL_MIXED;
    return c->kind;
}

static uint32_t child_toward(const pal_cell *cell, dvec point)
{
    return cell->children + (point.x > cell->centre.x) + 2 * (point.y > cell->centre.y) +
           4 * (point.z > cell->centre.z);
}

palpa_status pal_split_cell(pal_cells *cells, uint32_t cell)
{
    if (cells->items[cell].children)
        return PALPA_OK;
    pal_cell *items = pal_widen_list(cells->items, &cells->room, cells->count + 8, sizeof *items);
    if (!items)
        return PAL_NO_MEMORY(cells->guide->error);
    cells->items = items;
    pal_cell *parent = items + cell;
    const uint32_t first = parent->children = (uint32_t)cells->count;
    for (uint32_t i = 0; i < 8; i++) {
        const dvec way = {i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4 ? 1 : -1};
        pal_cell *child = items + cells->count++;
        *child = (pal_cell){pal_step(parent->centre, way, cells->halves[parent->level + 1]),
                            .panel = parent->panel, .level = parent->level + 1};
        for (uint32_t face = 0; face < 6; face++)
            child->beside[face] = (i >> face / 2 & 1) == face % 2 ? parent->beside[face]
                                                                  : first + (i ^ 1U << face / 2);
    }
    return PALPA_OK;
}

palpa_status pal_locate_cell(pal_cells *cells, dvec point, uint32_t *cell)
{
    for (*cell = 0; cells->items[*cell].children || pal_see_cell(cells, *cell) == PAL_CELL_MIXED;
         *cell = child_toward(cells->items + *cell, point))
        PAL_TRY(pal_split_cell(cells, *cell));
    return PALPA_OK;
}

/* Those of the leaves under `top` that touch its face. */
static palpa_status list_face(pal_cells *cells, uint32_t top, uint32_t face)
{
    uint32_t stack[4 * PAL_LENGTH(cells->halves)];
    stack[0] = top;
    for (int count = 1; count > 0;) {
        const uint32_t cell = stack[--count], children = cells->items[cell].children;
        for (uint32_t i = 0; children && i < 8; i++)
            if ((i >> face / 2 & 1) == face % 2)
                stack[count++] = children + i;
        if (children)
            continue;
        uint32_t *list = pal_widen_list(cells->neighbours, &cells->neighbour_room,
                                        cells->neighbour_count + 1, sizeof *list);
        if (!list)
            return PAL_NO_MEMORY(cells->guide->error);
        cells->neighbours = list;
        list[cells->neighbour_count++] = cell;
    }
    return PALPA_OK;
}

palpa_status pal_list_beside(pal_cells *cells, uint32_t cell)
{
    pal_cell *items = cells->items, *c = items + cell;
    cells->neighbour_count = 0;
    for (uint32_t face = 0; face < 6; face++) {
        uint32_t next = c->beside[face];
        if (!next)
            continue;
        while (items[next].children && items[next].level < c->level)
            next = child_toward(items + next, c->centre);
        c->beside[face] = next;
        PAL_TRY(list_face(cells, next, face ^ 1));
    }
    return PALPA_OK;
}
