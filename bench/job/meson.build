sources += files('generation.c', 'job.c')
