#include "site_table.h"

#include "build.h"
#include "locations.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

size_t site_table_append(SiteTable *table, const void *bytes, size_t size) {
  size_t position = arrlenu(table->bytes);
  size_t padded = (size + 3) / 4 * 4;
  if (!size) return position;
  char *added = arraddnptr(table->bytes, padded);
  memset(added, 0, padded);
  if (bytes) memcpy(added, bytes, size);
  return position;
}

static size_t append_target(SiteTable *table, const void *bytes, size_t size) {
  if (!table->bytes) site_table_append(table, NULL, sizeof(SiteTableHeader));
  return site_table_append(table, bytes, size);
}

static size_t text_position(Unit *unit, SiteTable *table, const char *text) {
  if (!text) return 0;
  MemoKey key = KEY(unit_text(unit, text, strlen(text)));
  if (!memo_has(&table->positions, key))
    memo_set_number(&table->positions, key, append_target(table, text, strlen(text) + 1));
  return memo_number(&table->positions, key);
}

static Link link_between(size_t field, size_t target) { return target ? (Link)(target - field) : 0; }

size_t site_table_frame(Unit *unit, SiteTable *table, LLVMMetadataRef location) {
  if (!location) return 0;
  size_t known = memo_number(&table->positions, KEY(location));
  if (known) return known;
  Location place = location_at(unit, location);
  size_t caller = site_table_frame(unit, table, LLVMDILocationGetInlinedAt(location));
  size_t function = text_position(unit, table, place.function);
  size_t file = text_position(unit, table, place.file);
  size_t at = arrlenu(table->bytes);
  SourceFrame frame = {.function = link_between(at + offsetof(SourceFrame, function), function),
                       .file = link_between(at + offsetof(SourceFrame, file), file),
                       .caller = link_between(at + offsetof(SourceFrame, caller), caller),
                       .line = place.line,
                       .column = place.column,
                       .is_library = place.is_library};
  memo_set_number(&table->positions, KEY(location), at);
  return site_table_append(table, &frame, sizeof frame);
}

void site_table_write(Unit *unit, SiteTable *table, size_t position, SiteDescription site) {
  size_t frame = site_table_frame(unit, table, site.location);
  size_t variable = text_position(unit, table, site.variable);
  Site bytes = {.frame = link_between(position + offsetof(Site, frame), frame),
                .variable = link_between(position + offsetof(Site, variable), variable),
                .previous = link_between(position + offsetof(Site, previous), table->last_site),
                .position = site.position,
                .alignment = site.alignment,
                .flags = site.flags,
                .width = site.width};
  memcpy(table->bytes + position, &bytes, sizeof bytes);
}

size_t site_table_site(Unit *unit, SiteTable *table, SiteDescription site) {
  MemoKey key = KEY(site.location, text_position(unit, table, site.variable),
                    (uint64_t)site.width << 32 | (site.alignment + 1), site.flags);
  if (!memo_has(&table->positions, key)) {
    append_target(table, NULL, 0);
    site_table_append(table, NULL,
                      arrlenu(table->bytes) % sizeof(SiteIdentity)); // Kernels read that as one word.
    size_t position = site_table_append(table, NULL, sizeof(Site));
    site_table_write(unit, table, position, site);
    table->last_site = position;
    memo_set_number(&table->positions, key, position);
  }
  return memo_number(&table->positions, key);
}

Value site_table_start(Unit *unit, SiteTable *table, unsigned space) {
  if (!table->placeholder)
    table->placeholder = LLVMAddGlobalInAddressSpace(unit->module, unit->i8, "", space);
  return table->placeholder;
}

Value site_table_pointer(Unit *unit, SiteTable *table, size_t position, unsigned space) {
  if (!position) return LLVMConstNull(unit->pointer);
  Value start = LLVMConstPointerCast(site_table_start(unit, table, space), unit->pointer);
  return LLVMConstGEP2(unit->i8, start, (Value[]){word(unit, position)}, 1);
}

static uint32_t identify_sites(SiteTable *table) {
  uint32_t hash = stbds_hash_bytes(table->bytes, arrlenu(table->bytes), 0);
  for (Site *site = (Site *)follow((Link *)table->bytes); site; site = (Site *)follow(&site->previous))
    site->identity = (SiteIdentity){hash, (char *)site - table->bytes};
  return hash;
}

Value site_table_emit(Unit *unit, SiteTable *table) {
  if (!table->placeholder) return NULL;
  size_t size = append_target(table, NULL, 0);
  SiteTableHeader *header = (SiteTableHeader *)table->bytes;
  *header = (SiteTableHeader){link_between(0, table->last_site), size, 0};
  header->hash = identify_sites(table);
  Value data = unit_data(unit, "__gpubounds_sites", table->bytes, size, address_space(table->placeholder));
  LLVMReplaceAllUsesWith(table->placeholder, data);
  LLVMDeleteGlobal(table->placeholder);
  return data;
}

void site_table_free(SiteTable *table) {
  arrfree(table->bytes);
  hmfree(table->positions);
}
