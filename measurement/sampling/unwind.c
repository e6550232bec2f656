#include "measurement/sampling/unwind.h"

#include "measurement/process/process.h"
#include "measurement/sampling/code.h"

#include <string.h>

enum {
    KNOWN_PLACES = 1024,
    /* Hand-written code may have a wrong table. A few words of the stack can pass for return
     * addresses then, so a walk that goes astray this early keeps no caller. */
    TRUSTED_DEPTH = 4,
};

struct place {
    uintptr_t address;
    uint32_t edition;
    bool has_rule, ends_call;
    struct instr_traced_frame frame;
    struct instr_frame_rule rule;
};

struct instr_unwinder {
    struct place places[KNOWN_PLACES];
};

struct walk {
    uintptr_t address; /* at which the frame goes on */
    bool has_called;   /* that is a return address */
    uint64_t known;    /* a bit for each register */
    uintptr_t registers[INSTR_REGISTER_COUNT];
    uintptr_t readable_page;
};

#if defined(__x86_64__)

uintptr_t instr_interrupted_address(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

static void load_registers(struct walk *walk, const ucontext_t *context)
{
    static const uint8_t order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                    REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                    REG_R12, REG_R13, REG_R14, REG_R15};
    for (size_t i = 0; i < sizeof order; i++)
        walk->registers[i] = (uintptr_t)context->uc_mcontext.gregs[order[i]];
    walk->known = (UINT64_C(1) << sizeof order) - 1;
}

/* Whether a call's last byte is at `last`. An indirect one is FF, an operand whose middle bits are
 * 2, and up to five more bytes. */
static bool ends_call(const uint8_t *last, size_t bytes_before)
{
    if (bytes_before >= 4 && last[-4] == 0xe8)
        return true;
    for (size_t back = 1; back <= 6 && back <= bytes_before; back++) {
        const uint8_t *call = last - back;
        unsigned mode = call[1] >> 6, base = call[1] & 7;
        bool has_index = mode != 3 && base == 4;
        if (call[0] != 0xff || (call[1] >> 3 & 7) != 2 || (has_index && back < 2))
            continue;
        bool is_far = mode == 2 || (mode == 0 && (has_index ? call[2] & 7 : base) == 5);
        if (back == 1u + has_index + (is_far ? 4 : mode == 1))
            return true;
    }
    return false;
}

static uintptr_t without_signature(uintptr_t address)
{
    return address;
}

#elif defined(__aarch64__)

uintptr_t instr_interrupted_address(const ucontext_t *context)
{
    return context->uc_mcontext.pc;
}

static void load_registers(struct walk *walk, const ucontext_t *context)
{
    memcpy(walk->registers, context->uc_mcontext.regs, sizeof context->uc_mcontext.regs);
    walk->registers[INSTR_REGISTER_SP] = context->uc_mcontext.sp;
    walk->known = UINT32_MAX;
}

/* BL, or BLR with or without authentication. */
static bool ends_call(const uint8_t *last, size_t bytes_before)
{
    uint32_t word = 0;
    if (bytes_before >= 3)
        memcpy(&word, last - 3, sizeof word);
    return word >> 26 == 0x25 || (word & 0xfefff000) == 0xd63f0000;
}

static uintptr_t without_signature(uintptr_t address)
{
    register uintptr_t link __asm__("x30") = address;
    __asm__("hint 7" : "+r"(link)); /* xpaclri, which older processors ignore */
    return link;
}

#else /* Address 0 lies in no mapping, so every sample counts as lost. */

uintptr_t instr_interrupted_address(const ucontext_t *context)
{
    (void)context;
    return 0;
}

#define load_registers(walk, context) ((void)0)
#define ends_call(last, bytes_before) false
#define without_signature(address) (address)

#endif

struct instr_unwinder *instr_unwinder_new(void)
{
    return instr_pages_new(sizeof(struct instr_unwinder));
}

