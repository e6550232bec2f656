#include "wrappers/support/imports.h"

#include "common/path.h"
#include "wrappers/support/module.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#if defined(__x86_64__)
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT };
#elif defined(__aarch64__)
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT, ADDRESS_SLOT = R_AARCH64_GLOB_DAT };
#else
enum { CALL_SLOT = -1, ADDRESS_SLOT = -2 };
#endif

enum { VERSION_NUMBER = 0x7fff };

struct walk {
    const struct dl_phdr_info *module;
    struct address_range range;
    const ElfW(Sym) * symbols;
    const char *names;
    const ElfW(Half) * versions;
    const char *needs;
    void (*visit)(const struct import *, void *);
    void *context;
};

static const char *version_of(const struct walk *walk, size_t symbol)
{
    for (const char *at = walk->versions ? walk->needs : NULL; at;) {
        const ElfW(Verneed) *file = (const void *)at;
        const char *next = at + file->vn_aux;
        for (unsigned i = 0; i < file->vn_cnt; i++) {
            const ElfW(Vernaux) *version = (const void *)next;
            if ((version->vna_other & VERSION_NUMBER) == (walk->versions[symbol] & VERSION_NUMBER))
                return walk->names + version->vna_name;
            next += version->vna_next;
        }
        at = file->vn_next ? at + file->vn_next : NULL;
    }
    return NULL;
}

static void walk_table(const struct walk *walk, ElfW(Sxword) table, ElfW(Sxword) size)
{
    const ElfW(Rela) *entry = module_table(walk->module, table);
    size_t count = entry ? module_value(walk->module, size) / sizeof *entry : 0;
    for (; count > 0; count--, entry++) {
        long type = ELF64_R_TYPE(entry->r_info);
        size_t symbol = ELF64_R_SYM(entry->r_info);
        if ((type != CALL_SLOT && type != ADDRESS_SLOT) ||
            walk->symbols[symbol].st_shndx != SHN_UNDEF)
            continue;
        void **slot = (void **)(walk->module->dlpi_addr + entry->r_offset);
        /* Until then, it leads to the module's own code that asks the loader. */
        bool is_bound = type == ADDRESS_SLOT ||
                        !range_holds(walk->range, __atomic_load_n(slot, __ATOMIC_RELAXED));
        walk->visit(&(struct import){walk->names + walk->symbols[symbol].st_name,
                                     version_of(walk, symbol), slot, is_bound},
                    walk->context);
    }
}

void imports_each(const struct dl_phdr_info *module,
                  void (*visit)(const struct import *import, void *context), void *context)
{
    struct walk walk = {module,
                        module_range(module),
                        module_table(module, DT_SYMTAB),
                        module_table(module, DT_STRTAB),
                        module_table(module, DT_VERSYM),
                        module_table(module, DT_VERNEED),
                        visit,
                        context};
    walk_table(&walk, DT_JMPREL, DT_PLTRELSZ);
    walk_table(&walk, DT_RELA, DT_RELASZ);
}

bool imports_unprotect(const struct dl_phdr_info *module, bool is_writable)
{
    uintptr_t page = getauxval(AT_PAGESZ);
    for (unsigned i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        /* The loader rounds both ends down. */
        uintptr_t begin = (module->dlpi_addr + segment->p_vaddr) & -page;
        uintptr_t end = (module->dlpi_addr + segment->p_vaddr + segment->p_memsz) & -page;
        if (segment->p_type == PT_GNU_RELRO && begin < end &&
            mprotect((void *)begin, end - begin, PROT_READ | (is_writable ? PROT_WRITE : 0)) != 0)
            return false;
    }
    return true;
}

static bool needs(const struct link_map *user, const char *path)
{
    struct dl_phdr_info module;
    const char *names =
        module_holding(user->l_ld, &module) ? module_table(&module, DT_STRTAB) : NULL;
    for (const ElfW(Dyn) *entry = user->l_ld; names && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED &&
            strcmp(instr_path_base(names + entry->d_un.d_val), instr_path_base(path)) == 0)
            return true;
    return false;
}

/* The loader lists a module after the first that needs it. */
const struct link_map *imports_root(const struct link_map *module)
{
    for (const struct link_map *user = module->l_prev; user; user = user->l_prev)
        if (needs(user, module->l_name))
            module = user;
    return module;
}

/* Code is read backwards here, so any address that it yields may be wild. */
static bool read_from(const struct dl_phdr_info *module, uintptr_t address, void *to, size_t size)
{
    for (unsigned i = 0; address && i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t offset = address - module->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_R && offset < segment->p_memsz &&
            size <= segment->p_memsz - offset) {
            memcpy(to, (const void *)address, size);
            return true;
        }
    }
    return false;
}

#if defined(__x86_64__)
/* Where an instruction that ends at `end` with a displacement points, if `opcode` precedes that. */
static uintptr_t pointed_to(const struct dl_phdr_info *module, uintptr_t end, const char *opcode)
{
    char code[6];
    int32_t displacement;
    if (!read_from(module, end - sizeof code, code, sizeof code) ||
        memcmp(code + 2 - strlen(opcode), opcode, strlen(opcode)) != 0)
        return 0;
    memcpy(&displacement, code + 2, sizeof displacement);
    return end + displacement;
}

static uintptr_t slot_of_call(const struct dl_phdr_info *module, uintptr_t end)
{
    uintptr_t entry = pointed_to(module, end, "\xe8"); /* call */
    char code[5];
    if (!entry || !read_from(module, entry, code, sizeof code))
        return pointed_to(module, end, "\xff\x15");                    /* call *slot */
    size_t skipped = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0; /* endbr64 */
    skipped += code[skipped] == '\xf2';                                /* bnd */
    /* jmp *slot; mold's entries first load a register. */
    return pointed_to(module, entry + skipped + 6, "\xff\x25")
               ?: code[skipped] == '\x41' ? pointed_to(module, entry + skipped + 12, "\xff\x25")
                                          : 0;
}
#else
static int64_t signed_field(uint32_t word, unsigned first, unsigned bits)
{
    return (int32_t)(word << (32 - first - bits)) >> (32 - bits);
}

static uintptr_t slot_of_call(const struct dl_phdr_info *module, uintptr_t end)
{
    uint32_t call, code[3];
    if (!read_from(module, end - 4, &call, sizeof call) || call >> 26 != 0x25) /* bl */
        return 0;
    uintptr_t entry = end - 4 + signed_field(call, 0, 26) * 4;
    if (!read_from(module, entry, code, sizeof code))
        return 0;
    bool is_marked = code[0] == 0xd503245f; /* bti c */
    uint32_t page = code[is_marked], load = code[is_marked + 1];
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0; /* not adrp x16 and ldr x17, [x16, offset] */
    int64_t pages = signed_field(page, 5, 19) * 4 + (page >> 29 & 3);
    return ((entry + 4ul * is_marked) & -4096ul) + pages * 4096 + (load >> 10 & 0xfff) * 8ul;
}
#endif

const void *imports_callee(const void *return_address)
{
    struct dl_phdr_info module;
    const void *callee = NULL;
    if (module_holding(return_address, &module))
        read_from(&module, slot_of_call(&module, (uintptr_t)return_address), &callee,
                  sizeof callee);
    return callee;
}
