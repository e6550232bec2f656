#include "measurement/record/places.h"

#include "measurement/api/define.h"
#include "measurement/process/binaries.h"
#include "measurement/process/shelter.h"
#include "measurement/record/regions.h"

#include <link.h>
#include <stdio.h>

struct module_search {
    uintptr_t address, bias;
    char name[PATH_MAX];
};

static int match_module(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct module_search *search = data;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            search->bias = module->dlpi_addr;
            snprintf(search->name, sizeof search->name, "%s", module->dlpi_name);
            return 1;
        }
    }
    return 0;
}

/* The process's lock is held. */
static uint32_t known_id(uint64_t key)
{
    const uint64_t *found = instr_map_find(&instr_process.known, key);
    return found ? (uint32_t)*found : INSTR_NO_ID;
}

/* The process's lock is held. */
static uint32_t define_module(const char *name)
{
    char path[PATH_MAX];
    struct instr_definition module = {.kind = INSTR_DEF_MODULE};
    module.module = instr_binary_path(name, path) ? path : name;
    uint64_t key = instr_key_with_text(INSTR_KNOWN_MODULE, module.module);
    uint32_t id = known_id(key);
    if (id == INSTR_NO_ID && (id = instr_process_journal(&module)) != INSTR_NO_ID)
        instr_pages_map_add(&instr_process.known, key, id);
    return id;
}

/* Resolving a name asks the file system for each of its parts, so that is done once. */
static uint32_t module_id(const struct module_search *found)
{
    uint64_t key = instr_key_with_text(INSTR_KNOWN_MODULE, found->name);
    key = instr_key_with(instr_key_with(key, found->bias), instr_unload_count());
    instr_lock_take(&instr_process.lock);
    uint32_t id = known_id(key);
    if (id == INSTR_NO_ID && (id = define_module(found->name)) != INSTR_NO_ID)
        instr_pages_map_add(&instr_process.known, key, id);
    instr_lock_drop(&instr_process.lock);
    return id;
}

struct question {
    const void *address;
    struct instr_code_address place;
};

static void locate(void *data)
{
    struct question *question = data;
    struct module_search search = {.address = (uintptr_t)question->address};
    if (!dl_iterate_phdr(match_module, &search))
        return;
    question->place.module = module_id(&search);
    question->place.offset = search.address - search.bias;
}

bool instr_code_address_of(const void *address, struct instr_code_address *place)
{
    struct question question = {address, {INSTR_NO_ID, 0}};
    if (instr_process_begin())
        instr_call_with_room(locate, &question);
    *place = question.place;
    return place->module != INSTR_NO_ID;
}

static void remember(struct instr_thread *thread, uint64_t key, const void *answer)
{
    if (thread->unloads != instr_unload_count())
        instr_pages_map_clear(&thread->places);
    thread->unloads = instr_unload_count();
    instr_pages_map_add(&thread->places, key, (uintptr_t)answer);
}

/* An address inside the call, since the one after it may belong to the next line or function. */
static const void *call_before(const void *return_address)
{
    return return_address ? (const char *)return_address - 1 : NULL;
}

/* The process's lock is held. */
static const struct instr_callsite *encode_callsite(uint32_t id)
{
    struct instr_callsite *callsite = instr_arena_take(&instr_process.arena, sizeof *callsite);
    if (!callsite)
        return NULL;

    /* The list is what an event with the attribute has before the record itself. */
    uint8_t with[INSTR_MAX_EVENT_SIZE] = {0}, without[INSTR_MAX_EVENT_SIZE] = {0};
    struct instr_record enter = {.kind = INSTR_RECORD_ENTER};
    struct instr_attribute attribute = instr_callsite_attribute(id);
    ptrdiff_t size = instr_encode_attributed(with, INSTR_SAME_TIME, &enter, &attribute, 1) - with;
    size -= instr_encode_record(without, INSTR_SAME_TIME, &enter) - without;
    callsite->id = id;
    callsite->size = (uint32_t)size;
    memcpy(callsite->bytes, with, callsite->size);
    return callsite;
}

