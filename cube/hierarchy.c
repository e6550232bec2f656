/* Arranges a cube's counters in the trees of a specification. */
#include "cube/counters.h"

#include "common/input.h"
#include "common/lines.h"
#include "common/text.h"
#include "common/variables.h"
#include "cube/formulas.h"

struct builder {
    struct cube *cube;
    const struct instr_spec *spec;
    struct cube_formulas formulas;
    INSTR_VEC(struct cube_metric) counters;
    cube_id *counter_ids; /* where each went; CUBE_NONE until then */
    bool *shown;          /* by counter: a node of another name has its value */
    cube_id *symbol_ids;
    struct instr_keys taken; /* unique names that detached metrics will need again */
};

/* Score-P's files do not mark their counters, but they bear names that we know. */
static bool is_unmarked_counter(const struct cube_metric *metric, const struct instr_spec *spec)
{
    if (metric->parent != CUBE_NONE || metric->links.first_child != CUBE_NONE ||
        metric->aggregation != CUBE_SUM || !metric->integer ||
        cube_attr(&metric->attrs, CUBE_ATTR_ORIGIN) || cube_attr(&metric->attrs, CUBE_ATTR_COUNTER))
        return false;
    uint32_t symbol = instr_keys_find_string(&spec->names, metric->name);
    return symbol != INSTR_NO_KEY &&
           (spec->symbols.items[symbol].is_counter || spec->symbols.items[symbol].is_operand);
}

static bool mark_counters(struct cube *cube, const struct instr_spec *spec)
{
    bool any = false;
    for (cube_id id = 0; id < cube->metric_count; id++) {
        struct cube_metric *metric = &cube->metrics[id];
        if (is_unmarked_counter(metric, spec))
            cube_set_attr(cube, &metric->attrs, CUBE_ATTR_COUNTER, metric->name);
        any = any || cube_attr(&metric->attrs, CUBE_ATTR_COUNTER);
    }
    return any;
}

static bool is_counter(const struct cube_metric *metric)
{
    return metric->aggregation == CUBE_SUM && cube_attr(&metric->attrs, CUBE_ATTR_COUNTER);
}

static bool is_foreign_ratio(const struct cube_metric *metric)
{
    return metric->aggregation == CUBE_RATIO && !cube_attr(&metric->attrs, CUBE_ATTR_ORIGIN);
}

/* PAPI accepts any name for a software-defined event, in case the program registers it later. One
 * that never counted cannot be told from one that never existed. */
static bool was_never_defined(const struct cube *cube, const struct cube_metric *counter)
{
    return instr_starts_with(counter->description, INSTR_SOFTWARE_DEFINED) &&
           !exchange_any(cube->band.exchange, counter->row_slots > 0);
}

/* Puts back the ordinary metrics, sets the counters aside, and drops an earlier hierarchy. */
static void sort_metrics(struct builder *builder, struct cube_metric *old, uint32_t count)
{
    for (cube_id id = 0; id < count; id++) {
        struct cube_metric metric = old[id];
        if (is_counter(&metric) && !was_never_defined(builder->cube, &metric)) {
            instr_vec_push(&builder->counters, metric);
        } else if (is_counter(&metric) || cube_attr(&metric.attrs, CUBE_ATTR_ORIGIN)) {
            cube_discard_metric(&old[id]);
            old[id] = (struct cube_metric){.name = metric.name};
            continue;
        } else if (!is_foreign_ratio(&metric)) {
            if (metric.parent != CUBE_NONE)
                metric.parent = cube_find_metric(builder->cube, old[metric.parent].name);
            cube_restore_metric(builder->cube, &metric);
        }
        instr_keys_add_string(&builder->taken, metric.name);
    }
}

static void restore_foreign_ratios(struct cube *cube, struct cube_metric *old, uint32_t count)
{
    for (cube_id id = 0; id < count; id++) {
        struct cube_metric metric = old[id];
        if (!is_foreign_ratio(&metric))
            continue;
        metric.parent = CUBE_NONE;
        metric.numerator = cube_find_metric(cube, old[metric.numerator].name);
        metric.denominator = cube_find_metric(cube, old[metric.denominator].name);
        if (metric.numerator != CUBE_NONE && metric.denominator != CUBE_NONE)
            cube_restore_metric(cube, &metric);
        else
            cube_discard_metric(&metric);
    }
}

static const char *description_of(const struct builder *builder, uint32_t symbol)
{
    const struct instr_spec_statement *statement =
        builder->spec->symbols.items[symbol].first[INSTR_SPEC_DESCRIBE];
    return statement ? statement->text : NULL;
}

