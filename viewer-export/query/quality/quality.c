#include "query/quality/quality.h"

#include "base/file.h"
#include "base/text.h"
#include "elf/names.h"
#include "measurement/gpu.h"
#include "measurement/sampling_limits.h"
#include "output/quantity.h"
#include "query/frames/activity.h"
#include "query/frames/python.h"
#include "query/quality/pauses.h"
#include "query/quality/spe.h"
#include "query/source/lines.h"
#include "query/time/window.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* From where on a flaw matters. docs/kview.md lists these. */
enum {
    ENOUGH_SAMPLES = 400,
    FLAWED_SAMPLES_PERCENT = 1,
    PLACEHOLDER_PERCENT = 2,
    WITHOUT_LINES_PERCENT = 20,
    UNNAMED_FUNCTIONS = 6, /* with that much each; a thin main over a library has fewer */
    MISSING_MODULES_PERCENT = 2,
    HELPERS_PERCENT = 10,
    INTERPRETED_PERCENT = 20,
    LOW_RATE_PERCENT = 80,
    SAMPLES_TO_JUDGE_RATE = 50,
    PLACEHOLDERS = PLACEHOLDER_SAMPLER + 1,
};

static const double NANOSECONDS_A_SECOND = 1e9;

void quality_add(struct quality *quality, const char *kind, bool distorts, char *problem,
                 const char *remedy)
{
    *array_push(&quality->concerns) =
        (struct concern){kind, distorts, problem, remedy ? xstrdup(remedy) : NULL};
}

static struct quantity share(uint64_t part, uint64_t whole)
{
    return quantity_percent((double)part, (double)whole);
}

static bool reaches(uint64_t part, uint64_t whole, unsigned percent)
{
    return part > 0 && (double)part * 100 >= (double)whole * percent;
}

/* A database does not say what kind of event a count is. The strictest limit that its period meets
 * is safe. */
static uint64_t shortest_period(const struct db_metric *metric)
{
    uint64_t period = metric_period(metric);
    if (metric->unit == UNIT_NANOSECONDS)
        return SHORTEST_PERIOD_NS;
    if (metric->flags & METRIC_ESTIMATED_PATHS)
        return SHORTEST_FOR_ANY_SPE;
    return period >= SHORTEST_FOR_CYCLES     ? SHORTEST_FOR_CYCLES
           : period >= SHORTEST_FOR_HARDWARE ? SHORTEST_FOR_HARDWARE
                                             : 1;
}

/* What follows krun's @ for five times the samples; NULL if krun might refuse it. */
static char *finer_sampling(const struct db_metric *metric)
{
    const uint64_t times = 5;
    uint64_t rate = metric_rate(metric), period = metric_period(metric) / times;
    if (rate)
        return rate <= FASTEST_RATE / times ? xasprintf("f%" PRIu64, rate * times) : NULL;
    if (period < shortest_period(metric))
        return NULL;
    return xasprintf("%" PRIu64, metric_is_timer(metric) ? period / 1000 : period);
}

static char *more_samples_remedy(const struct db_metric *metric)
{
    AUTO_FREE char *finer = finer_sampling(metric);
    if (!finer)
        return xstrdup("Measure a longer run.");
    const char *event = metric->flags & METRIC_ESTIMATED_PATHS ? "spe" : metric->name;
    size_t suffix = text_ends_with(event, METRIC_PLUS_SUFFIX)    ? strlen(METRIC_PLUS_SUFFIX)
                    : text_ends_with(event, METRIC_MINUS_SUFFIX) ? strlen(METRIC_MINUS_SUFFIX)
                                                                 : 0;
    return xasprintf("Measure a longer run, or sample more often: krun -e %.*s@%s",
                     (int)(strlen(event) - suffix), event, finer);
}

static char *describe_sampling(const struct db_metric *metric)
{
    uint64_t rate = metric_rate(metric);
    return rate ? xasprintf("%s time%s a second", quantity_count(rate).text, plural(rate))
                : xasprintf("once in %s", quantity_of(metric->unit, (double)metric->period).text);
}

static bool samples_every_event(const struct db_metric *metric)
{
    return metric_period(metric) == 1;
}

