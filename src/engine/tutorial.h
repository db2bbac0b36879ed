/* The sample town, and a config that tours the steps on it. */
#pragma once

#include "base/embedded.h"
#include "base/error.h"

#define TUTORIAL_CONFIG "pipelines/pondsworth.yaml"

/* The files of examples/: the town's data and every config. */
extern const EmbeddedFile example_files[];

/* Writes the data and TUTORIAL_CONFIG under `folder`. Without `force` it writes nothing if one of
 * the files is there. */
MUST_CHECK bool tutorial_write(const char *folder, bool force, GError **error);
