#include "field/heap.h"

#include <math.h>
#include <stdlib.h>

typedef struct entry {
    double distance;
    size_t point;
} entry;

/* From index 1. A point whose distance falls is entered again. */
typedef struct heap {
    entry *entries;
    size_t count;
} heap;

static void push(heap *h, entry e)
{
    size_t at = ++h->count;
    for (; at > 1 && h->entries[at / 2].distance > e.distance; at /= 2)
        h->entries[at] = h->entries[at / 2];
    h->entries[at] = e;
}

static size_t pop(heap *h)
{
    const entry top = h->entries[1], last = h->entries[h->count--];
    size_t at = 1;
    for (size_t child = 2; child <= h->count; at = child, child *= 2) {
        child += child < h->count && h->entries[child + 1].distance < h->entries[child].distance;
        if (h->entries[child].distance >= last.distance)
            break;
        h->entries[at] = h->entries[child];
    }
    h->entries[at] = last;
    return top.point;
}

size_t count_points(const palpa_grid *grid)
{
    return grid->shape[0] * grid->shape[1] * grid->shape[2];
}

static size_t stride_of(const palpa_grid *grid, int axis)
{
    return axis == 0 ? grid->shape[1] * grid->shape[2] : axis == 1 ? grid->shape[2] : 1;
}

static size_t index_of(const palpa_grid *grid, size_t point, int axis)
{
    return point / stride_of(grid, axis) % grid->shape[axis];
}

void place_point(const palpa_grid *grid, size_t point, double place[3])
{
    for (int axis = 0; axis < 3; axis++)
        place[axis] = grid->origin[axis] + grid->spacing * (double)index_of(grid, point, axis);
}

size_t neighbour_of(const palpa_grid *grid, size_t point, int side)
{
    const size_t index = index_of(grid, point, side / 2), stride = stride_of(grid, side / 2);
    if (side % 2)
        return index + 1 < grid->shape[side / 2] ? point + stride : SIZE_MAX;
    return index > 0 ? point - stride : SIZE_MAX;
}

/* Takes in the axes from the nearest on, while they lie upwind of the answer. */
static double solve(const palpa_grid *grid, const double *distances, const bool *done, size_t point)
{
    double near[3] = {INFINITY, INFINITY, INFINITY};
    for (int side = 0; side < 6; side++) {
        const size_t other = neighbour_of(grid, point, side);
        if (other != SIZE_MAX && done[other])
            near[side / 2] = fmin(near[side / 2], distances[other]);
    }
    double answer = INFINITY, sum = 0, squares = 0;
    for (int taken = 1; taken <= 3; taken++) {
        int least = near[1] < near[0];
        least = near[2] < near[least] ? 2 : least;
        if (near[least] >= answer)
            break;
        sum += near[least];
        squares += near[least] * near[least];
        near[least] = INFINITY;
        answer = (sum + sqrt(sum * sum - taken * (squares - pow(grid->spacing, 2)))) / taken;
    }
    return answer;
}

void march_with_heap(const palpa_grid *grid, double *distances)
{
    const size_t count = count_points(grid);
    bool *fixed = calloc(count, sizeof *fixed), *done = calloc(count, sizeof *done);
    heap h = {.entries = calloc(6 * count + 1, sizeof(entry))};
    ck_assert(fixed && done && h.entries);
    for (size_t point = 0; point < count; point++) {
        fixed[point] = isfinite(distances[point]);
        if (fixed[point])
            push(&h, (entry){distances[point], point});
    }
    while (h.count > 0) {
        const size_t point = pop(&h);
        if (done[point])
            continue;
        done[point] = true;
        for (int side = 0; side < 6; side++) {
            const size_t other = neighbour_of(grid, point, side);
            if (other == SIZE_MAX || done[other] || fixed[other])
                continue;
            distances[other] = fmin(distances[other], solve(grid, distances, done, other));
            push(&h, (entry){distances[other], other});
        }
    }
    free(fixed);
    free(done);
    free(h.entries);
}
