#include "config.h"

#include "measurement/counters/library.h"

#include "common/spec.h"
#include "common/text.h"
#include "common/vec.h"
#include "measurement/counters/pmu.h"
#include "measurement/counters/modifier.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <papi.h>
#include <pthread.h>
#include <stdio.h>

#define FUNCTIONS(X)       \
    X(add_event)           \
    X(cleanup_eventset)    \
    X(create_eventset)     \
    X(destroy_eventset)    \
    X(enum_cmp_event)      \
    X(event_code_to_name)  \
    X(event_name_to_code)  \
    X(get_component_info)  \
    X(get_event_component) \
    X(get_event_info)      \
    X(library_init)        \
    X(num_components)      \
    X(read)                \
    X(start)               \
    X(stop)                \
    X(strerror)            \
    X(thread_init)         \
    X(unregister_thread)

static struct {
#define X(name) __typeof__(PAPI_##name) *name;
    FUNCTIONS(X)
#undef X
} papi;

static enum { NOT_TRIED, LOADED, FAILED } state;
static struct instr_error load_failure;

/* Listing the native events invalidates the codes that PAPI gave out before. So a counter keeps its
 * first code, and this has the name and the present code for it. It changes only while counters are
 * chosen, before any thread opens them. */
struct found_event {
    int first_code, code;
    char *name;
};
static INSTR_VEC(struct found_event) found_events;

static void *open_library(void)
{
    char name[64], path[sizeof INSTR_PAPI_LIBDIR + sizeof name];
#if PAPI_VERSION_MAJOR(PAPI_VERSION) < 6
    snprintf(name, sizeof name, "libpapi.so.%d", PAPI_VERSION_MAJOR(PAPI_VERSION));
#else
    snprintf(name, sizeof name, "libpapi.so.%d.%d", PAPI_VERSION_MAJOR(PAPI_VERSION),
             PAPI_VERSION_MINOR(PAPI_VERSION));
#endif
    snprintf(path, sizeof path, "%s/%s", INSTR_PAPI_LIBDIR, name);
    void *library = dlopen(name, RTLD_NOW);
    return library ? library : dlopen(path, RTLD_NOW);
}

static unsigned long thread_number(void)
{
    return (unsigned long)pthread_self();
}

