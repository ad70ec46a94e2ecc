sources += files('blocking.c', 'database.c', 'files.c', 'leftovers.c', 'mapping.c', 'probe.c', 'queue.c', 'save.c', 'store.c', 'threads.c', 'uring.c')
liburing = dependency('liburing', version: '>=2.1', include_type: 'system')
libraries += liburing
libraries += declare_dependency(compile_args: '-DURING_VERSION="@0@"'.format(liburing.version()))

lmdb = dependency('lmdb', required: get_option('lmdb'))
libraries += [lmdb, declare_dependency(compile_args: '-DHAVE_LMDB=@0@'.format(lmdb.found().to_int()))]
