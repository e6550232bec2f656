/* The functions behind `#pragma pomp inst`. They work beside OMPT too. */
#include "wrappers/omp/pomp.h"

#include "measurement/api/event.h"

static void begin_region(const char *site, size_t length)
{
    struct omp_thread *thread = omp_thread();
    const struct omp_construct *construct = thread ? omp_construct_of_site(site, length) : NULL;
    if (!construct || !construct->region)
        return;

    /* An exception or a return with no `altend` closed these visits, but left their frames. */
    instr_token depth = instr_probe_mark();
    while (thread->depth && omp_top(thread)->type == OMP_FRAME_USER &&
           omp_top(thread)->token > depth)
        thread->depth--;

    bool is_off = __atomic_load_n(&construct->region->off, __ATOMIC_RELAXED);
    omp_push(thread, OMP_FRAME_USER, construct, is_off ? 0 : instr_probe_enter(construct->region));
}

static void end_region(const char *site, size_t length)
{
    struct omp_thread *thread = omp_thread();
    if (!thread)
        return;
    const struct omp_construct *construct = omp_construct_of_site(site, length);
    for (size_t depth = thread->depth; depth > 0; depth--) {
        const struct omp_frame *frame = &thread->frames[depth - 1];
        if (frame->type != OMP_FRAME_USER)
            return;
        if (frame->construct == construct) {
            omp_close(thread, frame, instr_now());
            return;
        }
    }
}

void POMP_Region_begin(const char *site)
{
    begin_region(site, SIZE_MAX);
}

void POMP_Region_end(const char *site)
{
    end_region(site, SIZE_MAX);
}

void POMP_On(void)
{
    instr_probes_switch(true);
}

void POMP_Off(void)
{
    instr_probes_switch(false);
}

FORTRAN_NAMES(pomp_region_begin, begin_region);
FORTRAN_NAMES(pomp_region_end, end_region);
FORTRAN_NAMES(pomp_on, POMP_On);
FORTRAN_NAMES(pomp_off, POMP_Off);
