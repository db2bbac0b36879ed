/* Each fuzz_*.c is a program: with libFuzzer under `make fuzz`, and otherwise with replay.c. */
#pragma once

#include "base/error.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);
