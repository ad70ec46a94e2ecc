unit_tests += ['verify/counts']
