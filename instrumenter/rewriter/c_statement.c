/* Finds where a statement ends. Brackets are already paired, so only its outermost level is read.
 * All of that level must lie in one branch of any #if. */
#include "instrumenter/rewriter/c_tokens.h"

#include <ctype.h>

struct cursor {
    const struct c_file *file;
    size_t at;   /* the next token to read */
    size_t last; /* the latest token read */
    size_t branch;
    int depth;
};

/* Moves to the next token of code. Fails if that is not certain to be part of the statement. */
static bool settle(struct cursor *cursor)
{
    for (;; cursor->at++) {
        const struct c_token *token = c_at(cursor->file, cursor->at);
        if (token->kind == C_INCLUDE || token->kind == C_END_OF_FILE)
            return false;
        if (token->kind == C_OPENMP)
            return true;
        if (c_is_code(cursor->file, cursor->at))
            return token->branch == cursor->branch;
    }
}

static void advance(struct cursor *cursor)
{
    cursor->last = cursor->at++;
}

static bool accept_word(struct cursor *cursor, const char *word)
{
    if (!settle(cursor) || !c_is_word(cursor->file, cursor->at, word))
        return false;
    advance(cursor);
    return true;
}

/* An opening bracket is accepted with all up to its partner. */
static bool accept(struct cursor *cursor, char symbol)
{
    if (!settle(cursor) || !c_is_symbol(cursor->file, cursor->at, symbol))
        return false;
    if (strchr("([{", symbol)) {
        uint32_t partner = c_at(cursor->file, cursor->at)->link;
        if (partner == C_NO_PARTNER)
            return false;
        cursor->at = partner;
    }
    advance(cursor);
    return true;
}

/* Reads past the next `terminator` outside brackets. */
static bool read_through(struct cursor *cursor, char terminator)
{
    while (settle(cursor)) {
        const struct c_token *token = c_at(cursor->file, cursor->at);
        char symbol = token->symbol;
        if (token->kind == C_OPENMP || (symbol && strchr(")]}", symbol)))
            return false;
        if (!symbol)
            advance(cursor);
        else if (!accept(cursor, symbol))
            return false;
        if (symbol == terminator)
            return true;
    }
    return false;
}

static bool is_upper_case(struct rw_span name)
{
    for (size_t i = 0; i < name.length; i++)
        if (islower((unsigned char)name.text[i]))
            return false;
    return true;
}

/* True if the statement at the cursor starts with what may be a macro for other statements. */
static bool may_be_macro(struct cursor cursor)
{
    const struct c_file *file = cursor.file;
    if (file->source->options->preprocessed || c_at(file, cursor.at)->kind != C_NAME)
        return false;
    struct rw_span name = c_spelling(file, cursor.at);
    if (instr_keys_find(&file->statement_macros, name.text, name.length) != INSTR_NO_KEY)
        return true;
    if (c_is_word(file, cursor.at, "delete throw return new goto asm __asm __asm__ __extension__"))
        return false;

    bool defined_here = instr_keys_find(&file->macros, name.text, name.length) != INSTR_NO_KEY;
    advance(&cursor);
    accept(&cursor, '(');
    if (!settle(&cursor) || c_at(file, cursor.at)->kind != C_PUNCTUATOR ||
        c_is_symbol(file, cursor.at, '{'))
        return true;
    return !defined_here && is_upper_case(name) && c_is_symbol(file, cursor.at, ';');
}

/* True if an #if decides whether an `else` comes next. */
static bool else_is_conditional(const struct cursor *cursor)
{
    const struct c_file *file = cursor->file;
    for (size_t at = cursor->at; c_at(file, at)->kind != C_END_OF_FILE; at++) {
        if (!c_is_code(file, at))
            continue;
        if (c_is_word(file, at, "else") && !c_is_code(file, at - 1))
            return true;
        if (rw_branch_within(file->source, cursor->branch, c_at(file, at)->branch))
            break;
    }
    return false;
}

static bool read_statement(struct cursor *cursor);

