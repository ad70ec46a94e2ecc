unit_tests += ['model/list', 'model/members', 'model/option', 'model/result', 'model/workload']
