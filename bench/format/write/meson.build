sources += files('deflate.c', 'example.c', 'wrapper.c')
libraries += dependency('zlib')
