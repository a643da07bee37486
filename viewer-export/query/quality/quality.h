/* How far a profile can be trusted, and what its owner can do about it. */
#pragma once

#include "query/profile.h"

struct concern {
    const char *kind; /* a stable word: "dropped-samples" */
    bool distorts;    /* the numbers may mislead; otherwise only detail is missing */
    char *problem;    /* sentences; they may quote users' names, unescaped */
    char *remedy;     /* NULL if the problem says all */
};

struct quality {
    bool no_samples; /* then the first concern says why */
    /* The mean cost between samples, without costs that no sample stands for; 0 if unknown. */
    double achieved_period;
    size_t threads_cut_short;
    ARRAY(struct concern) concerns; /* only what matters, the gravest first */
};

void quality_assess(struct quality *quality, const struct profile *profile);
void quality_free(struct quality *quality);

/* For assessments in other files. Takes over `problem`. */
void quality_add(struct quality *quality, const char *kind, bool distorts, char *problem,
                 const char *remedy);

/* The gravest reason why the run may look cheaper than it was, or NULL. */
const struct concern *quality_incompleteness(const struct quality *quality);

/* What a reader of bare numbers must still be told: that data is lost, or else the first concern
 * that distorts them by more than sampling noise. NULL if there is none. */
const struct concern *quality_caveat(const struct quality *quality);
