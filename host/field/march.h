/* Solves the upwind equations of fast marching, from times that the caller has fixed. */
#ifndef PAL_FIELD_MARCH_H
#define PAL_FIELD_MARCH_H

#include "field/march_layout.h"
#include "palpa/field.h"
#include "runtime/kernel.h"

/* As march_layout.h describes it. Zeroed is empty. */
typedef struct pal_march {
    pal_tiling tiling;
    pal_buffer times, due, marks;
    pal_buffer reported;
    pal_march_report report; /* as last read */
} pal_march;

/* The arguments "bbbb" that end a kernel's list. */
#define PAL_MARCH(march)                                                                           \
    PAL_BUFFER((march)->times), PAL_BUFFER((march)->due), PAL_BUFFER((march)->marks),              \
        PAL_BUFFER((march)->reported)

/* Every tile is in the box and at rest. The caller then seeds every point of the grid. */
palpa_status pal_start_march(palpa_context *context, pal_march *march, const pal_grid *grid);
void pal_release_march(palpa_context *context, pal_march *march);

size_t pal_tiles_in_box(const pal_tiling *tiling);

/* Only the second waits. */
palpa_status pal_clear_march_report(palpa_context *context, pal_march *march);
palpa_status pal_read_march_report(palpa_context *context, pal_march *march);

typedef struct pal_march_run {
    /* 0 for times that only fall, which they do until none changes. Above 0, they may rise as well,
     * and stop within so many cells of what their neighbours give. */
    float slack;
    uint32_t most_sweeps; /* since the report was cleared; 0 for no limit */
    palpa_progress progress;
} pal_march_run;

/* Sweeps the tiles of the box until all are at rest, or past the limit. Waits. */
palpa_status pal_run_march(palpa_context *context, pal_march *march, const pal_march_run *run);

extern const pal_kernel *const pal_march_kernels[];

#endif
