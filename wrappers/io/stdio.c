/* The functions on streams. The C library's own calls of read and write cannot be seen, so bytes
 * count when they pass between the program and the stream.
 *
 * A call that only copies to or from the stream's buffer is quicker than the clock, and is counted
 * but not timed. The buffer's pointers, which tell that, are part of glibc's ABI. */
#include "wrappers/io/wrap.h"

#include "wrappers/io/descriptors.h"
#include "wrappers/support/module.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-redundant-declaration) */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */

IO_FUNCTION(fopen, FILE_IO_METADATA, OPENS);
IO_FUNCTION(fclose, FILE_IO_METADATA, CLOSES);
IO_FUNCTION(fseek, FILE_IO_METADATA, FLUSHES);
IO_FUNCTION(fflush, FILE_IO, FLUSHES);
IO_FUNCTION(fread, FILE_IO, READS);
IO_FUNCTION(fgetc, FILE_IO, READS);
IO_FUNCTION(fgets, FILE_IO, READS);
IO_FUNCTION(getline, FILE_IO, READS);
IO_FUNCTION(fscanf, FILE_IO, READS);
IO_FUNCTION(fwrite, FILE_IO, WRITES);
IO_FUNCTION(fputc, FILE_IO, WRITES);
IO_FUNCTION(fputs, FILE_IO, WRITES);
IO_FUNCTION(fprintf, FILE_IO, WRITES);

enum { SEVERAL_USERS = 1 };

/* Before this library is relocated, it cannot reach the standard streams. */
#define STANDARD(stream) (io_is_on ? (stream) : NULL)

/* As fileno, which would set errno. A stream in memory has no number. */
static inline int number_of(const FILE *stream)
{
    enum { IS_FILEBUF = 0x2000 };
    return stream && stream->_flags & IS_FILEBUF ? stream->_fileno : -1;
}

static inline bool has_room(const FILE *stream, size_t size)
{
    return stream->_IO_write_ptr < stream->_IO_write_end &&
           size <= (size_t)(stream->_IO_write_end - stream->_IO_write_ptr);
}

static inline bool has_data(const FILE *stream, size_t size)
{
    return stream->_IO_read_ptr < stream->_IO_read_end &&
           size <= (size_t)(stream->_IO_read_end - stream->_IO_read_ptr);
}

static inline void mark(struct descriptor *descriptor, const FILE *stream)
{
    atomic_store_explicit(&descriptor->read_mark, stream->_IO_read_ptr, memory_order_relaxed);
    atomic_store_explicit(&descriptor->write_mark, stream->_IO_write_ptr, memory_order_relaxed);
}

static inline uint64_t without_unread(struct descriptor *descriptor, uint64_t bytes)
{
    unsigned unread = atomic_load_explicit(&descriptor->unread, memory_order_relaxed);
    unsigned again = unread < bytes ? unread : (unsigned)bytes;
    if (again)
        atomic_store_explicit(&descriptor->unread, unread - again, memory_order_relaxed);
    return bytes - again;
}

static uint64_t advance_since(const char *mark, const char *base, const char *now)
{
    return mark && base <= mark && mark < now ? (uint64_t)(now - mark) : 0;
}

/* getc_unlocked and putc_unlocked are inlined, and call the library only at the buffer's end. What
 * they have moved shows in the pointers, and is counted at the next call that we see. */
static __attribute__((noinline)) void count_inline_calls(struct descriptor *descriptor,
                                                         const FILE *stream, const void *caller,
                                                         bool is_exclusive)
{
    uint64_t got =
        advance_since(descriptor->read_mark, stream->_IO_read_base, stream->_IO_read_ptr);
    uint64_t put =
        advance_since(descriptor->write_mark, stream->_IO_write_base, stream->_IO_write_ptr);
    /* Another thread's call moves them too, and is counted by that thread. */
    atomic_thread_fence(memory_order_acquire);
    if (!is_exclusive && atomic_load(&descriptor->user) == SEVERAL_USERS)
        return;
    if (got)
        descriptor_record(descriptor, &fgetc_function, caller, without_unread(descriptor, got), 0);
    if (put)
        descriptor_record(descriptor, &fputc_function, caller, put, 0);
    mark(descriptor, stream);
}

