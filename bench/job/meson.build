sources += files('estimate.c', 'generation.c', 'job.c', 'trial.c')
