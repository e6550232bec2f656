/* A tool for Kokkos's interface. A kernel becomes an event and a region a stage, by its label. */
#include "measurement/api/interface.h"
#include "measurement/api/job.h"
#include "measurement/api/location.h"
#include "wrappers/support/registry.h"

#include <string.h>

/* A program may number its labels by step, and each costs memory in every stage. */
enum { MOST_LABELS = 10000 };

struct label {
    struct registry_entry entry;
    void *handle;
};

static void *new_handle(const char *text, bool is_region)
{
    return is_region ? (void *)instr_stage_register(text) : instr_event_register(text);
}

/* Registering takes a lock, and so is done once. */
static void *handle_of(const char *text, bool is_region)
{
    static registry labels;
    static _Atomic unsigned count;
    if (!text || !*text)
        text = "(no label)";
    uint64_t key = instr_hash_bytes(text, strlen(text)) + is_region;
    struct label *label = registry_find(&labels, key);
    if (label)
        return label->handle;

    if (count >= MOST_LABELS) {
        static atomic_bool is_noted;
        if (!atomic_exchange(&is_noted, true))
            instr_note("Kokkos used more than %d labels. The later ones are shown as one.",
                       MOST_LABELS);
        return new_handle("(other labels)", is_region);
    }
    label = registry_allocate(sizeof *label, key);
    if (!label)
        return NULL;
    count++;
    label->handle = new_handle(text, is_region);
    registry_add(&labels, &label->entry);
    return label->handle;
}

/* The kernel's id is the kernel around it, which is mostly none. */
static void begin_kernel(const char *label, uint32_t device, uint64_t *id)
{
    (void)device;
    void **running = instr_location_slot(INSTR_ADAPTER_KOKKOS);
    *id = running ? (uintptr_t)*running : 0;
    if (running)
        instr_event_begin(*running = handle_of(label, false));
}

static void end_kernel(uint64_t id)
{
    void **running = instr_location_slot(INSTR_ADAPTER_KOKKOS);
    if (!running)
        return;
    instr_event_end(*running);
    *running = (void *)(uintptr_t)id;
}

static void push_region(const char *label)
{
    instr_stage_push(handle_of(label, true));
}

static void pop_region(void)
{
    instr_stage_pop();
}

/* Unless told otherwise, Kokkos waits for all devices around each kernel, for a tool's sake. */
static void request_settings(uint32_t count, bool *requires_global_fencing)
{
    if (count > 0)
        *requires_global_fencing = false;
}

#define CALLBACK(name, function) \
    INSTR_EXPORT __typeof__(function) kokkosp_##name __attribute__((alias(#function)))

CALLBACK(begin_parallel_for, begin_kernel);
CALLBACK(begin_parallel_reduce, begin_kernel);
CALLBACK(begin_parallel_scan, begin_kernel);
CALLBACK(end_parallel_for, end_kernel);
CALLBACK(end_parallel_reduce, end_kernel);
CALLBACK(end_parallel_scan, end_kernel);
CALLBACK(push_profile_region, push_region);
CALLBACK(pop_profile_region, pop_region);
CALLBACK(request_tool_settings, request_settings);
