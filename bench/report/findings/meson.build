sources += files('findings.c')
