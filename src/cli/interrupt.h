/* Ctrl-C, the signals with which a scheduler ends a job, and a run that is far past its memory. */
#pragma once

/* From now on they cancel the work. Where that has not ended the program within a second, as in a
 * library call that cannot be interrupted, they end it themselves. Call it before any thread is
 * started. */
void interrupt_watch(void);
