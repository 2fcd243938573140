#include "collision/records.h"

#include <stdlib.h>
#include <string.h>

#include "palpa/hierarchy.h"

enum {
    FIRST_ROOM = 256,
    MOST_BUCKETS = 512,
    FEWEST_BUCKETED = 12
};

palpa_status pal_add_record(palpa_context *context, pal_records *list, const void *record)
{
    if (list->count == PALPA_MAX_PAIRS)
        return PAL_FAIL(pal_error(context), PALPA_TOO_MANY,
                        "there are more pairs than the library's limit of %u", PALPA_MAX_PAIRS);
    if (list->count < list->most) {
        if (list->count == list->room) {
            const size_t room = list->room ? list->room + list->room / 2 : FIRST_ROOM;
            void *grown = realloc(list->items, room * list->size);
            if (!grown)
                return PAL_NO_MEMORY(pal_error(context));
            list->items = grown;
            list->room = room;
        }
        memcpy((char *)list->items + list->count * list->size, record, list->size);
    }
    list->count++;
    return PALPA_OK;
}

palpa_status pal_check_count(palpa_context *context, size_t count, size_t most, const char *what,
                             size_t *needed)
{
    if (count <= most)
        return PALPA_OK;
    *needed = count;
    return PAL_FAIL(pal_error(context), PALPA_TOO_MANY,
                    "there are %zu %s, which is more than the max_count of %zu", count, what, most);
}

static uint32_t word_of(const char *record, size_t word)
{
    uint32_t value = 0;
    memcpy(&value, record + sizeof value * word, sizeof value);
    return value;
}

int pal_compare_keys(const void *a, const void *b, size_t key_size)
{
    for (size_t word = 0; word < key_size; word++)
        if (word_of(a, word) != word_of(b, word))
            return word_of(a, word) < word_of(b, word) ? -1 : 1;
    return 0;
}

static void swap_records(char *a, char *b, size_t size)
{
    size_t at = 0;
    for (char part[16]; at + sizeof part <= size; at += sizeof part) {
        memcpy(part, a + at, sizeof part);
        memmove(a + at, b + at, sizeof part);
        memcpy(b + at, part, sizeof part);
    }
    for (char part[4]; at < size; at += sizeof part) {
        memcpy(part, a + at, sizeof part);
        memmove(a + at, b + at, sizeof part);
        memcpy(b + at, part, sizeof part);
    }
}

/* Records whose keys agree before `word`. */
typedef struct run {
    char *items;
    size_t count, size;
    size_t word, key_size;
} run;

static void sort_by_insertion(run r)
{
    const size_t skipped = sizeof(uint32_t) * r.word;
    for (size_t i = 1; i < r.count; i++)
        for (char *at = r.items + i * r.size;
             at > r.items &&
             pal_compare_keys(at - r.size + skipped, at + skipped, r.key_size - r.word) > 0;
             at -= r.size)
            swap_records(at - r.size, at, r.size);
}

/* Moves on to the first word that differs, and gives its least value and its spread. */
static uint32_t find_spread(run *r, uint32_t *least)
{
    for (; r->word < r->key_size; r->word++) {
        uint32_t most = 0;
        *least = UINT32_MAX;
        for (size_t i = 0; i < r->count; i++) {
            const uint32_t value = word_of(r->items + i * r->size, r->word);
            *least = value < *least ? value : *least;
            most = value > most ? value : most;
        }
        if (most > *least)
            return most - *least;
    }
    return 0;
}

/* Buckets by the leading bits of the word that differs, and then sorts each bucket. Each level
 * takes at least three bits, so the depth is bounded by the key's length. */
// NOLINTNEXTLINE(misc-no-recursion)
static void sort_run(run r)
{
    if (r.count < FEWEST_BUCKETED) {
        sort_by_insertion(r);
        return;
    }
    uint32_t least = 0, shift = 0;
    const uint32_t spread = find_spread(&r, &least);
    if (spread == 0)
        return;
    while (spread >> shift >= (r.count < MOST_BUCKETS ? r.count : MOST_BUCKETS))
        shift++;
    const uint32_t buckets = (spread >> shift) + 1;
    uint32_t next[MOST_BUCKETS], ends[MOST_BUCKETS];
    memset(ends, 0, buckets * sizeof *ends);
    for (size_t i = 0; i < r.count; i++)
        ends[(word_of(r.items + i * r.size, r.word) - least) >> shift]++;
    for (uint32_t b = 0, start = 0; b < buckets; start = ends[b++]) {
        next[b] = start;
        ends[b] += start;
    }

    /* Each swap settles one record. Going on past the one that came in, rather than following it,
     * lets a processor overlap the swaps. */
    for (bool unsettled = true; unsettled;) {
        unsettled = false;
        for (uint32_t b = 0; b < buckets; b++) {
            for (size_t i = next[b]; i < ends[b]; i++) {
                char *item = r.items + i * r.size;
                const uint32_t home = (word_of(item, r.word) - least) >> shift;
                swap_records(item, r.items + next[home]++ * r.size, r.size);
            }
            unsettled |= next[b] < ends[b];
        }
    }
    for (uint32_t b = 0, start = 0; b < buckets; start = ends[b++])
        if (ends[b] - start > 1)
            sort_run((run){r.items + start * r.size, ends[b] - start, r.size, r.word + (shift == 0),
                           r.key_size});
}

void pal_sort_records(pal_records *list)
{
    sort_run((run){list->items, list->count, list->size, 0, list->key_size});
}

palpa_status pal_drop_repeats(palpa_context *context, pal_records *list,
                              void (*identify)(const void *record, const void *data, uint32_t *key),
                              const void *data)
{
    enum {
        PLACE = PAL_LONGEST_KEY - 1
    };
    pal_sort_records(list);
    char *items = list->items;
    uint32_t(*keys)[PAL_LONGEST_KEY] = calloc(list->count + 1, sizeof *keys);
    bool *repeats = calloc(list->count + 1, sizeof *repeats);
    const bool allocated = keys && repeats;
    if (allocated) {
        for (size_t i = 0; i < list->count; i++) {
            identify(items + i * list->size, data, keys[i]);
            keys[i][PLACE] = (uint32_t)i;
        }
        sort_run((run){(char *)keys, list->count, sizeof *keys, 0, PAL_LONGEST_KEY});
        for (size_t i = 1; i < list->count; i++)
            repeats[keys[i][PLACE]] = pal_compare_keys(keys[i - 1], keys[i], PLACE) == 0;
        size_t kept = 0;
        for (size_t i = 0; i < list->count; i++)
            if (!repeats[i])
                memmove(items + kept++ * list->size, items + i * list->size, list->size);
        list->count = kept;
    }
    free(keys);
    free(repeats);
    return allocated ? PALPA_OK : PAL_NO_MEMORY(pal_error(context));
}
