/* Appending to the lists of touch_layout.h. */
#ifndef PAL_DYNAMICS_TOUCH_LISTS_H
#define PAL_DYNAMICS_TOUCH_LISTS_H

#include "collision/lists.h"
#include "dynamics/touch_layout.h"

/* As claim(), but an overflow is seen even if the count wraps round. */
static inline uint claim_or_flag(pal_pass pass, __global uint *counts, uint words)
{
    const uint at = claim(pass, counts, words);
    if (words && at >= pass.room_out)
        atomic_or(counts + PAL_TOUCH_OVERFLOW, 1U);
    return at < pass.room_out ? at : NO_ROOM;
}

/* The bits that any lane has. */
static inline uint bits_of_all(whole bits)
{
#if LANES == 1
    return bits;
#else
#if LANES == 16
    const uint4 four = bits.s0123 | bits.s4567 | bits.s89ab | bits.scdef;
#elif LANES == 8
    const uint4 four = bits.lo | bits.hi;
#else
    const uint4 four = bits;
#endif
    const uint2 two = four.lo | four.hi;
    return two.x | two.y;
#endif
}

/* Items that are yet to be written, since cores wait on each other's atomics. */
#define OUTBOX_ROOM (LANES == 1 ? 8 : 128)

typedef struct outbox {
    uint4 items[OUTBOX_ROOM];
    uint count;
} outbox;

static inline void send(outbox *box, pal_pass pass, __global uint *counts, __global uint4 *to)
{
    const uint at = claim_or_flag(pass, counts, PAL_PAIR_WORDS * box->count);
    for (uint i = 0; i < box->count && at != NO_ROOM; i++)
        to[at / PAL_PAIR_WORDS + i] = box->items[i];
    box->count = 0;
}

static inline void post(outbox *box, uint4 item, pal_pass pass, __global uint *counts,
                        __global uint4 *to)
{
    box->items[box->count++] = item;
    if (box->count == OUTBOX_ROOM)
        send(box, pass, counts, to);
}

#endif
