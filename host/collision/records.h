/* The answers of a query, on the host: records whose leading uints are their key. */
#ifndef PAL_COLLISION_RECORDS_H
#define PAL_COLLISION_RECORDS_H

#include "runtime/context.h"

enum {
    PAL_LONGEST_KEY = 12 /* uints */
};

typedef struct pal_records {
    size_t size;     /* of one, in bytes */
    size_t key_size; /* in uints */
    size_t most;     /* that are kept; any more are only counted */
    void *items;     /* from malloc */
    size_t count, room;

    /* Set if records may repeat. It writes PAL_LONGEST_KEY - 1 uints, which are zero when it is
     * called. Of records with the same, the first in order is kept. */
    void (*identify)(const void *record, const void *data, uint32_t *key);
    const void *data;
    size_t distinct; /* how many there were when repeats were last dropped */
} pal_records;

/* Is PALPA_TOO_MANY at once past PALPA_MAX_PAIRS, where even counting would take too long. */
palpa_status pal_add_record(palpa_context *context, pal_records *list, const void *record);

/* Below, at or above 0, as with strcmp(). */
int pal_compare_keys(const void *a, const void *b, size_t key_size);

/* A long answer is sorted without a second copy. */
void pal_sort_records(pal_records *list);

/* Drops repeats and sorts, unless there are more than `most`. */
palpa_status pal_finish_records(palpa_context *context, pal_records *list);

/* Fails with PALPA_TOO_MANY, and sets *needed, if `count` of `what` is above `most`. */
palpa_status pal_check_limit(palpa_context *context, size_t count, size_t most, const char *what,
                             size_t *needed);

#endif
