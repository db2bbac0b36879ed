/* The folders that this process keeps to. There is no limit until confine_to sets one. */
#pragma once

#include "base/error.h"

/* Call it before any thread is started. `folders` ends with NULL. */
void confine_to(const char *const *folders);

/* The folders, resolved and ending with NULL; or NULL without a limit. */
const char *const *confine_folders(void);

/* Whether `path`, which need not exist, is in one of them once its links are followed. */
MUST_CHECK bool confine_check(const char *path, GError **error);

/* The same for all that a reader may open with it: the files of the same stem, or a folder's. */
MUST_CHECK bool confine_check_dataset(const char *path, GError **error);

/* The absolute path, with links followed as far as it exists. */
char *path_resolve(const char *path);
