/* What a store implements. Only store/ and its tests include this. The calls are those of store.h,
 * which watches them, and return the same. */
#pragma once

#include "store/engine.h"

struct Store {
    StoreAbilities abilities;
    const IoEngine *engine; /* these three may be NULL */
    int (*denial)(void);    /* the failure of what is not allowed */
    void (*describe)(const char *path, Text *server);

    int (*list)(const char *folder, StoreVisit *visit, void *context);
    /* PATH is within FOLDER, unless that is NULL. */
    int (*stat)(const StoreFile *folder, const char *path, bool follow, StoreStatus *status);
    int (*open)(StoreFile *file, int flags);
    int64_t (*read)(const StoreFile *file, void *buffer, size_t size, uint64_t offset);
    int (*write)(const StoreFile *file, const void *data, size_t size, uint64_t offset);
    int (*sync)(const StoreFile *file);
    int (*close)(const StoreFile *file, bool keep);
    int (*rename)(const char *from, const char *to, bool replace);
    int (*remove)(const char *path, bool folder);
    int (*make_folder)(const char *path);
    int (*check_writable)(const char *folder);
    int (*space)(const char *path, StoreSpace *space);
    int (*control)(const StoreFile *file, StoreControl control, uint64_t offset, uint64_t size);
};

extern const Store store_files;
extern const Store store_objects;

/* For tests: STORE serves every path, until NULL is given. Start from a copy of store_files. */
void store_substitute(const Store *store);
