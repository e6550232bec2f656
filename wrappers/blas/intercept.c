/* The path of every call: read the arguments, choose the library, call it, and note what happened.
 */
#include "common/arithmetic.h"
#include "measurement/api/define.h"
#include "measurement/api/script.h"
#include "trace/format/vocabulary.h"
#include "wrappers/blas/invoke.h"
#include "wrappers/blas/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* `instr blas` runs without the measurement library. */
#pragma weak instr_clock_is_counter
#pragma weak instr_clock_read_slowly
#pragma weak instr_enter
#pragma weak instr_enter_callers
#pragma weak instr_leave
#pragma weak instr_leave_callers
#pragma weak instr_leave_with
#pragma weak instr_region_new
#pragma weak instr_script_read

#define INLINE __attribute__((always_inline)) static inline
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

static _Thread_local struct {
    struct blas_module *last_caller;
    /* Who made the program's open call. It goes stale if xerbla throws or jumps, so only a call
     * that comes from a library believes it. */
    struct blas_module *outer;
    struct blas_log *log;
    instr_token open_visit;
    uint64_t binding_ticks; /* ours, and so not part of the calls that were open meanwhile */
} self __attribute__((tls_model("initial-exec")));

struct call {
    const struct blas_binding *binding;
    const struct blas_target *target;
    const struct blas_module *caller;
    const blas_word *words;
    struct blas_floats *floats;
    const void *return_address;
    unsigned index;
    bool is_internal;
    int64_t size;
    int64_t *values; /* with room for the scalars after them */
};

static _Atomic(const struct blas_settings *) settings;
static _Atomic(struct instr_region *) *regions;

/* Callers in C pass NULL for an argument that the routine will not look at. */
INLINE int64_t read_value(struct blas_source source, const blas_word *words)
{
    blas_word word = words[source.word];
    const void *address = (const void *)word; /* NOLINT(performance-no-int-to-ptr) */
    if (__builtin_expect(source.reading == BLAS_READ_INT32, 1))
        return address ? *(const int32_t *)address : 0;
    if (source.reading == BLAS_TAKE_INT32)
        return (int32_t)word;
    switch (source.reading) {
    case BLAS_READ_INT64:
        return address ? *(const int64_t *)address : 0;
    case BLAS_READ_LETTER: {
        int letter = address ? *(const unsigned char *)address : '?';
        return letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
    }
    case BLAS_TAKE_INT64:
        return (int64_t)word;
    case BLAS_TAKE_ENUM:
        return blas_letter_of((int)word);
    default:
        return 0;
    }
}

/* Returns the call's size. */
INLINE int64_t read_values(const struct blas_binding *binding, const blas_word *words,
                           int64_t *values)
{
    if (binding->flops_per_element > 0) {
        values[0] = read_value(binding->values[0], words);
        return values[0] > 0 ? values[0] : 0;
    }
    for (uint32_t rest = binding->wanted; rest; rest &= rest - 1)
        values[__builtin_ctz(rest)] = read_value(binding->values[__builtin_ctz(rest)], words);
    return blas_size(binding->entry->routine, values);
}

INLINE void read_scalar(const struct call *call, struct blas_source source, double parts[2])
{
    const void *address = (const void *)call->words[source.word]; /* NOLINT(performance-*) */
    if (source.reading == BLAS_TAKE_REAL)
        address = &call->floats->registers[source.word];
    parts[0] = parts[1] = 0;
    if (!address)
        return;
    size_t count = source.reading == BLAS_READ_COMPLEX ? 2 : 1;
    if (blas_real_size(call->binding->entry) == sizeof(double)) {
        memcpy(parts, address, count * sizeof(double));
        return;
    }
    INSTR_OWN_ARITHMETIC;
    for (size_t i = 0; i < count; i++) {
        float part;
        memcpy(&part, (const char *)address + i * sizeof part, sizeof part);
        parts[i] = part;
    }
}

INLINE blas_word pass_on(const struct call *call)
{
    return blas_invoke(call->target->function, call->binding->entry, call->words, call->floats);
}

INLINE struct blas_log *own_log(void)
{
    return UNLIKELY(!self.log) ? blas_log_take(&self.log) : self.log;
}

INLINE struct blas_head head_of(const struct call *call, uint8_t type, size_t length)
{
    return (struct blas_head){type, call->is_internal, (uint16_t)call->index, (uint16_t)length,
                              call->target->library->number};
}

INLINE struct blas_totals_record *totals_of(const struct call *call)
{
    struct blas_log *log = own_log();
    if (UNLIKELY(!log))
        return NULL;
    struct blas_totals_record **slot = &log->slots[2 * call->index + call->is_internal].totals;
    if (__builtin_expect(*slot && (*slot)->head.library == call->target->library->number, 1))
        return *slot;
    blas_log_name(log, call->target->library);
    if (!*slot && (*slot = blas_log_reserve(log, sizeof **slot))) {
        (*slot)->smallest = INT64_MAX;
        blas_log_commit(log, head_of(call, BLAS_TOTALS, sizeof **slot));
    }
    return *slot;
}

