#include "common/filter.h"

#include "common/lines.h"
#include "common/path.h"
#include "common/suggest.h"
#include "common/vec.h"
#include "common/utf8.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

enum subject { SUBJECT_FILE, SUBJECT_NAME, SUBJECT_MANGLED_NAME };

struct rule {
    char *pattern;
    enum subject subject;
    bool excludes;
};

struct instr_filter {
    INSTR_VEC(struct rule) rules;
};

enum keyword {
    FILES_BEGIN,
    FILES_END,
    REGIONS_BEGIN,
    REGIONS_END,
    EXCLUDE,
    INCLUDE,
    MANGLED,
    DEMANGLED,
    PATTERN,
};

static const char *const keywords[] = {
    [FILES_BEGIN] = "SCOREP_FILE_NAMES_BEGIN",
    [FILES_END] = "SCOREP_FILE_NAMES_END",
    [REGIONS_BEGIN] = "SCOREP_REGION_NAMES_BEGIN",
    [REGIONS_END] = "SCOREP_REGION_NAMES_END",
    [EXCLUDE] = "EXCLUDE",
    [INCLUDE] = "INCLUDE",
    [MANGLED] = "MANGLED",
    [DEMANGLED] = "DEMANGLED",
};

struct parser {
    struct instr_filter *filter;
    struct instr_lines *lines;
    struct instr_error *err;
    long block_line; /* where the open block began, or 0 */
    enum keyword block_end;
    bool capitals;   /* the block's first keyword was in capitals */
    bool has_action; /* EXCLUDE or INCLUDE has been seen in this block */
    struct rule rule;
};

#define fail(parser, ...) \
    instr_fail((parser)->err, (parser)->lines->path, (parser)->lines->number, __VA_ARGS__)

/* Cuts the next word out of the line. Backslashes stay in it, for fnmatch. */
static char *next_word(char **cursor)
{
    char *word = *cursor;
    while (isspace((unsigned char)*word))
        word++;
    if (*word == '\0' || *word == '#')
        return NULL;

    char *end = word;
    while (*end && *end != '#' && !isspace((unsigned char)*end))
        end += end[0] == '\\' && end[1] ? 2 : 1;
    *cursor = isspace((unsigned char)*end) ? end + 1 : end;
    *end = '\0';
    return word;
}

static enum keyword find_keyword(const char *word)
{
    enum keyword keyword = 0;
    while (keyword < PATTERN && strcasecmp(word, keywords[keyword]) != 0)
        keyword++;
    return keyword;
}

/* Keywords may be in any letter case. But to Score-P `EXCLUDE include` names a function, so in a
 * block of capitals such a word is a keyword only at the start of a line. */
static enum keyword classify(const struct parser *parser, const char *word, bool starts_line)
{
    enum keyword keyword = find_keyword(word);
    bool may_be_name = keyword >= EXCLUDE && parser->capitals && parser->has_action && !starts_line;
    if (keyword != PATTERN && may_be_name && strcmp(word, keywords[keyword]) != 0)
        return PATTERN;
    return keyword;
}

static int fail_expecting(struct parser *parser, const char *word, enum keyword one,
                          enum keyword other)
{
    struct instr_suggestion suggestion = {.typed = word};
    instr_suggest(&suggestion, keywords[one]);
    instr_suggest(&suggestion, keywords[other]);
    return fail(parser, "expected %s or %s, not '%.100s'%s", keywords[one], keywords[other], word,
                instr_suggestion_text(&suggestion));
}

static int add_rule(struct parser *parser, const char *pattern)
{
    if (!parser->has_action)
        return fail_expecting(parser, pattern, INCLUDE, EXCLUDE);
    if (strlen(pattern) > INSTR_FILTER_MAX_PATTERN)
        return fail(parser, "a pattern is longer than %d bytes", INSTR_FILTER_MAX_PATTERN);
    size_t count = parser->filter->rules.count;
    if (count == INSTR_FILTER_MAX_RULES)
        return fail(parser, "more than %d patterns", INSTR_FILTER_MAX_RULES);

    if (!instr_vec_try_reserve(&parser->filter->rules, count + 1) ||
        !(parser->rule.pattern = strdup(pattern)))
        return fail(parser, "out of memory");
    parser->filter->rules.items[parser->filter->rules.count++] = parser->rule;
    return 0;
}

static int begin_block(struct parser *parser, enum keyword keyword, const char *word)
{
    if (keyword != FILES_BEGIN && keyword != REGIONS_BEGIN)
        return fail_expecting(parser, word, REGIONS_BEGIN, FILES_BEGIN);
    parser->block_line = parser->lines->number;
    parser->block_end = keyword == FILES_BEGIN ? FILES_END : REGIONS_END;
    parser->capitals = strcmp(word, keywords[keyword]) == 0;
    parser->has_action = false;
    parser->rule.subject = keyword == FILES_BEGIN ? SUBJECT_FILE : SUBJECT_NAME;
    return 0;
}

