#include "instrumenter/rewriter/c_tokens.h"

#include <ctype.h>

#define MAX_RAW_DELIMITER 16

struct lexer {
    struct c_file *file;
    struct rw_source *source;
    const char *text;
    size_t size, at;
    INSTR_VEC(uint32_t) open; /* the brackets that have no partner yet */
    struct instr_error *err;
};

/* Steps over any backslashes that join lines. */
static size_t unspliced(const struct lexer *lexer, size_t at)
{
    while (at < lexer->size && lexer->text[at] == '\\') {
        size_t end = at + 1;
        while (end < lexer->size && lexer->text[end] && strchr(" \t\r", lexer->text[end]))
            end++;
        if (end == lexer->size || lexer->text[end] != '\n')
            break;
        at = end + 1;
    }
    return at;
}

static char character(const struct lexer *lexer, size_t at)
{
    return at < lexer->size ? lexer->text[at] : '\n';
}

static size_t next(const struct lexer *lexer, size_t at)
{
    return at < lexer->size ? unspliced(lexer, at + 1) : at;
}

/* Returns the end of the comment at `at`, which is `at` if there is none. */
static size_t skip_comment(const struct lexer *lexer, size_t at)
{
    if (character(lexer, at) != '/')
        return at;
    size_t end = next(lexer, at);
    if (character(lexer, end) == '/') {
        while (character(lexer, end) != '\n')
            end = next(lexer, end);
        return end;
    }
    if (character(lexer, end) != '*')
        return at;
    for (end = next(lexer, end); end < lexer->size; end = next(lexer, end))
        if (lexer->text[end] == '*' && character(lexer, next(lexer, end)) == '/')
            return next(lexer, end) + 1;
    return lexer->size;
}

/* An open literal ends with its line, as an apostrophe under `#if 0` does. */
static size_t skip_quoted(const struct lexer *lexer, size_t at)
{
    char quote = lexer->text[at];
    for (at = next(lexer, at); character(lexer, at) != '\n'; at = next(lexer, at)) {
        if (lexer->text[at] == quote)
            return at + 1;
        if (lexer->text[at] == '\\' && character(lexer, next(lexer, at)) != '\n')
            at = next(lexer, at);
    }
    return at;
}

/* `at` is the quote of a raw string. Returns its end, or 0 if it is none. */
static size_t skip_raw_string(const struct lexer *lexer, size_t at)
{
    char closing[MAX_RAW_DELIMITER + 2] = ")";
    size_t length = 1;
    for (at++; character(lexer, at) != '('; at++) {
        char c = character(lexer, at);
        if (length > MAX_RAW_DELIMITER || isspace((unsigned char)c) || c == ')' || c == '\\')
            return 0;
        closing[length++] = c;
    }
    closing[length++] = '"';
    const char *end = memmem(lexer->text + at, lexer->size - at, closing, length);
    return end ? end - lexer->text + length : lexer->size;
}

static bool is_raw_prefix(const char *text, size_t length)
{
    return text[length - 1] == 'R' && (length == 1 || (length == 2 && strchr("LuU", text[0])) ||
                                       (length == 3 && !memcmp(text, "u8", 2)));
}

/* Returns the end of the token at `begin`, and sets its kind. */
static size_t skip_token(const struct lexer *lexer, size_t begin, enum c_kind *kind)
{
    char first = lexer->text[begin];
    *kind = C_LITERAL;
    if (first == '"' || first == '\'')
        return skip_quoted(lexer, begin);
    if (!rw_is_name_character(first)) {
        *kind = C_PUNCTUATOR;
        return begin + 1;
    }
    bool number = isdigit((unsigned char)first);
    size_t end = begin + 1;
    for (;;) {
        size_t at = unspliced(lexer, end);
        char c = character(lexer, at);
        bool separator = c == '\'' && isalnum((unsigned char)character(lexer, at + 1));
        if (!rw_is_name_character(c) && !(number && (c == '.' || separator)))
            break;
        end = at + 1;
    }
    if (character(lexer, end) == '"' && is_raw_prefix(lexer->text + begin, end - begin)) {
        size_t raw_end = skip_raw_string(lexer, end);
        if (raw_end)
            return raw_end;
    }
    *kind = number ? C_LITERAL : C_NAME;
    return end;
}

/* Skips blanks and comments, and new lines too if `across_lines`. */
static size_t skip_space(const struct lexer *lexer, size_t at, bool across_lines)
{
    for (at = unspliced(lexer, at); at < lexer->size; at = unspliced(lexer, at)) {
        size_t end = skip_comment(lexer, at);
        if (end > at)
            at = end;
        else if (isspace((unsigned char)lexer->text[at]) &&
                 (across_lines || lexer->text[at] != '\n'))
            at++;
        else
            break;
    }
    return at;
}

