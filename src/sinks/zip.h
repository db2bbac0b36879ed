/* Adds files to a zip archive, through GDAL. */
#pragma once

#include "sinks/sink.h"

typedef struct Zip Zip;

/* Opens the archive at the file's path, or creates it before the first layer. */
MUST_CHECK Zip *zip_begin(const SinkFile *file, GError **error);
void zip_free(Zip *zip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Zip, zip_free)

/* Starts a member, which must stay below 4 GB, and ends the one before. */
MUST_CHECK bool zip_start(Zip *zip, const char *name, GError **error);
MUST_CHECK bool zip_write(Zip *zip, const void *data, gsize size, GError **error);

/* Completes the archive. */
MUST_CHECK bool zip_finish(Zip *zip, GError **error);