static bool was_delayed(const struct db_run *run)
{
    for (size_t i = 0; i < run->launches.count; i++)
        if (run->launches.items[i].delay_ns > 0)
            return true;
    return false;
}

static void explain_no_samples(struct quality *quality, const struct profile *profile)
{
    const struct db_metric *metric = profile->metric;
    struct quantity used = quantity_of(metric->unit, (double)profile->total);
    AUTO_FREE char *sampling = describe_sampling(metric);
    if (metric->flags & METRIC_EXACT) {
        quality_add(quality, "no-samples", true,
                    xasprintf("The chosen threads have no %s.", metric->name),
                    "Choose other threads, or another metric.");
    } else if (metric->counts.taken > 0 && profile->windowed) {
        window_explain_no_samples(quality, profile);
    } else if (metric->counts.taken > 0) {
        quality_add(
            quality, "no-samples", true,
            xasprintf("The chosen threads have no samples: they used %s of %s, and a thread is "
                      "sampled %s.",
                      used.text, metric->name, sampling),
            "Choose other threads, or leave out --rank and --thread.");
    } else if (samples_every_event(metric) && metric->total == 0) {
        quality_add(quality, "no-samples", true,
                    xasprintf("The run had no %s while it was measured.", metric->name), NULL);
    } else if (was_delayed(profile->run)) {
        quality_add(
            quality, "no-samples", true,
            xstrdup(
                "The run has no samples: it did too little after the delay that krun was given."),
            "Measure it with a shorter delay.");
    } else {
        AUTO_FREE char *remedy = more_samples_remedy(metric);
        quality_add(
            quality, "no-samples", true,
            xasprintf("The run was too short to have samples: it used %s of %s, and a thread is "
                      "sampled %s.",
                      used.text, metric->name, sampling),
            remedy);
    }
}

static void assess_sample_count(struct quality *quality, const struct profile *profile)
{
    uint64_t taken = profile->counts.taken;
    quality->no_samples = taken == 0 && (profile->metric->period > 0 || profile->total == 0);
    if (quality->no_samples) {
        explain_no_samples(quality, profile);
    } else if (taken > 0 && taken < ENOUGH_SAMPLES && !samples_every_event(profile->metric)) {
        /* The 95% interval of a binomial share, at its widest. */
        double points = ceil(100 * 1.96 * sqrt(0.25 / (double)taken));
        AUTO_FREE char *remedy = more_samples_remedy(profile->metric);
        quality_add(quality, "few-samples", true,
                    xasprintf("With only %s sample%s, a percentage may be off by %.0f points.",
                              quantity_count(taken).text, plural(taken), points),
                    remedy);
    }
}

static void assess_endings(struct quality *quality, const struct profile *profile)
{
    const struct db_run *run = profile->run;
    size_t threads = 0, stopped = 0, signalled = 0;
    uint32_t signal_number = 0;
    for (size_t t = 0; t < run->threads.count; t++) {
        const struct db_thread *thread = &run->threads.items[t];
        if (!profile_has_thread(profile, t) || thread->role == DB_THREAD_REMAINDER ||
            thread->role == DB_THREAD_QUEUE)
            continue;
        const struct db_rank *rank = thread_rank(run, t);
        threads++;
        quality->threads_cut_short += thread->ending == ENDING_NONE;
        stopped +=
            thread->ending == ENDING_STOPPED && !run->launches.items[rank->launch].duration_ns;
        if (thread->ending == ENDING_SIGNAL && signalled++ == 0)
            signal_number = thread->signal;
    }
    struct quantity all = quantity_count(threads);
    if (quality->threads_cut_short)
        quality_add(
            quality, "cut-short", true,
            xasprintf("%s of %s thread%s cut short (killed, or still running at the merge): the "
                      "last samples are missing.",
                      quantity_count(quality->threads_cut_short).text, all.text, plural(threads)),
            "If the job has ended since, merge again with --force.");
    if (stopped)
        quality_add(
            quality, "stopped-early", true,
            xasprintf("Measurement stopped early in %s of %s thread%s, and the program ran on.",
                      quantity_count(stopped).text, all.text, plural(threads)),
            "Look for krun's message in the job's error output; a full disk is the usual cause.");
    if (signalled)
        quality_add(
            quality, "fatal-signal", false,
            xasprintf("Signal %u ended %s of %s thread%s. No sample was lost, but the program may "
                      "not have finished.",
                      signal_number, quantity_count(signalled).text, all.text, plural(threads)),
            NULL);
}

