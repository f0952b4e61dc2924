// The bitcode libraries that the build embeds in the plugin.
#pragma once

extern const char device_bitcode[], device_bitcode_end[];
extern const char loader_bitcode[], loader_bitcode_end[];
