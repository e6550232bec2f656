#include "wrappers/mpi/offers.h"

#include "common/path.h"
#include "common/text.h"
#include "wrappers/support/module.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* While the adapter is loaded, hundreds of names are asked for. Only the few modules that mention
 * MPI can define one, so those are listed first. With too many, all modules are asked. */
enum { MOST_LISTED = 16 };
static struct {
    bool is_whole; /* and current: only during the constructor */
    size_t count;
    struct dl_phdr_info modules[MOST_LISTED];
} listing;

static int check_module(struct dl_phdr_info *module, size_t size, void *name)
{
    (void)size;
    /* To ask an adapter would call its resolver, which asks again. */
    return !range_holds(module_range(module), instr_mpi_offers) &&
           !instr_starts_with(instr_path_base(module->dlpi_name), "libinstr-mpi-") &&
           module_defines(module, name);
}

bool instr_mpi_is_offered(const char *name)
{
    if (!listing.is_whole)
        return dl_iterate_phdr(check_module, (void *)name) != 0;
    for (size_t i = 0; i < listing.count; i++)
        if (check_module(&listing.modules[i], 0, (void *)name))
            return true;
    return false;
}

static int list_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    if (!module_mentions(module, "MPI"))
        return 0;
    if (listing.count == MOST_LISTED)
        return 1;
    listing.modules[listing.count++] = *module;
    return 0;
}

/* The protection that the loader has left on the page of `place`. */
static int protection_at(const struct dl_phdr_info *module, const void *place, uintptr_t page_size)
{
    int protection = PROT_READ;
    for (unsigned i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        struct address_range range = {module->dlpi_addr + segment->p_vaddr, 0};
        range.end = range.begin + segment->p_memsz;
        if (segment->p_type == PT_LOAD && range_holds(range, place))
            protection |= (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                          (segment->p_flags & PF_X ? PROT_EXEC : 0);
        range = (struct address_range){range.begin & -page_size, range.end & -page_size};
        if (segment->p_type == PT_GNU_RELRO && range_holds(range, place))
            return PROT_READ;
    }
    return protection;
}

/* Makes some bytes of one segment writable, or as they were before. */
static bool set_writable(const struct dl_phdr_info *module, const void *place, size_t size,
                         bool is_writable)
{
    uintptr_t page_size = (uintptr_t)getpagesize(), first = (uintptr_t)place & -page_size;
    return mprotect((void *)first, (uintptr_t)place + size - first,
                    protection_at(module, place, page_size) | (is_writable ? PROT_WRITE : 0)) == 0;
}

static const struct instr_mpi_offer *offer_of(const void *address)
{
    const struct instr_mpi_offer *offer = instr_mpi_offers;
    while (offer->wrapper && offer->wrapper != address)
        offer++;
    return offer->wrapper ? offer : NULL;
}

static void clear_weak_slots(const struct dl_phdr_info *module, int table_tag, int size_tag)
{
    const ElfW(Sym) *symbols = module_table(module, DT_SYMTAB);
    const ElfW(Rela) *relocations = module_table(module, table_tag);
    size_t count = module_value(module, size_tag) / sizeof *relocations;
    for (size_t i = 0; i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF)
            continue;
        void **slot = (void **)(module->dlpi_addr + relocations[i].r_offset);
        const struct instr_mpi_offer *offer = offer_of(*slot);
        if (offer && !offer->resolve() && set_writable(module, slot, sizeof *slot, true)) {
            *slot = NULL;
            set_writable(module, slot, sizeof *slot, false);
        }
    }
}

/* What was loaded together with the adapter is bound to it already. */
static int clear_weak_references(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    if (module_mentions(module, "MPI")) {
        clear_weak_slots(module, DT_RELA, DT_RELASZ);
        clear_weak_slots(module, DT_JMPREL, DT_PLTRELSZ);
    }
    return 0;
}

/* Only a hash table says how many there are. */
static size_t count_symbols(const struct dl_phdr_info *module)
{
    if (module_value(module, DT_HASH))
        return ((const uint32_t *)module_table(module, DT_HASH))[1];
    const struct {
        uint32_t bucket_count, first_symbol, filter_count, shift;
        ElfW(Addr) filters[];
    } *header = module_table(module, DT_GNU_HASH);
    const uint32_t *buckets = (const void *)&header->filters[header->filter_count];
    uint32_t last = 0;
    for (uint32_t i = 0; i < header->bucket_count; i++)
        last = buckets[i] > last ? buckets[i] : last;
    while (!(buckets[header->bucket_count + last - header->first_symbol] & 1))
        last++;
    return last + 1;
}

/* The loader passes over a symbol without a value, and asks the resolver of an indirect one. They
 * cannot be indirect from the start: it complains when it needs one before we are relocated. */
static void withdraw_symbols(const struct dl_phdr_info *own)
{
    ElfW(Sym) *symbols = (void *)module_table(own, DT_SYMTAB);
    const char *names = module_table(own, DT_STRTAB);
    size_t count = count_symbols(own);
    if (!set_writable(own, symbols, count * sizeof *symbols, true))
        return;
    /* Python, for one, loads MPI later. Then each function is decided when it is looked for. */
    bool is_mpi_loaded = instr_mpi_is_offered("PMPI_Comm_rank");
    for (ElfW(Sym) *symbol = symbols; symbol < symbols + count; symbol++) {
        if (names[symbol->st_name] == 'm') /* Fortran, which never asks */
            continue;
        const struct instr_mpi_offer *offer = offer_of((void *)(own->dlpi_addr + symbol->st_value));
        if (offer && !is_mpi_loaded) {
            symbol->st_value = (uintptr_t)offer->resolve - own->dlpi_addr;
            symbol->st_info = ELF64_ST_INFO(STB_GLOBAL, STT_GNU_IFUNC);
        } else if (offer && !offer->resolve()) {
            symbol->st_value = 0;
        }
    }
    set_writable(own, symbols, count * sizeof *symbols, false);
}

__attribute__((constructor)) static void settle_offers(void)
{
    int saved_errno = errno;
    listing.is_whole = dl_iterate_phdr(list_module, NULL) == 0;
    struct dl_phdr_info own;
    if (module_holding(instr_mpi_offers, &own))
        withdraw_symbols(&own);
    dl_iterate_phdr(clear_weak_references, NULL);
    listing.is_whole = false;
    errno = saved_errno;
}
