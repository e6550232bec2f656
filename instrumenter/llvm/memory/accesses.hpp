// The ways in which an instruction reads and writes memory, and their probes.
#pragma once

#include <instr/memory_probe.h>

#include "instrumenter/llvm/probes.hpp"

namespace instr
{

struct Access {
    enum Shape {
        Whole,     // a value of `type`
        Bytes,     // `length` bytes
        Zeroed,    // the block that calloc returns
        Masked,    // the lanes of a vector `type` that `mask` selects
        Packed,    // as many of its elements as `mask` selects, side by side
        Scattered, // those lanes, each at its own address
    };
    llvm::Instruction *instruction;
    bool writes;
    Shape shape;
    llvm::Value *address; // for Scattered, a vector of them or the base of `indices`
    llvm::Type *type = nullptr;
    llvm::Value *length = nullptr, *mask = nullptr, *indices = nullptr, *scale = nullptr;
    llvm::Constant *site = nullptr;
};

/// In the order in which they happen. Changes nothing.
llvm::SmallVector<Access, 2> accessesOf(llvm::Instruction &instruction);

/// Emits a struct instr_memory_site.
llvm::Constant *makeSite(llvm::Module &module, const std::string &variable,
                         const llvm::DILocation *place, instr_memory_update update, Probes &probes);

/// May split the instruction's block.
void probeAccess(const Access &access, Probes &probes);

} // namespace instr
