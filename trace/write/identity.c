#include "trace/write/identity.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/input.h"
#include "common/lock.h"
#include "common/phrase.h"

static uint64_t leading_number(const char *text)
{
    uint64_t number = 0;
    for (; *text >= '0' && *text <= '9'; text++)
        number = number * 10 + (uint64_t)(*text - '0');
    return number;
}

void instr_identify_host(char host[INSTR_IDENTITY_SIZE])
{
    struct utsname system;
    struct instr_phrase phrase = instr_phrase_in(host, INSTR_IDENTITY_SIZE);
    instr_phrase_add(&phrase, uname(&system) == 0 && *system.nodename ? system.nodename : "host");
    for (char *slash = host; (slash = strchr(slash, '/'));)
        *slash = '_';
}

void instr_identify_boot(char boot[INSTR_IDENTITY_SIZE])
{
    struct instr_phrase phrase = instr_phrase_in(boot, INSTR_IDENTITY_SIZE);
    char id[64];
    struct stat namespace;
    if (!instr_read_kernel_file("/proc/sys/kernel/random/boot_id", id, sizeof id))
        return;
    id[strcspn(id, "\n")] = '\0';
    instr_phrase_add(&phrase, id);
    instr_phrase_add(&phrase, "/");
    instr_phrase_add_number(&phrase, stat("/proc/self/ns/pid", &namespace) ? 0 : namespace.st_ino);
}

enum instr_nearness instr_nearness_of(const char *boot)
{
    static char known[INSTR_IDENTITY_SIZE];
    static instr_lock lock;
    char ours[INSTR_IDENTITY_SIZE];
    instr_lock_take(&lock);
    if (!*known)
        instr_identify_boot(known);
    memcpy(ours, known, sizeof ours);
    instr_lock_drop(&lock);
    if (!boot || !*ours || strncmp(boot, ours, strcspn(ours, "/") + 1) != 0)
        return INSTR_ELSEWHERE;
    return strcmp(boot, ours) == 0 ? INSTR_HERE : INSTR_SAME_KERNEL;
}

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum { FIELD_STATE = 3, FIELD_THREADS = 20, FIELD_START = 22 };

static const char *stat_field(const char *line, int number)
{
    const char *at = strrchr(line, ')'); /* ends the second field, a name that may hold spaces */
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

bool instr_process_start(uint32_t pid, uint64_t *start)
{
    char path[64], line[1024];
    struct instr_phrase phrase = instr_phrase_in(path, sizeof path);
    instr_phrase_add(&phrase, "/proc/");
    instr_phrase_add_number(&phrase, pid);
    instr_phrase_add(&phrase, "/stat");
    if (!instr_read_kernel_file(path, line, sizeof line))
        return false;
    *start = leading_number(stat_field(line, FIELD_START));

    /* A process whose first thread has ended shows as a zombie while its others run on. */
    char state = *stat_field(line, FIELD_STATE);
    return (state != 'Z' && state != 'X') || leading_number(stat_field(line, FIELD_THREADS)) > 1;
}
