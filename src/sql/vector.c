#include "sql/vector.h"

typedef struct {
    void *item;
    GDestroyNotify destroy;
} Owner;

static void owner_clear(void *data)
{
    Owner *owner = data;
    owner->destroy(owner->item);
}

Vector *vector_wrap(const SqlType *type, duckdb_vector handle)
{
    Vector *vector = g_atomic_rc_box_new0(Vector);
    vector->type = type;
    vector->handle = handle;
    vector->data = duckdb_vector_get_data(handle);
    vector->validity = duckdb_vector_get_validity(handle);
    return vector;
}

Vector *vector_new(const SqlType *type, guint32 rows)
{
    /* DuckDB takes for granted that a vector has room for a whole chunk. */
    duckdb_vector handle = duckdb_create_vector(type->logical, MAX(rows, duckdb_vector_size()));
    if (!handle)
        g_error("out of memory for %u rows", rows);
    Vector *vector = vector_wrap(type, handle);
    vector->owns_handle = true;
    return vector;
}

Vector *vector_new_nulls(const SqlType *type, guint32 rows)
{
    Vector *vector = vector_new(type, rows);
    for (guint32 row = 0; row < rows; row++)
        vector_set_null(vector, row);
    return vector;
}

Vector *vector_new_sequence(guint32 rows)
{
    Vector *vector = vector_new(sql_type(DUCKDB_TYPE_UINTEGER), rows);
    for (guint32 row = 0; row < rows; row++)
        vector_values(vector, guint32)[row] = row;
    return vector;
}

Vector *vector_ref(Vector *vector)
{
    return vector ? g_atomic_rc_box_acquire(vector) : NULL;
}

static void vector_clear(void *data)
{
    Vector *vector = data;
    if (vector->owns_handle)
        duckdb_destroy_vector(&vector->handle);
    g_clear_pointer(&vector->owners, g_array_unref);
}

void vector_unref(Vector *vector)
{
    if (vector)
        g_atomic_rc_box_release_full(vector, vector_clear);
}

void vector_keep(Vector *vector, void *owner, GDestroyNotify destroy)
{
    if (!vector->owners) {
        vector->owners = g_array_new(false, false, sizeof(Owner));
        g_array_set_clear_func(vector->owners, owner_clear);
    }
    Owner entry = {owner, destroy};
    g_array_append_val(vector->owners, entry);
}

void vector_keep_vector(Vector *vector, Vector *owner)
{
    vector_keep(vector, vector_ref(owner), (GDestroyNotify)vector_unref);
}

/* The members of a NULL struct or array must be NULL too. */
static void set_nested_null(duckdb_vector handle, gsize row)
{
    duckdb_vector_ensure_validity_writable(handle);
    duckdb_validity_set_row_invalid(duckdb_vector_get_validity(handle), row);
    duckdb_logical_type type = duckdb_vector_get_column_type(handle);
    duckdb_type id = duckdb_get_type_id(type);
    if (id == DUCKDB_TYPE_LIST || id == DUCKDB_TYPE_MAP)
        ((duckdb_list_entry *)duckdb_vector_get_data(handle))[row] = (duckdb_list_entry){0};
    for (idx_t i = 0; i < duckdb_struct_type_child_count(type); i++)
        set_nested_null(duckdb_struct_vector_get_child(handle, i), row);
    idx_t length = id == DUCKDB_TYPE_ARRAY ? duckdb_array_type_array_size(type) : 0;
    for (idx_t i = 0; i < length; i++)
        set_nested_null(duckdb_array_vector_get_child(handle), row * length + i);
    duckdb_destroy_logical_type(&type);
}

void vector_set_null(Vector *vector, gsize row)
{
    if (!vector->validity) {
        duckdb_vector_ensure_validity_writable(vector->handle);
        vector->validity = duckdb_vector_get_validity(vector->handle);
    }
    vector->validity[row / 64] &= ~((guint64)1 << (row % 64));
    if (vector->type->width == 0)
        set_nested_null(vector->handle, row);
    else
        memset((char *)vector->data + row * vector->type->width, 0, vector->type->width);
}

