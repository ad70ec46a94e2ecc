unit_tests += ['store/engine']
