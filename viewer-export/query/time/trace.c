#include "query/time/trace.h"

#include "measurement/format.h"
#include "query/profile.h"

#include <string.h>

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static const struct db_launch *thread_launch(const struct db_run *run, uint32_t thread)
{
    return &run->launches.items[thread_rank(run, thread)->launch];
}

static uint64_t measurement_begin_us(const struct db_run *run, uint32_t thread)
{
    uint64_t process_ns = run->processes.items[run->threads.items[thread].process].begin_ns;
    return (process_ns + thread_launch(run, thread)->delay_ns) / 1000;
}

uint64_t trace_thinning_step(const struct db_run *run, uint32_t thread, uint64_t sample_us)
{
    if (thread_launch(run, thread)->full_trace ||
        run->threads.items[thread].role == DB_THREAD_QUEUE)
        return 0;
    uint64_t origin = measurement_begin_us(run, thread);
    return (later(sample_us, origin) - origin) / MEASUREMENT_TRACE_THINNING;
}

uint32_t trace_clock(const struct db_run *run, uint32_t thread, const char *name)
{
    for (uint32_t m = 0; m < run->metrics.count; m++)
        if (run->thread_costs.items[thread * run->metrics.count + m].counts.taken > 0 &&
            strcmp(run->metrics.items[m].name, name) == 0)
            return m;
    return DB_NONE;
}

/* The usual time between the samples of a thread that runs; 0 if they never pause. */
static uint64_t running_period_us(const struct db_run *run, uint32_t index)
{
    const struct db_thread *thread = &run->threads.items[index];
    if (thread->role == DB_THREAD_QUEUE || trace_clock(run, index, "REALTIME") != DB_NONE)
        return 0;
    uint32_t clock = trace_clock(run, index, "CPUTIME");
    uint64_t span_ns = later(thread->end_ns, thread->begin_ns) - thread->begin_ns;
    uint64_t samples = later(thread->trace_samples, 1);
    if (clock != DB_NONE) {
        struct db_thread_cost cost = run->thread_costs.items[index * run->metrics.count + clock];
        span_ns = cost.total;
        samples = cost.counts.taken;
    }
    return later(span_ns / samples / 1000, 1);
}

struct reading {
    const struct db_run *run;
    uint32_t thread;
    struct time_window window;
    uint64_t period_us, previous_us;
    trace_visitor *visit;
    void *context;
};

/* The longest silence before a sample that does not mean that the thread was off its CPU. */
static uint64_t longest_gap_us(const struct reading *reading, uint64_t sample_us)
{
    return 2 * reading->period_us + trace_thinning_step(reading->run, reading->thread, sample_us);
}

static bool take_samples(void *context, const struct db_sample *samples, size_t count)
{
    struct reading *reading = context;
    struct time_window window = reading->window;
    for (size_t i = 0; i < count; i++) {
        uint64_t end = samples[i].time_us;
        uint64_t begin = reading->previous_us < end ? reading->previous_us : end;
        reading->previous_us = end;
        if (reading->period_us && end - begin > longest_gap_us(reading, end))
            begin = end - reading->period_us;
        if (begin >= window.end_us)
            return false;
        if (samples[i].context == 0) /* the end of a pause, or of a queue's idleness */
            continue;
        if (end < window.begin_us || (end == window.begin_us && begin < end))
            continue;
        struct trace_interval interval = {later(begin, window.begin_us),
                                          end < window.end_us ? end : window.end_us,
                                          samples[i].context, end, 1};
        if (begin < end)
            interval.share = (double)(interval.end_us - interval.begin_us) / (double)(end - begin);
        if (!reading->visit(reading->context, &interval))
            return false;
    }
    return true;
}

bool trace_read(struct database *database, uint32_t thread, struct time_window window,
                trace_visitor *visit, void *context, struct error *error)
{
    const struct db_run *run = &database->run;
    struct reading reading = {.run = run,
                              .thread = thread,
                              .window = window,
                              .period_us = running_period_us(run, thread),
                              .previous_us = later(run->threads.items[thread].begin_ns / 1000,
                                                   measurement_begin_us(run, thread)),
                              .visit = visit,
                              .context = context};
    /* A sample before this cannot bear on where the window's first interval begins. */
    uint64_t reach = longest_gap_us(&reading, window.begin_us) + 1;
    return database_read_trace(database, thread, later(window.begin_us, reach) - reach, UINT64_MAX,
                               take_samples, &reading, error);
}

uint64_t trace_samples_due(const struct db_run *run)
{
    uint64_t due = 0;
    for (size_t t = 0; t < run->threads.count; t++)
        due += run->threads.items[t].trace_samples + run->threads.items[t].trace_dropped;
    return due;
}

/* A trace does not name its samples' events, and has those of clocks alone if there are any. So it
 * is an event's only if it has exactly as many samples, and no other event has. */
static bool is_the_traced_event(const struct db_run *run, uint32_t metric)
{
    uint64_t traced = trace_samples_due(run);
    for (uint32_t m = 0; m < run->metrics.count; m++) {
        const struct db_metric *candidate = &run->metrics.items[m];
        bool matches = candidate->counts.taken == traced &&
                       !(candidate->flags & (METRIC_ESTIMATED_PATHS | METRIC_EXACT));
        if (metric_is_timer(candidate) || matches != (m == metric))
            return false;
    }
    return true;
}

bool trace_places_metric(const struct db_run *run, uint32_t index, struct error *error)
{
    const struct db_metric *metric = &run->metrics.items[index];
    if (metric_is_timer(metric) || is_the_traced_event(run, index))
        return true;
    if (metric->flags & (METRIC_ESTIMATED_PATHS | METRIC_EXACT))
        return fail(error,
                    "%s has no trace, so --time cannot place its costs; measure only that part of "
                    "the run, with krun's --delay and --duration",
                    metric->name);
    return fail(error,
                "%s has no full trace of its own, so --time cannot place its costs; record it as "
                "the only event and in user mode, with 'krun -t -e %.*s:u', or measure only that "
                "part of the run, with krun's --delay and --duration",
                metric->name, (int)strcspn(metric->name, ":"), metric->name);
}
