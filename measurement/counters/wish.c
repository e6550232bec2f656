#include "measurement/counters/wish.h"

#include "common/suggest.h"
#include "measurement/counters/kernel.h"
#include "measurement/counters/modifier.h"

#include <stdarg.h>
#include <stdio.h>

#define SEPARATORS ", \t\r\n"

__attribute__((format(printf, 2, 3))) static void report(const struct instr_counter_wish *wish,
                                                         const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    wish->report(message);
}

/* Copies `name` without the modifiers at its end. Returns them, with their colon, or "". */
static const char *split_modifiers(const char *name, char base[INSTR_COUNTER_TEXT])
{
    const char *modifiers = name + instr_piece_length(name);
    for (const char *at = modifiers; *at;) {
        bool is_modifier = instr_is_modifier(++at);
        at += instr_piece_length(at);
        modifiers = is_modifier ? modifiers : at;
    }
    snprintf(base, INSTR_COUNTER_TEXT, "%.*s", (int)(modifiers - name), name);
    return modifiers;
}

/* With a modifier, even a name such as page-faults is PAPI's to count. */
static enum instr_lookup find_in_papi(const char *name, struct instr_counter *counter,
                                      struct instr_error *why)
{
    char base[INSTR_COUNTER_TEXT];
    const char *modifiers = split_modifiers(name, base);
    enum instr_lookup found = instr_papi_find(name, counter, why);
    /* Other components have no modes, and may accept any name. */
    bool is_foreign = *modifiers && strstr(name, ":::") && !strchr(modifiers, '=') &&
                      instr_modes_add(&(struct instr_modes){0}, modifiers + 1);
    if (!*modifiers || (found != INSTR_LOOKUP_UNKNOWN && !is_foreign))
        return found;
    if (!instr_kernel_counter_find(base) &&
        instr_papi_find(base, counter, why) == INSTR_LOOKUP_UNKNOWN)
        return INSTR_LOOKUP_UNKNOWN;
    instr_fail(why, NULL, 0, "%s cannot be counted with the modifier %s", base, modifiers);
    return INSTR_LOOKUP_UNAVAILABLE;
}

enum instr_lookup instr_counter_find(const char *name, struct instr_counter *counter,
                                     struct instr_error *why)
{
    const struct instr_kernel_counter *kernel = instr_kernel_counter_find(name);
    if (!kernel)
        return find_in_papi(name, counter, why);
    *counter = (struct instr_counter){.kernel = kernel};
    snprintf(counter->name, sizeof counter->name, "%s", kernel->name);
    snprintf(counter->description, sizeof counter->description, "%s", kernel->description);
    snprintf(counter->unit, sizeof counter->unit, "%s", kernel->unit);
    return INSTR_LOOKUP_FOUND;
}

static void keep(struct instr_counter_wish *wish, const struct instr_counter *counter)
{
    instr_vec_each (other, &wish->counters)
        if (strcmp(other->name, counter->name) == 0 ||
            (other->kernel == counter->kernel && other->code == counter->code && !counter->kernel))
            return;
    if (instr_vec_try_reserve(&wish->counters, wish->counters.count + 1))
        wish->counters.items[wish->counters.count++] = *counter;
    else
        report(wish, "counter %s is left out: out of memory", counter->name);
}

/* Names of the specification */

static bool is_defined(const struct instr_spec_symbol *symbol)
{
    for (int kind = 0; kind < INSTR_SPEC_KIND_COUNT; kind++)
        if (symbol->first[kind] && kind != INSTR_SPEC_DESCRIBE)
            return true;
    return false;
}

static uint32_t find_defined(const struct instr_spec *spec, const char *name)
{
    uint32_t exact = instr_keys_find_string(&spec->names, name);
    if (exact != INSTR_SPEC_NONE && is_defined(&spec->symbols.items[exact]))
        return exact;
    if (instr_counter_short_name(name) != name)
        return INSTR_SPEC_NONE;
    for (uint32_t symbol = 0; symbol < spec->symbols.count; symbol++)
        if (is_defined(&spec->symbols.items[symbol]) &&
            instr_counter_names_match(name, instr_spec_name(spec, symbol)))
            return symbol;
    return INSTR_SPEC_NONE;
}

enum answer { NOT_ASKED, YES, NO };

