#include "instrumenter/rewriter/source.h"

#include <ctype.h>
#include <stdarg.h>

#define MAX_LINE_NUMBER 2000000000L

void rw_source_init(struct rw_source *source, const char *text, size_t size,
                    const struct instr_rewrite_options *options)
{
    *source = (struct rw_source){
        .options = options,
        .text = text,
        .size = size,
        .fixed_form = options->language == INSTR_REWRITE_FORTRAN_FIXED,
    };
    source->fortran = source->fixed_form || options->language == INSTR_REWRITE_FORTRAN_FREE;
    instr_vec_push(&source->line_starts, 0);
    for (const char *at = text; (at = memchr(at, '\n', text + size - at));)
        instr_vec_push(&source->line_starts, ++at - text);
    const char *file = instr_keys_intern(&source->files, options->path);
    instr_vec_push(&source->markers, {.place = {file, 1, false}});
    instr_vec_push(&source->branches, {0});
}

void rw_source_free(struct rw_source *source)
{
    instr_vec_each (edit, &source->edits)
        free(edit->text);
    instr_vec_each (note, &source->notes)
        free(note->text);
    instr_keys_free(&source->files);
    instr_vec_free(&source->line_starts);
    instr_vec_free(&source->markers);
    instr_vec_free(&source->branches);
    instr_vec_free(&source->rejoins);
    instr_vec_free(&source->edits);
    instr_vec_free(&source->notes);
}

/* Reads the string literal at `*at`, and moves past it. */
static char *read_file_name(const char **at)
{
    struct instr_text name = {0};
    const char *next = *at + 1;
    while (*next && *next != '"') {
        char c = *next++;
        if (c == '\\' && *next >= '0' && *next <= '7') {
            unsigned value = 0;
            for (int digits = 0; digits < 3 && *next >= '0' && *next <= '7'; digits++)
                value = value * 8 + (*next++ - '0');
            c = (char)value;
        } else if (c == '\\' && *next) {
            c = *next++;
        }
        instr_text_append(&name, &c, 1);
    }
    *at = next + (*next == '"');
    return instr_text_take(&name);
}

static void read_marker(struct rw_source *source, const char *at, size_t next)
{
    struct rw_marker marker = instr_vec_last(&source->markers);
    char *rest;
    marker.offset = next;
    marker.place.line = strtol(at, &rest, 10);
    if (rest == at || marker.place.line < 0 || marker.place.line > MAX_LINE_NUMBER)
        return;
    at = rest + strspn(rest, " \t");
    if (*at == '"') {
        char *name = read_file_name(&at);
        marker.place.file = instr_keys_intern(&source->files, name);
        marker.place.system = strchr(at, '3');
        marker.include_depth += (strchr(at, '1') != NULL) - (strchr(at, '2') != NULL);
        free(name);
    }
    instr_vec_push(&source->markers, marker);
}

static uint64_t hash_condition(uint64_t context, const char *line)
{
    for (; *line; line++)
        if (!isspace((unsigned char)*line))
            context = instr_hash(context + (unsigned char)*line);
    return context;
}

static enum rw_cpp_line read_conditional(struct rw_source *source, enum rw_cpp_line kind,
                                         const char *line, size_t begin, size_t next)
{
    struct rw_branch present = source->branches.items[source->branch];
    struct rw_branch branch = {source->branch, begin, hash_condition(present.condition, line)};
    if (kind != RW_CPP_IF) {
        if (source->branch == 0)
            return RW_CPP_OTHER;
        instr_vec_push(&source->rejoins, {next, present.group_offset});
        branch.parent = present.parent;
        branch.group_offset = present.group_offset;
    }
    if (kind == RW_CPP_ENDIF) {
        source->branch = present.parent;
    } else {
        source->branch = source->branches.count;
        instr_vec_push(&source->branches, branch);
    }
    return kind;
}