INLINE blas_word profile(const struct call *call, bool uses_counter)
{
    const struct blas_entry *entry = call->binding->entry;
    struct blas_totals_record *totals = totals_of(call);
    if (UNLIKELY(!totals))
        return pass_on(call);
    int64_t size = call->size;
    double per_element = call->binding->flops_per_element;
    if (per_element > 0) {
        totals->flops += per_element * (double)size; /* whole numbers, so it raises no flag */
    } else {
        INSTR_OWN_ARITHMETIC;
        totals->flops += blas_work_of(entry, call->values, size).flops;
    }
    totals->smallest = size < totals->smallest ? size : totals->smallest;
    totals->largest = size > totals->largest ? size : totals->largest;
    totals->classes[size > UINT32_MAX ? BLAS_SIZE_CLASSES - 1
                                      : 63 - __builtin_clzll(2 * (uint64_t)size + 1)]++;

    /* Timing LAPACK's many small helpers would distort the routine that uses them. */
    if (UNLIKELY(call->is_internal && !entry->routine->work))
        return pass_on(call);
    uint64_t start = instr_ticks_of(uses_counter) - self.binding_ticks;
    blas_word result = pass_on(call);
    uint64_t end = instr_ticks_of(uses_counter) - self.binding_ticks;
    totals->ticks += end > start ? end - start : 0;
    return result;
}

/* Whether the window's latest call to the entry differs only in its times. Loops repeat their
 * calls, and the log's size is much of the cost of recording. */
INLINE bool repeats(const struct blas_log *log, struct blas_head head, uint64_t caller,
                    const int64_t *data, size_t count)
{
    uint64_t latest = log->slots[head.entry].latest_call, window = log->file_size - BLAS_WINDOW;
    if (latest == 0 || latest < window)
        return false;
    const struct blas_call_record *earlier = (const void *)(log->window + (latest - window));
    bool is_same = earlier->caller == caller && earlier->head.library == head.library &&
                   earlier->head.is_internal == head.is_internal;
    for (size_t i = 0; is_same && i < count; i++)
        is_same = earlier->data[i] == data[i];
    return is_same;
}

INLINE void store_call(struct blas_log *log, const struct call *call, uint64_t start, uint64_t end)
{
    blas_log_name(log, call->caller);
    blas_log_name(log, call->target->library);
    size_t count = call->binding->value_count + 2 * (size_t)call->binding->scalar_count;
    size_t length = sizeof(struct blas_call_record) + count * sizeof *call->values;
    struct blas_call_record *stored = blas_log_reserve(log, length);
    if (UNLIKELY(!stored))
        return;
    stored->start = start;
    stored->end = end;
    uint64_t offset = (uintptr_t)call->return_address - call->caller->base;
    uint64_t caller = (uint64_t)call->caller->number << BLAS_OFFSET_BITS |
                      (offset & (((uint64_t)1 << BLAS_OFFSET_BITS) - 1));
    if (repeats(log, head_of(call, BLAS_CALL, length), caller, call->values, count)) {
        blas_log_commit(log, head_of(call, BLAS_REPEAT, offsetof(struct blas_call_record, caller)));
        return;
    }
    stored->caller = caller;
    memcpy(stored->data, call->values, count * sizeof *call->values);
    log->slots[call->index].latest_call = log->file_size - (uint64_t)(log->limit - log->next);
    blas_log_commit(log, head_of(call, BLAS_CALL, length));
}

INLINE blas_word record(const struct call *call, bool uses_counter)
{
    const struct blas_binding *binding = call->binding;
    for (size_t i = 0; i < binding->scalar_count; i++) {
        double parts[2];
        read_scalar(call, binding->scalars[i], parts);
        memcpy(call->values + binding->value_count + 2 * i, parts, sizeof parts);
    }
    struct blas_log *log = own_log();

    uint64_t start = instr_ticks_of(uses_counter);
    blas_word result = pass_on(call);
    uint64_t end = instr_ticks_of(uses_counter);

    if (binding->info_value >= 0)
        call->values[binding->info_value] = read_value(binding->info, call->words);
    if (log && log == self.log)
        store_call(log, call, start, end);
    return result;
}

static struct instr_region *region_of(unsigned index)
{
    if (!regions[index]) {
        const struct blas_entry *entry = &blas_entries[index];
        struct instr_region_def region = {
            .name = blas_title(entry),
            .file = entry->routine->is_lapack ? "LAPACK" : "BLAS",
            .role = INSTR_PROBE_ROLE_FUNCTION,
            .paradigm = INSTR_PARADIGM_USER,
        };
        regions[index] = instr_region_new(&region, INSTR_REGION_NEVER_THROTTLE);
    }
    return regions[index];
}

static struct instr_attribute amount(uint32_t id, double value)
{
    struct instr_attribute attribute = {.id = id, .type = INSTR_TYPE_DOUBLE};
    memcpy(&attribute.value, &value, sizeof value);
    return attribute;
}

