#include "export/timelines/timeline.h"

#include "base/file.h"
#include "base/tool.h"

#include <inttypes.h>
#include <math.h>

struct walk {
    const struct db_tree *tree;
    timeline_visitor *visit;
    void *context;
    bool stopped;
    ARRAY(uint32_t) entered; /* functions, outermost first */
    ARRAY(uint32_t) path;    /* functions of the last sample, innermost first */
    uint32_t last_context;
    uint64_t last_end_us;
    const struct division *prices;
    double cost;
};

bool timeline_has_thread(const struct export_source *source, size_t thread)
{
    return export_has_thread(source, thread) &&
           source->database->run.threads.items[thread].trace_samples > 0;
}

/* Without a timer, krun traces only what an event counts in user mode. */
static bool lacks_kernel_samples(const struct profile *profile)
{
    const struct db_run *run = profile->run;
    for (size_t m = 0; m < run->metrics.count; m++)
        if (metric_is_timer(&run->metrics.items[m]))
            return false;
    return trace_samples_due(run) < profile->metric->counts.taken;
}

bool timeline_check(const struct export_source *source, struct error *error)
{
    const struct profile *profile = &source->profiles.items[0];
    const struct db_run *run = profile->run;
    bool any = false, thinned = false, holes = false;
    for (size_t t = 0; t < run->threads.count; t++) {
        if (!timeline_has_thread(source, t))
            continue;
        const struct db_thread *thread = &run->threads.items[t];
        any = true;
        holes |= thread->trace_dropped > 0;
        thinned |= trace_is_thinned(profile, (uint32_t)t);
    }
    if (!any)
        return fail(error, "%s has no trace%s; record one with 'krun -t' and a timer",
                    source->database->path, profile->selected ? " of the chosen threads" : "");
    if (profile->windowed) /* it has these warnings among its concerns */
        return true;
    if (thinned)
        tool_warning("The timeline is coarse: the trace was thinned, to fewer samples the later "
                     "they came. Measure with krun -t to keep them all.");
    else if (lacks_kernel_samples(profile))
        tool_warning("The timeline lacks the samples that were taken in the kernel. Add a timer, "
                     "or measure user mode alone, with krun -e EVENT:u.");
    else if (holes)
        tool_warning("The trace lost samples that came faster than they could be written. Sample "
                     "less often, or give krun -o a faster file system.");
    return true;
}

static void report(struct walk *walk, bool enters, uint64_t time_us, uint32_t function)
{
    struct timeline_event event = {enters, function, time_us, (uint64_t)round(walk->cost)};
    walk->stopped = walk->stopped || !walk->visit(walk->context, &event);
}

static void leave_down_to(struct walk *walk, size_t depth)
{
    while (walk->entered.count > depth)
        report(walk, false, walk->last_end_us, walk->entered.items[--walk->entered.count]);
}

static void move_to(struct walk *walk, uint32_t context, uint64_t time_us)
{
    walk->path.count = 0;
    for (uint32_t c = context; c != 0; c = walk->tree->contexts.items[c].parent)
        if (db_scope_is_frame(context_scope(walk->tree, c)->kind))
            *array_push(&walk->path) = context_scope(walk->tree, c)->function;

    size_t depth = walk->path.count, shared = 0;
    while (time_us == walk->last_end_us && shared < depth && shared < walk->entered.count &&
           walk->entered.items[shared] == walk->path.items[depth - 1 - shared])
        shared++;
    leave_down_to(walk, shared);
    for (size_t i = depth - shared; i-- > 0;) {
        *array_push(&walk->entered) = walk->path.items[i];
        report(walk, true, time_us, walk->path.items[i]);
    }
}

static bool take_interval(void *context, const struct trace_interval *interval)
{
    struct walk *walk = context;
    double cost = walk->prices ? division_cost(walk->prices, interval) : 0;
    if (interval->begin_us == interval->end_us && cost == 0)
        return true;
    if (interval->context != walk->last_context || interval->begin_us != walk->last_end_us)
        move_to(walk, interval->context, interval->begin_us);
    walk->last_context = interval->context;
    walk->last_end_us = interval->end_us;
    walk->cost += cost;
    return !walk->stopped;
}

bool timeline_read(const struct export_source *source, uint32_t thread, struct division *prices,
                   timeline_visitor *visit, void *context, struct error *error)
{
    if (prices) {
        if (!division_read(prices, &source->profiles.items[0], thread, error))
            return false;
        division_set_prices(prices);
    }
    struct walk walk = {
        .tree = &source->database->tree, .visit = visit, .context = context, .prices = prices};
    bool done = trace_read(source->database, thread, source->profiles.items[0].window,
                           take_interval, &walk, error);
    leave_down_to(&walk, 0);
    array_free(&walk.entered);
    array_free(&walk.path);
    return done;
}

char *timeline_process_name(const struct db_run *run, uint32_t index)
{
    const struct db_process *process = &run->processes.items[index];
    int32_t rank = run->ranks.items[process->rank].number;
    AUTO_FREE char *role = rank < 0 ? xstrdup("no rank") : xasprintf("rank %" PRId32, rank);
    return xasprintf("%s: %s, pid %" PRIu32 " on %s", role, path_base_name(process->program),
                     process->pid, run->hosts.items[process->host]);
}

char *timeline_thread_name(const struct db_run *run, uint32_t index)
{
    const struct db_thread *thread = &run->threads.items[index];
    if (thread->role == DB_THREAD_REMAINDER)
        return xstrdup("brief threads");
    if (thread->role == DB_THREAD_QUEUE)
        return xstrdup(thread->name);
    return *thread->name ? xasprintf("thread %" PRIu32 " (%s)", thread->number, thread->name)
                         : xasprintf("thread %" PRIu32, thread->number);
}
