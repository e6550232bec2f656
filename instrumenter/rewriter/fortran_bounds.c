/* gfortran evaluates the bounds and chunk size of `parallel do` once, before the fork, unless the
 * loop is ordered or names the static schedule. Programs rely on that: the body may change a bound,
 * and default(none) does not ask about it. Once the construct is split each thread would evaluate
 * them, so they are computed first, into further elements of the handle. */
#include "instrumenter/rewriter/fortran.h"

#include "instrumenter/rewriter/clauses.h"
#include "instrumenter/rewriter/writer.h"

struct hoisting {
    struct rw_writer assignments;
    size_t elements;             /* of the handle, in use */
    struct instr_text variables; /* those of the loops passed so far */
};

/* The bounds of a collapsed loop may depend on the variables of the loops around it. */
static bool must_stay(const struct hoisting *hoisting, struct rw_span expression)
{
    if (strspn(expression.text, "0123456789+- ") >= expression.length)
        return true;
    struct rw_span rest = {hoisting->variables.data, hoisting->variables.length};
    while (rest.text)
        if (rw_mentions(hoisting->assignments.source, expression, rw_split(&rest, ',')))
            return true;
    return false;
}

/* Appends what stands for `expression` from now on. */
static void hoist(struct hoisting *hoisting, struct rw_span expression, struct instr_text *out)
{
    if (must_stay(hoisting, expression)) {
        instr_text_append(out, expression.text, expression.length);
        return;
    }
    size_t element = ++hoisting->elements;
    char *assignment = instr_format(RW_HANDLE "(%zu) = %.*s", element, RW_SPAN(expression));
    rw_write_fortran(&hoisting->assignments, 0, false, assignment);
    free(assignment);
    instr_text_printf(out, RW_HANDLE "(%zu)", element);
}

static void hoist_loop(struct hoisting *hoisting, struct rw_source *source,
                       const struct f_statement *loop)
{
    struct rw_span rest = {loop->text, strlen(loop->text)};
    struct rw_span head = rw_split(&rest, '=');
    if (!rest.text)
        return;
    struct instr_text text = {0};
    size_t before = hoisting->elements;
    instr_text_printf(&text, "%.*s = ", RW_SPAN(head));
    while (rest.text) {
        hoist(hoisting, rw_split(&rest, ','), &text);
        instr_text_add(&text, rest.text ? ", " : "");
    }
    if (hoisting->elements > before) {
        struct rw_writer writer = {source, rw_place_of(source, loop->range.begin), {0}, false};
        rw_write_fortran(&writer, loop->label, loop->conditional, text.data);
        rw_replace_by_lines(source, loop->range.begin, loop->range.end, RW_OPENING,
                            rw_writer_take(&writer));
    }
    instr_text_free(&text);

    const char *variable = loop->squeezed + strlen("do");
    variable += strspn(variable, "0123456789,");
    instr_text_printf(&hoisting->variables, "%.*s,", (int)strcspn(variable, "="), variable);
}

static void hoist_chunk_size(struct hoisting *hoisting, struct rw_directive *directive)
{
    const struct rw_clause *schedule = rw_find_clause(directive, "schedule");
    if (!schedule)
        return;
    /* Modifiers end in a colon, and may have a comma between them. */
    struct rw_span rest = schedule->argument;
    rw_split(&rest, ':');
    if (!rest.text)
        rest = schedule->argument;
    rw_split(&rest, ',');
    if (!rest.text)
        return;

    struct instr_text text = {0};
    instr_text_append(&text, directive->text, rest.text - directive->text);
    hoist(hoisting, rw_trim(rest), &text);
    instr_text_add(&text, rest.text + rest.length);
    rw_directive_free(directive);
    rw_directive_parse(directive, hoisting->assignments.source, instr_text_take(&text));
}

size_t f_hoist_bounds(struct f_file *file, size_t index)
{
    struct rw_source *source = file->source;
    struct f_statement *opening = f_at(file, index);
    struct hoisting hoisting = {
        .assignments = {source, rw_place_of(source, opening->range.begin), {0}, false},
        .elements = 1,
    };
    size_t levels = rw_collapse_count(&opening->directive);
    hoist_chunk_size(&hoisting, &opening->directive);
    for (size_t at = index + 1; at <= index + (levels ? levels : 1) && at < opening->last; at++) {
        const struct f_statement *loop = f_at(file, at);
        if (!f_is_do(loop) || !loop->starts_line || !loop->ends_line || loop->interrupted ||
            loop->branch != opening->branch)
            break;
        hoist_loop(&hoisting, source, loop);
    }
    instr_text_free(&hoisting.variables);
    rw_replace_by_lines(source, opening->range.begin, opening->range.begin, RW_OPENING,
                        rw_writer_take(&hoisting.assignments));
    return hoisting.elements;
}
