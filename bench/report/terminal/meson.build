sources += files('csv.c', 'run.c')
sources += files('verify.c')