static __attribute__((noinline)) void add_user(struct descriptor *descriptor, uintptr_t thread)
{
    uintptr_t none = 0;
    if (!atomic_compare_exchange_strong(&descriptor->user, &none, thread))
        atomic_store(&descriptor->user, SEVERAL_USERS);
}

static inline struct descriptor *begin(const FILE *stream, const void *caller)
{
    static _Thread_local char this_thread __attribute__((tls_model("initial-exec")));
    struct descriptor *descriptor = descriptor_for_call(number_of(stream), caller);
    if (!descriptor)
        return NULL;
    uintptr_t user = atomic_load_explicit(&descriptor->user, memory_order_relaxed);
    if (user != (uintptr_t)&this_thread) {
        if (user != SEVERAL_USERS)
            add_user(descriptor, (uintptr_t)&this_thread);
    } else if (stream->_IO_write_ptr !=
                   atomic_load_explicit(&descriptor->write_mark, memory_order_relaxed) ||
               stream->_IO_read_ptr !=
                   atomic_load_explicit(&descriptor->read_mark, memory_order_relaxed)) {
        count_inline_calls(descriptor, stream, caller, false);
    }
    return descriptor;
}

static inline void end(struct descriptor *descriptor, const FILE *stream,
                       struct instr_io_function *function, const void *caller, uint64_t bytes,
                       uint64_t start)
{
    mark(descriptor, stream);
    if (function->effect == INSTR_IO_READS)
        bytes = without_unread(descriptor, bytes);
    descriptor_record(descriptor, function, caller, bytes, start);
}

/* Opening and closing. */

static int flags_of(const char *mode)
{
    int flags = *mode == 'r' ? 0 : O_CREAT | (*mode == 'a' ? O_APPEND : O_TRUNC);
    size_t length = strcspn(mode, ",");
    flags |= memchr(mode, 'x', length) ? O_EXCL : 0;
    return flags | (memchr(mode, '+', length) ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY);
}

static FILE *opened(FILE *stream, const char *mode, const void *caller, uint64_t start)
{
    if (stream)
        descriptor_opened(number_of(stream), start ? flags_of(mode) : 0, &fopen_function, caller,
                          start);
    return stream;
}

static struct closing closing_of(const FILE *stream, const void *caller)
{
    int fd = number_of(stream);
    if ((unsigned)fd < MOST_DESCRIPTORS && state_of(&descriptors[fd]) != UNKNOWN)
        begin(stream, caller);
    return descriptor_closing(fd);
}

