/* The call paths of a report's findings, each on one short line that no other path shares. The
 * caller frees it. */
#pragma once

#include <jansson.h>

/** NULL if the finding has no call path. */
char *path_line_of_finding(const json_t *findings, size_t index);

/** NULL unless another finding's cause is the same place in the source, but on another path. */
char *path_line_of_cause(const json_t *findings, size_t index);
