/* Finds program units, loops and the ends of constructs. Fortran reserves no word and fixed form
 * needs no blank, so statements are told apart by their squeezed text. */
#include "instrumenter/rewriter/fortran.h"

#define DIGITS "0123456789"
#define MAX_ATOMIC_STATEMENTS 8

/* 0 without an `=` outside brackets; 1 for an assignment; 2 if there is a comma too. */
static int equals_and_commas(const char *squeezed)
{
    struct rw_span rest = rw_span_of(squeezed);
    rw_split(&rest, '=');
    if (!rest.text)
        return 0;
    rest = rw_span_of(squeezed);
    rw_split(&rest, ',');
    return rest.text ? 2 : 1;
}

/* A declaration may have an `=` too, but then it has `::` outside brackets before it. */
static bool is_assignment(const char *squeezed)
{
    long depth = 0;
    for (const char *at = squeezed; *at && (*at != '=' || depth > 0); at++) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (depth == 0 && instr_starts_with(at, "::"))
            return false;
    }
    return equals_and_commas(squeezed) == 1;
}

/* True if the statement starts with one of the blank-separated `keywords`, and assigns nothing. */
static bool is_one_of(const struct f_statement *statement, const char *keywords)
{
    return instr_starts_with_one_of(statement->squeezed, keywords) &&
           !is_assignment(statement->squeezed);
}

bool f_is_do(const struct f_statement *statement)
{
    if (!instr_starts_with(statement->squeezed, "do"))
        return false;
    const char *control = statement->squeezed + 2;
    control += strspn(control, DIGITS);
    control += *control == ',';
    if (equals_and_commas(control) == 0)
        return !*control || instr_starts_with(control, "while(") ||
               instr_starts_with(control, "concurrent(");
    const char *after_name = control + rw_name_length(control);
    return *after_name == '=' && equals_and_commas(control) == 2;
}

static unsigned terminal_label(const struct f_statement *loop)
{
    return f_is_do(loop) ? strtoul(loop->squeezed + 2, NULL, 10) : 0;
}

/* Ends the innermost of the `open` loops and blocks at statement `at`. */
static void close_innermost(struct f_file *file, size_t *open, size_t *count, size_t at)
{
    struct f_statement *opening = f_at(file, open[--*count]);
    if (opening->branch != f_at(file, at)->branch) {
        /* An #if has unbalanced them, so the extent of all that is open is unknown. */
        *count = 0;
        return;
    }
    opening->last = at;
    opening->shares_end = *count > 0 && terminal_label(opening) != 0 &&
                          terminal_label(opening) == terminal_label(f_at(file, open[*count - 1]));
}

static void find_loops(struct f_file *file, const struct f_unit *unit)
{
    size_t *open = instr_alloc(unit->last - unit->first + 1, sizeof *open), count = 0;
    for (size_t at = unit->first; at <= unit->last; at++) {
        const struct f_statement *statement = f_at(file, at);
        bool terminal = false;
        while (count > 0 && statement->label &&
               terminal_label(f_at(file, open[count - 1])) == statement->label) {
            close_innermost(file, open, &count, at);
            terminal = true;
        }
        if (f_is_do(statement) || strcmp(statement->squeezed, "block") == 0)
            open[count++] = at;
        else if (!terminal && count > 0 && is_one_of(statement, "enddo endblock"))
            close_innermost(file, open, &count, at);
    }
    free(open);
}

size_t f_loop_of(const struct f_file *file, size_t index)
{
    /* Between them may be a loop transformation, or the directive's alternatives under an #if. */
    for (size_t at = index + 1; at < file->statements.count; at++) {
        const struct rw_directive *directive = f_opening(f_at(file, at));
        if (!directive || directive->shape != RW_TAKES_LOOP)
            return f_is_do(f_at(file, at)) ? at : RW_NONE;
    }
    return RW_NONE;
}

static bool is_end_of(const struct f_statement *end, const struct f_statement *opening)
{
    return end->kind == F_OPENMP && end->directive.is_end &&
           strcmp(end->directive.name, opening->directive.name) == 0;
}

/* Ends the construct at statement `last`, or at an end directive that follows it. */
static void end_at(struct f_file *file, struct f_statement *opening, size_t last)
{
    if (last == RW_NONE)
        return;
    opening->has_end_directive =
        last + 1 < file->statements.count && is_end_of(f_at(file, last + 1), opening);
    opening->last = last + opening->has_end_directive;
}

