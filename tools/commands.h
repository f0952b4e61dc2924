// The subcommands of `gpubounds`. Each takes the arguments from its own name on, and returns the exit status.
#pragma once

enum { EXIT_FINDINGS = 1, EXIT_TROUBLE = 2 };

int build_command(int count, char **arguments);
int doctor_command(int count, char **arguments);
int check_command(int count, char **arguments);
int run_command(int count, char **arguments);
int report_command(int count, char **arguments);

extern const char build_usage[], check_usage[], doctor_usage[], run_usage[], report_usage[];
