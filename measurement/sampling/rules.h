/* Reads from a module's .eh_frame how to get from a frame to its caller's. It reads nothing outside
 * the bounds that it is given, takes no lock and allocates nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* DWARF's numbers. Compilers address a frame by one of the first three. */
enum {
#ifdef __aarch64__
    INSTR_REGISTER_SP = 31,
    INSTR_REGISTER_FP = 29,
    INSTR_REGISTER_BASE = 19,
    INSTR_REGISTER_RETURN = 30,
#else
    INSTR_REGISTER_SP = 7,
    INSTR_REGISTER_FP = 6,
    INSTR_REGISTER_BASE = 3,
    INSTR_REGISTER_RETURN = 16,
#endif
    INSTR_REGISTER_CFA = 32, /* the caller's stack pointer */
    INSTR_REGISTER_COUNT
};

enum instr_recovery {
    INSTR_IS_UNKNOWN,
    INSTR_IS_UNDEFINED, /* of the return address: the thread began here */
    INSTR_IS_SUM,       /* of the register and the offset */
    INSTR_IS_AT_SUM,
};

struct instr_register_rule {
    int32_t offset;
    uint8_t base, recovery;
};

struct instr_frame_rule {
    struct instr_register_rule cfa, return_address, frame_pointer, base_pointer;
    bool is_signal; /* the caller was interrupted, and made no call */
};

/** The readable bytes that hold .eh_frame_hdr, at `header`, and .eh_frame. */
struct instr_unwind_table {
    const uint8_t *begin, *end, *header;
};

/** False if the table does not cover `address`, or is damaged there. */
bool instr_rule_find(const struct instr_unwind_table *table, uintptr_t address,
                     struct instr_frame_rule *rule);
