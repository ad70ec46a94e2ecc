/* Making sure that the ranks are about to do the same thing. These are collective. */
#pragma once

#include "dataset/dataset.h"
#include "host/mount.h"
#include "model/workload.h"

/* Reports travel as plain bytes, so this is also where every rank must be the same program. */
bool agreement_on_workload(const Workload *workload, Error *error);

/* PATH must lie on the same kind of filesystem, and at the same place of the same share. */
bool agreement_on_mount(const char *path, const MountIdentity *mount, Error *error);

/* The same names and sizes, wherever they are mounted. DATASET is NULL where ERROR is set. */
bool agreement_on_dataset(const Dataset *dataset, Error *error);
