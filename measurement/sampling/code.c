#include "measurement/sampling/code.h"

#include "common/clock.h"
#include "measurement/api/define.h"
#include "measurement/interpose/unloads.h"
#include "measurement/process/process.h"
#include "measurement/sampling/mappings.h"

#include <link.h>
#include <string.h>

/* After reading the list, so many times as long must pass before it is read again. */
enum { MOST_RANGES = 4096, REST = 50 };

struct range {
    uintptr_t start, end;
    /* Where the file's first page lies. A small module maps that several times, and the program may
     * have mapped the file as data just before the module. */
    uintptr_t heads[2];
    const char *path;
};

static struct {
    _Atomic uint32_t sequence; /* odd while one thread reads the list */
    _Atomic uint32_t unloads;  /* the count at which the ranges hold */
    _Atomic uint32_t count;
    _Atomic uint64_t rested; /* from this time on, in nanoseconds */
    struct instr_map paths;  /* by hash */
    struct instr_arena arena;
    struct range ranges[MOST_RANGES];
} list;

void instr_code_forget(void)
{
    memset(&list, 0, offsetof(__typeof__(list), ranges));
    instr_unloads_forget();
}

static const char *kept_path(const char *path, uint64_t hash)
{
    const uint64_t *known = instr_map_find(&list.paths, hash);
    if (known)
        return (const char *)(uintptr_t)*known;
    char *copy = instr_arena_take(&list.arena, strlen(path) + 1);
    if (!copy || !instr_pages_map_add(&list.paths, hash, (uintptr_t)copy))
        return NULL;
    return memcpy(copy, path, strlen(path) + 1);
}

struct reading {
    uint64_t file; /* the hash of its path */
    uintptr_t heads[2];
    uint32_t count;
};

static bool add_mapping(const struct instr_mapping *mapping, void *data)
{
    struct reading *reading = data;
    const char *path = mapping->path[0] ? mapping->path : "[anonymous]";
    uint64_t file = instr_hash_bytes(path, strlen(path));
    if (mapping->path[0] && mapping->offset == 0) {
        reading->heads[0] = file == reading->file ? reading->heads[0] : mapping->start;
        reading->heads[1] = mapping->start;
        reading->file = file;
    }
    if (!mapping->is_code)
        return true;
    struct range range = {mapping->start, mapping->end, {0}, kept_path(path, file)};
    if (file == reading->file)
        memcpy(range.heads, reading->heads, sizeof range.heads);
    if (range.path)
        list.ranges[reading->count++] = range;
    return reading->count < MOST_RANGES;
}

static void read_list(void)
{
    uint32_t sequence = atomic_load(&list.sequence);
    uint64_t began = instr_monotonic_nanoseconds();
    if (sequence % 2 || began < atomic_load(&list.rested) ||
        !atomic_compare_exchange_strong(&list.sequence, &sequence, sequence + 1))
        return;
    uint64_t spent = instr_thread_nanoseconds();
    struct reading reading = {0};
    atomic_store(&list.unloads, instr_unload_count());
    instr_mappings_visit(add_mapping, &reading);
    atomic_store(&list.count, reading.count);
    atomic_store(&list.rested, began + REST * (instr_thread_nanoseconds() - spent));
    atomic_store(&list.sequence, sequence + 2);
}

uint32_t instr_code_edition(void)
{
    if (instr_is_unloading())
        return 0;
    if (atomic_load(&list.sequence) == 0 || atomic_load(&list.unloads) != instr_unload_count())
        read_list();
    uint32_t sequence = atomic_load(&list.sequence);
    return sequence % 2 || atomic_load(&list.unloads) != instr_unload_count() ? 0 : sequence;
}

/* What is read while another thread writes is thrown away. */
__attribute__((no_sanitize("thread"))) static bool find_range(uintptr_t address,
                                                              struct range *range)
{
    uint32_t sequence = atomic_load(&list.sequence), low = 0;
    for (uint32_t high = atomic_load(&list.count); low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (list.ranges[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    *range = low ? list.ranges[low - 1] : (struct range){0};
    atomic_thread_fence(memory_order_acquire);
    return sequence % 2 == 0 && sequence == atomic_load(&list.sequence) && address < range->end;
}

static const ElfW(Phdr) * segment_with(const ElfW(Ehdr) * header, unsigned type, uintptr_t address)
{
    const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == type &&
            (address == UINTPTR_MAX || address - segments[i].p_vaddr < segments[i].p_memsz))
            return &segments[i];
    return NULL;
}

/* The C library unloads some modules unseen, so whatever lies at `head` now is checked. */
static bool read_module(uintptr_t head, uintptr_t address, struct instr_code *code)
{
    const ElfW(Ehdr) *header = (const void *)head;
    if (!head || !instr_is_readable(head) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff > INSTR_PAGE || header->e_phoff % sizeof(uintptr_t) ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > INSTR_PAGE)
        return false;
    const ElfW(Phdr) *first = segment_with(header, PT_LOAD, UINTPTR_MAX);
    uintptr_t bias = first ? head - (first->p_vaddr - first->p_offset) : 0;
    const ElfW(Phdr) *text = segment_with(header, PT_LOAD, address - bias);
    if (!text || (text->p_flags & (PF_R | PF_X)) != (PF_R | PF_X) || !instr_is_readable(address))
        return false;
    code->bias = bias;
    code->start = bias + text->p_vaddr;

    const ElfW(Phdr) *index = segment_with(header, PT_GNU_EH_FRAME, UINTPTR_MAX);
    const ElfW(Phdr) *holder = index ? segment_with(header, PT_LOAD, index->p_vaddr) : NULL;
    uintptr_t begin = holder ? bias + holder->p_vaddr : 0;
    if (holder && instr_is_readable(begin) && instr_is_readable(begin + holder->p_filesz - 1))
        code->table = (struct instr_unwind_table){(const uint8_t *)begin,
                                                  (const uint8_t *)begin + holder->p_filesz,
                                                  (const uint8_t *)(bias + index->p_vaddr)};
    return true;
}

bool instr_code_find(uintptr_t address, struct instr_code *code)
{
    struct range range;
    if (!find_range(address, &range)) {
        read_list();
        if (!find_range(address, &range))
            return false;
    }
    *code = (struct instr_code){.path = range.path};
    code->is_module =
        read_module(range.heads[0], address, code) || read_module(range.heads[1], address, code);
    return true;
}
