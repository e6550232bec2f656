#include "measurement/sampling/table.h"

#include "measurement/api/define.h"
#include "measurement/process/process.h"
#include "measurement/record/live.h"
#include "measurement/record/storage.h"
#include "measurement/sampling/mappings.h"
#include "trace/format/samples_format.h"

#include <errno.h>
#include <unistd.h>

enum {
    INDEX_SLOTS = 2 * INSTR_SAMPLES_MOST_ENTRIES,
    MOST_RANGES = 512,
    PATIENCE_MICROSECONDS = 100000,
};

#define NOWHERE UINT64_MAX

struct file {
    struct instr_samples_header header;
    char text[INSTR_SAMPLES_TEXT_SIZE];
    struct instr_samples_entry entries[INSTR_SAMPLES_MOST_ENTRIES];
};

/* Addresses whose place in the file is known. */
struct range {
    uintptr_t start, end;
    uint64_t first_place; /* or NOWHERE */
    bool is_file;         /* otherwise all of its addresses are one place */
};

static struct table {
    instr_lock lock;
    _Atomic uint64_t periods;
    struct file *file;
    uint32_t *index;         /* by the hash of a place: its entry's number plus one */
    struct instr_part *part; /* holds `file`, once recording has begun */
    bool is_closed;
    uint32_t range_count, unloads;
    struct range ranges[MOST_RANGES];
} table;

/* The holder takes no signal and waits for nothing, but it may have lost its processor. */
static bool lock(void)
{
    return instr_lock_take_within(&table.lock, PATIENCE_MICROSECONDS);
}

bool instr_sample_table_create(uint32_t hz)
{
    memset(&table, 0, offsetof(struct table, ranges));
    table.index = instr_pages_new(INDEX_SLOTS * sizeof *table.index);
    table.file = table.index ? instr_pages_new(sizeof *table.file) : NULL;
    if (!table.file)
        return false;
    struct instr_samples_header *header = &table.file->header;
    memcpy(header->magic, INSTR_SAMPLES_MAGIC, sizeof header->magic);
    header->version = INSTR_SAMPLES_VERSION;
    header->hz = hz;
    header->text_capacity = sizeof table.file->text;
    return true;
}

static void publish(uint32_t *count, uint32_t value)
{
    atomic_thread_fence(memory_order_release);
    *(volatile uint32_t *)count = value;
}

/* Returns the binary's position in the text area, or NOWHERE if that is full. */
static uint64_t add_binary(const char *stamp, const char *path)
{
    struct file *file = table.file;
    size_t stamp_size = strlen(stamp) + 1, path_size = strlen(path) + 1, at = 0;
    while (at < file->header.text_size) {
        const char *known_path = strchr(file->text + at, '\0') + 1;
        if (strcmp(file->text + at, stamp) == 0 && strcmp(known_path, path) == 0)
            return at;
        at = (size_t)(known_path - file->text) + strlen(known_path) + 1;
    }
    if (at + stamp_size + path_size > sizeof file->text)
        return NOWHERE;
    memcpy(file->text + at, stamp, stamp_size);
    memcpy(file->text + at + stamp_size, path, path_size);
    publish(&file->header.text_size, (uint32_t)(at + stamp_size + path_size));
    return at;
}

struct search {
    uintptr_t address;
    const struct range *range; /* NULL until it is found */
};

/* A file that was replaced under the program has " (deleted)" after its name, and gets no stamp. */
static bool add_range_if_sought(const struct instr_mapping *mapping, void *data)
{
    struct search *search = data;
    if (search->address < mapping->start || search->address >= mapping->end)
        return true;
    struct stat status;
    char stamp[INSTR_STAMP_SIZE] = "";
    bool is_file = mapping->path[0] == '/' && stat(mapping->path, &status) == 0;
    if (is_file)
        instr_file_stamp(&status, stamp);
    uint64_t place = add_binary(stamp, mapping->path[0] ? mapping->path : "[anonymous]");
    if (place != NOWHERE)
        place = (place << INSTR_SAMPLES_OFFSET_BITS) + (is_file ? mapping->offset : 0);

    if (table.range_count == MOST_RANGES)
        table.range_count = 0;
    table.ranges[table.range_count] = (struct range){mapping->start, mapping->end, place, is_file};
    search->range = &table.ranges[table.range_count++];
    return false;
}

