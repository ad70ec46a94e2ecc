unit_tests += ['model/list', 'model/option', 'model/result', 'model/workload']
unit_tests += ['cli/arguments', 'cli/output']
