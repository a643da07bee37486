#include "launcher/events/plan.h"

#include "base/memory.h"
#include "base/text.h"
#include "launcher/events/events.h"
#include "launcher/events/sum.h"
#include "measurement/sampling_limits.h"
#include "perf_events/attributes.h"
#include "perf_events/open.h"
#include "perf_events/sampled_registers.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { DEFAULT_RATE = 200, BEST_PRECISION = 3 };

struct plan {
    struct named_event event;
    uint32_t column, traits, factor;
    const char *only_on; /* a kind of core, or NULL */
    struct core_kind kinds[MOST_CORE_KINDS];
    size_t count;
    struct counter_setting counters[2 * MOST_CORE_KINDS];
};

/* Cycles and instructions, by any of their names. Intel's MEM_INST_RETIRED and kin are rarer. */
static bool is_frequent(const char *name)
{
    static const char *const words[] = {"cycles",       "clk_unhalted", "instructions",
                                        "inst_retired", "_cyc",         "tot_ins"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(name, words[i]) && !strcasestr(name, "_inst_"))
            return true;
    return false;
}

static bool set_period(struct plan *plan, const char *text, struct error *error)
{
    struct perf_event_attr *attributes = &plan->event.attributes;
    const char *name = plan->event.name;
    bool is_time = plan->traits & COUNTER_OF_TIME;
    bool is_rare = attributes->type == PERF_TYPE_SOFTWARE && !is_time;
    bool is_rate = text ? *text == 'f' || *text == 'F' : !is_rare;
    uint64_t number = is_rare ? 1 : DEFAULT_RATE;
    if (text && (!text_to_u64(text + is_rate, &number) || !number || number > INT64_MAX))
        return fail(error,
                    "'%s' is not a period or rate for %s; write a number of events, as in "
                    "%s@1000000, or samples a second, as in %s@f200",
                    text, name, name, name);
    unsigned shortest = is_rare             ? 1
                        : is_time           ? SHORTEST_PERIOD_NS
                        : is_frequent(name) ? SHORTEST_FOR_CYCLES
                                            : SHORTEST_FOR_HARDWARE;
    if (is_rate ? number > FASTEST_RATE : number < shortest)
        return fail(error,
                    "%s@%s would leave the program too little time; the limits are %s@%u%s and "
                    "%s@f%d",
                    name, text, name, shortest, is_time ? " (nanoseconds)" : "", name,
                    FASTEST_RATE);
    attributes->freq = is_rate && !is_time;
    attributes->sample_period = is_rate && is_time ? 1000000000 / number : number;
    return true;
}

static void set_contents(struct plan *plan)
{
    struct perf_event_attr *attributes = &plan->event.attributes;
    if (perf_is_clock(attributes))
        plan->traits |= COUNTER_OF_TIME;
    attributes->size = sizeof *attributes;
    attributes->exclude_hv = attributes->use_clockid = 1;
    attributes->clockid = CLOCK_MONOTONIC;
    attributes->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes->sample_regs_user = SAMPLED_REGISTER_MASK;
    attributes->sample_type =
        PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER;
    if (perf_is_fault(attributes)) {
        plan->traits |= COUNTER_OF_FAULTS;
        attributes->sample_type |= PERF_SAMPLE_ADDR;
    }
}

/* The kernel does not say which events have addresses. Intel's all have one of these names. */
static bool is_memory_event(const char *name)
{
    return (strcasestr(name, "mem-") || strcasestr(name, "mem_") || strcasestr(name, "ldlat")) &&
           sysfs_offers_precision();
}

/* Settles on the best precision on offer. Gives 0, or the errno of the plainest attempt. */
static int try_counter(struct perf_event_attr *attributes, bool wants_addresses)
{
    uint64_t plain = attributes->sample_type;
    for (int precision = attributes->type == PERF_TYPE_SOFTWARE ? 0 : BEST_PRECISION;;
         precision--) {
        attributes->precise_ip = precision & BEST_PRECISION;
        attributes->sample_type = plain;
        if (precision && wants_addresses)
            attributes->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
        int cause = perf_try(*attributes);
        if (!cause || !precision)
            return cause;
    }
}

static int add_counter(struct plan *plan, struct perf_event_attr attributes)
{
    attributes.pinned = (plan->traits & COUNTER_OF_SOME_CORES) != 0;
    int cause = try_counter(&attributes, is_memory_event(plan->event.name));
    if (!cause)
        plan->counters[plan->count++] =
            (struct counter_setting){plan->column, plan->traits, attributes, plan->factor};
    return cause;
}

