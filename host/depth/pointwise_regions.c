/* Sorts the cells into a run for each side of each region, and says what to measure between them.
 */
#include "depth/pointwise.h"

/* Numbers the regions as their cells come, and counts those. A cell's knot becomes its run.
 * Here and below they go by stretches of one run, so that the count stays in a register. */
static palpa_status count_cells(palpa_pointwise *p, size_t *region_count)
{
    const size_t knot_count = p->vertex_count + p->chord_count / 2;
    if (!PAL_FIND_ROOM(p->verdicts, p->verdict_room, knot_count))
        return PAL_NO_MEMORY(pal_error(p->context));
    uint32_t *regions = p->verdicts, count = 0;
    memset(regions, 0xff, knot_count * sizeof *regions);
    for (size_t i = 0, second = p->surfaces[1].first_cell; i < p->cell_count;) {
        const size_t first = i, end = i < second ? second : p->cell_count;
        const uint32_t lowest = pal_lowest_knot(p->knots, p->cells[i].knot);
        if (regions[lowest] == PAL_NONE) {
            if (!PAL_FIND_ROOM(p->runs, p->run_room, 2 * ((size_t)count + 1)))
                return PAL_NO_MEMORY(pal_error(p->context));
            p->runs[2 * (size_t)count] = p->runs[2 * (size_t)count + 1] = (pal_slot_run){0, 0};
            regions[lowest] = count++;
        }
        const uint32_t run = 2 * regions[lowest] + (i >= second);
        do
            p->cells[i++].knot = run;
        while (i < end && pal_lowest_knot(p->knots, p->cells[i].knot) == lowest);
        p->runs[run].count += (uint32_t)(i - first);
    }
    *region_count = count;
    return PALPA_OK;
}

static palpa_status stage_cells(palpa_pointwise *p, size_t region_count)
{
    pal_depth_stage *stage = &p->stage;
    for (pal_slot_run *run = p->runs; run < p->runs + 2 * region_count; run++) {
        PAL_TRY(pal_add_run(p->context, stage, run->count, run));
        run->count = 0;
    }
    for (int side = 0; side < 2; side++) {
        const pal_shell *s = &p->surfaces[side];
        pal_inner_cell *cell = p->cells + s->first_cell, *end = p->cells + s->end_cell;
        uint32_t *corners = stage->corners, *names = stage->names;
        for (const uint32_t *own_names = s->names; cell < end;) {
            const uint32_t index = cell->knot;
            pal_slot_run *run = &p->runs[index];
            uint32_t slot = run->first + run->count;
            for (; cell < end && cell->knot == index; cell++, slot++) {
                memcpy(corners + 3 * (size_t)slot, cell->corners, sizeof cell->corners);
                names[slot] = own_names[cell->slot];
                cell->knot = slot;
            }
            run->count = slot - run->first;
        }
    }
    for (size_t i = 0; i < 2 * region_count; i++)
        pal_close_run(stage, p->runs[i]);
    return PALPA_OK;
}

/* In the order of their slots. A run that faces an empty one is measured to the whole mesh. */
static palpa_status list_tasks(palpa_pointwise *p, pal_depth_survey *survey)
{
    pal_slot_run wholes[2] = {{0, 0}, {0, 0}};
    if (!PAL_FIND_ROOM(p->tasks, p->task_room, 2 * survey->answer_count))
        return PAL_NO_MEMORY(pal_error(p->context));
    for (uint32_t i = 0; i < 2 * survey->answer_count; i++) {
        if (p->runs[i].count == 0)
            continue;
        const pal_shell *other = &p->surfaces[!(i % 2)];
        pal_slot_run *all = &wholes[!(i % 2)];
        if (p->runs[i ^ 1].count == 0 && all->count == 0)
            PAL_TRY(pal_add_mesh(&p->stage, other->mesh, other->first_vertex, all));
        p->tasks[survey->task_count++] =
            (pal_task){p->runs[i], p->runs[i ^ 1].count ? p->runs[i ^ 1] : *all, i % 2, i / 2};
    }
    survey->tasks = p->tasks;
    return PALPA_OK;
}

/* The first of a slot's cells, or NULL. */
static const pal_inner_cell *find_cell(const palpa_pointwise *p, const pal_shell *s, uint32_t slot)
{
    const uint32_t start = slot - slot % PAL_BLOCK_SLOTS;
    size_t low = s->first_cell;
    for (size_t high = s->end_cell; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (p->cells[middle].slot < start)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < s->end_cell && p->cells[low].slot < start + PAL_BLOCK_SLOTS; low++)
        if (p->cells[low].slot == slot)
            return &p->cells[low];
    return NULL;
}

static int compare_with_task(const void *slot, const void *task)
{
    const uint32_t a = *(const uint32_t *)slot;
    const pal_slot_run run = ((const pal_task *)task)->from;
    return (a >= run.first + run.count) - (a < run.first);
}

/* The triangles of the last query's deepest points, where those are still inside. */
static palpa_status list_leads(palpa_pointwise *p, pal_depth_survey *survey)
{
    if (!PAL_FIND_ROOM(p->leads, p->lead_room, p->region_count))
        return PAL_NO_MEMORY(pal_error(p->context));
    for (const palpa_deviation *last = p->regions; last < p->regions + p->region_count; last++) {
        const pal_shell *s = &p->surfaces[last->from];
        const pal_inner_cell *cell = find_cell(p, s, s->slots[last->triangles[last->from]]);
        if (!cell)
            continue;
        const pal_task *task =
            bsearch(&cell->knot, p->tasks, survey->task_count, sizeof *task, compare_with_task);
        p->leads[survey->lead_count++] = (pal_lead){(uint32_t)(task - p->tasks), cell->knot};
    }
    survey->leads = p->leads;
    return PALPA_OK;
}

palpa_status pal_stage_regions(palpa_pointwise *p, bool track, pal_depth_survey *survey)
{
    if (p->cell_count > PALPA_MAX_TRIANGLES)
        return PAL_REFUSE(p->context, "the overlap has more than the limit of %u triangles",
                          PALPA_MAX_TRIANGLES);
    PAL_TRY(count_cells(p, &survey->answer_count));
    PAL_TRY(stage_cells(p, survey->answer_count));
    PAL_TRY(list_tasks(p, survey));
    return track && p->region_count ? list_leads(p, survey) : PALPA_OK;
}