/* Reads the rest of the line, with one blank for each run of blanks and comments. */
static char *read_line(struct lexer *lexer)
{
    struct instr_text line = {0};
    for (;;) {
        size_t begin = skip_space(lexer, lexer->at, false);
        if (character(lexer, begin) == '\n') {
            lexer->at = begin;
            return instr_text_take(&line);
        }
        if (begin > unspliced(lexer, lexer->at) && line.length > 0)
            instr_text_add(&line, " ");
        enum c_kind kind;
        lexer->at = skip_token(lexer, begin, &kind);
        for (size_t at = begin; at < lexer->at; at = next(lexer, at))
            instr_text_append(&line, &lexer->text[at], 1);
    }
}

static struct c_token *add_token(struct lexer *lexer, enum c_kind kind, size_t begin)
{
    instr_vec_push(&lexer->file->tokens, {.begin = begin,
                                          .end = lexer->at,
                                          .branch = lexer->source->branch,
                                          .link = C_NO_PARTNER,
                                          .kind = kind});
    return &instr_vec_last(&lexer->file->tokens);
}

static bool inside_parentheses(const struct lexer *lexer)
{
    instr_vec_each (bracket, &lexer->open)
        if (c_is_symbol(lexer->file, *bracket, '('))
            return true;
    return false;
}

/* Other pragmas leave no token: they stay beside their statement whatever is added around it. */
static int add_pragma(struct lexer *lexer, const char *text, size_t begin)
{
    struct c_file *file = lexer->file;
    const char *rest;
    if ((rest = rw_match(lexer->source, text, "pomp"))) {
        add_token(lexer, C_MANUAL, begin)->link = file->manual.directives.count;
        return rw_manual_read(&file->manual, lexer->source, rest,
                              (struct rw_range){begin, lexer->at}, lexer->err);
    }
    if (!lexer->source->options->manual_only && (rest = rw_match(lexer->source, text, "omp"))) {
        struct c_token *token = add_token(lexer, C_OPENMP, begin);
        token->link = file->directives.count;
        token->in_parentheses = lexer->text[begin] == '_' && inside_parentheses(lexer);
        rw_directive_parse(instr_vec_add(&file->directives), lexer->source, instr_strdup(rest));
    }
    return 0;
}

static void read_definition(struct lexer *lexer, const char *text, size_t begin)
{
    text += strspn(text, " ");
    size_t length = rw_name_length(text);
    const char *body = text + length;
    instr_keys_add(&lexer->file->macros, text, length);

    bool is_one_statement = strstr(body, " do") && (instr_ends_with(body, "while (0)") ||
                                                    instr_ends_with(body, "while(0)"));
    if (!is_one_statement && (strpbrk(body, ";{}") || strstr(body, "_Pragma") ||
                              strstr(body, " if") || strstr(body, " else")))
        instr_keys_add(&lexer->file->statement_macros, text, length);
    if (strstr(body, "_Pragma") && strstr(body, "omp ") && !lexer->source->options->preprocessed)
        rw_note(lexer->source, begin,
                "the directive in macro '%.*s' is left as it is: preprocess the file first",
                (int)length, text);
}

static int read_cpp_line(struct lexer *lexer, size_t begin)
{
    static const enum c_kind kinds[] = {[RW_CPP_IF] = C_IF,
                                        [RW_CPP_ELSE] = C_ELSE,
                                        [RW_CPP_ENDIF] = C_ENDIF,
                                        [RW_CPP_INCLUDE] = C_INCLUDE};
    char *line = read_line(lexer);
    const char *rest;
    int status = 0;
    if ((rest = rw_match(lexer->source, line, "pragma"))) {
        status = add_pragma(lexer, rest, begin);
    } else if ((rest = rw_match(lexer->source, line, "define"))) {
        read_definition(lexer, rest, begin);
    } else {
        size_t following = lexer->at + (lexer->at < lexer->size);
        enum rw_cpp_line kind = rw_source_read_cpp(lexer->source, line, begin, following);
        if (kind != RW_CPP_OTHER)
            add_token(lexer, kinds[kind], begin);
    }
    free(line);
    return status;
}

/* Reads the `("...")` after _Pragma and returns its text, or NULL if something else follows. */
static char *read_pragma_operand(struct lexer *lexer)
{
    size_t open = skip_space(lexer, lexer->at, true);
    if (character(lexer, open) != '(')
        return NULL;
    size_t quote = skip_space(lexer, open + 1, true);
    quote += character(lexer, quote) == 'L';
    if (character(lexer, quote) != '"')
        return NULL;
    size_t end = skip_quoted(lexer, quote);
    size_t close = skip_space(lexer, end, true);
    if (character(lexer, close) != ')')
        return NULL;
    lexer->at = close + 1;

    struct instr_text text = {0};
    for (size_t at = next(lexer, quote); at + 1 < end; at = next(lexer, at)) {
        char following = character(lexer, next(lexer, at));
        if (lexer->text[at] == '\\' && (following == '"' || following == '\\'))
            at = next(lexer, at);
        instr_text_append(&text, &lexer->text[at], 1);
    }
    struct lexer inner = {.text = text.data, .size = text.length};
    char *line = read_line(&inner);
    instr_text_free(&text);
    return line;
}