static int add_mode(struct plan *plan, size_t kind_count, bool in_kernel)
{
    struct perf_event_attr attributes = plan->event.attributes;
    attributes.exclude_user = in_kernel;
    attributes.exclude_kernel = !in_kernel;
    if (in_kernel) {
        attributes.sample_type |= PERF_SAMPLE_STACK_USER;
        attributes.sample_stack_user = SAMPLED_STACK_SIZE;
    }
    /* These two are counted once a fault is dealt with, when a signal can no longer restart it. */
    if (!in_kernel && perf_is_software(&attributes, PERF_COUNT_SW_PAGE_FAULTS)) {
        attributes.config = PERF_COUNT_SW_PAGE_FAULTS_MIN;
        int cause = add_counter(plan, attributes);
        attributes.config = PERF_COUNT_SW_PAGE_FAULTS_MAJ;
        return cause ? cause : add_counter(plan, attributes);
    }
    if (!kind_count || plan->only_on || !(plan->traits & COUNTER_OF_SOME_CORES))
        return add_counter(plan, attributes);
    int cause = 0;
    for (size_t i = 0; !cause && i < kind_count; i++) {
        attributes.config = plan->event.attributes.config | (uint64_t)plan->kinds[i].type
                                                                << PMU_TYPE_SHIFT;
        cause = add_counter(plan, attributes);
    }
    return cause;
}

/* Time on another kind of core looks like time spent waiting for a counter, so nothing is scaled
 * on such a processor. Generic events are counted on every kind, and others on their own. */
static size_t consider_cores(struct plan *plan)
{
    unsigned type = plan->event.attributes.type;
    size_t count = type == PERF_TYPE_SOFTWARE ? 0 : sysfs_core_kinds(plan->kinds);
    for (size_t i = 0; i < count; i++)
        if (plan->kinds[i].type == type)
            plan->only_on = plan->kinds[i].name;
    if (count && type == PERF_TYPE_RAW && !plan->only_on)
        plan->only_on = "one kind of core";
    if (count && (plan->only_on || type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE))
        plan->traits |= COUNTER_OF_SOME_CORES;
    return count;
}

/* The kernel lowers this by itself when samples take too long. */
static uint64_t fastest_allowed_rate(void)
{
    char line[32] = "";
    FILE *file = fopen("/proc/sys/kernel/perf_event_max_sample_rate", "re");
    bool has_line = file && fgets(line, sizeof line, file);
    if (file)
        fclose(file);
    return has_line ? strtoull(line, NULL, 10) : UINT64_MAX;
}

static const char *reason_for(int cause)
{
    switch (cause) {
    case ENOENT:
    case ENODEV:
        return "this processor does not have it; see 'krun --list-events'";
    case EOPNOTSUPP:
        return "this processor can count it, but not sample it; see 'krun --list-events'";
    case EBUSY:
        return "another tool has the counters to itself; end that tool, or use CPUTIME";
    case EMFILE:
    case ENFILE:
        return "no file descriptor is free; raise 'ulimit -n'";
    default:
        return "the kernel does not sample it for a thread; see 'krun --list-events'";
    }
}

static bool refuse(const struct plan *plan, int cause, bool in_kernel, struct error *error)
{
    const char *name = plan->event.name;
    if (perf_is_forbidden(cause))
        return fail(error,
                    "cannot sample %s: %s needs kernel.perf_event_paranoid at %d or less, and a "
                    "container that allows perf_event_open; %s needs neither",
                    name, in_kernel ? "counting in the kernel" : "it", in_kernel ? 1 : 2,
                    perf_is_only_in_kernel(&plan->event.attributes)
                        ? "REALTIME shows where threads block, and"
                        : "CPUTIME");
    const struct perf_event_attr *attributes = &plan->event.attributes;
    if (cause == EINVAL && attributes->freq && attributes->sample_freq > fastest_allowed_rate())
        return fail(error,
                    "cannot sample %s that often: kernel.perf_event_max_sample_rate is %llu; use "
                    "%s@f%llu, or raise it",
                    name, (unsigned long long)fastest_allowed_rate(), name,
                    (unsigned long long)fastest_allowed_rate());
    bool is_of_core = attributes->type == PERF_TYPE_HARDWARE ||
                      attributes->type == PERF_TYPE_HW_CACHE || attributes->type == PERF_TYPE_RAW;
    if (is_of_core && perf_lacks_hardware())
        return fail(error,
                    "cannot sample %s: this machine shows no hardware counters, as most virtual "
                    "machines do not; use CPUTIME, or see 'krun --list-events'",
                    name);
    return fail(error, "cannot sample %s: %s", name, reason_for(cause));
}

