sources += files('run.c')
