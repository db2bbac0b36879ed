/* Numbers distinct byte strings from 0, in the order in which they are first added. */
#pragma once

#include "base/base.h"

typedef struct KeySet KeySet;

KeySet *key_set_new(void);
void key_set_free(KeySet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeySet, key_set_free)

guint32 key_set_size(const KeySet *set);

/* The key's number. A new key is copied. */
guint32 key_set_add(KeySet *set, const void *key, gsize size);

/* The key's number, or NO_ROW. Threads may call it at once while nothing is added. */
guint32 key_set_find(const KeySet *set, const void *key, gsize size);

/* Each `seed` gives a hash of its own. */
guint32 key_hash(const void *key, gsize size, guint32 seed);