/* With `rows` NULL, those from `start` on. */
static void copy_nested(Vector *target, guint32 offset, const Vector *source, const guint32 *rows,
                        guint32 start, guint32 count)
{
    duckdb_selection_vector selection = duckdb_create_selection_vector(count);
    sel_t *selected = duckdb_selection_vector_get_data_ptr(selection);
    for (guint32 i = 0; i < count; i++)
        selected[i] = rows ? rows[i] : start + i;
    duckdb_vector_copy_sel(source->handle, target->handle, selection, count, 0, offset);
    duckdb_destroy_selection_vector(selection);
    target->validity = duckdb_vector_get_validity(target->handle);
}

static void take_nested(Vector *target, const Vector *source, const guint32 *rows, guint32 count)
{
    for (guint32 start = 0, end; start < count; start = end + 1) {
        for (end = start; end < count && rows[end] != NO_ROW;)
            end++;
        if (end > start)
            copy_nested(target, start, source, rows + start, 0, end - start);
        if (end < count)
            vector_set_null(target, end);
    }
}

/* Inlined with a constant width, the copy is one move. */
G_ALWAYS_INLINE static inline void take_flat(Vector *target, const Vector *source,
                                             const guint32 *rows, guint32 count, gsize width)
{
    for (guint32 i = 0; i < count; i++) {
        if (rows[i] == NO_ROW || vector_is_null(source, rows[i]))
            vector_set_null(target, i);
        else
            memcpy((char *)target->data + i * width, (char *)source->data + rows[i] * width, width);
    }
}

Vector *vector_take(Vector *source, const guint32 *rows, guint32 count)
{
    Vector *target = vector_new(source->type, count);
    gsize width = source->type->width;
    if (width == 0)
        take_nested(target, source, rows, count);
    else if (width == 16)
        take_flat(target, source, rows, count, 16);
    else if (width == 8)
        take_flat(target, source, rows, count, 8);
    else
        take_flat(target, source, rows, count, width);
    if (source->type->is_bytes)
        vector_keep_vector(target, source);
    return target;
}

void vector_copy(Vector *target, guint32 offset, Vector *source, guint32 start, guint32 count)
{
    gsize width = source->type->width;
    if (width == 0) {
        copy_nested(target, offset, source, NULL, start, count);
        return;
    }
    memcpy((char *)target->data + offset * width, (char *)source->data + start * width,
           count * width);
    for (guint32 row = 0; source->validity && row < count; row++)
        if (vector_is_null(source, start + row))
            vector_set_null(target, offset + row);
    if (source->type->is_bytes)
        vector_keep_vector(target, source);
}

void vector_compact(Vector *vector, guint32 rows)
{
    gsize size = 0;
    if (!vector->type->is_bytes)
        return;
    for (guint32 row = 0; row < rows; row++)
        size += vector_bytes(vector, row).size;
    char *storage = g_malloc(size + 1), *at = storage;
    for (guint32 row = 0; row < rows; row++) {
        Bytes bytes = vector_bytes(vector, row);
        if (bytes.size == 0)
            continue;
        vector_set_bytes(vector, row, (Bytes){memcpy(at, bytes.data, bytes.size), bytes.size});
        at += bytes.size;
    }
    g_clear_pointer(&vector->owners, g_array_unref);
    vector_keep(vector, storage, g_free);
}

Shape *vector_shapes(const Vector *vector, guint32 rows)
{
    Shape *shapes = g_new(Shape, (gsize)rows + 1);
    for (guint32 row = 0; row < rows; row++)
        shapes[row] = vector_shape(vector, row);
    return shapes;
}

void vector_set_text(Vector *vector, gsize row, const char *text)
{
    if (text)
        duckdb_vector_assign_string_element(vector->handle, row, text);
    else
        vector_set_null(vector, row);
}
