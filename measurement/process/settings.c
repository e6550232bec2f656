#include "measurement/process/settings.h"

#include "common/filter.h"
#include "common/input.h"
#include "common/install.h"
#include "common/launcher.h"
#include "common/path.h"
#include "common/text.h"
#include "common/variables.h"
#include "measurement/process/process.h"
#include "measurement/process/shelter.h"
#include "common/thread_id.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { LONGEST_METADATA = 4096 };

static struct instr_settings settings;
static struct instr_error filter_error, size_error, budget_error, window_error;

/* Where Autoconf, Libtool, CMake, Meson, SCons and Waf put the programs that they try. */
static const char *const build_tests[] = {
    "*/conftest",     "*/lt-conftest",     "*/cmTC_*",        "*/CMakeFiles/*",
    "*/sanitycheck*", "*/meson-private/*", "*/.sconf_temp/*", "*/.conf_check_*",
};

static bool is_build_test(void)
{
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path - 1);
    if (length < 0)
        length = snprintf(path, sizeof path, "/%s", settings.program);
    path[length] = '\0';
    for (size_t i = 0; i < INSTR_COUNT(build_tests); i++)
        if (fnmatch(build_tests[i], path, 0) == 0)
            return true;
    /* Autoconf's very first test keeps the compiler's default name. */
    return strcmp(settings.program, "a.out") == 0 && instr_path_exists("confdefs.h");
}

/* Defined if code that was built with --instr-memory is loaded. */
extern void instr_memory_barrier(void) __attribute__((weak, visibility("default")));

static enum instr_mode choose_mode(void)
{
    if (instr_variable_is(INSTR_VAR_MODE, "off"))
        return INSTR_MODE_OFF;
    if (is_build_test()) {
        if (settings.informs)
            instr_say("%s is a build system's test program: not measured", settings.program);
        return INSTR_MODE_OFF;
    }
    /* A memory run's events are dropped at its end, so they should take no room. */
    if (instr_memory_barrier)
        return INSTR_MODE_PROFILE;
    return instr_variable_is(INSTR_VAR_MODE, "profile") ? INSTR_MODE_PROFILE : INSTR_MODE_TRACE;
}

static enum instr_buffer choose_buffer(void)
{
    if (instr_variable_is(INSTR_VAR_BUFFER, "mapped"))
        return INSTR_BUFFER_MAPPED;
    return instr_variable_is(INSTR_VAR_BUFFER, "memory") ? INSTR_BUFFER_MEMORY : INSTR_BUFFER_AUTO;
}

static uint64_t choose_max_size(void)
{
    const char *text = instr_variable_text(INSTR_VAR_MAX_SIZE);
    uint64_t bytes;
    if (text && instr_parse_size(text, &bytes))
        return bytes;
    if (text)
        instr_fail(&size_error, NULL, 0, "INSTR_MAX_SIZE takes a size such as 500M, not '%s'",
                   text);
    return UINT64_MAX;
}

static void choose_budget(void)
{
    const char *text = instr_variable_text(INSTR_VAR_BUDGET);
    settings.launched_size = instr_launcher().size > 0 ? (uint32_t)instr_launcher().size : 0;
    if (text && strcasecmp(text, "none") == 0) {
        settings.budget = UINT64_MAX;
    } else if (!text || !instr_parse_size(text, &settings.budget) || settings.budget == 0) {
        settings.budget = UINT64_C(8) << 30;
        settings.least_share = 32 << 20;
        if (text)
            instr_fail(&budget_error, NULL, 0,
                       "INSTR_BUDGET takes a size such as 500M, or none, not '%s'", text);
    }
}

static void choose_window(void)
{
    const char *text = instr_variable_text(INSTR_VAR_WINDOW);
    if (!text || instr_parse_stretch(text, &settings.window_from, &settings.window_to))
        return;
    settings.window_from = settings.window_to = 0;
    instr_fail(&window_error, NULL, 0,
               "INSTR_WINDOW takes two times, the earlier first, such as 60s-90s, not '%s'", text);
}

