// Puts a finding into words.
#pragma once

#include "finding.h"

// The caller frees the result.
char *describe_finding(const Finding *finding);