static void find_loop_end(struct f_file *file, size_t index)
{
    struct f_statement *opening = f_at(file, index);
    size_t loop = f_loop_of(file, index);
    if (loop == RW_NONE)
        return;
    const struct f_statement *next = f_at(file, index + 1);
    bool transformed = f_opening(next) && next->directive.leaves[0] == RW_OTHER;
    opening->shares_end = f_at(file, loop)->shares_end;
    end_at(file, opening, transformed ? next->last : f_at(file, loop)->last);
}

static void find_atomic_end(struct f_file *file, const struct f_unit *unit, size_t index)
{
    struct f_statement *opening = f_at(file, index);
    size_t last = index;
    while (last < unit->last && last - index < MAX_ATOMIC_STATEMENTS &&
           f_at(file, last + 1)->kind == F_CODE)
        last++;
    if (last == index)
        return;
    end_at(file, opening, last);
    if (opening->has_end_directive)
        return;
    const struct f_statement *body = f_at(file, index + 1);
    bool longer =
        rw_find_clause(&opening->directive, "capture") || instr_ends_with(body->squeezed, ")then");
    opening->last = longer ? RW_NONE : index + 1;
    opening->shares_end = body->label != 0;
}

static bool needs_end(const struct rw_directive *directive)
{
    return directive->shape == RW_TAKES_BLOCK && directive->leaves[0] != RW_ATOMIC &&
           directive->leaves[0] != RW_UNKNOWN;
}

static void find_block_end(struct f_file *file, const struct f_unit *unit, size_t index)
{
    struct f_statement *opening = f_at(file, index);
    if (index < unit->last && strcmp(f_at(file, index + 1)->squeezed, "block") == 0) {
        end_at(file, opening, f_at(file, index + 1)->last);
        return;
    }
    for (size_t at = index + 1; at <= unit->last; at++) {
        const struct f_statement *statement = f_at(file, at);
        if (is_end_of(statement, opening)) {
            end_at(file, opening, at - 1);
            return;
        }
        if (statement->kind != F_OPENMP || !needs_end(&statement->directive))
            continue;
        if (statement->directive.is_end || statement->last == RW_NONE)
            return;
        at = statement->last;
    }
}

/* Goes backwards, so that the constructs inside one are known by the time it is reached. */
static void find_constructs(struct f_file *file, const struct f_unit *unit)
{
    for (size_t at = unit->last + 1; at-- > unit->first;) {
        struct f_statement *statement = f_at(file, at);
        const struct rw_directive *directive = f_opening(statement);
        if (!directive)
            continue;
        if (directive->shape == RW_TAKES_LOOP)
            find_loop_end(file, at);
        else if (directive->shape != RW_TAKES_BLOCK)
            statement->last = at;
        else if (directive->leaves[0] == RW_ATOMIC)
            find_atomic_end(file, unit, at);
        else
            find_block_end(file, unit, at);

        /* An unknown directive without an end may apply to the next statement or loop. */
        if (directive->leaves[0] == RW_UNKNOWN && statement->last == RW_NONE && at < unit->last)
            statement->last = f_is_do(f_at(file, at + 1)) ? f_at(file, at + 1)->last : at + 1;
    }
}

/* The name in a statement that starts a subroutine or function; empty for any other. */
static struct rw_span procedure_name(const struct f_statement *statement)
{
    const char *text = statement->squeezed;
    const char *subroutine = strstr(text, "subroutine"), *function = strstr(text, "function");
    bool is_function = function && (!subroutine || function < subroutine);
    const char *keyword = is_function ? function : subroutine;
    struct rw_span name = {text, 0};
    if (!keyword || equals_and_commas(text) != 0 || strstr(text, "::") ||
        is_one_of(statement, "call end use"))
        return name;
    name.text = keyword + strlen(is_function ? "function" : "subroutine");
    name.length = rw_name_length(name.text);
    if (is_function && name.text[name.length] != '(')
        name.length = 0;
    return name;
}

/* The first statement that USE and IMPLICIT can no longer follow. */
static size_t after_preamble(const struct f_file *file, const struct f_unit *unit)
{
    size_t start = unit->first, blocks = 0;
    for (size_t at = unit->first; at < unit->last; at++) {
        const struct f_statement *statement = f_at(file, at);
        blocks += strcmp(statement->squeezed, "block") == 0;
        bool may_be_header = at == unit->first || statement->branch != f_at(file, at - 1)->branch;
        bool is_header = at == start && may_be_header &&
                         (procedure_name(statement).length > 0 ||
                          is_one_of(statement, "program module submodule"));
        if (is_header || (blocks == 0 && !statement->in_interface &&
                          is_one_of(statement, "use import implicit")))
            start = at + 1;
    }
    return start;
}

