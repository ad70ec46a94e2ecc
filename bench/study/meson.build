sources += files('repeat.c')