/* One name's expansion. Formulas share terms, so each question is answered once. */
struct expansion {
    struct instr_counter_wish *wish;
    const struct instr_spec *spec;
    struct instr_error why; /* of the first counter that was missing */
    struct {
        enum answer countable, obtainable;
        bool taken, expanded;
    } *symbols;
};

static bool find_symbol(struct expansion *expansion, uint32_t symbol, struct instr_counter *counter)
{
    struct instr_error why;
    const char *name = instr_spec_name(expansion->spec, symbol);
    enum instr_lookup found = instr_counter_find(name, counter, &why);
    if (found == INSTR_LOOKUP_UNAVAILABLE && !expansion->why.text[0])
        expansion->why = why;
    return found == INSTR_LOOKUP_FOUND;
}

/* The counter that measures this name: one that it is an alias of, or the one so called. */
static bool find_measure(struct expansion *expansion, uint32_t symbol,
                         struct instr_counter *counter)
{
    const struct instr_spec_symbol *lines = &expansion->spec->symbols.items[symbol];
    for (const struct instr_spec_statement *alias = lines->first[INSTR_SPEC_MEASURE]; alias;
         alias = alias->alternative) {
        if (find_symbol(expansion, alias->terms.items[0].symbol, counter)) {
            snprintf(counter->name, sizeof counter->name, "%s",
                     instr_spec_name(expansion->spec, symbol));
            return true;
        }
    }
    return (lines->is_counter || !is_defined(lines)) && find_symbol(expansion, symbol, counter);
}

static bool is_countable(struct expansion *expansion, uint32_t symbol)
{
    struct instr_counter counter;
    enum answer *answer = &expansion->symbols[symbol].countable;
    if (*answer == NOT_ASKED)
        *answer = find_measure(expansion, symbol, &counter) ? YES : NO;
    return *answer == YES;
}

static bool is_obtainable(struct expansion *expansion, uint32_t symbol);

static bool takes_measured_only(const struct expansion *expansion,
                                const struct instr_spec_statement *statement, uint32_t term)
{
    return statement->kind == INSTR_SPEC_COMPUTE &&
           instr_spec_is_measurable(&expansion->spec->symbols.items[term]);
}

/* The first of these alternatives that has all its terms here. Time is always measured. */
static const struct instr_spec_statement *choose_formula(struct expansion *expansion,
                                                         const struct instr_spec_statement *formula)
{
    for (; formula; formula = formula->alternative) {
        bool complete = true;
        for (size_t i = 0; complete && i < formula->terms.count; i++) {
            uint32_t term = formula->terms.items[i].symbol;
            if (takes_measured_only(expansion, formula, term))
                complete = is_countable(expansion, term);
            else if (strcmp(instr_spec_name(expansion->spec, term), "time") != 0)
                complete = is_obtainable(expansion, term);
        }
        if (complete)
            return formula;
    }
    return NULL;
}

/* Whether the name can have a value here, even a partial one. */
static bool is_obtainable(struct expansion *expansion, uint32_t symbol)
{
    enum answer *answer = &expansion->symbols[symbol].obtainable;
    if (*answer != NOT_ASKED)
        return *answer == YES;
    const struct instr_spec_symbol *lines = &expansion->spec->symbols.items[symbol];
    bool yes = is_countable(expansion, symbol) ||
               choose_formula(expansion, lines->first[INSTR_SPEC_COMPUTE]);
    const struct instr_spec_statement *parts = lines->first[INSTR_SPEC_COMPOSE];
    for (size_t i = 0; !yes && parts && i < parts->terms.count; i++)
        yes = is_obtainable(expansion, parts->terms.items[i].symbol);
    *answer = yes ? YES : NO;
    return yes;
}

static bool take_measure(struct expansion *expansion, uint32_t symbol)
{
    struct instr_counter counter;
    if (!expansion->symbols[symbol].taken && is_countable(expansion, symbol) &&
        find_measure(expansion, symbol, &counter)) {
        keep(expansion->wish, &counter);
        expansion->symbols[symbol].taken = true;
    }
    return expansion->symbols[symbol].taken;
}

static void take(struct expansion *expansion, uint32_t symbol, bool with_parts);