static void find_helpers(void)
{
    char *directory = instr_install_path(INSTR_LIB_DIR, NULL);
    if (!directory || asprintf(&settings.sealer, "%s/instr-sealer", directory) < 0)
        settings.sealer = NULL;
    if (!directory || asprintf(&settings.keeper, "%s/instr-keeper", directory) < 0)
        settings.keeper = NULL;
    free(directory);
}

static void load(void *unused)
{
    (void)unused;
    snprintf(settings.program, sizeof settings.program, "%s", program_invocation_short_name);
    settings.informs = instr_variable_is(INSTR_VAR_INFO, "on");
    settings.is_first_rank = instr_launcher().rank <= 0;
    settings.mode = choose_mode();
    if (settings.mode == INSTR_MODE_OFF)
        return;

    settings.throttles = instr_variable_is(INSTR_VAR_THROTTLE, "on");
    settings.buffer = choose_buffer();
    settings.max_size = choose_max_size();
    choose_budget();
    choose_window();
    find_helpers();
    if (instr_wish_init(&settings.wish, instr_variable_text(INSTR_VAR_DIR), settings.program) < 0)
        settings.wish_errno = errno;
    const char *filter = instr_variable_text(INSTR_VAR_FILTER);
    if (filter)
        settings.filter = instr_filter_load(filter, &filter_error);
}

const struct instr_settings *instr_settings(void)
{
    static atomic_bool is_loaded;
    static _Atomic pid_t loader;
    if (atomic_load_explicit(&is_loaded, memory_order_acquire) || !instr_process_is_ready())
        return &settings;

    INSTR_SHELTERED(shelter);
    pid_t first = 0;
    if (atomic_compare_exchange_strong(&loader, &first, instr_thread_id())) {
        instr_call_with_room(load, NULL);
        atomic_store(&is_loaded, true);
    }
    /* The loader itself comes back here if a wrapper of malloc asks for the mode. */
    while (first != instr_thread_id() && !atomic_load(&is_loaded))
        instr_pause();
    return &settings;
}

enum instr_mode instr_mode(void)
{
    return instr_settings()->mode;
}

static void say(const char *message)
{
    instr_say_once("%s", message);
}

void instr_settings_complain(void)
{
    instr_variables_check(say);
    if (size_error.text[0])
        instr_say_once("%s; there is no limit", size_error.text);
    if (budget_error.text[0])
        instr_say_once("%s; the default holds", budget_error.text);
    if (window_error.text[0])
        instr_say_once("%s; all of the run is traced", window_error.text);
    if (filter_error.text[0])
        instr_say_once("%s; INSTR_FILTER is ignored", filter_error.text);
}

static void read_command_line(char text[LONGEST_METADATA])
{
    size_t length = instr_read_kernel_file("/proc/self/cmdline", text, LONGEST_METADATA);
    for (size_t i = 0; i + 1 < length; i++)
        if (!text[i])
            text[i] = ' ';
}

static void list_variables(char text[LONGEST_METADATA])
{
    size_t used = 0;
    text[0] = '\0';
    for (size_t i = 0; i < INSTR_VARIABLE_COUNT && used < LONGEST_METADATA; i++) {
        const char *name = instr_variables[i].name, *value = getenv(name);
        if (value && instr_variables[i].meaning)
            used += (size_t)snprintf(text + used, LONGEST_METADATA - used, "%s%s=%s",
                                     used ? " " : "", name, value);
    }
}

void instr_settings_journal(void)
{
    char text[LONGEST_METADATA];
    if (instr_memory_barrier)
        instr_process_describe(INSTR_META_MEMORY_RUN, "on");
    instr_process_describe(INSTR_META_PROGRAM, settings.program);
    read_command_line(text);
    instr_process_describe(INSTR_META_COMMAND, text);
    list_variables(text);
    instr_process_describe(INSTR_META_SETTINGS, text);
}