static bool make_plan(struct plan *plan, const struct event_term *term, const char *period,
                      struct error *error)
{
    struct perf_event_attr *attributes = &plan->event.attributes;
    plan->event = term->event;
    plan->factor = (uint32_t)abs(term->factor);
    set_contents(plan);
    if (!set_period(plan, period, error))
        return false;
    size_t kind_count = consider_cores(plan);
    int cause = 0;
    if (!attributes->exclude_user && !perf_is_only_in_kernel(&plan->event.attributes) &&
        (cause = add_mode(plan, kind_count, false)))
        return refuse(plan, cause, false, error);
    size_t user_count = plan->count;
    if (!attributes->exclude_kernel && (cause = add_mode(plan, kind_count, true))) {
        plan->count = user_count;
        attributes->exclude_kernel = 1;
    }
    return plan->count || refuse(plan, cause, true, error);
}

static char *describe_filter(const struct plan *plan)
{
    const struct perf_event_attr *attributes = &plan->event.attributes;
    const char *mode = attributes->exclude_kernel ? "user mode"
                       : attributes->exclude_user ? "kernel mode"
                                                  : "";
    return plan->only_on ? xasprintf("%s%son %s", mode, *mode ? " " : "", plan->only_on)
                         : xstrdup(mode);
}

/* One metric, of the terms whose factors have that sign. */
static bool add_terms(struct settings *settings, const struct event_sum *sum, int sign,
                      const char *suffix, const char *period, struct error *error)
{
    uint64_t *count = &settings->numbers.counter_count, first = *count;
    uint32_t column = first ? settings->counters[first - 1].column + 1 : FIRST_EVENT_COLUMN;
    struct plan plan = {0};
    for (const struct event_term *term = sum->terms; term < sum->terms + sum->count; term++) {
        if (term->factor * sign < 0)
            continue;
        plan = (struct plan){.column = column};
        if (!make_plan(&plan, term, period, error))
            return false;
        if (column == EVENT_COLUMNS_END || *count + plan.count > MOST_COUNTERS)
            return fail(error, "a run has at most %d perf events; leave %s for another run",
                        MOST_PERF_EVENTS, plan.event.name);
        memcpy(&settings->counters[*count], plan.counters, plan.count * sizeof *plan.counters);
        *count += plan.count;
        if ((plan.traits ^ settings->counters[first].traits) & COUNTER_OF_TIME)
            return fail(error, "%s adds times to counts; sample its parts", plan.event.name);
    }
    AUTO_FREE char *filter = describe_filter(&plan);
    AUTO_FREE char *name = xasprintf("%s%s", plan.event.name, suffix);
    struct measured_metric metric = {name,
                                     plan.traits & COUNTER_OF_TIME ? UNIT_NANOSECONDS : UNIT_COUNT,
                                     plan.event.attributes.sample_period,
                                     plan.event.attributes.freq ? METRIC_BY_RATE : 0, filter};
    return events_add_metric(settings, &metric, column, error);
}

bool perf_plan_event(struct settings *settings, const char *name, const char *period,
                     struct error *error)
{
    struct event_sum sum;
    if (!sum_resolve(name, &sum, error))
        return false;
    /* No cost is negative, so a difference is two metrics, which kview subtracts. */
    for (size_t i = 0; i < sum.count; i++)
        if (sum.terms[i].factor < 0)
            return add_terms(settings, &sum, 1, METRIC_PLUS_SUFFIX, period, error) &&
                   add_terms(settings, &sum, -1, METRIC_MINUS_SUFFIX, period, error);
    return add_terms(settings, &sum, 1, "", period, error);
}

static void list_event(const char *name, const char *meaning, void *context)
{
    (void)context;
    struct plan plan = {0};
    struct event_sum sum;
    struct error ignored;
    if (!sum_resolve(name, &sum, &ignored))
        return;
    for (size_t i = 0; i < sum.count; i++) {
        plan = (struct plan){0};
        if (!make_plan(&plan, &sum.terms[i], NULL, &ignored))
            return;
    }
    AUTO_FREE char *filter = describe_filter(&plan);
    bool is_rare = !plan.event.attributes.freq && !(plan.traits & COUNTER_OF_TIME);
    printf("%-24s %-8s %-8s %s%s%s%s%s\n", name, is_rare ? "@1" : "@f200",
           is_rare ? "@1" : "@f10000", meaning,
           plan.counters[0].attributes.precise_ip && sysfs_offers_precision() ? " (precise)" : "",
           *filter ? " (" : "", filter, *filter ? " only)" : "");
}

void perf_list_events(void)
{
    builtin_events_visit(list_event, NULL);
    sysfs_events_visit(list_event, NULL);
    libpfm_events_visit(list_event, NULL);
    papi_visit(list_event, NULL);
}