/* Adds a metric for a symbol, under a unique name that no other has or will need. */
static cube_id add_named(struct builder *builder, uint32_t symbol, struct cube_metric metric,
                         const char *origin, const char *formula)
{
    struct cube *cube = builder->cube;
    char *name = cube_unique_name(cube, instr_spec_name(builder->spec, symbol));
    while (instr_keys_find_string(&builder->taken, name) != INSTR_NO_KEY) {
        char *longer = instr_format("%s_", name);
        free(name);
        name = cube_unique_name(cube, longer);
        free(longer);
    }
    metric.name = name;
    if (description_of(builder, symbol))
        metric.description = description_of(builder, symbol);
    cube_id id = cube_add_metric(cube, &metric);
    cube_set_attr(cube, &cube->metrics[id].attrs, CUBE_ATTR_ORIGIN, origin);
    cube_set_attr(cube, &cube->metrics[id].attrs, CUBE_ATTR_FORMULA, formula);
    free(name);
    return id;
}

static cube_id restore_counter(struct builder *builder, uint32_t counter, cube_id parent)
{
    struct cube *cube = builder->cube;
    struct cube_metric metric = builder->counters.items[counter];
    metric.parent = parent;
    metric.hidden = parent == CUBE_NONE && builder->shown[counter];
    builder->counter_ids[counter] = cube_restore_metric(cube, &metric);
    return builder->counter_ids[counter];
}

static void fill_rows(struct builder *builder, cube_id metric, const double *weights)
{
    struct cube *cube = builder->cube;
    double *room = NULL;
    for (size_t i = 0; i < builder->counters.count; i++) {
        const struct cube_metric *counter = &builder->counters.items[i];
        for (cube_id cnode = 0; weights[i] != 0 && cnode < counter->row_slots; cnode++) {
            const double *counts = cube_metric_row(cube, counter, cnode, &room);
            if (!counts)
                continue;
            double *row = cube_writable_row(cube, metric, cnode);
            for (cube_id location = 0; location < cube->band.count; location++)
                row[location] += weights[i] * counts[location];
            cube_pack_row(cube, metric, cnode);
        }
    }
    free(room);
}

static void mark_partial(struct builder *builder, cube_id id, const struct cube_formula *formula)
{
    const struct instr_spec_statement *statement = formula->statement;
    struct instr_text text = {0};
    for (size_t i = 0; statement && i < statement->terms.count; i++) {
        uint32_t symbol = statement->terms.items[i].symbol;
        const struct cube_formula *term = cube_formulas_term(&builder->formulas, statement, symbol);
        if (!term || term->partial)
            instr_text_printf(&text, "%s %s%s", text.length ? "," : "lacks", term ? "part of " : "",
                              instr_spec_name(builder->spec, symbol));
    }
    const struct cube_attrs *own = &builder->counters.items[formula->counter].attrs;
    cube_set_attr(builder->cube, &builder->cube->metrics[id].attrs, CUBE_ATTR_PARTIAL,
                  statement ? text.data : cube_attr(own, CUBE_ATTR_PARTIAL));
    instr_text_free(&text);
}

static cube_id add_derived(struct builder *builder, uint32_t symbol, cube_id parent)
{
    static const char *const origins[] = {
        [CUBE_MEASURED] = "measured", [CUBE_COMPOSED] = "composed", [CUBE_COMPUTED] = "computed"};
    const struct cube_formula *formula = &builder->formulas.by_symbol[symbol];
    const struct cube_metric *counter = &builder->counters.items[formula->counter];
    const char *text = formula->statement ? formula->statement->text
                                          : cube_attr(&counter->attrs, CUBE_ATTR_COUNTER);
    char *title =
        instr_format("%s%s", formula->partial ? "~" : "", instr_spec_name(builder->spec, symbol));
    struct cube_metric metric = {
        .title = title,
        .unit = strcmp(counter->unit, "#") == 0 ? "occ" : counter->unit,
        .description = formula->statement ? text : counter->description,
        .parent = parent,
        .integer = counter->integer,
    };
    cube_id id = add_named(builder, symbol, metric, origins[formula->origin], text);
    free(title);
    fill_rows(builder, id, formula->weights);
    if (formula->partial)
        mark_partial(builder, id, formula);
    builder->shown[formula->counter] |= formula->origin == CUBE_MEASURED;
    return id;
}

static void place(struct builder *builder, uint32_t symbol, cube_id parent)
{
    if (builder->formulas.by_symbol[symbol].origin == CUBE_VOID ||
        builder->symbol_ids[symbol] != CUBE_NONE)
        return;
    uint32_t counter = cube_formulas_recorded(&builder->formulas, symbol);
    cube_id id;
    if (counter != CUBE_NONE && builder->counter_ids[counter] == CUBE_NONE) {
        id = restore_counter(builder, counter, parent);
        builder->cube->metrics[id].hidden = false;
    } else {
        id = add_derived(builder, symbol, parent);
    }
    builder->symbol_ids[symbol] = id;

    const struct instr_spec_statement *parts =
        builder->spec->symbols.items[symbol].first[INSTR_SPEC_COMPOSE];
    for (size_t i = 0; parts && i < parts->terms.count; i++)
        if (builder->spec->symbols.items[parts->terms.items[i].symbol].parent == symbol)
            place(builder, parts->terms.items[i].symbol, id);
}

