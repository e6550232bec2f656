#include "common/spec.h"

#include "common/lines.h"
#include "common/suggest.h"
#include "common/text.h"

#include <ctype.h>
#include <strings.h>

#define BLANKS " \t\f\v"

static const char *const keywords[INSTR_SPEC_KIND_COUNT] = {
    "measure", "aggroup", "compose", "compute", "ratio", "describe",
};

struct parser {
    struct instr_spec *spec;
    struct instr_lines *lines;
    struct instr_error *err;
};

#define FAIL(parser, ...) \
    instr_fail((parser)->err, (parser)->lines->path, (parser)->lines->number, __VA_ARGS__)

static uint32_t add_symbol(struct instr_spec *spec, const char *name)
{
    if (!instr_vec_try_reserve(&spec->symbols, spec->symbols.count + 1))
        return INSTR_SPEC_NONE;
    uint32_t symbol = instr_keys_try_add(&spec->names, name, strlen(name));
    if (symbol == spec->symbols.count)
        spec->symbols.items[spec->symbols.count++] =
            (struct instr_spec_symbol){.parent = INSTR_SPEC_NONE};
    return symbol;
}

static int add_term(struct parser *parser, struct instr_spec_statement *statement, const char *word,
                    bool subtracted)
{
    if (!word[1] && strchr("+-*/=", word[0]))
        return FAIL(parser, "expected a name before '%s'", word);
    if (strchr(word, '+'))
        return FAIL(parser, "'%s' is not a name; put spaces around +", word);
    uint32_t number = add_symbol(parser->spec, word);
    if (number == INSTR_SPEC_NONE ||
        !instr_vec_try_reserve(&statement->terms, statement->terms.count + 1))
        return FAIL(parser, "out of memory");
    statement->terms.items[statement->terms.count++] = (struct instr_spec_term){number, subtracted};

    struct instr_spec_symbol *symbol = &parser->spec->symbols.items[number];
    enum instr_spec_kind kind = statement->kind;
    symbol->is_counter |= kind == INSTR_SPEC_MEASURE || kind == INSTR_SPEC_AGGROUP;
    symbol->is_operand |= kind == INSTR_SPEC_COMPOSE || kind == INSTR_SPEC_COMPUTE;
    if (kind == INSTR_SPEC_COMPOSE && symbol->parent == INSTR_SPEC_NONE)
        symbol->parent = statement->symbol;
    return 0;
}

static int parse_terms(struct parser *parser, struct instr_spec_statement *statement, char *text)
{
    static const char *const operators[INSTR_SPEC_KIND_COUNT] = {
        [INSTR_SPEC_COMPOSE] = "+", [INSTR_SPEC_COMPUTE] = "+-", [INSTR_SPEC_RATIO] = "/"};
    const char *allowed = operators[statement->kind];
    char *rest = NULL, sign = '+';
    bool wants_name = true;
    for (char *word = strtok_r(text, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest)) {
        if (wants_name && add_term(parser, statement, word, sign == '-') < 0)
            return -1;
        if (!wants_name && (word[1] || !strchr(allowed, word[0])))
            return FAIL(parser, "%s expects %s between names, not '%s'", keywords[statement->kind],
                        allowed[1] ? "+ or -" : allowed, word);
        if (!wants_name)
            sign = word[0];
        wants_name = !allowed || !wants_name;
    }
    if (allowed && wants_name)
        return FAIL(parser, "expected a name after '%c'", sign);
    if (statement->kind == INSTR_SPEC_MEASURE && statement->terms.count != 1)
        return FAIL(parser, "measure takes one counter; aggroup takes several");
    if (statement->kind == INSTR_SPEC_RATIO && statement->terms.count != 2)
        return FAIL(parser, "a ratio has the form A / B");
    return 0;
}

