/* Cuts a plan into jobs that hand rows to one another through files. A job is one task, or a task
 * per partition. The same plan always gives the same jobs, so each task can cut it anew. */
#pragma once

#include "engine/plan.h"
#include "relation/join_parts.h"

typedef struct Job Job;

/* The rows of a relation, on their way from the job that makes them. A job of one task deals them
 * to the partitions by their place. In any other they stay in theirs, unless they go by a key. */
typedef struct {
    Relation *rows;
    const Job *maker;
    guint number; /* among its maker's */
    int key;      /* a column, or -1 */
} Exchange;

typedef enum {
    TAKE_OWN,  /* the rows of the task's partition */
    TAKE_NEAR, /* those within reach of the job's `main` rows */
    TAKE_ALL,
} Take;

/* A relation whose `input` is made by another job. */
typedef struct {
    Relation *reader;
    const Exchange *exchange;
    Take take;
    Reach reach;
} Inlet;

struct Job {
    guint number; /* those that it takes rows from have lower ones */
    bool single;
    const Stage *first, *last;
    Inlet *main;           /* NULL if it is single */
    GPtrArray *inlets;     /* of Inlet */
    GPtrArray *exchanges;  /* of Exchange */
    GPtrArray *loose_ends; /* of Relation: run only for their counts and checks */
};

/* Whether each task takes its rows from the maker's task of the same number alone. */
bool inlet_is_pairwise(const Inlet *inlet);

/* All belong to the plan's pool. */
typedef struct {
    GPtrArray *jobs;
    Job *delivery;        /* not in the list: the run that writes and publishes the layers */
    GPtrArray *relations; /* all that run before it */
} Jobs;

/* Demands the plan's rows, and cuts it. The plan must be free of faults. */
Jobs jobs_cut(Plan *plan);
