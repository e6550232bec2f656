// What keeps a switched-off probe from costing more than its test.
#pragma once

#include "instrumenter/gcc/gcc.hpp"

namespace instr
{

/// Copies the function's body, and adds the copy's statements to `copied`. Returns its first block,
/// to which nothing leads yet, or null if the body cannot be copied.
basic_block copyBody(std::set<gimple *> &copied);

struct ProbeSite {
    basic_block calling; // holds only the probe
    gimple *following;   // the return or jump that comes after it; null at the function's start
};

/// A value that is in use across a probe gets a register that the prologue must save, even if the
/// probe never runs. So this puts such values on the stack around each probe. It comes last.
void spillAround(const std::vector<ProbeSite> &sites);

} // namespace instr
