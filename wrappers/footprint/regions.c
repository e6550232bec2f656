/* What descriptors of regions and sites lead to, and which regions are measured. */
#include "wrappers/footprint/state.h"

#include "common/filter.h"
#include "common/variables.h"
#include "measurement/api/define.h"
#include "measurement/api/job.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum { MOST_CHOICES = 256, LONGEST_NAME = 1024 };

static struct {
    instr_lock lock;
    struct table regions, files;
    struct table places; /* by a site's id */
} known;

static struct choice {
    const char *pattern;
    bool has_matched;
} choices[MOST_CHOICES];
static size_t choice_count;
static struct instr_filter *filter;

/* Splits at the commas that are not part of a C++ name. */
static void add_choices(char *list)
{
    int nesting = 0;
    for (char *at = list, *start = list; choice_count < MOST_CHOICES; at++) {
        nesting += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
        bool is_last = *at == '\0';
        if (!is_last && (*at != ',' || nesting > 0))
            continue;
        char *end = at;
        while (end > start && end[-1] == ' ')
            end--;
        *end = '\0';
        start += strspn(start, " ");
        if (*start)
            choices[choice_count++].pattern = start;
        if (is_last)
            return;
        start = at + 1;
    }
}

void regions_prepare(void)
{
    const char *list = instr_variable_text(INSTR_VAR_MEMORY_REGIONS);
    char *copy = list ? instr_allocate(strlen(list) + 1) : NULL;
    if (copy)
        add_choices(memcpy(copy, list, strlen(list) + 1));
    /* The measurement library reports a filter that cannot be read. */
    const char *path = instr_variable_text(INSTR_VAR_FILTER);
    filter = path ? instr_filter_load(path, NULL) : NULL;
}

static bool matches(const char *pattern, const char *name)
{
    char bare[LONGEST_NAME];
    snprintf(bare, sizeof bare, "%.*s", (int)strcspn(name, "("), name);
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0 ||
           fnmatch(pattern, bare, 0) == 0;
}

static bool choose(const char *name)
{
    bool is_chosen = choice_count == 0;
    for (size_t i = 0; i < choice_count; i++)
        if (matches(choices[i].pattern, name))
            is_chosen = choices[i].has_matched = true;
    return is_chosen;
}

void regions_check_choice(void)
{
    for (size_t i = 0; i < choice_count; i++)
        if (!choices[i].has_matched)
            instr_say_once("INSTR_MEMORY_REGIONS: a process entered no function or outer loop "
                           "named '%s'; one that is inlined is no region",
                           choices[i].pattern);
}

static uint64_t hash_text(const char *text)
{
    return text ? instr_hash_bytes(text, strlen(text)) : 0;
}

static const char *keep_file(struct pool *pool, const char *path)
{
    struct file {
        struct entry entry;
        const char *path;
    } *file = table_find(&known.files, hash_text(path));
    if (!file && (file = table_add(&known.files, pool, hash_text(path), sizeof *file)))
        file->path = pool_copy_text(pool, path);
    return file ? file->path : "";
}

static struct region *find_or_add(struct pool *pool, const struct instr_region *given)
{
    uint64_t key = instr_hash(instr_hash(hash_text(given->name)) ^ hash_text(given->file));
    key = instr_hash(key ^ ((uint64_t)given->role << 32 | given->begin_line));
    struct region *region = table_find(&known.regions, key);
    if (region || !(region = table_add(&known.regions, pool, key, sizeof *region)))
        return region;
    region->id = known.regions.count - 1;
    region->line = given->begin_line;
    region->role = given->role;
    region->name = pool_copy_text(pool, given->name);
    region->file = keep_file(pool, given->file);
    region->is_chosen = given->role != INSTR_MEMORY_ROLE_INNER_LOOP && choose(given->name);
    return region;
}

static bool is_left_out(const struct instr_region *given)
{
    if (given->role == INSTR_MEMORY_ROLE_INNER_LOOP && !run_is_full)
        return true;
    return instr_filter_excludes(filter, given->name, given->mangled_name, given->file);
}

struct region *region_of(struct thread *thread, struct instr_region *descriptor)
{
    uint64_t noted = __atomic_load_n(&descriptor->state[0], __ATOMIC_ACQUIRE);
    struct region *region = (struct region *)(uintptr_t)noted;
    if (region)
        return region;

    int saved_errno = errno;
    if (!is_left_out(descriptor)) {
        instr_lock_take(&known.lock);
        region = find_or_add(&thread->pool, descriptor);
        instr_lock_drop(&known.lock);
    }
    errno = saved_errno;
    if (region)
        __atomic_store_n(&descriptor->state[0], (uintptr_t)region, __ATOMIC_RELEASE);
    else
        __atomic_store_n(&descriptor->off, 1, __ATOMIC_RELAXED);
    return region;
}

const struct place *place_of(struct thread *thread, struct instr_memory_site *site)
{
    struct kept {
        struct entry entry;
        struct place place;
    } *kept;
    uint32_t index = __atomic_load_n(&site->id, __ATOMIC_RELAXED) - 1;
    if (index < thread->cursor_count && thread->cursors[index].place)
        return thread->cursors[index].place;

    struct pool *pool = &thread->pool;
    instr_lock_take(&known.lock);
    kept = table_find(&known.places, site->id);
    if (!kept && (kept = table_add(&known.places, pool, known.places.count + 1, sizeof *kept))) {
        kept->place = (struct place){pool_copy_text(pool, site->variable),
                                     keep_file(pool, site->file), site->line};
        __atomic_store_n(&site->id, known.places.count, __ATOMIC_RELAXED);
    }
    instr_lock_drop(&known.lock);
    if (!kept || !pool_reach(pool, (void *)&thread->cursors, &thread->cursor_count,
                             sizeof *thread->cursors, (uint32_t)kept->entry.key - 1))
        return NULL;
    return thread->cursors[kept->entry.key - 1].place = &kept->place;
}

void regions_visit(void (*visit)(const struct region *region, void *data), void *data)
{
    instr_lock_take(&known.lock);
    table_each (struct region, region, &known.regions) {
        instr_lock_take(&region->lock);
        visit(region, data);
        instr_lock_drop(&region->lock);
    }
    instr_lock_drop(&known.lock);
}
