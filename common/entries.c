#include "common/entries.h"

#include <dirent.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

bool instr_each_entry(int directory, bool (*visit)(int directory, const char *name, void *data),
                      void *data)
{
    _Alignas(struct dirent64) char entries[1024];
    long size;
    if (syscall(SYS_lseek, directory, 0, SEEK_SET) < 0)
        return false;
    while ((size = syscall(SYS_getdents64, directory, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            at += entry->d_reclen;
            bool is_dot = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
            if (!is_dot && !visit(directory, entry->d_name, data))
                return false;
        }
    }
    return size == 0;
}
