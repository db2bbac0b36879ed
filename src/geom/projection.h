/* PROJ, for crs.c and reproject.c. */
#pragma once

#include <proj.h>

#include "geom/crs.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PJ, proj_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PJ_OBJ_LIST, proj_list_destroy)

/* Look-ups share one context, and with it what PROJ has read from its database. The context and
 * its objects may be used only while the lock is held; a thread may take it more than once. */
GRecMutexLocker *projection_lock(void);
PJ_CONTEXT *projection_context(void);

/* A context of the caller's own: silent, and off the network. */
PJ_CONTEXT *projection_context_new(void);

/* Borrowed from the shared context, with longitude or easting first. */
const PJ *crs_object(const Crs *crs);