static void take_terms(struct expansion *expansion, const struct instr_spec_statement *statement,
                       bool with_parts)
{
    for (size_t i = 0; statement && i < statement->terms.count; i++) {
        uint32_t term = statement->terms.items[i].symbol;
        if (takes_measured_only(expansion, statement, term))
            take_measure(expansion, term);
        else
            take(expansion, term, with_parts);
    }
}

static void take(struct expansion *expansion, uint32_t symbol, bool with_parts)
{
    const struct instr_spec_symbol *lines = &expansion->spec->symbols.items[symbol];
    bool measured = take_measure(expansion, symbol);
    if (expansion->symbols[symbol].expanded || (measured && !with_parts))
        return;
    expansion->symbols[symbol].expanded = true;
    if (!measured)
        take_terms(expansion, choose_formula(expansion, lines->first[INSTR_SPEC_COMPUTE]), false);
    take_terms(expansion, lines->first[INSTR_SPEC_COMPOSE], true);
}

/* The first alternative that is complete here, or else the one that lacks least. */
static const struct instr_spec_statement *choose_group(struct expansion *expansion,
                                                       const struct instr_spec_statement *group)
{
    const struct instr_spec_statement *best = NULL;
    size_t least_missing = SIZE_MAX;
    for (; group && least_missing > 0; group = group->alternative) {
        size_t missing = 0;
        for (size_t i = 0; i < group->terms.count; i++)
            missing += !is_countable(expansion, group->terms.items[i].symbol);
        if (missing < group->terms.count && missing < least_missing) {
            best = group;
            least_missing = missing;
        }
    }
    return best;
}

static bool expand(struct expansion *expansion, uint32_t symbol)
{
    const struct instr_spec_symbol *lines = &expansion->spec->symbols.items[symbol];
    const struct instr_spec_statement *group =
        choose_group(expansion, lines->first[INSTR_SPEC_AGGROUP]);
    for (size_t i = 0; group && i < group->terms.count; i++)
        if (!take_measure(expansion, group->terms.items[i].symbol))
            report(expansion->wish, "counter %s of group %s is left out: %s",
                   instr_spec_name(expansion->spec, group->terms.items[i].symbol),
                   instr_spec_name(expansion->spec, symbol),
                   expansion->why.text[0] ? expansion->why.text : "this machine does not have it");
    if (group)
        return true;

    const struct instr_spec_statement *ratio =
        choose_formula(expansion, lines->first[INSTR_SPEC_RATIO]);
    take_terms(expansion, ratio, false);
    if (!ratio && is_obtainable(expansion, symbol))
        take(expansion, symbol, expansion->wish->whole_trees);
    return ratio || is_obtainable(expansion, symbol);
}

/* Explaining a miss */

struct search {
    struct instr_suggestion suggestion;
    char best[INSTR_COUNTER_TEXT];
    bool countable_only;
};

static void consider(const char *name, void *context)
{
    struct search *search = context;
    struct instr_suggestion trial = search->suggestion;
    const char *plain = instr_counter_short_name(name);
    instr_suggest(&trial, plain);
    struct instr_counter counter;
    struct instr_error why;
    if (trial.best != plain ||
        (search->countable_only && instr_counter_find(name, &counter, &why) != INSTR_LOOKUP_FOUND))
        return;
    snprintf(search->best, sizeof search->best, "%s", plain);
    search->suggestion = trial;
    search->suggestion.best = search->best;
}

static void report_miss(const struct instr_counter_wish *wish, const char *name, const char *reason)
{
    struct search search = {.suggestion.typed = name, .countable_only = reason != NULL};
    for (const struct instr_kernel_counter *kernel = instr_kernel_counters; kernel->name; kernel++)
        consider(kernel->name, &search);
    for (uint32_t symbol = 0; !reason && symbol < wish->spec->symbols.count; symbol++)
        if (is_defined(&wish->spec->symbols.items[symbol]))
            consider(instr_spec_name(wish->spec, symbol), &search);
    instr_papi_each_name(consider, &search);

    const char *obstacle = instr_papi_hardware_obstacle();
    const char *advice = instr_suggestion_text(&search.suggestion);
    if (!*advice)
        advice = reason && obstacle && strcmp(reason, obstacle) == 0
                     ? "; page-faults, context-switches and task-clock work everywhere"
                     : "; `instr counters` lists the choices";
    report(wish, "counter %s is left out: %s%s", name, reason ? reason : "the name is unknown",
           advice);
}

