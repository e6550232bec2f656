/* Has Kokkos load our tool, by answering when it looks for one in the environment.
 *
 * Setting the variable would not do. Kokkos has renamed it, warns of the old name, and aborts if a
 * script or the program then names another tool in another way. */
#include "common/path.h"
#include "common/text.h"
#include "measurement/api/job.h"
#include "measurement/api/next.h"
#include "measurement/api/room.h"
#include "wrappers/support/module.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VARIABLE "KOKKOS_TOOLS_LIBS"
#define OLD_VARIABLE "KOKKOS_PROFILE_LIBRARY" /* the only one before Kokkos 3.7 */
#define TOOL "libinstr-kokkos-tool.so"

INSTR_NEXT(getenv)

static bool has_tool_option;
static char tool[PATH_MAX];

__attribute__((constructor)) static void prepare(int argc, char **argv)
{
    for (int i = 1; i < argc && argv[i]; i++)
        has_tool_option |= instr_starts_with(argv[i], "--kokkos-tools-lib");
    struct dl_phdr_info own;
    if (module_holding(tool, &own))
        snprintf(tool, sizeof tool, "%.*s" TOOL,
                 (int)(instr_path_base(own.dlpi_name) - own.dlpi_name), own.dlpi_name);
}

/* Whether `text` is among the constants that `constant` lies with. A Kokkos that is linked
 * statically shows itself in no other way. */
static bool lies_with(const struct dl_phdr_info *module, const char *constant, const char *text)
{
    for (unsigned i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t begin = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (uintptr_t)constant - begin < segment->p_filesz)
            return memmem((const void *)begin, segment->p_filesz, text, strlen(text)) != NULL;
    }
    return false;
}

static bool has_callbacks(const struct dl_phdr_info *module)
{
    bool (*is_loaded)(void) = module_function(module, "_ZN6Kokkos5Tools20profileLibraryLoadedEv");
    return is_loaded && is_loaded();
}

struct question {
    const char *name;
    char *answer;
};

static void offer_tool(void *data)
{
    struct question *question = data;
    struct dl_phdr_info module;
    if (!module_holding(question->name, &module) ||
        !lies_with(&module, question->name, "Unable to load KokkosP library") ||
        instr_mode() == INSTR_MODE_OFF)
        return;
    if (strcmp(question->name, OLD_VARIABLE) == 0 && lies_with(&module, question->name, VARIABLE))
        return; /* it asks for the new one next */
    bool is_taken = next_getenv()(VARIABLE) || next_getenv()(OLD_VARIABLE) || has_tool_option ||
                    has_callbacks(&module);
    question->answer = is_taken || !*tool ? NULL : tool;
}

INSTR_EXPORT char *getenv(const char *name)
{
    char *value = next_getenv()(name);
    if (value || *name != 'K' || !instr_is_relocated() ||
        (strcmp(name, VARIABLE) != 0 && strcmp(name, OLD_VARIABLE) != 0))
        return value;
    struct question question = {name, NULL};
    instr_call_with_room(offer_tool, &question);
    return question.answer;
}
