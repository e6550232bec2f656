#include "instrumenter/rewriter/construct.h"

#include "instrumenter/rewriter/clauses.h"
#include "instrumenter/rewriter/writer.h"

#include <ctype.h>

/* One leaf of a construct, and what is written before and after the body for it. */
struct part {
    const struct rw_construct *construct;
    enum rw_leaf leaf;
    const char *handle;
    char *site;
    struct rw_writer *before, *after;
};

static bool has_clause(const struct rw_construct *construct, const char *name)
{
    return rw_find_clause(construct->directive, name) ||
           rw_find_clause(construct->end_directive, name);
}

const char *rw_obstacle(const struct rw_source *source, const struct rw_construct *construct)
{
    const struct rw_directive *directive = construct->directive;
    if (directive->leaves[0] == RW_UNKNOWN)
        return "it is not a known directive";
    if (directive->leaves[0] == RW_TARGET)
        return "it may run on a device";
    if (directive->leaves[0] == RW_SIMD || rw_find_clause(directive, "simd"))
        return "calls would keep the loop from being vectorised";
    if (directive->leaves[0] > RW_SIMD || rw_has_leaf(directive, RW_LOOP))
        return "this kind of construct is not measured";
    if (directive->unparsed.length > 0 ||
        (construct->end_directive && construct->end_directive->unparsed.length > 0))
        return "one of its clauses is not known";
    if (construct->cancelled)
        return "cancellation would jump past the calls at its end";
    return rw_split_obstacle(source, directive, construct->bounds);
}

enum rw_access rw_access_inside(const struct rw_directive *directive, bool rewritten)
{
    if (directive->leaves[0] == RW_TARGET_DATA)
        return RW_OPEN;
    for (size_t i = 0; i < directive->leaf_count; i++) {
        enum rw_leaf leaf = directive->leaves[i];
        if (leaf >= RW_SIMD || leaf == RW_ATOMIC || leaf == RW_WORKSHARE)
            return RW_SEALED;
    }
    if (rw_find_clause(directive, "simd"))
        return RW_SEALED;
    return rewritten ? RW_OPEN : RW_CALLS_ONLY;
}

void rw_note_left(struct rw_source *source, const struct rw_directive *directive, size_t offset,
                  const char *reason)
{
    if (directive->shape != RW_DECLARATION && directive->leaves[0] != RW_SECTION)
        rw_note(source, offset, "'omp %s' is left as it is: %s", directive->name, reason);
}

size_t rw_collapse_count(const struct rw_directive *directive)
{
    const struct rw_clause *clause = rw_find_clause(directive, "collapse");
    if (!clause)
        return 1;
    struct rw_span number = rw_trim(clause->argument);
    return number.length == 1 && isdigit((unsigned char)*number.text) ? *number.text - '0' : 0;
}

static char *site_of(const struct rw_source *source, const struct rw_construct *construct,
                     enum rw_leaf leaf)
{
    const char *kind = rw_leaf_name(source, leaf == RW_MASKED ? RW_MASTER : leaf);
    if (leaf == RW_TASK && has_clause(construct, "untied"))
        kind = "untied task";

    struct instr_text name = {0};
    struct rw_span argument = construct->directive->argument;
    for (size_t i = 0; leaf == RW_CRITICAL && i < argument.length; i++) {
        unsigned char c = argument.text[i];
        if (!isspace(c))
            instr_text_printf(&name, "%c", source->fortran ? tolower(c) : c);
    }
    char *site = rw_site(source, kind, name.data, rw_place_of(source, construct->opening.begin),
                         rw_place_of(source, construct->last));
    instr_text_free(&name);
    return site;
}

static void add_name(const struct part *part, const struct rw_directive *directive,
                     struct instr_text *text)
{
    instr_text_add(text, rw_leaf_name(part->before->source, part->leaf));
    if ((part->leaf == RW_FOR || part->leaf == RW_TASKLOOP) &&
        rw_has_leaf(part->construct->directive, RW_SIMD))
        instr_text_add(text, " simd");
    if (directive && directive->argument.text)
        instr_text_printf(text, " (%.*s)", RW_SPAN(directive->argument));
}