#define OPEN(name, mode, parameters, arguments)                      \
    WRAP_NEXT(FILE *, name, parameters)                              \
    {                                                                \
        uint64_t start = descriptor_opening();                       \
        return opened(next_##name() arguments, mode, CALLER, start); \
    }

/* The time is that of the opening. */
#define REOPEN(name)                                                             \
    WRAP_NEXT(FILE *, name, (const char *path, const char *mode, FILE *stream))  \
    {                                                                            \
        descriptor_closed(closing_of(stream, CALLER), &fclose_function, CALLER); \
        uint64_t start = descriptor_opening();                                   \
        return opened(next_##name()(path, mode, stream), mode, CALLER, start);   \
    }

OPEN(fopen, mode, (const char *path, const char *mode), (path, mode))
OPEN(fopen64, mode, (const char *path, const char *mode), (path, mode))
OPEN(tmpfile, "w+x", (void), ())
OPEN(tmpfile64, "w+x", (void), ())
REOPEN(freopen)
REOPEN(freopen64)

WRAP_NEXT(int, fclose, (FILE * stream))
{
    struct closing closing = closing_of(stream, CALLER);
    int result = next_fclose()(stream);
    descriptor_closed(closing, &fclose_function, CALLER);
    return result;
}

WRAP_NEXT(int, pclose, (FILE * stream))
{
    descriptor_forget(number_of(stream));
    return next_pclose()(stream);
}

/* Copying. */

/** `is_quick` is asked before the call, and `bytes` after it. Both may use `used`, the stream. */
#define USE(type, name, function, stream, is_quick, bytes, parameters, arguments) \
    WRAP_NEXT(type, name, parameters)                                             \
    {                                                                             \
        FILE *used = stream;                                                      \
        struct descriptor *descriptor = begin(used, CALLER);                      \
        if (!descriptor)                                                          \
            return next_##name() arguments;                                       \
        uint64_t start = (is_quick) ? 0 : instr_now();                            \
        type result = next_##name() arguments;                                    \
        end(descriptor, used, &function##_function, CALLER, bytes, start);        \
        return result;                                                            \
    }

#define WRITE_ITEMS(name)                                                        \
    USE(size_t, name, fwrite, stream, has_room(used, size *count), result *size, \
        (const void *data, size_t size, size_t count, FILE *stream), (data, size, count, stream))
#define PUT_BYTE(name, stream, parameters, arguments) \
    USE(int, name, fputc, stream, has_room(used, 1), result != EOF, parameters, arguments)
#define PUT_TEXT(name, stream, added, parameters, arguments)              \
    USE(int, name, fputs, stream, has_room(used, strlen(text) + (added)), \
        result < 0 ? 0 : strlen(text) + (added), parameters, arguments)

WRITE_ITEMS(fwrite)
WRITE_ITEMS(fwrite_unlocked)
PUT_BYTE(fputc, stream, (int byte, FILE *stream), (byte, stream))
PUT_BYTE(fputc_unlocked, stream, (int byte, FILE *stream), (byte, stream))
PUT_BYTE(putc, stream, (int byte, FILE *stream), (byte, stream))
PUT_BYTE(putc_unlocked, stream, (int byte, FILE *stream), (byte, stream))
PUT_BYTE(_IO_putc, stream, (int byte, FILE *stream), (byte, stream))
PUT_BYTE(putchar, STANDARD(stdout), (int byte), (byte))
PUT_BYTE(putchar_unlocked, STANDARD(stdout), (int byte), (byte))
PUT_TEXT(fputs, stream, 0, (const char *text, FILE *stream), (text, stream))
PUT_TEXT(fputs_unlocked, stream, 0, (const char *text, FILE *stream), (text, stream))
PUT_TEXT(puts, STANDARD(stdout), 1, (const char *text), (text))

#define READ_ITEMS(name, parameters, arguments)                                             \
    USE(size_t, name, fread, stream, has_data(used, size *count), result *size, parameters, \
        arguments)
#define GET_BYTE(name, stream, parameters, arguments) \
    USE(int, name, fgetc, stream, has_data(used, 1), result != EOF, parameters, arguments)
#define GET_TEXT(name, parameters, arguments)                                                   \
    USE(char *, name, fgets, stream, has_data(used, (size_t)size), result ? strlen(result) : 0, \
        parameters, arguments)
#define GET_LINE(name, stream, parameters, arguments)                                  \
    USE(ssize_t, name, getline, stream, line &&size && *line && has_data(used, *size), \
        result > 0 ? (uint64_t)result : 0, parameters, arguments)

/* A library may have an older function of that name, whose arguments we must only pass on. */
static bool is_getline_standard;

READ_ITEMS(fread, (void *data, size_t size, size_t count, FILE *stream),
           (data, size, count, stream))
READ_ITEMS(fread_unlocked, (void *data, size_t size, size_t count, FILE *stream),
           (data, size, count, stream))
READ_ITEMS(__fread_chk, (void *data, size_t room, size_t size, size_t count, FILE *stream),
           (data, room, size, count, stream))
READ_ITEMS(__fread_unlocked_chk, (void *data, size_t room, size_t size, size_t count, FILE *stream),
           (data, room, size, count, stream))
GET_BYTE(fgetc, stream, (FILE * stream), (stream))
GET_BYTE(fgetc_unlocked, stream, (FILE * stream), (stream))
GET_BYTE(getc, stream, (FILE * stream), (stream))
GET_BYTE(getc_unlocked, stream, (FILE * stream), (stream))
GET_BYTE(_IO_getc, stream, (FILE * stream), (stream))
GET_BYTE(getchar, STANDARD(stdin), (void), ())
GET_BYTE(getchar_unlocked, STANDARD(stdin), (void), ())
GET_TEXT(fgets, (char *text, int size, FILE *stream), (text, size, stream))
GET_TEXT(fgets_unlocked, (char *text, int size, FILE *stream), (text, size, stream))
GET_TEXT(__fgets_chk, (char *text, size_t room, int size, FILE *stream), (text, room, size, stream))
GET_TEXT(__fgets_unlocked_chk, (char *text, size_t room, int size, FILE *stream),
         (text, room, size, stream))
GET_LINE(getline, is_getline_standard ? stream : NULL, (char **line, size_t *size, FILE *stream),
         (line, size, stream))
GET_LINE(getdelim, stream, (char **line, size_t *size, int last, FILE *stream),
         (line, size, last, stream))
GET_LINE(__getdelim, stream, (char **line, size_t *size, int last, FILE *stream),
         (line, size, last, stream))

__attribute__((constructor)) static void examine_getline(void)
{
    struct dl_phdr_info module;
    is_getline_standard = module_holding((const void *)next_getline(), &module) &&
                          module_defines(&module, "__getdelim");
}

/* Whoever makes inlined calls has the stream to itself. */
static FILE *after_inline_calls(FILE *stream, const void *caller)
{
    struct descriptor *descriptor = descriptor_for_call(number_of(stream), caller);
    if (descriptor)
        count_inline_calls(descriptor, stream, caller, true);
    return stream;
}

USE(int, __overflow, fputc, after_inline_calls(stream, CALLER), false, byte != EOF && result != EOF,
    (FILE * stream, int byte), (stream, byte))
USE(int, __uflow, fgetc, after_inline_calls(stream, CALLER), false, result != EOF, (FILE * stream),
    (stream))

WRAP_NEXT(int, ungetc, (int byte, FILE *stream))
{
    struct descriptor *descriptor = begin(stream, CALLER);
    int result = next_ungetc()(byte, stream);
    if (descriptor && result != EOF) {
        unsigned unread = atomic_load_explicit(&descriptor->unread, memory_order_relaxed);
        atomic_store_explicit(&descriptor->unread, unread + 1, memory_order_relaxed);
        mark(descriptor, stream);
    }
    return result;
}

/* Flushing. A seek does that too. */

#define FLUSH(name)                                                                \
    USE(int, name, fflush, stream, used->_IO_write_ptr == used->_IO_write_base, 0, \
        (FILE * stream), (stream))
#define SEEK(name, parameters, arguments) \
    USE(int, name, fseek, stream, false, 0, parameters, arguments)

FLUSH(fflush)
FLUSH(fflush_unlocked)
SEEK(fseek, (FILE * stream, long at, int whence), (stream, at, whence))
SEEK(fseeko, (FILE * stream, off_t at, int whence), (stream, at, whence))
SEEK(fseeko64, (FILE * stream, off64_t at, int whence), (stream, at, whence))
SEEK(fsetpos, (FILE * stream, const fpos_t *at), (stream, at))
SEEK(fsetpos64, (FILE * stream, const fpos64_t *at), (stream, at))

/* NOLINTNEXTLINE(bugprone-unsafe-functions) */
WRAP_NEXT(void, rewind, (FILE * stream))
{
    struct descriptor *descriptor = begin(stream, CALLER);
    uint64_t start = descriptor ? instr_now() : 0;
    next_rewind()(stream);
    if (descriptor)
        end(descriptor, stream, &fseek_function, CALLER, 0, start);
}

/* Formatting. Each function that takes a list serves the one that takes the arguments themselves.
 */

#define UNWRAPPED(...) __VA_ARGS__

/** `use` is the body of both. It has `list`, `caller` and the real function's `call`. */
#define FORMATTED(name, list_name, use, parameters, arguments)                                \
    int(list_name)(UNWRAPPED parameters, va_list list);                                       \
    INSTR_NEXT(list_name)                                                                     \
    static inline int use_##list_name(const void *caller, UNWRAPPED parameters, va_list list) \
    {                                                                                         \
        use(next_##list_name()(UNWRAPPED arguments, list));                                   \
    }                                                                                         \
    WRAP(int, list_name, (UNWRAPPED parameters, va_list list))                                \
    {                                                                                         \
        return use_##list_name(CALLER, UNWRAPPED arguments, list);                            \
    }                                                                                         \
    WRAP(int, name, (UNWRAPPED parameters, ...))                                              \
    {                                                                                         \
        va_list list;                                                                         \
        va_start(list, format);                                                               \
        int result = use_##list_name(CALLER, UNWRAPPED arguments, list);                      \
        va_end(list);                                                                         \
        return result;                                                                        \
    }

#define PRINT(stream, call)                                                                     \
    FILE *used = stream;                                                                        \
    struct descriptor *descriptor = begin(used, caller);                                        \
    if (!descriptor)                                                                            \
        return call;                                                                            \
    uint64_t start = instr_now();                                                               \
    int result = call;                                                                          \
    end(descriptor, used, &fprintf_function, caller, result > 0 ? (uint64_t)result : 0, start); \
    return result
#define TO_STREAM(call) PRINT(stream, call)
#define TO_STDOUT(call) PRINT(STANDARD(stdout), call)

FORMATTED(fprintf, vfprintf, TO_STREAM, (FILE * stream, const char *format), (stream, format))
FORMATTED(__fprintf_chk, __vfprintf_chk, TO_STREAM, (FILE * stream, int level, const char *format),
          (stream, level, format))
FORMATTED(printf, vprintf, TO_STDOUT, (const char *format), (format))
FORMATTED(__printf_chk, __vprintf_chk, TO_STDOUT, (int level, const char *format), (level, format))

/* What a call has taken of the buffer that it found, and of the one that it has left. */
static uint64_t scanned(const FILE *stream, const char *from, const char *limit)
{
    if (from < limit && limit == stream->_IO_read_end && from <= stream->_IO_read_ptr)
        return (uint64_t)(stream->_IO_read_ptr - from);
    return advance_since(from, from, limit) +
           advance_since(stream->_IO_read_base, stream->_IO_read_base, stream->_IO_read_ptr);
}

#define SCAN(stream, call)                                                              \
    FILE *used = stream;                                                                \
    struct descriptor *descriptor = begin(used, caller);                                \
    if (!descriptor)                                                                    \
        return call;                                                                    \
    const char *from = used->_IO_read_ptr, *limit = used->_IO_read_end;                 \
    uint64_t start = instr_now();                                                       \
    int result = call;                                                                  \
    end(descriptor, used, &fscanf_function, caller, scanned(used, from, limit), start); \
    return result
#define FROM_STREAM(call) SCAN(stream, call)
#define FROM_STDIN(call) SCAN(STANDARD(stdin), call)

#define SCANNERS(prefix)                                                                         \
    FORMATTED(prefix##fscanf, prefix##vfscanf, FROM_STREAM, (FILE * stream, const char *format), \
              (stream, format))                                                                  \
    FORMATTED(prefix##scanf, prefix##vscanf, FROM_STDIN, (const char *format), (format))

SCANNERS()
SCANNERS(__isoc99_)
#if __GLIBC_PREREQ(2, 38)
SCANNERS(__isoc23_)
#endif

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
/* NOLINTEND(bugprone-reserved-identifier,readability-redundant-declaration) */
