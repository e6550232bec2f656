#include "result/path_lines.h"

#include "common/json.h"
#include "common/text.h"
#include "common/vec.h"
#include "symbols/shorten.h"

enum { MOST_STEPS = 6 };

struct step {
    char *name;
    const char *at; /* "app.c:13", or "" */
    bool is_shown, shows_place;
};

struct line {
    INSTR_VEC(struct step) steps;
    bool counts_hidden;
};

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = instr_json_text_at(object, key);
    return text ? text : "";
}

/* Results of earlier releases have only the "callpath". */
static struct line line_of(const json_t *place)
{
    struct line line = {0};
    const json_t *path = json_object_get(place, "path");
    for (size_t i = 0; i < json_array_size(path); i++)
        instr_vec_push(&line.steps, {instr_strdup(text_of(json_array_get(path, i), "name")),
                                     .at = text_of(json_array_get(path, i), "at")});
    char *callpath = path ? NULL : instr_strdup(instr_json_text_at(place, "callpath"));
    for (char *rest = callpath, *name; (name = strsep(&rest, ";"));)
        instr_vec_push(&line.steps, {name_label(name), .at = ""});
    free(callpath);
    for (size_t i = 0; i < line.steps.count; i++)
        line.steps.items[i].is_shown = i + MOST_STEPS >= line.steps.count;
    return line;
}

static void line_free(struct line *line)
{
    instr_vec_each (step, &line->steps)
        free(step->name);
    instr_vec_free(&line->steps);
}

static char *line_text(const struct line *line)
{
    struct instr_text text = {0};
    size_t hidden = 0;
    instr_vec_each (step, &line->steps) {
        if (!step->is_shown) {
            hidden++;
            continue;
        }
        instr_text_add(&text, text.length > 0 ? " > " : "");
        if (hidden > 0 && line->counts_hidden)
            instr_text_printf(&text, "(%zu more) > ", hidden);
        else if (hidden > 0)
            instr_text_add(&text, "... > ");
        hidden = 0;
        instr_text_add(&text, step->name);
        if (step->shows_place && *step->at)
            instr_text_printf(&text, " at %s", step->at);
    }
    return instr_text_take(&text);
}

/* Shows the step at which the two paths part. In a recursion only its depth may differ. */
static void tell_apart(struct line *line, const struct line *other)
{
    for (size_t i = 0; i < line->steps.count && i < other->steps.count; i++) {
        struct step *own = &line->steps.items[i], *rival = &other->steps.items[i];
        bool has_same_name = strcmp(own->name, rival->name) == 0;
        if (has_same_name && strcmp(own->at, rival->at) == 0)
            continue;
        line->counts_hidden |= line->steps.count != other->steps.count &&
                               (i + MOST_STEPS >= line->steps.count || rival->is_shown);
        own->is_shown = true;
        own->shows_place |= has_same_name;
        return;
    }
    line->counts_hidden |= line->steps.count != other->steps.count;
}

/* Of a finding itself, or of its member `key`. */
static const json_t *place_of(const json_t *findings, size_t index, const char *key)
{
    const json_t *finding = json_array_get(findings, index);
    return key ? json_object_get(finding, key) : finding;
}

static char *distinct_line(const json_t *findings, size_t index, const char *key)
{
    struct line line = line_of(place_of(findings, index, key));
    char *plain = line_text(&line);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        struct line other = line_of(place_of(findings, i, key));
        char *text = line_text(&other);
        if (strcmp(text, plain) == 0)
            tell_apart(&line, &other);
        free(text);
        line_free(&other);
    }
    free(plain);
    char *text = line.steps.count > 0 ? line_text(&line) : NULL;
    line_free(&line);
    return text;
}

char *path_line_of_finding(const json_t *findings, size_t index)
{
    return distinct_line(findings, index, NULL);
}

static bool share(const json_t *a, const json_t *b, const char *key)
{
    const json_t *one = json_object_get(a, key), *other = json_object_get(b, key);
    return one == other || json_equal(one, other);
}

char *path_line_of_cause(const json_t *findings, size_t index)
{
    const json_t *own = place_of(findings, index, "cause");
    for (size_t i = 0; json_object_get(own, "function") && i < json_array_size(findings); i++) {
        const json_t *other = place_of(findings, i, "cause");
        if (share(own, other, "function") && share(own, other, "file") &&
            share(own, other, "line") && !share(own, other, "cnode"))
            return distinct_line(findings, index, "cause");
    }
    return NULL;
}
