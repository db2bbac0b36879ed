#include "base/cancel.h"

#include <stdatomic.h>

static atomic_bool requested;

void cancel_request(void)
{
    requested = true;
}

void cancel_reset(void)
{
    requested = false;
}

bool cancel_is_requested(void)
{
    return requested;
}

bool cancel_check(GError **error)
{
    if (!requested)
        return true;
    g_set_error_literal(error, DUCKSOUP_ERROR, ERROR_CANCELLED, "interrupted");
    return false;
}