/* The cursor is past `if`. A chain of `else if` takes no depth. */
static bool read_if(struct cursor *cursor)
{
    do {
        accept_word(cursor, "constexpr");
        accept(cursor, '!');
        if (!(accept_word(cursor, "consteval") || accept(cursor, '(')) || !read_statement(cursor))
            return false;
        struct cursor before = *cursor;
        if (!accept_word(cursor, "else")) {
            *cursor = before;
            return !else_is_conditional(cursor);
        }
    } while (accept_word(cursor, "if"));
    return read_statement(cursor);
}

static bool read_try(struct cursor *cursor)
{
    if (!accept(cursor, '{'))
        return false;
    for (struct cursor ahead = *cursor; accept_word(&ahead, "catch"); *cursor = ahead)
        if (!accept(&ahead, '(') || !accept(&ahead, '{'))
            return false;
    return true;
}

/* Reads a label or an attribute, if one is next. */
static bool accept_prefix(struct cursor *cursor)
{
    const struct c_file *file = cursor->file;
    size_t at = cursor->at;
    if (accept_word(cursor, "case"))
        return read_through(cursor, ':');
    if (c_at(file, at)->kind == C_NAME && c_is_symbol(file, at + 1, ':'))
        return read_through(cursor, ':');
    if (c_is_symbol(file, at, '[') && c_is_symbol(file, at + 1, '['))
        return accept(cursor, '[');
    return accept_word(cursor, "__attribute__") && accept(cursor, '(');
}

static bool read_by_first_token(struct cursor *cursor)
{
    const struct c_file *file = cursor->file;
    const struct rw_directive *directive = c_directive(file, cursor->at);
    if (directive) {
        advance(cursor);
        if (directive->shape >= RW_TAKES_BLOCK)
            return read_statement(cursor);
        return c_at(file, cursor->last)->branch == cursor->branch;
    }
    if (c_is_symbol(file, cursor->at, '{'))
        return accept(cursor, '{');
    if (accept_word(cursor, "if"))
        return read_if(cursor);
    if (accept_word(cursor, "for") || accept_word(cursor, "while") || accept_word(cursor, "switch"))
        return accept(cursor, '(') && read_statement(cursor);
    if (accept_word(cursor, "do"))
        return read_statement(cursor) && accept_word(cursor, "while") && accept(cursor, '(') &&
               accept(cursor, ';');
    if (file->source->options->language == INSTR_REWRITE_CXX && accept_word(cursor, "try"))
        return read_try(cursor);
    if (accept_prefix(cursor))
        return read_statement(cursor);
    return !may_be_macro(*cursor) && read_through(cursor, ';');
}

static bool read_statement(struct cursor *cursor)
{
    if (cursor->depth == INSTR_REWRITE_MAX_DEPTH || !settle(cursor))
        return false;
    cursor->depth++;
    bool found = read_by_first_token(cursor);
    cursor->depth--;
    return found;
}

/* Skips the other branches of each #if that the token `after` is in. */
static size_t leave_alternatives(const struct c_file *file, size_t after)
{
    size_t at = after + 1;
    for (long depth = 0;; at++) {
        enum c_kind kind = c_at(file, at)->kind;
        if (kind == C_END_OF_FILE || (depth == 0 && kind != C_ELSE && kind != C_ENDIF))
            return at;
        if (kind == C_IF || (kind == C_ELSE && depth == 0))
            depth++;
        else if (kind == C_ENDIF && depth > 0)
            depth--;
    }
}

bool c_statement_after(const struct c_file *file, size_t after, size_t *first, size_t *last)
{
    struct cursor cursor = {.file = file, .at = leave_alternatives(file, after)};
    size_t code = cursor.at;
    while (c_at(file, code)->kind > C_PUNCTUATOR && c_at(file, code)->kind != C_END_OF_FILE)
        code++;
    cursor.branch = c_at(file, code)->branch;
    if (!rw_branch_within(file->source, c_at(file, after)->branch, cursor.branch) ||
        !settle(&cursor))
        return false;
    *first = cursor.at;
    if (!read_statement(&cursor))
        return false;
    *last = cursor.last;
    return true;
}
