// Stands in for host/driver.c: a GPU of limited memory that runs nothing.
#pragma once

#include "host/driver.h"

enum { FAKE_MEMORY_SIZE = 1 << 30 };

int fake_allocate(uint64_t *pointer, size_t size);
int fake_free(uint64_t pointer);
size_t fake_bytes_in_use(void);
