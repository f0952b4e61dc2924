#include "locations.h"

#include <limits.h>
#include <llvm-c/DebugInfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_in_system_folder(const Compiler *compiler, const char *path) {
  char file[PATH_MAX];
  char folder[PATH_MAX];
  if (!realpath(path, file)) return false;
  for (size_t i = 0; i < compiler->system_folder_count; ++i)
    if (realpath(compiler->system_folders[i], folder) && starts_with(file, folder) &&
        file[strlen(folder)] == '/')
      return true;
  return false;
}

// Clang splits a path at what it shares with the working folder. This gives it back as the user wrote it.
static const char *path_of(Unit *unit, LLVMMetadataRef file) {
  unsigned name_length = 0;
  unsigned folder_length = 0;
  const char *name = LLVMDIFileGetFilename(file, &name_length);
  const char *folder = LLVMDIFileGetDirectory(file, &folder_length);
  name = unit_text(unit, name, name_length);
  folder = unit_text(unit, folder, folder_length);
  char path[2 * PATH_MAX];
  if (*name == '/' || !*folder || !access(name, F_OK)) return name;
  (void)snprintf(path, sizeof path, "%s/%s", folder, name);
  return unit_text(unit, path, strlen(path));
}

Location location_at(Unit *unit, LLVMMetadataRef location) {
  if (!location) return (Location){.function = "", .file = ""};
  LLVMMetadataRef file = LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
  if (!memo_has(&unit->files, KEY(file))) {
    const char *path = file ? path_of(unit, file) : "";
    memo_set(&unit->files, KEY(file), path);
    memo_set_number(&unit->files, KEY(file, true), is_in_system_folder(unit->compiler, path));
  }
  size_t length = 0;
  const char *function = shim_function_name_at(location, &length);
  return (Location){.function = unit_text(unit, function, length),
                    .file = memo_get(&unit->files, KEY(file)),
                    .line = LLVMDILocationGetLine(location),
                    .column = LLVMDILocationGetColumn(location),
                    .is_library = memo_number(&unit->files, KEY(file, true))};
}

LLVMMetadataRef user_frame(Unit *unit, LLVMMetadataRef location) {
  for (LLVMMetadataRef frame = location; frame; frame = LLVMDILocationGetInlinedAt(frame))
    if (!location_at(unit, frame).is_library) return frame;
  return location;
}

bool is_exempt(Unit *unit, LLVMMetadataRef location) {
  for (LLVMMetadataRef frame = location; frame; frame = LLVMDILocationGetInlinedAt(frame)) {
    Location place = location_at(unit, frame);
    if (shget(unit->texts, place.function) || unit->compiler->ignores(unit->compiler, &place)) return true;
    if (!place.is_library) break;
  }
  return false;
}