static void add_defined(struct instr_counter_wish *wish, uint32_t symbol)
{
    struct expansion expansion = {.wish = wish, .spec = wish->spec};
    const char *name = instr_spec_name(wish->spec, symbol);
    expansion.symbols = calloc(wish->spec->symbols.count, sizeof *expansion.symbols);
    if (!expansion.symbols)
        report(wish, "counter %s is left out: out of memory", name);
    else if (!expand(&expansion, symbol))
        report_miss(wish, name,
                    expansion.why.text[0] ? expansion.why.text
                                          : "this machine lacks the counters that define it");
    free(expansion.symbols);
}

static void add_name(struct instr_counter_wish *wish, const char *name)
{
    uint32_t symbol = find_defined(wish->spec, name);
    if (symbol != INSTR_SPEC_NONE) {
        add_defined(wish, symbol);
        return;
    }
    char base[INSTR_COUNTER_TEXT];
    if (*split_modifiers(name, base) && find_defined(wish->spec, base) != INSTR_SPEC_NONE) {
        report(wish,
               "counter %s is left out: an alias, group or formula takes no modifier; put it on a "
               "native event, as in perf::cycles:u",
               name);
        return;
    }
    struct instr_counter counter;
    struct instr_error why;
    enum instr_lookup found = instr_counter_find(name, &counter, &why);
    if (found == INSTR_LOOKUP_FOUND)
        keep(wish, &counter);
    else
        report_miss(wish, name, found == INSTR_LOOKUP_UNKNOWN ? NULL : why.text);
}

/* Splitting at colons, which native names hold too */

/* Whether the first piece is surely a name of its own, and no part of a native one. */
static bool is_plain_name(const struct instr_counter_wish *wish, const char *text)
{
    char piece[INSTR_COUNTER_TEXT];
    snprintf(piece, sizeof piece, "%.*s", (int)instr_piece_length(text), text);
    return strncasecmp(piece, "PAPI_", 5) == 0 || instr_kernel_counter_find(piece) ||
           find_defined(wish->spec, piece) != INSTR_SPEC_NONE;
}

/* The longest run of pieces that PAPI knows as one name, or 0. */
static size_t longest_native(const char *text)
{
    size_t longest = 0;
    for (size_t length = instr_piece_length(text); length < INSTR_COUNTER_TEXT;
         length += 1 + instr_piece_length(text + length + 1)) {
        char name[INSTR_COUNTER_TEXT];
        struct instr_counter counter;
        struct instr_error why;
        snprintf(name, sizeof name, "%.*s", (int)length, text);
        if (instr_papi_find(name, &counter, &why) != INSTR_LOOKUP_UNKNOWN)
            longest = length;
        if (!text[length])
            break;
    }
    return longest;
}

static size_t event_length(const struct instr_counter_wish *wish, const char *text)
{
    size_t length = instr_piece_length(text);
    if (!text[length] || is_plain_name(wish, text))
        return length;
    /* Other components may accept any name, so asking them proves nothing. */
    size_t native = memmem(text, length, ":::", 3) ? 0 : longest_native(text);
    if (native)
        return native;
    while (text[length]) {
        const char *next = text + length + 1;
        if (is_plain_name(wish, next) || memmem(next, instr_piece_length(next), "::", 2))
            break;
        length += 1 + instr_piece_length(next);
    }
    return length;
}

/* A modifier stays with its event, also where that cannot honour it. */
static size_t name_length(const struct instr_counter_wish *wish, const char *text)
{
    size_t length = event_length(wish, text);
    while (text[length] && instr_is_modifier(text + length + 1) &&
           !is_plain_name(wish, text + length + 1))
        length += 1 + instr_piece_length(text + length + 1);
    return length;
}

void instr_counter_wish_add(struct instr_counter_wish *wish, const char *list)
{
    char *copy = strdup(list), *rest = NULL;
    if (!copy) {
        report(wish, "no counters: out of memory");
        return;
    }
    for (char *word = strtok_r(copy, SEPARATORS, &rest); word;
         word = strtok_r(NULL, SEPARATORS, &rest)) {
        while (*(word += strspn(word, ":"))) {
            char *name = word;
            word += name_length(wish, name);
            if (*word)
                *word++ = '\0';
            add_name(wish, name);
        }
    }
    free(copy);
}
