/* The POMP functions exist only on the host. A function is also compiled for a device if it is
 * declared `target`, or called from code that is. Functions are told apart by name alone. */
#include "instrumenter/rewriter/c_tokens.h"

struct definition {
    size_t name, open, close;
};

static void mark(struct c_file *file, size_t first, size_t last, struct instr_keys *called)
{
    for (size_t at = first; at <= last; at++) {
        c_at(file, at)->on_device = true;
        struct rw_span name = c_spelling(file, at);
        if (c_at(file, at)->kind == C_NAME &&
            (c_is_symbol(file, at + 1, '(') || c_is_symbol(file, at + 1, '<')))
            instr_keys_add(called, name.text, name.length);
    }
}

static void add_listed_names(const char *text, struct instr_keys *called)
{
    while (*text) {
        size_t length = rw_name_length(text);
        instr_keys_add(called, text, length);
        text += length ? length : 1;
    }
}

/* Marks what the directives themselves put on a device. */
static void mark_directly(struct c_file *file, struct instr_keys *called)
{
    size_t open_declarations = 0;
    for (size_t at = 0; at + 1 < file->tokens.count; at++) {
        const struct rw_directive *directive = c_directive(file, at);
        size_t first, last;
        if (open_declarations > 0)
            mark(file, at, at, called);
        if (!directive)
            continue;
        if (directive->leaves[0] == RW_TARGET && !c_at(file, at)->on_device &&
            c_statement_after(file, at, &first, &last))
            mark(file, first, last, called);
        if (directive->leaves[0] != RW_DECLARE_TARGET)
            continue;
        if (directive->is_end)
            open_declarations -= open_declarations > 0;
        else if (instr_starts_with(directive->name, "begin") || !strchr(directive->text, '('))
            open_declarations++;
        else
            add_listed_names(directive->text, called);
    }
}

/* Recognises `name(...) qualifiers {`. */
static bool find_definition(const struct c_file *file, size_t name, struct definition *definition)
{
    if (c_at(file, name)->kind != C_NAME || !c_is_symbol(file, name + 1, '(') ||
        c_at(file, name + 1)->link == C_NO_PARTNER)
        return false;
    if (c_is_word(file, name, "if for while switch catch constexpr"))
        return false;
    size_t open = c_at(file, name + 1)->link + 1;
    while (c_at(file, open)->kind == C_NAME || c_is_symbol(file, open, 'A') ||
           c_is_symbol(file, open, 'S'))
        open++;
    *definition = (struct definition){name, open, c_at(file, open)->link};
    return c_is_symbol(file, open, '{') && definition->close != C_NO_PARTNER;
}

static void mark_callees(struct c_file *file, struct instr_keys *called)
{
    INSTR_VEC(struct definition) definitions = {0};
    struct definition found;
    for (size_t at = 0; at + 1 < file->tokens.count; at++)
        if (find_definition(file, at, &found))
            instr_vec_push(&definitions, found);

    for (size_t known = 0; known < called->list.count;) {
        known = called->list.count;
        instr_vec_each (definition, &definitions) {
            struct rw_span name = c_spelling(file, definition->name);
            if (!c_at(file, definition->open)->on_device &&
                instr_keys_find(called, name.text, name.length) != INSTR_NO_KEY)
                mark(file, definition->open, definition->close, called);
        }
    }
    instr_vec_free(&definitions);
}

void c_mark_device_code(struct c_file *file)
{
    struct instr_keys called = {0};
    mark_directly(file, &called);
    if (called.list.count > 0)
        mark_callees(file, &called);
    instr_keys_free(&called);
}
