#include "tools/offload/model/target.h"

#include "common/alloc.h"
#include "common/input.h"
#include "common/install.h"
#include "common/lines.h"
#include "common/path.h"
#include "common/suggest.h"
#include "common/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 1, FILE_LIMIT = 64 << 10 };

/* The model multiplies and divides these figures, which must not overflow. */
static const double SMALLEST = 1e-15, LARGEST = 1e24;

struct unit {
    const char *name;
    double factor;
};

static const struct unit rates[] = {{"Mop/s", 1e6}, {"Gop/s", 1e9}, {"Top/s", 1e12}, {0}};
static const struct unit bandwidths[] = {{"MB/s", 1e6}, {"GB/s", 1e9}, {"TB/s", 1e12}, {0}};
static const struct unit times[] = {{"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6},
                                    {"ms", 1e-3}, {"s", 1},     {0}};
static const struct unit sizes[] = {
    {"B", 1},        {"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9},     {"TB", 1e12},
    {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}, {0}};

#define FIGURE(field, units, is_for_device) \
    {#field, offsetof(struct target, field), units, is_for_device}

static const struct figure {
    const char *key;
    size_t offset;
    const struct unit *units;
    bool is_for_device;
} figures[] = {
    FIGURE(rate, rates, false),
    FIGURE(serial_rate, rates, false),
    FIGURE(memory_bandwidth, bandwidths, false),
    FIGURE(memory_latency, times, false),
    FIGURE(memory_size, sizes, true),
    FIGURE(line, sizes, false),
    FIGURE(link_bandwidth, bandwidths, true),
    FIGURE(link_latency, times, true),
    FIGURE(launch, times, true),
    FIGURE(host_rate, rates, false),
    FIGURE(host_bandwidth, bandwidths, false),
};

enum key {
    KEY_VERSION,
    KEY_NAME,
    KEY_DESCRIPTION,
    KEY_KIND,
    FIRST_FIGURE,
    FIRST_WEIGHT = FIRST_FIGURE + INSTR_COUNT(figures),
    KEY_COUNT = FIRST_WEIGHT + MIX_CLASS_COUNT
};

struct parser {
    struct target *target;
    struct instr_lines lines;
    struct instr_error *err;
    char keys[KEY_COUNT][32];
    long set_on_line[KEY_COUNT];
};

#define FAIL(parser, ...) \
    instr_fail((parser)->err, (parser)->lines.path, (parser)->lines.number, __VA_ARGS__)

static void name_keys(struct parser *parser)
{
    static const char *const first[FIRST_FIGURE] = {"version", "name", "description", "kind"};
    for (int key = 0; key < KEY_COUNT; key++) {
        const char *name = key < FIRST_FIGURE   ? first[key]
                           : key < FIRST_WEIGHT ? figures[key - FIRST_FIGURE].key
                                                : mix_class_name(key - FIRST_WEIGHT);
        snprintf(parser->keys[key], sizeof parser->keys[key], "%s%s",
                 key < FIRST_WEIGHT ? "" : "weight.", name);
    }
}

static int find_key(struct parser *parser, const char *name)
{
    struct instr_suggestion suggestion = {.typed = name};
    for (int key = 0; key < KEY_COUNT; key++) {
        if (strcasecmp(parser->keys[key], name) == 0)
            return key;
        instr_suggest(&suggestion, parser->keys[key]);
    }
    return FAIL(parser, "unknown key '%s'%s", name, instr_suggestion_text(&suggestion));
}

static int fail_unit(struct parser *parser, const struct figure *figure, const char *value)
{
    struct instr_text names = {0};
    for (const struct unit *unit = figure->units; unit->name; unit++)
        instr_text_printf(&names, "%s%s", names.length ? ", " : "", unit->name);
    FAIL(parser, "%s is '%s'; expected a number and one of %s", figure->key, value, names.data);
    instr_text_free(&names);
    return -1;
}

/* Letter case is all that tells bits from bytes. A unit that is spelt just as bits are is refused;
 * any other small b is taken for bytes, aloud. */
static int check_bytes(struct parser *parser, const struct figure *figure, const struct unit *unit,
                       const char *typed)
{
    const char *small_b = strchr(typed, 'b');
    if (!small_b)
        return 0;
    size_t at = (size_t)(small_b - typed);
    if (isupper((unsigned char)typed[0]) && strncmp(typed, unit->name, at) == 0 &&
        strcmp(small_b + 1, unit->name + at + 1) == 0)
        return FAIL(parser, "'%s' is bits; give %s in %s", typed, figure->key, unit->name);
    instr_say("%s:%ld: '%s' is taken as %s: bytes, not bits", parser->lines.path,
              parser->lines.number, typed, unit->name);
    return 0;
}

static int set_figure(struct parser *parser, const struct figure *figure, const char *value)
{
    char *end;
    double number = strtod(value, &end);
    const char *typed = end + strspn(end, " \t");
    const struct unit *unit = figure->units;
    while (unit->name && strcasecmp(unit->name, typed) != 0)
        unit++;
    if (end == value || !unit->name)
        return fail_unit(parser, figure, value);
    if (check_bytes(parser, figure, unit, typed) < 0)
        return -1;

    number *= unit->factor;
    bool is_no_time = number == 0 && figure->units == times;
    if (!is_no_time && !(number >= SMALLEST && number <= LARGEST))
        return FAIL(parser, "%s is '%s', which is out of range", figure->key, value);
    memcpy((char *)parser->target + figure->offset, &number, sizeof number);
    return 0;
}

static int set_text(struct parser *parser, enum key key, char *text, size_t size, const char *value)
{
    if (strlen(value) >= size)
        return FAIL(parser, "the %s is over %zu bytes long", parser->keys[key], size - 1);
    snprintf(text, size, "%s", value);
    return 0;
}

static int set_value(struct parser *parser, int key, const char *value)
{
    struct target *target = parser->target;
    long long version;
    switch (key) {
    case KEY_VERSION:
        if (!instr_parse_integer(value, FORMAT_VERSION, FORMAT_VERSION, &version))
            return FAIL(parser, "the version is '%s'; this instr reads only %d", value,
                        FORMAT_VERSION);
        return 0;
    case KEY_NAME:
        return set_text(parser, key, target->name, sizeof target->name, value);
    case KEY_DESCRIPTION:
        return set_text(parser, key, target->description, sizeof target->description, value);
    case KEY_KIND:
        target->is_core = strcasecmp(value, "core") == 0;
        if (!target->is_core && strcasecmp(value, "device") != 0)
            return FAIL(parser, "kind is '%s'; expected device or core", value);
        return 0;
    default:
        break;
    }
    if (key < FIRST_WEIGHT)
        return set_figure(parser, &figures[key - FIRST_FIGURE], value);
    double *weight = &target->weights[key - FIRST_WEIGHT];
    if (!instr_parse_double(value, weight) || !(*weight >= 0 && *weight <= 1))
        return FAIL(parser, "%s is '%s'; expected a number from 0 to 1", parser->keys[key], value);
    return 0;
}

static int parse_line(struct parser *parser, char *line)
{
    line[strcspn(line, "#")] = '\0';
    line = instr_trim(line);
    if (!*line)
        return 0;
    char *equals = strchr(line, '=');
    if (!equals)
        return FAIL(parser, "expected KEY = VALUE");
    *equals = '\0';
    const char *value = instr_trim(equals + 1);
    int key = find_key(parser, instr_trim(line));
    if (key < 0)
        return -1;
    if (parser->set_on_line[key])
        return FAIL(parser, "%s is set on line %ld already", parser->keys[key],
                    parser->set_on_line[key]);
    if (!*value)
        return FAIL(parser, "%s has no value", parser->keys[key]);
    parser->set_on_line[key] = parser->lines.number;
    return set_value(parser, key, value);
}

static int check_complete(const struct parser *parser)
{
    for (int key = 0; key < KEY_COUNT; key++) {
        bool is_figure = key >= FIRST_FIGURE && key < FIRST_WEIGHT;
        bool is_unwanted =
            is_figure && figures[key - FIRST_FIGURE].is_for_device && parser->target->is_core;
        long line = parser->set_on_line[key];
        if (is_unwanted && line)
            return instr_fail(parser->err, parser->lines.path, line,
                              "a target of kind core has no %s", parser->keys[key]);
        if (!is_unwanted && !line && key != KEY_DESCRIPTION)
            return instr_fail(parser->err, parser->lines.path, 0,
                              "%s is missing; `instr offload targets %s` prints a whole file",
                              parser->keys[key], TARGET_DEFAULT);
    }
    return 0;
}

int target_parse(struct target *target, const char *name, const void *text, size_t size,
                 struct instr_error *err)
{
    if (size > FILE_LIMIT)
        return instr_fail(err, name, 0, "is over %d KiB, too large for a target", FILE_LIMIT >> 10);
    *target = (struct target){0};
    struct parser parser = {.target = target, .err = err};
    name_keys(&parser);
    if (instr_lines_open_memory(&parser.lines, name, text, size, err) < 0)
        return -1;
    int rc = 0;
    for (char *line; rc == 0 && (line = instr_lines_next(&parser.lines));)
        rc = parse_line(&parser, line);
    if (rc == 0)
        rc = check_complete(&parser);
    instr_lines_close(&parser.lines);
    return rc;
}

static char *installed_path(const char *name)
{
    char *relative = instr_format("targets/%s.target", name);
    char *path = instr_checked(instr_install_path(INSTR_DATA_DIR, relative));
    free(relative);
    return path;
}

const char *const target_installed[] = {"gpu", "fpga", "vector", NULL};

char *target_path(const char *choice, struct instr_error *err)
{
    struct instr_suggestion suggestion = {.typed = choice};
    for (const char *const *name = target_installed; *name; name++) {
        if (strcasecmp(*name, choice) == 0)
            return installed_path(*name);
        instr_suggest(&suggestion, *name);
    }
    if (strchr(choice, '/') || instr_path_exists(choice))
        return instr_strdup(choice);
    instr_fail(err, NULL, 0, "'%s' is neither a file nor one of `instr offload targets`%s", choice,
               instr_suggestion_text(&suggestion));
    return NULL;
}

int target_load(struct target *target, const char *choice, struct instr_error *err)
{
    char *path = target_path(choice, err);
    size_t size;
    char *text = path ? instr_read_file(path, FILE_LIMIT, &size, err) : NULL;
    int rc = text ? target_parse(target, path, text, size, err) : -1;
    free(text);
    free(path);
    return rc;
}

double target_fit(const struct target *target, const struct mix_counts *counts)
{
    double fit = 0;
    for (int i = 0; i < MIX_CLASS_COUNT; i++)
        fit += target->weights[i] * mix_share(counts, i);
    return fit;
}
