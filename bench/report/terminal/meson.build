sources += files('csv.c', 'run.c')