/* The statement belongs to the specification from here on, complete or not. */
static struct instr_spec_statement *add_statement(struct instr_spec *spec,
                                                  enum instr_spec_kind kind, const char *name,
                                                  const char *text)
{
    uint32_t symbol = add_symbol(spec, name);
    if (symbol == INSTR_SPEC_NONE ||
        !instr_vec_try_reserve(&spec->statements, spec->statements.count + 1))
        return NULL;
    struct instr_spec_statement *statement = calloc(1, sizeof *statement);
    if (!statement)
        return NULL;
    spec->statements.items[spec->statements.count++] = statement;
    statement->kind = kind;
    statement->symbol = symbol;
    statement->text = strdup(text);

    struct instr_spec_statement **end = &spec->symbols.items[symbol].first[kind];
    while (*end)
        end = &(*end)->alternative;
    *end = statement;
    return statement->text ? statement : NULL;
}

static int parse_keyword(struct parser *parser, const char *word)
{
    struct instr_suggestion suggestion = {.typed = word};
    for (int kind = 0; kind < INSTR_SPEC_KIND_COUNT; kind++) {
        if (strcasecmp(word, keywords[kind]) == 0)
            return kind;
        instr_suggest(&suggestion, keywords[kind]);
    }
    return FAIL(parser, "unknown statement '%s'%s", word,
                suggestion.best
                    ? instr_suggestion_text(&suggestion)
                    : "; expected measure, aggroup, compose, compute, ratio or describe");
}

static int parse_line(struct parser *parser, char *line)
{
    if (strlen(line) > INSTR_SPEC_MAX_LINE)
        return FAIL(parser, "the line is longer than %d bytes", INSTR_SPEC_MAX_LINE);
    line[strcspn(line, "#")] = '\0';
    line = instr_trim(line);
    if (!*line)
        return 0;
    if (parser->spec->statements.count == INSTR_SPEC_MAX_STATEMENTS)
        return FAIL(parser, "more than %d statements", INSTR_SPEC_MAX_STATEMENTS);

    int kind = parse_keyword(parser, strsep(&line, BLANKS));
    if (kind < 0)
        return -1;
    char *name = line ? line + strspn(line, BLANKS) : NULL;
    size_t length = name ? strcspn(name, BLANKS "=") : 0;
    if (length == 0)
        return FAIL(parser, "expected a name after %s", keywords[kind]);
    char *right = name + length + strspn(name + length, BLANKS);
    right = instr_trim(right + (*right == '=')); /* KOJAK's files may leave out the sign */
    name[length] = '\0';
    if (!*right)
        return FAIL(parser, "%s %s has nothing after '='", keywords[kind], name);

    struct instr_spec_statement *statement = add_statement(parser->spec, kind, name, right);
    if (!statement)
        return FAIL(parser, "out of memory");
    statement->line = parser->lines->number;
    const struct instr_spec_statement *first =
        parser->spec->symbols.items[statement->symbol].first[kind];
    if (kind == INSTR_SPEC_COMPOSE && first != statement)
        return FAIL(parser, "%s is already composed on line %ld", name, first->line);
    return kind == INSTR_SPEC_DESCRIBE ? 0 : parse_terms(parser, statement, right);
}

enum { UNVISITED = 0, ON_PATH = UINT8_MAX };

struct cycle_check {
    const struct instr_spec *spec;
    const char *path;
    struct instr_error *err;
    uint8_t *heights; /* by symbol: the longest chain of formulas from it, itself included */
};

static int check_symbol(struct cycle_check *check, uint32_t symbol, unsigned depth);

