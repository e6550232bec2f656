/* Parses memory.jsonl, and adds up its processes. */
#include "tools/offload/memory/footprint.h"

#include "common/json.h"
#include "common/keys.h"
#include "common/text.h"
#include "trace/format/layout.h"

#include <errno.h>

enum { LONGEST_LINE = 1 << 20, MOST_REGIONS = 1000000, LONGEST_LIST = 64, MOST_HOT = 1024 };
enum { FIGURE_COUNT = sizeof(struct footprint_figures) / sizeof(uint64_t), HOT_PERCENT = 2 };

#define NO_LOOP UINT64_MAX

/* What a region needs until all processes are read. */
struct draft {
    uint32_t index, main_loop; /* into the regions as they were read; or INSTR_NO_KEY */
    uint64_t operations, span;
    uint64_t main_loop_id; /* in the present process, or NO_LOOP */
    uint32_t last_process;
};

struct reader {
    struct footprint_run *run;
    const char *name;
    long line;
    struct instr_error *err;
    const char *bad_key; /* the first whose value is of the wrong kind */

    struct instr_keys identities; /* of the regions, in their order */
    INSTR_VEC(struct draft) drafts;
    uint32_t ended;

    /* Of the present process. */
    bool is_open;
    struct instr_map index_by_id;
};

static void complain(struct reader *reader, const char *key)
{
    if (!reader->bad_key)
        reader->bad_key = key;
}

static uint64_t to_count(struct reader *reader, const json_t *value, const char *key)
{
    if (json_is_integer(value) && json_integer_value(value) >= 0)
        return (uint64_t)json_integer_value(value);
    complain(reader, key);
    return 0;
}

/* For these two, a missing key is 0 or "". */
static uint64_t count_at(struct reader *reader, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return value ? to_count(reader, value, key) : 0;
}

static const char *text_at(struct reader *reader, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (value && !json_is_string(value))
        complain(reader, key);
    return json_is_string(value) ? json_string_value(value) : "";
}

static const json_t *list_at(struct reader *reader, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (!value || (json_is_array(value) && json_array_size(value) <= LONGEST_LIST))
        return value;
    complain(reader, key);
    return NULL;
}

static void add(uint64_t *sum, uint64_t value)
{
    *sum = value > INT64_MAX - *sum ? INT64_MAX : *sum + value;
}

static void add_counts(struct reader *reader, uint64_t *sums, size_t count, const json_t *array,
                       const char *key)
{
    for (size_t i = 0; i < count; i++)
        add(&sums[i], to_count(reader, json_array_get(array, i), key));
}

/* Returns `sum` plus the figures in `array`. */
static struct footprint_figures plus(struct reader *reader, struct footprint_figures sum,
                                     const json_t *array, const char *key)
{
    uint64_t numbers[FIGURE_COUNT];
    memcpy(numbers, &sum, sizeof numbers);
    add_counts(reader, numbers, FIGURE_COUNT, array, key);
    memcpy(&sum, numbers, sizeof numbers);
    return sum;
}

static void set_place(struct footprint_place *place, const char *variable, const char *file,
                      uint32_t line)
{
    free(place->variable);
    free(place->file);
    *place = (struct footprint_place){instr_strdup(variable), instr_strdup(file), line};
}

static void read_place(struct reader *reader, struct footprint_place *place, const json_t *object)
{
    set_place(place, text_at(reader, object, "variable"), text_at(reader, object, "file"),
              (uint32_t)count_at(reader, object, "line"));
}

static void read_figures(struct reader *reader, struct footprint_region *region,
                         const json_t *record)
{
    const struct footprint_figures zero = {0};
    const json_t *whole = json_object_get(record, "whole");
    region->total = plus(reader, region->total, json_object_get(record, "total"), "total");
    region->whole = plus(reader, region->whole, whole, "whole");
    if (region->most_touched < plus(reader, zero, whole, "whole").touched)
        region->most_touched = plus(reader, zero, whole, "whole").touched;

    struct footprint_figures largest =
        plus(reader, zero, json_object_get(record, "largest"), "largest");
    if (region->processes == 1 || largest.touched > region->largest.touched)
        region->largest = largest;
    const json_t *calls = list_at(reader, record, "first_calls");
    for (size_t i = 0; region->processes == 1 && i < json_array_size(calls); i++)
        instr_vec_push(&region->first_calls,
                       plus(reader, zero, json_array_get(calls, i), "first_calls"));
}

