/* Reading a JSON document with messages that say where in it the fault is. */
#ifndef PAL_IO_SCENE_VALUE_H
#define PAL_IO_SCENE_VALUE_H

#include <jansson.h>

#include "runtime/error.h"

/* A value, which is missing if `json` is NULL, and the way to it. Its parent must outlive it. */
typedef struct pal_value {
    json_t *json;
    const struct pal_value *parent;
    const char *key; /* in the parent; NULL in a list; for the whole document, the file */
    size_t index;
    palpa_error *error;
} pal_value;

/* A key that an object may have; or, with a `refusal`, one that is known and not allowed there.
 * A list of them has the allowed ones first. */
typedef struct pal_key {
    const char *name, *refusal;
} pal_key;

typedef enum pal_range {
    PAL_ANY_NUMBER,
    PAL_NOT_NEGATIVE,
    PAL_POSITIVE
} pal_range;

palpa_status pal_load_json(const char *path, json_t **document, palpa_error *error);

pal_value pal_member(const pal_value *object, const char *key);
pal_value pal_item(const pal_value *list, size_t index);

/* Puts the file and the way to the value in front of the message that is there. */
void pal_locate_message(const pal_value *value);

#define PAL_REFUSE(value, ...)                                                                     \
    (pal_set_message((value)->error, __VA_ARGS__), pal_locate_message(value), PALPA_FILE_ERROR)

/* Passes on the status of a call that was given value->error. */
palpa_status pal_at_value(const pal_value *value, palpa_status status);

/* Says what the value is, or that it is missing, and what it must be. */
void pal_describe_mismatch(const pal_value *value, const char *expected);

#define PAL_EXPECT(value, expected) (pal_describe_mismatch(value, expected), PALPA_FILE_ERROR)

/* Requires an object with no key but those in `keys`, which ends with a NULL name. */
palpa_status pal_check_keys(const pal_value *object, const pal_key *keys);

/* Requires a string that is one of `words`, and gives its index. */
palpa_status pal_read_choice(const pal_value *value, const char *what, const pal_key *words,
                             size_t *index);

palpa_status pal_require(const pal_value *object, const char *key);

/* These leave the result alone if the object lacks the key. */
palpa_status pal_read_flag(const pal_value *object, const char *key, bool *flag);
palpa_status pal_read_count(const pal_value *object, const char *key, size_t least, size_t *count);
palpa_status pal_read_number(const pal_value *object, const char *key, pal_range range,
                             double *number);
palpa_status pal_read_numbers(const pal_value *object, const char *key, size_t count,
                              double *numbers);

#endif
