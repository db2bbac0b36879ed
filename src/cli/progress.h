/* The progress bar of a run. */
#pragma once

#include "engine/run.h"

typedef struct ProgressBar ProgressBar;

/* Draws it on a thread of its own, until it is stopped. */
ProgressBar *progress_bar_start(const Run *run);
void progress_bar_stop(ProgressBar *bar);
