#include "measurement/record/places.h"

#include "measurement/api/define.h"
#include "measurement/process/shelter.h"
#include "measurement/record/regions.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>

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
            snprintf(search->name, sizeof search->name, "%s",
                     module->dlpi_name[0] ? module->dlpi_name : "/proc/self/exe");
            return 1;
        }
    }
    return 0;
}

/* Returns the id that `key` has, or else journals `definition` for it. */
static uint32_t define_once(uint64_t key, const struct instr_definition *definition)
{
    instr_lock_take(&instr_process.lock);
    const uint64_t *found = instr_map_find(&instr_process.known, key);
    uint32_t id = found ? (uint32_t)*found : instr_process_journal(definition);
    if (!found && id != INSTR_NO_ID)
        instr_pages_map_add(&instr_process.known, key, id);
    instr_lock_drop(&instr_process.lock);
    return id;
}

bool instr_code_address_of(const void *address, struct instr_code_address *place)
{
    if (!instr_process_begin())
        return false;
    INSTR_SHELTERED(shelter);
    struct module_search search = {.address = (uintptr_t)address};
    if (!dl_iterate_phdr(match_module, &search))
        return false;

    char path[PATH_MAX];
    struct instr_definition module = {.kind = INSTR_DEF_MODULE};
    module.module = realpath(search.name, path) ? path : search.name;
    place->module = define_once(instr_key_with_text(INSTR_KNOWN_MODULE, search.name), &module);
    place->offset = search.address - search.bias;
    return place->module != INSTR_NO_ID;
}

/* An address inside the call, since the one after it may belong to the next line or function. */
static const void *call_before(const void *return_address)
{
    return return_address ? (const char *)return_address - 1 : NULL;
}

static const struct instr_callsite *encode_callsite(uint32_t id)
{
    struct instr_callsite *callsite = instr_allocate(sizeof *callsite);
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

const struct instr_callsite *instr_callsite_define(struct instr_thread *thread,
                                                   const void *return_address)
{
    INSTR_SHELTERED(shelter);
    struct instr_definition site = {.kind = INSTR_DEF_CALLSITE};
    struct instr_code_address *place = &site.callsite.address;
    uint32_t id = INSTR_NO_ID;
    if (instr_code_address_of(call_before(return_address), place)) {
        uint64_t key = instr_key_with(INSTR_KNOWN_CALLSITE, place->module);
        id = define_once(instr_key_with(key, place->offset), &site);
    }
    const struct instr_callsite *callsite = id == INSTR_NO_ID ? NULL : encode_callsite(id);
    instr_pages_map_add(&thread->places, (uintptr_t)return_address, (uintptr_t)callsite);
    return callsite;
}

static struct instr_region *add_region_at(struct instr_thread *thread, uint64_t key,
                                          const void *return_address, const char *name,
                                          uint8_t role, uint8_t paradigm)
{
    INSTR_SHELTERED(shelter);
    struct instr_region_def definition = {
        .name = name,
        .role = role,
        .paradigm = paradigm,
        .naming = name ? INSTR_NAME_CONSTRUCT : INSTR_NAME_FUNCTION,
    };
    struct instr_region *region =
        instr_region_make(&definition, INSTR_REGION_NEVER_THROTTLE, call_before(return_address));
    if (region)
        instr_pages_map_add(&thread->places, key, (uintptr_t)region);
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
    const uint64_t *found = instr_map_find(&thread->places, key);
    struct instr_region *region =
        found ? (struct instr_region *)(uintptr_t)*found
              : add_region_at(thread, key, return_address, name, role, paradigm);
    instr_thread_release(thread);
    return region;
}
