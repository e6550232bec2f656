// Names for addresses and values, from debug information.
#pragma once

#include <string>

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Value.h>

namespace instr
{

/// What lies at `address`, as the source spells it: `total`, `a[]`, `s->atoms->f[]`. May be empty.
std::string nameAt(llvm::Value *address, const llvm::DataLayout &layout);

/// The variable that holds `value`. May be empty.
std::string nameOf(llvm::Value *value);

} // namespace instr