static const struct instr_callsite *callsite_at(const struct instr_callsite_def *place)
{
    uint64_t key = instr_key_with(INSTR_KNOWN_CALLSITE, place->address.module);
    key = instr_key_with(instr_key_with(key, place->address.offset), place->line);
    key = instr_key_with_text(key, place->file);
    instr_lock_take(&instr_process.lock);
    const uint64_t *found = instr_map_find(&instr_process.known, key);
    const struct instr_callsite *callsite = found ? (const void *)(uintptr_t)*found : NULL;
    struct instr_definition site = {.kind = INSTR_DEF_CALLSITE, .callsite = *place};
    uint32_t id = found ? INSTR_NO_ID : instr_process_journal(&site);
    if (id != INSTR_NO_ID && (callsite = encode_callsite(id)))
        instr_pages_map_add(&instr_process.known, key, (uintptr_t)callsite);
    instr_lock_drop(&instr_process.lock);
    return callsite;
}

struct new_callsite {
    struct instr_thread *thread;
    const void *return_address;
    const struct instr_callsite *callsite;
};

/* No code of a process lies at an address with this bit. */
#define IS_LINE ((uintptr_t)1 << 63)

const void *instr_site_new(const char *file, uint32_t line)
{
    struct instr_callsite_def *place = instr_allocate(sizeof *place);
    if (!place)
        return NULL;
    *place = (struct instr_callsite_def){file, line, {INSTR_NO_ID, 0}};
    return (const void *)((uintptr_t)place | IS_LINE);
}

static void add_callsite(void *data)
{
    struct new_callsite *site = data;
    struct instr_callsite_def place = {0};
    if ((uintptr_t)site->return_address & IS_LINE)
        site->callsite = callsite_at((const void *)((uintptr_t)site->return_address & ~IS_LINE));
    else if (instr_code_address_of(call_before(site->return_address), &place.address))
        site->callsite = callsite_at(&place);
    remember(site->thread, (uintptr_t)site->return_address, site->callsite);
}

const struct instr_callsite *instr_callsite_define(struct instr_thread *thread,
                                                   const void *return_address)
{
    struct new_callsite site = {thread, return_address, NULL};
    instr_call_with_room(add_callsite, &site);
    return site.callsite;
}

static __attribute__((noinline)) struct instr_region *
add_region_at(struct instr_thread *thread, uint64_t key, const void *return_address,
              const char *name, uint8_t role, uint8_t paradigm)
{
    INSTR_SHELTERED(shelter);
    struct instr_region_def definition = {
        .name = name,
        .role = role,
        .paradigm = paradigm,
        .naming = name ? INSTR_NAME_CONSTRUCT : INSTR_NAME_FUNCTION,
    };
    /* Its module tells it from what another library once had at this address. */
    instr_code_address_of(call_before(return_address), &definition.address);
    struct instr_region *region =
        instr_region_make(&definition, INSTR_REGION_NEVER_THROTTLE, call_before(return_address));
    if (region)
        remember(thread, key, region);
    return region;
}

struct instr_region *instr_region_at(const void *return_address, const char *name, uint8_t role,
                                     uint8_t paradigm)
{
    struct instr_thread *thread = instr_thread_claim(INSTR_TO_BEGIN);
    if (!thread)
        return NULL;
    uint64_t kind = (uint64_t)role << 56 | (uint64_t)paradigm << 48;
    uint64_t key = instr_key_with((uintptr_t)return_address, (uintptr_t)name ^ kind);
    const uint64_t *found = instr_place_find(thread, key);
    struct instr_region *region =
        found ? (struct instr_region *)(uintptr_t)*found
              : add_region_at(thread, key, return_address, name, role, paradigm);
    instr_thread_release(thread);
    return region;
}
