/* The peak of a call path is what it held when the process held the most, so that peaks add up
 * along the call tree. It is noted lazily, before the path's first change after that moment. */
#include "wrappers/malloc/ledger.h"

#include "common/lock.h"
#include "common/map.h"
#include "common/path.h"
#include "common/text.h"
#include "common/vec.h"
#include "measurement/api/callpath.h"
#include "measurement/api/job.h"
#include "measurement/api/location.h"
#include "wrappers/support/module.h"

#include <errno.h>
#include <pthread.h>

/* A receipt is an account's index plus 1, above the block's size. */
enum { SIZE_BITS = 42, MOST_OWN_MODULES = 16 };
#define SIZE_MASK ((UINT64_C(1) << SIZE_BITS) - 1)
#define MOST_ACCOUNTS (UINT64_MAX >> SIZE_BITS)

struct account {
    instr_callpath path;
    int64_t held, held_at_peak;
    uint64_t peak; /* the one that `held_at_peak` refers to */
};

atomic_bool ledger_is_open;

static struct {
    instr_lock lock;
    struct instr_map receipts, account_of_path;
    INSTR_VEC(struct account) accounts;
    int64_t held, most_held;
    uint64_t peak; /* how often `most_held` has risen */
    bool has_gaps;
} ledger;

static uint32_t calls_quantity, bytes_quantity, peak_quantity, unfreed_quantity;
static struct address_range own_modules[MOST_OWN_MODULES];
static size_t own_module_count;

/* Set while the ledger works, which allocates too. */
static __thread bool is_inside __attribute__((tls_model("initial-exec")));

/* Returns errno, for unlock. */
static int lock(void)
{
    int saved_errno = errno;
    is_inside = true;
    atomic_signal_fence(memory_order_seq_cst);
    instr_lock_take(&ledger.lock);
    return saved_errno;
}

static void unlock(int saved_errno)
{
    instr_lock_drop(&ledger.lock);
    atomic_signal_fence(memory_order_seq_cst);
    is_inside = false;
    errno = saved_errno;
}

static void note_peak(struct account *account)
{
    if (account->peak != ledger.peak)
        account->held_at_peak = account->held;
    account->peak = ledger.peak;
}

static void book(uint64_t receipt, int sign)
{
    struct account *account = &ledger.accounts.items[(receipt >> SIZE_BITS) - 1];
    int64_t change = sign * (int64_t)(receipt & SIZE_MASK);
    note_peak(account);
    account->held += change;
    ledger.held += change;
    if (ledger.held > ledger.most_held) {
        ledger.most_held = ledger.held;
        ledger.peak++;
    }
}

/* Returns 0 if there is no room. */
static uint64_t new_receipt(instr_callpath path, size_t size)
{
    uint64_t *number = instr_map_try_slot(&ledger.account_of_path, path);
    if (!number || size > SIZE_MASK)
        return 0;
    if (*number == 0) {
        size_t count = ledger.accounts.count;
        if (count == MOST_ACCOUNTS || !instr_vec_try_reserve(&ledger.accounts, count + 1))
            return 0;
        ledger.accounts.items[count] = (struct account){.path = path};
        *number = ++ledger.accounts.count;
    }
    return *number << SIZE_BITS | size;
}

static void enter(const void *block, uint64_t receipt)
{
    uint64_t *slot = receipt ? instr_map_try_slot(&ledger.receipts, (uintptr_t)block) : NULL;
    if (!slot) {
        ledger.has_gaps = true;
        return;
    }
    if (*slot) /* it was freed in a way that we do not see */
        book(*slot, -1);
    *slot = receipt;
    book(receipt, 1);
}

static bool is_ours(const void *caller)
{
    for (size_t i = 0; i < own_module_count; i++)
        if (range_holds(own_modules[i], caller))
            return true;
    return false;
}

void ledger_add(const void *block, size_t size, const void *caller)
{
    /* An allocation alone gives no location to a library's helper thread. */
    if (!block || is_inside || instr_inside_measurement() || !instr_location_exists() ||
        is_ours(caller))
        return;
    instr_quantity_add(calls_quantity, 1);
    instr_quantity_add(bytes_quantity, (double)size);
    instr_callpath path = instr_callpath_current();
    int saved_errno = lock();
    enter(block, new_receipt(path, size));
    unlock(saved_errno);
}

uint64_t ledger_remove(const void *block)
{
    if (!block || is_inside)
        return 0;
    int saved_errno = lock();
    const uint64_t *found = instr_map_find(&ledger.receipts, (uintptr_t)block);
    uint64_t receipt = found ? *found : 0;
    if (receipt) {
        instr_map_remove(&ledger.receipts, (uintptr_t)block);
        book(receipt, -1);
    }
    unlock(saved_errno);
    return receipt;
}

void ledger_restore(const void *block, uint64_t receipt)
{
    if (!receipt)
        return;
    int saved_errno = lock();
    enter(block, receipt);
    unlock(saved_errno);
}

static void stop_counting(void)
{
    atomic_store(&ledger_is_open, false);
}

static void record_holdings(void)
{
    if (!atomic_exchange(&ledger_is_open, false) || is_inside)
        return;
    int saved_errno = lock();
    instr_vec_each (account, &ledger.accounts) {
        note_peak(account);
        if (account->held_at_peak)
            instr_quantity_add_at(account->path, peak_quantity, (double)account->held_at_peak);
        if (account->held)
            instr_quantity_add_at(account->path, unfreed_quantity, (double)account->held);
    }
    if (ledger.has_gaps)
        instr_note(
            "Some blocks could not be followed, so the peak and unfreed memory are too low.");
    unlock(saved_errno);
}

static int note_own_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    const char *name = instr_path_base(module->dlpi_name);
    if ((instr_starts_with(name, "libinstr-") || instr_starts_with(name, "libinstr.")) &&
        own_module_count < MOST_OWN_MODULES)
        own_modules[own_module_count++] = module_range(module);
    return 0;
}

void ledger_open(void)
{
    calls_quantity = instr_quantity_define("malloc_calls", "occ", "Blocks allocated.");
    bytes_quantity = instr_quantity_define("malloc_bytes", "bytes", "Bytes allocated.");
    peak_quantity = instr_quantity_define("malloc_peak_bytes", "bytes",
                                          "Bytes held when the process held the most.");
    unfreed_quantity =
        instr_quantity_define("malloc_unfreed_bytes", "bytes", "Bytes still held at exit.");
    instr_location_number(); /* the main thread counts even before its first event */
    dl_iterate_phdr(note_own_module, NULL);
    /* A forked child records no quantities, and may have inherited the lock. */
    if (pthread_atfork(NULL, NULL, stop_counting) == 0 && instr_at_exit(record_holdings))
        atomic_store(&ledger_is_open, true);
}
