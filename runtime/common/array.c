#define STB_DS_IMPLEMENTATION
#include <stb_ds.h>
