#include "common/next_symbol.h"

#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

enum { HIDDEN_VERSION = 0x8000 };

/* NOLINTNEXTLINE(bugprone-reserved-identifier,readability-redundant-declaration) */
extern ElfW(Dyn) _DYNAMIC[] __attribute__((visibility("hidden")));

struct tables {
    const ElfW(Sym) * symbols;
    const char *names;
    const ElfW(Half) * versions;
    const uint32_t *gnu_hash, *hash;
};

bool instr_is_relocated(void)
{
    static const volatile void *volatile self = &self;
    return self == &self;
}

/* The loader adds the bias to an entry only where the dynamic section is writable. */
static const void *table_of(ElfW(Addr) bias, const ElfW(Dyn) * entry, ElfW(Sxword) tag)
{
    for (; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return (const void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < bias ? bias : 0));
    return NULL;
}

static bool defines(const struct tables *tables, uint32_t index, const char *name)
{
    if (tables->symbols[index].st_shndx == SHN_UNDEF ||
        (tables->versions && tables->versions[index] & HIDDEN_VERSION))
        return false;
    const char *own = tables->names + tables->symbols[index].st_name;
    while (*own && *own == *name)
        own++, name++;
    return *own == *name;
}

/* These two return the symbol's index, or 0. */
static uint32_t search_by_hash(const struct tables *tables, const char *name)
{
    enum { BUCKET_COUNT, FIRST_SYMBOL, FILTER_WORDS, HEADER_SIZE = 4 };
    const uint32_t *header = tables->gnu_hash;
    const uint32_t *buckets =
        header + HEADER_SIZE + header[FILTER_WORDS] * (sizeof(ElfW(Addr)) / sizeof *header);
    const uint32_t *chains = buckets + header[BUCKET_COUNT];
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;

    uint32_t index = header[BUCKET_COUNT] ? buckets[hash % header[BUCKET_COUNT]] : 0;
    while (index && !defines(tables, index, name))
        index = chains[index - header[FIRST_SYMBOL]] & 1 ? 0 : index + 1;
    return index;
}

static uint32_t search_all(const struct tables *tables, const char *name)
{
    for (uint32_t index = 1, count = tables->hash ? tables->hash[1] : 0; index < count; index++)
        if (defines(tables, index, name))
            return index;
    return 0;
}

void *instr_symbol_in_module(ElfW(Addr) bias, const ElfW(Dyn) * dynamic, const char *name)
{
    const struct tables tables = {
        table_of(bias, dynamic, DT_SYMTAB), table_of(bias, dynamic, DT_STRTAB),
        table_of(bias, dynamic, DT_VERSYM), table_of(bias, dynamic, DT_GNU_HASH),
        table_of(bias, dynamic, DT_HASH),
    };
    if (!tables.symbols || !tables.names)
        return NULL;
    uint32_t index = tables.gnu_hash ? search_by_hash(&tables, name) : search_all(&tables, name);
    if (index == 0)
        return NULL;
    void *address = (void *)(bias + tables.symbols[index].st_value);
    bool is_resolver = ELF64_ST_TYPE(tables.symbols[index].st_info) == STT_GNU_IFUNC;
    return is_resolver ? ((void *(*)(unsigned long))address)(0) : address;
}

static long call_kernel(long number, long first, long second, long third)
{
#if defined(__x86_64__)
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x0 __asm__("x0") = first, x1 __asm__("x1") = second, x2 __asm__("x2") = third;
    register long x8 __asm__("x8") = number;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x8) : "memory");
    return x0;
#else
    (void)number, (void)first, (void)second, (void)third;
    return -1;
#endif
}

/* The way that a debugger takes: from the kernel to the program's headers, and on to its DT_DEBUG.
 */
static const struct r_debug *loader_without_relocation(void)
{
    long fd = call_kernel(SYS_openat, AT_FDCWD, (long)"/proc/self/auxv", O_RDONLY | O_CLOEXEC);
    const ElfW(Phdr) *headers = NULL;
    size_t count = 0;
    ElfW(auxv_t) entry = {0};
    while (call_kernel(SYS_read, fd, (long)&entry, sizeof entry) == sizeof entry) {
        if (entry.a_type == AT_PHDR)
            headers = (const void *)entry.a_un.a_val;
        if (entry.a_type == AT_PHNUM)
            count = entry.a_un.a_val;
    }
    call_kernel(SYS_close, fd, 0, 0);

    ElfW(Addr) bias = 0;
    for (size_t i = 0; headers && i < count; i++) {
        if (headers[i].p_type == PT_PHDR) /* it comes first */
            bias = (ElfW(Addr))headers - headers[i].p_vaddr;
        if (headers[i].p_type == PT_DYNAMIC)
            return table_of(0, (const void *)(bias + headers[i].p_vaddr), DT_DEBUG);
    }
    return NULL;
}

/* The first definition after the caller's module, or before it. */
static void *search(const char *name, bool is_after)
{
    const struct r_debug *loader = instr_is_relocated() ? &_r_debug : loader_without_relocation();
    void *found = NULL;
    bool is_past_own = false;
    for (const struct link_map *module = loader ? loader->r_map : NULL; module && !found;
         module = module->l_next) {
        if (module->l_ld == _DYNAMIC)
            is_past_own = true;
        else if (is_past_own == is_after)
            found = instr_symbol_in_module(module->l_addr, module->l_ld, name);
    }
    return found;
}

void *instr_next_symbol(const char *name)
{
    void *found = search(name, true);
    return found ? found : search(name, false);
}

bool instr_symbol_follows(const char *name)
{
    return search(name, true) != NULL;
}
