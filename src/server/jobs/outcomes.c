#include "server/jobs/outcomes.h"

#include <unistd.h>

enum { MOST_OUTCOMES = 2000, WEIGHED_ROWS = 64, NESTED_CELL_BYTES = 64 };

static GHashTable *outcomes;
static guint64 job_number;

Database *outcomes_database(GError **error)
{
    static Database *database;
    return database ? database : (database = database_open(error));
}

/* A quarter of the machine's memory, up to 4 GiB. */
static gsize budget(void)
{
    return MIN((gsize)sysconf(_SC_PHYS_PAGES) * (gsize)sysconf(_SC_PAGESIZE) / 4, (gsize)4 << 30);
}

gsize outcomes_stage_limit(void)
{
    return budget() / 4;
}

static void outcome_free(void *outcome)
{
    pool_free(((Outcome *)outcome)->pool);
}

static int newest_first(const void *a, const void *b)
{
    guint64 first = ((const Outcome *)a)->used, second = ((const Outcome *)b)->used;
    return (first < second) - (first > second);
}

void outcomes_begin_job(void)
{
    if (!outcomes)
        outcomes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, outcome_free);
    g_autoptr(GPtrArray) all = g_hash_table_get_values_as_ptr_array(outcomes);
    g_ptr_array_sort_values(all, newest_first);
    for (gsize i = 0, bytes = 0, most = budget(); i < all->len; i++) {
        const Outcome *outcome = all->pdata[i];
        bytes += outcome->bytes;
        if (outcome->used < job_number && (bytes > most || i >= MOST_OUTCOMES))
            g_hash_table_remove(outcomes, outcome->key);
    }
    job_number++;
}

Outcome *outcomes_find(const char *key)
{
    Outcome *outcome = g_hash_table_lookup(outcomes, key);
    if (outcome)
        outcome->used = job_number;
    return outcome;
}

Outcome *outcomes_add(const char *key)
{
    Outcome *outcome = outcomes_find(key);
    if (outcome)
        return outcome;
    Pool *pool = pool_new();
    outcome = pool_new0(pool, Outcome);
    *outcome = (Outcome){
        pool,
        pool_printf(pool, "%s", key),
        .warnings = pool_keep(pool, error_list_new(), (GDestroyNotify)g_ptr_array_unref),
        .counts = pool_array(pool, sizeof(Count)),
        .used = job_number,
    };
    g_hash_table_insert(outcomes, (void *)outcome->key, outcome);
    return outcome;
}

gsize batch_estimate_bytes(const Batch *batch)
{
    gsize bytes = 0, step = batch->rows / WEIGHED_ROWS + 1;
    for (guint i = 0; i < batch->width; i++) {
        const Vector *vector = batch->columns[i];
        bytes += batch->rows * (vector->type->width ? vector->type->width : NESTED_CELL_BYTES);
        for (gsize row = 0; vector->type->is_bytes && row < batch->rows; row += step)
            bytes += vector_bytes(vector, row).size * step;
    }
    return bytes;
}
