#include "sql/database.h"

#include <json.h>

struct Database {
    duckdb_database handle;
    GAsyncQueue *idle_connections;
    duckdb_logical_type geometry_type;
};

static const char *const settings[][2] = {
    {"threads", "1"},
    {"autoinstall_known_extensions", "false"},
    {"autoload_known_extensions", "false"},
    /* The first turns a long IN list into a join, which scrambles rows. The second runs a later
     * filter before an earlier one. */
    {"disabled_optimizers", "in_clause,filter_pushdown"},
};

static GPrivate raised = G_PRIVATE_INIT((GDestroyNotify)g_error_free);

static bool open_instance(Database *self, GError **error)
{
    duckdb_config config;
    char *message = NULL;
    duckdb_create_config(&config);
    for (gsize i = 0; i < G_N_ELEMENTS(settings); i++)
        duckdb_set_config(config, settings[i][0], settings[i][1]);
    bool opened = duckdb_open_ext(NULL, &self->handle, config, &message) == DuckDBSuccess ||
                  fail(error, "cannot start the SQL engine: %s", message);
    duckdb_free(message);
    duckdb_destroy_config(&config);
    return opened;
}

Database *database_open(GError **error)
{
    g_autoptr(Database) self = g_new0(Database, 1);
    self->idle_connections = g_async_queue_new();
    duckdb_result result;
    /* The C API has no id for GEOMETRY, so the type is taken from a query. */
    if (!open_instance(self, error) ||
        !database_execute(self, "SELECT NULL::GEOMETRY", &result, error))
        return NULL;
    self->geometry_type = duckdb_column_logical_type(&result, 0);
    duckdb_destroy_result(&result);
    return g_steal_pointer(&self);
}

void database_close(Database *self)
{
    for (duckdb_connection connection;
         (connection = g_async_queue_try_pop(self->idle_connections));)
        duckdb_disconnect(&connection);
    g_async_queue_unref(self->idle_connections);
    duckdb_destroy_logical_type(&self->geometry_type);
    duckdb_close(&self->handle);
    g_free(self);
}

duckdb_connection database_borrow(Database *self)
{
    duckdb_connection connection = g_async_queue_try_pop(self->idle_connections);
    if (!connection && duckdb_connect(self->handle, &connection) != DuckDBSuccess)
        g_error("out of memory for a connection");
    return connection;
}

void database_hand_back(Database *self, duckdb_connection connection)
{
    g_async_queue_push(self->idle_connections, connection);
}

duckdb_prepared_statement database_prepare(Database *self G_GNUC_UNUSED,
                                           duckdb_connection connection, const char *sql,
                                           GError **error)
{
    duckdb_prepared_statement statement;
    if (duckdb_prepare(connection, sql, &statement) == DuckDBSuccess)
        return statement;
    database_fail(duckdb_prepare_error(statement), error);
    duckdb_destroy_prepare(&statement);
    return NULL;
}

bool database_execute(Database *self, const char *sql, duckdb_result *result, GError **error)
{
    duckdb_result own = {0};
    duckdb_connection connection = database_borrow(self);
    duckdb_prepared_statement statement = database_prepare(self, connection, sql, error);
    bool done = statement && (duckdb_execute_prepared(statement, &own) == DuckDBSuccess ||
                              database_fail(duckdb_result_error(&own), error));
    if (done && result)
        *result = own;
    else
        duckdb_destroy_result(&own);
    duckdb_destroy_prepare(&statement);
    database_hand_back(self, connection);
    return done;
}

static const char raised_mark[] = "(raised by ducksoup)";

const char *database_raise(GError *error)
{
    g_private_replace(&raised, error);
    return raised_mark;
}

bool database_fail(const char *message, GError **error)
{
    /* TRY() may have swallowed an error that was raised earlier, so the mark is checked. */
    GError *ours = g_private_get(&raised);
    if (ours && message && strstr(message, raised_mark)) {
        g_private_set(&raised, NULL);
        g_propagate_error(error, ours);
        return false;
    }
    return fail(error, "%s", message);
}

duckdb_logical_type database_geometry_type(const Database *self)
{
    return self->geometry_type;
}
