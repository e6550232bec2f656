// What a plugin writes into a region's descriptor.
#pragma once

#include <cstdlib>
#include <string>

#include <instr/probe.h>

#include "instrumenter/probes/selection.h"
#include "symbols/names.h"

namespace instr
{

struct Region {
    unsigned role = 0;
    std::string name;        // empty: no region
    std::string mangledName; // empty: the same as the name
    std::string file;        // empty: unknown
    unsigned beginLine = 0;
    unsigned endLine = 0;
};

constexpr unsigned regionStateWords = sizeof(instr_region::state) / sizeof(*instr_region::state);

/// A cache line of its own: every thread reads it, so no data of the program's may share it.
constexpr unsigned regionAlignment = 64;

/// A resolver may call any function while the loader has yet to fill in the addresses of the
/// probes. So an object file's probes are off until a constructor of this priority switches them
/// on. The program's own constructors come later.
constexpr unsigned startPriority = 100;

/// The odds that a function's plain copy runs. They give that copy the best registers, and still
/// have the other one optimised for speed.
constexpr unsigned plainOdds = 19;

/// The most values of a kind that are put on the stack around a probe. Further arguments lie there
/// anyway.
constexpr unsigned mostSpills = 6;

/// Takes over a string that a C function allocated. Null becomes empty.
inline std::string adopt(char *text)
{
    std::string copy = text ? text : "";
    free(text);
    return copy;
}

/// A function after inlining. A plugin fills in all but the facts' two strings.
struct FunctionFacts {
    std::string symbol;
    std::string file;
    unsigned beginLine = 0;
    unsigned endLine = 0;
    instr_function_facts facts = {};

    /// The function's region; it has no name if the function gets no probes.
    Region region(const instr_selection &selection) const
    {
        const instr_function_facts known = complete();
        if (!instr_selects_function(&selection, &known))
            return {};
        return {INSTR_PROBE_ROLE_FUNCTION,
                adopt(instr_symbol_name(known.symbol, known.fortran)),
                adopt(instr_symbol_origin(known.symbol)),
                file,
                beginLine,
                endLine};
    }

    /// The same for one of its loops.
    Region loopRegion(const instr_selection &selection, const std::string &loopFile, unsigned first,
                      unsigned last) const
    {
        const instr_function_facts known = complete();
        std::string name = adopt(instr_select_loop(&selection, &known, loopFile.c_str(), first));
        return {INSTR_PROBE_ROLE_LOOP, name, "", loopFile, first, last};
    }

  private:
    instr_function_facts complete() const
    {
        instr_function_facts known = facts;
        known.symbol = symbol.c_str();
        known.file = file.empty() ? nullptr : file.c_str();
        return known;
    }
};

} // namespace instr
