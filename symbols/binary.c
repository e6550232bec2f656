#include "symbols/binary.h"

#include "config.h"

#include "common/keys.h"
#include "common/path.h"
#include "common/stamp.h"
#include "common/text.h"
#include "symbols/names.h"

#include <elf.h>
#include <inttypes.h>

#ifdef HAVE_LIBDW
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#endif

#define NONE UINT32_MAX

enum { ADDRESSING_SIZE = 6 }; /* of lea without its prefix */

struct segment {
    uint64_t address, offset, size;
};

struct owned_body {
    struct instr_body body;
    uint32_t routine;
};

/* One routine's claim to a name. */
struct naming {
    uint32_t routine, previous; /* the latter has the same name; plus one */
    const char *unit;
};

struct instr_binary {
    char *path, *build_id, stamp[INSTR_STAMP_SIZE];
    struct instr_module *module;
    unsigned machine;
    const uint8_t *bytes;
    INSTR_VEC(struct segment) segments;
    INSTR_VEC(struct instr_routine) routines;
    INSTR_VEC(struct owned_body) bodies; /* by address */
    struct instr_keys names;
    INSTR_VEC(uint32_t) last_naming; /* by name; plus one */
    INSTR_VEC(struct naming) namings;
    struct instr_map imports;
    INSTR_VEC(struct instr_body) stubs; /* whole sections */
};

const char *instr_binary_identity(const struct instr_binary *binary)
{
    return binary->build_id ? binary->build_id : binary->stamp;
}

const char *instr_binary_stamp(const struct instr_binary *binary)
{
    return binary->stamp;
}

bool instr_binary_is_x86_64(const struct instr_binary *binary)
{
    return binary->machine == EM_X86_64;
}

struct instr_module *instr_binary_module(const struct instr_binary *binary)
{
    return binary->module;
}

bool instr_binary_address_of(const struct instr_binary *binary, uint64_t offset, uint64_t *address)
{
    instr_vec_each (segment, &binary->segments) {
        if (offset - segment->offset < segment->size) {
            *address = segment->address + (offset - segment->offset);
            return true;
        }
    }
    return false;
}

const uint8_t *instr_binary_bytes(const struct instr_binary *binary, uint64_t address,
                                  uint64_t *size)
{
    instr_vec_each (segment, &binary->segments) {
        uint64_t within = address - segment->address;
        if (within < segment->size) {
            *size = *size < segment->size - within ? *size : segment->size - within;
            return binary->bytes + segment->offset + within;
        }
    }
    *size = 0;
    return NULL;
}

