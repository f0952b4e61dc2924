#include "sites.h"

#include "common/abi.h"
#include "common/array.h"
#include "host/context/channel.h"
#include "host/context/transfers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
  uint32_t key; // The hash.
  SiteTableHeader *value;
} *tables;

const SiteTableHeader *fetch_site_table(Context *context, CUdeviceptr table) {
  SiteTableHeader header;
  if (!table || !fetch_from_device(context, &header, table, sizeof header)) return NULL;
  SiteTableHeader *copy = hmget(tables, header.hash);
  if (copy) return copy;
  copy = allocate_zeroed(header.size);
  if (!fetch_from_device(context, copy, table, header.size)) {
    free(copy);
    return NULL;
  }
  hmput(tables, header.hash, copy);
  return copy;
}

const Site *find_site(Context *context, SiteIdentity identity, CUdeviceptr site) {
  const SiteTableHeader *table = hmget(tables, identity.table);
  if (!table) table = fetch_site_table(context, site - identity.offset);
  return table && table->hash == identity.table ? (const Site *)((const char *)table + identity.offset)
                                                : NULL;
}

void fetch_all_site_tables(Context *context, CUmodule module) {
  unsigned count = 0;
  driver.cuModuleGetFunctionCount(&count, module);
  CUfunction *kernels = (CUfunction *)allocate_zeroed((count + 1) * sizeof(CUfunction));
  if (driver.cuModuleEnumerateFunctions(kernels, count, module)) count = 0;
  for (unsigned i = 0; i < count; ++i) {
    const char *name = NULL;
    char symbol[64];
    if (driver.cuFuncGetName(&name, kernels[i]) ||
        strncmp(name, SITES_KERNEL_PREFIX, strlen(SITES_KERNEL_PREFIX)) != 0)
      continue;
    (void)snprintf(symbol, sizeof symbol, "%s" SITES_SUFFIX, name);
    fetch_site_table(context, address_of_symbol(context, module, symbol));
  }
  free((void *)kernels);
}
