#include "tools/counters/counters.h"

#include "common/cli.h"
#include "common/terminal.h"
#include "common/text.h"
#include "measurement/counters/kernel.h"
#include "measurement/counters/wish.h"

struct section {
    const char *title; /* NULL once it is printed */
    bool presets, quiet;
    size_t count;
};

static void print_row(struct section *section, const char *name, const char *meaning)
{
    section->count++;
    if (section->quiet)
        return;
    if (section->title)
        printf("\n%s%s%s\n", instr_style(stdout, INSTR_BOLD), section->title,
               instr_style(stdout, INSTR_PLAIN));
    section->title = NULL;
    instr_cli_help_row(stdout, name, meaning);
}

static void print_if_countable(const char *name, void *context)
{
    struct section *section = context;
    struct instr_counter counter;
    struct instr_error why;
    if (instr_starts_with(name, "PAPI_") == section->presets &&
        instr_papi_find(name, &counter, &why) == INSTR_LOOKUP_FOUND)
        print_row(section, counter.name, counter.description);
}

static void ignore(const char *message)
{
    (void)message;
}

static void print_definition(struct section *section, const struct instr_spec *spec,
                             uint32_t symbol)
{
    const char *name = instr_spec_name(spec, symbol);
    struct instr_counter_wish wish = {.spec = spec, .report = ignore};
    instr_counter_wish_add(&wish, name);
    struct instr_text meaning = {0};
    const struct instr_spec_statement *described =
        spec->symbols.items[symbol].first[INSTR_SPEC_DESCRIBE];
    if (described)
        instr_text_printf(&meaning, "%s ", described->text);
    if (wish.counters.count == 1 && strcmp(wish.counters.items[0].name, name) == 0) {
        instr_text_add(&meaning, described ? "" : wish.counters.items[0].description);
    } else {
        instr_text_add(&meaning, "Counts");
        instr_vec_each (counter, &wish.counters)
            instr_text_printf(&meaning, " %s", counter->name);
    }
    if (wish.counters.count > 0)
        print_row(section, name, meaning.data ? meaning.data : "");
    instr_text_free(&meaning);
    instr_vec_free(&wish.counters);
}

static void print_definitions(const struct instr_spec *spec)
{
    struct section section = {.title = "Aliases, groups and formulas"};
    bool *printed = instr_alloc(spec->symbols.count, sizeof *printed);
    for (size_t i = 0; i < spec->statements.count; i++) {
        const struct instr_spec_statement *statement = spec->statements.items[i];
        if (statement->kind == INSTR_SPEC_DESCRIBE || printed[statement->symbol])
            continue;
        printed[statement->symbol] = true;
        print_definition(&section, spec, statement->symbol);
    }
    free(printed);
}

void instr_counters_list(const struct instr_spec *spec, bool all)
{
    const char *obstacle = instr_papi_hardware_obstacle();
    printf("Hardware counters: %s%s.\n", obstacle ? "none; " : "available",
           obstacle ? obstacle : "");

    struct section kernel = {.title = "The kernel's counts"};
    for (const struct instr_kernel_counter *counter = instr_kernel_counters; counter->name;
         counter++)
        print_row(&kernel, counter->name, counter->description);

    struct section presets = {.title = "PAPI presets", .presets = true};
    instr_papi_each_name(print_if_countable, &presets);
    print_definitions(spec);

    struct section natives = {.title = "Native events", .quiet = !all};
    instr_papi_each_name(print_if_countable, &natives);
    if (!all && natives.count > 0)
        printf("\n--all adds %zu native events.\n", natives.count);
    fflush(stdout);
    instr_say("next: INSTR_METRICS=%s ./app", obstacle ? "page-faults,task-clock" : "IPC");
}
