/* Hands rows from job to job through the work folder. Each finished task has a folder JOB-TASK
 * there, with its parcels and a RECEIPT that lists them. */
#pragma once

#include "base/json.h"
#include "engine/cluster/jobs.h"

#define RECEIPT "receipt.json"

typedef struct {
    Pool *pool;
    const char *folder;
    guint partitions;
    GHashTable *receipts; /* those that have been read, by task */
} Depot;

Depot *depot_new(Pool *pool, const char *folder, guint partitions);

static inline guint depot_tasks(const Depot *depot, const Job *job)
{
    return job->single ? 1 : depot->partitions;
}

/* "3-0". Lives as long as the depot. */
const char *depot_task_name(const Depot *depot, const Job *job, guint task);

/* Lives as long as the depot. It is an error if the task has not finished. */
MUST_CHECK const json_object *depot_receipt(Depot *depot, const Job *job, guint task,
                                            GError **error);

/* Runs the exchange's relation, writes its parcels into `folder`, and lists them in `receipt`. */
MUST_CHECK bool exchange_send(const Depot *depot, const Exchange *exchange, guint task,
                              const char *folder, json_object *receipt, GError **error);

/* Gives each inlet of the job a new `input`, which reads parcels. */
MUST_CHECK bool exchange_connect(Depot *depot, const Job *job, guint task, GError **error);
