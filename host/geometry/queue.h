/* Numbers that wait in a binary heap, the lowest key first. */
#ifndef PAL_GEOMETRY_QUEUE_H
#define PAL_GEOMETRY_QUEUE_H

#include "palpa/status.h"

/* Zeroed is empty. Its owner frees `items`. */
typedef struct pal_queue {
    struct pal_queued {
        double key;
        uint32_t number;
    } * items;
    size_t count, room;
} pal_queue;

palpa_status pal_enqueue(pal_queue *queue, uint32_t number, double key, palpa_error *error);

/* It must not be empty. */
uint32_t pal_dequeue(pal_queue *queue);

#endif