/* Writes the part's directive, with `sharing` as the handle's clause if it is not NULL. */
static void write_directive(const struct part *part, const char *sharing, bool add_nowait)
{
    const struct rw_source *source = part->before->source;
    struct instr_text text = {0};
    add_name(part, part->construct->directive, &text);
    rw_add_clauses(source, part->construct->directive, part->leaf, &text);
    if (sharing)
        instr_text_printf(&text, " %s(%s)", sharing, part->handle);
    if (add_nowait && !source->fortran)
        instr_text_add(&text, " nowait");
    rw_write_directive(part->before, text.data);
    instr_text_free(&text);
}

static void write_end_directive(const struct part *part, bool add_nowait)
{
    const struct rw_directive *end = part->construct->end_directive;
    if (!part->after->source->fortran)
        return;
    struct instr_text text = {0};
    instr_text_add(&text, "end ");
    add_name(part, end, &text);
    if (end && part->leaf != RW_PARALLEL)
        instr_vec_each (clause, &end->clauses)
            instr_text_printf(&text, " %.*s", RW_SPAN(clause->whole));
    if (add_nowait)
        instr_text_add(&text, " nowait");
    rw_write_directive(part->after, text.data);
    instr_text_free(&text);
}

static void call(struct rw_writer *writer, const char *function)
{
    rw_write_call(writer, function, NULL, NULL);
}

static void write_barrier(struct rw_writer *writer)
{
    call(writer, "Enter_barrier");
    rw_write_directive(writer, "barrier");
    call(writer, "Leave");
}

/* True if the part ends in a barrier that can be replaced by `nowait` and a visible one. */
static bool splits_barrier(const struct part *part)
{
    const struct rw_directive *directive = part->construct->directive;
    bool shares_work = part->leaf == RW_FOR || part->leaf == RW_SECTIONS ||
                       part->leaf == RW_WORKSHARE || part->leaf == RW_SINGLE;
    return shares_work && !has_clause(part->construct, "nowait") &&
           !has_clause(part->construct, "copyprivate") &&
           (directive->leaves[0] == RW_PARALLEL ||
            !rw_reduces_with(part->before->source, directive, "task"));
}

static bool has_sblock(enum rw_leaf leaf, const struct rw_directive *directive)
{
    return leaf == RW_SINGLE || leaf == RW_CRITICAL ||
           (leaf == RW_ORDERED && directive->shape == RW_TAKES_BLOCK);
}

static void open_part(const struct part *part)
{
    struct rw_writer *out = part->before;
    const struct rw_directive *directive = part->construct->directive;
    rw_write_c(out, "{");
    if (part->leaf == RW_PARALLEL || part->leaf == RW_TASK) {
        bool team = part->leaf == RW_PARALLEL;
        rw_write_handle(out, team ? "Fork" : "Task_create", part->site, part->handle);
        write_directive(part, "firstprivate", false);
        rw_write_c(out, "{");
        rw_write_call(out, team ? "Team_begin" : "Task_begin", team ? NULL : part->site,
                      part->handle);
    } else if (part->leaf == RW_MASTER || part->leaf == RW_MASKED) {
        write_directive(part, NULL, false);
        rw_write_c(out, "{");
        rw_write_call(out, "Enter", part->site, NULL);
    } else {
        /* In Fortran, constructs inside a taskloop's tasks would otherwise share one handle. */
        bool own_handle =
            part->leaf == RW_TASKLOOP && out->source->fortran && !rw_has_leaf(directive, RW_SIMD);
        rw_write_call(out, "Enter", part->site, NULL);
        write_directive(part, own_handle ? "private" : NULL, splits_barrier(part));
        if (has_sblock(part->leaf, directive)) {
            rw_write_c(out, "{");
            call(out, "Enter_body");
        }
    }
}

static void end_block(const struct part *part)
{
    rw_write_c(part->after, "}");
    write_end_directive(part, splits_barrier(part));
}

static void close_plain_part(const struct part *part)
{
    struct rw_writer *out = part->after;
    const struct rw_construct *construct = part->construct;
    bool broadcasts = has_clause(construct, "copyprivate");
    if (has_sblock(part->leaf, construct->directive)) {
        call(out, "Leave");
        if (broadcasts)
            call(out, "Enter_barrier");
        end_block(part);
    } else if (construct->end_directive || construct->directive->shape == RW_TAKES_LOOP ||
               (construct->directive->shape == RW_TAKES_BLOCK && part->leaf != RW_ATOMIC)) {
        write_end_directive(part, splits_barrier(part));
    }
    if (broadcasts)
        call(out, "Passed_barrier");
    else if (splits_barrier(part) && construct->directive->leaves[0] != RW_PARALLEL)
        write_barrier(out);
    call(out, "Leave");
}

