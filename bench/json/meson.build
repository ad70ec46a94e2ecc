sources += files('json.c', 'parse.c', 'print.c', 'watch.c')
libraries += dependency('libcjson')
