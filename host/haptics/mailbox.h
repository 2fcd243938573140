/* Hands the newest of a stream of items from one thread to another. Neither ever waits.
 *
 * The items lie in an array of the caller's. Each slot belongs to the writer, to the reader, or to
 * the mailbox, and changes hands by one atomic exchange. */
#ifndef PAL_HAPTICS_MAILBOX_H
#define PAL_HAPTICS_MAILBOX_H

#include <stdatomic.h>
#include <stdbool.h>

#define PAL_UNREAD 0x100U

typedef struct pal_mailbox {
    atomic_uint posted; /* its slot, and PAL_UNREAD */
    unsigned writers, readers;
} pal_mailbox;

/* For three slots. A reader that keeps two items at once owns a fourth from the start. */
static inline void pal_open_mailbox(pal_mailbox *box)
{
    atomic_init(&box->posted, 1);
    box->writers = 2;
    box->readers = 0;
}

/* Sends the writer's slot, and gives it another. */
static inline void pal_post(pal_mailbox *box)
{
    box->writers = atomic_exchange(&box->posted, box->writers | PAL_UNREAD) & ~PAL_UNREAD;
}

/* If there is news, trades the reader's slot for it. */
static inline bool pal_collect(pal_mailbox *box)
{
    if (!(atomic_load(&box->posted) & PAL_UNREAD))
        return false;
    box->readers = atomic_exchange(&box->posted, box->readers) & ~PAL_UNREAD;
    return true;
}

#endif
