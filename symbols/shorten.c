#include "symbols/shorten.h"

#include "common/keys.h"
#include "common/text.h"
#include "common/utf8.h"
#include "common/vec.h"
#include "symbols/names.h"

#include <ctype.h>

enum {
    LONGEST_LABEL = 56,
    LONGEST_WITH_ARGUMENTS = 72,
    LONGEST_DISTINCT_LABEL = 88, /* where dropping scopes is not enough */
    SHORT_LIST = 24,             /* of arguments, which is given whole */
    DEEPEST_LIST = 16,
    MOST_RIVALS = 200, /* each is compared with all others */
};

/* Intel's Fortran writes module_mp_procedure_. */
static char *demangle_intel(const char *name, const char *mark)
{
    const char *procedure = mark + strlen("_mp_");
    return instr_format("%.*s::%.*s", (int)(mark - name), name, (int)strlen(procedure) - 1,
                        procedure);
}

static char *demangle_symbol(const char *name)
{
    bool is_symbol = !strpbrk(name, " (<:");
    const char *mark = strstr(name, "_mp_");
    if (is_symbol && (instr_starts_with_one_of(name, "_Z _QM _QF _QP _QQmain MAIN__") ||
                      (instr_starts_with(name, "__") && strstr(name, "_MOD_"))))
        return instr_checked(instr_symbol_name(name, false));
    if (is_symbol && mark && mark > name && strlen(mark) > strlen("_mp__") &&
        instr_ends_with(name, "_"))
        return demangle_intel(name, mark);
    return instr_strdup(name);
}

static bool is_word_part(char sign)
{
    return isalnum((unsigned char)sign) || sign == '_';
}

/* The signs of an operator are no brackets. Returns the end of its name, or `at` if none is there.
 */
static const char *operator_end(const char *name, const char *at)
{
    const char *signs = at + (instr_starts_with(at, "operator") ? strlen("operator") : 0);
    if (signs == at || (at > name && is_word_part(at[-1])) || is_word_part(*signs))
        return at;
    if (instr_starts_with_one_of(signs, "() []"))
        return signs + 2;
    if (*signs == ' ')
        return signs + strcspn(signs, "(<");
    const char *end = signs + strspn(signs, "+-*/%^&|~!=<>,");
    if (end > signs + 1 && end[-1] == '<' && is_word_part(*end))
        return end - 1;
    return end + instr_starts_with(end, " <");
}

static bool opens(char sign)
{
    return sign && strchr("<([{", sign);
}

/* The next sign at this level: past an operator, or past brackets with all that is in them. */
static const char *step_over(const char *name, const char *at)
{
    size_t depth = 0;
    do {
        const char *end = operator_end(name, at);
        if (end == at && instr_starts_with(at, "->"))
            end = at + 2;
        if (end == at) {
            depth += opens(*at);
            depth -= depth > 0 && strchr(">)]}", *at);
            end++;
        }
        at = end;
    } while (depth > 0 && *at);
    return at;
}

/* In "assemble (first pass)", which a user named, the bracket follows a space. */
static bool is_cxx(const char *name)
{
    if (strstr(name, " @"))
        return false;
    for (const char *at = name; (at = strpbrk(at, "(<")); at++) {
        if (at > name && at[-1] != ' ' && (*at == '(' || strchr(at, '>')))
            return true;
    }
    return false;
}

static size_t anonymous_length(const char *at)
{
    static const char *const spellings[] = {
        "(anonymous namespace)::", "{anonymous}::", "<unnamed>::"};
    for (size_t i = 0; i < INSTR_COUNT(spellings); i++)
        if (instr_starts_with(at, spellings[i]))
            return strlen(spellings[i]);
    return 0;
}

static const char *past_return_type(const char *name)
{
    const char *start = name;
    for (const char *at = name; *at; at = step_over(name, at)) {
        if (*at == '(' && at > start && !anonymous_length(at))
            return start;
        if (*at == ' ' || (at == start && at > name && strchr("*&", *at)))
            start = at + 1;
    }
    return instr_ends_with(name, ">") && instr_starts_with(name, "void ") ? start : name;
}

char *name_demangle(const char *name)
{
    /* Compilers put these before the symbol of a kernel, or of a file's first function. */
    static const char *const prefixes[] = {"__device_stub_", "_GLOBAL__sub_I_"};
    char *outer = demangle_symbol(name);
    for (size_t i = 0; i < INSTR_COUNT(prefixes); i++) {
        if (!instr_starts_with(outer, prefixes[i]) ||
            !instr_starts_with(outer + strlen(prefixes[i]), "_Z"))
            continue;
        outer[strcspn(outer, "(")] = '\0';
        char *inner = demangle_symbol(outer + strlen(prefixes[i]));
        char *whole = instr_format("%s%s%s", prefixes[i], i == 0 && *inner != '_' ? "_" : "",
                                   past_return_type(inner));
        free(inner);
        free(outer);
        return whole;
    }
    return outer;
}

