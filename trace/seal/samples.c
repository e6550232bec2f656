#include "trace/seal/samples.h"

#include "common/json.h"
#include "common/keys.h"
#include "common/path.h"
#include "symbols/binary.h"
#include "trace/format/samples_format.h"

struct weight {
    uint64_t samples;
    double seconds;
};

/* A place in a file, a function or a line. */
struct tally {
    uint64_t key;
    struct weight weight;
    json_t *json;
};

struct tallies {
    INSTR_VEC(struct tally) list;
    struct instr_map by_key; /* to an index plus one */
};

struct instr_sample_sum {
    uint32_t hz;
    struct weight total, lost;
    json_t *ranks;
    struct instr_keys binaries;        /* a stamp and a path, each with its zero */
    INSTR_VEC(struct tallies) offsets; /* by binary */
    struct tallies functions, lines;
    struct instr_keys function_keys, line_keys;
};

static void add_weight(struct weight *sum, struct weight more)
{
    sum->samples += more.samples;
    sum->seconds += more.seconds;
}

static struct tally *add_to(struct tallies *tallies, uint64_t key, struct weight weight)
{
    uint64_t *number = instr_map_slot(&tallies->by_key, key);
    if (*number == 0) {
        instr_vec_push(&tallies->list, {.key = key});
        *number = tallies->list.count;
    }
    struct tally *tally = &tallies->list.items[*number - 1];
    add_weight(&tally->weight, weight);
    return tally;
}

static void free_tallies(struct tallies *tallies)
{
    instr_vec_each (tally, &tallies->list)
        json_decref(tally->json);
    instr_vec_free(&tallies->list);
    instr_map_free(&tallies->by_key);
}

struct instr_sample_sum *instr_sample_sum_new(void)
{
    struct instr_sample_sum *sum = instr_alloc(1, sizeof *sum);
    sum->ranks = json_array();
    return sum;
}

void instr_sample_sum_free(struct instr_sample_sum *sum)
{
    instr_vec_each (offsets, &sum->offsets)
        free_tallies(offsets);
    instr_vec_free(&sum->offsets);
    free_tallies(&sum->functions);
    free_tallies(&sum->lines);
    instr_keys_free(&sum->binaries);
    instr_keys_free(&sum->function_keys);
    instr_keys_free(&sum->line_keys);
    json_decref(sum->ranks);
    free(sum);
}

static const char *header_fault(const struct instr_samples_header *header, size_t size)
{
    if (memcmp(header->magic, INSTR_SAMPLES_MAGIC, sizeof header->magic) != 0)
        return "is no table of samples";
    if (header->version != INSTR_SAMPLES_VERSION)
        return "was written by a later version of instr";
    if (header->hz == 0 || header->text_size > header->text_capacity ||
        header->text_capacity > INSTR_SAMPLES_TEXT_SIZE ||
        header->entry_count > INSTR_SAMPLES_MOST_ENTRIES)
        return "has a damaged header";
    size_t entries_size = header->entry_count * sizeof(struct instr_samples_entry);
    return size < sizeof *header + header->text_capacity + entries_size ? "is cut short" : NULL;
}

/* Returns the tallies of the binary at `position` of a text area, or NULL if none is there. */
static struct tallies *find_binary(struct instr_sample_sum *sum, const char *text, size_t size,
                                   size_t position)
{
    const char *stamp_end = position < size ? memchr(text + position, 0, size - position) : NULL;
    const char *end =
        stamp_end ? memchr(stamp_end + 1, 0, (size_t)(text + size - stamp_end) - 1) : NULL;
    if (!end)
        return NULL;
    uint32_t index =
        instr_keys_add(&sum->binaries, text + position, (size_t)(end - text) - position);
    instr_vec_resize(&sum->offsets, sum->binaries.list.count);
    return &sum->offsets.items[index];
}

static struct weight weight_of(struct instr_sample_count count, uint32_t hz)
{
    return (struct weight){count.samples, (double)count.periods / hz};
}

static json_t *triple(uint64_t first, struct weight weight)
{
    return json_pack("[I I f]", (json_int_t)first, (json_int_t)weight.samples, weight.seconds);
}

int instr_sample_sum_add(struct instr_sample_sum *sum, uint32_t rank, const char *name,
                         const void *bytes, size_t size, struct instr_error *err)
{
    struct instr_samples_header header = {0};
    memcpy(&header, bytes, size < sizeof header ? size : sizeof header);
    const char *fault = header_fault(&header, size);
    if (fault)
        return instr_fail(err, name, 0, "%s", fault);

    const char *text = (const char *)bytes + sizeof header;
    struct weight total = weight_of(header.lost, header.hz);
    add_weight(&sum->lost, total);
    for (size_t i = 0; i < header.entry_count; i++) {
        struct instr_samples_entry entry;
        memcpy(&entry, text + header.text_capacity + i * sizeof entry, sizeof entry);
        struct weight weight = weight_of(entry.count, header.hz);
        struct tallies *offsets =
            find_binary(sum, text, header.text_size, entry.place >> INSTR_SAMPLES_OFFSET_BITS);
        if (offsets)
            add_to(offsets, entry.place % (1ull << INSTR_SAMPLES_OFFSET_BITS), weight);
        else
            add_weight(&sum->lost, weight);
        add_weight(&total, weight);
    }
    sum->hz = sum->hz ? sum->hz : header.hz;
    add_weight(&sum->total, total);
    json_array_append_new(sum->ranks, triple(rank, total));
    return 0;
}