enum rw_cpp_line rw_source_read_cpp(struct rw_source *source, const char *line, size_t begin,
                                    size_t next)
{
    line += strspn(line, " \t");
    if (instr_starts_with(line, "if"))
        return read_conditional(source, RW_CPP_IF, line, begin, next);
    if (instr_starts_with(line, "el"))
        return read_conditional(source, RW_CPP_ELSE, line, begin, next);
    if (instr_starts_with(line, "endif"))
        return read_conditional(source, RW_CPP_ENDIF, line, begin, next);
    if (instr_starts_with(line, "include") || instr_starts_with(line, "import"))
        return RW_CPP_INCLUDE;
    if (instr_starts_with(line, "line"))
        read_marker(source, line + strlen("line"), next);
    else if (isdigit((unsigned char)*line))
        read_marker(source, line, next);
    return RW_CPP_OTHER;
}

bool rw_branch_within(const struct rw_source *source, size_t inner, size_t outer)
{
    while (inner > outer)
        inner = source->branches.items[inner].parent;
    return inner == outer;
}

/* The last of `count` sorted items that starts at or before `offset`. Each begins with its start.
 */
static size_t search(const void *items, size_t count, size_t item_size, size_t offset)
{
    size_t low = 0;
    while (count - low > 1) {
        size_t middle = low + (count - low) / 2;
        if (*(const size_t *)((const char *)items + middle * item_size) <= offset)
            low = middle;
        else
            count = middle;
    }
    return low;
}

static size_t line_index(const struct rw_source *source, size_t offset)
{
    return search(source->line_starts.items, source->line_starts.count, sizeof(size_t), offset);
}

static size_t marker_index(const struct rw_source *source, size_t offset)
{
    return search(source->markers.items, source->markers.count, sizeof(struct rw_marker), offset);
}

struct rw_place rw_place_of(const struct rw_source *source, size_t offset)
{
    const struct rw_marker *marker = &source->markers.items[marker_index(source, offset)];
    struct rw_place place = marker->place;
    place.line += line_index(source, offset) - line_index(source, marker->offset);
    return place;
}

size_t rw_leading_markers(const struct rw_source *source)
{
    size_t count = 0;
    while (count + 1 < source->markers.count &&
           line_index(source, source->markers.items[count + 1].offset) == count + 1)
        count++;
    return count;
}

size_t rw_end_of_file(const struct rw_source *source, size_t offset)
{
    const struct rw_marker *markers = source->markers.items;
    size_t first = marker_index(source, offset);
    for (size_t i = first; i < source->markers.count; i++)
        if (markers[i].include_depth < markers[first].include_depth)
            return markers[i].offset;
    return source->size;
}

void rw_add_marker(const struct rw_source *source, struct instr_text *out, struct rw_place place)
{
    /* Each spelling draws a warning where the other belongs. */
    bool standard = !source->options->preprocessed && !source->fortran;
    instr_text_printf(out, "#%s %ld \"", standard ? "line" : "", place.line);
    for (const char *at = place.file; *at; at++) {
        if (*at == '"' || *at == '\\')
            instr_text_printf(out, "\\%c", *at);
        else if (iscntrl((unsigned char)*at))
            instr_text_printf(out, "\\%03o", (unsigned char)*at);
        else
            instr_text_append(out, at, 1);
    }
    instr_text_add(out, place.system && !standard ? "\" 3\n" : "\"\n");
}

void rw_replace_by_lines(struct rw_source *source, size_t begin, size_t end, enum rw_edit_role role,
                         char *lines)
{
    instr_vec_push(&source->edits, {begin, end, source->edits.count, role, true, lines});
}

void rw_replace_in_line(struct rw_source *source, size_t begin, size_t end, enum rw_edit_role role,
                        char *text)
{
    instr_vec_push(&source->edits, {begin, end, source->edits.count, role, false, text});
}

void rw_note(struct rw_source *source, size_t offset, const char *format, ...)
{
    if (rw_place_of(source, offset).system)
        return;
    va_list arguments;
    va_start(arguments, format);
    instr_vec_push(&source->notes, {offset, instr_vformat(format, arguments)});
    va_end(arguments);
}

static int compare_edits(const void *left, const void *right)
{
    const struct rw_edit *a = left, *b = right;
    if (a->begin != b->begin)
        return INSTR_COMPARE(a->begin, b->begin);
    if (a->role != b->role)
        return INSTR_COMPARE(a->role, b->role);
    return (a->role == RW_CLOSING ? -1 : 1) * INSTR_COMPARE(a->sequence, b->sequence);
}

