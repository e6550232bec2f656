#include "tools/counters/counters.h"

#include "common/cli.h"
#include "common/text.h"
#include "measurement/counters/kernel.h"
#include "measurement/counters/wish.h"

struct section {
    struct instr_table table;
    bool presets;
};

static void add_row(struct instr_table *table, const char *name, const char *meaning)
{
    instr_table_add(table, instr_cell_text(name), instr_cell_text(meaning));
}

static void print_section(const char *title, struct instr_table *table)
{
    if (table->cells.count > 0)
        instr_print_heading(stdout, "%s", title);
    instr_table_print(table, stdout);
}

static void add_if_countable(const char *name, void *context)
{
    struct section *section = context;
    struct instr_counter counter;
    struct instr_error why;
    if (instr_starts_with(name, "PAPI_") == section->presets &&
        instr_papi_find(name, &counter, &why) == INSTR_LOOKUP_FOUND)
        add_row(&section->table, counter.name, counter.description);
}

static void ignore(const char *message)
{
    (void)message;
}

static void add_definition(struct instr_table *table, const struct instr_spec *spec,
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
        add_row(table, name, meaning.data ? meaning.data : "");
    instr_text_free(&meaning);
    instr_vec_free(&wish.counters);
}

static void print_definitions(const struct instr_spec *spec)
{
    struct instr_table table = instr_cli_help_table();
    bool *printed = instr_alloc(spec->symbols.count, sizeof *printed);
    for (size_t i = 0; i < spec->statements.count; i++) {
        const struct instr_spec_statement *statement = spec->statements.items[i];
        if (statement->kind == INSTR_SPEC_DESCRIBE || printed[statement->symbol])
            continue;
        printed[statement->symbol] = true;
        add_definition(&table, spec, statement->symbol);
    }
    print_section("Aliases, groups and formulas", &table);
    free(printed);
}

void instr_counters_list(const struct instr_spec *spec, bool all)
{
    const char *obstacle = instr_papi_hardware_obstacle();
    printf("Hardware counters: %s%s.\n", obstacle ? "none; " : "available",
           obstacle ? obstacle : "");

    struct instr_table kernel = instr_cli_help_table();
    for (const struct instr_kernel_counter *counter = instr_kernel_counters; counter->name;
         counter++)
        add_row(&kernel, counter->name, counter->description);
    print_section("The kernel's counts", &kernel);

    struct section presets = {instr_cli_help_table(), .presets = true};
    instr_papi_each_name(add_if_countable, &presets);
    print_section("PAPI presets", &presets.table);
    print_definitions(spec);

    struct section natives = {instr_cli_help_table(), .presets = false};
    instr_papi_each_name(add_if_countable, &natives);
    size_t count = natives.table.cells.count / natives.table.column_count;
    if (all)
        print_section("Native events", &natives.table);
    else if (count > 0)
        printf("\n--all adds %zu native events.\n", count);
    instr_table_free(&natives.table);
    fflush(stdout);
    instr_say("next: INSTR_METRICS=%s ./app", obstacle ? "page-faults,task-clock" : "IPC");
}
