#include "cli/interrupt.h"

#include <signal.h>
#include <unistd.h>

#include "base/cancel.h"
#include "cli/command.h"
#include "cli/terminal.h"

enum { PATIENCE_MILLISECONDS = 500, NAP_MILLISECONDS = 20 };

static void *watch(void *signals)
{
    int number;
    /* While the output is being published, the request is not taken. */
    while (!cancel_is_requested() && sigwait(signals, &number) == 0)
        cancel_request();
    for (int waited = 0; waited < PATIENCE_MILLISECONDS; waited += NAP_MILLISECONDS) {
        database_interrupt_all();
        g_usleep(NAP_MILLISECONDS * G_TIME_SPAN_MILLISECOND);
    }
    terminal_set_status(NULL);
    cancel_abandon();
    fputs("error: interrupted\n", stderr);
    _exit(STATUS_INTERRUPTED);
}

void interrupt_watch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    static sigset_t signals;
    sigemptyset(&signals);
    for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction action;
        /* Under nohup, a hang-up is meant to be ignored. */
        if (numbers[i] != SIGHUP ||
            (sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler != SIG_IGN))
            sigaddset(&signals, numbers[i]);
    }
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    g_thread_unref(g_thread_new("signals", watch, &signals));
}