static void read_dependence(struct reader *reader, struct footprint_region *region,
                            const json_t *record)
{
    const char *name = text_at(reader, record, "dependence");
    for (enum footprint_dependence kind = region->dependence + 1; kind <= FOOTPRINT_CARRIED;
         kind++) {
        if (strcmp(name, footprint_dependence_name(kind)) == 0) {
            region->dependence = kind;
            read_place(reader, &region->cause, json_object_get(record, "cause"));
        }
    }
    region->overwrites_result |= instr_json_flag_at(record, "overwrites_result");
    region->needs_private |= instr_json_flag_at(record, "needs_private");
}

static bool is_same_place(const struct footprint_place *one, const struct footprint_place *other)
{
    return one->line == other->line && strcmp(one->variable, other->variable) == 0 &&
           strcmp(one->file, other->file) == 0;
}

/* Addresses differ from process to process, so each is added to an earlier one at its place. */
static void read_hot(struct reader *reader, struct footprint_region *region, const json_t *list)
{
    size_t earlier = region->hot.count;
    bool is_taken[MOST_HOT] = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        struct footprint_address hot = {strtoull(text_at(reader, item, "address"), NULL, 16),
                                        count_at(reader, item, "accesses"),
                                        {0}};
        read_place(reader, &hot.place, item);
        size_t match = 0;
        while (match < earlier &&
               (is_taken[match] || !is_same_place(&region->hot.items[match].place, &hot.place)))
            match++;
        if (match == earlier && region->hot.count < MOST_HOT) {
            instr_vec_push(&region->hot, hot);
            continue;
        }
        if (match < earlier) {
            is_taken[match] = true;
            add(&region->hot.items[match].accesses, hot.accesses);
        }
        free(hot.place.variable);
        free(hot.place.file);
    }
}

static enum footprint_kind kind_of(struct reader *reader, const json_t *record)
{
    for (enum footprint_kind kind = 0; kind <= FOOTPRINT_INNER_LOOP; kind++)
        if (strcmp(text_at(reader, record, "kind"), footprint_kind_name(kind)) == 0)
            return kind;
    complain(reader, "kind");
    return FOOTPRINT_FUNCTION;
}

static uint32_t find_or_add(struct reader *reader, const json_t *record)
{
    const char *name = text_at(reader, record, "name"), *file = text_at(reader, record, "file");
    uint32_t line = (uint32_t)count_at(reader, record, "line");
    enum footprint_kind kind = kind_of(reader, record);
    if (!*name)
        complain(reader, "name");
    char *identity = instr_format("%d %u %zu %s%s", kind, line, strlen(name), name, file);
    uint32_t index = instr_keys_add_string(&reader->identities, identity);
    free(identity);
    if (index < reader->run->regions.count)
        return index;

    struct footprint_region *region = instr_vec_add(&reader->run->regions);
    region->name = instr_strdup(name);
    region->file = instr_strdup(file);
    region->line = line;
    region->kind = kind;
    region->function = instr_strdup(text_at(reader, record, "function"));
    set_place(&region->cause, "", "", 0);
    instr_vec_push(&reader->drafts, (struct draft){.index = index, .main_loop = INSTR_NO_KEY});
    return index;
}

