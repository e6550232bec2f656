/* The formats are those of DWARF 5, section 6.4, and of the LSB's chapter on exception frames. */
#include "measurement/sampling/rules.h"

#include <stddef.h>
#include <string.h>

enum { MOST_REMEMBERED = 8 };

/* A pointer's encoding: a form, and what the number is relative to. */
enum {
    FORM = 0x0f,
    FORM_WORD = 0x00,
    FORM_ULEB = 0x01,
    FORM_U16 = 0x02,
    FORM_U32 = 0x03,
    FORM_U64 = 0x04,
    FORM_SLEB = 0x09,
    FORM_S16 = 0x0a,
    FORM_S32 = 0x0b,
    FORM_S64 = 0x0c,
    ORIGIN = 0x70,
    FROM_ITSELF = 0x10,
    FROM_HEADER = 0x30,
};

enum instruction {
    NOP,
    SET_LOC,
    ADVANCE_LOC1,
    ADVANCE_LOC2,
    ADVANCE_LOC4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEF_CFA,
    DEF_CFA_REGISTER,
    DEF_CFA_OFFSET,
    DEF_CFA_EXPRESSION,
    EXPRESSION,
    OFFSET_EXTENDED_SF,
    DEF_CFA_SF,
    DEF_CFA_OFFSET_SF,
    VAL_OFFSET,
    VAL_OFFSET_SF,
    VAL_EXPRESSION,
    NEGATE_RA_STATE = 0x2d,
    ARGS_SIZE = 0x2e,
    /* These hold an operand in their lower six bits. */
    ADVANCE_LOC = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
};

enum { OP_DEREF = 0x06, OP_LIT0 = 0x30, OP_BREG0 = 0x70 };

/* Once it has failed, it is at its end and gives zeros. */
struct reader {
    const uint8_t *at, *end;
    bool has_failed;
};

static void fail(struct reader *reader)
{
    reader->at = reader->end;
    reader->has_failed = true;
}

static struct reader take_block(struct reader *reader, uint64_t size)
{
    if (size > (size_t)(reader->end - reader->at))
        fail(reader);
    const uint8_t *begin = reader->at;
    reader->at += reader->has_failed ? 0 : size;
    return (struct reader){begin, reader->at, reader->has_failed};
}

static inline uint64_t take(struct reader *reader, size_t size)
{
    uint64_t number = 0;
    struct reader bytes = take_block(reader, size);
    if (!bytes.has_failed)
        memcpy(&number, bytes.at, size);
    return number;
}

static inline uint64_t take_leb(struct reader *reader, bool is_signed)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64;) {
        uint64_t byte = take(reader, 1);
        number |= (byte & 0x7f) << shift;
        shift += 7;
        if (!(byte & 0x80))
            return is_signed && byte & 0x40 && shift < 64 ? number | UINT64_MAX << shift : number;
    }
    fail(reader);
    return 0;
}

static uint64_t take_uleb(struct reader *reader)
{
    return take_leb(reader, false);
}

/* Negative numbers are kept in two's complement, so that no product overflows. */
static uint64_t take_sleb(struct reader *reader)
{
    return take_leb(reader, true);
}

static uint64_t take_form(struct reader *reader, unsigned encoding)
{
    switch (encoding & FORM) {
    case FORM_ULEB:
        return take_uleb(reader);
    case FORM_SLEB:
        return take_sleb(reader);
    case FORM_U16:
        return take(reader, 2);
    case FORM_S16:
        return (uint64_t)(int16_t)take(reader, 2);
    case FORM_U32:
        return take(reader, 4);
    case FORM_S32:
        return (uint64_t)(int32_t)take(reader, 4);
    case FORM_WORD:
    case FORM_U64:
    case FORM_S64:
        return take(reader, 8);
    default:
        fail(reader);
        return 0;
    }
}

static uintptr_t take_pointer(struct reader *reader, unsigned encoding)
{
    uintptr_t origin = (encoding & ORIGIN) == FROM_ITSELF ? (uintptr_t)reader->at : 0;
    if ((encoding & ORIGIN) > FROM_ITSELF)
        fail(reader);
    return origin + take_form(reader, encoding);
}

