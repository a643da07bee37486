/* A thread's trace as intervals of time, streamed: memory does not grow with its length.
 *
 * A sample stands for the time since the one before. Only REALTIME samples a blocked thread, so
 * without it a sample after a long silence stands for one period, and the silence is in no
 * interval. A GPU's queue has an interval for each operation, and none while it is idle. */
#pragma once

#include "database/reader.h"

/* Microseconds since the run's start. */
struct time_window {
    uint64_t begin_us, end_us;
};

#define WHOLE_RUN ((struct time_window){0, UINT64_MAX})

/* One sample's. They come in order and never overlap; one may be empty. */
struct trace_interval {
    uint64_t begin_us, end_us; /* clipped to the window */
    uint32_t context;
    uint64_t sample_us; /* the end before clipping */
    double share;       /* of the sample that the window holds; of no use under REALTIME */
};

/* Returning false ends the reading, which is no failure. */
typedef bool trace_visitor(void *context, const struct trace_interval *interval);

bool trace_read(struct database *database, uint32_t thread, struct time_window window,
                trace_visitor *visit, void *context, struct error *error);

/* Without krun -t, a kept sample is followed by a time in which none is kept. This gives that time,
 * or 0 if the thread's trace is full. */
uint64_t trace_thinning_step(const struct db_run *run, uint32_t thread, uint64_t sample_us);

/* Over all threads: the samples in their traces, and those dropped from them. */
uint64_t trace_samples_due(const struct db_run *run);

/* Whether the traces say when the metric's cost arose. The error says how to record one that does.
 */
bool trace_places_metric(const struct db_run *run, uint32_t metric, struct error *error);

/* The index of the metric with this name if the thread has samples of it, or DB_NONE. */
uint32_t trace_clock(const struct db_run *run, uint32_t thread, const char *name);
