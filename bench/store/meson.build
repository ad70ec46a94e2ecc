sources += files('blocking.c', 'database.c', 'files.c', 'leftovers.c', 'mapping.c', 'probe.c', 'queue.c', 'save.c', 'store.c', 'threads.c', 'traffic.c', 'uring.c')
liburing = dependency('liburing', version: '>=2.1', include_type: 'system')
libraries += liburing
libraries += declare_dependency(compile_args: '-DURING_VERSION="@0@"'.format(liburing.version()))

lmdb = dependency('lmdb', required: get_option('lmdb'))
libraries += [lmdb, declare_dependency(compile_args: '-DHAVE_LMDB=@0@'.format(lmdb.found().to_int()))]

s3_libraries = [
  dependency('libcurl', version: '>=7.68', required: get_option('s3'), include_type: 'system'),
  dependency('expat', required: get_option('s3')),
  dependency('libcrypto', required: get_option('s3')),
]
has_s3 = s3_libraries[0].found() and s3_libraries[1].found() and s3_libraries[2].found()
libraries += declare_dependency(compile_args: '-DHAVE_S3=@0@'.format(has_s3.to_int()))
if has_s3
  libraries += s3_libraries
  sources += files(
    's3/client.c',
    's3/engine.c',
    's3/judge.c',
    's3/objects.c',
    's3/settings.c',
    's3/sign.c',
    's3/transfer.c',
    's3/upload.c',
    's3/xml.c',
  )
endif
