/* Which feedbench this is. */
#pragma once

extern const char version_number[];
extern const char version_commit[]; /* "unknown" when built outside a git checkout */
