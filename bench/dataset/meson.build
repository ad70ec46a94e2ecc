sources += files('manifest.c')
