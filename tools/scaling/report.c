#include "tools/scaling/study.h"

/* As the POP centre has it, the global efficiency is the parallel one times the computation's
 * scalability, which is 1 at the smallest size. */
static json_t *describe_size(const struct scaling_study *study, const struct scaling_size *size)
{
    const struct scaling_size *first = study->sizes.items;
    json_t *files = json_array();
    instr_vec_each (file, &size->files)
        json_array_append_new(files, instr_json_text(*file));
    json_t *object = json_pack("{s:I, s:I, s:o}", "ranks", (json_int_t)size->ranks, "threads",
                               (json_int_t)size->threads, "files", files);
    double ideal = scaling_ideal(study, first->computing, size->threads);
    double communication = fmin(1, size->most_computing / size->seconds);
    instr_json_set_number(object, "seconds", size->seconds);
    instr_json_set_number(object, "shortest", size->shortest);
    instr_json_set_number(object, "longest", size->longest);
    instr_json_set_number(object, "ideal_seconds",
                          scaling_ideal(study, first->seconds, size->threads));
    instr_json_set_number(object, "speedup",
                          first->seconds / size->seconds *
                              (study->is_weak ? (double)size->threads / first->threads : 1));
    instr_json_set_number(object, "global", ideal / size->seconds);
    instr_json_set_number(object, "parallel", size->computing / size->seconds);
    instr_json_set_number(object, "load_balance", size->computing / size->most_computing);
    instr_json_set_number(object, "communication", communication);
    /* A hybrid run's is that of MPI alone. */
    if (size->threads == size->ranks && !isnan(size->transfer_efficiency)) {
        double transfer = fmax(communication, size->transfer_efficiency);
        instr_json_set_number(object, "serialisation", communication / transfer);
        instr_json_set_number(object, "transfer", transfer);
    }
    instr_json_set_number(object, "computation_scalability", ideal / size->computing);
    return object;
}

/* The share of the smallest size's time that lies in call paths which `size` has too. */
static double shared_time(const struct scaling_study *study, const struct scaling_size *size)
{
    double seconds = 0;
    for (size_t i = 0; i < study->paths.count; i++)
        if (scaling_sum(&size->amounts.items[i]) > 0)
            seconds += scaling_sum(&study->sizes.items[0].amounts.items[i]);
    return seconds / study->sizes.items[0].seconds;
}

static void note_differences(struct scaling_study *study)
{
    const struct scaling_size *first = study->sizes.items;
    instr_vec_each (size, &study->sizes) {
        if (first->steps > 0 && size->steps > 0 && fabs(size->steps / first->steps - 1) > 0.02)
            scaling_note(
                study,
                "%s has %.0f steps and %s has %.0f, so their times differ for that reason too.",
                first->files.items[0], first->steps, size->files.items[0], size->steps);
        if (shared_time(study, size) < 0.5)
            scaling_note(study,
                         "Most of the time of %s is in call paths that %s lacks. Are they runs of "
                         "one program, measured in one way?",
                         first->files.items[0], size->files.items[0]);
    }
    const struct scaling_size *last = &instr_vec_last(&study->sizes);
    double growth = (double)last->threads / first->threads,
           work = last->computing / first->computing;
    if (growth >= 2 && (study->is_weak ? work < 1.2 / growth : work > 0.9))
        scaling_note(study, study->is_weak ? "All threads together compute about as much at every "
                                             "size. If the problem is the same, leave out --weak."
                                           : "Each thread computes about as much at every size. If "
                                             "the problem grows with the job, add --weak.");
}

json_t *scaling_report(struct scaling_study *study, double projected_threads)
{
    json_t *sizes = json_array();
    instr_vec_each (size, &study->sizes)
        json_array_append_new(sizes, describe_size(study, size));
    note_differences(study);
    return json_pack("{s:i, s:s, s:o, s:o, s:o, s:O}", "version", 1, "scaling",
                     study->is_weak ? "weak" : "strong", "sizes", sizes, "losses",
                     scaling_losses(study), "projection", scaling_project(study, projected_threads),
                     "notes", study->notes);
}
