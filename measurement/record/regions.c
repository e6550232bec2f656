#include "measurement/record/regions.h"

#include "common/filter.h"
#include "measurement/api/define.h"
#include "measurement/process/settings.h"
#include "measurement/process/shelter.h"
#include "measurement/record/program.h"
#include "trace/format/unseen.h"

#include <errno.h>

/* A descriptor made at run time. Its strings follow it. */
struct made_region {
    struct instr_region descriptor;
    const char *description;
    uint32_t naming;
    const void *address;
};

uint64_t instr_key_with_text(uint64_t key, const char *text)
{
    return instr_key_with(key, text ? instr_hash_bytes(text, strlen(text)) : 0);
}

static uint64_t key_of(enum instr_known_kind kind, const struct instr_region_def *region)
{
    uint64_t key = kind;
    if (region->naming != INSTR_NAMED)
        key = instr_key_with(instr_key_with(key, region->address.module), region->address.offset);
    key = instr_key_with(key, (uint64_t)region->begin_line << 32 | region->end_line);
    key = instr_key_with(key, region->role << 16 | region->paradigm << 8 | region->naming);
    key = instr_key_with_text(key, region->name);
    key = instr_key_with_text(key, region->mangled_name);
    key = instr_key_with_text(key, region->description);
    return instr_key_with_text(key, region->file);
}

static struct instr_region_def definition_of(const struct instr_region *region,
                                             const struct made_region *made)
{
    return (struct instr_region_def){
        .name = region->name,
        .mangled_name = region->mangled_name,
        .file = region->file,
        .begin_line = region->begin_line,
        .end_line = region->end_line,
        .role = region->role,
        .paradigm = region->paradigm,
        .naming = made ? made->naming : INSTR_NAMED,
        .address.module = INSTR_NO_ID,
        .description = made ? made->description : NULL,
    };
}

static bool is_programs_own(const struct instr_region *region)
{
    return region->paradigm == INSTR_PARADIGM_COMPILER || region->paradigm == INSTR_PARADIGM_USER;
}

static bool is_wanted(const struct instr_region *region)
{
    if (region->abi != INSTR_PROBE_ABI) {
        instr_say_once("part of this program was built by another version of instr, and is not "
                       "measured; rebuild it");
        instr_note(INSTR_UNSEEN "a part of the program that another version of instr built.");
        return false;
    }
    if (!is_programs_own(region) || !region->name ||
        !instr_filter_excludes(instr_settings()->filter, region->name, region->mangled_name,
                               region->file))
        return true;
    instr_info("the filter leaves out %s", region->name);
    return false;
}

/* The process's lock is held. */
static struct instr_known_region *find_or_define(uint64_t key,
                                                 const struct instr_region_def *definition)
{
    const uint64_t *found = instr_map_find(&instr_process.known, key);
    if (found)
        return (struct instr_known_region *)(uintptr_t)*found;

    uint32_t id = instr_process_journal(
        &(struct instr_definition){.kind = INSTR_DEF_REGION, .region = *definition});
    if (id == INSTR_NO_ID)
        return NULL;
    struct instr_known_region *known = instr_arena_take(&instr_process.arena, sizeof *known);
    enum instr_region_class class =
        instr_region_class(definition->name, definition->paradigm, definition->role);
    if (!known || !instr_pages_map_add(&instr_process.known, key, (uintptr_t)known) ||
        (class != INSTR_CLASS_PLAIN &&
         !instr_pages_map_add(&instr_process.known, instr_key_with(INSTR_KNOWN_CLASS, id),
                              class))) {
        instr_process_stop(ENOMEM);
        return NULL;
    }
    instr_region_set_id(known, id);
    known->is_parallel =
        definition->paradigm == INSTR_PARADIGM_MPI || definition->paradigm == INSTR_PARADIGM_OPENMP;
    return known;
}

enum instr_region_class instr_region_class_of(uint32_t id)
{
    instr_lock_take(&instr_process.lock);
    const uint64_t *found =
        instr_map_find(&instr_process.known, instr_key_with(INSTR_KNOWN_CLASS, id));
    enum instr_region_class class = found ? *found : INSTR_CLASS_PLAIN;
    instr_lock_drop(&instr_process.lock);
    return class;
}

