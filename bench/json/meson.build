sources += files('json.c', 'parse.c', 'print.c')
libraries += dependency('libcjson')