static int compare_notes(const void *left, const void *right)
{
    const struct rw_note *a = left, *b = right;
    return INSTR_COMPARE(a->offset, b->offset);
}

struct output {
    const struct rw_source *source;
    struct instr_text text;
    size_t copied;    /* the input before this offset has been dealt with */
    size_t rejoins;   /* as have so many rejoins */
    size_t last_edit; /* the offset of the latest edit that added lines */
    bool displaced;   /* the compiler's idea of the line is wrong */
};

static void end_line(struct output *out)
{
    if (out->text.length > 0 && out->text.data[out->text.length - 1] != '\n')
        instr_text_add(&out->text, "\n");
}

/* Makes what follows appear at the line and column of the first byte not yet copied. */
static void resume(struct output *out)
{
    const struct rw_source *source = out->source;
    size_t column = out->copied - source->line_starts.items[line_index(source, out->copied)];
    end_line(out);
    rw_add_marker(source, &out->text, rw_place_of(source, out->copied));
    /* The bound keeps one endless line with many edits from growing quadratically. */
    if (column < 500 && out->copied < source->size && source->text[out->copied] != '\n')
        instr_text_printf(&out->text, "%*s", (int)column, "");
    out->displaced = false;
}

static void copy_plainly(struct output *out, size_t end)
{
    if (end <= out->copied)
        return;
    if (out->displaced)
        resume(out);
    instr_text_append(&out->text, out->source->text + out->copied, end - out->copied);
    out->copied = end;
}

static void copy(struct output *out, size_t end)
{
    for (; out->rejoins < out->source->rejoins.count; out->rejoins++) {
        struct rw_rejoin rejoin = out->source->rejoins.items[out->rejoins];
        if (rejoin.offset > end)
            break;
        if (out->last_edit > rejoin.group_offset) {
            copy_plainly(out, rejoin.offset);
            out->displaced = true;
        }
    }
    copy_plainly(out, end);
}

/* Fails if edits overlap, which only source that cannot compile brings about. */
static bool apply_edits(struct output *out)
{
    instr_vec_each (edit, &out->source->edits) {
        if (edit->begin < out->copied)
            return false;
        copy(out, edit->begin);
        if (edit->whole_lines) {
            end_line(out);
            out->displaced = true;
            out->last_edit = edit->begin;
        } else if (out->displaced) {
            resume(out);
        }
        instr_text_add(&out->text, edit->text);
        out->copied = edit->end;
    }
    copy(out, out->source->size);
    return true;
}

static void hand_over_notes(struct rw_source *source, struct instr_rewrite_result *result)
{
    instr_vec_sort(&source->notes, compare_notes);
    result->notes = instr_alloc(source->notes.count, sizeof *result->notes);
    instr_vec_each (note, &source->notes) {
        struct rw_place place = rw_place_of(source, note->offset);
        result->notes[result->note_count++] =
            (struct instr_rewrite_note){instr_strdup(place.file), place.line, note->text};
        note->text = NULL;
    }
}

void rw_source_finish(struct rw_source *source, struct instr_rewrite_result *result)
{
    /* The markers at the very start name the compilation unit. gfortran takes two lines for them,
     * and misreads a comment of fixed form on the second. */
    size_t wanted = source->fortran ? 2 : 1;
    struct output out = {.source = source};
    for (size_t i = 0; i < wanted && rw_leading_markers(source) < wanted; i++)
        rw_add_marker(source, &out.text, source->markers.items[0].place);
    *result = (struct instr_rewrite_result){0};

    instr_vec_sort(&source->edits, compare_edits);
    result->changed = source->edits.count > 0 && apply_edits(&out);
    if (result->changed) {
        result->size = out.text.length;
        result->text = instr_text_take(&out.text);
    } else if (source->edits.count > 0) {
        rw_note(source, 0, "the file is left as it is: its constructs overlap");
    }
    instr_text_free(&out.text);
    hand_over_notes(source, result);
}
