/* Region names as people say them. */
#pragma once

#include <stddef.h>

/** A C++ name without its return type, template arguments and parameters; any other name as it is.
 *  The caller frees it. */
char *name_shorten(const char *name, size_t length);
