unit_tests += ['cli/arguments', 'cli/output']
