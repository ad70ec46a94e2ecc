/* What a qualification's measurements come to. Pure. */
#pragma once

#include "json/json.h"

/* Sets `reference`, `blind_spots`, `answer`, and the cores that each accelerator takes. */
void qualify_conclude(Json *qualification);

/* Whether the storage gave clearly more once the client no longer checked what it read. */
bool qualify_checks_held_back(const Json *qualification);
