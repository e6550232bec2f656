#include "tools/offload/model/model.h"

#include <math.h>

double model_least_call(const struct target *target)
{
    return target->launch + 2 * target->link_latency;
}

static double latency(const struct target *target, const struct call *call)
{
    return target->link_latency * ((call->in > 0) + (call->out > 0));
}

static double host_bound(const struct target *target, const struct call *call)
{
    double copies = target->is_core ? call->threads : 1 / call->sharers;
    return fmax(call->operations / target->host_rate, call->streamed / target->host_bandwidth) /
           copies;
}

static void predict_kernel(const struct target *target, const struct call *call,
                           struct prediction *prediction)
{
    double copies = target->is_core ? call->threads : 1 / call->sharers;
    double traffic = call->streamed + call->irregular * target->line;
    double chain =
        call->operations / target->serial_rate + call->irregular * target->memory_latency;
    const double bounds[] = {
        [LIMIT_RATE] = call->operations / (target->rate * call->fit * copies),
        [LIMIT_MEMORY] = traffic / (target->memory_bandwidth * copies),
        [LIMIT_CHAIN] = chain / call->parallelism,
    };
    for (enum kernel_limit limit = 0; limit < INSTR_COUNT(bounds); limit++) {
        if (bounds[limit] > prediction->kernel) {
            prediction->kernel = bounds[limit];
            prediction->limit = limit;
        }
    }
    if (!target->is_core)
        return;
    /* What keeps today's code from its bound will still do so on the same core, and at worst that
     * code stays. */
    double bound = host_bound(target, call);
    double slowness = bound > 0 ? fmax(call->seconds / bound, 1) : 1;
    prediction->kernel = fmin(prediction->kernel * slowness, call->seconds);
}

/* All but the break-even. */
static struct prediction predict_times(const struct target *target, const struct call *call)
{
    /* A chain of operations holds back the host's cores too. */
    double on_one_core = fmin(call->seconds, call->operations / target->serial_rate);
    double host = fmax(host_bound(target, call), on_one_core / call->parallelism);
    struct prediction prediction = {.host = fmin(host, call->seconds)};
    predict_kernel(target, call, &prediction);

    double per_byte = target->is_core ? 0 : call->sharers / target->link_bandwidth;
    prediction.launch = call->launches * target->launch;
    prediction.transfer = latency(target, call) + (call->in + call->out) * per_byte;
    prediction.alone = prediction.launch + prediction.transfer + prediction.kernel;
    prediction.overlapped = prediction.launch + latency(target, call) +
                            fmax(fmax(call->in, call->out) * per_byte, prediction.kernel);
    prediction.resident = prediction.launch + prediction.kernel + call->resident * per_byte;
    prediction.fits = target->is_core || call->footprint * call->sharers <= target->memory_size;
    return prediction;
}

/* Whether a call that moves `scale` times as much gains enough. */
static bool pays_at(const struct target *target, struct call call, double scale)
{
    double work = pow(scale, call.exponent);
    call.seconds *= work;
    call.operations *= work;
    call.irregular *= work;
    call.in *= scale;
    call.out *= scale;
    call.streamed *= scale;
    struct prediction prediction = predict_times(target, &call);
    return prediction.alone * MODEL_LEAST_GAIN <= prediction.host;
}

static double break_even(const struct target *target, const struct call *call)
{
    double moved = call->in + call->out;
    if (target->is_core || !(moved > 0))
        return NAN;
    double high = 1;
    while (!pays_at(target, *call, high / moved)) {
        if (high > fmax(target->memory_size, moved))
            return NAN;
        high *= 2;
    }
    double low = high / 2;
    for (int step = 0; step < 40; step++) {
        double middle = (low + high) / 2;
        *(pays_at(target, *call, middle / moved) ? &high : &low) = middle;
    }
    return high;
}

struct prediction model_predict(const struct target *target, const struct call *call)
{
    struct prediction prediction = predict_times(target, call);
    prediction.break_even = break_even(target, call);
    return prediction;
}
