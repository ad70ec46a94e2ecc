#include "dataset/origin.h"

#include "dataset/listing.h"

static const Folder *folder_of(const Dataset *dataset, size_t index)
{
    return &dataset->listing->folders[dataset->listing->manifests[index].folder];
}

const char *dataset_manifest_folder(const Dataset *dataset, size_t index)
{
    return folder_of(dataset, index)->path;
}

bool dataset_manifest_is_whole(const Dataset *dataset, size_t index)
{
    return folder_of(dataset, index)->origin == ORIGIN_WALKED;
}
