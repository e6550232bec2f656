#include "symbols/shorten.h"

#include "common/alloc.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

static const char ANONYMOUS[] = "(anonymous namespace)::";

/* The signs of an operator are no brackets. Returns their length at `at`. */
static size_t operator_length(const struct instr_text *before, const char *at)
{
    if (before->length == 0 || !instr_ends_with(before->data, "operator"))
        return 0;
    return instr_starts_with(at, "()") ? 2 : strspn(at, " <>=-");
}

/* In "assemble (first pass)", which a user named, the bracket follows a space. */
static bool is_cxx(const char *name)
{
    for (const char *at = name; (at = strchr(at, '(')); at++) {
        if (at > name && at[-1] != ' ')
            return !strstr(name, " @");
    }
    return false;
}

char *name_shorten(const char *name, size_t length)
{
    char *whole = instr_strndup(name, length);
    if (!is_cxx(whole))
        return whole;
    struct instr_text text = {0};
    int depth = 0;
    for (const char *at = whole; *at; at++) {
        size_t signs = depth == 0 ? operator_length(&text, at) : 0;
        if (signs > 0) {
            instr_text_append(&text, at, signs);
            at += signs - 1;
        } else if (instr_starts_with(at, ANONYMOUS)) {
            at += strlen(ANONYMOUS) - 1;
        } else if (*at == '<' || *at == '(') {
            depth++;
        } else if (*at == '>' || *at == ')') {
            depth -= depth > 0;
        } else if (depth == 0 && *at == ' ' && !strchr(at, '(')) {
            break; /* const, or another qualifier */
        } else if (depth == 0 && *at == ' ') {
            instr_text_free(&text); /* that was the return type, or a qualifier of a scope */
        } else if (depth == 0) {
            instr_text_append(&text, at, 1);
        }
    }
    if (text.length == 0)
        return whole;
    free(whole);
    return instr_text_take(&text);
}
