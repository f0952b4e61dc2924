// Turns the device's records into reports, in the order in which their faults first happened. The caller
// holds the lock.
#pragma once

#include "host/context/context.h"

void report_device_faults(void);
// The same where kernels have been killed, or will not be waited for: it passes over half-written records.
void report_last_device_faults(void);
// Call this before a launch. It reads the context's log only if that is filling up.
void make_room_in_log(Context *context);

// Whether a log has a record that is not read yet. It needs no lock, and is safe in a signal handler.
bool any_record_is_unread(void);
// Whether a kernel has recorded a fault, suppressed or not.
bool any_device_fault(void);
