// All in which GCC 8 to 15 differ for the plugin.
#pragma once

#include "instrumenter/gcc/gcc.hpp"

#include <bversion.h>

namespace instr
{

inline bool couldThrow(gimple *statement)
{
#if BUILDING_GCC_MAJOR >= 9
    return stmt_could_throw_p(cfun, statement);
#else
    return stmt_could_throw_p(statement);
#endif
}

/// The function that `node` has become a part of, or null.
inline const cgraph_node *inlinedTo(const cgraph_node *node)
{
#if BUILDING_GCC_MAJOR >= 10
    return node->inlined_to;
#else
    return node->global.inlined_to;
#endif
}

} // namespace instr
