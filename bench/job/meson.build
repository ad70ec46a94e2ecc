sources += files('checkpoints.c', 'estimate.c', 'generation.c', 'job.c', 'trial.c')
