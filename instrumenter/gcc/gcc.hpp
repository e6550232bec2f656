// GCC's internal headers, which must come in this order, after the standard library's.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "instrumenter/probes/region.hpp"

#include <gcc-plugin.h>

#include <tree.h>
#include <stringpool.h>
#include <attribs.h>
#include <basic-block.h>
#include <cfghooks.h>
#include <cfganal.h>
#include <cfgloop.h>
#include <cgraph.h>
#include <context.h>
#include <diagnostic-core.h>
#include <except.h>
#include <fold-const.h>
#include <gimple.h>
#include <gimple-iterator.h>
#include <langhooks.h>
#include <ssa.h>
#include <stor-layout.h>
#include <tree-cfg.h>
#include <tree-dfa.h>
#include <tree-eh.h>
#include <tree-into-ssa.h>
#include <tree-pass.h>
#include <tree-ssa.h>
