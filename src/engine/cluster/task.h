/* The tasks of a cluster run, and the run that ends it. */
#pragma once

#include "engine/cluster/manifest.h"
#include "engine/run.h"

/* Runs the task called `name`. Its result appears whole or not at all, and the first one stays, so
 * a task may be killed and may run twice. A failure is also left for the run that publishes. */
MUST_CHECK bool task_run(Replan *replan, const char *folder, const char *name, GError **error);

/* Readies `run` to write what the tasks have made, and adds up their counts. If one has failed or
 * is missing, that becomes a fault of the plan. */
void tasks_gather(Replan *replan, Run *run);
