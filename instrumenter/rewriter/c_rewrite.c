/* Walks the tokens of C or C++, and decides what to rewrite. */
#include "instrumenter/rewriter/c_tokens.h"

#include "instrumenter/rewriter/locks.h"
#include "instrumenter/rewriter/writer.h"

struct walk {
    struct c_file *file;
    struct rw_source *source;
    /* The first tokens that are free of RW_CALLS_ONLY and of RW_SEALED. */
    size_t constructs_from, calls_from;
    bool own_locks; /* the file defines the lock functions, as stubs */
};

static void write_linkage(struct rw_writer *writer, const char *code)
{
    const struct instr_rewrite_options *options = writer->source->options;
    if (!options->preprocessed) {
        /* A header may serve both languages. */
        rw_write_cpp(writer, "#ifdef __cplusplus\n%s\n#endif", code);
    } else if (options->language == INSTR_REWRITE_CXX) {
        rw_write_c(writer, code);
    }
}

/* If a line such as `export module a;` or `import b;` starts at `at`: its semicolon. Or RW_NONE. */
static size_t end_of_module_line(const struct c_file *file, size_t at)
{
    at += c_is_word(file, at, "export");
    if (!c_is_word(file, at, "module import") || c_is_symbol(file, at + 1, '(') ||
        c_is_symbol(file, at + 1, 'S'))
        return RW_NONE;
    while (c_is_code(file, at) && !c_is_symbol(file, at, ';'))
        at++;
    return c_is_symbol(file, at, ';') ? at : RW_NONE;
}

/* Where a C++ module unit allows the first declaration; RW_NONE for any other file. After `module;`
 * that is inside the first header, and after the unit's name it is behind the imports. */
static size_t start_in_module(const struct c_file *file)
{
    if (file->source->options->language != INSTR_REWRITE_CXX ||
        !c_is_word(file, c_is_word(file, 0, "export"), "module"))
        return RW_NONE;
    size_t last = RW_NONE;
    for (size_t at = 0; c_at(file, at)->kind != C_END_OF_FILE; at++) {
        size_t end = end_of_module_line(file, at);
        if (end != RW_NONE)
            at = last = end;
        else if (c_is_code(file, at) && last == 1)
            return c_at(file, at)->begin;
        else if (c_is_code(file, at))
            break;
    }
    return last == RW_NONE ? RW_NONE : c_at(file, last)->end;
}

static void declare_functions(const struct c_file *file)
{
    struct rw_source *source = file->source;
    size_t offset = start_in_module(file);
    if (offset == RW_NONE) {
        /* The preprocessor's first line must stay first, and GCC's second, the directory, second.
         */
        size_t markers = rw_leading_markers(source);
        offset = source->line_starts.items[markers < 2 ? markers : 2];
    }

    struct rw_writer writer = {source, {source->options->path, 1, false}, {0}, false};
    write_linkage(&writer, "extern \"C\" {");
    rw_write_declarations(&writer, 0);
    write_linkage(&writer, "}");
    rw_replace_by_lines(source, offset, offset, RW_DECLARING, rw_writer_take(&writer));
}

static void restrict_inside(struct walk *walk, size_t last, enum rw_access access)
{
    if (access >= RW_CALLS_ONLY && last >= walk->constructs_from)
        walk->constructs_from = last + 1;
    if (access == RW_SEALED && last >= walk->calls_from)
        walk->calls_from = last + 1;
}

static bool is_cancelled(const struct c_file *file, size_t at, size_t last)
{
    for (size_t inner = at + 1; inner <= last; inner++)
        if (c_directive(file, inner) && rw_cancels(c_directive(file, inner), c_directive(file, at)))
            return true;
    return false;
}

/* The closing parenthesis of the `for` loop at `loop`, or RW_NONE. */
static size_t header_end(const struct c_file *file, size_t loop)
{
    if (!c_is_word(file, loop, "for") || !c_is_symbol(file, loop + 1, '(') ||
        c_at(file, loop + 1)->link == C_NO_PARTNER)
        return RW_NONE;
    return c_at(file, loop + 1)->link;
}

