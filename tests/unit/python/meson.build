unit_tests += ['python/turns']