/* Among the first `count`, which are sorted. */
static const struct owned_body *body_at(const struct instr_binary *binary, size_t count,
                                        uint64_t address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (binary->bodies.items[middle].body.address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct owned_body *owned = low ? &binary->bodies.items[low - 1] : NULL;
    return owned && address - owned->body.address < owned->body.size ? owned : NULL;
}

const struct instr_routine *instr_binary_routine_at(const struct instr_binary *binary,
                                                    uint64_t address)
{
    const struct owned_body *owned = body_at(binary, binary->bodies.count, address);
    return owned ? &binary->routines.items[owned->routine] : NULL;
}

static uint32_t first_naming(const struct instr_binary *binary, const char *symbol)
{
    uint32_t name = instr_keys_find(&binary->names, symbol, instr_symbol_stem(symbol));
    return name == INSTR_NO_KEY ? 0 : binary->last_naming.items[name];
}

const struct instr_routine *instr_binary_next_named(const struct instr_binary *binary,
                                                    const char *symbol, size_t *position)
{
    *position =
        *position ? binary->namings.items[*position - 1].previous : first_naming(binary, symbol);
    return *position ? &binary->routines.items[binary->namings.items[*position - 1].routine] : NULL;
}

const char *instr_binary_import(const struct instr_binary *binary, uint64_t slot)
{
    const uint64_t *name = instr_map_find(&binary->imports, slot);
    return name ? (const char *)(uintptr_t)*name : NULL;
}

bool instr_binary_is_stub(const struct instr_binary *binary, uint64_t address)
{
    instr_vec_each (stubs, &binary->stubs)
        if (address - stubs->address < stubs->size)
            return true;
    return false;
}

static bool read_at(const struct instr_binary *binary, uint64_t address, void *out, size_t size)
{
    uint64_t available = size;
    const uint8_t *bytes = instr_binary_bytes(binary, address, &available);
    if (!bytes || available < size)
        return false;
    memcpy(out, bytes, size);
    return true;
}

/* Where the x86-64 instruction that ends at `end` points, if it is `opcode` and a distance. */
static uint64_t target_of(const struct instr_binary *binary, uint64_t end, const char *opcode)
{
    uint8_t bytes[2 + sizeof(int32_t)];
    size_t length = strlen(opcode);
    int32_t distance;
    if (!read_at(binary, end - length - sizeof distance, bytes, length + sizeof distance) ||
        memcmp(bytes, opcode, length) != 0)
        return 0;
    memcpy(&distance, bytes + length, sizeof distance);
    return end + (uint64_t)distance;
}

/* A stub's jump may follow endbr64, and have a prefix. */
static uint64_t x86_slot_of_stub(const struct instr_binary *binary, uint64_t stub)
{
    static const unsigned ends[] = {6, 7, 10, 11};
    uint64_t slot = 0;
    for (size_t i = 0; instr_binary_is_stub(binary, stub) && !slot && i < INSTR_COUNT(ends); i++)
        slot = target_of(binary, stub + ends[i], "\xff\x25");
    return slot;
}

static const char *x86_last_jump(const struct instr_binary *binary, uint64_t callee,
                                 const struct instr_binary *library)
{
    const struct owned_body *owned = body_at(binary, binary->bodies.count, callee);
    const char *found = NULL;
    for (uint64_t at = 0; owned && at <= owned->body.size; at++) {
        uint64_t slot =
            x86_slot_of_stub(binary, target_of(binary, owned->body.address + at, "\xe9"));
        const char *symbol = slot ? instr_binary_import(binary, slot) : NULL;
        if (!symbol || !first_naming(library, symbol))
            continue;
        if (found && found != symbol)
            return NULL;
        found = symbol;
    }
    return found;
}

static const char *x86_callee(const struct instr_binary *binary, uint64_t return_address,
                              const struct instr_binary *library)
{
    uint64_t callee = target_of(binary, return_address, "\xe8");
    uint64_t slot =
        callee ? x86_slot_of_stub(binary, callee) : target_of(binary, return_address, "\xff\x15");
    if (slot)
        return instr_binary_import(binary, slot);
    return callee && library ? x86_last_jump(binary, callee, library) : NULL;
}

static uint64_t sign_extended(uint64_t value, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

/* BL leads to the stub's ADRP and LDR, which may follow BTI. */
static uint64_t aarch64_slot(const struct instr_binary *binary, uint64_t return_address)
{
    uint32_t call = 0, words[3];
    read_at(binary, return_address - sizeof call, &call, sizeof call);
    uint64_t stub = return_address - sizeof call + 4 * sign_extended(call, 26);
    if (call >> 26 != 0x25 || !instr_binary_is_stub(binary, stub) ||
        !read_at(binary, stub, words, sizeof words))
        return 0;
    const uint32_t *page = words + (words[0] == 0xd503245f);
    uint64_t pages = sign_extended((*page >> 5) << 2 | (*page >> 29 & 3), 21);
    return (((stub + 4 * (uint64_t)(page - words)) >> 12) + pages) * 4096 +
           8 * (uint64_t)(page[1] >> 10 & 0xfff);
}

const char *instr_binary_callee(const struct instr_binary *binary, uint64_t return_address,
                                const struct instr_binary *library)
{
    if (binary->machine == EM_X86_64)
        return x86_callee(binary, return_address, library);
    uint64_t slot = binary->machine == EM_AARCH64 ? aarch64_slot(binary, return_address) : 0;
    return slot ? instr_binary_import(binary, slot) : NULL;
}

char *instr_routine_name(const struct instr_binary *binary, const struct instr_routine *routine)
{
    uint64_t address = routine->bodies.items[0].address;
    if (!routine->symbol)
        return instr_format("%s+0x%" PRIx64, instr_path_base(binary->path), address);
    bool is_fortran = instr_module_find_line(binary->module, address).is_fortran;
    return instr_checked(instr_symbol_name(routine->symbol, is_fortran));
}

#ifdef HAVE_LIBDW

struct symbol {
    const char *name, *unit;
    struct instr_body body;
    bool is_copy, is_local;
};

static void add_body(struct instr_binary *binary, uint32_t routine, struct instr_body body)
{
    instr_vec_push(&binary->routines.items[routine].bodies, body);
    instr_vec_push(&binary->bodies, {body, routine});
}

static uint32_t add_routine(struct instr_binary *binary, const char *name, const char *unit)
{
    char *stem = name ? instr_strndup(name, instr_symbol_stem(name)) : NULL;
    instr_vec_push(&binary->routines, {.symbol = stem, .unit = unit});
    return (uint32_t)binary->routines.count - 1;
}

static void add_name(struct instr_binary *binary, const struct symbol *symbol, uint32_t routine)
{
    uint32_t name = instr_keys_add(&binary->names, symbol->name, instr_symbol_stem(symbol->name));
    instr_vec_resize(&binary->last_naming, binary->names.list.count);
    instr_vec_push(&binary->namings, {routine, binary->last_naming.items[name], symbol->unit});
    binary->last_naming.items[name] = (uint32_t)binary->namings.count;
}

/* A copy is static even if its function is not. Units are compared by address, since two source
 * files may have one name. */
static uint32_t find_original(const struct instr_binary *binary, const struct symbol *copy)
{
    uint32_t global = NONE;
    for (uint32_t at = first_naming(binary, copy->name); at;) {
        const struct naming *naming = &binary->namings.items[at - 1];
        if (naming->unit == copy->unit && copy->unit[0])
            return naming->routine;
        if (!naming->unit[0])
            global = naming->routine;
        at = naming->previous;
    }
    return global;
}

/* Functions before copies; among aliases, the name that a programmer would know comes first. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->is_copy != b->is_copy)
        return INSTR_COMPARE(a->is_copy, b->is_copy);
    if (a->body.address != b->body.address)
        return INSTR_COMPARE(a->body.address, b->body.address);
    if (a->is_local != b->is_local)
        return INSTR_COMPARE(a->is_local, b->is_local);
    size_t a_length = instr_symbol_stem(a->name), b_length = instr_symbol_stem(b->name);
    return a_length != b_length ? INSTR_COMPARE(a_length, b_length) : strcmp(a->name, b->name);
}

static void add_symbol(struct instr_binary *binary, const struct symbol *symbol,
                       struct instr_map *owners)
{
    uint64_t *owner = instr_map_slot(owners, symbol->body.address);
    if (*owner) {
        add_name(binary, symbol, (uint32_t)*owner - 1);
        return;
    }
    uint32_t routine = symbol->is_copy ? find_original(binary, symbol) : NONE;
    if (routine == NONE) {
        routine = add_routine(binary, symbol->name, symbol->unit);
        add_name(binary, symbol, routine);
    }
    add_body(binary, routine, symbol->body);
    *owner = (uint64_t)routine + 1;
}

/* Where the x86-64 instruction at `bytes` puts a constant address into a register, that address. */
static uint64_t address_taken(const uint8_t *bytes, uint64_t address)
{
    enum { LEA = 0x8d, OPERAND_MASK = 0xc7, RELATIVE = 0x05, MOVE = 0xb8, REGISTER_MASK = 0x07 };
    int32_t operand;
    memcpy(&operand, bytes + 2, sizeof operand);
    if (bytes[0] == LEA && (bytes[1] & OPERAND_MASK) == RELATIVE)
        return address + ADDRESSING_SIZE + (uint64_t)operand;
    return (bytes[1] & ~REGISTER_MASK) == MOVE ? (uint32_t)operand : 0;
}

/* Clang names a task's body .omp_task_entry., after no function. It belongs to the one that hands
 * its address to the runtime. `orphans` maps addresses to sizes. */
static void adopt(struct instr_binary *binary, struct instr_map *orphans, struct instr_map *owners)
{
    for (size_t i = 0; i < binary->bodies.count && orphans->count > 0; i++) {
        struct owned_body parent = binary->bodies.items[i];
        const uint8_t *bytes = instr_binary_bytes(binary, parent.body.address, &parent.body.size);
        for (uint64_t at = 0; at + ADDRESSING_SIZE <= parent.body.size; at++) {
            uint64_t address = address_taken(bytes + at, parent.body.address + at);
            const uint64_t *size = address ? instr_map_find(orphans, address) : NULL;
            if (!size)
                continue;
            add_body(binary, parent.routine, (struct instr_body){address, *size});
            *instr_map_slot(owners, address) = (uint64_t)parent.routine + 1;
            instr_map_remove(orphans, address);
        }
    }
}

static void add_symbols(struct instr_binary *binary, const struct symbol *symbols, size_t count)
{
    struct instr_map owners = {0}, orphans = {0};
    for (size_t i = 0; i < count; i++) {
        if (symbols[i].name[0] == '.')
            *instr_map_slot(&orphans, symbols[i].body.address) = symbols[i].body.size;
        else
            add_symbol(binary, &symbols[i], &owners);
    }
    if (instr_binary_is_x86_64(binary))
        adopt(binary, &orphans, &owners);
    for (size_t i = 0; i < count; i++)
        if (symbols[i].name[0] == '.')
            add_symbol(binary, &symbols[i], &owners);
    instr_map_free(&owners);
    instr_map_free(&orphans);
}

static void read_symbols(struct instr_binary *binary, Dwfl_Module *code)
{
    INSTR_VEC(struct symbol) symbols = {0};
    const char *unit = "";
    for (int i = 1, count = dwfl_module_getsymtab(code); i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(code, i, &entry, &address, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(entry.st_info) == STT_FILE)
            unit = name;
        if (!name || !*name || GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_size == 0 ||
            entry.st_shndx == SHN_UNDEF)
            continue;
        bool is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL;
        bool is_copy = name[instr_symbol_stem(name)] == '.';
        instr_vec_push(&symbols,
                       {name, is_local ? unit : "", {address, entry.st_size}, is_copy, is_local});
    }
    instr_vec_sort(&symbols, compare_symbols);
    add_symbols(binary, symbols.items, symbols.count);
    instr_vec_free(&symbols);
}

/* .eh_frame_hdr, in the one encoding that linkers write, knows the functions of stripped code. */
static void read_unwind_table(struct instr_binary *binary, uint64_t table)
{
    struct {
        uint8_t version, frames_encoding, count_encoding, row_encoding;
        int32_t frames;
        uint32_t count;
    } header;
    if (!read_at(binary, table, &header, sizeof header) || header.version != 1 ||
        header.frames_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
        header.count_encoding != DW_EH_PE_udata4 ||
        header.row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return;
    size_t named_count = binary->bodies.count;
    for (uint64_t i = 0; i < header.count; i++) {
        struct {
            int32_t start, description;
        } row;
        struct description {
            uint32_t length, common;
            int32_t start;
            uint32_t size;
        } description;
        if (!read_at(binary, table + sizeof header + i * sizeof row, &row, sizeof row) ||
            !read_at(binary, table + (uint64_t)row.description, &description, sizeof description))
            return;
        uint64_t start = table + (uint64_t)row.start;
        uint64_t field = table + (uint64_t)row.description + offsetof(struct description, start);
        if (field + (uint64_t)description.start == start && !body_at(binary, named_count, start))
            add_body(binary, add_routine(binary, NULL, ""),
                     (struct instr_body){start, description.size});
    }
}

static void read_relocations(struct instr_binary *binary, Elf *elf, Elf_Scn *section, size_t link)
{
    GElf_Shdr header;
    Elf_Scn *table = elf_getscn(elf, link);
    if (!gelf_getshdr(table, &header))
        return;
    Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        GElf_Sym symbol;
        int index = (int)GELF_R_SYM(relocation.r_info);
        if (index > 0 && gelf_getsym(symbols, index, &symbol))
            *instr_map_slot(&binary->imports, relocation.r_offset) =
                (uintptr_t)elf_strptr(elf, header.sh_link, symbol.st_name);
    }
}

static void read_imports(struct instr_binary *binary, Elf *elf)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            continue;
        const char *name = elf_strptr(elf, names, header.sh_name);
        if (header.sh_type == SHT_RELA)
            read_relocations(binary, elf, section, header.sh_link);
        else if (name && instr_starts_with(name, ".plt"))
            instr_vec_push(&binary->stubs, {header.sh_addr, header.sh_size});
    }
}

