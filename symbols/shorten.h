/* Region names as people say them. The caller frees what each function returns. */
#pragma once

#include <stddef.h>

/** A symbol that another tool left mangled, as its source spells it; any other name as it is. */
char *name_demangle(const char *name);

/** A C++ name without its return type, template arguments and parameters; any other name as it is.
 *  It may be mangled. */
char *name_shorten(const char *name, size_t length);

/** The shortened name, which loses its outer scopes too if it is still too long for a sentence. */
char *name_label(const char *name);

/** The label of each name. Different names get different labels: overloads and instances keep the
 *  arguments in which they differ. A NULL name has a NULL label. */
char **name_labels(const char *const *names, size_t count);
