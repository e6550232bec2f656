#include "tools/blas/rule.h"

#include "common/alloc.h"
#include "common/suggest.h"
#include "common/text.h"
#include "wrappers/blas/routines.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define CBLAS_PREFIX "cblas_"

static bool parse_bound(const char *text, int64_t *bound)
{
    long long value = *bound;
    bool is_valid = !text[0] || instr_parse_integer(text, 0, INT64_MAX, &value);
    *bound = value;
    return is_valid;
}

static int parse_sizes(struct blas_rule *rule, char *text, struct instr_error *err)
{
    char *dash = strchr(text, '-');
    if (dash)
        *dash = '\0';
    if (!parse_bound(text, &rule->smallest) ||
        !parse_bound(dash ? dash + 1 : text, &rule->largest) || rule->smallest > rule->largest)
        return instr_fail(err, NULL, 0, "write sizes as 16-64, -64, 16- or 16");
    return 0;
}

static int parse_routines(struct blas_rule *rule, const char *text, struct instr_error *err)
{
    size_t prefix =
        strncasecmp(text, CBLAS_PREFIX, strlen(CBLAS_PREFIX)) ? 0 : strlen(CBLAS_PREFIX);
    const char *pattern = text + prefix;
    if (strlen(pattern) >= sizeof rule->pattern)
        return instr_fail(err, NULL, 0, "a pattern may have %zu bytes", sizeof rule->pattern - 1);
    snprintf(rule->pattern, sizeof rule->pattern, "%s", pattern);

    struct instr_suggestion suggestion = {.typed = pattern};
    for (unsigned i = 0; i < blas_entry_count; i++) {
        if (fnmatch(pattern, blas_entries[i].name, FNM_CASEFOLD) == 0)
            return 0;
        instr_suggest(&suggestion, blas_entries[i].name);
    }
    return instr_fail(err, NULL, 0, "no routine is called '%s'%s", text,
                      instr_suggestion_text(&suggestion));
}

const char *blas_rule_parse(struct blas_rule *rule, const char *text, struct instr_error *err)
{
    *rule = (struct blas_rule){.pattern = "*", .largest = INT64_MAX};
    size_t length = strcspn(text, "=/");
    if (text[length] != '=')
        return text;
    char *calls = instr_strndup(text, length), *sizes = calls;
    const char *routines = strsep(&sizes, ":");
    bool is_valid =
        (!sizes || parse_sizes(rule, sizes, err) == 0) && parse_routines(rule, routines, err) == 0;
    free(calls);
    return is_valid ? text + length + 1 : NULL;
}