static const struct range *add_range(uintptr_t address)
{
    struct search search = {address, NULL};
    instr_mappings_visit(add_range_if_sought, &search);
    return search.range;
}

static uint64_t place_of(uintptr_t address)
{
    if (table.unloads != instr_unload_count())
        table.range_count = 0;
    table.unloads = instr_unload_count();
    const struct range *range = NULL;
    for (uint32_t i = 0; i < table.range_count && !range; i++)
        if (address >= table.ranges[i].start && address < table.ranges[i].end)
            range = &table.ranges[i];
    range = range ? range : add_range(address);
    if (!range || range->first_place == NOWHERE)
        return NOWHERE;
    return range->first_place + (range->is_file ? address - range->start : 0);
}

static struct instr_sample_count *count_of(uint64_t place)
{
    struct file *file = table.file;
    if (place == NOWHERE)
        return &file->header.lost;
    size_t slot = instr_hash(place) % INDEX_SLOTS;
    for (; table.index[slot]; slot = (slot + 1) % INDEX_SLOTS)
        if (file->entries[table.index[slot] - 1].place == place)
            return &file->entries[table.index[slot] - 1].count;

    uint32_t number = file->header.entry_count;
    if (number == INSTR_SAMPLES_MOST_ENTRIES)
        return &file->header.lost;
    file->entries[number].place = place;
    table.index[slot] = number + 1;
    publish(&file->header.entry_count, number + 1);
    return &file->entries[number].count;
}

void instr_sample_table_count(uintptr_t address, uint64_t periods)
{
    if (!lock())
        return;
    if (!table.is_closed) {
        struct instr_sample_count *count = count_of(place_of(address));
        count->periods += periods;
        count->samples++;
        atomic_fetch_add(&table.periods, periods);
    }
    instr_lock_drop(&table.lock);
}

void instr_sample_table_count_placeless(uint64_t periods)
{
    if (!lock())
        return;
    if (!table.is_closed) {
        table.file->header.lost.periods += periods;
        atomic_fetch_add(&table.periods, periods);
    }
    instr_lock_drop(&table.lock);
}

void instr_sample_table_miss_thread(void)
{
    __atomic_fetch_add(&table.file->header.missed_threads, 1, __ATOMIC_RELAXED);
}

void instr_sample_table_mark_yielded(void)
{
    __atomic_store_n(&table.file->header.has_yielded, 1, __ATOMIC_RELAXED);
}

double instr_sample_table_seconds(void)
{
    return (double)atomic_load(&table.periods) / table.file->header.hz;
}

int instr_sample_table_attach(void)
{
    int error = instr_storage_take(sizeof *table.file, sizeof *table.file);
    struct instr_part *part =
        error ? NULL : instr_live_add(0, sizeof *part + sizeof *table.file, SIZE_MAX);
    if (!part)
        return error ? error : errno;
    if (!lock())
        return EBUSY;
    const struct file *early = table.file;
    memcpy(part + 1, early, offsetof(struct file, entries[early->header.entry_count]));
    atomic_store(&part->kind, INSTR_PART_SAMPLES);
    table.part = part;
    /* The old pages stay: a thread may be about to mark their header. */
    __atomic_store_n(&table.file, (struct file *)(part + 1), __ATOMIC_RELEASE);
    instr_lock_drop(&table.lock);
    return 0;
}

struct instr_part *instr_sample_table_part(void)
{
    return table.part;
}

void instr_sample_table_close(void)
{
    if (!lock())
        return;
    table.is_closed = true;
    instr_lock_drop(&table.lock);
}
