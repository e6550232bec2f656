#include "instrumenter/driver/plugins.h"

#include "common/install.h"
#include "common/lines.h"
#include "common/path.h"
#include "common/text.h"
#include "config.h"
#include "instrumenter/driver/process.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

struct plugin {
    char *name, *library;
    bool is_gcc;
    words description; /* KEY=VALUE */
    time_t installed;
};

typedef INSTR_VEC(struct plugin) plugins;

static const char *const language_keys[] = {
    [LANGUAGE_C] = "c=", [LANGUAGE_CXX] = "cxx=", [LANGUAGE_FORTRAN] = "fortran="};

static const char *value_of(const struct plugin *plugin, const char *key)
{
    instr_vec_each (line, &plugin->description)
        if (instr_starts_with(*line, key))
            return *line + strlen(key);
    return "";
}

/* A folder that is incomplete holds no plugin. */
static void read_plugin(const char *folder, const char *name, plugins *all)
{
    struct plugin plugin = {.is_gcc = instr_starts_with(name, "gcc-")};
    plugin.library =
        instr_format("%s/%s/instr_%s.so", folder, name, plugin.is_gcc ? "gcc" : "llvm");
    char *path = instr_format("%s/%s/description", folder, name);
    struct stat status;
    struct instr_lines lines;
    struct instr_error err;
    if (name[0] != '.' && stat(plugin.library, &status) == 0 &&
        instr_lines_open(&lines, path, &err) == 0) {
        for (const char *line; (line = instr_lines_next(&lines));)
            words_add(&plugin.description, line);
        instr_lines_close(&lines);
        plugin.name = instr_strdup(name);
        plugin.installed = status.st_mtime;
        instr_vec_push(all, plugin);
    } else {
        free(plugin.library);
    }
    free(path);
}

static const plugins *installed_plugins(void)
{
    static plugins all;
    static bool is_read;
    if (is_read)
        return &all;
    is_read = true;
    char *folder = instr_install_path(INSTR_LIB_DIR, PLUGINS_FOLDER);
    struct dirent **entries = NULL;
    int count = folder ? scandir(folder, &entries, NULL, versionsort) : 0;
    for (int i = 0; i < count; i++) {
        read_plugin(folder, entries[i]->d_name, &all);
        free(entries[i]);
    }
    free((void *)entries);
    free(folder);
    return &all;
}

/* What the first line of --version has in common for all languages of one build. GCC's starts with
 * the command's name. LLVM's is "VENDOR clang version NUMBER (ORIGIN)", or the like with flang. */
static char *build_of(const char *banner, bool is_gcc)
{
    const char *rest = strstr(banner, is_gcc ? " (" : " version "), *name = rest;
    if (!rest)
        return NULL;
    while (name > banner && (is_gcc || name[-1] != ' '))
        name--;
    return instr_format("%.*s%s", (int)(name - banner), banner, rest);
}

/* The length of such a text up to LLVM's patch number, which does not change its interface. */
static size_t release_length(const char *build)
{
    const char *dot = strchr(strstr(build, " version "), '.');
    dot = dot ? strchr(dot + 1, '.') : NULL;
    return dot ? (size_t)(dot + 1 - build) : strlen(build);
}

enum likeness { UNLIKE, SAME_RELEASE, SAME_BUILD };

static enum likeness likeness(const struct plugin *plugin, const char *key,
                              const struct compiler *compiler)
{
    char banner[sizeof compiler->version]; /* cut as that is */
    snprintf(banner, sizeof banner, "%s", value_of(plugin, key));
    char *ours = build_of(banner, plugin->is_gcc);
    char *theirs = build_of(compiler->version, plugin->is_gcc);
    enum likeness found = UNLIKE;
    if (ours && theirs && strcmp(ours, theirs) == 0)
        found = SAME_BUILD;
    else if (ours && theirs && !plugin->is_gcc && strncmp(ours, theirs, release_length(ours)) == 0)
        found = SAME_RELEASE;
    free(ours);
    free(theirs);
    return found;
}

/* Whether the command is one of the programs that the plugin was built for. */
static bool is_own_program(const struct plugin *plugin, const struct compiler *compiler,
                           bool *has_changed)
{
    char *program = instr_path_find_program(compiler->command.items[0]);
    bool is_own = false;
    for (enum language each = LANGUAGE_C; program && each <= LANGUAGE_FORTRAN; each++)
        is_own |= instr_path_is_same(program, value_of(plugin, language_keys[each]));
    struct stat status;
    *has_changed = is_own && stat(program, &status) == 0 && status.st_ctime >= plugin->installed;
    free(program);
    return is_own;
}

