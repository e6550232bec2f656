/* Walks the statements of Fortran, and decides what to rewrite. */
#include "instrumenter/rewriter/fortran.h"

#include "instrumenter/rewriter/locks.h"
#include "instrumenter/rewriter/manual.h"
#include "instrumenter/rewriter/writer.h"

struct walk {
    struct f_file *file;
    struct rw_source *source;
    struct rw_manual manual;
    size_t manual_count; /* how many manual directives have been passed */
    bool own_locks;      /* the file defines the lock functions, as stubs */

    const struct f_unit *unit;
    /* The first statements that are free of RW_CALLS_ONLY and of RW_SEALED. */
    size_t constructs_from, calls_from;
    size_t handle_elements;
    unsigned lock_tests;
};

static void declare(const struct walk *walk, size_t first_edit)
{
    struct rw_source *source = walk->source;
    size_t offset = walk->unit->declarations;
    if (offset == RW_NONE || source->edits.count == first_edit)
        return;
    struct rw_writer writer = {source, rw_place_of(source, offset), {0}, false};
    char handle[60];
    snprintf(handle, sizeof handle, "integer(8) " RW_HANDLE "(%zu)", walk->handle_elements);
    if (walk->handle_elements > 0)
        rw_write_fortran(&writer, 0, false, handle);
    if (walk->lock_tests & F_TEST_LOCK)
        rw_write_fortran(&writer, 0, false, "logical(4) POMP_Test_lock");
    if (walk->lock_tests & F_TEST_NEST_LOCK)
        rw_write_fortran(&writer, 0, false, "integer(4) POMP_Test_nest_lock");
    rw_write_declarations(&writer, first_edit);
    rw_replace_by_lines(source, offset, offset, RW_DECLARING, rw_writer_take(&writer));
}

static bool uses_handle(const struct rw_directive *directive)
{
    return rw_has_leaf(directive, RW_PARALLEL) || rw_has_leaf(directive, RW_TASK) ||
           rw_has_leaf(directive, RW_TASKLOOP);
}

static bool same_condition(const struct walk *walk, const struct f_statement *a,
                           const struct f_statement *b)
{
    const struct rw_branch *branches = walk->source->branches.items;
    return branches[a->branch].condition == branches[b->branch].condition;
}

/* True if lines can be added at the construct's end, and are compiled with its start. */
static bool has_clear_end(const struct walk *walk, size_t at)
{
    const struct f_statement *opening = f_at(walk->file, at);
    if (opening->last == RW_NONE || opening->interrupted || opening->shares_end)
        return false;
    const struct f_statement *last = f_at(walk->file, opening->last);
    if (opening->has_end_directive)
        return !last->interrupted && same_condition(walk, opening, last);
    return last->ends_line && !last->interrupted &&
           rw_branch_within(walk->source, opening->branch, last->branch);
}

static bool is_cancelled(const struct f_file *file, size_t at, size_t last)
{
    for (size_t inner = at + 1; inner <= last; inner++)
        if (f_opening(f_at(file, inner)) &&
            rw_cancels(&f_at(file, inner)->directive, &f_at(file, at)->directive))
            return true;
    return false;
}

/* The next section directive of the construct that ends at `end`, or else `end`. */
static size_t next_section(const struct f_file *file, size_t at, size_t end)
{
    for (at++; at < end; at++) {
        const struct f_statement *statement = f_at(file, at);
        if (f_opening(statement) && statement->directive.leaves[0] == RW_SECTION)
            return at;
        if (f_opening(statement) && statement->last != RW_NONE)
            at = statement->last;
    }
    return end;
}

static bool rewrite_sections(const struct walk *walk, size_t start)
{
    const struct f_file *file = walk->file;
    const struct f_statement *opening = f_at(file, start);
    size_t end = opening->last;
    for (size_t head = start; head < end;)
        if (f_at(file, head = next_section(file, head, end))->branch != opening->branch)
            return false;
    if (!opening->has_end_directive)
        return false;

    for (size_t head = start, next; head < end; head = next) {
        next = next_section(file, head, end);
        struct rw_range range = f_at(file, head)->range;
        if (head == start)
            range.begin = range.end;
        if (next > head + 1)
            rw_rewrite_section(walk->source, range, f_at(file, head + (head == start))->range.begin,
                               f_at(file, next - 1)->last_line, f_at(file, next)->range.begin);
    }
    return true;
}

/* Two calls an iteration would swamp a body that neither calls nor loops. */
static bool is_substantial(const struct f_file *file, const struct f_statement *statement)
{
    if (statement->kind == F_OPENMP || f_is_do(statement) ||
        instr_starts_with(statement->squeezed, "call") || strstr(statement->squeezed, ")call"))
        return true;
    instr_vec_each (unit, &file->units)
        if (f_may_call(statement, unit))
            return true;
    return false;
}

static bool rewrite_iterations(const struct walk *walk, const struct rw_construct *taskloop,
                               size_t start)
{
    const struct f_file *file = walk->file;
    size_t count = rw_collapse_count(taskloop->directive);
    size_t loop = f_loop_of(file, start) + count - 1;
    if (count == 0 || loop >= f_at(file, start)->last || !f_is_do(f_at(file, loop)) ||
        f_at(file, loop)->last == RW_NONE)
        return false;
    const struct f_statement *head = f_at(file, loop), *end = f_at(file, head->last);
    bool substantial = false;
    for (size_t at = loop + 1; at < head->last; at++) {
        if (strstr(f_at(file, at)->squeezed, "cycle"))
            return false;
        substantial = substantial || is_substantial(file, f_at(file, at));
    }
    if (!substantial || end->label || !head->ends_line || !end->starts_line)
        return false;
    rw_rewrite_iteration(walk->source, taskloop,
                         (struct rw_range){head->range.end, end->range.begin});
    return true;
}

