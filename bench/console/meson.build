sources += files('console.c')
