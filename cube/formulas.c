#include "cube/formulas.h"

#include "cube/counters.h"

uint32_t cube_formulas_recorded(const struct cube_formulas *formulas, uint32_t symbol)
{
    const char *name = instr_spec_name(formulas->spec, symbol);
    uint32_t similar = CUBE_NONE;
    for (uint32_t i = formulas->counter_count; i-- > 0;) {
        const char *recorded = cube_attr(&formulas->counters[i].attrs, CUBE_ATTR_COUNTER);
        if (strcmp(recorded, name) == 0)
            return i;
        /* A counter that the specification spells exactly stands for that name alone. */
        if (instr_counter_names_match(recorded, name) &&
            instr_keys_find_string(&formulas->spec->names, recorded) == INSTR_NO_KEY)
            similar = i;
    }
    return similar;
}

static void set_measured(struct cube_formulas *formulas, uint32_t symbol, uint32_t counter)
{
    struct cube_formula *formula = &formulas->by_symbol[symbol];
    if (formula->origin == CUBE_MEASURED || counter == CUBE_NONE)
        return;
    formula->origin = CUBE_MEASURED;
    formula->counter = counter;
    formula->partial = cube_attr(&formulas->counters[counter].attrs, CUBE_ATTR_PARTIAL) != NULL;
    formula->weights = instr_alloc(formulas->counter_count, sizeof *formula->weights);
    formula->weights[counter] = 1;
}

/* Passes measured values along the `measure` lines, in one direction. */
static void follow_aliases(struct cube_formulas *formulas, bool from_alias)
{
    const struct instr_spec *spec = formulas->spec;
    for (size_t i = 0; i < spec->statements.count; i++) {
        const struct instr_spec_statement *statement = spec->statements.items[i];
        if (statement->kind != INSTR_SPEC_MEASURE)
            continue;
        uint32_t alias = statement->symbol, counter = statement->terms.items[0].symbol;
        const struct cube_formula *source = &formulas->by_symbol[from_alias ? alias : counter];
        if (source->origin == CUBE_MEASURED)
            set_measured(formulas, from_alias ? counter : alias, source->counter);
    }
}

static void resolve(struct cube_formulas *formulas, uint32_t symbol);

const struct cube_formula *cube_formulas_term(struct cube_formulas *formulas,
                                              const struct instr_spec_statement *statement,
                                              uint32_t symbol)
{
    const struct cube_formula *formula = &formulas->by_symbol[symbol];
    if (statement->kind == INSTR_SPEC_COMPUTE &&
        instr_spec_is_measurable(&formulas->spec->symbols.items[symbol]))
        return formula->origin == CUBE_MEASURED ? formula : NULL;
    resolve(formulas, symbol);
    return formula->origin == CUBE_VOID ? NULL : formula;
}

/* A sum may do with some of its terms. A difference needs them all, and whole. */
static bool evaluate(struct cube_formulas *formulas, const struct instr_spec_statement *statement,
                     bool allow_partial)
{
    struct cube_formula result = {
        .origin = statement->kind == INSTR_SPEC_COMPOSE ? CUBE_COMPOSED : CUBE_COMPUTED,
        .counter = CUBE_NONE,
        .statement = statement,
        .weights = instr_alloc(formulas->counter_count, sizeof(double)),
    };
    for (size_t i = 0; i < statement->terms.count; i++) {
        struct instr_spec_term term = statement->terms.items[i];
        const struct cube_formula *value = cube_formulas_term(formulas, statement, term.symbol);
        allow_partial &= !term.subtracted;
        result.partial |= !value || value->partial;
        if (!value)
            continue;
        if (result.counter == CUBE_NONE)
            result.counter = value->counter;
        for (uint32_t counter = 0; counter < formulas->counter_count; counter++)
            result.weights[counter] += (term.subtracted ? -1 : 1) * value->weights[counter];
    }
    if (result.counter == CUBE_NONE || (result.partial && !allow_partial)) {
        free(result.weights);
        return false;
    }
    formulas->by_symbol[statement->symbol] = result;
    return true;
}

static void resolve(struct cube_formulas *formulas, uint32_t symbol)
{
    static const struct {
        enum instr_spec_kind kind;
        bool allow_partial;
    } preference[] = {
        {INSTR_SPEC_COMPUTE, false}, {INSTR_SPEC_COMPOSE, true}, {INSTR_SPEC_COMPUTE, true}};

    if (formulas->by_symbol[symbol].origin != CUBE_UNRESOLVED)
        return;
    for (size_t i = 0; i < INSTR_COUNT(preference); i++)
        for (const struct instr_spec_statement *statement =
                 formulas->spec->symbols.items[symbol].first[preference[i].kind];
             statement; statement = statement->alternative)
            if (evaluate(formulas, statement, preference[i].allow_partial))
                return;
    formulas->by_symbol[symbol].origin = CUBE_VOID;
}

void cube_formulas_resolve(struct cube_formulas *formulas)
{
    uint32_t count = (uint32_t)formulas->spec->symbols.count;
    formulas->by_symbol = instr_alloc(count, sizeof *formulas->by_symbol);
    for (uint32_t symbol = 0; symbol < count; symbol++)
        set_measured(formulas, symbol, cube_formulas_recorded(formulas, symbol));
    /* A counter recorded under one alias also serves under its own name, and its other aliases. */
    follow_aliases(formulas, true);
    follow_aliases(formulas, false);
    for (uint32_t symbol = 0; symbol < count; symbol++)
        resolve(formulas, symbol);
}

void cube_formulas_free(struct cube_formulas *formulas)
{
    for (size_t symbol = 0; symbol < formulas->spec->symbols.count; symbol++)
        free(formulas->by_symbol[symbol].weights);
    free(formulas->by_symbol);
}