static void rewrite(struct walk *walk, const struct rw_construct *construct, size_t at)
{
    const struct rw_directive *directive = construct->directive;
    size_t elements = uses_handle(directive);
    if (rw_has_leaf(directive, RW_PARALLEL) && rw_has_leaf(directive, RW_FOR))
        elements = f_hoist_bounds(walk->file, at);
    if (elements > walk->handle_elements)
        walk->handle_elements = elements;
    rw_rewrite_construct(walk->source, construct);
    if (rw_has_leaf(directive, RW_SECTIONS) && !rewrite_sections(walk, at))
        rw_note(walk->source, construct->opening.begin, RW_SECTIONS_NOTE);
    if (rw_has_leaf(directive, RW_TASKLOOP) &&
        (construct->guarded || rw_has_leaf(directive, RW_SIMD) ||
         !rewrite_iterations(walk, construct, at)))
        rw_note(walk->source, construct->opening.begin, RW_TASKLOOP_NOTE);
}

static struct rw_construct describe(const struct f_file *file, size_t at, size_t last)
{
    const struct f_statement *opening = f_at(file, at), *closing = f_at(file, last);
    bool has_end = opening->has_end_directive;
    size_t loop = opening->directive.shape == RW_TAKES_LOOP ? f_loop_of(file, at) : RW_NONE;
    return (struct rw_construct){
        .directive = &opening->directive,
        .end_directive = has_end ? &closing->directive : NULL,
        .opening = opening->range,
        .closing = {has_end ? closing->range.begin : closing->range.end, closing->range.end},
        .last = closing->last_line,
        .bounds = loop == RW_NONE ? NULL : strchr(f_at(file, loop)->squeezed, '='),
        .guarded = !has_end && opening->branch != closing->branch,
        .cancelled = is_cancelled(file, at, last),
    };
}

static void visit_directive(struct walk *walk, size_t at)
{
    const struct f_statement *statement = f_at(walk->file, at);
    const struct rw_directive *directive = f_opening(statement);
    if (!directive || directive->shape == RW_DECLARATION || directive->leaves[0] == RW_SECTION ||
        at < walk->calls_from)
        return;

    size_t last = statement->last == RW_NONE ? walk->unit->last : statement->last;
    struct rw_construct construct = describe(walk->file, at, last);
    const char *obstacle = rw_obstacle(walk->source, &construct);
    if (!obstacle && walk->unit->on_device)
        obstacle = RW_DEVICE_REASON;
    if (!obstacle && statement->shares_end)
        obstacle = "its last statement has a label that is used outside it";
    if (!obstacle && !has_clear_end(walk, at))
        obstacle = RW_EXTENT_REASON;
    if (!obstacle && uses_handle(directive) && walk->unit->declarations == RW_NONE)
        obstacle = "its procedure has no certain place for a declaration";

    bool wanted =
        at >= walk->constructs_from && statement->range.begin >= walk->manual.paused_until;
    if (wanted && obstacle)
        rw_note_left(walk->source, directive, statement->range.begin, obstacle);
    else if (wanted)
        rewrite(walk, &construct, at);

    enum rw_access access = rw_access_inside(directive, wanted && !obstacle);
    if (access >= RW_CALLS_ONLY && last >= walk->constructs_from)
        walk->constructs_from = last + 1;
    if (access == RW_SEALED && last >= walk->calls_from)
        walk->calls_from = last + 1;
}

static void visit_unit(struct walk *walk, const struct f_unit *unit)
{
    size_t first_edit = walk->source->edits.count;
    walk->unit = unit;
    walk->handle_elements = 0;
    walk->lock_tests = 0;
    for (size_t at = unit->first; at <= unit->last; at++) {
        const struct f_statement *statement = f_at(walk->file, at);
        bool sealed = at < walk->calls_from || unit->on_device;
        if (statement->kind == F_OPENMP)
            visit_directive(walk, at);
        else if (statement->kind == F_MANUAL)
            rw_manual_rewrite(&walk->manual, walk->source, walk->manual_count++, sealed);
        else if (statement->starts_line && !sealed && !walk->own_locks &&
                 statement->range.begin >= walk->manual.paused_until)
            walk->lock_tests |= f_rewrite_locks(walk->file, at, unit->declarations != RW_NONE);
    }
    declare(walk, first_edit);
}

static int read_manual_directives(struct walk *walk, struct instr_error *err)
{
    instr_vec_each (statement, &walk->file->statements)
        if (statement->kind == F_MANUAL &&
            rw_manual_read(&walk->manual, walk->source, statement->text, statement->range, err) < 0)
            return -1;
    return rw_manual_check_closed(&walk->manual, walk->source, err);
}

int f_rewrite(struct rw_source *source, struct instr_error *err)
{
    struct f_file file;
    f_file_read(&file, source);
    f_find_structure(&file);
    struct walk walk = {.file = &file, .source = source, .own_locks = source->options->manual_only};
    instr_vec_each (unit, &file.units)
        walk.own_locks |= rw_find_lock_function(source, unit->name) != NULL;

    int status = read_manual_directives(&walk, err);
    if (status == 0)
        instr_vec_each (unit, &file.units)
            visit_unit(&walk, unit);
    rw_manual_free(&walk.manual);
    f_file_free(&file);
    return status;
}
