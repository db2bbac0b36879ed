#include "base/cancel.h"

#include <stdatomic.h>

enum { WORKING, REQUESTED, TOO_LATE };
static atomic_int state;
static GError *_Atomic cause;

void cancel_request(void)
{
    atomic_compare_exchange_strong(&state, &(int){WORKING}, REQUESTED);
}

void cancel_request_for(GError *reason)
{
    if (state != WORKING || !atomic_compare_exchange_strong(&cause, &(GError *){NULL}, reason))
        g_error_free(reason);
    cancel_request();
}

void cancel_reset(void)
{
    g_autoptr(GError) old = atomic_exchange(&cause, NULL);
    state = WORKING;
}

bool cancel_is_requested(void)
{
    return state == REQUESTED;
}

bool cancel_pass_last_chance(GError **error)
{
    atomic_compare_exchange_strong(&state, &(int){WORKING}, TOO_LATE);
    return cancel_check(error);
}

bool cancel_check(GError **error)
{
    if (!cancel_is_requested())
        return true;
    if (cause)
        g_propagate_error(error, g_error_copy(cause));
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