static void match_bracket(struct lexer *lexer, char symbol)
{
    static const char opening[] = "([{", closing[] = ")]}";
    size_t index = lexer->file->tokens.count - 1;
    const char *closer = symbol ? strchr(closing, symbol) : NULL;
    if (symbol && strchr(opening, symbol))
        instr_vec_push(&lexer->open, index);
    if (!closer || lexer->open.count == 0)
        return;

    struct c_token *token = c_at(lexer->file, index);
    struct c_token *partner = c_at(lexer->file, instr_vec_last(&lexer->open));
    if (partner->symbol == opening[closer - closing] && partner->branch == token->branch) {
        token->link = lexer->open.items[--lexer->open.count];
        partner->link = index;
    } else {
        /* An #if has unbalanced the brackets, so the extent of all that is open is unknown. */
        lexer->open.count = 0;
    }
}

static char read_symbol(struct lexer *lexer, size_t begin)
{
    static const struct {
        char first, second, symbol;
    } pairs[] = {{':', ':', 'S'}, {'-', '>', 'A'}, {'<', '%', '{'}, {'%', '>', '}'},
                 {'<', ':', '['}, {':', '>', ']'}, {'%', ':', '#'}};
    char first = lexer->text[begin];
    size_t second = next(lexer, begin);
    /* `<::` is a template's bracket before a qualified name. */
    if (first == '<' && character(lexer, second) == ':' && character(lexer, second + 1) == ':')
        return first;
    for (size_t i = 0; i < INSTR_COUNT(pairs); i++) {
        if (pairs[i].first == first && pairs[i].second == character(lexer, second)) {
            lexer->at = second + 1;
            return pairs[i].symbol;
        }
    }
    return first;
}

static void watch_for_attribute(struct c_file *file)
{
    size_t last = file->tokens.count - 1;
    if (last < 2 || file->first_attribute != RW_NONE)
        return;
    bool qualified = c_is_symbol(file, last - 1, 'S') || c_is_symbol(file, last - 1, ':');
    if (qualified && c_is_word(file, last - 2, "omp") &&
        c_is_word(file, last, "directive sequence"))
        file->first_attribute = c_at(file, last)->begin;
}

static int read_token(struct lexer *lexer, bool starts_line)
{
    size_t begin = lexer->at;
    enum c_kind kind;
    lexer->at = skip_token(lexer, begin, &kind);
    char symbol = kind == C_PUNCTUATOR ? read_symbol(lexer, begin) : 0;
    if (symbol == '#' && starts_line)
        return read_cpp_line(lexer, begin);

    if (lexer->at - begin == strlen("_Pragma") && !memcmp(lexer->text + begin, "_Pragma", 7)) {
        char *operand = read_pragma_operand(lexer);
        if (operand) {
            int status = add_pragma(lexer, operand, begin);
            free(operand);
            return status;
        }
    }
    add_token(lexer, kind, begin)->symbol = symbol;
    match_bracket(lexer, symbol);
    if (kind == C_NAME)
        watch_for_attribute(lexer->file);
    return 0;
}

int c_file_read(struct c_file *file, struct rw_source *source, struct instr_error *err)
{
    *file = (struct c_file){.source = source, .first_attribute = RW_NONE};
    struct lexer lexer = {
        .file = file, .source = source, .text = source->text, .size = source->size, .err = err};
    int status = 0;
    bool starts_line = true;
    while (status == 0 && (lexer.at = skip_space(&lexer, lexer.at, false)) < lexer.size) {
        bool ends_line = lexer.text[lexer.at] == '\n';
        if (ends_line)
            lexer.at++;
        else
            status = read_token(&lexer, starts_line);
        starts_line = ends_line;
    }
    add_token(&lexer, C_END_OF_FILE, lexer.at);
    instr_vec_free(&lexer.open);
    return status < 0 ? -1 : rw_manual_check_closed(&file->manual, source, err);
}

void c_file_free(struct c_file *file)
{
    instr_vec_each (directive, &file->directives)
        rw_directive_free(directive);
    instr_vec_free(&file->directives);
    instr_vec_free(&file->tokens);
    rw_manual_free(&file->manual);
    instr_keys_free(&file->macros);
    instr_keys_free(&file->statement_macros);
}