static const char *partial_paths_remedy(const struct total costs[PLACEHOLDERS])
{
    if (costs[PLACEHOLDER_DEEP_STACK].inclusive > costs[PLACEHOLDER_PARTIAL].inclusive / 2)
        return "Most are stacks too deep to walk, whose inner frames are right.";
    return "See where with 'kview top-down --function \"<partial>\"', and build that code with "
           "-fasynchronous-unwind-tables, or for perf with -fno-omit-frame-pointer.";
}

static void assess_flawed_samples(struct quality *quality, const struct sample_counts *counts,
                                  const struct total costs[PLACEHOLDERS])
{
    uint64_t due = counts->taken + counts->dropped;
    if (reaches(counts->dropped, due, FLAWED_SAMPLES_PERCENT))
        quality_add(quality, "dropped-samples", true,
                    xasprintf("%s of the samples were dropped; their cost went to the next sample.",
                              share(counts->dropped, due).text),
                    "Sample less often, with krun -e EVENT@PERIOD.");
    if (reaches(counts->partial, counts->taken, FLAWED_SAMPLES_PERCENT))
        quality_add(
            quality, "partial-paths", true,
            xasprintf("%s of the samples have partial call paths, so their callers' inclusive "
                      "costs are too low.",
                      share(counts->partial, counts->taken).text),
            partial_paths_remedy(costs));
    if (reaches(counts->guessed, counts->taken, FLAWED_SAMPLES_PERCENT))
        quality_add(
            quality, "guessed-paths", true,
            xasprintf("%s of the samples passed through code with no unwind tables, where callers "
                      "were guessed and may be missing.",
                      share(counts->guessed, counts->taken).text),
            "Build that code with -fasynchronous-unwind-tables.");
    if (counts->coarsened > 0)
        quality_add(quality, "coarsened-paths", true,
                    xasprintf("%s of the samples lost frames when the sampler reached its "
                              "memory cap.",
                              share(counts->coarsened, counts->taken).text),
                    "Raise the cap with krun --memory, or sample less often.");
}

static void sum_placeholders(const struct profile *profile, struct total costs[PLACEHOLDERS])
{
    const struct db_tree *tree = profile->tree;
    AUTO_FREE struct total *totals = totals_by_function(profile);
    for (size_t f = 0; f < tree->functions.count; f++) {
        uint32_t placeholder = tree->functions.items[f].placeholder;
        if (placeholder != 0 && placeholder < PLACEHOLDERS)
            costs[placeholder] = totals[f];
    }
}

static void assess_placeholders(struct quality *quality, const struct profile *profile,
                                const struct total costs[PLACEHOLDERS])
{
    static const struct {
        enum placeholder placeholder;
        const char *kind, *where, *remedy;
    } known[] = {
        {PLACEHOLDER_DEEP_STACK, "deep-stacks", "in stacks too deep to walk to their start",
         "Use the flat and bottom-up views, which need only the inner frames."},
        {PLACEHOLDER_UNKNOWN_CODE, "unknown-code", "in code outside every binary, such as a JIT's",
         "The bottom-up view shows what calls it."},
        {PLACEHOLDER_START_UP, "start-up", "in loading the program, before sampling began",
         "Measure a longer run if that is not typical."},
        {PLACEHOLDER_NOT_SAMPLED, "brief-threads", "in threads too short for a sample",
         "Reuse threads, or sample more often with krun -e EVENT@PERIOD."},
        {PLACEHOLDER_THREAD_OVERHEAD, "thread-overhead", "outside every sampled thread",
         "Starting and ending threads is the usual cause: reuse them."},
        {PLACEHOLDER_SAMPLER, "sampler",
         "the sampler's own, in writing its files and wrapping calls",
         "Sample less often or with fewer events, or give krun -o a faster file system."},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        const struct total *total = &costs[known[i].placeholder];
        /* What unknown code calls is known. */
        bool own_only = known[i].placeholder == PLACEHOLDER_UNKNOWN_CODE;
        uint64_t cost = own_only ? total->exclusive : total->inclusive;
        /* In a short run the sampler's cost is that of its first write, whatever the rate. */
        bool short_run =
            known[i].placeholder == PLACEHOLDER_SAMPLER && profile->counts.taken < ENOUGH_SAMPLES;
        if (reaches(cost, profile->total, PLACEHOLDER_PERCENT))
            quality_add(quality, known[i].kind, false,
                        xasprintf("%s of the cost is %s.", share(cost, profile->total).text,
                                  known[i].where),
                        short_run ? "Measure a longer run." : known[i].remedy);
    }
}

