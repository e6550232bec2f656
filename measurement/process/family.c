#include "measurement/process/family.h"

#include "common/text.h"
#include "measurement/process/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "INSTR_PARENT="

/* The value is the directory, after its token in hexadecimal digits; or it is empty. */
enum { TOKEN_DIGITS = 8 };
static char entry[sizeof PREFIX + TOKEN_DIGITS + PATH_MAX] = PREFIX;
static char *const value = entry + sizeof PREFIX - 1;

/* Works on `environ` itself: shells define a putenv of their own, which is not ready yet, and the
 * C library's would free the list under a thread that reads it. */
void instr_family_prepare(void)
{
    size_t count = 0;
    for (; environ && environ[count]; count++) {
        if (instr_starts_with(environ[count], PREFIX)) {
            snprintf(entry, sizeof entry, "%s", environ[count]);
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

uint32_t instr_family_find_parent(char directory[PATH_MAX])
{
    char *path;
    uint32_t token = (uint32_t)strtoul(value, &path, 16);
    snprintf(directory, PATH_MAX, "%.*s", PATH_MAX - 1, path);
    return token;
}

void instr_family_announce(const char *directory, uint32_t token)
{
    *value = '\0';
    if (*directory)
        snprintf(value, TOKEN_DIGITS + PATH_MAX, "%0*x%s", TOKEN_DIGITS, token, directory);
}
