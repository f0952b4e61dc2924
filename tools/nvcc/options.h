// The options of nvcc, and what each means for Clang and the tools after it.
#pragma once

typedef enum { SWITCH, SINGLE, LIST } Arity;

typedef enum {
  BOTH_SIDES, // These five add the row's flags to a tool.
  HOST_SIDE,
  DEVICE_SIDE,
  PTXAS,
  FATBINARY,
  STEERS,   // Read by name where it matters: phases, outputs and architectures.
  FOR_NVCC, // Concerns only what is left to nvcc: its own diagnostics, linking and the like.
  HOLDS,    // Asks for what Clang does anyway, or allows what it need not do.
  REFUSED,  // The row's text says why, and what to do.
} Effect;

// An option may have several rows. All those whose `value` is null or matches apply.
typedef struct {
  const char *name, *short_name;
  Arity arity;
  Effect effect;
  const char *text; // Flags, in which % stands for the option's value.
  const char *value;
} OptionRow;

extern const OptionRow option_rows[]; // Ends with a row without a name.
