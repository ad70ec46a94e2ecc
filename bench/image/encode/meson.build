sources += files('coefficients.c', 'scan.c', 'template.c')
libraries += dependency('libjpeg')
