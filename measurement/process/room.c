/* A pool of stacks, with as many as have ever been in use at once. */
#include "measurement/api/room.h"

#include "measurement/process/memory.h"
#include "measurement/process/shelter.h"
#include "measurement/record/thread.h"

#include <sys/mman.h>

/* libdw takes some hundred KiB for a table of lines. Only what is touched costs memory. */
enum { ROOM_SIZE = 1 << 20, GUARD_SIZE = 64 << 10 };

/* Lies just above its stack. */
struct room {
    _Alignas(16) atomic_bool is_taken;
    struct room *next;
};

static struct room *_Atomic rooms;
static INSTR_TLS bool is_in_room;

/* Calls `work(data)` with the stack pointer at `top`. swapcontext would add three system calls, and
 * makes AddressSanitizer print a warning in the user's program. */
#if defined(__x86_64__) || defined(__aarch64__)
void instr_call_on_stack(void *data, void (*work)(void *), void *top);

__asm__(".pushsection .text\n"
        ".globl instr_call_on_stack\n"
        ".hidden instr_call_on_stack\n"
        ".type instr_call_on_stack, %function\n"
        ".p2align 4\n"
        "instr_call_on_stack:\n"
        ".cfi_startproc\n"
#if defined(__x86_64__)
        "push %rbp\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp\n"
        ".cfi_def_cfa_register %rbp\n"
        "mov %rdx, %rsp\n"
        "call *%rsi\n"
        "leave\n"
        ".cfi_def_cfa %rsp, 8\n"
#else
        "stp x29, x30, [sp, -16]!\n"
        "mov x29, sp\n"
        ".cfi_def_cfa x29, 16\n"
        ".cfi_offset x29, -16\n"
        ".cfi_offset x30, -8\n"
        "mov sp, x2\n"
        "blr x1\n"
        "mov sp, x29\n"
        "ldp x29, x30, [sp], 16\n"
#endif
        "ret\n"
        ".cfi_endproc\n"
        ".size instr_call_on_stack, . - instr_call_on_stack\n"
        ".popsection");
#else
static void instr_call_on_stack(void *data, void (*work)(void *), void *top)
{
    (void)top;
    work(data);
}
#endif

static struct room *take_room(void)
{
    for (struct room *room = atomic_load(&rooms); room; room = room->next)
        if (!atomic_load(&room->is_taken) && !atomic_exchange(&room->is_taken, true))
            return room;

    char *pages = instr_pages_new(ROOM_SIZE);
    if (!pages)
        return NULL;
    mprotect(pages, GUARD_SIZE, PROT_NONE);
    struct room *room = (struct room *)(pages + ROOM_SIZE) - 1;
    atomic_init(&room->is_taken, true);
    room->next = atomic_load(&rooms);
    while (!atomic_compare_exchange_weak(&rooms, &room->next, room)) {
    }
    return room;
}

void instr_call_with_room(void (*work)(void *data), void *data)
{
    INSTR_SHELTERED(shelter);
    struct room *room = is_in_room ? NULL : take_room();
    if (!room) {
        work(data);
        return;
    }
    is_in_room = true;
    instr_call_on_stack(data, work, room);
    is_in_room = false;
    atomic_store(&room->is_taken, false);
}
