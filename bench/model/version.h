/* Which feedbench this is. */
#pragma once

extern const char version_number[];
extern const char
    version_commit[]; /* "unknown" when built from neither a checkout nor an archive */