/* A C++ name on its way into `text`. */
struct spelling {
    const char *name;                /* from after its return type */
    INSTR_VEC(const char *) differs; /* the places in it at which other names first do */
    struct instr_text text;
};

static bool matters(const struct spelling *spelling, const char *from, const char *to)
{
    instr_vec_each (place, &spelling->differs)
        if (from <= *place && *place <= to)
            return true;
    return false;
}

static void add_list(struct spelling *spelling, const char *open, const char *end, unsigned depth);

static void add_argument(struct spelling *spelling, const char *at, const char *end, unsigned depth)
{
    for (const char *next; at < end; at = next) {
        next = step_over(spelling->name, at);
        if (anonymous_length(at) && !matters(spelling, at, next))
            next = at + anonymous_length(at);
        else if (*at == '(' && isdigit((unsigned char)*next) && !matters(spelling, at, next - 1))
            continue; /* the type of an enumerator's number */
        else if (opens(*at) && next > at + 1)
            add_list(spelling, at, next, depth + 1);
        else
            instr_text_append(&spelling->text, at, next - at);
    }
}

/* Appends brackets, with "..." for the arguments that tell nothing. */
static void add_list(struct spelling *spelling, const char *open, const char *end, unsigned depth)
{
    struct instr_text *text = &spelling->text;
    if (end - open <= SHORT_LIST || depth > DEEPEST_LIST) {
        instr_text_append(text, open, end - open);
        return;
    }
    instr_text_append(text, open, 1);
    bool is_eliding = false;
    for (const char *first = open + 1, *at; first < end; first = at + 1) {
        for (at = first; at < end - 1 && *at != ',' && *at != ';';)
            at = step_over(spelling->name, at);
        const char *last = at < end - 1 ? at : end - 1;
        bool is_kept = matters(spelling, first - 1, last);
        if (first > open + 1 && (is_kept || !is_eliding))
            instr_text_add(text, ", ");
        while (last > first && last[-1] == ' ')
            last--;
        if (is_kept)
            add_argument(spelling, first + strspn(first, " "), last, depth);
        else if (!is_eliding)
            instr_text_add(text, "...");
        is_eliding = !is_kept;
    }
    instr_text_append(text, end - 1, 1);
}

/* "{lambda(int)#1}" loses its parameters. */
static void add_unnamed(struct spelling *spelling, const char *at, const char *end)
{
    for (const char *next; at < end; at = next) {
        next = *at == '(' ? step_over(spelling->name, at) : at + 1;
        if (*at != '(')
            instr_text_append(&spelling->text, at, 1);
        else if (matters(spelling, at, next - 1))
            add_list(spelling, at, next, 0);
    }
}

/* As in "main.<locals>.<lambda>". */
static bool is_pythons(const char *name, const char *at)
{
    return (at == name || at[-1] == '.') &&
           instr_starts_with_one_of(at,
                                    "<locals> <lambda> <genexpr> <listcomp> <dictcomp> <setcomp>");
}

/* Frees what `spelling` holds. */
static char *spell(struct spelling *spelling)
{
    struct instr_text *text = &spelling->text;
    for (const char *at = spelling->name, *next; *at; at = next) {
        next = step_over(spelling->name, at);
        if (anonymous_length(at)) {
            next = at + anonymous_length(at);
            instr_text_add(text, matters(spelling, at, next - 1) ? "{anonymous}::" : "");
        } else if (is_pythons(spelling->name, at)) {
            instr_text_append(text, at, next - at);
        } else if (*at == '{') {
            add_unnamed(spelling, at, next);
        } else if (opens(*at) && matters(spelling, at, *next == ' ' || !*next ? next : next - 1)) {
            instr_text_add(text, at > spelling->name && at[-1] == ' ' && *at == '[' ? " " : "");
            add_list(spelling, at, next, 0);
        } else if (opens(*at)) {
            instr_text_add(text, instr_starts_with(at, "<lambda") ? "{lambda}" : "");
        } else if (*at == ' ') { /* const, or another qualifier */
            next += strcspn(next, " :([<");
            if (next > at + 1 && matters(spelling, at, next))
                instr_text_append(text, at, next - at);
        } else {
            instr_text_append(text, at, next - at - (next[-1] == ' '));
        }
    }
    instr_vec_free(&spelling->differs);
    if (text->length == 0)
        instr_text_add(text, spelling->name);
    return instr_text_take(text);
}

char *name_shorten(const char *name, size_t length)
{
    char *given = instr_strndup(name, length), *whole = name_demangle(given);
    free(given);
    if (!is_cxx(whole))
        return whole;
    char *brief = spell(&(struct spelling){.name = past_return_type(whole)});
    free(whole);
    return brief;
}

