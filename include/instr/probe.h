/* The interface between instrumented code and the measurement library.
 *
 * Compilers emit, for each region:
 *
 *     static struct instr_region region = INSTR_REGION_INIT(...);
 *     instr_token token = region.off ? 0 : instr_probe_enter(&region);
 *     ...
 *     if (token)
 *         instr_probe_exit(token);
 *
 * The plugins start with `off` set, and clear it in a constructor, so that no probe runs while its
 * module is being relocated.
 *
 * Every function here is thread-safe, may be called from a signal handler or before main,
 * preserves errno and never throws. This header includes nothing, so it can precede a source
 * file's feature macros. */
#ifndef INSTR_PROBE_H
#define INSTR_PROBE_H

#ifdef __cplusplus
extern "C" {
#endif

#define INSTR_PROBE_ABI 1

/* Bits of instr_region.flags. */
#define INSTR_REGION_NEVER_THROTTLE 1u
#define INSTR_REGION_USER_NAMED 2u /* never throttled either */

/* OTF2's numbers, for the regions that compilers and users make. */
#define INSTR_PROBE_ROLE_FUNCTION 1
#define INSTR_PROBE_ROLE_LOOP 3
#define INSTR_PROBE_ROLE_CODE 4
#define INSTR_PROBE_PARADIGM_USER 1
#define INSTR_PROBE_PARADIGM_COMPILER 2

/** One writable descriptor per region, which must stay in place while the region is open. It is
 *  registered on first entry, when its strings are copied. Descriptors with equal contents are the
 *  same region. */
struct instr_region {
    __UINT8_TYPE__ off; /* set by the library: throttled or filtered. Read it with a relaxed load */
    __UINT8_TYPE__ abi; /* INSTR_PROBE_ABI */
    __UINT8_TYPE__ role, paradigm;
    __UINT32_TYPE__ flags;
    __UINT32_TYPE__ begin_line, end_line; /* 0 = unknown */
    const char *name;
    const char *mangled_name; /* null: the same as `name` */
    const char *file;         /* null: unknown */
    __UINT64_TYPE__ state[3]; /* zero at first; the library's own */
};

#define INSTR_REGION_INIT(name, role, paradigm, flags, file, begin_line, end_line) \
    {0, INSTR_PROBE_ABI, role, paradigm, flags, begin_line, end_line, name, 0, file, {0, 0, 0}}

/** A depth in the calling thread's stack of open regions. 0 means that nothing was entered. */
typedef __UINTPTR_TYPE__ instr_token;

#pragma GCC visibility push(default)

/** Enters `region`. Returns 0 if the visit is not recorded. */
instr_token instr_probe_enter(struct instr_region *region);

/** Leaves the visit that returned `token`, after any still open inside it. Ignores 0, and the
 *  token of a depth that is already closed. */
void instr_probe_exit(instr_token token);

/** Returns the present depth, never 0. A function takes a mark before setjmp, and before a call
 *  whose exceptions it catches, whether or not it is probed itself. */
instr_token instr_probe_mark(void);

/** Leaves every visit entered since `mark` was taken. Belongs at each landing pad and after each
 *  return from setjmp. */
void instr_probe_unwind(instr_token mark);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
