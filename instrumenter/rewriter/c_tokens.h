/* C and C++ as a row of tokens, and the extent of a statement in it. */
#pragma once

#include "instrumenter/rewriter/manual.h"

enum c_kind {
    /* Code. */
    C_NAME,
    C_LITERAL,
    C_PUNCTUATOR, /* one character, `::` or `->` */
    C_OPENMP,
    /* Lines that are no part of a statement. */
    C_MANUAL,
    C_IF,
    C_ELSE,
    C_ENDIF,
    C_INCLUDE,
    C_END_OF_FILE,
};

struct c_token {
    uint32_t begin, end;
    uint32_t branch;
    /* Of a bracket: its partner, or C_NO_PARTNER. Of a directive: its index among its kind. */
    uint32_t link;
    uint8_t kind;
    char symbol;         /* of a punctuator, with digraphs resolved; 'S' for `::`, 'A' for `->` */
    bool in_parentheses; /* of a _Pragma operator, which may then be a macro's argument */
    bool on_device;
};

#define C_NO_PARTNER UINT32_MAX

struct c_file {
    struct rw_source *source;
    INSTR_VEC(struct c_token) tokens; /* the last is C_END_OF_FILE */
    INSTR_VEC(struct rw_directive) directives;
    struct rw_manual manual;
    struct instr_keys macros;           /* the names that the file defines */
    struct instr_keys statement_macros; /* those that are more than an expression */
    size_t first_attribute;             /* the offset of an [[omp::...]], or RW_NONE */
};

/** Fails only on a wrong manual directive. `file` needs c_file_free either way. */
int c_file_read(struct c_file *file, struct rw_source *source, struct instr_error *err);
void c_file_free(struct c_file *file);

static inline struct c_token *c_at(const struct c_file *file, size_t index)
{
    return &file->tokens.items[index];
}

static inline bool c_is_code(const struct c_file *file, size_t index)
{
    return c_at(file, index)->kind <= C_OPENMP;
}

static inline bool c_is_symbol(const struct c_file *file, size_t index, char symbol)
{
    return c_at(file, index)->symbol == symbol;
}

static inline struct rw_span c_spelling(const struct c_file *file, size_t index)
{
    const struct c_token *token = c_at(file, index);
    return (struct rw_span){file->source->text + token->begin, token->end - token->begin};
}

/** Whether the token is a name, and one of the blank-separated `words`. */
static inline bool c_is_word(const struct c_file *file, size_t index, const char *words)
{
    struct rw_span spelling = c_spelling(file, index);
    return c_at(file, index)->kind == C_NAME &&
           instr_bytes_are_one_of(spelling.text, spelling.length, words);
}

/** The OpenMP directive that a token is, or NULL. */
static inline const struct rw_directive *c_directive(const struct c_file *file, size_t index)
{
    const struct c_token *token = c_at(file, index);
    return token->kind == C_OPENMP ? &file->directives.items[token->link] : NULL;
}

/** Finds the statement that follows token `after`, and sets its first and last token. Fails where
 *  an #if or a macro may change its extent, or it is not well formed. */
bool c_statement_after(const struct c_file *file, size_t after, size_t *first, size_t *last);

/** Sets `on_device` for the tokens of functions that may be compiled for a device. */
void c_mark_device_code(struct c_file *file);

/** Makes the edits for the whole of a C or C++ source. */
int c_rewrite(struct rw_source *source, struct instr_error *err);
