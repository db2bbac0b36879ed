/* Small files, written whole. */
#pragma once

#include "base/error.h"

/* Makes the missing folders, and replaces the file in one step. `size` may be -1. */
MUST_CHECK bool file_write(const char *path, const char *content, gssize size, GError **error);
