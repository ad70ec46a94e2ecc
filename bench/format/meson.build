sources += files(
  'codec.c',
  'crc.c',
  'example.c',
  'files.c',
  'format.c',
  'index.c',
  'inflate.c',
  'lmdb.c',
  'parquet/column.c',
  'parquet/integers.c',
  'parquet/page_codec.c',
  'parquet/parquet.c',
  'parquet/schema.c',
  'parquet/thrift.c',
  'protobuf.c',
  'stream_index.c',
  'tar.c',
  'tfrecord.c',
  'tokens.c',
  'values.c',
  'webdataset.c',
)
libraries += [dependency('libisal'), dependency('zlib')]

# Each optional codec defines HAVE_FEATURE as 1 or 0.
foreach feature, package : {'snappy': 'snappy', 'zstd': 'libzstd', 'lz4': 'liblz4', 'xz': 'liblzma'}
  codec = dependency(package, required: get_option(feature))
  define = '-DHAVE_@0@=@1@'.format(feature.to_upper(), codec.found().to_int())
  libraries += [codec, declare_dependency(compile_args: define)]
endforeach
# Debian's bzip2 has no pkg-config file.
bzip2 = cc.find_library('bz2', has_headers: 'bzlib.h', required: get_option('bzip2'))
libraries += [bzip2, declare_dependency(compile_args: '-DHAVE_BZIP2=@0@'.format(bzip2.found().to_int()))]
# Snappy is C++, which its pkg-config file does not tell a static link.
if '-static' in get_option('c_link_args')
  libraries += cc.find_library('stdc++', required: get_option('snappy'))
endif
