/* The editor's one run at a time, in a process of its own. It goes on if the page is closed. */
#pragma once

#include "server/worker.h"

typedef struct Runner Runner;

Runner *runner_new(const char *scratch);

/* Cancels the run, and waits for its end. */
void runner_close(Runner *runner);
void runner_free(Runner *runner);

/* False while another one is going on. */
bool runner_start(Runner *runner, json_object *job);
void runner_cancel(Runner *runner);

/* {version, running, path, progress, log, report} of the latest run, once its version differs from
 * `seen` or some seconds have passed. */
char *runner_watch(Runner *runner, gint64 seen);
