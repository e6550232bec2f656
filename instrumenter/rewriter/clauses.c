/* The rules are those of "Clauses on Combined and Composite Constructs" in OpenMP 5.2, with GCC's
 * shortcut: where it makes no difference, variables become private on `parallel`. That needs no
 * second look at them under default(none). */
#include "instrumenter/rewriter/clauses.h"

static bool is(const struct rw_clause *clause, const char *name)
{
    return strcmp(clause->name, name) == 0;
}

static bool spells(const struct rw_source *source, struct rw_span span, const char *word)
{
    return rw_same_name(source, rw_trim(span), rw_span_of(word));
}

static bool has_default(const struct rw_source *source, const struct rw_directive *directive,
                        const char *kind)
{
    const struct rw_clause *clause = rw_find_clause(directive, "default");
    return clause && spells(source, clause->argument, kind);
}

bool rw_reduces_with(const struct rw_source *source, const struct rw_directive *directive,
                     const char *modifier)
{
    instr_vec_each (clause, &directive->clauses) {
        struct rw_span rest = clause->argument;
        if (is(clause, "reduction") && spells(source, rw_split(&rest, ','), modifier))
            return true;
    }
    return false;
}

/* The list in a clause, after any modifiers. */
static struct rw_span variables_of(const struct rw_clause *clause)
{
    struct rw_span rest = clause->argument;
    struct rw_span first = rw_split(&rest, ':');
    return rest.text ? rest : first;
}

/* True if the inner part itself must make the private copies: for each task, lane or scan. */
static bool inner_privatises(const struct rw_source *source, const struct rw_directive *directive)
{
    return rw_has_leaf(directive, RW_SIMD) || rw_has_leaf(directive, RW_TASKLOOP) ||
           rw_find_clause(directive, "linear") || rw_reduces_with(source, directive, "inscan");
}

static bool is_split(const struct rw_directive *directive)
{
    return directive->leaf_count > 1u + rw_has_leaf(directive, RW_SIMD);
}

bool rw_mentions(const struct rw_source *source, struct rw_span text, struct rw_span item)
{
    struct rw_span name = {item.text, 0};
    while (name.length < item.length && rw_is_name_character(item.text[name.length]))
        name.length++;
    for (size_t at = 0; at < text.length; at++) {
        struct rw_span word = {text.text + at, 0};
        const char *before = at > 0 ? word.text - 1 : " ";
        bool member = source->fortran ? *before == '%'
                                      : *before == '.' || (at > 1 && !strncmp(before - 1, "->", 2));
        for (; at < text.length && rw_is_name_character(text.text[at]); at++)
            word.length++;
        if (word.length > 0 && !member && rw_same_name(source, word, name))
            return true;
    }
    return false;
}

/* True if `text` would read an uninitialised copy once it stands inside the parallel region. */
static bool reads_private(const struct rw_source *source, const struct rw_directive *directive,
                          struct rw_span text)
{
    instr_vec_each (clause, &directive->clauses) {
        if (!is(clause, "private") && !is(clause, "reduction"))
            continue;
        for (struct rw_span rest = variables_of(clause); rest.text;)
            if (rw_mentions(source, text, rw_split(&rest, ',')))
                return true;
    }
    return false;
}

const char *rw_split_obstacle(const struct rw_source *source, const struct rw_directive *directive,
                              const char *bounds)
{
    if (!is_split(directive) || !rw_has_leaf(directive, RW_PARALLEL))
        return NULL;
    bool privatises = inner_privatises(source, directive);
    if (privatises && rw_find_clause(directive, "default") &&
        !has_default(source, directive, "shared") && !has_default(source, directive, "none"))
        return "its default clause cannot be split between its parts";
    if (rw_find_clause(directive, "allocate") &&
        (privatises || rw_find_clause(directive, "lastprivate")))
        return "its allocate clause cannot be split between its parts";

    const struct rw_clause *schedule = rw_find_clause(directive, "schedule");
    if ((bounds && reads_private(source, directive, rw_span_of(bounds))) ||
        (schedule && reads_private(source, directive, schedule->argument)))
        return "its loop bounds or chunk size use a variable that it makes private";
    return NULL;
}

static bool if_belongs_on(const struct rw_source *source, const struct rw_directive *directive,
                          const struct rw_clause *clause, enum rw_leaf leaf)
{
    struct rw_span rest = clause->argument;
    struct rw_span modifier = rw_split(&rest, ':');
    bool for_team = rest.text && spells(source, modifier, "parallel");
    bool for_inner =
        rest.text && (spells(source, modifier, "simd") || spells(source, modifier, "taskloop"));
    if (leaf == RW_PARALLEL)
        return !for_inner;
    return !for_team &&
           (leaf == RW_TASKLOOP || (leaf == RW_FOR && rw_has_leaf(directive, RW_SIMD)));
}

static bool belongs_on(const struct rw_source *source, const struct rw_directive *directive,
                       const struct rw_clause *clause, enum rw_leaf leaf)
{
    if (is(clause, "if"))
        return if_belongs_on(source, directive, clause, leaf);
    if (is(clause, "filter") || leaf == RW_MASKED || leaf == RW_MASTER)
        return is(clause, "filter") && leaf == RW_MASKED;
    if (!rw_has_leaf(directive, RW_PARALLEL))
        return true;

    bool on_team = leaf == RW_PARALLEL;
    bool privatises = inner_privatises(source, directive);
    if (is(clause, "num_threads") || is(clause, "proc_bind") || is(clause, "copyin") ||
        is(clause, "allocate"))
        return on_team;
    if (is(clause, "shared"))
        return on_team || leaf == RW_TASKLOOP;
    /* The inner part's private copies need shared originals, which default(none) would forbid. */
    if (is(clause, "default"))
        return on_team ? !privatises : leaf == RW_TASKLOOP;
    if (is(clause, "private") || is(clause, "reduction"))
        return on_team != privatises;
    if (is(clause, "firstprivate"))
        return on_team != (privatises || rw_find_clause(directive, "lastprivate"));
    return !on_team;
}

/* Shares the originals of what the inner part makes firstprivate or lastprivate. */
static void add_shared(const struct rw_source *source, const struct rw_directive *directive,
                       struct instr_text *out)
{
    INSTR_VEC(struct rw_span) seen = {0};
    instr_vec_each (clause, &directive->clauses) {
        if (!is(clause, "firstprivate") && !is(clause, "lastprivate"))
            continue;
        for (struct rw_span rest = variables_of(clause); rest.text;) {
            struct rw_span name = rw_split(&rest, ',');
            bool is_new = true;
            instr_vec_each (earlier, &seen)
                is_new = is_new && !rw_same_name(source, *earlier, name);
            if (is_new) {
                instr_vec_push(&seen, name);
                instr_text_printf(out, " shared(%.*s)", RW_SPAN(name));
            }
        }
    }
    instr_vec_free(&seen);
}

void rw_add_clauses(const struct rw_source *source, const struct rw_directive *directive,
                    enum rw_leaf leaf, struct instr_text *out)
{
    instr_vec_each (clause, &directive->clauses)
        if (!is(clause, "untied") &&
            (!is_split(directive) || belongs_on(source, directive, clause, leaf)))
            instr_text_printf(out, " %.*s", RW_SPAN(clause->whole));

    if (leaf == RW_PARALLEL && rw_find_clause(directive, "lastprivate") &&
        rw_find_clause(directive, "default") && !has_default(source, directive, "shared") &&
        !inner_privatises(source, directive))
        add_shared(source, directive, out);
}