/* The header of the loop at `loop`, without its variable. */
static char *loop_bounds(const struct c_file *file, size_t loop)
{
    size_t end = header_end(file, loop);
    if (end == RW_NONE)
        return NULL;
    size_t at = loop + 2;
    while (at < end && !c_is_symbol(file, at, '=') && !c_is_symbol(file, at, ':'))
        at++;
    struct rw_span variable = c_spelling(file, at - 1);
    struct instr_text bounds = {0};
    for (; at < end; at++) {
        struct rw_span spelling = c_spelling(file, at);
        bool joins = c_is_symbol(file, at, '.') || c_is_symbol(file, at, 'A');
        if (c_is_code(file, at) && !rw_same_name(file->source, spelling, variable))
            instr_text_printf(&bounds, joins ? "%.*s" : "%.*s ", RW_SPAN(spelling));
    }
    return instr_text_take(&bounds);
}

static bool is_section(const struct c_file *file, size_t at)
{
    return c_directive(file, at) && c_directive(file, at)->leaves[0] == RW_SECTION;
}

/* Returns the last token of the section whose statements follow token `after`, or RW_NONE. */
static size_t section_end(const struct c_file *file, size_t after, size_t close)
{
    size_t branch = c_at(file, close)->branch;
    for (size_t last = after, first;;) {
        size_t following = last + 1;
        while (c_at(file, following)->kind == C_MANUAL)
            following++;
        if (following == close || is_section(file, following))
            return c_at(file, following)->branch == branch ? following - 1 : RW_NONE;
        if (!c_statement_after(file, following - 1, &first, &last) || last >= close)
            return RW_NONE;
        /* Under an #if, this might be a section directive. */
        for (size_t at = following; at <= first; at++)
            if (is_section(file, at))
                return RW_NONE;
    }
}

/* Marks the sections in the braces at `open`; or only checks that it can, if `dry_run`. */
static bool rewrite_sections(struct walk *walk, size_t open, bool dry_run)
{
    const struct c_file *file = walk->file;
    if (!c_is_symbol(file, open, '{'))
        return false;
    size_t close = c_at(file, open)->link;
    for (size_t head = is_section(file, open + 1) ? open + 1 : open; head < close;) {
        size_t last = section_end(file, head, close);
        if (last == RW_NONE)
            return false;
        const struct c_token *token = c_at(file, head);
        struct rw_range opening = {head == open ? token->end : token->begin, token->end};
        if (!dry_run && last > head)
            rw_rewrite_section(walk->source, opening, c_at(file, head + (head == open))->begin,
                               c_at(file, last)->end - 1, c_at(file, last)->end);
        head = last + 1;
    }
    return true;
}

/* Two calls an iteration would swamp a body that neither calls nor loops. */
static bool is_substantial(const struct c_file *file, size_t first, size_t last)
{
    for (size_t at = first; at <= last; at++)
        if (c_directive(file, at) || (c_at(file, at)->kind == C_NAME &&
                                      c_is_symbol(file, at + 1, '(') && !c_is_word(file, at, "if")))
            return true;
    return false;
}

static bool rewrite_iterations(struct walk *walk, const struct rw_construct *taskloop, size_t loop)
{
    const struct c_file *file = walk->file;
    size_t end = RW_NONE, first, last;
    for (size_t level = rw_collapse_count(taskloop->directive); level > 0; level--) {
        while (end != RW_NONE && c_is_symbol(file, loop, '{'))
            loop++;
        if ((end = header_end(file, loop)) == RW_NONE)
            return false;
        loop = end + 1;
    }
    if (end == RW_NONE || !c_statement_after(file, end, &first, &last) ||
        !is_substantial(file, first, last))
        return false;
    rw_rewrite_iteration(walk->source, taskloop,
                         (struct rw_range){c_at(file, end)->end, c_at(file, last)->end});
    return true;
}