/* The GCC plugin compares the compiler with its own as it starts, and the loader misses any symbol
 * that another build of LLVM lacks. */
static bool loads(const struct plugin *plugin, const struct compiler *compiler)
{
    words arguments = {0};
    words_adopt(&arguments,
                instr_format("-f%splugin=%s", plugin->is_gcc ? "" : "pass-", plugin->library));
    words_add(&arguments, "-w", "-S", "-o", "-", "-x",
              compiler->family == FAMILY_FLANG ? "f95" : "c");
    words_adopt(&arguments, instr_install_path(INSTR_LIB_DIR, KIT_FOLDER "/empty"));
    int status = process_capture(&compiler->command, &arguments, NULL);
    words_free(&arguments);
    return status == 0;
}

enum fit { FITS_NOT, FITS_IF_IT_LOADS, FITS };

/* A vendor's Clang may well load a plugin, and still lay out LLVM's classes in its own way. So
 * another banner is accepted only from an update in the place of the plugin's own compiler. */
static enum fit fit_of(const struct plugin *plugin, const struct compiler *compiler)
{
    if (compiler->family == FAMILY_UNKNOWN || plugin->is_gcc != (compiler->family == FAMILY_GCC))
        return FITS_NOT;
    enum likeness as_c = likeness(plugin, "c_banner=", compiler);
    enum likeness as_fortran = likeness(plugin, "fortran_banner=", compiler);
    bool has_changed, is_own = is_own_program(plugin, compiler, &has_changed);
    if (as_c == SAME_BUILD || as_fortran == SAME_BUILD)
        return is_own && !has_changed ? FITS : FITS_IF_IT_LOADS;
    return is_own && (as_c != UNLIKE || as_fortran != UNLIKE) ? FITS_IF_IT_LOADS : FITS_NOT;
}

char *plugin_find(const struct compiler *compiler)
{
    const plugins *all = installed_plugins();
    instr_vec_each (plugin, all)
        if (fit_of(plugin, compiler) == FITS)
            return instr_strdup(plugin->library);
    instr_vec_each (plugin, all)
        if (fit_of(plugin, compiler) == FITS_IF_IT_LOADS && loads(plugin, compiler))
            return instr_strdup(plugin->library);
    return NULL;
}

/* That of the latest version, or NULL. */
static const struct plugin *latest_plugin(bool is_gcc)
{
    const struct plugin *latest = NULL;
    instr_vec_each (plugin, installed_plugins())
        if (plugin->is_gcc == is_gcc)
            latest = plugin;
    return latest;
}

bool has_plugin(enum compiler_family family)
{
    return latest_plugin(family == FAMILY_GCC) != NULL;
}

const char *plugin_compiler(enum language language, bool gcc)
{
    /* Where configure found no compiler for a plugin, one that was added later takes its place. */
    static const bool is_configured[] = {INSTR_CLANG_HAS_PLUGIN, INSTR_GCC_HAS_PLUGIN};
    const struct plugin *added = is_configured[gcc] ? NULL : latest_plugin(gcc);
    if (added && *value_of(added, language_keys[language]))
        return value_of(added, language_keys[language]);
    if (language == LANGUAGE_FORTRAN)
        return gcc ? INSTR_GFORTRAN : INSTR_FLANG;
    if (language == LANGUAGE_CXX)
        return gcc ? INSTR_GXX : INSTR_CLANGXX;
    return gcc ? INSTR_GCC : INSTR_CLANG;
}

char *plugin_advice(const struct compiler *compiler)
{
    if (compiler->family == FAMILY_UNKNOWN)
        return instr_format("only GCC, Clang and Flang can have one; name one of them with "
                            "--instr-compiler=CMD");
    return instr_format("install its plugin headers (Debian: %s) and run `instr plugin COMPILER`, "
                        "which builds the plugin or says why there can be none",
                        compiler->family == FAMILY_GCC ? "gcc-VERSION-plugin-dev"
                                                       : "llvm-VERSION-dev");
}

void plugin_list(words *lines)
{
    instr_vec_each (plugin, installed_plugins())
        words_adopt(lines, instr_format("%s, for %s", plugin->name, value_of(plugin, "c=")));
}
