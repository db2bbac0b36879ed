#include "relation/session.h"

#include "relation/store.h"

void session_init(Session *session, void (*warn)(void *listener, GError *warning), void *listener)
{
    Pool *pool = pool_new();
    *session = (Session){
        .pool = pool,
        .faults = error_list_new(),
        .doubts = pool_list(pool),
        .snippets = pool_list(pool),
        .stores = pool_list(pool),
        .warn = warn,
        .listener = listener,
    };
}

bool session_open_database(Session *session, GError **error)
{
    session->database = database_open(error);
    return session->database &&
           pool_keep(session->pool, session->database, (GDestroyNotify)database_close);
}

void session_clear(Session *session)
{
    store_abandon_all(session);
    pool_free(session->pool);
    g_ptr_array_unref(session->faults);
}