static const char *read_region(struct reader *reader, const json_t *record)
{
    if (reader->run->regions.count == MOST_REGIONS)
        return "there are over 1,000,000 regions";
    uint32_t index = find_or_add(reader, record);
    struct footprint_region *region = &reader->run->regions.items[index];
    struct draft *draft = &reader->drafts.items[index];
    *instr_map_slot(&reader->index_by_id, count_at(reader, record, "id")) = index;

    region->processes += draft->last_process != reader->run->processes;
    draft->last_process = reader->run->processes;
    region->in_team |= instr_json_flag_at(record, "in_team");
    if (count_at(reader, record, "calls") == 0)
        complain(reader, "calls");
    add(&region->calls, count_at(reader, record, "calls"));
    add(&region->iterations, count_at(reader, record, "iterations"));
    add(&region->math_calls, count_at(reader, record, "math_calls"));
    add(&region->unseen_calls, count_at(reader, record, "unseen_calls"));
    add_counts(reader, region->strides, FOOTPRINT_STRIDE_COUNT, json_object_get(record, "strides"),
               "strides");
    read_figures(reader, region, record);
    read_dependence(reader, region, record);
    read_hot(reader, region, list_at(reader, record, "hot"));
    add(&draft->span, count_at(reader, record, "span"));
    draft->operations = region->total.operations;
    draft->main_loop_id =
        json_object_get(record, "main_loop") ? count_at(reader, record, "main_loop") : NO_LOOP;
    return NULL;
}

static const char *read_process(struct reader *reader, const json_t *record)
{
    struct footprint_run *run = reader->run;
    if (strcmp(text_at(reader, record, "format"), INSTR_MEMORY_FORMAT) != 0)
        return "is not the result of a memory run";
    if (count_at(reader, record, "version") > INSTR_MEMORY_VERSION)
        return "was written by a newer instr, in a format that this one does not know";
    if (count_at(reader, record, "version") == 0)
        complain(reader, "version");
    if (reader->index_by_id.count > 0 || reader->index_by_id.has_zero)
        return "the previous process's regions have no end record";
    if (run->processes++ == 0) {
        run->program = instr_strdup(text_at(reader, record, "program"));
        run->command = instr_strdup(text_at(reader, record, "command"));
    }
    reader->is_open = true;
    return NULL;
}

/* A function's main loop is the one that did most work in all, of those that processes name. */
static void read_end(struct reader *reader, const json_t *record)
{
    struct draft *drafts = reader->drafts.items;
    struct instr_map_entry entry;
    for (size_t position = 0; instr_map_next(&reader->index_by_id, &position, &entry);) {
        struct draft *draft = &drafts[entry.value];
        const uint64_t *loop = instr_map_find(&reader->index_by_id, draft->main_loop_id);
        if (!loop || reader->run->regions.items[*loop].kind == FOOTPRINT_FUNCTION)
            continue;
        if (draft->main_loop == INSTR_NO_KEY ||
            drafts[*loop].operations > drafts[draft->main_loop].operations)
            draft->main_loop = (uint32_t)*loop;
    }
    instr_map_free(&reader->index_by_id);
    reader->run->is_full &= strcmp(text_at(reader, record, "level"), "full") == 0;
    add(&reader->run->shadow, count_at(reader, record, "shadow"));
    reader->is_open = false;
    reader->ended++;
}

/* Returns what is wrong, or NULL. */
static const char *read_record(struct reader *reader, const json_t *record)
{
    const char *kind = text_at(reader, record, "record");
    if (strcmp(kind, "process") == 0)
        return read_process(reader, record);
    if (reader->run->processes == 0)
        return "is not the result of a memory run";
    bool is_region = strcmp(kind, "region") == 0, is_end = strcmp(kind, "end") == 0;
    if ((is_region || is_end) && !reader->is_open)
        return "a record stands outside any process";
    if (is_end)
        read_end(reader, record);
    return is_region ? read_region(reader, record) : NULL;
}

static int read_line(struct reader *reader, const char *line)
{
    if (reader->line == 1 && instr_starts_with(line, "\xef\xbb\xbf"))
        line += 3;
    if (line[strspn(line, " \t\r\n")] == '\0')
        return 0;
    json_error_t error;
    json_t *record = json_loads(line, 0, &error);
    if (!record && reader->run->processes == 0)
        return instr_fail(reader->err, reader->name, 0, "is not the result of a memory run");
    if (!record)
        return instr_fail(reader->err, reader->name, reader->line, "is damaged: %s", error.text);
    const char *cause = read_record(reader, record);
    json_decref(record);
    if (cause)
        return instr_fail(reader->err, reader->name, reader->line, "%s", cause);
    if (reader->bad_key)
        return instr_fail(reader->err, reader->name, reader->line,
                          "is damaged: '%s' is missing or has a bad value", reader->bad_key);
    return 0;
}

