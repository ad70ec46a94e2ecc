sources += files('compare.c', 'csv.c', 'prose.c', 'qualify.c', 'run.c', 'sweep.c', 'table.c')
sources += files('checkpoint.c', 'verify.c', 'wording.c')