static size_t place_for_declarations(const struct f_file *file, const struct f_unit *unit)
{
    const struct rw_source *source = file->source;
    size_t base = f_at(file, unit->last)->branch;
    size_t at = after_preamble(file, unit);
    /* An included file may hold IMPLICIT. */
    for (; at < unit->last; at++) {
        const struct f_statement *statement = f_at(file, at);
        bool is_declaration =
            is_one_of(statement, "integer real double complex logical character type( class(");
        bool awkward = !statement->starts_line || statement->branch != base;
        if (!is_one_of(statement, "include' parameter(") && !(is_declaration && awkward))
            break;
    }
    const struct f_statement *statement = f_at(file, at);
    if (!statement->starts_line || !rw_branch_within(source, statement->branch, base))
        return RW_NONE;
    size_t offset = statement->range.begin;
    for (size_t branch = statement->branch; branch != base;) {
        offset = source->branches.items[branch].group_offset;
        branch = source->branches.items[branch].parent;
    }
    bool clear = at == unit->first || f_at(file, at - 1)->range.end <= offset ||
                 is_one_of(f_at(file, at - 1), "integer real double complex logical character");
    return clear ? offset : RW_NONE;
}

static bool ends_unit(const struct f_file *file, size_t at)
{
    const struct f_statement *statement = f_at(file, at);
    if (at + 1 == file->statements.count)
        return true;
    if (statement->in_interface)
        return false;
    /* CONTAINS also occurs in the definition of a type. */
    if (strcmp(statement->squeezed, "contains") == 0)
        return !is_one_of(f_at(file, at + 1), "procedure generic final private endtype");
    return strcmp(statement->squeezed, "end") == 0 ||
           is_one_of(statement, "endsubroutine endfunction endprogram endmodule endsubmodule "
                                "endprocedure endblockdata");
}

static void find_units(struct f_file *file)
{
    size_t first = 0, interfaces = 0;
    for (size_t at = 0; at < file->statements.count; at++) {
        struct f_statement *statement = f_at(file, at);
        interfaces += is_one_of(statement, "interface abstractinterface");
        statement->in_interface = interfaces > 0;
        interfaces -= interfaces > 0 && is_one_of(statement, "endinterface");
        if (ends_unit(file, at)) {
            instr_vec_push(&file->units, {first, at, procedure_name(f_at(file, first)), 0, false});
            first = at + 1;
        }
    }
}

bool f_may_call(const struct f_statement *statement, const struct f_unit *unit)
{
    const char *text = statement->kind == F_CODE ? statement->squeezed : statement->text;
    char *name = instr_strndup(unit->name.text, unit->name.length);
    bool found = false;
    for (const char *at = text; *name && !found && (at = strcasestr(at, name)); at++) {
        bool starts = at == text || !rw_is_name_character(at[-1]) ||
                      (at - text >= 4 && instr_starts_with(at - 4, "call"));
        found = starts && !rw_is_name_character(at[unit->name.length]);
    }
    free(name);
    return found;
}

/* The POMP functions exist only on the host. A procedure is also compiled for a device if it is
 * declared `target`, or called from code that is. */
static void find_device_units(struct f_file *file)
{
    INSTR_VEC(struct rw_range) callers = {0};
    instr_vec_each (unit, &file->units) {
        for (size_t at = unit->first; at <= unit->last; at++) {
            const struct f_statement *statement = f_at(file, at);
            const struct rw_directive *directive = f_opening(statement);
            if (!directive || statement->in_interface || statement->last == RW_NONE)
                continue;
            bool declares = directive->leaves[0] == RW_DECLARE_TARGET;
            if (declares && !strchr(statement->text, '(') && !unit->on_device) {
                unit->on_device = true;
                instr_vec_push(&callers, {unit->first, unit->last + 1});
            } else if (declares || directive->leaves[0] == RW_TARGET) {
                instr_vec_push(&callers, {at + !declares, statement->last + 1});
            }
        }
    }
    for (size_t i = 0; i < callers.count; i++) {
        struct rw_range statements = callers.items[i];
        instr_vec_each (unit, &file->units) {
            for (size_t at = statements.begin; at < statements.end && !unit->on_device; at++) {
                unit->on_device = f_may_call(f_at(file, at), unit);
                if (unit->on_device)
                    instr_vec_push(&callers, {unit->first, unit->last + 1});
            }
        }
    }
    instr_vec_free(&callers);
}

void f_find_structure(struct f_file *file)
{
    find_units(file);
    instr_vec_each (unit, &file->units) {
        unit->declarations = place_for_declarations(file, unit);
        find_loops(file, unit);
        find_constructs(file, unit);
    }
    find_device_units(file);
}
