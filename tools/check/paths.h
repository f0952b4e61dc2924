// One name for each file.
#pragma once

// Without links, and relative if the file lies under the working folder. A missing file keeps its path.
const char *shortest_path(const char *path);