static struct reader reader_at(const struct instr_unwind_table *table, uintptr_t address)
{
    uintptr_t into = address - (uintptr_t)table->begin;
    bool is_inside = into < (size_t)(table->end - table->begin);
    return (struct reader){is_inside ? table->begin + into : table->end, table->end, !is_inside};
}

/* A common or a function's entry, after its length. */
static struct reader entry_at(const struct instr_unwind_table *table, uintptr_t address)
{
    struct reader reader = reader_at(table, address);
    return take_block(&reader, take(&reader, 4));
}

/* The address of the last entry that starts at or before `address`, or 0. Linkers write the index
 * in one encoding only. */
static uintptr_t search_index(const struct instr_unwind_table *table, uintptr_t address)
{
    uintptr_t header = (uintptr_t)table->header;
    struct reader reader = reader_at(table, header);
    uint64_t version = take(&reader, 1), start_form = take(&reader, 1);
    uint64_t count_form = take(&reader, 1), row_form = take(&reader, 1);
    take_form(&reader, start_form);
    size_t low = 0, high = (uint32_t)take_form(&reader, count_form);
    struct {
        int32_t start, entry;
    } row;
    struct reader rows = take_block(&reader, high * sizeof row);
    if (rows.has_failed || version != 1 || row_form != (FROM_HEADER | FORM_S32))
        return 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        memcpy(&row, rows.at + middle * sizeof row, sizeof row);
        if (header + (uintptr_t)row.start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return 0;
    memcpy(&row, rows.at + (low - 1) * sizeof row, sizeof row);
    return header + (uintptr_t)row.entry;
}

struct machine {
    /* From the common entry. */
    uint64_t code_factor, data_factor, return_register;
    unsigned pointer_encoding;
    bool has_extras;

    uintptr_t place, target;
    struct instr_frame_rule rule, initial, remembered[MOST_REMEMBERED];
    unsigned remembered_count;
};

static bool read_augmentation(struct machine *machine, const uint8_t *letters, struct reader extras)
{
    for (; *letters; letters++) {
        if (*letters == 'R')
            machine->pointer_encoding = take(&extras, 1);
        else if (*letters == 'P')
            take_form(&extras, take(&extras, 1));
        else if (*letters == 'L')
            take(&extras, 1);
        else if (*letters == 'S')
            machine->rule.is_signal = true;
        else if (*letters != 'B' && *letters != 'G') /* AArch64's key and tags */
            return false;
    }
    return !extras.has_failed;
}

/* Leaves `entry` at its instructions. */
static bool read_common(struct machine *machine, struct reader *entry)
{
    uint64_t id = take(entry, 4), version = take(entry, 1);
    const uint8_t *letters = entry->at;
    while (take(entry, 1)) {
    }
    machine->code_factor = take_uleb(entry);
    machine->data_factor = take_sleb(entry);
    machine->return_register = version == 1 ? take(entry, 1) : take_uleb(entry);
    if (entry->has_failed || id != 0 || (version != 1 && version != 3))
        return false;
    machine->has_extras = *letters == 'z';
    return machine->has_extras
               ? read_augmentation(machine, letters + 1, take_block(entry, take_uleb(entry)))
               : !*letters;
}

static struct instr_register_rule rule_of(enum instr_recovery recovery, uint64_t base,
                                          uint64_t offset)
{
    if (base >= INSTR_REGISTER_COUNT || (uint64_t)(int32_t)offset != offset)
        return (struct instr_register_rule){0};
    return (struct instr_register_rule){(int32_t)offset, (uint8_t)base, (uint8_t)recovery};
}

/* NULL for a register that unwinding does not need. */
static struct instr_register_rule *rule_for(const struct machine *machine,
                                            struct instr_frame_rule *rule, uint64_t number)
{
    return number == machine->return_register ? &rule->return_address
           : number == INSTR_REGISTER_FP      ? &rule->frame_pointer
           : number == INSTR_REGISTER_BASE    ? &rule->base_pointer
                                              : NULL;
}

/* In the PLT of x86-64, a word has been pushed from some byte of each 16 on. */
static bool take_plt_term(struct reader *expression, uintptr_t address, uint64_t *offset)
{
    static const uint8_t before[] = {0x80, 0x00, 0x3f, 0x1a}, after[] = {0x2a, 0x33, 0x24, 0x22};
    const uint8_t *at = expression->at;
    if (expression->end - at != sizeof before + 1 + sizeof after ||
        memcmp(at, before, sizeof before) != 0 ||
        memcmp(at + sizeof before + 1, after, sizeof after) != 0)
        return false;
    *offset += address % 16 + OP_LIT0 >= at[sizeof before] ? 8 : 0;
    return true;
}

/* Knows a register plus an offset, and the word there. That is what realigned frames and the
 * frames of signals need. */
static struct instr_register_rule take_expression(const struct machine *machine,
                                                  struct reader *reader, bool is_address)
{
    struct reader expression = take_block(reader, take_uleb(reader));
    uint64_t base = take(&expression, 1) - OP_BREG0, offset = take_sleb(&expression);
    if (expression.has_failed || base >= INSTR_REGISTER_CFA)
        return (struct instr_register_rule){0};
    if (expression.at == expression.end || take_plt_term(&expression, machine->target, &offset))
        return rule_of(is_address ? INSTR_IS_AT_SUM : INSTR_IS_SUM, base, offset);
    bool loads = !is_address && take(&expression, 1) == OP_DEREF && expression.at == expression.end;
    return rule_of(loads ? INSTR_IS_AT_SUM : INSTR_IS_UNKNOWN, base, offset);
}

static struct instr_register_rule take_register_rule(struct machine *machine, struct reader *reader,
                                                     unsigned instruction, uint64_t number)
{
    uint64_t factor = machine->data_factor;
    switch (instruction) {
    case OFFSET:
    case OFFSET_EXTENDED:
        return rule_of(INSTR_IS_AT_SUM, INSTR_REGISTER_CFA, take_uleb(reader) * factor);
    case OFFSET_EXTENDED_SF:
        return rule_of(INSTR_IS_AT_SUM, INSTR_REGISTER_CFA, take_sleb(reader) * factor);
    case VAL_OFFSET:
        return rule_of(INSTR_IS_SUM, INSTR_REGISTER_CFA, take_uleb(reader) * factor);
    case VAL_OFFSET_SF:
        return rule_of(INSTR_IS_SUM, INSTR_REGISTER_CFA, take_sleb(reader) * factor);
    case RESTORE:
    case RESTORE_EXTENDED: {
        const struct instr_register_rule *initial = rule_for(machine, &machine->initial, number);
        return initial ? *initial : (struct instr_register_rule){0};
    }
    case UNDEFINED:
        return rule_of(INSTR_IS_UNDEFINED, 0, 0);
    case SAME_VALUE:
        return rule_of(INSTR_IS_SUM, number, 0);
    case REGISTER: {
        uint64_t other = take_uleb(reader);
        return rule_of(other < INSTR_REGISTER_CFA ? INSTR_IS_SUM : INSTR_IS_UNKNOWN, other, 0);
    }
    case EXPRESSION:
    case VAL_EXPRESSION:
        return take_expression(machine, reader, instruction == EXPRESSION);
    default:
        fail(reader);
        return (struct instr_register_rule){0};
    }
}

static void define_register(struct machine *machine, struct reader *reader, unsigned instruction,
                            uint64_t number)
{
    struct instr_register_rule rule = take_register_rule(machine, reader, instruction, number);
    struct instr_register_rule *kept = rule_for(machine, &machine->rule, number);
    if (kept)
        *kept = rule;
}

static void define_cfa(struct machine *machine, struct reader *reader, unsigned instruction)
{
    struct instr_register_rule *cfa = &machine->rule.cfa;
    bool keeps_base = instruction == DEF_CFA_OFFSET || instruction == DEF_CFA_OFFSET_SF;
    bool is_factored = instruction == DEF_CFA_SF || instruction == DEF_CFA_OFFSET_SF;
    bool is_whole = instruction == DEF_CFA || instruction == DEF_CFA_SF;
    uint64_t base = keeps_base ? cfa->base : take_uleb(reader), offset = (uint64_t)cfa->offset;
    if (instruction != DEF_CFA_REGISTER)
        offset = is_factored ? take_sleb(reader) * machine->data_factor : take_uleb(reader);
    bool is_known = (is_whole || cfa->recovery == INSTR_IS_SUM) && base < INSTR_REGISTER_CFA;
    *cfa = rule_of(is_known ? INSTR_IS_SUM : INSTR_IS_UNKNOWN, base, offset);
}

static void change_state(struct machine *machine, struct reader *reader, bool remembers)
{
    if (machine->remembered_count == (remembers ? MOST_REMEMBERED : 0))
        fail(reader);
    else if (remembers)
        machine->remembered[machine->remembered_count++] = machine->rule;
    else
        machine->rule = machine->remembered[--machine->remembered_count];
}

static void execute(struct machine *machine, struct reader *reader)
{
    unsigned byte = take(reader, 1), instruction = byte < ADVANCE_LOC ? byte : byte & RESTORE;
    switch (instruction) {
    case NOP:
    case NEGATE_RA_STATE: /* a signature is always stripped */
        break;
    case ARGS_SIZE:
        take_uleb(reader);
        break;
    case SET_LOC:
        machine->place = take_pointer(reader, machine->pointer_encoding);
        break;
    case ADVANCE_LOC:
        machine->place += (byte - instruction) * machine->code_factor;
        break;
    case ADVANCE_LOC1:
    case ADVANCE_LOC2:
    case ADVANCE_LOC4:
        machine->place += take(reader, 1u << (instruction - ADVANCE_LOC1)) * machine->code_factor;
        break;
    case REMEMBER_STATE:
    case RESTORE_STATE:
        change_state(machine, reader, instruction == REMEMBER_STATE);
        break;
    case DEF_CFA:
    case DEF_CFA_SF:
    case DEF_CFA_REGISTER:
    case DEF_CFA_OFFSET:
    case DEF_CFA_OFFSET_SF:
        define_cfa(machine, reader, instruction);
        break;
    case DEF_CFA_EXPRESSION:
        machine->rule.cfa = take_expression(machine, reader, false);
        break;
    case OFFSET:
    case RESTORE:
        define_register(machine, reader, instruction, byte - instruction);
        break;
    default:
        define_register(machine, reader, instruction, take_uleb(reader));
    }
}

static bool run(struct machine *machine, struct reader reader)
{
    while (reader.at < reader.end && machine->place <= machine->target)
        execute(machine, &reader);
    return !reader.has_failed;
}

bool instr_rule_find(const struct instr_unwind_table *table, uintptr_t address,
                     struct instr_frame_rule *rule)
{
    struct reader entry = entry_at(table, search_index(table, address));
    uintptr_t field = (uintptr_t)entry.at;
    struct reader common = entry_at(table, field - take(&entry, 4));
    struct machine machine = {.target = address};
    if (!read_common(&machine, &common))
        return false;
    machine.place = take_pointer(&entry, machine.pointer_encoding);
    if (address - machine.place >= take_form(&entry, machine.pointer_encoding))
        return false;
    if (machine.has_extras)
        take_block(&entry, take_uleb(&entry));

    machine.rule.return_address = rule_of(INSTR_IS_SUM, machine.return_register, 0);
    machine.rule.frame_pointer = rule_of(INSTR_IS_SUM, INSTR_REGISTER_FP, 0);
    machine.rule.base_pointer = rule_of(INSTR_IS_SUM, INSTR_REGISTER_BASE, 0);
    if (!run(&machine, common))
        return false;
    machine.initial = machine.rule;
    if (!run(&machine, entry))
        return false;
    *rule = machine.rule;
    return true;
}
