- id: gpubounds
  name: gpubounds check
  description: Finds the memory faults in CUDA code that are certain at compile time.
  entry: gpubounds check
  language: system
  files: \.cuh?$
  args: [-p, build]
  require_serial: true
