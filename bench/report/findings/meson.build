sources += files('findings.c', 'job.c')
