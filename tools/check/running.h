// Runs the jobs side by side, and gathers what they find.
#pragma once

#include "jobs.h"
#include "report/documents.h"

// The records are in the order of the jobs. A job that fails is explained on stderr, and makes the findings
// incomplete.
Findings run_jobs(Job *jobs, Words plugin_options, long parallel_limit);
