/* The life of a Session. */
#pragma once

#include "relation/stage.h"

/* It must stay where it is until session_clear. */
void session_init(Session *session, void (*warn)(void *listener, GError *warning), void *listener);

/* Before any stage is planned. */
MUST_CHECK bool session_open_database(Session *session, GError **error);

/* Stops what is still running, and frees all that was planned. */
void session_clear(Session *session);
