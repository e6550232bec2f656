#include "tools/blas/shape.h"

#include "common/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <string.h>

/* One integer, letter or scalar of a call. */
struct field {
    const char *name;
    enum blas_kind kind;
    unsigned index; /* among the values or the scalars */
};

enum { MOST_FIELDS = BLAS_MOST_INTEGERS + BLAS_MOST_SCALARS };

static unsigned list_fields(const struct blas_entry *entry, struct field fields[MOST_FIELDS])
{
    unsigned count = 0, values = 0, scalars = 0;
    for (unsigned i = 0; i < entry->routine->argument_count; i++) {
        const struct blas_argument *argument = &entry->routine->arguments[i];
        if (blas_is_value(argument))
            fields[count++] = (struct field){argument->name, argument->kind, values++};
        else if (argument->kind == BLAS_SCALAR)
            fields[count++] = (struct field){argument->name, BLAS_SCALAR, scalars++};
    }
    if (entry->interface == BLAS_C_WITH_LAYOUT)
        fields[count++] = (struct field){"layout", BLAS_LETTER, values};
    return count;
}

static int64_t value_of(const struct blas_shape *shape, const struct field *field)
{
    return field->kind == BLAS_SCALAR ? shape->scalars[field->index] : shape->values[field->index];
}

unsigned blas_value_count(const struct blas_entry *entry)
{
    unsigned count = entry->interface == BLAS_C_WITH_LAYOUT;
    for (unsigned i = 0; i < entry->routine->argument_count; i++)
        count += blas_is_value(&entry->routine->arguments[i]);
    return count;
}

static int printable(int64_t letter)
{
    return letter > 0 && letter < 128 && isalnum((int)letter) ? (int)letter : '?';
}

char *blas_shape_json(const struct blas_shape *shape)
{
    struct field fields[MOST_FIELDS];
    struct instr_text text = {0};
    instr_text_add(&text, "{");
    for (unsigned i = 0, count = list_fields(shape->entry, fields); i < count; i++) {
        int64_t value = value_of(shape, &fields[i]);
        instr_text_printf(&text, "%s\"%s\":", i ? "," : "", fields[i].name);
        if (fields[i].kind == BLAS_LETTER)
            instr_text_printf(&text, "\"%c\"", printable(value));
        else if (fields[i].kind == BLAS_SCALAR && value == BLAS_ANY_SCALAR)
            instr_text_add(&text, "null");
        else
            instr_text_printf(&text, "%" PRId64, value);
    }
    instr_text_add(&text, "}");
    return instr_text_take(&text);
}

static bool parse_field(struct blas_shape *shape, const struct field *field, const json_t *json)
{
    json_int_t number = json_integer_value(json);
    if (field->kind == BLAS_LETTER) {
        const char *letter = json_string_value(json);
        shape->values[field->index] = letter ? printable(letter[0]) : 0;
        return letter != NULL;
    }
    if (field->kind == BLAS_SCALAR) {
        shape->scalars[field->index] = (int8_t)(json_is_null(json) ? BLAS_ANY_SCALAR : number);
        return json_is_null(json) || (json_is_integer(json) && number >= -1 && number <= 1);
    }
    shape->values[field->index] = number;
    return json_is_integer(json);
}

bool blas_shape_parse(struct blas_shape *shape, const char *routine, const char *json)
{
    *shape = (struct blas_shape){0};
    for (unsigned i = 0; i < blas_entry_count && !shape->entry; i++)
        if (strcmp(blas_title(&blas_entries[i]), routine) == 0)
            shape->entry = &blas_entries[i];
    if (!shape->entry)
        return false;
    struct field fields[MOST_FIELDS];
    json_t *object = json_loads(json, 0, NULL);
    bool is_valid = json_is_object(object);
    for (unsigned i = 0, count = list_fields(shape->entry, fields); is_valid && i < count; i++)
        is_valid = parse_field(shape, &fields[i], json_object_get(object, fields[i].name));
    json_decref(object);
    return is_valid;
}

char *blas_shape_text(const struct blas_shape *shape)
{
    struct field fields[MOST_FIELDS];
    struct instr_text text = {0};
    instr_text_printf(&text, "%s(", blas_title(shape->entry));
    for (unsigned i = 0, shown = 0, count = list_fields(shape->entry, fields); i < count; i++) {
        int64_t value = value_of(shape, &fields[i]);
        if (fields[i].kind == BLAS_INFO ||
            (fields[i].kind == BLAS_SCALAR && value == BLAS_ANY_SCALAR))
            continue;
        instr_text_printf(&text, "%s%s=", shown++ ? ", " : "", fields[i].name);
        if (fields[i].kind == BLAS_LETTER)
            instr_text_printf(&text, "%c", printable(value));
        else
            instr_text_printf(&text, "%" PRId64, value);
    }
    instr_text_add(&text, ")");
    return instr_text_take(&text);
}

int64_t blas_shape_get(const struct blas_shape *shape, const char *name, int64_t otherwise)
{
    struct field fields[MOST_FIELDS];
    for (unsigned i = 0, count = list_fields(shape->entry, fields); i < count; i++)
        if (strcmp(fields[i].name, name) == 0)
            return value_of(shape, &fields[i]);
    return otherwise;
}

struct blas_extent blas_shape_storage(const struct blas_shape *shape, unsigned argument)
{
    struct blas_extent extents[BLAS_MOST_WORDS];
    shape->entry->routine->extents(shape->values, extents);
    struct blas_extent extent = extents[argument];
    const struct blas_argument *array = &shape->entry->routine->arguments[argument];
    if (array->kind != BLAS_MATRIX || blas_shape_get(shape, "layout", 'C') != 'R' ||
        strchr(array->flags, 'b'))
        return extent;
    if (strchr(array->flags, 'g'))
        return (struct blas_extent){extent.rows, (double)blas_shape_get(shape, "m", 0)};
    return (struct blas_extent){extent.columns, extent.rows};
}
