#include "io/scene/value.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_FILE_BYTES = 64 << 20,
    MAX_COMPARED = 32 /* letters of a word that count towards its nearest known one */
};

/* Nothing in a scene is larger, and products of a few such numbers stay finite. */
static const double largest_number = 1e30;

typedef struct source {
    FILE *stream;
    size_t bytes;
    bool wide; /* begins like UTF-16 or UTF-32 */
} source;

static size_t read_bytes(void *buffer, size_t size, void *user)
{
    source *from = user;
    char *text = buffer;
    const size_t count = fread(text, 1, size, from->stream);
    if (from->bytes == 0 && count >= 4) {
        from->wide = memchr(text, 0, 4) != NULL;
        if (memcmp(text, "\xef\xbb\xbf", 3) == 0) /* a byte order mark */
            memset(text, ' ', 3);
    }
    from->bytes += count;
    return from->bytes > MAX_FILE_BYTES ? 0 : count;
}

static const char *syntax_hint(const json_error_t *fault)
{
    if (json_error_code(fault) == json_error_invalid_utf8)
        return "; save the file as UTF-8";
    if (strstr(fault->text, "invalid escape"))
        return "; write paths with / in place of \\";
    if (json_error_code(fault) == json_error_invalid_syntax)
        return "; a scene is one JSON object, with \"straight double quotes\", and no comments, "
               "trailing commas, NaN or numbers like .5";
    return "";
}

palpa_status pal_load_json(const char *path, json_t **document, palpa_error *error)
{
    source from = {.stream = fopen(path, "rb")};
    if (!from.stream)
        return PAL_FAIL(error, PALPA_FILE_ERROR, "%s: cannot read: %s", path, strerror(errno));
    json_error_t fault;
    *document = json_load_callback(read_bytes, &from,
                                   JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &fault);
    const int failure = ferror(from.stream) ? errno : 0;
    fclose(from.stream);
    if (failure)
        return PAL_FAIL(error, PALPA_FILE_ERROR, "%s: cannot read: %s", path, strerror(failure));
    if (from.bytes > MAX_FILE_BYTES)
        return PAL_FAIL(error, PALPA_FILE_ERROR, "%s: a scene file may have at most %d MB", path,
                        MAX_FILE_BYTES >> 20);
    if (from.wide)
        return PAL_FAIL(error, PALPA_FILE_ERROR,
                        "%s: the file is UTF-16, or not text; a scene is JSON saved as UTF-8",
                        path);
    if (!*document)
        return PAL_FAIL(error, PALPA_FILE_ERROR, "%s:%d:%d: %s%s", path, fault.line, fault.column,
                        fault.text, syntax_hint(&fault));
    return PALPA_OK;
}

pal_value pal_member(const pal_value *object, const char *key)
{
    return (pal_value){json_object_get(object->json, key), object, key, 0, object->error};
}

pal_value pal_item(const pal_value *list, size_t index)
{
    return (pal_value){json_array_get(list->json, index), list, NULL, index, list->error};
}

void pal_locate_message(const pal_value *value)
{
    palpa_error *error = value->error;
    if (!error)
        return;
    const char *joint = ": ";
    for (; value->parent; value = value->parent) {
        const char *name = json_string_value(json_object_get(value->json, "name"));
        if (value->key)
            pal_set_message(error, "%.72s%s%s", value->key, joint, error->message);
        else if (name)
            pal_set_message(error, "[%zu] (\"%.72s\")%s%s", value->index, name, joint,
                            error->message);
        else
            pal_set_message(error, "[%zu]%s%s", value->index, joint, error->message);
        joint = value->key ? "." : "";
    }
    pal_set_message(error, "%s: %s", value->key, error->message);
    for (char *at = error->message; *at; at++) /* the file's text must not drive a terminal */
        if ((unsigned char)*at < ' ')
            *at = '?';
}

palpa_status pal_at_value(const pal_value *value, palpa_status status)
{
    if (status != PALPA_OK)
        pal_locate_message(value);
    return status == PALPA_INVALID_ARGUMENT ? PALPA_FILE_ERROR : status;
}

