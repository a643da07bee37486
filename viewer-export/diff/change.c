#include "diff/change.h"

#include "base/text.h"

#include <math.h>

static const double DEVIATIONS = 3;

/* A clock or a counter knows its total, and only the division of that is left to chance.
 * SPE and allocations are drawn at random, so their totals vary too. */
static bool total_is_drawn(const struct db_metric *metric)
{
    return metric->flags & METRIC_ESTIMATED_PATHS || metric->unit == UNIT_BYTES;
}

/* The noise of weights[B] * B - weights[A] * A. It is worked out as if that were truly 0, from both
 * runs' costs, so that a run with no sample in a place is not taken to be sure of it. */
static double noise_of(const struct comparison *comparison, const uint64_t costs[SIDES],
                       const double weights[SIDES])
{
    double cost = 0, share = 0, variance = 0;
    for (enum side side = 0; side < SIDES; side++) {
        uint64_t total = comparison->runs[side].profile.total;
        cost += weights[side] * (double)costs[side] / SIDES;
        share += total ? (double)costs[side] / (double)total / SIDES : 0;
    }
    for (enum side side = 0; side < SIDES; side++) {
        const struct diff_run *run = &comparison->runs[side];
        double sample = weights[side] * run->period;
        double elsewhere = total_is_drawn(run->profile.metric) ? 1 : fmax(0, 1 - share);
        /* Each thread also ends somewhere within a period. */
        double rounding = 1 + share * run->threads / 12;
        variance += sample * cost * elsewhere + sample * sample * rounding;
    }
    return DEVIATIONS * sqrt(variance);
}

static enum side base_side(const struct comparison *comparison)
{
    return comparison->request.scaling == SCALING_NONE ? SIDE_A : SIDE_B;
}

/* Exact counts may differ by less than a double can tell. */
static double difference(const struct comparison *comparison, const uint64_t costs[SIDES])
{
    uint64_t a = costs[SIDE_A], b = costs[SIDE_B];
    if (comparison->expected != 1)
        return round((double)b - comparison->expected * (double)a);
    return b >= a ? (double)(b - a) : -(double)(a - b);
}

struct change change_of(const struct comparison *comparison, const uint64_t costs[SIDES])
{
    double amount = difference(comparison, costs);
    double noise = noise_of(comparison, costs, (double[SIDES]){comparison->expected, 1});
    double base = (double)comparison->runs[base_side(comparison)].profile.total;
    return (struct change){amount, 100 * amount / base, noise, fabs(amount) > noise};
}

static bool check_complete(const struct diff_run *run, struct error *error)
{
    bool is_empty = run->quality.no_samples && !(run->profile.metric->flags & METRIC_EXACT);
    const struct concern *flaw =
        is_empty ? run->quality.concerns.items : quality_incompleteness(&run->quality);
    return !flaw ||
           fail(error, "--fail-above cannot judge %s. %s%s %s", run->profile.database->path,
                flaw->problem, text_ends_with(flaw->problem, ".") ? "" : ".",
                flaw->remedy ? flaw->remedy : "Measure it again.");
}

bool gate_judge(const struct comparison *comparison, double limit_percent, struct gate *gate,
                struct error *error)
{
    if (!check_complete(&comparison->runs[SIDE_A], error) ||
        !check_complete(&comparison->runs[SIDE_B], error))
        return false;
    const uint64_t *costs = comparison->focus;
    double weights[SIDES] = {comparison->expected, 1};
    if (base_side(comparison) == SIDE_A)
        weights[SIDE_A] += limit_percent / 100;
    else
        weights[SIDE_B] = fmax(0, 1 - limit_percent / 100);
    double base = (double)costs[base_side(comparison)], amount = difference(comparison, costs);
    double excess = amount - base * limit_percent / 100;
    double noise = noise_of(comparison, costs, weights);
    *gate = (struct gate){.verdict = excess > noise    ? GATE_FAILED
                                     : excess > -noise ? GATE_UNDECIDED
                                                       : GATE_PASSED,
                          .limit = limit_percent,
                          .percent = 100 * amount / base,
                          .noise = 100 * noise / base};
    return true;
}
