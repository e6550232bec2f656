#include "instrumenter/rewriter/directive.h"

#include <ctype.h>

#define BIT(leaf) (1u << (leaf))

struct keyword {
    const char *phrase;
    enum rw_leaf leaf;
    enum rw_shape shape;
    unsigned followers; /* the leaves that it combines with */
};

/* The rows up to `simd` are in the order of their leaves. */
static const struct keyword keywords[] = {
    {"parallel", RW_PARALLEL, RW_TAKES_BLOCK,
     BIT(RW_FOR) | BIT(RW_SECTIONS) | BIT(RW_WORKSHARE) | BIT(RW_MASTER) | BIT(RW_MASKED) |
         BIT(RW_LOOP)},
    {"for", RW_FOR, RW_TAKES_LOOP, BIT(RW_SIMD)},
    {"sections", RW_SECTIONS, RW_TAKES_BLOCK, 0},
    {"section", RW_SECTION, RW_STANDS_ALONE, 0},
    {"single", RW_SINGLE, RW_TAKES_BLOCK, 0},
    {"master", RW_MASTER, RW_TAKES_BLOCK, BIT(RW_TASKLOOP)},
    {"masked", RW_MASKED, RW_TAKES_BLOCK, BIT(RW_TASKLOOP)},
    {"workshare", RW_WORKSHARE, RW_TAKES_BLOCK, 0},
    {"barrier", RW_BARRIER, RW_STANDS_ALONE, 0},
    {"critical", RW_CRITICAL, RW_TAKES_BLOCK, 0},
    {"atomic", RW_ATOMIC, RW_TAKES_BLOCK, 0},
    {"flush", RW_FLUSH, RW_STANDS_ALONE, 0},
    {"ordered", RW_ORDERED, RW_TAKES_BLOCK, 0},
    {"task", RW_TASK, RW_TAKES_BLOCK, 0},
    {"taskwait", RW_TASKWAIT, RW_STANDS_ALONE, 0},
    {"taskgroup", RW_TASKGROUP, RW_TAKES_BLOCK, 0},
    {"taskloop", RW_TASKLOOP, RW_TAKES_LOOP, BIT(RW_SIMD)},
    {"simd", RW_SIMD, RW_TAKES_LOOP, 0},

    {"target", RW_TARGET, RW_TAKES_BLOCK,
     BIT(RW_PARALLEL) | BIT(RW_TEAMS) | BIT(RW_SIMD) | BIT(RW_LOOP)},
    {"target data", RW_TARGET_DATA, RW_TAKES_BLOCK, 0},
    {"teams", RW_TEAMS, RW_TAKES_BLOCK, BIT(RW_DISTRIBUTE) | BIT(RW_LOOP)},
    {"distribute", RW_DISTRIBUTE, RW_TAKES_LOOP, BIT(RW_PARALLEL) | BIT(RW_SIMD)},
    {"loop", RW_LOOP, RW_TAKES_LOOP, 0},
    {"cancel", RW_CANCEL, RW_STANDS_ALONE, 0},
    {"cancellation point", RW_CANCEL, RW_STANDS_ALONE, 0},
    {"declare target", RW_DECLARE_TARGET, RW_DECLARATION, 0},
    {"begin declare target", RW_DECLARE_TARGET, RW_DECLARATION, 0},

    {"target update", RW_OTHER, RW_STANDS_ALONE, 0},
    {"target enter data", RW_OTHER, RW_STANDS_ALONE, 0},
    {"target exit data", RW_OTHER, RW_STANDS_ALONE, 0},
    {"taskyield", RW_OTHER, RW_STANDS_ALONE, 0},
    {"interop", RW_OTHER, RW_STANDS_ALONE, 0},
    {"scope", RW_OTHER, RW_TAKES_BLOCK, 0},
    {"assume", RW_OTHER, RW_TAKES_BLOCK, 0},
    {"tile", RW_OTHER, RW_TAKES_LOOP, 0},
    {"unroll", RW_OTHER, RW_TAKES_LOOP, 0},
    {"allocate", RW_OTHER, RW_DECLARATION, 0},
    {"assumes", RW_OTHER, RW_DECLARATION, 0},
    {"begin assumes", RW_OTHER, RW_DECLARATION, 0},
    {"begin declare", RW_OTHER, RW_DECLARATION, 0},
    {"declare", RW_OTHER, RW_DECLARATION, 0},
    {"depobj", RW_OTHER, RW_DECLARATION, 0},
    {"error", RW_OTHER, RW_DECLARATION, 0},
    {"groupprivate", RW_OTHER, RW_DECLARATION, 0},
    {"nothing", RW_OTHER, RW_DECLARATION, 0},
    {"requires", RW_OTHER, RW_DECLARATION, 0},
    {"scan", RW_OTHER, RW_DECLARATION, 0},
    {"threadprivate", RW_OTHER, RW_DECLARATION, 0},
};

