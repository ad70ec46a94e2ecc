unit_tests += ['checkpoint/content', 'checkpoint/result']
