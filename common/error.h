/* Failures that name the file, the place and the cause, and messages on stderr. */
#pragma once

#define INSTR_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define INSTR_COUNT(array) (sizeof(array) / sizeof *(array))

enum instr_exit { INSTR_EXIT_DONE = 0, INSTR_EXIT_FAILURE = 1, INSTR_EXIT_USAGE = 2 };

struct instr_error {
    char text[2048]; /* "file:line: cause" */
};

/** Fills `err`. `file` may be NULL, `line` 0 and `err` NULL.
 *  The arguments may quote `err->text`, to add context. */
void instr_error_set(struct instr_error *err, const char *file, long line, const char *format, ...)
    INSTR_PRINTF(4, 5);

/** The same, yielding -1: a macro, so that compilers and analyzers see that value. */
#define instr_fail(...)               \
    ({                                \
        instr_error_set(__VA_ARGS__); \
        -1;                           \
    })

/** Sets the name that starts each message; "instr" until then. Keeps the pointer. Each of our
 *  commands calls it. Without that, we are a guest in the user's program: see streams.h. */
void instr_set_program_name(const char *name);
const char *instr_program_name(void);

/** Writes "PROGRAM: text\n" to stderr in one piece, without stdio's lock. Preserves errno. */
void instr_say(const char *format, ...) INSTR_PRINTF(1, 2);

/** Says the error. Returns INSTR_EXIT_FAILURE, for `main` to pass on. */
int instr_error_print(const struct instr_error *err);
