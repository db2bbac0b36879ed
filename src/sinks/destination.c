#include "sinks/destination.h"

#include "base/words.h"

static bool is_server(const Destination *self)
{
    return self->format->traits & FORMAT_SERVER;
}

static const char *path_of(const Destination *self, const char *base, const char *layer)
{
    return self->extension ? pool_printf(self->pool, "%s/%s%s", base, layer, self->extension)
                           : base;
}

const char *destination_place_of(const Destination *self, const char *layer)
{
    return path_of(self, self->place, layer);
}

const char *destination_shown_of(const Destination *self, const char *layer)
{
    return path_of(self, self->shown, layer);
}

bool destination_check(const Destination *self, GError **error)
{
    return is_server(self) ||
           place_check(self->place, self->shown,
                       self->extension || self->format->traits & FORMAT_DIRECTORY, error);
}

static SinkFile file_of(const Destination *self, const char *layer)
{
    const char *place = destination_place_of(self, layer);
    bool kept = !self->overwrite && !is_server(self) && !(self->format->traits & FORMAT_REPLACES) &&
                g_file_test(place, G_FILE_TEST_EXISTS);
    return (SinkFile){is_server(self) ? place : NULL, destination_shown_of(self, layer),
                      kept ? place : NULL, self->info, self->pool};
}

static bool check_addition(const Destination *self, const SinkLayer *layer, GError **error)
{
    if (!layer->file->existing)
        return true;
    if (self->format->traits & FORMAT_ADDS_LAYERS)
        return self->format->check(layer, error);
    fail(error, "'%s' exists, and 'overwrite' is false", layer->file->shown);
    return error_add_hint(error,
                          "layers cannot be added to a %s file; remove 'overwrite: false' "
                          "to replace it",
                          self->format->name);
}

bool destination_check_layer(const Destination *self, const char *name, const Table *table,
                             GError **error)
{
    SinkFile file = file_of(self, name);
    SinkLayer layer = {name, table, &file};
    if (is_server(self))
        return self->format->check(&layer, error);
    return (!self->extension ||
            (sink_check_file_name(name, error) &&
             place_check(destination_place_of(self, name), file.shown, false, error))) &&
           check_addition(self, &layer, error);
}

static bool make_staged(Destination *self, GError **error)
{
    if (self->staged || is_server(self))
        return true;
    char *staged = staging_add_folder(self->staging, self->shown, error);
    self->staged = staged ? pool_take_text(self->pool, staged) : NULL;
    return staged;
}

static SinkFile *file_for(Destination *self, const char *layer)
{
    if (!self->extension && self->files->len > 0)
        return self->files->pdata[0];
    SinkFile *file = pool_new0(self->pool, SinkFile);
    *file = file_of(self, layer);
    g_autofree char *name = g_path_get_basename(destination_place_of(self, layer));
    if (!is_server(self))
        file->path = pool_printf(self->pool, "%s/%s", self->staged, name);
    g_ptr_array_add(self->files, file);
    return file;
}

/* Libraries name the path that they were given. */
static bool hide_staged(const SinkFile *file, GError **error)
{
    GString *message = g_string_new_take((*error)->message);
    g_string_replace(message, file->path, file->shown, 0);
    (*error)->message = g_string_free_and_steal(message);
    return false;
}

bool destination_write(Destination *self, const char *name, const Table *table, Stream *rows,
                       GError **error)
{
    if (!make_staged(self, error))
        return false;
    SinkFile *file = file_for(self, name);
    SinkLayer layer = {name, table, file, rows};
    /* Only now is the place locked, and the name of a split layer known. */
    if (!is_server(self) && !destination_check_layer(self, name, table, error))
        return false;
    if (!self->format->write(&layer, error))
        return hide_staged(file, error);
    file->layers++;
    return true;
}

void destination_rest(Destination *self)
{
    for (guint i = 0; self->format->rest && i < self->files->len; i++)
        self->format->rest(self->files->pdata[i]);
}

bool destination_finish(Destination *self, GError **error)
{
    if (!make_staged(self, error))
        return false;
    for (guint i = 0; self->format->finish && i < self->files->len; i++)
        if (!self->format->finish(self->files->pdata[i], error))
            return hide_staged(self->files->pdata[i], error);
    destination_rest(self);
    return is_server(self) ||
           (staged_sync(self->staged, self->shown, error) && destination_check(self, error));
}

typedef struct {
    const Destination *destination;
    GHashTable *spared;
} Sweep;

/* The name without the folder's extension or one of its companions, or NULL if it has neither. */
static char *stem_of(const Destination *self, const char *name)
{
    const char *ending = name_has_suffix(name, self->extension) ? self->extension : NULL;
    for (const char *const *other = self->format->companions; other && *other; other++)
        ending = !ending && name_has_suffix(name, *other) ? *other : ending;
    return ending ? g_strndup(name, strlen(name) - strlen(ending)) : NULL;
}

static bool is_stale(const char *name, const void *data)
{
    const Sweep *sweep = data;
    const Destination *self = sweep->destination;
    g_autofree char *stem = stem_of(self, name);
    if (!stem)
        return false;
    const char *place = destination_place_of(self, stem);
    if (g_file_test(path_of(self, self->staged, stem), G_FILE_TEST_EXISTS))
        return true;
    return self->overwrite && !g_hash_table_contains(sweep->spared, place) &&
           g_file_test(place, G_FILE_TEST_EXISTS);
}

bool destination_publish(Destination *self, GHashTable *spared, GError **error)
{
    if (self->extension)
        return staged_publish_folder(self->staged, self->place, self->shown, is_stale,
                                     &(Sweep){self, spared}, error);
    if (self->files->len == 0)
        return true;
    if (self->format->commit && !self->format->commit(self->files->pdata[0], self->place, error))
        return false;
    const char *const *companions =
        name_has_suffix(self->place, self->format->extensions[0]) ? self->format->companions : NULL;
    return is_server(self) ||
           staged_publish_file(self->staged, self->place, self->shown, companions, error);
}