/* Returns the address of the unwind table, or 0. */
static uint64_t read_segments(struct instr_binary *binary, Elf *elf)
{
    size_t size = 0;
    binary->bytes = (const uint8_t *)elf_rawfile(elf, &size);
    uint64_t unwind_table = 0;
    GElf_Phdr header;
    for (int i = 0; binary->bytes && gelf_getphdr(elf, i, &header); i++) {
        if (header.p_type == PT_LOAD && header.p_offset <= size &&
            header.p_filesz <= size - header.p_offset)
            instr_vec_push(&binary->segments, {header.p_vaddr, header.p_offset, header.p_filesz});
        else if (header.p_type == PT_GNU_EH_FRAME)
            unwind_table = header.p_vaddr;
    }
    return unwind_table;
}

static char *read_build_id(Dwfl_Module *code)
{
    const unsigned char *bits;
    GElf_Addr place;
    struct instr_text text = {0};
    for (int i = 0, size = dwfl_module_build_id(code, &bits, &place); i < size; i++)
        instr_text_printf(&text, "%02x", bits[i]);
    return text.data;
}

static int compare_bodies(const void *left, const void *right)
{
    const struct owned_body *a = left, *b = right;
    return INSTR_COMPARE(a->body.address, b->body.address);
}

static const char *load(struct instr_binary *binary)
{
    GElf_Addr bias;
    GElf_Ehdr header;
    Dwfl_Module *code = binary->module ? instr_module_code(binary->module) : NULL;
    Elf *elf = code ? dwfl_module_getelf(code, &bias) : NULL;
    if (!elf || !gelf_getehdr(elf, &header) || header.e_type == ET_REL)
        return "cannot be read as a program or library";
    binary->machine = header.e_machine;
    binary->build_id = read_build_id(code);
    uint64_t unwind_table = read_segments(binary, elf);
    read_imports(binary, elf);
    read_symbols(binary, code);
    instr_vec_sort(&binary->bodies, compare_bodies);
    if (unwind_table)
        read_unwind_table(binary, unwind_table);
    instr_vec_sort(&binary->bodies, compare_bodies);
    return NULL;
}

