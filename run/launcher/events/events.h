/* The syntax of -e: EVENT[@PERIOD|@fRATE]. */
#pragma once

#include "base/error.h"
#include "handover/settings.h"
#include "measurement/format.h"
#include "measurement/sampling_limits.h"

enum { SHORTEST_PERIOD_US = SHORTEST_PERIOD_NS / 1000, DEFAULT_PERIOD_US = 5000 };

bool events_add(struct settings *settings, const char *text, struct error *error);

/* Adds a metric to those that every file declares. Refuses a name that is there already. */
bool events_add_metric(struct settings *settings, const struct measured_metric *metric,
                       uint32_t column, struct error *error);
