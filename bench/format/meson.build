sources += files(
  'crc.c',
  'example.c',
  'files.c',
  'format.c',
  'inflate.c',
  'protobuf.c',
  'tar.c',
  'tfrecord.c',
  'webdataset.c',
)
libraries += [dependency('libisal'), dependency('zlib')]