/* A ratio may also use a metric that is no counter, such as time. A partial one would mislead. */
static cube_id ratio_operand(const struct builder *builder, uint32_t symbol)
{
    const struct cube_formula *formula = &builder->formulas.by_symbol[symbol];
    if (formula->partial)
        return CUBE_NONE;
    if (builder->symbol_ids[symbol] != CUBE_NONE)
        return builder->symbol_ids[symbol];
    if (formula->origin == CUBE_MEASURED)
        return builder->counter_ids[formula->counter];
    cube_id id = cube_find_metric(builder->cube, instr_spec_name(builder->spec, symbol));
    return id != CUBE_NONE && builder->cube->metrics[id].aggregation == CUBE_SUM ? id : CUBE_NONE;
}

static bool add_ratio(struct builder *builder, const struct instr_spec_statement *statement)
{
    struct cube_metric metric = {
        .title = instr_spec_name(builder->spec, statement->symbol),
        .description = statement->text,
        .parent = CUBE_NONE,
        .aggregation = CUBE_RATIO,
        .numerator = ratio_operand(builder, statement->terms.items[0].symbol),
        .denominator = ratio_operand(builder, statement->terms.items[1].symbol),
    };
    if (metric.numerator == CUBE_NONE || metric.denominator == CUBE_NONE)
        return false;
    metric.unit = strcmp(builder->cube->metrics[metric.denominator].unit, "sec") == 0 ? "1/s" : "";
    add_named(builder, statement->symbol, metric, "ratio", statement->text);
    return true;
}

static void place_all(struct builder *builder)
{
    const struct instr_spec *spec = builder->spec;
    for (size_t i = 0; i < spec->statements.count; i++) {
        const struct instr_spec_statement *statement = spec->statements.items[i];
        if ((statement->kind == INSTR_SPEC_COMPOSE || statement->kind == INSTR_SPEC_COMPUTE) &&
            spec->symbols.items[statement->symbol].parent == INSTR_SPEC_NONE)
            place(builder, statement->symbol, CUBE_NONE);
    }
    for (uint32_t counter = 0; counter < builder->counters.count; counter++)
        if (builder->counter_ids[counter] == CUBE_NONE)
            restore_counter(builder, counter, CUBE_NONE);
    for (size_t symbol = 0; symbol < spec->symbols.count; symbol++) {
        const struct instr_spec_statement *ratio =
            spec->symbols.items[symbol].first[INSTR_SPEC_RATIO];
        while (ratio && !add_ratio(builder, ratio))
            ratio = ratio->alternative;
    }
}

static void build(struct cube *cube, const struct instr_spec *spec)
{
    struct builder builder = {.cube = cube, .spec = spec};
    uint32_t old_count;
    struct cube_metric *old = cube_detach_metrics(cube, &old_count);
    sort_metrics(&builder, old, old_count);

    builder.formulas = (struct cube_formulas){
        .spec = spec,
        .counters = builder.counters.items,
        .counter_count = (uint32_t)builder.counters.count,
    };
    builder.counter_ids = cube_new_ids(builder.counters.count);
    builder.shown = instr_alloc(builder.counters.count, sizeof *builder.shown);
    builder.symbol_ids = cube_new_ids(spec->symbols.count);
    cube_formulas_resolve(&builder.formulas);
    place_all(&builder);
    restore_foreign_ratios(cube, old, old_count);

    cube_formulas_free(&builder.formulas);
    instr_vec_free(&builder.counters);
    instr_keys_free(&builder.taken);
    free(builder.counter_ids);
    free(builder.shown);
    free(builder.symbol_ids);
    free(old);
}

/* Leaves a file's text in `text`, for the caller to free. */
static int load_spec(struct instr_spec *spec, const struct cube *cube, const char *path,
                     char **text, size_t *size, struct instr_error *err)
{
    if (!path)
        path = instr_variable_text(INSTR_VAR_METRICS_SPEC);
    if (path) {
        *text = instr_read_file(path, INSTR_TEXT_FILE_LIMIT, size, err);
        return *text ? instr_spec_parse(spec, path, *text, *size, err) : -1;
    }
    const struct cube_member *kept = cube_member(cube, CUBE_MEMBER_SPEC);
    if (kept)
        return instr_spec_parse(spec, CUBE_MEMBER_SPEC, kept->data, kept->size, err);
    return instr_spec_load(spec, NULL, err);
}

int cube_build_hierarchy(struct cube *cube, const char *spec_path, struct instr_error *err)
{
    struct instr_spec spec;
    char *text = NULL;
    size_t size = 0;
    int rc = load_spec(&spec, cube, spec_path, &text, &size, err);
    if (rc == 0) {
        if (mark_counters(cube, &spec)) {
            build(cube, &spec);
            if (text)
                cube_set_member(cube, CUBE_MEMBER_SPEC, text, size);
        }
        instr_spec_free(&spec);
    }
    free(text);
    return rc;
}
