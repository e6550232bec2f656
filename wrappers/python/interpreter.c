#include "wrappers/python/interpreter.h"

#include "common/map.h"

#include <stdio.h>
#include <stdlib.h>

/* Each is NULL in a program without Python. They only read, and need no lock. */
#define OF_PYTHON __attribute__((weak, visibility("default")))
OF_PYTHON const char *Py_GetVersion(void);
OF_PYTHON int Py_IsInitialized(void);
OF_PYTHON void *PyGILState_GetThisThreadState(void);
extern OF_PYTHON const char PyCode_Type[], PyUnicode_Type[], PyBytes_Type[];
/* These tell of the two kinds of build whose objects begin differently; the first until 3.12. */
OF_PYTHON void forget_reference(void *object) __asm__("_Py_ForgetReference");
OF_PYTHON void decref_shared(void *object) __asm__("_Py_DecRefShared");

/* Offsets that are the same in all versions. */
enum { OBJECT_TYPE = 8, OBJECT_SIZE = 16, STRING_HASH = 24, STRING_STATE = 32, BYTES_DATA = 32 };

/* The other offsets, with 64-bit pointers. No release of one minor version changes them. To add a
 * version, take them from its headers with offsetof. */
static const struct layout {
    long minor;
    enum python_line_format lines;
    struct {
        int frame;    /* in PyThreadState: frame, cframe or current_frame */
        int indirect; /* of current_frame in _PyCFrame, or -1 */
    } thread;
    struct { /* PyFrameObject, and from 3.11 _PyInterpreterFrame */
        int outer, code, instruction;
        int unit;  /* the bytes in one step of `instruction`, or 0 if that is a pointer */
        int owner; /* or 0 if the interpreter has no frames of its own */
    } frame;
    struct { /* PyCodeObject; the name is the qualified one from 3.11 */
        int first_line, file, name, line_table, instructions;
    } code;
    struct { /* the sizes of PyASCIIObject and PyCompactUnicodeObject */
        int ascii, other;
    } string;
} layouts[] = {
    {9, PYTHON_LINES_3_9, {24, -1}, {24, 32, 104, 1, 0}, {40, 104, 112, 120, 0}, {48, 72}},
    {10, PYTHON_LINES_3_10, {24, -1}, {24, 32, 96, 2, 0}, {40, 104, 112, 120, 0}, {48, 72}},
    {11, PYTHON_LINES_3_11, {56, 8}, {48, 32, 56, 0, 0}, {72, 112, 128, 136, 184}, {48, 72}},
    {12, PYTHON_LINES_3_11, {56, 0}, {8, 0, 56, 0, 70}, {68, 112, 128, 136, 192}, {40, 56}},
    {13, PYTHON_LINES_3_11, {72, -1}, {8, 0, 56, 0, 70}, {68, 112, 128, 136, 200}, {40, 56}},
};

/* How much of each holds those fields. */
enum { OLD_FRAME_BYTES = 112, FRAME_BYTES = 72, CODE_BYTES = 144 };

static struct layout layout;

enum python_support python_recognise(char *name, size_t size)
{
    if (!Py_GetVersion)
        return PYTHON_ABSENT;
    char *rest = NULL;
    long major = strtol(Py_GetVersion(), &rest, 10), minor = *rest ? strtol(rest + 1, NULL, 10) : 0;
    const char *kind = decref_shared                    ? " without the GIL"
                       : forget_reference && minor < 13 ? " with Py_TRACE_REFS"
                                                        : "";
    snprintf(name, size, "Python %ld.%ld%s", major, minor, kind);
    if (major != 3 || *kind || !Py_IsInitialized || !PyGILState_GetThisThreadState)
        return PYTHON_UNSUPPORTED;
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (layouts[i].minor == minor)
            layout = layouts[i];
    return layout.minor ? PYTHON_SUPPORTED : PYTHON_UNSUPPORTED;
}

bool python_is_running(void)
{
    return Py_IsInitialized();
}

uintptr_t python_innermost_frame(struct python_memory *memory)
{
    uintptr_t state = python_is_running() ? (uintptr_t)PyGILState_GetThisThreadState() : 0;
    uintptr_t frame = state ? python_word(memory, state + layout.thread.frame) : 0;
    if (frame && layout.thread.indirect >= 0)
        return python_word(memory, frame + layout.thread.indirect);
    return frame;
}

/* Returns the bytes at `address`, which lie in `copy` if need be; or NULL. */
static inline const uint8_t *view(struct python_memory *memory, uintptr_t address, uint8_t *copy,
                                  size_t size)
{
    if (memory->care == PYTHON_TRUST)
        return (const uint8_t *)address;
    return python_peek(memory, address, copy, size) ? copy : NULL;
}