static void rewrite_parts(struct walk *walk, const struct rw_construct *construct, size_t first)
{
    const struct rw_directive *directive = construct->directive;
    size_t offset = construct->opening.begin;
    if (rw_has_leaf(directive, RW_SECTIONS)) {
        if (!construct->guarded && rewrite_sections(walk, first, true))
            rewrite_sections(walk, first, false);
        else
            rw_note(walk->source, offset, RW_SECTIONS_NOTE);
    }
    if (rw_has_leaf(directive, RW_TASKLOOP) &&
        (construct->guarded || rw_has_leaf(directive, RW_SIMD) ||
         !rewrite_iterations(walk, construct, first)))
        rw_note(walk->source, offset, RW_TASKLOOP_NOTE);
}

/* The last token of the block that holds token `at`. */
static size_t end_of_block(const struct c_file *file, size_t at)
{
    for (; c_at(file, at)->kind != C_END_OF_FILE; at++) {
        const struct c_token *token = c_at(file, at);
        if (token->symbol == '}' && token->link != C_NO_PARTNER)
            break;
        if (token->symbol == '{' && token->link != C_NO_PARTNER)
            at = token->link;
    }
    return at;
}

static void visit_directive(struct walk *walk, size_t at)
{
    const struct c_file *file = walk->file;
    const struct c_token *token = c_at(file, at);
    const struct rw_directive *directive = c_directive(file, at);
    if (directive->shape == RW_DECLARATION || directive->leaves[0] == RW_SECTION ||
        at < walk->calls_from)
        return;

    size_t first = at, last = at;
    bool found = directive->shape == RW_STANDS_ALONE || c_statement_after(file, at, &first, &last);
    char *bounds = found && directive->shape == RW_TAKES_LOOP ? loop_bounds(file, first) : NULL;
    struct rw_construct construct = {
        .directive = directive,
        .opening = {token->begin, token->end},
        .closing = {c_at(file, last)->end, c_at(file, last)->end},
        .last = c_at(file, last)->end - 1,
        .bounds = bounds,
        .guarded = token->branch != c_at(file, last)->branch,
        .cancelled = is_cancelled(file, at, last),
    };
    const char *obstacle = rw_obstacle(walk->source, &construct);
    if (!obstacle && token->on_device)
        obstacle = RW_DEVICE_REASON;
    if (!obstacle && (!found || (token->in_parentheses && !walk->source->options->preprocessed)))
        obstacle = RW_EXTENT_REASON;

    bool wanted = at >= walk->constructs_from && token->begin >= file->manual.paused_until;
    if (wanted && obstacle) {
        rw_note_left(walk->source, directive, token->begin, obstacle);
    } else if (wanted) {
        rw_rewrite_construct(walk->source, &construct);
        rewrite_parts(walk, &construct, first);
    }
    /* Without its end, only a construct that forbids calls must keep the rest of its block. */
    enum rw_access access = rw_access_inside(directive, wanted && !obstacle);
    bool is_small = directive->leaves[0] == RW_ATOMIC;
    restrict_inside(walk, found || access != RW_SEALED || is_small ? last : end_of_block(file, at),
                    access);
    free(bounds);
}

/* The nearest token of code before `at`, or RW_NONE. */
static size_t code_before(const struct c_file *file, size_t at)
{
    while (at-- > 0)
        if (c_is_code(file, at))
            return at;
    return RW_NONE;
}

/* True if a statement at `at` would become the whole body of what precedes it. */
static bool takes_place_of_body(const struct c_file *file, size_t at)
{
    size_t before = code_before(file, at);
    if (before == RW_NONE)
        return false;
    if (c_directive(file, before))
        return c_directive(file, before)->shape >= RW_TAKES_BLOCK;
    uint32_t open = c_at(file, before)->link;
    if (c_is_symbol(file, before, ')') && open != C_NO_PARTNER && open > 0)
        return c_is_word(file, open - 1, "if for while switch constexpr");
    return c_is_word(file, before, "else do");
}

static int visit_manual(struct walk *walk, size_t at, struct instr_error *err)
{
    const struct c_token *token = c_at(walk->file, at);
    if (rw_manual_is_statement(&walk->file->manual, token->link) &&
        takes_place_of_body(walk->file, at)) {
        struct rw_place place = rw_place_of(walk->source, token->begin);
        return instr_fail(err, place.file, place.line,
                          "this POMP directive becomes a statement, and would take the place of "
                          "the next one: put braces around both");
    }
    rw_manual_rewrite(&walk->file->manual, walk->source, token->link,
                      at < walk->calls_from || token->on_device);
    return 0;
}

