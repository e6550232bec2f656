#include "cube/machine.h"

#include "common/input.h"
#include "common/lines.h"
#include "common/json.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MACHINE_VERSION = 1, MACHINE_FILE_LIMIT = 1 << 20 };

const char *const machine_kernel_names[KERNEL_COUNT] = {"fill", "copy", "daxpy", "sum"};
static const char *const crew_names[CREW_COUNT] = {"one", "all"};

static json_t *stream_to_json(const struct machine_stream *stream)
{
    json_t *object = json_pack("{sI}", "bytes", (json_int_t)stream->bytes);
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        json_object_set_new(object, machine_kernel_names[kernel], json_real(stream->rates[kernel]));
    return object;
}

json_t *machine_to_json(const struct machine *machine)
{
    json_t *levels = json_array(), *sweep = json_object();
    for (uint32_t i = 0; i < machine->level_count; i++) {
        const struct machine_level *level = &machine->levels[i];
        json_array_append_new(levels, json_pack("{ss so so}", "name", level->name, "one",
                                                stream_to_json(&level->crews[CREW_ONE]), "all",
                                                stream_to_json(&level->crews[CREW_ALL])));
    }
    for (int crew = 0; crew < CREW_COUNT; crew++) {
        json_t *sizes = json_array();
        for (uint32_t i = 0; i < machine->size_count[crew]; i++)
            json_array_append_new(sizes, stream_to_json(&machine->sweep[crew][i]));
        json_object_set_new(sweep, crew_names[crew], sizes);
    }
    return json_pack("{si so ss si si s{sf sf} so so}", "version", MACHINE_VERSION, "processor",
                     instr_json_text(machine->processor), "instructions", machine->instructions,
                     "cores", (int)machine->cores, "hosts", (int)machine->hosts, "peak_flops",
                     "one", machine->peak[CREW_ONE], "all", machine->peak[CREW_ALL], "levels",
                     levels, "sweep", sweep);
}

double machine_bandwidth(const struct machine_level *level, enum machine_crew crew)
{
    double best = 0;
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        if (level->crews[crew].rates[kernel] > best)
            best = level->crews[crew].rates[kernel];
    return best;
}

/* People write these files too, so a key may be in any letter case. */
static const json_t *member_of(const json_t *object, const char *wanted)
{
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value)
    {
        if (strcasecmp(key, wanted) == 0)
            return value;
    }
    return NULL;
}

static void read_text(char *to, size_t size, const json_t *object, const char *key)
{
    const char *text = json_string_value(member_of(object, key));
    text = text ? text : "";
    snprintf(to, size, "%.*s", instr_utf8_prefix(text, size - 1), text);
}

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(member_of(object, key));
}

static bool is_rate(double value)
{
    return value >= 1 && value < 1e30;
}

static int read_level(struct machine_level *level, const json_t *object, const char *name,
                      size_t index, struct instr_error *err)
{
    read_text(level->name, sizeof level->name, object, "name");
    for (int crew = 0; crew < CREW_COUNT; crew++) {
        const json_t *stream = member_of(object, crew_names[crew]);
        level->crews[crew].bytes = number_at(stream, "bytes");
        for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
            level->crews[crew].rates[kernel] = number_at(stream, machine_kernel_names[kernel]);
        if (!is_rate(machine_bandwidth(level, crew)))
            return instr_fail(err, name, 0,
                              "levels[%zu].%s needs bytes a second for fill, copy, daxpy or sum",
                              index, crew_names[crew]);
    }
    return 0;
}

static int read_count(uint32_t *count, const json_t *root, const char *key, const char *name,
                      struct instr_error *err)
{
    double value = number_at(root, key);
    if (value < 1 || value > 1e9 || value != (uint32_t)value)
        return instr_fail(err, name, 0, "\"%s\" must be a whole number from 1", key);
    *count = (uint32_t)value;
    return 0;
}

static int from_json(struct machine *machine, const json_t *root, const char *name,
                     struct instr_error *err)
{
    double version = number_at(root, "version");
    const json_t *levels = member_of(root, "levels");
    if (version > MACHINE_VERSION)
        return instr_fail(err, name, 0, "has version %g; it needs a later instr", version);
    if (version != MACHINE_VERSION || !json_is_array(levels))
        return instr_fail(err, name, 0, "not a machine file: it lacks \"version\" or \"levels\"");
    if (json_array_size(levels) < 1 || json_array_size(levels) > MACHINE_MAX_LEVELS)
        return instr_fail(err, name, 0, "\"levels\" must have 1 to %d entries", MACHINE_MAX_LEVELS);

    *machine = (struct machine){.level_count = (uint32_t)json_array_size(levels)};
    read_text(machine->processor, sizeof machine->processor, root, "processor");
    read_text(machine->instructions, sizeof machine->instructions, root, "instructions");
    if (read_count(&machine->cores, root, "cores", name, err) < 0 ||
        read_count(&machine->hosts, root, "hosts", name, err) < 0)
        return -1;
    for (int crew = 0; crew < CREW_COUNT; crew++) {
        machine->peak[crew] = number_at(member_of(root, "peak_flops"), crew_names[crew]);
        if (!is_rate(machine->peak[crew]))
            return instr_fail(err, name, 0, "peak_flops.%s must be a number of flops a second",
                              crew_names[crew]);
    }
    for (size_t i = 0; i < machine->level_count; i++)
        if (read_level(&machine->levels[i], json_array_get(levels, i), name, i, err) < 0)
            return -1;
    return 0;
}

int machine_parse(struct machine *machine, const char *name, const void *text, size_t size,
                  struct instr_error *err)
{
    struct instr_lines lines; /* for its handling of a BOM and UTF-16 */
    if (instr_lines_open_memory(&lines, name, text, size, err) < 0)
        return -1;
    json_error_t fault;
    json_t *root = json_loads(lines.next, JSON_REJECT_DUPLICATES, &fault);
    instr_lines_close(&lines);
    int rc = root ? from_json(machine, root, name, err)
                  : instr_fail(err, name, fault.line, "%s", fault.text);
    json_decref(root);
    return rc;
}

int machine_read(struct machine *machine, const char *path, struct instr_error *err)
{
    size_t size;
    char *text = instr_read_file(path, MACHINE_FILE_LIMIT, &size, err);
    int rc = text ? machine_parse(machine, path, text, size, err) : -1;
    free(text);
    return rc;
}
