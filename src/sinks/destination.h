/* What is published as one: a file, a folder with a file per layer, or the tables on a server. */
#pragma once

#include "sinks/sink.h"
#include "sinks/staging.h"

typedef struct {
    const Format *format;
    const char *place; /* resolved; or the URL */
    const char *shown;
    const char *extension; /* of the files in a folder; NULL if it is none */
    bool overwrite;
    const DeliveryInfo *info;
    Pool *pool;

    Staging *staging;   /* NULL until the run begins, and for a server */
    const char *staged; /* NULL until something is written */
    GPtrArray *files;   /* of SinkFile */
} Destination;

/* Whether it can be written, as far as can be seen without changing anything. */
MUST_CHECK bool destination_check(const Destination *destination, GError **error);
MUST_CHECK bool destination_check_layer(const Destination *destination, const char *name,
                                        const Table *table, GError **error);

/* Where that layer ends up: resolved, and as users should see it. */
const char *destination_place_of(const Destination *destination, const char *layer);
const char *destination_shown_of(const Destination *destination, const char *layer);

MUST_CHECK bool destination_write(Destination *destination, const char *name, const Table *table,
                                  Stream *rows, GError **error);

/* Lets go of what its format keeps open from one layer to the next. */
void destination_rest(Destination *destination);

/* Completes the files and waits for the disk. Nothing is visible yet. */
MUST_CHECK bool destination_finish(Destination *destination, GError **error);

/* `spared` holds the resolved paths that this run reads or writes, which are never taken for the
 * layers of an earlier one. */
MUST_CHECK bool destination_publish(Destination *destination, GHashTable *spared, GError **error);