/* "{lambda#1}::operator()" says no more than "{lambda#1}". */
static char *without_lambda_calls(char *name)
{
    static const char call[] = "}::operator()";
    char *to = name;
    for (const char *at = name; *at; at += instr_starts_with(at, call) ? strlen(call) : 1)
        *to++ = *at;
    *to = '\0';
    return name;
}

/* Takes over `name`. The scopes before `keep` may go, and the function's own name stays: for a
 * lambda, that of the function around it. */
static char *drop_scopes(char *name, size_t longest, const char *keep)
{
    const char *start = name;
    for (const char *at = name; at < keep && strlen(start) > longest; at = step_over(name, at)) {
        if (!instr_starts_with(at, "::"))
            continue;
        const char *inner = strstr(at + 2, "::");
        if (inner && instr_starts_with_one_of(inner + 2, "{ $_ 'lambda operator")) {
            start = at + 2;
            break;
        }
        if (instr_starts_with_one_of(at + 2, "{ $_ 'lambda operator"))
            break;
        start = at + 2;
    }
    char *rest = instr_format("%s%s", start > name ? "...::" : "", start);
    free(name);
    return rest;
}

char *name_label(const char *name)
{
    char *brief = without_lambda_calls(name_shorten(name, strlen(name)));
    brief = drop_scopes(brief, LONGEST_LABEL, brief + strlen(brief));
    if (strlen(brief) <= LONGEST_DISTINCT_LABEL)
        return brief;
    char *cut = instr_utf8_shorten(brief, LONGEST_DISTINCT_LABEL);
    free(brief);
    return cut;
}

struct entry {
    char *label, *whole;
    const char *name;
    uint32_t number; /* among the different names */
};

static int by_label(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = strcmp(a->label, b->label);
    return order ? order : strcmp(a->name, b->name);
}

/* NULL if that takes too many words. */
static char *tell_apart(const struct entry *own, const struct entry *rivals, size_t count)
{
    if (!is_cxx(own->whole) && !strstr(own->whole, "::"))
        return NULL;
    struct spelling spelling = {.name = past_return_type(own->whole)};
    for (size_t i = 0; i < count; i++) {
        const char *at = spelling.name, *other = past_return_type(rivals[i].whole);
        for (; *at && *at == *other; at++)
            other++;
        if (*at != *other)
            instr_vec_push(&spelling.differs, at);
    }
    size_t outer = strcspn(spelling.name, "<(");
    bool needs_scopes = outer > 0 && matters(&spelling, spelling.name, spelling.name + outer - 1);
    char *label = without_lambda_calls(spell(&spelling));
    if (!needs_scopes)
        label = drop_scopes(label, LONGEST_WITH_ARGUMENTS, label + strcspn(label, "<("));
    if (strlen(label) <= LONGEST_DISTINCT_LABEL)
        return label;
    free(label);
    return NULL;
}

static void add_arguments(struct entry *rivals, size_t count)
{
    for (size_t i = 0; i < count && count <= MOST_RIVALS; i++) {
        char *label = tell_apart(&rivals[i], rivals, count);
        if (label) {
            free(rivals[i].label);
            rivals[i].label = label;
        }
    }
}

static void add_numbers(struct entry *rivals, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *label = instr_format("%s#%zu", rivals[i].label, i + 1);
        free(rivals[i].label);
        rivals[i].label = label;
    }
}

typedef INSTR_VEC(struct entry) entries;

/* Passes each set of entries that share a label to `mend`. */
static void relabel(entries *all, void (*mend)(struct entry *rivals, size_t count))
{
    instr_vec_sort(all, by_label);
    for (size_t first = 0, end = 0; first < all->count; first = end) {
        while (end < all->count && strcmp(all->items[end].label, all->items[first].label) == 0)
            end++;
        if (end - first > 1)
            mend(all->items + first, end - first);
    }
}

static int by_number(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return INSTR_COMPARE(a->number, b->number);
}

char **name_labels(const char *const *names, size_t count)
{
    struct instr_keys known = {0};
    entries all = {0};
    for (size_t i = 0; i < count; i++)
        if (names[i] && instr_keys_add_string(&known, names[i]) == all.count)
            instr_vec_push(&all, {name_label(names[i]), name_demangle(names[i]), names[i],
                                  instr_keys_find_string(&known, names[i])});
    relabel(&all, add_arguments);
    relabel(&all, add_numbers);
    instr_vec_sort(&all, by_number);

    char **labels = (char **)instr_alloc(count, sizeof *labels);
    for (size_t i = 0; all.items && i < count; i++)
        if (names[i])
            labels[i] = instr_strdup(all.items[instr_keys_find_string(&known, names[i])].label);
    instr_vec_each (entry, &all) {
        free(entry->label);
        free(entry->whole);
    }
    instr_vec_free(&all);
    instr_keys_free(&known);
    return labels;
}
