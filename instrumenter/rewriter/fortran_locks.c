/* Calls of the lock functions. The new names are longer, so their lines are laid out afresh. */
#include "instrumenter/rewriter/fortran.h"

#include "instrumenter/rewriter/locks.h"
#include "instrumenter/rewriter/writer.h"

struct call {
    const struct rw_lock_function *function;
    const char *name, *end;
    struct rw_span argument;
};

static bool follows_call(const char *text, const char *name)
{
    struct rw_span before = rw_trim((struct rw_span){text, name - text});
    return before.length >= 4 && strncasecmp(before.text + before.length - 4, "call", 4) == 0;
}

/* Recognises a call whose name starts at `name`, within the statement `text`. */
static bool read_call(const struct rw_source *source, const char *text, const char *name,
                      struct call *call)
{
    if (strncasecmp(name, "omp_", 4) != 0)
        return false;
    size_t length = rw_name_length(name);
    call->name = name;
    call->function = rw_find_lock_function(source, (struct rw_span){name, length});
    if (!call->function || !(call->end = rw_match_parentheses(name + length, &call->argument)))
        return false;
    if (!call->function->has_result)
        return follows_call(text, name);
    struct rw_span before = rw_trim((struct rw_span){text, name - text});
    const char *last = before.length > 0 ? &before.text[before.length - 1] : "%";
    return *last != '%' && !rw_is_name_character(*last);
}

/* Finds the next call at or after `at`, which is outside any string. */
static bool find_call(const struct rw_source *source, const char *text, const char *at,
                      struct call *call)
{
    for (char quote = 0; *at; at++) {
        if (quote ? *at == quote : *at == '\'' || *at == '"')
            quote = quote ? 0 : *at;
        else if (!quote && read_call(source, text, at, call))
            return true;
    }
    return false;
}

/* Appends the statement with its calls renamed, and returns how many there were. */
static size_t rename_calls(const struct rw_source *source, const char *text, struct instr_text *out,
                           unsigned *tests)
{
    size_t count = 0;
    const char *at = text;
    struct call call;
    while (find_call(source, text, at, &call) && call.function->replacement) {
        /* Without an interface, the argument can have no keyword. */
        struct rw_span value = call.argument;
        struct rw_span keyword = rw_split(&value, '=');
        instr_text_append(out, at, call.name - at);
        instr_text_printf(out, "%s(%.*s)", call.function->replacement,
                          RW_SPAN(value.text ? value : keyword));
        if (call.function->has_result)
            *tests |= strstr(call.function->name, "nest") ? F_TEST_NEST_LOCK : F_TEST_LOCK;
        at = call.end;
        count++;
    }
    instr_text_add(out, at);
    return count;
}

/* Writes the statement, rewritten. Returns false if that changed nothing. */
static bool write_statement(struct rw_writer *writer, const struct f_statement *statement,
                            unsigned *tests)
{
    const struct rw_source *source = writer->source;
    struct call call;
    bool surround = instr_starts_with(statement->squeezed, "callomp_") && !statement->label &&
                    find_call(source, statement->text, statement->text, &call) &&
                    !call.function->replacement;
    if (surround) {
        char *site = rw_lock_site(source, call.function);
        rw_write_call(writer, "Enter", site, NULL);
        free(site);
    }
    struct instr_text text = {0};
    size_t renamed = rename_calls(source, statement->text, &text, tests);
    rw_write_fortran(writer, statement->label, statement->conditional, text.data ? text.data : "");
    instr_text_free(&text);
    if (surround)
        rw_write_call(writer, "Leave", NULL, NULL);
    return surround || renamed > 0;
}

unsigned f_rewrite_locks(const struct f_file *file, size_t first, bool can_declare)
{
    struct rw_source *source = file->source;
    const struct f_statement *line = f_at(file, first);
    size_t last = first;
    bool mentions_lock = strstr(line->squeezed, "_lock");
    while (!f_at(file, last)->ends_line)
        mentions_lock |= strstr(f_at(file, ++last)->squeezed, "_lock") != NULL;
    if (!mentions_lock || line->in_interface)
        return 0;

    struct rw_writer writer = {source, rw_place_of(source, line->range.begin), {0}, false};
    unsigned tests = 0;
    bool changed = false;
    for (size_t at = first; at <= last; at++)
        changed |= write_statement(&writer, f_at(file, at), &tests);
    char *lines = rw_writer_take(&writer);
    if (changed && !line->interrupted && (can_declare || !tests)) {
        rw_replace_by_lines(source, line->range.begin, line->range.end, RW_OPENING, lines);
        return tests;
    }
    if (changed)
        rw_note(source, line->range.begin, "this call of a lock function is left as it is");
    free(lines);
    return 0;
}
