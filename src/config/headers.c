#include "config/headers.h"

#include "config/parameter.h"
#include "net/http.h"

GPtrArray *headers_expand(const GPtrArray *entries, bool bare, GError **error)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        g_autofree char *value = environment_apply(entry->value, bare, error);
        char *line = value ? http_header(entry->key->text, value, error) : NULL;
        if (!line) {
            error_add_place(error, entry->key->place);
            return NULL;
        }
        g_ptr_array_add(lines, line);
    }
    return g_steal_pointer(&lines);
}

char *headers_cache_key(const GPtrArray *entries, const char *url)
{
    GString *key = g_string_new(url);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        g_string_append_printf(key, "\n%s: %s", entry->key->text, entry->value->text);
    }
    return g_string_free_and_steal(key);
}
