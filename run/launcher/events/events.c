#include "launcher/events/events.h"

#include "base/memory.h"
#include "base/text.h"
#include "launcher/events/plan.h"
#include "launcher/events/spe.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define US_PER_S UINT64_C(1000000)
#define LONGEST_PERIOD_US (3600 * US_PER_S)

static bool parse_period(const char *event, const char *text, uint64_t *period_ns,
                         struct error *error)
{
    bool is_rate = *text == 'f' || *text == 'F';
    uint64_t number;
    if (!text_to_u64(text + is_rate, &number) || number == 0 ||
        (!is_rate && number > LONGEST_PERIOD_US))
        return fail(error,
                    "'%s' is not a period or rate for %s; write microseconds, as in %s@5000, or "
                    "samples a second, as in %s@f200",
                    text, event, event, event);
    *period_ns = is_rate ? US_PER_S * 1000 / number : number * 1000;
    if (*period_ns < SHORTEST_PERIOD_NS)
        return fail(error,
                    "%s@%s would leave the program too little time; the fastest is %s@%d, which "
                    "is @f%d",
                    event, text, event, SHORTEST_PERIOD_US, FASTEST_RATE);
    return true;
}

bool events_add_metric(struct settings *settings, const struct measured_metric *metric,
                       uint32_t column, struct error *error)
{
    for (size_t i = 0; i < settings->numbers.metric_count; i++)
        if (strcasecmp(settings->metrics[i].name, metric->name) == 0)
            return fail(error, "%s is given twice; give each event once", metric->name);
    if (settings->numbers.metric_count == MOST_METRICS)
        return fail(error, "a run has at most %d metrics; leave %s for another run", MOST_METRICS,
                    metric->name);
    struct metric_setting *added = &settings->metrics[settings->numbers.metric_count];
    *added = (struct metric_setting){
        .period = metric->period, .unit = metric->unit, .flags = metric->flags, .column = column};
    if (strlen(metric->name) >= sizeof added->name)
        return fail(error, "the name %s is longer than %zu characters; shorten it", metric->name,
                    sizeof added->name - 1);
    snprintf(added->name, sizeof added->name, "%s", metric->name);
    snprintf(added->filter, sizeof added->filter, "%s", metric->filter ? metric->filter : "");
    settings->numbers.metric_count++;
    return true;
}

bool events_add(struct settings *settings, const char *text, struct error *error)
{
    if (spe_is_named(text))
        return spe_add_event(settings, text, error);
    size_t length = strcspn(text, "@");
    for (enum clock_kind clock = 0; clock < CLOCK_KINDS; clock++) {
        const char *name = clock == CLOCK_KIND_CPU ? "CPUTIME" : "REALTIME";
        if (length != strlen(name) || strncasecmp(text, name, length) != 0)
            continue;
        struct measured_metric metric = {
            .name = name, .unit = UNIT_NANOSECONDS, .period = DEFAULT_PERIOD_US * UINT64_C(1000)};
        return (!text[length] || parse_period(name, text + length + 1, &metric.period, error)) &&
               events_add_metric(settings, &metric, clock, error);
    }
    AUTO_FREE char *name = xstrndup(text, length);
    return perf_plan_event(settings, name, text[length] ? text + length + 1 : NULL, error);
}
