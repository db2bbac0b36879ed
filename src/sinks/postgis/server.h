/* A connection to PostgreSQL whose waits end when the run is cancelled. */
#pragma once

#include <libpq-fe.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGconn, PQfinish)

MUST_CHECK PGconn *pg_connect(const char *url, GError **error);

/* Both take SQL as sql_format does. This gives the result of the last statement. */
MUST_CHECK PGresult *pg_ask(PGconn *server, GError **error, const char *format, ...);
MUST_CHECK bool pg_run(PGconn *server, GError **error, const char *format, ...);

/* After COPY ... FROM STDIN. */
MUST_CHECK bool pg_copy(PGconn *server, const char *data, gsize size, GError **error);
MUST_CHECK bool pg_end_copy(PGconn *server, GError **error);

/* It is not cancelled, since it would then be unknown whether it happened. */
MUST_CHECK bool pg_commit(PGconn *server, GError **error);

/* The first value, or NULL if there is none or it is NULL. */
const char *pg_value(const PGresult *result);
