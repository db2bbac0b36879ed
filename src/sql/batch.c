#include "sql/batch.h"

#include "base/cancel.h"
#include "base/words.h"

Batch *batch_new(guint width, guint32 rows)
{
    Batch *batch = g_atomic_rc_box_alloc0(sizeof(Batch) + width * sizeof(Vector *));
    batch->width = width;
    batch->rows = rows;
    return batch;
}

Batch *batch_ref(Batch *batch)
{
    return g_atomic_rc_box_acquire(batch);
}

static void batch_clear(void *data)
{
    Batch *batch = data;
    vector_unref(batch->numbers);
    for (guint i = 0; i < batch->width; i++)
        vector_unref(batch->columns[i]);
}

void batch_unref(Batch *batch)
{
    if (batch)
        g_atomic_rc_box_release_full(batch, batch_clear);
}

Batch *batch_take(const Batch *batch, const guint32 *rows, guint32 count)
{
    Batch *taken = batch_new(batch->width, count);
    taken->origin = batch->origin;
    taken->numbers = batch->numbers ? vector_take(batch->numbers, rows, count) : NULL;
    for (guint i = 0; i < batch->width; i++)
        taken->columns[i] = batch->columns[i] ? vector_take(batch->columns[i], rows, count) : NULL;
    return taken;
}

Batch *batch_slice(Batch *batch, guint32 start, guint32 count)
{
    if (count == batch->rows)
        return batch_ref(batch);
    g_autofree guint32 *rows = g_new(guint32, count);
    for (guint32 i = 0; i < count; i++)
        rows[i] = start + i;
    return batch_take(batch, rows, count);
}

char *batch_describe_row(const Batch *batch, guint32 row)
{
    if (!batch || !batch->numbers || row >= batch->rows || vector_is_null(batch->numbers, row))
        return NULL;
    g_autofree char *number = words_number(vector_values(batch->numbers, gint64)[row]);
    return batch->origin ? g_strdup_printf("row %s of %s", number, batch->origin) : NULL;
}

bool stream_next(Stream *stream, Batch **batch, GError **error)
{
    g_clear_pointer(batch, batch_unref);
    return cancel_check(error) && stream->next(stream, batch, error);
}

void stream_close(Stream *stream)
{
    if (stream)
        stream->close(stream);
}

typedef struct {
    Stream stream;
    Batch *batch;
    guint32 position, step;
} Slices;

static bool slices_next(Stream *stream, Batch **batch, GError **error G_GNUC_UNUSED)
{
    Slices *self = (Slices *)stream;
    guint32 count = MIN(self->step, self->batch->rows - self->position);
    *batch = count > 0 ? batch_slice(self->batch, self->position, count) : NULL;
    self->position += count;
    return true;
}

static void slices_close(Stream *stream)
{
    batch_unref(((Slices *)stream)->batch);
    g_free(stream);
}

Stream *stream_of_batch(Batch *batch, guint32 rows)
{
    return g_memdup2(&(Slices){{slices_next, slices_close}, batch, 0, rows}, sizeof(Slices));
}

static Batch *concatenate(GPtrArray *parts, guint32 rows, const SqlType *const *types, guint width)
{
    Batch *whole = batch_new(width, rows);
    for (guint i = 0; i < width; i++)
        whole->columns[i] = types[i] ? vector_new(types[i], rows) : NULL;
    whole->origin = parts->len > 0 ? ((Batch *)parts->pdata[0])->origin : NULL;
    for (guint i = 0; i < parts->len; i++)
        if (((Batch *)parts->pdata[i])->origin != whole->origin)
            whole->origin = NULL;
    whole->numbers = whole->origin ? vector_new(sql_type(DUCKDB_TYPE_BIGINT), rows) : NULL;

    for (guint32 i = 0, offset = 0; i < parts->len; i++) {
        g_autoptr(Batch) part = g_steal_pointer(&parts->pdata[i]);
        for (guint column = 0; column < width; column++)
            if (types[column])
                vector_copy(whole->columns[column], offset, part->columns[column], part->rows);
        if (whole->numbers)
            vector_copy(whole->numbers, offset, part->numbers, part->rows);
        offset += part->rows;
    }
    return whole;
}

Batch *stream_collect(Stream *stream, const SqlType *const *types, guint width, GError **error)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)batch_unref);
    guint64 rows = 0;
    for (Batch *batch = NULL; stream_next(stream, &batch, error); batch = NULL) {
        if (!batch)
            return parts->len == 1 ? batch_ref(parts->pdata[0])
                                   : concatenate(parts, rows, types, width);
        g_ptr_array_add(parts, batch);
        if ((rows += batch->rows) >= NO_ROW)
            return fail_null(error, "more than 4 billion rows cannot be held at once");
    }
    return NULL;
}