/* If the name at `at` is called, and is no member, returns the call's first token. */
static size_t start_of_call(const struct c_file *file, size_t at)
{
    if (at == 0 || !c_is_symbol(file, at + 1, '(') || c_at(file, at + 1)->link == C_NO_PARTNER)
        return RW_NONE;
    size_t first = c_is_symbol(file, at - 1, 'S') ? at - 1 : at;
    size_t before = code_before(file, first);
    if (before == RW_NONE || c_is_symbol(file, before, '.') || c_is_symbol(file, before, 'A') ||
        (first < at && c_is_symbol(file, before, '>')))
        return RW_NONE;
    if (c_at(file, before)->kind == C_NAME && !c_is_word(file, before, "return else do not and or"))
        return RW_NONE;
    /* Attributes end a declaration's type in a parenthesis too, but a call has no type inside. */
    if (c_is_word(file, at + 2, "omp_lock_t omp_nest_lock_t"))
        return RW_NONE;
    return first;
}

static void visit_name(struct walk *walk, size_t at)
{
    const struct c_file *file = walk->file;
    const struct c_token *token = c_at(file, at);
    const struct rw_lock_function *function =
        rw_find_lock_function(walk->source, c_spelling(file, at));
    if (!function || walk->own_locks || walk->source->options->manual_only || token->on_device ||
        at < walk->calls_from || token->begin < file->manual.paused_until)
        return;
    size_t first = start_of_call(file, at);
    if (first == RW_NONE)
        return;
    if (function->replacement) {
        rw_replace_in_line(walk->source, token->begin, token->end, RW_OPENING,
                           instr_strdup(function->replacement));
        return;
    }
    size_t begin = c_at(file, first)->begin, end = c_at(file, c_at(file, at + 1)->link)->end;
    char *site = rw_lock_site(walk->source, function);
    rw_replace_in_line(walk->source, begin, begin, RW_OPENING,
                       instr_format("(POMP_Enter(%s), ", site));
    rw_replace_in_line(walk->source, end, end, RW_CLOSING, instr_strdup(", POMP_Leave())"));
    free(site);
}

static bool defines_locks(const struct c_file *file)
{
    instr_vec_each (macro, &file->macros.list)
        if (rw_find_lock_function(file->source, (struct rw_span){macro->bytes, macro->size}))
            return true;
    for (size_t at = 0; at + 1 < file->tokens.count; at++) {
        if (!c_is_symbol(file, at + 1, '(') || c_at(file, at + 1)->link == C_NO_PARTNER)
            continue;
        if (c_is_symbol(file, c_at(file, at + 1)->link + 1, '{') &&
            rw_find_lock_function(file->source, c_spelling(file, at)))
            return true;
    }
    return false;
}

static int walk_tokens(struct c_file *file, struct instr_error *err)
{
    struct walk walk = {.file = file, .source = file->source, .own_locks = defines_locks(file)};
    if (file->first_attribute != RW_NONE && !file->source->options->manual_only) {
        rw_note(file->source, file->first_attribute,
                "the file's OpenMP is left as it is: it has directives in attribute syntax");
        walk.constructs_from = file->tokens.count;
        walk.own_locks = true;
    }
    c_mark_device_code(file);
    for (size_t at = 0; at < file->tokens.count; at++) {
        enum c_kind kind = c_at(file, at)->kind;
        if (kind == C_NAME)
            visit_name(&walk, at);
        else if (kind == C_OPENMP)
            visit_directive(&walk, at);
        else if (kind == C_MANUAL && visit_manual(&walk, at, err) < 0)
            return -1;
    }
    if (file->source->edits.count > 0)
        declare_functions(file);
    return 0;
}

int c_rewrite(struct rw_source *source, struct instr_error *err)
{
    struct c_file file;
    int status = c_file_read(&file, source, err);
    if (status == 0)
        status = walk_tokens(&file, err);
    c_file_free(&file);
    return status;
}
