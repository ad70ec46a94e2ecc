unit_tests += ['io/engine']
