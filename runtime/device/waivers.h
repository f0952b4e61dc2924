// A suppressed fault must not change the program's results, so its access is performed.
#pragma once

#include "inquiry.h"

// Whether a suppression covers the fault.
bool is_waived(Inquiry inquiry, FaultKind kind);

// Whether the faulty access is certain not to kill the context. It changes the question's object.
bool is_harmless(Inquiry inquiry);
