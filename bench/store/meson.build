sources += files('../base/watchdog.c', 'files.c', 'queue.c', 'store.c', 'threads.c', 'uring.c')
liburing = dependency('liburing', version: '>=2.1', include_type: 'system')
libraries += liburing
libraries += declare_dependency(compile_args: '-DURING_VERSION="@0@"'.format(liburing.version()))
