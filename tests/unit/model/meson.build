unit_tests += ['model/list', 'model/option', 'model/result', 'model/workload']