static void close_part(const struct part *part)
{
    struct rw_writer *out = part->after;
    if (part->leaf == RW_PARALLEL) {
        write_barrier(out);
        call(out, "Team_end");
        end_block(part);
        call(out, "Join");
    } else if (part->leaf == RW_TASK) {
        call(out, "Task_end");
        end_block(part);
        call(out, "Leave");
    } else if (part->leaf == RW_MASTER || part->leaf == RW_MASKED) {
        call(out, "Leave");
        end_block(part);
    } else {
        close_plain_part(part);
    }
    rw_write_c(out, "}");
}

void rw_rewrite_construct(struct rw_source *source, const struct rw_construct *construct)
{
    const struct rw_directive *directive = construct->directive;
    struct rw_writer before = {source, rw_place_of(source, construct->opening.begin), {0}, false};
    struct rw_writer after = {source, rw_place_of(source, construct->last), {0}, false};
    size_t number = source->edits.count;
    char *handle =
        source->fortran ? instr_strdup(RW_HANDLE) : instr_format(RW_HANDLE "_%zu", number);

    /* The closing must be compiled exactly when the directive is. */
    if (construct->guarded) {
        rw_write_cpp(&before, "#define POMP_OPENED_%zu", number);
        rw_write_cpp(&after, "#ifdef POMP_OPENED_%zu", number);
        rw_write_cpp(&after, "#undef POMP_OPENED_%zu", number);
    }
    struct part parts[RW_MAX_LEAVES];
    size_t count = directive->leaf_count - rw_has_leaf(directive, RW_SIMD);
    for (size_t i = 0; i < count; i++) {
        enum rw_leaf leaf = directive->leaves[i];
        parts[i] = (struct part){construct, leaf,  handle, site_of(source, construct, leaf),
                                 &before,   &after};
        open_part(&parts[i]);
    }
    for (size_t i = count; i-- > 0;) {
        close_part(&parts[i]);
        free(parts[i].site);
    }
    if (construct->guarded)
        rw_write_cpp(&after, "#endif");
    free(handle);

    rw_replace_by_lines(source, construct->opening.begin, construct->opening.end, RW_OPENING,
                        rw_writer_take(&before));
    rw_replace_by_lines(source, construct->closing.begin, construct->closing.end, RW_CLOSING,
                        rw_writer_take(&after));
}

void rw_rewrite_section(struct rw_source *source, struct rw_range opening, size_t first,
                        size_t last, size_t end)
{
    struct rw_writer before = {source, rw_place_of(source, first), {0}, false};
    struct rw_writer after = {source, rw_place_of(source, last), {0}, false};
    char *site = rw_site(source, "section", NULL, before.place, after.place);
    rw_write_directive(&before, "section");
    rw_write_c(&before, "{");
    rw_write_call(&before, "Enter", site, NULL);
    call(&after, "Leave");
    rw_write_c(&after, "}");
    free(site);
    rw_replace_by_lines(source, opening.begin, opening.end, RW_OPENING, rw_writer_take(&before));
    rw_replace_by_lines(source, end, end, RW_CLOSING, rw_writer_take(&after));
}

void rw_rewrite_iteration(struct rw_source *source, const struct rw_construct *taskloop,
                          struct rw_range body)
{
    struct rw_writer before = {source, rw_place_of(source, taskloop->opening.begin), {0}, false};
    struct rw_writer after = {source, rw_place_of(source, taskloop->last), {0}, false};
    char *site = site_of(source, taskloop, RW_TASKLOOP);
    rw_write_c(&before, "{");
    rw_write_call(&before, "Iteration_begin", site, NULL);
    /* `continue` then leads to the closing call. */
    rw_write_c(&before, "do");
    rw_write_c(&after, "while (0);");
    call(&after, "Iteration_end");
    rw_write_c(&after, "}");
    free(site);
    rw_replace_by_lines(source, body.begin, body.begin, RW_OPENING, rw_writer_take(&before));
    rw_replace_by_lines(source, body.end, body.end, RW_CLOSING, rw_writer_take(&after));
}
