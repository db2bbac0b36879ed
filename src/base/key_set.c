#include "base/key_set.h"

typedef struct {
    const char *data;
    guint32 size, number;
} Key;

enum { KEYS_PER_BLOCK = 1024 };

struct KeySet {
    GHashTable *table; /* a set of Key */
    GPtrArray *blocks; /* of arrays of Key, which never move */
    GStringChunk *bytes;
};

/* Keys may be whole shapes, so this takes eight bytes a step. */
guint32 key_hash(const void *key, gsize size, guint32 seed)
{
    guint64 hash = (size + ((guint64)seed << 32)) * 0x9E3779B97F4A7C15, word;
    for (gsize at = 0; at < size; at += sizeof word) {
        word = 0;
        if (size - at >= sizeof word)
            memcpy(&word, (const char *)key + at, sizeof word);
        else
            memcpy(&word, (const char *)key + at, size - at);
        hash = (hash ^ word) * 0x9E3779B97F4A7C15;
        hash ^= hash >> 32;
    }
    return (guint32)(hash * 0x9E3779B97F4A7C15 >> 32);
}

static guint hash_of_key(const void *key)
{
    return key_hash(((const Key *)key)->data, ((const Key *)key)->size, 0);
}

static gboolean key_equal(const void *a, const void *b)
{
    const Key *one = a, *other = b;
    return one->size == other->size && memcmp(one->data, other->data, one->size) == 0;
}

KeySet *key_set_new(void)
{
    KeySet *set = g_new(KeySet, 1);
    set->table = g_hash_table_new(hash_of_key, key_equal);
    set->blocks = g_ptr_array_new_with_free_func(g_free);
    set->bytes = g_string_chunk_new(1 << 16);
    return set;
}

void key_set_free(KeySet *set)
{
    if (!set)
        return;
    g_hash_table_unref(set->table);
    g_ptr_array_unref(set->blocks);
    g_string_chunk_free(set->bytes);
    g_free(set);
}

guint32 key_set_size(const KeySet *set)
{
    return g_hash_table_size(set->table);
}

guint32 key_set_find(const KeySet *set, const void *key, gsize size)
{
    const Key *found = g_hash_table_lookup(set->table, &(Key){key, size});
    return found ? found->number : NO_ROW;
}

guint32 key_set_add(KeySet *set, const void *key, gsize size)
{
    guint32 number = key_set_find(set, key, size);
    if (number != NO_ROW)
        return number;
    number = key_set_size(set);
    if (number % KEYS_PER_BLOCK == 0)
        g_ptr_array_add(set->blocks, g_new(Key, KEYS_PER_BLOCK));
    Key *kept = (Key *)set->blocks->pdata[number / KEYS_PER_BLOCK] + number % KEYS_PER_BLOCK;
    *kept = (Key){g_string_chunk_insert_len(set->bytes, key, (gssize)size), size, number};
    g_hash_table_add(set->table, kept);
    return number;
}