static struct blas_work work_of(const struct call *call)
{
    INSTR_OWN_ARITHMETIC;
    return blas_work_of(call->binding->entry, call->values, call->size);
}

/* The library's own calls are left out: their flops are part of the program's call. */
INLINE blas_word trace(const struct call *call)
{
    if (call->is_internal)
        return pass_on(call);
    struct instr_region *region = region_of(call->index);
    struct blas_work work = work_of(call);
    /* A visit is still open if xerbla threw or jumped out of it. */
    if (UNLIKELY(self.open_visit))
        instr_leave(self.open_visit, 0);
    uint64_t start = instr_now();
    const struct instr_callers *callers = instr_script_callers(start);
    instr_token outermost = callers ? instr_enter_callers(callers, start) : 0;
    instr_token visit = instr_enter(region, start, instr_call_site(callers, call->return_address));
    self.open_visit = outermost ? outermost : visit;
    blas_word result = pass_on(call);
    self.open_visit = 0;
    struct instr_attribute amounts[] = {amount(INSTR_ATTRIBUTE_FLOPS, work.flops),
                                        amount(INSTR_ATTRIBUTE_BYTES, work.bytes)};
    instr_leave_with(visit, instr_now(), amounts, work.flops > 0 || work.bytes > 0 ? 2 : 0);
    if (outermost)
        instr_leave_callers(outermost);
    return result;
}

__attribute__((cold, noinline)) static const struct blas_settings *start(void)
{
    static const struct blas_settings tracing = {.mode = BLAS_TRACE};
    static _Atomic(void *) table;
    const struct blas_settings *chosen = blas_spool_open();
    if (chosen->version == 0 && instr_enter) {
        int saved_errno = errno;
        void *none = NULL, *fresh = calloc(blas_entry_count, sizeof *regions);
        if (!atomic_compare_exchange_strong(&table, &none, fresh))
            free(fresh);
        regions = table;
        chosen = regions ? &tracing : chosen;
        errno = saved_errno;
    }
    settings = chosen;
    return chosen;
}

__attribute__((cold, noinline)) static const struct blas_binding *
bind_once(struct blas_module *caller, const struct blas_module *outer, unsigned index)
{
    const struct blas_settings *now = settings;
    uint64_t start = instr_ticks_of(now->uses_counter), before = self.binding_ticks;
    const struct blas_binding *binding = blas_bind(caller, outer, index, now);
    self.binding_ticks = before + instr_ticks_of(now->uses_counter) - start;
    return binding;
}

INLINE const struct blas_target *target_for(const struct blas_binding *binding, int64_t size)
{
    for (unsigned i = 0; UNLIKELY(i < binding->route_count); i++)
        if (size >= binding->routes[i].smallest && size <= binding->routes[i].largest)
            return &binding->routes[i];
    return &binding->original;
}

INLINE blas_word intercept(unsigned index, const blas_word *words, struct blas_floats *floats,
                           const void *return_address, enum blas_mode mode, bool uses_counter)
{
    struct blas_module *caller = self.last_caller, *outer = self.outer;
    if (UNLIKELY(!caller || !range_holds(caller->range, return_address)))
        caller = self.last_caller = blas_module_at(return_address);
    /* A library's tail call returns straight to us. */
    bool is_internal = outer && (caller->is_library || caller->is_adapter);
    struct blas_module *owner = UNLIKELY(is_internal && caller->is_adapter) ? outer : caller;

    const struct blas_binding *binding = owner->bindings[index];
    if (UNLIKELY(!binding))
        binding = bind_once(owner, is_internal ? outer : NULL, index);
    int64_t values[BLAS_MOST_INTEGERS + 2 * BLAS_MOST_SCALARS];
    int64_t size = read_values(binding, words, values);

    const struct call call = {binding, target_for(binding, size),
                              caller,  words,
                              floats,  return_address,
                              index,   is_internal,
                              size,    values};
    self.outer = is_internal ? outer : caller;
    blas_word result = mode == BLAS_PROFILE  ? profile(&call, uses_counter)
                       : mode == BLAS_RECORD ? record(&call, uses_counter)
                       : mode == BLAS_TRACE  ? trace(&call)
                                             : pass_on(&call);
    self.outer = outer;
    return result;
}

__attribute__((noinline)) static blas_word intercept_in_any_mode(unsigned index,
                                                                 const blas_word *words,
                                                                 struct blas_floats *floats,
                                                                 const void *return_address)
{
    const struct blas_settings *now = settings ? settings : start();
    return intercept(index, words, floats, return_address, now->mode, now->uses_counter);
}

/* A profile has the least time to spare, so it gets a copy without the other modes. */
blas_word blas_intercept(unsigned index, const blas_word *words, struct blas_floats *floats,
                         const void *return_address)
{
    const struct blas_settings *now = settings;
    if (now && now->mode == BLAS_PROFILE && now->uses_counter)
        return intercept(index, words, floats, return_address, BLAS_PROFILE, true);
    return intercept_in_any_mode(index, words, floats, return_address);
}