/* Beneath a function, <krun> has samples. */
static uint64_t cost_without_samples(const struct profile *profile)
{
    const struct db_tree *tree = profile->tree;
    uint64_t cost = 0;
    for (uint32_t c = 1; c < tree->contexts.count; c = tree->contexts.items[c].end) {
        uint32_t placeholder = context_function(tree, c)->placeholder;
        if (placeholder >= PLACEHOLDER_START_UP && placeholder <= PLACEHOLDER_SAMPLER)
            cost += profile->inclusive[c];
    }
    return cost;
}

static void assess_rate(struct quality *quality, const struct profile *profile)
{
    const struct db_metric *metric = profile->metric;
    double sampled = (double)profile->total - (double)cost_without_samples(profile);
    if (sampled <= 0 || profile->counts.taken == 0)
        return;
    double asked = (double)metric_period(metric);
    double achieved = quality->achieved_period = sampled / (double)profile->counts.taken;
    if (asked == 0 || sampled < asked * SAMPLES_TO_JUDGE_RATE ||
        100 * asked >= LOW_RATE_PERCENT * achieved)
        return;
    char *problem = metric->unit == UNIT_NANOSECONDS
                        ? xasprintf("%.0f samples a second were asked for, and %.0f achieved.",
                                    NANOSECONDS_A_SECOND / asked, NANOSECONDS_A_SECOND / achieved)
                        : xasprintf("A sample every %s was asked for, and one every %s achieved.",
                                    quantity_of(metric->unit, asked).text,
                                    quantity_of(metric->unit, achieved).text);
    quality_add(
        quality, "low-rate", false, problem,
        "Totals are right, but small costs are less sure: measure a longer run to make up for it.");
}

/* Under REALTIME, a helper that sleeps throughout costs as much as a thread that works. */
static void assess_helpers(struct quality *quality, const struct profile *profile)
{
    uint64_t cost = profile_helper_cost(profile);
    if (!profile->selection.threads && reaches(cost, profile->total, HELPERS_PERCENT))
        quality_add(
            quality, "helper-threads", false,
            xasprintf(
                "%s of the cost is in threads that MPI or another runtime started for itself.",
                share(cost, profile->total).text),
            "See the main threads alone with --thread 0.");
}

static void assess_gpu_records(struct quality *quality, const struct profile *profile)
{
    const struct db_run *run = profile->run;
    for (size_t m = 0; m < run->metrics.count; m++) {
        uint64_t dropped = run->metrics.items[m].total;
        if (dropped && strcmp(run->metrics.items[m].name, GPU_METRIC_DROPPED) == 0)
            quality_add(quality, "gpu-dropped", true,
                        xasprintf("The GPU metrics lack %s GPU operation%s, for want of a record.",
                                  quantity_count(dropped).text, plural(dropped)),
                        "Have the program wait for its devices before it exits.");
    }
}

static void assess_launches(struct quality *quality, const struct profile *profile)
{
    size_t all = profile->run->launches.count;
    if (profile->launches_left_out)
        quality_add(
            quality, "unmeasured-launches", true,
            xasprintf("%s was measured in only %zu of the %zu launches, and the rest are left out.",
                      profile->metric->name, all - profile->launches_left_out, all),
            "See those with another --metric.");
}

