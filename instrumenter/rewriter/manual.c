#include "instrumenter/rewriter/manual.h"

#include "common/suggest.h"
#include "instrumenter/rewriter/writer.h"

static const struct {
    const char *phrase;
    enum rw_manual_kind kind;
} forms[] = {
    {"inst begin", RW_BEGIN},      {"inst altend", RW_ALTEND},
    {"inst end", RW_END},          {"inst on", RW_ON},
    {"inst off", RW_OFF},          {"inst init", RW_IGNORED},
    {"inst finalize", RW_IGNORED}, {"noinstrument", RW_NOINSTRUMENT},
    {"instrument", RW_INSTRUMENT},
};

static int fail_unknown(const char *text, struct rw_place place, struct instr_error *err)
{
    char *words = instr_strndup(text, strcspn(text, "("));
    struct instr_suggestion suggestion = {.typed = instr_trim(words)};
    for (size_t i = 0; i < INSTR_COUNT(forms); i++)
        instr_suggest(&suggestion, forms[i].phrase);
    instr_fail(err, place.file, place.line, "unknown POMP directive '%.80s'%s", suggestion.typed,
               instr_suggestion_text(&suggestion));
    free(words);
    return -1;
}

static int parse(struct rw_manual_directive *directive, const struct rw_source *source,
                 const char *text, struct instr_error *err)
{
    struct rw_place place = rw_place_of(source, directive->range.begin);
    const char *rest = NULL;
    size_t form = 0;
    while (form < INSTR_COUNT(forms) && !(rest = rw_match(source, text, forms[form].phrase)))
        form++;
    if (!rest)
        return fail_unknown(text, place, err);

    directive->kind = forms[form].kind;
    struct rw_span name = rw_span_of("");
    if (directive->kind <= RW_END) {
        rest = rw_match_parentheses(rest, &name);
        name = rw_trim(name);
        if (!rest || name.length == 0)
            return instr_fail(err, place.file, place.line, "'%s' needs a name in parentheses",
                              forms[form].phrase);
    }
    struct rw_span extra = rw_trim(rw_span_of(rest));
    if (extra.length > 0)
        return instr_fail(err, place.file, place.line, "unexpected '%.*s' after '%s'",
                          RW_SPAN(extra), forms[form].phrase);
    directive->name = instr_strndup(name.text, name.length);
    return 0;
}

static int match_begin(struct rw_manual *manual, const struct rw_source *source,
                       struct rw_manual_directive *end, struct instr_error *err)
{
    struct rw_place place = rw_place_of(source, end->range.begin);
    const char *word = end->kind == RW_END ? "end" : "altend";
    if (manual->open.count == 0)
        return instr_fail(err, place.file, place.line, "'inst %s(%s)' has no 'inst begin(%s)'",
                          word, end->name, end->name);
    end->begin = instr_vec_last(&manual->open);
    struct rw_manual_directive *begin = &manual->directives.items[end->begin];
    if (!rw_same_name(source, rw_span_of(begin->name), rw_span_of(end->name)))
        return instr_fail(
            err, place.file, place.line,
            "'inst %s(%s)' does not match the innermost open region, '%s' of line %ld", word,
            end->name, begin->name, rw_place_of(source, begin->range.begin).line);
    if (end->kind == RW_END) {
        begin->last = end->range.begin;
        manual->open.count--;
    }
    return 0;
}

int rw_manual_read(struct rw_manual *manual, const struct rw_source *source, const char *text,
                   struct rw_range range, struct instr_error *err)
{
    struct rw_manual_directive *directive = instr_vec_add(&manual->directives);
    directive->range = range;
    if (parse(directive, source, text, err) < 0)
        return -1;
    if (directive->kind == RW_END || directive->kind == RW_ALTEND)
        return match_begin(manual, source, directive, err);
    if (directive->kind == RW_BEGIN)
        instr_vec_push(&manual->open, manual->directives.count - 1);
    return 0;
}

int rw_manual_check_closed(const struct rw_manual *manual, const struct rw_source *source,
                           struct instr_error *err)
{
    if (manual->open.count == 0)
        return 0;
    const struct rw_manual_directive *begin =
        &manual->directives.items[instr_vec_last(&manual->open)];
    struct rw_place place = rw_place_of(source, begin->range.begin);
    return instr_fail(err, place.file, place.line, "'inst begin(%s)' has no 'inst end(%s)'",
                      begin->name, begin->name);
}

bool rw_manual_is_statement(const struct rw_manual *manual, size_t index)
{
    return manual->directives.items[index].kind < RW_IGNORED;
}

static void write_region_call(struct rw_writer *writer, const char *function,
                              const struct rw_manual_directive *begin)
{
    const struct rw_source *source = writer->source;
    char *site = rw_site(source, "user", begin->name, rw_place_of(source, begin->range.begin),
                         rw_place_of(source, begin->last));
    rw_write_call(writer, function, site, NULL);
    free(site);
}

void rw_manual_rewrite(struct rw_manual *manual, struct rw_source *source, size_t index,
                       bool sealed)
{
    struct rw_manual_directive *directive = &manual->directives.items[index];
    const struct rw_manual_directive *begin = &manual->directives.items[directive->begin];
    struct rw_range range = directive->range;
    struct rw_writer writer = {source, rw_place_of(source, range.begin), {0}, false};
    bool active = !sealed && range.begin >= manual->paused_until;

    switch (directive->kind) {
    case RW_BEGIN:
        directive->written = active;
        if (active)
            write_region_call(&writer, "Region_begin", directive);
        else if (sealed)
            rw_note(source, range.begin, "region '%s' is left out: no call may be added here",
                    directive->name);
        break;
    case RW_ALTEND:
    case RW_END:
        if (begin->written && !sealed)
            write_region_call(&writer, "Region_end", begin);
        break;
    case RW_ON:
    case RW_OFF:
        if (active)
            rw_write_call(&writer, directive->kind == RW_ON ? "On" : "Off", NULL, NULL);
        break;
    case RW_NOINSTRUMENT:
        manual->paused_until = rw_end_of_file(source, range.begin);
        break;
    case RW_INSTRUMENT:
        manual->paused_until = 0;
        break;
    case RW_IGNORED:
        break;
    }
    rw_replace_by_lines(source, range.begin, range.end, RW_OPENING, rw_writer_take(&writer));
}

void rw_manual_free(struct rw_manual *manual)
{
    instr_vec_each (directive, &manual->directives)
        free(directive->name);
    instr_vec_free(&manual->directives);
    instr_vec_free(&manual->open);
}
