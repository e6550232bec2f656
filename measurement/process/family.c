#include "measurement/process/family.h"

#include "common/text.h"
#include "measurement/process/memory.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "INSTR_PARENT="

static char entry[sizeof PREFIX + PATH_MAX] = PREFIX;
static char *const value = entry + sizeof PREFIX - 1;

/* Works on `environ` itself: shells define a putenv of their own, which is not ready yet, and the
 * C library's would free the list under a thread that reads it. */
void instr_family_prepare(void)
{
    size_t count = 0;
    for (; environ && environ[count]; count++) {
        if (instr_starts_with(environ[count], PREFIX)) {
            instr_family_announce(environ[count] + strlen(PREFIX));
            environ[count] = entry;
            return;
        }
    }
    char **longer = (char **)instr_pages_new((count + 2) * sizeof *longer);
    if (!longer)
        return;
    for (size_t i = 0; i < count; i++)
        longer[i] = environ[i];
    longer[count] = entry;
    environ = longer;
}

void instr_family_find_parent(char directory[PATH_MAX])
{
    snprintf(directory, PATH_MAX, "%.*s", PATH_MAX - 1, value);
}

void instr_family_announce(const char *directory)
{
    snprintf(value, PATH_MAX, "%s", directory);
}