/* With no bounds to go by, a function there falls apart into a row for each address. */
static bool missing_modules_matter(const struct profile *profile)
{
    AUTO_FREE uint64_t *costs = costs_without_lines(profile);
    uint64_t cost = 0;
    for (size_t m = 0; m < profile->tree->modules.count; m++)
        if (profile->tree->modules.items[m].detail == DB_MODULE_MISSING)
            cost += costs[m];
    return reaches(cost, profile->total, MISSING_MODULES_PERCENT);
}

static void add_warnings(struct quality *quality, const struct profile *profile)
{
    const struct db_run *run = profile->run;
    bool scattered = run->warnings.count > 0 && missing_modules_matter(profile);
    static const char *const kinds[] = {[DB_WARNING_DAMAGED_FILE] = "damaged-file",
                                        [DB_WARNING_UNREADABLE_FILE] = "unreadable-file",
                                        [DB_WARNING_MISSING_RANKS] = "missing-ranks",
                                        [DB_WARNING_MISSING_MODULE] = "missing-module",
                                        [DB_WARNING_NEWER_SOURCE] = "newer-source",
                                        [DB_WARNING_BAD_STRUCTURE] = "bad-structure"};
    for (size_t i = 0; i < run->warnings.count; i++) {
        const struct db_warning *warning = &run->warnings.items[i];
        bool known = (size_t)warning->kind < COUNT_OF(kinds) && kinds[warning->kind];
        bool lost_data = warning->kind == DB_WARNING_DAMAGED_FILE ||
                         warning->kind == DB_WARNING_UNREADABLE_FILE ||
                         warning->kind == DB_WARNING_MISSING_RANKS;
        quality_add(quality, known ? kinds[warning->kind] : "merge-warning",
                    lost_data || (scattered && warning->kind == DB_WARNING_MISSING_MODULE),
                    xstrdup(warning->text), NULL);
    }
}

/* Gives the interpreter's module if it points to --python, and otherwise DB_NONE. */
static uint32_t assess_python(struct quality *quality, const struct profile *profile,
                              const struct total *totals)
{
    const struct db_tree *tree = profile->tree;
    if (python_was_read(tree))
        return DB_NONE;
    for (size_t f = 0; f < tree->functions.count; f++) {
        if (!reaches(totals[f].inclusive, profile->total, INTERPRETED_PERCENT) ||
            !python_is_evaluator(&tree->functions.items[f]))
            continue;
        quality_add(quality, "no-python", false,
                    xasprintf("%s of the cost is under Python's interpreter.",
                              share(totals[f].inclusive, profile->total).text),
                    "Measure with krun --python to see the script's functions and lines.");
        return tree->functions.items[f].module;
    }
    return DB_NONE;
}

/* A library's inner functions often have no symbol, but its exported ones tell what they are for.
 * Nothing does in a stripped program. */
static void assess_symbols(struct quality *quality, const struct profile *profile,
                           const struct total *totals, uint32_t interpreter)
{
    const struct db_tree *tree = profile->tree;
    AUTO_FREE uint32_t *unnamed = xcalloc(tree->modules.count, sizeof *unnamed);
    for (size_t f = 0; f < tree->functions.count; f++) {
        const struct db_function *function = &tree->functions.items[f];
        if (function->module == DB_NONE || function->module == interpreter ||
            !symbol_is_by_address(function->name) ||
            !reaches(totals[f].inclusive, profile->total, WITHOUT_LINES_PERCENT))
            continue;
        const struct db_module *module = &tree->modules.items[function->module];
        const char *name = path_base_name(module->path);
        if (module->detail == DB_MODULE_MISSING || strstr(name, ".so") ||
            ++unnamed[function->module] < UNNAMED_FUNCTIONS)
            continue;
        quality_add(quality, "no-symbols", false,
                    xasprintf("%s is stripped, so its functions are shown by address.", name),
                    "Install its debug package or set DEBUGINFOD_URLS, then run kstruct on "
                    "the measurements and merge again with --force.");
        return;
    }
}

/* Names only the costliest such module. One that is missing has the merger's warning, and
 * lines would not explain the time that MPI spends waiting. */