static const struct place *place_at(struct instr_unwinder *unwinder, uint32_t edition,
                                    uintptr_t address)
{
    struct place *place = &unwinder->places[instr_hash(address) % KNOWN_PLACES];
    if (place->address == address && place->edition == edition)
        return place;
    struct instr_code code;
    if (!instr_code_find(address, &code))
        return NULL;
    *place = (struct place){address, edition, .frame = {code.path}};
    place->frame.address = code.is_module ? address - code.bias : 0;
    place->has_rule = instr_rule_find(&code.table, address, &place->rule);
    place->ends_call = code.is_module && ends_call((const uint8_t *)address, address - code.start);
    return place;
}

__attribute__((no_sanitize("address", "thread"))) static bool
recover(struct walk *walk, struct instr_register_rule rule, uintptr_t *value)
{
    if (rule.recovery < INSTR_IS_SUM || !(walk->known >> rule.base & 1))
        return false;
    uintptr_t sum = *value = walk->registers[rule.base] + (uintptr_t)rule.offset;
    if (rule.recovery == INSTR_IS_SUM)
        return true;
    if (sum % sizeof sum || (sum / INSTR_PAGE != walk->readable_page && !instr_is_readable(sum)))
        return false;
    walk->readable_page = sum / INSTR_PAGE;
    *value = *(const uintptr_t *)sum;
    return true;
}

static void set_register(struct walk *walk, unsigned number, uintptr_t value, bool is_known)
{
    walk->registers[number] = value;
    walk->known |= (uint64_t)is_known << number;
}

/* A handler may run on another stack than the code that it has interrupted. */
static bool step_out(struct walk *walk, const struct instr_frame_rule *rule)
{
    uintptr_t cfa, frame_pointer = 0, base_pointer = 0;
    if (!recover(walk, rule->cfa, &cfa) ||
        (cfa < walk->registers[INSTR_REGISTER_SP] && !rule->is_signal))
        return false;
    set_register(walk, INSTR_REGISTER_CFA, cfa, true);
    bool has_frame_pointer = recover(walk, rule->frame_pointer, &frame_pointer);
    bool has_base_pointer = recover(walk, rule->base_pointer, &base_pointer);
    if (!recover(walk, rule->return_address, &walk->address))
        return false;
    walk->address = without_signature(walk->address);
    walk->has_called = !rule->is_signal;
    walk->known = 0;
    set_register(walk, INSTR_REGISTER_SP, cfa, true);
    set_register(walk, INSTR_REGISTER_FP, frame_pointer, has_frame_pointer);
    set_register(walk, INSTR_REGISTER_BASE, base_pointer, has_base_pointer);
    return true;
}

/* Returns false if it has gone astray. */
static bool walk_up(struct instr_unwinder *unwinder, uint32_t edition, struct walk *walk,
                    struct instr_stack_trace *trace)
{
    while (trace->count < INSTR_DEEPEST_STACK) {
        const struct place *place = place_at(unwinder, edition, walk->address - walk->has_called);
        if (!place || (walk->has_called && !place->ends_call && !place->rule.is_signal))
            return false;
        trace->frames[trace->count++] = place->frame;
        if (!place->has_rule)
            return true;
        if (place->rule.return_address.recovery == INSTR_IS_UNDEFINED) {
            trace->is_cut = false;
            return true;
        }
        if (!step_out(walk, &place->rule))
            return false;
    }
    return true;
}

void instr_unwind(struct instr_unwinder *unwinder, const ucontext_t *context,
                  struct instr_stack_trace *trace)
{
    struct walk walk = {instr_interrupted_address(context), .readable_page = UINTPTR_MAX};
    load_registers(&walk, context);
    trace->count = 0;
    trace->is_cut = true;
    uint32_t edition = instr_code_edition();
    if (edition && !walk_up(unwinder, edition, &walk, trace) && trace->count > 1 &&
        trace->count < TRUSTED_DEPTH)
        trace->count = 1;
}
