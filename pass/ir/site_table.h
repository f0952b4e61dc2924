// Lays out sites, frames and their text as the data that `common/site.h` describes.
#pragma once

#include "common/site.h"
#include "unit.h"

// A zeroed table is empty. Positions count bytes from its start; position 0 links nowhere.
typedef struct {
  char *bytes;
  Memo positions;
  size_t last_site;
  Value placeholder;
} SiteTable;

size_t site_table_append(SiteTable *table, const void *bytes, size_t size);
size_t site_table_frame(Unit *unit, SiteTable *table, LLVMMetadataRef location);

typedef struct {
  LLVMMetadataRef location;
  const char *variable;
  uint32_t alignment, flags, position, width;
} SiteDescription;

// Fills in the Site that lies at `position`.
void site_table_write(Unit *unit, SiteTable *table, size_t position, SiteDescription site);
// Descriptions that differ only in their positions share one Site.
size_t site_table_site(Unit *unit, SiteTable *table, SiteDescription site);

// A generic pointer to `position`, which becomes valid with site_table_emit.
Value site_table_pointer(Unit *unit, SiteTable *table, size_t position, unsigned space);
// The same for the header, as a pointer into `space`.
Value site_table_start(Unit *unit, SiteTable *table, unsigned space);
// Returns its global, or null if nothing points into it.
Value site_table_emit(Unit *unit, SiteTable *table);
void site_table_free(SiteTable *table);
