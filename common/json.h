/* Short ways to write and read JSON. Jansson refuses text that is not UTF-8 and numbers that are
 * not finite; these do not. They are inline so that libcommon does not depend on Jansson. */
#pragma once

#include "common/table.h"
#include "common/utf8.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static inline json_t *instr_json_text(const char *text)
{
    char *repaired = instr_utf8_repair(text, strlen(text));
    json_t *string = json_string_nocheck(repaired);
    free(repaired);
    return string;
}

/** null stands for infinity and NaN. */
static inline json_t *instr_json_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

static inline void instr_json_set_integer(json_t *object, const char *key, uint64_t integer)
{
    json_object_set_new(object, key, json_integer((json_int_t)integer));
}

/** Leaves out NaN, which stands for a number that is not known. */
static inline void instr_json_set_number(json_t *object, const char *key, double number)
{
    if (!isnan(number))
        json_object_set_new(object, key, instr_json_number(number));
}

/** Leaves out NULL and "". */
static inline void instr_json_set_text(json_t *object, const char *key, const char *text)
{
    if (text && *text)
        json_object_set_new(object, key, instr_json_text(text));
}

static inline void instr_json_set_text_or_null(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, text && *text ? instr_json_text(text) : json_null());
}

/** Sets the keys of a table's columns, from the column `first` on, to the values in `row`. */
static inline void instr_json_set_row(json_t *object, const struct instr_table *table, size_t row,
                                      size_t first)
{
    for (size_t i = first; i < table->column_count; i++) {
        const struct instr_cell *cell = &table->cells.items[row * table->column_count + i];
        if (!table->columns[i].key)
            continue;
        json_t *value = cell->value == INSTR_TEXT_VALUE   ? instr_json_text(cell->text)
                        : cell->value == INSTR_REAL_VALUE ? instr_json_number(cell->real)
                        : cell->value == INSTR_NO_VALUE
                            ? json_null()
                            : json_integer(strtoll(cell->text, NULL, 10));
        json_object_set_new(object, table->columns[i].key, value);
    }
}

/* Where the object or its key is missing, these give NULL, 0 and false. */

static inline const char *instr_json_text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline double instr_json_number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline bool instr_json_flag_at(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

/** Whether the key holds just this text. */
static inline bool instr_json_has_text(const json_t *object, const char *key, const char *text)
{
    const char *found = instr_json_text_at(object, key);
    return found && text && strcmp(found, text) == 0;
}

/** Prints `json` and a newline, and releases it. */
static inline void instr_json_print(FILE *out, json_t *json, size_t flags)
{
    json_dumpf(json, out, flags);
    fputc('\n', out);
    json_decref(json);
}

/** Releases `json`, and returns it as a string for the caller to free. */
static inline char *instr_json_dump(json_t *json, size_t flags)
{
    char *text = json_dumps(json, flags);
    if (!text)
        instr_out_of_memory();
    json_decref(json);
    return text;
}
