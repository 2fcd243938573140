/* Sorts the cells into a run for each side of each region, and says what to measure between them.
 */
#include "depth/pointwise.h"

/* Numbers the regions as their cells come, and counts those. A cell's knot becomes its run. */
static palpa_status count_cells(palpa_pointwise *p, size_t *region_count)
{
    /* Knots lead only to lower ones, so one pass gives each the number of its lowest. */
    uint32_t *knots = p->knots, lowest_count = 0;
    const size_t knot_count = p->vertex_count + p->chord_count / 2;
    for (uint32_t knot = 0; knot < knot_count; knot++)
        knots[knot] = knots[knot] == knot ? lowest_count++ : knots[knots[knot]];
    if (!PAL_FIND_ROOM(p->verdicts, p->verdict_room, lowest_count))
        return PAL_NO_MEMORY(pal_error(p->context));
    uint32_t *regions = p->verdicts, count = 0;
    memset(regions, 0xff, lowest_count * sizeof *regions);
    for (size_t i = 0; i < p->cell_count; i++) {
        uint32_t *region = &regions[knots[p->cells[i].knot]];
        if (*region == PAL_NONE) {
            if (!PAL_FIND_ROOM(p->runs, p->run_room, 2 * ((size_t)count + 1)))
                return PAL_NO_MEMORY(pal_error(p->context));
            p->runs[2 * (size_t)count] = p->runs[2 * (size_t)count + 1] = (pal_slot_run){0, 0};
            *region = count++;
        }
        p->cells[i].knot = 2 * *region + (i >= p->surfaces[1].first_cell);
        p->runs[p->cells[i].knot].count++;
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
        for (pal_inner_cell *cell = p->cells + s->first_cell; cell < p->cells + s->end_cell;
             cell++) {
            pal_slot_run *run = &p->runs[cell->knot];
            cell->knot = run->first + run->count++;
            memcpy(stage->corners + 3 * (size_t)cell->knot, cell->corners, sizeof cell->corners);
            stage->names[cell->knot] = s->names[cell->slot];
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

static int compare_with_cell(const void *slot, const void *cell)
{
    const uint32_t a = *(const uint32_t *)slot, b = ((const pal_inner_cell *)cell)->slot;
    return (a > b) - (a < b);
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
        const pal_inner_cell *first = p->cells + s->first_cell;
        const pal_inner_cell *cell =
            bsearch(&s->slots[last->triangles[last->from]], first, s->end_cell - s->first_cell,
                    sizeof *cell, compare_with_cell);
        if (!cell)
            continue;
        /* Which of a triangle's cells that gives is up to the C library. */
        while (cell > first && cell[-1].slot == cell->slot)
            cell--;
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