static int parse_word(struct parser *parser, const char *word, bool starts_line)
{
    enum keyword keyword = classify(parser, word, starts_line);
    if (parser->block_line == 0)
        return begin_block(parser, keyword, word);

    switch (keyword) {
    case PATTERN:
        return add_rule(parser, word);
    case EXCLUDE:
    case INCLUDE:
        parser->has_action = true;
        parser->rule.excludes = keyword == EXCLUDE;
        if (parser->rule.subject == SUBJECT_MANGLED_NAME)
            parser->rule.subject = SUBJECT_NAME;
        return 0;
    case MANGLED:
    case DEMANGLED:
        if (parser->rule.subject == SUBJECT_FILE)
            return fail(parser, "%s applies to region names, not to files", keywords[keyword]);
        if (!parser->has_action)
            return fail_expecting(parser, word, INCLUDE, EXCLUDE);
        parser->rule.subject = keyword == MANGLED ? SUBJECT_MANGLED_NAME : SUBJECT_NAME;
        return 0;
    default:
        if (keyword != parser->block_end)
            return fail(parser, "expected %s before %s", keywords[parser->block_end], word);
        parser->block_line = 0;
        return 0;
    }
}

static int parse(struct parser *parser)
{
    for (char *line; (line = instr_lines_next(parser->lines));) {
        bool starts_line = true;
        for (char *word; (word = next_word(&line)); starts_line = false)
            if (parse_word(parser, word, starts_line) < 0)
                return -1;
    }
    if (parser->block_line)
        return instr_fail(parser->err, parser->lines->path, parser->block_line,
                          "this block has no %s", keywords[parser->block_end]);
    return 0;
}

struct instr_filter *instr_filter_parse(struct instr_lines *lines, struct instr_error *err)
{
    struct parser parser = {.lines = lines, .err = err};
    parser.filter = calloc(1, sizeof *parser.filter);
    int status = parser.filter ? parse(&parser) : fail(&parser, "out of memory");
    if (status == 0)
        return parser.filter;
    instr_filter_free(parser.filter);
    return NULL;
}

struct instr_filter *instr_filter_load(const char *path, struct instr_error *err)
{
    struct instr_lines lines;
    if (instr_lines_open(&lines, path, err) < 0)
        return NULL;
    struct instr_filter *filter = instr_filter_parse(&lines, err);
    instr_lines_close(&lines);
    return filter;
}

void instr_filter_free(struct instr_filter *filter)
{
    if (!filter)
        return;
    instr_vec_each (rule, &filter->rules)
        free(rule->pattern);
    instr_vec_free(&filter->rules);
    free(filter);
}

/* Returns `mesh::refine` for `mesh::refine(int) const`; NULL if there is no parameter list. */
static char *without_parameters(const char *name)
{
    const char *at = strrchr(name, ')');
    for (int depth = 0; at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return strndup(name, (size_t)(at - name));
    }
    return NULL;
}

/* A result has U+FFFD for each byte of a name that is not UTF-8. A filter that was made from one
 * must match the program's name, and the other way round. */
static bool matches_repaired(const char *pattern, const char *text)
{
    if (!strstr(pattern, INSTR_REPLACEMENT_CHARACTER) && !strstr(text, INSTR_REPLACEMENT_CHARACTER))
        return false;
    char *valid_pattern = instr_utf8_try_repair(pattern, strlen(pattern));
    char *valid_text = instr_utf8_try_repair(text, strlen(text));
    bool is_match = valid_pattern && valid_text && fnmatch(valid_pattern, valid_text, 0) == 0;
    free(valid_pattern);
    free(valid_text);
    return is_match;
}

static bool matches(const struct rule *rule, const char *text)
{
    return text && (fnmatch(rule->pattern, text, 0) == 0 || matches_repaired(rule->pattern, text));
}

bool instr_filter_excludes(const struct instr_filter *filter, const char *name,
                           const char *mangled_name, const char *file)
{
    if (!filter)
        return false;

    char *short_name = without_parameters(name);
    const char *const spellings[][2] = {
        [SUBJECT_FILE] = {file, file ? instr_path_base(file) : NULL},
        [SUBJECT_NAME] = {name, short_name},
        [SUBJECT_MANGLED_NAME] = {mangled_name ? mangled_name : name, NULL},
    };
    bool file_excluded = false, name_excluded = false;
    for (size_t i = 0; i < filter->rules.count; i++) {
        const struct rule *rule = &filter->rules.items[i];
        bool *excluded = rule->subject == SUBJECT_FILE ? &file_excluded : &name_excluded;
        const char *const *texts = spellings[rule->subject];
        if (*excluded != rule->excludes && (matches(rule, texts[0]) || matches(rule, texts[1])))
            *excluded = rule->excludes;
    }
    free(short_name);
    return file_excluded || name_excluded;
}

void instr_filter_write_pattern(FILE *out, const char *name)
{
    if (find_keyword(name) != PATTERN)
        fputc('\\', out);
    for (const char *at = name; *at; at++) {
        if (iscntrl((unsigned char)*at)) {
            fputc('?', out);
            continue;
        }
        if (strchr("\\*?[]# ", *at))
            fputc('\\', out);
        fputc(*at, out);
    }
}
