/* Decodes and classifies x86-64 instructions. */
#pragma once

#include "tools/offload/mix/mix.h"

/** As a class: the instruction only loads or stores. */
#define MIX_NO_OPERATION MIX_CLASS_COUNT

struct mix_instruction {
    uint64_t address;
    uint64_t target; /* of a direct call or branch, or 0 */
    uint64_t slot;   /* where an indirect one finds its target, if that place is fixed; or 0 */
    enum mix_class class;
    uint8_t length, flops;
    bool loads, stores, is_system_call;
    uint16_t bytes_loaded, bytes_stored;
};

/** NULL if this build can decode; else a clause that says why not. */
const char *mix_decoder_fault(void);

/** `size` is at least 1. A byte that starts no instruction counts as one of class MIX_OTHER. */
struct mix_instruction mix_decode(const uint8_t *bytes, size_t size, uint64_t address);

/** Whether a symbol is sin, exp, pow or the like, in any precision, scalar or vector. */
bool mix_is_transcendental(const char *symbol);
