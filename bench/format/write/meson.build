sources += files('deflate.c', 'example.c', 'lmdb.c', 'parquet.c', 'writer.c')
libraries += dependency('zlib')
