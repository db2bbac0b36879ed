#include "relation/store.h"

typedef struct {
    Batch *batch; /* NULL if it is in the spill, as the part of its own number */
    Amount amount;
    guint unread; /* by this many readers */
} Stored;

typedef struct Store {
    Relation *relation;
    GMutex lock;
    Stream *source;
    GArray *batches; /* of Stored */
    Spill *spill;
    Amount held, room;
    guint readers; /* that have not closed */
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
    spill_unref(store->spill);
    g_clear_error(&store->error);
    g_mutex_clear(&store->lock);
    g_free(store);
}

static void store_end(Store *store)
{
    store->ended = true;
    g_clear_pointer(&store->source, stream_close);
}

/* Keeps the next batch for the other readers, and gives it. */
static Batch *store_advance(Store *store)
{
    g_autoptr(Batch) batch = NULL;
    guint number = store->batches->len;
    if (!store->source)
        store->source = relation_open_unshared(store->relation, &store->error);
    if (!store->source || !stream_next(store->source, &batch, &store->error) || !batch) {
        store_end(store);
        return NULL;
    }
    Stored stored = {.unread = store->readers - 1};
    Amount amount = stored.unread > 0 ? batch_amount(batch) : (Amount){0};
    if (stored.unread > 0 && store->held.bytes + amount.bytes <= store->room.bytes &&
        store->held.rows + amount.rows <= store->room.rows) {
        stored.batch = batch_ref(batch);
        amount_add(&store->held, stored.amount = amount);
    } else if (stored.unread > 0 &&
               (!spill_add(store->spill, number, batch, NULL, 0, &store->error) ||
                !spill_flush(store->spill, number, &store->error))) {
        store_end(store);
        return NULL;
    }
    g_array_append_val(store->batches, stored);
    return g_steal_pointer(&batch);
}

static void reader_pass(Reader *self)
{
    Store *store = self->store;
    Stored *stored = &g_array_index(store->batches, Stored, self->position);
    if (--stored->unread == 0) {
        g_clear_pointer(&stored->batch, batch_unref);
        store->held = (Amount){store->held.bytes - stored->amount.bytes,
                               store->held.rows - stored->amount.rows};
        spill_discard(store->spill, self->position);
    }
    self->position++;
}

static bool reader_next(Stream *stream, Batch **batch, GError **error)
{
    Reader *self = (Reader *)stream;
    Store *store = self->store;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    if (self->position < store->batches->len) {
        Batch *held = g_array_index(store->batches, Stored, self->position).batch;
        *batch = held ? batch_ref(held) : spill_collect(store->spill, self->position, NULL, error);
        reader_pass(self);
        return *batch != NULL;
    }
    *batch = store->ended ? NULL : store_advance(store);
    self->position += *batch != NULL;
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
        reader_pass(self);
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
        store->spill = spill_new(relation_needed_types(relation), relation_width(relation));
        /* Rows are cheap to read back, so most of the room is left to indexes. */
        store->room = memory_room();
        store->room.bytes /= 4;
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