static void assess_lines(struct quality *quality, const struct profile *profile,
                         uint32_t interpreter)
{
    const struct db_tree *tree = profile->tree;
    AUTO_FREE uint64_t *costs = costs_without_lines(profile);
    const struct db_module *worst = NULL;
    uint64_t cost = 0;
    for (size_t m = 0; m < tree->modules.count; m++) {
        enum db_module_detail detail = tree->modules.items[m].detail;
        if (costs[m] > cost && detail != DB_MODULE_MISSING && detail != DB_MODULE_LABELS &&
            m != interpreter && !module_is_mpis(path_base_name(tree->modules.items[m].path))) {
            cost = costs[m];
            worst = &tree->modules.items[m];
        }
    }
    if (!worst || !reaches(cost, profile->total, WITHOUT_LINES_PERCENT))
        return;
    bool analysed = worst->detail == DB_MODULE_STRUCTURE;
    quality_add(quality, analysed ? "no-debug-information" : "no-structure", false,
                xasprintf("%s of the cost is in %s and has no source lines.",
                          share(cost, profile->total).text, path_base_name(worst->path)),
                analysed
                    ? "Build it with -g, or install its debug package."
                    : "Run kstruct on the measurement directory, and merge again with --force.");
}

void quality_assess(struct quality *quality, const struct profile *profile)
{
    *quality = (struct quality){0};
    struct total placeholders[PLACEHOLDERS] = {0};
    sum_placeholders(profile, placeholders);
    bool from_spe = profile->metric->flags & METRIC_ESTIMATED_PATHS;
    /* Of a run without samples, the pause is the likeliest cause. */
    bool is_empty = profile->metric->counts.taken == 0 && profile->total == 0;
    if (is_empty && pauses_assess(quality, profile)) {
        quality->no_samples = true;
        return;
    }
    if (profile->windowed && profile->counts.taken > 0)
        window_assess(quality, profile);
    if (from_spe && profile->counts.taken == 0)
        spe_quality_explain_no_records(quality, profile);
    else
        assess_sample_count(quality, profile);
    assess_endings(quality, profile);
    if (from_spe)
        spe_quality_assess(quality, profile);
    else
        assess_flawed_samples(quality, &profile->counts, placeholders);
    assess_launches(quality, profile);
    assess_gpu_records(quality, profile);
    if (!is_empty)
        pauses_assess(quality, profile);
    add_warnings(quality, profile);
    if (quality->no_samples)
        return;
    if (!from_spe && !profile->windowed)
        assess_rate(quality, profile);
    if (profile->metric->flags & METRIC_SMALL_BLOCKS_ESTIMATED)
        quality_add(quality, "small-blocks", false,
                    xstrdup("After a process's first 2,048 small blocks, their bytes are an "
                            "estimate, in steps of up to 512 KiB."),
                    "Trust a figure of a few steps only as a hint.");
    assess_placeholders(quality, profile, placeholders);
    assess_helpers(quality, profile);
    AUTO_FREE struct total *totals = totals_by_function(profile);
    uint32_t interpreter = assess_python(quality, profile, totals);
    assess_symbols(quality, profile, totals, interpreter);
    assess_lines(quality, profile, interpreter);
}

const struct concern *quality_incompleteness(const struct quality *quality)
{
    static const char *const kinds[] = {"missing-ranks", "unreadable-file", "damaged-file",
                                        "stopped-early", "cut-short",       "fatal-signal"};
    for (size_t k = 0; k < COUNT_OF(kinds); k++)
        for (size_t i = 0; i < quality->concerns.count; i++)
            if (strcmp(quality->concerns.items[i].kind, kinds[k]) == 0)
                return &quality->concerns.items[i];
    return NULL;
}

const struct concern *quality_caveat(const struct quality *quality)
{
    const struct concern *loss = quality_incompleteness(quality);
    if (loss && loss->distorts && !quality->no_samples)
        return loss;
    for (size_t i = 0; i < quality->concerns.count; i++) {
        const struct concern *concern = &quality->concerns.items[i];
        if (concern->distorts && strcmp(concern->kind, "few-samples") != 0)
            return concern;
    }
    return NULL;
}

void quality_free(struct quality *quality)
{
    for (size_t i = 0; i < quality->concerns.count; i++) {
        free(quality->concerns.items[i].problem);
        free(quality->concerns.items[i].remedy);
    }
    array_free(&quality->concerns);
}
