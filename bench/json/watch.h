/* Within json/: how json_watch_misses follows a document. Each does nothing until it is called. */
#pragma once

#include "json/json.h"

void watch_parsed(Json *document);
/* VALUE has just become a child of PARENT. */
void watch_attached(Json *parent, Json *value);
void watch_missed(const Json *json, const char *path);
