// What the selection of probes needs to know about the function being compiled.
#pragma once

#include "instrumenter/gcc/gcc.hpp"

namespace instr
{

/// Remembers who calls whom. GCC forgets that as it compiles each function.
void recordCallGraph();

/// Whether a chain of direct calls leads from one function to the other.
bool reaches(tree from, tree to);

FunctionFacts surveyFunction();

/// False if a call in the function would be unsafe.
bool canHoldProbes();

/// Whether the function is the body of a C++ coroutine.
bool isCoroutine();

/// Whether the function calls a `.part` that GCC split from it, which then carries the probes.
bool defersToPart();

/// A snapshot, which stays valid while blocks are split.
std::vector<gimple *> statementsOf(basic_block block);
std::vector<gimple *> allStatements();

/// Whether `statement` directly calls a function whose symbol passes `test`.
bool calls(const gimple *statement, bool (*test)(const char *symbol));

std::string absolutePath(const char *file);

} // namespace instr
