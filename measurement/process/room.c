/* A pool of stacks, with as many as have ever been in use at once. */
#include "measurement/api/room.h"

#include "measurement/process/memory.h"
#include "measurement/process/shelter.h"
#include "measurement/record/thread.h"

#include <sys/mman.h>

/* libdw takes some hundred KiB for a table of lines. Only what is touched costs memory. */
enum { ROOM_SIZE = 1 << 20, GUARD_SIZE = 64 << 10 };

/* Lies just above its stack, at the end of a page. */
struct room {
    _Alignas(16) struct room *_Atomic next; /* the next free one */
};

/* The first free room, as the number of the page after it, above a count of the list's changes. The
 * count tells a thread that was preempted that the list is no longer what it saw. A lock would not
 * survive a fork. */
static _Atomic uint64_t free_rooms;
enum { PAGE_BITS = 12, COUNT_BITS = 28 };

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
        ".cfi_def_cfa sp, 0\n"
        ".cfi_restore x29\n"
        ".cfi_restore x30\n"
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

static struct room *first_of(uint64_t list)
{
    uintptr_t end = (uintptr_t)(list >> COUNT_BITS << PAGE_BITS);
    return end ? (struct room *)end - 1 : NULL;
}

static bool replace_first(uint64_t *list, const struct room *room)
{
    uint64_t page = room ? (uintptr_t)(room + 1) >> PAGE_BITS : 0;
    uint64_t count = (*list + 1) % (UINT64_C(1) << COUNT_BITS);
    return atomic_compare_exchange_weak(&free_rooms, list, page << COUNT_BITS | count);
}

static void give_back(struct room *room)
{
    uint64_t list = atomic_load(&free_rooms);
    do
        atomic_store_explicit(&room->next, first_of(list), memory_order_relaxed);
    while (!replace_first(&list, room));
}

static struct room *take_room(void)
{
    uint64_t list = atomic_load(&free_rooms);
    for (struct room *room; (room = first_of(list));)
        if (replace_first(&list, atomic_load_explicit(&room->next, memory_order_relaxed)))
            return room;

    char *pages = instr_pages_new(ROOM_SIZE);
    if (!pages)
        return NULL;
    mprotect(pages, GUARD_SIZE, PROT_NONE);
    return (struct room *)(pages + ROOM_SIZE) - 1;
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
    give_back(room);
}