static int initialise(struct instr_error *why)
{
    void *library = open_library();
    if (!library)
        return instr_fail(why, NULL, 0, "PAPI cannot be loaded: %s", dlerror());
#define X(name)                                       \
    if (!(papi.name = dlsym(library, "PAPI_" #name))) \
        return instr_fail(why, NULL, 0, "PAPI lacks PAPI_" #name);
    FUNCTIONS(X)
#undef X
    int status = papi.library_init(PAPI_VER_CURRENT);
    if (status == PAPI_VER_CURRENT)
        status = papi.thread_init(thread_number);
    if (status != PAPI_OK)
        return instr_fail(why, NULL, 0, "PAPI does not start (error %d)", status);
    return 0;
}

void instr_papi_assume_program_events(void)
{
    /* PAPI accepts any such name, in case it is registered later, if it finds this library. */
    if (!dlopen("libsde.so.1", RTLD_NOW | RTLD_GLOBAL))
        dlopen(INSTR_PAPI_LIBDIR "/libsde.so.1", RTLD_NOW | RTLD_GLOBAL);
}

static bool load(void)
{
    if (state == NOT_TRIED)
        state = initialise(&load_failure) == 0 ? LOADED : FAILED;
    return state == LOADED;
}

static int papi_failure(int status, struct instr_error *why)
{
    if (errno == EMFILE)
        return instr_fail(why, NULL, 0, "no file descriptor is left; raise `ulimit -n`");
    const char *text = papi.strerror(status);
    return instr_fail(why, NULL, 0, "PAPI says: %s", text ? text : "unknown error");
}

static void remember_event(const char *name, int code)
{
    char *copy = instr_vec_try_reserve(&found_events, found_events.count + 1) ? strdup(name) : NULL;
    if (copy)
        instr_vec_push(&found_events, (struct found_event){code, code, copy});
}

static int present_code(int first_code)
{
    for (size_t i = found_events.count; i-- > 0;)
        if (found_events.items[i].first_code == first_code)
            return found_events.items[i].code;
    return first_code;
}

static void destroy(int set)
{
    papi.cleanup_eventset(set);
    papi.destroy_eventset(&set);
}

int instr_papi_open(const int *codes, size_t count, int *set, struct instr_error *why)
{
    *set = PAPI_NULL;
    errno = 0;
    int status = papi.create_eventset(set);
    if (status != PAPI_OK)
        return papi_failure(status, why);
    for (size_t i = 0; i < count && status == PAPI_OK; i++)
        status = papi.add_event(*set, present_code(codes[i]));
    if (status == PAPI_OK)
        status = papi.start(*set);
    if (status == PAPI_OK)
        return 0;
    destroy(*set);
    return papi_failure(status, why);
}

int instr_papi_read(int set, long long *values)
{
    return papi.read(set, values);
}

void instr_papi_close(int set)
{
    papi.stop(set, NULL);
    destroy(set);
}

void instr_papi_end_thread(void)
{
    if (state == LOADED)
        papi.unregister_thread();
}

/* Component 0 is the processor's. */
const char *instr_papi_hardware_obstacle(void)
{
    static struct instr_error disabled;
    if (!load())
        return load_failure.text;
    const PAPI_component_info_t *component = papi.get_component_info(0);
    if (component && component->disabled && component->disabled_reason[0]) {
        instr_fail(&disabled, NULL, 0, "PAPI's %s component is disabled: %s", component->name,
                   component->disabled_reason);
        return disabled.text;
    }
    static const char *const obstacles[] = {
        [INSTR_PMU_NONE] = "the kernel offers no hardware counters, as in many virtual machines",
        [INSTR_PMU_USABLE] = NULL,
        [INSTR_PMU_MIXED] = "this processor has two kinds of core and an event counts on one kind "
                            "only; bind the program to the performance cores",
    };
    return obstacles[instr_pmu_state(INSTR_PMU_DIRECTORY)];
}

static void each_name_from(int code, int component, void (*visit)(const char *, void *),
                           void *context)
{
    for (int status = papi.enum_cmp_event(&code, PAPI_ENUM_FIRST, component); status == PAPI_OK;
         status = papi.enum_cmp_event(&code, PAPI_ENUM_EVENTS, component)) {
        char name[PAPI_HUGE_STR_LEN];
        if (papi.event_code_to_name(code, name) == PAPI_OK)
            visit(name, context);
    }
}

void instr_papi_each_name(void (*visit)(const char *name, void *context), void *context)
{
    if (!load())
        return;
    each_name_from(PAPI_PRESET_MASK, 0, visit, context);
    for (int component = 0; component < papi.num_components(); component++)
        each_name_from(PAPI_NATIVE_MASK, component, visit, context);
    instr_vec_each (event, &found_events)
        papi.event_name_to_code(event->name, &event->code);
}

static void adopt_spelling(const char *listed, void *typed)
{
    if (strcasecmp(listed, typed) == 0)
        memcpy(typed, listed, strlen(listed));
}

static void change_case(char *text, size_t length, int (*change)(int))
{
    for (size_t i = 0; i < length; i++)
        text[i] = (char)change((unsigned char)text[i]);
}

static bool look_up(const char *name, int *code, PAPI_event_info_t *info)
{
    return papi.event_name_to_code(name, code) == PAPI_OK &&
           papi.get_event_info(*code, info) == PAPI_OK;
}

/* A name as PAPI takes it. Each piece may grow by "=1", and the modes follow. */
struct spelling {
    char text[2 * INSTR_COUNTER_TEXT + sizeof ":u=1:k=1:h=1"];
    struct instr_modes modes; /* left out of the text */
    bool samples;
};

/* A letter such as E is a mask of some events, and a flag of the others. */
static bool is_mask(const char *name, const char *piece, int length)
{
    char text[INSTR_COUNTER_TEXT];
    snprintf(text, sizeof text, "%.*s:%.*s", (int)instr_piece_length(name), name, length, piece);
    int code;
    return length == 1 && look_up(text, &code, &(PAPI_event_info_t){0});
}

/* Corrects the letter case of `name` too. The processor's events and their masks are in capitals,
 * a PMU's prefix and modifiers are not. Other components' events are spelt as they list them. */
static void spell(char *name, struct spelling *spelling)
{
    *spelling = (struct spelling){0};
    if (strstr(name, ":::")) {
        instr_papi_each_name(adopt_spelling, name);
        memcpy(spelling->text, name, strlen(name));
        return;
    }
    size_t length = instr_piece_length(name);
    change_case(name, length, toupper);
    change_case(name, (size_t)(instr_counter_short_name(name) - name), tolower);
    char *end = mempcpy(spelling->text, name, length);
    for (char *piece = name + length; *piece++; piece += length) {
        length = instr_piece_length(piece);
        size_t key = strcspn(piece, ":=");
        change_case(piece, key, toupper);
        bool is_mode = instr_modes_add(&spelling->modes, piece);
        bool is_flag = instr_is_flag(piece) && !is_mask(name, piece, (int)length);
        if (is_mode || is_flag || piece[key] == '=')
            change_case(piece, key, tolower);
        spelling->samples |= instr_is_sampling_modifier(piece);
        if (!is_mode)
            end = stpcpy(mempcpy(end, piece - 1, length + 1), is_flag ? "=1" : "");
    }
}

/* Always both, since PAPI adds user mode to ":k=1" unless it is turned off. */
static void add_modes(struct spelling *spelling)
{
    unsigned counted = instr_modes_counted(spelling->modes);
    size_t length = strlen(spelling->text);
    snprintf(spelling->text + length, sizeof spelling->text - length, ":u=%d:k=%d%s",
             (counted & INSTR_IN_USER) != 0, (counted & INSTR_IN_KERNEL) != 0,
             counted & INSTR_IN_HYPERVISOR ? ":h=1" : "");
}

static bool is_kernel_event(const PAPI_event_info_t *info)
{
    return instr_starts_with(info->long_descr, "PERF_COUNT_SW_");
}

/* By default PAPI counts in user mode, where these never happen. */
static bool happens_in_kernel(const PAPI_event_info_t *info)
{
    return is_kernel_event(info) &&
           (strstr(info->long_descr, "_SWITCHES") || strstr(info->long_descr, "_MIGRATIONS"));
}

/* Returns why the modifiers would give a wrong count or do harm, or NULL. */
static const char *objection(const struct spelling *spelling, int code,
                             const PAPI_event_info_t *info)
{
    if (spelling->samples)
        return "that modifier would send the program signals; INSTR_SAMPLE samples it safely";
    if (!spelling->modes.on && !spelling->modes.off)
        return NULL;
    unsigned counted = instr_modes_counted(spelling->modes);
    if (IS_PRESET(code))
        return "a preset takes no modifier and counts in user mode; name a native event";
    if (!counted)
        return "its modifiers leave no mode to count in";
    if (is_kernel_event(info) && strstr(info->long_descr, "_CLOCK") &&
        counted != (INSTR_IN_USER | INSTR_IN_KERNEL))
        return "this clock runs in every mode; ru_utime and ru_stime tell them apart";
    return NULL;
}

/* The kernel gives each native event a descriptor. Other components are taken to do the same. */
static unsigned count_descriptors(const struct instr_counter *counter,
                                  const PAPI_event_info_t *info)
{
    if (counter->software_defined)
        return 0;
    return IS_PRESET(counter->code) ? info->count : 1;
}

static int try_counting(const struct instr_counter *counter, const PAPI_event_info_t *info,
                        struct instr_error *why)
{
    if (info->value_type == PAPI_VALUETYPE_ABSOLUTE)
        return instr_fail(why, NULL, 0,
                          "it is a level, and only running totals add up by call path");
    bool hardware = counter->component == 0 && !is_kernel_event(info);
    bool mixed = hardware && instr_pmu_state(INSTR_PMU_DIRECTORY) == INSTR_PMU_MIXED;
    int set;
    if (!mixed && instr_papi_open(&counter->code, 1, &set, why) == 0) {
        instr_papi_close(set);
        return 0;
    }
    if (hardware && instr_papi_hardware_obstacle())
        return instr_fail(why, NULL, 0, "%s", instr_papi_hardware_obstacle());
    if (IS_PRESET(counter->code) && info->count == 0)
        return instr_fail(why, NULL, 0, "PAPI does not define this preset for this processor");
    return -1;
}

static enum instr_lookup explain_unknown(const char *name, struct instr_error *why)
{
    /* A disabled component knows none of its names. */
    for (int i = 0; i < papi.num_components(); i++) {
        const PAPI_component_info_t *component = papi.get_component_info(i);
        size_t length = strlen(component->short_name);
        bool owns =
            strstr(name, ":::") ? strncasecmp(name, component->short_name, length) == 0 : i == 0;
        if (owns && component->disabled && component->disabled_reason[0]) {
            instr_fail(why, NULL, 0, "PAPI's %s component is disabled: %s", component->name,
                       component->disabled_reason);
            return INSTR_LOOKUP_UNAVAILABLE;
        }
    }
    return INSTR_LOOKUP_UNKNOWN;
}

enum instr_lookup instr_papi_find(const char *name, struct instr_counter *counter,
                                  struct instr_error *why)
{
    if (!load()) {
        *why = load_failure;
        return INSTR_LOOKUP_UNAVAILABLE;
    }
    *counter = (struct instr_counter){0};
    if ((size_t)snprintf(counter->name, sizeof counter->name, "%s", name) >= sizeof counter->name)
        return INSTR_LOOKUP_UNKNOWN;
    struct spelling spelling;
    spell(counter->name, &spelling);

    PAPI_event_info_t info = {0};
    if (!look_up(spelling.text, &counter->code, &info))
        return explain_unknown(name, why);
    const char *cause = objection(&spelling, counter->code, &info);
    if (cause) {
        instr_fail(why, NULL, 0, "%s", cause);
        return INSTR_LOOKUP_UNAVAILABLE;
    }
    if (spelling.modes.on || spelling.modes.off || happens_in_kernel(&info)) {
        add_modes(&spelling);
        if (!look_up(spelling.text, &counter->code, &(PAPI_event_info_t){0}))
            return INSTR_LOOKUP_UNKNOWN;
    }
    remember_event(spelling.text, counter->code);
    if (is_kernel_event(&info))
        change_case(counter->name, strlen(counter->name), tolower); /* as perf spells them */
    counter->component = papi.get_event_component(counter->code);
    counter->software_defined = instr_starts_with(counter->name, "sde:::");
    counter->descriptors = count_descriptors(counter, &info);
    snprintf(counter->description, sizeof counter->description, "%s%.230s",
             counter->software_defined ? INSTR_SOFTWARE_DEFINED : "", info.long_descr);
    snprintf(counter->unit, sizeof counter->unit, "%.31s", info.units[0] ? info.units : "#");
    return try_counting(counter, &info, why) == 0 ? INSTR_LOOKUP_FOUND : INSTR_LOOKUP_UNAVAILABLE;
}
