/* Where the manifests of a dataset were found. INDEX is as for dataset_manifest. */
#pragma once

#include "dataset/dataset.h"

/* As it begins its shards' paths: it ends in a slash, or is empty. */
const char *dataset_manifest_folder(const Dataset *dataset, size_t index);

/* Whether all of that folder was asked for, rather than some files in it. */
bool dataset_manifest_is_whole(const Dataset *dataset, size_t index);