#else

static const char *load(struct instr_binary *binary)
{
    (void)binary;
    return "cannot be read: this instr was built without libdw";
}

#endif

struct instr_binary *instr_binary_open(const char *path, struct instr_error *err)
{
    struct stat file;
    if (stat(path, &file) < 0) {
        instr_fail(err, path, 0, "cannot open: %s", strerror(errno));
        return NULL;
    }
    struct instr_binary *binary = instr_alloc(1, sizeof *binary);
    binary->path = instr_strdup(path);
    binary->module = instr_module_open(path);
    instr_file_stamp(&file, binary->stamp);
    const char *fault = load(binary);
    if (!fault)
        return binary;
    instr_fail(err, path, 0, "%s", fault);
    instr_binary_close(binary);
    return NULL;
}

void instr_binary_close(struct instr_binary *binary)
{
    if (!binary)
        return;
    instr_vec_each (routine, &binary->routines) {
        free(routine->symbol);
        instr_vec_free(&routine->bodies);
    }
    instr_vec_free(&binary->routines);
    instr_vec_free(&binary->segments);
    instr_vec_free(&binary->bodies);
    instr_vec_free(&binary->last_naming);
    instr_vec_free(&binary->namings);
    instr_keys_free(&binary->names);
    instr_map_free(&binary->imports);
    instr_vec_free(&binary->stubs);
    instr_module_close(binary->module);
    free(binary->build_id);
    free(binary->path);
    free(binary);
}