/* The process's lock is held. */
static void stamp(struct instr_region *region, struct instr_known_region *known)
{
    if (region->flags & (INSTR_REGION_NEVER_THROTTLE | INSTR_REGION_USER_NAMED) ||
        region->paradigm != INSTR_PARADIGM_COMPILER || !instr_settings()->throttles)
        atomic_store(&known->is_protected, true);
    if (region->flags & INSTR_REGION_USER_NAMED && !known->is_user_named)
        known->is_user_named = true;
    uint64_t generation = instr_generation(instr_gate());
    if (instr_region_stamp(region) == generation)
        return;
    region->state[INSTR_STATE_KNOWN] = (uintptr_t)known;
    __atomic_store_n(&region->state[INSTR_STATE_STAMP], generation, __ATOMIC_RELEASE);
}

struct registration {
    struct instr_region *region;
    struct instr_known_region *known;
};

static void add_region(void *data)
{
    struct registration *registration = data;
    struct instr_region *region = registration->region;
    if (!is_wanted(region)) {
        instr_region_switch_off(region);
        return;
    }

    if (is_programs_own(region))
        instr_program_expect_own_code();
    const struct made_region *made = (void *)(uintptr_t)region->state[INSTR_STATE_DETAIL];
    const void *address = made ? made->address : NULL;
    struct instr_region_def definition = definition_of(region, made);
    if (definition.naming != INSTR_NAMED &&
        !(address && instr_code_address_of(address, &definition.address))) {
        definition.naming = INSTR_NAMED;
        definition.name = definition.name ? definition.name : "(unknown code)";
    }

    instr_lock_take(&instr_process.lock);
    registration->known = find_or_define(key_of(INSTR_KNOWN_REGION, &definition), &definition);
    if (registration->known)
        stamp(region, registration->known);
    instr_lock_drop(&instr_process.lock);
}

struct instr_known_region *instr_region_register(struct instr_region *region)
{
    struct registration registration = {region, NULL};
    if (!__atomic_load_n(&region->off, __ATOMIC_RELAXED))
        instr_call_with_room(add_region, &registration);
    return registration.known;
}

static size_t text_size(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

static const char *copy_text(char **room, const char *text)
{
    if (!text)
        return NULL;
    const char *copy = *room;
    *room = stpcpy(*room, text) + 1;
    return copy;
}

/* The process's lock is held. */
static struct instr_region *make(const struct instr_region_def *region, uint32_t flags,
                                 const void *address)
{
    size_t size = sizeof(struct made_region) + text_size(region->name) +
                  text_size(region->mangled_name) + text_size(region->file) +
                  text_size(region->description);
    struct made_region *made = instr_arena_take(&instr_process.arena, size);
    if (!made)
        return NULL;
    char *room = (char *)(made + 1);
    made->descriptor = (struct instr_region)INSTR_REGION_INIT(
        NULL, (uint8_t)region->role, (uint8_t)region->paradigm, flags, NULL, region->begin_line,
        region->end_line);
    made->descriptor.name = copy_text(&room, region->name);
    made->descriptor.mangled_name = copy_text(&room, region->mangled_name);
    made->descriptor.file = copy_text(&room, region->file);
    made->descriptor.state[INSTR_STATE_DETAIL] = (uintptr_t)made;
    made->description = copy_text(&room, region->description);
    made->naming = region->naming;
    made->address = address;
    return &made->descriptor;
}

struct instr_region *instr_region_make(const struct instr_region_def *region, uint32_t flags,
                                       const void *address)
{
    INSTR_SHELTERED(shelter);
    uint64_t key = instr_key_with(key_of(INSTR_KNOWN_DESCRIPTOR, region), flags);
    key = instr_key_with(key, (uintptr_t)address);
    instr_lock_take(&instr_process.lock);
    const uint64_t *found = instr_map_find(&instr_process.known, key);
    struct instr_region *descriptor =
        found ? (void *)(uintptr_t)*found : make(region, flags, address);
    if (!found && descriptor)
        instr_pages_map_add(&instr_process.known, key, (uintptr_t)descriptor);
    instr_lock_drop(&instr_process.lock);
    return descriptor;
}

struct instr_region *instr_region_new(const struct instr_region_def *region, uint32_t flags)
{
    return instr_region_make(region, flags, NULL);
}