static int check_statement(struct cycle_check *check, const struct instr_spec_statement *statement,
                           unsigned depth, unsigned *height)
{
    const struct instr_spec *spec = check->spec;
    const char *name = instr_spec_name(spec, statement->symbol);
    for (size_t i = 0; i < statement->terms.count; i++) {
        uint32_t term = statement->terms.items[i].symbol;
        if (statement->kind == INSTR_SPEC_COMPUTE &&
            instr_spec_is_measurable(&spec->symbols.items[term]))
            continue;
        if (check->heights[term] == ON_PATH)
            return instr_fail(check->err, check->path, statement->line,
                              "cycle: %s uses %s, which depends on %s", name,
                              instr_spec_name(spec, term), name);
        if (depth + 1 + check->heights[term] > INSTR_SPEC_MAX_DEPTH)
            return instr_fail(check->err, check->path, statement->line,
                              "formulas are nested more than %d deep", INSTR_SPEC_MAX_DEPTH);
        if (check_symbol(check, term, depth + 1) < 0)
            return -1;
        if (*height <= check->heights[term])
            *height = check->heights[term] + 1;
    }
    return 0;
}

static int check_symbol(struct cycle_check *check, uint32_t symbol, unsigned depth)
{
    if (check->heights[symbol] != UNVISITED)
        return 0;
    check->heights[symbol] = ON_PATH;
    unsigned height = 1;
    for (int kind = INSTR_SPEC_COMPOSE; kind <= INSTR_SPEC_COMPUTE; kind++)
        for (const struct instr_spec_statement *statement =
                 check->spec->symbols.items[symbol].first[kind];
             statement; statement = statement->alternative)
            if (check_statement(check, statement, depth, &height) < 0)
                return -1;
    check->heights[symbol] = (uint8_t)height;
    return 0;
}

static int check_cycles(const struct instr_spec *spec, const char *path, struct instr_error *err)
{
    struct cycle_check check = {spec, path, err, calloc(spec->symbols.count + 1, 1)};
    int rc = check.heights ? 0 : instr_fail(err, path, 0, "out of memory");
    for (uint32_t symbol = 0; symbol < spec->symbols.count && rc == 0; symbol++)
        rc = check_symbol(&check, symbol, 0);
    free(check.heights);
    return rc;
}

static int parse_and_close(struct instr_spec *spec, struct instr_lines *lines,
                           struct instr_error *err)
{
    *spec = (struct instr_spec){0};
    struct parser parser = {spec, lines, err};
    int rc = 0;
    for (char *line; rc == 0 && (line = instr_lines_next(lines));)
        rc = parse_line(&parser, line);
    if (rc == 0)
        rc = check_cycles(spec, lines->path, err);
    instr_lines_close(lines);
    if (rc < 0)
        instr_spec_free(spec);
    return rc;
}

int instr_spec_parse(struct instr_spec *spec, const char *name, const char *text, size_t size,
                     struct instr_error *err)
{
    struct instr_lines lines;
    if (instr_lines_open_memory(&lines, name, text, size, err) < 0)
        return -1;
    return parse_and_close(spec, &lines, err);
}

int instr_spec_load(struct instr_spec *spec, const char *path, struct instr_error *err)
{
    if (!path)
        return instr_spec_parse(spec, "the built-in specification", instr_builtin_spec,
                                strlen(instr_builtin_spec), err);
    struct instr_lines lines;
    if (instr_lines_open(&lines, path, err) < 0)
        return -1;
    return parse_and_close(spec, &lines, err);
}

void instr_spec_free(struct instr_spec *spec)
{
    instr_vec_each (statement, &spec->statements) {
        free((*statement)->text);
        instr_vec_free(&(*statement)->terms);
        free(*statement);
    }
    instr_vec_free(&spec->statements);
    instr_vec_free(&spec->symbols);
    instr_keys_free(&spec->names);
}

const char *instr_counter_short_name(const char *name)
{
    /* Three colons end a PAPI component's name, which does tell counters apart. */
    const char *colon = strchr(name, ':');
    return colon && colon[1] == ':' && colon[2] != ':' ? colon + 2 : name;
}

static int fold(char sign)
{
    return !sign ? 0 : isalnum((unsigned char)sign) ? toupper((unsigned char)sign) : '_';
}

bool instr_counter_names_match(const char *a, const char *b)
{
    a = instr_counter_short_name(a);
    b = instr_counter_short_name(b);
    while (*a && fold(*a) == fold(*b))
        a++, b++;
    return !*a && !*b;
}