static uintptr_t word_at(const uint8_t *bytes, int offset)
{
    uintptr_t word;
    memcpy(&word, bytes + offset, sizeof word);
    return word;
}

static int32_t int_at(const uint8_t *bytes, int offset)
{
    int32_t number;
    memcpy(&number, bytes + offset, sizeof number);
    return number;
}

bool python_read_frame(struct python_memory *memory, uintptr_t address, struct python_frame *frame)
{
    enum { OWNED_BY_C_STACK = 3 };
    uint8_t copy[OLD_FRAME_BYTES];
    /* Before 3.11 a frame is whole when it is linked, and few share a page. */
    const uint8_t *bytes =
        layout.frame.unit && memory->care == PYTHON_CHECK
            ? (const uint8_t *)address
            : view(memory, address, copy, layout.frame.unit ? OLD_FRAME_BYTES : FRAME_BYTES);
    if (!bytes)
        return false;
    frame->outer = word_at(bytes, layout.frame.outer);
    frame->code = word_at(bytes, layout.frame.code);
    int64_t offset = layout.frame.unit
                         ? (int64_t)int_at(bytes, layout.frame.instruction) * layout.frame.unit
                         : (int64_t)(word_at(bytes, layout.frame.instruction) - frame->code -
                                     layout.code.instructions);
    frame->offset = offset > 0 ? (uint64_t)offset : 0; /* it may not have begun */
    if (layout.frame.owner && bytes[layout.frame.owner] == OWNED_BY_C_STACK)
        frame->code = 0;
    return true;
}

bool python_read_code(struct python_memory *memory, uintptr_t address, struct python_code *code)
{
    uint8_t copy[CODE_BYTES];
    const uint8_t *bytes = view(memory, address, copy, sizeof copy);
    if (!bytes || word_at(bytes, OBJECT_TYPE) != (uintptr_t)PyCode_Type)
        return false;
    code->name = word_at(bytes, layout.code.name);
    code->file = word_at(bytes, layout.code.file);
    code->line_table = word_at(bytes, layout.code.line_table);
    code->first_line = (uint32_t)int_at(bytes, layout.code.first_line);
    /* Freed blocks are soon used again, all in the same roles. A name that is in use has a hash. */
    code->identity = instr_hash(address + 3 * code->name + 5 * code->file + 7 * code->line_table) ^
                     python_word(memory, code->name + STRING_HASH) ^ code->first_line;
    return true;
}

/* Python keeps the bytes of a file's name that are not UTF-8 as surrogates. */
static size_t encode(uint32_t point, char *bytes)
{
    if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
        bytes[0] = (char)point;
        return 1;
    }
    size_t length = point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, point >>= 6)
        bytes[i] = (char)(0x80 | (point & 0x3f));
    bytes[0] = (char)(0xff00 >> length | point);
    return length;
}

bool python_read_text(struct python_memory *memory, uintptr_t address, char *text, size_t size)
{
    enum { IS_COMPACT = 1 << 5, IS_ASCII = 1 << 6, LONGEST_CHARACTER = 4 };
    uint8_t head[STRING_STATE + 1];
    if (!python_peek(memory, address, head, sizeof head) ||
        word_at(head, OBJECT_TYPE) != (uintptr_t)PyUnicode_Type)
        return false;
    unsigned state = head[STRING_STATE], width = state >> 2 & 7;
    if (!(state & IS_COMPACT) || width == 0 || width > LONGEST_CHARACTER)
        return false;
    uintptr_t next = address + (state & IS_ASCII ? layout.string.ascii : layout.string.other);
    size_t length = 0;
    for (size_t left = word_at(head, OBJECT_SIZE); left && length + LONGEST_CHARACTER < size;
         left--, next += width) {
        uint32_t point = 0;
        if (!python_peek(memory, next, &point, width))
            return false;
        length += encode(point, text + length);
    }
    text[length] = '\0';
    return true;
}

struct python_lines python_read_lines(struct python_memory *memory, const struct python_code *code,
                                      uint64_t offset)
{
    struct python_line_table table = {layout.lines, code->line_table + BYTES_DATA, 0,
                                      code->first_line};
    if (python_word(memory, code->line_table + OBJECT_TYPE) == (uintptr_t)PyBytes_Type)
        table.size = python_word(memory, code->line_table + OBJECT_SIZE);
    return python_lines_at(memory, &table, offset);
}