/* Those of OpenMP 5.2 that the rewritten constructs take. */
static const char *const clause_names[] = {
    "acq_rel",   "acquire",  "affinity",    "aligned",        "allocate",    "capture",
    "collapse",  "compare",  "copyin",      "copyprivate",    "default",     "depend",
    "detach",    "doacross", "fail",        "filter",         "final",       "firstprivate",
    "grainsize", "hint",     "if",          "in_reduction",   "lastprivate", "linear",
    "mergeable", "nogroup",  "nontemporal", "nowait",         "num_tasks",   "num_threads",
    "order",     "ordered",  "priority",    "private",        "proc_bind",   "read",
    "reduction", "relaxed",  "release",     "safelen",        "schedule",    "seq_cst",
    "shared",    "simd",     "simdlen",     "task_reduction", "threads",     "untied",
    "update",    "weak",     "write",
};

bool rw_is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

size_t rw_name_length(const char *text)
{
    size_t length = 0;
    while (rw_is_name_character(text[length]))
        length++;
    return length;
}

struct rw_span rw_span_of(const char *text)
{
    return (struct rw_span){text, strlen(text)};
}

static const char *skip_blanks(const char *at)
{
    while (isspace((unsigned char)*at))
        at++;
    return at;
}

const char *rw_match(const struct rw_source *source, const char *at, const char *phrase)
{
    at = skip_blanks(at);
    for (; *phrase; phrase++) {
        if (*phrase == ' ' || source->fixed_form)
            at = skip_blanks(at);
        if (*phrase == ' ') {
            at += *at == '_'; /* OpenMP 6.0 also spells declare_target */
            continue;
        }
        if ((source->fortran ? tolower((unsigned char)*at) : *at) != *phrase)
            return NULL;
        at++;
    }
    return source->fortran || !rw_is_name_character(*at) ? at : NULL;
}

/* Steps over one character, or over a whole literal. */
static const char *step(const char *at, const char *end)
{
    if (*at != '"' && *at != '\'')
        return at + 1;
    const char *partner = memchr(at + 1, *at, end - at - 1);
    return partner ? partner + 1 : at + 1;
}

const char *rw_match_parentheses(const char *at, struct rw_span *inside)
{
    const char *open = skip_blanks(at);
    if (*open != '(')
        return NULL;
    const char *end = open + strlen(open);
    size_t depth = 0;
    for (at = open; at < end; at = step(at, end)) {
        depth += *at == '(';
        if (*at == ')' && --depth == 0) {
            *inside = (struct rw_span){open + 1, at - open - 1};
            return at + 1;
        }
    }
    return NULL;
}

struct rw_span rw_trim(struct rw_span span)
{
    while (span.length > 0 && isspace((unsigned char)span.text[0]))
        span = (struct rw_span){span.text + 1, span.length - 1};
    while (span.length > 0 && isspace((unsigned char)span.text[span.length - 1]))
        span.length--;
    return span;
}

bool rw_same_name(const struct rw_source *source, struct rw_span a, struct rw_span b)
{
    if (a.length != b.length || a.length == 0)
        return a.length == b.length;
    return (source->fortran ? strncasecmp : strncmp)(a.text, b.text, a.length) == 0;
}

struct rw_span rw_split(struct rw_span *rest, char separator)
{
    struct rw_span first = *rest;
    *rest = (struct rw_span){0};
    if (!first.text)
        return first;
    const char *end = first.text + first.length;
    long depth = 0;
    for (const char *at = first.text; at < end; at = step(at, end)) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (*at == ':' && at + 1 < end && at[1] == ':') {
            at++;
        } else if (*at == separator && depth == 0) {
            *rest = (struct rw_span){at + 1, end - at - 1};
            first.length = at - first.text;
            break;
        }
    }
    return rw_trim(first);
}

static const char *phrase_of(const struct rw_source *source, const struct keyword *keyword)
{
    return keyword->leaf == RW_FOR && source->fortran ? "do" : keyword->phrase;
}

const char *rw_leaf_name(const struct rw_source *source, enum rw_leaf leaf)
{
    return phrase_of(source, &keywords[leaf]);
}

/* Finds the longest keyword at `*at` among the `allowed` leaves, and moves past it. */
static const struct keyword *read_keyword(const struct rw_source *source, const char **at,
                                          unsigned allowed)
{
    const struct keyword *best = NULL;
    const char *start = *at;
    for (const struct keyword *row = keywords; row < keywords + INSTR_COUNT(keywords); row++) {
        const char *end = rw_match(source, start, phrase_of(source, row));
        if (end && end > *at && (allowed & BIT(row->leaf))) {
            best = row;
            *at = end;
        }
    }
    return best;
}

