/* Which feedbench this is. */
#pragma once

extern const char version_number[];
extern const char version_commit[]; /* "unknown" without a checkout or an archive */
