/* The request to stop, which every long loop looks at. */
#pragma once

#include "base/error.h"

/* Safe in a signal handler and from any thread. */
void cancel_request(void);

/* Takes `reason`, which cancel_check will give in place of ERROR_CANCELLED. */
void cancel_request_for(GError *reason);

/* Only while nothing runs. */
void cancel_reset(void);
bool cancel_is_requested(void);

/* From here on the work is finished whatever is requested. Fails as cancel_check does. */
MUST_CHECK bool cancel_pass_last_chance(GError **error);

/* False, with ERROR_CANCELLED, once a stop has been requested. */
MUST_CHECK bool cancel_check(GError **error);

/* Work that is stuck in a library's call cannot unwind. What it would have tidied on its way out is
 * named here, from when `item` is made until just before it is freed. */
void cancel_add_tidying(void *item, GDestroyNotify tidy);
void cancel_remove_tidying(void *item);

/* Does that tidying, the newest first, while other threads still run. The caller must then exit. */
void cancel_abandon(void);
