#include "base/cancel.h"

enum { WORKING, REQUESTED, TOO_LATE };
static int state;
static GError *cause;

void cancel_request(void)
{
    g_atomic_int_compare_and_exchange(&state, WORKING, REQUESTED);
}

void cancel_request_for(GError *reason)
{
    if (g_atomic_int_get(&state) != WORKING ||
        !g_atomic_pointer_compare_and_exchange(&cause, NULL, reason))
        g_error_free(reason);
    cancel_request();
}

void cancel_reset(void)
{
    g_autoptr(GError) old = g_atomic_pointer_exchange(&cause, NULL);
    g_atomic_int_set(&state, WORKING);
}

bool cancel_is_requested(void)
{
    return g_atomic_int_get(&state) == REQUESTED;
}

bool cancel_pass_last_chance(GError **error)
{
    g_atomic_int_compare_and_exchange(&state, WORKING, TOO_LATE);
    return cancel_check(error);
}

bool cancel_check(GError **error)
{
    if (!cancel_is_requested())
        return true;
    const GError *reason = g_atomic_pointer_get(&cause);
    if (reason)
        g_propagate_error(error, g_error_copy(reason));
    else
        g_set_error_literal(error, DUCKSOUP_ERROR, ERROR_CANCELLED, "interrupted");
    return false;
}

static GMutex tidying_lock;
static GSList *tidyings;

typedef struct {
    void *item;
    GDestroyNotify tidy;
} Tidying;

void cancel_add_tidying(void *item, GDestroyNotify tidy)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tidying_lock);
    tidyings = g_slist_prepend(tidyings, g_memdup2(&(Tidying){item, tidy}, sizeof(Tidying)));
}

void cancel_remove_tidying(void *item)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tidying_lock);
    for (GSList *link = tidyings; link; link = link->next) {
        if (((Tidying *)link->data)->item == item) {
            g_free(link->data);
            tidyings = g_slist_delete_link(tidyings, link);
            return;
        }
    }
}

/* The lock stays taken, so that no other thread tidies the same thing. */
void cancel_abandon(void)
{
    g_mutex_lock(&tidying_lock);
    for (const GSList *link = tidyings; link; link = link->next)
        ((Tidying *)link->data)->tidy(((Tidying *)link->data)->item);
}
