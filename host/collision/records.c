#include "collision/records.h"

#include <stdlib.h>
#include <string.h>

#include "palpa/hierarchy.h"
#include "parallel/parallel.h"

enum {
    FIRST_ROOM = 256,
    FIRST_SIFTING = 1 << 19, /* records, before repeats are first dropped */
    FEWEST_BY_DIGITS = 24,
    PLACE_BITS =
        18, /* a longer run is first cut up in place, so that sorting takes little memory */
    DIGIT_BITS = 9,
    DIGITS = 1 << DIGIT_BITS
};

palpa_status pal_check_limit(palpa_context *context, size_t count, size_t most, const char *what,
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

typedef struct run {
    char *items;
    size_t count, size, key_size;
} run;

static run part_of(run r, size_t first, size_t count)
{
    return (run){r.items + first * r.size, count, r.size, r.key_size};
}

static void sort_by_insertion(run r)
{
    for (size_t i = 1; i < r.count; i++)
        for (char *at = r.items + i * r.size;
             at > r.items && pal_compare_keys(at - r.size, at, r.key_size) > 0; at -= r.size)
            swap_records(at - r.size, at, r.size);
}

/* The leading bits in which a run's keys differ, packed into one number. */
typedef struct prefix {
    unsigned bits, word_count;
    struct {
        unsigned word, shift, bits;
        uint32_t least;
    } words[PAL_LONGEST_KEY];
} prefix;

static prefix choose_prefix(run r, unsigned most_bits)
{
    prefix p = {0};
    for (unsigned word = 0; word < r.key_size && p.bits < most_bits; word++) {
        uint32_t least = UINT32_MAX, most = 0;
        for (size_t i = 0; i < r.count; i++) {
            const uint32_t value = word_of(r.items + i * r.size, word);
            least = value < least ? value : least;
            most = value > most ? value : most;
        }
        const unsigned all = pal_bits_for((size_t)(most - least) + 1);
        const unsigned bits = all < most_bits - p.bits ? all : most_bits - p.bits;
        p.words[p.word_count].word = word, p.words[p.word_count].least = least;
        p.words[p.word_count].shift = all - bits, p.words[p.word_count].bits = bits;
        p.word_count += bits > 0;
        p.bits += bits;
    }
    return p;
}

static uint64_t prefix_of(const prefix *p, const char *record)
{
    uint64_t packed = 0;
    for (unsigned k = 0; k < p->word_count; k++)
        packed = packed << p->words[k].bits |
                 (word_of(record, p->words[k].word) - p->words[k].least) >> p->words[k].shift;
    return packed;
}

/* Turns counts into where each digit starts. */
static void add_up(size_t *starts)
{
    for (size_t digit = 0, start = 0; digit < DIGITS; digit++) {
        const size_t count = starts[digit];
        starts[digit] = start;
        start += count;
    }
}

/* By a prefix of one digit. Each swap settles a record. */
static void order_in_place(run r, const prefix *p)
{
    size_t next[DIGITS] = {0}, ends[DIGITS];
    for (size_t i = 0; i < r.count; i++)
        next[prefix_of(p, r.items + i * r.size)]++;
    add_up(next);
    memcpy(ends, next + 1, sizeof ends - sizeof *ends);
    ends[DIGITS - 1] = r.count;
    for (bool unsettled = true; unsettled;) {
        unsettled = false;
        for (size_t digit = 0; digit < DIGITS; digit++) {
            for (size_t i = next[digit]; i < ends[digit]; i++) {
                char *item = r.items + i * r.size;
                swap_records(item, r.items + next[prefix_of(p, item)]++ * r.size, r.size);
            }
            unsettled |= next[digit] < ends[digit];
        }
    }
}

/* Sorts prefixes with their places, which are smaller than the records, and then moves each record
 * once. `spare` has room for two uint64_t and a record for each. */
static void order_by_places(run r, const prefix *p, uint64_t *spare)
{
    uint64_t *from = spare, *to = spare + r.count;
    char *copy = memcpy(spare + 2 * r.count, r.items, r.count * r.size);
    for (size_t i = 0; i < r.count; i++)
        from[i] = prefix_of(p, copy + i * r.size) << PLACE_BITS | i;
    for (unsigned shift = PLACE_BITS; shift < PLACE_BITS + p->bits; shift += DIGIT_BITS) {
        size_t next[DIGITS] = {0};
        for (size_t i = 0; i < r.count; i++)
            next[(from[i] >> shift) % DIGITS]++;
        add_up(next);
        for (size_t i = 0; i < r.count; i++)
            to[next[(from[i] >> shift) % DIGITS]++] = from[i];
        uint64_t *sorted = to;
        to = from, from = sorted;
    }
    for (size_t i = 0; i < r.count; i++)
        memcpy(r.items + i * r.size, copy + from[i] % (1 << PLACE_BITS) * r.size, r.size);
}

/* By a prefix, and then each run that ties on it. */
// NOLINTNEXTLINE(misc-no-recursion): each level takes at least a digit of the key
static void sort_run(run r, uint64_t *spare)
{
    if (r.count < FEWEST_BY_DIGITS) {
        sort_by_insertion(r);
        return;
    }
    const bool in_place = !spare || r.count > 1 << PLACE_BITS;
    const prefix p = choose_prefix(r, in_place || r.count < DIGITS ? DIGIT_BITS : 4 * DIGIT_BITS);
    if (p.bits == 0)
        return;
    if (in_place)
        order_in_place(r, &p);
    else
        order_by_places(r, &p, spare);
    uint64_t tied = prefix_of(&p, r.items);
    for (size_t first = 0, i = 1; i <= r.count; i++) {
        const uint64_t next = i < r.count ? prefix_of(&p, r.items + i * r.size) : ~tied;
        if (next == tied)
            continue;
        if (i - first > 1)
            sort_run(part_of(r, first, i - first), spare);
        first = i, tied = next;
    }
}

void pal_sort_records(pal_records *list)
{
    const size_t count = list->count < 1 << PLACE_BITS ? list->count : 1 << PLACE_BITS;
    uint64_t *spare = malloc(count * (2 * sizeof *spare + list->size) + 1);
    sort_run((run){list->items, list->count, list->size, list->key_size}, spare);
    free(spare);
}

static palpa_status drop_repeats(palpa_context *context, pal_records *list)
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
            list->identify(items + i * list->size, list->data, keys[i]);
            keys[i][PLACE] = (uint32_t)i;
        }
        pal_sort_records(&(pal_records){sizeof *keys, PAL_LONGEST_KEY, .items = keys, list->count});
        for (size_t i = 1; i < list->count; i++)
            repeats[keys[i][PLACE]] = pal_compare_keys(keys[i - 1], keys[i], PLACE) == 0;
        size_t kept = 0;
        for (size_t i = 0; i < list->count; i++)
            if (!repeats[i])
                memmove(items + kept++ * list->size, items + i * list->size, list->size);
        list->count = list->distinct = kept;
    }
    free(keys);
    free(repeats);
    return allocated ? PALPA_OK : PAL_NO_MEMORY(pal_error(context));
}

/* Whether it stores every record, when it has been given so many. */
static bool has_all(const pal_records *list, size_t count)
{
    return (list->identify ? list->distinct : count) <= list->most;
}

palpa_status pal_add_record(palpa_context *context, pal_records *list, const void *record)
{
    if (list->count == PALPA_MAX_PAIRS)
        return PAL_FAIL(pal_error(context), PALPA_TOO_MANY,
                        "there are more pairs than the library's limit of %u", PALPA_MAX_PAIRS);
    if (list->identify && list->count == 2 * list->distinct + FIRST_SIFTING &&
        has_all(list, list->count))
        PAL_TRY(drop_repeats(context, list));
    if (has_all(list, list->count + 1)) {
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

palpa_status pal_finish_records(palpa_context *context, pal_records *list)
{
    if (!has_all(list, list->count))
        return PALPA_OK;
    if (list->identify)
        return drop_repeats(context, list);
    pal_sort_records(list);
    return PALPA_OK;
}
