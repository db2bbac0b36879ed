#include "base/cancel.h"

#include <stdatomic.h>

enum { WORKING, REQUESTED, TOO_LATE };
static atomic_int state;

void cancel_request(void)
{
    atomic_compare_exchange_strong(&state, &(int){WORKING}, REQUESTED);
}

void cancel_reset(void)
{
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
    g_set_error_literal(error, DUCKSOUP_ERROR, ERROR_CANCELLED, "interrupted");
    return false;
}
