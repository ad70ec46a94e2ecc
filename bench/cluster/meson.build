sources += files('cluster.c', 'generation.c', 'job.c')
