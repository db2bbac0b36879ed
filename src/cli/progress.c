#include "cli/progress.h"

#include "base/words.h"
#include "cli/terminal.h"

enum { BAR_WIDTH = 20, PAUSE = 100 * G_TIME_SPAN_MILLISECOND };

struct ProgressBar {
    const Run *run;
    GThread *thread;
    GAsyncQueue *stop;
    /* The rate is measured from when the stage at hand was first seen. */
    Progress first;
    gint64 first_time;
};

static void append_duration(GString *line, double seconds)
{
    if (seconds < 100)
        g_string_append_printf(line, "%.0f s", ceil(seconds));
    else if (seconds < 6000)
        g_string_append_printf(line, "%.0f min", seconds / 60);
    else
        g_string_append_printf(line, "%.1f h", seconds / 3600);
}

static void append_bar(GString *line, double fraction, double elapsed)
{
    int sweep = (int)fmod(elapsed * 10, BAR_WIDTH);
    for (int i = 0; i < BAR_WIDTH; i++) {
        bool filled = fraction < 0 ? i >= sweep && i < sweep + 3 : i < fraction * BAR_WIDTH;
        g_string_append(line, filled ? "█" : "░");
    }
    if (fraction >= 0)
        g_string_append_printf(line, " %2.0f%%", floor(fraction * 100));
}

static void draw(ProgressBar *bar, Progress now)
{
    if (now.title != bar->first.title || now.count < bar->first.count) {
        bar->first = now;
        bar->first_time = g_get_monotonic_time();
    }
    double elapsed = (double)(g_get_monotonic_time() - bar->first_time) / G_TIME_SPAN_SECOND;
    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree char *count = words_count(now.count, now.noun);
    append_bar(line, now.fraction, elapsed);
    g_string_append_printf(line, "  %s", count);
    if (elapsed > 0.05 && now.count > bar->first.count) {
        g_autofree char *rate =
            words_number(llround((double)(now.count - bar->first.count) / elapsed));
        g_string_append_printf(line, ", %s/s", rate);
    }
    if (bar->first.fraction >= 0 && now.fraction > bar->first.fraction) {
        g_string_append(line, ", ");
        append_duration(line, elapsed * (1 - now.fraction) / (now.fraction - bar->first.fraction));
        g_string_append(line, " left");
    }
    g_string_append_printf(line, "  %s", now.title);
    terminal_set_status(line->str);
}

static void *keep_drawing(void *data)
{
    ProgressBar *bar = data;
    Progress now;
    while (!g_async_queue_timeout_pop(bar->stop, PAUSE))
        if (run_progress(bar->run, &now))
            draw(bar, now);
    terminal_set_status(NULL);
    return NULL;
}

ProgressBar *progress_bar_start(const Run *run)
{
    ProgressBar *bar = g_new0(ProgressBar, 1);
    bar->run = run;
    bar->stop = g_async_queue_new();
    bar->thread = g_thread_new("progress", keep_drawing, bar);
    return bar;
}

void progress_bar_stop(ProgressBar *bar)
{
    g_async_queue_push(bar->stop, bar);
    g_thread_join(bar->thread);
    g_async_queue_unref(bar->stop);
    g_free(bar);
}