/* One binary, while its samples are given their places. */
struct source {
    uint32_t index;
    const char *path;
    struct instr_binary *binary; /* or NULL */
};

static uint32_t add_function(struct instr_sample_sum *sum, const struct source *source,
                             const struct instr_routine *routine, struct weight weight)
{
    uint64_t address = routine ? routine->bodies.items[0].address : UINT64_MAX;
    uint64_t key[] = {source->index, address};
    uint32_t number = instr_keys_add(&sum->function_keys, key, sizeof key);
    struct tally *function = add_to(&sum->functions, number, weight);
    if (function->json)
        return number;
    char *name = routine ? instr_routine_name(source->binary, routine)
                         : instr_strdup(instr_path_base(source->path));
    function->json = json_pack("{so si}", "name", instr_json_text(name), "binary", source->index);
    if (routine)
        json_object_set_new(function->json, "address", json_integer((json_int_t)address));
    free(name);
    return number;
}

/* The compiler gives line 0 to code that it has merged from several. */
static void add_line(struct instr_sample_sum *sum, uint32_t function, struct instr_code_place place,
                     struct weight weight)
{
    uint64_t key[] = {function, (uintptr_t)place.file, place.line};
    struct tally *line =
        add_to(&sum->lines, instr_keys_add(&sum->line_keys, key, sizeof key), weight);
    if (line->json)
        return;
    line->json = json_pack("{si}", "function", function);
    if (place.file)
        json_object_set_new(line->json, "file", instr_json_text(place.file));
    if (place.file && place.line > 0)
        json_object_set_new(line->json, "line", json_integer(place.line));
}

static int compare_keys(const void *left, const void *right)
{
    const struct tally *a = left, *b = right;
    return INSTR_COMPARE(a->key, b->key);
}

static int compare_longest(const void *left, const void *right)
{
    const struct tally *a = left, *b = right;
    int order = INSTR_COMPARE(b->weight.seconds, a->weight.seconds);
    return order ? order : compare_keys(left, right);
}

static struct instr_binary *open_unchanged(const char *stamp, const char *path)
{
    struct instr_binary *binary = stamp[0] ? instr_binary_open(path, NULL) : NULL;
    if (binary && strcmp(instr_binary_stamp(binary), stamp) == 0)
        return binary;
    instr_binary_close(binary);
    return NULL;
}

static json_t *place_binary(struct instr_sample_sum *sum, uint32_t index)
{
    const char *stamp = instr_keys_string(&sum->binaries, index), *path = strchr(stamp, 0) + 1;
    struct source source = {index, path, open_unchanged(stamp, path)};
    struct tallies *offsets = &sum->offsets.items[index];
    instr_vec_sort(&offsets->list, compare_keys);

    json_t *addresses = json_array();
    instr_vec_each (offset, &offsets->list) {
        uint64_t address;
        const struct instr_routine *routine = NULL;
        struct instr_code_place place = {0};
        if (source.binary && instr_binary_address_of(source.binary, offset->key, &address)) {
            json_array_append_new(addresses, triple(address, offset->weight));
            routine = instr_binary_routine_at(source.binary, address);
            place = instr_module_find_line(instr_binary_module(source.binary), address);
        }
        add_line(sum, add_function(sum, &source, routine, offset->weight), place, offset->weight);
    }
    json_t *json = json_pack("{so so}", "path", instr_json_text(path), "addresses", addresses);
    if (source.binary)
        json_object_set_new(json, "identity", json_string(instr_binary_identity(source.binary)));
    instr_binary_close(source.binary);
    return json;
}

static json_t *longest_first(struct tallies *tallies)
{
    instr_vec_sort(&tallies->list, compare_longest);
    json_t *array = json_array();
    instr_vec_each (tally, &tallies->list) {
        json_object_set_new(tally->json, "samples",
                            json_integer((json_int_t)tally->weight.samples));
        json_object_set_new(tally->json, "seconds", json_real(tally->weight.seconds));
        json_array_append(array, tally->json);
    }
    return array;
}

/* After the functions are sorted. */
static void renumber_functions(struct instr_sample_sum *sum)
{
    uint32_t *position = instr_alloc(sum->functions.list.count, sizeof *position);
    for (uint32_t i = 0; i < sum->functions.list.count; i++)
        position[sum->functions.list.items[i].key] = i;
    instr_vec_each (line, &sum->lines.list) {
        json_t *function = json_object_get(line->json, "function");
        json_integer_set(function, position[json_integer_value(function)]);
    }
    free(position);
}

json_t *instr_sample_sum_json(struct instr_sample_sum *sum)
{
    if (sum->hz == 0)
        return NULL;
    json_t *binaries = json_array();
    for (uint32_t i = 0; i < sum->offsets.count; i++)
        json_array_append_new(binaries, place_binary(sum, i));
    json_t *functions = longest_first(&sum->functions);
    renumber_functions(sum);
    return json_pack("{si sI sI sf sf sO so so so}", "version", 1, "hz", (json_int_t)sum->hz,
                     "samples", (json_int_t)sum->total.samples, "seconds", sum->total.seconds,
                     "lost_seconds", sum->lost.seconds, "ranks", sum->ranks, "binaries", binaries,
                     "functions", functions, "lines", longest_first(&sum->lines));
}