void pal_describe_mismatch(const pal_value *value, const char *expected)
{
    char text[60] = "missing";
    const size_t length =
        json_dumpb(value->json, text, sizeof text - 1, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
    if (length >= sizeof text)
        snprintf(text, sizeof text, "a long %s",
                 json_is_string(value->json)  ? "string"
                 : json_is_array(value->json) ? "list"
                                              : "object");
    else if (length > 0)
        text[length] = '\0';
    pal_set_message(value->error, "is %s, but must be %s", text, expected);
    pal_locate_message(value);
}

static int lower_case(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/* Levenshtein's distance, in which a letter that is only added or dropped at the end costs a
 * quarter, so that "youngs_modulus" is near "young". */
static size_t distance_between(const char *given, const char *known)
{
    const size_t given_length = strnlen(given, MAX_COMPARED), length = strnlen(known, MAX_COMPARED);
    size_t row[MAX_COMPARED + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = 4 * j;
    for (size_t i = 0; i < given_length; i++) {
        size_t diagonal = row[0];
        row[0] += 4;
        for (size_t j = 1; j <= length; j++) {
            const size_t changed = diagonal + (lower_case(given[i]) == known[j - 1] ? 0 : 4);
            const size_t added = row[j] + (j == length ? 1 : 4);
            const size_t dropped = row[j - 1] + (i + 1 == given_length ? 1 : 4);
            const size_t moved = added < dropped ? added : dropped;
            diagonal = row[j];
            row[j] = changed < moved ? changed : moved;
        }
    }
    return row[length];
}

static palpa_status find_word(const pal_value *place, const char *what, const char *word,
                              const pal_key *words, size_t *index)
{
    for (*index = 0; words[*index].name; ++*index) {
        if (strcmp(word, words[*index].name) != 0)
            continue;
        if (words[*index].refusal)
            return PAL_REFUSE(place, "the %s \"%s\" %s", what, word, words[*index].refusal);
        return PALPA_OK;
    }
    char all[600] = "";
    const char *nearest = words->name;
    for (const pal_key *known = words; known->name && !known->refusal; known++) {
        snprintf(all + strlen(all), sizeof all - strlen(all), "%s%s", *all ? ", " : "",
                 known->name);
        if (distance_between(word, known->name) < distance_between(word, nearest))
            nearest = known->name;
    }
    return PAL_REFUSE(place, "unknown %s \"%.72s\"; did you mean \"%s\"? The choices are: %s", what,
                      word, nearest, all);
}

palpa_status pal_check_keys(const pal_value *object, const pal_key *keys)
{
    if (!json_is_object(object->json))
        return PAL_EXPECT(object, "an object, in { }");
    for (void *at = json_object_iter(object->json); at;
         at = json_object_iter_next(object->json, at)) {
        size_t index;
        PAL_TRY(find_word(object, "key", json_object_iter_key(at), keys, &index));
    }
    return PALPA_OK;
}

palpa_status pal_read_choice(const pal_value *value, const char *what, const pal_key *words,
                             size_t *index)
{
    char expected[64];
    snprintf(expected, sizeof expected, "a word in quotes, such as \"%s\"", words->name);
    if (!json_is_string(value->json))
        return PAL_EXPECT(value, expected);
    return find_word(value, what, json_string_value(value->json), words, index);
}

palpa_status pal_require(const pal_value *object, const char *key)
{
    if (!json_object_get(object->json, key))
        return PAL_REFUSE(object, "the key \"%s\" is missing", key);
    return PALPA_OK;
}

static palpa_status take_number(const pal_value *value, pal_range range, double *number)
{
    static const char *const expected[] = {"a number", "a number, 0 or more", "a positive number"};
    const double given = json_number_value(value->json);
    if (!json_is_number(value->json) || (range != PAL_ANY_NUMBER && given < 0) ||
        (range == PAL_POSITIVE && given == 0))
        return PAL_EXPECT(value, expected[range]);
    if (fabs(given) > largest_number)
        return PAL_EXPECT(value, "within 1e30 of 0");
    *number = given;
    return PALPA_OK;
}

palpa_status pal_read_flag(const pal_value *object, const char *key, bool *flag)
{
    const pal_value value = pal_member(object, key);
    if (value.json && !json_is_boolean(value.json))
        return PAL_EXPECT(&value, "true or false");
    *flag = value.json ? json_is_true(value.json) : *flag;
    return PALPA_OK;
}

palpa_status pal_read_count(const pal_value *object, const char *key, size_t least, size_t *count)
{
    const pal_value value = pal_member(object, key);
    const double number = json_number_value(value.json);
    if (!value.json)
        return PALPA_OK;
    if (!json_is_number(value.json) || number < (double)least || number > 1e15 ||
        number != floor(number)) {
        char expected[64];
        snprintf(expected, sizeof expected, "a whole number, from %zu to 1e15", least);
        return PAL_EXPECT(&value, expected);
    }
    *count = (size_t)number;
    return PALPA_OK;
}

palpa_status pal_read_number(const pal_value *object, const char *key, pal_range range,
                             double *number)
{
    const pal_value value = pal_member(object, key);
    return value.json ? take_number(&value, range, number) : PALPA_OK;
}

palpa_status pal_read_numbers(const pal_value *object, const char *key, size_t count,
                              double *numbers)
{
    const pal_value list = pal_member(object, key);
    if (!list.json)
        return PALPA_OK;
    if (json_array_size(list.json) != count) {
        char expected[64];
        snprintf(expected, sizeof expected, "a list of %zu numbers", count);
        return PAL_EXPECT(&list, expected);
    }
    for (size_t i = 0; i < count; i++) {
        const pal_value item = pal_item(&list, i);
        PAL_TRY(take_number(&item, PAL_ANY_NUMBER, &numbers[i]));
    }
    return PALPA_OK;
}
