/* The plan of a config that is being edited. Its stages are computed one by one, over all their
 * rows, and are taken from the worker's memory if nothing that they depend on has changed. */
#pragma once

#include "server/jobs/jobs.h"
#include "server/jobs/outcomes.h"

typedef struct Draft Draft;

/* A part that could be planned. */
typedef struct Task Task;

/* The rows that a task gives: its result, its rejected rows or a side layer. */
typedef struct {
    Task *task;
    guint index;
    Relation *rows;   /* gives them from memory */
    Relation *recipe; /* computes them */
} Outlet;

struct Task {
    Part *part;
    const char *key;
    GPtrArray *outlets; /* the result comes first */
    GPtrArray *inlets;  /* the Outlet that it reads, those on its own chain first */
    Outcome *outcome;   /* NULL until something is known */
    const GError *failure;
};

/* With `rows`, only the job's `pipeline` is planned, and can be computed. Without, all are planned
 * as for a run. */
MUST_CHECK Draft *draft_new(const json_object *job, bool rows, GError **error);
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

Plan *draft_plan(const Draft *draft);

/* NULL if the stage has a fault, or follows from a source that has. */
Task *draft_task(const Draft *draft, const Stage *stage);

/* "source:ID", "step:2", "layer:1" or "rejects:NAME". Lives as long as the draft. */
const char *draft_part_id(const Part *part);

/* The rows at the part that the job calls its `part`: with `input` true, or if it has a fault,
 * those that reach it. They are computed. */
MUST_CHECK const Outlet *draft_reach(Draft *draft, const json_object *job, GError **error);

/* Computes the task and all that it reads, unless that is known. */
MUST_CHECK bool draft_compute(Draft *draft, Task *task, GError **error);

/* Adds `counts` by part id, with their warnings, for all that is computed. */
void draft_add_counts(const Draft *draft, json_object *result);

/* Adds an array of {name, type, origin, row_id}, where the origin is a part's id. */
void draft_add_columns(const Draft *draft, json_object *object, const char *key,
                       const Relation *rows);

static inline bool task_is_done(const Task *task)
{
    return task->outcome && task->outcome->batches;
}

/* Of a task that is done. */
static inline Batch *outlet_batch(const Outlet *outlet)
{
    return outlet->task->outcome->batches->pdata[outlet->index];
}

/* The CRS of its geometry, or NULL. */
const Crs *outlet_crs(const Outlet *outlet);

/* Its rows as a new relation of `stage`, to build on although rows have been read. */
Relation *outlet_reopen(const Outlet *outlet, Stage *stage);
