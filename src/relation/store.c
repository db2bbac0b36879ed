#include "relation/store.h"

typedef struct {
    Batch *batch;
    guint unread; /* by this many readers */
} Stored;

typedef struct Store {
    Relation *relation;
    GMutex lock;
    Stream *source;
    GArray *batches; /* of Stored */
    guint readers;   /* that have not closed */
    bool ended;
    GError *error;
} Store;

typedef struct {
    Stream stream;
    Store *store;
    guint position;
} Reader;

static void store_free(void *data)
{
    Store *store = data;
    for (guint i = 0; i < store->batches->len; i++)
        batch_unref(g_array_index(store->batches, Stored, i).batch);
    g_array_unref(store->batches);
    g_clear_error(&store->error);
    g_mutex_clear(&store->lock);
    g_free(store);
}

static void store_end(Store *store)
{
    store->ended = true;
    g_clear_pointer(&store->source, stream_close);
}

static void store_advance(Store *store)
{
    Stored stored = {.unread = store->readers};
    if (!store->source)
        store->source = relation_open_unshared(store->relation, &store->error);
    if (store->source && stream_next(store->source, &stored.batch, &store->error) && stored.batch)
        g_array_append_val(store->batches, stored);
    else
        store_end(store);
}

static Batch *reader_take(Reader *self)
{
    Stored *stored = &g_array_index(self->store->batches, Stored, self->position++);
    return --stored->unread == 0 ? g_steal_pointer(&stored->batch) : batch_ref(stored->batch);
}

static bool reader_next(Stream *stream, Batch **batch, GError **error)
{
    Reader *self = (Reader *)stream;
    Store *store = self->store;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    if (self->position == store->batches->len && !store->ended)
        store_advance(store);
    *batch = self->position < store->batches->len ? reader_take(self) : NULL;
    if (*batch || !store->error)
        return true;
    g_propagate_error(error, g_error_copy(store->error));
    return false;
}

static void reader_close(Stream *stream)
{
    Reader *self = (Reader *)stream;
    Store *store = self->store;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    while (self->position < store->batches->len)
        batch_unref(reader_take(self));
    if (--store->readers == 0)
        store_end(store);
    g_free(self);
}

static GMutex creation_lock;

Stream *store_open(Relation *relation)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&creation_lock);
    if (!relation->store) {
        Store *store = relation->store =
            pool_keep(relation_pool(relation), g_new0(Store, 1), store_free);
        store->relation = relation;
        store->batches = g_array_new(false, false, sizeof(Stored));
        store->readers = relation->readers;
        g_mutex_init(&store->lock);
        g_ptr_array_add(relation->stage->session->stores, store);
    }
    return g_memdup2(&(Reader){{reader_next, reader_close}, relation->store}, sizeof(Reader));
}

static Store *store_at(Session *session, guint index)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&creation_lock);
    return index < session->stores->len ? session->stores->pdata[index] : NULL;
}

void store_abandon_all(Session *session)
{
    Store *store;
    for (guint i = 0; (store = store_at(session, i)); i++) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
        store_end(store);
    }
}
