/* The text under rewriting: where each byte came from, and the edits and notes made so far. */
#pragma once

#include "common/keys.h"
#include "common/text.h"
#include "instrumenter/rewriter/rewrite.h"

#define RW_NONE SIZE_MAX
#define RW_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A place in the user's source. */
struct rw_place {
    const char *file; /* lives as long as the source */
    long line;
    bool system;
};

/* Says that the line at `offset` is at `place`. */
struct rw_marker {
    size_t offset;
    struct rw_place place;
    int include_depth;
};

/* The lines between two of #if, #elif, #else and #endif. Branch 0 is the whole file. */
struct rw_branch {
    size_t parent;
    size_t group_offset; /* of the #if */
    uint64_t condition;  /* equal for branches under the same conditions, spelt the same */
};

/* Edits at one offset apply in this order. Closings go from the latest made to the earliest. */
enum rw_edit_role { RW_DECLARING, RW_CLOSING, RW_OPENING };

struct rw_edit {
    size_t begin, end, sequence;
    enum rw_edit_role role;
    bool whole_lines;
    char *text;
};

/* A line after #elif, #else or #endif: lines added in a skipped branch would shift its number. */
struct rw_rejoin {
    size_t offset, group_offset;
};

struct rw_note {
    size_t offset;
    char *text;
};

struct rw_source {
    const struct instr_rewrite_options *options;
    const char *text;
    size_t size;
    bool fortran, fixed_form;

    struct instr_keys files;
    INSTR_VEC(size_t) line_starts;
    INSTR_VEC(struct rw_marker) markers;
    INSTR_VEC(struct rw_branch) branches;
    size_t branch; /* the one that the reader is in */
    INSTR_VEC(struct rw_rejoin) rejoins;

    INSTR_VEC(struct rw_edit) edits;
    INSTR_VEC(struct rw_note) notes;
};

enum rw_cpp_line { RW_CPP_IF, RW_CPP_ELSE, RW_CPP_ENDIF, RW_CPP_INCLUDE, RW_CPP_OTHER };

/** Keeps both pointers. */
void rw_source_init(struct rw_source *source, const char *text, size_t size,
                    const struct instr_rewrite_options *options);
void rw_source_free(struct rw_source *source);

/** Takes in a preprocessor line, in source order. `line` is its text after the `#`, `begin` its
 *  offset and `next` that of the following line. */
enum rw_cpp_line rw_source_read_cpp(struct rw_source *source, const char *line, size_t begin,
                                    size_t next);

/** True if `inner` is `outer` or lies in it. */
bool rw_branch_within(const struct rw_source *source, size_t inner, size_t outer);

struct rw_place rw_place_of(const struct rw_source *source, size_t offset);

/** How many of the first lines are markers. */
size_t rw_leading_markers(const struct rw_source *source);

/** Where the file that holds `offset` gives way to the one that included it. */
size_t rw_end_of_file(const struct rw_source *source, size_t offset);

/** Appends the line that tells the compiler that the next line is at `place`. */
void rw_add_marker(const struct rw_source *source, struct instr_text *out, struct rw_place place);

/** Replaces bytes `begin` to `end` by `lines`, which it takes over. They get lines of their own. */
void rw_replace_by_lines(struct rw_source *source, size_t begin, size_t end, enum rw_edit_role role,
                         char *lines);

/** The same for text that stays within the line. */
void rw_replace_in_line(struct rw_source *source, size_t begin, size_t end, enum rw_edit_role role,
                        char *text);

void rw_note(struct rw_source *source, size_t offset, const char *format, ...) INSTR_PRINTF(3, 4);

/** Applies the edits, and hands over the notes. */
void rw_source_finish(struct rw_source *source, struct instr_rewrite_result *result);
