// The host's copies of the tables of sites, from which it names the device's raw records. They are fetched
// before their kernels run, since a context that has died answers no more. The caller holds the lock.
#pragma once

#include "host/context/context.h"

// Copies are kept for good. These return null if the device does not answer.
const SiteTableHeader *fetch_site_table(Context *context, CUdeviceptr table);
// `site` is its address on the device.
const Site *find_site(Context *context, SiteIdentity identity, CUdeviceptr site);

// For a module that was linked from several files.
void fetch_all_site_tables(Context *context, CUmodule module);