static const char *read_name(struct rw_directive *directive, const struct rw_source *source,
                             const char *at)
{
    const struct keyword *keyword;
    unsigned allowed = ~0u;
    size_t length = 0;
    while (directive->leaf_count < RW_MAX_LEAVES &&
           (keyword = read_keyword(source, &at, allowed))) {
        length += snprintf(directive->name + length, sizeof directive->name - length, "%s%s",
                           length ? " " : "", phrase_of(source, keyword));
        directive->leaves[directive->leaf_count++] = keyword->leaf;
        directive->shape = keyword->shape;
        allowed = keyword->followers;
    }
    if (directive->leaf_count > 0)
        return at;

    at = skip_blanks(at);
    for (; length + 1 < sizeof directive->name && rw_is_name_character(at[length]); length++)
        directive->name[length] = tolower((unsigned char)at[length]);
    directive->leaves[directive->leaf_count++] = RW_UNKNOWN;
    directive->shape = RW_TAKES_BLOCK;
    return at + length;
}

/* Returns the clause's end, or NULL. */
static const char *read_clause(struct rw_clause *clause, const struct rw_source *source,
                               const char *start)
{
    const char *end = NULL;
    for (size_t i = 0; i < INSTR_COUNT(clause_names); i++) {
        const char *candidate = rw_match(source, start, clause_names[i]);
        if (candidate && (!end || candidate > end)) {
            clause->name = clause_names[i];
            end = candidate;
        }
    }
    if (!end)
        return NULL;
    const char *after = rw_match_parentheses(end, &clause->argument);
    if (after)
        end = after;
    clause->whole = (struct rw_span){start, end - start};
    return end;
}

static void read_clauses(struct rw_directive *directive, const struct rw_source *source,
                         const char *at)
{
    for (;;) {
        at = skip_blanks(at);
        at = skip_blanks(at + (*at == ','));
        struct rw_clause clause = {0};
        const char *end = read_clause(&clause, source, at);
        if (!end)
            break;
        instr_vec_push(&directive->clauses, clause);
        at = end;
    }
    directive->unparsed = rw_trim(rw_span_of(at));
}

void rw_directive_parse(struct rw_directive *directive, const struct rw_source *source, char *text)
{
    *directive = (struct rw_directive){.text = text};
    const char *after_end = rw_match(source, text, "end");
    directive->is_end = after_end;
    const char *at = read_name(directive, source, after_end ? after_end : text);

    enum rw_leaf leaf = directive->leaves[0];
    if (leaf == RW_CRITICAL || leaf == RW_FLUSH) {
        const char *after = rw_match_parentheses(at, &directive->argument);
        at = after ? after : at;
    }
    read_clauses(directive, source, at);

    if (leaf == RW_ORDERED &&
        (rw_find_clause(directive, "depend") || rw_find_clause(directive, "doacross")))
        directive->shape = RW_STANDS_ALONE;
    if (directive->is_end && !source->fortran)
        directive->shape = RW_DECLARATION;
}

void rw_directive_free(struct rw_directive *directive)
{
    free(directive->text);
    instr_vec_free(&directive->clauses);
}

bool rw_has_leaf(const struct rw_directive *directive, enum rw_leaf leaf)
{
    for (size_t i = 0; i < directive->leaf_count; i++)
        if (directive->leaves[i] == leaf)
            return true;
    return false;
}

const struct rw_clause *rw_find_clause(const struct rw_directive *directive, const char *name)
{
    for (size_t i = 0; directive && i < directive->clauses.count; i++)
        if (strcmp(directive->clauses.items[i].name, name) == 0)
            return &directive->clauses.items[i];
    return NULL;
}

bool rw_cancels(const struct rw_directive *inner, const struct rw_directive *outer)
{
    bool hidden = inner->leaves[0] == RW_UNKNOWN && strcasestr(inner->text, "cancel");
    if (inner->leaves[0] != RW_CANCEL && !hidden)
        return false;

    /* The kind of construct is the first word after the name, so its initial is enough. */
    const char *kind = inner->unparsed.text;
    switch (hidden || inner->clauses.count > 0 ? 0 : *kind | ' ') {
    case 'p':
        return rw_has_leaf(outer, RW_PARALLEL);
    case 'f':
    case 'd':
        return rw_has_leaf(outer, RW_FOR);
    case 's':
        return rw_has_leaf(outer, RW_SECTIONS);
    case 't':
        return rw_has_leaf(outer, RW_TASK) || rw_has_leaf(outer, RW_TASKLOOP);
    default:
        return true;
    }
}