static int read_lines(struct reader *reader, FILE *in)
{
    char *line = instr_alloc(LONGEST_LINE + 2, 1);
    int rc = 0;
    while (rc == 0 && fgets(line, LONGEST_LINE + 2, in)) {
        reader->line++;
        if (strlen(line) > LONGEST_LINE)
            rc = instr_fail(reader->err, reader->name, reader->line, "the line has over 1 MiB");
        else
            rc = read_line(reader, line);
    }
    free(line);
    if (rc < 0)
        return -1;
    if (ferror(in))
        return instr_fail(reader->err, reader->name, 0, "cannot read: %s", strerror(errno));
    if (reader->run->processes == 0)
        return instr_fail(reader->err, reader->name, 0, "is empty");
    if (reader->index_by_id.count > 0 || reader->index_by_id.has_zero)
        return instr_fail(reader->err, reader->name, reader->line,
                          "is cut short: the last process has no end record");
    if (reader->ended == 0)
        return instr_fail(
            reader->err, reader->name, 0,
            "holds no footprints: they are written at exit, which no process reached");
    return 0;
}

static int by_accesses(const void *left, const void *right)
{
    const struct footprint_address *one = left, *other = right;
    int order = INSTR_COMPARE(other->accesses, one->accesses);
    return order ? order : INSTR_COMPARE(one->address, other->address);
}

static void keep_hottest(struct footprint_region *region)
{
    instr_vec_sort(&region->hot, by_accesses);
    while (region->hot.count > 0 && (double)instr_vec_last(&region->hot).accesses * 100 <=
                                        (double)region->total.accesses * HOT_PERCENT) {
        free(instr_vec_last(&region->hot).place.variable);
        free(instr_vec_last(&region->hot).place.file);
        region->hot.count--;
    }
}

/* Regions are stored newest first, so of two with equal work the outer one comes first. */
static int by_work(const void *left, const void *right)
{
    const struct draft *one = left, *other = right;
    int order = INSTR_COMPARE(other->operations, one->operations);
    return order ? order : INSTR_COMPARE(other->index, one->index);
}

static void adopt_main_loop(struct footprint_region *region, const struct footprint_region *loop)
{
    region->main_loop = loop;
    region->dependence = loop->dependence;
    region->overwrites_result = loop->overwrites_result;
    region->needs_private = loop->needs_private;
    set_place(&region->cause, loop->cause.variable, loop->cause.file, loop->cause.line);
}

static void finish(struct reader *reader)
{
    struct footprint_run *run = reader->run;
    size_t count = run->regions.count;
    struct footprint_region *sorted = instr_alloc(count, sizeof *sorted);
    size_t *new_index = instr_alloc(count, sizeof *new_index);
    instr_vec_sort(&reader->drafts, by_work);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = run->regions.items[reader->drafts.items[i].index];
        new_index[reader->drafts.items[i].index] = i;
    }
    for (size_t i = 0; i < count; i++) {
        const struct draft *draft = &reader->drafts.items[i];
        keep_hottest(&sorted[i]);
        if (draft->span && run->is_full)
            sorted[i].parallelism = (double)draft->operations / (double)draft->span;
        if (draft->main_loop != INSTR_NO_KEY && sorted[i].kind == FOOTPRINT_FUNCTION)
            adopt_main_loop(&sorted[i], &sorted[new_index[draft->main_loop]]);
    }
    free(new_index);
    free(run->regions.items);
    run->regions.items = sorted;
    run->regions.capacity = count;
    run->missing = run->processes - reader->ended;
}

int footprint_read(struct footprint_run *run, FILE *in, const char *name, struct instr_error *err)
{
    *run = (struct footprint_run){.path = instr_strdup(name), .is_full = true};
    struct reader reader = {.run = run, .name = name, .err = err};
    int rc = read_lines(&reader, in);
    if (rc == 0)
        finish(&reader);
    else
        footprint_free(run);
    instr_keys_free(&reader.identities);
    instr_vec_free(&reader.drafts);
    instr_map_free(&reader.index_by_id);
    return rc;
}
